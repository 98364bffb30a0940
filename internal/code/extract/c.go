package extract

import (
	"bytes"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// cReader reads C and C++. Prototypes and extern declarations are Abstract symbols,
// and what other translation units cannot link to is not Exported.
type cReader struct {
	compiled
	isCPP    bool
	internal bool        // inside an unnamed namespace
	private  bool        // after private:
	template syntax.Node // the template declaration whose subject is being read
	branches int         // of #if, other than an include guard
}

func readC(lang *Language, source []byte) (*facts.File, error) {
	c := &cReader{isCPP: lang.Name == "cpp" || looksLikeCPP(source)}
	like := "a.c"
	if c.isCPP {
		like = "a.cpp"
	}
	parsed, hidden := hideMacros(source)
	if err := c.run(lang, like, parsed, c.node); err != nil {
		return nil, err
	}
	if lostNesting(c.tree.Root()) {
		c.retryWithoutBranches(lang, like)
	}
	if text := withoutRunaways(c.tree.Root(), c.source); text != nil {
		c.retry(lang, like, text)
	}
	c.source = source
	c.children(c.tree.Root())
	for _, name := range hidden {
		c.addRef(facts.Ref{Name: c.intern(name.In(source)), Traits: facts.OfMacro}, name.Start, nil)
	}
	return c.finish()
}

func (c *cReader) node(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "preproc_include":
		c.include(n.Child("path"))
	case "preproc_def", "preproc_function_def":
		c.macro(n)
	case "preproc_if", "preproc_ifdef", "preproc_elif", "preproc_elifdef":
		c.conditional(n)
	case "namespace_definition":
		c.namespace(n)
	case "using_declaration", "namespace_alias_definition":
		c.using(n)
	case "template_declaration":
		c.templateDeclaration(n)
	case "class_specifier", "struct_specifier", "union_specifier", "enum_specifier":
		return c.typeSpecifier(n)
	case "enumerator":
		symbol := c.addData(declaration{kind: facts.Constant, traits: c.traits(n), name: n.Child("name"), node: n})
		c.inside(symbol, func() { c.node(n.Child("value")) })
	case "access_specifier":
		c.private = string(n.Text()) == "private"
	case "alias_declaration":
		symbol := c.declare(declaration{kind: facts.TypeAlias, name: n.Child("name"), node: n})
		c.inside(symbol, func() {
			typ := c.node(n.Child("type"))
			c.symbol(symbol).Type = typ
		})
	case "function_definition", "declaration", "field_declaration", "type_definition":
		c.declaration(n)
	case "friend_declaration":
		if definition := kindChild(n, "function_definition"); definition.Exists() {
			c.declaration(definition)
		}
	case "preproc_call", "attribute_specifier", "attribute_declaration":
	default:
		return c.expression(n)
	}
	return facts.Value{}
}

func (c *cReader) include(path syntax.Node) {
	imported := facts.Import{Module: strings.Trim(string(path.Text()), `"<>`), Form: "include"}
	if c.branches > 0 {
		imported.Traits = facts.Conditional
	}
	switch path.Kind() {
	case "system_lib_string":
		imported.Traits |= facts.System
		c.addImport(imported, path)
	case "string_literal":
		c.addImport(imported, path)
	}
}

func (c *cReader) conditional(n syntax.Node) {
	name := n.Child("name")
	if guard := kindChild(n, "preproc_def"); name.Exists() && bytes.Equal(guard.Child("name").Text(), name.Text()) && !guard.Child("value").Exists() {
		for child := range n.Children() {
			if child != name && child != guard {
				c.node(child)
			}
		}
		return
	}
	if kindChild(n, "linkage_specification").Exists() { // its `extern "C" {` holds the whole header
		c.children(n, "name", "condition")
		return
	}
	for part := range firstExisting(name, n.Child("condition")).Preorder() {
		if part.Kind() == "identifier" {
			c.with(facts.OfMacro|facts.Conditional, c.useName(part))
		}
	}
	c.branches++
	c.children(n, "name", "condition")
	c.branches--
}

func (c *cReader) namespace(n syntax.Node) {
	name, body := n.Child("name"), n.Child("body")
	if !name.Exists() || n.FirstChild().Kind() == "inline" { // its names are those of what holds it
		outer := c.internal
		c.internal = outer || !name.Exists()
		c.children(body)
		c.internal = outer
		return
	}
	symbol := c.addSymbol(declaration{kind: facts.Module, traits: facts.Exported | facts.Partial, name: name, node: n, body: body})
	c.rename(symbol, cDotted(name))
	c.inside(symbol, func() { c.children(body) })
}

func cDotted(n syntax.Node) string {
	return strings.ReplaceAll(strings.TrimPrefix(withoutSpaces(n), "::"), "::", ".")
}

