package graph

import (
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

type scriptRules struct {
	plainRules
	*scriptModules
	exports memo[*index.File, map[string]facts.Value]
	globals memo[string, Target]
	written memo[string, bool]
}

func newScriptRules(g *Graph) rules { return &scriptRules{scriptModules: &scriptModules{g: g}} }

func (r *scriptRules) imported(w *walk, from *index.File, imported *facts.Import) Target {
	t := r.find(from, imported.Module)
	if t.Status != InModule || imported.Name == "*" {
		return t
	}
	f := t.Module.Files[0]
	switch {
	case imported.Name == "" && (imported.Form != "require" || !r.isOneValue(f)):
		return t
	case imported.Name == "":
		return r.inModule(w, t.Module, "default")
	case imported.Name == "default" && isCommonJS(f) && !r.lists(f, "default"):
		return t
	}
	return r.inModule(w, t.Module, imported.Name)
}

func isCommonJS(f *index.File) bool { return f.Facts().Traits.Has(facts.Assigned) }

// isOneValue reports whether a file says `module.exports = value`.
func (r *scriptRules) isOneValue(f *index.File) bool {
	return isCommonJS(f) && r.lists(f, "default") && !r.lists(f, "__esModule")
}

func (r *scriptRules) lists(f *index.File, name string) bool {
	_, listed := r.exportsOf(f)[name]
	return listed
}

func (r *scriptRules) exportsOf(f *index.File) map[string]facts.Value {
	return r.exports.get(f, func() map[string]facts.Value {
		exports := map[string]facts.Value{}
		for _, export := range f.Facts().Exports {
			exports[export.Name] = export.Value
		}
		return exports
	})
}

func (r *scriptRules) loads(_ *walk, from *index.File, i int32) []*index.File {
	if t := r.find(from, from.Facts().Imports[i].Module); t.Status == InModule {
		return t.Module.Files
	}
	return nil
}

func (r *scriptRules) inModule(w *walk, m *Module, name string) Target {
	return w.remembered(lookup{"script", m.Name, name}, func() Target {
		verdict := Target{Status: Missing}
		for _, f := range m.Files {
			if t := r.exported(w, f, name); t.exists() {
				return t
			} else if t.Status == Unknown {
				verdict = t
			}
		}
		return verdict
	})
}

func (r *scriptRules) exported(w *walk, f *index.File, name string) Target {
	file := f.Facts()
	if value, listed := r.exportsOf(f)[name]; listed {
		t := existing(w.value(f, value)) // a broken re-export is that file's fault
		t.Symbols = withoutBlockLocals(t.Symbols)
		return t
	}
	if symbols := w.g.Inside(Symbol{f, facts.Top}, name); len(symbols) > 0 && isDeclarationFile(f.Path) {
		return found(symbols)
	}
	certain := !file.MayHide(name) && !file.Traits.Has(facts.Dynamic) && !r.lists(f, "*") && (!isCommonJS(f) || !r.isWritten(name))
	if r.isOneValue(f) {
		whole := w.held(w.value(f, r.exportsOf(f)["default"]))
		if t := r.memberOf(w, whole, name); t.exists() || whole.Status != InModule || t.Status == Unknown {
			return existing(t)
		}
	}
	for i := range file.Imports {
		if file.Imports[i].Name != "*" || name == "default" {
			continue
		}
		var t Target
		if module := w.imported(f, int32(i)); module.Status == InModule {
			t = r.inModule(w, module.Module, name)
		}
		if t.exists() {
			return t
		}
		certain = certain && t.Status == Missing
	}
	if !certain || objectMembers()[name] && isCommonJS(f) || !isScriptModule(f) && name == "default" {
		return Target{}
	}
	return Target{Status: Missing}
}

func withoutBlockLocals(symbols []Symbol) []Symbol {
	return narrowed(symbols, func(d *facts.Symbol) bool { return !d.Traits.Has(facts.Deferred) })
}

// narrowed keeps the wanted symbols, or all if none is wanted.
func narrowed(symbols []Symbol, wanted func(*facts.Symbol) bool) []Symbol {
	if kept := without(symbols, func(s Symbol) bool { return !wanted(s.Facts()) }); len(kept) > 0 {
		return kept
	}
	return symbols
}

// choose tells a type from the value of the same name, and a block's declaration from those of other blocks.
func (*scriptRules) choose(twins []Symbol, ref *facts.Ref) []Symbol {
	if ref.From.Form == facts.OfSymbol && !ref.Traits.Has(facts.Member) {
		if own := (Symbol{twins[0].File, ref.From.Index}); own.Facts().Traits.Has(facts.Deferred) {
			return []Symbol{own}
		}
	}
	if twins = withoutBlockLocals(twins); ref.Role == facts.Imports {
		return twins
	}
	return narrowed(twins, func(d *facts.Symbol) bool {
		if ref.Traits.Has(facts.TypeOnly) {
			return d.Kind.IsType() || d.Kind == facts.Module
		}
		return d.Kind != facts.Interface && d.Kind != facts.TypeAlias && (d.Kind != facts.Module || ref.Role != facts.Calls)
	})
}

func (r *scriptRules) selected(w *walk, from *index.File, ref *facts.Ref) Target {
	operand := w.value(from, ref.From)
	if ref.Traits.Has(facts.Key) {
		return keyOf(w, operand, ref.Name)
	}
	var t Target
	if base := refOf(from, ref.From); ref.From.Form == facts.OfRef && ref.From.Depth == 0 && !base.Traits.Has(facts.Member) && base.From.Form == facts.OfImport {
		// What `module.exports = f` brings also has the module's other exports.
		imported := &from.Facts().Imports[base.From.Index]
		if module := r.find(from, imported.Module); module.Status == InModule && (imported.Name == "" || imported.Name == "default") && r.isOneValue(module.Module.Files[0]) {
			t = existing(r.inModule(w, module.Module, ref.Name))
		}
	}
	if !t.exists() {
		t = r.memberOf(w, operand, ref.Name)
	}
	if t.Status == Missing && !r.isCertainlyAbsent(w, from, ref, w.held(operand)) {
		return Target{}
	}
	return t
}

// keyOf binds a key to the member that it sets. Any other key is its object's own: no use of a symbol, and nothing to guess at.
func keyOf(w *walk, expected Target, name string) Target {
	t := soleMember(w.options(expected), false, func(typ Target) Target {
		if typ.Status != Found || !typ.Instance {
			return Target{}
		}
		return memberOfType(w, typ, name)
	})
	if t.Status != Found {
		return Target{Status: External}
	}
	return t
}

func (r *scriptRules) memberOf(w *walk, operand Target, name string) Target {
	if operand.Status == Found && operand.depth == 0 && !operand.super {
		if members := r.attached(w, operand, name); len(members) > 0 {
			return found(members).through(operand)
		}
	}
	switch operand = w.held(operand); {
	case operand.isContainer():
		return w.ofContainer(operand, name)
	case operand.Status == External:
		return Target{Status: External}
	case operand.Status == InModule:
		return r.inModule(w, operand.Module, name).through(operand)
	case operand.is(facts.OneOf):
		return soleMember(w.options(operand), true, func(option Target) Target {
			if option.Status != Found {
				return Target{}
			}
			return memberOfType(w, option, name)
		})
	case operand.Status != Found:
		return Target{}
	}
	return memberOfType(w, operand, name).through(operand)
}

// memberOfType tells the members of a class from those of its instances: `C.name` is not the field `name`.
func memberOfType(w *walk, typ Target, name string) Target {
	t := w.inType(typ, name)
	t.Symbols = narrowed(t.Symbols, func(d *facts.Symbol) bool { return d.Traits.Has(facts.Static) != typ.Instance })
	if t.Status == Found && !typ.Instance && !typ.super {
		if s := t.Symbols[0]; s.Parent().Facts().Kind == facts.Class && !s.Facts().Traits.Has(facts.Static|facts.Assigned) {
			return Target{}
		}
	}
	return t
}

// attached finds the methods of an object literal, and the functions that a file assigns to a function or a variable.
func (r *scriptRules) attached(w *walk, operand Target, name string) []Symbol {
	switch s := operand.main(); {
	case s.Facts().Kind.IsData():
		return w.own(s, name)
	case s.Facts().Kind.IsFunction():
		return r.detached(w, s, name)
	}
	return nil
}

func (*scriptRules) detached(w *walk, typ Symbol, name string) []Symbol {
	if d := typ.Facts(); d.Parent == facts.Top && !d.Traits.Has(facts.Deferred) {
		return w.g.Inside(Symbol{typ.File, detachedParent}, d.Name+"."+name)
	}
	return nil
}

// absentMember is only a suspicion, which isCertainlyAbsent tests.
func (*scriptRules) absentMember(typ Symbol, name string) Target {
	if typ.Facts().Kind == facts.Module || objectMembers()[name] {
		return Target{}
	}
	return Target{Status: Missing}
}

func (r *scriptRules) free(w *walk, from *index.File, ref *facts.Ref) Target {
	for around := (Symbol{from, ref.Within}); !around.IsTop(); around = around.Parent() {
		if around.Facts().Kind != facts.Module {
			continue
		}
		for _, part := range w.g.Twins(around) {
			if symbols := w.g.Inside(part, ref.Name); len(symbols) > 0 {
				return found(symbols)
			}
		}
	}
	if isScriptGlobal(ref.Name) {
		return Target{Status: External}
	}
	t := r.globals.get(ref.Name, func() Target { return r.global(ref.Name) })
	if t.Status == Found && isScriptModule(from) { // a module does not lean on a stray script
		t = found(without(t.Symbols, func(s Symbol) bool { return s.Parent().IsTop() && !s.Facts().Traits.Has(facts.TypeOnly) }))
	}
	if t.Status == Missing && !r.isCertainlyUndeclared(from, ref) {
		return Target{}
	}
	return t
}

// global finds a name at the top of a file that is no module, or in `declare global`.
func (r *scriptRules) global(name string) Target {
	var symbols []Symbol
	verdict := Target{Status: Missing}
	for _, s := range r.named(name) {
		switch parent := s.Parent(); {
		case s.Facts().Traits.Has(facts.Deferred) || s.Facts().Owner.Form != facts.Unknown:
		case parent.IsTop() && !isScriptModule(s.File), parent.Facts().Kind == facts.Module && parent.Facts().Name == "global":
			symbols = append(symbols, s)
		case !parent.IsTop() && (parent.Facts().Kind == facts.Module || parent.Facts().Name == "Window"):
			verdict = Target{}
		}
	}
	if len(symbols) > 0 && symbols[0].File == symbols[len(symbols)-1].File {
		return found(symbols)
	} else if len(symbols) > 0 { // which scripts a page loads is not known
		return Target{}
	}
	return verdict
}

func (r *scriptRules) named(name string) []Symbol {
	return without(r.g.Named(name), func(s Symbol) bool { return s.File.Language.Family != "script" })
}

func isScriptModule(f *index.File) bool {
	file := f.Facts()
	return len(file.Exports) > 0 || slices.ContainsFunc(file.Imports, func(i facts.Import) bool { return !i.Traits.Has(facts.Deferred) })
}

// fitsAnything is false only for classes that the repository's own types seldom stand in for.
func (*scriptRules) fitsAnything(name string) bool { return !scriptClasses()[name] }

func (*scriptRules) returnsAsDeclared(function *facts.Symbol) bool {
	return function.Kind == facts.Method || !function.Traits.Has(facts.Decorated)
}
