package lint

import (
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/verdict"
)

// cannotLoad reports whether a cycle fails wherever it is entered. Go allows none.
func (p *pass) cannotLoad(g *graph.Graph, cycle []graph.Load) bool {
	if family := cycle[0].From.Language.Family; family != python {
		return family == golang
	}
	members := map[*index.File]bool{}
	for _, link := range cycle {
		members[link.From] = true
	}
	for _, link := range cycle {
		for _, branches := range []bool{false, true} {
			if l := (loading{p, g, members, branches, map[*index.File]int{}}); !l.fails(link.From) {
				return false
			}
		}
	}
	return true
}

// A loading follows Python's imports in the order in which they run.
type loading struct {
	p        *pass
	g        *graph.Graph
	cycle    map[*index.File]bool
	branches bool                // the imports under an if or a try run too
	at       map[*index.File]int // the import at which each file that has begun is waiting
}

const loaded = math.MaxInt

// fails reports whether importing a file takes a name from a member of the cycle that has not yet got as far as that name.
func (l loading) fails(f *index.File) bool {
	folder := path.Dir(strings.TrimSuffix(f.Path, "/__init__.py"))
	if parent := l.g.File(folder + "/__init__.py"); parent != nil && l.fails(parent) {
		return true
	}
	if _, begun := l.at[f]; begun || path.Ext(f.Path) == ".pyi" {
		return false
	}
	defer func() { l.at[f] = loaded }()
	for i, imported := range f.Facts().Imports {
		if imported.Traits.Has(facts.Deferred|facts.TypeOnly) || imported.Traits.Has(facts.Conditional) && !l.branches {
			continue
		}
		l.at[f] = i
		for to := range l.g.LoadedBy(f, i) {
			failed := l.fails(to) || l.isEarlyFor(to, imported.Name) && l.g.Imported(f, i).Status != graph.InModule
			if failed && !imported.Traits.Has(facts.Optional) {
				return true
			}
		}
	}
	l.at[f] = loaded // those that wait for it stay where they are, so the order of its own lines does not matter
	for i := range f.Facts().Refs {
		ref := &f.Facts().Refs[i]
		if !ref.Traits.Has(facts.Member) || ref.Traits.Has(facts.Written) {
			continue
		}
		holder := holderOf(l.g, f, ref)
		if holder.Status == graph.InModule && len(holder.Module.Files) > 0 && l.isEarlyFor(holder.Module.Files[0], ref.Name) &&
			l.g.Bind(f, i).Status != graph.InModule && l.p.runsOnLoad(l.g, l.p.sideAt(f.Path), ref) {
			return true
		}
	}
	return false
}

// isEarlyFor reports whether a member of the cycle binds a name only below the import at which it waits.
func (l loading) isEarlyFor(f *index.File, name string) bool {
	at, begun := l.at[f]
	if !begun || at == loaded || !l.cycle[f] || name == "" || f.Facts().Traits.Has(facts.Dynamic) {
		return false
	}
	imports, symbols := f.Facts().Imports, l.g.Inside(graph.Top(f), name)
	isAbove := func(s graph.Symbol) bool { return s.Facts().Line <= imports[at].Line }
	if slices.ContainsFunc(symbols, isAbove) || slices.ContainsFunc(l.g.Inside(graph.Top(f), "__getattr__"), isAbove) || mayBring(imports[:at], name) {
		return false
	}
	return len(symbols) > 0 || slices.ContainsFunc(imports[at:], func(i facts.Import) bool { return i.Alias == name })
}

// mayBring reports whether one of these imports can bind a name at run time.
func mayBring(imports []facts.Import, name string) bool {
	return slices.ContainsFunc(imports, func(i facts.Import) bool {
		return (i.Alias == name || i.Name == "*") && !i.Traits.Has(facts.TypeOnly)
	})
}

