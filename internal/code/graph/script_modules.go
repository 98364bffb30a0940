package graph

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/index"
)

// scriptModules finds modules as Node, TypeScript and bundlers do. A Module's Name is the
// path of its first file; a second one holds the declarations for it.
type scriptModules struct {
	g       *Graph
	found   memo[[2]string, Target] // by folder and specifier
	configs memo[string, *tsconfig]
}

func (m *scriptModules) find(from *index.File, specifier string) Target {
	folder := path.Dir(from.Path)
	return m.found.get([2]string{folder, specifier}, func() Target {
		if strings.ContainsAny(specifier, "?!") || specifier == "" { // a bundler makes something else of the file
			return Target{}
		}
		return m.resolve(folder, specifier)
	})
}

func (m *scriptModules) resolve(folder, specifier string) Target {
	config := m.configFor(folder)
	if first, _, _ := strings.Cut(specifier, "/"); first == "." || first == ".." {
		name := path.Join(folder, specifier)
		if last := specifier[strings.LastIndex(specifier, "/")+1:]; last == "" || last == "." || last == ".." {
			name += "/"
		}
		if t := m.at(name); t.Status != Missing || !config.hasRootDirs {
			return t
		}
		return Target{}
	}
	verdict := Target{Status: External}
	if targets, key := mapped(config.paths, specifier); len(targets) > 0 {
		t := m.firstAt(cmp.Or(config.baseURL, config.pathsFolder), targets)
		if t.Status == InModule {
			return t
		} else if key[0] != '*' && !m.isDependency(folder, NodePackageName(specifier)) {
			verdict = t
		}
	}
	if IsScriptLibrary(specifier) {
		return Target{Status: External}
	}
	if config.baseURL != "" {
		if t := m.at(path.Join(config.baseURL, specifier)); t.Status == InModule {
			return t
		}
	}
	name := NodePackageName(specifier)
	if p := m.workspacePackage(folder, name); p != nil {
		return m.inPackage(p, "."+specifier[min(len(name), len(specifier)):])
	}
	if packages := m.packagesAbove(folder); len(packages) > 0 && specifier[0] == '#' {
		if targets, _ := mapped(asObject(packages[0].imports), specifier); len(targets) > 0 {
			return m.builtFrom(packages[0], targets)
		}
	}
	if verdict.Status == External && (name == "" || name[0] == '~' || name[0] == '$' || strings.HasPrefix(name, "@/")) {
		return Target{} // an alias that only a bundler's settings explain
	}
	return verdict
}

func (m *scriptModules) packagesAbove(folder string) []*NodePackage {
	return m.g.NodePackagesOf(path.Join(folder, "package.json"))
}

func (m *scriptModules) isDependency(folder, name string) bool {
	return slices.ContainsFunc(m.packagesAbove(folder), func(p *NodePackage) bool { return slices.Contains(p.Dependencies, name) })
}

// workspacePackage finds the package of the repository that a folder can import by name, or nil.
func (m *scriptModules) workspacePackage(folder, name string) *NodePackage {
	if name == "" {
		return nil
	}
	for _, above := range m.packagesAbove(folder) {
		if above.Name == name && !m.isDependency(folder, name) {
			return above
		}
		if len(above.workspaces) > 0 {
			if i := slices.IndexFunc(m.allPackages()[name], above.includes); i >= 0 {
				return m.allPackages()[name][i]
			}
		}
	}
	return nil
}

func (m *scriptModules) allPackages() map[string][]*NodePackage {
	type key struct{}
	return Memo(m.g, key{}, func() map[string][]*NodePackage {
		byName := map[string][]*NodePackage{}
		for _, f := range m.g.Files() {
			if path.Base(f.Path) == "package.json" {
				p := m.g.NodePackagesOf(f.Path)[0]
				byName[p.Name] = append(byName[p.Name], p)
			}
		}
		return byName
	})
}

