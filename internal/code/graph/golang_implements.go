package graph

import (
	"maps"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// goInterfaces says which of the repository's Go types satisfy which of its interfaces, by their numbers. Methods are
// matched by name and number of parameters, and those of embedded types from elsewhere are not known.
type goInterfaces struct {
	e       *Edges
	methods map[int32]map[string]int32
	having  map[string][]int32 // a method's name to the types that have it
	needing map[string][]int32 // each interface, under the name of its rarest method
	wanted  map[string][]int32 // the methods that interfaces declare
	served  memo[string, map[int32][]int32]
}

func (e *Edges) findInterfaces() *goInterfaces {
	x := &goInterfaces{e: e, methods: map[int32]map[string]int32{}, having: map[string][]int32{}, needing: map[string][]int32{}, wanted: map[string][]int32{}}
	declared := map[int32][]int32{}
	var types []int32
	for place, r := range e.records {
		for i := 1; i < len(r.outlines) && r.family == "go"; i++ {
			switch o, node := &r.outlines[i], e.first[place]+int32(i); {
			case o.Is(IsType) && !o.Is(isAlias):
				types = append(types, node)
			case o.Is(isMethod):
				for _, owner := range r.run(o.owners) {
					declared[owner] = append(declared[owner], node)
				}
				if o.Traits.Has(facts.Abstract) && r.outlines[o.Parent+1].Is(isInterface) {
					x.wanted[o.Name] = append(x.wanted[o.Name], node)
				}
			}
		}
	}
	types = slices.DeleteFunc(types, func(typ int32) bool { return declared[typ] == nil && e.outline(typ).embeds == 0 })
	for _, typ := range types {
		x.methods[typ] = e.goMethodSet(typ, declared)
		for name := range x.methods[typ] {
			x.having[name] = append(x.having[name], typ)
		}
	}
	for _, typ := range types {
		if name := x.rarest(typ); name != "" {
			x.needing[name] = append(x.needing[name], typ)
		}
	}
	return x
}

func (e *Edges) goMethodSet(typ int32, declared map[int32][]int32) map[string]int32 {
	type embedded struct {
		typ        int32
		fieldsOnly bool
	}
	set := make(map[string]int32, len(declared[typ]))
	for queue, i := []embedded{{typ: typ}}, 0; i < len(queue) && i < maxLineage; i++ {
		at, o := queue[i], e.outline(queue[i].typ)
		for _, method := range declared[at.typ] {
			name := e.outline(method).Name
			if _, nearer := set[name]; !nearer && (!at.fieldsOnly || o.Is(isInterface)) {
				set[name] = method
			}
		}
		for _, inner := range e.run(at.typ, o.embeds) {
			if next := (embedded{inner, o.Is(isDefined)}); !slices.Contains(queue, next) {
				queue = append(queue, next)
			}
		}
	}
	return set
}

// rarest is the method of an interface that the fewest types have, or "" for an empty one and for other types.
func (x *goInterfaces) rarest(iface int32) (rarest string) {
	if x.e.outline(iface).Is(isInterface) {
		for _, name := range slices.Sorted(maps.Keys(x.methods[iface])) {
			if rarest == "" || len(x.having[name]) < len(x.having[rarest]) {
				rarest = name
			}
		}
	}
	return rarest
}

func (x *goInterfaces) covers(typ, iface int32) bool {
	has := x.methods[typ]
	for name, wanted := range x.methods[iface] {
		if method, ok := has[name]; !ok || x.e.outline(method).params != x.e.outline(wanted).params {
			return false
		}
	}
	return !x.e.outline(typ).Is(isInterface)
}

// servedBy lists the interfaces' methods that a method serves, for its own type or for one that embeds that.
func (x *goInterfaces) servedBy(method int32) []int32 {
	name := x.e.outline(method).Name
	if len(x.wanted[name]) == 0 {
		return nil
	}
	return x.served.get(name, func() map[int32][]int32 {
		served := map[int32][]int32{}
		for _, wanted := range x.wanted[name] {
			iface := x.e.first[x.e.places[wanted]] + 1 + x.e.outline(wanted).Parent
			for _, typ := range x.having[x.rarest(iface)] {
				if x.covers(typ, iface) {
					served[x.methods[typ][name]] = append(served[x.methods[typ][name]], wanted)
				}
			}
		}
		return served
	})[method]
}

// Implemented lists the Go interfaces with some methods that a type, which is none itself, covers.
func (e *Edges) Implemented(typ Symbol) []Symbol {
	x, node := e.interfaces(), int32(e.Number(typ))
	var interfaces []int32
	for name := range x.methods[node] {
		for _, iface := range x.needing[name] {
			if x.covers(node, iface) {
				interfaces = append(interfaces, iface)
			}
		}
	}
	slices.Sort(interfaces)
	return e.symbols(interfaces)
}
