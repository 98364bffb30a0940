package lint

import (
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// packageOf is the part of an outside module's name that a manifest would list.
func packageOf(f *index.File, module string) string {
	switch f.Language.Family {
	case python:
		top, _, _ := strings.Cut(module, ".")
		return top
	case script:
		return graph.NodePackageName(module)
	}
	return module
}

// dependencyProblem judges the import of a module from outside the repository.
func (p *pass) dependencyProblem(g graphs, f *index.File, module string) string {
	name := packageOf(f, module)
	var manifest string
	var declared bool
	switch f.Language.Family {
	case python:
		if graph.IsPythonLibrary(name) {
			return slipFrom(module, slices.Values(strings.Fields(commonSubmodules)))
		}
		if manifest, declared = p.pythonDeclares(g.after, f, name); !declared && p.mayBeOnPath(g.after, module) {
			return ""
		}
	case golang:
		if facts.IsGoLibrary(module) || strings.Contains(f.Facts().Constraint, "ignore") {
			return ""
		}
		if mod := g.after.GoModuleOf(f.Path); mod != nil && mod.Path != "" {
			manifest, declared = path.Join(mod.Folder, "go.mod"), mod.Provides(module)
		}
	case script:
		if builtIn, ok := strings.CutPrefix(module, "node:"); ok && !graph.IsScriptLibrary(builtIn) && isNodeSlip(builtIn) {
			return "Node has no module " + module
		}
		manifest, declared = scriptDeclares(g.after, f, module)
	}
	if declared && name == module {
		return ""
	}
	if declared || p.importedElsewhere(g, f)[name] {
		return slipFrom(module, maps.Keys(p.importedElsewhere(g, f)))
	}
	// A name this close to one that is in use is a slip, with or without a manifest.
	similar := graph.Closest(name, maps.Keys(p.importedElsewhere(g, f)), suggestions)
	if manifest != "" {
		return fmt.Sprintf("%s is not in the standard library, and %s does not declare it%s", name, manifest, didYouMean(similar))
	}
	if len(similar) > 0 {
		return fmt.Sprintf("%s is not in the standard library, and nothing else here imports it%s", name, didYouMean(similar))
	}
	p.skip("no_manifest", "no pyproject.toml, requirements file, go.mod or package.json says which packages may be imported; add one", f.Path)
	return ""
}

// isNodeSlip reports whether swapping two letters gives one of Node's modules. Its versions add others, so not every unknown one is wrong.
func isNodeSlip(name string) bool {
	for i := 1; i < len(name); i++ {
		if graph.IsScriptLibrary(name[:i-1] + name[i:i+1] + name[i-1:i] + name[i+1:]) {
			return true
		}
	}
	return false
}

// scriptDeclares looks in every package.json above a file, and returns the nearest, or "".
func scriptDeclares(g *graph.Graph, f *index.File, module string) (manifest string, declared bool) {
	name := graph.NodePackageName(module)
	types := "@types/" + strings.ReplaceAll(strings.TrimPrefix(name, "@"), "/", "__")
	// Aliases and virtual modules are for a bundler to judge.
	declared = graph.IsScriptLibrary(module) || graph.IsScriptLibrary(name) || name == "" || strings.ContainsAny(name, "$~!") || strings.HasPrefix(name, "@/")
	for _, found := range g.NodePackagesOf(f.Path) {
		if manifest == "" && !found.Broken {
			manifest = path.Join(found.Folder, "package.json")
		}
		declared = declared || found.Name == name || slices.Contains(found.Dependencies, name) || slices.Contains(found.Dependencies, types)
	}
	return manifest, declared
}

// commonSubmodules are those of Python's library that are worth comparing a name with. Versions add others, so the list cannot refuse any.
const commonSubmodules = `os.path collections.abc concurrent.futures email.message email.utils email.parser http.client http.server http.cookies
	http.cookiejar html.parser importlib.abc importlib.machinery importlib.metadata importlib.resources importlib.util logging.config logging.handlers
	multiprocessing.pool unittest.mock urllib.error urllib.parse urllib.request xml.etree xml.etree.ElementTree xml.dom xml.dom.minidom json.decoder json.encoder`

// slipFrom judges a submodule of an outside package, whose contents we cannot see, by its likeness to known ones.
func slipFrom(module string, known iter.Seq[string]) string {
	last := strings.LastIndexAny(module, "./") + 1
	var similar []string
	for name := range known {
		if name == module {
			return ""
		} else if rest, sibling := strings.CutPrefix(name, module[:last]); sibling && last > 0 && isSlip(module[last:], rest) {
			similar = append(similar, name)
		}
	}
	if slices.Sort(similar); len(similar) == 0 {
		return ""
	}
	return module + " looks misspelt" + didYouMean(similar)
}

// isSlip reports whether two letters have changed places, or one is missing from inside the word.
// Real names differ in other ways: test and text, v1 and v2, util and utils.
func isSlip(typed, meant string) bool {
	for i := 1; i+1 < len(meant); i++ {
		if typed == meant[:i]+meant[i+1:] || typed == meant[:i]+meant[i+1:i+2]+meant[i:i+1]+meant[i+2:] {
			return true
		}
	}
	return false
}
