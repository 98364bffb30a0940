package graph

import (
	"context"
	"maps"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// GoInterfaces says which of the repository's Go types satisfy which of its interfaces. Methods are
// matched by name and number of parameters, and those of embedded types from elsewhere are not known.
type GoInterfaces struct {
	methods map[Symbol]map[string]Symbol
	having  map[string][]Symbol // a method's name to the types that have it
	needing map[string][]Symbol // each interface, under the name of its rarest method
}

// GoInterfaces reads all Go files. Later calls cost nothing.
func (g *Graph) GoInterfaces(ctx context.Context) (*GoInterfaces, error) {
	type key struct{}
	return Keep(g, key{}, func() (*GoInterfaces, error) {
		files := slices.DeleteFunc(slices.Clone(g.code), func(f *index.File) bool { return f.Language.Family != "go" })
		if err := g.Load(ctx, files); err != nil {
			return nil, err
		}
		declared := map[Symbol][]Symbol{}
		for _, method := range symbolsOf(files, func(s Symbol) bool { return s.Facts().Kind == facts.Method }) {
			for _, owner := range g.walk().typeAround(method).Symbols {
				declared[owner] = append(declared[owner], method)
			}
		}
		x := &GoInterfaces{methods: map[Symbol]map[string]Symbol{}, having: map[string][]Symbol{}, needing: map[string][]Symbol{}}
		types := symbolsOf(files, func(s Symbol) bool { return s.Facts().Kind.IsType() && s.Facts().Kind != facts.TypeAlias })
		for _, typ := range types {
			x.methods[typ] = g.goMethodSet(typ, declared)
			for name := range x.methods[typ] {
				x.having[name] = append(x.having[name], typ)
			}
		}
		for _, typ := range types {
			if name := x.rarest(typ); name != "" {
				x.needing[name] = append(x.needing[name], typ)
			}
		}
		return x, nil
	})
}

func (g *Graph) goMethodSet(typ Symbol, declared map[Symbol][]Symbol) map[string]Symbol {
	set, w := map[string]Symbol{}, g.walk()
	for queue, i := []embedded{{typ: typ}}, 0; i < len(queue) && i < maxLineage; i++ {
		e := queue[i]
		for _, method := range declared[e.typ] {
			if _, nearer := set[method.Facts().Name]; !nearer && (!e.fieldsOnly || e.typ.Facts().Kind == facts.Interface) {
				set[method.Facts().Name] = method
			}
		}
		inner, _ := goRules{}.embeddedIn(w, e.typ)
		queue = append(queue, slices.DeleteFunc(inner, func(e embedded) bool { return slices.Contains(queue, e) })...)
	}
	return set
}

// rarest is the method of an interface that the fewest types have, or "" for an empty one and for other types.
func (x *GoInterfaces) rarest(iface Symbol) (rarest string) {
	if iface.Facts().Kind == facts.Interface {
		for _, name := range slices.Sorted(maps.Keys(x.methods[iface])) {
			if rarest == "" || len(x.having[name]) < len(x.having[rarest]) {
				rarest = name
			}
		}
	}
	return rarest
}

func (x *GoInterfaces) covers(typ, iface Symbol) bool {
	for name, wanted := range x.methods[iface] {
		if method, ok := x.methods[typ][name]; !ok || len(method.Facts().Params) != len(wanted.Facts().Params) {
			return false
		}
	}
	return typ.Facts().Kind != facts.Interface
}

// Implementers lists the types, other than interfaces, whose methods cover an interface that has some.
func (x *GoInterfaces) Implementers(iface Symbol) []Symbol {
	return without(slices.Clone(x.having[x.rarest(iface)]), func(typ Symbol) bool { return !x.covers(typ, iface) })
}

// Implemented is the reverse of Implementers.
func (x *GoInterfaces) Implemented(typ Symbol) (interfaces []Symbol) {
	for name := range x.methods[typ] {
		interfaces = append(interfaces, without(x.needing[name], func(iface Symbol) bool { return !x.covers(typ, iface) })...)
	}
	slices.SortFunc(interfaces, Compare)
	return interfaces
}
