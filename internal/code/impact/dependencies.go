package impact

import (
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
)

// Dependency is a symbol that another needs, directly or not.
type Dependency struct {
	graph.Symbol
	Depth int
}

// Arrow says that the text of one symbol refers to another.
type Arrow struct {
	From, To graph.Symbol
	Kind     facts.Role
}

// Dependencies lists what the roots need, nearest first, down to a depth if that is not 0.
// A type brings its bases, fields and constructors, but only those of its other members that are used.
func (a *Analysis) Dependencies(roots []graph.Symbol, depth int) (dependencies []Dependency, arrows []Arrow) {
	seen, drawn := map[graph.Symbol]bool{}, map[Arrow]bool{}
	var queue []Dependency
	for _, root := range roots {
		queue = append(queue, Dependency{root, 0})
		for _, part := range a.Whole(root) {
			seen[part] = true
		}
	}
	for i := 0; i < len(queue) && (depth == 0 || queue[i].Depth < depth); i++ {
		at := queue[i]
		parts := a.Whole(at.Symbol)
		for _, part := range parts {
			if at.Depth > 0 && at.Facts().Kind.IsType() && part.Facts().Kind.IsFunction() && !part.Constructs(at.Symbol) {
				continue
			}
			for edge := range a.edges.Out(part) {
				if a.confidenceOf(edge) == Potential || slices.Contains(parts, edge.To) {
					continue
				}
				if arrow := (Arrow{at.Symbol, edge.To, edge.Role}); !drawn[arrow] {
					drawn[arrow], arrows = true, append(arrows, arrow)
				}
				if !seen[edge.To] {
					seen[edge.To], queue = true, append(queue, Dependency{edge.To, at.Depth + 1})
				}
			}
		}
	}
	return queue[len(roots):], arrows
}

// Bases lists an arrow from a type to each that it extends, embeds or implements directly.
func (a *Analysis) Bases(typ graph.Symbol) (arrows []Arrow) {
	for edge := range a.edges.Out(typ) {
		if inherits(edge) {
			arrows = append(arrows, Arrow{typ, edge.To, edge.Role})
		}
	}
	// What is left is declared apart from the type, as Rust's impl is, unless it comes through another base.
	ancestors, _ := a.g.Ancestors(typ)
	for i, ancestor := range ancestors {
		throughAnother := slices.ContainsFunc(ancestors[:i], func(nearer graph.Symbol) bool {
			further, _ := a.g.Ancestors(nearer)
			return slices.Contains(further, ancestor)
		})
		if !throughAnother && !slices.ContainsFunc(arrows, func(known Arrow) bool { return known.To == ancestor }) && ancestor.IsInterface() {
			arrows = append(arrows, Arrow{typ, ancestor, facts.Implements})
		}
	}
	for _, iface := range append(a.edges.Implemented(typ), a.g.Implements(typ)...) {
		if (typ.File.Language.Family == "go" || !slices.Contains(ancestors, iface)) && !slices.ContainsFunc(arrows, func(known Arrow) bool { return known.To == iface }) {
			arrows = append(arrows, Arrow{typ, iface, facts.Implements})
		}
	}
	return arrows
}

func inherits(edge graph.Use) bool {
	return (edge.Role == facts.Extends || edge.Role == facts.Implements) && edge.To != edge.From && edge.To.Facts().Kind.IsType()
}

// Inheritance lists the direct bases of every type, by path.
func (a *Analysis) Inheritance() (arrows []Arrow) {
	for _, s := range a.edges.Nodes {
		if a.edges.Outline(s).Is(graph.IsType) {
			arrows = append(arrows, a.Bases(s)...)
		}
	}
	return arrows
}
