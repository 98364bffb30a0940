package extract

import (
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// part reads a child as a type or as an expression, by its place.
func (c *csharp) part(n syntax.Node) {
	if n.Field() == "type" {
		c.typ(n)
	} else {
		c.node(n)
	}
}

func (c *csharp) parts(n syntax.Node) {
	for child := range n.Children() {
		if child.IsNamed() {
			c.part(child)
		}
	}
}

func (c *csharp) statement(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "block", "for_statement", "using_statement", "catch_clause", "switch_section", "switch_expression_arm", "query_expression":
		c.block(n)
	case "lambda_expression", "anonymous_method_expression":
		c.scoped(scope{}, func() { c.parts(n) })
	case "parameter_list":
		c.parameters(n, false)
	case "implicit_parameter":
		c.local(n, facts.Value{})
	case "variable_declaration":
		c.locals(n)
	case "foreach_statement":
		c.node(n.Child("right"))
		c.scoped(scope{}, func() {
			if typ, left := c.typ(n.Child("type")), n.Child("left"); left.Kind() == "identifier" {
				c.local(left, instanceOf(typ))
			} else {
				c.node(left)
			}
			c.node(n.Child("body"))
		})
	case "catch_declaration", "declaration_pattern", "declaration_expression", "recursive_pattern", "var_pattern", "from_clause":
		c.local(n.Child("name"), instanceOf(c.typ(n.Child("type"))))
		c.children(n, "name", "type")
	case "tuple_pattern", "parenthesized_variable_designation":
		for name := range n.Preorder() {
			if name.Kind() == "identifier" {
				c.local(name, facts.Value{})
			}
		}
	case "let_clause", "join_clause", "join_into_clause", "labeled_statement":
		c.local(kindChild(n, "identifier"), facts.Value{})
		c.children(n)
	case "goto_statement", "type_parameter_list", "preproc_region", "preproc_endregion", "preproc_pragma", "preproc_define", "extern_alias_directive":
	default:
		return c.expression(n)
	}
	return facts.Value{}
}

func (c *csharp) locals(n syntax.Node) {
	typ := c.typ(n.Child("type"))
	for declarator := range n.Children() {
		if declarator.Kind() == "variable_declarator" {
			value := c.children(declarator, "name")
			if n.Child("type").Kind() != "implicit_type" {
				value = instanceOf(typ)
			}
			c.local(declarator.Child("name"), value)
		}
	}
}

func (c *csharp) expression(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "identifier":
		return c.variable(n)
	case "generic_name":
		return c.generically(n, c.useName)
	case "qualified_name", "alias_qualified_name":
		return c.typ(n)
	case "this", "this_expression":
		return c.this(facts.SelfIn)
	case "base", "base_expression":
		return c.this(facts.SuperIn)
	case "member_access_expression":
		return c.member(c.node(n.Child("expression")), n.Child("name"))
	case "conditional_access_expression":
		from := c.node(n.Child("condition"))
		if binding := kindChild(n, "member_binding_expression"); binding.Exists() {
			return c.member(from, binding.Child("name"))
		}
		c.children(n, "condition")
	case "invocation_expression":
		return c.call(c.node(n.Child("function")), n.Child("arguments"))
	case "object_creation_expression", "implicit_object_creation_expression":
		value := c.construct(n.Child("type"), c.typ)
		c.node(kindChild(n, "argument_list"))
		c.initializers(kindChild(n, "initializer_expression"), value)
		return value
	case "initializer_expression":
		c.initializers(n, facts.Value{})
	case "anonymous_object_creation_expression", "with_initializer", "subpattern":
		for child := range n.Children() {
			if next := child.NextSibling().Kind(); child.Kind() == "identifier" && (next == "=" || next == ":") {
				c.useMember(facts.Value{}, child)
			} else {
				c.node(child)
			}
		}
	case "attribute":
		c.attribute(n)
	case "argument", "tuple_element":
		c.typ(n.Child("type"))
		c.children(n, "name", "type")
	case "cast_expression":
		c.node(n.Child("value"))
		return instanceOf(c.typ(n.Child("type")))
	case "as_expression":
		c.node(n.Child("left"))
		return instanceOf(c.typ(n.Child("right")))
	case "explicit_interface_specifier":
		c.typ(n.FirstChild())
	case "parenthesized_expression", "postfix_unary_expression":
		return c.children(n)
	case "assignment_expression":
		c.assignment(n)
	case "string_literal", "predefined_type":
		return facts.Value{Form: facts.Builtin}
	default:
		c.parts(n)
	}
	return facts.Value{}
}

// attribute marks the name in [Name] as Decorated, since it may stand for NameAttribute.
func (c *csharp) attribute(n syntax.Node) {
	c.ref(c.typ(n.Child("name"))).Traits |= facts.Decorated
	for argument := range kindChild(n, "attribute_argument_list").Children() {
		c.initializers(argument, facts.Value{})
	}
}

// initializers reads `Name = value` as a member of the object that is being made.
func (c *csharp) initializers(list syntax.Node, object facts.Value) {
	for item := range list.Children() {
		if left := item.Child("left"); item.Kind() == "assignment_expression" && left.Kind() == "identifier" {
			c.with(facts.Written, c.useMember(object, left))
			c.node(item.Child("right"))
		} else {
			c.node(item)
		}
	}
}

func (c *csharp) member(from facts.Value, name syntax.Node) facts.Value {
	return c.generically(name, func(name syntax.Node) facts.Value { return c.useMember(from, name) })
}

// generically records a name that may have type arguments.
func (c *csharp) generically(n syntax.Node, use func(syntax.Node) facts.Value) facts.Value {
	if n.Kind() != "generic_name" {
		return use(n)
	}
	value, count := use(n.FirstChild()), c.typeArguments(n)
	c.ref(value).Args = count
	return value
}

func (c *csharp) typeArguments(generic syntax.Node) int32 {
	count := int32(1)
	for argument := range kindChild(generic, "type_argument_list").Children() {
		if c.typ(argument); argument.Kind() == "," {
			count++
		}
	}
	return count
}

func (c *csharp) typ(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "identifier", "generic_name":
		return c.generically(n, c.typeName)
	case "qualified_name":
		return c.with(facts.TypeOnly, c.member(c.typ(n.Child("qualifier")), n.Child("name")))
	case "alias_qualified_name":
		return c.typ(n.Child("name"))
	case "nullable_type", "ref_type", "scoped_type":
		return c.typ(n.Child("type"))
	}
	c.parts(n)
	return facts.Value{}
}
