package graph

import (
	"path"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// included finds a header beside its includer, then by the end of its path. Of several it takes
// one only if its search folder alone is the nearest around the includer.
func (c cRules) included(g *Graph, from *index.File, include *facts.Import) Target {
	f := g.File(path.Join(path.Dir(from.Path), include.Module))
	if f == nil || f == from || f.Language == nil || include.Traits.Has(facts.System) {
		var matches []*index.File
		for _, candidate := range c.byBase[path.Base(include.Module)] {
			folder, ok := strings.CutSuffix("/"+candidate.Path, "/"+path.Clean(include.Module))
			// <time.h> is not the repository's src/util/time.h.
			isSearched := !include.Traits.Has(facts.System) || strings.Contains(include.Module, "/") || folder == "" || path.Base(folder) == "include"
			if ok && isSearched && candidate != from {
				matches = append(matches, candidate)
			}
		}
		if len(matches) == 0 && include.Traits.Has(facts.System) {
			return Target{Status: External}
		}
		if f = cNearest(from, include.Module, matches); f == nil {
			return Target{}
		}
	}
	return inModule(&Module{Name: f.Path, Files: []*index.File{f}})
}

func cNearest(from *index.File, written string, matches []*index.File) (nearest *index.File) {
	if len(matches) == 1 {
		return matches[0]
	}
	best := -1
	for _, f := range matches {
		folder := strings.TrimSuffix(strings.TrimSuffix(f.Path, written), "include/")
		if around := strings.HasPrefix(from.Path, folder); around && len(folder) > best {
			nearest, best = f, len(folder)
		} else if around && len(folder) == best {
			nearest = nil
		}
	}
	return nearest
}

// A cUnit is a file with all that it includes.
type cUnit struct {
	sees   map[*index.File]bool
	usings []cUsing
}

type cUsing struct {
	*facts.Import
	in Symbol
}

func (cRules) unit(g *Graph, from *index.File) *cUnit {
	type key struct{ from *index.File }
	return Memo(g, key{from}, func() *cUnit {
		unit := &cUnit{sees: map[*index.File]bool{from: true}}
		for queue := []*index.File{from}; len(queue) > 0; queue = queue[1:] {
			f := queue[0]
			for i := range f.Facts().Imports {
				imported := &f.Facts().Imports[i]
				if in := (Symbol{f, imported.Within}); imported.Form == "using" {
					if f == from || in.IsTop() || in.Facts().Kind == facts.Module {
						unit.usings = append(unit.usings, cUsing{imported, in})
					}
				} else if t := g.Imported(f, i); t.Status == InModule && !unit.sees[t.Module.Files[0]] {
					unit.sees[t.Module.Files[0]], queue = true, append(queue, t.Module.Files[0])
				}
			}
		}
		return unit
	})
}
