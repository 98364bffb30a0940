package extract

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// jsonReader reads JSON5, and so also JSON with or without comments. Unlike encoding/json
// it knows where each key stands, and goes on after an error.
type jsonReader struct {
	*reader
	at int
}

// readJSON takes several values in a row, as in JSON Lines, for the elements of one array.
func readJSON(lang *Language, source []byte) (*facts.File, error) {
	j := &jsonReader{reader: newTextReader(lang, source)}
	all := &datum{kind: facts.Array, span: j.trimmed(between(0, len(source)))}
	for j.peek(); j.at < len(source); j.peek() {
		if value := j.value(0); value == nil {
			j.at++
		} else if value.kind == facts.Object || value.kind == facts.Array {
			all.add(value)
		} else if value.span != all.span {
			j.errorAt(int(value.span.Start))
		}
	}
	if all.count <= 1 {
		return j.finishKeys(all.members...)
	}
	return j.finishKeys(all)
}

// peek moves past space and comments, and returns the next byte, or 0 at the end.
func (j *jsonReader) peek() byte {
	for j.at < len(j.source) {
		rest, start := j.source[j.at:], j.at
		switch char, size := utf8.DecodeRune(rest); {
		case unicode.IsSpace(char) || char == '\uFEFF':
			j.at += size
			continue
		case bytes.HasPrefix(rest, []byte("//")):
			j.at = lineEnd(j.source, start)
		case bytes.HasPrefix(rest, []byte("/*")):
			j.at = j.past(start, start+2, "*/")
		default:
			return rest[0]
		}
		j.comments = append(j.comments, between(start, j.at))
	}
	return 0
}

// past is the offset after the next closer. If there is none, what began at start is an error that lasts to the end.
func (r *reader) past(start, from int, closer string) int {
	if length := bytes.Index(r.source[from:], []byte(closer)); length >= 0 {
		return from + length + len(closer)
	}
	r.errorAt(start)
	return len(r.source)
}

// value returns nil, and does not move, if no value starts here.
func (j *jsonReader) value(depth int) *datum {
	next := j.peek()
	start, d := j.at, &datum{}
	switch {
	case (next == '{' || next == '[') && depth >= maxKeyDepth:
		d.kind = j.skipCollection()
	case next == '{':
		d.kind = facts.Object
		j.collection(d, '}', depth)
	case next == '[':
		d.kind = facts.Array
		j.collection(d, ']', depth)
	default:
		text := j.scalar()
		if d.kind, d.text = jsonKind(text), previewOf(text); d.kind == "" {
			d.kind = facts.String
			j.errorAt(start)
		}
		if len(text) == 0 {
			return nil
		}
	}
	d.span = j.trimmed(between(start, j.at))
	return d
}

func jsonKind(scalar []byte) facts.Kind {
	switch unsigned := bytes.TrimLeft(scalar, "+-."); {
	case len(unsigned) == 0:
		return ""
	case scalar[0] == '"' || scalar[0] == '\'':
		return facts.String
	case string(scalar) == "true" || string(scalar) == "false":
		return facts.Bool
	case string(scalar) == "null":
		return facts.Null
	case '0' <= unsigned[0] && unsigned[0] <= '9' || string(unsigned) == "Infinity" || string(unsigned) == "NaN":
		return facts.Number
	}
	return ""
}

func (j *jsonReader) collection(d *datum, closer byte, depth int) {
	opener, separated := j.at, true
	for j.at++; ; {
		switch next := j.peek(); {
		case next == closer:
			j.at++
			return
		case j.at == len(j.source) || next == '}': // that of an object around it
			j.errorAt(opener)
			return
		case next == ',':
			j.at, separated = j.at+1, true
		case next == ':' || next == ']':
			j.errorAt(j.at)
			j.at++
		default:
			if !separated {
				j.errorAt(j.at)
			}
			if member := j.member(d.kind == facts.Object, depth); member != nil {
				d.add(member)
			}
			separated = false
		}
	}
}

// member reads an element, or a key with its value. It always moves on.
func (j *jsonReader) member(keyed bool, depth int) *datum {
	start := j.at
	var key []byte
	if keyed {
		key = j.scalar()
	}
	if len(key) > 0 {
		if j.peek() != ':' {
			j.errorAt(start)
			return nil
		}
		j.at++
	}
	value := j.value(depth + 1)
	switch {
	case j.at == start:
		j.at++
	case keyed && len(key) == 0:
		j.errorAt(start)
		return nil
	case keyed:
		if value == nil {
			value = &datum{kind: facts.Null, span: between(start, start+len(key))}
		}
		value.name, value.span.Start = unquotedKey(key), int32(start)
	}
	return value
}

// scalar reads a string, which a bare line break ends as an error, or a bare word.
func (j *jsonReader) scalar() []byte {
	start := j.at
	if quote := j.peek(); quote != '"' && quote != '\'' {
		for j.at < len(j.source) && strings.IndexByte(" \t\r\n,:{}[]/\"'", j.source[j.at]) < 0 {
			j.at++
		}
		return j.source[start:j.at]
	}
	for j.at++; j.at < len(j.source) && j.source[j.at] != '\n'; j.at++ {
		switch {
		case j.source[j.at] == j.source[start]:
			j.at++
			return j.source[start:j.at]
		case bytes.HasPrefix(j.source[j.at:], []byte("\\\r\n")):
			j.at += 2
		case j.source[j.at] == '\\' && j.at+1 < len(j.source):
			j.at++
		}
	}
	j.errorAt(start)
	return j.source[start:j.at]
}

// skipCollection passes over what lies too deep to be listed.
func (j *jsonReader) skipCollection() facts.Kind {
	kind := facts.Array
	if j.source[j.at] == '{' {
		kind = facts.Object
	}
	for open := 0; j.at < len(j.source); j.peek() {
		switch j.source[j.at] {
		case '"', '\'':
			j.scalar()
			continue
		case '{', '[':
			open++
		case '}', ']':
			open--
		case ':':
			j.file.Omitted++
		}
		if j.at++; open == 0 {
			break
		}
	}
	return kind
}

// unquotedKey is a key of JSON, JSON5 or TOML without its quotes and escapes.
func unquotedKey(key []byte) string {
	if len(key) < 2 || key[0] != key[len(key)-1] || key[0] != '"' && key[0] != '\'' {
		return string(key)
	}
	var decoded string
	if bytes.IndexByte(key, '\\') >= 0 && json.Unmarshal(key, &decoded) == nil {
		return decoded
	}
	return string(key[1 : len(key)-1])
}
