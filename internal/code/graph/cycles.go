package graph

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/patchwinnow/winnow/internal/code/index"
)

// Components lists the strongly connected parts of a graph of n nodes, each sorted, with
// those that are depended on before those that depend on them.
func Components(n int, links []Link) [][]int {
	directed := simple.NewDirectedGraph()
	for i := range n {
		directed.AddNode(simple.Node(i))
	}
	for _, link := range links {
		if link.From != link.To {
			directed.SetEdge(simple.Edge{F: simple.Node(link.From), T: simple.Node(link.To)})
		}
	}
	var components [][]int
	for _, nodes := range topo.TarjanSCC(directed) {
		component := make([]int, len(nodes))
		for i, node := range nodes {
			component[i] = int(node.ID())
		}
		slices.Sort(component)
		components = append(components, component)
	}
	return components
}

// Cycle is a set of files that all import each other, directly or not.
type Cycle struct {
	Members []*index.File
	Chain   []Load // one real, short way round
}

// cycleStarts is how many of a cycle's files are tried as the start of its shortest chain.
const cycleStarts = 50

// Cycles finds the cycles among the imports that keep allows, shortest chain first.
func (g *Graph) Cycles(ctx context.Context, keep func(Load) bool) ([]Cycle, error) {
	if _, err := g.Importers(ctx); err != nil {
		return nil, err
	}
	var links []Link
	for from, f := range g.code {
		for _, load := range g.Loads(f) {
			if to := g.Place(load.To); to >= 0 && keep(load) {
				links = append(links, Link{From: int32(from), To: int32(to)})
			}
		}
	}
	var cycles []Cycle
	for _, component := range Components(len(g.code), links) {
		if len(component) == 1 {
			continue
		}
		var cycle Cycle
		for _, place := range component {
			cycle.Members = append(cycle.Members, g.code[place])
		}
		inside := func(load Load) bool {
			_, ok := slices.BinarySearch(component, g.Place(load.To))
			return ok && keep(load)
		}
		for _, start := range cycle.Members[:min(len(component), cycleStarts)] {
			if chain := g.Chain(start, func(f *index.File) bool { return f == start }, inside); cycle.Chain == nil || len(chain) < len(cycle.Chain) {
				cycle.Chain = chain
			}
		}
		cycles = append(cycles, cycle)
	}
	slices.SortFunc(cycles, func(a, b Cycle) int {
		return cmp.Or(len(a.Chain)-len(b.Chain), cmp.Compare(a.Members[0].Path, b.Members[0].Path))
	})
	return cycles, nil
}
