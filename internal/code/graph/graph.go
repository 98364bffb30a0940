// Package graph binds the references of a snapshot's files to their declarations. It works out only what is asked.
// Edges, which needs all bindings, keeps them in the index and redoes those that a difference in the files can change.
package graph

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/internal/sys/parallel"
)

// Graph is safe for concurrent use.
type Graph struct {
	*index.Snapshot
	// Tests says which files are tests.
	Tests *testfiles.Index

	code   []*index.File
	nodes  map[*index.File]*node
	rules  sync.Map // family to func() rules
	byName atomic.Pointer[map[string][]Symbol]
	family string // if set, Named is asked so often about this family alone that it reads all its files
	naming sync.Once

	binding   sync.Mutex // held while edges are made
	edges     atomic.Pointer[Edges]
	consulted sync.Map // see consult

	unseen   unseen
	lookups  sync.Map // lookup to Target
	lineages sync.Map // Symbol to lineage
	derived  sync.Map // see Keep
}

// A node is what has been worked out about one file.
type node struct {
	place    int // in Graph.code, or -1
	once     sync.Once
	members  map[memberKey][]Symbol
	twins    [][]Symbol // by symbol
	bases    map[int32][]int32
	imports  []atomic.Pointer[Target]
	bindings atomic.Pointer[[]Target]
	loads    atomic.Pointer[[]Load]
	ids      atomic.Pointer[[]string]
}

// New returns the graph of a snapshot. It costs next to nothing.
func New(snapshot *index.Snapshot) *Graph {
	files := snapshot.Files()
	g := &Graph{Snapshot: snapshot, Tests: testfiles.New(snapshot.FS()), nodes: make(map[*index.File]*node, len(files))}
	nodes := make([]node, len(files))
	for i, f := range files {
		if g.nodes[f], nodes[i].place = &nodes[i], -1; f.Language != nil && f.Language.IsCode() {
			nodes[i].place, g.code = len(g.code), append(g.code, f)
		}
	}
	g.Tests.Imports = g.importedPaths
	return g
}

// Code lists the files that hold declarations, rather than data or prose, sorted by path.
func (g *Graph) Code() []*index.File { return g.code }

// Keep remembers what compute derives from a graph, under a key of the caller's own type. An error is not remembered.
func Keep[T any](g *Graph, key any, compute func() (T, error)) (T, error) {
	if kept, ok := g.derived.Load(key); ok {
		return kept.(T), nil
	}
	value, err := compute()
	if err == nil {
		g.derived.Store(key, value)
	}
	return value, err
}

// Memo is Keep for what cannot fail.
func Memo[T any](g *Graph, key any, compute func() T) T {
	value, _ := Keep(g, key, func() (T, error) { return compute(), nil })
	return value
}

// Each loads the files' facts and visits them on all cores. It fails only when ctx ends.
func (g *Graph) Each(ctx context.Context, files []*index.File, visit func(i int, f *index.File)) error {
	if err := g.Load(ctx, files); err != nil {
		return err
	}
	return parallel.Each(ctx, len(files), func(i int) { visit(i, files[i]) })
}

// LoadAll prepares for work on the whole repository: it makes Named quick.
func (g *Graph) LoadAll(ctx context.Context) error {
	if g.byName.Load() != nil {
		return nil
	}
	files := slices.DeleteFunc(slices.Clone(g.code), func(f *index.File) bool { return g.family != "" && f.Language.Family != g.family })
	if err := g.Load(ctx, files); err != nil {
		return err
	}
	byName := make(map[string][]Symbol, 8*len(files))
	for _, f := range files {
		for i := range f.Facts().Symbols {
			name := f.Facts().Symbols[i].Name
			byName[name] = append(byName[name], Symbol{f, int32(i)})
		}
	}
	g.byName.Store(&byName)
	return nil
}

// Named lists the declarations of a name in code of any language, by path and line. The caller must not change the list.
func (g *Graph) Named(name string) []Symbol {
	if g.family != "" {
		g.naming.Do(func() { _ = g.LoadAll(context.Background()) }) // it fails only when the context ends
	}
	if byName := g.byName.Load(); byName != nil {
		return slices.Clip((*byName)[name])
	}
	type key struct{ name string }
	return Memo(g, key{name}, func() []Symbol {
		files := onlyCode(g.Declaring(name))
		_ = g.Load(context.Background(), files) // it fails only when the context ends
		return slices.Clip(symbolsNamed(name, files...))
	})
}

// anyNamed reports whether one of Named passes a test. It parses no more files than it takes to tell.
func (g *Graph) anyNamed(name string, test func(Symbol) bool) bool {
	if byName := g.byName.Load(); byName != nil {
		return slices.ContainsFunc((*byName)[name], test)
	}
	type key struct {
		name string
		file *index.File
	}
	files := Memo(g, key{name: name}, func() []*index.File { return onlyCode(g.Declaring(name)) })
	return slices.ContainsFunc(files, func(f *index.File) bool {
		return slices.ContainsFunc(Memo(g, key{name, f}, func() []Symbol { return symbolsNamed(name, f) }), test)
	})
}

func symbolsNamed(name string, files ...*index.File) []Symbol {
	return symbolsOf(files, func(s Symbol) bool { return s.Facts().Name == name })
}

func onlyCode(files []*index.File) []*index.File {
	return slices.DeleteFunc(slices.Clone(files), func(f *index.File) bool { return f.Language == nil || !f.Language.IsCode() })
}

func symbolsOf(files []*index.File, keep func(Symbol) bool) (found []Symbol) {
	for _, f := range files {
		for s := range Symbols(f) {
			if keep(s) {
				found = append(found, s)
			}
		}
	}
	return found
}
