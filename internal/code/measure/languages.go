package measure

import (
	"bytes"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// rules say what a grammar's kinds are, in lists separated by spaces. A kind is a named one, unless it is
// written parent>token. Every kind that ends in "identifier" is a name, and every one with "comment" in it a comment.
type rules struct {
	family    string // languages of one family may hold copies of each other's code
	decisions string
	blocks    string
	literals  string
	names     string
	comments  string

	docstrings bool   // a statement that is only a string is a comment
	indented   string // kinds whose end no token marks
	isDefault  func(decision syntax.Node) bool
	isExempt   func(block syntax.Node) bool
}

const (
	cLoops     = " for_statement while_statement do_statement "
	andOr      = " binary_expression>&& binary_expression>|| "
	cBlocks    = cLoops + "if_statement switch_statement try_statement "
	trueFalse  = " true false "
	scriptKeys = cLoops + andOr + "if_statement for_in_statement switch_case catch_clause ternary_expression binary_expression>??"
)

func scriptRules(family string) rules {
	return rules{
		family: family, decisions: scriptKeys, blocks: cBlocks + "for_in_statement",
		literals: trueFalse + "string template_string number regex jsx_text", names: "shorthand_property_identifier_pattern",
	}
}

func cRules() rules {
	return rules{
		family:    "c",
		decisions: cLoops + andOr + "if_statement for_range_loop case_statement>case catch_clause conditional_expression binary_expression>and binary_expression>or",
		blocks:    cBlocks + "for_range_loop", literals: trueFalse + "string_literal raw_string_literal char_literal number_literal",
	}
}

func allRules() map[string]rules {
	const goBranches = "if_statement for_statement "
	const rubyBranches = "if unless while until for "
	return map[string]rules{
		"python": {
			decisions: "if_statement elif_clause for_statement while_statement except_clause except_group_clause assert_statement boolean_operator " +
				"conditional_expression list_comprehension set_comprehension dictionary_comprehension generator_expression if_clause",
			blocks:   "if_statement for_statement while_statement try_statement with_statement match_statement",
			literals: trueFalse + "string integer float", comments: "line_continuation", docstrings: true, indented: "block",
			isExempt: func(n syntax.Node) bool { return bytes.HasSuffix(n.Child("condition").Text(), []byte("TYPE_CHECKING")) },
		},
		"go": {
			decisions: goBranches + andOr + "expression_case type_case communication_case",
			blocks:    goBranches + "expression_switch_statement type_switch_statement select_statement",
			literals:  trueFalse + "interpreted_string_literal raw_string_literal rune_literal int_literal float_literal imaginary_literal", names: "label_name",
		},
		"javascript": scriptRules("javascript"), "typescript": scriptRules("typescript"), "tsx": scriptRules("typescript"),
		"c": cRules(), "cpp": cRules(),
		"java": {
			decisions: cLoops + andOr + "if_statement enhanced_for_statement switch_label>case catch_clause ternary_expression assert_statement",
			blocks:    cBlocks + "enhanced_for_statement switch_expression try_with_resources_statement",
			literals: trueFalse + "string_literal character_literal decimal_integer_literal hex_integer_literal octal_integer_literal binary_integer_literal " +
				"decimal_floating_point_literal hex_floating_point_literal",
		},
		"rust": {
			decisions: andOr + "if_expression for_expression while_expression match_arm match_pattern>if let_chain>&&",
			blocks:    "if_expression for_expression while_expression loop_expression match_expression",
			literals:  "string_literal raw_string_literal char_literal integer_literal float_literal boolean_literal",
			isDefault: func(n syntax.Node) bool { return string(n.Child("pattern").Text()) == "_" },
		},
		"ruby": {
			decisions: rubyBranches + "elsif if_modifier unless_modifier while_modifier until_modifier when in_clause rescue rescue_modifier conditional " +
				"binary>&& binary>|| binary>and binary>or",
			blocks:   rubyBranches + "case case_match begin",
			literals: trueFalse + "string heredoc_body regex integer float simple_symbol", names: "constant instance_variable class_variable global_variable hash_key_symbol",
		},
		"lua": {
			decisions: "if_statement if_elseif for_statement while_statement repeat_statement binary_operation>and binary_operation>or",
			blocks:    "if_statement for_statement while_statement repeat_statement",
			literals:  "string string_argument number boolean", comments: "emmy_documentation",
		},
		"bash": {
			decisions: andOr + "if_statement elif_clause for_statement c_style_for_statement while_statement case_item ternary_expression list>&& list>||",
			blocks:    "if_statement for_statement c_style_for_statement while_statement case_statement",
			literals:  "string raw_string ansi_c_string heredoc_body number", names: "variable_name word",
			isDefault: func(n syntax.Node) bool { return n.Kind() == "case_item" && string(n.Child("value").Text()) == "*" },
		},
		"csharp": {
			decisions: cLoops + andOr + "if_statement foreach_statement switch_section>case switch_expression_arm catch_clause conditional_expression binary_expression>??",
			blocks:    cBlocks + "foreach_statement switch_expression",
			literals:  "string_literal verbatim_string_literal raw_string_literal interpolated_string_expression character_literal integer_literal real_literal boolean_literal",
			isDefault: func(n syntax.Node) bool {
				return n.Kind() == "switch_expression_arm" && n.FirstChild().Kind() == "discard"
			},
		},
		"php": {
			decisions: cLoops + andOr + "if_statement else_if_clause foreach_statement case_statement match_conditional_expression catch_clause conditional_expression " +
				"binary_expression>?? binary_expression>and binary_expression>or",
			blocks:   cBlocks + "foreach_statement match_expression",
			literals: "string encapsed_string heredoc nowdoc integer float boolean", names: "name",
		},
		"kotlin": {
			decisions: "if_expression for_statement while_statement do_while_statement when_entry catch_block conjunction_expression disjunction_expression elvis_expression",
			blocks:    "if_expression for_statement while_statement do_while_statement when_expression try_expression",
			literals:  "string_literal character_literal integer_literal long_literal hex_literal bin_literal real_literal boolean_literal",
			isDefault: func(n syntax.Node) bool { return n.FirstChild().Kind() == "else" },
		},
		"swift": {
			decisions: "if_statement guard_statement for_statement while_statement repeat_while_statement switch_entry>case catch_block ternary_expression " +
				"conjunction_expression disjunction_expression nil_coalescing_expression",
			blocks:   "if_statement guard_statement for_statement while_statement repeat_while_statement switch_statement do_statement",
			literals: "line_string_literal multi_line_string_literal raw_string_literal integer_literal hex_literal real_literal boolean_literal",
		},
		"scala": {
			decisions: "if_expression for_expression while_expression do_while_expression case_clause guard operator_identifier",
			blocks:    "if_expression for_expression while_expression do_while_expression match_expression try_expression",
			literals:  "string interpolated_string character_literal integer_literal floating_point_literal boolean_literal",
			isDefault: func(n syntax.Node) bool {
				if n.Kind() == "operator_identifier" {
					return string(n.Text()) != "&&" && string(n.Text()) != "||"
				}
				return n.Child("pattern").Kind() == "wildcard"
			},
		},
	}
}

// isBareString recognises a docstring.
func isBareString(statement syntax.Node) bool {
	only := statement.FirstChild()
	return (only.Kind() == "string" || only.Kind() == "concatenated_string") && !only.NextSibling().Exists()
}

type language struct {
	rules
	salt uint64

	once  sync.Once
	kinds table
}

var languages = sync.OnceValue(func() map[string]*language {
	all := map[string]*language{}
	for name, r := range allRules() {
		if r.family != "" {
			all[name] = &language{rules: r, salt: hashText([]byte(r.family))}
		} else {
			all[name] = &language{rules: r, salt: hashText([]byte(name))}
		}
	}
	return all
})

type class uint8

const (
	decision class = 1 << iota
	block
	literal
	name
	comment
	maybeComment
	indented
)

type kind struct {
	class   class
	hash    uint64
	parents []string // for a token that is a decision only in some places
}

// table has two entries for each kind of a grammar: as a token, and as a named node.
type table []kind

func (t table) of(n syntax.Node) *kind {
	if n.IsNamed() {
		return &t[2*n.KindID()+1]
	}
	return &t[2*n.KindID()]
}

func (l *language) table(tree *syntax.Tree) table {
	l.once.Do(func() {
		classes, parents := map[string]class{}, map[string][]string{}
		for c, list := range map[class]string{decision: l.decisions, block: l.blocks, literal: l.literals, name: l.names, comment: l.comments, indented: l.indented} {
			for entry := range strings.FieldsSeq(list) {
				if parent, token, isToken := strings.Cut(entry, ">"); isToken {
					parents[token] = append(parents[token], parent)
				} else {
					classes[entry] |= c
				}
			}
		}
		if l.docstrings {
			classes["expression_statement"] |= maybeComment
		}
		for _, text := range tree.Kinds() {
			token := kind{hash: hashText([]byte(text)), parents: parents[text]}
			if token.parents != nil {
				token.class = decision
			}
			l.kinds = append(l.kinds, token, namedKind(text, classes[text]))
		}
	})
	return l.kinds
}

func namedKind(text string, c class) kind {
	switch {
	case strings.Contains(text, "comment"):
		c |= comment
	case c&name != 0 || strings.HasSuffix(text, "identifier") && text != "operator_identifier":
		c, text = c|name, "name"
	case text == "true" || text == "false":
		text = "boolean"
	}
	return kind{class: c, hash: hashText([]byte(" " + text))}
}
