package index

import (
	"math/bits"
	"slices"

	"github.com/patchwinnow/winnow/internal/sys/parallel"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

func isSeparator(c byte) bool {
	return c != '_' && c-'0' > 9 && (c|' ')-'a' > 'z'-'a'
}

// isSpelt reports whether a file's facts can have a name only if its text has that word. CommonJS exports a default without saying so.
func isSpelt(name string) bool {
	return name != "" && name != "default" && !slices.ContainsFunc([]byte(name), isSeparator)
}

// spelling is search for a name, which reads the files that were never parsed as mere words: that is many times cheaper.
func (s *Snapshot) spelling(name string, m mark) (files []*File) {
	var unread []*File
	for _, f := range s.list {
		if f.Language != nil && f.knownSummary() == nil && f.words.Load() == nil {
			unread = append(unread, f)
		}
	}
	_ = parallel.Runs(s.ctx, unread, 1, func(run []*File) { run[0].readWords() }) // what it does not get to is listed
	word := hashOf(name)
	for _, f := range s.list {
		may := f.Language != nil
		if known := f.knownSummary(); may && known != nil {
			may = known.marks.mayHold(m)
		} else if words := f.words.Load(); words != nil {
			may = words.mayHold(word)
		}
		if may {
			files = append(files, f)
		}
	}
	return files
}

// MaySpell reports whether a file's text may have a word. Of one that was skipped, nothing is known.
func (f *File) MaySpell(word string) bool {
	if f.Language != nil && f.words.Load() == nil {
		f.readWords()
	}
	words := f.words.Load()
	return words == nil || !isSpelt(word) || words.mayHold(hashOf(word))
}

func (f *File) readWords() {
	if content, err := f.read(true); err == nil {
		f.words.Store(new(newWordFilter(textio.Source(content))))
	}
}

// wordFilter is a Bloom filter of a text's words. Those of one word share a cell, so that filling it costs about as much as reading the text.
type wordFilter []uint64

// textPerCell gives code about one distinct word in each.
const textPerCell = 64

func newWordFilter(text []byte) wordFilter {
	filter := make(wordFilter, len(text)/textPerCell+1)
	for at := 0; at < len(text); at++ {
		start, word := at, uint64(0)
		for ; at < len(text) && !isSeparator(text[at]); at++ {
			word = hashOn(word, text[at])
		}
		if at > start {
			cell, mask := filter.place(word)
			*cell |= mask
		}
	}
	return filter
}

const scatter = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio

// hashOn adds a byte to the hash of a word, which starts at 0.
func hashOn(word uint64, c byte) uint64 { return (bits.RotateLeft64(word, 5) ^ uint64(c)) * scatter }

func hashOf(name string) (word uint64) {
	for i := range len(name) {
		word = hashOn(word, name[i])
	}
	return word
}

func (w wordFilter) place(word uint64) (cell *uint64, mask uint64) {
	at, rest := bits.Mul64(word, uint64(len(w)))
	return &w[at], 1<<(rest>>58) | 1<<(rest>>52&63) | 1<<(rest>>46&63) | 1<<(rest>>40&63)
}

func (w wordFilter) mayHold(word uint64) bool {
	cell, mask := w.place(word)
	return *cell&mask == mask
}
