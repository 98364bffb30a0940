package candidates

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var (
	hunkNumbers = lazy.Regexp(`^@@ *-(\d{1,9})(?:, ?(\d{1,9}))? +\+\d{1,9}(?:, ?(\d{1,9}))? *(?:@@(.*))?$`)
	// proseLine is Markdown that could be taken for a removed line: a bullet or a rule.
	proseLine = lazy.Regexp(`^(?:- \S|---+\s*$|-- ?$)`)
	// wrapperEnd closes the tag, here-document or envelope that a diff was given in.
	wrapperEnd = lazy.Regexp(`^(?:</\w+>|EOF|\*\*\* End .*|["']+)\s*$`)
)

// hunkHeader is an @@ line.
type hunkHeader struct {
	numbered                  bool
	start, oldCount, newCount int
	heading                   string
}

func readHunkHeader(line string) hunkHeader {
	m := hunkNumbers().FindStringSubmatch(line)
	if m == nil {
		return hunkHeader{}
	}
	return hunkHeader{true, countOrOne(m[1]), countOrOne(m[2]), countOrOne(m[3]), strings.TrimSpace(m[4])}
}

// firstLine is the line that a hunk with so many old lines starts at, or 0 if the header leaves that open.
func (h hunkHeader) firstLine(oldLines int) int {
	switch {
	case h.start == 0 || h.oldCount == 0 && oldLines == 0:
		return h.start + 1 // an empty range names the line before it
	case oldLines == 0:
		return 0 // before that line or after it? The header does not fit the body.
	}
	return h.start
}

// hunks reads the hunks that come next.
func (d *diffParser) hunks(p *filePatch) {
	for !d.full() && startsHunk(d.lines) {
		d.takeWhile(isBlank)
		index := d.nextIndex()
		if h, failure := d.hunk(index, p); failure != nil {
			d.problem(index, p.names[0], failure.status, "%s", failure.reason)
		} else {
			p.hunks = append(p.hunks, h)
		}
	}
}

func (d *diffParser) hunk(index int, p *filePatch) (placedHunk, *fault) {
	headerLine := trimEnding(d.take(1)[0])
	header := readHunkHeader(headerLine)
	body, counted := d.countedBody(header)
	if !counted {
		body = d.takeBody()
	}
	h := placedHunk{hunk: readBody(body, p.operation == create), index: index}
	oldLines, newLines := len(h.oldSide()), len(h.newSide())
	unfinished := len(body) > 0 && !strings.HasSuffix(body[len(body)-1], "\n")
	closed := len(h.lines) > 0 && h.lines[len(h.lines)-1].op == opKeep && !isBlank(h.lines[len(h.lines)-1].text)
	// Nothing but its counts could show that a hunk without closing context is whole.
	short := !counted && !closed && (oldLines < header.oldCount || newLines < header.newCount)
	switch stray := d.strayLine(counted, short); {
	case len(body) == 0 && len(d.lines) == 0, unfinished && (short || !h.changes()):
		return h, faultf(Truncated, "the diff ends in the middle of this hunk")
	case stray != "":
		return h, faultf(Malformed, "the line %q interrupts the hunk: it starts with none of space, + and -", clip(stray))
	case len(body) == 0:
		return h, faultf(Malformed, "the hunk has no lines")
	}

	repair := func(kind RepairKind, detail string) { d.repair(index, p.names[0], kind, detail) }
	h.where.atEnd = h.oldUnterminated
	if header.numbered {
		h.where.line, h.where.heading = header.firstLine(oldLines), header.heading
	} else if anchor := anchorAfter(headerLine); anchor != "" {
		h.where.anchors = []string{anchor}
	}
	if !header.numbered {
		repair(repairRecounted, "the hunk's header has no line numbers")
	} else if oldLines != header.oldCount || newLines != header.newCount {
		repair(repairRecounted, fmt.Sprintf("the header says %d old and %d new lines; the hunk has %d and %d", header.oldCount, header.newCount, oldLines, newLines))
	}
	if unfinished {
		repair(repairFinalNewline, "the diff's last line had no newline")
	}
	if slices.ContainsFunc(body, lostPrefix) {
		repair(repairContextPrefix, "context lines without their leading space were read as context")
	} else if p.operation == create && slices.ContainsFunc(body, isEmptyLine) {
		repair(repairBlankLines, "empty lines of the new file had no + sign")
	}
	return h, nil
}

func countOrOne(digits string) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return 1
}

func isNewlineNote(line string) bool { return strings.HasPrefix(line, `\ `) }

func isEmptyLine(line string) bool { return trimEnding(line) == "" }

func lostPrefix(line string) bool {
	return !isHunkLine(line) && !isEmptyLine(line) && !isNewlineNote(line)
}

// neverInHunk recognises what no count can make part of a hunk.
func neverInHunk(lines []string) bool {
	line := lines[0]
	return strings.HasPrefix(line, "@@") || strings.HasPrefix(line, "diff ") || isFence(line) ||
		startsNames(lines) && namesAFile(line) && startsHunk(lines[2:])
}

