package graph

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/sys/parallel"
)

// Place is the position of a file in Code, or -1.
func (g *Graph) Place(f *index.File) int { return g.nodes[f].place }

// placeOf is Place for a path, which need not be there.
func (g *Graph) placeOf(name string) int {
	if f := g.File(name); f != nil {
		return g.Place(f)
	}
	return -1
}

// FileLink sums up how much one file depends on another. Its ends are places in Code.
type FileLink struct {
	Link
	Imports bool // rather than only naming its symbols
	Bound   bool // rather than only sharing names with it
}

// What the links between files weigh.
const (
	importWeight = 3
	commonName   = 0.1 // for a name on the stoplist, or of one or two letters
	// mostGuesses is the number of declarations past which an unbound name says nothing about any of them.
	mostGuesses = 10
)

var (
	tierWeights     = [...]float64{Compiler: 1, SameFile: 1, ViaImport: 1, Unique: 0.25, Ambiguous: 0.05}
	relationWeights = [...]float64{facts.Uses: 1, facts.Calls: 1.5, facts.Extends: 3, facts.Implements: 3, facts.Imports: 2}
)

// FileLinks lists the dependencies between files, sorted by their ends. The caller must not change the list.
func (g *Graph) FileLinks(ctx context.Context) ([]FileLink, error) {
	type key struct{}
	return Keep(g, key{}, func() ([]FileLink, error) {
		edges, err := g.Edges(ctx)
		if err != nil {
			return nil, err
		}
		weights, byFile := edges.nameWeights(), make([][]FileLink, len(g.code))
		rows := sync.Pool{New: func() any { return &linkRow{at: make([]int32, len(g.code))} }}
		err = parallel.Each(ctx, len(g.code), func(place int) {
			row := rows.Get().(*linkRow)
			defer rows.Put(row)
			byFile[place] = edges.linksOf(int32(place), weights, row)
		})
		return slices.Concat(byFile...), err
	})
}

// A linkRow adds up the links that leave one file.
type linkRow struct {
	links []FileLink
	at    []int32 // by place: one more than the index of the link to it
}

func (r *linkRow) to(from, to int32) *FileLink {
	if r.at[to] == 0 {
		r.links = append(r.links, FileLink{Link: Link{From: from, To: to}})
		r.at[to] = int32(len(r.links))
	}
	return &r.links[r.at[to]-1]
}

func (r *linkRow) take() []FileLink {
	ends := make([]int32, len(r.links))
	for i, link := range r.links {
		ends[i] = link.To
	}
	slices.Sort(ends)
	sorted := make([]FileLink, len(ends))
	for i, to := range ends {
		sorted[i], r.at[to] = r.links[r.at[to]-1], 0
	}
	r.links = r.links[:0]
	return sorted
}

func (e *Edges) linksOf(from int32, weights []float64, row *linkRow) []FileLink {
	r := e.records[from]
	for _, l := range r.loads {
		files := r.run(l.files) // they share one import's weight: a Go import loads a whole package
		for _, top := range files {
			if link := row.to(from, e.places[top]); !link.Imports {
				link.Weight, link.Imports, link.Bound = importWeight/float64(len(files)), true, true
			}
		}
	}
	add := func(u use, weight float64) {
		if to := e.places[u.to]; to != from {
			if weight *= tierWeights[u.manner.tier()] * float64(u.count); e.g.Config.RelationWeights {
				weight *= relationWeights[u.manner.role()]
			}
			link := row.to(from, to)
			link.Weight, link.Bound = link.Weight+weight, link.Bound || u.manner.tier().IsBound()
		}
	}
	for u := range e.sure(r.uses, r.unbound) {
		add(u, weights[u.to])
	}
	for _, u := range r.unbound {
		if guesses := u.guesses; guesses.tier == Ambiguous && len(guesses.nodes) <= mostGuesses {
			for _, u.to = range guesses.nodes {
				add(u.use, e.nameWeight(u.name, guesses.files, len(guesses.nodes)))
			}
		}
	}
	return row.take()
}

// nameWeights has what a bound or unique reference to each node weighs.
func (e *Edges) nameWeights() []float64 {
	weights, lastUser := make([]float64, len(e.Nodes)), make([]int32, len(e.Nodes))
	for place, r := range e.records {
		for u := range e.sure(r.uses, r.unbound) {
			if lastUser[u.to] != int32(place)+1 {
				lastUser[u.to] = int32(place) + 1
				weights[u.to]++
			}
		}
	}
	for node, users := range weights {
		if o := e.outline(int32(node)); users > 0 {
			weights[node] = e.nameWeight(o.Name, int(users), max(1, int(o.twins)))
		}
	}
	return weights
}

// nameWeight is less the more files use a name, and is shared among its declarations.
func (e *Edges) nameWeight(name string, users, declarations int) float64 {
	weight := 1 / (1 + math.Log1p(float64(users))) / float64(declarations)
	if len(name) <= 2 || slices.Contains(e.g.Config.Stoplist, name) {
		weight *= commonName
	}
	return weight
}

// Plain strips links down to their ends and weights.
func Plain(links []FileLink) []Link {
	plain := make([]Link, len(links))
	for i, link := range links {
		plain[i] = link.Link
	}
	return plain
}
