package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/patchwinnow/winnow/internal/output/render"
)

const (
	charactersPerToken = 4
	ceilingTokens      = 16000
	ceiling            = ceilingTokens * charactersPerToken
	// roomTokens is what an answer's content may take, beside its receipt and a word on what was cut.
	roomTokens = ceilingTokens - 250
)

// clip cuts text to a number of bytes, between characters, and marks the cut.
func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	for most > 0 && !utf8.RuneStart(text[most]) {
		most--
	}
	return text[:most] + "..."
}

// fitText cuts an answer to the ceiling, and counts what it cut.
func fitText(text string) string {
	if len(text) <= ceiling || utf8.RuneCountInString(text) <= ceiling {
		return text
	}
	// A last line stays if it closes a fence, or counts what the operation itself left out.
	const longestLastLine = 400
	last := text[strings.LastIndex(text[:len(text)-1], "\n")+1:]
	if last != "```\n" && !strings.HasPrefix(last, "... ") || len(last) > longestLastLine {
		last = ""
	}
	kept := string([]rune(text)[:roomTokens*charactersPerToken])
	if end := strings.LastIndex(kept, "\n") + 1; end > len(kept)/2 {
		kept = kept[:end]
	}
	cut := text[len(kept) : len(text)-len(last)]
	return fmt.Sprintf("%s\n%s... %s (%d tokens) cut to fit the ceiling of %d tokens; ask for less\n", strings.TrimSuffix(kept, "\n"), last,
		render.Count(strings.Count(cut, "\n"), "line"), utf8.RuneCountInString(cut)/charactersPerToken, ceilingTokens)
}

// encode is compact JSON, for values that were decoded or built from plain parts.
func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// asObject is a value's JSON form, made of objects and []any only, so that it can be walked and cut.
func asObject(value any) (o object) {
	if err := json.Unmarshal([]byte(encode(value)), &o); err != nil {
		panic(err)
	}
	return o
}

// eachField visits the fields of an object and of all objects inside it, in a fixed order.
func eachField(value any, visit func(o object, key string)) {
	switch value := value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			visit(value, key)
			eachField(value[key], visit)
		}
	case []any:
		for _, item := range value {
			eachField(item, visit)
		}
	}
}

// fitJSON shortens an answer's largest list or string, and then the next, until it fits.
// A list keeps its first item. It returns how many items and characters it cut from the fields of each name.
func fitJSON(answer object, limit int) (cut map[string]int) {
	cut = map[string]int{}
	for excess := len(encode(answer)) - limit; excess > 0; excess = len(encode(answer)) - limit {
		o, key := largestField(answer)
		switch value := o[key].(type) {
		case []any:
			room := len(encode(value)) - excess
			kept := 1 + sort.Search(len(value)-1, func(i int) bool { return len(encode(value[:i+2])) > room })
			o[key], cut[key] = value[:kept], cut[key]+len(value)-kept
		case string:
			kept := clip(value, max(len(value)-excess-len("..."), shortString/2))
			o[key], cut[key] = kept, cut[key]+utf8.RuneCountInString(value)-utf8.RuneCountInString(strings.TrimSuffix(kept, "..."))
		default:
			return cut
		}
	}
	return cut
}

// shortString is the length up to which a string, such as an id, is never cut.
const shortString = 400

func largestField(answer object) (in object, name string) {
	largest := 0
	eachField(answer, func(o object, key string) {
		size := 0
		if list, ok := o[key].([]any); ok && len(list) > 1 {
			size = len(encode(list))
		} else if text, ok := o[key].(string); ok && len(text) > shortString {
			size = len(text)
		}
		if size > largest {
			in, name, largest = o, key, size
		}
	})
	return in, name
}
