package lint

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/verdict"
)

var referencesCheck = Check{
	Name: "dangling_references", Input: Patch, run: checkReferences,
	Doc: "A changed file uses a name that nothing declares: an invented helper, a typo, a missing import.",
}

const (
	suggestions          = 3
	namesWithSuggestions = 100 // in a file: each costs a pass over the names in view
)

func checkReferences(p *pass) {
	for _, f := range p.named() {
		if f.new == nil {
			continue
		}
		p.checkExports(f)
		p.checkTypeOnly(f)
		if len(p.suspects(f)) == 0 {
			continue
		}
		g, ok := p.graphs()
		if !ok {
			return
		}
		old, file := g.files(f)
		if file == nil {
			continue
		}
		reported := map[string]bool{}
		for _, i := range p.suspects(f) {
			ref := &file.Facts().Refs[i]
			if !ref.Traits.Has(facts.Member) && ref.From.Form == facts.Unknown && g.after.Bind(file, i).Status == graph.Unknown && p.statusesOf(g.before, old, ref) == nil {
				p.skip("open_scope", "a new name may come from an outside star import, from text that does not parse, or be made at run time", file.Path)
			}
			if severity := p.lostMethod(g, file, i); severity != "" && !reported[ref.Name] && !isMeant(f.new, ref.Line) && !expects(f.new, ref, failuresOf(ref)...) {
				reported[ref.Name] = true
				p.report(finding{
					severity: severity, path: file.Path, line: ref.Line, evidence: ref.Name,
					message: "the change removes or renames the method " + ref.Name + ", which is still used here",
					detail:  map[string]any{"name": ref.Name, "suggestions": []string{}},
				})
			}
			isLost := isLeftToGetattr(g.after, file, i)
			if reported[ref.Name] || !isLost && !dangles(g.after, file, i) || isMeant(f.new, ref.Line) || expects(f.new, ref, failuresOf(ref)...) {
				continue
			}
			was := p.statusesOf(g.before, old, ref)
			if isLost && !slices.Contains(was, graph.Found) || slices.Contains(was, graph.Missing) || !slices.Contains(was, graph.Found) && mayBeProvided(g, file, ref) {
				continue
			}
			reported[ref.Name] = true
			var similar []string
			if len(reported) <= namesWithSuggestions {
				similar = graph.Closest(ref.Name, slices.Values(namesInView(g.after, file, ref)), suggestions)
			}
			p.report(finding{
				severity: verdict.SeverityWarning, path: file.Path, line: ref.Line, evidence: ref.Name,
				message: absence(g.after, file, ref) + didYouMean(similar), detail: map[string]any{"name": ref.Name, "suggestions": append([]string{}, similar...)},
			})
		}
	}
}

// failuresOf names the errors that a reference to nothing would raise.
func failuresOf(ref *facts.Ref) []string {
	if ref.Traits.Has(facts.Member) {
		return []string{"AttributeError"}
	} else if ref.Role == facts.Imports {
		return []string{"ImportError"}
	}
	return []string{"NameError", "ReferenceError"}
}

// isLeftToGetattr reports whether only a Python module's __getattr__ could supply a name, and nothing suggests that it does.
func isLeftToGetattr(g *graph.Graph, f *index.File, i int) bool {
	ref := &f.Facts().Refs[i]
	if f.Language.Family != python || ref.Traits.Has(facts.Conditional|facts.Written) || g.Bind(f, i).Status != graph.Unknown {
		return false
	}
	holder := holderOf(g, f, ref)
	if holder.Status != graph.InModule || len(holder.Module.Files) == 0 {
		return false
	}
	module := holder.Module.Files[0]
	return len(g.Inside(graph.Symbol{File: module, Index: facts.Top}, "__getattr__")) > 0 && !quotes(g, module, ref.Name) && len(g.Named(ref.Name)) == 0 &&
		!slices.ContainsFunc(module.Facts().Imports, func(imported facts.Import) bool { return imported.Alias == ref.Name || imported.Name == "*" })
}

