package lint

import (
	"bytes"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// A check asks these of one file for each of its names, so none may cost a pass over a changed file each time.

// says reports whether a file's text holds a phrase.
func says(g *graph.Graph, f *index.File, phrase string) bool {
	type key struct {
		file   *index.File
		phrase string
	}
	return graph.Memo(g, key{f, phrase}, func() bool {
		source, _ := f.Source() // the snapshot remembers a failure
		return bytes.Contains(source, []byte(phrase))
	})
}

// quotes reports whether a name stands alone between two quotation marks of a file.
func quotes(g *graph.Graph, f *index.File, name string) bool {
	type key struct{ file *index.File }
	return graph.Memo(g, key{f}, func() map[string]bool {
		source, _ := f.Source() // the snapshot remembers a failure
		quoted := map[string]bool{}
		for _, mark := range []string{`"`, `'`} {
			for parts := strings.Split(string(source), mark); len(parts) > 2; parts = parts[1:] {
				quoted[parts[1]] = true
			}
		}
		return quoted
	})[name]
}

// refsTo lists the references of that name in a file after the change. The base has too many files to keep a table for each.
func (g graphs) refsTo(f *index.File, name string) (refs []int) {
	if g.before.File(f.Path) != f {
		type key struct{ file *index.File }
		return graph.Memo(g.after, key{f}, func() map[string][]int { return refsByName(f.Facts()) })[name]
	}
	for i, all := 0, f.Facts().Refs; i < len(all); i++ {
		if all[i].Name == name {
			refs = append(refs, i)
		}
	}
	return refs
}

func refsByName(file *facts.File) map[string][]int {
	byName := map[string][]int{}
	for i := range file.Refs {
		byName[file.Refs[i].Name] = append(byName[file.Refs[i].Name], i)
	}
	return byName
}
