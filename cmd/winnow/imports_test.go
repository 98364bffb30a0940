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
	"internal/sys/lazy",
	"verdict docs fixtures internal/sys internal/code/facts internal/code/syntax internal/code/litter",
	"internal/output/outputs internal/shell internal/harness",
	"internal/dataset/predictions internal/dataset/envs internal/dataset/logs internal/runner internal/lint/compilers internal/code/config " +
		"internal/code/measure internal/code/scip internal/output/render internal/dev/testkit internal/agent/agents",
	"candidates sandbox internal/dataset/swebench internal/dataset/score internal/output/report " +
		"internal/code/extract internal/lint/findings",
	"internal/code/testfiles internal/code/index internal/reach internal/engine",
	"internal/judge internal/code/graph internal/code/changes internal/project",
	"internal/lint internal/code/impact internal/code/sources",
	"internal/checker",
	"pipeline navigate",
	"mcp internal/agent/gate internal/agent/hooks internal/fleet",
	"internal/agent/install",
	"internal/cli",
	"cmd bench internal/dev/release",
}

// onlyImporter keeps each of these dependencies behind one package.
var onlyImporter = map[string]string{
	"github.com/smacker/go-tree-sitter": "internal/code/syntax",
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
