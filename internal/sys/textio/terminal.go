package textio

import (
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var terminalCodes = lazy.Regexp(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[ -/]*[0-~])`)

// WithoutTerminalCodes removes the colours, cursor moves, titles and links from a program's output.
func WithoutTerminalCodes(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return terminalCodes().ReplaceAllString(text, "")
}
