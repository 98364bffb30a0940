package main

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// A tree is a commit's source files, read just well enough to put in faults that are real.
type tree struct {
	files    map[string]*source
	list     []*source
	goModule string
}

type source struct {
	path, text string
	module     string // dotted in Python, and the path without its extension in TypeScript
	root       syntax.Node
	packageEnd int
	calls      []syntax.Node // of bare names
	imports    []syntax.Node // the modules' names, in statements at the top level
	functions  []*function   // at the top level
	declared   map[string]int
}

type function struct {
	name       string
	whole      syntax.Node
	parameters int
	takesAny   bool // it is variadic or decorated
}

// parsed keeps each version of a file, since neighbouring commits share most of them.
var parsed = map[[2]string]*source{}

func isSource(name string) bool {
	return slices.Contains([]string{".py", ".go", ".ts", ".tsx"}, path.Ext(name)) && !strings.HasSuffix(name, ".d.ts") && !strings.Contains(name, "testdata/")
}

func readTree(files fs.FS) (*tree, error) {
	goMod, _ := fs.ReadFile(files, "go.mod") // most repositories have none
	t := &tree{files: map[string]*source{}, goModule: modfile.ModulePath(goMod)}
	return t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !isSource(name) {
			return err
		}
		text, err := fs.ReadFile(files, name)
		key := [2]string{name, string(text)}
		if err == nil && parsed[key] == nil {
			parsed[key], err = readSource(files, name, text)
		}
		if err == nil && !parsed[key].root.HasError() {
			t.files[name], t.list = parsed[key], append(t.list, parsed[key])
		}
		return err
	})
}

func readSource(files fs.FS, name string, text []byte) (*source, error) {
	syntaxTree, err := syntax.Parse(syntax.LanguageOf(name), text)
	if err != nil {
		return nil, err
	}
	f := &source{path: name, text: string(text), root: syntaxTree.Root(), module: strings.TrimSuffix(name, path.Ext(name)), declared: map[string]int{}}
	if path.Ext(name) == ".py" {
		top := path.Dir(name)
		for _, err := fs.Stat(files, top+"/__init__.py"); err == nil; _, err = fs.Stat(files, top+"/__init__.py") {
			top = path.Dir(top)
		}
		f.module = strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(f.module, top+"/"), "/__init__"), "/", ".")
	}
	for n := range f.root.Preorder() {
		parent := n.Parent()
		switch kind := n.Kind(); {
		case kind == "package_clause":
			f.packageEnd = n.End()
		case (kind == "call" || kind == "call_expression") && n.Child("function").Kind() == "identifier":
			f.calls = append(f.calls, n)
		case parent.Kind() == "import_spec" && n.Field() == "path",
			parent.Parent() == f.root && (n.Field() == "module_name" || n.Field() == "source" || parent.Kind() == "import_statement" && kind == "dotted_name"):
			f.imports = append(f.imports, n)
		case kind == "identifier" && (n.Field() == "name" && parent.Kind() != "keyword_argument" || n.Field() == "left" || n.Field() == "pattern" ||
			parent.Field() == "left" || strings.Contains(parent.Kind(), "pattern") || strings.Contains(parent.Kind(), "parameter") || parent.Field() == "name"):
			f.declared[string(n.Text())]++
			f.addFunction(n)
		}
	}
	return f, nil
}

func (f *source) addFunction(name syntax.Node) {
	node, whole := name.Parent(), name.Parent()
	if node.Kind() == "variable_declarator" && node.Child("value").Kind() == "arrow_function" {
		node, whole = node.Child("value"), node.Parent()
	} else if node.Kind() != "function_definition" && node.Kind() != "function_declaration" {
		return
	}
	if outer := whole.Parent(); outer.Kind() == "export_statement" || outer.Kind() == "decorated_definition" {
		whole = outer
	}
	parameters := string(node.Child("parameters").Text())
	if whole.Parent() == f.root && name.Field() == "name" {
		f.functions = append(f.functions, &function{
			name: string(name.Text()), whole: whole, parameters: strings.Count(parameters, ",") + 1,
			takesAny: whole.Kind() == "decorated_definition" || strings.Contains(parameters, "...") || path.Ext(f.path) == ".py" && strings.Contains(parameters, "*"),
		})
	}
}

// callee is the function that a call surely means: the name is declared once in its file, as that function or as an import of it.
func (t *tree) callee(f *source, call syntax.Node) *function {
	name := string(call.Child("function").Text())
	for _, home := range t.list {
		if home.declared[name] != 1 {
			continue
		}
		i := slices.IndexFunc(home.functions, func(function *function) bool { return function.name == name })
		samePackage := path.Ext(f.path) == ".go" && path.Dir(f.path) == path.Dir(home.path) && f.declared[name] == 0
		if i >= 0 && (home == f || samePackage || f.declared[name] == 1 && slices.ContainsFunc(t.importsOf(f, home), func(module syntax.Node) bool {
			return strings.Contains(string(module.Parent().Text()), name)
		})) {
			return home.functions[i]
		}
	}
	return nil
}

// imports reports whether loading one file loads another.
func (t *tree) imports(user, used *source) bool {
	return slices.ContainsFunc(t.importsOf(user, used), func(module syntax.Node) bool {
		statement := string(module.Parent().Text())
		return !strings.HasPrefix(statement, "import type") && !strings.HasPrefix(statement, "export type")
	})
}

func (t *tree) importsOf(user, used *source) []syntax.Node {
	return slices.DeleteFunc(slices.Clone(user.imports), func(module syntax.Node) bool {
		name := strings.Trim(string(module.Text()), `"'`)
		switch path.Ext(user.path) {
		case ".py":
			if strings.HasPrefix(name, ".") {
				return path.Join(path.Dir(user.path), name[1:])+".py" != used.path
			}
			return name != used.module || !strings.Contains(name, ".")
		case ".go":
			return name != path.Join(t.goModule, path.Dir(used.path))
		}
		target := path.Join(path.Dir(user.path), name)
		return !strings.HasPrefix(name, ".") || target != used.module && target+"/index" != used.module
	})
}
