package graph

import (
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// classRules are what Java and C# share: classes in namespaces that any file may add to.
type classRules struct {
	plainRules
	family  string
	fits    func(from *index.File, ref *facts.Ref, s Symbol) bool
	project func(*index.File) string
}

func (c classRules) fitting(from *index.File, ref *facts.Ref) func(Symbol) bool {
	return func(s Symbol) bool { return c.fits(from, ref, s) }
}

// inTypesAround looks in the functions and types that hold a reference, and in the ancestors of those types.
func (c classRules) inTypesAround(w *walk, from *index.File, ref *facts.Ref) (t Target, settled bool) {
	around, fits := Symbol{from, ref.Within}, c.fitting(from, ref)
	if (ref.Role == facts.Extends || ref.Role == facts.Implements) && !around.IsTop() {
		around = around.Parent()
	}
	for ; !around.IsTop(); around = around.Parent() {
		symbols := symbolsWhere(w.g.Inside(around, ref.Name), fits)
		if isTypeSymbol(around) && len(w.g.containers(c.family, ref.Name)) > 0 {
			symbols = w.inherited(found([]Symbol{around}), ref.Name, fits)
		}
		switch {
		case around.Facts().Kind == facts.Module && c.family == "csharp":
			return Target{}, false
		case len(symbols) > 0:
			return found(symbols), true
		case isTypeSymbol(around) && ref.Role == facts.Calls && isObjectMethod(ref.Name):
			return Target{}, true
		}
	}
	return Target{}, false
}

func isObjectMethod(name string) bool {
	return slices.Contains([]string{"toString", "equals", "hashCode", "clone", "ToString", "Equals", "GetHashCode"}, name)
}

// inContainer looks in a namespace, or in a type and its ancestors.
func (c classRules) inContainer(w *walk, from *index.File, container, name string, fits func(Symbol) bool) []Symbol {
	table := w.g.containers(c.family, name)
	if symbols := symbolsWhere(table[container], fits); len(symbols) > 0 || len(table) == 0 {
		return symbols
	}
	if typ := c.typeNamed(w, from, container); typ.Status == Found {
		return w.inherited(typ, name, fits)
	}
	return nil
}

func (c classRules) typeNamed(w *walk, from *index.File, dotted string) Target {
	container, name := splitLastName(dotted)
	return c.single(from, symbolsWhere(w.g.containers(c.family, name)[container], isTypeSymbol))
}

// single settles namesakes from several files: the file's own come first, then its project's.
// What is left must be overloads or the parts of one type.
func (c classRules) single(from *index.File, symbols []Symbol) Target {
	isPart := func(s Symbol) bool { return s.Facts().Traits.Has(facts.Partial) }
	symbols = preferring(symbols, func(s Symbol) bool { return s.File == from || isPart(s) })
	symbols = preferring(symbols, func(s Symbol) bool { return c.project(s.File) == c.project(from) })
	for _, s := range symbols {
		if s.File != symbols[0].File && !isFunctionSymbol(s) && (!isPart(s) || containerOf(s) != containerOf(symbols[0])) {
			return Target{}
		}
	}
	return found(symbols)
}

// undeclared is the verdict on a name that is not in scope: a type that the repository has nowhere is from outside it.
func (c classRules) undeclared(w *walk, ref *facts.Ref) Target {
	isTypeName := isCapitalised(ref.Name) && (ref.Traits.Has(facts.TypeOnly) || c.family == "jvm")
	if isTypeName && len(w.g.containers(c.family, ref.Name)) == 0 {
		return Target{Status: External}
	}
	return Target{}
}

func (c classRules) imported(w *walk, from *index.File, imported *facts.Import) Target {
	if imported.Name == "*" || imported.Name == "" {
		if typ := c.typeNamed(w, from, imported.Module); typ.exists() {
			return typ
		} else if files := c.suppliers(w.g, from)[imported.Module]; len(files) > 0 {
			return inModule(&Module{Name: imported.Module, Files: files})
		}
		return Target{}
	}
	symbols := c.inContainer(w, from, imported.Module, imported.Name, func(s Symbol) bool { return !isConstructor(s) })
	if len(symbols) == 0 && !c.typeNamed(w, from, imported.Module).exists() {
		return Target{Status: External}
	}
	return c.single(from, symbols)
}

// suppliers lists, by namespace, the files whose names a file uses. To import a namespace is to depend on those alone.
func (classRules) suppliers(g *Graph, from *index.File) map[string][]*index.File {
	type key struct{ from *index.File }
	return Memo(g, key{from}, func() map[string][]*index.File {
		files := map[string][]*index.File{}
		for i, t := range g.Bindings(from) {
			for _, s := range t.Symbols {
				if container := containerOf(s); !from.Facts().Refs[i].Traits.Has(facts.Member) && !slices.Contains(files[container], s.File) {
					files[container] = append(files[container], s.File)
				}
			}
		}
		return files
	})
}

func (c classRules) inModule(w *walk, m *Module, name string) Target {
	return found(w.g.containers(c.family, name)[m.Name])
}

func (classRules) addsNoMembers(name string) bool { return name == "Object" || name == "Serializable" }