// checkTypeOnly finds the names that a Python file needs as it loads, but imports only under TYPE_CHECKING.
func (p *pass) checkTypeOnly(f *pair) {
	if f.new.language.Family != python {
		return
	}
	uses := typeOnlyUses(f.new)
	if len(uses) == 0 {
		return
	}
	g, ok := p.graphs()
	if !ok {
		return
	}
	known := map[string]bool{}
	for _, ref := range typeOnlyUses(f.old) {
		known[ref.Name] = known[ref.Name] || p.runsOnLoad(g.before, f.old, ref)
	}
	for _, ref := range uses {
		if !known[ref.Name] && !isMeant(f.new, ref.Line) && p.runsOnLoad(g.after, f.new, ref) {
			known[ref.Name] = true
			p.report(finding{
				severity: verdict.SeverityWarning, path: f.new.path, line: ref.Line, evidence: ref.Name,
				message: ref.Name + " is imported only under TYPE_CHECKING, but is needed when the file loads",
				detail:  map[string]any{"name": ref.Name, "suggestions": []string{}},
			})
		}
	}
}

// typeOnlyUses lists the unquoted uses of names that a side, which may be nil, has from nowhere but such imports.
func typeOnlyUses(s *side) (uses []*facts.Ref) {
	file, only := s.facts(), map[string]bool{}
	for _, imported := range file.Imports {
		if name := imported.Alias; imported.Traits.Has(facts.TypeOnly) && !file.Traits.Has(facts.Dynamic) {
			// A package also gains the name of each submodule that anyone imports.
			mayBeSubmodule := path.Base(s.path) == "__init__.py" && name == strings.ToLower(name)
			only[name] = !mayBeSubmodule && !graph.IsPythonBuiltin(name) && !mayBring(file.Imports, name)
		}
	}
	for _, symbol := range file.Symbols {
		delete(only, symbol.Qualified)
	}
	for _, ref := range file.Refs {
		if ref.Traits.Has(facts.Written) { // a stand-in, as in `else: T = object`
			delete(only, ref.Name)
		}
	}
	for i, ref := range file.Refs {
		if only[ref.Name] && ref.From.Form == facts.OfImport && ref.Role != facts.Imports && !ref.Traits.Has(facts.Member|facts.Conditional) {
			uses = append(uses, &file.Refs[i])
		}
	}
	return uses
}

// eagerNodes evaluate all their parts, a function's body aside, whenever they are reached.
var eagerNodes = strings.Fields(`block class_definition decorated_definition decorator function_definition parameters typed_parameter
	default_parameter typed_default_parameter type generic_type type_parameter union_type expression_statement assignment attribute call
	argument_list keyword_argument subscript binary_operator list tuple set dictionary pair parenthesized_expression`)

// runsOnLoad reports whether importing a Python file is certain to evaluate a reference.
func (p *pass) runsOnLoad(g *graph.Graph, s *side, ref *facts.Ref) bool {
	if s == nil || path.Ext(s.path) == ".pyi" {
		return false
	}
	tree, err := s.tree()
	if err != nil {
		return false
	}
	offset := int(ref.Column)
	if ref.Line > 1 {
		offset += s.newlines()[ref.Line-2] + 1
	}
	for n := tree.Root(); ; {
		parent := n
		for child := range parent.Children() {
			if child.Start() <= offset && offset < child.End() {
				n = child
			}
		}
		isLater := n.Field() == "type_parameters" || n.Field() == "body" && parent.Kind() == "function_definition" ||
			n.Kind() == "type" && !evaluatesAnnotations(g, s)
		if n == parent || isLater || !slices.Contains(eagerNodes, n.Kind()) {
			return n.Kind() == "identifier"
		}
	}
}

var oldestPython = lazy.Regexp(`(?m)(?:requires-python|python_requires|^python) *= *["']?(?:>=?|\^|~=?|==)? *3\.(\d+)`)

// evaluatesAnnotations needs the project's word that it runs on a Python before 3.14, from which on they are lazy.
func evaluatesAnnotations(g *graph.Graph, s *side) bool {
	if slices.ContainsFunc(s.facts().Imports, func(i facts.Import) bool { return i.Module == "__future__" && i.Name == "annotations" }) {
		return false
	}
	type key struct{ folder string }
	return graph.Memo(g, key{path.Dir(s.path)}, func() bool {
		for folder := s.path; folder != "."; {
			folder = path.Dir(folder)
			for _, name := range []string{"pyproject.toml", "setup.cfg", "setup.py"} {
				if manifest := g.File(path.Join(folder, name)); manifest != nil {
					source, _ := manifest.Source() // the snapshot remembers a failure
					if match := oldestPython().FindSubmatch(source); match != nil {
						minor, _ := strconv.Atoi(string(match[1]))
						return minor < 14
					}
				}
			}
		}
		return false
	})
}
