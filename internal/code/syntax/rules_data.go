package syntax

import "strings"

// templateMarks show that another program rewrites the file before its own reader sees it.
var templateMarks = []string{"{{", "{%", "{#", "<%", "<?"}

var tomlRules = &rules{
	lines: true, wrapAfter: setOf("[ ,"), wrapBefore: setOf("]"),
	kinds: map[trait]string{traitComment: "comment", traitVerbatim: "string quoted_key", traitList: "array"},
}

var yamlRules = &rules{
	opaque:    []string{"\t", "\u0085", "\u2028", "\u2029"}, // readers disagree about these
	foldsCRLF: true, skipsBOM: true, endCounts: true, spaces: true, lines: true,
	wrapAfter: setOf("[ { ,"), wrapBefore: setOf("] }"),
	kinds: map[trait]string{
		traitComment:  "comment",
		traitVerbatim: "plain_scalar single_quote_scalar double_quote_scalar",
	},
	rewrite: rewriteBlockScalar,
}

// rewriteBlockScalar adds the white space after a block scalar, which its node leaves out.
func rewriteBlockScalar(w *walker, n Node) bool {
	if n.Kind() != "block_scalar" {
		return false
	}
	header, _, _ := strings.Cut(w.source(n), "\n")
	w.refused = w.refused || strings.ContainsAny(header, "123456789") // its value depends on its parent's column
	w.replace(n, w.source(n))
	rest := w.text[n.End():]
	tail := rest[:len(rest)-len(strings.TrimLeft(rest, whiteSpace))]
	if len(tail) < len(rest) {
		tail = tail[:strings.LastIndexByte(tail, '\n')+1]
	}
	if !strings.Contains(header, "+") && strings.HasSuffix(tail, "\n") {
		tail = strings.TrimRight(tail, "\n") + "\n"
	}
	w.markText(tagDetail, tail)
	return true
}

var hclRules = &rules{
	lines: true, wrapAfter: setOf("( [ ,"), wrapBefore: setOf(") ]"),
	kinds: map[trait]string{
		traitComment:    "comment",
		traitVerbatim:   "string_lit quoted_template heredoc_template",
		traitSpaceAfter: "heredoc_template",
	},
}

var sqlRules = &rules{
	// Dialects disagree about where a string ends, and a dollar-quoted body may be in any language.
	opaque: append([]string{`\`, "$$"}, templateMarks...),
	kinds: map[trait]string{
		traitComment:  "comment marginalia",
		traitVerbatim: "literal identifier",
	},
	// MySQL reads 1--1 as arithmetic, and PostgreSQL nests block comments.
	keepsComment: func(_ *walker, comment string) bool {
		return comment[0] == '-' && len(comment) > 2 && !isSpace(comment[2]) || strings.Count(comment, "/*") > 1
	},
	// Two strings join only across a line break.
	breakCounts: func(previous, next string) bool {
		return strings.HasSuffix(previous, "'") && strings.HasPrefix(next, "'")
	},
	rewrite: func(w *walker, n Node) bool {
		w.refused = w.refused || n.Kind() == "dollar_quote"
		return false
	},
}

var cssRules = &rules{
	foldsCRLF: true, spaces: true, padded: setOf("{ } ; ,"), wrapAfter: setOf("("), wrapBefore: setOf(")"),
	kinds: map[trait]string{
		traitComment:  "comment",
		traitVerbatim: "string_value integer_value float_value color_value",
		traitInfix:    "child_selector sibling_selector adjacent_sibling_selector",
	},
	rewrite: rewriteDeclaration,
}

// rewriteDeclaration frees the colon of a declaration from its spaces, and a block from its last semicolon.
func rewriteDeclaration(w *walker, n Node) bool {
	switch {
	case n.Parent().Kind() != "declaration":
		return false
	case n.Kind() == ":":
		w.spaced(n)
	case n.Kind() == ";" && nextCode(n.Parent()).Kind() == "}":
		w.drop(n)
	default:
		return false
	}
	return true
}

var htmlRules = &rules{
	opaque:    templateMarks,
	foldsCRLF: true, spaces: true, padded: setOf("="), wrapBefore: setOf(">"),
	kinds:   map[trait]string{traitComment: "comment", traitVerbatim: "quoted_attribute_value doctype"},
	rewrite: rewriteElement,
}

// rawElements hold text in which <!-- starts no comment.
var rawElements = setOf("script style title textarea xmp iframe noembed noframes noscript plaintext")

// rewriteElement keeps all white space inside an element, since a style sheet may show it.
func rewriteElement(w *walker, n Node) bool {
	if !strings.HasSuffix(n.Kind(), "element") {
		return false
	}
	if name, _ := namedChildren(n.FirstChild()); rawElements[strings.ToLower(w.source(name))] {
		w.replace(n, w.source(n))
		return true
	}
	keepUpTo := func(offset int) {
		for _, c := range []byte(w.text[w.offset:max(offset, w.offset)]) {
			w.markText(tagDetail, string(c))
		}
	}
	w.branch(n, func(child Node) {
		keepUpTo(child.Start())
		w.advance(child.Start())
		w.gap = gapSpace
		w.walk(child)
		if !child.NextSibling().Exists() {
			keepUpTo(n.End())
		}
	})
	return true
}

var protobufRules = &rules{
	skipsBOM: true,
	kinds:    map[trait]string{traitComment: "comment", traitVerbatim: "string"},
}

var dockerfileRules = &rules{
	opaque: []string{"escape=", "escape =", "ESCAPE", "<<"}, // another escape character, or a here-document
	spaces: true, lines: true, foldsCRLF: true,
	kinds: map[trait]string{
		traitComment: "comment",
		// Lines are joined before they are split into words, so the white space in an argument counts.
		traitVerbatim: "shell_command double_quoted_string single_quoted_string unquoted_string json_string",
	},
	keepsComment: func(w *walker, _ string) bool { return w.previous != "" && w.gap&gapLineBreak == 0 },
}
