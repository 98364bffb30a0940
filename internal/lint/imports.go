package lint

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/verdict"
)

var importsCheck = Check{
	Name: "undeclared_imports", Input: Patch, run: checkImports,
	Doc: "A new import names a module that is not in the repository, the standard library or the declared dependencies.",
}

// newImports lists the imports that a file did not have. After a move, all are new: they may lead elsewhere.
func newImports(f *pair) (added []int) {
	keyOf := func(i facts.Import) facts.Import {
		return facts.Import{Module: i.Module, Name: i.Name, Traits: i.Traits}
	}
	old := map[facts.Import]bool{}
	for _, imported := range f.old.facts().Imports {
		old[keyOf(imported)] = f.new != nil && path.Dir(f.old.path) == path.Dir(f.new.path)
	}
	for i, imported := range f.new.facts().Imports {
		if !old[keyOf(imported)] {
			added = append(added, i)
		}
	}
	return added
}

func checkImports(p *pass) {
	for _, f := range p.named() {
		suspects := newImports(f)
		if !p.keepsDeclarations() { // the change may have taken a module away
			suspects = nil
			for i := range f.new.facts().Imports {
				suspects = append(suspects, i)
			}
		}
		if len(suspects) == 0 {
			continue
		}
		g, ok := p.graphs()
		if !ok {
			return
		}
		old, file := g.files(f)
		seen := map[string]bool{}
		for _, i := range suspects {
			imported := &f.new.facts().Imports[i]
			if file == nil || seen[imported.Module] || isOptional(file, imported) || isMeant(f.new, imported.Line) {
				continue
			}
			seen[imported.Module] = true
			if message := p.importProblem(g, old, file, i); message != "" {
				p.report(finding{
					severity: verdict.SeverityWarning, path: file.Path, line: imported.Line, message: message,
					evidence: imported.Module, detail: map[string]any{"module": imported.Module},
				})
			}
		}
	}
}

func (p *pass) importProblem(g graphs, old, file *index.File, i int) string {
	if findsModule(g.after, file, i) { // the module is our own, wherever the name that it passes on comes from
		return ""
	}
	module, now := file.Facts().Imports[i].Module, g.after.Imported(file, i).Status
	if now != graph.External && now != graph.Missing {
		return ""
	}
	if old != nil {
		was := slices.IndexFunc(old.Facts().Imports, func(other facts.Import) bool { return other.Module == module })
		if was >= 0 && len(loadedBy(g.before, old, was)) == 0 {
			return ""
		}
	}
	if now == graph.External && mayGoWithout(g.after, file, i) {
		return ""
	} else if now == graph.External {
		return p.dependencyProblem(g, file, module)
	}
	if isMadeByABuild(module) || !strings.HasPrefix(module, ".") && p.importedElsewhere(g, file)[module] {
		return ""
	}
	similar := p.similarModules(g.after, module[strings.LastIndexAny(module, "./")+1:])
	return fmt.Sprintf("there is no module %s in the repository%s", module, didYouMean(similar))
}

// advisedModules bounds the missing modules of one change that get suggestions, at a pass over all names each.
const advisedModules = 50

func (p *pass) similarModules(g *graph.Graph, name string) []string {
	advised := share(p, "similar modules", func() map[string][]string { return map[string][]string{} })
	if _, known := advised[name]; !known && len(advised) < advisedModules {
		stems := map[string]bool{}
		for _, f := range g.Code() {
			stems[strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path))], stems[path.Base(path.Dir(f.Path))] = true, true
		}
		delete(stems, name)
		advised[name] = graph.Closest(name, maps.Keys(stems), suggestions)
	}
	return advised[name]
}

// mayGoWithout reports whether an outside package is needed only in some cases, so that it need not be declared.
func mayGoWithout(g *graph.Graph, f *index.File, i int) bool {
	imported := f.Facts().Imports[i]
	return imported.Traits.Has(facts.Conditional) && !imported.Traits.Has(facts.TypeOnly) ||
		says(g, f, "importorskip(") && quotes(g, f, packageOf(f, imported.Module))
}

func loadedBy(g *graph.Graph, f *index.File, imported int) []*index.File {
	return slices.Collect(g.LoadedBy(f, imported))
}

// lacksModule reports whether an import fails at its module, rather than at the name that it takes from it.
func lacksModule(g *graph.Graph, f *index.File, imported int) bool {
	return g.Imported(f, imported).Status == graph.Missing && !findsModule(g, f, imported)
}

// findsModule reports whether an import leads to a file here. A Python package's `from . import name` can lead to itself.
func findsModule(g *graph.Graph, f *index.File, imported int) bool {
	module := f.Facts().Imports[imported].Module
	return len(loadedBy(g, f, imported)) > 0 ||
		path.Base(f.Path) == "__init__.py" && (module == "." || strings.HasSuffix("/"+path.Dir(f.Path), "/"+strings.ReplaceAll(module, ".", "/")))
}

// isMadeByABuild recognises the usual names of modules that are not committed.
func isMadeByABuild(module string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(module, func(r rune) bool { return r == '.' || r == '/' }), func(part string) bool {
		return slices.Contains([]string{"_version", "dist", "build", "generated", "__generated__", "gen", "node_modules"}, part) || strings.Contains(part, "_pb")
	})
}

// importedElsewhere is the modules that the base's code takes from outside or does without, and in Python their top-level names.
func (p *pass) importedElsewhere(g graphs, like *index.File) map[string]bool {
	return once(p.Linter, "imported", like.Language.Family, func() map[string]bool {
		files := slices.DeleteFunc(slices.Clone(g.before.Code()), func(f *index.File) bool { return f.Language.Family != like.Language.Family || isForeign(f.Path) })
		_ = g.before.Load(p.ctx, files) // only to be quicker
		modules := map[string]bool{}
		for _, f := range files {
			for i, imported := range f.Facts().Imports {
				if !modules[imported.Module] && len(loadedBy(g.before, f, i)) == 0 {
					modules[imported.Module], modules[packageOf(f, imported.Module)] = true, true
				}
			}
		}
		return modules
	})
}
