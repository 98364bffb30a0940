package graph

import (
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// Status is how much is known about what a name stands for.
type Status uint8

// The statuses.
const (
	Unknown  Status = iota // scopes and imports do not tell
	Found                  // one of Target.Symbols
	InModule               // Target.Module itself
	External               // the language's own, or from outside the repository
	Missing                // everywhere that it could come from has been read, and it is not there
)

// Target is what a name or an expression stands for.
type Target struct {
	Status Status
	// Instance says that it is a value of the type in Symbols, not that type itself.
	Instance bool

	super    bool // look members up in the bases alone
	inferred bool // see asInferred
	depth    int8 // how many collections lie around it

	// Symbols has several entries for overloads and conditional definitions. It must not be changed.
	Symbols []Symbol
	Module  *Module
	unnamed *unnamed
	// fallbacks is what a Python name means when its import is not what holds. It adds references, and tells nothing of types.
	fallbacks *[]Symbol
}

// Meanings is Symbols, and what the name stands for in other branches. It must not be changed.
func (t Target) Meanings() []Symbol { return t.orFallbacks(t.Symbols) }

// orFallbacks adds t's fallbacks to the symbols, without changing that list.
func (t Target) orFallbacks(symbols []Symbol) []Symbol {
	if t.fallbacks == nil {
		return symbols
	}
	return slices.Concat(symbols, without(*t.fallbacks, func(s Symbol) bool { return slices.Contains(symbols, s) }))
}

// Module is what an import names: a file, a package or a namespace.
type Module struct {
	Name  string // unique in its family: a path, a folder or a dotted name
	Files []*index.File
}

func found(symbols []Symbol) Target {
	if len(symbols) == 0 {
		return Target{}
	}
	return Target{Status: Found, Symbols: symbols}
}

func inModule(m *Module) Target { return Target{Status: InModule, Module: m} }

// exists reports whether a search can stop at t.
func (t Target) exists() bool { return t.Status != Unknown && t.Status != Missing }

// Bind says what one of a file's references stands for.
func (g *Graph) Bind(f *index.File, ref int) Target {
	if all := g.nodes[f].bindings.Load(); all != nil {
		return (*all)[ref]
	}
	return g.walk().ref(f, int32(ref))
}

// Bindings is Bind for each of a file's references. The caller must not change the list.
func (g *Graph) Bindings(f *index.File) []Target {
	n := g.nodes[f]
	if all := n.bindings.Load(); all != nil {
		return *all
	}
	all := make([]Target, len(f.Facts().Refs))
	w := g.walk()
	w.file = f
	for i := range all {
		w.steps, w.known = 0, all[:i]
		all[i] = w.ref(f, int32(i))
	}
	n.bindings.Store(&all)
	return all
}

// Evaluate says what a value of a file stands for. A variable stays itself; see Holds.
func (g *Graph) Evaluate(f *index.File, value facts.Value) Target { return g.walk().value(f, value) }

// Holds follows variables, fields and aliases to the type, function or module behind them. A collection is the language's own.
func (g *Graph) Holds(t Target) Target {
	if t = g.walk().held(t); t.depth > 0 {
		return Target{Status: External, Instance: true}
	}
	return t
}

// Select looks a name up in a module, a type or a value, as a reference in file f would.
func (g *Graph) Select(f *index.File, from Target, name string) Target {
	return g.walk().member(f, from, name)
}

// A walk is one question. Code can be circular, so it counts its steps and watches for repeats.
type walk struct {
	g      *Graph
	steps  int
	active []lookup
	depth  int
	cuts   int // a result that was reached with a cut depends on where the walk began, and is not kept

	file  *index.File // whose first references are known
	known []Target
}

const (
	maxSteps = 50_000
	maxDepth = 100
)

func (g *Graph) walk() *walk { return &walk{g: g} }

func (w *walk) enter() bool {
	if w.steps++; w.steps > maxSteps || w.depth > maxDepth {
		w.cuts++
		return false
	}
	w.depth++
	return true
}

func (w *walk) leave() { w.depth-- }

// lookup is the key of a search for a name in a place, such as a module's name.
type lookup struct{ family, place, name string }

// remembered runs a search once for a whole graph. A search that meets itself finds nothing there.
func (w *walk) remembered(key lookup, search func() Target) Target {
	if known, ok := w.g.lookups.Load(key); ok {
		return known.(Target)
	}
	if slices.Contains(w.active, key) {
		w.cuts++
		return Target{Status: Missing}
	}
	if !w.enter() {
		return Target{}
	}
	defer w.leave()
	cuts := w.cuts
	w.active = append(w.active, key)
	t := search()
	w.active = w.active[:len(w.active)-1]
	if w.cuts == cuts {
		w.g.lookups.Store(key, t)
	}
	return t
}

func (w *walk) ref(f *index.File, i int32) Target {
	if f == w.file && int(i) < len(w.known) {
		return w.known[i]
	}
	if !w.enter() {
		return Target{}
	}
	defer w.leave()
	ref, rules := &f.Facts().Refs[i], w.g.rulesOf(f)
	var t Target
	switch {
	case ref.Traits.Has(facts.Member):
		t = rules.selected(w, f, ref)
	case ref.From.Form == facts.Unknown:
		t = rules.free(w, f, ref)
	default:
		t = w.value(f, ref.From)
	}
	if len(t.Symbols) > 1 {
		t.Symbols = rules.choose(t.Symbols, ref)
	}
	return t
}

func (w *walk) value(f *index.File, v facts.Value) Target {
	if depth := v.Depth; depth != 0 {
		v.Depth = 0
		return w.nested(w.held(w.value(f, v)), depth)
	}
	switch v.Form {
	case facts.OfSymbol:
		return found(w.g.Twins(Symbol{f, v.Index}))
	case facts.OfImport:
		return w.imported(f, v.Index)
	case facts.OfRef:
		return w.ref(f, v.Index)
	case facts.ResultOf:
		return w.result(w.ref(f, v.Index))
	case facts.InstanceOf:
		return w.instance(f, w.ref(f, v.Index), f.Facts().Refs[v.Index].Name)
	case facts.SelfIn, facts.ClassIn, facts.SuperIn:
		t := w.typeAround(Symbol{f, v.Index})
		t.Instance, t.super = v.Form != facts.ClassIn, v.Form == facts.SuperIn
		return t
	case facts.Builtin:
		return Target{Status: External, Instance: true}
	}
	if v.Form.IsCompound() {
		return w.compound(f, v)
	}
	return Target{}
}

// nested is a collection of such values or, for a negative depth, an element of one.
func (w *walk) nested(t Target, depth int8) Target {
	if depth < 0 && t.is(facts.OneOf) {
		return w.elementOfChoice(t, depth)
	} else if depth < 0 && t.depth == 0 && t.isContainer() {
		return w.nested(w.content(t), depth+1)
	}
	if t.depth += depth; !t.Instance {
		return Target{}
	} else if t.depth >= 0 {
		return t
	}
	if t.Status != Found || t.main().Facts().Kind != facts.Type || !w.enter() {
		return Target{}
	}
	defer w.leave()
	return w.nested(w.held(w.value(t.main().File, t.main().Facts().Type)), t.depth).through(t) // as in Go's `type List []T`
}

func (w *walk) imported(f *index.File, i int32) Target {
	kept := &w.g.node(f).imports[i]
	if t := kept.Load(); t != nil {
		return *t
	}
	if !w.enter() {
		return Target{}
	}
	defer w.leave()
	cuts := w.cuts
	t := w.g.rulesOf(f).imported(w, f, &f.Facts().Imports[i])
	if w.cuts == cuts {
		kept.Store(&t)
	}
	return t
}

func (w *walk) member(f *index.File, from Target, name string) Target {
	if from = w.held(from); from.isContainer() {
		return w.ofContainer(from, name)
	}
	switch from.Status {
	case InModule:
		return w.g.rulesOf(f).inModule(w, from.Module, name)
	case Found:
		return w.inType(from, name).through(from)
	case External:
		return w.g.rulesOf(f).onExternal(w, f, from, name)
	}
	return Target{}
}

// main is the declaration whose type counts: the last that has a body, or else the last.
func (t Target) main() Symbol {
	for _, s := range slices.Backward(t.Symbols) {
		if !s.Facts().Traits.Has(facts.Abstract | facts.Accessor) {
			return s
		}
	}
	return t.Symbols[0]
}

func (w *walk) held(t Target) Target {
	for t.Status == Found {
		s := t.main()
		d := s.Facts()
		if !d.Kind.IsData() && !d.Traits.Has(facts.Accessor) && (d.Kind != facts.TypeAlias || d.Type.Form == facts.Unknown) {
			return t
		}
		if !w.enter() {
			return Target{}
		}
		instance := t.Instance
		t = w.value(s.File, d.Type).through(t)
		if w.leave(); d.Kind == facts.TypeAlias {
			t.Instance = instance
		}
	}
	return t
}

func (w *walk) instance(f *index.File, typ Target, name string) Target {
	switch typ = w.held(typ); {
	case typ.unnamed == nil && typ.Status == External && !w.g.rulesOf(f).fitsAnything(name):
		return Target{Status: External, Instance: true}
	case typ.unnamed != nil, typ.Status == Found && typ.main().Facts().Kind.IsType():
		typ.Instance = true
		return typ
	}
	return Target{}
}

func (w *walk) result(callee Target) Target {
	if callee = w.held(callee); callee.Instance {
		return w.partOfCall(callee, 0)
	} else if callee.Status != Found {
		return Target{}
	}
	s := callee.main()
	switch d := s.Facts(); {
	case d.Kind.IsType():
		callee.Instance = true
		return callee
	case d.Kind.IsFunction() && (!d.Traits.Has(facts.Async) || d.Type.Depth > 0) && w.g.rulesOf(s.File).returnsAsDeclared(d) && w.enter():
		defer w.leave()
		return w.value(s.File, d.Type).through(callee)
	}
	return Target{}
}
