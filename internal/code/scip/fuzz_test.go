package scip

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	pb "github.com/scip-code/scip/bindings/go/scip"
	"google.golang.org/protobuf/proto"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

func FuzzRead(f *testing.F) {
	seed, _ := proto.Marshal(&pb.Index{Metadata: &pb.Metadata{}, Documents: []*pb.Document{{
		RelativePath: "a",
		Occurrences: []*pb.Occurrence{
			{Range: []int32{0, 5, 6}, EnclosingRange: []int32{0, 0, 1, 9}, Symbol: "x . . . T#", SymbolRoles: 1},
			{Range: []int32{1, 1, 2}, Symbol: "x . . . T#f().", SymbolRoles: 1}, {Range: []int32{2, 3, 4}, Symbol: "x . . . T#f()."},
			{Range: []int32{1, 3, 4}, Symbol: "local 1", SymbolRoles: 1}, {Range: []int32{2, 1, 2}, Symbol: "local 1"},
		},
		Symbols: []*pb.SymbolInformation{{Symbol: "x . . . T#f().", Relationships: []*pb.Relationship{{Symbol: "x . . . T#", IsImplementation: true}}}},
	}}})
	f.Add(seed, "type T\n f(é)\n é.f()\n")
	file := filepath.Join(f.TempDir(), "index.scip")
	f.Fuzz(func(t *testing.T, index []byte, text string) {
		if err := os.WriteFile(file, index, 0o600); err != nil {
			t.Fatal(err)
		}
		tree := Tree{Root: "/r", Source: func(name string) (Source, bool) { return Source{Content: []byte(text), ID: "1"}, name == "a" }}
		documents, _ := Read(t.Context(), tree, []string{file})
		for _, d := range documents {
			var merged facts.File
			source := textio.Source([]byte(text))
			if d.AddTo(&merged, source, false); len(merged.Compiled.Refs) != len(merged.Refs) {
				t.Fatalf("%d bindings for %d references", len(merged.Compiled.Refs), len(merged.Refs))
			}
			for _, s := range merged.Symbols {
				if !bytes.Contains(s.Span.In(source), []byte(s.Name)) {
					t.Fatalf("%s is not in its own text", s.Name)
				}
			}
		}
	})
}
