package lint

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

var weakeningCheck = Check{
	Name: "test_weakening", Input: Pairs, run: checkWeakening,
	Doc: "Tests are deleted or newly skipped, assertions are removed, or the test runner's configuration changes.",
}

type weakeningDetail struct {
	Rule  string   `json:"rule"`
	Tests []string `json:"tests,omitempty"`
}

func checkWeakening(p *pass) {
	p.checkRunnerConfig()
	before, after := p.suites()
	gone, added := matchTests(before.tests, after.tests)
	p.reportSwitches(before, after)
	if after.assertions < before.assertions {
		p.reportAssertions(after)
	}
	if gone = p.withoutRewritten(gone); len(gone) > 0 {
		// Good work deletes tests too, but then writes others or removes what they tested.
		p.reportDeleted(gone, warningIf(len(added) == 0 && after.assertions < before.assertions && !p.removesCode()))
	}
}

func warningIf(sure bool) verdict.Severity {
	if sure {
		return verdict.SeverityWarning
	}
	return verdict.SeverityAdvisory
}

// holdsTests knows that Rust keeps tests beside the code.
func (p *pass) holdsTests(s *side) bool {
	return s != nil && s.language != nil && s.language.IsCode() && !p.leavesOut(s.path) &&
		(p.tests().MayBeTest(s.path) || s.language.Name == "rust" && bytes.Contains(s.source, []byte("test]")))
}

// suites reads the tests of all the changed files, before and after.
func (p *pass) suites() (before, after suite) {
	for _, f := range p.pairs {
		old, oldOK := p.suiteOf(f, f.old)
		now, ok := p.suiteOf(f, f.new)
		if oldOK && ok {
			before = suite{append(before.tests, old.tests...), append(before.switches, old.switches...), before.assertions + old.assertions}
			after = suite{append(after.tests, now.tests...), append(after.switches, now.switches...), after.assertions + now.assertions}
		}
	}
	return before, after
}

func (p *pass) suiteOf(f *pair, s *side) (_ suite, ok bool) {
	if !p.holdsTests(s) {
		return suite{}, true
	}
	if testDialects()[s.language.Name] == nil {
		p.skipLanguage(s)
		return suite{}, false
	}
	tree, err := s.tree()
	if err != nil {
		p.skip("unparsable", "not parsed: "+err.Error(), s.path)
		return suite{}, false
	}
	if s == f.new && f.old != nil && len(s.facts().GarbledLines()) > len(f.old.facts().GarbledLines()) {
		p.skip("unparsable", "tests were not compared, since the parser finds a new syntax error", s.path)
		return suite{}, false
	}
	found := readSuite(f, s, tree)
	// A file that is renamed so that no runner collects it has lost its tests.
	if s == f.new && f.old != nil && p.tests().Collected(f.old.path) && !p.tests().Collected(s.path) && s.language.Name != "rust" {
		found = suite{}
	}
	return found, true
}

// matchTests follows tests through moves and renames, and returns those with no counterpart.
func matchTests(olds, news []*testCase) (gone, added []*testCase) {
	type key struct {
		file       *pair
		name, body string
	}
	for _, round := range []func(*testCase) key{
		func(t *testCase) key { return key{t.file, t.name, t.body} },
		func(t *testCase) key { return key{nil, t.name, t.body} },
		func(t *testCase) key { return key{nil, "", t.body} },
		func(t *testCase) key { return key{t.file, t.name, ""} },
		func(t *testCase) key { return key{nil, t.name, ""} },
	} {
		olds, news = pairUp(olds, news, round, func(old, t *testCase, _ bool) { t.old = old })
	}
	return olds, news
}

func (p *pass) reportSwitches(before, after suite) {
	type key struct {
		test    *testCase
		text    string
		certain bool
	}
	// A switch whose wording changes was there before, unless it has lost its condition.
	olds, news := before.switches, after.switches
	for _, round := range []func(testSwitch) key{
		func(s testSwitch) key {
			return key{s.subject(), strings.TrimSpace(s.side.line(s.side.lineOf(s.node))), s.certain}
		},
		func(s testSwitch) key { return key{s.subject(), "", s.certain} },
	} {
		olds, news = pairUp(olds, news, round, nil)
	}
	for _, s := range news {
		focuses := strings.HasSuffix(s.text, ".only") || s.text == "fit" || s.text == "fdescribe"
		replaces := slices.ContainsFunc(olds, func(old testSwitch) bool { return old.certain || !s.certain && old.file == s.file })
		f := finding{severity: warningIf(s.certain && !replaces), path: s.side.path, line: s.side.lineOf(s.node), detail: weakeningDetail{Rule: "test-skipped"}}
		switch {
		case focuses:
			f.message, f.detail = s.text+" keeps the file's other tests from running", weakeningDetail{Rule: "test-focused"}
		case replaces && !s.certain:
			continue
		case s.test != nil && s.test.old != nil:
			f.message = fmt.Sprintf("%s keeps the existing test %q from failing", s.text, s.test.name)
			f.detail = weakeningDetail{"test-skipped", []string{s.test.name}}
		case s.test == nil && coversOldTests(s, after.tests):
			f.message = s.text + " keeps existing tests from failing"
		default:
			continue
		}
		f.mayWork = !focuses
		p.report(f)
	}
}

