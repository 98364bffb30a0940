package graph

import (
	"path"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// rules are what a family of languages does with names. One value serves a graph, concurrently.
// Each embeds plainRules, and replaces what differs.
type rules interface {
	// imported is what an import brings: its Name if it has one other than "*", or else its module.
	imported(w *walk, from *index.File, imported *facts.Import) Target
	// loads lists the files that an import makes its file depend on.
	loads(w *walk, from *index.File, imported int32) []*index.File
	// inModule looks a name up in a module, as another module would.
	inModule(w *walk, m *Module, name string) Target
	// free binds a bare name that its own file's scopes do not.
	free(w *walk, from *index.File, ref *facts.Ref) Target
	// selected binds a reference of the form x.name.
	selected(w *walk, from *index.File, ref *facts.Ref) Target
	// detached lists the members of a type that are declared outside its body, and detachedBases such bases.
	detached(w *walk, typ Symbol, name string) []Symbol
	detachedBases(w *walk, typ Symbol) []Target
	// absentMember is the verdict on a name that neither a type nor any of its ancestors declares.
	absentMember(typ Symbol, name string) Target
	// onExternal is the verdict on a member of something from outside the repository.
	onExternal(w *walk, from *index.File, of Target, name string) Target
	// choose narrows overloads to those that a reference can mean.
	choose(overloads []Symbol, ref *facts.Ref) []Symbol
	// fitsAnything reports whether values of our own types may have this outside type, as with Any.
	fitsAnything(typeName string) bool
	// addsNoMembers reports whether this outside base can be ignored.
	addsNoMembers(baseName string) bool
	// returnsAsDeclared reports whether calling the function gives its Type.
	returnsAsDeclared(function *facts.Symbol) bool
}

func (g *Graph) rulesOf(f *index.File) rules {
	family := ""
	if f.Language != nil {
		family = f.Language.Family
	}
	made, ok := g.rules.Load(family)
	if !ok {
		made, _ = g.rules.LoadOrStore(family, sync.OnceValue(func() rules { return newRules(g, family) }))
	}
	return made.(func() rules)()
}

func newRules(g *Graph, family string) rules {
	switch family {
	case "python":
		return newPythonRules(g)
	case "go":
		return newGoRules(g)
	case "script":
		return newScriptRules(g)
	case "jvm":
		return newJVMRules(g)
	case "csharp":
		return newCSharpRules(g)
	case "rust":
		return newRustRules(g)
	case "c":
		return newCRules(g)
	case "php":
		return phpRules{}
	case "lua":
		return luaRules{}
	case "hcl":
		return hclRules{}
	case "markdown", "html":
		return linkRules{}
	}
	return plainRules{}
}

// plainRules serve languages without rules of their own. An import is a path, and
// a bare name is its own file's or that of a file which it imports. Nothing is ever Missing.
type plainRules struct{}

func (plainRules) imported(w *walk, from *index.File, imported *facts.Import) Target {
	extension := path.Ext(from.Path)
	for _, name := range []string{imported.Module, strings.NewReplacer(".", "/", "::", "/", `\`, "/").Replace(imported.Module)} {
		for _, folder := range []string{path.Dir(from.Path), ".", "lib", "src", "lua"} {
			base := path.Join(folder, name)
			for _, candidate := range []string{base, base + extension, base + ".pm", base + "/init" + extension, path.Join(path.Dir(base), "_"+path.Base(base)+extension)} {
				if f := w.g.File(candidate); f != nil && f != from && f.Language != nil {
					module := &Module{Name: f.Path, Files: []*index.File{f}}
					if imported.Name == "" || imported.Name == "*" {
						return inModule(module)
					}
					return plainRules{}.inModule(w, module, imported.Name)
				}
			}
		}
	}
	return Target{}
}

func (plainRules) loads(w *walk, from *index.File, imported int32) (files []*index.File) {
	t := w.imported(from, imported)
	if t.Status == InModule {
		return t.Module.Files
	}
	for _, s := range t.Symbols {
		if len(files) == 0 || files[len(files)-1] != s.File {
			files = append(files, s.File)
		}
	}
	return files
}

func (plainRules) inModule(w *walk, m *Module, name string) Target {
	for _, f := range m.Files {
		if symbols := w.g.Inside(Symbol{f, facts.Top}, name); len(symbols) > 0 {
			return found(symbols)
		}
	}
	return Target{}
}

func (p plainRules) free(w *walk, from *index.File, ref *facts.Ref) Target {
	for around := (Symbol{from, ref.Within}); ; around = around.Parent() {
		if symbols := w.g.Inside(around, ref.Name); len(symbols) > 0 {
			return found(symbols)
		} else if around.IsTop() {
			break
		}
	}
	for i := range from.Facts().Imports {
		if t := w.imported(from, int32(i)); t.Status == InModule {
			if t = p.inModule(w, t.Module, ref.Name); t.exists() {
				return t
			}
		}
	}
	return Target{}
}

func (plainRules) selected(w *walk, from *index.File, ref *facts.Ref) Target {
	return w.member(from, w.value(from, ref.From), ref.Name)
}

func (plainRules) detached(*walk, Symbol, string) []Symbol          { return nil }
func (plainRules) detachedBases(*walk, Symbol) []Target             { return nil }
func (plainRules) absentMember(Symbol, string) Target               { return Target{} }
func (plainRules) choose(overloads []Symbol, _ *facts.Ref) []Symbol { return overloads }
func (plainRules) fitsAnything(string) bool                         { return false }
func (plainRules) addsNoMembers(string) bool                        { return false }
func (plainRules) returnsAsDeclared(*facts.Symbol) bool             { return true }

func (plainRules) onExternal(*walk, *index.File, Target, string) Target {
	return Target{Status: External}
}
