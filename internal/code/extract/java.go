package extract

import (
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

type java struct{ compiled }

func readJava(lang *Language, source []byte) (*facts.File, error) {
	j := &java{}
	if err := j.run(lang, "a.java", source, j.node); err != nil {
		return nil, err
	}
	j.children(j.tree.Root())
	return j.finish()
}

func (j *java) node(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "package_declaration":
		j.file.Package, j.file.Doc = withoutSpaces(kindChild(n, "identifier", "scoped_identifier")), j.commentAbove(int32(n.Start()))
	case "import_declaration":
		j.importDeclaration(n)
	case "class_declaration", "record_declaration":
		j.typeDeclaration(n, facts.Class)
	case "interface_declaration", "annotation_type_declaration":
		j.typeDeclaration(n, facts.Interface)
	case "enum_declaration":
		j.typeDeclaration(n, facts.Enum)
	case "method_declaration", "constructor_declaration", "compact_constructor_declaration", "annotation_type_element_declaration":
		j.method(n)
	case "field_declaration", "constant_declaration":
		j.fields(n)
	case "enum_constant":
		j.enumConstant(n)
	case "local_variable_declaration":
		typ := j.node(n.Child("type"))
		for declarator := range n.Children() {
			if declarator.Field() == "declarator" {
				j.localVariable(declarator, n.Child("type"), typ)
			}
		}
	case "resource", "formal_parameter":
		j.localVariable(n, n.Child("type"), j.children(n, "name", "value"))
	case "enhanced_for_statement":
		j.node(n.Child("value"))
		j.scoped(scope{}, func() {
			j.local(n.Child("name"), instanceOf(j.node(n.Child("type"))))
			j.node(n.Child("body"))
		})
	case "catch_formal_parameter":
		types := kindChild(n, "catch_type")
		if typ := j.children(types); kindChild(types, "|").Exists() {
			j.local(n.Child("name"), facts.Value{})
		} else {
			j.local(n.Child("name"), instanceOf(typ))
		}
	case "instanceof_expression":
		j.local(n.Child("name"), instanceOf(j.children(n, "name")))
	case "type_pattern", "record_pattern_component":
		typ, name := namedEnds(n)
		j.local(name, instanceOf(j.node(typ)))
	case "lambda_expression":
		j.lambda(n)
	case "block", "constructor_body", "for_statement", "catch_clause", "try_with_resources_statement", "switch_block", "switch_rule":
		j.block(n)
	case "labeled_statement":
		_, statement := namedEnds(n)
		j.node(statement)
	case "break_statement", "continue_statement", "module_declaration":
	default:
		return j.expression(n)
	}
	return facts.Value{}
}

func (j *java) expression(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "identifier":
		return j.useName(n)
	case "type_identifier":
		if string(n.Text()) != "var" {
			return j.typeName(n)
		}
	case "scoped_type_identifier", "scoped_identifier":
		outer, name := namedEnds(n)
		return j.with(facts.TypeOnly, j.useMember(j.node(outer), name))
	case "generic_type":
		j.children(kindChild(n, "type_arguments"))
		return j.node(n.FirstChild())
	case "annotation", "marker_annotation":
		j.with(facts.TypeOnly, j.node(n.Child("name")))
		j.node(n.Child("arguments"))
	case "element_value_pair":
		j.node(n.Child("value"))
	case "this":
		return j.this(facts.SelfIn)
	case "super":
		return j.this(facts.SuperIn)
	case "field_access":
		from := j.node(n.Child("object"))
		if n.Child("field").Kind() == "this" {
			return instanceOf(from)
		}
		return j.useMember(from, n.Child("field"))
	case "method_invocation":
		return j.invocation(n)
	case "method_reference":
		from, name := namedEnds(n)
		if value := j.node(from); name != from && name.Kind() == "identifier" {
			j.ref(j.with(facts.Spread, j.useMember(value, name))).Role = facts.Calls
		}
	case "object_creation_expression":
		return j.creation(n)
	case "cast_expression":
		j.node(n.Child("value"))
		return instanceOf(j.children(n, "value"))
	case "parenthesized_expression", "annotated_type":
		return j.children(n)
	case "assignment_expression":
		j.assignment(n)
	case "switch_label":
		j.switchLabel(n)
	case "string_literal", "class_literal":
		j.children(n)
		return facts.Value{Form: facts.Builtin}
	default:
		j.children(n)
	}
	return facts.Value{}
}

