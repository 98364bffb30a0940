package extract

import (
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

func (g *golang) children(n syntax.Node) {
	for child := range n.Children() {
		if child.IsNamed() {
			g.read(child)
		}
	}
}

// read takes any node, and returns its value if it is an expression. A pointer has the value of what it points to.
func (g *golang) read(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "package_clause":
		g.packageClause(n)
	case "import_spec":
		g.importSpec(n)
	case "function_declaration", "method_declaration":
		g.function(n)
	case "type_spec", "type_alias":
		g.typeSpec(n)
	case "const_declaration":
		g.variables(n, facts.Constant, "const")
	case "var_declaration":
		g.variables(n, facts.Variable, "var")
	case "const_spec", "var_spec":
		g.localSpec(n)
	case "short_var_declaration", "assignment_statement", "receive_statement", "range_clause":
		g.assignment(n)
	case "inc_statement", "dec_statement":
		g.written(n.FirstChild())
	case "block", "if_statement", "for_statement", "expression_switch_statement", "expression_case", "default_case", "communication_case":
		g.scoped(scope{}, func() { g.children(n) })
	case "type_switch_statement":
		g.scoped(scope{}, func() { g.typeSwitch(n) })
	case "func_literal", "function_type", "method_elem":
		var result facts.Value
		g.scoped(scope{}, func() { _, result = g.callable(n) })
		if result.Form != facts.Unknown {
			return g.compound(facts.Callable, result)
		}
	default:
		return g.expression(n)
	}
	return facts.Value{}
}

func (g *golang) variables(n syntax.Node, kind facts.Kind, keyword string) {
	if g.scope == g.top {
		g.globals(n, kind, keyword)
	} else {
		g.children(n)
	}
}

func (g *golang) localSpec(n syntax.Node) {
	declared, initial := g.typed(n.Child("type")), firstNamed(n.Child("value"))
	for name := range childrenIn(n, "name") {
		value := g.read(initial)
		if initial = nextNamed(initial); n.Child("type").Exists() {
			value = declared
		}
		g.declareVariable(name, value, n.End())
	}
}

func (g *golang) assignment(n syntax.Node) {
	var values []facts.Value
	switch right := n.Child("right"); {
	case n.Kind() == "range_clause":
		values = []facts.Value{{}, elementOf(g.read(right))}
	case right.Kind() == "expression_list":
		for expression := range namedChildren(right) {
			values = append(values, g.read(expression))
		}
	default:
		values = append(values, g.read(right))
	}
	declares := kindChild(n, ":=").Exists()
	for target := range namedChildren(n.Child("left")) {
		var value facts.Value
		if len(values) > 0 {
			value, values = values[0], values[1:]
		}
		if !declares {
			g.written(target)
		} else if g.scope.names[g.text(target)] == nil {
			g.declareVariable(target, value, n.End())
		}
	}
}

func (g *golang) written(target syntax.Node) { g.ref(g.read(target)).Traits |= facts.Written }

func (g *golang) typeSwitch(n syntax.Node) {
	g.read(n.Child("initializer"))
	alias, subject := firstNamed(n.Child("alias")), g.read(n.Child("value"))
	for clause := range namedChildren(n) {
		if clause.Field() != "" {
			continue
		}
		value, types := subject, 0
		for typ := range childrenIn(clause, "type") {
			if value, types = g.typed(typ), types+1; types > 1 {
				value = subject
			}
		}
		g.scoped(scope{}, func() {
			g.declareVariable(alias, value, 0)
			for statement := range namedChildren(clause) {
				if statement.Field() == "" {
					g.read(statement)
				}
			}
		})
	}
}

// expression also takes types, since the grammar cannot always tell them apart.
func (g *golang) expression(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "identifier", "type_identifier", "package_identifier":
		if string(n.Text()) != "_" {
			return g.useName(n)
		}
	case "selector_expression":
		return g.useMember(g.read(n.Child("operand")), n.Child("field"))
	case "qualified_type":
		return g.useMember(g.read(n.Child("package")), n.Child("name"))
	case "parenthesized_expression", "parenthesized_type", "pointer_type", "literal_element":
		return g.read(firstNamed(n))
	case "slice_expression", "generic_type", "type_instantiation_expression":
		return g.head(n)
	case "index_expression":
		return elementOf(g.head(n))
	case "unary_expression":
		switch operand := g.read(n.Child("operand")); n.FirstChild().Kind() {
		case "&", "*":
			return operand
		case "<-":
			return elementOf(operand)
		}
	case "type_assertion_expression":
		g.read(n.Child("operand"))
		return g.typed(n.Child("type"))
	case "type_conversion_expression":
		return g.conversion(n)
	case "call_expression":
		return g.call(n)
	case "composite_literal":
		value := g.typed(n.Child("type"))
		g.literal(n.Child("body"), n.Child("type"), value)
		return value
	default:
		g.children(n)
	}
	return facts.Value{}
}

