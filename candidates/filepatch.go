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
	onSymlink bool // the diff says that the old file is a symlink
	hunks     []placedHunk
	binary    *gitdiff.File
	isDiff    bool // it speaks of bytes, not of text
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
		var lost string
		switch {
		case p.operation != modify && p.operation != create:
			lost = "a deletion, rename or copy"
		case p.binary != nil || p.mode != 0 && p.mode != 0o644:
			lost = "a mode, symlink or binary change"
		}
		if len(p.hunks) == 0 {
			edits = append(edits, Edit{Index: p.index, Path: p.names[0], Lost: lost})
		}
		for _, h := range p.hunks {
			edit := Edit{Index: h.index, Path: p.names[0], Lost: lost}
			edit.Search, edit.Replace = joinSides(h.oldSide(), h.newSide())
			if h.oldUnterminated != h.newUnterminated {
				edit.Lost = cmp.Or(lost, "a change to the final newline")
			} else if p.operation == modify && edit.Search == "" {
				edit.Lost = cmp.Or(lost, "an insertion without context lines")
			}
			edits = append(edits, edit)
		}
	}
	return edits
}

func (c commit) apply(w *workspace) {
	sources := make([]*Blob, len(c))
	var renamed []*workFile
	for i, p := range c {
		if p.source == "" || p.isStub() {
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
		p.apply(w, sources[i])
	}
}

// isStub is "Binary files differ" with no data, as a stray build product leaves in a diff.
func (p *filePatch) isStub() bool {
	return p.binary != nil && p.binary.BinaryFragment == nil && p.operation != remove
}

func (p *filePatch) apply(w *workspace, source *Blob) {
	name := p.resolve(w)
	f, failure := w.open(name, p.index)
	if failure == nil && p.isStub() {
		w.repair(p.index, f.path, repairBinaryStub, "the diff has no data for this binary file, so it was left out")
		w.report(p.index, f.path, nil)
		return
	}
	if failure == nil {
		name, failure = p.prepare(w, f, source)
	}
	if failure == nil && len(p.hunks) > 0 {
		if failure = p.loadText(w, f); failure == nil {
			p.applyHunks(w, f)
			return
		}
	}
	if failure == nil && p.operation == remove {
		f.set(nil)
	} else if failure == nil && p.binary != nil {
		failure = applyBinary(f, p.binary)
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
	blob := f.current()
	if !p.isDiff || blob.Mode == fs.ModeSymlink && p.mode != fs.ModeSymlink && !p.onSymlink {
		_, failure := w.text(f)
		return failure
	}
	// git's own diffs show a byte-order mark as part of the first line, and may remove it.
	showsMark := slices.ContainsFunc(p.hunks, func(h placedHunk) bool {
		old := h.oldSide()
		return len(old) > 0 && strings.HasPrefix(old[0], byteOrderMark)
	})
	f.text = newSheet(string(blob.Content), !showsMark)
	return nil
}

// applyHunks places every hunk in the unedited text before it makes any edit.
func (p *filePatch) applyHunks(w *workspace, f *workFile) {
	type located struct {
		splice
		index int
	}
	var found []located
	var after, drift int
	failures := map[int]*fault{}
	for _, h := range p.hunks {
		h.where.after, h.where.drift = after, drift
		s, failure := f.text.place(h.hunk, h.where)
		if failure == nil && !p.isDiff {
			failure = f.text.checkEncoding(h.hunk)
		}
		if failure != nil {
			failures[h.index] = failure
			continue
		}
		if after = s.end(); h.where.line > 0 {
			drift = s.at.number - h.where.line
		}
		if s = f.text.withoutContext(s); len(s.hunk.lines) > 0 {
			found = append(found, located{s, h.index})
		}
	}
	slices.SortStableFunc(found, func(a, b located) int {
		return cmp.Or(cmp.Compare(a.at.number, b.at.number), cmp.Compare(a.end(), b.end()))
	})
	for i := 1; i < len(found); i++ {
		if a, b := found[i-1], found[i]; b.at.number <= a.end() {
			failures[b.index] = faultf(Overlapping, "it changes line %d, as block %d does", b.at.number, a.index)
		} else if b.at == a.at && slices.Equal(a.hunk.lines, b.hunk.lines) {
			failures[b.index] = faultf(Overlapping, "it repeats block %d", a.index)
		}
	}
	if len(failures) == 0 {
		for _, s := range found {
			w.splice(s.index, f, s.splice)
		}
		if p.operation == remove {
			if f.hasContent() {
				failures[p.index] = faultf(NotFound, "the diff deletes the file, but the file has lines that the diff does not list")
			}
			f.set(nil)
		}
	}
	for _, h := range p.hunks {
		w.report(h.index, f.path, failures[h.index])
	}
}

func applyBinary(f *workFile, patch *gitdiff.File) *fault {
	blob := f.current()
	// Literal data would overwrite any file, so the recorded hash stands in for context.
	if id := patch.OldOIDPrefix; strings.Trim(id, "0") != "" && !strings.HasPrefix(blob.objectID(len(id) == 64), id) {
		return faultf(NotFound, "the binary patch was made for other content")
	}
	var content bytes.Buffer
	if err := gitdiff.Apply(&content, bytes.NewReader(blob.Content), patch, gitdiff.WithMaxBinaryFragmentBytes(maxBinaryBytes)); err != nil {
		return faultf(Malformed, "the binary patch is not usable: %v", err)
	}
	f.set(&Blob{Content: content.Bytes(), Mode: blob.Mode})
	return nil
}

// maxBinaryBytes bounds what one compressed binary patch may expand to.
const maxBinaryBytes = 4 * MaxBytes
