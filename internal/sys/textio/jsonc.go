package textio

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"
)

// maxDepth is low, since a walk that keeps each member's keys costs its square.
const maxDepth = 100

// ParseJSONC reads JSON with comments. hujson has no limit of its own, and running out of stack ends the process.
func ParseJSONC(text []byte) (hujson.Value, error) {
	for depth, rest := 0, text; len(rest) > 0; {
		c := rest[0]
		rest = rest[1:]
		switch {
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		case c == '"':
			rest = afterString(rest)
		case c == '/' && bytes.HasPrefix(rest, []byte("/")):
			_, rest, _ = bytes.Cut(rest, []byte("\n"))
		case c == '/' && bytes.HasPrefix(rest, []byte("*")):
			_, rest, _ = bytes.Cut(rest[1:], []byte("*/"))
		}
		if depth > maxDepth {
			return hujson.Value{}, fmt.Errorf("it is nested more than %d deep", maxDepth)
		}
	}
	return hujson.Parse(text)
}

func afterString(text []byte) []byte {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			return text[i+1:]
		case '\\':
			i++
		}
	}
	return nil
}

// UnmarshalJSONC is json.Unmarshal for JSON with comments.
func UnmarshalJSONC(text []byte, into any) error {
	// Standardize writes into the text, and a comment must end in a newline.
	value, err := ParseJSONC(slices.Concat(text, []byte("\n")))
	if err != nil {
		return err
	}
	value.Standardize()
	return json.Unmarshal(value.Pack(), into)
}
