package testfiles

import (
	"bytes"
	"io/fs"
	"path"
	"slices"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/code/litter"
	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// buildFile is where a new test is registered, or its dependencies are.
var buildFile = lazy.Regexp(`(?:^|/)(?:go\.mod|Cargo\.toml|pom\.xml|[^/]*\.gradle(?:\.kts)?|` +
	`[^/]*requirements[^/]*\.(?:txt|in)|CMakeLists\.txt|Gemfile|tsconfig[^/]*\.json)$`)

// EditsSource reports whether an edit changes the project's own behaviour, rather than its tests or their data.
func (x *Index) EditsSource(f candidates.File) bool {
	if x.IsTest(f.Path) || IsDocumentation(f.Path) || litter.IsLock(f.Path) || buildFile().MatchString(f.Path) {
		return false
	}
	switch {
	case !isCode(f.Path) || testWord().MatchString(path.Dir(f.Path)):
		return x.sourceUses(f.Path)
	case f.Old != nil:
		return f.New == nil || path.Ext(f.Path) != ".rs" ||
			!slices.Equal(withoutTests(f.Path, f.Old.Content), withoutTests(f.Path, f.New.Content))
	case isScratchName(path.Base(f.Path)) || testWord().MatchString(f.Path) ||
		path.Dir(f.Path) == "." && path.Ext(f.Path) != ".go":
		return x.sourceUses(f.Path)
	}
	return x.sourceUses(f.Path) || slices.ContainsFunc(x.listing().files, func(name string) bool {
		return path.Dir(name) == path.Dir(f.Path) && path.Ext(name) == path.Ext(f.Path) && !x.IsTest(name)
	})
}

func isCode(name string) bool {
	language := extract.BuiltIn().Of(name)
	return language != nil && language.IsCode()
}

func withoutTests(name string, source []byte) []string {
	tests := InlineTests(name, source)
	tokens, ok := Tokens(name, source, func(node syntax.Node) bool {
		return slices.ContainsFunc(tests, func(t InlineTest) bool { return t.Start <= node.Start() && node.End() <= t.End })
	})
	if !ok {
		return []string{string(source)}
	}
	return tokens
}

// sourceUses reports whether code outside the tests imports a module, or names a file of data.
func (x *Index) sourceUses(target string) bool {
	word, names := path.Base(target), x.moduleNames(target)
	isTarget := func(module string) bool { return slices.Contains(names, module) }
	if isCode(target) {
		word = moduleName(target)
	}
	return slices.ContainsFunc(x.listing().files, func(name string) bool {
		if name == target || !isCode(name) || x.MayBeTest(name) && x.IsTest(name) || path.Base(name) == "conftest.py" {
			return false
		}
		source, _ := fs.ReadFile(x.tree, name) // an unreadable file uses nothing
		return bytes.Contains(source, []byte(word)) && (!isCode(target) ||
			slices.ContainsFunc(importsOf(name, source, true), isTarget))
	})
}
