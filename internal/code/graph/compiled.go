package graph

import (
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// This file has what the rules of Java, C#, Rust and C++ share: overloads, and namespaces that span files.

func symbolsWhere(symbols []Symbol, keep func(Symbol) bool) (kept []Symbol) {
	for _, s := range symbols {
		if keep(s) {
			kept = append(kept, s)
		}
	}
	return kept
}

// preferring narrows symbols to those that pass a test, if any does.
func preferring(symbols []Symbol, test func(Symbol) bool) []Symbol {
	if len(symbols) > 1 {
		if better := symbolsWhere(symbols, test); len(better) > 0 {
			return better
		}
	}
	return symbols
}

func isTypeSymbol(s Symbol) bool     { return s.Facts().Kind.IsType() }
func isFunctionSymbol(s Symbol) bool { return s.Facts().Kind.IsFunction() }

func isConstructor(s Symbol) bool {
	d := s.Facts()
	owner := strings.TrimSuffix(d.Qualified, "."+d.Name)
	return d.Kind == facts.Method && owner[strings.LastIndex(owner, ".")+1:] == d.Name
}

// takesArguments reports whether a call can be one of a function, given that it passes some more arguments than it shows.
func takesArguments(function *facts.Symbol, call *facts.Ref, hidden int) bool {
	least, rest := 0, false
	for _, parameter := range function.Params {
		if rest = rest || parameter.Traits.Has(facts.Rest); !parameter.Traits.Has(facts.Optional | facts.Rest) {
			least++
		}
	}
	count := int(call.Args) + hidden
	return call.Role != facts.Calls || call.Traits.Has(facts.Spread) || count >= least && (rest || count <= len(function.Params))
}

// inherited finds the members of a type that fit a reference. The nearest ones hide those of ancestors,
// unless an ancestor has more of them: it then has overloads that were not overridden.
func (w *walk) inherited(of Target, name string, fits func(Symbol) bool) (members []Symbol) {
	typ := of.main()
	if !isTypeSymbol(typ) {
		return nil
	}
	if !of.super {
		if members = symbolsWhere(w.own(typ, name), fits); len(members) > 0 && !isFunctionSymbol(members[0]) {
			return members
		}
	}
	for _, ancestor := range w.lineage(typ).types[1:] {
		more := symbolsWhere(w.own(ancestor, name), fits)
		if len(members) == 0 || len(more) > len(members) && typ.File.Language.Family != "c" { // in C++ a name hides all
			members = append(members, more...)
		}
	}
	return members
}

// receiver is what a member is selected from. It is unknown if it comes from overloads whose results differ.
func (w *walk) receiver(f *index.File, from facts.Value) Target {
	if from.Form != facts.ResultOf {
		return w.held(w.value(f, from))
	}
	callee := w.ref(f, from.Index)
	if callee.Status != Found || !isFunctionSymbol(callee.Symbols[0]) && callee.Symbols[0].Facts().Traits.Has(facts.Accessor) {
		return w.held(found(callee.Symbols)) // a record's component
	}
	result := w.held(w.result(callee))
	for _, overload := range callee.Symbols {
		if len(callee.Symbols) > 1 && !slices.Equal(w.held(w.result(found([]Symbol{overload}))).Symbols, result.Symbols) {
			return Target{}
		}
	}
	return result
}

// dottedPath spells the a.b that a member is selected from, or gives "" if that is not a chain of names.
func dottedPath(f *index.File, from facts.Value) string {
	const longest = 16
	var names []string
	for from.Form == facts.OfRef && len(names) < longest {
		ref := &f.Facts().Refs[from.Index]
		if names, from = append(names, ref.Name), ref.From; !ref.Traits.Has(facts.Member) {
			slices.Reverse(names)
			return strings.Join(names, ".")
		}
	}
	return ""
}

func isCapitalised(name string) bool { return name != "" && 'A' <= name[0] && name[0] <= 'Z' }

func joinNames(outer, inner string) string {
	if outer == "" || inner == "" {
		return outer + inner
	}
	return outer + "." + inner
}

func splitLastName(dotted string) (outer, last string) {
	dot := strings.LastIndex(dotted, ".")
	return dotted[:max(dot, 0)], dotted[dot+1:]
}

// outward lists a namespace and those around it, ending with the global one.
func outward(namespace string) []string {
	all := []string{namespace}
	for namespace != "" {
		namespace, _ = splitLastName(namespace)
		all = append(all, namespace)
	}
	return all
}

// containerOf is the full name of the namespace or the type that holds s.
func containerOf(s Symbol) string {
	d := s.Facts()
	container := strings.TrimSuffix(strings.TrimSuffix(d.Qualified, d.Name), ".")
	return joinNames(s.File.Facts().Package, container)
}

// containers files a family's declarations of a name by containerOf. It reads only the files that declare the name.
func (g *Graph) containers(family, name string) map[string][]Symbol {
	type key struct{ family, name string }
	return Memo(g, key{family, name}, func() map[string][]Symbol {
		table := map[string][]Symbol{}
		for _, s := range g.Named(name) {
			if s.File.Language.Family == family && s.Facts().Kind != facts.Module {
				table[containerOf(s)] = append(table[containerOf(s)], s)
			}
		}
		return table
	})
}

// nearestAbove is the closest folder around a file for which has is true, or ".".
func nearestAbove(file string, has func(folder string) bool) string {
	folder := path.Dir(file)
	for folder != "." && !has(folder) {
		folder = path.Dir(folder)
	}
	return folder
}

// basesWritten binds the bases that one declaration names.
func (w *walk) basesWritten(s Symbol) (bases []Target) {
	for _, ref := range w.g.node(s.File).bases[s.Index] {
		bases = append(bases, w.ref(s.File, ref))
	}
	return bases
}
