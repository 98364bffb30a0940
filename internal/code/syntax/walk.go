package syntax

import (
	"bytes"
	"slices"
	"strings"
)

// maxDepth bounds the recursion over a tree. Deeper files are keyed by their bytes.
const maxDepth = 5000

// A walker turns a tree into a form. It passes over every byte of the source exactly once:
// what is neither white space nor dropped by a rule becomes a token, whether or not a node covers it.
type walker struct {
	form
	rules  *rules
	traits []trait // by symbol

	offset  int // the source is used up to here
	depth   int
	refused bool // something was not understood

	layoutState

	locals         map[Node]int // the binding of each mention of a local variable
	keepDocstrings bool
}

func (r *rules) normalize(lang *Language, src []byte) (Normal, bool) {
	if slices.ContainsFunc(r.opaque, func(s string) bool { return bytes.Contains(src, []byte(s)) }) {
		return Normal{}, false
	}
	tree, err := Parse(lang, r.asRead(src))
	if err != nil || tree.Root().HasError() {
		return Normal{}, false
	}
	w := &walker{form: newForm(lang, string(tree.src)), rules: r, traits: r.traitsFor(tree.grammar)}
	if r.prepare != nil && !r.prepare(w, tree.Root()) {
		return Normal{}, false
	}
	w.walk(tree.Root())
	w.advance(len(w.text))
	if w.refused {
		return Normal{}, false
	}
	return w.normal(), true
}

// asRead returns src as the language's own tools see it. The kernel reads a #! line, so that stays as it is.
func (r *rules) asRead(src []byte) []byte {
	if rest, ok := bytes.CutPrefix(src, []byte(byteOrderMark)); ok && r.skipsBOM && !bytes.HasPrefix(rest, []byte("#!")) {
		src = rest
	}
	if r.foldsCRLF && bytes.IndexByte(src, '\r') >= 0 {
		kept := 0
		if bytes.HasPrefix(src, []byte("#!")) {
			kept = bytes.IndexByte(src, '\n')
		}
		src = slices.Concat(src[:kept], bytes.ReplaceAll(src[kept:], []byte("\r\n"), []byte("\n")))
	}
	if !r.endCounts {
		src = withFinalNewline(src)
	}
	return src
}

func (w *walker) source(n Node) string { return w.text[n.Start():n.End()] }

func (w *walker) is(n Node, t trait) bool { return n.Exists() && w.traits[n.record().symbol]&t != 0 }

func (w *walker) walk(n Node) {
	if w.depth == maxDepth {
		w.refused = true
	}
	if w.refused {
		return
	}
	w.depth++
	w.advance(n.Start())
	if w.is(n, traitSpaceBefore) {
		before := w.text[:n.Start()]
		w.markText(tagDetail, before[len(strings.TrimRight(before, whiteSpace)):])
	}
	switch {
	case w.is(n, traitComment):
		w.comment(n)
	case w.rules.rewrite != nil && w.rules.rewrite(w, n):
	case w.is(n, traitVerbatim) || w.opensWithQuote(n):
		w.replace(n, w.source(n))
	case n.IsLeaf():
		w.leaf(n)
	default:
		w.branch(n, w.walk)
	}
	if w.is(n, traitSpaceAfter) {
		after := w.text[n.End():]
		w.markText(tagDetail, after[:len(after)-len(strings.TrimLeft(after, whiteSpace))])
	}
	w.depth--
}

// opensWithQuote catches a string of a kind that the rules do not list, whose spaces would pass for layout.
func (w *walker) opensWithQuote(n Node) bool {
	first := n.FirstChild()
	return first.End() > first.Start() && !first.IsNamed() && isOneOf(w.text[first.End()-1], "\"'`")
}

// branch records n around what visit makes of its children. A node that held only comments leaves no trace.
func (w *walker) branch(n Node, visit func(Node)) {
	before := len(w.encoding)
	w.markNumber(tagOpen, int(n.record().symbol))
	opened := len(w.encoding)
	for child := range n.Children() {
		visit(child)
	}
	w.advance(n.End())
	if len(w.encoding) == opened {
		w.encoding = w.encoding[:before]
	} else {
		w.mark(tagClose)
	}
}

