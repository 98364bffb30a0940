package mcp

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
)

type object = map[string]any

// A param is one parameter: its JSON schema, the same in words, and how to read a value.
type param struct {
	name   string
	schema object
	form   string
	read   func(value any) (_ any, ok bool)
}

// about adds a description to the schema.
func (p param) about(description string) param {
	p.schema["description"] = description
	return p
}

// as reads a JSON value of one type. Clients often send it as JSON inside a string, which is taken too.
func as[T any](value any) (T, bool) {
	typed, ok := value.(T)
	if text, isText := value.(string); !ok && isText {
		ok = json.Unmarshal([]byte(text), &typed) == nil
	}
	return typed, ok
}

func text(name string) param {
	return param{name, object{"type": "string"}, "a string", func(value any) (any, bool) { return as[string](value) }}
}

func flag(name string) param {
	return param{name, object{"type": "boolean"}, "true or false", func(value any) (any, bool) { return as[bool](value) }}
}

func choice(name string, values ...string) param {
	return param{name, object{"type": "string", "enum": values}, "one of " + strings.Join(values, ", "), func(value any) (any, bool) {
		chosen, _ := value.(string)
		return chosen, slices.Contains(values, chosen)
	}}
}

func number(name string, low, high float64) param {
	schema := object{"type": "number", "minimum": low, "maximum": high}
	return param{name, schema, fmt.Sprintf("a number from %v to %v", low, high), func(value any) (any, bool) {
		n, ok := as[float64](value)
		return n, ok && low <= n && n <= high
	}}
}

func positive(name string, high float64) param {
	schema := object{"type": "number", "exclusiveMinimum": 0, "maximum": high}
	return param{name, schema, fmt.Sprintf("a number above 0, up to %v", high), func(value any) (any, bool) {
		n, ok := as[float64](value)
		return n, ok && 0 < n && n <= high
	}}
}

func integer(name string, low, high int) param {
	schema := object{"type": "integer", "minimum": low, "maximum": high}
	return param{name, schema, fmt.Sprintf("an integer from %d to %d", low, high), func(value any) (any, bool) { return whole(value, low, high) }}
}

// count is an integer from 1, with no upper bound of its own.
func count(name string) param {
	return param{name, object{"type": "integer", "minimum": 1}, "an integer from 1", func(value any) (any, bool) { return whole(value, 1, math.MaxInt32) }}
}

func whole(value any, low, high int) (int, bool) {
	n, ok := as[float64](value)
	return int(n), ok && n == math.Trunc(n) && float64(low) <= n && n <= float64(high)
}

const longestList = 500

func listOf[T any](value any, read func(any) (T, bool)) ([]T, bool) {
	items, ok := as[[]any](value)
	if !ok || len(items) > longestList {
		return nil, false
	}
	list := make([]T, len(items))
	for i, item := range items {
		if list[i], ok = read(item); !ok {
			return nil, false
		}
	}
	return list, true
}

// texts is a list of strings. One string counts as a list of one.
func texts(name string) param {
	schema := object{"type": "array", "items": object{"type": "string"}}
	return param{name, schema, fmt.Sprintf("a list of up to %d strings", longestList), func(value any) (any, bool) {
		list, ok := listOf(value, as[string])
		if only, isText := value.(string); !ok && isText {
			return []string{only}, true
		}
		return list, ok
	}}
}

func textOrTexts(name string) param {
	p := texts(name)
	p.schema, p.form = object{"anyOf": []object{{"type": "string"}, p.schema}}, "a string or "+p.form
	return p
}

func lineRanges(name string) param {
	pair := object{"type": "array", "items": object{"type": "integer", "minimum": 1}, "minItems": 2, "maxItems": 2}
	form := fmt.Sprintf("a list of up to %d [start, end] pairs counted from 1, such as [[10, 40]]", longestList)
	return param{name, object{"type": "array", "items": pair, "minItems": 1}, form, func(value any) (any, bool) {
		return listOf(value, func(item any) ([2]int, bool) {
			ends, ok := listOf(item, func(end any) (int, bool) { return whole(end, 1, math.MaxInt32) })
			if !ok || len(ends) != 2 {
				return [2]int{}, false
			}
			return [2]int(ends), true
		})
	}}
}

// arguments are a call's, checked against their params. One that is absent reads as zero, which navigate takes for its default.
type arguments map[string]any

func value[T any](a arguments, name string) T {
	v, _ := a[name].(T)
	return v
}

// optional is for a parameter whose zero is not its default.
func optional[T any](a arguments, name string) *T {
	if v, given := a[name].(T); given {
		return &v
	}
	return nil
}

func (a arguments) text(name string) string    { return value[string](a, name) }
func (a arguments) texts(name string) []string { return value[[]string](a, name) }
func (a arguments) flag(name string) bool      { return value[bool](a, name) }
func (a arguments) integer(name string) int    { return value[int](a, name) }
func (a arguments) number(name string) float64 { return value[float64](a, name) }
