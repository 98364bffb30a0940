package syntax

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"
)

// A form collects a normal form. Every entry of its encoding starts with a tag and
// has a known length, so two different sequences of entries never encode alike.
type form struct {
	text     string // the source
	encoding []byte
	tokens   []Token
	numbers  map[int]int // of local bindings, in order of first appearance

	line, lineOffset int // the line that holds the byte at lineOffset
}

type tag byte

const (
	tagToken  tag = iota // with its text
	tagLocal             // with the number of its binding
	tagOpen              // with the node's symbol
	tagClose             // ends a node
	tagDetail            // with text that counts but is no token
	tagLine              // with a line number

	// What stands between two tokens.
	tagSpace
	tagTouching
	tagLineBreak
	tagBlankLine
	tagCommentBreak
)

func newForm(lang *Language, text string) form {
	f := form{
		text:     text,
		encoding: make([]byte, 0, 2*len(text)),
		tokens:   make([]Token, 0, len(text)/6),
		numbers:  map[int]int{},
		line:     1,
	}
	f.encoding = append(append(f.encoding, lang.Name...), 0)
	return f
}

func (f *form) mark(t tag) { f.encoding = append(f.encoding, byte(t)) }

func (f *form) markNumber(t tag, number int) {
	f.encoding = binary.AppendUvarint(append(f.encoding, byte(t)), uint64(number))
}

func (f *form) markText(t tag, text string) {
	f.markNumber(t, len(text))
	f.encoding = append(f.encoding, text...)
}

// addToken adds the canonical text of what stands at offset.
func (f *form) addToken(offset int, text string) {
	f.markText(tagToken, text)
	f.tokens = append(f.tokens, Token{Text: text, Line: f.lineAt(offset)})
}

// addLocal adds a mention of a local variable. Any number that is unique to its binding will do.
func (f *form) addLocal(offset int, name string, binding int) {
	number, seen := f.numbers[binding]
	if !seen {
		number = len(f.numbers)
		f.numbers[binding] = number
	}
	f.markNumber(tagLocal, number)
	f.tokens = append(f.tokens, Token{Text: name, Line: f.lineAt(offset), Local: true})
}

// lineAt costs the distance from the last offset asked for.
func (f *form) lineAt(offset int) int32 {
	if offset >= f.lineOffset {
		f.line += strings.Count(f.text[f.lineOffset:offset], "\n")
	} else {
		f.line -= strings.Count(f.text[offset:f.lineOffset], "\n")
	}
	f.lineOffset = offset
	return int32(f.line)
}

func (f *form) normal() Normal {
	return Normal{Digest: sha256.Sum256(f.encoding), Tokens: f.tokens}
}
