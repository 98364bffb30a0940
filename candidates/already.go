package candidates

import (
	"io/fs"
	"slices"
	"strings"
)

// AlreadyIn reports whether base seems to hold the result of a diff rather than its start. Apply
// cannot always tell: a renamed file is then just missing, and lines added without context fit twice.
func (c *Candidate) AlreadyIn(base fs.FS) bool {
	var patches []*filePatch
	for _, s := range c.steps {
		if own, ok := s.(commit); ok {
			patches = append(patches, own...)
		}
	}
	w := c.newWorkspace(base)
	unread := false
	read := func(names ...string) *Blob {
		if i := slices.IndexFunc(names, w.exists); i >= 0 {
			blob, failure := w.readBase(w.local(names[i]))
			unread = unread || failure != nil
			return blob
		}
		return nil
	}
	seen, done := map[string]bool{}, false
	for _, p := range patches {
		first := !seen[p.names[0]] && !seen[p.source]
		seen[p.names[0]] = true
		blob := read(p.names...)
		switch {
		case !p.isDiff:
		case first && p.operation == rename:
			if read(p.source) != nil {
				return false
			}
			done = done || blob != nil
		case first && (p.operation == create && blob == nil || blob.hasID(p.oldID)):
			return false
		case blob == nil:
			done = done || p.operation == remove
		default:
			done = done || blob.hasID(p.newID) || p.insertedIn(blob)
		}
	}
	return done && !unread
}

func (b *Blob) hasID(prefix string) bool {
	return b != nil && strings.Trim(prefix, "0") != "" && (strings.HasPrefix(b.objectID(false), prefix) || strings.HasPrefix(b.objectID(true), prefix))
}

// insertedIn reports whether p adds lines without context, and each such run is where it would go.
func (p *filePatch) insertedIn(blob *Blob) bool {
	var lines []string
	shift := 0
	for _, h := range p.hunks {
		added := h.newSide()
		if start := h.where.line - 1 + shift; len(h.oldSide()) == 0 && start >= 0 {
			if lines == nil {
				lines = strings.Split(strings.ReplaceAll(string(blob.Content), "\r\n", "\n"), "\n")
			}
			if start+len(added) > len(lines) || !slices.Equal(lines[start:start+len(added)], added) {
				return false
			}
		}
		shift += len(added) - len(h.oldSide())
	}
	return lines != nil
}
