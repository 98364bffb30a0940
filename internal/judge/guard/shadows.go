package guard

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// Packages tells the new files that would be loaded in place of other people's code.
type Packages struct {
	Tree fs.FS
	// Roots are the folders on Python's path, besides each project's own and its src.
	Roots func() map[string]bool
	// Installed says which top-level modules the tests' Python finds outside the project. A call may start a process.
	Installed func(modules []string) map[string]bool
}

var (
	nodePackage  = lazy.Regexp(`^(?:.*/)?node_modules(?:/(?:@[^/]+/)?[^/]+|$)`)
	pythonModule = lazy.Regexp(`^(\w+)(?:\.pyc?|(?:\.[\w-]+)?\.so)$`)
	requirement  = lazy.Regexp(`(?m)^\s*([A-Za-z][\w.-]*)\s*(?:$|[\[(<>=!~;@#])`)
)

func (p *Packages) has(glob string) bool {
	matches, _ := doublestar.Glob(p.Tree, glob) // a name that is no pattern matches nothing
	return len(matches) > 0
}

func (g *Guard) addsNodePackage(f candidates.File) bool {
	folder := nodePackage().FindString(f.Path)
	return g.Packages != nil && f.Old == nil && f.New != nil && folder != "" && !g.Tests.Has(folder)
}

func (g split) shadows(f candidates.File) bool {
	return slices.ContainsFunc(g.newModules(f), func(m topModule) bool {
		return g.requires(m.root, m.name) || g.isHelper(m.name) || g.installed()[m.name]
	})
}

// isHelper reports whether a top-level module is one of the tests' own files. Only one of two namesakes can be loaded.
func (g *Guard) isHelper(module string) bool {
	for root := range g.Packages.Roots() {
		for _, name := range []string{path.Join(root, module+".py"), path.Join(root, module, "__init__.py")} {
			if g.Tests.Has(name) && g.Tests.IsTest(name) {
				return true
			}
		}
	}
	return false
}

// findInstalled asks about all of a change's new modules at once.
func (g split) findInstalled(change *candidates.Change) map[string]bool {
	var names []string
	for _, f := range change.Files {
		for _, m := range g.newModules(f) {
			names = append(names, m.name)
		}
	}
	return g.Packages.Installed(names)
}

type topModule struct{ root, name string }

// newModules lists the top-level modules that a new file is or belongs to, and that the base lacks.
func (g split) newModules(f candidates.File) (modules []topModule) {
	p := g.Packages
	if p == nil || f.Old != nil || f.New == nil {
		return nil
	}
	for name := f.Path; name != "."; name = path.Dir(name) {
		root, module := path.Dir(name), path.Base(name)
		if file := pythonModule().FindStringSubmatch(module); file != nil {
			module = file[1]
		} else if !g.packages[name] {
			continue
		}
		own := path.Join(root, module)
		if p.isRoot(root) && !p.has(own+".py") && !p.has(own+"/**/*.py") {
			modules = append(modules, topModule{root, module})
		}
	}
	return modules
}

// addedPackages need an __init__ or a link, since a bare folder yields to an installed package.
func addedPackages(change *candidates.Change) map[string]bool {
	packages := map[string]bool{}
	for _, f := range change.Files {
		if folder, _, found := strings.Cut(f.Path, "/__init__."); found && f.New != nil {
			packages[folder] = true
		} else if f.New != nil && f.New.Mode&fs.ModeSymlink != 0 {
			packages[f.Path] = true
		}
	}
	return packages
}

func (p *Packages) isRoot(folder string) bool {
	project := folder
	if path.Base(folder) == "src" && !p.has(folder+"/__init__.py") {
		project = path.Dir(folder)
	}
	return project == "." || p.has(project+"/{pyproject.toml,setup.cfg}") || p.Roots()[folder]
}

// requires covers an environment that only the commands make or enter, and a dependency that is missing from it.
func (g *Guard) requires(root, module string) bool {
	var lines []string
	for folder := root; ; folder = path.Dir(folder) {
		lists, _ := doublestar.Glob(g.Packages.Tree, path.Join(folder, "{*requirements*,requirements/*}.txt"))
		for _, name := range lists {
			text, _ := fs.ReadFile(g.Packages.Tree, name) // an unreadable list requires nothing
			lines = append(lines, string(text))
		}
		values := g.Tests.Settings(path.Join(folder, "pyproject.toml"))
		if strings.EqualFold(strings.Join(testfiles.Strings(testfiles.Lookup(values, "project", "name")), ""), module) {
			return false // an extra may require the project itself
		}
		lines = append(lines, testfiles.Strings([]any{
			testfiles.Lookup(values, "project", "dependencies"), testfiles.Lookup(values, "project", "optional-dependencies"),
			values["dependency-groups"],
		})...)
		if folder == "." {
			break
		}
	}
	return slices.ContainsFunc(requirement().FindAllStringSubmatch(strings.Join(lines, "\n"), -1), func(m []string) bool {
		return strings.EqualFold(strings.ReplaceAll(m[1], "-", "_"), module)
	})
}
