package candidates

import (
	"slices"
	"strings"
)

// snippet is a fence of + and - lines with no header, below a line that names files. It says too little to be applied.
// If the other edits have not made its change, they are only a part of the answer.
type snippet struct {
	index int
	names []string
	hunk  hunk
}

func (c *Candidate) findSnippets(lines []string) {
	content := contentLines(lines)
	var above string
	for i, line := range lines {
		if line = strings.TrimSpace(line); line == "```diff" && !content[i] {
			body := lines[i+1:]
			if end := slices.IndexFunc(body, isFence); end >= 0 {
				body = body[:end]
			}
			h, names := readBody(body, false), pathsIn(above)
			hasHunks := slices.ContainsFunc(body, func(line string) bool { return strings.HasPrefix(line, "@@") })
			if len(names) > 0 && h.changes() && !hasHunks && formatOf(body) == "" && !c.full() {
				c.last = append(c.last, snippet{c.nextIndex(), names, h})
			}
		}
		if line != "" {
			above = line
		}
	}
}

func (s snippet) edits() []Edit {
	return []Edit{{Index: s.index, Path: s.names[0], Lost: "changed lines with no hunk"}}
}

func (s snippet) without(drop func(Edit) bool) step { return unless(drop, s) }

func (s snippet) apply(w *workspace) {
	names := slices.DeleteFunc(slices.Clone(s.names), func(name string) bool { return !w.exists(name) })
	if len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return s.isMadeIn(w, name) }) {
		w.report(s.index, names[0], faultf(Malformed, "changed lines for this file stand outside the patch, with no --- and +++ lines"))
	}
}

func (s snippet) isMadeIn(w *workspace, name string) bool {
	file, failure := w.open(name, s.index)
	if failure != nil || file.current().equal(file.old) {
		return false
	}
	text := newSheet(string(file.blob.Content), true)
	return !slices.ContainsFunc(s.hunk.lines, func(l hunkLine) bool {
		return l.op == opAdd && !isBlank(l.text) && len(text.linesLike(l.text)) == 0
	})
}
