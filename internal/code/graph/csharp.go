package graph

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

type csharpRules struct {
	classRules
	globalUsings func() map[string][]facts.Import // by project
}

func newCSharpRules(g *Graph) rules {
	projects := map[string]bool{}
	for _, f := range g.Files() {
		if strings.HasSuffix(f.Path, ".csproj") {
			projects[path.Dir(f.Path)] = true
		}
	}
	project := func(f *index.File) string {
		return nearestAbove(f.Path, func(folder string) bool { return projects[folder] })
	}
	return csharpRules{classRules{family: "csharp", fits: csharpFits, project: project}, sync.OnceValue(func() map[string][]facts.Import {
		usings := map[string][]facts.Import{}
		for _, f := range g.Mentioning(facts.GlobalUsing) {
			if strings.HasSuffix(f.Path, ".cs") {
				for _, using := range f.Facts().Imports {
					if using.Traits.Has(facts.Exported) {
						usings[project(f)] = append(usings[project(f)], using)
					}
				}
			}
		}
		return usings
	})}
}

func csharpFits(_ *index.File, ref *facts.Ref, s Symbol) bool {
	switch d := s.Facts(); {
	case d.Kind.IsType():
		return (ref.Traits.Has(facts.TypeOnly) || ref.Role != facts.Calls) && len(d.Params) == int(ref.Args)
	case ref.Traits.Has(facts.TypeOnly) || d.Kind == facts.Module || isConstructor(s):
		return false
	default:
		return !d.Kind.IsFunction() || takesArguments(d, ref, 0)
	}
}

// usings lists the directives that hold in a file.
func (c csharpRules) usings(g *Graph, from *index.File) []facts.Import {
	type key struct{ from *index.File }
	return Memo(g, key{from}, func() []facts.Import {
		return slices.Concat(from.Facts().Imports, c.globalUsings()[c.project(from)])
	})
}

func csharpNamespace(from *index.File, ref *facts.Ref) string {
	for around := (Symbol{from, ref.Within}); !around.IsTop(); around = around.Parent() {
		if around.Facts().Kind == facts.Module {
			return around.Facts().Qualified
		}
	}
	return from.Facts().Package
}

func (c csharpRules) free(w *walk, from *index.File, ref *facts.Ref) Target {
	if ref.Traits.Has(facts.Decorated) {
		long := *ref
		long.Name, long.Traits = ref.Name+"Attribute", facts.TypeOnly
		if t := c.free(w, from, &long); t.Status == Found {
			return t
		}
	}
	if t, settled := c.inTypesAround(w, from, ref); settled {
		return t
	}
	return c.inNamespaces(w, from, ref, "")
}

// inNamespaces looks for qualifier.Name from the namespaces around a reference, and then through the usings.
func (c csharpRules) inNamespaces(w *walk, from *index.File, ref *facts.Ref, qualifier string) Target {
	table, fits := w.g.containers(c.family, ref.Name), c.fitting(from, ref)
	for _, namespace := range outward(csharpNamespace(from, ref)) {
		if symbols := symbolsWhere(table[joinNames(namespace, qualifier)], fits); len(symbols) > 0 {
			return c.single(from, symbols)
		}
	}
	var symbols []Symbol
	head, tail, _ := strings.Cut(qualifier, ".")
	for _, using := range c.usings(w.g, from) {
		switch {
		case qualifier == "" && using.Alias == ref.Name:
			if t := c.imported(w, from, &using); t.Status == Found {
				return t
			}
			return Target{} // perhaps a namespace
		case qualifier != "" && using.Alias == head:
			return c.single(from, symbolsWhere(table[joinNames(joinNames(using.Module, using.Name), tail)], fits))
		case qualifier == "" && using.Name == "*":
			for _, s := range table[using.Module] {
				if fits(s) && !slices.Contains(symbols, s) {
					symbols = append(symbols, s)
				}
			}
		}
	}
	if len(symbols) > 0 || qualifier != "" {
		return c.single(from, symbols)
	}
	return c.undeclared(w, ref)
}

func (c csharpRules) selected(w *walk, from *index.File, ref *facts.Ref) Target {
	of := w.receiver(from, ref.From)
	if of.Status == Found {
		if members := w.inherited(of, ref.Name, c.fitting(from, ref)); len(members) > 0 || !of.Instance {
			return found(members)
		}
		return c.extension(w, from, ref, of)
	}
	if qualifier := dottedPath(from, ref.From); qualifier != "" && !of.Instance {
		if t := c.inNamespaces(w, from, ref, qualifier); t.exists() {
			return t
		}
	}
	if of.Status == External && len(csharpExtensions(w.g, ref.Name)) == 0 {
		return Target{Status: External}
	}
	return Target{}
}

// csharpExtensions files the extension methods of a name by the name of the type that they extend.
func csharpExtensions(g *Graph, name string) map[string][]Symbol {
	type key struct{ name string }
	return Memo(g, key{name}, func() map[string][]Symbol {
		table := map[string][]Symbol{}
		for _, s := range g.Named(name) {
			if _, rest, ok := strings.Cut(s.Facts().Signature, "(this "); ok && s.File.Language.Family == "csharp" {
				typ := rest[:max(strings.IndexAny(rest, " <?"), 0)]
				table[typ] = append(table[typ], s)
			}
		}
		return table
	})
}

func (c csharpRules) extension(w *walk, from *index.File, ref *facts.Ref, of Target) Target {
	visible := func(s Symbol) bool {
		namespace := containerOf(s.Parent())
		return takesArguments(s.Facts(), ref, 1) && (slices.Contains(outward(csharpNamespace(from, ref)), namespace) ||
			slices.ContainsFunc(c.usings(w.g, from), func(using facts.Import) bool { return using.Name == "*" && using.Module == namespace }))
	}
	for _, typ := range w.lineage(of.main()).types {
		if methods := symbolsWhere(csharpExtensions(w.g, ref.Name)[typ.Facts().Name], visible); len(methods) > 0 {
			return found(methods)
		}
	}
	return Target{}
}

// otherParts lists the other declarations of a partial type.
func (c csharpRules) otherParts(w *walk, typ Symbol) []Symbol {
	d := typ.Facts()
	if !d.Traits.Has(facts.Partial) {
		return nil
	}
	return symbolsWhere(w.g.containers(c.family, d.Name)[containerOf(typ)], func(s Symbol) bool {
		return s != typ && s.Facts().Traits.Has(facts.Partial) && len(s.Facts().Params) == len(d.Params) && c.project(s.File) == c.project(typ.File)
	})
}

func (c csharpRules) detached(w *walk, typ Symbol, name string) (members []Symbol) {
	for _, part := range c.otherParts(w, typ) {
		members = append(members, w.g.Inside(part, name)...)
	}
	return members
}

func (c csharpRules) detachedBases(w *walk, typ Symbol) (bases []Target) {
	for _, part := range c.otherParts(w, typ) {
		bases = append(bases, w.basesWritten(part)...)
	}
	return bases
}

func (csharpRules) fitsAnything(name string) bool { return name == "dynamic" }