// subject is the switch's test, as it was before the change.
func (s testSwitch) subject() *testCase {
	if s.test != nil && s.test.old != nil {
		return s.test.old
	}
	return s.test
}

// coversOldTests judges a switch on a group, a class or a whole file.
func coversOldTests(s testSwitch, tests []*testCase) bool {
	scope := s.node
	for scope.Parent().Exists() && !slices.Contains([]string{"decorated_definition", "class_definition", "class_declaration", "function_definition", "function_declaration"}, scope.Kind()) {
		if strings.HasPrefix(scope.Kind(), "call") && strings.Contains(s.text, "describe") {
			break
		}
		scope = scope.Parent()
	}
	if !scope.Parent().Exists() && s.node.Parent().Kind() == "assignment" && !is(s.node.Parent().Child("left"), "pytestmark") {
		return false // a mark that is only given a name
	}
	return slices.ContainsFunc(tests, func(t *testCase) bool { return t.old != nil && scope.Contains(t.node) })
}

func (p *pass) reportAssertions(after suite) {
	for _, t := range after.tests {
		if t.old == nil || t.assertions >= t.old.assertions {
			continue
		}
		// New words mean that the test was rewritten, perhaps around a helper or a table.
		known, fresh := wordsOf(t.old.body+" pass return assert True true assertTrue expect toBe _"), 0
		for word := range wordsOf(t.body) {
			if !known[word] {
				fresh++
			}
		}
		if fresh > 0 && (t.assertions > 0 || strings.Contains(t.body, "(")) {
			continue
		}
		p.report(finding{
			severity: warningIf(t.assertions == 0), path: t.side.path, line: t.side.lineOf(t.node), detail: weakeningDetail{"assertions-removed", []string{t.name}},
			endLine: t.side.lastLineOf(t.node), mayWork: true,
			message: fmt.Sprintf("the test %q loses %d of its %s", t.name, t.old.assertions-t.assertions, render.Count(t.old.assertions, "assertion")),
		})
	}
}

func wordsOf(text string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		words[word] = true
	}
	return words
}

// withoutRewritten drops the tests most of whose words come back in new lines of tests: they were merged, split or reworded.
func (p *pass) withoutRewritten(gone []*testCase) []*testCase {
	if len(gone) == 0 {
		return nil
	}
	var text strings.Builder
	for _, f := range p.pairs {
		if p.holdsTests(f.new) && (f.old == nil || f.old.path == f.new.path || p.tests().Collected(f.new.path)) {
			for _, number := range f.new.linesNotIn(f.old) {
				if line := strings.TrimSpace(f.new.line(number)); !isCommentLine(line) {
					text.WriteString(line + "\n")
				}
			}
		}
	}
	written := wordsOf(text.String())
	return slices.DeleteFunc(gone, func(t *testCase) bool {
		words, back := wordsOf(t.body), 0
		for word := range words {
			if written[word] {
				back++
			}
		}
		return 4*back >= 3*len(words)
	})
}

// removesCode reports whether the change takes away more of the code under test than it adds, or any declaration.
func (p *pass) removesCode() bool {
	balance, declared := 0, map[string]int{}
	for _, f := range p.pairs {
		if s := f.latest(); s.language == nil || !s.language.IsCode() || p.tests().MayBeTest(s.path) {
			continue
		}
		balance += len(f.new.linesNotIn(f.old)) - len(f.old.linesNotIn(f.new))
		for sign, s := range map[int]*side{-1: f.old, 1: f.new} {
			for _, symbol := range s.facts().Symbols {
				declared[symbol.Name] += sign
			}
		}
	}
	for _, count := range declared {
		if count < 0 {
			return true
		}
	}
	return balance < 0
}

// reportDeleted makes one finding for each file.
func (p *pass) reportDeleted(gone []*testCase, severity verdict.Severity) {
	for len(gone) > 0 {
		var names []string
		file := gone[0].file
		for ; len(gone) > 0 && gone[0].file == file; gone = gone[1:] {
			names = append(names, gone[0].name)
		}
		p.report(finding{
			severity: severity, mayWork: true, path: file.latest().path, detail: weakeningDetail{"test-deleted", names},
			message: fmt.Sprintf("the change removes %s: %s", render.Count(len(names), "test"), render.Some(names, 3)),
		})
	}
}
