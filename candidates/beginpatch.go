package candidates

import (
	"slices"
	"strings"
)

const (
	beginMarker = "*** Begin Patch"
	endMarker   = "*** End Patch"
)

// parseBeginPatch reads the format of OpenAI's apply_patch tool.
func (c *Candidate) parseBeginPatch(lines []string) {
	isMarker := func(marker string) func(string) bool {
		return func(line string) bool { return strings.TrimRight(line, " \t\"'") == marker }
	}
	for !c.full() {
		begin := slices.IndexFunc(lines, isMarker(beginMarker))
		if begin < 0 {
			break
		}
		c.checkOutsideEnvelope(lines[:begin])
		lines = lines[begin+1:]
		end := slices.IndexFunc(lines, isMarker(endMarker))
		if end < 0 {
			c.problem(c.count, "", Truncated, "the candidate ends before %s", endMarker)
			return
		}
		c.parseSections(lines[:end])
		lines = lines[end+1:]
	}
	c.checkOutsideEnvelope(lines)
}

func (c *Candidate) checkOutsideEnvelope(prose []string) {
	if i := slices.IndexFunc(prose, func(line string) bool { return startsSection(strings.TrimSpace(line)) || opensBlock(line) }); i >= 0 {
		c.problem(c.count, "", Malformed, "%q stands outside %s and %s", clip(prose[i]), beginMarker, endMarker)
	}
	if len(c.Problems) == 0 && !slices.ContainsFunc(prose, c.refuseForeign) {
		c.parseSideDiff(prose)
	}
}

var sectionOperations = map[string]operation{"*** Add File": create, "*** Delete File": remove, "*** Update File": modify}

func startsSection(line string) bool {
	keyword, _, _ := strings.Cut(line, ":")
	_, ok := sectionOperations[keyword]
	return ok
}

func (c *Candidate) parseSections(lines []string) {
	for len(lines) > 0 && !c.full() {
		header := lines[0]
		lines = lines[1:]
		if isBlank(header) {
			continue
		}
		if !startsSection(header) {
			c.problem(c.nextIndex(), "", Malformed, "expected *** Add File, *** Update File or *** Delete File, not %q", clip(header))
			return
		}
		end := slices.IndexFunc(lines, startsSection)
		if end < 0 {
			end = len(lines)
		}
		keyword, name, _ := strings.Cut(header, ":")
		p := &filePatch{index: c.count, operation: sectionOperations[keyword], names: []string{strings.TrimSpace(name)}}
		body := lines[:end]
		if target, ok := strings.CutPrefix(strings.Join(body[:min(1, end)], ""), "*** Move to:"); ok && p.operation == modify {
			p.operation, p.source, p.names = rename, p.names[0], []string{strings.TrimSpace(target)}
			body = body[1:]
		}
		c.parseSectionBody(p, body)
		if !c.repeats(p, append([]string{header}, body...)) {
			c.steps = append(c.steps, commit{p})
		}
		lines = lines[end:]
	}
}

func (c *Candidate) parseSectionBody(p *filePatch, body []string) {
	var h placedHunk
	var lastHeader string
	flush := func() {
		if len(h.lines) > 0 {
			if header := readHunkHeader(lastHeader); header.numbered {
				h.where.line = header.firstLine(len(h.oldSide()))
			} else if len(h.oldSide()) == 0 && len(h.where.anchors) == 0 {
				h.where.atEnd = true // as in apply_patch itself
			}
			h.index = c.nextIndex()
			p.hunks, h, lastHeader = append(p.hunks, h), placedHunk{}, ""
		}
	}
	blanks := 0 // empty lines count only when the hunk goes on after them
	for _, line := range body {
		switch {
		case line == "":
			blanks++
			continue
		case strings.HasPrefix(line, "@@") && p.operation != create:
			flush()
			lastHeader = line
			if anchor := anchorAfter(line); anchor != "" {
				h.where.anchors = append(h.where.anchors, anchor)
			}
		case strings.TrimSpace(line) == "*** End of File":
			h.where.atEnd = true
			flush()
		case line[0] == opAdd && p.operation == create:
			h.add(opAdd, append(make([]string, blanks), line[1:])...)
		case isHunkLine(line) && p.operation != create:
			if len(h.lines) > 0 {
				h.add(opKeep, make([]string, blanks)...)
			}
			h.add(line[0], line[1:])
		default:
			c.problem(c.nextIndex(), p.names[0], Malformed, "the line %q does not start as a line of this section must", clip(line))
			return
		}
		blanks = 0
	}
	flush()
	if len(p.hunks) == 0 {
		if index := c.nextIndex(); p.operation == modify {
			c.problem(index, p.names[0], Malformed, "the *** Update File section has no lines")
		}
	}
}

// anchorAfter is the line of code that a hunk header without line numbers names.
func anchorAfter(header string) string {
	text := strings.TrimPrefix(header, "@@")
	if inside, rest, closed := strings.Cut(text, "@@"); closed && strings.Trim(inside, " -+,.0123456789") == "" {
		text = rest
	}
	text = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text), "@@"))
	if text == ellipsis {
		return ""
	}
	return text
}

func isHunkLine(line string) bool {
	return line != "" && (line[0] == opKeep || line[0] == opRemove || line[0] == opAdd)
}
