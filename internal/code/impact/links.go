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
	tier       graph.Tier // of the reference, if it is one
	typeOnly   bool       // nothing of it is left at run time
}

func linkOf(use graph.Use, confidence Confidence) link {
	return link{use.From, kindOf(use.Role), confidence, use.Tier, use.TypeOnly}
}

// dependents visits what a change in the behaviour of s affects directly, ambiguous names aside.
func (a *Analysis) dependents(s graph.Symbol, visit func(link)) {
	if s.IsTop() {
		for use := range a.edges.Importers(s.File) {
			visit(linkOf(use, Potential))
		}
		return
	}
	d, named := a.edges.Outline(s), false
	for use := range a.edges.In(s) {
		if !use.Tier.IsBound() && isOutOfReach(s, use) {
			continue
		}
		named = named || use.Role != facts.Imports && !a.edges.Contains(s, use.From)
		visit(linkOf(use, a.confidenceOf(use)))
	}
	owner, isMember := a.edges.OwnerOf(s)
	if isMember {
		a.dispatchers(s, owner, func(l link) { named = true; visit(l) })
	}
	a.fixtureUsers(s, func(l link) { named = true; visit(l) })
	switch parent := (graph.Symbol{File: s.File, Index: d.Parent}); {
	case isMember && d.Is(graph.Constructs):
		visit(link{from: owner, kind: byHolding, confidence: Confirmed})
	case isMember && d.Traits.Has(facts.Entry):
		visit(link{from: owner, kind: byHolding, confidence: Likely})
	case isMember && (!named || d.Is(graph.IsFunction) && a.mayBeCalledFromOutside(d, owner)):
		visit(link{from: owner, kind: byHolding, confidence: Potential})
	case !isMember && !a.edges.Outline(parent).Is(graph.IsModule):
		visit(link{from: parent, kind: byHolding, confidence: Likely})
	case !isMember && !named: // registered, or found by a name that is made at run time
		visit(link{from: graph.Top(s.File), kind: byHolding, confidence: Potential})
	}
}

// isOutOfReach keeps a test's own stand-ins from seeming to serve other files, by a name or through a base.
func isOutOfReach(s graph.Symbol, use graph.Use) bool {
	return use.From.File != s.File && testfiles.NamedAsTest(s.File.Path)
}

func (a *Analysis) confidenceOf(use graph.Use) Confidence {
	switch {
	case use.Role == facts.Imports, !use.Tier.IsBound() && !a.isGoodGuess(use):
		return Potential
	case use.Role == facts.Uses, !use.Tier.IsBound():
		return Likely
	}
	return Confirmed
}

// isGoodGuess doubts that x.append means the repository's only append: a name of one word is often a library's too.
func (a *Analysis) isGoodGuess(use graph.Use) bool {
	name, from, to := strings.Trim(a.edges.Outline(use.To).Name, "_"), use.From.File, use.To.File
	return len(name) > 1 && (strings.Contains(name, "_") || strings.ToLower(name[1:]) != name[1:]) ||
		path.Dir(from.Path) == path.Dir(to.Path) || a.edges.Loads(from, to)
}

// mayBeCalledFromOutside reports whether a method may take the place of one that a library declares and calls.
func (a *Analysis) mayBeCalledFromOutside(method *graph.Outline, owner graph.Symbol) bool {
	return !a.edges.Outline(owner).Is(graph.KnownWhole) && method.Traits.Has(facts.Exported|facts.Overrides)
}

// dispatchers visits the users of the members that s overrides or implements, if their receiver can be of its type.
func (a *Analysis) dispatchers(s, owner graph.Symbol, visit func(link)) {
	if a.edges.Outline(s).Is(graph.Constructs) {
		return
	}
	isStandIn := testfiles.NamedAsTest(s.File.Path)
	for _, base := range a.edges.StandsFor(s) {
		for use := range a.edges.In(base) {
			if (!isStandIn || use.From.File == s.File) && a.edges.MayReceive(use, owner) {
				visit(link{from: use.From, kind: byDispatch, confidence: min(Likely, a.confidenceOf(use)), tier: use.Tier})
			}
		}
	}
}

// overriders visits the members that take the place of s, which must follow a change to its signature.
func (a *Analysis) overriders(s graph.Symbol, visit func(link)) {
	for _, overrider := range a.edges.Overriders(s) {
		l := link{from: overrider, kind: byOverride, confidence: Confirmed, tier: graph.ViaImport}
		if overrider.File.IsCompiled() && slices.Contains(a.g.Implements(overrider), s) {
			l.tier = graph.Compiler
		}
		visit(l)
	}
}

// guessers visits the references that nothing binds, and that may mean s or one of its namesakes.
func (a *Analysis) guessers(s graph.Symbol, visit func(link)) {
	isStandIn := testfiles.NamedAsTest(s.File.Path)
	for use := range a.edges.Guessers(s) {
		if !isStandIn || use.From.File == s.File {
			visit(linkOf(use, Potential))
		}
	}
}

// A Basis is the weakest tier among the references on a way from one symbol to another. The zero Basis is a way without any.
type Basis uint8

func (b Basis) then(l link) Basis {
	switch l.kind {
	case byHolding:
		return b
	case byFixture:
		l.tier = graph.ViaImport
	}
	return max(b, Basis(l.tier)+1)
}

// Tier reports false if no reference lies on the way.
func (b Basis) Tier() (graph.Tier, bool) { return graph.Tier(b) - 1, b > 0 }
