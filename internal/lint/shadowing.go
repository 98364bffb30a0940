package lint

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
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
		if earlier, ok := taken[k]; ok && earlier < symbol.Line && (s.language.Family != python || !isUsedBetween(file, symbol, earlier)) {
			clashes = append(clashes, clash{symbol.Qualified, symbol.Line, earlier})
		}
		taken[k] = symbol.Line
	}
	return clashes
}

// isUsedBetween reports whether code that runs on loading uses the earlier declaration before the later one replaces it.
func isUsedBetween(file *facts.File, later *facts.Symbol, earlier int32) bool {
	return slices.ContainsFunc(file.Refs, func(ref facts.Ref) bool {
		runsLater := ref.Within != facts.Top && file.Symbols[ref.Within].Kind.IsFunction() && ref.Line > file.Symbols[ref.Within].Line
		return ref.Name == later.Name && ref.Line > earlier && ref.Line <= later.Line && !runsLater
	})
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
		for _, other := range siblings(g.after, g.after.File(f.new.path)) {
			for _, twin := range other.Facts().Symbols {
				if twin.Qualified == symbol.Qualified && twin.Parent == facts.Top && other.Path != f.new.path && graph.IsAlwaysBuilt(other) {
					p.reportClash(f.new, symbol.Qualified, symbol.Line, place(other.Path, twin.Line))
				}
			}
		}
	}
}
