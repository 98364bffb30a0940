package graph

import (
	"context"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// IsInterface reports whether s is a type that others can fit without inheriting its code.
func (s Symbol) IsInterface() bool {
	return s.Facts().Kind == facts.Interface || s.Facts().Kind == facts.Protocol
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

// StandsFor lists the members of other types whose place s can take in a call.
func (g *Graph) StandsFor(s Symbol) (members []Symbol) {
	if s.File.Language.Family != "go" {
		return g.Overridden(s)
	}
	// A Go method never stands in for that of a type which its own embeds.
	for _, namesake := range g.Named(s.Facts().Name) {
		if namesake.Facts().Traits.Has(facts.Abstract) && namesake.Parent().IsInterface() && g.provides(s, namesake.Parent()) {
			members = append(members, namesake)
		}
	}
	return members
}

// provides reports whether a Go method serves an interface, for its own type or for one that embeds that.
func (g *Graph) provides(method, iface Symbol) bool {
	type key struct{ iface Symbol }
	all, _ := g.GoInterfaces(context.Background()) // it fails only when the context ends
	types := Memo(g, key{iface}, func() []Symbol { return all.Implementers(iface) })
	return slices.ContainsFunc(types, func(typ Symbol) bool { return all.methods[typ][method.Facts().Name] == method })
}

// Overriders is the reverse of StandsFor. A constructor has none.
func (g *Graph) Overriders(s Symbol) []Symbol {
	if owner, ok := g.OwnerOf(s); !ok || s.Constructs(owner) {
		return nil
	}
	return without(slices.Clone(g.Named(s.Facts().Name)), func(namesake Symbol) bool { return !slices.Contains(g.StandsFor(namesake), s) })
}

// MayReceive reports whether a reference to a base's member can be made on a typ. It rules out super, and a sibling of typ.
func (g *Graph) MayReceive(edge Edge, typ Symbol) bool {
	if edge.Ref.From.Form == facts.SuperIn {
		return false
	}
	receiver := g.Holds(g.Evaluate(edge.From.File, edge.Ref.From))
	if !edge.Ref.Traits.Has(facts.Member) || receiver.Status != Found {
		return true
	}
	ancestors, _ := g.Ancestors(typ)
	return slices.ContainsFunc(receiver.Symbols, func(declared Symbol) bool {
		return declared.IsInterface() || slices.Contains(ancestors, declared)
	})
}

// UsesOf is RefsTo with the references that can run the symbols without naming them: those to a member whose
// place one takes, and the calls of a constructor's type. The To of such an edge is what it does name.
func (g *Graph) UsesOf(ctx context.Context, symbols ...Symbol) ([]Edge, error) {
	edges, err := g.RefsTo(ctx, symbols...)
	if err != nil {
		return nil, err
	}
	listed, owners := map[*facts.Ref]bool{}, map[Symbol][]Symbol{}
	for _, edge := range edges {
		listed[edge.Ref] = true
	}
	var named []Symbol
	for _, s := range symbols {
		owner, isMember := g.OwnerOf(s)
		if !isMember {
			continue
		}
		through := []Symbol{owner}
		if !s.Constructs(owner) {
			through = g.StandsFor(s)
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
