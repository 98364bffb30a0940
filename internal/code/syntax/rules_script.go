package syntax

import (
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// scriptRules serve JavaScript and TypeScript, with or without JSX.
var scriptRules = &rules{
	skipsBOM: true, foldsCRLF: true,
	kinds: map[trait]string{
		traitComment:  "comment",
		traitVerbatim: "string template_string template_literal_type regex",
		traitList: "arguments formal_parameters array object array_pattern object_pattern named_imports " +
			"export_clause enum_body",
		traitFinal:       "rest_pattern",
		traitSpaceBefore: "hash_bang_line",
	},
	breakCounts:  scriptBreakCounts,
	keepsComment: func(_ *walker, comment string) bool { return strings.HasPrefix(comment, "/* global ") },
	rewrite:      rewriteScript,
}

var (
	// A line break after one of these ends the statement or is an error.
	scriptLineEnders = setOf("return throw break continue yield async let using get set static accessor " +
		"type declare abstract namespace module interface readonly")
	// These attach to what precedes them only on the same line.
	scriptSameLine = setOf("=> ++ -- ! [ < as satisfies is extends")

	scriptStatements = setOf("expression_statement variable_declaration lexical_declaration return_statement " +
		"throw_statement break_statement continue_statement debugger_statement do_statement import_statement " +
		"export_statement type_alias_declaration")
	// In these a single expression needs no parentheses.
	scriptWholePlaces = setOf("arguments return_statement variable_declarator.value assignment_expression.right " +
		"augmented_assignment_expression.right pair.value")

	jsxLineBreak   = lazy.Regexp(`[ \t]*\n[ \t\n]*`)
	unescapeQuotes = strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `"`)
)

func scriptBreakCounts(previous, next string) bool {
	last := previous[len(previous)-1]
	return scriptLineEnders[previous] && next != "}" ||
		scriptSameLine[next] && (isWordByte(last) || previous == ">" && next != "<" || isOneOf(last, ")]}\"'`"))
}

func rewriteScript(w *walker, n Node) bool {
	switch kind := n.Kind(); {
	case kind == "string" && n.IsNamed() && !n.IsLeaf():
		body := w.text[n.Start()+1 : n.End()-1]
		if strings.Contains(body, `\`) && n.Parent().Kind() != "jsx_attribute" { // JSX has no escapes
			body = unescapeQuotes.Replace(body)
		}
		w.replace(n, `"`+body+`"`)
	case kind == ";" && isOptionalSemicolon(w, n):
		w.drop(n)
	case kind == "," && n.Parent().Kind() == "formal_parameters" && strings.Contains(w.source(n.Parent()), "..."):
		w.replace(n, ",") // TypeScript wraps a rest parameter, after which no comma is allowed
	case kind == "parenthesized_expression" && isIn(scriptWholePlaces, n) && holdsOneExpression(n):
		w.unwrap(n)
	case !n.IsNamed() && strings.HasPrefix(strings.TrimLeft(w.source(n), " \t"), "\n"):
		w.replace(n, strings.TrimLeft(w.source(n), whiteSpace)) // in JSX a bracket may include the indentation
	case kind == "jsx_element":
		rewriteJSX(w, n)
	default:
		return false
	}
	return true
}

// isOptionalSemicolon reports whether a line break would end the statement just as well.
func isOptionalSemicolon(w *walker, semicolon Node) bool {
	statement := semicolon.Parent()
	if kind := statement.Kind(); kind == "interface_body" || kind == "object_type" {
		return nextCode(semicolon).Kind() == "}"
	}
	if !scriptStatements[statement.Kind()] || statement.Parent().Kind() == "for_statement" && statement.Field() != "body" {
		return false
	}
	for n := statement; n.Exists(); n = n.Parent() {
		if next := nextCode(n); next.Exists() {
			return next.Start() < len(w.text) && !isOneOf(w.text[next.Start()], "([`+-/<")
		}
	}
	return true
}

// isIn reports whether places lists the kind of n's parent, alone or as kind.field.
func isIn(places set, n Node) bool {
	parent := n.Parent().Kind()
	return places[parent] || places[parent+"."+n.Field()]
}

func holdsOneExpression(parenthesized Node) bool {
	inner, count := namedChildren(parenthesized)
	return count == 1 && inner.Kind() != "sequence_expression"
}

// rewriteJSX keeps the text between an element's tags, less the indentation that JSX trims.
func rewriteJSX(w *walker, element Node) {
	w.branch(element, func(child Node) {
		if kind := child.Kind(); kind == "jsx_text" || kind == "html_character_reference" || kind == "comment" {
			return
		}
		if child.Start() > w.offset {
			text := jsxLineBreak().ReplaceAllString(w.text[w.offset:child.Start()], "\n")
			if text = strings.Trim(text, "\n"); text != "" {
				w.addToken(w.offset, text)
			}
			w.offset = child.Start()
		}
		w.ignoreGap = w.ignoreGap || child != element.FirstChild()
		w.walk(child)
	})
}
