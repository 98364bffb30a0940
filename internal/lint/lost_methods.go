package lint

import (
	"bytes"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/verdict"
)

// lostMethod judges a reference that the graph cannot call missing, because its type has a base from outside or makes
// members at run time. If the change took a method of that name from the type, it gives a severity, and otherwise "".
func (p *pass) lostMethod(g graphs, f *index.File, i int) verdict.Severity {
	ref := &f.Facts().Refs[i]
	if !ref.Traits.Has(facts.Member) || ref.Traits.Has(facts.Conditional|facts.Written) || !p.removedFunctions()[ref.Name] {
		return ""
	}
	if status := g.after.Bind(f, i).Status; status != graph.Unknown && status != graph.External {
		return ""
	}
	holder := holderOf(g.after, f, ref)
	if holder.Status != graph.Found {
		return ""
	}
	class := holder.Symbols[0]
	oldClass, existed := namesake(g.before, class)
	if !existed {
		return ""
	}
	holder.Symbols = []graph.Symbol{oldClass}
	was := g.before.Select(oldClass.File, holder, ref.Name)
	if was.Status != graph.Found || !was.Symbols[0].Facts().Kind.IsFunction() {
		return ""
	}
	method := was.Symbols[0]
	switch bases := outsideBases(g.after, class); {
	case overridesOutside(method) || isSuppliedAnew(g, method):
		return ""
	case isRenamed(g, method):
		return verdict.SeverityWarning
	case forwards(g.after, class) || !slices.Equal(bases, outsideBases(g.before, oldClass)):
		return verdict.SeverityAdvisory
	default: // a base that cannot be read may have a method of that name
		return warningIf(!slices.ContainsFunc(bases, func(base string) bool { return !bareBase().MatchString(base) }))
	}
}

// bareBase matches the standard bases that give a class next to no methods.
var bareBase = lazy.Regexp(`^(?:(?:Base)?Exception|(?:Value|Type|Runtime|Key|Lookup|OS|Range)?Error|object|ABC|Generic|Protocol|Enum)$`)

// removedFunctions is the names of the functions that some changed file no longer declares.
func (p *pass) removedFunctions() map[string]bool {
	return share(p, "removed functions", func() map[string]bool {
		names := map[string]bool{}
		for _, f := range p.named() {
			kept := offered(f.new)
			for _, s := range f.old.facts().Symbols {
				if s.Kind.IsFunction() && !kept[s.Qualified] {
					names[s.Name] = true
				}
			}
		}
		return names
	})
}

// namesake finds a symbol of one graph in another.
func namesake(g *graph.Graph, s graph.Symbol) (graph.Symbol, bool) {
	if f := g.File(s.File.Path); f != nil {
		for other := range graph.Symbols(f) {
			if other.Facts().Qualified == s.Facts().Qualified {
				return other, true
			}
		}
	}
	return graph.Symbol{}, false
}

// outsideBases names the bases of a class and of its ancestors that the repository does not declare.
func outsideBases(g *graph.Graph, class graph.Symbol) (names []string) {
	ancestors, _ := g.Ancestors(class)
	for _, s := range slices.Concat([]graph.Symbol{class}, ancestors) {
		for i, ref := range s.File.Facts().Refs {
			if ref.Role == facts.Extends && ref.Within == s.Index && g.Bind(s.File, i).Status != graph.Found {
				names = append(names, ref.Name)
			}
		}
	}
	return names
}

// forwards reports whether a Python class answers for names that it does not declare.
func forwards(g *graph.Graph, class graph.Symbol) bool {
	ancestors, _ := g.Ancestors(class)
	return slices.ContainsFunc(slices.Concat([]graph.Symbol{class}, ancestors), func(s graph.Symbol) bool {
		return len(g.Members(s, "__getattr__"))+len(g.Members(s, "__getattribute__")) > 0
	})
}

// overridesOutside looks for a method's own word that a base has one of its name: a mark, or a call of it.
func overridesOutside(method graph.Symbol) bool {
	d := method.Facts()
	source, err := method.File.Source()
	if err != nil || d.Traits.Has(facts.Overrides) || strings.HasPrefix(d.Name, "__") && strings.HasSuffix(d.Name, "__") {
		return true
	}
	return bytes.Contains(d.Span.In(source), []byte("."+d.Name+"(self")) ||
		slices.ContainsFunc(method.File.Facts().Refs, func(ref facts.Ref) bool {
			return ref.Within == method.Index && ref.Name == d.Name && ref.From.Form == facts.SuperIn
		})
}

// isSuppliedAnew reports whether the change declares or assigns a method's name somewhere else, or spells it for setattr.
func isSuppliedAnew(g graphs, method graph.Symbol) bool {
	name := method.Facts().Name
	for _, s := range g.after.Named(name) {
		if _, existed := namesake(g.before, s); !existed {
			return true
		}
	}
	if now := g.after.File(method.File.Path); now != nil && quotes(g.after, now, name) && !quotes(g.before, method.File, name) {
		return true
	}
	return slices.ContainsFunc(g.after.Mentioning(name), func(f *index.File) bool {
		return g.before.File(f.Path) != f &&
			slices.ContainsFunc(g.refsTo(f, name), func(i int) bool { return f.Facts().Refs[i].Traits.Has(facts.Written) })
	})
}

// isRenamed reports whether a method's type gains one with its body, or gains just one, which has its parameters.
func isRenamed(g graphs, method graph.Symbol) bool {
	owner, ok := g.before.OwnerOf(method)
	file := g.after.File(method.File.Path)
	if !ok || file == nil {
		return false
	}
	old := method.Facts()
	var gained []*facts.Symbol
	for s := range graph.Symbols(file) {
		d := s.Facts()
		if d.Kind.IsFunction() && d.Qualified == strings.TrimSuffix(old.Qualified, old.Name)+d.Name && len(g.before.Members(owner, d.Name)) == 0 {
			gained = append(gained, d)
		}
	}
	return slices.ContainsFunc(gained, func(d *facts.Symbol) bool {
		return d.Measure.BodyKey == old.Measure.BodyKey || len(gained) == 1 && slices.Equal(d.Params, old.Params)
	})
}
