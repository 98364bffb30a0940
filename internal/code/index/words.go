package index

import (
	"bytes"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"
)

func isSeparator(r rune) bool {
	return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

// isSpelt reports whether a file's facts can have a name only if its text has that word. CommonJS exports a default without saying so.
func isSpelt(name string) bool {
	return name != "" && name != "default" && !bytes.ContainsFunc([]byte(name), isSeparator)
}

// spelling is search for a name, which reads the files that were never parsed as mere words: that is many times cheaper.
func (s *Snapshot) spelling(name string, m mark) (files []*File) {
	if !isSpelt(name) {
		return s.holding(m)
	}
	var unread []*File
	for _, f := range s.list {
		if f.Language != nil && f.knownSummary() == nil && f.words.Load() == nil {
			unread = append(unread, f)
		}
	}
	_ = inParallel(s.ctx, unread, 1, func(run []*File) { run[0].readWords() }) // what it does not get to is listed
	word := uint32(xxhash.Sum64String(name))
	for _, f := range s.list {
		may := f.Language != nil
		if known := f.knownSummary(); may && known != nil {
			may = known.marks.mayHold(m)
		} else if words := f.words.Load(); words != nil {
			_, may = slices.BinarySearch(*words, word)
		}
		if may {
			files = append(files, f)
		}
	}
	return files
}

func (f *File) readWords() {
	source, err := f.Source()
	if err != nil {
		return
	}
	seen := map[uint32]struct{}{}
	for word := range bytes.FieldsFuncSeq(source, isSeparator) {
		seen[uint32(xxhash.Sum64(word))] = struct{}{}
	}
	f.words.Store(new(slices.Sorted(maps.Keys(seen))))
}
