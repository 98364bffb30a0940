package graph

import (
	"context"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// IsInterface reports whether s is a type that others can fit without inheriting its code.
func (s Symbol) IsInterface() bool {
	return s.Facts().Kind == facts.Interface || s.Facts().Kind == facts.Protocol
}

// isSignature reports whether s only describes what is written elsewhere.
func (s Symbol) isSignature() bool {
	return s.Facts().Traits.Has(facts.Abstract) || s.Parent().IsInterface() || s.Parent().Facts().Kind == facts.TypeAlias
}

// Constructs reports whether s, a member of owner, runs when one of those is made.
func (s Symbol) Constructs(owner Symbol) bool {
	d := s.Facts()
	switch d.Name {
	case "__init__", "__new__", "__post_init__", "constructor", "initialize", "__construct", owner.Facts().Name:
		return d.Kind.IsFunction() && s.File.Language.Family != "go"
	}
	return false
}

// StandsFor lists the members of other types whose place s can take in a call. For Go it needs all references bound.
func (g *Graph) StandsFor(s Symbol) []Symbol {
	members, _ := g.standsFor(context.Background(), s) // Err reports it
	return members
}

func (g *Graph) standsFor(ctx context.Context, s Symbol) ([]Symbol, error) {
	if s.File.Language.Family != "go" || s.Facts().Kind != facts.Method {
		return g.declaredToStandFor(s), nil
	}
	e, err := g.Edges(ctx)
	if err != nil {
		return nil, err
	}
	return e.StandsFor(s), nil
}

// declaredToStandFor leaves out the Go interfaces that a type merely fits.
func (g *Graph) declaredToStandFor(s Symbol) []Symbol {
	members := g.Implements(s)
	if s.File.Language.Family == "go" { // a method never stands in for that of a type which its own embeds
		return members
	}
	return append(members, without(g.Overridden(s), func(member Symbol) bool { return slices.Contains(members, member) })...)
}

// Overriders is the reverse of StandsFor. A constructor has none.
func (g *Graph) Overriders(s Symbol) []Symbol {
	if owner, ok := g.OwnerOf(s); !ok || s.Constructs(owner) || s.File.Language.Family == "go" && !s.Facts().Traits.Has(facts.Abstract) {
		return nil
	}
	return without(slices.Clone(g.Named(s.Facts().Name)), func(namesake Symbol) bool { return !slices.Contains(g.StandsFor(namesake), s) })
}

// receivers lists the types that a member is selected from. It has none if any value may be the receiver.
func (g *Graph) receivers(f *index.File, ref *facts.Ref) (types []Symbol, isSuper bool) {
	if ref.From.Form == facts.SuperIn || !ref.Traits.Has(facts.Member) {
		return nil, ref.From.Form == facts.SuperIn
	}
	types = g.Holds(g.Evaluate(f, ref.From)).Symbols
	if slices.ContainsFunc(types, Symbol.IsInterface) {
		return nil, false
	}
	return types, false
}

// MayReceive reports whether a reference to a base's member can be made on a typ. It rules out super, and a sibling of typ.
func (g *Graph) MayReceive(edge Edge, typ Symbol) bool {
	types, isSuper := g.receivers(edge.From.File, edge.Ref)
	if len(types) == 0 {
		return !isSuper
	}
	ancestors, _ := g.Ancestors(typ)
	return slices.ContainsFunc(types, func(declared Symbol) bool { return slices.Contains(ancestors, declared) })
}

// UsesOf is RefsTo with the references that can run the symbols without naming them: those to a member whose
// place one takes, the calls of a constructor's type, and those through an object that holds a function.
// The To of such an edge is what it does name.
func (g *Graph) UsesOf(ctx context.Context, symbols ...Symbol) ([]Edge, error) {
	edges, err := g.RefsTo(ctx, symbols...)
	if err != nil {
		return nil, err
	}
	listed, owners, stored := map[*facts.Ref]bool{}, map[Symbol][]Symbol{}, map[Symbol]bool{}
	for _, edge := range edges {
		listed[edge.Ref] = true
		if edge.StoresFunction() {
			stored[edge.To] = true
		}
	}
	for _, s := range symbols {
		if stored[s] {
			edges = append(edges, g.throughObjects(s, listed)...)
		}
	}
	var named []Symbol
	for _, s := range symbols {
		owner, isMember := g.OwnerOf(s)
		if !isMember {
			continue
		}
		through := []Symbol{owner}
		if !s.Constructs(owner) {
			if through, err = g.standsFor(ctx, s); err != nil {
				return nil, err
			}
		}
		for _, other := range through {
			named, owners[other] = append(named, other), append(owners[other], owner)
		}
	}
	indirect, err := g.RefsTo(ctx, named...)
	for _, edge := range indirect {
		runs := func(owner Symbol) bool {
			if edge.To == owner {
				return edge.Ref.Role == facts.Calls
			}
			return g.MayReceive(edge, owner)
		}
		if !listed[edge.Ref] && slices.ContainsFunc(owners[edge.To], runs) {
			edges = append(edges, edge)
		}
	}
	sortEdges(edges)
	return edges, err
}

// StoresFunction reports whether the reference puts a function in an object, through which any code may then call it.
func (e Edge) StoresFunction() bool {
	return e.Ref.Traits.Has(facts.Stored) && e.To.Facts().Kind.IsFunction()
}

// throughObjects guesses that x.name means a stored function, unless it is bound to more than a signature. It marks them as listed.
func (g *Graph) throughObjects(s Symbol, listed map[*facts.Ref]bool) (edges []Edge) {
	name := s.Facts().Name
	for _, f := range onlyCode(g.Mentioning(name)) {
		for i := range f.Facts().Refs {
			ref := &f.Facts().Refs[i]
			if ref.Name != name || !ref.Traits.Has(facts.Member) || ref.Traits.Has(facts.Key) || listed[ref] || f.Language.Family != s.File.Language.Family {
				continue
			}
			if meanings, tier := g.Meanings(f, i); !tier.IsBound() || slices.ContainsFunc(meanings, Symbol.isSignature) {
				edges, listed[ref] = append(edges, Edge{Symbol{f, ref.Within}, s, ref, Ambiguous}), true
			}
		}
	}
	return edges
}