// switchLabel marks the A of `case A` as Conditional: it may be a constant of an enum that is not in scope.
func (j *java) switchLabel(n syntax.Node) {
	for label := range n.Children() {
		if label.Kind() == "identifier" {
			j.with(facts.Conditional, j.useName(label))
		} else {
			j.node(label)
		}
	}
}

func (j *java) invocation(n syntax.Node) facts.Value {
	name, object := n.Child("name"), n.Child("object")
	j.node(n.Child("type_arguments"))
	if !object.Exists() { // a variable does not hide a method
		return j.call(j.addRef(facts.Ref{Name: j.text(name)}, int32(name.Start()), nil), n.Child("arguments"))
	}
	return j.call(j.useMember(j.node(object), name), n.Child("arguments"))
}

func (j *java) creation(n syntax.Node) facts.Value {
	if outer := n.FirstChild(); outer.IsNamed() {
		j.node(outer)
	}
	j.node(n.Child("arguments"))
	body := kindChild(n, "class_body")
	if !body.Exists() {
		return j.construct(n.Child("type"), j.node)
	}
	class := j.addSymbol(declaration{kind: facts.Class, traits: facts.Entry, name: n.FirstChild(), node: n, body: body})
	j.rename(class, anonymousType)
	j.enter(class, func() {
		j.as(facts.Extends, n.Child("type"), j.node)
		j.children(body)
	})
	return facts.Value{Form: facts.SelfIn, Index: class}
}

func (j *java) lambda(n syntax.Node) {
	j.scoped(scope{}, func() {
		parameters := n.Child("parameters")
		if parameters.Kind() == "formal_parameters" {
			j.parameters(parameters, false)
		} else {
			for name := range parameters.Preorder() {
				if name.Kind() == "identifier" {
					j.local(name, facts.Value{})
				}
			}
		}
		j.node(n.Child("body"))
	})
}

func (j *java) localVariable(declarator, typeNode syntax.Node, typ facts.Value) {
	value := j.node(declarator.Child("value"))
	if declarator.Child("dimensions").Exists() {
		value = facts.Value{}
	} else if string(typeNode.Text()) != "var" {
		value = instanceOf(typ)
	}
	j.local(declarator.Child("name"), value)
}

func (j *java) importDeclaration(n syntax.Node) {
	path := kindChild(n, "identifier", "scoped_identifier")
	if star := kindChild(n, "asterisk"); star.Exists() {
		j.addImport(facts.Import{Module: withoutSpaces(path), Name: "*", Form: "import"}, star)
	} else if name := path.Child("name"); name.Exists() {
		j.addImport(facts.Import{Module: withoutSpaces(path.Child("scope")), Name: j.text(name), Alias: j.text(name), Form: "import"}, name)
	}
}

func (j *java) traits(n syntax.Node) (traits facts.Traits) {
	modifiers := kindChild(n, "modifiers")
	for modifier := range modifiers.Children() {
		if name := modifier.Child("name"); name.Exists() {
			traits |= annotationTraits(name)
		} else {
			traits |= modifierTraits(modifier.Kind())
		}
	}
	if j.holderKind() == facts.Interface && !kindChild(modifiers, "private").Exists() {
		traits |= facts.Exported
	}
	return traits
}

