package candidates

import (
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var (
	openingMarker = lazy.Regexp(`^(?:<{3,}\s*SEARCH\b>?\s*(.*)|-{3,} ?SEARCH>?\s*)$`)
	closingMarker = lazy.Regexp("^(?:>{3,}|\\+{3,}) ?REPLACE>?\\s*(?:`{3,}|(?:\\]\\]>|</\\w+>)+)?\\s*$")
	cutOffMarker  = lazy.Regexp(`^(?:<{2,}|-{4,} S)[ SEARCH]*$`)
)

func opensBlock(line string) bool {
	return strings.Contains(line, "SEARCH") && openingMarker().MatchString(line)
}

func closesBlock(line string) bool {
	return strings.Contains(line, "REPLACE") && closingMarker().MatchString(line)
}

// parseBlocks reads SEARCH/REPLACE blocks and the prose between them.
func (c *Candidate) parseBlocks(lines []string) {
	var previous blockPath
	call := 1
	for len(lines) > 0 && !c.full() {
		start := slices.IndexFunc(lines, opensBlock)
		if start < 0 {
			break
		}
		c.checkProse(lines[:start], previous)
		creates := start+1 < len(lines) && isDivider(lines[start+1])
		if slices.ContainsFunc(lines[:start], func(line string) bool { return !isBlank(line) }) {
			call++
		}
		b := &block{index: c.nextIndex(), call: call, path: pathAbove(lines[:start], previous, creates)}
		marker := lines[start]
		previous, lines = b.path, lines[start+1:]

		end := slices.IndexFunc(lines, func(line string) bool { return closesBlock(line) || opensBlock(line) })
		if end < 0 {
			c.problem(b.index, b.path.stated, Truncated, "the candidate ends inside this block, before its REPLACE marker")
			return
		}
		if opensBlock(lines[end]) {
			c.problem(b.index, b.path.stated, Malformed, "the next block starts before this one's REPLACE marker")
			lines = lines[end:]
			continue
		}
		body := lines[:end]
		lines = lines[end+1:]
		if extra := openingMarker().FindStringSubmatch(marker)[1]; hintLine().MatchString(extra) {
			body = append([]string{extra}, body...)
		} else if extra != "" {
			c.problem(b.index, b.path.stated, Malformed, "the SEARCH marker is followed by %q on its line", clip(extra))
			continue
		}
		b.readBody(body, len(marker)-len(strings.TrimLeft(marker, "<-")))
		c.addBlock(b)
	}
	c.checkProse(lines, previous)
	if endsOnNewBlock(lines) {
		c.problem(c.count, "", Truncated, "the candidate ends as another block begins")
	}
}

func (c *Candidate) addBlock(b *block) {
	switch {
	case b.path.stated == "" && len(b.path.hinted) == 0:
		c.problem(b.index, "", Malformed, "no file path stands above the block")
	case len(b.dividers) == 0:
		c.problem(b.index, b.path.stated, Malformed, "the block has no ======= line between its two sides")
	case slices.Equal(b.body, []string{ellipsis, b.body[b.dividers[0]], ellipsis}):
		c.problem(b.index, b.path.stated, Malformed, "both sides of the block are just ...")
	default:
		c.steps = append(c.steps, b)
	}
}

func isDivider(line string) bool {
	return strings.HasPrefix(line, "===") && isBlank(strings.TrimLeft(line, "="))
}

// dividersIn prefers rows of = as long as the block's own markers to those of a heading.
func dividersIn(body []string, markerLength int) []int {
	var exact, others []int
	for i, line := range body {
		switch {
		case !isDivider(line):
		case strings.Count(line, "=") == markerLength:
			exact = append(exact, i)
		default:
			others = append(others, i)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return others
}

// checkProse finds edits among the prose, which would otherwise be dropped in silence.
func (c *Candidate) checkProse(prose []string, previous blockPath) {
	for _, line := range prose {
		if c.full() {
			return
		}
		trimmed := strings.TrimSpace(line)
		switch {
		case closesBlock(trimmed):
			c.problem(c.nextIndex(), previous.stated, Malformed, "a REPLACE marker has no SEARCH marker at the start of a line before it")
		case opensBlock(trimmed):
			c.problem(c.nextIndex(), previous.stated, Malformed, "a SEARCH marker is indented, unlike the others")
			return
		default:
			c.refuseForeign(line)
		}
	}
	if len(c.Problems) == 0 {
		c.parseSideDiff(prose)
	}
}

// endsOnNewBlock recognises an answer cut off within an opening marker, or between a fence and its marker.
func endsOnNewBlock(tail []string) bool {
	tail = slices.DeleteFunc(slices.Clone(tail), isBlank)
	opensCode := func(line string) bool { return isFence(line) && strings.Trim(line, "`~ \t") != "" }
	switch n := len(tail); {
	case n == 0:
		return false
	case cutOffMarker().MatchString(tail[n-1]) || opensCode(tail[n-1]):
		return true
	default:
		return n > 1 && opensCode(tail[n-2]) && hasPathShape(undecorate(tail[n-1]))
	}
}
