package candidates

import (
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// foreignEdit is a line that only an edit has, in a notation that is not read where it stands.
var foreignEdit = lazy.Regexp(`^(?:<(?:write_to_file|insert_content|search_and_replace|old_str|file_text)>|` +
	`<parameter[^>]*(?:old_str|file_text)|\{?\s*"edits"\s*:|\*\*\* (?:Begin Patch$|(?:Add|Update|Delete) File:))`)

// refuseForeign refuses the candidate if a line of its prose belongs to an edit, which would be lost.
func (c *Candidate) refuseForeign(line string) bool {
	line = strings.TrimSpace(line)
	found := foreignEdit().MatchString(line) || opensBlock(line) || closesBlock(line)
	if found {
		c.problem(c.nextIndex(), "", Unsupported, "%q is part of an edit that cannot be mixed with the others", clip(line))
	}
	return found
}

// sideDiff is a unified diff among the edits of another format. It may show those edits again, or make more.
type sideDiff struct{ commit }

// parseSideDiff reads any diff in a stretch of prose.
func (c *Candidate) parseSideDiff(prose []string) {
	if formatOf(prose) == "" {
		prose = dedent(prose)
	}
	if formatOf(prose) != UnifiedDiff {
		return
	}
	lines := make([]string, len(prose))
	for i, line := range prose {
		lines[i] = line + "\n"
	}
	first := len(c.steps)
	c.parseDiff(lines)
	for _, s := range c.steps[first:] {
		c.last = append(c.last, sideDiff{s.(commit)})
	}
	c.steps = c.steps[:first]
}

func (d sideDiff) edits() []Edit {
	edits := d.commit.edits()
	for i := range edits {
		edits[i].Lost = "a diff that may only show the other edits again"
	}
	return edits
}

func (d sideDiff) without(drop func(Edit) bool) step {
	return sideDiff{d.commit.without(drop).(commit)}
}

func (d sideDiff) apply(w *workspace) {
	var rest commit
	for _, p := range d.commit {
		if f := w.files[w.local(p.resolve(w))]; f != nil && !f.current().equal(f.old) {
			p = p.notYetIn(w, f)
		}
		if p != nil {
			rest = append(rest, p)
		}
	}
	rest.apply(w)
}

// notYetIn is p without what the edits to f have done already, or nil if that is all of it.
func (p *filePatch) notYetIn(w *workspace, f *workFile) *filePatch {
	sheetOf := func(b *Blob) *sheet {
		if b == nil {
			b = &Blob{}
		}
		return newSheet(string(b.Content), true)
	}
	before, after := sheetOf(f.old), sheetOf(f.blob)
	gained := func(lines []string) int {
		if len(lines) == 0 {
			return 0
		}
		return len(after.spots(hunk{}, lines, anyTrailingSpace)) - len(before.spots(hunk{}, lines, anyTrailingSpace))
	}
	rest := *p
	rest.hunks = nil
	for _, h := range p.hunks {
		adds := slices.ContainsFunc(h.lines, func(l hunkLine) bool { return l.op == opAdd })
		removed := slices.DeleteFunc(slices.Clone(h.lines), func(l hunkLine) bool { return l.op != opRemove })
		if gained(h.newSide()) <= 0 && (adds || gained(hunk{lines: removed}.oldSide()) >= 0) {
			h.where.line = 0 // the other edits may have moved the lines
			rest.hunks = append(rest.hunks, h)
		}
	}
	repeats := len(rest.hunks) < len(p.hunks) || p.operation == remove && f.blob == nil
	if repeats {
		w.repair(p.index, f.path, repairIgnoredText, "a diff that shows an edit again was read as prose")
	}
	if repeats && len(rest.hunks) == 0 {
		return nil
	}
	return &rest
}
