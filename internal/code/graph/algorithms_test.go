package graph

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	gonum "gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/community"
	"gonum.org/v1/gonum/graph/simple"
)

func randomLinks(random *rand.Rand, n int) (links []Link) {
	for from := range int32(n) {
		for to := from + 1; to < int32(n); to++ {
			if random.IntN(4) == 0 {
				links = append(links, Link{from, to, 1 + random.Float64()})
			}
		}
	}
	return links
}

func TestPageRankIsAFixedPoint(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		n := 2 + random.IntN(20)
		links, restart := randomLinks(random, n), make([]float64, n)
		home := random.IntN(n)
		restart[home] = 7
		rank := PageRank(links, restart, Damping)
		leaving, want, sum := make([]float64, n), make([]float64, n), 0.0
		for _, link := range links {
			leaving[link.From] += link.Weight
		}
		for _, link := range links {
			want[link.To] += Damping * rank[link.From] * link.Weight / leaving[link.From]
		}
		for i := range rank {
			if sum += rank[i]; i != home && math.Abs(rank[i]-want[i]) > 1e-5 {
				t.Fatalf("node %d has rank %v, but its links bring %v", i, rank[i], want[i])
			}
		}
		if math.Abs(sum-1) > 1e-9 {
			t.Fatalf("the ranks add up to %v", sum)
		}
	}
}

func TestModularityAgreesWithGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		n := 8 + random.IntN(20)
		links, reference := randomLinks(random, n), simple.NewWeightedUndirectedGraph(0, 0)
		p := Communities(n, links, 1)
		groups := make([][]gonum.Node, n)
		for i, group := range p.Of {
			reference.AddNode(simple.Node(i))
			groups[group] = append(groups[group], simple.Node(i))
		}
		for _, link := range links {
			reference.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(link.From), T: simple.Node(link.To), W: link.Weight})
		}
		if want := community.Q(reference, groups, 1); math.Abs(p.Modularity-want) > 1e-9 || p.Modularity < community.Q(reference, nil, 1) {
			t.Fatalf("modularity is %v, want %v and no less than with each node alone", p.Modularity, want)
		}
	}
}

func TestTwoTrianglesAreTwoCommunities(t *testing.T) {
	p := Communities(6, []Link{{0, 1, 1}, {1, 2, 1}, {2, 0, 1}, {3, 4, 1}, {4, 5, 1}, {5, 3, 1}, {2, 3, 1}}, 1)
	if a, b := p.Of[0], p.Of[3]; a == b || !slices.Equal(p.Of, []int{a, a, a, b, b, b}) {
		t.Errorf("got %v", p.Of)
	}
}
