package index

import (
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/facts/wire"
)

// summary is enough of a file's facts to tell whether a search needs the rest.
type summary struct {
	key                    key
	symbols, imports, refs int32
	names                  string // of the symbols, folded, one a line
	marks                  filter
	reason, detail         string // if the file was skipped
}

func (s *summary) code(c *wire.Coder) {
	wire.Int(c, &s.key.row)
	wire.Uint(c, &s.key.seal)
	wire.Int(c, &s.symbols)
	wire.Int(c, &s.imports)
	wire.Int(c, &s.refs)
	c.String(&s.names)
	c.String((*string)(&s.marks))
	c.String(&s.reason)
	c.String(&s.detail)
}

func summarize(key key, f *facts.File) *summary {
	names := make([]string, 0, len(f.Symbols))
	for i := range f.Symbols {
		s := &f.Symbols[i]
		if names = append(names, s.Qualified); !strings.Contains(s.Qualified, s.Name) {
			names = append(names, s.Name)
		}
	}
	return &summary{
		key: key, symbols: int32(len(f.Symbols)), imports: int32(len(f.Imports)), refs: int32(len(f.Refs)),
		names: fold(strings.Join(longest(names), "\n")), marks: newFilter(marksOf(f)),
	}
}

// marksOf lists all that a file has, each once.
func marksOf(f *facts.File) []mark {
	marks := make([]mark, 0, 2*len(f.Symbols)+len(f.Refs)+2*len(f.Imports)+len(f.Exports)+len(f.Blocks))
	for i := range f.Symbols {
		marks = append(marks, declaredMark(f.Symbols[i].Name), blockMark(f.Symbols[i].Measure.BodyKey))
	}
	for i := range f.Refs {
		marks = append(marks, mentionMark(f.Refs[i].Name))
	}
	for _, imported := range f.Imports {
		marks = append(marks, mentionMark(imported.Name), mentionMark(imported.Alias))
	}
	for _, export := range f.Exports {
		marks = append(marks, mentionMark(export.Name))
	}
	for i := 0; f.Compiled != nil && i < len(f.Compiled.Meanings); i++ {
		for _, place := range f.Compiled.Meanings[i] {
			marks = append(marks, mentionMark(place.Name))
		}
	}
	for _, block := range f.Blocks {
		marks = append(marks, blockMark(block.Key))
	}
	slices.Sort(marks)
	return slices.Compact(marks)
}

// longest drops the names that begin another, as a class's begins those of its methods.
func longest(names []string) []string {
	slices.Sort(names)
	kept := names[:0]
	for i, name := range names {
		if i+1 == len(names) || !strings.HasPrefix(names[i+1], name) {
			kept = append(kept, name)
		}
	}
	return kept
}

// fold gives the same text for any two that are equal in lower case or under strings.EqualFold.
func fold(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}

// mark is the hash of something that a file has.
type mark uint64

func declaredMark(name string) mark { return mark(xxhash.Sum64String(name)) }
func mentionMark(name string) mark  { return ^declaredMark(name) }
func blockMark(key uint64) mark     { return mark(key ^ key>>32) }

// filter is a Bloom filter of marks. About one in two thousand that it does not hold passes.
type filter string

const (
	bytesPerMark = 2
	bitsPerMark  = 8
)

func newFilter(marks []mark) filter {
	if len(marks) == 0 {
		return ""
	}
	set := make([]byte, bytesPerMark*(len(marks)+2))
	for _, m := range marks {
		for range bitsPerMark {
			at, bit := m.next(len(set))
			set[at] |= bit
		}
	}
	return filter(set)
}

func (f filter) mayHold(m mark) bool {
	for range bitsPerMark {
		if at, bit := m.next(len(f)); f == "" || f[at]&bit == 0 {
			return false
		}
	}
	return true
}

// next steps a random number generator that the mark seeds, and picks a bit among size bytes.
func (m *mark) next(size int) (at uint64, bit byte) {
	*m = *m*6364136223846793005 + 1442695040888963407
	place, _ := bits.Mul64(uint64(*m), uint64(size)*8)
	return place / 8, 1 << (place % 8)
}
