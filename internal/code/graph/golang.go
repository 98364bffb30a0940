package graph

import (
	"go/token"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

type goRules struct {
	plainRules
	*goPackages
}

func newGoRules(g *Graph) rules { return goRules{goPackages: &goPackages{g: g}} }

func (r goRules) imported(_ *walk, from *index.File, imported *facts.Import) Target {
	return r.find(from, imported.Module)
}

func (r goRules) inModule(_ *walk, m *Module, name string) Target {
	return r.declared(m.Files[0], r.packageOf(m.Files[0]), name)
}

// declared finds a name of a package, or a Type.Method, among the files that are built along with another.
func (r goRules) declared(from *index.File, p *goPackage, name string) Target {
	if symbols := r.visible(from, p.symbols[name]); len(symbols) > 0 {
		return found(symbols)
	}
	if p.mayHide(name[strings.LastIndex(name, ".")+1:]) {
		return Target{}
	}
	return Target{Status: Missing}
}

func (r goRules) visible(from *index.File, symbols []Symbol) []Symbol {
	symbols = without(symbols, func(s Symbol) bool {
		return s.File != from && (isGoTest(s.File) && !isGoTest(from) ||
			(isGoTest(s.File) || !token.IsExported(s.Facts().Name)) && path.Dir(s.File.Path) != path.Dir(from.Path))
	})
	if len(symbols) > 1 {
		if together := without(symbols, func(s Symbol) bool { return !r.builtTogether(from, s.File) }); len(together) > 0 {
			return together
		}
	}
	return symbols
}

// without leaves its argument as it is, and copies it only if it must.
func without(symbols []Symbol, unwanted func(Symbol) bool) []Symbol {
	if !slices.ContainsFunc(symbols, unwanted) {
		return symbols
	}
	return slices.DeleteFunc(slices.Clone(symbols), unwanted)
}

func (r goRules) free(w *walk, from *index.File, ref *facts.Ref) Target {
	own := r.packageOf(from)
	if symbols := r.visible(from, own.symbols[ref.Name]); len(symbols) > 0 {
		return found(symbols)
	}
	if goBuiltins()[ref.Name] {
		return Target{Status: External}
	}
	verdict, imports := r.declared(from, own, ref.Name), from.Facts().Imports
	for i := range imports {
		switch t := w.imported(from, int32(i)); {
		case imports[i].Name == "*" && token.IsExported(ref.Name):
			if t = r.inPackage(from, t, ref.Name); t.Status == Found {
				return t
			} else if t.Status != Missing {
				verdict = Target{}
			}
		case imports[i].Alias == "":
		case t.Status == InModule:
			if t.Module.Files[0].Facts().Package == ref.Name && !isUsed(from, i) {
				return t
			}
		case verdict.Status == Missing && !facts.IsGoLibrary(imports[i].Module) && !isUsed(from, i) && isSelectedFrom(from, ref):
			verdict = Target{} // Go allows no unused import, so this may be the package's real name
		}
	}
	return verdict
}

func isUsed(f *index.File, imported int) bool {
	return slices.ContainsFunc(f.Facts().Refs, func(ref facts.Ref) bool {
		return ref.From == facts.Value{Form: facts.OfImport, Index: int32(imported)}
	})
}

func isSelectedFrom(f *index.File, ref *facts.Ref) bool {
	refs := f.Facts().Refs
	return slices.ContainsFunc(refs, func(other facts.Ref) bool {
		return other.From.Form == facts.OfRef && &refs[other.From.Index] == ref
	})
}

func (r goRules) inPackage(from *index.File, imported Target, name string) Target {
	if imported.Status != InModule {
		return Target{}
	}
	return r.declared(from, r.packageOf(imported.Module.Files[0]), name)
}

func (r goRules) selected(w *walk, from *index.File, ref *facts.Ref) Target {
	operand := w.value(from, ref.From)
	if operand.Status == Found && !operand.main().Facts().Kind.IsType() { // its type may be a struct that has no name
		if fields := w.g.Inside(operand.main(), ref.Name); len(fields) > 0 {
			return found(fields).through(operand)
		}
	}
	var t Target
	switch operand = heldByTwins(w, operand); {
	case ref.Traits.Has(facts.Written) && w.nested(operand, -1).exists(), operand.depth > 0:
		// A collection has no fields, so this is a key in a literal. It may be a local variable.
		if t = r.free(w, from, ref); t.Status != Found {
			return Target{}
		}
	case operand.Status == External:
		return Target{Status: External}
	case operand.Status == InModule:
		t = r.inPackage(from, operand, ref.Name)
	case operand.Status == Found && operand.main().Facts().Kind.IsType():
		t = r.promoted(w, from, operand.Symbols, ref.Name)
		if t.Status == Missing && ref.Traits.Has(facts.Written) && operand.main().Facts().Kind != facts.Struct {
			if t = r.free(w, from, ref); t.Status != Found {
				return Target{}
			}
		}
	}
	if t.Status == Missing && (from.Facts().MayHide(ref.Name) || !r.isCurrent(from, operand)) {
		return Target{}
	}
	return t.through(operand)
}

// heldByTwins is held for a variable that has a declaration for each platform, which may each give it another type.
func heldByTwins(w *walk, variable Target) Target {
	t := w.held(variable)
	if len(variable.Symbols) < 2 || t.Status != Found || !t.Instance || t.depth > 0 || !variable.main().Facts().Kind.IsData() {
		return t
	}
	for i := range variable.Symbols {
		if other := w.held(found(variable.Symbols[i : i+1])); other.Status == Found && other.Instance && other.depth == 0 {
			t.Symbols = slices.Concat(t.Symbols, without(other.Symbols, func(s Symbol) bool { return slices.Contains(t.Symbols, s) }))
			t = t.through(other)
		}
	}
	return t
}

// An embedded type gives its fields. It gives its methods too, unless a definition such as `type A B` stands between.
type embedded struct {
	typ        Symbol
	fieldsOnly bool
}

// promoted finds a field or a method at the least depth of embedding. The types are twins for different platforms.
func (r goRules) promoted(w *walk, from *index.File, types []Symbol, name string) Target {
	var level, seen []embedded
	for _, typ := range types {
		level = append(level, embedded{typ: typ})
	}
	verdict := Target{Status: Missing}
	for len(level) > 0 {
		var members []Symbol
		for _, e := range level {
			members = append(members, w.g.Inside(e.typ, name)...)
			if !e.fieldsOnly {
				members = append(members, r.detached(w, e.typ, name)...)
			}
		}
		if members = r.visible(from, members); len(members) > 0 {
			slices.SortFunc(members, Compare)
			return found(slices.Compact(members))
		}
		var next []embedded
		seen = append(seen, level...)
		for _, e := range level {
			inner, status := r.embeddedIn(w, e.typ)
			if status == Unknown || r.packageOf(e.typ.File).mayHide(name) || len(seen) > maxLineage {
				return Target{}
			} else if status == External {
				verdict.Status = External
			}
			next = append(next, slices.DeleteFunc(inner, func(e embedded) bool { return slices.Contains(seen, e) })...)
		}
		level = next
	}
	return verdict
}

// embeddedIn lists what a type embeds or is defined as. The status is Found if all of that is in the repository.
func (r goRules) embeddedIn(w *walk, typ Symbol) (inner []embedded, status Status) {
	d, bases := typ.Facts(), w.bases(typ)
	defined := d.Kind == facts.Type && d.Type.Form != facts.Unknown && d.Type.Depth == 0
	if defined {
		bases = append(bases, w.value(typ.File, d.Type))
	}
	status = Found
	for _, base := range bases {
		switch base = w.held(base); {
		case base.depth > 0:
		case base.Status == Found:
			for _, s := range base.Symbols {
				inner = append(inner, embedded{s, defined})
			}
		case base.Status != External:
			return inner, Unknown
		case !defined || !goBuiltins()[refOf(typ.File, d.Type).Name] || refOf(typ.File, d.Type).Name == "error":
			status = External
		}
	}
	return inner, status
}

// refOf returns the reference that a value is made from, or an empty one.
func refOf(f *index.File, v facts.Value) *facts.Ref {
	if v.Form == facts.OfRef || v.Form == facts.InstanceOf || v.Form == facts.ResultOf {
		return &f.Facts().Refs[v.Index]
	}
	return &facts.Ref{}
}

func (r goRules) detached(_ *walk, typ Symbol, name string) []Symbol {
	if typ.Facts().Parent != facts.Top {
		return nil
	}
	methods := r.packageOf(typ.File).symbols[typ.Facts().Name+"."+name]
	return without(methods, func(s Symbol) bool { return !r.builtTogether(typ.File, s.File) })
}

var goBuiltins = wordSet(`any append bool byte cap clear close comparable complex complex128 complex64 copy delete error false float32
float64 imag int int16 int32 int64 int8 iota len make max min new nil panic print println real recover rune string true uint uint16
uint32 uint64 uint8 uintptr`)
