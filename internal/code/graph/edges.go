package graph

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// Edges is every reference of the repository's code, indexed both ways. It answers without reading facts.
type Edges struct {
	// Nodes has each file's top level and then its symbols, by path. Number gives a symbol's place in it.
	Nodes []Symbol
	// Rebound counts the files whose stored bindings could not be used.
	Rebound int

	g       *Graph
	records []*record // by place
	first   []int32   // the number of each file's top level, by place, and then that of all nodes
	places  []int32   // by node
	guesses map[string][]*Guesses

	in         func() grouped[use]
	importers  func() grouped[importer]
	interfaces func() *goInterfaces
}

// Use is the references of one symbol to another that have the same role and tier.
type Use struct {
	From, To Symbol
	Node     int32 // the number of the end that was not asked about
	Count    int
	Role     facts.Role
	Tier     Tier
	TypeOnly bool

	from, receiver int32
}

type importer struct {
	top      int32
	typeOnly bool
}

// Edges binds every reference in the repository that the index has no good binding for. Later calls cost nothing.
func (g *Graph) Edges(ctx context.Context) (*Edges, error) {
	g.binding.Lock()
	defer g.binding.Unlock()
	if e := g.edges.Load(); e != nil {
		return e, nil
	}
	if err := g.Complete(ctx); err != nil {
		return nil, err
	}
	e := &Edges{g: g, first: make([]int32, 1, len(g.code)+1)}
	for place, f := range g.code {
		e.first = append(e.first, e.first[place]+1+int32(f.Count().Symbols))
	}
	t, err := g.table(ctx, e.first)
	if err != nil {
		return nil, err
	}
	e.records, e.Rebound = t.records, t.rebound
	e.Nodes, e.places = make([]Symbol, 0, e.first[len(g.code)]), make([]int32, 0, e.first[len(g.code)])
	for place, f := range g.code {
		for i := range e.records[place].outlines {
			e.Nodes, e.places = append(e.Nodes, Symbol{f, int32(i - 1)}), append(e.places, int32(place))
		}
	}
	e.guess()
	e.in, e.importers, e.interfaces = sync.OnceValue(e.groupUses), sync.OnceValue(e.groupImporters), sync.OnceValue(e.findInterfaces)
	g.edges.Store(e)
	return e, nil
}

// grouped has a run of rows for each node.
type grouped[T any] struct {
	rows   []T
	starts []int32
}

