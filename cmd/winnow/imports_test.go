package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/patchwinnow/winnow/"

// layers lists the packages from the bottom up. One may import only those in rows above its own.
var layers = []string{
	"internal/lazy",
	"verdict docs fixtures internal/facts internal/syntax internal/git internal/proc internal/shell internal/textio internal/align internal/atomicfile internal/cachedir internal/calltime internal/pycompile internal/version",
	"internal/outputs",
	"internal/predictions internal/placeholder internal/testreport internal/config internal/envs internal/render internal/testkit internal/measure internal/agents",
	"candidates sandbox internal/swebench internal/score internal/report internal/extract internal/findings",
	"internal/testfiles internal/index",
	"internal/guard internal/graph internal/changes",
	"internal/lint internal/impact",
	"pipeline navigate",
	"mcp internal/gate internal/hooks internal/fleet",
	"internal/install",
	"internal/cli",
	"cmd bench internal/release",
}

// onlyImporter keeps each of these dependencies behind one package.
var onlyImporter = map[string]string{
	"github.com/smacker/go-tree-sitter": "internal/syntax",
	"github.com/spf13/cobra":            "internal/cli",
	"go.temporal.io":                    "internal/fleet",
	"gocloud.dev":                       "internal/fleet",
}

func layerOf(name string) (layer int, owner string) {
	for i, row := range layers {
		for owner := range strings.FieldsSeq(row) {
			if strings.HasPrefix(name+"/", module+owner+"/") {
				return i, owner
			}
		}
	}
	return -1, ""
}

func TestImportsPointDownwards(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		names := strings.Fields(line)
		layer, owner := layerOf(names[0])
		if layer < 0 {
			t.Errorf("%s has no layer", names[0])
		}
		for _, imported := range names[1:] {
			if below, other := layerOf(imported); below >= layer && other != owner {
				t.Errorf("%s imports %s", names[0], imported)
			}
			for dependency, allowed := range onlyImporter {
				if strings.HasPrefix(imported, dependency) && owner != allowed {
					t.Errorf("%s imports %s, which only %s may", names[0], imported, allowed)
				}
			}
		}
		if owner == "verdict" && slices.Contains(names, "C") {
			t.Error("verdict needs cgo")
		}
	}
}

// Each of these would slow the start of every hook.
func TestWinnowLinksNoFleetOrManual(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, unwanted := range []string{"go.temporal.io", "gocloud.dev", "google.golang.org/grpc", "github.com/spf13/cobra/doc"} {
		if strings.Contains(string(out), unwanted) {
			t.Errorf("winnow links %s", unwanted)
		}
	}
}
