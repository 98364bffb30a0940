package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// A fault is one way to break a commit. Faults are found in the syntax trees alone, with
// no help from the resolver under test, and each place that fits has the same chance.
type fault struct {
	name   string
	checks []string // those that may catch it
	edits  func(t *tree, f *source) []edit
}

var faults = []fault{
	{"invented helper", []string{"dangling_references"}, inventHelper},
	{"misspelt import", []string{"undeclared_imports"}, misspellImport},
	{"removed function still called", []string{"dangling_references", "dangling_callers"}, removeFunction},
	{"wrong argument count", []string{"arity"}, addArguments},
	{"new cycle", []string{"cycle_delta"}, closeCycle},
	{"broken indentation or brace", []string{"syntax"}, breakSyntax},
}

type edit struct {
	file       *source
	start, end int
	text       string
}

func (b *bench) injectAll(commit string, random *rand.Rand, judge func(fault, []byte) error) error {
	out, err := git.Run(b.ctx, b.clone, "diff", "--no-ext-diff", "--name-only", "-z", "--diff-filter=AM", commit+"^", commit)
	changed := slices.DeleteFunc(strings.Split(string(out), "\x00"), func(name string) bool { return !isSource(name) })
	if err != nil || len(changed) == 0 {
		return err
	}
	repo, err := git.Open(b.ctx, b.clone)
	if err != nil {
		return err
	}
	files, err := repo.Snapshot(b.ctx, commit)
	if err != nil {
		return err
	}
	defer files.Close()
	t, err := readTree(files)
	if err != nil {
		return err
	}
	for _, f := range faults {
		var edits []edit
		for _, name := range changed {
			if t.files[name] != nil {
				edits = append(edits, f.edits(t, t.files[name])...)
			}
		}
		if len(edits) == 0 {
			continue
		}
		e := edits[random.IntN(len(edits))]
		blob := func(text string) *candidates.Blob {
			return &candidates.Blob{Content: []byte(text), Mode: fs.FileMode(0o644)}
		}
		change := candidates.Change{Files: []candidates.File{{Path: e.file.path, Old: blob(e.file.text), New: blob(e.file.text[:e.start] + e.text + e.file.text[e.end:])}}}
		if err := judge(f, []byte(change.Diff())); err != nil {
			return err
		}
	}
	return nil
}

func inventHelper(_ *tree, f *source) (edits []edit) {
	for _, call := range f.calls {
		edits = append(edits, edit{f, call.Child("function").End(), call.Child("function").End(), "Safely"})
	}
	return edits
}

// misspellImport swaps two letters in the last word of a module's name.
func misspellImport(_ *tree, f *source) (edits []edit) {
	for _, module := range f.imports {
		name := strings.TrimRight(string(module.Text()), `"'`)
		if at := strings.LastIndexAny(name, `./:"'`) + 2; at+2 <= len(name) && name[at] != name[at+1] && name != "__future__" {
			edits = append(edits, edit{f, module.Start() + at, module.Start() + at + 2, string([]byte{name[at+1], name[at]})})
		}
	}
	return edits
}

func removeFunction(t *tree, f *source) (edits []edit) {
	for _, function := range f.functions {
		calls := func(user *source) bool {
			return slices.ContainsFunc(user.calls, func(call syntax.Node) bool { return !function.whole.Contains(call) && t.callee(user, call) == function })
		}
		if slices.ContainsFunc(t.list, calls) {
			edits = append(edits, edit{f, function.whole.Start(), function.whole.End(), ""})
		}
	}
	return edits
}

// addArguments gives a call one argument more than its function has parameters.
func addArguments(t *tree, f *source) (edits []edit) {
	for _, call := range f.calls {
		function, arguments := t.callee(f, call), call.Child("arguments")
		if function == nil || function.takesAny || arguments.Kind() == "generator_expression" || !strings.HasPrefix(string(arguments.Text()), "(") {
			continue
		}
		given := 0
		for argument := range arguments.Children() {
			if argument.IsNamed() && !argument.IsExtra() {
				given++
			}
		}
		edits = append(edits, edit{f, arguments.Start() + 1, arguments.Start() + 1, strings.Repeat("0, ", max(function.parameters-given, 0)+1)})
	}
	return edits
}

// closeCycle takes an import from or to the changed file, and adds one in the other direction.
func closeCycle(t *tree, f *source) (edits []edit) {
	for _, other := range t.list {
		for _, ends := range [][2]*source{{f, other}, {other, f}} {
			if user, used := ends[0], ends[1]; t.imports(user, used) && !t.imports(used, user) && canImport(used, user) {
				edits = append(edits, edit{used, len(used.text), len(used.text), "\n" + t.importOf(used, user) + "\n"})
				if last := &edits[len(edits)-1]; path.Ext(used.path) == ".go" {
					last.start, last.end = used.packageEnd, used.packageEnd
				}
			}
		}
	}
	return edits
}

// canImport leaves out the imports that would fail for another reason than a cycle: of tests and scripts.
func canImport(from, to *source) bool {
	if path.Ext(to.path) == ".py" {
		return strings.Split(from.module, ".")[0] == strings.Split(to.module, ".")[0]
	}
	return !strings.HasSuffix(from.path, "_test.go") && !strings.HasSuffix(to.path, "_test.go")
}

// breakSyntax indents a Python statement by one more space. In the other languages it drops a function's last brace.
func breakSyntax(_ *tree, f *source) (edits []edit) {
	for n := range f.root.Preorder() {
		if path.Ext(f.path) != ".py" {
			if (n.Kind() == "block" || n.Kind() == "statement_block") && n.Field() == "body" {
				edits = append(edits, edit{f, n.End() - 1, n.End(), ""})
			}
		} else if next := n.NextSibling(); n.Parent().Kind() == "block" && !n.IsExtra() && next.IsNamed() && !next.IsExtra() && strings.Contains(f.text[n.End():next.Start()], "\n") {
			edits = append(edits, edit{f, next.Start(), next.Start(), " "})
		}
	}
	return edits
}

// importOf is the statement with which one file would import another.
func (t *tree) importOf(from, to *source) string {
	switch path.Ext(to.path) {
	case ".py":
		return "import " + to.module
	case ".go":
		return fmt.Sprintf("import _ %q", path.Join(t.goModule, path.Dir(to.path)))
	}
	return fmt.Sprintf("import './%s%s'", strings.Repeat("../", strings.Count(from.path, "/")), to.module)
}