func (j *java) typeParameters(n syntax.Node) {
	list := n.Child("type_parameters")
	for parameter := range list.Children() {
		if parameter.IsNamed() {
			j.addGeneric(kindChild(parameter, "type_identifier"))
		}
	}
	j.children(list)
}

func (j *java) typeDeclaration(n syntax.Node, kind facts.Kind) {
	symbol := j.unannotated(j.addSymbol(declaration{kind: kind, traits: j.traits(n), name: n.Child("name"), node: n, body: n.Child("body")}), n)
	j.enter(symbol, func() {
		j.typeParameters(n)
		for child := range n.Children() {
			switch child.Kind() {
			case "superclass":
				j.as(facts.Extends, child, func(n syntax.Node) facts.Value { return j.children(n) })
			case "super_interfaces":
				j.bases(child, facts.Implements)
			case "extends_interfaces":
				j.bases(child, facts.Extends)
			case "formal_parameters":
				j.components(child)
			case "identifier", "type_parameters":
			default:
				j.node(child)
			}
		}
	})
}

func (j *java) bases(clause syntax.Node, role facts.Role) {
	for base := range kindChild(clause, "type_list").Children() {
		j.as(role, base, j.node)
	}
}

// components declares a record's fields, each of which is also a method.
func (j *java) components(list syntax.Node) {
	for component := range list.Children() {
		if name := component.Child("name"); name.Exists() {
			field := j.addData(declaration{kind: facts.Property, traits: facts.Exported | facts.Accessor, name: name, node: component})
			j.inside(field, func() { j.holds(field, j.children(component, "name")) })
		}
	}
}

func (j *java) method(n syntax.Node) {
	d := declaration{kind: facts.Method, traits: j.traits(n), name: n.Child("name"), node: n, body: n.Child("body")}
	if !d.body.Exists() {
		d.traits |= facts.Abstract
	}
	if strings.Contains(n.Kind(), "constructor") || string(d.name.Text()) == "main" {
		d.traits |= facts.Entry
	}
	symbol := j.unannotated(j.addSymbol(d), n)
	j.enter(symbol, func() {
		j.typeParameters(n)
		j.holds(symbol, j.node(n.Child("type")))
		j.parameters(n.Child("parameters"), true)
		j.children(n, "name", "type", "type_parameters", "parameters")
	})
}

func (j *java) parameters(list syntax.Node, listed bool) {
	for n := range list.Children() {
		switch n.Kind() {
		case "formal_parameter":
			j.parameter(n.Child("name"), j.children(n, "name"), 0, listed)
		case "spread_parameter":
			for part := range n.Children() {
				if part.Kind() == "variable_declarator" {
					j.parameter(part.Child("name"), facts.Value{}, facts.Rest, listed)
				} else {
					j.node(part)
				}
			}
		}
	}
}

func (j *java) fields(n syntax.Node) {
	d := declaration{kind: facts.Property, traits: j.traits(n), node: n}
	if n.Kind() == "constant_declaration" || d.traits.Has(facts.Static) && kindChild(kindChild(n, "modifiers"), "final").Exists() {
		d.kind, d.traits = facts.Constant, d.traits|facts.Static
	}
	var typ facts.Value
	first := n.Child("declarator")
	for declarator := range n.Children() {
		if declarator.Field() != "declarator" {
			continue
		}
		d.name = declarator.Child("name")
		field := j.unannotated(j.addData(d), n)
		j.inside(field, func() {
			if declarator == first {
				typ = j.children(n, "declarator")
			}
			j.holds(field, typ)
			j.node(declarator.Child("value"))
		})
	}
}

func (j *java) enumConstant(n syntax.Node) {
	symbol := j.addData(declaration{kind: facts.Constant, traits: facts.Exported | facts.Static, name: n.Child("name"), node: n, body: n.Child("body")})
	j.symbol(symbol).Type = j.this(facts.SelfIn)
	j.inside(symbol, func() { j.children(n, "name") })
}
