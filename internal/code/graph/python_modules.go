package graph

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/index"
)

// pythonModules finds modules as the usual ways of running a project would. A Module's Name is its path without an extension.
type pythonModules struct {
	g            *Graph
	packages     func() map[string][]string // the name of a top-level package to the folders that hold one
	present      func() map[[2]string]bool  // a folder with the name of a module or folder of Python files in it
	makesModules memo[*index.File, bool]
	found        sync.Map // [2]string{folder, module} to Target
}

// pythonRoots are the folders that projects put on the path.
var pythonRoots = []string{".", "src", "lib", "Lib", "python"}

func newPythonModules(g *Graph) *pythonModules {
	m := &pythonModules{g: g}
	m.packages = sync.OnceValue(func() map[string][]string {
		packages := map[string][]string{}
		for _, f := range g.code {
			if folder, ok := strings.CutSuffix(f.Path, "/__init__.py"); ok && !m.isPackage(path.Dir(folder)) {
				packages[path.Base(folder)] = append(packages[path.Base(folder)], path.Dir(folder))
			}
		}
		return packages
	})
	m.present = sync.OnceValue(func() map[[2]string]bool {
		present := map[[2]string]bool{}
		for _, f := range g.code {
			for name := strings.TrimSuffix(f.Path, path.Ext(f.Path)); f.Language.Family == "python" && name != ""; {
				folder, base := path.Split(name)
				if name = strings.TrimSuffix(folder, "/"); present[[2]string{cmp.Or(name, "."), base}] {
					break
				}
				present[[2]string{cmp.Or(name, "."), base}] = true
			}
		}
		return present
	})
	return m
}

func (m *pythonModules) isPackage(folder string) bool {
	return m.present()[[2]string{folder, "__init__"}] && folder != "."
}

func (m *pythonModules) find(from *index.File, module string) Target {
	key := [2]string{path.Dir(from.Path), module}
	if known, ok := m.found.Load(key); ok {
		return known.(Target)
	}
	var t Target
	if name := strings.TrimLeft(module, "."); name != module {
		t = m.descend(path.Join(key[0], strings.Repeat("../", len(module)-len(name)-1)), name)
	} else {
		t = m.absolute(key[0], module)
	}
	m.found.Store(key, t)
	return t
}

func (m *pythonModules) absolute(folder, module string) Target {
	top, _, _ := strings.Cut(module, ".")
	if IsPythonLibrary(top) && m.g.File("Lib/os.py") == nil {
		return Target{Status: External}
	}
	// A script's own folder comes first, then those above it, as pytest and a monorepo's projects have it.
	var roots []string
	for ; folder != "."; folder = path.Dir(folder) {
		if !m.isPackage(folder) {
			roots = append(roots, folder, folder+"/src")
		}
	}
	roots = append(roots, pythonRoots...)
	if holders := m.packages()[top]; len(holders) == 1 {
		roots = append(roots, holders[0])
	}
	verdict := Target{Status: External}
	for _, root := range roots {
		if !m.present()[[2]string{root, top}] {
			continue
		}
		first := m.at(path.Join(root, top))
		if first.Status != InModule {
			continue
		}
		t := m.descend(root, module)
		if t.Status == InModule && len(t.Module.Files) > 0 {
			return t
		}
		// A bare folder or a stray script that has a library's name is not that library.
		if m.isPackage(first.Module.Name) && verdict.Status == External || t.Status == InModule && verdict.Status == External && slices.Contains(pythonRoots, root) {
			verdict = t
		}
	}
	return verdict
}

// descend follows a dotted name, which may be empty, down from a folder.
func (m *pythonModules) descend(folder, dotted string) Target {
	if dotted == "" {
		return m.at(folder)
	}
	name := path.Join(folder, strings.ReplaceAll(dotted, ".", "/"))
	t := m.at(name)
	if t.Status != Missing {
		return t
	}
	if m.g.isUnseen(name, ".py") { // a build writes it, or each user does
		return Target{}
	}
	// A module that is not a package can have submodules only by putting them in sys.modules, as six does.
	for above := path.Dir(name); len(above) > len(folder) || folder == "." && above != "."; above = path.Dir(above) {
		if parent := m.at(above); parent.Status == Unknown || parent.Status == InModule && m.mayHaveMore(parent.Module) {
			return Target{}
		}
	}
	return t
}

// mayHaveMore reports whether a module can have submodules that are not in its folder.
func (m *pythonModules) mayHaveMore(module *Module) bool {
	if len(module.Files) == 0 { // other distributions may add to a namespace package
		return !m.isPackage(path.Dir(module.Name))
	}
	return m.makesModules.get(module.Files[0], func() bool {
		source, err := module.Files[0].Source()
		return err != nil || slices.ContainsFunc([]string{"sys.modules", "sys.meta_path", "__path__"}, func(sign string) bool { return strings.Contains(string(source), sign) })
	})
}

// at finds the module with a path.
func (m *pythonModules) at(name string) Target {
	if strings.HasPrefix(name, "..") {
		return Target{}
	}
	for _, suffix := range []string{"/__init__.py", ".py", "/__init__.pyi", ".pyi"} {
		if f := m.g.File(strings.TrimPrefix(name+suffix, "./")); f != nil {
			if f.Language == nil {
				return Target{}
			}
			return inModule(&Module{Name: name, Files: []*index.File{f}})
		}
	}
	if len(m.g.Under(name)) > 0 {
		return inModule(&Module{Name: name})
	}
	for _, compiled := range []string{".pyx", ".c", ".cpp", ".rs", ".so", ".py.in"} {
		if m.g.File(name+compiled) != nil {
			return Target{}
		}
	}
	return Target{Status: Missing}
}

func (m *pythonModules) below(parent *Module, name string) Target {
	if len(parent.Files) > 0 && !strings.HasPrefix(path.Base(parent.Files[0].Path), "__init__.") {
		return Target{Status: Missing}
	}
	return m.at(path.Join(parent.Name, name))
}

func (m *pythonModules) above(module *Module, levels int) Target {
	return m.at(path.Join(module.Name, strings.Repeat("../", levels)))
}

func (m *pythonModules) moduleOf(init *index.File) *Module {
	return &Module{Name: path.Dir(init.Path), Files: []*index.File{init}}
}
