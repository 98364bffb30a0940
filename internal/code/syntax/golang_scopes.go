package syntax

import (
	"go/ast"
	"go/token"
	"slices"
)

// goLocals maps each mention of a variable that could be renamed unnoticed to its declaration.
// It rests on go/parser's resolver, and pins a name in the whole declaration wherever that needs types.
func goLocals(root *ast.File) map[token.Pos]token.Pos {
	locals := map[token.Pos]token.Pos{}
	for _, decl := range root.Decls {
		u := goUnit{pinned: set{}, signatures: map[any]bool{}, fields: map[*ast.Ident]bool{}}
		ast.Inspect(decl, u.study)
		declarations := map[any]token.Pos{}
		for _, id := range u.mentions {
			_, isField := id.Obj.Decl.(*ast.Field)
			if u.pinned[id.Name] || u.fields[id] || isField && !u.signatures[id.Obj.Decl] || root.Scope.Lookup(id.Name) == id.Obj {
				continue
			}
			if _, seen := declarations[id.Obj]; !seen {
				declarations[id.Obj] = id.Pos()
			}
			locals[id.Pos()] = declarations[id.Obj]
		}
	}
	return locals
}

// A goUnit is what is known of one top-level declaration.
type goUnit struct {
	mentions   []*ast.Ident
	pinned     set
	signatures map[any]bool        // the parameters and results of functions that have a body
	fields     map[*ast.Ident]bool // keys of struct literals, which the resolver takes for variables
	results    []*ast.Ident        // named results
}

func (u *goUnit) study(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.Ident:
		if n.Obj != nil && n.Obj.Kind == ast.Var && n.Name != "_" {
			u.mentions = append(u.mentions, n)
		}
	case *ast.FuncDecl:
		if n.Body != nil {
			u.signature(n.Recv, n.Type.Params, n.Type.Results)
			u.noteResults(n.Type)
			u.pinTypeParameters(n)
		}
	case *ast.FuncLit:
		u.signature(n.Type.Params, n.Type.Results)
		u.noteResults(n.Type)
	case *ast.ReturnStmt:
		if len(n.Results) == 0 { // it does not compile where a result is shadowed
			for _, result := range u.results {
				u.pinned[result.Name] = true
			}
			u.results = nil
		}
	case *ast.CompositeLit:
		u.keys(n)
	case *ast.TypeSwitchStmt:
		u.typeSwitch(n)
	}
	return true
}

func (u *goUnit) signature(lists ...*ast.FieldList) {
	for _, list := range lists {
		if list != nil {
			for _, field := range list.List {
				u.signatures[field] = true
			}
		}
	}
}

func (u *goUnit) noteResults(function *ast.FuncType) {
	if function.Results != nil {
		for _, field := range function.Results.List {
			u.results = append(u.results, field.Names...)
		}
	}
}

// pinTypeParameters covers those of a receiver, which the resolver does not record.
func (u *goUnit) pinTypeParameters(function *ast.FuncDecl) {
	if function.Recv != nil {
		for _, field := range function.Recv.List {
			u.pin(field.Type)
		}
	}
}

// keys sorts out whether the k of T{k: v} is a field or a variable.
func (u *goUnit) keys(literal *ast.CompositeLit) {
	kind := literal.Type
	if name, ok := kind.(*ast.Ident); ok && name.Obj != nil {
		if spec, ok := name.Obj.Decl.(*ast.TypeSpec); ok {
			kind = spec.Type
		}
	}
	for _, element := range literal.Elts {
		pair, ok := element.(*ast.KeyValueExpr)
		if !ok {
			continue
		}
		if key, ok := pair.Key.(*ast.Ident); ok {
			switch kind.(type) {
			case *ast.MapType, *ast.ArrayType:
			case *ast.StructType:
				u.fields[key] = true
			default:
				u.pinned[key.Name] = true
			}
		}
	}
}

// typeSwitch covers the resolver's declaring the variable too early and one block too far out.
func (u *goUnit) typeSwitch(n *ast.TypeSwitchStmt) {
	guard, ok := n.Assign.(*ast.AssignStmt)
	if !ok {
		return
	}
	variable, ok := guard.Lhs[0].(*ast.Ident)
	if !ok {
		return
	}
	for _, clause := range n.Body.List {
		clause := clause.(*ast.CaseClause)
		for _, kind := range clause.List {
			u.pin(kind)
		}
		for _, statement := range clause.Body {
			if declares(statement, variable.Name) {
				u.pinned[variable.Name] = true
			}
		}
	}
}

func declares(statement ast.Stmt, name string) bool {
	switch statement := statement.(type) {
	case *ast.AssignStmt:
		return statement.Tok == token.DEFINE && slices.ContainsFunc(statement.Lhs, func(e ast.Expr) bool {
			id, ok := e.(*ast.Ident)
			return ok && id.Name == name
		})
	case *ast.DeclStmt, *ast.LabeledStmt:
		return true // too rare to look into
	}
	return false
}

func (u *goUnit) pin(root ast.Node) {
	for n := range ast.Preorder(root) {
		if id, ok := n.(*ast.Ident); ok {
			u.pinned[id.Name] = true
		}
	}
}