func (c *cReader) using(n syntax.Node) {
	_, path := namedEnds(n)
	imported := facts.Import{Module: strings.TrimPrefix(withoutSpaces(path), "::"), Form: "using"}
	switch at := strings.LastIndex(imported.Module, "::"); {
	case n.Kind() == "namespace_alias_definition":
		imported.Alias = c.text(n.Child("name"))
	case kindChild(n, "namespace", "enum").Exists():
		imported.Name = "*"
	case c.holderKind().IsType() || at < 0:
		c.node(path)
		return
	default:
		imported.Module, imported.Name, imported.Alias = imported.Module[:at], imported.Module[at+2:], imported.Module[at+2:]
	}
	c.addImport(imported, cLastName(path))
}

func (c *cReader) templateDeclaration(n syntax.Node) {
	generics := len(c.generics)
	for parameter := range n.Child("parameters").Children() {
		if parameter.Kind() == "template_template_parameter_declaration" {
			_, parameter = namedEnds(parameter)
		}
		if declarator := parameter.Child("declarator"); declarator.Exists() {
			c.node(parameter.Child("type"))
			c.addGeneric(cDeclaratorOf(declarator).name)
		} else if name := kindChild(parameter, "type_identifier"); name.Exists() {
			c.addGeneric(name)
			c.node(parameter.Child("default_type"))
		}
	}
	c.template = n
	c.children(n, "parameters")
	c.generics, c.template = c.generics[:generics], syntax.Node{}
}

func (c *cReader) traits(n syntax.Node) (traits facts.Traits) {
	for child := range n.Children() {
		if child.Kind() == "storage_class_specifier" && string(child.Text()) == "static" {
			traits |= facts.Static
		}
	}
	if inType := c.holderKind().IsType(); !c.internal && (inType && !c.private || !inType && traits == 0) {
		traits |= facts.Exported
	}
	if c.branches > 0 {
		traits |= facts.Conditional
	}
	return traits
}

func (c *cReader) declare(d declaration) int32 {
	if d.traits |= c.traits(d.node); d.node.Parent() == c.template {
		d.outer = c.template
	}
	if d.kind.IsData() {
		return c.addData(d)
	}
	return c.addSymbol(d)
}

// typeSpecifier reads a struct, class, union or enum. One without a name takes that of its typedef.
func (c *cReader) typeSpecifier(n syntax.Node) facts.Value {
	d := declaration{kind: facts.Struct, name: cLastName(n.Child("name")), node: n, body: n.Child("body")}
	declarator := n.Parent().Child("declarator")
	switch {
	case !d.body.Exists() && !declarator.Exists() && n.Field() != "type":
		return facts.Value{} // a forward declaration
	case !d.body.Exists():
		return c.node(n.Child("name"))
	case !d.name.Exists() && !declarator.Exists(): // its members are those of what holds it
		c.children(d.body)
		return facts.Value{}
	case n.Kind() == "class_specifier":
		d.kind = facts.Class
	case n.Kind() == "enum_specifier":
		d.kind = facts.Enum
	}
	if cNamesItsType(n.Parent(), declarator) && !d.name.Exists() {
		d.name, d.node = declarator, n.Parent()
	}
	d.name = firstExisting(d.name, n.FirstChild())
	symbol, private := c.declare(d), c.private
	if d.name == n.FirstChild() {
		c.rename(symbol, anonymousType)
		c.symbol(symbol).Traits |= facts.Entry
	}
	c.qualify(symbol, n.Child("name"))
	if n.Child("name").Kind() == "template_type" { // a specialisation, which only its arguments select
		c.rename(symbol, oneLine(n.Child("name").Text(), maxCompiledSignature))
		c.symbol(symbol).Traits |= facts.Entry
	}
	c.enter(symbol, func() {
		for base := range kindChild(n, "base_class_clause").Children() {
			c.with(facts.TypeOnly, c.as(facts.Extends, base, c.node))
		}
		c.private = d.kind == facts.Class
		c.children(d.body)
	})
	c.private = private
	return facts.Value{Form: facts.ClassIn, Index: symbol}
}

// cNamesItsType reports whether a declarator is the T of `typedef struct {...} T`.
func cNamesItsType(definition, declarator syntax.Node) bool {
	typ := definition.Child("type")
	return definition.Kind() == "type_definition" && declarator.Kind() == "type_identifier" && declarator == definition.Child("declarator") &&
		typ.Child("body").Exists() && (!typ.Child("name").Exists() || bytes.Equal(typ.Child("name").Text(), declarator.Text()))
}

// cLastName is the f of a::B<T>::f<U>.
func cLastName(n syntax.Node) syntax.Node {
	for n.Child("name").Exists() {
		n = n.Child("name")
	}
	return n
}

// qualify puts the a::B of a::B::f into a symbol's qualified name.
func (c *cReader) qualify(symbol int32, name syntax.Node) {
	for s := c.symbol(symbol); name.Kind() == "qualified_identifier"; name = name.Child("name") {
		if scope := cLastName(name.Child("scope")); scope.Exists() {
			s.Qualified = strings.TrimSuffix(s.Qualified, s.Name) + c.text(scope) + "." + s.Name
		}
	}
}
