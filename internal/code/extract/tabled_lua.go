package extract

import (
	"cmp"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

func luaGrammar() tabledGrammar {
	return tabledGrammar{
		like: "a.lua", names: "identifier", bodies: "function_body", before: luaComments, after: luaBindMembers,
		rules: map[string]nodeRule{
			"function_statement":   func(t *tabled, n syntax.Node) facts.Value { return luaFunction(t, n, n, n.Child("name")) },
			"function":             (*tabled).closure,
			"variable_declaration": luaAssignment,
			"parameter_list":       (*tabled).parameters,
			"identifier_list":      (*tabled).locals,
			"emmy_documentation":   (*tabled).skip,
			"for_numeric":          (*tabled).parameter,
			"variable_declarator":  luaTarget,
		},
		other: luaChain,
	}
}

// luaComments finds the comments again: this grammar counts the space before a token to it, and has a kind of its own for docs.
func luaComments(t *tabled) {
	t.comments, t.dotted = nil, map[int32]string{}
	for n := range t.tree.Root().Preorder() {
		if span := t.trimmed(spanOf(n)); isAmong(n.Kind(), "comment emmy_documentation") && !t.inComment(n) && span.End > span.Start {
			t.comments = append(t.comments, span)
		}
	}
}

// luaChain reads any node's children. The grammar has no node for a.b: its parts stand among their neighbours.
func luaChain(t *tabled, n syntax.Node) (value facts.Value) {
	if n.Kind() == "function_call" && t.word(kindChild(n, "identifier")) == "require" {
		arguments := n.Child("args")
		return t.importFile("require", cmp.Or(kindChild(arguments, "string"), arguments))
	}
	path, selects := "", false
	for child := range n.Children() {
		switch kind := child.Kind(); {
		case child.Field() == "name" && n.Kind() == "field":
		case kind == "identifier" && selects:
			value, path = t.member(value, child), clipped(path+"."+t.word(child), maxQualified)
			t.dotted[value.Index] = path
		case kind == "identifier":
			if value, path = t.read(child), t.word(child); path == "self" && t.within != facts.Top {
				path = strings.TrimSuffix(t.symbol(t.within).Qualified, "."+t.symbol(t.within).Name)
			}
		case isAmong(kind, "function_call_paren string_argument table_argument"):
			value, path = t.called(value), ""
			t.read(child)
		case !isAmong(kind, ". self_call_colon"):
			value, path = t.read(child), ""
		}
		selects = isAmong(child.Kind(), ". self_call_colon")
	}
	return facts.Value{}
}

// luaBindMembers ties M.f and self:f to the function that this file declares under that path.
func luaBindMembers(t *tabled) {
	declared := map[string]int32{}
	for i, s := range t.file.Symbols {
		declared[s.Qualified] = int32(i)
	}
	for index, path := range t.dotted {
		if symbol, ok := declared[path]; ok && int(index) < len(t.file.Refs) && t.file.Refs[index].Name == t.symbol(symbol).Name {
			ref := &t.file.Refs[index]
			ref.From, ref.Traits = symbolValue(symbol), ref.Traits&^facts.Member
		}
	}
}

// luaFunction declares the function that statement puts under a name or a path.
func luaFunction(t *tabled, statement, function, path syntax.Node) facts.Value {
	names := allAmong(path, "identifier")
	if path.IsLeaf() {
		names = []syntax.Node{path}
	}
	if len(names) == 0 || t.word(names[len(names)-1]) == "" {
		return t.closure(function)
	}
	symbol := t.addUnscoped(statement, function, names[len(names)-1], facts.Function)
	s, method := t.symbol(symbol), kindChild(path, "table_colon").Exists()
	if len(names) > 1 {
		s.Qualified = t.joined(names, ".")
	} else if t.scope.names[s.Name] == nil || t.scope.names[s.Name].local {
		t.scope.declare(s.Name, symbolValue(symbol), 0)
	}
	if method {
		s.Kind = facts.Method
	}
	t.inside(symbol, func() {
		t.nested(true, func() {
			t.scope.declareLocal("self", facts.Value{}, 0)
			t.childrenBut(function, path)
		})
	})
	return facts.Value{}
}

// luaTarget reads what is assigned to, unless that declares it.
func luaTarget(t *tabled, n syntax.Node) facts.Value {
	if n.FirstChild().NextSibling().Exists() || t.local {
		luaChain(t, n)
	}
	return facts.Value{}
}

func luaAssignment(t *tabled, n syntax.Node) facts.Value {
	targets, value, local := allAmong(n, "variable_declarator"), n.Child("value"), kindChild(n, "local").Exists()
	single := len(targets) == 1 && !kindChild(targets[0], "[").Exists()
	if single && value.Kind() == "function" && (!t.local || local) {
		return luaFunction(t, n, value, targets[0])
	}
	if single && local && value.Kind() == "function_call" && t.word(kindChild(value,
		"identifier")) == "require" && len(allAmong(value, "identifier")) == 1 {
		imported, alias := t.read(value), t.word(targets[0])
		t.file.Imports[imported.Index].Alias = alias
		t.scope.declare(alias, imported, 0)
		return facts.Value{}
	}
	holder := t.within
	for _, target := range targets {
		switch name := target.FirstChild(); {
		case name.NextSibling().Exists() || name.Kind() != "identifier" || !local && (t.local || t.scope.names[t.word(name)] != nil):
		case t.local || len(targets) > maxTabledScopes:
			t.addLocal(name, facts.Value{})
		default:
			holder = t.add(n, name, variableKind(t.word(name)))
		}
	}
	t.inside(holder, func() { luaChain(t, n) })
	return facts.Value{}
}
