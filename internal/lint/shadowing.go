package lint

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/verdict"
)

var shadowingCheck = Check{
	Name: "shadowing", Input: Patch, run: checkShadowing,
	Doc: "A declaration takes a name that its file, class or package already has.",
}

// A clash is a declaration whose name was taken at another line.
type clash struct {
	name          string
	line, earlier int32
}

func checkShadowing(p *pass) {
	for _, f := range p.named() {
		if f.new == nil {
			continue
		}
		_, added := pairUp(clashesIn(f.old), clashesIn(f.new), func(c clash) string { return c.name }, nil)
		for _, c := range added {
			p.reportClash(f.new, c.name, c.line, place(f.new.path, c.earlier))
		}
		if f.new.language.Family == golang {
			p.clashesInPackage(f)
		}
	}
}

func (p *pass) reportClash(s *side, name string, line int32, other string) {
	if !isMeant(s, line) {
		p.report(finding{
			severity: verdict.SeverityWarning, path: s.path, line: line, evidence: "also at " + other, detail: map[string]any{"name": name},
			message: fmt.Sprintf("%s is declared twice, and only one of them can count; remove or rename the other", name),
		})
	}
}

// claimsName reports whether a symbol must be the only one of its name.
func claimsName(in *side, s *facts.Symbol) bool {
	switch family := in.language.Family; {
	case s.Traits.Has(facts.Conditional|facts.Deferred) || s.Name == "_":
		return false
	case family == golang:
		return s.Qualified != "init"
	case s.Traits.Has(facts.Abstract) || s.Traits.Has(facts.Decorated) && !strings.HasPrefix(s.Name, "test"): // a decorator may register it
		return false
	case s.Traits.Has(facts.Accessor):
		return bytes.HasPrefix(s.Span.In(in.source), []byte("@property"))
	case family == script && s.Kind == facts.Constant:
		return s.Parent == facts.Top && s.Name != "default" && !s.Traits.Has(facts.Assigned) && strings.Contains(in.line(s.StartLine), "const ")
	}
	return s.Kind.IsFunction() || s.Kind == facts.Class || s.Kind == facts.Dataclass
}

func clashesIn(s *side) (clashes []clash) {
	type key struct {
		parent int32
		name   string
		static bool
	}
	file, taken := s.facts(), map[key]int32{}
	loadTimeUses := sync.OnceValue(func() map[string][]int32 { return usesOnLoading(file) })
	for _, imported := range file.Imports {
		isStrict := s.language.Family == script && imported.Form == "import" && !imported.Traits.Has(facts.Exported) // a second one is a syntax error
		if imported.Within != facts.Top || imported.Alias == "" || imported.Traits.Has(facts.Conditional|facts.TypeOnly|facts.Deferred) || !isStrict && s.language.Family != python {
			continue
		}
		k := key{facts.Top, imported.Alias, false}
		if earlier, ok := taken[k]; ok && isStrict {
			clashes = append(clashes, clash{imported.Alias, imported.Line, earlier})
		}
		taken[k] = imported.Line
	}
	for i := range file.Symbols {
		symbol := &file.Symbols[i]
		if !claimsName(s, symbol) || symbol.Parent != facts.Top && !file.Symbols[symbol.Parent].Kind.IsType() {
			continue
		}
		k := key{symbol.Parent, symbol.Qualified, s.language.Family == script && symbol.Traits.Has(facts.Static)}
		if earlier, ok := taken[k]; ok && earlier < symbol.Line && (s.language.Family != python || !isUsedBetween(loadTimeUses()[symbol.Name], earlier, symbol.Line)) {
			clashes = append(clashes, clash{symbol.Qualified, symbol.Line, earlier})
		}
		taken[k] = symbol.Line
	}
	return clashes
}

// usesOnLoading gives, by name, the sorted lines of the references in code that runs when the file is loaded.
func usesOnLoading(file *facts.File) map[string][]int32 {
	uses := map[string][]int32{}
	for _, ref := range file.Refs {
		if ref.Within == facts.Top || !file.Symbols[ref.Within].Kind.IsFunction() || ref.Line <= file.Symbols[ref.Within].Line {
			uses[ref.Name] = append(uses[ref.Name], ref.Line)
		}
	}
	for _, lines := range uses {
		slices.Sort(lines)
	}
	return uses
}

// isUsedBetween reports whether the earlier declaration is used before the later one replaces it.
func isUsedBetween(uses []int32, earlier, later int32) bool {
	next, _ := slices.BinarySearch(uses, earlier+1)
	return next < len(uses) && uses[next] <= later
}

// clashesInPackage compares a Go file's new names with those of the files that are always built with it.
func (p *pass) clashesInPackage(f *pair) {
	old := offered(f.old)
	for _, symbol := range f.new.facts().Symbols {
		if old[symbol.Qualified] || !claimsName(f.new, &symbol) || symbol.Parent != facts.Top {
			continue
		}
		g, ok := p.graphs()
		if !ok || g.after.File(f.new.path) == nil || !graph.IsAlwaysBuilt(g.after.File(f.new.path)) {
			return
		}
		for _, twin := range declaredInPackage(g.after, g.after.File(f.new.path))[symbol.Qualified] {
			if twin.File.Path != f.new.path {
				p.reportClash(f.new, symbol.Qualified, symbol.Line, place(twin.File.Path, twin.Facts().Line))
			}
		}
	}
}

// declaredInPackage gives, by qualified name, the top-level symbols that are always built with a Go file.
func declaredInPackage(g *graph.Graph, f *index.File) map[string][]graph.Symbol {
	type key struct {
		language     *extract.Language
		folder, name string
	}
	return graph.Memo(g, key{f.Language, path.Dir(f.Path), f.Facts().Package}, func() map[string][]graph.Symbol {
		declared := map[string][]graph.Symbol{}
		for _, file := range slices.DeleteFunc(siblings(g, f), func(file *index.File) bool { return !graph.IsAlwaysBuilt(file) }) {
			for s := range graph.Symbols(file) {
				if s.Facts().Parent == facts.Top {
					declared[s.Facts().Qualified] = append(declared[s.Facts().Qualified], s)
				}
			}
		}
		return declared
	})
}