// checkExports finds the names that a Python file's __all__ lists in vain.
func (p *pass) checkExports(f *pair) {
	if f.new.language.Family != python || len(f.new.facts().Exports) == 0 || p.keepsDeclarations() {
		return
	}
	g, ok := p.graphs()
	if !ok {
		return
	}
	old, file := g.files(f)
	_, added := pairUp(vainExports(g.before, old), vainExports(g.after, file), func(e facts.Export) string { return e.Name }, nil)
	for _, export := range added {
		if !isMeant(f.new, export.Line) {
			p.report(finding{
				severity: verdict.SeverityWarning, path: file.Path, line: export.Line, evidence: export.Name,
				message: "__all__ lists " + export.Name + ", which is neither declared nor imported here", detail: map[string]any{"name": export.Name, "suggestions": []string{}},
			})
		}
	}
}

func vainExports(g *graph.Graph, f *index.File) []facts.Export {
	if f == nil {
		return nil
	}
	module := &graph.Module{Name: strings.TrimSuffix(strings.TrimSuffix(f.Path, path.Ext(f.Path)), "/__init__"), Files: []*index.File{f}}
	return slices.DeleteFunc(slices.Clone(f.Facts().Exports), func(export facts.Export) bool {
		return export.Name == "*" || module.Name == "__init__" || g.Select(f, graph.Target{Status: graph.InModule, Module: module}, export.Name).Status != graph.Missing
	})
}

// dangles reports whether a reference names nothing, and is the place to say so.
func dangles(g *graph.Graph, f *index.File, i int) bool {
	ref := &f.Facts().Refs[i]
	if ref.Traits.Has(facts.Conditional) || ref.Traits.Has(facts.Written) && f.Language.Family != golang {
		return false
	}
	if !ref.Traits.Has(facts.Member) && ref.From.Form == facts.OfImport {
		imported := &f.Facts().Imports[ref.From.Index]
		if ref.Role != facts.Imports || isOptional(f, imported) || g.Imported(f, int(ref.From.Index)).Status != graph.Missing {
			return false
		}
		return !lacksModule(g, f, int(ref.From.Index)) && !isMadeByABuild(imported.Name)
	}
	return g.Bind(f, i).Status == graph.Missing
}

// isOptional reports whether the code is ready for an import to fail.
func isOptional(f *index.File, imported *facts.Import) bool {
	if f.Language.Family == python && imported.Form != "require" {
		return imported.Traits.Has(facts.Optional)
	}
	return imported.Traits.Has(facts.Conditional) && !imported.Traits.Has(facts.TypeOnly)
}

// statusesOf says how a file of the base bound references like this one. The file may be nil.
func (p *pass) statusesOf(g *graph.Graph, f *index.File, like *facts.Ref) (statuses []graph.Status) {
	for _, i := range p.refsNamed(f, like.Name) {
		if f.Facts().Refs[i].Traits.Has(facts.Member) == like.Traits.Has(facts.Member) {
			statuses = append(statuses, g.Bind(f, i).Status)
		}
	}
	return statuses
}

// mayBeProvided looks for signs that a name arrives at run time. Go has no such names.
func mayBeProvided(g graphs, f *index.File, ref *facts.Ref) bool {
	if f.Language.Family == golang {
		return false
	}
	if ref.Traits.Has(facts.Member) {
		// A subclass, or another base of one, may declare it; the value may have been narrowed; a string may name it.
		owner := g.after.Holds(g.after.Evaluate(f, ref.From))
		if owner.Status == graph.Found && (isMixin(g.after, owner.Symbols[0], ref) || len(g.after.Named(ref.Name)) > 0 || quotes(g.after, owner.Symbols[0].File, ref.Name)) || quotes(g.after, f, ref.Name) {
			return true
		}
	}
	for _, other := range g.after.Mentioning(ref.Name) {
		if other.Language.Family != f.Language.Family {
			continue
		}
		for _, i := range g.refsTo(other, ref.Name) {
			use := &other.Facts().Refs[i]
			if use.Traits.Has(facts.Written) && use.Traits.Has(facts.Member) { // builtins.name = x, or globalThis.name = x
				return ref.Role != facts.Imports
			}
			if g.before.File(other.Path) == other && use.Traits.Has(facts.Member) == ref.Traits.Has(facts.Member) && g.before.Bind(other, i).Status == graph.Missing {
				return true // other files already get by without a declaration
			}
		}
	}
	return false
}

