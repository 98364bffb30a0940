package syntax

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// goNormalizer uses Go's own parser. Unlike the grammar it knows the newest syntax and rejects
// misplaced line breaks, and the tokens of a file that it accepts decide the tree.
type goNormalizer struct{}

type goWalker struct {
	form
	file    *token.File
	locals  map[token.Pos]token.Pos // from a mention to its declaration
	dropped map[token.Pos]bool      // parentheses
	kept    map[token.Pos]bool      // comments that count because of where they stand
	imports []*ast.GenDecl          // those still to be passed over, when their order is free
	sorted  []*ast.ImportSpec
}

func (goNormalizer) normalize(lang *Language, src []byte) (Normal, bool) {
	files := token.NewFileSet()
	root, err := parser.ParseFile(files, "", src, parser.ParseComments|parser.DeclarationErrors)
	if err != nil {
		return Normal{}, false
	}
	w := goWalker{
		form:    newForm(lang, string(src)),
		file:    files.File(root.FileStart),
		locals:  goLocals(root),
		dropped: idleGoParentheses(root),
		kept:    placedGoComments(root),
	}
	w.sortImports(root)
	w.scan(src)
	return w.normal(), true
}

func (w *goWalker) scan(src []byte) {
	var s scanner.Scanner
	s.Init(w.file, src, nil, scanner.ScanComments)
	var separator token.Token // a comma or semicolon that counts unless its list ends here
	var separatorOffset int
	for {
		pos, tok, literal := s.Scan()
		offset := w.file.Offset(pos)
		switch {
		case tok == token.EOF:
			return
		case tok == token.COMMENT:
			w.comment(pos, literal)
			continue
		case w.dropped[pos] || w.passesImports(pos):
			continue
		}
		// The comma in [P *C,] makes a type parameter of an array length, so it stays.
		if separator != token.ILLEGAL && tok != token.RPAREN && tok != token.RBRACE {
			w.addSeparator(separatorOffset, separator)
		}
		separator = token.ILLEGAL
		switch declaration, isLocal := w.locals[pos]; {
		case tok == token.COMMA || tok == token.SEMICOLON:
			separator, separatorOffset = tok, offset
		case isLocal:
			w.addLocal(offset, literal, int(declaration))
		default:
			w.addToken(offset, canonicalGoToken(tok, literal))
		}
	}
}

// addSeparator keeps semicolons out of the tokens, as most were never written.
func (w *goWalker) addSeparator(offset int, separator token.Token) {
	if separator == token.SEMICOLON {
		w.mark(tagLineBreak)
	} else {
		w.addToken(offset, ",")
	}
}

func canonicalGoToken(tok token.Token, literal string) string {
	switch tok {
	case token.STRING:
		if value, err := strconv.Unquote(literal); err == nil {
			return strconv.Quote(value)
		}
	case token.INT:
		if len(literal) > 1 {
			return canonicalInteger(literal)
		}
	case token.FLOAT:
		return strings.ToLower(strings.ReplaceAll(literal, "_", ""))
	}
	return cmp.Or(literal, tok.String())
}

var goDirectivePrefixes = []string{"//export ", "//extern ", "//line ", "/*line ", "//sys", "// want ", "// ERROR ", "// import \""}

func (w *goWalker) comment(pos token.Pos, text string) {
	if !w.kept[pos] && !isDirective(text) &&
		!slices.ContainsFunc(goDirectivePrefixes, func(s string) bool { return strings.HasPrefix(text, s) }) {
		return
	}
	if w.kept[pos] {
		w.markText(tagDetail, "placed") // the same words elsewhere would not work alike
	}
	offset := w.file.Offset(pos)
	switch before := strings.TrimRight(w.text[:offset], " \t"); {
	case before != "" && !strings.HasSuffix(before, "\n"):
		w.mark(tagTouching)
	case len(before) < offset && strings.HasPrefix(text, "//line "):
		w.mark(tagSpace) // it works in the first column only
	}
	w.addToken(offset, text)
}

