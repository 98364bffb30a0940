package candidates

import (
	"bytes"
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

type operation int

const (
	modify operation = iota
	create
	remove
	rename
	duplicate
)

// filePatch is what a unified diff or a *** Begin Patch section does to one file.
type filePatch struct {
	index     int // that of its first hunk
	operation operation
	names     []string // readings of the path; the first that exists is meant
	source    string   // of a rename or copy
	mode      fs.FileMode
	onSymlink bool   // the diff says that the old file is a symlink
	oldID     string // the start of the old content's object id, if the diff gives it
	newID     string
	hunks     []placedHunk
	binary    *gitdiff.File
	stub      RepairKind // set if the diff lacks the file's content
	isDiff    bool       // it speaks of bytes, not of text
}

type placedHunk struct {
	hunk
	index int
	where placement
}

// commit is file patches that all describe one step, as those of one git diff
// do: a rename or copy reads its source as it was before any of them.
type commit []*filePatch

func (c commit) edits() []Edit {
	var edits []Edit
	for _, p := range c {
		if len(p.hunks) == 0 {
			edits = append(edits, Edit{Index: p.index, Path: p.names[0], Lost: p.lost(hunk{})})
		}
		for _, h := range p.hunks {
			edit := Edit{Index: h.index, Path: p.names[0], Lost: p.lost(h.hunk)}
			edit.Search, edit.Replace = joinSides(h.oldSide(), h.newSide())
			edits = append(edits, edit)
		}
	}
	return edits
}

func (c commit) without(drop func(Edit) bool) step {
	var rest commit
	for _, p := range c {
		kept, edits := *p, commit{p}.edits()
		kept.hunks = nil
		for i, h := range p.hunks {
			if !drop(edits[i]) {
				kept.hunks = append(kept.hunks, h)
			}
		}
		if len(kept.hunks) > 0 || p.source != "" || len(p.hunks) == 0 && !drop(edits[0]) {
			rest = append(rest, &kept)
		}
	}
	return rest
}

// lost names what a search and a replacement cannot say about one of p's hunks.
func (p *filePatch) lost(h hunk) string {
	has := func(test func(hunkLine) bool) bool { return slices.ContainsFunc(h.lines, test) }
	startsElided := func(side []string) bool { return len(side) > 0 && side[0] == ellipsis }
	hasCR := func(l hunkLine) bool { return l.ending == "\r\n" }
	switch {
	case p.operation != modify && p.operation != create:
		return "a deletion, rename or copy"
	case p.binary != nil || p.onSymlink || p.mode != 0 && (p.operation != create || p.mode != 0o644):
		return "a mode, symlink or binary change"
	case h.oldUnterminated != h.newUnterminated:
		return "a change to the final newline"
	case p.operation == modify && len(h.oldSide()) == 0:
		return "an insertion without context lines"
	case has(hasCR) && (p.operation == create || has(func(l hunkLine) bool { return !hasCR(l) })),
		has(func(l hunkLine) bool { return strings.HasSuffix(l.text, "\r") }):
		return "these line endings"
	case has(func(l hunkLine) bool { return l.op != opKeep && strings.HasPrefix(l.text, byteOrderMark) }):
		return "a change to a byte-order mark"
	case p.operation == modify && (startsElided(h.oldSide()) || startsElided(h.newSide())):
		return "a first line of ..."
	}
	return ""
}

func (c commit) apply(w *workspace) {
	sources := make([]*Blob, len(c))
	var renamed []*workFile
	for i, p := range c {
		if p.source == "" {
			continue
		}
		if f, failure := w.open(p.source, p.index); failure == nil {
			sources[i] = f.current()
			if p.operation == rename {
				renamed = append(renamed, f)
			}
		}
	}
	for _, f := range renamed {
		f.set(nil)
	}
	for i, p := range c {
		if !w.hopeless() {
			p.apply(w, sources[i])
		}
	}
}

func (p *filePatch) apply(w *workspace, source *Blob) {
	name := p.resolve(w)
	f, failure := w.open(name, p.index)
	if failure == nil {
		name, failure = p.prepare(w, f, source)
	}
	if failure == nil && len(p.hunks) > 0 {
		if failure = p.loadText(w, f); failure == nil {
			p.applyHunks(w, f)
			return
		}
	}
	if failure == nil {
		failure = p.applyWhole(w, f)
	}
	w.report(p.index, name, failure)
}

func (p *filePatch) resolve(w *workspace) string {
	if p.operation != modify && p.operation != remove {
		return p.names[0]
	}
	i := slices.IndexFunc(p.names, w.exists)
	if i <= 0 {
		return p.names[0]
	}
	// A folder that the repository really has is part of the path, not a prefix.
	if folder, rest, _ := strings.Cut(p.names[0], "/"); rest == p.names[i] {
		if _, failure := safePath(folder); failure != nil {
			return p.names[0]
		} else if _, ok := w.mode(folder); ok {
			return p.names[0]
		}
	}
	w.repair(p.index, p.names[i], repairPath, "the diff names "+p.names[0]+", which does not exist")
	return p.names[i]
}

// prepare puts the content that the hunks start from at f. It returns the path that a failure is about.
func (p *filePatch) prepare(w *workspace, f *workFile, source *Blob) (string, *fault) {
	if p.source != "" && source == nil { // made earlier in this same patch, or missing
		from, failure := w.open(p.source, p.index)
		if failure != nil || from.blob == nil {
			return p.source, cmp.Or(failure, noSuchFile())
		}
		if source = from.current(); p.operation == rename {
			from.set(nil)
		}
	}
	fromNothing := p.isDiff && len(p.hunks) == 1 && p.hunks[0].where.line == 1 && len(p.hunks[0].oldSide()) == 0
	switch {
	case (p.operation == create || source != nil) && f.hasContent():
		return f.path, alreadyExists()
	case source != nil:
		f.set(source)
	case f.blob == nil && (p.operation == create || p.operation == modify && fromNothing):
		f.set(&Blob{Mode: 0o644})
	case f.blob == nil:
		return f.path, noSuchFile()
	}
	if p.mode != 0 {
		f.set(&Blob{Content: f.current().Content, Mode: p.mode})
	}
	return f.path, nil
}

func (p *filePatch) loadText(w *workspace, f *workFile) *fault {
	if !p.isDiff || f.blob.Mode == fs.ModeSymlink && p.mode != fs.ModeSymlink && !p.onSymlink {
		_, failure := w.text(f)
		return failure
	}
	// git's own diffs show a byte-order mark as part of the first line, and may remove it.
	showsMark := slices.ContainsFunc(p.hunks, func(h placedHunk) bool {
		old := h.oldSide()
		return len(old) > 0 && strings.HasPrefix(old[0], byteOrderMark)
	})
	if f.text == nil || showsMark || strings.HasPrefix(f.text.edge.next.text, byteOrderMark) {
		f.text = newSheet(string(f.current().Content), !showsMark)
	}
	return nil
}

// located is the changed part of a hunk, with its lines in the unedited text.
type located struct {
	splice
	index, first, last int
}

// applyHunks places every hunk in the unedited text before it makes any edit.
func (p *filePatch) applyHunks(w *workspace, f *workFile) {
	var found []located
	var after, drift int
	failures := map[int]*fault{}
	tried := p.hunks
	for i, h := range p.hunks {
		if w.failures+len(failures) >= mostFailures {
			tried = p.hunks[:i]
			break
		}
		h.where.after, h.where.drift = after, drift
		s, failure := f.text.place(h.hunk, h.where)
		if failure == nil && !p.isDiff {
			failure = f.text.checkEncoding(h.hunk)
		}
		if failure != nil {
			failures[h.index] = failure
			continue
		}
		first, last := f.text.span(s)
		if after = last; h.where.line > 0 {
			drift = first - h.where.line
		}
		if s = f.text.withoutContext(s); len(s.hunk.lines) > 0 {
			first, last = f.text.span(s)
			found = append(found, located{s, h.index, first, last})
		}
	}
	slices.SortStableFunc(found, func(a, b located) int { return cmp.Or(a.first-b.first, a.last-b.last) })
	for i := 1; i < len(found); i++ {
		if a, b := found[i-1], found[i]; a.first == b.first && slices.Equal(a.hunk.lines, b.hunk.lines) {
			failures[b.index] = faultf(Overlapping, "it repeats block %d", a.index)
		} else if b.first <= a.last {
			failures[b.index] = faultf(Overlapping, "it changes line %d, as block %d does", b.first, a.index)
		}
	}
	if len(failures) == 0 {
		for _, s := range found {
			w.splice(s.index, f, s.splice)
		}
		if p.operation == remove {
			if f.hasContent() {
				failures[p.index] = unlistedLines()
			}
			f.set(nil)
		}
	}
	for _, h := range tried {
		w.report(h.index, f.path, failures[h.index])
	}
}

func unlistedLines() *fault {
	return faultf(NotFound, "the diff deletes the file, but the file has lines that the diff does not list")
}

// applyWhole finishes a patch that has no hunks. The recorded object id stands in for context.
func (p *filePatch) applyWhole(w *workspace, f *workFile) *fault {
	blob := f.current()
	madeFor := func(b *Blob) bool {
		return strings.HasPrefix(b.objectID(false), p.oldID) || strings.HasPrefix(b.objectID(true), p.oldID)
	}
	switch identified := strings.Trim(p.oldID, "0") != ""; {
	case identified && p.binary != nil && !madeFor(blob):
		return faultf(NotFound, "the binary patch was made for other content")
	case identified && p.operation == remove && madeFor(&Blob{}) && f.hasContent():
		return unlistedLines()
	case p.operation == remove:
		f.set(nil)
	case p.binary != nil:
		content := &cappedBuffer{room: maxBinaryBytes - w.inflated}
		err := gitdiff.Apply(content, bytes.NewReader(blob.Content), p.binary, gitdiff.WithMaxBinaryFragmentBytes(maxBinaryBytes))
		if w.inflated += len(content.data); content.overflowed || p.binary.BinaryFragment.Size > maxBinaryBytes {
			return faultf(TooLarge, "the binary patches expand to more than the limit of %d MiB", maxBinaryBytes>>20)
		} else if err != nil {
			return faultf(Malformed, "the binary patch is not usable: %v", err)
		}
		f.set(&Blob{Content: content.data, Mode: blob.Mode})
	}
	return nil
}

type cappedBuffer struct {
	data       []byte
	room       int
	overflowed bool
}

func (b *cappedBuffer) Write(data []byte) (int, error) {
	if b.overflowed = len(b.data)+len(data) > b.room; b.overflowed {
		return 0, bytes.ErrTooLarge
	}
	b.data = append(b.data, data...)
	return len(data), nil
}

// maxBinaryBytes bounds what a candidate's compressed binary patches may expand to.
const maxBinaryBytes = 4 * MaxBytes
