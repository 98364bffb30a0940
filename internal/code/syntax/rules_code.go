package syntax

import "strings"

var cRules = &rules{
	opaque:   []string{"??/", "\\ \n", "\\\t\n"}, // compilers differ on whether these join lines
	skipsBOM: true, foldsCRLF: true, joinsLines: true, preprocessor: true,
	kinds: map[trait]string{
		traitComment:  "comment",
		traitVerbatim: "string_literal char_literal raw_string_literal user_defined_literal",
		traitList:     "enumerator_list",
	},
	keepsComment: func(_ *walker, comment string) bool {
		return strings.Contains(comment, "\\\n") || strings.HasSuffix(comment, "\\")
	},
	rewrite: rewriteMacro,
}

// rewriteMacro handles a macro's body, which the grammar takes as one leaf with any comment that ends it.
func rewriteMacro(w *walker, n Node) bool {
	if n.Kind() != "preproc_arg" {
		return false
	}
	body := w.source(n)
	if code, comment, found := strings.Cut(body, "//"); found && endsOutsideString(code) &&
		!strings.Contains(comment, `\`) && !isDirective(comment) {
		body = code
	}
	// The grammar ends the body at a /* even inside a string.
	w.refused = w.refused || !endsOutsideString(body)
	w.replace(n, strings.TrimRight(body, whiteSpace))
	return true
}

func endsOutsideString(body string) bool {
	var quote byte
	for i := 0; i < len(body); i++ {
		switch c := body[i]; {
		case c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		}
	}
	return quote == 0
}

var csharpRules = &rules{
	skipsBOM: true, preprocessor: true,
	kinds: map[trait]string{
		traitComment: "comment",
		traitVerbatim: "string_literal verbatim_string_literal raw_string_literal character_literal " +
			"interpolated_string_expression",
		traitList: "enum_member_declaration_list initializer_expression",
	},
}

var javaRules = &rules{
	foldsCRLF: true,
	kinds: map[trait]string{
		traitComment:  "line_comment block_comment",
		traitVerbatim: "string_literal",
		traitList:     "array_initializer element_value_array_initializer enum_body",
	},
	// javac decodes \u before it looks for comments.
	keepsComment: func(_ *walker, comment string) bool { return strings.Contains(comment, `\u`) },
}

var rustRules = &rules{
	skipsBOM: true, foldsCRLF: true,
	kinds: map[trait]string{
		traitComment:  "line_comment block_comment",
		traitVerbatim: "string_literal raw_string_literal lifetime label",
		traitList: "arguments parameters array_expression field_declaration_list field_initializer_list " +
			"enum_variant_list use_list",
		traitFinal: "base_field_initializer",
	},
	// Doc comments are attributes: they hold doctests, and macros read them.
	keepsComment: func(_ *walker, comment string) bool {
		return strings.HasPrefix(comment, "///") || strings.HasPrefix(comment, "/**")
	},
}

var rubyRules = &rules{
	skipsBOM: true, endCounts: true, joinsLines: true, spaces: true, lines: true,
	padded: setOf(", ; => == && ||"), wrapAfter: setOf("( [ { ,"), wrapBefore: setOf(") ] }"),
	kinds: map[trait]string{
		traitComment:     "comment",
		traitVerbatim:    "string regex subshell delimited_symbol string_array symbol_array heredoc_body",
		traitList:        "array hash",
		traitInfix:       "binary assignment operator_assignment",
		traitSpaceBefore: "heredoc_body uninterpreted",
		traitSpaceAfter:  "uninterpreted",
	},
}

var luaRules = &rules{
	foldsCRLF: true,
	kinds: map[trait]string{
		traitComment: "comment emmy_documentation",
		traitList:    "fieldlist",
	},
	rewrite: rewriteLua,
}

// rewriteLua trims the white space that this grammar puts inside its leaves.
func rewriteLua(w *walker, n Node) bool {
	if !n.IsLeaf() && !strings.HasPrefix(n.Kind(), "string") {
		return false
	}
	text := strings.TrimLeft(w.source(n), whiteSpace)
	if len(text) == len(w.source(n)) && n.IsLeaf() {
		return false
	}
	w.advance(n.End() - len(text))
	if text != "" {
		w.separate(w.offset, text)
		w.addToken(w.offset, text)
		w.offset = n.End()
	}
	return true
}

var bashRules = &rules{
	opaque:     []string{"\r"},
	joinsLines: true, spaces: true, lines: true, padded: setOf(";"),
	kinds: map[trait]string{
		traitComment: "comment",
		traitVerbatim: "string translated_string expansion heredoc_redirect command_substitution " +
			"arithmetic_expansion subscript",
		traitInfix: "pipeline list",
	},
}

var phpRules = &rules{
	endCounts: true,
	kinds: map[trait]string{
		traitComment: "comment",
		traitVerbatim: "string encapsed_string heredoc nowdoc shell_command_expression text text_interpolation " +
			"variable_name qualified_name namespace_name cast_type",
		traitList:        "array_creation_expression",
		traitSpaceBefore: "php_tag text",
		traitSpaceAfter:  "text text_interpolation ?>",
	},
	opaque: []string{"__halt_compiler"},
	// Reflection hands doc comments to frameworks, which read every annotation. The opening tag needs real space.
	keepsComment: func(w *walker, comment string) bool {
		return strings.HasPrefix(comment, "/**") && strings.Contains(comment, "@") || w.previous == "<?php" && w.gap == 0
	},
}

var kotlinRules = &rules{
	skipsBOM: true, foldsCRLF: true, lines: true,
	wrapAfter: setOf("( [ { , = -> && ||"), wrapBefore: setOf(") ] } . ?. ?:"),
	kinds: map[trait]string{
		traitComment:  "line_comment multiline_comment",
		traitVerbatim: "string_literal character_literal long_literal unsigned_literal",
		traitList:     "value_arguments function_value_parameters primary_constructor",
	},
}

var swiftRules = &rules{
	skipsBOM: true, foldsCRLF: true, spaces: true, lines: true,
	padded: setOf(", ; {"), wrapAfter: setOf("( [ { ,"), wrapBefore: setOf(") ] }"), preprocessor: true,
	kinds: map[trait]string{
		traitComment:  "comment multiline_comment",
		traitVerbatim: "line_string_literal multi_line_string_literal raw_string_literal regex_literal",
		traitList:     "array_literal dictionary_literal",
		traitInfix: "assignment property_declaration additive_expression multiplicative_expression " +
			"equality_expression conjunction_expression disjunction_expression",
	},
}

var scalaRules = &rules{
	opaque: []string{"</", "/>"}, // XML literals
	lines:  true, indents: true, wrapAfter: setOf("( [ ,"), wrapBefore: setOf(") ]"),
	kinds: map[trait]string{
		traitComment:  "comment block_comment",
		traitVerbatim: "string interpolated_string_expression",
	},
}
