package extract

import (
	"bytes"
	"slices"
	"unicode"

	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// unreadWords lists the words of the statements that hold a tree's errors. It returns nil if an error
// may have cost more than its statement: one outside a function, of several lines, or with a bracket left open.
func (r *reader) unreadWords() (words []string) {
	var last syntax.Node
	for n := range r.tree.Errors() {
		statement := n
		for statement.Exists() && statement.Parent().Kind() != "block" && statement.Parent().Kind() != "statement_block" {
			statement = statement.Parent()
		}
		switch {
		case bytes.Contains(n.Text(), []byte("\n")) || !statement.Exists():
			return nil
		case statement == last:
			continue
		case !r.inFunction(statement) || !isBalanced(statement):
			return nil
		}
		last = statement
		// The parser may have split the line into several statements.
		start := bytes.LastIndexByte(r.source[:statement.Start()], '\n') + 1
		rest, _, _ := bytes.Cut(r.source[statement.End():], []byte("\n"))
		for word := range bytes.FieldsFuncSeq(r.source[start:statement.End()+len(rest)], isBetweenWords) {
			words = append(words, r.intern(word))
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func isBetweenWords(c rune) bool {
	return c != '_' && c != '$' && c != '#' && !unicode.IsLetter(c) && !unicode.IsDigit(c)
}

func (r *reader) inFunction(n syntax.Node) bool {
	for _, unit := range r.units {
		if unit.Body.Contains(n) {
			return !slices.ContainsFunc(slices.Collect(unit.Body.Children()), syntax.Node.IsMissing)
		}
	}
	return false
}

func isBalanced(statement syntax.Node) bool {
	open := 0
	for n := range statement.Preorder() {
		switch n.Kind() {
		case "(", "[", "{", "${":
			open++
		case ")", "]", "}":
			if open--; open < 0 || n.IsMissing() {
				return false
			}
		}
	}
	return open == 0
}
