package graph

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

type rustRules struct {
	plainRules
	packages  map[string]*rustPackage
	libraries map[string][]*index.File // by crate name
	modules   sync.Map                 // Module.Name to Symbol
}

func newRustRules(g *Graph) rules {
	r := &rustRules{packages: rustPackages(g), libraries: map[string][]*index.File{}}
	for _, p := range r.packages {
		if p.library != nil {
			r.libraries[p.Lib.Name] = append(r.libraries[p.Lib.Name], p.library)
		}
	}
	return r
}

// A rustSpace is one of Rust's namespaces: a module, a function and a macro may have the same name.
type rustSpace string

const (
	rustTypes  rustSpace = "rust types"
	rustValues rustSpace = "rust values"
	rustMacros rustSpace = "rust macros"
)

func rustSpaceOf(ref *facts.Ref) rustSpace {
	switch {
	case ref.Traits.Has(facts.OfMacro):
		return rustMacros
	case ref.Traits.Has(facts.TypeOnly):
		return rustTypes
	}
	return rustValues
}

func (space rustSpace) holds(s Symbol) bool {
	switch kind := s.Facts().Kind; {
	case kind == facts.Macro || space == rustMacros:
		return kind == facts.Macro && space == rustMacros
	case space == rustTypes:
		return kind.IsType() || kind == facts.Module || kind == facts.Constant && s.Parent().Facts().Kind == facts.Enum
	default:
		return kind != facts.Module && kind != facts.Property
	}
}

func rustPlace(s Symbol) string { return s.File.Path + "#" + strconv.Itoa(int(s.Index)) }

// declared finds what a module or a function declares or imports by name.
func (r *rustRules) declared(w *walk, in Symbol, name string, space rustSpace, publicOnly bool) (t Target) {
	symbols := symbolsWhere(w.g.Inside(in, name), func(s Symbol) bool {
		return space.holds(s) && (!publicOnly || s.Facts().Traits.Has(facts.Exported))
	})
	if len(symbols) > 0 && symbols[0].Facts().Kind == facts.Module {
		return r.module(symbols[0])
	} else if len(symbols) > 0 {
		return found(symbols)
	}
	t.Status = Missing
	for _, use := range rustUses(w.g, in.File)[memberKey{in.Index, name}] {
		head, _, _ := strings.Cut(use.Module, "::")
		switch {
		case publicOnly && !use.Traits.Has(facts.Exported):
		case use.Form == "mod":
			if space == rustTypes {
				return r.imported(w, in.File, use)
			}
		case head == name && space == rustTypes: // `use log::log` does not hide the crate
		default:
			if brought := r.follow(w, in.File, use, space); brought.exists() {
				return brought
			} else if brought.Status == Unknown {
				t = brought
			}
		}
	}
	return t
}

// rustUses files a file's imports by holder and alias, with globs under "*".
func rustUses(g *Graph, f *index.File) map[memberKey][]*facts.Import {
	type key struct{ f *index.File }
	return Memo(g, key{f}, func() map[memberKey][]*facts.Import {
		uses := map[memberKey][]*facts.Import{}
		for i := range f.Facts().Imports {
			use := &f.Facts().Imports[i]
			at := memberKey{use.Within, use.Alias}
			if use.Name == "*" {
				at.name = "*"
			}
			uses[at] = append(uses[at], use)
		}
		return uses
	})
}

// inScope is declared with globs. Missing only means that the search may go on.
func (r *rustRules) inScope(w *walk, in Symbol, name string, space rustSpace, modulesOnly bool) Target {
	if len(rustUses(w.g, in.File)[memberKey{in.Index, "*"}]) == 0 && len(rustUses(w.g, in.File)[memberKey{in.Index, name}]) == 0 {
		return r.declared(w, in, name, space, false)
	}
	return w.remembered(lookup{string(space), rustPlace(in) + strconv.FormatBool(modulesOnly), name}, func() Target {
		around, queue := r.ancestry(w.g, in), []Symbol{in}
		for i := 0; i < len(queue); i++ {
			at := queue[i]
			publicOnly := i > 0 && !slices.Contains(around, at)
			if t := r.declared(w, at, name, space, publicOnly); t.Status != Missing {
				return t
			}
			for _, glob := range rustUses(w.g, at.File)[memberKey{at.Index, "*"}] {
				if modulesOnly && isCapitalised(glob.Module[strings.LastIndex(glob.Module, ":")+1:]) {
					continue
				}
				if next, ok := r.globbed(w, at.File, glob); ok && (!publicOnly || glob.Traits.Has(facts.Exported)) && !slices.Contains(queue, next) {
					queue = append(queue, next)
				}
			}
		}
		return Target{Status: Missing}
	})
}

