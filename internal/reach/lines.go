package reach

import (
	"math"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/align"
)

// changedLines lists, from 1, the lines of code that are new. For a deletion it gives a line beside it.
func changedLines(old, now []byte, comment string) (lines []int) {
	before, after := slices.Collect(strings.Lines(string(old))), slices.Collect(strings.Lines(string(now)))
	isCode := func(line string) bool {
		line = strings.TrimSpace(line)
		return line != "" && !strings.HasPrefix(line, comment) && !strings.HasPrefix(line, "/*") && !strings.HasPrefix(line, "* ")
	}
	spans := append(align.Diff(before, after), align.Span{ReplStart: len(after)})
	for n, span := range spans[:len(spans)-1] {
		if span.Start == span.End && span.ReplStart < span.ReplEnd {
			span = slid(span, after[:spans[n+1].ReplStart])
		}
		found := len(lines)
		for i := span.ReplStart; i < span.ReplEnd; i++ {
			if isCode(after[i]) && strings.Trim(after[i], " \t\r\n{}()[];,") != "" {
				lines = append(lines, i+1)
			}
		}
		removed := slices.IndexFunc(before[span.Start:span.End], isCode)
		if len(lines) > found || removed < 0 {
			continue
		}
		// What follows runs in its place, unless the deletion ended a block.
		next := span.ReplStart + slices.IndexFunc(after[span.ReplStart:], isCode)
		if next < span.ReplStart || indentOf(after[next]) < indentOf(before[span.Start+removed]) {
			for next = span.ReplStart - 1; next >= 0 && !isCode(after[next]); {
				next--
			}
		}
		if next >= 0 {
			lines = append(lines, next+1)
		}
	}
	return lines
}

// slid moves an insertion, among the places that give the same text, to the last where it starts least indented.
// Otherwise a new function that ends like the one above it could claim that one's last lines.
func slid(span align.Span, after []string) align.Span {
	start, length := span.ReplStart, span.ReplEnd-span.ReplStart
	least, first := math.MaxInt, start // first is the line with text that comes next
	for at := start; ; at++ {
		for first = max(first, at); first < len(after)-1 && strings.TrimSpace(after[first]) == ""; {
			first++
		}
		if indent := indentOf(after[first]); indent <= least {
			start, least = at, indent
		}
		if at+length == len(after) || after[at] != after[at+length] {
			break
		}
	}
	span.ReplStart, span.ReplEnd = start, start+length
	return span
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
