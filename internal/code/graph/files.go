package graph

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// Place is the position of a file in Code, or -1.
func (g *Graph) Place(f *index.File) int { return g.nodes[f].place }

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
	tierWeights     = [...]float64{SameFile: 1, ViaImport: 1, Unique: 0.25, Ambiguous: 0.05}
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
		byFile := make([][]FileLink, len(g.code))
		if err := g.Each(ctx, g.code, func(place int, f *index.File) { byFile[place] = g.importLinks(f) }); err != nil {
			return nil, err
		}
		for _, s := range edges.Nodes {
			if in := edges.In(s); len(in) > 0 {
				g.addNameLinks(byFile, in, g.Twins(s), s)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(edges.Unsure)) {
			g.addGuessedLinks(byFile, edges.Unsure[name])
		}
		var links []FileLink
		for _, own := range byFile {
			slices.SortStableFunc(own, func(a, b FileLink) int { return cmp.Compare(a.To, b.To) })
			for i, link := range own {
				if i == 0 || own[i-1].To != link.To {
					links = append(links, link)
					continue
				}
				last := &links[len(links)-1]
				last.Weight, last.Imports, last.Bound = last.Weight+link.Weight, last.Imports || link.Imports, last.Bound || link.Bound
			}
		}
		return links, nil
	})
}

// importLinks gives each imported file its share of one import's weight: a Go import loads a whole package.
func (g *Graph) importLinks(f *index.File) (links []FileLink) {
	seen := map[*index.File]bool{}
	for loads := g.Loads(f); len(loads) > 0; {
		n := 1
		for n < len(loads) && loads[n].Import == loads[0].Import {
			n++
		}
		for _, load := range loads[:n] {
			if to := g.Place(load.To); to >= 0 && !seen[load.To] {
				seen[load.To] = true
				links = append(links, FileLink{Link{int32(g.Place(f)), int32(to), importWeight / float64(n)}, true, true})
			}
		}
		loads = loads[n:]
	}
	return links
}

func (g *Graph) addGuessedLinks(byFile [][]FileLink, unsure []Edge) {
	meaningsOf := func(e Edge) []Symbol {
		symbols, _ := g.Namesakes(e.From.File, e.Ref)
		return symbols
	}
	sameGuess := func(e Edge) bool {
		return e.From.File.Language.Family == unsure[0].From.File.Language.Family && e.Ref.Traits.Has(facts.Member) == unsure[0].Ref.Traits.Has(facts.Member)
	}
	for len(unsure) > 0 {
		if meanings := meaningsOf(unsure[0]); len(meanings) <= mostGuesses {
			alike := slices.DeleteFunc(slices.Clone(unsure), func(e Edge) bool { return !sameGuess(e) })
			for _, s := range meanings {
				g.addNameLinks(byFile, alike, meanings, s)
			}
		}
		unsure = slices.DeleteFunc(slices.Clone(unsure), sameGuess)
	}
}

// addNameLinks weighs the references to s, which are sorted by file. A name counts for less the more files use it.
func (g *Graph) addNameLinks(byFile [][]FileLink, in []Edge, sharedWith []Symbol, s Symbol) {
	users := 0
	for i := range in {
		if i == 0 || in[i].From.File != in[i-1].From.File {
			users++
		}
	}
	weight := 1 / (1 + math.Log1p(float64(users))) / float64(len(sharedWith))
	if name := s.Facts().Name; len(name) <= 2 || slices.Contains(g.Config.Stoplist, name) {
		weight *= commonName
	}
	to := int32(g.Place(s.File))
	for _, edge := range in {
		if edge.From.File == s.File {
			continue
		}
		from := g.Place(edge.From.File)
		if own := byFile[from]; len(own) == 0 || own[len(own)-1].To != to {
			byFile[from] = append(own, FileLink{Link: Link{From: int32(from), To: to}})
		}
		link, share := &byFile[from][len(byFile[from])-1], weight*tierWeights[edge.Tier]
		if g.Config.RelationWeights {
			share *= relationWeights[edge.Ref.Role]
		}
		link.Weight, link.Bound = link.Weight+share, link.Bound || edge.Tier.IsBound()
	}
}

// Plain strips links down to their ends and weights.
func Plain(links []FileLink) []Link {
	plain := make([]Link, len(links))
	for i, link := range links {
		plain[i] = link.Link
	}
	return plain
}