// placedGoComments finds the comments that count whatever they say: cgo's preamble,
// and an example's expected output with what follows it. A +build line is void in the package's comment.
func placedGoComments(root *ast.File) map[token.Pos]bool {
	kept := map[token.Pos]bool{}
	keep := func(group *ast.CommentGroup) {
		if group != nil {
			for _, comment := range group.List {
				kept[comment.Pos()] = true
			}
		}
	}
	if root.Doc != nil && strings.Contains(root.Doc.Text(), "+build") {
		keep(root.Doc)
	}
	comments := root.Comments
	for _, decl := range root.Decls {
		switch decl := decl.(type) {
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				if spec, ok := spec.(*ast.ImportSpec); ok && importPath(spec) == `"C"` {
					keep(decl.Doc)
					keep(spec.Doc)
				}
			}
		case *ast.FuncDecl:
			for afterOutput := false; len(comments) > 0 && comments[0].Pos() < decl.End(); comments = comments[1:] {
				if group := comments[0]; group.Pos() > decl.Pos() && strings.HasPrefix(decl.Name.Name, "Example") {
					text := strings.ToLower(strings.TrimSpace(group.Text()))
					if afterOutput = afterOutput || strings.HasPrefix(text, "output:") || strings.HasPrefix(text, "unordered output:"); afterOutput {
						keep(group)
					}
				}
			}
		}
	}
	return kept
}

func importPath(spec *ast.ImportSpec) string { return canonicalGoToken(token.STRING, spec.Path.Value) }

// sortImports frees imports from their order and grouping: packages start in the order of their paths.
func (w *goWalker) sortImports(root *ast.File) {
	if slices.ContainsFunc(root.Imports, func(spec *ast.ImportSpec) bool { return importPath(spec) == `"C"` }) {
		return
	}
	for _, decl := range root.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok == token.IMPORT {
			w.imports = append(w.imports, decl)
		}
	}
	w.sorted = slices.SortedStableFunc(slices.Values(root.Imports), func(a, b *ast.ImportSpec) int {
		return cmp.Compare(importPath(a), importPath(b))
	})
}

// passesImports reports whether pos is among the imports, and adds them all at the first one.
func (w *goWalker) passesImports(pos token.Pos) bool {
	if len(w.imports) == 0 || pos < w.imports[0].Pos() {
		return false
	}
	if pos >= w.imports[len(w.imports)-1].End() {
		w.imports = nil
		return true // the semicolon that ends them
	}
	for _, spec := range w.sorted {
		offset := w.file.Offset(spec.Pos())
		w.addToken(offset, "import")
		if spec.Name != nil {
			w.addToken(offset, spec.Name.Name)
		}
		w.addToken(offset, importPath(spec))
	}
	w.sorted = nil
	return true
}

// idleGoParentheses finds the parentheses without which the file parses the same.
func idleGoParentheses(root *ast.File) map[token.Pos]bool {
	idle := map[token.Pos]bool{}
	// drop removes them from operands that bind at least this tightly.
	drop := func(precedence int, operands ...ast.Expr) {
		for _, operand := range operands {
			if paren, ok := operand.(*ast.ParenExpr); ok && goPrecedence(paren.X) >= precedence {
				idle[paren.Lparen], idle[paren.Rparen] = true, true
			}
		}
	}
	const whole = token.LowestPrec + 1
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.GenDecl:
			return n.Tok != token.TYPE // parentheses can tell an array length from a type parameter
		case *ast.ValueSpec:
			drop(whole, n.Values...)
		case *ast.AssignStmt:
			drop(whole, n.Rhs...)
		case *ast.ReturnStmt:
			drop(whole, n.Results...)
		case *ast.CallExpr:
			drop(whole, n.Args...)
		case *ast.KeyValueExpr:
			drop(whole, n.Value)
		case *ast.IndexExpr:
			drop(whole, n.Index)
		case *ast.IfStmt:
			drop(whole, n.Cond)
		case *ast.ForStmt:
			drop(whole, n.Cond)
		case *ast.ParenExpr:
			drop(whole, n.X)
		case *ast.UnaryExpr:
			drop(token.HighestPrec, n.X)
		case *ast.BinaryExpr:
			drop(n.Op.Precedence(), n.X)
			drop(n.Op.Precedence()+1, n.Y)
		}
		return true
	})
	// A composite literal in the header of an if, for or switch needs its parentheses, however deep it is.
	var open []*ast.ParenExpr
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ParenExpr:
			open = append(open, n)
		case *ast.CompositeLit:
			for _, paren := range open {
				if n.Pos() < paren.End() {
					delete(idle, paren.Lparen)
					delete(idle, paren.Rparen)
				}
			}
			open = open[:0]
		}
		return true
	})
	return idle
}

// goPrecedence is the lowest for what might be a type.
func goPrecedence(e ast.Expr) int {
	switch e := e.(type) {
	case *ast.BinaryExpr:
		return e.Op.Precedence()
	case *ast.UnaryExpr, *ast.StarExpr:
		return token.UnaryPrec
	case *ast.Ident, *ast.BasicLit, *ast.CallExpr, *ast.SelectorExpr, *ast.IndexExpr, *ast.SliceExpr, *ast.ParenExpr:
		return token.HighestPrec
	}
	return token.LowestPrec
}
