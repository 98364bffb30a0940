package syntax

import (
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var pythonRules = &rules{
	skipsBOM: true, foldsCRLF: true, joinsLines: true,
	kinds: map[trait]string{
		traitComment: "comment",
		traitList:    "argument_list parameters list set dictionary",
	},
	prepare: preparePython,
	rewrite: rewritePython,
}

var (
	pythonCoding = lazy.Regexp(`\A(?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)`)
	// docstringReaders show that a file's docstrings are help text, a grammar or other data.
	docstringReaders = []string{
		"__doc__", "getdoc", "docopt", "import ply", "from ply", "yacc", "import click", "from click", "typer", "cmd.Cmd",
	}
	// In these any expression but a yield, := or *x needs no parentheses.
	pythonWholePlaces = setOf("assignment.right augmented_assignment.right return_statement assert_statement " +
		"expression_statement if_statement elif_clause while_statement for_statement.right raise_statement " +
		"argument_list keyword_argument.value default_parameter.value typed_default_parameter.value " +
		"list set tuple expression_list pair subscript.subscript parenthesized_expression")
	// In these a tuple needs none.
	pythonTuplePlaces = setOf("assignment.left assignment.right return_statement for_statement for_in_clause.left")
	pythonEnclosed    = setOf("yield named_expression list_splat parenthesized_list_splat as_pattern")
)

func preparePython(w *walker, root Node) bool {
	if coding := pythonCoding().FindStringSubmatch(w.text); coding != nil {
		if name := strings.ToLower(coding[1]); name != "utf-8" && name != "utf8" {
			return false
		}
	}
	if !pythonLinesAgree(w.text, root) {
		return false
	}
	w.keepDocstrings = slices.ContainsFunc(docstringReaders, func(s string) bool { return strings.Contains(w.text, s) })
	var ok bool
	w.locals, ok = pythonLocals(w.text, root)
	return ok
}

func rewritePython(w *walker, n Node) bool {
	switch kind := n.Kind(); kind {
	case "line_continuation", ";":
		w.drop(n)
	case "integer", "float":
		w.replace(n, canonicalPythonNumber(w.source(n)))
	case "string", "concatenated_string":
		return rewritePythonString(w, n)
	case "expression_statement":
		if !isIdleDocstring(w, n) {
			return false
		}
		w.drop(n)
	case "parenthesized_expression":
		if !hasIdleParentheses(n) {
			return false
		}
		w.unwrap(n)
	case "tuple", "expression_list", "tuple_pattern", "pattern_list":
		return rewriteTuple(w, n)
	case "(", ")":
		if n.Parent().Kind() != "import_from_statement" {
			return false
		}
		w.drop(n)
	case ",":
		if !isIdleComma(w, n) {
			return false
		}
		w.drop(n)
	default:
		return false
	}
	return true
}

// isIdleComma finds the trailing commas that traitList cannot describe: one that makes a tuple counts.
func isIdleComma(w *walker, comma Node) bool {
	items := 2
	switch parent := comma.Parent(); parent.Kind() {
	case "import_from_statement":
		return nextCode(comma).Kind() == ")"
	case "subscript":
		items++ // the value before the bracket
		fallthrough
	case "tuple", "expression_list", "tuple_pattern", "pattern_list":
		if !w.isTrailingComma(comma) {
			return false
		}
		_, count := namedChildren(parent)
		return count >= items
	}
	return false
}

// rewriteTuple gives a tuple one form with and without parentheses, where both are allowed.
func rewriteTuple(w *walker, n Node) bool {
	if _, count := namedChildren(n); count < 2 || !isIn(pythonTuplePlaces, n) {
		return false
	}
	for item := range n.Children() {
		if pythonEnclosed[item.Kind()] {
			return false
		}
	}
	w.unwrap(n)
	return true
}

// isIdleDocstring reports whether a statement is a docstring that nothing in sight reads or runs.
func isIdleDocstring(w *walker, statement Node) bool {
	literal, body := statement.FirstChild(), statement.Parent()
	if w.keepDocstrings || literal.Kind() != "string" || nextCode(literal).Exists() {
		return false
	}
	owner := body.Parent().Kind()
	if body.Kind() != "module" && owner != "function_definition" && owner != "class_definition" {
		return false
	}
	if first, _ := namedChildren(body); first != statement {
		return false
	}
	if next := nextCode(statement); strings.Contains(w.source(next), ">>>") && next.Kind() == "expression_statement" {
		return false // without this one, the next would be run as a doctest
	}
	prefix, value, ok := decodePythonString(w.source(literal))
	return ok && prefix != "b" && !strings.Contains(value, ">>>")
}

// How tightly Python's expressions bind. The grammar's own order is wrong for ^ and &, so those are left out.
const (
	bindsUnknown = iota
	bindsConditional
	bindsOr
	bindsAnd
	bindsNot
	bindsComparison
	bindsUnion
	bindsShift
	bindsSum
	bindsProduct
	bindsSign
	bindsPower
	bindsPrimary
)

func pythonBinding(n Node) int {
	switch n.Kind() {
	case "conditional_expression":
		return bindsConditional
	case "not_operator":
		return bindsNot
	case "comparison_operator":
		return bindsComparison
	case "unary_operator":
		return bindsSign
	case "boolean_operator", "binary_operator":
		switch n.Child("operator").Kind() {
		case "or":
			return bindsOr
		case "and":
			return bindsAnd
		case "|":
			return bindsUnion
		case "<<", ">>":
			return bindsShift
		case "+", "-":
			return bindsSum
		case "*", "/", "//", "%", "@":
			return bindsProduct
		case "**":
			if n.Child("left").Kind() != "await" {
				return bindsPower
			}
		}
	case "identifier", "attribute", "call", "subscript", "string", "concatenated_string", "integer", "float",
		"true", "false", "none", "list", "dictionary", "set", "tuple":
		return bindsPrimary
	}
	return bindsUnknown
}

func hasIdleParentheses(n Node) bool {
	inner, _ := namedChildren(n)
	if pythonEnclosed[inner.Kind()] {
		return false
	}
	if isIn(pythonWholePlaces, n) {
		return true
	}
	inside, outside := pythonBinding(inner), pythonBinding(n.Parent())
	switch {
	case outside == bindsUnknown || inside == bindsUnknown:
		return false
	case outside == bindsPrimary:
		return inside == bindsPrimary && inner.Kind() != "integer" && !startsAssignment(n)
	case inside == outside:
		return bindsUnion <= inside && inside <= bindsProduct && n.Field() == "left"
	}
	return inside > outside
}

// startsAssignment finds the one place where CPython minds parentheses around a name: (a).b: int = 1.
func startsAssignment(n Node) bool {
	for outer := n.Parent(); outer.Exists() && outer.Start() == n.Start(); outer = outer.Parent() {
		if outer.Kind() == "assignment" {
			return true
		}
	}
	return false
}
