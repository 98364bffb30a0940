package impact

import (
	"cmp"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/graph"
)

// Rank is how much of the repository's code leads to a symbol.
type Rank struct {
	graph.Symbol
	Score   float64 // its PageRank
	In, Out int     // the symbols that use it, and that it uses
	// Top is the percentage of symbols that score as much or more: near 0 for the most important.
	Top float64
}

// Ranking is the symbols outside tests, by importance.
type Ranking struct {
	Ranks []Rank
	edges *graph.Edges
	place []int32 // by node: one more than its place in Ranks
}

// guessWeight is what a reference by a unique name counts for, beside one that is bound.
const guessWeight = 0.25

// Importance ranks symbols by PageRank over the references between them. Tests and imports give no rank.
func (a *Analysis) Importance(damping float64) *Ranking {
	type key struct{ damping float64 }
	if damping != graph.Damping {
		return a.rank(damping)
	}
	return graph.Memo(a.g, key{damping}, func() *Ranking { return a.rank(damping) })
}

func (a *Analysis) rank(damping float64) *Ranking {
	nodes := a.edges.Nodes
	restart, in, out, lastUser := make([]float64, len(nodes)), make([]int, len(nodes)), make([]int, len(nodes)), make([]int, len(nodes))
	var links []graph.Link
	inTest := false
	for from, s := range nodes {
		if s.IsTop() {
			inTest = a.IsTest(s.File)
		}
		if inTest {
			continue
		}
		restart[from] = 1
		for edge := range a.edges.Out(s) {
			to := int(edge.Node)
			if to == from || lastUser[to] == from+1 || a.confidenceOf(edge) == Potential {
				continue
			}
			link := graph.Link{From: int32(from), To: int32(to), Weight: 1}
			if !edge.Tier.IsBound() {
				link.Weight = guessWeight
			}
			links, lastUser[to] = append(links, link), from+1
			in[to]++
			out[from]++
		}
	}
	r := &Ranking{edges: a.edges, place: make([]int32, len(nodes))}
	for i, score := range graph.PageRank(links, restart, damping) {
		if s := nodes[i]; restart[i] > 0 && !s.IsTop() && a.edges.Outline(s).IsListed() {
			r.Ranks = append(r.Ranks, Rank{Symbol: s, Score: score, In: in[i], Out: out[i]})
		}
	}
	slices.SortStableFunc(r.Ranks, func(x, y Rank) int { return cmp.Compare(y.Score, x.Score) })
	for i := len(r.Ranks) - 1; i >= 0; i-- {
		rank := &r.Ranks[i]
		if rank.Top = 100 * float64(i+1) / float64(len(r.Ranks)); i+1 < len(r.Ranks) && r.Ranks[i+1].Score == rank.Score {
			rank.Top = r.Ranks[i+1].Top
		}
		r.place[a.edges.Number(rank.Symbol)] = int32(i + 1)
	}
	return r
}

// Of gives a symbol's rank. One that is not ranked comes last.
func (r *Ranking) Of(s graph.Symbol) Rank {
	if number := r.edges.Number(s); number >= 0 && r.place[number] > 0 {
		return r.Ranks[r.place[number]-1]
	}
	return Rank{Symbol: s, Top: 100}
}

// Stake is what hangs on an edit to one symbol.
type Stake struct {
	Rank
	Dependents []Dependent // the confirmed and likely ones, nearest first
	Partial    bool        // the search stopped once it had enough
}

// Threshold says which symbols are risky to edit: those with this many dependents, in this top percentage.
type Threshold struct {
	Dependents int
	Top        float64
}

// Passes reports whether a stake reaches both parts of the threshold.
func (t Threshold) Passes(s Stake) bool { return len(s.Dependents) >= t.Dependents && s.Top <= t.Top }

// StakeOf weighs a symbol, such as graph.At gives. A local one counts as the function that holds it.
func (a *Analysis) StakeOf(s graph.Symbol) Stake {
	for !s.IsTop() && s.IsLocal() {
		s = s.Parent()
	}
	return a.stake(s, 0)
}

func (a *Analysis) stake(s graph.Symbol, enough int) Stake {
	stake := Stake{Rank: a.Importance(graph.Damping).Of(s)}
	if !s.IsTop() {
		stake.Dependents = a.Blast(a.Whole(s), Reach{SureOnly: true, Enough: enough})
		stake.Partial = enough > 0 && len(stake.Dependents) >= enough
	}
	return stake
}

// enoughDependents keeps a list of all stakes from costing a whole search for each.
const enoughDependents = 100

// Stakes lists the symbols that pass a threshold, the most important first.
func (a *Analysis) Stakes(t Threshold) (stakes []Stake) {
	for _, rank := range a.Importance(graph.Damping).Ranks {
		if rank.Top > t.Top {
			break
		}
		if stake := a.stake(rank.Symbol, max(t.Dependents, enoughDependents)); t.Passes(stake) {
			stakes = append(stakes, stake)
		}
	}
	return stakes
}
