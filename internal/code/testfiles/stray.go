package testfiles

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/litter"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// Names.
var (
	// throwaway is said of nothing that a project keeps, while trial also names real modules.
	throwaway = lazy.Regexp(`(?:^|[_.-])(?:[Rr]epro(?:duc(?:e|er|tion))?|[Ss]cratch)(?:[_.\d/A-Z-]|$)|(?i:^(?:debug|verify|check|try|test)_?(?:the_)?(?:issue|bug|fix))`)
	trial     = lazy.Regexp(`(?i)^\.?(?:debug|demo|verify|check|try|tmp|temp|bug|issue|test|poc|playground)(?:[_.\d-]|$)`)
	output    = lazy.Regexp(`(?i)\.(?:log|out)$|(?:^|[_.-])(?:out(?:put)?|results?|report|junit|coverage)(?:[_.\d-]|$)|` +
		`^(?:data|sample|example|input|foo)\d*\.`)
	notes = lazy.Regexp(`(?i)(?:^|[_.-])(?:notes?|summary|plan|todo|solution|analysis|fix(?:es)?|pr|implementation|investigation|` +
		`findings|report|explanation|verification|progress|task|made)(?:[_.\d-]|$)`)
	copySuffix = lazy.Regexp(`(?i)[_. -](?:backup|bak|orig(?:inal)?|old|copy|fixed|patched|new)(\.\w+)?$`)
	// setting is a file at the root that some tool finds by itself.
	setting = lazy.Regexp(`^\.|^[A-Z][A-Za-z-]*$|^(?:LICEN[CS]E|NOTICE|COPYING|Dockerfile|CMakeLists)|(?:requirements|constraints).*\.txt$|` +
		`[.-](?:config|conf)\.\w+$|\.(?:toml|cfg|ini|conf|ya?ml|in|mod|work|jsonc?|xml|gradle|kts|properties|props|sln|\w+proj|gemspec|` +
		`cmake|mk|bazel|bzl|nix|tf|proto|ru|typed|pyi|d\.ts|html)$|` +
		`^(?:build\.\w+|meson\.build|mix\.exs|(?:setup|manage|wsgi|asgi|__init__|__main__)\.py|(?:index|middleware|gulpfile)\.[cm]?[jt]s|justfile)$`)
	// builtFolder is where builds and test runs write.
	builtFolder = lazy.Regexp(`^(?:_?build|dist|out|obj|target|coverage|logs?|\.?v?env|node_modules)$`)
)

var (
	// foundFolders are read by frameworks and tools without anything naming them.
	foundFolders = strings.Fields(`src lib app pkg internal cmd include config conf migrations alembic db templates views static public
		assets resources locale locales i18n pages plugins patches types typings schemas proto vendor third_party packages bin
		doc docs changelog changelog.d newsfragments .changeset .github .circleci .husky`)
	// builtByFolder are languages that compile a new file without anything importing it.
	builtByFolder = []string{".go", ".java", ".kt", ".scala", ".cs", ".swift"}
	// runsItself is a line that only a program has, and no module.
	runsItself = lazy.Regexp(`(?m)\A#!|^(?:print\(|assert |console\.(?:log|assert)\(|puts |if __name__ ==)|\b(?:func|fun|fn|void|int) [mM]ain\(`)
)

// looksStray recognises a new file that no tool would find by itself. It is scratch unless something uses it.
func (x *Index) looksStray(f candidates.File) bool {
	name, base := f.Path, path.Base(f.Path)
	top, _, nested := strings.Cut(name, "/")
	newTop := nested && !x.Has(top) && !slices.Contains(foundFolders, top)
	program := isCode(name) && runsItself().Match(f.New.Content)
	switch {
	case litter.IsByproduct(name) || path.Ext(name) == ".log":
		return true
	case slices.Contains(builtByFolder, path.Ext(name)):
		folder := path.Dir(name)
		return program && (isScratchName(base) && !x.hasCode(folder, path.Ext(name), "main") ||
			isScratchName(path.Base(folder)) && !x.Has(folder))
	case newTop:
		return isScratchName(top) || builtFolder().MatchString(top) || !IsDocumentation(name) || notes().MatchString(base)
	case IsDocumentation(name):
		return !nested && (notes().MatchString(base) || isScratchName(base))
	case x.isCopy(name):
		return true
	case nested:
		prefix, _, _ := strings.Cut(base, "_")
		return throwaway().MatchString(base) && (isCode(name) || path.Ext(name) == ".txt") ||
			throwaway().MatchString(path.Base(path.Dir(name))) && !x.Has(path.Dir(name)) ||
			program && trial().MatchString(base) && !x.hasCode(path.Dir(name), path.Ext(name), prefix+"_")
	case isScratchName(base):
		return true
	case setting().MatchString(base):
		return !isCode(name) && output().MatchString(base) && base[0] != '.'
	}
	// Where the project's modules lie at the root, one more is nothing strange.
	return !isCode(name) || program || !x.hasCode(".", path.Ext(name), "")
}

// isLooseScript recognises a new test_it.py at the root that holds no test. The runner would import it, and so run it.
func isLooseScript(f candidates.File) bool {
	named, _ := path.Match("test_*.py", f.Path)
	return named && f.Old == nil && !bytes.Contains(f.New.Content, []byte("def test"))
}

func isScratchName(base string) bool {
	return throwaway().MatchString(base) || trial().MatchString(base)
}

// isCopy recognises calc_backup.py or calc.py.new beside calc.py.
func (x *Index) isCopy(name string) bool {
	original := copySuffix().ReplaceAllString(name, "$1")
	return original != name && x.Has(original) && !strings.Contains(name, "_new.")
}

// hasCode reports whether a folder of the base has source of one kind whose name starts with prefix.
func (x *Index) hasCode(folder, extension, prefix string) bool {
	return slices.ContainsFunc(x.folder(folder), func(entry fs.DirEntry) bool {
		name := entry.Name()
		return path.Ext(name) == extension && strings.HasPrefix(name, prefix) &&
			!setting().MatchString(name) && !x.MayBeTest(name)
	})
}
