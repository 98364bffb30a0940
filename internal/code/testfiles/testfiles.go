// Package testfiles is the one definition of a test file: what a language's
// runners collect, plus the support files beside them that no other code imports.
package testfiles

import (
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// Index classifies the paths of one tree, and paths that a patch would add to it. It is safe for concurrent use.
type Index struct {
	// Imports yields the files that a file imports, if the caller knows. It must be set before any other use.
	Imports func(name string) iter.Seq[string]

	tree     fs.FS
	listing  func() listing
	imported func() map[string]bool
	tests    func() []string

	pytest           func(folder string) pytestSettings
	script           func(folder string) scriptSettings
	collected, holds func(name string) bool
	missed           func(name string) bool
	folder           func(name string) []fs.DirEntry
	inline           func(name string) []InlineTest
}

type listing struct {
	files []string
	// suites are the folders that hold collected tests of their own, directly or below.
	suites map[string]bool
	// stems are the paths of the collected tests, without their extensions.
	stems map[string]bool
	// declared are the folders of pytest's testpaths that hold no source.
	declared map[string]bool
	// links are the symbolic links, by their target.
	links map[string][]string
}

// New returns an index that reads the tree only when a name alone cannot decide.
func New(tree fs.FS) *Index {
	x := &Index{tree: tree}
	x.listing, x.imported = sync.OnceValue(x.list), sync.OnceValue(x.findImported)
	x.pytest, x.script = memo(x.readPytest), memo(x.readScriptRunners)
	x.collected, x.holds, x.inline = memo(x.collects), memo(x.findTests), memo(x.findInline)
	x.missed = memo(x.findMissed)
	x.folder = memo(func(name string) []fs.DirEntry {
		entries, _ := fs.ReadDir(tree, name) // a new folder has none
		return entries
	})
	x.tests = sync.OnceValue(func() []string {
		return slices.DeleteFunc(slices.Clone(x.listing().files), func(name string) bool { return !x.HoldsTests(name) })
	})
	return x
}

var (
	// likelyName is collected by some runner, but is also a plausible name for source.
	likelyName  = lazy.Regexp(`^(?:tests?\.(?:py|[cm]?js)|.*_tests\.py|test-.*\.[cm]?js|.*-test\.[cm]?js|.+Tests?\.(?:php|cs|swift))$`)
	jvmTestTree = lazy.Regexp(`(?:^|/)src/(?:test|\w+Test)/(?:java|kotlin|scala|groovy|resources)/`)
)

// Folders whose other files support the tests. The names in the second list are also used for libraries.
var (
	testFolders  = []string{"tests", "__tests__", "testdata", "__snapshots__", "__mocks__", "__fixtures__"}
	maybeFolders = []string{"test", "testing", "spec", "specs", "Tests"}
)

// NamedAsTest reports whether a runner would pick the file up by its name, wherever it is.
func NamedAsTest(name string) bool {
	extension := path.Ext(name)
	stem := strings.TrimSuffix(path.Base(name), extension)
	among := func(extensions ...string) bool { return slices.Contains(extensions, extension) }
	return strings.HasPrefix(stem, "test_") && among(".py", ".rb", ".lua", ".c", ".cc", ".cpp", ".sh") ||
		(strings.HasSuffix(stem, "_test") || strings.HasSuffix(stem, "_unittest")) && among(".py", ".go", ".rb", ".exs", ".dart", ".c", ".cc", ".cpp", ".sh", ".js", ".cjs", ".mjs") ||
		strings.HasSuffix(stem, "_spec") && among(".rb", ".lua") ||
		(strings.HasSuffix(stem, ".test") || strings.HasSuffix(stem, ".spec")) && isScript(name) ||
		among(".bats", ".t") || stem == "tests" && among(".rs") ||
		strings.Contains(name, "src/") && strings.Contains(name, "est/") && jvmTestTree().MatchString(name)
}

func isScript(name string) bool {
	return slices.Contains([]string{".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".cts", ".mts"}, path.Ext(name))
}

func isLikelyName(name string) bool {
	return strings.Contains(path.Base(name), "est") && likelyName().MatchString(path.Base(name))
}

// Collected reports whether a test runner would pick the file up by itself.
func (x *Index) Collected(name string) bool { return x.collected(name) }

func (x *Index) collects(name string) bool {
	switch in, out := x.configured(name); {
	case out:
		return false
	case NamedAsTest(name):
		return !x.onlyNamedAsTest(name)
	case in:
		if source, err := fs.ReadFile(x.tree, name); err == nil && x.ShowsTests(name, source) {
			return true
		}
	}
	if path.Ext(name) == ".rs" {
		return slices.Contains(strings.Split(path.Dir(name), "/"), "tests")
	}
	if !isScript(name) {
		return false
	}
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if base := path.Base(folder); base == "__tests__" || base == "test" && x.Has(path.Join(path.Dir(folder), "package.json")) {
			return true
		}
	}
	return false
}

var testLike = lazy.Regexp(`def test|class \w*Test|TestCase|\bassert|test\.|^\s*$`)

// onlyNamedAsTest recognises a module such as app/ab_test.py, in which a runner would find nothing.
func (x *Index) onlyNamedAsTest(name string) bool {
	if path.Ext(name) != ".py" || strings.Contains(path.Dir(name), "test") {
		return false
	}
	source, err := fs.ReadFile(x.tree, name)
	return err == nil && !testLike().Match(source)
}

// InPackage reports whether a file is a module of a Python package.
func (x *Index) InPackage(name string) bool {
	return path.Dir(name) != "." && x.Has(path.Join(path.Dir(name), "__init__.py"))
}

// IsTest reports whether the file is a test or exists only to support tests.
func (x *Index) IsTest(name string) bool {
	return x.Collected(name) || x.mayBeSupport(name) && !x.imported()[name]
}

// MayBeTest is IsTest for a caller that cannot afford to read the tree. It takes every support file for a test.
func (x *Index) MayBeTest(name string) bool {
	if NamedAsTest(name) || x.Collected(name) {
		return x.Collected(name) || !x.onlyNamedAsTest(name)
	}
	if path.Base(name) == "conftest.py" || isLikelyName(name) || snapshotName().MatchString(name) {
		return true
	}
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool {
		return slices.Contains(testFolders, folder) || slices.Contains(maybeFolders, folder)
	})
}

// Tests lists the tree's files that hold tests.
func (x *Index) Tests() []string { return slices.Clone(x.tests()) }

// Has reports whether the tree has a file or a folder of this name.
func (x *Index) Has(name string) bool {
	_, err := fs.Lstat(x.tree, name)
	return err == nil
}

func (x *Index) mayBeSupport(name string) bool {
	return NamedAsTest(name) || isLikelyName(name) || x.singledOut(name) || x.supportFolder(name) != "" ||
		x.isSnapshot(name) || x.isLinkedExample(name)
}

var examples = lazy.Regexp(`(?:^|/)(?:docs?|examples?)/`)

// isLinkedExample recognises a helper that the tests share with the manual. Other links from tests often lead to the source.
func (x *Index) isLinkedExample(name string) bool {
	return examples().MatchString(name) &&
		slices.ContainsFunc(x.listing().links[name], func(link string) bool { return x.supportFolder(link) != "" })
}

var snapshotName = lazy.Regexp(`\.(?:snap(?:shot)?|ambr|golden|(?:approved|verified)\.\w+)$|(?:^|/)tap-snapshots/`)

// isSnapshot recognises expected output by its kind, or as data that is named after a test beside it:
// a.test.js.out, test_a/case.yml, a.spec.ts-snapshots/home.png.
func (x *Index) isSnapshot(name string) bool {
	if snapshotName().MatchString(name) {
		return true
	} else if isCode(name) {
		return false
	}
	for i, r := range name {
		if (r == '.' || r == '/') && x.listing().stems[name[:i]] {
			return true
		}
	}
	return false
}

// supportFolder is the nearest folder above name that belongs to tests, or "".
func (x *Index) supportFolder(name string) string {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		base := path.Base(folder)
		if slices.Contains(testFolders, base) || folder == "test" ||
			slices.Contains(maybeFolders, base) && x.listing().suites[folder] ||
			slices.Contains(x.pytest(folder).testPaths, folder) && x.listing().declared[folder] {
			return folder
		}
	}
	return ""
}

