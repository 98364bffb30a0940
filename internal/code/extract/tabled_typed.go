package extract

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

func kotlinGrammar() tabledGrammar {
	return tabledGrammar{
		like: "a.kt", names: "simple_identifier type_identifier this_expression super_expression", types: "user_type",
		bodies: "class_body enum_class_body function_body", selves: map[string]facts.Form{"this": facts.SelfIn, "super": facts.SuperIn},
		rules: map[string]nodeRule{
			"class_declaration object_declaration": typeByKeyword,
			"function_declaration":                 declarationRule(facts.Function),
			"type_alias":                           declarationRule(facts.TypeAlias),
			"enum_entry":                           (*tabled).constant,
			"property_declaration":                 kotlinProperty,
			"class_parameter":                      constructorParameter,
			"delegation_specifier":                 kotlinBase,
			"import_header":                        kotlinImport,
			"package_header":                       jvmPackageClause,
			"value_argument":                       labelledArgument,
			"call_expression":                      (*tabled).call,
			"navigation_expression user_type":      (*tabled).selection,
			"parameter variable_declaration type_parameter catch_block":                                                                (*tabled).parameter,
			"lambda_literal anonymous_function anonymous_initializer secondary_constructor getter setter object_literal for_statement": (*tabled).closure,
		},
	}
}

// typeByKeyword reads a declaration that one kind of node serves for classes, interfaces and more.
func typeByKeyword(t *tabled, n syntax.Node) facts.Value {
	kind := facts.Class
	switch kindChild(n, "interface", "enum", "struct", "extension").Kind() {
	case "interface":
		kind = facts.Interface
	case "enum":
		kind = facts.Enum
	case "struct":
		kind = facts.Struct
	case "extension":
		if names := allAmong(n.Child("name"), "type_identifier"); len(names) > 0 {
			symbol := t.add(n, names[len(names)-1], kind)
			t.symbol(symbol).Traits |= facts.Partial
			t.readInside(symbol, n, names[len(names)-1])
			return facts.Value{}
		}
	}
	return declarationRule(kind)(t, n)
}

// constructorParameter is a property too if it has val or var.
func constructorParameter(t *tabled, n syntax.Node) facts.Value {
	if !kindChild(n, "binding_pattern_kind", "val", "var").Exists() {
		return t.parameter(n)
	}
	t.variable(n, t.nameOf(n), false)
	return facts.Value{}
}

// labelledArgument leaves out the name of the parameter.
func labelledArgument(t *tabled, n syntax.Node) facts.Value {
	label := n.FirstChild()
	if !isAmong(label.NextSibling().Kind(), "= :") {
		label = syntax.Node{}
	}
	t.childrenBut(n, label)
	return facts.Value{}
}

func kotlinProperty(t *tabled, n syntax.Node) facts.Value {
	name := kindChild(kindChild(n, "variable_declaration"), "simple_identifier")
	t.variable(n, name, bytes.Contains(kindChild(n, "modifiers").Text(), []byte("const")))
	return facts.Value{}
}

// kotlinBase knows a class from an interface by the call of its constructor.
func kotlinBase(t *tabled, n syntax.Node) facts.Value {
	role, holder := facts.Implements, cmp.Or(kindChild(n, "constructor_invocation", "explicit_delegation"), n)
	if holder.Kind() == "constructor_invocation" || t.inType() && t.symbol(t.within).Kind == facts.Interface {
		role = facts.Extends
	}
	base := holder.FirstChild()
	if value := t.read(base); !t.local {
		t.ref(value).Role = role
	}
	t.childrenBut(holder, base)
	return facts.Value{}
}

func kotlinImport(t *tabled, n syntax.Node) facts.Value {
	names := allAmong(kindChild(n, "identifier"), "simple_identifier")
	if kindChild(n, "wildcard_import").Exists() {
		t.importAll(t.joined(names, "."), n)
	} else if last := len(names) - 1; last >= 0 {
		t.importName("import", t.joined(names[:last], "."), names[last], kindChild(kindChild(n, "import_alias"),
			"type_identifier"))
	}
	return facts.Value{}
}

// jvmPackageClause adds to the clauses before it, as Scala's do.
func jvmPackageClause(t *tabled, n syntax.Node) facts.Value {
	name := t.joined(allAmong(kindChild(n, "identifier", "package_identifier"), t.grammar.names), ".")
	t.file.Package = clipped(strings.TrimPrefix(t.file.Package+"."+name, "."), maxQualified)
	return t.read(n.Child("body"))
}

func scalaGrammar() tabledGrammar {
	return tabledGrammar{
		like: "a.scala", names: "identifier type_identifier", types: "type_identifier generic_type",
		selves: map[string]facts.Form{"this": facts.SelfIn, "super": facts.SuperIn},
		rules: map[string]nodeRule{
			"class_definition object_definition package_object": declarationRule(facts.Class),
			"trait_definition":                         declarationRule(facts.Interface),
			"enum_definition":                          declarationRule(facts.Enum),
			"type_definition":                          declarationRule(facts.TypeAlias),
			"function_definition function_declaration": declarationRule(facts.Function),
			"simple_enum_case full_enum_case":          (*tabled).constant,
			"class_parameter":                          constructorParameter,
			"parameter binding":                        (*tabled).parameter,
			"extends_clause":                           scalaBases,
			"import_declaration":                       scalaImport,
			"package_clause":                           jvmPackageClause,
			"call_expression instance_expression":      (*tabled).call,
			"lambda_expression case_clause enumerator": scalaBinder,
			"block indented_block for_expression":      (*tabled).closure,
			"val_definition var_definition val_declaration var_declaration given_definition":          scalaValue,
			"field_expression stable_type_identifier stable_identifier generic_type generic_function": (*tabled).selection,
		},
	}
}

