package graph

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// Edges is every reference of the repository's code, indexed both ways. None of its lists may be changed.
type Edges struct {
	// Nodes has each file's top level and then its symbols, by path. Number gives a symbol's place in it.
	Nodes []Symbol
	// All has the bound and the unique references, in the order of their From.
	All []Edge
	// Unsure has the ambiguous ones, by name and without a To: Graph.Meanings lists what each may mean.
	Unsure map[string][]Edge

	first       map[*index.File]int
	in          []Edge
	outAt, inAt []int32
}

// Edges binds every reference in the repository. Later calls cost nothing.
func (g *Graph) Edges(ctx context.Context) (*Edges, error) {
	if e := g.edges.Load(); e != nil {
		return e, nil
	}
	if err := g.LoadAll(ctx); err != nil {
		return nil, err
	}
	sure, unsure := make([][]Edge, len(g.code)), make([][]Edge, len(g.code))
	err := g.Each(ctx, g.code, func(at int, f *index.File) {
		refs := f.Facts().Refs
		bindings, bound := g.Bindings(f), 0
		for _, t := range bindings {
			bound += len(t.Symbols)
		}
		sure[at] = make([]Edge, 0, bound+len(refs)/16) // with room for some guesses
		for i, t := range bindings {
			symbols, tier := g.Meanings(f, &refs[i], t)
			edge := Edge{From: Symbol{f, refs[i].Within}, Ref: &refs[i], Tier: tier}
			if tier == Ambiguous && len(symbols) > 0 {
				unsure[at] = append(unsure[at], edge)
				continue
			}
			for _, edge.To = range symbols {
				sure[at] = append(sure[at], edge)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	e := &Edges{first: make(map[*index.File]int, len(g.code)), Unsure: map[string][]Edge{}}
	for at, f := range g.code {
		e.first[f] = len(e.Nodes)
		e.Nodes = slices.AppendSeq(append(e.Nodes, Symbol{f, facts.Top}), Symbols(f))
		for _, edge := range unsure[at] {
			e.Unsure[edge.Ref.Name] = append(e.Unsure[edge.Ref.Name], edge)
		}
	}
	var grouping sync.WaitGroup
	grouping.Go(func() { e.All, e.outAt = e.group(sure, func(edge *Edge) Symbol { return edge.From }) })
	e.in, e.inAt = e.group(sure, func(edge *Edge) Symbol { return edge.To })
	grouping.Wait()
	g.edges.Store(e)
	return e, nil
}

// group sorts edges by counting, and returns where each node's run starts.
func (e *Edges) group(lists [][]Edge, end func(*Edge) Symbol) (sorted []Edge, starts []int32) {
	starts = make([]int32, len(e.Nodes)+2)
	count := 0
	for _, list := range lists {
		count += len(list)
	}
	numbers := make([]int32, 0, count)
	for _, list := range lists {
		for i := range list {
			number := int32(e.Number(end(&list[i])))
			numbers = append(numbers, number)
			starts[number+2]++
		}
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	sorted = make([]Edge, len(numbers))
	for _, list := range lists {
		for i := range list {
			sorted[starts[numbers[0]+1]] = list[i]
			starts[numbers[0]+1]++
			numbers = numbers[1:]
		}
	}
	return sorted, starts
}

// Number is the place of a symbol in Nodes, or -1 if it is not code.
func (e *Edges) Number(s Symbol) int {
	if first, ok := e.first[s.File]; ok {
		return first + 1 + int(s.Index)
	}
	return -1
}

// Out lists the references that s itself holds, leaving out those of the symbols inside it.
func (e *Edges) Out(s Symbol) []Edge { return run(e.All, e.outAt, e.Number(s)) }

// In lists the references to s, by path.
func (e *Edges) In(s Symbol) []Edge { return run(e.in, e.inAt, e.Number(s)) }

func run(edges []Edge, starts []int32, number int) []Edge {
	if number < 0 {
		return nil
	}
	return slices.Clip(edges[starts[number]:starts[number+1]])
}

func sortEdges(edges []Edge) {
	slices.SortStableFunc(edges, func(a, b Edge) int {
		return cmp.Or(cmp.Compare(a.From.File.Path, b.From.File.Path), cmp.Compare(a.Ref.Line, b.Ref.Line), cmp.Compare(a.Ref.Column, b.Ref.Column))
	})
}
