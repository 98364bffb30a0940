package lint

import (
	"slices"

	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// contractRule matches nodes of one kind. The node's text is the hit's capture.
type contractRule struct {
	id, kind string
	harm     string
	matches  func(syntax.Node) bool
}

const (
	hidesAbsence = "a missing value now looks like an empty one; require it, or let the caller decide"
	hidesFailure = "a failure now looks like success; handle it, or pass it on"
)

func contractRules(language string) []contractRule {
	switch language {
	case "python":
		return pythonContracts()
	case "javascript", "typescript", "tsx":
		return scriptContracts()
	case "go":
		return goContracts()
	case "rust":
		return rustContracts()
	case "java":
		return javaContracts()
	case "ruby":
		return rubyContracts()
	case "lua":
		return luaContracts()
	case "cpp":
		return []contractRule{{"catch-all-empty", "catch_clause", hidesFailure, func(n syntax.Node) bool {
			return is(n.Child("parameters").FirstChild().NextSibling(), "...") && hasEmptyBody(n)
		}}}
	}
	return nil
}

func hasEmptyBody(n syntax.Node) bool { return len(parts(n.Child("body"))) == 0 }

func isEmptyValue(n syntax.Node) bool { return is(n, "[]", "{}", `""`, "''", "0") }

func fallsBackToEmpty(operators ...string) func(syntax.Node) bool {
	return func(n syntax.Node) bool {
		return is(n.Child("operator"), operators...) && is(n.Child("right"), "[]", "{}")
	}
}

// returnsFromHandler matches a return that stands directly in a handler's block.
func returnsFromHandler(values ...string) func(syntax.Node) bool {
	return func(n syntax.Node) bool {
		return slices.Contains([]string{"catch_clause", "except_clause", "except_group_clause"}, n.Parent().Parent().Kind()) && is(part(n, 0), values...)
	}
}

// secondOfTwo is the default in a call such as get(key, default).
func secondOfTwo(call syntax.Node) syntax.Node {
	arguments := parts(call.Child("arguments"))
	switch {
	case len(arguments) != 2:
		return syntax.Node{}
	case arguments[1].Kind() == "keyword_argument" && is(arguments[1].Child("name"), "default"):
		return arguments[1].Child("value")
	}
	return arguments[1]
}

func pythonContracts() []contractRule {
	onlyPasses := func(n syntax.Node) bool { return len(parts(part(n, -1))) == 1 && is(part(part(n, -1), 0), "pass") }
	return []contractRule{
		{"get-default-empty", "call", hidesAbsence, func(n syntax.Node) bool {
			return is(n.Child("function").Child("attribute"), "get") && isEmptyValue(secondOfTwo(n))
		}},
		{"or-empty-default", "boolean_operator", hidesAbsence, fallsBackToEmpty("or")},
		{"getattr-default", "call", hidesAbsence, func(n syntax.Node) bool {
			return is(n.Child("function"), "getattr") && len(parts(n.Child("arguments"))) == 3
		}},
		{"except-return-default", "return_statement", hidesFailure, returnsFromHandler("None", "False", "0", "[]", "{}")},
		{"except-pass", "except_clause", hidesFailure, onlyPasses},
		{"except-pass", "except_group_clause", hidesFailure, onlyPasses},
	}
}

func scriptContracts() []contractRule {
	return []contractRule{
		{"nullish-empty-default", "binary_expression", hidesAbsence, fallsBackToEmpty("??")},
		{"or-empty-default", "binary_expression", hidesAbsence, fallsBackToEmpty("||")},
		{"catch-return-default", "return_statement", hidesFailure, returnsFromHandler("null", "undefined", "false", "0", "[]", "{}")},
		{"catch-empty", "catch_clause", hidesFailure, hasEmptyBody},
	}
}

func goContracts() []contractRule {
	return []contractRule{{"err-check-returns-nil", "return_statement", hidesFailure, func(n syntax.Node) bool {
		test := n.Parent().Parent().Child("condition")
		return n.Parent().Field() == "consequence" && is(part(part(n, 0), -1), "nil") &&
			is(test.Child("left"), "err") && is(test.Child("operator"), "!=") && is(test.Child("right"), "nil")
	}}}
}

var rustEmpty = lazy.Regexp(`^(?:vec!\[\]|""|0|Default::default\(\)|(?:\w+::)*(?:String|Vec|VecDeque|LinkedList|` +
	`BinaryHeap|(?:Hash|BTree)(?:Map|Set))::new\(\))$`)

func rustContracts() []contractRule {
	calls := func(n syntax.Node, method string) bool { return is(n.Child("function").Child("field"), method) }
	return []contractRule{
		{"unwrap-or-default", "call_expression", hidesAbsence, func(n syntax.Node) bool { return calls(n, "unwrap_or_default") }},
		{"unwrap-or-empty", "call_expression", hidesAbsence, func(n syntax.Node) bool {
			return calls(n, "unwrap_or") && rustEmpty().Match(part(n.Child("arguments"), 0).Text())
		}},
		{"ok-statement", "call_expression", hidesFailure, func(n syntax.Node) bool { return calls(n, "ok") && n.Parent().Kind() == "expression_statement" }},
	}
}

var javaEmpty = lazy.Regexp(`^(?:""|0|(?:java\.util\.)?(?:(?:List|Set|Map)\.of|Collections\.empty\w*)\(\)|` +
	`new\s+(?:java\.util\.(?:concurrent\.)?)?(?:ArrayList|LinkedList|ArrayDeque|Vector|PriorityQueue|` +
	`ConcurrentHashMap|(?:LinkedHash|Hash|Tree)(?:Map|Set))(?:<.*>)?\(\))$`)

func javaContracts() []contractRule {
	return []contractRule{
		{"catch-empty", "catch_clause", hidesFailure, hasEmptyBody},
		{"catch-return-null", "return_statement", hidesFailure, returnsFromHandler("null")},
		{"get-or-default-empty", "method_invocation", hidesAbsence, func(n syntax.Node) bool {
			return is(n.Child("name"), "getOrDefault") && javaEmpty().Match(secondOfTwo(n).Text())
		}},
	}
}

func rubyContracts() []contractRule {
	return []contractRule{
		{"rescue-nil", "rescue_modifier", hidesFailure, func(n syntax.Node) bool { return is(n.Child("handler"), "nil") }},
		{"rescue-nil", "rescue", hidesFailure, func(n syntax.Node) bool {
			return len(parts(n.Child("body"))) == 1 && is(part(n.Child("body"), 0), "nil")
		}},
		{"fetch-default-empty", "call", hidesAbsence, func(n syntax.Node) bool { return is(n.Child("method"), "fetch") && isEmptyValue(secondOfTwo(n)) }},
		{"or-empty-default", "binary", hidesAbsence, fallsBackToEmpty("||", "or")},
	}
}

func luaContracts() []contractRule {
	return []contractRule{
		{"or-empty-table", "binary_operation", hidesAbsence, func(n syntax.Node) bool {
			for child := range n.Children() {
				if child.Kind() == "or" {
					return is(child.NextSibling(), "{}")
				}
			}
			return false
		}},
		// This grammar has no node for a statement, so a call is one where it is not a value or a condition.
		{"pcall-statement", "function_call", hidesFailure, func(n syntax.Node) bool {
			holders := []string{"program", "function_body", "if_statement", "for_statement", "while_statement", "repeat_statement", "do_statement"}
			return is(n.Child("prefix"), "pcall") && slices.Contains(holders, n.Parent().Kind()) &&
				!is(n.NextSibling(), "then", "do") && (n.NextSibling().Exists() || n.Parent().Kind() != "repeat_statement")
		}},
	}
}