// globbed is the module or the enum whose names a glob brings.
func (r *rustRules) globbed(w *walk, from *index.File, glob *facts.Import) (Symbol, bool) {
	switch t := w.held(r.follow(w, from, glob, rustTypes)); t.Status {
	case InModule:
		return r.symbolOf(t.Module), true
	case Found:
		return t.main(), true
	}
	return Symbol{}, false
}

// bare looks a name up from a symbol outward. Globs must not depend on each other in a circle,
// so an enum's is looked up only through those of modules, and a module's through none beside it.
func (r *rustRules) bare(w *walk, at Symbol, name string, space rustSpace, forGlob bool) Target {
	if name == "self" || name == "super" || name == "crate" {
		modules := r.ancestry(w.g, at)
		if i := map[string]int{"super": 1, "crate": len(modules) - 1}[name]; i < len(modules) {
			return r.module(modules[i])
		}
		return Target{}
	}
	for around := at; ; around = around.Parent() {
		t := Target{Status: Missing}
		if forGlob && around == at && !isCapitalised(name) {
			t = r.declared(w, around, name, space, false)
		} else if isRustModule(around) || isFunctionSymbol(around) || around.Facts().Kind.IsData() {
			t = r.inScope(w, around, name, space, forGlob)
		}
		if t.Status != Missing {
			return t
		} else if isRustModule(around) {
			break
		}
	}
	switch {
	case space == rustMacros:
		return r.macro(w, at, name)
	case slices.Contains([]string{"Some", "None", "Ok", "Err", "Option", "Result", "Vec", "String", "Box"}, name):
		return Target{Status: External}
	case space == rustTypes:
		return r.crateNamed(at.File, name)
	}
	return Target{}
}

// macro finds a macro_rules by its place in the text: in a module around the call, or else once in the package.
func (r *rustRules) macro(w *walk, at Symbol, name string) Target {
	return w.remembered(lookup{"rust macro_rules", at.File.Path, name}, func() Target {
		all := symbolsWhere(w.g.Named(name), func(s Symbol) bool {
			return s.File.Language == at.File.Language && rustMacros.holds(s) && !s.IsLocal() && r.packageFolder(s.File) == r.packageFolder(at.File)
		})
		if all = preferring(all, func(s Symbol) bool { return s.File == at.File }); len(all) > 0 && all[0].File != all[len(all)-1].File {
			return Target{}
		}
		return found(all)
	})
}

// follow resolves a use in one namespace.
func (r *rustRules) follow(w *walk, from *index.File, use *facts.Import, space rustSpace) Target {
	at := Symbol{from, use.Within}
	return w.remembered(lookup{string(space), rustPlace(at) + " use " + use.Module, use.Name}, func() (t Target) {
		names := strings.Split(strings.TrimPrefix(use.Module, "::"), "::")
		if use.Name != "" && use.Name != "*" {
			names = append(names, use.Name)
		}
		for i, name := range names {
			in := rustTypes
			if i == len(names)-1 {
				in = space
			}
			switch {
			case i > 0:
				t = r.within(w, w.held(t), name, in)
			case strings.HasPrefix(use.Module, "::"):
				t = r.crateNamed(from, name)
			default:
				t = r.bare(w, at, name, in, use.Name == "*")
			}
		}
		return t
	})
}

// within is the step from a to a::name.
func (r *rustRules) within(w *walk, of Target, name string, space rustSpace) Target {
	switch of.Status {
	case InModule:
		module := r.symbolOf(of.Module)
		if name == "super" {
			return r.bare(w, module, name, space, false)
		}
		t := r.inScope(w, module, name, space, false)
		if t.Status == Missing && space == rustMacros { // #[macro_export] puts it at the root
			if exported := r.macro(w, module, name); exported.exists() {
				return exported
			}
		}
		return t
	case Found:
		return r.inType(w, of, name, space.holds)
	case External:
		return Target{Status: External}
	}
	return Target{}
}

