package candidates

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

// sheet is a text being edited: linked lines with an index by content, so that
// an edit costs its own size and not the file's.
type sheet struct {
	edge         sheetLine // before the first line and after the last
	index        map[string][]*sheetLine
	numbered     []*sheetLine // the lines from the top whose numbers are up to date
	mark         string       // a byte-order mark, kept out of the first line
	unterminated bool         // the last line has no ending
	validUTF8    bool
	misses       int
}

type sheetLine struct {
	text, ending string
	number       int // read it through sheet.number
	origin       int // its number before any edit; 0 for an added line
	prev, next   *sheetLine
	removed      bool
}

func newSheet(content string, detachMark bool) *sheet {
	s := &sheet{validUTF8: utf8.ValidString(content)}
	s.edge.prev, s.edge.next = &s.edge, &s.edge
	if rest, found := strings.CutPrefix(content, byteOrderMark); found && detachMark {
		s.mark, content = byteOrderMark, rest
	}
	s.unterminated = content != "" && !strings.HasSuffix(content, "\n")
	for line := range strings.Lines(content) {
		text, ending := splitEnding(line)
		s.insert(&s.edge, text, ending)
		s.edge.prev.origin = s.edge.prev.prev.origin + 1
	}
	return s
}

func splitEnding(line string) (text, ending string) {
	if !strings.HasSuffix(line, "\n") {
		return line, ""
	}
	text = trimEnding(line)
	return text, line[len(text):]
}

func indexKey(text string) string { return strings.Trim(text, " \t\r") }

func (s *sheet) all() iter.Seq[*sheetLine] {
	return func(yield func(*sheetLine) bool) {
		for line := s.edge.next; line != &s.edge && yield(line); {
			line = line.next
		}
	}
}

func (s *sheet) isEmpty() bool { return s.edge.next == &s.edge }

// number counts only as far as it must, so that edits in the file's order cost one pass in all.
func (s *sheet) number(line *sheetLine) int {
	for more := true; more && !s.isNumbered(line); {
		more = s.numberNext()
	}
	return line.number
}

func (s *sheet) isNumbered(line *sheetLine) bool {
	return line.number > 0 && line.number <= len(s.numbered) && s.numbered[line.number-1] == line
}

func (s *sheet) numberNext() bool {
	next := s.edge.next
	if s.isNumbered(&s.edge) {
		return false
	} else if n := len(s.numbered); n > 0 {
		next = s.numbered[n-1].next
	}
	s.numbered = append(s.numbered, next)
	next.number = len(s.numbered)
	return true
}

func (s *sheet) forgetNumbersFrom(line *sheetLine) {
	if s.isNumbered(line) {
		s.numbered = s.numbered[:line.number-1]
	}
}

// lineAt gives the edge for the position just past the end, and nil outside the text.
func (s *sheet) lineAt(number int) *sheetLine {
	for len(s.numbered) < number {
		if !s.numberNext() {
			return nil
		}
	}
	if number < 1 {
		return nil
	}
	return s.numbered[number-1]
}

// linesLike returns the lines equal to text apart from surrounding blanks, and perhaps some removed ones.
func (s *sheet) linesLike(text string) []*sheetLine {
	if s.index == nil { // a diff with true line numbers never needs it
		s.index = map[string][]*sheetLine{}
		for line := range s.all() {
			key := indexKey(line.text)
			s.index[key] = append(s.index[key], line)
		}
	}
	return s.index[indexKey(text)]
}

func (s *sheet) insert(before *sheetLine, text, ending string) {
	line := &sheetLine{text: text, ending: ending, prev: before.prev, next: before}
	before.prev.next, before.prev = line, line
	s.forgetNumbersFrom(before)
	if s.index != nil {
		key := indexKey(text)
		s.index[key] = append(s.index[key], line)
	}
}

func (s *sheet) remove(line *sheetLine) {
	line.prev.next, line.next.prev, line.removed = line.next, line.prev, true
	s.forgetNumbersFrom(line)
}

