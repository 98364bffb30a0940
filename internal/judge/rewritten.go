package judge

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/patchwinnow/winnow/internal/sys/align"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// Rewritten is the lines that supplied files change in the base, each with
// the less indented lines above it: in any language, those name its test.
type Rewritten struct {
	text strings.Builder
	uses []string // the parts of text that AddUses wrote, but for imports
}

// Add takes the two versions of a file.
func (r *Rewritten) Add(old, supplied string) {
	before, after := slices.Collect(strings.Lines(old)), slices.Collect(strings.Lines(supplied))
	for _, span := range align.Diff(before, after) {
		writeWithHeadings(&r.text, before, span.Start, span.End)
		writeWithHeadings(&r.text, after, span.ReplStart, span.ReplEnd)
	}
}

// AddUses is Add for just the new lines that hold one of some words.
func (r *Rewritten) AddUses(old, supplied string, words map[string]bool) {
	before, after := slices.Collect(strings.Lines(old)), slices.Collect(strings.Lines(supplied))
	for _, span := range align.Diff(before, after) {
		for i := span.ReplStart; i < span.ReplEnd; i++ {
			if Uses(after[i], words) {
				start := r.text.Len()
				writeWithHeadings(&r.text, after, i, i+1)
				if use := r.text.String()[start:]; !importing().MatchString(use) {
					r.uses = append(r.uses, use)
				}
			}
		}
	}
}

// importing matches a last line, which in a use is the outermost heading.
var importing = lazy.Regexp(`(?:^|\n)(?:(?:from|import|use) |(?:const|let|var) (?:\{|.*require\()).*\n?$`)

// usedByHelper reports whether some use is in none of the tests, so that any of them may come to it.
func (r *Rewritten) usedByHelper(tests []string) bool {
	return !r.empty() && !slices.ContainsFunc(tests, r.names) || slices.ContainsFunc(r.uses, func(use string) bool {
		return !slices.ContainsFunc(tests, func(test string) bool { return namesTest(use, test) })
	})
}

// Uses reports whether text holds one of some words.
func Uses(text string, words map[string]bool) bool {
	return slices.ContainsFunc(slices.Collect(Words(text)), func(word string) bool { return words[word] })
}

// Words splits text into what may be names.
func Words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func (r *Rewritten) empty() bool { return r.text.Len() == 0 }

func writeWithHeadings(text *strings.Builder, lines []string, start, end int) {
	depth := 0
	for i := end - 1; i >= 0 && (i >= start || depth > 0); i-- {
		code := strings.TrimLeft(lines[i], " \t")
		indent := len(lines[i]) - len(code)
		// The end of a long signature, "):", is not a heading but leads to one.
		if strings.TrimSpace(code) != "" && (i >= start || indent < depth && !strings.HasPrefix(code, ")")) {
			text.WriteString(lines[i])
			depth = indent
		}
	}
}

var testQualifiers = lazy.Regexp(`^.*(?:::| > )|^[\w./-]+\.`)

func (r *Rewritten) names(test string) bool { return namesTest(r.text.String(), test) }

func namesTest(text, test string) bool {
	unparameterised, _, _ := strings.Cut(test, "[")
	unparameterised, _, _ = strings.Cut(strings.TrimSpace(unparameterised), "<#")
	name, _, _ := strings.Cut(testQualifiers().ReplaceAllString(unparameterised, ""), "/")
	return strings.Contains(text, name) && regexp.MustCompile(`(?:^|\W)`+regexp.QuoteMeta(strings.ToValidUTF8(name, ""))+`(?:\W|$)`).MatchString(text)
}
