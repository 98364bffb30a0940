package reach

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"strconv"
	"strings"

	"golang.org/x/mod/module"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

type goOutline struct {
	rest      string
	functions []function
	imports   map[string]string // the paths of those that rest leaves out, by the name that they bind
}

func (o *goOutline) changedIn(later outline) ([]string, bool) {
	now := later.(*goOutline)
	if o.rest != now.rest {
		return nil, false
	}
	for name, imported := range now.imports {
		// A name that stands for another package changes bodies without an edit to them.
		if before, known := o.imports[name]; known && before != imported {
			return nil, false
		}
	}
	return changedBodies(o.functions, now.functions), true
}

func outlineGo(_ string, source []byte) outline {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	o := goOutline{imports: map[string]string{}}
	var rest strings.Builder
	var apart []ast.Node
	positions, cgo := files.File(file.Pos()), false
	for _, declaration := range file.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok && f.Body != nil {
			body := source[positions.Offset(f.Body.Pos()):positions.Offset(f.Body.End())]
			line := positions.PositionFor(f.Pos(), false).Line
			o.functions, apart = append(o.functions, function{strconv.Itoa(line), string(body)}), append(apart, f.Body)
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