// head reads all of a node, and returns the value of its first part.
func (g *golang) head(n syntax.Node) facts.Value {
	value := g.read(n.FirstChild())
	for part := nextNamed(n.FirstChild()); part.Exists(); part = nextNamed(part) {
		g.read(part)
	}
	return value
}

// typed reads a type, and returns a value of that type.
func (g *golang) typed(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "pointer_type", "parenthesized_type":
		return g.typed(firstNamed(n))
	case "slice_type", "array_type", "implicit_length_array_type":
		g.read(n.Child("length"))
		return collectionOf(g.typed(n.Child("element")))
	case "function_type":
		return g.read(n)
	case "map_type", "channel_type":
		g.read(n.Child("key"))
		return collectionOf(g.typed(n.Child("value")))
	}
	return instanceOf(g.read(n))
}

func (g *golang) conversion(n syntax.Node) facts.Value {
	typ := n.Child("type")
	if typ.Kind() != "generic_type" {
		value := g.typed(typ)
		g.read(n.Child("operand"))
		return value
	}
	callee := g.read(typ) // more often the call of a generic function
	g.read(n.Child("operand"))
	ref := g.ref(callee)
	ref.Role = facts.Calls
	countGoArgument(ref, n.Child("operand"))
	return resultOf(callee)
}

func (g *golang) call(n syntax.Node) facts.Value {
	function, first := n.Child("function"), firstNamed(n.Child("arguments"))
	callee := g.read(function)
	g.read(n.Child("type_arguments"))
	if function.Kind() == "index_expression" { // f[T](x), or else a collection of functions, which has no result
		callee = collectionOf(callee)
	}
	name := ""
	if function.Kind() == "identifier" && g.scope.find(g.text(function), int32(n.Start())) == nil {
		name = g.text(function)
	}
	result := g.returnedBy(callee)
	g.ref(callee).Role = facts.Calls
	for argument := first; argument.Exists(); argument = nextNamed(argument) {
		switch {
		case argument == first && (name == "new" || name == "make") && !isGoValue(argument):
			result = g.typed(argument)
		case argument == first && (name == "append" || name == "new"):
			result = g.read(argument)
		default:
			g.read(argument)
		}
		countGoArgument(g.ref(callee), argument)
	}
	return result
}

// isGoValue tells the operand of new(1) from that of new(T).
func isGoValue(n syntax.Node) bool {
	return strings.HasSuffix(n.Kind(), "_expression") || strings.HasSuffix(n.Kind(), "_literal")
}

func countGoArgument(call *facts.Ref, argument syntax.Node) {
	kind := argument.Kind()
	for inner := argument; kind == "parenthesized_expression"; kind = inner.Kind() {
		inner = firstNamed(inner)
	}
	// A lone call may give several values.
	lone := call.Args == 0 && !nextNamed(argument).Exists() && (kind == "call_expression" || kind == "type_conversion_expression")
	if call.Args++; lone || kind == "variadic_argument" || argument.HasError() {
		call.Traits |= facts.Spread
	}
}

// literal reads the braces of a composite literal. Its type's syntax is absent where it is implied by a named type.
func (g *golang) literal(body, typ syntax.Node, value facts.Value) {
	if typ.Kind() == "pointer_type" {
		typ = firstNamed(typ)
	}
	elementType := typ.Child("element")
	if typ.Kind() == "map_type" {
		elementType = typ.Child("value")
	}
	for element := range namedChildren(body) {
		if element.Kind() == "keyed_element" {
			switch key := firstNamed(firstNamed(element)); {
			case key.Kind() == "literal_value":
				g.literal(key, typ.Child("key"), facts.Value{})
			case key.Kind() != "identifier" || elementType.Exists():
				g.read(key)
			case typ.Kind() != "struct_type":
				g.ref(g.useMember(value, key)).Traits |= facts.Written
			}
			element = nextNamed(firstNamed(element))
		}
		if inner := firstNamed(element); inner.Kind() == "literal_value" {
			g.literal(inner, elementType, elementOf(value))
		} else {
			g.read(element)
		}
	}
}