// group sorts rows by counting, and keeps the order of those of one node.
func group[T any](nodes int, rows iter.Seq2[int32, T]) grouped[T] {
	starts := make([]int32, nodes+2)
	for node := range rows {
		starts[node+2]++
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	sorted := make([]T, starts[nodes+1])
	for node, row := range rows {
		sorted[starts[node+1]] = row
		starts[node+1]++
	}
	return grouped[T]{sorted, starts}
}

func (g grouped[T]) of(node int) []T {
	if node < 0 {
		return nil
	}
	return g.rows[g.starts[node]:g.starts[node+1]]
}

func (e *Edges) groupUses() grouped[use] {
	return group(len(e.Nodes), func(yield func(int32, use) bool) {
		for _, r := range e.records {
			for u := range e.sure(r.uses, r.unbound) {
				if !yield(u.to, u) {
					return
				}
			}
		}
	})
}

// sure yields the bound uses, and then those of a unique name.
func (e *Edges) sure(bound []use, unbound []unbound) iter.Seq[use] {
	return func(yield func(use) bool) {
		for _, u := range bound {
			if !yield(u) {
				return
			}
		}
		for i := range unbound {
			if u := &unbound[i]; u.guesses.tier == Unique {
				for _, to := range u.guesses.nodes {
					if e.mayMean(u, to) && !yield(use{u.from, to, u.receiver, u.count, u.manner.with(Unique)}) {
						return
					}
				}
			}
		}
	}
}

func (e *Edges) groupImporters() grouped[importer] {
	return group(len(e.records), func(yield func(int32, importer) bool) {
		for place, r := range e.records {
			for top, l := range r.loaded() {
				if !yield(e.places[top], importer{e.first[place], l.typeOnly}) {
					return
				}
			}
		}
	})
}

// Number is the place of a symbol in Nodes, or -1 if it is not code.
func (e *Edges) Number(s Symbol) int {
	if n := e.g.nodes[s.File]; n != nil && n.place >= 0 {
		return int(e.first[n.place] + 1 + s.Index)
	}
	return -1
}

// Outline describes a symbol of code. The caller must not change it.
func (e *Edges) Outline(s Symbol) *Outline { return e.outline(int32(e.Number(s))) }

func (e *Edges) outline(node int32) *Outline {
	place := e.places[node]
	return &e.records[place].outlines[node-e.first[place]]
}

// run returns one of the lists of a node's record.
func (e *Edges) run(node, at int32) []int32 { return e.records[e.places[node]].run(at) }

func (e *Edges) symbols(nodes []int32) []Symbol {
	symbols := make([]Symbol, len(nodes))
	for i, node := range nodes {
		symbols[i] = e.Nodes[node]
	}
	return symbols
}

// OwnerOf is Graph.OwnerOf.
func (e *Edges) OwnerOf(s Symbol) (Symbol, bool) {
	node := int32(e.Number(s))
	if owners := e.run(node, e.outline(node).owners); len(owners) > 0 {
		return e.Nodes[owners[0]], true
	}
	return Symbol{}, false
}

// Contains is Symbol.Contains.
func (e *Edges) Contains(s, other Symbol) bool {
	for other.File == s.File && other.Index > s.Index {
		other.Index = e.Outline(other).Parent
	}
	return other == s
}

func (e *Edges) use(u use, node int32) Use {
	m := u.manner
	return Use{e.Nodes[u.from], e.Nodes[u.to], node, int(u.count), m.role(), m.tier(), m.typeOnly(), u.from, u.receiver}
}

// Out yields the bound and the unique references that s itself holds, leaving out those of the symbols inside it.
func (e *Edges) Out(s Symbol) iter.Seq[Use] {
	return func(yield func(Use) bool) {
		node := int32(e.Number(s))
		if node < 0 {
			return
		}
		bound := heldBy(e.records[e.places[node]].uses, node, func(u use) int32 { return u.from })
		for u := range e.sure(bound, e.unboundIn(node)) {
			if !yield(e.use(u, u.to)) {
				return
			}
		}
	}
}

func (e *Edges) unboundIn(node int32) []unbound {
	return heldBy(e.records[e.places[node]].unbound, node, func(u unbound) int32 { return u.from })
}

// In yields the bound and the unique references to s, by path.
func (e *Edges) In(s Symbol) iter.Seq[Use] {
	return func(yield func(Use) bool) {
		for _, u := range e.in().of(e.Number(s)) {
			if !yield(e.use(u, u.from)) {
				return
			}
		}
	}
}

// CountForeign counts, for each node, the bound and the unique references from other files.
func (e *Edges) CountForeign() []int32 {
	counts := make([]int32, len(e.Nodes))
	for place, r := range e.records {
		for u := range e.sure(r.uses, r.unbound) {
			if u.to < e.first[place] || u.to >= e.first[place+1] {
				counts[u.to] += int32(u.count)
			}
		}
	}
	return counts
}

// Importers yields a use by the top level of each file that imports f, by path.
func (e *Edges) Importers(f *index.File) iter.Seq[Use] {
	return func(yield func(Use) bool) {
		for _, i := range e.importers().of(e.g.Place(f)) {
			if !yield(Use{From: e.Nodes[i.top], To: Top(f), Node: i.top, Count: 1, Role: facts.Imports, Tier: ViaImport, TypeOnly: i.typeOnly}) {
				return
			}
		}
	}
}

// Loads reports whether one file of code imports another.
func (e *Edges) Loads(from, to *index.File) bool {
	r, top := e.records[e.g.Place(from)], e.first[e.g.Place(to)]
	return slices.ContainsFunc(r.loads, func(l load) bool { return slices.Contains(r.run(l.files), top) })
}

// MayReceive is Graph.MayReceive.
func (e *Edges) MayReceive(u Use, typ Symbol) bool {
	if u.receiver == anyReceiver || u.receiver == superReceiver {
		return u.receiver == anyReceiver
	}
	node := int32(e.Number(typ))
	ancestors := e.run(node, e.outline(node).ancestors)
	return slices.ContainsFunc(e.run(u.from, u.receiver), func(declared int32) bool { return slices.Contains(ancestors, declared) })
}

// StandsFor is Graph.StandsFor.
func (e *Edges) StandsFor(s Symbol) []Symbol {
	node := int32(e.Number(s))
	members := e.run(node, e.outline(node).standsFor)
	if s.File.Language.Family == "go" && e.outline(node).Is(isMethod) {
		members = slices.Concat(members, e.interfaces().servedBy(node))
		slices.Sort(members)
	}
	return e.symbols(slices.Compact(slices.Clone(members)))
}

// Overriders is Graph.Overriders.
func (e *Edges) Overriders(s Symbol) (members []Symbol) {
	o := e.Outline(s)
	if o.owners == 0 || o.Is(Constructs) || s.File.Language.Family == "go" && !o.Traits.Has(facts.Abstract) {
		return nil
	}
	type key struct{}
	byName := Memo(e.g, key{}, func() map[string][]Symbol {
		byName := map[string][]Symbol{}
		for node, member := range e.Nodes {
			if o := e.outline(int32(node)); o.standsFor != 0 || o.Is(isMethod) && member.File.Language.Family == "go" {
				byName[o.Name] = append(byName[o.Name], member)
			}
		}
		return byName
	})
	return without(byName[o.Name], func(namesake Symbol) bool { return !slices.Contains(e.StandsFor(namesake), s) })
}
