package testkit

import (
	"context"
	"os"
	"testing"

	"github.com/scip-code/scip/bindings/go/scip"
)

func TestIndexTypeScript(t *testing.T) {
	dir := t.TempDir()
	WriteFiles(t, dir, map[string]string{"tsconfig.json": `{"compilerOptions": {"lib": ["es5"]}}`, "a.ts": "export const a = 1;\n"})
	file, err := os.Open(IndexTypeScript(t, dir))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var paths []string
	visitor := scip.IndexVisitor{VisitDocument: func(_ context.Context, d *scip.Document) error {
		paths = append(paths, d.RelativePath)
		return nil
	}}
	if err := visitor.ParseStreaming(t.Context(), file); err != nil || len(paths) != 1 || paths[0] != "a.ts" {
		t.Fatalf("documents %q, error %v", paths, err)
	}
}
