package textio

import (
	"bytes"

	"golang.org/x/text/transform"
)

// nanToNull replaces what Python's json module writes for numbers that JSON lacks.
type nanToNull struct{ quoted, escaped bool }

var notNumbers = [][]byte{[]byte("NaN"), []byte("Infinity"), []byte("-Infinity")}

func (t *nanToNull) Reset() { *t = nanToNull{} }

func (t *nanToNull) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		out, taken := src[read:read+1], 1
		if len(dst)-written < len("null") {
			return written, read, transform.ErrShortDst
		}
		switch c := src[read]; {
		case c == '\n' || c == '\r': // a line that was cut inside a string must not spoil the next
			t.Reset()
		case t.escaped:
			t.escaped = false
		case c == '"':
			t.quoted = !t.quoted
		case t.quoted:
			t.escaped = c == '\\'
		case c == 'N' || c == 'I' || c == '-':
			for _, word := range notNumbers {
				if bytes.HasPrefix(src[read:], word) {
					out, taken = []byte("null"), len(word)
				} else if !atEOF && bytes.HasPrefix(word, src[read:]) {
					return written, read, transform.ErrShortSrc
				}
			}
		}
		written += copy(dst[written:], out)
		read += taken
	}
	return written, read, nil
}
