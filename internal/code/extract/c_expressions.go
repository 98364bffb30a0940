package extract

import (
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

func (c *cReader) expression(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "identifier":
		return c.variable(n)
	case "type_identifier", "namespace_identifier":
		if n.Parent().Child("name") == n && n.Parent().Kind() != "template_type" { // a tag, which no variable hides
			return c.typeName(n)
		}
		return c.with(facts.TypeOnly, c.variable(n))
	case "this":
		return c.this(facts.SelfIn)
	case "template_type", "template_function":
		argument := c.firstArgument(n)
		return c.pointee(n, c.node(n.Child("name")), argument)
	case "qualified_identifier":
		return c.qualified(n)
	case "field_expression":
		return c.field(n)
	case "field_initializer":
		if name := n.FirstChild(); name.Kind() == "field_identifier" {
			c.with(facts.Written, c.useMember(c.this(facts.SelfIn), name))
		}
		c.children(n)
	case "call_expression":
		return c.call(c.node(n.Child("function")), n.Child("arguments"))
	case "new_expression", "compound_literal_expression":
		value := c.construct(n.Child("type"), c.node)
		c.initializers(n.Child("value"), value)
		c.children(n, "type", "value")
		return value
	case "initializer_list":
		c.initializers(n, facts.Value{})
	case "cast_expression":
		c.node(n.Child("value"))
		return instanceOf(c.node(n.Child("type")))
	case "type_descriptor":
		c.children(n, "type")
		return c.node(n.Child("type"))
	case "parenthesized_expression":
		return c.children(n)
	case "pointer_expression", "subscript_expression":
		c.children(n, "argument")
		if value := c.node(n.Child("argument")); !c.isCPP || n.Child("argument").Kind() == "this" { // C++ may overload them
			return value
		}
	case "assignment_expression":
		c.assignment(n)
	case "compound_statement", "for_statement", "if_statement", "while_statement", "switch_statement", "catch_clause":
		c.block(n)
	case "lambda_expression":
		c.scoped(scope{runsLater: true}, func() { c.children(n) })
	case "parameter_list":
		c.parameters(n, false)
	case "for_range_loop":
		c.node(n.Child("right"))
		c.scoped(scope{}, func() {
			c.localVariable(n, n.Child("declarator"), c.node(n.Child("type")))
			c.node(n.Child("body"))
		})
	default:
		c.children(n)
	}
	return facts.Value{}
}

func (c *cReader) firstArgument(template syntax.Node) (value facts.Value) {
	arguments := template.Child("arguments")
	first, _ := namedEnds(arguments)
	for argument := range arguments.Children() {
		if read := c.node(argument); argument == first {
			value = read
		}
	}
	return value
}

// pointee lets a smart pointer stand for what it points to, as a plain pointer does.
func (c *cReader) pointee(template syntax.Node, name, argument facts.Value) facts.Value {
	if text := c.ref(name).Name; (text == "unique_ptr" || text == "shared_ptr") && template.Field() != "scope" {
		return argument
	}
	return name
}

func (c *cReader) qualified(n syntax.Node) facts.Value {
	from := c.qualifier(n)
	for n.Kind() == "qualified_identifier" {
		n = n.Child("name")
	}
	return c.member(from, n)
}

func (c *cReader) member(from facts.Value, n syntax.Node) facts.Value {
	if n.Kind() == "dependent_name" {
		_, n = namedEnds(n)
	}
	argument, name := c.firstArgument(n), cLastName(n)
	value := c.useMember(from, name)
	if name.Kind() == "type_identifier" {
		c.with(facts.TypeOnly, value)
	}
	return c.pointee(n, value, argument)
}

func (c *cReader) field(n syntax.Node) facts.Value {
	from, name := c.node(n.Child("argument")), n.Child("field")
	if name.Kind() == "qualified_identifier" {
		return c.qualified(name)
	}
	switch string(name.Text()) {
	case "get", "reset", "release", "swap":
		if c.isCPP && n.Child("operator").Kind() == "." { // it may be a smart pointer's own
			from = facts.Value{}
		}
	}
	return c.member(from, name)
}

func (c *cReader) initializers(list syntax.Node, object facts.Value) {
	for item := range list.Children() {
		from := object
		if item.Kind() != "initializer_pair" {
			c.node(item)
			continue
		}
		for part := range item.Children() {
			if _, name := namedEnds(part); part.Kind() == "field_designator" {
				from = c.with(facts.Written, c.useMember(from, name))
			} else {
				c.node(part)
			}
		}
	}
}
