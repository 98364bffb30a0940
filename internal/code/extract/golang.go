package extract

import (
	"bytes"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

func goLanguages() []*Language {
	return []*Language{{
		Name: "go", Prefix: "go", Files: ".go", Family: "go", Group: "core", Profile: Symbols,
		Parser: "tree-sitter", Scoped: true, Limits: "values of type parameters and of unnamed structs are not followed", read: readGo,
	}}
}

// golang reads one file. Its declarations are in this file, and its statements and expressions in another.
type golang struct {
	*reader
	top *scope
}

func readGo(lang *Language, source []byte) (*facts.File, error) {
	if !bytes.HasSuffix(source, []byte("\n")) && len(source) < syntax.MaxSize { // the grammar needs one
		source = append(slices.Clip(source), '\n')
	}
	r, err := newReader(lang, "a.go", source)
	if err != nil {
		return nil, err
	}
	g := &golang{reader: r, top: r.scope}
	g.children(r.tree.Root())
	return r.finish()
}

func (g *golang) packageClause(n syntax.Node) {
	g.file.Package, g.file.Doc = g.text(firstNamed(n)), g.commentAbove(int32(n.Start()))
	for _, comment := range g.comments[:g.firstCommentFrom(int32(n.Start()))] {
		if expression, ok := bytes.CutPrefix(comment.In(g.source), []byte("//go:build ")); ok {
			g.file.Constraint = string(bytes.TrimSpace(expression))
		}
	}
}

func (g *golang) importSpec(n syntax.Node) {
	module, err := strconv.Unquote(string(n.Child("path").Text()))
	if err != nil {
		return
	}
	name := n.Child("name")
	imported := facts.Import{Module: module, Alias: g.text(name), Form: "import"}
	switch imported.Alias {
	case ".":
		imported.Name, imported.Alias = "*", ""
	case "_":
		imported.Alias = ""
	case "":
		imported.Alias = usualPackageName(module)
	}
	if value := g.addImport(imported, n); imported.Alias != "" {
		g.top.declare(imported.Alias, value, 0)
	}
}

// usualPackageName is what convention calls the package at an import path. Only its own files can say for sure.
func usualPackageName(importPath string) string {
	name := path.Base(importPath)
	if version, err := strconv.Atoi(strings.TrimPrefix(name, "v")); err == nil && version > 1 && name != importPath {
		name = path.Base(path.Dir(importPath))
	}
	name = strings.TrimPrefix(name, "go-")
	if end := strings.IndexAny(name, ".-"); end > 0 {
		return name[:end]
	}
	return name
}

// add records a symbol, which is exported if its name and its place allow that.
func (g *golang) add(d declaration) int32 {
	holder := g.within
	for holder != facts.Top && !g.symbol(holder).Kind.IsFunction() {
		holder = g.symbol(holder).Parent
	}
	if holder == facts.Top && token.IsExported(g.text(d.name)) {
		d.traits |= facts.Exported
	}
	return g.addSymbol(d)
}

func (g *golang) function(n syntax.Node) {
	d := declaration{kind: facts.Method, name: n.Child("name"), node: n, body: n.Child("body")}
	if len(d.name.Text()) == 0 {
		g.children(n)
		return
	}
	if n.Kind() == "function_declaration" {
		d.kind = facts.Function
	}
	if !d.body.Exists() {
		d.traits = facts.Abstract
	}
	symbol := g.add(d)
	if s := g.symbol(symbol); g.isEntry(s, n) {
		s.Traits |= facts.Entry
	}
	if name := g.text(d.name); d.kind == facts.Function && name != "init" {
		g.top.declare(name, symbolValue(symbol), 0)
	}
	g.inside(symbol, func() {
		g.scoped(scope{}, func() {
			g.receiver(firstNamed(n.Child("receiver")), symbol, d.body.Start())
			params, result := g.callable(n)
			g.symbol(symbol).Params, g.symbol(symbol).Type = params, result
		})
	})
}

func (g *golang) isEntry(s *facts.Symbol, n syntax.Node) bool {
	doc := s.Doc.In(g.source)
	if s.Name == "_" || bytes.Contains(doc, []byte("//export ")) || bytes.Contains(doc, []byte("//go:linkname ")) || bytes.Contains(doc, []byte("//go:wasmexport ")) {
		return true
	}
	if s.Kind != facts.Function || n.Child("result").Exists() {
		return false
	}
	startsWith := func(word string) bool {
		rest, ok := strings.CutPrefix(s.Name, word)
		return ok && strings.IndexFunc(rest, unicode.IsLower) != 0
	}
	parameter := firstNamed(n.Child("parameters"))
	if !parameter.Exists() {
		return s.Name == "init" || s.Name == "main" && g.file.Package == "main" || startsWith("Example")
	}
	return (startsWith("Test") || startsWith("Benchmark") || startsWith("Fuzz")) && bytes.HasPrefix(parameter.Child("type").Text(), []byte("*testing."))
}

func (g *golang) receiver(n syntax.Node, method int32, body int) {
	typ := n.Child("type")
	for typ.Kind() == "pointer_type" || typ.Kind() == "parenthesized_type" {
		typ = firstNamed(typ)
	}
	if typ.Kind() == "generic_type" {
		for parameter := range typ.Child("type_arguments").Preorder() {
			if parameter.Kind() == "type_identifier" {
				g.scope.declareLocal(g.text(parameter), facts.Value{}, parameter.Start())
			}
		}
		typ = typ.Child("type")
	}
	if typ.Kind() != "type_identifier" {
		return
	}
	owner, s := g.useName(typ), g.symbol(method)
	s.Owner, s.Qualified = owner, g.text(typ)+"."+s.Name
	g.declareVariable(n.Child("name"), instanceOf(owner), body)
}

// callable reads a function, a method or the type of one, in a scope that the caller has opened. It gives the first result.
func (g *golang) callable(n syntax.Node) (params []facts.Param, result facts.Value) {
	body, from := n.Child("body"), n.End()
	if body.Exists() {
		from = body.Start()
	}
	g.typeParameters(n)
	params, _ = g.parameters(n.Child("parameters"), from)
	if results := n.Child("result"); results.Kind() == "parameter_list" {
		_, result = g.parameters(results, from)
	} else {
		result = g.typed(results)
	}
	g.children(body)
	return params, result
}

func (g *golang) typeParameters(owner syntax.Node) {
	for parameter := range owner.Child("type_parameters").Children() {
		for name := range childrenIn(parameter, "name") {
			g.scope.declareLocal(g.text(name), facts.Value{}, 0)
		}
		g.read(parameter.Child("type"))
	}
}

func (g *golang) parameters(list syntax.Node, visibleFrom int) (params []facts.Param, first facts.Value) {
	for n := range namedChildren(list) {
		value, param := g.typed(n.Child("type")), facts.Param{Traits: facts.PositionalOnly}
		if n.Kind() == "variadic_parameter_declaration" {
			value, param.Traits = collectionOf(value), facts.Rest
		}
		if len(params) == 0 {
			first = value
		}
		for name := range childrenIn(n, "name") {
			param.Name = g.text(name)
			params = append(params, param)
			g.declareVariable(name, value, visibleFrom)
		}
		if param.Name == "" {
			params = append(params, param)
		}
	}
	return params, first
}

func (g *golang) declareVariable(name syntax.Node, value facts.Value, from int) {
	if name.Kind() == "identifier" {
		g.scope.declareLocal(g.text(name), value, from)
	}
}

// addSpec records one name of a type, const or var declaration, with its keyword even if it stands in a group.
func (g *golang) addSpec(d declaration, keyword string) int32 {
	if whole := d.node.Parent(); whole.FirstChild().Kind() == keyword && whole.FirstChild().NextSibling() == d.node {
		d.node = whole
		return g.add(d)
	}
	symbol := g.add(d)
	g.symbol(symbol).Signature = keyword + " " + g.symbol(symbol).Signature
	return symbol
}

// isGenericAlias looks for the equals sign in the text, since the grammar has no node for it.
func (g *golang) isGenericAlias(spec syntax.Node) bool {
	parameters := spec.Child("type_parameters")
	return parameters.Exists() && bytes.HasPrefix(bytes.TrimSpace(g.source[parameters.End():spec.End()]), []byte("="))
}

func (g *golang) typeSpec(n syntax.Node) {
	d, typ := declaration{kind: facts.Type, name: n.Child("name"), node: n}, n.Child("type")
	switch {
	case n.Kind() == "type_alias" || g.isGenericAlias(n):
		d.kind = facts.TypeAlias
	case typ.Kind() == "struct_type":
		d.kind, d.body = facts.Struct, firstNamed(typ)
	case typ.Kind() == "interface_type":
		d.kind, d.body = facts.Interface, kindChild(typ, "{")
	}
	symbol := g.addSpec(d, "type")
	if d.body.Exists() {
		g.symbol(symbol).Body.End = int32(typ.End())
	}
	if g.scope == g.top {
		g.top.declare(g.text(d.name), symbolValue(symbol), 0)
	} else {
		g.scope.declare(g.text(d.name), symbolValue(symbol), n.Start())
	}
	g.inside(symbol, func() {
		g.scoped(scope{}, func() {
			g.typeParameters(n)
			g.typeOf(symbol, typ)
		})
	})
}

// typeOf reads the type of the symbol being read. The members of a struct or an interface become its own.
func (g *golang) typeOf(symbol int32, typ syntax.Node) {
	switch typ.Kind() {
	case "struct_type":
		for field := range namedChildren(firstNamed(typ)) {
			g.field(field)
		}
	case "interface_type":
		for element := range namedChildren(typ) {
			if only := firstNamed(element); element.Kind() == "method_elem" {
				g.function(element)
			} else if only.End() == element.End() {
				g.embed(only)
			} else {
				g.read(element)
			}
		}
	default:
		if value := g.typed(typ); typ.Kind() == "function_type" && g.symbol(symbol).Kind == facts.Type {
			g.symbol(symbol).Call = value
		} else {
			g.symbol(symbol).Type = value
		}
	}
}

func (g *golang) embed(typ syntax.Node) facts.Value {
	value := g.typed(typ)
	if value.Form == facts.InstanceOf && value.Depth == 0 {
		g.file.Refs[value.Index].Role = facts.Extends
	}
	return value
}

func (g *golang) field(n syntax.Node) {
	typ := n.Child("type")
	if n.Child("name").Exists() {
		g.typedNames(n, func(name syntax.Node) int32 {
			return g.add(declaration{kind: facts.Property, name: name, node: n})
		})
		return
	}
	name := typ
	if name.Kind() == "generic_type" {
		name = name.Child("type")
	}
	if name.Kind() == "qualified_type" {
		name = name.Child("name")
	}
	if value := g.embed(typ); name.Kind() == "type_identifier" {
		g.symbol(g.add(declaration{kind: facts.Property, name: name, node: n})).Type = value
	}
}

// typedNames makes a symbol of each name in `a, b T`, or Top of a blank one. The first of them holds the type's references.
func (g *golang) typedNames(n syntax.Node, add func(name syntax.Node) int32) (symbols []int32) {
	first := int32(facts.Top)
	for name := range childrenIn(n, "name") {
		if g.text(name) == "_" {
			symbols = append(symbols, facts.Top)
			continue
		}
		symbol := add(name)
		if symbols = append(symbols, symbol); first == facts.Top {
			first = symbol
			g.inside(first, func() { g.typeOf(first, n.Child("type")) })
		}
		g.symbol(symbol).Type = g.symbol(first).Type
	}
	if first == facts.Top {
		g.read(n.Child("type"))
	}
	return symbols
}

// globals reads a const or var declaration at the top level.
func (g *golang) globals(n syntax.Node, kind facts.Kind, keyword string) {
	var previous facts.Value
	for spec := range namedChildren(n) {
		if spec.Kind() == "var_spec_list" {
			g.globals(spec, kind, keyword)
			continue
		}
		symbols := g.typedNames(spec, func(name syntax.Node) int32 {
			symbol := g.addSpec(declaration{kind: kind, name: name, node: spec}, keyword)
			s := g.symbol(symbol)
			s.Signature = oneLine([]byte(s.Signature), maxValueSignature)
			g.top.declare(s.Name, symbolValue(symbol), 0)
			return symbol
		})
		initial := firstNamed(spec.Child("value"))
		for _, symbol := range symbols {
			var value facts.Value
			g.inside(symbol, func() { value = g.read(initial) })
			if initial = nextNamed(initial); symbol == facts.Top {
				continue
			}
			s := g.symbol(symbol)
			if repeats := !spec.Child("value").Exists() && len(symbols) == 1; repeats {
				value = previous
			}
			if !spec.Child("type").Exists() {
				s.Type = value
			}
			previous = s.Type
		}
	}
}
