package testfiles

import (
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// testWord is a word of the path of any support file.
var testWord = lazy.Regexp(`(?:\b|_)(?:test(?:s|ing|data)?|specs?|mocks|snapshots|fixtures)(?:\b|_)|Tests?\b`)

func canImport(name string) bool {
	return isScript(name) || slices.Contains([]string{".py", ".go", ".rb", ".java", ".kt", ".scala", ".c", ".h", ".cc", ".cpp", ".hpp", ".lua", ".php"}, path.Ext(name))
}

// findImported finds the would-be support files that code outside the tests
// imports, directly or through each other.
func (x *Index) findImported() map[string]bool {
	byModule, support := map[string][]string{}, map[string]bool{}
	var queue []string
	for _, name := range x.listing().files {
		switch {
		case !canImport(name) || x.Collected(name) || path.Base(name) == "conftest.py":
		case x.mayBeSupport(name):
			support[name] = true
			for _, module := range x.moduleNames(name) {
				byModule[module] = append(byModule[module], name)
			}
		default:
			queue = append(queue, name)
		}
	}
	imported := map[string]bool{}
	for len(queue) > 0 && len(byModule) > 0 {
		name := queue[0]
		queue = queue[1:]
		for target := range x.importedBy(name, byModule, imported[name]) {
			if support[target] && !imported[target] {
				imported[target], queue = true, append(queue, target)
			}
		}
	}
	return imported
}

// importedBy yields at least the support files among those that a file imports.
func (x *Index) importedBy(name string, byModule map[string][]string, isSupport bool) iter.Seq[string] {
	if x.Imports != nil {
		return x.Imports(name)
	}
	var targets []string
	if source, err := fs.ReadFile(x.tree, name); err == nil {
		for _, module := range importsOf(name, source, isSupport) {
			targets = append(targets, byModule[module]...)
		}
	}
	return slices.Values(targets)
}

func moduleOf(name string) string {
	module := strings.TrimSuffix(name, path.Ext(name))
	if base := path.Base(module); base == "__init__" || base == "index" || path.Ext(name) == ".go" {
		return path.Dir(module)
	}
	return module
}

// mayImportSupport spares most files the parser: an import from outside must spell the test folder's name.
func mayImportSupport(source string) bool {
	for line := range strings.Lines(source) {
		has := func(word string) bool { return strings.Contains(line, word) }
		if (has("import") || has("/") || has("require")) && (has("est") || has("spec") || has("__")) &&
			testWord().MatchString(line) {
			return true
		}
	}
	return false
}

// moduleNames are the ways to name a file in an import: "/" and its whole path,
// or any tail of that path that still shows the test folder.
func (x *Index) moduleNames(name string) []string {
	module := moduleOf(name)
	parts := strings.Split(module, "/")
	deepest := max(0, len(parts)-2)
	if folder := x.supportFolder(name); folder != "" {
		deepest = strings.Count(folder, "/")
	}
	names := []string{"/" + module}
	for i := 0; i <= deepest; i++ {
		// A bare "test" or "testing" is far more often the standard library's.
		if tail := strings.Join(parts[i:], "/"); !slices.Contains(maybeFolders, tail) {
			names = append(names, tail)
		}
	}
	return names
}

// importsOf lists the names, as in moduleNames, of what a file may import.
func importsOf(name string, source []byte, isSupport bool) (modules []string) {
	language := extract.BuiltIn().Of(name)
	if language == nil || !canImport(name) || !isSupport && !mayImportSupport(string(source)) {
		return nil
	}
	file, err := language.Read(textio.Source(source))
	if err != nil {
		return nil
	}
	for _, imported := range file.Imports {
		module := imported.Module
		if slices.Contains([]string{".py", ".java", ".kt", ".scala", ".lua"}, path.Ext(name)) {
			dotted := strings.TrimLeft(module, ".")
			dots := len(module) - len(dotted)
			if module = path.Join(strings.ReplaceAll(dotted, ".", "/"), imported.Name); dots > 0 {
				module = path.Join("/", name, strings.Repeat("../", dots), module)
			}
			for ; module != "." && module != "/" && module != ""; module = path.Dir(module) {
				modules = append(modules, module)
			}
			continue
		}
		if canImport(module) && path.Ext(name) != ".go" {
			module = strings.TrimSuffix(module, path.Ext(module))
		}
		module = strings.TrimSuffix(module, "/index")
		modules = append(modules, path.Join("/", path.Dir(name), module))
		for found := !strings.HasPrefix(module, "."); found; _, module, found = strings.Cut(module, "/") {
			modules = append(modules, module)
		}
	}
	return modules
}