func startsHunk(lines []string) bool {
	next := slices.IndexFunc(lines, func(line string) bool { return !isBlank(line) })
	return next >= 0 && strings.HasPrefix(lines[next], "@@")
}

// endsHunk adds the headers that could also be changed lines: removing "-- a" and adding "++ b" looks like one.
func endsHunk(lines []string) bool {
	return neverInHunk(lines) || startsNames(lines) && (namesAFile(lines[0]) || startsHunk(lines[2:])) ||
		strings.HasPrefix(lines[0], "+++ ") && namesAFile(lines[0]) && startsHunk(lines[1:])
}

// countedBody takes the body if the header's counts describe it exactly.
func (d *diffParser) countedBody(header hunkHeader) ([]string, bool) {
	oldLeft, newLeft := header.oldCount, header.newCount
	n, unprefixed := 0, false
	for ; n < len(d.lines) && (oldLeft > 0 || newLeft > 0 || isNewlineNote(d.lines[n])); n++ {
		line := d.lines[n]
		if neverInHunk(d.lines[n:]) {
			return nil, false
		}
		switch {
		case isNewlineNote(line):
		case line[0] == opAdd:
			newLeft, unprefixed = newLeft-1, false
		case line[0] == opRemove:
			oldLeft, unprefixed = oldLeft-1, false
		default:
			oldLeft, newLeft = oldLeft-1, newLeft-1
			unprefixed = unprefixed || lostPrefix(line)
		}
	}
	// Unprefixed lines after the last change may as well be prose, and the hunk does not need them.
	if !header.numbered || oldLeft != 0 || newLeft != 0 || unprefixed || d.goesOn(n) {
		return nil, false
	}
	return d.take(n), true
}

func namesAFile(line string) bool {
	name, _ := nameAndAbsence(trimEnding(line)[len("--- "):])
	return hasGitPrefix(name) || hasPathShape(name) && !strings.Contains(name, " ")
}

// isSignature recognises the "-- " and version that close a format-patch mail.
func (d *diffParser) isSignature(n int) bool {
	return strings.TrimRight(d.lines[n], " \r\n") == "--" && n+1 < len(d.lines) && lostPrefix(d.lines[n+1]) && !endsHunk(d.lines[n+1:])
}

// bodyEnd is where the run of hunk lines from line n ends.
func (d *diffParser) bodyEnd(n int) int {
	for n < len(d.lines) && !lostPrefix(d.lines[n]) && !endsHunk(d.lines[n:]) && !d.isSignature(n) {
		n++
	}
	return n
}

// goesOn reports whether changed lines follow line n, which means that the counts were too small.
func (d *diffParser) goesOn(n int) bool {
	tail := d.lines[n:d.bodyEnd(n)]
	newParagraph := len(tail) > 0 && isEmptyLine(tail[0])
	return slices.ContainsFunc(tail, func(line string) bool {
		return isChange(line) && (!newParagraph || !proseLine().MatchString(trimEnding(line)))
	})
}

func isChange(line string) bool { return line[0] == opAdd || line[0] == opRemove }

// takeBody takes the body by its looks, for a header whose counts are wrong or absent.
func (d *diffParser) takeBody() []string {
	end := d.bodyEnd(0)
	for end > 0 && isEmptyLine(d.lines[end-1]) {
		end--
	}
	return d.take(end)
}

// strayLine finds a line that cut a hunk short and left changed lines after it unread, or lines that the counts ask for.
func (d *diffParser) strayLine(counted, short bool) string {
	var first string
	for n, line := range d.lines {
		switch {
		case endsHunk(d.lines[n:]) || startsNames(d.lines[n:]) || d.isSignature(n) || mailHeader().MatchString(line):
			return ""
		case counted && isEmptyLine(line):
			return ""
		case n == 0 && short && lostPrefix(line) && !wrapperEnd().MatchString(line):
			return trimEnding(line)
		case first == "" && lostPrefix(line):
			first = trimEnding(line)
		case first != "" && isChange(line) && !proseLine().MatchString(trimEnding(line)):
			return first
		}
	}
	return ""
}

func readBody(body []string, newFile bool) hunk {
	var h hunk
	for _, line := range body {
		if isNewlineNote(line) {
			h.markUnterminated()
			continue
		}
		l := hunkLine{op: opKeep}
		if isHunkLine(line) {
			l.op, line = line[0], line[1:]
		} else if newFile && isEmptyLine(line) {
			l.op = opAdd // a new file has no context
		}
		if l.text, l.ending = splitEnding(line); l.ending == "" {
			l.text, l.ending = splitEnding(line + "\n")
		}
		h.lines = append(h.lines, l)
	}
	return h
}

// markUnterminated applies "\ No newline at end of file" to the line before it.
func (h *hunk) markUnterminated() {
	if len(h.lines) == 0 {
		return
	}
	last := &h.lines[len(h.lines)-1]
	last.text, last.ending = last.text+strings.TrimSuffix(last.ending, "\n"), "\n"
	h.oldUnterminated = h.oldUnterminated || last.op != opAdd
	h.newUnterminated = h.newUnterminated || last.op != opRemove
}
