package graph

import (
	"context"
	"iter"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// Load is one file's dependence on another through an import.
type Load struct {
	From, To *index.File
	Import   *facts.Import
}

// AtStart reports whether the import runs when its file is loaded.
func (l Load) AtStart() bool { return !l.Import.Traits.Has(facts.Deferred | facts.TypeOnly) }

// Imported says what one of a file's imports brings.
func (g *Graph) Imported(f *index.File, imported int) Target {
	return g.walk().imported(f, int32(imported))
}

// Loads lists the files of the repository that a file imports, with a row for each import. The caller must not change the list.
func (g *Graph) Loads(f *index.File) []Load {
	n := g.nodes[f]
	if kept := n.loads.Load(); kept != nil {
		return *kept
	}
	var loads []Load
	imports := f.Facts().Imports
	for i := range imports {
		for to := range g.LoadedBy(f, i) {
			loads = append(loads, Load{f, to, &imports[i]})
		}
	}
	n.loads.Store(&loads)
	return loads
}

// LoadedBy yields the files of Loads for one import.
func (g *Graph) LoadedBy(f *index.File, imported int) iter.Seq[*index.File] {
	return func(yield func(*index.File) bool) {
		for _, to := range g.rulesOf(f).loads(g.walk(), f, int32(imported)) {
			if to != f && !yield(to) {
				return
			}
		}
	}
}

// importedPaths yields the files of Loads, without reading facts if all references are bound.
func (g *Graph) importedPaths(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		f, e := g.File(name), g.edges.Load()
		if f != nil && e != nil && g.Place(f) >= 0 {
			for top := range e.records[g.Place(f)].loaded() {
				if !yield(e.Nodes[top].File.Path) {
					return
				}
			}
		} else if f != nil {
			for _, load := range g.Loads(f) {
				if !yield(load.To.Path) {
					return
				}
			}
		}
	}
}

// Importers gives, for each file, the imports that lead to it, by path. The caller must not change it.
func (g *Graph) Importers(ctx context.Context) (map[*index.File][]Load, error) {
	type key struct{}
	return Keep(g, key{}, func() (map[*index.File][]Load, error) {
		if err := g.Each(ctx, g.code, func(_ int, f *index.File) { g.Loads(f) }); err != nil {
			return nil, err
		}
		importers := map[*index.File][]Load{}
		for _, f := range g.code {
			for _, load := range g.Loads(f) {
				importers[load.To] = append(importers[load.To], load)
			}
		}
		return importers, nil
	})
}

// Chain returns a shortest chain of imports from one file to any of some others, or nil. It follows only those that keep allows.
func (g *Graph) Chain(from *index.File, isEnd func(*index.File) bool, keep func(Load) bool) []Load {
	reachedBy := map[*index.File]Load{from: {}}
	for queue := []*index.File{from}; len(queue) > 0; queue = queue[1:] {
		for _, load := range g.Loads(queue[0]) {
			if !keep(load) {
				continue
			}
			if isEnd(load.To) {
				chain := []Load{load}
				for at := load.From; at != from; at = reachedBy[at].From {
					chain = append(chain, reachedBy[at])
				}
				slices.Reverse(chain)
				return chain
			}
			if _, seen := reachedBy[load.To]; !seen {
				reachedBy[load.To], queue = load, append(queue, load.To)
			}
		}
	}
	return nil
}
