// Package render turns results into text for people.
package render

import (
	"fmt"
	"strings"
	"unicode"
)

// Line makes user text safe for one line of a terminal: it cannot move the cursor or forge a line of its own.
func Line(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r != '\t' && (unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)) {
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Lines is Line for each of some lines, with their ends.
func Lines(lines []string) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(Line(line) + "\n")
	}
	return b.String()
}

// Block is Line for text of several lines, each of which it indents.
func Block(text, indent string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(indent + Line(strings.TrimRight(line, "\r\n")) + "\n")
	}
	return b.String()
}

// Receipt is the line that says which state of a repository an answer describes.
func Receipt(repo, head string, dirty int, cache string) string {
	return Line(fmt.Sprintf("// winnow receipt   repo: %s   head: %s   dirty: %d files   cache: %s", repo, head, dirty, cache))
}

// Count is "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Some joins the first few names and counts the rest.
func Some(names []string, most int) string { return FirstOf(len(names), names[:min(len(names), most)]) }

// FirstOf is Some for a caller that has made only the first names.
func FirstOf(total int, first []string) string {
	text := strings.Join(first, ", ")
	if total > len(first) {
		text += fmt.Sprintf(" and %d more", total-len(first))
	}
	return text
}

// Refusal is the one-line form of a refused patch's reasons: the first, without the lines of the file that it quotes.
func Refusal(reasons ...string) string {
	first, _, _ := strings.Cut(strings.Join(reasons, "\n"), "\n")
	return strings.TrimSuffix(strings.TrimPrefix(first, "block 0 (no path) "), "; the nearest lines are:")
}

// LastLine is the end of a program's output in brackets, to follow a sentence, or "". An error just above is preferred.
func LastLine(text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	last := lines[len(lines)-1]
	for _, line := range lines[max(len(lines)-4, 0):] {
		if strings.Contains(strings.ToLower(line), "error:") {
			last = line
		}
	}
	return fmt.Sprintf(" (%.200s)", strings.TrimSpace(last))
}
