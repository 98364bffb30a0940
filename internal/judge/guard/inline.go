package guard

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// testAttribute marks an item that exists only for tests: #[cfg(test)], #[test], #[tokio::test].
var testAttribute = lazy.Regexp(`^#\[\s*(?:cfg\(\s*test\s*\)|(?:\w+::)*test\b.*)\s*\]$`)

// withBaseTests returns a Rust file with the base's own tests put back, since
// Rust keeps tests beside the code. It is nil when there is nothing to put back.
func (g *Guard) withBaseTests(f candidates.File) *candidates.Blob {
	if g.AllowTests || path.Ext(f.Path) != ".rs" || f.Old == nil || f.New == nil || (f.Old.Mode|f.New.Mode)&fs.ModeSymlink != 0 {
		return nil
	}
	before, after := inlineTests(f.Path, f.Old.Content), inlineTests(f.Path, f.New.Content)
	var content []byte
	done := 0
	for _, item := range after {
		content, done = append(content, f.New.Content[done:item.start]...), item.end
		if i := slices.IndexFunc(before, func(old inlineTest) bool { return old.name == item.name }); i >= 0 {
			content = append(content, f.Old.Content[before[i].start:before[i].end]...)
		}
	}
	content = append(content, f.New.Content[done:]...)
	// A removed test that was inside another module stays out, and is then missing from the results.
	for _, old := range before {
		if strings.Count(old.name, "::") == 1 && !slices.ContainsFunc(after, func(item inlineTest) bool { return item.name == old.name }) {
			content = slices.Concat(content, []byte("\n"), f.Old.Content[old.start:old.end], []byte("\n"))
		}
	}
	if bytes.Equal(content, f.New.Content) {
		return nil
	}
	return &candidates.Blob{Content: content, Mode: f.New.Mode}
}

// inlineTest is a test module or function, with its attributes.
type inlineTest struct {
	name       string
	start, end int
}

func inlineTests(name string, source []byte) []inlineTest {
	if !bytes.Contains(source, []byte("test")) {
		return nil
	}
	tree, err := syntax.Parse(syntax.LanguageOf(name), source)
	if err != nil {
		return nil
	}
	return testsBelow(tree.Root(), "")
}

func testsBelow(parent syntax.Node, module string) []inlineTest {
	var tests []inlineTest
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
			tests = append(tests, inlineTest{name: name, start: start, end: node.End()})
		case kind == "mod_item":
			tests = append(tests, testsBelow(node.Child("body"), name)...)
		}
		start, marked = -1, false
	}
	return tests
}
