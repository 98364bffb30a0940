package testfiles

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var (
	testWord     = lazy.Regexp(`[Tt]est|spec|__`)
	dottedImport = lazy.Regexp(`(?m)^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)"]*\)|[\w., \t*]+)`)
	quotedImport = lazy.Regexp(`(?m)(?:\bfrom|\bimport|\brequire\w*|#[ \t]*include|^\t(?:[\w.]+ )?)[ \t(]*["'<]([^"'>\s]+)["'>]`)
	importedName = lazy.Regexp(`[\w.]+`)
)

func canImport(name string) bool {
	return isScript(name) || slices.Contains([]string{".py", ".go", ".rb", ".java", ".kt", ".scala", ".c", ".h", ".cc", ".cpp", ".hpp", ".lua", ".php"}, path.Ext(name))
}

// findImported finds the would-be support files that code outside the tests
// imports, directly or through each other. Without Imports it reads import lines as
// text, which is enough to tell a library from a fixture without parsing the whole tree.
func (x *Index) findImported() map[string]bool {
	byModule := map[string][]string{}
	var queue []string
	for _, name := range x.listing().files {
		switch {
		case !canImport(name) || x.Collected(name) || path.Base(name) == "conftest.py":
		case x.mayBeSupport(name):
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
		for _, target := range x.supportImportedBy(name, byModule, imported[name]) {
			if !imported[target] {
				imported[target], queue = true, append(queue, target)
			}
		}
	}
	return imported
}

func (x *Index) supportImportedBy(name string, byModule map[string][]string, isSupport bool) (targets []string) {
	if x.Imports != nil {
		return slices.DeleteFunc(x.Imports(name), func(target string) bool { return !slices.Contains(byModule["/"+moduleOf(target)], target) })
	}
	source, err := fs.ReadFile(x.tree, name)
	if err != nil {
		return nil
	}
	for _, module := range importsOf(name, relevantLines(string(source), isSupport)) {
		targets = append(targets, byModule[module]...)
	}
	return targets
}

func moduleOf(name string) string {
	module := strings.TrimSuffix(name, path.Ext(name))
	if base := path.Base(module); base == "__init__" || base == "index" || path.Ext(name) == ".go" {
		return path.Dir(module)
	}
	return module
}

// relevantLines keeps the regular expressions away from the bulk of a file: an
// import from outside must spell the test folder's name.
func relevantLines(source string, inside bool) string {
	if inside {
		return source
	}
	var kept strings.Builder
	open := false
	for line := range strings.Lines(source) {
		mayImport := strings.Contains(line, "import") || strings.Contains(line, "/") || strings.Contains(line, "require")
		if open || mayImport && testWord().MatchString(line) {
			kept.WriteString(line)
			open = (open || strings.Contains(line, "import (")) && !strings.Contains(line, ")")
		}
	}
	return kept.String()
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

func importsOf(name, source string) []string {
	var modules []string
	for _, match := range dottedImport().FindAllStringSubmatch(source, -1) {
		for _, imported := range importedName().FindAllString(match[2], -1) {
			dotted := strings.TrimLeft(match[1], ".")
			module := strings.Trim(strings.ReplaceAll(dotted+"."+imported, ".", "/"), "/")
			if dots := len(match[1]) - len(dotted); dots > 0 {
				module = path.Join("/", name, strings.Repeat("../", dots), module)
			}
			for ; module != "." && module != "/"; module = path.Dir(module) {
				modules = append(modules, module)
			}
		}
	}
	for _, match := range quotedImport().FindAllStringSubmatch(source, -1) {
		module := match[1]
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
