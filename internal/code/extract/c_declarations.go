package extract

import (
	"bytes"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// A cDeclarator is the *name[3] = value of a declaration, taken apart.
type cDeclarator struct {
	name     syntax.Node
	function syntax.Node // if it declares a function, not a pointer to one
}

func cDeclaratorOf(n syntax.Node) (d cDeclarator) {
	for {
		switch n.Kind() {
		case "function_declarator":
			d.function, n = n, n.Child("declarator")
		case "pointer_declarator", "array_declarator":
			d.function, n = syntax.Node{}, n.Child("declarator")
		case "init_declarator":
			n = n.Child("declarator")
		case "reference_declarator", "parenthesized_declarator", "variadic_declarator":
			_, n = namedEnds(n)
		case "attributed_declarator":
			n = n.FirstChild()
		default:
			if last := cLastName(n); last.Kind() == "operator_cast" {
				d.function = last.Child("declarator")
			}
			if !strings.HasPrefix(n.Kind(), "abstract_") {
				d.name = n
			}
			return d
		}
	}
}

// declaratorParts reads the sizes, parameter types and values in a declarator, and returns the value.
func (c *cReader) declaratorParts(n syntax.Node, d cDeclarator) (value facts.Value) {
	for part := range n.Children() {
		switch {
		case n == d.name || part == d.name:
		case d.name.Exists() && part.Contains(d.name):
			c.declaratorParts(part, d)
		case part.Kind() == "parameter_list":
			c.scoped(scope{}, func() { c.parameters(part, false) })
		case part.IsNamed():
			value = c.node(part)
		}
	}
	return value
}

func (c *cReader) declaration(n syntax.Node) {
	isLocal := c.holderKind().IsFunction() || c.scope.runsLater
	if definition := cDeclaratorOf(n.Child("declarator")); definition.function.Exists() && (!isLocal || n.Kind() == "function_definition") {
		c.function(n, definition)
		return
	} else if n.Kind() == "function_definition" { // a macro before a block, or a misreading
		c.children(n)
		return
	}
	firstRef := len(c.file.Refs)
	typ := c.node(n.Child("type"))
	endRef := len(c.file.Refs)
	for declarator := range n.Children() {
		if declarator.Field() != "declarator" {
			if declarator.IsNamed() && declarator.Field() != "type" {
				c.node(declarator)
			}
			continue
		}
		switch d := cDeclaratorOf(declarator); {
		case len(d.name.Text()) == 0 || cNamesItsType(n, declarator):
		case isLocal && n.Kind() != "field_declaration":
			c.localVariable(n, declarator, typ)
		default:
			symbol := c.global(n, declarator, typ)
			for ; firstRef < endRef; firstRef++ { // the type was read before there was a symbol to hold it
				if ref := &c.file.Refs[firstRef]; ref.Within == c.within {
					ref.Within = symbol
				}
			}
		}
	}
}

func (c *cReader) localVariable(n, declarator syntax.Node, typ facts.Value) {
	d, value := cDeclaratorOf(declarator), instanceOf(typ)
	if d.function.Exists() && !c.isCPP {
		return // a prototype
	}
	if d.function.Exists() { // Type name(argument), which the grammar reads as one
		for argument := range d.function.Child("parameters").Children() {
			if name := argument.Child("type"); name.Kind() == "type_identifier" {
				c.variable(name)
			}
		}
	} else if initial := c.initialised(declarator, d, value); n.Child("type").Kind() == "placeholder_type_specifier" {
		value = initial
	}
	if n.Kind() == "type_definition" {
		c.scope.declareLocal(c.text(d.name), typ, d.name.Start())
	} else if d.name.Kind() != "structured_binding_declarator" {
		c.local(d.name, value)
	}
	for name := range d.name.Children() {
		c.local(name, facts.Value{})
	}
}

// initialised reads a declarator, in whose value `.field = x` names a member of object.
func (c *cReader) initialised(declarator syntax.Node, d cDeclarator, object facts.Value) facts.Value {
	list := declarator.Child("value")
	if list.Kind() != "initializer_list" {
		return c.declaratorParts(declarator, d)
	}
	c.declaratorParts(declarator.Child("declarator"), d)
	c.initializers(list, object)
	return facts.Value{}
}

func (c *cReader) global(n, declarator syntax.Node, typ facts.Value) int32 {
	parts := cDeclaratorOf(declarator)
	d := declaration{kind: facts.Variable, name: cLastName(parts.name), node: n}
	switch text := n.Text()[:declarator.Start()-n.Start()]; {
	case n.Kind() == "type_definition":
		if d.kind = facts.TypeAlias; c.ref(typ).Name == string(d.name.Text()) { // typedef struct T T
			d.traits = facts.Abstract
		}
	case c.holderKind().IsType():
		d.kind = facts.Property
	case bytes.HasPrefix(text, []byte("extern")) && declarator.Kind() != "init_declarator":
		d.traits = facts.Abstract
	case bytes.Contains(text, []byte("const")) && declarator.Child("declarator").Kind() != "pointer_declarator" && declarator.Kind() != "pointer_declarator":
		d.kind = facts.Constant
	}
	owner := c.qualifier(parts.name)
	symbol := c.declare(d)
	c.qualify(symbol, parts.name)
	if c.symbol(symbol).Owner, c.symbol(symbol).Type = owner, typ; d.kind != facts.TypeAlias {
		c.holds(symbol, typ)
	}
	c.enter(symbol, func() { c.initialised(declarator, parts, instanceOf(typ)) })
	return symbol
}

// qualifier reads the a::B of a::B::f.
func (c *cReader) qualifier(name syntax.Node) (value facts.Value) {
	for first := true; name.Kind() == "qualified_identifier"; name, first = name.Child("name"), false {
		if scope := name.Child("scope"); first && !scope.Exists() {
			value = c.addRef(facts.Ref{Name: "::", Traits: facts.TypeOnly}, int32(name.Start()), nil)
		} else if first {
			value = c.node(scope)
		} else {
			value = c.with(facts.TypeOnly, c.member(value, scope))
		}
	}
	return value
}

func (c *cReader) function(n syntax.Node, parts cDeclarator) {
	d := declaration{kind: facts.Function, name: cLastName(parts.name), node: n, body: firstExisting(n.Child("body"), kindChild(n, "try_statement"))}
	name, parameters := c.text(d.name), parts.function.Child("parameters")
	isMacro := !n.Child("type").Exists() && isMacroName(d.name.Text()) && parts.name == d.name && (!c.holderKind().IsType() || c.symbol(c.within).Name != name)
	if name == "" || isMacro && !d.body.Exists() {
		c.with(facts.OfMacro, c.useName(d.name))
		return
	}
	owner := c.qualifier(parts.name)
	if c.holderKind().IsType() && n.Parent().Kind() != "friend_declaration" || owner.Form != facts.Unknown {
		d.kind = facts.Method
	}
	if !d.body.Exists() && !kindChild(n, "default_method_clause", "delete_method_clause").Exists() {
		d.traits |= facts.Abstract
	}
	if kindChild(parts.function, "virtual_specifier").Exists() {
		d.traits |= facts.Overrides
	}
	if name == "main" || c.isCPP && (!n.Child("type").Exists() || d.name.Kind() == "operator_name") || isMacro { // called without its name
		d.traits |= facts.Entry
	}
	symbol := c.declare(d)
	if isMacro { // TEST(Suite, Case) { ... }
		c.rename(symbol, name+withoutSpaces(parameters))
		parameters = syntax.Node{}
	} else if d.name.Kind() == "operator_cast" {
		c.rename(symbol, "operator "+c.text(d.name.Child("type")))
	}
	c.qualify(symbol, parts.name)
	c.symbol(symbol).Owner = owner
	c.enter(symbol, func() {
		if isMacro {
			c.with(facts.OfMacro, c.useName(d.name))
		}
		c.holds(symbol, c.node(n.Child("type")))
		c.parameters(parameters, true)
		if trailing := kindChild(parts.function, "trailing_return_type"); trailing.Exists() {
			c.holds(symbol, c.children(trailing))
		}
		c.children(n, "type", "declarator")
	})
}

func (c *cReader) parameters(list syntax.Node, listed bool) {
	for n := range list.Children() {
		var traits facts.Traits
		switch n.Kind() {
		case "...", "variadic_parameter", "variadic_parameter_declaration":
			traits = facts.Rest
		case "optional_parameter_declaration":
			traits = facts.Optional
			c.node(n.Child("default_value"))
		case "identifier":
			c.parameter(n, facts.Value{}, 0, listed)
			continue
		case "parameter_declaration":
			if string(n.Text()) == "void" {
				continue
			}
		default:
			continue
		}
		typ, d := c.node(n.Child("type")), cDeclaratorOf(n.Child("declarator"))
		c.declaratorParts(n.Child("declarator"), d)
		c.parameter(d.name, typ, traits, listed)
	}
}
