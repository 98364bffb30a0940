package lint

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/patchwinnow/winnow/internal/graph"
	"github.com/patchwinnow/winnow/internal/index"
)

// packageOf is the part of an outside module's name that a manifest would list.
func packageOf(f *index.File, module string) string {
	switch parts := strings.Split(module, "/"); {
	case f.Language.Family == python:
		top, _, _ := strings.Cut(module, ".")
		return top
	case f.Language.Family == golang:
		return module
	case strings.HasPrefix(module, "@") && len(parts) > 1:
		return parts[0] + "/" + parts[1]
	default:
		return parts[0]
	}
}

// dependencyProblem judges the import of a module from outside the repository.
func (p *pass) dependencyProblem(g graphs, f *index.File, module string) string {
	name := packageOf(f, module)
	var manifest string
	var declared bool
	switch f.Language.Family {
	case python:
		if graph.IsPythonLibrary(name) {
			return libraryProblem(module)
		}
		manifest, declared = pythonDeclares(g.after, f, name)
	case golang:
		if graph.IsGoLibrary(module) || strings.Contains(f.Facts().Constraint, "ignore") {
			return ""
		}
		if mod := g.after.GoModuleOf(f.Path); mod != nil && mod.Path != "" {
			manifest, declared = path.Join(mod.Folder, "go.mod"), mod.Provides(module)
		}
	case script:
		manifest, declared = scriptDeclares(g.after, f, module)
	}
	if declared || p.importedElsewhere(g, f)[name] {
		return ""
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

// commonSubmodules are those of Python's library that are worth comparing a name with. Versions add others, so the list cannot refuse any.
const commonSubmodules = `os.path collections.abc concurrent.futures email.message email.utils email.parser http.client http.server http.cookies
	http.cookiejar html.parser importlib.abc importlib.machinery importlib.metadata importlib.resources importlib.util logging.config logging.handlers
	multiprocessing.pool unittest.mock urllib.error urllib.parse urllib.request xml.etree xml.etree.ElementTree xml.dom xml.dom.minidom json.decoder json.encoder`

func libraryProblem(module string) string {
	top, _, dotted := strings.Cut(module, ".")
	known := slices.DeleteFunc(strings.Fields(commonSubmodules), func(name string) bool { return !strings.HasPrefix(name, top+".") })
	if !dotted || slices.Contains(known, module) {
		return ""
	}
	similar := slices.DeleteFunc(known, func(name string) bool { return !isSlip(module, name) })
	if len(similar) == 0 {
		return ""
	}
	return "the standard library has no " + module + didYouMean(similar)
}

// isSlip reports whether two names differ by one letter, or by two that have changed places.
func isSlip(a, b string) bool {
	distance := levenshtein.ComputeDistance(a, b)
	return distance == 1 || distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}
