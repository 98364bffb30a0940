package testfiles

import (
	"bytes"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

var (
	scriptTest = lazy.Regexp("(?m)(?:^|[^.\\w])(?:test|it|describe|suite|context|specify|(?:Deno|QUnit|tap|t)\\.test)" +
		"(?:\\.\\w+)*\\s*[(`]")
	// A test may be inherited, imported or made by a macro, so these err towards finding one.
	pythonTest = lazy.Regexp(`(?m)^\s*(?:(?:async )?def test|class (?:Test|\w+\())|import \*|\btest\w* =|>>>|^\w+\(`)
	goTest     = lazy.Regexp(`(?m)^func (?:\(.*\) )?(?:Test|Example|Fuzz|Benchmark)|^var _ =`)
	rustTest   = lazy.Regexp(`(?m)#\[(?:\w+::)*\w*test|^fn main\(|^mod \w+;|^[\w:]+!\s*[({]`)
	jvmTest    = lazy.Regexp(`@[\w.]*(?:Test|Suite|RunWith|Property|Theory)|\bextends\b|class \w+(?:Tests?|Spec|IT)\b`)
	// offersCode marks a file that is there for others to use. One without it may be a script that checks as it runs.
	offersCode = lazy.Regexp(`(?m)^(?:export|def|class|func|pub|public|(?:module\.)?exports)\b`)
)

// HoldsTests reports whether a runner would find tests in a file of the tree: it is no mere helper, though it may be
// Rust source with its tests inline.
func (x *Index) HoldsTests(name string) bool { return x.holds(name) }

func (x *Index) findTests(name string) bool {
	if !x.Collected(name) {
		return len(x.inline(name)) > 0
	}
	source, err := fs.ReadFile(x.tree, name)
	return err != nil || x.Declares(name, source) ||
		!offersCode().Match(source) && !strings.Contains(name, "/resources/") &&
			(NamedAsTest(name) || bytes.Contains(source, []byte("assert")))
}

// Declares reports whether the text of a test file shows a test. In a language that it does not know, any text does.
func (x *Index) Declares(name string, source []byte) bool {
	var sign *regexp.Regexp
	switch extension := path.Ext(name); {
	case isScript(name):
		sign = scriptTest()
	case extension == ".py":
		own := x.pytest(path.Dir(name)).declares
		return pythonTest().Match(source) || own != nil && own.Match(source)
	case extension == ".go":
		sign = goTest()
	case extension == ".rs":
		sign = rustTest()
	case jvmTestTree().MatchString(name):
		sign = jvmTest()
	}
	return sign == nil || sign.Match(source)
}

// ShowsTests reports whether a runner's own patterns name a file and its text plainly has a test.
// Both are needed, since "*.py" names source too.
func (x *Index) ShowsTests(name string, source []byte) bool {
	if in, _ := x.configured(name); !in {
		return false
	} else if isScript(name) {
		return scriptTest().Match(source)
	}
	return x.pytest(path.Dir(name)).declares.Match(textio.Source(source))
}

// InlineTest is an item of a Rust file that exists only for tests, with its attributes.
type InlineTest struct {
	Name       string // "" unless it is a module or a function
	Start, End int
}

// SameAs reports whether two items have the same name.
func (t InlineTest) SameAs(other InlineTest) bool { return t.Name == other.Name }

// testAttribute marks an item as only for tests: #[cfg(test)], #[test], #[tokio::test].
var testAttribute = lazy.Regexp(`^#\[\s*(?:cfg\(\s*test\s*\)|(?:\w+::)*test\b.*)\s*\]$`)

// InlineTests finds the tests that Rust keeps beside the code.
func InlineTests(name string, source []byte) []InlineTest {
	if path.Ext(name) != ".rs" || !bytes.Contains(source, []byte("test")) {
		return nil
	}
	if root, ok := parse(name, source); ok {
		return testsBelow(root, "")
	}
	return nil
}

// findInline leaves out what holds no test itself, such as `#[cfg(test)] mod tests;`.
func (x *Index) findInline(name string) []InlineTest {
	if path.Ext(name) != ".rs" {
		return nil
	}
	source, _ := fs.ReadFile(x.tree, name) // a file that is not there holds nothing
	return slices.DeleteFunc(InlineTests(name, source), func(t InlineTest) bool {
		return !rustAttribute().Match(source[t.Start:t.End])
	})
}

var rustAttribute = lazy.Regexp(`#\[(?:\w+::)*\w*test|\w!\s*\{`)

// IsTestAt reports whether an offset of a file is in a test, as all of a test file is.
func (x *Index) IsTestAt(name string, offset int) bool {
	return x.HoldsTests(name) && (x.Collected(name) ||
		slices.ContainsFunc(x.inline(name), func(t InlineTest) bool { return t.Start <= offset && offset < t.End }))
}

func testsBelow(parent syntax.Node, module string) []InlineTest {
	var tests []InlineTest
	start, marked := -1, false
	for node := range parent.Children() {
		if node.IsExtra() {
			continue
		}
		if start < 0 {
			start = node.Start()
		}
		name := module + "::" + string(node.Child("name").Text())
		switch kind := node.Kind(); {
		case kind == "attribute_item":
			marked = marked || testAttribute().Match(node.Text())
			continue
		case marked && (kind == "mod_item" || kind == "function_item"):
			tests = append(tests, InlineTest{name, start, node.End()})
		case marked:
			tests = append(tests, InlineTest{"", start, node.End()})
		case kind == "mod_item":
			tests = append(tests, testsBelow(node.Child("body"), name)...)
		}
		start, marked = -1, false
	}
	return tests
}
