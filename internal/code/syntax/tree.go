package syntax

import (
	"iter"
	"math"
	"slices"
)

// A Tree is an immutable syntax tree. It holds no C memory and needs no closing.
type Tree struct {
	grammar *grammar
	src     []byte
	records []record // in preorder, so a node's descendants follow it
}

type record struct {
	start, end    uint32
	parent        int32 // -1 for the root
	after         int32 // the first record that is not a descendant
	symbol, field uint16
	flags         uint8
}

const errorSymbol = math.MaxUint16

// Root returns the node that holds all others.
func (t *Tree) Root() Node { return Node{t, 0} }

// Language returns the name of the tree's language.
func (t *Tree) Language() string { return t.grammar.name }

// Source returns the text that was parsed, which must not be changed.
func (t *Tree) Source() []byte { return t.src }

// Kinds lists the grammar's kinds by KindID. One name may have several ids.
func (t *Tree) Kinds() []string { return append(slices.Clone(t.grammar.kinds), "ERROR") }

// A Node is a comparable handle on one node of a Tree. The zero Node stands for "none":
// it has no kind, text or relatives, so that look-ups can be chained.
type Node struct {
	tree  *Tree
	index int32
}

var noRecord = record{parent: -1}

func (n Node) record() *record {
	if n.tree == nil {
		return &noRecord
	}
	return &n.tree.records[n.index]
}

// Exists reports whether n is not the zero Node.
func (n Node) Exists() bool { return n.tree != nil }

// Kind returns the grammar's name for the node. Keywords and punctuation are named by their text.
func (n Node) Kind() string {
	switch symbol := n.record().symbol; {
	case n.tree == nil:
		return ""
	case symbol == errorSymbol:
		return "ERROR"
	default:
		return n.tree.grammar.kinds[symbol]
	}
}

// KindID returns the node's index in Kinds, for tables that are quicker than comparing names.
func (n Node) KindID() int { return min(int(n.record().symbol), len(n.tree.grammar.kinds)) }

// Order returns the node's position in the root's Preorder.
func (n Node) Order() int { return int(n.index) }

// Field returns the node's role in its parent, or "".
func (n Node) Field() string {
	if n.tree == nil {
		return ""
	}
	return n.tree.grammar.fields[n.record().field]
}

// Start returns the offset of the node's first byte.
func (n Node) Start() int { return int(n.record().start) }

// End returns the offset just past the node's last byte.
func (n Node) End() int { return int(n.record().end) }

// Text returns the node's part of the source, which must not be changed.
func (n Node) Text() []byte {
	if n.tree == nil {
		return nil
	}
	return n.tree.src[n.Start():n.End():n.End()]
}

// IsNamed reports whether the node is a rule of the grammar rather than a keyword or punctuation.
func (n Node) IsNamed() bool { return n.record().flags&flagNamed != 0 }

// IsExtra reports whether the node may stand anywhere, as a comment may.
func (n Node) IsExtra() bool { return n.record().flags&flagExtra != 0 }

// IsMissing reports whether the parser made the node up to recover from an error.
func (n Node) IsMissing() bool { return n.record().flags&flagMissing != 0 }

// IsError reports whether the node holds text that the parser could not place.
func (n Node) IsError() bool { return n.record().symbol == errorSymbol }

// HasError reports whether the node is or holds a syntax error.
func (n Node) HasError() bool { return n.record().flags&flagHasError != 0 || n.IsError() }

// IsLeaf reports whether the node has no children.
func (n Node) IsLeaf() bool { return n.record().after <= n.index+1 }

// Parent returns the node that holds n.
func (n Node) Parent() Node {
	if parent := n.record().parent; parent >= 0 {
		return Node{n.tree, parent}
	}
	return Node{}
}

// FirstChild returns the node's first child.
func (n Node) FirstChild() Node {
	if n.IsLeaf() {
		return Node{}
	}
	return Node{n.tree, n.index + 1}
}

// NextSibling returns the child of the same parent that follows n.
func (n Node) NextSibling() Node {
	if after := n.record().after; after < n.Parent().record().after {
		return Node{n.tree, after}
	}
	return Node{}
}

// Child returns the first child in the given field.
func (n Node) Child(field string) Node {
	for child := range n.Children() {
		if child.Field() == field {
			return child
		}
	}
	return Node{}
}

// Children yields the node's children in order.
func (n Node) Children() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i, after := n.index+1, n.record().after; i < after; i = n.tree.records[i].after {
			if !yield(Node{n.tree, i}) {
				return
			}
		}
	}
}

// Preorder yields the node and then its descendants in source order, at any depth.
func (n Node) Preorder() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i, after := n.index, n.record().after; i < after; i++ {
			if !yield(Node{n.tree, i}) {
				return
			}
		}
	}
}

// Contains reports whether other is n or one of its descendants.
func (n Node) Contains(other Node) bool {
	return n.tree == other.tree && n.index <= other.index && other.index < n.record().after
}