// isMixin reports whether a class counts on being combined with others: its name says so,
// it calls on bases that it lacks, or an heir joins it to a base from outside.
func isMixin(g *graph.Graph, class graph.Symbol, ref *facts.Ref) bool {
	ancestors, _ := g.Ancestors(class)
	name := class.Facts().Name
	if strings.Contains(strings.ToLower(name), "mixin") || ref.From.Form == facts.SuperIn && len(ancestors) == 0 {
		return true
	}
	return ref.From.Form == facts.SelfIn && slices.ContainsFunc(g.Mentioning(name), func(f *index.File) bool {
		return slices.ContainsFunc(f.Facts().Refs, func(base facts.Ref) bool {
			if base.Name != name || base.Role != facts.Extends || base.Within == facts.Top {
				return false
			}
			lineage, whole := g.Ancestors(graph.Symbol{File: f, Index: base.Within})
			return !whole && slices.Contains(lineage, class)
		})
	})
}

// holderOf is the module or the type in which a reference was looked up, if it was not a bare name.
func holderOf(g *graph.Graph, f *index.File, ref *facts.Ref) graph.Target {
	if ref.Role == facts.Imports && ref.From.Form == facts.OfImport {
		return graph.Target{Status: graph.InModule, Module: &graph.Module{Name: f.Facts().Imports[ref.From.Index].Module, Files: loadedBy(g, f, int(ref.From.Index))}}
	}
	return g.Holds(g.Evaluate(f, ref.From))
}

func absence(g *graph.Graph, f *index.File, ref *facts.Ref) string {
	switch holder := holderOf(g, f, ref); holder.Status {
	case graph.InModule:
		return fmt.Sprintf("%s has no %s", holder.Module.Name, ref.Name)
	case graph.Found:
		return fmt.Sprintf("%s has no %s", holder.Symbols[0].Facts().Qualified, ref.Name)
	}
	return ref.Name + " is neither declared nor imported here"
}

// namesInView lists the names that a reference could have meant.
func namesInView(g *graph.Graph, f *index.File, ref *facts.Ref) (names []string) {
	files, members := []*index.File{f}, false
	switch holder := holderOf(g, f, ref); {
	case holder.Status == graph.InModule:
		files = holder.Module.Files
	case holder.Status == graph.Found:
		ancestors, _ := g.Ancestors(holder.Symbols[0])
		files, members = []*index.File{holder.Symbols[0].File}, true
		for _, ancestor := range ancestors {
			files = append(files, ancestor.File)
		}
	case f.Language.Family == golang:
		files = siblings(g, f)
	}
	for _, file := range files {
		for _, s := range file.Facts().Symbols {
			if members == (s.Parent != facts.Top || s.Owner.Form != facts.Unknown) {
				names = append(names, s.Name)
			}
		}
		for _, imported := range file.Facts().Imports {
			if !members {
				names = append(names, imported.Alias)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == ref.Name })
}

// siblings lists the files of a Go file's package, itself included.
func siblings(g *graph.Graph, f *index.File) []*index.File {
	return slices.DeleteFunc(slices.Clone(g.Under(path.Dir(f.Path))), func(other *index.File) bool {
		return other.Language != f.Language || path.Dir(other.Path) != path.Dir(f.Path) || other.Facts().Package != f.Facts().Package
	})
}
