package index

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/code/facts"
)

// change is the files that one snapshot lays over another. Searches look them up rather than try each,
// because a change with many files also asks for many names.
type change struct {
	base  *Snapshot
	files []*File // those with a language

	indexing sync.Once
	byMark   map[mark][]*File
}

// With returns the snapshot as a change would leave it, and not Compiled. Files that it does not touch are the same *File in both.
func (s *Snapshot) With(edits *candidates.Change) *Snapshot {
	s = cmp.Or(s.plain, s)
	c := &change{base: s}
	all, rest := make([]*File, 0, len(s.all)+len(edits.Files)), s.all
	for _, f := range slices.SortedFunc(slices.Values(edits.Files), func(a, b candidates.File) int { return strings.Compare(a.Path, b.Path) }) {
		i, found := position(rest, f.Path)
		if all, rest = append(all, rest[:i]...), rest[i:]; found {
			rest = rest[1:]
		}
		if f.New != nil {
			file := s.inMemory(f.Path, f.New.Mode, f.New.Content)
			if all = append(all, file); file.Language != nil {
				c.files = append(c.files, file)
			}
		}
	}
	after := s.derive(append(all, rest...))
	after.change = c
	return after
}

// ChangedHolding is Holding among the files that With added or changed.
func (s *Snapshot) ChangedHolding(key uint64) []*File { return s.change.marked(blockMark(key)) }

func (c *change) marked(m mark) []*File {
	c.indexing.Do(func() {
		_ = c.base.Load(c.base.ctx, c.files) // only to be quicker
		c.byMark = map[mark][]*File{}
		for _, f := range c.files {
			for _, m := range marksOf(f.Facts()) {
				c.byMark[m] = append(c.byMark[m], f)
			}
		}
	})
	return slices.Clip(c.byMark[m])
}

// Offer spares a file that With made a second reading, if the caller reads its Source as the same language.
// It must come before any other use of the file.
func (f *File) Offer(language *extract.Language, read func() (*facts.File, error)) {
	if f.Language != nil && language != nil && f.Language.Key() == language.Key() {
		f.offered = read
	}
}
