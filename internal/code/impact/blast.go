package impact

import (
	"cmp"
	"math"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// Dependent is a symbol, or a file's top level, that a change can affect.
type Dependent struct {
	graph.Symbol
	Depth      int
	Confidence Confidence // that of the weakest step on the way
	Kinds      Kinds      // of the last step
	Via        graph.Symbol
	Basis      Basis
}

// Risk falls with depth, as Ctxo's does.
func (d Dependent) Risk() float64 { return math.Pow(float64(d.Depth), -0.7) }

// Reach bounds a search for dependents. Its zero value does not.
type Reach struct {
	Depth int
	Kinds Kinds
	// Enough ends the search at the first depth that brings the number of dependents to it.
	Enough int
	// SureOnly leaves out the potential dependents.
	SureOnly bool
}

// Blast lists what depends on the roots: the surest first, and then the nearest.
// Potential dependents are listed but not followed, since a chain of guesses soon reaches everything.
func (a *Analysis) Blast(roots []graph.Symbol, reach Reach) []Dependent {
	b := blast{Analysis: a, reach: reach, place: map[graph.Symbol]int{}, potential: map[graph.Symbol]Dependent{}}
	for _, root := range roots {
		if _, seen := b.place[root]; !seen && a.edges.Number(root) >= 0 {
			b.place[root], b.found = len(b.found), append(b.found, Dependent{Symbol: root, Confidence: Confirmed})
		}
	}
	first := len(b.found)
	for i := 0; i < len(b.found); i++ {
		at := b.found[i]
		isNewDepth := i > 0 && at.Depth > b.found[i-1].Depth
		if reach.Depth > 0 && at.Depth >= reach.Depth || isNewDepth && reach.Enough > 0 && len(b.found)-first >= reach.Enough {
			break
		}
		b.follow(at)
	}
	dependents := b.found[first:]
	for s, d := range b.potential {
		if _, isSure := b.place[s]; !isSure {
			dependents = append(dependents, d)
		}
	}
	slices.SortFunc(dependents, func(x, y Dependent) int {
		if (x.Confidence == Potential) != (y.Confidence == Potential) || x.Depth == y.Depth && x.Confidence != y.Confidence {
			return cmp.Compare(y.Confidence, x.Confidence)
		}
		return cmp.Or(x.Depth-y.Depth, graph.Compare(x.Symbol, y.Symbol))
	})
	return dependents
}

type blast struct {
	*Analysis
	reach     Reach
	found     []Dependent // the roots, then the confirmed and likely ones, by depth
	place     map[graph.Symbol]int
	potential map[graph.Symbol]Dependent
}

func (b *blast) follow(at Dependent) {
	visit := func(l link) {
		// Whoever imports a name on the way is not affected by that alone, and a doubtful holder says nothing.
		isNoise := l.confidence == Potential && (b.reach.SureOnly || l.kind == byImport && at.Depth > 0 && !at.IsTop() || l.kind == byHolding && l.from.IsTop())
		if !isNoise && (b.reach.Kinds == 0 || b.reach.Kinds&l.kind != 0) {
			b.add(Dependent{l.from, at.Depth + 1, min(at.Confidence, l.confidence), l.kind, at.Symbol, at.Basis.then(l)})
		}
	}
	b.dependents(at.Symbol, visit)
	if at.Depth == 0 && !at.IsTop() {
		b.overriders(at.Symbol, visit)
		b.guessers(at.Symbol, visit)
	}
}

func (b *blast) add(d Dependent) {
	if i, seen := b.place[d.Symbol]; seen {
		b.found[i].merge(d)
	} else if d.Confidence > Potential {
		b.place[d.Symbol], b.found = len(b.found), append(b.found, d)
	} else if known, seen := b.potential[d.Symbol]; seen {
		known.merge(d)
		b.potential[d.Symbol] = known
	} else {
		b.potential[d.Symbol] = d
	}
}

// merge takes in another way of the same length.
func (d *Dependent) merge(other Dependent) {
	if other.Depth != d.Depth {
		return
	}
	if d.Kinds |= other.Kinds; other.Confidence > d.Confidence {
		d.Confidence, d.Via, d.Basis = other.Confidence, other.Via, other.Basis
	} else if other.Confidence == d.Confidence && other.Via == d.Via {
		d.Basis = min(d.Basis, other.Basis)
	}
}

// Radius sums up a list of dependents.
type Radius struct {
	Direct, Confirmed, Likely, Potential int
	Files                                int
	InTests                              int
	// Risk is from 0 to below 1. Tests do not add to it.
	Risk float64
}

// A dependent weighs a quarter of one that is a step nearer, and halfRisk direct callers make a risk of one half.
const (
	decay    = 0.25
	halfRisk = 10
)

// Measure sums up dependents.
func (a *Analysis) Measure(dependents []Dependent) Radius {
	var r Radius
	var mass float64
	files := map[string]bool{}
	for _, d := range dependents {
		files[d.File.Path] = true
		weight := 1.0
		switch d.Confidence {
		case Confirmed:
			r.Confirmed++
		case Likely:
			r.Likely, weight = r.Likely+1, 0.5
		default:
			r.Potential, weight = r.Potential+1, 0.05
		}
		if d.Depth == 1 {
			r.Direct++
		}
		if a.IsTest(d.File) {
			r.InTests++
		} else {
			mass += weight * math.Pow(decay, float64(d.Depth-1))
		}
	}
	r.Files, r.Risk = len(files), math.Floor(1000*mass/(mass+halfRisk))/1000
	return r
}

// Level names a risk: low, medium or high.
func Level(risk float64) string {
	switch {
	case risk > 0.7:
		return "high"
	case risk > 0.3:
		return "medium"
	}
	return "low"
}

// FileImporters lists the top levels of the files that import a file, down to a depth, nearest first.
func (a *Analysis) FileImporters(f *index.File, depth int) []Dependent {
	found, seen := []Dependent{{Symbol: graph.Top(f)}}, map[*index.File]bool{f: true}
	for i := 0; i < len(found) && found[i].Depth < depth; i++ {
		for use := range a.edges.Importers(found[i].File) {
			if !seen[use.From.File] {
				importer := Dependent{use.From, found[i].Depth + 1, Confirmed, byImport, found[i].Symbol, found[i].Basis.then(linkOf(use, Confirmed))}
				seen[use.From.File], found = true, append(found, importer)
			}
		}
	}
	return found[1:]
}
