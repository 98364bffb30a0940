// Package textio reads text and JSON records as people really save them, and writes JSON for people to read.
package textio

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader drops a byte-order mark, and turns UTF-16 that has one into UTF-8. Other bytes pass unchanged.
func NewReader(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

// Unpack is NewReader for a file that may be gzipped.
func Unpack(r io.Reader) (io.Reader, error) {
	in, err := Unzip(r)
	return NewReader(in), err
}

// Unzip gives the bytes of a file that may be gzipped.
func Unzip(r io.Reader) (io.Reader, error) {
	in := bufio.NewReader(r)
	switch magic, err := in.Peek(2); {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case string(magic) != "\x1f\x8b":
		return in, nil
	}
	return gzip.NewReader(in)
}

func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// Decode is NewReader for text in memory.
func Decode(data []byte) []byte {
	decoded, _, err := transform.Bytes(decoder(), data)
	if err != nil {
		return bytes.Clone(data)
	}
	return decoded
}

// Source is Decode for code that is read by its lines, and so WithLineFeeds too.
func Source(data []byte) []byte { return WithLineFeeds(Decode(data)) }

// WithLineFeeds ends the lines of a text in LF if they all end in a bare CR, as on old Macs. Offsets stay as they are.
func WithLineFeeds(text []byte) []byte {
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0 {
		return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return text
}

// ErrBinary is the cause to give for text that still holds a zero byte once it is decoded.
var ErrBinary = errors.New("it has NUL bytes, so it is binary, or UTF-16 without a byte-order mark; save it as UTF-8")

// IsBinary reports whether data is not text. It decodes only when it must: UTF-16 has zero bytes too.
func IsBinary(data []byte) bool {
	return bytes.IndexByte(data, 0) >= 0 && bytes.IndexByte(Decode(data), 0) >= 0
}

// WriteJSON writes a value indented, with <, > and & as they are, and a newline.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// WriteLines writes values as JSONL, with <, > and & as they are.
func WriteLines[T any](w io.Writer, values []T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return nil
}
