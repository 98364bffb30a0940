package extract

import (
	"iter"

	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// firstNamed returns the first child that is neither punctuation nor a comment.
func firstNamed(n syntax.Node) syntax.Node { return namedFrom(n.FirstChild()) }

// nextNamed returns the next sibling that is neither punctuation nor a comment.
func nextNamed(n syntax.Node) syntax.Node { return namedFrom(n.NextSibling()) }

func namedFrom(n syntax.Node) syntax.Node {
	for n.Exists() && (!n.IsNamed() || n.IsExtra()) {
		n = n.NextSibling()
	}
	return n
}

// namedChildren yields the children that are neither punctuation nor comments.
func namedChildren(n syntax.Node) iter.Seq[syntax.Node] {
	return func(yield func(syntax.Node) bool) {
		for child := firstNamed(n); child.Exists(); child = nextNamed(child) {
			if !yield(child) {
				return
			}
		}
	}
}

// childrenIn yields the named children in a field.
func childrenIn(n syntax.Node, field string) iter.Seq[syntax.Node] {
	return func(yield func(syntax.Node) bool) {
		for child := range namedChildren(n) {
			if child.Field() == field && !yield(child) {
				return
			}
		}
	}
}
