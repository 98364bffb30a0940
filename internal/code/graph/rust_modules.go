package graph

import (
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// A rustPackage is what a Cargo.toml says.
type rustPackage struct {
	Package      struct{ Name string }
	Lib          struct{ Name, Path string }
	Dependencies map[string]any
	Development  map[string]any `toml:"dev-dependencies"`

	library *index.File
}

// rustPackages reads the repository's manifests, by folder. One that cannot be read names no crate.
func rustPackages(g *Graph) map[string]*rustPackage {
	packages := map[string]*rustPackage{}
	for _, f := range g.Files() {
		if path.Base(f.Path) != "Cargo.toml" {
			continue
		}
		p := &rustPackage{Lib: struct{ Name, Path string }{Path: "src/lib.rs"}}
		if toml.Unmarshal(g.settings(f.Path), p) == nil {
			p.library = g.File(path.Join(path.Dir(f.Path), p.Lib.Path))
		}
		if p.Lib.Name == "" {
			p.Lib.Name = strings.ReplaceAll(p.Package.Name, "-", "_")
		}
		packages[path.Dir(f.Path)] = p
	}
	return packages
}

func (r *rustRules) packageFolder(f *index.File) string {
	return nearestAbove(f.Path, func(folder string) bool { return r.packages[folder] != nil })
}

// crateNamed finds a library by the name that a file's package has for it.
func (r *rustRules) crateNamed(from *index.File, name string) Target {
	folder := r.packageFolder(from)
	own := r.packages[folder]
	if own != nil && own.Lib.Name == name && own.library != nil {
		return r.module(Symbol{own.library, facts.Top})
	}
	declared := name == "std" || name == "core" || name == "alloc"
	if own != nil {
		for _, key := range []string{name, strings.ReplaceAll(name, "_", "-")} {
			for _, dependency := range []any{own.Dependencies[key], own.Development[key]} {
				details, _ := dependency.(map[string]any)
				if at, ok := details["path"].(string); ok {
					if p := r.packages[path.Join(folder, at)]; p != nil && p.library != nil {
						return r.module(Symbol{p.library, facts.Top})
					}
				}
				declared = declared || dependency != nil
			}
		}
	}
	switch libraries := r.libraries[name]; {
	case len(libraries) == 1:
		return r.module(Symbol{libraries[0], facts.Top})
	case declared && len(libraries) == 0:
		return Target{Status: External}
	}
	return Target{}
}

// module is the target for a file's top level or a mod block.
func (r *rustRules) module(s Symbol) Target {
	m := &Module{Name: s.File.Path, Files: []*index.File{s.File}}
	if !s.IsTop() {
		m.Name += "::" + s.Facts().Qualified
	}
	r.modules.LoadOrStore(m.Name, s)
	return inModule(m)
}

func (r *rustRules) symbolOf(m *Module) Symbol {
	if s, ok := r.modules.Load(m.Name); ok {
		return s.(Symbol)
	}
	return Symbol{m.Files[0], facts.Top}
}

// rustModuleFile finds the file of a `mod name;`.
func rustModuleFile(g *Graph, from *index.File, mod *facts.Import) *index.File {
	inline := ""
	if mod.Within != facts.Top {
		inline = strings.ReplaceAll(from.Facts().Symbols[mod.Within].Qualified, ".", "/")
	}
	folders := []string{strings.TrimSuffix(from.Path, ".rs"), path.Dir(from.Path)}
	if base := path.Base(from.Path); base == "mod.rs" || base == "lib.rs" || base == "main.rs" || mod.Module != mod.Alias && inline == "" {
		folders = folders[1:]
	}
	for _, folder := range folders {
		for _, ending := range []string{".rs", "/mod.rs", ""} {
			if f := g.File(path.Join(folder, inline, mod.Module+ending)); f != nil && f != from && f.Language == from.Language {
				return f
			}
		}
	}
	return nil
}

// declarer finds the module that has a `mod` for a file. It reads the conventional places first.
func (r *rustRules) declarer(g *Graph, f *index.File) Symbol {
	type key struct{ f *index.File }
	return Memo(g, key{f}, func() Symbol {
		name, top := strings.TrimSuffix(path.Base(f.Path), ".rs"), r.packageFolder(f)
		switch name {
		case "lib", "main":
			return Symbol{}
		case "mod":
			name = path.Base(path.Dir(f.Path))
		}
		var near []*index.File
		for folder := path.Dir(f.Path); ; folder = path.Dir(folder) {
			near = append(near, g.File(folder+".rs"), g.File(path.Join(folder, "mod.rs")), g.File(path.Join(folder, "lib.rs")), g.File(path.Join(folder, "main.rs")))
			if folder == top {
				break
			}
		}
		if s := rustDeclarerAmong(g, near, f); s.File != nil {
			return s
		}
		inPackage := slices.DeleteFunc(slices.Clone(g.Mentioning(name)), func(other *index.File) bool { return r.packageFolder(other) != top })
		return rustDeclarerAmong(g, inPackage, f)
	})
}

func rustDeclarerAmong(g *Graph, candidates []*index.File, f *index.File) Symbol {
	for _, candidate := range candidates {
		if candidate == nil || candidate.Language != f.Language {
			continue
		}
		for i := range candidate.Facts().Imports {
			if mod := &candidate.Facts().Imports[i]; mod.Form == "mod" && rustModuleFile(g, candidate, mod) == f {
				return Symbol{candidate, mod.Within}
			}
		}
	}
	return Symbol{}
}

func isRustModule(s Symbol) bool {
	return s.IsTop() || s.Facts().Kind == facts.Module && !s.Facts().Traits.Has(facts.Partial)
}

// ancestry lists the module around s, and those around that, up to the crate's root.
func (r *rustRules) ancestry(g *Graph, s Symbol) (modules []Symbol) {
	for s.File != nil && !slices.Contains(modules, s) {
		if isRustModule(s) {
			modules = append(modules, s)
		}
		if s.IsTop() {
			s = r.declarer(g, s.File)
		} else {
			s = s.Parent()
		}
	}
	return modules
}
