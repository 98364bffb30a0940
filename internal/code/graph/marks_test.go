package graph

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func graphOf(t *testing.T, archive string) *Graph {
	t.Helper()
	snapshot, err := index.Of(testkit.Tree(archive))
	if err != nil {
		t.Fatal(err)
	}
	return New(snapshot)
}

var mark = regexp.MustCompile(`(\w+)=>(\S+)`)

// checkMarks reads a txtar archive whose comments say what the last use of a name on their line means:
// name=>path::Qualified (several are joined by |), module:NAME, external, missing, unknown, or local for no reference.
func checkMarks(t *testing.T, archive string) {
	t.Helper()
	g := graphOf(t, archive)
	checked := 0
	for _, f := range g.Code() {
		source, _ := f.Source()
		for i, line := range strings.Split(string(source), "\n") {
			for _, m := range mark.FindAllStringSubmatch(line, -1) {
				checked++
				if got := meaningOn(t, g, f, i+1, m[1]); got != m[2] {
					t.Errorf("%s:%d: %s is %s, want %s", f.Path, i+1, m[1], got, m[2])
				}
			}
		}
	}
	if checked == 0 {
		t.Error("the archive has no marks in any file of code")
	}
}

func meaningOn(t *testing.T, g *Graph, f *index.File, line int, name string) string {
	t.Helper()
	meaning, column := "local", int32(-1)
	for i, ref := range f.Facts().Refs {
		if int(ref.Line) == line && ref.Name == name && ref.Column > column {
			meaning, column = describe(g, g.Bindings(f)[i]), ref.Column
			if alone := describe(g, New(g.Snapshot).Bind(f, i)); alone != meaning {
				t.Errorf("%s:%d: %s is %s when asked alone, and %s otherwise", f.Path, line, name, alone, meaning)
			}
		}
	}
	return meaning
}

func describe(g *Graph, t Target) string {
	switch t.Status {
	case Found:
		var ids []string
		for _, s := range t.Symbols {
			_, id, _ := strings.Cut(g.ID(s), ":")
			ids = append(ids, id)
		}
		return strings.Join(ids, "|")
	case InModule:
		return fmt.Sprint("module:", t.Module.Name)
	}
	return map[Status]string{Unknown: "unknown", External: "external", Missing: "missing"}[t.Status]
}
