package graph

import (
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// cRules serve C and C++. A name binds only to what its file includes, and through a prototype to the definition.
type cRules struct {
	plainRules
	byBase map[string][]*index.File
}

func newCRules(g *Graph) rules {
	c := cRules{byBase: map[string][]*index.File{}}
	for _, f := range g.Code() {
		if f.Language.Family == "c" {
			c.byBase[path.Base(f.Path)] = append(c.byBase[path.Base(f.Path)], f)
		}
	}
	return c
}

func isPrototype(s Symbol) bool { return s.Facts().Traits.Has(facts.Abstract) }

func cFits(ref *facts.Ref) func(Symbol) bool {
	return func(s Symbol) bool {
		switch kind := s.Facts().Kind; {
		case kind == facts.Macro:
			return ref.Role == facts.Calls || len(s.Facts().Params) == 0 || ref.Traits.Has(facts.OfMacro)
		case ref.Traits.Has(facts.OfMacro) || isConstructor(s):
			return false
		default:
			return kind.IsType() || !ref.Traits.Has(facts.TypeOnly)
		}
	}
}

// cDeclared files the declarations of a name by namespace or class. A plain enum's constants also belong to what holds it.
func cDeclared(g *Graph, name string) map[string][]Symbol {
	type key struct{ name string }
	return Memo(g, key{name}, func() map[string][]Symbol {
		table := map[string][]Symbol{}
		for _, s := range g.Named(name) {
			if s.File.Language.Family != "c" || s.Facts().Kind == facts.Module {
				continue
			}
			table[containerOf(s)] = append(table[containerOf(s)], s)
			if enum := s.Parent().Facts(); enum.Kind == facts.Enum && !strings.HasPrefix(enum.Signature, "enum class") && !strings.HasPrefix(enum.Signature, "enum struct") {
				table[containerOf(s.Parent())] = append(table[containerOf(s.Parent())], s)
			}
		}
		return table
	})
}

// visible lists what a file can see of a name in a namespace.
func (c cRules) visible(w *walk, from *index.File, namespace, name string) []Symbol {
	all := cDeclared(w.g, name)[namespace]
	if len(all) == 0 {
		return nil
	}
	sees := c.unit(w.g, from).sees
	return symbolsWhere(all, func(s Symbol) bool { return sees[s.File] })
}

// settle narrows what a reference can see to what it means, and adds the definitions of prototypes.
func (c cRules) settle(w *walk, from *index.File, ref *facts.Ref, seen []Symbol) Target {
	seen = preferring(seen, func(s Symbol) bool {
		return isTypeSymbol(s) == ref.Traits.Has(facts.TypeOnly) || s.Facts().Kind == facts.Macro
	})
	// Only a prototype has the default arguments, so a definition is added again below.
	seen = preferring(seen, func(s Symbol) bool { return !isFunctionSymbol(s) || takesArguments(s.Facts(), ref, 0) })
	var definitions, prototypes []Symbol
	for _, s := range seen {
		if !isPrototype(s) {
			definitions = append(definitions, s)
		} else {
			prototypes = append(prototypes, s)
		}
	}
	for _, prototype := range prototypes {
		for _, s := range c.definitions(w, from, prototype) {
			if !slices.Contains(definitions, s) {
				definitions = append(definitions, s)
			}
		}
	}
	return found(append(definitions, prototypes...))
}

func (c cRules) definitions(w *walk, from *index.File, prototype Symbol) []Symbol {
	d, sees := prototype.Facts(), c.unit(w.g, from).sees
	candidates := cDeclared(w.g, d.Name)[containerOf(prototype)]
	if owner := prototype.Parent(); isTypeSymbol(owner) {
		candidates = c.detached(w, owner, d.Name)
	}
	all := symbolsWhere(candidates, func(s Symbol) bool {
		other := s.Facts()
		links := sees[s.File] || other.Traits.Has(facts.Exported) && !d.Traits.Has(facts.Static) || other.Owner.Form != facts.Unknown
		if d.Kind == facts.TypeAlias { // an opaque type is defined by a file that includes its header
			links = other.Kind != facts.TypeAlias && (sees[s.File] || c.unit(w.g, s.File).sees[prototype.File])
		}
		return !isPrototype(s) && links && other.Kind != facts.Macro && other.Kind.IsFunction() == d.Kind.IsFunction() &&
			other.Kind.IsType() == d.Kind.IsType() && len(other.Params) == len(d.Params)
	})
	all = preferring(all, func(s Symbol) bool { return sees[s.File] })
	return preferring(all, func(s Symbol) bool { return c.unit(w.g, s.File).sees[prototype.File] })
}

// scopesAround lists the classes around a reference, and gives the namespace around those.
func (cRules) scopesAround(w *walk, from *index.File, ref *facts.Ref) (classes []Symbol, namespace string) {
	around := Symbol{from, ref.Within}
	if ref.Role == facts.Extends && !around.IsTop() {
		around = around.Parent()
	}
	for ; !around.IsTop() && len(classes) < maxLineage; around = around.Parent() {
		d := around.Facts()
		if d.Owner.Form != facts.Unknown {
			owner := w.typeAround(around)
			if owner.Status != Found {
				return classes, containerOf(around)
			}
			around, d = owner.main(), owner.main().Facts()
		}
		if d.Kind == facts.Module {
			return classes, d.Qualified
		} else if d.Kind.IsType() && d.Kind != facts.TypeAlias {
			classes = append(classes, around)
		}
	}
	return classes, ""
}

func (c cRules) free(w *walk, from *index.File, ref *facts.Ref) Target {
	if ref.Name == "std" {
		return Target{Status: External}
	} else if len(cDeclared(w.g, ref.Name)) == 0 {
		return Target{}
	}
	at := Symbol{from, ref.Within}
	fitting := cFits(ref)
	namesItself := at.Facts().Name == ref.Name && !at.Facts().Kind.IsFunction() // typedef struct T T, or T *T
	fits := func(s Symbol) bool {
		return fitting(s) && (!namesItself || s.Facts().Kind != at.Facts().Kind || isTypeSymbol(s) && s.Facts().Kind != facts.TypeAlias)
	}
	if at.Facts().Kind == facts.Macro && ref.Role != facts.Calls && ref.Name == strings.ToLower(ref.Name) {
		return Target{} // it may be a variable where the macro is used
	}
	for around := at; !around.IsTop(); around = around.Parent() {
		if local := symbolsWhere(w.g.Inside(around, ref.Name), fits); len(local) > 0 && isFunctionSymbol(around) {
			return found(local)
		}
	}
	classes, namespace := c.scopesAround(w, from, ref)
	for _, class := range classes {
		if members := w.inherited(found([]Symbol{class}), ref.Name, fits); len(members) > 0 {
			return c.settle(w, from, ref, members)
		}
	}
	return c.inNamespaces(w, from, ref, namespace, "", fits)
}

// inNamespaces looks for qualifier::Name from a namespace outward, with the using declarations that hold at each step.
func (c cRules) inNamespaces(w *walk, from *index.File, ref *facts.Ref, namespace, qualifier string, fits func(Symbol) bool) Target {
	at := Symbol{from, ref.Within}
	head, tail, _ := strings.Cut(qualifier, ".")
	for _, outer := range outward(namespace) {
		seen := c.visible(w, from, joinNames(outer, qualifier), ref.Name)
		for _, using := range c.unit(w.g, from).usings {
			isNamespace := using.in.IsTop() || using.in.Facts().Kind == facts.Module
			if using.in.IsTop() && outer != "" || !using.in.IsTop() && (isNamespace && using.in.Facts().Qualified != outer || !isNamespace && !using.in.Contains(at)) {
				continue
			}
			switch used := strings.ReplaceAll(using.Module, "::", "."); {
			case using.Name == "*":
				seen = append(seen, c.outwardFrom(w, from, outer, joinNames(used, qualifier), ref.Name)...)
			case qualifier == "" && using.Name == ref.Name:
				seen = append(seen, c.outwardFrom(w, from, outer, used, ref.Name)...)
			case qualifier != "" && using.Name == "" && using.Alias == head:
				seen = append(seen, c.outwardFrom(w, from, outer, joinNames(used, tail), ref.Name)...)
			}
		}
		if seen = symbolsWhere(seen, fits); len(seen) > 0 {
			slices.SortFunc(seen, Compare)
			return c.settle(w, from, ref, slices.Compact(seen))
		}
	}
	return Target{}
}

func (c cRules) outwardFrom(w *walk, from *index.File, namespace, qualifier, name string) []Symbol {
	for _, outer := range outward(namespace) {
		if seen := c.visible(w, from, joinNames(outer, qualifier), name); len(seen) > 0 {
			return seen
		}
	}
	return nil
}

func (c cRules) selected(w *walk, from *index.File, ref *facts.Ref) Target {
	qualifier := dottedPath(from, ref.From)
	if of := w.receiver(from, ref.From); of.Status == Found {
		if members := w.inherited(of, ref.Name, cFits(ref)); len(members) > 0 {
			return c.settle(w, from, ref, members)
		}
		return Target{}
	} else if qualifier == "" || !from.Facts().Refs[ref.From.Index].Traits.Has(facts.TypeOnly) {
		return Target{}
	}
	namespace := ""
	if absolute, ok := strings.CutPrefix(qualifier, "::"); ok {
		qualifier = strings.TrimPrefix(absolute, ".")
	} else {
		_, namespace = c.scopesAround(w, from, ref)
	}
	t := c.inNamespaces(w, from, ref, namespace, qualifier, cFits(ref))
	if !t.exists() && (qualifier == "std" || strings.HasPrefix(qualifier, "std.")) {
		return Target{Status: External}
	}
	return t
}

// detached lists members that are defined out of line, and the constants of a class's enums.
// A `using namespace` lets a definition leave out the start of the class's full name.
func (c cRules) detached(w *walk, typ Symbol, name string) (members []Symbol) {
	table := cDeclared(w.g, name)
	for container, more := typ.Facts().Qualified, true; more; _, container, more = strings.Cut(container, ".") {
		members = append(members, symbolsWhere(table[container], func(s Symbol) bool {
			if s.Facts().Owner.Form == facts.Unknown {
				return s.Facts().Parent != typ.Index && typ.Contains(s)
			}
			return slices.Contains(w.typeAround(s).Symbols, typ)
		})...)
	}
	return members
}

func (c cRules) imported(w *walk, from *index.File, imported *facts.Import) Target {
	if imported.Form == "include" {
		return c.included(w.g, from, imported)
	} else if imported.Name == "" || imported.Name == "*" {
		return Target{}
	}
	ref := &facts.Ref{Name: imported.Name, Within: imported.Within}
	_, namespace := c.scopesAround(w, from, ref)
	return c.settle(w, from, ref, c.outwardFrom(w, from, namespace, strings.ReplaceAll(imported.Module, "::", "."), imported.Name))
}

func (c cRules) loads(w *walk, from *index.File, imported int32) []*index.File {
	if from.Facts().Imports[imported].Form != "include" {
		return nil
	}
	return c.plainRules.loads(w, from, imported)
}

// fitsAnything is true, as -> passes through iterators and other wrappers.
func (cRules) fitsAnything(string) bool { return true }
