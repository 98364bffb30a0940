package syntax

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

// A Position is a place in a file. Both parts count from 1, and Column counts characters.
type Position struct{ Line, Column int }

// Errors returns the places, in order, where the grammar of path's language rejects src.
// Grammars lag behind their languages and overlook some mistakes, so this is evidence and not proof.
func Errors(path string, src []byte) ([]Position, error) {
	src = bytes.TrimPrefix(src, []byte(byteOrderMark))
	lang := LanguageOf(path)
	if lang != nil && lang.Name == "json" {
		return jsonErrors(src)
	}
	tree, err := ParseCurrent(lang, withFinalNewline(src))
	if err != nil || !tree.Root().HasError() {
		return nil, err
	}
	var offsets []int
	for n := range tree.Errors() {
		offsets = append(offsets, min(n.Start(), len(src)))
	}
	return positions(src, slices.Compact(offsets)), nil
}

// Errors yields the outermost nodes that are errors, in order.
func (t *Tree) Errors() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i := int32(0); int(i) < len(t.records); {
			n := Node{t, i}
			if n.HasError() && !isErrorItself(n) {
				i++
				continue
			}
			if n.HasError() && !yield(n) {
				return
			}
			i = n.record().after
		}
	}
}

// isErrorItself also catches a missing token that the grammar hides, which has no node of its own.
func isErrorItself(n Node) bool {
	for child := range n.Children() {
		if child.HasError() {
			return n.IsError()
		}
	}
	return true
}

// withFinalNewline serves the grammars that reject a last line without one.
func withFinalNewline(src []byte) []byte {
	if len(src) == 0 || len(src) >= MaxSize || src[len(src)-1] == '\n' {
		return src
	}
	return append(slices.Clip(src), '\n')
}

func jsonErrors(src []byte) ([]Position, error) {
	if err := checkParsable(src); err != nil {
		return nil, err
	}
	err := json.Unmarshal(src, new(json.RawMessage))
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](err); ok {
		return positions(src, []int{max(int(syntaxErr.Offset)-1, 0)}), nil
	}
	return nil, err
}

// positions converts ascending byte offsets in one pass over src.
func positions(src []byte, offsets []int) []Position {
	found := make([]Position, len(offsets))
	at, done := Position{1, 1}, 0
	for i, offset := range offsets {
		passed := src[done:offset]
		if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
			at = Position{at.Line + bytes.Count(passed, []byte("\n")), 1}
			passed = passed[last+1:]
		}
		at.Column += utf8.RuneCount(passed)
		found[i], done = at, offset
	}
	return found
}
