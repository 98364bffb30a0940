package lint

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// distributions names the well-known packages that are imported under quite another name.
const distributions = `pil=pillow cv2=opencv sklearn=scikit_learn skimage=scikit_image bs4=beautifulsoup4 attr=attrs pkg_resources=setuptools
	crypto=pycryptodome cryptodome=pycryptodomex google=protobuf grpc=grpcio mysqldb=mysqlclient fitz=pymupdf dns=dnspython git=gitpython
	rest_framework=djangorestframework mpl_toolkits=matplotlib pylab=matplotlib bson=pymongo win32api=pywin32 py=pytest`

// pythonDeclares looks in the manifests of a file's folder and those above it, and in the root's folders of requirements.
// It returns the nearest that lists anything, or "".
func (p *pass) pythonDeclares(g *graph.Graph, f *index.File, top string) (manifest string, declared bool) {
	top = strings.Trim(strings.ToLower(top), "_")
	manifests := share(p, "python manifests", func() []*index.File {
		return slices.DeleteFunc(slices.Clone(g.Files()), func(f *index.File) bool { return !isPythonManifest(f.Path) })
	})
	for _, other := range manifests {
		folder := path.Dir(other.Path)
		if path.Ext(other.Path) != ".txt" && path.Ext(other.Path) != ".in" && folder != "." && !strings.HasPrefix(f.Path, folder+"/") {
			continue
		}
		names := share(p, "requirements of "+other.Path, func() []string {
			names := requirementsIn(other)
			for _, included := range includedBy(g, other) {
				names = append(names, requirementsIn(included)...)
			}
			return names
		})
		if len(names) > 0 && (manifest == "" || strings.HasPrefix(f.Path, folder+"/") || other.Path == "pyproject.toml" && !strings.HasPrefix(f.Path, path.Dir(manifest)+"/")) {
			manifest = other.Path
		}
		declared = declared || slices.ContainsFunc(names, func(name string) bool { return provides(name, top) })
	}
	return manifest, declared || says(g, f, "# /// script")
}

// includedBy lists the files that a requirements file takes in with -r, at any depth.
func includedBy(g *graph.Graph, f *index.File) []*index.File {
	files := []*index.File{f}
	for i := 0; i < len(files); i++ {
		source, _ := files[i].Source() // the snapshot remembers a failure
		for line := range strings.Lines(string(source)) {
			if words := strings.Fields(line); len(words) > 1 && (words[0] == "-r" || words[0] == "--requirement") {
				if next := g.File(path.Join(path.Dir(files[i].Path), words[1])); next != nil && !slices.Contains(files, next) {
					files = append(files, next)
				}
			}
		}
	}
	return files[1:]
}

// mayBeOnPath reports whether the repository has a module in a folder that is no package, and so may be put on the path.
func (p *pass) mayBeOnPath(g *graph.Graph, module string) bool {
	byPart := share(p, "python files by the parts of their paths", func() map[string][]*index.File {
		files := map[string][]*index.File{}
		for _, f := range g.Code() {
			if stem, isPython := strings.CutSuffix(f.Path, ".py"); isPython {
				for part := range strings.SplitSeq(stem, "/") {
					files[part] = append(files[part], f)
				}
			}
		}
		return files
	})
	name := "/" + strings.ReplaceAll(module, ".", "/")
	return slices.ContainsFunc(byPart[path.Base(name)], func(f *index.File) bool {
		stem := strings.TrimSuffix(f.Path, ".py")
		root, _, found := strings.Cut(stem+"/", name+"/")
		isModule := stem == root+name || stem == root+name+"/__init__" || strings.Contains(module, ".")
		return found && isModule && !isForeign(f.Path) && g.File(root+"/__init__.py") == nil
	})
}

func isPythonManifest(name string) bool {
	base, extension := path.Base(name), path.Ext(name)
	return slices.Contains([]string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "Pipfile", "environment.yml", "environment.yaml", "uv.lock", "poetry.lock", "pdm.lock"}, base) ||
		(extension == ".txt" || extension == ".in") && strings.Contains(name, "requirements")
}

// requirementsIn lists the names that a manifest may mean as packages. Where the format is code, that is every word.
func requirementsIn(f *index.File) (names []string) {
	source, _ := f.Source() // the snapshot remembers a failure
	words := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
		})
	}
	var collect func(value any, listed bool)
	collect = func(value any, listed bool) {
		switch value := value.(type) {
		case map[string]any:
			for key, inner := range value {
				if listed {
					names = append(names, words(key)...)
				}
				collect(inner, listed || strings.Contains(key, "dependenc") || key == "requires" || key == "deps" || key == "name" || strings.HasSuffix(key, "packages"))
			}
		case []any:
			for _, inner := range value {
				collect(inner, listed)
			}
		case string:
			if first := words(value); listed && len(first) > 0 {
				names = append(names, first[0])
			}
		}
	}
	var table map[string]any
	if extension := path.Ext(f.Path); (extension == ".toml" || extension == ".lock" || extension == "") && toml.Unmarshal(source, &table) == nil {
		collect(table, false)
		return names
	}
	for line := range strings.Lines(string(source)) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			names = append(names, words(line)...)
		}
	}
	return names
}

// provides reports whether a distribution is likely to hold a top-level module, as PyYAML does yaml.
func provides(distribution, top string) bool {
	distribution = strings.NewReplacer("-", "_", ".", "_").Replace(distribution)
	for pair := range strings.FieldsSeq(distributions) {
		if known, ok := strings.CutPrefix(pair, top+"="); ok && strings.HasPrefix(distribution, known) {
			return true
		}
	}
	joined, module := strings.ReplaceAll(distribution, "_", ""), strings.ReplaceAll(top, "_", "")
	return strings.Contains("_"+distribution+"_", "_"+top+"_") || slices.Contains([]string{module, "py" + module, module + "py", module + "python"}, joined)
}
