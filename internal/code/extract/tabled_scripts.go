package extract

import (
	"cmp"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

func rubyGrammar() tabledGrammar {
	return tabledGrammar{
		like: "a.rb", names: "identifier constant self", selves: map[string]facts.Form{"self": facts.SelfIn},
		rules: map[string]nodeRule{
			"module":                  rubyNamespace(facts.Module),
			"class":                   rubyNamespace(facts.Class),
			"method singleton_method": rubyMethod,
			"superclass":              basesRule(facts.Extends),
			"call":                    rubyCall,
			"assignment":              rubyAssignment,
			"scope_resolution":        (*tabled).selection,
			"block do_block lambda":   (*tabled).closure,
			"method_parameters block_parameters lambda_parameters destructured_parameter exception_variable": (*tabled).parameters,
			"optional_parameter keyword_parameter splat_parameter hash_splat_parameter block_parameter":      (*tabled).parameter,
			"left_assignment_list": (*tabled).locals,
		},
	}
}

func rubyNamespace(kind facts.Kind) nodeRule {
	return func(t *tabled, n syntax.Node) facts.Value {
		name := n.Child("name")
		t.declare(n, cmp.Or(name.Child("name"), name), kind)
		return facts.Value{}
	}
}

func rubyMethod(t *tabled, n syntax.Node) facts.Value {
	kind := facts.Function
	if t.within != facts.Top && t.symbol(t.within).Kind == facts.Module {
		kind = facts.Method
	}
	t.declare(n, n.Child("name"), kind)
	return facts.Value{}
}

func rubyAssignment(t *tabled, n syntax.Node) facts.Value {
	switch left := n.Child("left"); left.Kind() {
	case "constant":
		t.variable(n, left, true)
	case "identifier":
		t.addLocal(left, t.read(n.Child("right")))
	default:
		t.children(n)
	}
	return facts.Value{}
}

func rubyCall(t *tabled, n syntax.Node) (value facts.Value) {
	receiver, method, arguments := n.Child("receiver"), n.Child("method"), n.Child("arguments")
	switch word := t.word(method); {
	case receiver.Exists() && word == "new":
		value = t.called(t.read(receiver))
	case receiver.Exists():
		value = t.called(t.member(t.read(receiver), method))
	case isAmong(word, "require require_relative load") && kindChild(arguments, "string").Exists():
		t.importFile("require", kindChild(arguments, "string"))
	case isAmong(word, "include extend prepend") && !t.local && t.within != facts.Top:
		return basesRule(facts.Implements)(t, arguments)
	case isAmong(word, "attr_reader attr_writer attr_accessor") && !t.local:
		for _, name := range allAmong(arguments, "simple_symbol") {
			field := facts.Symbol{Name: t.intern(name.Text()[1:]), Kind: facts.Property, Traits: facts.Exported, Span: spanOf(n), Signature: word + " " + t.word(name)}
			t.place(field, t.start(name))
		}
	default:
		value = t.called(t.read(method))
	}
	t.read(arguments)
	t.read(n.Child("block"))
	return value
}

func bashGrammar() tabledGrammar {
	return tabledGrammar{
		like: "a.sh",
		rules: map[string]nodeRule{
			"function_definition": declarationRule(facts.Function),
			"command":             bashCommand,
			"declaration_command": bashDeclaration,
			"variable_assignment": func(t *tabled, n syntax.Node) facts.Value { return bashAssignment(t, n, n) },
			"variable_name":       bashVariable,
			"for_statement": func(t *tabled, n syntax.Node) facts.Value {
				t.addLocal(n.Child("variable"), facts.Value{})
				return t.children(n)
			},
		},
	}
}

func bashVariable(t *tabled, n syntax.Node) facts.Value {
	if strings.Trim(t.word(n), "0123456789") == "" {
		return facts.Value{}
	}
	return t.name(n)
}

func bashCommand(t *tabled, n syntax.Node) facts.Value {
	name := n.Child("name").FirstChild()
	if argument := n.Child("argument"); argument.Exists() && name.IsLeaf() && isAmong(t.word(name), "source .") {
		t.importFile("source", argument)
	} else if name.Kind() == "word" {
		t.called(t.name(name))
	}
	for child := range n.Children() {
		if child.Kind() == "variable_assignment" { // for this command alone
			child = child.Child("value")
		}
		t.read(child)
	}
	return facts.Value{}
}

func bashDeclaration(t *tabled, n syntax.Node) facts.Value {
	assignments := allAmong(n, "variable_assignment variable_name")
	for _, assignment := range assignments {
		switch {
		case t.local && isAmong(n.FirstChild().Kind(), "local declare typeset"):
			t.addLocal(cmp.Or(assignment.Child("name"), assignment), facts.Value{})
			t.read(assignment.Child("value"))
		case assignment.IsLeaf():
			t.read(assignment)
		case len(assignments) == 1:
			bashAssignment(t, assignment, n)
		default:
			bashAssignment(t, assignment, assignment)
		}
	}
	return facts.Value{}
}

// bashAssignment declares a variable the first time that the top level assigns to it.
func bashAssignment(t *tabled, n, statement syntax.Node) facts.Value {
	if name := n.Child("name"); t.local || !name.IsLeaf() || t.scope.names[t.word(name)] != nil {
		t.ref(t.read(name)).Traits |= facts.Written
		t.read(n.Child("value"))
	} else {
		t.variable(statement, name, statement.FirstChild().Kind() == "readonly")
	}
	return facts.Value{}
}