func (w *walker) leaf(n Node) {
	text := w.source(n)
	switch {
	case text == "" || !n.Parent().Exists() || !n.IsNamed() && strings.Trim(text, whiteSpace) == "":
		w.advance(n.End())
	case text == "," && w.is(n.Parent(), traitList) && w.isTrailingComma(n):
		w.drop(n)
	case !n.IsNamed() && w.is(n.Parent(), traitInfix) && w.isEvenlySpaced(n):
		w.spaced(n)
	default:
		w.replace(n, text)
	}
}

// replace adds text in place of n.
func (w *walker) replace(n Node, text string) {
	w.advance(n.Start())
	w.separate(n.Start(), text)
	if binding, isLocal := w.locals[n]; isLocal {
		w.addLocal(n.Start(), text, binding)
	} else {
		w.addToken(n.Start(), text)
	}
	w.offset = n.End()
}

// spaced adds n as if it had a space on each side.
func (w *walker) spaced(n Node) {
	w.gap |= gapSpace
	w.replace(n, w.source(n))
	w.gap |= gapSpace
}

// drop passes over n as if it were a space.
func (w *walker) drop(n Node) {
	w.advance(n.Start())
	w.gap |= gapSpace
	w.offset = n.End()
}

// unwrap walks what n holds between parentheses, without them and the line breaks that they allowed.
func (w *walker) unwrap(n Node) {
	for child := range n.Children() {
		w.walkUnlessParenthesis(child)
	}
}

func (w *walker) walkUnlessParenthesis(n Node) {
	switch n.Kind() {
	case "(":
		w.drop(n)
		w.ignoreGap = true
	case ")":
		w.drop(n)
		w.gap = gapSpace
	default:
		w.walk(n)
	}
}

func (w *walker) comment(n Node) {
	text := strings.Trim(w.source(n), whiteSpace)
	start := n.Start() + strings.Index(w.source(n), text)
	w.advance(start)
	// Where spaces count, a mark that touches a word may be part of that word.
	touches := w.rules.spaces && w.gap == 0 && start > 0 && !isOneOf(w.text[start-1], ";{}")
	switch {
	case strings.HasPrefix(text, "#!") && w.previous == "":
		text = w.source(n) // with its CR
		fallthrough
	case touches || isDirective(text) || w.rules.keepsComment != nil && w.rules.keepsComment(w, text):
		w.directive(start, text)
	case strings.Contains(text, "\n"):
		w.gap |= gapSpace | gapCommentBreak
	default:
		w.gap |= gapSpace
	}
	w.offset = start + len(text)
	w.advance(n.End())
}

// directive keeps a comment and the line breaks around it, which say what it applies to.
func (w *walker) directive(start int, text string) {
	if w.inHeader() && text[0] == '#' {
		w.markNumber(tagLine, int(w.lineAt(start))) // #!, coding and syntax= work on certain lines only
	}
	if w.gap&gapLineBreak != 0 && w.previous != "" {
		w.mark(tagLineBreak)
	}
	w.addToken(start, text)
	w.previous, w.gap, w.afterDirective = text, 0, true
	w.directives++
}

func (w *walker) inHeader() bool { return len(w.tokens) == w.directives }

// isTrailingComma reports whether a comma stands between a list's last item and its closing bracket.
func (w *walker) isTrailingComma(comma Node) bool {
	if next := nextCode(comma); next.Exists() && (next.IsNamed() || !closers[next.Kind()]) {
		return false
	}
	var last Node
	for child := range comma.Parent().Children() {
		if child == comma {
			break
		}
		if !child.IsExtra() {
			last = child
		}
	}
	return last.IsNamed() && !w.is(last, traitFinal)
}

var closers = setOf(") ] }")

func (w *walker) isEvenlySpaced(n Node) bool {
	return n.Start() > 0 && n.End() < len(w.text) && isSpace(w.text[n.Start()-1]) == isSpace(w.text[n.End()])
}

// nextCode returns the next sibling that is no comment or other extra.
func nextCode(n Node) Node {
	for n = n.NextSibling(); n.IsExtra(); {
		n = n.NextSibling()
	}
	return n
}

// namedChildren counts the named children of n that are no extras, and returns the first.
func namedChildren(n Node) (first Node, count int) {
	for child := range n.Children() {
		if child.IsNamed() && !child.IsExtra() {
			if count++; count == 1 {
				first = child
			}
		}
	}
	return first, count
}
