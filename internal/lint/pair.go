package lint

import (
	"bytes"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// pair is one file before and after. old is nil for a new file, new for a deleted one, and their paths differ after a rename.
type pair struct {
	old, new *side
}

// latest is the side that names the pair.
func (f *pair) latest() *side {
	if f.new != nil {
		return f.new
	}
	return f.old
}

// side is one text of a file. What it offers is worked out on first use; an old side is shared by all changes to the base.
type side struct {
	path     string
	raw      []byte
	source   []byte            // as textio.Source gives it, which is what facts and tree describe
	language *extract.Language // nil if it has none

	read     func() (*facts.File, error)
	tree     func() (*syntax.Tree, error)
	lines    func() []string // without their endings
	newlines func() []int    // the offset of each
}

func (l *Linter) newSide(path string, raw []byte) *side {
	s := &side{path: path, raw: raw, source: textio.Source(raw), language: l.Base.Languages.Of(path)}
	s.read = sync.OnceValues(func() (*facts.File, error) {
		if s.language == nil {
			return nil, syntax.ErrNoGrammar
		}
		return s.language.Read(s.source)
	})
	s.tree = sync.OnceValues(func() (*syntax.Tree, error) { return syntax.ParseCurrent(syntax.LanguageOf(path), s.source) })
	s.lines = sync.OnceValue(func() []string {
		return strings.Split(strings.ReplaceAll(string(s.source), "\r\n", "\n"), "\n")
	})
	s.newlines = sync.OnceValue(func() (offsets []int) {
		for i, c := range s.source {
			if c == '\n' {
				offsets = append(offsets, i)
			}
		}
		return offsets
	})
	return s
}

// facts are empty for a side that is absent or cannot be read. See pass.readable.
func (s *side) facts() *facts.File {
	if s != nil {
		if read, err := s.read(); err == nil {
			return read
		}
	}
	return &facts.File{}
}

// line is the text of a line, counted from 1, or "".
func (s *side) line(number int32) string {
	if lines := s.lines(); number > 0 && int(number) <= len(lines) {
		return lines[number-1]
	}
	return ""
}

// lineOf is the line on which a node of the side's tree starts.
func (s *side) lineOf(n syntax.Node) int32 {
	start := n.End() - len(bytes.TrimLeft(n.Text(), " \t\r\n"))
	line, _ := slices.BinarySearch(s.newlines(), start)
	return int32(line + 1)
}

// lastLineOf is the line on which a node of the side's tree ends.
func (s *side) lastLineOf(n syntax.Node) int32 {
	line, _ := slices.BinarySearch(s.newlines(), n.End()-1)
	return int32(line + 1)
}

// linesNotIn lists the lines that other lacks, wherever they stand and however they are indented. Either side may be nil.
func (s *side) linesNotIn(other *side) []int32 {
	if s == nil {
		return nil
	}
	left := map[string]int{}
	if other != nil {
		for _, line := range other.lines() {
			left[strings.TrimSpace(line)]++
		}
	}
	var numbers []int32
	for i, line := range s.lines() {
		line = strings.TrimSpace(line)
		if left[line]--; left[line] < 0 && line != "" {
			numbers = append(numbers, int32(i+1))
		}
	}
	return numbers
}

func (p *pass) pairFiles() []*pair {
	isFile := func(b *candidates.Blob) bool { return b != nil && b.Mode != fs.ModeSymlink }
	olds := map[string]*side{}
	for _, f := range p.change.Files {
		if isFile(f.Old) {
			olds[f.Path] = once(p.Linter, "side", f.Path, func() *side { return p.newSide(f.Path, f.Old.Content) })
		}
	}
	for to, from := range changes.Renames(p.change) {
		olds[to], olds[from] = olds[from], nil
	}
	var pairs []*pair
	for _, f := range p.change.Files {
		if joined := (&pair{old: olds[f.Path]}); isFile(f.New) {
			joined.new = p.newSide(f.Path, f.New.Content)
			pairs = append(pairs, joined)
		} else if joined.old != nil {
			pairs = append(pairs, joined)
		}
	}
	return pairs
}

// code lists the pairs of a programming language that a check should judge. It leaves
// out fixtures, vendored and generated files, and, with a gap, those that cannot be read.
func (p *pass) code() []*pair {
	if !p.ForPool { // a pool keeps the cores busy with other candidates
		p.readAhead.Do(p.readSides)
	}
	return slices.DeleteFunc(slices.Clone(p.pairs), func(f *pair) bool {
		s := f.latest()
		return s.language == nil || !s.language.IsCode() || p.leavesOut(s.path) || !p.readable(f) || f.isGenerated()
	})
}

// isGenerated does not believe a banner that the change puts on a file that had none.
func (f *pair) isGenerated() bool {
	says := func(s *side) bool { return s == nil || s.facts().Traits.Has(facts.Generated) }
	return says(f.old) && says(f.new)
}

// readSides parses the files of code in parallel, which halves the wait for a single edit.
func (p *pass) readSides() {
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range p.pairs {
		for _, s := range []*side{f.old, f.new} {
			if s != nil && s.language != nil && s.language.IsCode() && !isForeign(s.path) {
				readers.Go(func() error {
					defer func() { _ = recover() }() // the check that asks for these facts panics in turn
					s.facts()
					return nil
				})
			}
		}
	}
	_ = readers.Wait() // none fails
}

// readable reports whether both sides have facts, and leaves a gap if not.
func (p *pass) readable(f *pair) bool {
	for _, s := range []*side{f.old, f.new} {
		if s == nil || s.language == nil {
			continue
		}
		if _, err := s.read(); err != nil {
			detail := gapDetail{Reason: "unparsable", Fatal: p.CI && s == f.new && !textio.IsBinary(s.raw) && p.isOwedReading(s.path)}
			p.leave(gap{check: coverage, message: "not parsed: " + err.Error(), detail: detail}, s.path)
			return false
		}
	}
	return true
}

// clip makes a line of source fit in a finding.
func clip(text string) string {
	const longest = 200
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}
