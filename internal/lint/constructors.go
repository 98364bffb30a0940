package lint

import (
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
)

func isPlainClass(s graph.Symbol) bool {
	return s.Facts().Kind == facts.Class || s.Facts().Kind == facts.Dataclass
}

// lineageOf is a class and its ancestors, or nil if something may stand between a call of it and its constructor.
func lineageOf(g *graph.Graph, class graph.Symbol) (lineage []graph.Symbol, whole bool) {
	ancestors, whole := g.Ancestors(class)
	lineage = slices.Concat([]graph.Symbol{class}, ancestors)
	if slices.ContainsFunc(lineage, func(typ graph.Symbol) bool {
		return len(g.Members(typ, "__new__")) > 0 || typ.Facts().Traits.Has(facts.Dynamic|facts.Decorated)
	}) {
		return nil, false
	}
	return lineage, whole
}

// constructors finds the written constructor that calling a class runs, if that is certain.
func constructors(g *graph.Graph, class graph.Symbol) []graph.Symbol {
	lineage, whole := lineageOf(g, class)
	for _, typ := range lineage {
		if typ.Facts().Kind != facts.Class || typ != class && !whole {
			return nil
		}
		if own := slices.Concat(g.Members(typ, "__init__"), g.Members(typ, "constructor")); len(own) > 0 {
			return own
		}
	}
	return nil
}

// implicitParameters are those of a Python class with no written constructor: the fields of its dataclasses, if it has any.
func implicitParameters(g *graph.Graph, class graph.Symbol) (params []facts.Param, known bool) {
	lineage, whole := lineageOf(g, class)
	if !whole || class.File.Language.Family != python {
		return nil, false
	}
	for _, typ := range slices.Backward(lineage) {
		if !isPlainClass(typ) || len(g.Members(typ, "__init__")) > 0 {
			return nil, false
		}
		for _, field := range typ.Facts().Params {
			if field.Traits.Has(facts.Rest) {
				return nil, false
			}
			if slices.ContainsFunc(lineage, func(other graph.Symbol) bool { return other != typ && len(g.Members(other, field.Name)) > 0 }) {
				field.Traits |= facts.Optional // the other may hold its default
			}
			if at := slices.IndexFunc(params, func(param facts.Param) bool { return param.Name == field.Name }); at >= 0 {
				params[at] = field
			} else {
				params = append(params, field)
			}
		}
	}
	return params, true
}
