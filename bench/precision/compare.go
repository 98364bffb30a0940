package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// A score counts uses: right of bound is precision, and found of wanted is recall.
type score struct {
	right, bound, found, wanted int
	errors                      map[string]int // by class
}

// compare judges winnow's own bindings, wherever the oracle knows what a name means.
func compare(g *graph.Graph, o *oracle, details io.Writer) score {
	s := score{errors: map[string]int{}}
	for _, u := range o.uses {
		f := g.File(u.path)
		if f == nil || !slices.ContainsFunc(u.means, func(m *symbol) bool { return o.isKnown(m) && m.nature != module }) {
			continue
		}
		ref, t := referenceAt(g, f, u)
		wanted, right := slices.ContainsFunc(u.means, (*symbol).isWanted), slices.ContainsFunc(t.Symbols, u.mayMean)
		s.bound, s.right = s.bound+count(len(t.Symbols) > 0), s.right+count(right)
		s.wanted, s.found = s.wanted+count(wanted), s.found+count(wanted && right)
		var class, ours string
		switch {
		case !right && len(t.Symbols) > 0:
			class, ours = "wrong: "+whyWrong(u), ", not "+g.ID(t.Symbols[0])
		case !right && wanted:
			class = "missed: " + whyMissed(g, f, u, ref, t)
		default:
			continue
		}
		s.errors[class]++
		fmt.Fprintf(details, "%s\t%s\t%s is %s %v%s\n", class, u.place, u.name, u.means[0].name, u.means[0].declared, ours)
	}
	return s
}

// referenceAt finds winnow's reference for a use. In `{a}` it has two, the key and the variable, and the index often one of them.
func referenceAt(g *graph.Graph, f *index.File, u use) (found *facts.Ref, t graph.Target) {
	for i := range f.Facts().Refs {
		ref := &f.Facts().Refs[i]
		if ref.Line != u.line || ref.Column != u.column || u.declares && ref.Traits.Has(facts.Key) {
			continue
		}
		if found == nil || ref.Traits.Has(facts.Key) == (u.means[0].nature == member) {
			found, t = ref, g.Bindings(f)[i]
		}
	}
	return found, t
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

func (u use) mayMean(s graph.Symbol) bool {
	return slices.ContainsFunc(u.means, func(m *symbol) bool { return slices.Contains(m.declared, place{s.File.Path, s.Facts().Line}) })
}

func whyWrong(u use) string {
	switch m := u.means[0]; {
	case len(m.declared) == 0:
		return "it is from outside the repository"
	case m.nature == local:
		return "it is a local"
	case m.name != u.name: // an alias, or the indexer's mistake: scip-python confuses names that a star import brings
		return "the index gives it a symbol of another name"
	case m.nature == member:
		return "it is another member"
	}
	return "it is another declaration"
}

func whyMissed(g *graph.Graph, f *index.File, u use, ref *facts.Ref, t graph.Target) string {
	switch {
	case !slices.ContainsFunc(u.means, func(m *symbol) bool { return len(declarations(g, m)) > 0 }):
		return "its declaration is not a symbol"
	case ref == nil && u.means[0].nature == member:
		return "no reference is recorded, to a member"
	case ref == nil:
		return "no reference is recorded"
	case t.Status == graph.Missing:
		return "called missing"
	case t.Status != graph.Unknown:
		return "taken for a module, or for something from outside"
	case !ref.Traits.Has(facts.Member):
		return "a bare name"
	case g.Holds(g.Evaluate(f, ref.From)).Status != graph.Unknown:
		return "not found in its receiver's type"
	case ref.From.Form == facts.Unknown:
		return "member of a local or an expression of no known type"
	case ref.From.Form == facts.ResultOf:
		return "member of a call's result"
	case ref.From.Form == facts.InstanceOf:
		return "member of a declared type that is not followed"
	}
	return "member of a field or a global of no known type"
}

// declarations lists winnow's symbols for one of the oracle's.
func declarations(g *graph.Graph, m *symbol) (symbols []graph.Symbol) {
	name := m.name
	if name == "<constructor>" {
		name = "constructor"
	}
	for _, s := range g.Named(name) {
		if slices.Contains(m.declared, place{s.File.Path, s.Facts().Line}) {
			symbols = append(symbols, s)
		}
	}
	return symbols
}

func (s score) print(out io.Writer) error {
	if s.bound == 0 || s.wanted == 0 {
		return errors.New("the index judges no bound reference")
	}
	fmt.Fprintf(out, "precision %.2f%% (%d of %d), recall %.2f%% (%d of %d)\n",
		100*float64(s.right)/float64(s.bound), s.right, s.bound, 100*float64(s.found)/float64(s.wanted), s.found, s.wanted)
	commonest := func(a, b string) int { return cmp.Or(s.errors[b]-s.errors[a], cmp.Compare(a, b)) }
	for _, class := range slices.SortedFunc(maps.Keys(s.errors), commonest) {
		fmt.Fprintf(out, "%6d  %s\n", s.errors[class], class)
	}
	return nil
}
