package extract

import (
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

func (r *rust) expression(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "identifier":
		if string(n.Text()) == "Self" {
			return r.this(facts.ClassIn)
		}
		return r.variable(n)
	case "self":
		return r.this(facts.SelfIn)
	case "type_identifier":
		return r.pathStart(n)
	case "scoped_identifier":
		return r.useMember(r.pathStart(n.Child("path")), n.Child("name"))
	case "scoped_type_identifier":
		return r.with(facts.TypeOnly, r.useMember(r.pathStart(n.Child("path")), n.Child("name")))
	case "generic_type", "generic_type_with_turbofish":
		typ, argument := r.node(n.Child("type")), r.children(n.Child("type_arguments"))
		if name := r.ref(typ).Name; (name == "Box" || name == "Rc" || name == "Arc") && n.Field() != "path" {
			return argument
		}
		return typ
	case "reference_type", "dynamic_type", "abstract_type", "bracketed_type", "qualified_type", "parenthesized_expression", "reference_expression":
		return r.children(n)
	case "type_binding":
		r.node(n.Child("type"))
	case "generic_function":
		r.node(n.Child("type_arguments"))
		return r.node(n.Child("function"))
	case "call_expression":
		if n.Child("function").Kind() == "parenthesized_expression" { // a field that holds a function
			r.children(n)
			return facts.Value{}
		}
		return r.call(r.node(n.Child("function")), n.Child("arguments"))
	case "field_expression":
		if from := r.node(n.Child("value")); n.Child("field").Kind() == "field_identifier" {
			return r.useMember(from, n.Child("field"))
		}
	case "struct_expression":
		return r.structExpression(n)
	case "macro_invocation":
		r.macroCall(r.macroName(n.Child("macro")))
		r.scoped(scope{}, func() { r.tokens(kindChild(n, "token_tree")) })
	case "assignment_expression":
		r.assignment(n)
	case "string_literal":
		return facts.Value{Form: facts.Builtin}
	default:
		r.binder(n)
	}
	return facts.Value{}
}

// pathStart reads what stands before a ::, where no variable can.
func (r *rust) pathStart(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "identifier", "type_identifier", "self", "super", "crate":
		if string(n.Text()) == "Self" {
			return r.this(facts.ClassIn)
		}
		return r.typeName(n)
	}
	return r.with(facts.TypeOnly, r.node(n))
}

func (r *rust) macroName(n syntax.Node) facts.Value {
	if n.Kind() != "identifier" {
		return r.node(n)
	}
	return r.addRef(facts.Ref{Name: r.text(n)}, int32(n.Start()), nil)
}

func (r *rust) macroCall(name facts.Value) {
	ref := r.ref(name)
	ref.Role, ref.Traits = facts.Calls, ref.Traits|facts.Spread|facts.OfMacro
}

func (r *rust) structExpression(n syntax.Node) facts.Value {
	value := r.construct(n.Child("name"), r.node)
	for field := range n.Child("body").Children() {
		if name := firstExisting(field.Child("field"), field.FirstChild()); name.Kind() == "field_identifier" || name.Kind() == "identifier" {
			r.with(facts.Written, r.useMember(value, name))
		}
		r.node(field)
	}
	return value
}

// binder reads the expressions that declare variables, and any that is of no interest itself.
func (r *rust) binder(n syntax.Node) {
	switch n.Kind() {
	case "let_declaration", "let_condition":
		value := r.node(n.Child("value"))
		if typ := n.Child("type"); typ.Exists() {
			value = instanceOf(r.node(typ))
		}
		r.node(n.Child("alternative"))
		r.pattern(n.Child("pattern"), value, n.End())
	case "if_expression", "while_expression":
		r.scoped(scope{}, func() { r.children(n, "alternative") })
		r.node(n.Child("alternative"))
	case "for_expression", "match_arm":
		body := n.Child("body")
		if body.Exists() {
			r.node(n.Child("value"))
		}
		r.scoped(scope{}, func() {
			r.pattern(n.Child("pattern"), facts.Value{}, 0)
			r.node(firstExisting(body, n.Child("value")))
		})
	case "closure_expression":
		r.scoped(scope{}, func() {
			for parameter := range n.Child("parameters").Children() {
				if parameter.Kind() == "parameter" {
					r.pattern(parameter.Child("pattern"), instanceOf(r.node(parameter.Child("type"))), 0)
				} else {
					r.pattern(parameter, facts.Value{}, 0)
				}
			}
			r.children(n, "parameters")
		})
	case "parameter":
		r.node(n.Child("type"))
	default:
		r.children(n)
	}
}

// pattern declares variables from an offset on. By convention a name with a capital is a constant or a variant instead.
func (r *rust) pattern(n syntax.Node, value facts.Value, from int) {
	switch n.Kind() {
	case "identifier", "shorthand_field_identifier":
		if startsWithCapital(n.Text()) {
			r.node(n)
		} else {
			r.scope.declareLocal(r.text(n), value, from)
		}
	case "scoped_identifier", "macro_invocation":
		r.node(n)
	default:
		var typ facts.Value
		for part := range n.Children() {
			if name := part.Child("name"); part.Kind() == "field_pattern" {
				r.useMember(instanceOf(typ), name)
			}
			if part.Field() == "type" || part.Field() == "condition" {
				typ = r.node(part)
			} else if part.IsNamed() {
				r.pattern(part, facts.Value{}, from)
			}
		}
	}
}

func startsWithCapital(name []byte) bool { return len(name) > 0 && 'A' <= name[0] && name[0] <= 'Z' }

// tokens reads a macro's arguments, which have no syntax, as if they were expressions.
func (r *rust) tokens(tree syntax.Node) {
	var value facts.Value
	before, inClosureHead := "", false
	for n := range tree.Children() {
		kind := n.Kind()
		switch kind {
		case "identifier", "self", "super", "crate":
			if inClosureHead && !startsWithCapital(n.Text()) {
				r.local(n, facts.Value{})
			}
			value = r.token(n, before, value)
		case "token_tree", "token_repetition":
			if before == "identifier" && n.FirstChild().Kind() == "(" {
				r.ref(r.with(facts.Spread, value)).Role = facts.Calls
				value = resultOf(value)
			} else {
				value = facts.Value{}
			}
			if before != "#" {
				r.tokens(n)
			}
		case ".", "::":
		case "metavariable":
			if value = (facts.Value{}); string(n.Text()) == "$crate" {
				value = r.addRef(facts.Ref{Name: "crate", Traits: facts.TypeOnly}, int32(n.Start()), nil)
			}
		default:
			value = facts.Value{}
			inClosureHead = kind == "|" && !inClosureHead && (before == "(" || before == "," || before == "=") || inClosureHead && kind != "|"
		}
		before = kind
	}
}

func (r *rust) token(n syntax.Node, before string, left facts.Value) (value facts.Value) {
	after := n.NextSibling()
	isMacro := after.Kind() == "!" && after.NextSibling().Kind() == "token_tree"
	switch {
	case before == "." || before == "::":
		if value = r.useMember(left, n); after.Kind() == "::" && before == "::" && after.NextSibling().Kind() != "<" {
			r.with(facts.TypeOnly, value)
		}
	case before == "let" || before == "for" && !startsWithCapital(n.Text()) || before == "fn":
		r.local(n, facts.Value{})
	case after.Kind() == ":" || after.Kind() == "=" || before == "'":
	case isMacro:
		value = r.macroName(n)
	case after.Kind() == "::":
		value = r.pathStart(n)
	default:
		value = r.node(n)
	}
	if isMacro {
		r.macroCall(value)
	}
	return value
}