func (m *scriptModules) inPackage(p *NodePackage, subpath string) Target {
	targets, key := mapped(asObject(p.exports), subpath)
	if key == "" && subpath == "." {
		if targets = stringsIn(p.exports); len(targets) == 0 {
			targets = slices.Concat(p.entries, []string{"index", "src/index"})
		}
	} else if key == "" {
		targets = []string{subpath, "src/" + subpath}
	}
	return m.builtFrom(p, targets)
}

// builtFrom finds one of a package's files or, failing that, the source that a build would make it from.
func (m *scriptModules) builtFrom(p *NodePackage, targets []string) Target {
	var sources []string
	for _, target := range targets {
		rest := path.Clean(target)
		for first, after, _ := strings.Cut(rest, "/"); outputFolders()[first]; first, after, _ = strings.Cut(rest, "/") {
			rest = after
			sources = append(sources, "src/"+strings.TrimSuffix(strings.TrimSuffix(rest, path.Ext(rest)), ".d"))
		}
	}
	return existing(m.firstAt(p.Folder, slices.Concat(targets, sources)))
}

var outputFolders = wordSet("dist build lib out es esm cjs types")

func (m *scriptModules) firstAt(folder string, names []string) Target {
	verdict := Target{Status: Missing}
	for _, name := range names {
		if t := m.at(path.Join(folder, name)); t.Status == InModule {
			return t
		} else if t.Status == Unknown {
			verdict = t
		}
	}
	return verdict
}

// at finds the module that a path names, with or without its extension. A final slash allows only a folder.
func (m *scriptModules) at(name string) Target {
	name, onlyFolder := strings.CutSuffix(name, "/")
	if !fs.ValidPath(name) {
		return Target{}
	}
	var candidates []string
	if !onlyFolder {
		candidates = append(candidates, name)
	}
	if m.g.File(path.Join(name, "package.json")) != nil {
		for _, entry := range m.packagesAbove(name)[0].entries {
			candidates = append(candidates, path.Join(name, entry), path.Join(name, entry, "index"))
		}
	}
	for _, candidate := range append(candidates, path.Join(name, "index")) {
		if files := m.filesFor(candidate); len(files) > 0 {
			if files[0].Language == nil || files[0].Language.Family != "script" {
				return Target{}
			}
			return inModule(&Module{Name: files[0].Path, Files: files})
		}
	}
	if m.mayExist(name) {
		return Target{}
	}
	return Target{Status: Missing}
}

func (m *scriptModules) filesFor(name string) (files []*index.File) {
	code, declarations := []string{"", ".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts"}, ".d.ts"
	switch extension := path.Ext(name); extension {
	case ".js", ".jsx":
		name, code = strings.TrimSuffix(name, extension), []string{".ts", ".tsx", extension, ".jsx"}
	case ".mjs", ".cjs":
		typed := strings.Replace(extension, "j", "t", 1)
		name, code, declarations = strings.TrimSuffix(name, extension), []string{typed, extension}, ".d"+typed
	}
	if i := slices.IndexFunc(code, func(extension string) bool { return m.g.File(name+extension) != nil }); i >= 0 {
		files = append(files, m.g.File(name+code[i]))
	}
	if f := m.g.File(name + declarations); f != nil {
		files = append(files, f)
	}
	return files
}

func isDeclarationFile(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, path.Ext(name)), ".d")
}

// mayExist reports whether a module with no file may still load: it has another extension, or a build or a link supplies it.
func (m *scriptModules) mayExist(name string) bool {
	for suffix := range strings.FieldsSeq(".json .node .vue .svelte .coffee .wasm .mdx .ios.js .ios.ts .ios.tsx .native.js .native.ts .native.tsx .web.js .web.ts .web.tsx") {
		if m.g.File(name+suffix) != nil || m.g.File(path.Join(name, "index")+suffix) != nil {
			return true
		}
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "node_modules" || part == "dist" || part == "$types" || part == "+types" {
			return true
		}
	}
	return m.g.isUnseen(name, ".js", ".ts", ".json")
}
