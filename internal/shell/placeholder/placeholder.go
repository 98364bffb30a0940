// Package placeholder fills {name} slots in a shell command, so that each value stays text.
package placeholder

import (
	"fmt"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var slot = lazy.Regexp(`\\.|\$?\{\w+\}`)

// Fill replaces each {name} that values has with its words, quoted for the
// place where it stands: bare, inside quotes, or inside the script of `sh -c`.
// Other braces, and ${name}, are left to the shell.
func Fill(command string, values map[string][]string) string {
	// Plain words stand in for the slots while the command is parsed.
	var slots []string
	mark := func(i int) string { return fmt.Sprintf("winnow%dslot", i) }
	marked := slot().ReplaceAllStringFunc(command, func(text string) string {
		if _, known := values[strings.Trim(text, "{}")]; !known {
			return text
		}
		slots = append(slots, text)
		return mark(len(slots) - 1)
	})
	var pairs []string
	for i, text := range slots {
		if source, ok := shell.QuoteAt(marked, mark(i), values[strings.Trim(text, "{}")]); ok {
			text = source
		}
		pairs = append(pairs, mark(i), text)
	}
	return strings.NewReplacer(pairs...).Replace(marked)
}

// FillText replaces each {name} in text that no shell will read.
func FillText(text string, values map[string][]string) string {
	var pairs []string
	for name, words := range values {
		pairs = append(pairs, "{"+name+"}", strings.Join(words, " "))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
