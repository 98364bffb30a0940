package extract

import (
	"bytes"

	"github.com/patchwinnow/winnow/internal/code/syntax"
)

func errorCount(tree *syntax.Tree) (errors int) {
	for n := range tree.Root().Preorder() {
		if n.IsError() || n.IsMissing() {
			errors++
		}
	}
	return errors
}

// retry parses a copy of the source with parts blanked, and keeps that tree if it has fewer errors.
func (c *compiled) retry(lang *Language, like string, text []byte) {
	if r, err := newReader(lang, like, text); err == nil && errorCount(r.tree) < errorCount(c.tree) {
		r.file.ErrorLines = c.file.ErrorLines // what was blanked stays unread
		c.reader = r
	}
}

// retryWithoutBranches is for a file with an #if inside a declaration, which no grammar reads.
func (c *compiled) retryWithoutBranches(lang *Language, like string) {
	if bytes.Contains(c.source, []byte("endif")) {
		c.retry(lang, like, firstBranches(c.source))
	}
}

// lostNesting reports whether an error took the opening of a namespace, a type or a function with it.
func lostNesting(root syntax.Node) bool {
	for n := range root.Preorder() {
		if n.IsError() && kindChild(n, "{").Exists() {
			return true
		}
	}
	return false
}

// withoutRunaways blanks the statements whose errors took the end of their block, and so the functions after it.
// It returns nil if there are none.
func withoutRunaways(root syntax.Node, source []byte) (text []byte) {
	var statement syntax.Node
	for n := range root.Preorder() {
		if n.Parent().Kind() == "compound_statement" {
			statement = n
		}
		if !n.IsError() || !statement.Contains(n) || !kindChild(n, "}").Exists() {
			continue
		}
		if text == nil {
			text = bytes.Clone(source)
		}
		rest := text[statement.Start():n.End()]
		blank(rest[:max(bytes.IndexAny(rest, "{}"), 0)])
	}
	return text
}

// firstBranches blanks the lines of each #if, and all of its branches but the first. Offsets stay as they are.
func firstBranches(source []byte) []byte {
	text := bytes.Clone(source)
	depth, skippedAt, continued := 0, 0, false
	for line := range bytes.Lines(text) {
		rest, isDirective := bytes.CutPrefix(bytes.TrimSpace(line), []byte("#"))
		word, _ := cutWord(bytes.TrimSpace(rest))
		hide := skippedAt > 0 || continued
		switch {
		case !isDirective:
		case bytes.HasPrefix(word, []byte("if")):
			depth, hide = depth+1, true
		case (string(word) == "else" || string(word) == "elif") && skippedAt == 0:
			skippedAt, hide = depth, true
		case string(word) == "endif":
			if skippedAt == depth {
				skippedAt = 0
			}
			depth, hide = depth-1, true
		}
		if continued = hide && bytes.HasSuffix(rest, []byte(`\`)); hide {
			blank(line)
		}
	}
	return text
}
