package graph

import (
	"iter"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// Guesses is what the unbound references of one name and sort may mean.
type Guesses struct {
	guessKey
	nodes []int32
	tier  Tier
	uses  []*unbound // by path
	files int        // that hold them
}

// guess finds the namesakes of every unbound reference.
func (e *Edges) guess() {
	e.guesses = map[string][]*Guesses{}
	for place, r := range e.records {
		for i := range r.unbound {
			u := &r.unbound[i]
			key, sorts := guessKey{r.family, u.name, u.bare}, e.guesses[u.name]
			if at := slices.IndexFunc(sorts, func(known *Guesses) bool { return known.guessKey == key }); at >= 0 {
				u.guesses = sorts[at]
			} else {
				u.guesses = &Guesses{guessKey: key, tier: Ambiguous}
				e.guesses[u.name] = append(sorts, u.guesses)
			}
			if known := u.guesses.uses; len(known) == 0 || known[len(known)-1].from < e.first[place] {
				u.guesses.files++
			}
			u.guesses.uses = append(u.guesses.uses, u)
		}
	}
	for place, r := range e.records {
		for i := 1; i < len(r.outlines); i++ {
			for _, guesses := range e.guesses[r.outlines[i].Name] {
				if guesses.admits(r.family, &r.outlines[i]) {
					guesses.nodes = append(guesses.nodes, e.first[place]+int32(i))
					guesses.tier = tierOf(len(guesses.nodes), int(e.outline(guesses.nodes[0]).twins))
				}
			}
		}
	}
	for _, sorts := range e.guesses {
		for _, guesses := range sorts {
			if len(guesses.nodes) > 0 {
				guesses.uses = slices.DeleteFunc(guesses.uses, e.dropIfBroken)
			}
		}
	}
}

// dropIfBroken takes the guesses from an import of a name that is known to be missing, which is not stored.
func (e *Edges) dropIfBroken(u *unbound) bool {
	isBroken := u.manner.role() == facts.Imports && e.g.Bind(e.Nodes[u.from].File, int(u.ref)).Status == Missing
	if isBroken {
		u.guesses = &Guesses{tier: Ambiguous}
	}
	return isBroken
}

func (e *Edges) mayMean(u *unbound, to int32) bool {
	f := e.Nodes[u.from].File
	return !checksArguments(f) || isAllowed(f, &f.Facts().Refs[u.ref], e.Nodes[to])
}

// Guessers yields the ambiguous references that may mean s, by path.
func (e *Edges) Guessers(s Symbol) iter.Seq[Use] {
	return func(yield func(Use) bool) {
		node := int32(e.Number(s))
		if node < 0 {
			return
		}
		for _, guesses := range e.guesses[e.outline(node).Name] {
			if _, isAmong := slices.BinarySearch(guesses.nodes, node); !isAmong || guesses.tier != Ambiguous {
				continue
			}
			for _, u := range guesses.uses {
				if e.mayMean(u, node) && !yield(e.use(use{u.from, node, u.receiver, u.count, u.manner}, u.from)) {
					return
				}
			}
		}
	}
}

// Ambiguous yields what each ambiguous reference that s itself holds may mean. References of one sort give the same value.
func (e *Edges) Ambiguous(s Symbol) iter.Seq[*Guesses] {
	return func(yield func(*Guesses) bool) {
		for _, u := range e.unboundIn(int32(e.Number(s))) {
			if u.guesses.tier == Ambiguous && len(u.guesses.nodes) > 0 && !yield(u.guesses) {
				return
			}
		}
	}
}

// Nodes lists the numbers of the symbols. The caller must not change it.
func (g *Guesses) Nodes() []int32 { return g.nodes }
