package candidates

import (
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// Roo and Kilo open a block with :start_line:N, :end_line:N and a rule, each of which may be missing.
const hintRule = "-------"

var (
	hintLine      = lazy.Regexp(`^\s*:?(start|end)_line: *(\d{0,9})\s*$`)
	escapedMarker = lazy.Regexp(`^\\(?:<{7}|={7}|>{7}|-{7}|:(?:start|end)_line:)`)
)

// cutHint takes the hint off the front of one side of a block. A colon in front tells it from a key of YAML.
func cutHint(lines []string) (rest []string, start int, found bool) {
	n, marked := 0, false
	for ; n < min(len(lines), 2) && hintLine().MatchString(lines[n]); n++ {
		if m := hintLine().FindStringSubmatch(lines[n]); m[1] == "start" {
			start, _ = strconv.Atoi(m[2]) // no number is no hint
		}
		marked = marked || strings.HasPrefix(strings.TrimSpace(lines[n]), ":")
	}
	if n > 0 && n < len(lines) && strings.TrimSpace(lines[n]) == hintRule {
		n, marked = n+1, true
	}
	if !marked {
		return lines, 0, false
	}
	return lines[n:], start, true
}

// readBody finds the block's hint and dividers.
func (b *block) readBody(body []string, markerLength int) {
	body, start, hinted := cutHint(body)
	b.body, b.dividers, b.hint = body, dividersIn(body, markerLength), start
	if !hinted {
		return
	}
	if len(b.dividers) == 1 { // models repeat the hint above the new lines
		search, replace := b.sides(b.dividers[0])
		replace, _, _ = cutHint(replace)
		body = slices.Concat(body[:len(search)+1], replace)
	}
	b.body = slices.Clone(body)
	for i, line := range body {
		if escapedMarker().MatchString(line) {
			b.body[i] = line[1:]
		}
	}
}

// withoutLoneRule drops a rule that opens the block, unless the file has such a line.
func (b *block) withoutLoneRule(file *workFile, w *workspace) *block {
	if b.body[0] != hintRule {
		return b
	}
	if text, failure := w.text(file); failure == nil && len(text.linesLike(hintRule)) > 0 {
		return b
	}
	bare := *b
	bare.body, bare.dividers = b.body[1:], make([]int, len(b.dividers))
	for i, divider := range b.dividers {
		bare.dividers[i] = divider - 1
	}
	w.repair(b.index, file.path, repairDivider, "the "+hintRule+" line was read as the end of a line hint")
	return &bare
}

// placement counts the hint in the base, as one call of the tool does for all of its blocks.
// A later call may have seen the file as the first left it.
func (b *block) placement(file *workFile) placement {
	if file.firstCall == 0 {
		file.firstCall = b.call
	}
	return placement{hint: b.hint, hintMayBeCurrent: file.firstCall != b.call}
}