// endingNear is the line ending in use around a line.
func (s *sheet) endingNear(line *sheetLine) string {
	for _, near := range []*sheetLine{line, line.prev, line.prev.prev} {
		if near.ending != "" {
			return near.ending
		}
	}
	return "\n"
}

// splice is a hunk and the place where it fits.
type splice struct {
	hunk    hunk
	at      *sheetLine
	shift   shift
	literal bool // the hunk's own line endings are meant
	repairs []Repair
}

func (p *splice) note(kind RepairKind, detail string) {
	p.repairs = append(p.repairs, Repair{Kind: kind, Detail: detail})
}

// span is the numbers of the first and last lines that the splice covers. An insertion ends before it starts.
func (s *sheet) span(p splice) (first, last int) {
	first = s.number(p.at)
	return first, first + len(p.hunk.oldSide()) - 1
}

func (s *sheet) followedBy(p splice, text string) bool {
	line := p.at
	for range p.hunk.oldSide() {
		line = line.next
	}
	return line.text == text
}

// keepsEndings reports whether the hunk states the same line endings as the
// text has. Only then are the endings of its added lines meant, too.
func (s *sheet) keepsEndings(p splice) bool {
	// With nothing to compare, CRLF is surely meant, while LF is what any model writes.
	line, compared := p.at, s.isEmpty() || slices.ContainsFunc(p.hunk.lines, func(l hunkLine) bool { return l.ending == "\r\n" })
	for _, l := range p.hunk.lines {
		if l.ending == "" {
			return false
		}
		if l.op != opAdd {
			if line.ending != "" && line.ending != l.ending {
				return false
			}
			line, compared = line.next, true
		}
	}
	return compared
}

// withoutContext narrows a splice to the lines that it changes, since neighbouring hunks may share context.
func (s *sheet) withoutContext(p splice) splice {
	p.literal = s.keepsEndings(p)
	lines := p.hunk.lines
	for len(lines) > 0 && lines[0].op == opKeep {
		lines, p.at = lines[1:], p.at.next
	}
	for len(lines) > 0 && lines[len(lines)-1].op == opKeep {
		lines = lines[:len(lines)-1]
	}
	p.hunk.lines = lines
	return p
}

// apply makes the edit, and reports whether added lines were given the file's endings in place of their own.
func (s *sheet) apply(p splice) (converted bool) {
	ending := s.endingNear(p.at)
	line := p.at
	for _, l := range p.hunk.lines {
		switch l.op {
		case opAdd:
			if !p.literal {
				converted = converted || ending != cmp.Or(l.ending, "\n")
				l.ending = ending
			}
			text, _ := p.shift.apply(l.text)
			s.insert(line, text, l.ending)
		case opRemove:
			s.remove(line)
			line = line.next
		default:
			line = line.next
		}
	}
	if line == &s.edge && (p.hunk.oldUnterminated != p.hunk.newUnterminated) {
		s.unterminated = p.hunk.newUnterminated
	}
	return converted
}

// checkEncoding refuses to mix UTF-8 with another encoding in one file.
func (s *sheet) checkEncoding(h hunk) *fault {
	for _, l := range h.lines {
		switch {
		case l.op != opAdd || !strings.ContainsFunc(l.text, func(r rune) bool { return r >= utf8.RuneSelf }):
		case s.validUTF8 && !utf8.ValidString(l.text):
			return faultf(Unreadable, "the added text is not UTF-8; save the candidate as UTF-8")
		case !s.validUTF8 && utf8.ValidString(l.text):
			return faultf(Unreadable, "the file is not UTF-8, so the added non-ASCII text cannot be written to it")
		}
	}
	return nil
}

func (s *sheet) bytes() []byte {
	var out []byte
	if !strings.HasPrefix(s.edge.next.text, byteOrderMark) {
		out = append(out, s.mark...)
	}
	for line := range s.all() {
		out = append(out, line.text...)
		if line.next != &s.edge || !s.unterminated {
			out = append(out, s.endingNear(line)...)
		}
	}
	return out
}