func (x *Index) list() listing {
	l := listing{suites: map[string]bool{}, stems: map[string]bool{}, declared: map[string]bool{}, links: map[string][]string{}}
	_ = fs.WalkDir(x.tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			l.files = append(l.files, name)
		} else if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			target, _ := fs.ReadLink(x.tree, name) // an unreadable link leads to its folder
			target = path.Join(path.Dir(name), target)
			l.links[target] = append(l.links[target], name)
		}
		return nil // an unreadable folder holds no tests that we could name
	})
	for _, name := range l.files {
		if !x.Collected(name) && (!NamedAsTest(name) || x.onlyNamedAsTest(name)) {
			continue
		}
		if NamedAsTest(name) || x.singledOut(name) {
			l.stems[strings.TrimSuffix(name, path.Ext(name))] = true
		}
		for _, folder := range x.pytest(path.Dir(name)).testPaths {
			if _, known := l.declared[folder]; !known {
				l.declared[folder] = x.testsOtherFolders(folder, l.files)
			}
		}
		// The tests in lib/testing/tests are about lib/testing; they do not make it a suite.
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			l.suites[folder] = true
			if base := path.Base(folder); slices.Contains(testFolders, base) || slices.Contains(maybeFolders, base) {
				break
			}
		}
	}
	return l
}

// testsOtherFolders tells a folder of tests from a package with its tests inside, as testpaths may name either.
// The former's tests are named after modules outside it, and never after one inside.
func (x *Index) testsOtherFolders(folder string, files []string) (outside bool) {
	subjects := map[string]bool{}
	for _, name := range files {
		if within(folder, name) && x.Collected(name) {
			first, rest, _ := strings.Cut(moduleName(name), "_")
			subjects[first], subjects[rest], subjects[subject(name)] = true, true, true
		}
	}
	for _, name := range files {
		if path.Ext(name) == ".py" && subjects[moduleName(name)] && !x.Collected(name) {
			if within(folder, name) {
				return false
			}
			outside = true
		}
	}
	return outside && !x.Has(folder+"/__init__.py") && path.Base(folder) != "src"
}
