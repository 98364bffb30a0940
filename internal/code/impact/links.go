package impact

import (
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
)

// A link says that a symbol depends on the one that was asked about.
type link struct {
	from       graph.Symbol
	kind       Kinds
	confidence Confidence
	typeOnly   bool // nothing of it is left at run time
}

// dependents visits what a change in the behaviour of s affects directly, ambiguous names aside.
// A large change asks this of the same symbols again and again, so the answer is kept.
func (a *Analysis) dependents(s graph.Symbol, visit func(link)) {
	kept := &a.links[a.edges.Number(s)]
	if kept.Load() == nil {
		var links []link
		a.findDependents(s, func(l link) { links = append(links, l) })
		links = slices.Compact(links)
		kept.Store(&links)
	}
	for _, l := range *kept.Load() {
		visit(l)
	}
}

func (a *Analysis) findDependents(s graph.Symbol, visit func(link)) {
	if s.IsTop() {
		for _, load := range a.importers[s.File] {
			visit(link{graph.Top(load.From), byImport, Potential, load.Import.Traits.Has(facts.TypeOnly)})
		}
		return
	}
	named := false
	for _, edge := range a.edges.In(s) {
		if !edge.Tier.IsBound() && isOutOfReach(s, edge) {
			continue
		}
		named = named || edge.Ref.Role != facts.Imports && !s.Contains(edge.From)
		visit(link{edge.From, kindOf(edge.Ref), a.confidenceOf(edge), edge.Ref.Traits.Has(facts.TypeOnly)})
	}
	if isFallback(s) {
		refs := s.File.Facts().Refs
		for i := range refs {
			if refs[i].Name == s.Facts().Name && refs[i].From.Form == facts.OfImport {
				visit(link{from: graph.Symbol{File: s.File, Index: refs[i].Within}, kind: kindOf(&refs[i]), confidence: Likely})
			}
		}
	}
	owner, isMember := a.g.OwnerOf(s)
	if isMember {
		a.dispatchers(s, owner, func(l link) { named = true; visit(l) })
	}
	a.fixtureUsers(s, func(l link) { named = true; visit(l) })
	switch d := s.Facts(); {
	case isMember && s.Constructs(owner):
		visit(link{from: owner, kind: byHolding, confidence: Confirmed})
	case isMember && d.Traits.Has(facts.Entry):
		visit(link{from: owner, kind: byHolding, confidence: Likely})
	case isMember && (!named || d.Kind.IsFunction() && a.mayBeCalledFromOutside(s, owner)):
		visit(link{from: owner, kind: byHolding, confidence: Potential})
	case !isMember && d.Parent != facts.Top && s.Parent().Facts().Kind != facts.Module:
		visit(link{from: s.Parent(), kind: byHolding, confidence: Likely})
	case !isMember && !named: // registered, or found by a name that is made at run time
		visit(link{from: graph.Top(s.File), kind: byHolding, confidence: Potential})
	}
}

// isFallback reports whether s stands in for an import that may not happen, to which its references are bound.
func isFallback(s graph.Symbol) bool {
	d := s.Facts()
	return d.Traits.Has(facts.Conditional) && d.Parent == facts.Top &&
		slices.ContainsFunc(s.File.Facts().Imports, func(i facts.Import) bool { return i.Alias == d.Name })
}

// isOutOfReach keeps a test's own stand-ins from seeming to serve other files, by a name or through a base.
func isOutOfReach(s graph.Symbol, edge graph.Edge) bool {
	return edge.From.File != s.File && testfiles.NamedAsTest(s.File.Path)
}

func (a *Analysis) confidenceOf(edge graph.Edge) Confidence {
	switch role := edge.Ref.Role; {
	case role == facts.Imports, !edge.Tier.IsBound() && !a.isGoodGuess(edge):
		return Potential
	case role == facts.Uses, !edge.Tier.IsBound():
		return Likely
	}
	return Confirmed
}

// isGoodGuess doubts that x.append means the repository's only append: a name of one word is often a library's too.
func (a *Analysis) isGoodGuess(edge graph.Edge) bool {
	name, from, to := strings.Trim(edge.Ref.Name, "_"), edge.From.File, edge.To.File
	if len(name) > 1 && (strings.Contains(name, "_") || strings.ToLower(name[1:]) != name[1:]) || path.Dir(from.Path) == path.Dir(to.Path) {
		return true
	}
	return slices.ContainsFunc(a.g.Loads(from), func(load graph.Load) bool { return load.To == to })
}

// mayBeCalledFromOutside reports whether a method may take the place of one that a library declares and calls.
func (a *Analysis) mayBeCalledFromOutside(s, owner graph.Symbol) bool {
	_, whole := a.g.Ancestors(owner)
	return !whole && s.Facts().Traits.Has(facts.Exported|facts.Overrides)
}

// dispatchers visits the users of the members that s overrides or implements, if their receiver can be of its type.
func (a *Analysis) dispatchers(s, owner graph.Symbol, visit func(link)) {
	for _, base := range a.g.StandsFor(s) {
		for _, edge := range a.edges.In(base) {
			if !s.Constructs(owner) && !isOutOfReach(s, edge) && a.g.MayReceive(edge, owner) {
				visit(link{from: edge.From, kind: byDispatch, confidence: min(Likely, a.confidenceOf(edge))})
			}
		}
	}
}

// overriders visits the members that take the place of s, which must follow a change to its signature.
func (a *Analysis) overriders(s graph.Symbol, visit func(link)) {
	for _, overrider := range a.g.Overriders(s) {
		visit(link{from: overrider, kind: byOverride, confidence: Confirmed})
	}
}

// guessers visits the references that nothing binds, and that may mean s or one of its namesakes.
func (a *Analysis) guessers(s graph.Symbol, visit func(link)) {
	if s.IsTop() {
		return
	}
	type sort struct {
		family string
		member bool
	}
	mayMean := map[sort]bool{}
	for _, edge := range a.edges.Unsure[s.Facts().Name] {
		key := sort{edge.From.File.Language.Family, edge.Ref.Traits.Has(facts.Member)}
		may, known := mayMean[key]
		if !known {
			meanings, _ := a.g.Namesakes(edge.From.File, edge.Ref)
			may = slices.Contains(meanings, s)
			mayMean[key] = may
		}
		if may && !isOutOfReach(s, edge) && graph.MayMean(edge.From.File, edge.Ref, s) {
			visit(link{edge.From, kindOf(edge.Ref), Potential, edge.Ref.Traits.Has(facts.TypeOnly)})
		}
	}
}
