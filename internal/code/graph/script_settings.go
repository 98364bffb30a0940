package graph

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// NodePackage is a package.json file.
type NodePackage struct {
	Folder, Name string
	Dependencies []string // of every kind, sorted
	Broken       bool     // it could not be parsed

	entries          []string // source, module, main and types
	exports, imports any
	workspaces       []string // patterns, below the repository's root
}

// NodePackagesOf lists the package.json files that govern a path, the nearest first. The caller must not change them.
func (g *Graph) NodePackagesOf(file string) (packages []*NodePackage) {
	for folder := path.Dir(file); ; folder = path.Dir(folder) {
		if name := path.Join(folder, "package.json"); g.File(name) != nil {
			type key struct{ name string }
			p := Memo(g, key{name}, func() *NodePackage { return g.readNodePackage(name) })
			packages = append(packages, p)
		}
		if folder == path.Dir(folder) {
			return packages
		}
	}
}

// jsonObject reads a file of JSON with comments. It is nil if the file holds no object.
func (g *Graph) jsonObject(name string) (object map[string]any) {
	if textio.UnmarshalJSONC(g.settings(name), &object) != nil {
		return nil
	}
	return object
}

func asObject(value any) map[string]any {
	object, _ := value.(map[string]any)
	return object
}

// stringsIn lists the strings in a JSON value at any depth, in a fixed order.
func stringsIn(value any) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, element := range value {
			all = append(all, stringsIn(element)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			all = append(all, stringsIn(value[key])...)
		}
	}
	return all
}

func (g *Graph) readNodePackage(name string) *NodePackage {
	fields := g.jsonObject(name)
	p := &NodePackage{Folder: path.Dir(name), Broken: fields == nil, exports: fields["exports"], imports: fields["imports"]}
	p.Name, _ = fields["name"].(string)
	p.entries = stringsIn([]any{fields["source"], fields["main"], fields["module"], fields["types"]})
	patterns := stringsIn(fields["workspaces"])
	for _, kind := range []string{"dependencies", "devDependencies", "peerDependencies", "optionalDependencies"} {
		for dependency, version := range asObject(fields[kind]) {
			p.Dependencies = append(p.Dependencies, dependency)
			text, _ := version.(string)
			if protocol, folder, _ := strings.Cut(text, ":"); protocol == "file" || protocol == "link" {
				patterns = append(patterns, folder)
			}
		}
	}
	slices.Sort(p.Dependencies)
	p.Dependencies = slices.Compact(p.Dependencies)
	var pnpm struct{ Packages []string }
	if yaml.Unmarshal(g.settings(path.Join(p.Folder, "pnpm-workspace.yaml")), &pnpm) == nil {
		patterns = append(patterns, pnpm.Packages...)
	}
	for _, pattern := range append(patterns, stringsIn(g.jsonObject(path.Join(p.Folder, "lerna.json"))["packages"])...) {
		p.workspaces = append(p.workspaces, path.Join(p.Folder, pattern))
	}
	return p
}

func (p *NodePackage) includes(other *NodePackage) bool {
	return slices.ContainsFunc(p.workspaces, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, other.Folder) })
}

// tsconfig is what a tsconfig.json or a jsconfig.json says about modules, with those that it extends.
type tsconfig struct {
	baseURL     string // a folder, or ""
	paths       map[string]any
	pathsFolder string
	hasRootDirs bool
}

func (m *scriptModules) configFor(folder string) *tsconfig {
	name := m.g.nearest(folder, "tsconfig.json")
	if other := m.g.nearest(folder, "jsconfig.json"); len(other) > len(name) {
		name = other
	}
	return m.configs.get(name, func() *tsconfig {
		config := &tsconfig{}
		m.readConfig(config, name, map[string]bool{"": true})
		return config
	})
}

func (m *scriptModules) readConfig(config *tsconfig, name string, seen map[string]bool) {
	if seen[name] {
		return
	}
	seen[name] = true
	fields, folder := m.g.jsonObject(name), path.Dir(name)
	for _, base := range stringsIn(fields["extends"]) {
		m.readConfig(config, m.configAt(folder, base), seen)
	}
	options := asObject(fields["compilerOptions"])
	if baseURL, ok := options["baseUrl"].(string); ok {
		config.baseURL = path.Join(folder, baseURL)
	}
	if paths := asObject(options["paths"]); paths != nil {
		config.paths, config.pathsFolder = paths, folder
	}
	config.hasRootDirs = config.hasRootDirs || options["rootDirs"] != nil
	for _, reference := range stringsIn(fields["references"]) { // some projects keep their options in a sibling
		if sibling := path.Join(folder, reference); config.paths == nil && path.Dir(sibling) == folder && m.g.File(sibling) != nil {
			m.readConfig(config, sibling, seen)
		}
	}
}

func (m *scriptModules) configAt(folder, specifier string) string {
	base := path.Join(folder, specifier)
	if p := m.workspacePackage(folder, NodePackageName(specifier)); p != nil {
		base = path.Join(p.Folder, specifier[min(len(p.Name), len(specifier)):])
	}
	for _, name := range []string{base, base + ".json", path.Join(base, "tsconfig.json")} {
		if m.g.File(name) != nil {
			return name
		}
	}
	return ""
}

// mapped looks a name up in a table whose keys may hold one *, as paths, exports and imports do.
func mapped(table map[string]any, name string) (targets []string, key string) {
	if exact, ok := table[name]; ok {
		return stringsIn(exact), name
	}
	for _, pattern := range slices.Sorted(maps.Keys(table)) {
		prefix, suffix, wild := strings.Cut(pattern, "*")
		rest, starts := strings.CutPrefix(name, prefix)
		if middle, ends := strings.CutSuffix(rest, suffix); wild && starts && ends && len(prefix) >= strings.Index(key, "*") {
			targets, key = stringsIn(table[pattern]), pattern
			for i := range targets {
				targets[i] = strings.ReplaceAll(targets[i], "*", middle)
			}
		}
	}
	return targets, key
}
