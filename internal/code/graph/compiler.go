package graph

import (
	"cmp"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// compiled gives a SCIP index's binding of a reference, where that still holds. Own is what Bind said.
func (g *Graph) compiled(f *index.File, i int, own Target) (symbols []Symbol, isKnown bool) {
	known := f.Facts().Compiled
	if known == nil || known.Refs[i] == 0 {
		return nil, false
	}
	ref, isOnlyTheirs := &f.Facts().Refs[i], i >= int(known.Own)
	symbols, holds := g.placed(known.Meanings[known.Refs[i]-1])
	for at, s := range symbols { // we take `new T()` for a call of the type, and find its constructors from there
		if owner, isMember := g.OwnerOf(s); isMember && s.Constructs(owner) && ref.Name != s.Facts().Name {
			symbols[at] = owner
		}
	}
	if !holds || own.Status != Found && f.Shaken && !g.stillHolds(f, ref.From) {
		return nil, isOnlyTheirs
	} else if own.Status != Found || isOnlyTheirs {
		return symbols, true
	}
	isUnknownToIndex := func(s Symbol) bool { return !g.WasCompiled(s.File.Path) }
	if slices.ContainsFunc(own.Symbols, func(s Symbol) bool { return slices.Contains(symbols, s) }) {
		return append(symbols, without(own.Symbols, func(s Symbol) bool { return !isUnknownToIndex(s) })...), true // for other platforms
	}
	// A binding of ours gives way only to a definition here, and only if no edit or new file can explain the difference.
	if len(symbols) == 0 || f.Shaken || isUnknownToIndex(own.Symbols[0]) {
		return nil, false
	}
	g.consult(own.Symbols[0].File.Path)
	return symbols, own.Symbols[0].File.IsCompiled()
}

// stillHolds reports whether all that gave a value its type is as it was indexed, as far as one file shows.
func (g *Graph) stillHolds(f *index.File, value facts.Value) bool {
	file, seen := f.Facts(), map[facts.Value]bool{}
	for values := []facts.Value{value}; len(values) > 0; values = values[1:] {
		switch value = values[0]; {
		case seen[value]:
		case value.Form == facts.OfRef, value.Form == facts.ResultOf, value.Form == facts.InstanceOf:
			if meaning := file.Compiled.Refs[value.Index]; meaning > 0 {
				if _, holds := g.placed(file.Compiled.Meanings[meaning-1]); !holds {
					return false
				}
			}
			values = append(values, file.Refs[value.Index].From)
		case value.Form == facts.OfSymbol:
			values = append(values, file.Symbols[value.Index].Type)
		case value.Form.IsCompound():
			values = append(values, file.Compounds[value.Index]...)
		}
		seen[value] = true
	}
	return true
}

// placed lists the symbols that are defined at some places, unless one of those files has changed. Locals are no symbols.
func (g *Graph) placed(places []facts.Place) (symbols []Symbol, holds bool) {
	for _, place := range places {
		f := g.File(place.Path)
		if !f.Has(place) || f.Facts().Compiled == nil {
			return nil, false
		}
		definitions := f.Facts().Compiled.Definitions
		at, isSymbol := slices.BinarySearchFunc(definitions, place, func(d facts.Definition, place facts.Place) int {
			return cmp.Or(cmp.Compare(d.Line, place.Line), cmp.Compare(d.Column, place.Column))
		})
		if !isSymbol {
			continue
		}
		s := Symbol{f, definitions[at].Symbol}
		for _, twin := range g.Twins(s) { // an indexer may know only the first of a name's definitions
			if (twin == s || g.definitionOf(twin) == nil) && !slices.Contains(symbols, twin) {
				symbols = append(symbols, twin)
			}
		}
	}
	return symbols, true
}

func (g *Graph) definitionOf(s Symbol) *facts.Definition {
	known := s.File.Facts().Compiled
	if known == nil {
		return nil
	}
	type key struct{ file *index.File }
	return Memo(g, key{s.File}, func() map[int32]*facts.Definition {
		bySymbol := make(map[int32]*facts.Definition, len(known.Definitions))
		for i, d := range known.Definitions {
			bySymbol[d.Symbol] = &known.Definitions[i]
		}
		return bySymbol
	})[s.Index]
}

// Implements lists the types or members that a SCIP index says s implements, leaving out those whose files have changed.
func (g *Graph) Implements(s Symbol) (symbols []Symbol) {
	if d := g.definitionOf(s); d != nil && d.Implements > 0 {
		for _, place := range s.File.Facts().Compiled.Meanings[d.Implements-1] {
			implemented, _ := g.placed([]facts.Place{place})
			symbols = append(symbols, implemented...)
		}
	}
	return symbols
}
