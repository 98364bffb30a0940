package lint

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// suite is what one text says about tests.
type suite struct {
	tests      []*testCase
	switches   []testSwitch
	assertions int // those of helpers too
}

type testCase struct {
	name       string
	file       *pair
	side       *side
	node       syntax.Node
	body       string // as plainText gives it
	assertions int
	old        *testCase // what a test of a new side was before, if anything
}

// testSwitch is a mark or a call that keeps tests from running or from failing.
type testSwitch struct {
	side    *side
	file    *pair
	node    syntax.Node
	test    *testCase // nil if it covers a class, a group or the file
	text    string
	certain bool // it depends on no condition
}

// testDialect is how a language's frameworks write tests. Its patterns are
// matched against the start of a node, for the kinds of node that it lists.
type testDialect struct {
	kinds     string
	test      testFinder
	assertion *regexp.Regexp
	off       *regexp.Regexp // turns tests off, unless it is under a condition
	maybeOff  *regexp.Regexp // takes a condition of its own
}

var emptyAssertion = lazy.Regexp(`^(?:assert +(?:True|1) *(?:,|$)|[\w.]*(?:assert(?:True|!)?|ok|expect)\([Tt]rue[,)])`)

var testDialects = sync.OnceValue(func() map[string]*testDialect {
	start := func(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)`) }
	script := &testDialect{
		kinds: "call_expression", test: titledTest(start(`[xf]?(?:it|test|specify)(?:\.\w+)*(?:$|[(\x60])`), "function"),
		assertion: start(`(?:expect\w*|assert\w*)(?:\.\w+)*[(<]|t\.(?:is|not|true|false|ok|\w*[eE]qual|throws\w*|assert)\b|[\w.]+\.should\b`),
		off:       start(`(?:it|test|describe|suite|context)(?:\.\w+)*\.(?:skip|todo|fails|failing|fixme|only)\b|[xf](?:it|describe)\(|xtest\(|(?:this|t|ctx|context)\.(?:skip|todo)\(`),
		maybeOff:  start(`(?:it|test|describe)\.(?:skipIf|runIf)\b`),
	}
	return map[string]*testDialect{
		"python": {
			kinds: "call assert_statement attribute", test: namedTest("function_definition", start(`test`), nil),
			assertion: start(`assert\b|(?:\w+\.)*(?:_?assert\w*|raises\w*|warns|fail|fnmatch_lines|deprecated_call)\(`),
			off:       start(`(?:pytest\.)?mark\.(?:skip|xfail)\b|(?:pytest|unittest)\.(?:skip|xfail|expectedFailure|SkipTest)\b|self\.skipTest\b|(?:skip|SkipTest)\(`),
			maybeOff:  start(`(?:pytest\.)?mark\.(?:skipif\b|xfail\((?:\s*[\w.]+\s*[^\w.=\s]|\s*[\w.]+\s*==|\s*not\b|\s*condition))|(?:unittest\.)?skip(?:If|Unless)\b|pytest\.importorskip\b`),
		},
		"go": {
			kinds: "call_expression", test: namedTest("function_declaration", start(`(?:Test|Fuzz)(?:[^a-z]|$)`), nil),
			assertion: start(`\w+\.(?:Error|Fatal)f?\([^)]|\w+\.Fail(?:Now)?\(|(?:assert|require|check)\w*[.(]`),
			off:       start(`(?:t|f|tb)\.Skip(?:f|Now)?\(`),
		},
		"javascript": script, "typescript": script, "tsx": script,
		"java": {
			kinds: "method_invocation annotation marker_annotation", test: namedTest("method_declaration", start(`test`), start(`@(?:\w+\.)*\w*Test\b`)),
			assertion: start(`(?:\w+\.)*(?:assert\w*|fail|verify\w*)\(`),
			off:       start(`@(?:\w+\.)*(?:Disabled|Ignore)\b`), maybeOff: start(`@(?:Dis|En)abled\w|(?:\w+\.)*assume\w+\(`),
		},
		"rust": {
			kinds: "macro_invocation attribute_item", test: namedTest("function_item", nil, start(`#\[\s*(?:\w+::)*\w*test\b`)),
			assertion: start(`(?:\w+::)*(?:assert\w*|panic)!`), off: start(`#\[\s*ignore\b`), maybeOff: start(`#\[\s*cfg_attr\(.*\bignore\b`),
		},
		"ruby": {
			kinds: "call identifier", test: rubyTest(namedTest("method", start(`test_`), nil), titledTest(start(`x?(?:it|test|specify|scenario)$`), "method")),
			assertion: start(`(?:assert|refute)\w*[ (]|expect\b|is_expected\.`), off: start(`(?:skip|pending|xit|xdescribe|xcontext)(?:$|[ (]["'])`),
		},
	}
})

// marks are the decorators, annotations or attributes of a declaration.
func marks(n syntax.Node, earlier []syntax.Node) []syntax.Node {
	if n.FirstChild().Kind() == "modifiers" {
		return parts(n.FirstChild())
	}
	return earlier
}

// namedTest recognises a function by its name or by a mark.
func namedTest(kind string, name, mark *regexp.Regexp) testFinder {
	return func(n syntax.Node, earlier []syntax.Node) (string, syntax.Node) {
		if n.Kind() != kind {
			return "", syntax.Node{}
		}
		own := n.Child("name").Text()
		if name != nil && name.Match(own) || mark != nil && slices.ContainsFunc(marks(n, earlier), func(m syntax.Node) bool { return mark.Match(m.Text()) }) {
			return string(own), n.Child("body")
		}
		return "", syntax.Node{}
	}
}

// titledTest recognises a call such as it("title", body).
func titledTest(callee *regexp.Regexp, field string) testFinder {
	return func(n syntax.Node, _ []syntax.Node) (string, syntax.Node) {
		if !strings.HasPrefix(n.Kind(), "call") || !callee.Match(head(n.Child(field))) {
			return "", syntax.Node{}
		}
		arguments := parts(n.Child("arguments"))
		if len(arguments) == 0 || !strings.HasSuffix(arguments[0].Kind(), "string") {
			return "", syntax.Node{}
		}
		body := n.Child("block")
		for _, argument := range arguments {
			if argument.Child("body").Exists() {
				body = argument.Child("body")
			}
		}
		return strings.Trim(string(arguments[0].Text()), "\"'`"), body
	}
}

func rubyTest(named, titled testFinder) testFinder {
	return func(n syntax.Node, earlier []syntax.Node) (string, syntax.Node) {
		if n.Kind() == "method" {
			return named(n, earlier)
		}
		return titled(n, earlier)
	}
}

// testFinder gives the name and body of a test, or no name. earlier are the attributes that stand before the node.
type testFinder func(n syntax.Node, earlier []syntax.Node) (name string, body syntax.Node)

func head(n syntax.Node) []byte { return bytes.TrimSpace(n.Text()[:min(len(n.Text()), 120)]) }

func readSuite(f *pair, s *side, tree *syntax.Tree) suite {
	var found suite
	d := testDialects()[tree.Language()]
	kinds := strings.Fields(d.kinds)
	var test *testCase
	var earlier []syntax.Node
	counted := -1 // a chain of calls starts several nodes at one place
	for n := range tree.Root().Preorder() {
		if test != nil && !test.node.Contains(n) {
			test = nil
		}
		if name, body := d.test(n, earlier); name != "" && test == nil {
			test = &testCase{name: name, file: f, side: s, node: n, body: plainText(body)}
			found.add(test, body, earlier)
		}
		if n.Kind() == "attribute_item" || n.Kind() == "decorator" {
			earlier = append(earlier, n)
		} else if len(earlier) > 0 && !earlier[len(earlier)-1].Contains(n) && !isComment(n) {
			earlier = nil
		}
		if n.Start() == counted || !slices.Contains(kinds, n.Kind()) {
			continue
		}
		switch text, maybe := head(n), d.maybeOff != nil && d.maybeOff.Match(head(n)); {
		case maybe || d.off.Match(text):
			certain := !maybe && !isConditional(n, test) || bytes.Contains(text, []byte("(True")) || bytes.Contains(text, []byte("If(true)"))
			found.switches = append(found.switches, testSwitch{s, f, n, test, switchName(text), certain})
		case d.assertion.Match(text) && !emptyAssertion().Match(text):
			if found.assertions++; test != nil {
				test.assertions++
			}
		default:
			continue
		}
		counted = n.Start()
	}
	return found
}

// add gives a test the switches that stand before it. A return at its very start is one too.
func (s *suite) add(test *testCase, body syntax.Node, earlier []syntax.Node) {
	s.tests = append(s.tests, test)
	for i := len(s.switches) - 1; i >= 0 && len(earlier) > 0 && s.switches[i].node.Start() >= earlier[0].Start(); i-- {
		s.switches[i].test = test
	}
	if first := part(body, 0); len(parts(body)) > 1 && is(first, "return", "return;") {
		s.switches = append(s.switches, testSwitch{test.side, test.file, first, test, "return", true})
	}
}

func switchName(text []byte) string {
	if end := bytes.IndexAny(text, "(= \r\n"); end > 0 {
		text = text[:end]
	}
	if bytes.HasPrefix(text, []byte("#[")) && !bytes.HasSuffix(text, []byte("]")) {
		return string(text) + "]"
	}
	return string(text)
}

// isConditional reports whether a switch is under a branch, among a test's parameters, or in a helper.
func isConditional(n syntax.Node, test *testCase) bool {
	for n = n.Parent(); n.Exists() && (test == nil || n != test.node); n = n.Parent() {
		if kind := n.Kind(); kind == "function_definition" || kind == "function_declaration" || kind == "keyword_argument" ||
			slices.ContainsFunc([]string{"if", "unless", "switch", "case", "except", "catch", "rescue", "conditional", "ternary", "binary"}, func(word string) bool {
				return slices.Contains(strings.Split(kind, "_"), word)
			}) {
			return true
		}
	}
	return false
}
