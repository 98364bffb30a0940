// Package placeholder fills {name} slots in a shell command, so that each value stays text.
package placeholder

import (
	"regexp"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
)

var (
	slot = regexp.MustCompile(`^\{(\w+)\}`)
	// scriptFlag ends the text before a quoted string that another shell will read.
	scriptFlag     = regexp.MustCompile(`sh(?: +-\w+)* +-\w*c +$`)
	inDoubleQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
)

// Fill replaces each {name} that values has with its words, quoted for the
// place where it stands: bare, inside quotes, or inside the script of `sh -c`.
// Other braces, and ${name}, are left to the shell.
func Fill(command string, values map[string][]string) string {
	var out strings.Builder
	var quote byte
	nested := false
	for i := 0; i < len(command); i++ {
		c := command[i]
		if match := slot.FindStringSubmatch(command[i:]); match != nil && (i == 0 || command[i-1] != '$') {
			if words, known := values[match[1]]; known {
				out.WriteString(quoted(words, quote, nested))
				i += len(match[0]) - 1
				continue
			}
		}
		out.WriteByte(c)
		switch {
		case c == '\\' && quote != '\'' && i+1 < len(command):
			i++
			out.WriteByte(command[i])
		case c == quote:
			quote, nested = 0, false
		case quote == 0 && (c == '\'' || c == '"'):
			quote, nested = c, scriptFlag.MatchString(command[:i])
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

func quoted(words []string, quote byte, nested bool) string {
	text := strings.Join(words, " ")
	if quote == 0 || nested {
		text = shell.Join(words)
	}
	switch quote {
	case '\'':
		return strings.ReplaceAll(text, "'", `'\''`)
	case '"':
		return inDoubleQuotes.Replace(text)
	}
	return text
}
