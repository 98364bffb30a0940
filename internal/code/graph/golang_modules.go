package graph

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// GoModule is a go.mod file.
type GoModule struct {
	Folder   string
	Path     string            // "" if the file cannot be parsed
	Requires []string          // module paths
	Replaces map[string]string // a module's path to its folder, or to "" if that is outside the repository
}

// Provides reports whether an import path lies in the module itself or in one that it requires.
func (m *GoModule) Provides(importPath string) bool {
	return inGoModule(importPath, m.Path) || slices.ContainsFunc(m.Requires, func(module string) bool { return inGoModule(importPath, module) })
}

func inGoModule(importPath, module string) bool {
	rest, ok := strings.CutPrefix(importPath, module)
	return ok && (rest == "" || rest[0] == '/')
}

// GoModuleOf returns the go.mod that governs a path, or nil. The caller must not change it.
func (g *Graph) GoModuleOf(file string) *GoModule {
	name := g.nearest(path.Dir(file), "go.mod")
	if name == "" {
		return nil
	}
	type key struct{ name string }
	return Memo(g, key{name}, func() *GoModule { return parseGoModule(name, g.settings(name)) })
}

// nearest returns the path of the file with that name in a folder or the closest one above it, or "".
func (g *Graph) nearest(folder, name string) string {
	for ; g.File(path.Join(folder, name)) == nil; folder = path.Dir(folder) {
		if folder == path.Dir(folder) {
			return ""
		}
	}
	return path.Join(folder, name)
}

// settings is text for a file that bindings depend on. Rules read no other way, or stored bindings would outlive an edit.
func (g *Graph) settings(name string) []byte {
	g.consult(name)
	return g.text(name)
}

// text returns a file's text without a byte-order mark. One that cannot be read is empty.
func (g *Graph) text(name string) []byte {
	data, _ := fs.ReadFile(g.FS(), name)
	return textio.Decode(data)
}

func parseGoModule(name string, data []byte) *GoModule {
	m := &GoModule{Folder: path.Dir(name), Replaces: map[string]string{}}
	asWritten := func(_, version string) (string, error) { return version, nil }
	parsed, err := modfile.Parse(name, data, asWritten)
	if err != nil { // perhaps a directive that is newer than the parser
		parsed, err = modfile.ParseLax(name, data, asWritten)
	}
	if err != nil || parsed.Module == nil {
		return m
	}
	m.Path = parsed.Module.Mod.Path
	for _, required := range parsed.Require {
		m.Requires = append(m.Requires, required.Mod.Path)
	}
	for _, replaced := range parsed.Replace {
		m.Replaces[replaced.Old.Path] = localFolder(m.Folder, replaced.New.Path)
	}
	return m
}

func localFolder(base, relative string) string {
	if folder := path.Join(base, relative); modfile.IsDirectoryPath(relative) && !path.IsAbs(relative) && fs.ValidPath(folder) {
		return folder
	}
	return ""
}

// A goPlace says where a module's packages are: in a folder, or outside the repository if that is "".
type goPlace struct {
	module, folder string
	current        bool // the build uses that folder, and not a released version of it
}

// placesFor lists the modules that one can import, with the longest paths first.
func (p *goPackages) placesFor(m *GoModule) []goPlace {
	return p.places.get(m.Folder, func() []goPlace {
		places := append([]goPlace{{m.Path, m.Folder, true}}, p.workspace(m)...)
		for module, folder := range m.Replaces {
			places = append(places, goPlace{module, folder, true})
		}
		for _, module := range m.Requires {
			places = append(places, goPlace{module: module, folder: p.allModules()[module]})
		}
		slices.SortStableFunc(places, func(a, b goPlace) int { return cmp.Compare(len(b.module), len(a.module)) })
		return places
	})
}

func (p *goPackages) workspace(m *GoModule) (places []goPlace) {
	name := p.g.nearest(m.Folder, "go.work")
	if name == "" {
		return nil
	}
	work, err := modfile.ParseWork(name, p.g.settings(name), nil)
	if err != nil {
		return nil
	}
	for _, use := range work.Use {
		if used := p.g.GoModuleOf(path.Join(path.Dir(name), use.Path, "go.mod")); used != nil {
			places = append(places, goPlace{used.Path, used.Folder, true})
		}
	}
	for _, replaced := range work.Replace {
		places = append(places, goPlace{replaced.Old.Path, localFolder(path.Dir(name), replaced.New.Path), true})
	}
	return places
}

// allModules gives the folder of each module in the repository, apart from test data.
func (p *goPackages) allModules() map[string]string {
	type key struct{}
	return Memo(p.g, key{}, func() map[string]string {
		folders := map[string]string{}
		for _, f := range p.g.Files() {
			if path.Base(f.Path) == "go.mod" && !strings.Contains(f.Path, "testdata/") {
				folders[p.g.GoModuleOf(f.Path).Path] = path.Dir(f.Path)
			}
		}
		return folders
	})
}

// isCurrent reports whether a file is built against the repository's own text of a package or a type.
func (p *goPackages) isCurrent(from *index.File, t Target) bool {
	declaring := from
	switch t.Status {
	case InModule:
		declaring = t.Module.Files[0]
	case Found:
		declaring = t.main().File
	}
	m, other := p.g.GoModuleOf(from.Path), p.g.GoModuleOf(declaring.Path)
	return m == nil || other == nil || other.Path == "std" ||
		slices.ContainsFunc(p.placesFor(m), func(place goPlace) bool { return place.current && place.folder == other.Folder })
}

func (p *goPackages) find(from *index.File, importPath string) Target {
	m := p.g.GoModuleOf(from.Path)
	switch {
	case importPath == "C" || importPath == "unsafe":
		return Target{Status: External}
	case strings.HasPrefix(importPath, "."):
		return existing(p.folder(path.Join(path.Dir(from.Path), importPath)).imported)
	case m == nil || m.Path == "":
		if facts.IsGoLibrary(importPath) {
			return Target{Status: External}
		}
		return Target{}
	}
	verdict := Target{Status: External}
	for _, place := range p.placesFor(m) {
		if !inGoModule(importPath, place.module) || facts.IsGoLibrary(importPath) {
			continue
		}
		if place.folder != "" {
			t := p.folder(path.Join(place.folder, importPath[len(place.module):])).imported
			if t.Status != Missing || place.current && !strings.Contains(from.Path, "testdata/") {
				return t
			}
		}
		break
	}
	roots := []string{path.Join(m.Folder, "vendor")}
	if m.Path == "std" || m.Path == "cmd" {
		roots = append(roots, strings.TrimSuffix(m.Folder, m.Path))
	}
	for _, root := range roots {
		if t := p.folder(path.Join(root, importPath)).imported; t.Status != Missing {
			return t
		}
	}
	return verdict
}

// existing turns Missing into Unknown.
func existing(t Target) Target {
	if t.Status == Missing {
		return Target{}
	}
	return t
}
