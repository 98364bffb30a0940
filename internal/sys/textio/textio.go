// Package textio reads text and JSON records as people really save them.
package textio

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader drops a byte-order mark and turns UTF-16 into UTF-8. Other bytes pass unchanged.
func NewReader(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return failedReader{err}
	}
	return transform.NewReader(buffered, decoder(head))
}

type failedReader struct{ err error }

func (f failedReader) Read([]byte) (int, error) { return 0, f.err }

// Decode is NewReader for text in memory.
func Decode(data []byte) []byte {
	decoded, _, err := transform.Bytes(decoder(data), data)
	if err != nil {
		return bytes.Clone(data)
	}
	return decoded
}

// Source is Decode for code that is read by its lines. If they all end in a bare CR, they end in LF instead. Offsets stay as they are.
func Source(data []byte) []byte {
	text := Decode(data)
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0 {
		return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return text
}

// decoder recognises UTF-16 without a mark by the zero halves of its first two characters.
func decoder(head []byte) transform.Transformer {
	var unmarked transform.Transformer = transform.Nop
	switch {
	case len(head) < 4:
	case head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return unicode.BOMOverride(unmarked)
}
