// Package placeholder fills {name} slots in a shell command, so that each value stays text.
package placeholder

import (
	"regexp"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var (
	slot = lazy.Regexp(`^\{(\w+)\}`)
	// scriptFlag ends the text before a quoted string that another shell will read.
	scriptFlag     = lazy.Regexp(`sh(?: +-\w+)* +-\w*c +$`)
	quotedText     = map[byte]func() *regexp.Regexp{'\'': lazy.Regexp(`^[^']*`), '"': lazy.Regexp(`^(?:[^"\\]|\\.)*`)}
	inDoubleQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
)

// Fill replaces each {name} that values has with its words, quoted for the
// place where it stands: bare, inside quotes, or inside the script of `sh -c`.
// Other braces, and ${name}, are left to the shell.
func Fill(command string, values map[string][]string) string {
	return fill(command, values, func(text string) string { return text })
}

// fill passes each quoted value through outer, which escapes it for the string that the script is in.
func fill(script string, values map[string][]string, outer func(string) string) string {
	var out strings.Builder
	var quote byte
	for i := 0; i < len(script); i++ {
		c := script[i]
		if match := slot().FindStringSubmatch(script[i:]); match != nil && (i == 0 || script[i-1] != '$') {
			if words, known := values[match[1]]; known {
				out.WriteString(outer(quoted(words, quote)))
				i += len(match[0]) - 1
				continue
			}
		}
		out.WriteByte(c)
		switch {
		case c == '\\' && quote != '\'' && i+1 < len(script):
			i++
			out.WriteByte(script[i])
		case c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
			if inner := quotedText[c]().FindString(script[i+1:]); scriptFlag().MatchString(script[:i]) {
				out.WriteString(fill(inner, values, func(text string) string { return outer(quoted([]string{text}, c)) }))
				i += len(inner)
			}
		}
	}
	return out.String()
}

// FillText replaces each {name} in text that no shell will read.
func FillText(text string, values map[string][]string) string {
	var pairs []string
	for name, words := range values {
		pairs = append(pairs, "{"+name+"}", strings.Join(words, " "))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func quoted(words []string, quote byte) string {
	switch text := strings.Join(words, " "); quote {
	case '\'':
		return strings.ReplaceAll(text, "'", `'\''`)
	case '"':
		return inDoubleQuotes.Replace(text)
	}
	return shell.Join(words)
}