func scalaValue(t *tabled, n syntax.Node) facts.Value {
	if name := cmp.Or(n.Child("pattern"), n.Child("name")); name.Kind() == "identifier" {
		t.variable(n, name, false)
	} else {
		t.locals(name)
		t.childrenBut(n, name)
	}
	return facts.Value{}
}

// scalaBinder reads a node that starts with a pattern, whose names in lower case are variables.
func scalaBinder(t *tabled, n syntax.Node) facts.Value {
	read := func() {
		for part := range cmp.Or(n.Child("pattern"), n.FirstChild()).Preorder() {
			if word := part.Text(); part.Kind() == "identifier" && len(word) > 0 && 'a' <= word[0] && word[0] <= 'z' {
				t.addLocal(part, facts.Value{})
			}
		}
		t.children(n)
	}
	if n.Kind() == "enumerator" { // its variables last for the whole loop
		read()
	} else {
		t.nested(true, read)
	}
	return facts.Value{}
}

func scalaBases(t *tabled, n syntax.Node) facts.Value {
	role := facts.Extends
	for child := range n.Children() {
		if value := t.read(child); child.IsNamed() && child.Field() == "type" {
			t.ref(value).Role, role = role, facts.Implements
		}
	}
	return facts.Value{}
}

func scalaImport(t *tabled, n syntax.Node) facts.Value {
	var path []syntax.Node
	flush := func() {
		if last := len(path) - 1; last >= 0 {
			t.importName("import", t.joined(path[:last], "."), path[last], syntax.Node{})
		}
		path = nil
	}
	for child := range n.Children() {
		switch child.Kind() {
		case "identifier":
			path = append(path, child)
		case ",":
			flush()
		case "namespace_selectors", "namespace_wildcard", "as_renamed_identifier":
			module := t.joined(path, ".")
			if path = nil; child.Kind() != "namespace_selectors" {
				scalaSelector(t, module, child)
				continue
			}
			for selector := range child.Children() {
				scalaSelector(t, module, selector)
			}
		}
	}
	flush()
	return facts.Value{}
}

func scalaSelector(t *tabled, module string, n syntax.Node) {
	switch alias := n.Child("alias"); {
	case n.Kind() == "namespace_wildcard":
		t.importAll(module, n)
	case n.Kind() == "identifier":
		t.importName("import", module, n, alias)
	case alias.Kind() == "identifier":
		t.importName("import", module, n.Child("name"), alias)
	}
}

func swiftGrammar() tabledGrammar {
	return tabledGrammar{
		like: "a.swift", names: "simple_identifier type_identifier self_expression super_expression", types: "user_type", bodies: "computed_property",
		selves: map[string]facts.Form{"self": facts.SelfIn, "Self": facts.ClassIn, "super": facts.SuperIn},
		rules: map[string]nodeRule{
			"class_declaration":                                typeByKeyword,
			"protocol_declaration":                             declarationRule(facts.Protocol),
			"typealias_declaration associatedtype_declaration": declarationRule(facts.TypeAlias),
			"function_declaration protocol_function_declaration init_declaration": declarationRule(facts.Function),
			"property_declaration protocol_property_declaration":                  swiftProperty,
			"enum_entry":                                swiftCases,
			"inheritance_specifier":                     swiftBase,
			"value_argument":                            labelledArgument,
			"call_expression":                           (*tabled).call,
			"navigation_expression user_type":           (*tabled).selection,
			"parameter lambda_parameter type_parameter": (*tabled).parameter,
			"lambda_literal deinit_declaration subscript_declaration": (*tabled).closure,
			"pattern if_statement guard_statement while_statement":    swiftBindings,
			"prefix_expression": swiftPrefixed,
			"import_declaration": func(t *tabled, n syntax.Node) facts.Value {
				return t.addModule("import", t.word(kindChild(n, "identifier")), t.start(n))
			},
		},
	}
}

func swiftProperty(t *tabled, n syntax.Node) facts.Value {
	t.variable(n, kindChild(n.Child("name"), "simple_identifier"), false)
	return facts.Value{}
}

func swiftCases(t *tabled, n syntax.Node) facts.Value {
	names := allAmong(n, "simple_identifier")
	for _, name := range names {
		if len(names) == 1 {
			t.variable(n, name, true)
		} else {
			t.variable(name, name, true)
		}
	}
	return facts.Value{}
}

// swiftBase takes the first base of a class for its superclass: the text does not say which are protocols.
func swiftBase(t *tabled, n syntax.Node) facts.Value {
	keyword := n.Parent().Child("declaration_kind").Kind()
	if keyword == "protocol" || keyword == "class" && kindChild(n.Parent(), "inheritance_specifier") == n {
		return basesRule(facts.Extends)(t, n)
	}
	return basesRule(facts.Implements)(t, n)
}

func swiftBindings(t *tabled, n syntax.Node) facts.Value {
	for child := range n.Children() {
		if child.Field() == "bound_identifier" {
			t.addLocal(child, facts.Value{})
		}
	}
	return t.children(n)
}

// swiftPrefixed reads .name, a member of whatever type is expected.
func swiftPrefixed(t *tabled, n syntax.Node) facts.Value {
	if name := n.FirstChild().NextSibling(); n.FirstChild().Kind() == "." && name.Kind() == "simple_identifier" {
		return t.member(facts.Value{}, name)
	}
	return t.children(n)
}
