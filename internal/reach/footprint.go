package reach

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"strings"
	"sync"

	"golang.org/x/mod/module"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// A Footprint is what a test must touch to notice a change. For each file it has the first lines, at the base, of the
// functions whose bodies change. A file without any counts as a whole.
type Footprint map[string][]int

// outline splits a file into its outermost functions' bodies and the rest, which runs at load.
type outline struct {
	rest      string
	functions []function
	imports   map[string]string // the paths of those that rest leaves out, by the name that they bind
}

// rebinds reports whether a name now stands for another package, which changes bodies without an edit to them.
func (o *outline) rebinds(old *outline) bool {
	for name, now := range o.imports {
		if before, known := old.imports[name]; known && before != now {
			return true
		}
	}
	return false
}

type function struct {
	line int
	body string
}

// A Surveyor works out the footprints of changes to one base. It is safe for concurrent use.
type Surveyor struct {
	base sync.Map // path to func() *outline
}

// Footprint is nil for a change that any test may notice.
func (s *Surveyor) Footprint(files []File) Footprint {
	footprint := Footprint{}
	for _, f := range files {
		l := languageOf(f.Path)
		switch {
		case f.Old == nil || f.New == nil || l == nil && f.Code:
			return nil
		case l == nil || l.outline == nil:
			footprint[f.Path] = nil
			continue
		}
		known, _ := s.base.LoadOrStore(f.Path, sync.OnceValue(func() *outline { return l.outline(f.Path, f.Old) }))
		old, now := known.(func() *outline)(), l.outline(f.Path, f.New)
		if old == nil || now == nil || old.rest != now.rest || now.rebinds(old) {
			return nil
		}
		footprint[f.Path] = []int{}
		for i, before := range old.functions {
			if before.body != now.functions[i].body {
				footprint[f.Path] = append(footprint[f.Path], before.line)
			}
		}
	}
	if len(footprint) == 0 {
		return nil
	}
	return footprint
}

func outlinePython(name string, source []byte) *outline {
	tree, err := syntax.Parse(syntax.LanguageOf(name), source)
	if err != nil || tree.Root().HasError() {
		return nil
	}
	var o outline
	var rest strings.Builder
	line, counted := 1, 0
	var walk func(syntax.Node)
	walk = func(n syntax.Node) {
		switch parent := n.Parent(); {
		case n.Kind() == "comment":
		case n.Field() == "body" && parent.Kind() == "function_definition":
			line, counted = line+bytes.Count(source[counted:parent.Start()], []byte("\n")), parent.Start()
			o.functions = append(o.functions, function{line, string(n.Text())})
			if first := n.FirstChild(); isDocstring(first) {
				rest.Write(first.Text()) // a doctest or a help text uses it without a call
			}
			if bytes.Contains(n.Text(), []byte("yield")) && yields(n) {
				rest.WriteString("(generator)") // calling one runs none of its body, so some callers go unrecorded
			}
		case n.IsLeaf() || n.Kind() == "string":
			fmt.Fprintf(&rest, "%q", n.Text())
		default:
			rest.WriteString("(" + n.Kind())
			for child := range n.Children() {
				walk(child)
			}
			rest.WriteString(")")
		}
	}
	walk(tree.Root())
	o.rest = rest.String()
	return &o
}

func isDocstring(statement syntax.Node) bool {
	if statement.Kind() == "expression_statement" {
		statement = statement.FirstChild()
	}
	return statement.Kind() == "string" || statement.Kind() == "concatenated_string"
}

func yields(n syntax.Node) bool {
	for child := range n.Children() {
		if kind := child.Kind(); kind == "yield" || kind != "function_definition" && kind != "lambda" && yields(child) {
			return true
		}
	}
	return false
}

func outlineGo(_ string, source []byte) *outline {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	o := outline{imports: map[string]string{}}
	var rest strings.Builder
	var apart []ast.Node
	positions, cgo := files.File(file.Pos()), false
	for _, declaration := range file.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok && f.Body != nil {
			body := source[positions.Offset(f.Body.Pos()):positions.Offset(f.Body.End())]
			o.functions, apart = append(o.functions, function{positions.PositionFor(f.Pos(), false).Line, string(body)}), append(apart, f.Body)
		} else if list, ok := declaration.(*ast.GenDecl); ok && list.Tok == token.IMPORT {
			apart = append(apart, list)
		}
	}
	for _, spec := range file.Imports {
		// Importing from the standard library is a part of using it, which the bodies show.
		if cgo = cgo || spec.Path.Value == `"C"`; spec.Name != nil || !facts.IsGoLibrary(strings.Trim(spec.Path.Value, `"`)) {
			fmt.Fprintln(&rest, spec.Name, spec.Path.Value)
		} else {
			unversioned, _, _ := module.SplitPathVersion(strings.Trim(spec.Path.Value, "\"`"))
			o.imports[path.Base(unversioned)] = spec.Path.Value
		}
	}
	var words scanner.Scanner
	words.Init(positions, source, nil, scanner.ScanComments)
	for at, kind, text := words.Scan(); kind != token.EOF; at, kind, text = words.Scan() {
		for len(apart) > 0 && apart[0].End() < at {
			apart = apart[1:]
		}
		if prose := kind == token.COMMENT && !cgo && !strings.HasPrefix(text, "//go:"); !prose && (len(apart) == 0 || at < apart[0].Pos()) {
			fmt.Fprintf(&rest, "%s%q", kind, text)
		}
	}
	o.rest = rest.String()
	return &o
}
