package graph

import (
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

type pythonRules struct {
	plainRules
	*pythonModules
}

func newPythonRules(g *Graph) rules { return pythonRules{pythonModules: newPythonModules(g)} }

// imported gives a global's import, as fallbacks, what the name stands for in the other branches of an if or a try.
func (p pythonRules) imported(w *walk, from *index.File, imported *facts.Import) Target {
	t := p.brought(w, from, imported)
	if !t.exists() || imported.Within != facts.Top || imported.Alias == "" {
		return t
	}
	isBranch := func(other facts.Traits) bool { return (imported.Traits | other).Has(facts.Conditional) }
	others := without(w.g.Inside(Top(from), imported.Alias), func(s Symbol) bool { return !isBranch(s.Facts().Traits) })
	for i := range from.Facts().Imports {
		if other := &from.Facts().Imports[i]; other != imported && other.Alias == imported.Alias && other.Within == facts.Top && isBranch(other.Traits) {
			others = slices.Concat(others, p.brought(w, from, other).Meanings())
		}
	}
	if len(others) > 0 {
		t.fallbacks = new(t.orFallbacks(others))
	}
	return t
}

func (p pythonRules) brought(w *walk, from *index.File, imported *facts.Import) Target {
	module := imported.Module
	if imported.Traits.Has(facts.Rooted) {
		if whole := p.find(from, module); whole.Status != InModule {
			return whole
		} else if dots := strings.Count(module, "."); dots > 0 {
			return p.above(whole.Module, dots)
		}
	}
	t := p.find(from, module)
	if t.Status != InModule || imported.Name == "" || imported.Name == "*" {
		return t
	}
	if slices.Contains(t.Module.Files, from) { // a package's `from . import name`
		if submodule := p.below(t.Module, imported.Name); submodule.exists() {
			return submodule
		}
	}
	member := p.inModule(w, t.Module, imported.Name)
	if member.Status == Missing && p.isPackage(t.Module.Name) && p.g.isUnseen(t.Module.Name+"/"+imported.Name, ".py") {
		return Target{}
	}
	return member
}

func (p pythonRules) loads(w *walk, from *index.File, i int32) []*index.File {
	imported := &from.Facts().Imports[i]
	t := p.find(from, imported.Module)
	if t.Status != InModule {
		return nil
	}
	if imported.Name != "" && imported.Name != "*" {
		if submodule := p.below(t.Module, imported.Name); submodule.Status == InModule && w.imported(from, i).Status == InModule {
			return submodule.Module.Files
		}
	}
	return t.Module.Files
}

func (p pythonRules) inModule(w *walk, m *Module, name string) Target {
	return w.remembered(lookup{"python", m.Name, name}, func() Target {
		var t Target // other distributions may add to a namespace package
		if len(m.Files) > 0 {
			if t = p.atTop(w, m.Files[0], name); t.exists() {
				return t
			}
		}
		if submodule := p.below(m, name); submodule.Status != Missing {
			return submodule
		}
		if strings.HasPrefix(name, "__") {
			return Target{Status: External}
		}
		if t.Status == Missing && (p.global(w, m.Files[0], "__getattr__").Status != Missing || mayReplaceItself(m.Files[0])) {
			return Target{}
		}
		return t
	})
}

// mayReplaceItself reports whether a module puts something in sys.modules, which importers may then get instead.
func mayReplaceItself(f *index.File) bool {
	source, _ := f.Source() // the snapshot remembers a failure
	for line := range strings.Lines(string(source)) {
		if strings.HasPrefix(strings.TrimSpace(line), "sys.modules[") {
			return true
		}
	}
	return false
}

// atTop finds the global of a file: the last one to be bound, unless that is only a fallback.
func (p pythonRules) atTop(w *walk, f *index.File, name string) Target {
	file := f.Facts()
	symbols := w.g.Inside(Symbol{f, facts.Top}, name)
	t, definite := found(symbols), int32(0)
	for _, s := range symbols {
		if !s.Facts().Traits.Has(facts.Conditional) {
			definite = s.Facts().Line
		}
	}
	certain := !file.Traits.Has(facts.Dynamic) && !file.MayHide(name)
	for i := len(file.Imports) - 1; i >= 0; i-- {
		imported := &file.Imports[i]
		if imported.Alias != name && imported.Name != "*" || imported.Line < definite || imported.Within != facts.Top && imported.Name == "*" {
			continue
		}
		if imported.Within != facts.Top { // it may be declared global
			certain = false
			continue
		}
		if imported.Name == name && p.asksItself(f, imported) {
			continue
		}
		brought := w.imported(f, int32(i))
		if imported.Name == "*" {
			brought = p.byStar(w, brought, name)
		}
		if brought.exists() && (definite == 0 || !imported.Traits.Has(facts.Conditional)) {
			if t = brought; !imported.Traits.Has(facts.Conditional) {
				return t
			}
		}
		certain = certain && imported.Name == "*" && brought.Status == Missing
	}
	if !t.exists() && certain {
		return Target{Status: Missing}
	}
	return t
}

// asksItself reports whether a package's `from . import name` finds no submodule, and so adds nothing to the package.
func (p pythonRules) asksItself(f *index.File, imported *facts.Import) bool {
	own := p.find(f, imported.Module)
	return own.Status == InModule && slices.Contains(own.Module.Files, f) && !imported.Traits.Has(facts.Optional) &&
		p.below(own.Module, imported.Name).Status == Missing && !p.g.isUnseen(own.Module.Name+"/"+imported.Name, ".py")
}

// byStar is what `from module import *` gives a name.
func (p pythonRules) byStar(w *walk, module Target, name string) Target {
	if module.Status != InModule || len(module.Module.Files) == 0 {
		return Target{}
	}
	f := module.Module.Files[0]
	exports := f.Facts().Exports
	lists := func(name string) bool {
		return slices.ContainsFunc(exports, func(e facts.Export) bool { return e.Name == name })
	}
	switch {
	case lists(name):
		return p.inModule(w, module.Module, name)
	case len(exports) > 0 && !lists("*") && !f.Facts().Traits.Has(facts.Dynamic), len(exports) == 0 && strings.HasPrefix(name, "_"):
		return Target{Status: Missing}
	}
	return p.global(w, f, name)
}

func (p pythonRules) global(w *walk, f *index.File, name string) Target {
	return w.remembered(lookup{"python global", f.Path, name}, func() Target { return p.atTop(w, f, name) })
}

func (p pythonRules) free(w *walk, from *index.File, ref *facts.Ref) Target {
	builtin := pythonBuiltins()[ref.Name]
	if builtin && !slices.ContainsFunc(from.Facts().Imports, func(i facts.Import) bool { return i.Name == "*" }) {
		return Target{Status: External}
	}
	if ref.Traits.Has(facts.TypeOnly) && ref.Within != facts.Top { // an annotation may name what its class declares later
		if symbols := w.g.Inside(Symbol{from, ref.Within}.Parent(), ref.Name); len(symbols) > 0 && symbols[0].Facts().Kind.IsType() {
			return found(symbols)
		}
	}
	t := p.global(w, from, ref.Name)
	if !t.exists() && builtin {
		return Target{Status: External}
	}
	if !t.exists() && strings.HasSuffix(from.Path, "/__init__.py") { // importing a submodule binds its name in the package
		if submodule := p.below(p.moduleOf(from), ref.Name); submodule.exists() {
			return submodule
		}
	}
	return t
}

// selected does not call a member missing if a subclass has it: the value may be one.
func (p pythonRules) selected(w *walk, from *index.File, ref *facts.Ref) Target {
	t := p.plainRules.selected(w, from, ref)
	isConstant := ref.Name[0] != '_' && ref.Name == strings.ToUpper(ref.Name)
	if t.Status != Missing && (t.Status != Unknown || !isConstant) {
		return t
	}
	operand := w.held(w.value(from, ref.From))
	// An enum's base is from outside, but brings no constants.
	if operand.Status == Found && operand.depth == 0 && operand.main().Facts().Kind == facts.Enum && !w.lineage(operand.main()).open {
		t = Target{Status: Missing}.through(operand)
	}
	if t.Status == Missing && operand.Status == Found && !operand.super && w.g.anyNamed(ref.Name, func(member Symbol) bool {
		owner := member.Parent()
		return owner.Facts().Kind.IsType() && slices.Contains(w.lineage(owner).types, operand.main())
	}) {
		return Target{}
	}
	return t
}

// awaited is the result of a coroutine function, whose Type is what awaiting it gives.
func (w *walk) awaited(callee Target) Target {
	if callee = w.held(callee); callee.Status != Found {
		return Target{}
	}
	s := callee.main()
	if d := s.Facts(); !d.Traits.Has(facts.Async) || d.Traits.Has(facts.Decorated) {
		return Target{}
	}
	return w.value(s.File, s.Facts().Type).asInferred()
}

// entered is what `with` and `async with` make of a context manager. One that returns self keeps its own class.
func (w *walk) entered(manager Target) Target {
	if manager = w.held(manager); manager.Status != Found || !manager.Instance || manager.depth > 0 {
		return Target{}
	}
	for _, name := range []string{"__enter__", "__aenter__"} {
		if method := w.inType(manager, name); method.Status == Found {
			s := method.main()
			if s.Facts().Type.Form == facts.SelfIn {
				return manager.asInferred()
			}
			return w.value(s.File, s.Facts().Type).asInferred()
		}
	}
	return Target{}
}

func (pythonRules) absentMember(_ Symbol, name string) Target {
	// Classes have the first two, and a property, which is taken for its value, the others.
	if strings.HasPrefix(name, "__") || slices.Contains([]string{"mro", "register", "getter", "setter", "deleter"}, name) {
		return Target{}
	}
	return Target{Status: Missing}
}

func (pythonRules) fitsAnything(name string) bool {
	return !slices.Contains([]string{"str", "bytes", "int", "float", "bool", "list", "dict", "set", "tuple", "List", "Dict", "Set", "Tuple", "Path"}, name)
}

func (pythonRules) addsNoMembers(name string) bool {
	return name == "object" || name == "Generic" || name == "ABC" || name == "Protocol"
}

func (pythonRules) returnsAsDeclared(function *facts.Symbol) bool {
	return !function.Traits.Has(facts.Decorated)
}
