package graph

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// atTopLevel finds the top-level symbols of a name in those files of a family that fit.
func atTopLevel(w *walk, from *index.File, name string, fits func(*index.File) bool) Target {
	return found(slices.DeleteFunc(slices.Clone(w.g.Named(name)), func(s Symbol) bool {
		return s.Facts().Parent != facts.Top || s.File.Language.Family != from.Language.Family || !fits(s.File)
	}))
}

// phpRules find a name by its namespace, wherever its file lies. A bare name is never a member.
type phpRules struct{ plainRules }

func (p phpRules) imported(w *walk, from *index.File, imported *facts.Import) Target {
	if imported.Name == "" {
		file := *imported
		if at := strings.IndexAny(file.Module, `"'`); at >= 0 && strings.HasPrefix(file.Module, "__DIR__") {
			file.Module = "." + file.Module[at+1:]
		}
		return p.plainRules.imported(w, from, &file)
	}
	return atTopLevel(w, from, imported.Name, func(f *index.File) bool { return f.Facts().Package == imported.Module })
}

func (phpRules) free(w *walk, from *index.File, ref *facts.Ref) Target {
	t := atTopLevel(w, from, ref.Name, func(f *index.File) bool { return f.Facts().Package == from.Facts().Package })
	if len(t.Symbols) > 1 { // separate programs, or one of them is chosen at run time
		return Target{}
	}
	return t
}

// luaRules keep a bare name from meaning a field of a table.
type luaRules struct{ plainRules }

func (l luaRules) free(w *walk, from *index.File, ref *facts.Ref) Target {
	t := l.plainRules.free(w, from, ref)
	if t.Status == Found && (t.main().Facts().Qualified != ref.Name || !t.main().Facts().Traits.Has(facts.Exported)) {
		return Target{}
	}
	return t
}

// hclRules take a folder for a module.
type hclRules struct{ plainRules }

func (hclRules) imported(w *walk, from *index.File, imported *facts.Import) Target {
	module := &Module{Name: path.Join(path.Dir(from.Path), imported.Module)}
	for _, f := range w.g.Under(module.Name) {
		if path.Dir(f.Path) == module.Name && path.Ext(f.Path) == ".tf" {
			module.Files = append(module.Files, f)
		}
	}
	if len(module.Files) == 0 || !strings.HasPrefix(imported.Module, ".") {
		return Target{}
	}
	return inModule(module)
}

func (hclRules) free(w *walk, from *index.File, ref *facts.Ref) Target {
	return atTopLevel(w, from, ref.Name, func(f *index.File) bool { return path.Dir(f.Path) == path.Dir(from.Path) })
}

// linkRules follow a document's links as a browser would.
type linkRules struct{ plainRules }

func (linkRules) imported(w *walk, from *index.File, imported *facts.Import) Target {
	link, err := url.Parse(imported.Module)
	if err != nil || link.Scheme != "" || link.Host != "" || link.Path == "" {
		return Target{}
	}
	name := path.Join(path.Dir(from.Path), link.Path)
	if path.IsAbs(link.Path) {
		name = path.Clean(link.Path)[1:]
	}
	if f := w.g.File(name); f != nil {
		return inModule(&Module{Name: f.Path, Files: []*index.File{f}})
	}
	return Target{}
}
