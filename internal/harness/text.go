package harness

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// The names in the data sets were cut by Python, whose blanks, letters and digits are Unicode's.
const (
	blanks      = `\t-\r\x1c-\x1f\x85\pZ`
	inlineBlank = `[\t\v\f\x1c-\x1f\x85\pZ]`
)

func isBlank(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

type compiled = func() *regexp.Regexp

// pattern gives \s, \S, \w and \d Python's meaning. They cannot stand inside brackets.
func pattern(text string) compiled {
	return sync.OnceValue(func() *regexp.Regexp {
		classes := strings.NewReplacer(`\s`, `[`+blanks+`]`, `\S`, `[^`+blanks+`]`, `\w`, `[\pL\pN_]`, `\d`, `\p{Nd}`)
		return regexp.MustCompile(classes.Replace(text))
	})
}

func asIs(text string) string { return text }

func strip(text string) string { return strings.TrimFunc(text, isBlank) }

func words(text string) []string { return strings.FieldsFunc(text, isBlank) }

func squeeze(text string) string { return strings.Join(words(text), " ") }

func indentOf(line string) int {
	return utf8.RuneCountInString(line[:len(line)-len(strings.TrimLeftFunc(line, isBlank))])
}

// before is all of text if it lacks the mark, and after is then "".
func before(text, mark string) string {
	head, _, _ := strings.Cut(text, mark)
	return head
}

func after(text, mark string) string {
	_, tail, _ := strings.Cut(text, mark)
	return tail
}

// beforeLast and afterLast are all of text if it lacks the mark.
func beforeLast(text, mark string) string {
	if i := strings.LastIndex(text, mark); i >= 0 {
		return text[:i]
	}
	return text
}

func afterLast(text, mark string) string {
	if i := strings.LastIndex(text, mark); i >= 0 {
		return text[i+len(mark):]
	}
	return text
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func startsWithAny(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// among looks for a word in a list that is parted by blanks.
func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
