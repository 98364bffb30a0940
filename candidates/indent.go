package candidates

import (
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var (
	opensBody = lazy.Regexp(`[:{(\[]\s*(?:(?:#|//).*)?$`)
	// unfinished is any other line that a deeper one may follow.
	unfinished = lazy.Regexp(`(?:[,\\=>|&+*-]|\b(?:do|then|begin|and|or))\s*$|^\s*- |` +
		`^\s*(?:if|els(?:e|if)|unless|for|while|until|case|when|def|class|module|(?:local )?function)\b[^;:]*$`)
	continuation = lazy.Regexp(`^\s*(?:[.?:|&+*]|->|and |or )`)
	declaration  = lazy.Regexp(`^(?:@|(?:async|def|class|func|fn|function|export|pub)\b)`)
)

// settleIndent decides what a lone old line's missing indentation says about the new lines. Either all lost it,
// or the writer began in the middle of a line, as a search for a substring allows, and only the first one did.
// The step from the first new line to the second tells which.
func (p *splice) settleIndent() *fault {
	before, after := slices.DeleteFunc(p.hunk.oldSide(), isBlank), slices.DeleteFunc(p.hunk.newSide(), isBlank)
	if len(before) != 1 || len(after) < 2 || p.shift.lost == "" || p.shift.lost == " " {
		return nil
	}
	first, second := after[0], after[1]
	stated, actual := len(indentOf(first)), len(indentOf(first))+len(p.shift.lost)
	step := len(indentOf(second))
	if strings.Contains(indentOf(second), "\t") != strings.Contains(p.shift.lost, "\t") {
		step = min(step, stated) // tabs and spaces cannot be compared
	}
	least := step
	for _, line := range after[1:] {
		least = min(least, len(indentOf(line)))
	}
	opens := opensBody().MatchString(first)
	goesOn := opens || unfinished().MatchString(first) || continuation().MatchString(second)
	switch {
	case step <= stated && !declaration().MatchString(strings.TrimSpace(before[0])) && declaresAfterGap(p.hunk.newSide()):
	case step <= stated, goesOn && (step <= actual || least <= stated && !opens):
		return nil
	case goesOn && (opens && least > stated || least == actual), !goesOn && step <= actual:
		p.indentFirstOnly()
		return nil
	}
	return faultf(Ambiguous, "the text to replace lacks its indentation, and it is unclear whether the later new lines do too")
}

// declaresAfterGap finds an unindented definition, which may be meant for the top level or for the line's own.
func declaresAfterGap(lines []string) bool {
	start := slices.IndexFunc(lines, func(line string) bool { return !isBlank(line) })
	for i := start + 1; i < len(lines); i++ {
		if isBlank(lines[i-1]) && declaration().MatchString(lines[i]) {
			return true
		}
	}
	return false
}

func (p *splice) indentFirstOnly() {
	lines := slices.Clone(p.hunk.lines)
	first := slices.IndexFunc(lines, func(l hunkLine) bool { return l.op != opRemove && !isBlank(l.text) })
	lines[first].text = p.shift.lost + lines[first].text
	p.hunk.lines, p.shift = lines, shift{}
}
