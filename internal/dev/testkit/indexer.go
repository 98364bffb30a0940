package testkit

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// IndexTypeScript runs the pinned scip-typescript on the project in dir, which needs a tsconfig.json,
// and returns the path of the SCIP file. That lies outside dir.
func IndexTypeScript(t testing.TB, dir string) string {
	t.Helper()
	Need(t, "node")
	indexer := Installed(t, "scip-typescript/node_modules/.bin/scip-typescript")
	file := filepath.Join(t.TempDir(), "index.scip")
	command := exec.CommandContext(t.Context(), indexer, "index", "--no-progress-bar", "--output", file)
	command.Dir = dir
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("scip-typescript: %v\n%s", err, out)
	}
	return file
}