// inType prefers a type's inherent members to those of its traits.
func (r *rustRules) inType(w *walk, of Target, name string, fits func(Symbol) bool) Target {
	members := w.inherited(of, name, fits)
	return found(preferring(members, func(s Symbol) bool {
		return !s.Facts().Traits.Has(facts.Overrides) && !s.Parent().Facts().Kind.IsType()
	}))
}

// rustCertain drops a Missing, since a macro may have made the name.
func rustCertain(t Target) Target {
	if t.Status == Missing {
		return Target{}
	}
	return t
}

func (r *rustRules) imported(w *walk, from *index.File, use *facts.Import) Target {
	if use.Form == "mod" {
		if f := rustModuleFile(w.g, from, use); f != nil {
			return r.module(Symbol{f, facts.Top})
		}
		return Target{}
	}
	for _, space := range []rustSpace{rustTypes, rustValues, rustMacros} {
		if t := r.follow(w, from, use, space); t.exists() {
			return t
		}
	}
	return Target{}
}

func (r *rustRules) inModule(w *walk, m *Module, name string) Target {
	if t := r.within(w, inModule(m), name, rustTypes); t.exists() {
		return t
	}
	return rustCertain(r.within(w, inModule(m), name, rustValues))
}

func (r *rustRules) free(w *walk, from *index.File, ref *facts.Ref) Target {
	return r.bare(w, Symbol{from, ref.Within}, ref.Name, rustSpaceOf(ref), false)
}

func (r *rustRules) selected(w *walk, from *index.File, ref *facts.Ref) Target {
	switch of := w.receiver(from, ref.From); {
	case of.Status == Found && of.Instance:
		return r.inType(w, of, ref.Name, func(s Symbol) bool {
			if d := s.Facts(); ref.Role == facts.Calls {
				return d.Kind.IsFunction() && !d.Traits.Has(facts.Static) && takesArguments(d, ref, 0)
			}
			return s.Facts().Kind == facts.Property
		})
	case of.Status == External && r.isExtension(w.g, ref.Name):
		return Target{}
	default:
		return rustCertain(r.within(w, of, ref.Name, rustSpaceOf(ref)))
	}
}

// isExtension reports whether one of the repository's traits could give an outside type this member.
func (*rustRules) isExtension(g *Graph, name string) bool {
	type key struct{ name string }
	return Memo(g, key{name}, func() bool {
		return slices.ContainsFunc(g.Named(name), func(s Symbol) bool {
			return s.File.Language.Family == "rust" && s.Parent().Facts().Kind == facts.Interface
		})
	})
}

// impls lists a type's impl blocks, wherever they stand.
func (r *rustRules) impls(w *walk, typ Symbol) []Symbol {
	return w.remembered(lookup{"rust impls", rustPlace(typ), ""}, func() Target {
		return found(symbolsWhere(w.g.Named("impl "+typ.Facts().Name), func(impl Symbol) bool {
			return r.packageFolder(impl.File) == r.packageFolder(typ.File) && slices.Contains(w.value(impl.File, impl.Facts().Owner).Symbols, typ)
		}))
	}).Symbols
}

func (r *rustRules) detached(w *walk, typ Symbol, name string) []Symbol {
	return w.remembered(lookup{"rust members", rustPlace(typ), name}, func() Target {
		var members []Symbol
		for _, impl := range r.impls(w, typ) {
			qualified := strings.Replace(impl.Facts().Qualified, "impl ", "", 1) + "." + name
			members = append(members, symbolsWhere(w.g.Inside(Symbol{impl.File, detachedParent}, qualified), impl.Contains)...)
		}
		return found(members)
	}).Symbols
}

func (r *rustRules) detachedBases(w *walk, typ Symbol) (bases []Target) {
	for _, impl := range r.impls(w, typ) {
		bases = append(bases, w.basesWritten(impl)...)
	}
	return bases
}

// fitsAnything is true of the wrappers that pass calls on to what they hold.
func (*rustRules) fitsAnything(name string) bool {
	return strings.HasSuffix(name, "Guard") || slices.Contains([]string{"Ref", "RefMut", "Pin", "Cow", "Lazy", "LazyLock", "ManuallyDrop"}, name)
}
