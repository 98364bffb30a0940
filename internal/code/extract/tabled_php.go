package extract

import (
	"cmp"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

func phpGrammar() tabledGrammar {
	return tabledGrammar{
		like: "a.php", names: "name relative_scope", types: "named_type", explicitSelf: true,
		selves: map[string]facts.Form{"$this": facts.SelfIn, "self": facts.ClassIn, "static": facts.ClassIn, "parent": facts.SuperIn},
		rules: map[string]nodeRule{
			"class_declaration":                       declarationRule(facts.Class),
			"interface_declaration trait_declaration": declarationRule(facts.Interface),
			"enum_declaration":                        declarationRule(facts.Enum),
			"function_definition method_declaration":  declarationRule(facts.Function),
			"enum_case":                               (*tabled).constant,
			"const_declaration property_declaration":  phpFields,
			"base_clause":                             basesRule(facts.Extends),
			"class_interface_clause use_declaration":  basesRule(facts.Implements),
			"namespace_definition":                    phpNamespace,
			"namespace_use_declaration":               phpUse,
			"variable_name":                           phpVariable,
			"qualified_name":                          phpQualified,
			"simple_parameter variadic_parameter property_promotion_parameter":                         (*tabled).parameter,
			"function_call_expression object_creation_expression":                                      (*tabled).call,
			"anonymous_function anonymous_function_creation_expression arrow_function anonymous_class": (*tabled).closure,
			"require_expression require_once_expression include_expression include_once_expression": func(t *tabled, n syntax.Node) facts.Value {
				t.importFile("require", n.FirstChild().NextSibling())
				return t.children(n)
			},
			"member_call_expression nullsafe_member_call_expression scoped_call_expression " +
				"member_access_expression nullsafe_member_access_expression class_constant_access_expression": (*tabled).selection,
		},
	}
}

// phpVariable is a reference only for a parameter, which may have a type, and for $this.
func phpVariable(t *tabled, n syntax.Node) facts.Value {
	if word := t.word(n); word == "$this" {
		return t.name(n)
	} else if known := t.scope.names[word]; known != nil {
		return known.value
	}
	return facts.Value{}
}

// phpQualified reads A\B as a member of something unknown, so that no other B is taken for it.
func phpQualified(t *tabled, n syntax.Node) facts.Value {
	return t.member(facts.Value{}, kindChild(n, "name"))
}

func phpFields(t *tabled, n syntax.Node) facts.Value {
	elements := allAmong(n, "const_element property_element")
	for _, element := range elements {
		name := kindChild(cmp.Or(kindChild(element, "variable_name"), element), "name")
		if len(elements) == 1 {
			element = n
		}
		t.variable(element, name, n.Kind() == "const_declaration")
	}
	return facts.Value{}
}

func phpNamespace(t *tabled, n syntax.Node) facts.Value {
	t.file.Package = cmp.Or(t.file.Package, t.word(n.Child("name")))
	return t.read(n.Child("body"))
}

func phpUse(t *tabled, n syntax.Node) facts.Value {
	prefix := clipped(t.word(kindChild(n, "namespace_name")), maxQualified)
	for _, clause := range allAmong(cmp.Or(kindChild(n, "namespace_use_group"), n),
		"namespace_use_clause namespace_use_group_clause") {
		var names []syntax.Node
		for part := range kindChild(clause, "name", "namespace_name", "qualified_name").Preorder() {
			if part.Kind() == "name" {
				names = append(names, part)
			}
		}
		if last := len(names) - 1; last >= 0 {
			module := strings.Trim(prefix+`\`+t.joined(names[:last], `\`), `\`)
			t.importName("use", module, names[last], kindChild(kindChild(clause, "namespace_aliasing_clause"), "name"))
		}
	}
	return facts.Value{}
}
