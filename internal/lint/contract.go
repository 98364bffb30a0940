package lint

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/config"
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/verdict"
)

var contractCheck = Check{
	Name: "contract_drift", Input: Pairs, run: checkContracts, taste: true,
	Doc: "A file that boundary_globs names gains a way to turn a failure or a missing value into a default.",
}

// lapse is one place where a rule matches.
type lapse struct {
	contractHit
	harm   string
	path   string
	line   int32
	text   string // of that line
	within any    // the function's symbol before the change, if it had one, or the *pair at the top level
}

func checkContracts(p *pass) {
	globs := p.Base.Config.BoundaryGlobs
	if len(globs) == 0 {
		if !p.ForPool && !p.CI && !p.Unnamed {
			p.skip("no_boundary_globs", "no file is marked as a boundary; list them as boundary_globs in winnow.toml, or leave this check out")
		}
		return
	}
	atBoundary := func(s *side) bool { return s != nil && config.Matches(globs, s.path) && !p.tests().MayBeTest(s.path) }
	if !slices.ContainsFunc(p.pairs, func(f *pair) bool { return atBoundary(f.new) }) {
		return
	}
	was := map[*facts.Symbol]*facts.Symbol{}
	for _, u := range p.units() {
		if u.old != nil {
			was[u.Symbol] = u.old.Symbol
		}
	}
	var olds, news []lapse
	for _, f := range p.measured() {
		if atBoundary(f.new) && contractRules(f.new.language.Name) == nil {
			p.skipLanguage(f.new)
			continue
		}
		if atBoundary(f.old) {
			olds = append(olds, p.lapses(f, f.old, nil)...)
		}
		if atBoundary(f.new) {
			news, p.observed.ContractKeys = append(news, p.lapses(f, f.new, was)...), []contractKey{}
		}
	}
	for _, l := range news {
		p.observed.ContractKeys = append(p.observed.ContractKeys, contractKey{l.path, l.contractHit})
	}
	type key struct {
		rule, capture, line string
		within              any
	}
	// Of several like hits in one function, the new one is that on a new line.
	olds, news = pairUp(olds, news, func(l lapse) key { return key{l.Rule, l.Capture, l.text, l.within} }, nil)
	_, news = pairUp(olds, news, func(l lapse) key { return key{l.Rule, l.Capture, "", l.within} }, nil)
	for _, l := range news {
		p.report(finding{
			severity: verdict.SeverityWarning, path: l.path, line: l.line, detail: l.contractHit,
			message:  fmt.Sprintf("%s gains `%s` at a boundary: %s", l.Unit, clip(l.Capture), l.harm),
			evidence: "rule " + l.Rule,
		})
	}
}

func (p *pass) lapses(f *pair, s *side, was map[*facts.Symbol]*facts.Symbol) []lapse {
	tree, err := s.tree()
	if err != nil {
		p.skip("unparsable", "not parsed: "+err.Error(), s.path)
		return nil
	}
	var found []lapse
	rules := contractRules(tree.Language())
	for n := range tree.Root().Preorder() {
		for _, rule := range rules {
			if n.Kind() != rule.kind || !n.IsNamed() || !rule.matches(n) {
				continue
			}
			l := lapse{contractHit: contractHit{rule.id, "<module>", plainText(n)}, harm: rule.harm, path: s.path, line: s.lineOf(n), within: f}
			l.text = strings.TrimSpace(s.line(l.line))
			if function := functionAround(s.facts(), int32(n.End()-1)); function != nil {
				if was[function] != nil {
					function = was[function]
				}
				l.Unit, l.within = function.Qualified, function
			}
			found = append(found, l)
		}
	}
	return found
}

// functionAround is the innermost function that holds a byte, or nil.
func functionAround(file *facts.File, offset int32) *facts.Symbol {
	i := sort.Search(len(file.Symbols), func(i int) bool { return file.Symbols[i].Span.Start > offset }) - 1
	for ; i != facts.Top; i = int(file.Symbols[i].Parent) {
		if s := &file.Symbols[i]; s.Measure.Complexity > 0 && offset < s.Span.End {
			return s
		}
	}
	return nil
}

// plainText is a node's text without comments, and with one space for each run of white space.
func plainText(n syntax.Node) string {
	var kept strings.Builder
	text, done := n.Text(), 0
	for inner := range n.Preorder() {
		if start := inner.Start() - n.Start(); isComment(inner) && start >= done {
			kept.Write(text[done:start])
			done = inner.End() - n.Start()
		}
	}
	kept.Write(text[done:])
	return strings.Join(strings.Fields(kept.String()), " ")
}

func isComment(n syntax.Node) bool { return strings.HasSuffix(n.Kind(), "comment") }

// parts are a node's named children, without comments.
func parts(n syntax.Node) []syntax.Node {
	var named []syntax.Node
	for child := range n.Children() {
		if child.IsNamed() && !isComment(child) {
			named = append(named, child)
		}
	}
	return named
}

// part is one of them, counted from the end if i is negative, or the zero Node.
func part(n syntax.Node, i int) syntax.Node {
	all := parts(n)
	if i < 0 {
		i += len(all)
	}
	if i < 0 || i >= len(all) {
		return syntax.Node{}
	}
	return all[i]
}

// is reports whether a node is spelt in one of these ways.
func is(n syntax.Node, spellings ...string) bool {
	return n.End()-n.Start() < 200 && slices.Contains(spellings, strings.TrimSpace(string(n.Text())))
}
