package swebench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// text accepts a number too, and keeps its spelling: version 1.10 is not 1.1.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	var number json.Number
	if data[0] != '"' && json.Unmarshal(data, &number) == nil {
		*t = text(number)
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

// names is a list, or a string that holds one in JSON's spelling or in Python's.
type names []string

func (n *names) UnmarshalJSON(data []byte) (err error) {
	var quoted string
	if json.Unmarshal(data, &quoted) != nil {
		return json.Unmarshal(data, (*[]string)(n))
	}
	if json.Unmarshal([]byte(cmp.Or(quoted, "[]")), (*[]string)(n)) != nil {
		*n, err = pythonList(quoted)
	}
	return err
}

var pythonItem = lazy.Regexp(`^\s*('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\s*(?:,\s*|$)`)

// pythonList reads what repr makes of a list of strings.
func pythonList(literal string) (items []string, err error) {
	malformed := fmt.Errorf("%.40q is not a list of tests in JSON or Python", literal)
	rest, opened := strings.CutPrefix(strings.TrimSpace(literal), "[")
	rest, closed := strings.CutSuffix(rest, "]")
	if !opened || !closed {
		return nil, malformed
	}
	for rest != "" {
		match := pythonItem().FindStringSubmatch(rest)
		if match == nil {
			return nil, malformed
		}
		var item strings.Builder
		for body := match[1][1 : len(match[1])-1]; body != ""; {
			var char rune
			if char, _, body, err = strconv.UnquoteChar(body, match[1][0]); err != nil {
				return nil, malformed
			}
			item.WriteRune(char)
		}
		items, rest = append(items, item.String()), rest[len(match[0]):]
	}
	return items, nil
}

// commands is a list of shell commands, or one.
type commands []string

func (c *commands) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) != nil {
		return json.Unmarshal(data, (*[]string)(c))
	}
	// A table's cell holds a list as text, and "[ -f x ] && y" is no list.
	if (*names)(c).UnmarshalJSON(data) != nil {
		*c = commands{one}
	}
	return nil
}

// nested is an object, or a string that holds one.
type nested[T any] struct {
	value T
	given bool
}

func (n *nested[T]) UnmarshalJSON(data []byte) error {
	var quoted string
	if json.Unmarshal(data, &quoted) == nil {
		data = []byte(quoted)
	}
	if n.given = len(data) > 0; !n.given {
		return nil
	}
	return json.Unmarshal(data, &n.value)
}
