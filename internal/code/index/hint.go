package index

import (
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// leastForHint is the number of stored files below which a scan is quick enough to need no hint.
const leastForHint = 1000

// NeverSaw reports that no file had a block with any of these keys when the repository was last scanned, and that
// git has changed nothing since. It looks at no file of the work tree, so it is a hint: it misses later edits.
func (x *Index) NeverSaw(blockKeys []uint64) bool {
	s := x.store()
	s.loadSummaries()
	s.mu.Lock()
	history := s.history
	s.mu.Unlock()
	if len(history) < leastForHint {
		return false
	}
	var suspects []*File
	for _, known := range history {
		if slices.ContainsFunc(blockKeys, func(key uint64) bool { return known.marks.mayHold(blockMark(key)) }) {
			suspects = append(suspects, &File{key: known.key, store: s})
		}
	}
	stored := s.fetch(suspects)
	for _, f := range suspects {
		found, err := facts.Decode(stored[f.key.row], f.key.seal)
		if err != nil || slices.ContainsFunc(found.Blocks, func(b facts.Block) bool { return slices.Contains(blockKeys, b.Key) }) {
			return false
		}
	}
	var repo *checkout
	readLog(s.db, "checkout", func(r *checkout) { repo = r })
	return repo != nil && repo.current()
}
