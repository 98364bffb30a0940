package scip

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	pb "github.com/scip-code/scip/bindings/go/scip"
	"golang.org/x/text/unicode/norm"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// A mention is an occurrence that has been found in today's text. A module has one only where its path seems to be another's.
type mention struct {
	line, column int32 // as in facts.Ref
	length       int32
	symbol       *symbol
	defines      bool
	first, last  int32 // the lines of all that it defines, if the index says
}

// A fitting lays a document over a file's text. An index names no content, so the proof that
// it was made from this text is that every name stands where it says.
type fitting struct {
	Source
	lines    [][]byte
	offsets  [][]int32 // by line, once needed
	mark     int32     // the columns that the indexer gave a byte-order mark
	isLater  bool      // it was written after the index
	encoding pb.PositionEncoding
	aliases  map[string]bool
	meant    map[string]string // what each alias stood for where it came first
}

// standIns are words that name something which is called otherwise.
var standIns = []string{"self", "this", "super", "cls", "Self", "crate", "base", "new", "default", "constructor", "exports", "module", "var", "_"}

func fit(doc *pb.Document, source Source, isLater bool, symbolOf func(string) *symbol) (mentions []mention, fits bool) {
	text := textio.Source(source.Content)
	if doc.GetText() != "" && !bytes.Equal(withoutCR(textio.Source([]byte(doc.GetText()))), withoutCR(text)) {
		return nil, false
	}
	f := fitting{Source: source, isLater: isLater, lines: bytes.Split(text, []byte("\n")), aliases: map[string]bool{}}
	if source.Facts != nil {
		for _, imported := range source.Facts.Imports {
			f.aliases[imported.Alias], f.aliases[imported.Name] = true, true
		}
		for _, export := range source.Facts.Exports {
			f.aliases[export.Name] = f.aliases[export.Name] || export.Value.Form != facts.OfSymbol || source.Facts.Symbols[export.Value.Index].Name != export.Name
		}
	}
	encodings := []pb.PositionEncoding{doc.GetPositionEncoding()}
	if encodings[0] == pb.PositionEncoding_UnspecifiedPositionEncoding { // as the indexers that are written in TypeScript leave it
		encodings = []pb.PositionEncoding{
			pb.PositionEncoding_UTF16CodeUnitOffsetFromLineStart, pb.PositionEncoding_UTF8CodeUnitOffsetFromLineStart,
			pb.PositionEncoding_UTF32CodeUnitOffsetFromLineStart,
		}
	}
	for _, f.encoding = range encodings {
		marks := []int32{0}
		if len(text) != len(source.Content) { // indexers differ on whether it counts
			marks = append(marks, int32(len(offsetsIn([]byte("\ufeff"), f.encoding))-1))
		}
		for _, f.mark = range marks {
			if mentions, fits = f.mentions(doc, symbolOf); fits {
				return mentions, true
			}
		}
	}
	return nil, false
}

func withoutCR(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }

func (f *fitting) mentions(doc *pb.Document, symbolOf func(string) *symbol) (mentions []mention, fits bool) {
	var strangers []mention
	lastLine := int32(0)
	f.meant, f.offsets = map[string]string{}, make([][]int32, len(f.lines))
	for _, occurrence := range doc.GetOccurrences() {
		at, hasRange := occurrence.SourceRange()
		s := symbolOf(occurrence.GetSymbol())
		lastLine = max(lastLine, at.End.Line+1)
		if !hasRange || s == nil || at.Start.Line != at.End.Line || at.Start.Character >= at.End.Character {
			continue
		} else if at.Start.Line == 0 {
			at.Start.Character, at.End.Character = at.Start.Character-f.mark, at.End.Character-f.mark
		}
		m, isInside := f.locate(at)
		if !isInside {
			return nil, false
		}
		m.symbol, m.defines = s, occurrence.GetSymbolRoles()&int32(pb.SymbolRole_Definition) != 0
		if whole, has := occurrence.EnclosingSourceRange(); has {
			m.first, m.last = whole.Start.Line+1, whole.End.Line+1
		}
		switch m = f.narrow(m); {
		case f.cutsWord(m):
			return nil, false
		case s.isModule:
			if !mayLeadTo(f.text(m), s) {
				mentions = append(mentions, m)
			}
		case isName(f.text(m)) && f.spells(m):
			mentions = append(mentions, m)
		case f.wasReplaced(m):
			strangers = append(strangers, m)
		}
	}
	slices.SortStableFunc(mentions, byPosition)
	doubted := map[int32]bool{}
	for _, m := range strangers {
		if _, shares := slices.BinarySearchFunc(mentions, m, byPosition); shares { // with a macro or a shorthand that is spelt there
			continue
		} else if f.isLater || m.defines || !f.isMember(m) {
			return nil, false
		}
		doubted[m.line] = true // the indexer may have erred by chance with a name of the same length
	}
	mentions = slices.DeleteFunc(mentions, func(m mention) bool { return doubted[m.line] && !m.defines && f.isMember(m) })
	return mentions, f.localsAgree(mentions) && !f.declaresAfter(lastLine)
}

func byPosition(a, b mention) int {
	return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.column, b.column))
}

func (f *fitting) locate(at pb.Range) (m mention, isInside bool) {
	if at.Start.Line < 0 || int(at.Start.Line) >= len(f.lines) {
		return m, false
	}
	if f.offsets[at.Start.Line] == nil {
		f.offsets[at.Start.Line] = offsetsIn(f.lines[at.Start.Line], f.encoding)
	}
	offsets := f.offsets[at.Start.Line]
	if at.Start.Character < 0 || int(at.End.Character) >= len(offsets) {
		return m, false
	}
	start, end := offsets[at.Start.Character], offsets[at.End.Character]
	return mention{line: at.Start.Line + 1, column: start, length: end - start}, start >= 0 && end >= 0
}

// offsetsIn has the bytes before each code unit of a line, and before its end. It has -1 inside a character.
func offsetsIn(line []byte, encoding pb.PositionEncoding) []int32 {
	offsets := make([]int32, 0, len(line)+1)
	for at := 0; at < len(line); {
		r, size := utf8.DecodeRune(line[at:])
		units := 1
		switch encoding {
		case pb.PositionEncoding_UTF8CodeUnitOffsetFromLineStart:
			units = size
		case pb.PositionEncoding_UTF16CodeUnitOffsetFromLineStart:
			units = utf16.RuneLen(r)
		}
		for offsets, at = append(offsets, int32(at)), at+size; units > 1; units-- {
			offsets = append(offsets, -1)
		}
	}
	return append(offsets, int32(len(line)))
}

func (f *fitting) text(m mention) string { return string(f.lines[m.line-1][m.column:][:m.length]) }

// narrow finds the name in a range that holds more, as in `f as g` or `@f`.
func (f *fitting) narrow(m mention) mention {
	if text, name := f.text(m), m.symbol.name; !isName(text) && isName(name) && !m.symbol.isModule {
		if first := strings.FieldsFunc(text, func(r rune) bool { return !isNamePart(r) }); slices.Contains(first, name) {
			at := strings.Index(text, name)
			if first[0] != name {
				at = strings.LastIndex(text, name)
			}
			m.column, m.length = m.column+int32(at), int32(len(name))
		}
	}
	return m
}

func (f *fitting) isMember(m mention) bool {
	return bytes.HasSuffix(f.lines[m.line-1][:m.column], []byte("."))
}

func (f *fitting) cutsWord(m mention) bool {
	isInside := func(at int32) bool {
		before, _ := utf8.DecodeLastRune(f.lines[m.line-1][:at])
		after, _ := utf8.DecodeRune(f.lines[m.line-1][at:])
		return isNamePart(before) && isNamePart(after) && before != '$' && after != '$'
	}
	return isInside(m.column) || isInside(m.column+m.length)
}

// wasReplaced reports whether a name seems to have stood where there is now other text. If it would not even
// fit there, the indexer erred, as scip-python does in taking os.path.dirname for join, and is passed over.
func (f *fitting) wasReplaced(m mention) bool {
	return isName(m.symbol.name) && (int(m.length) == len(m.symbol.name) || m.defines && isName(f.text(m)))
}

func (f *fitting) spells(m mention) bool {
	text, name := norm.NFKC.String(f.text(m)), norm.NFKC.String(m.symbol.name) // as Python compares names
	counted, isPrefix := strings.CutPrefix(name, text)                         // the keys of object literals are numbered
	if m.symbol.isLocal || !isName(name) || slices.Contains(standIns, text) {
		return true
	}
	isAlias := !m.defines && (f.aliases[text] || f.Facts == nil) // without a grammar, any word may be one
	if isAlias && f.meant[text] == "" {
		f.meant[text] = name
	}
	return isPrefix && strings.Trim(counted, "0123456789") == "" || isAlias && f.meant[text] == name
}

// mayLeadTo reports whether the text of an import can name a module. Only settings tell what a quoted absolute path means.
func mayLeadTo(text string, module *symbol) bool {
	isSeparator := func(r rune) bool { return r == '/' || r == '.' }
	if unquoted := strings.Trim(text, "\"'`"); unquoted != text && strings.HasPrefix(unquoted, ".") {
		text, _, _ = strings.Cut(path.Base(unquoted), ".")
	} else if unquoted != text || !strings.ContainsFunc(text, isSeparator) || strings.Contains(text, " ") {
		return true
	}
	words := strings.FieldsFunc(text, isSeparator)
	startsWithIt := strings.HasPrefix(text, strings.TrimSuffix(module.qualified, "__init__")) // scip-python may mark all of a.b.c for a
	return len(words) == 0 || startsWithIt || slices.Contains(strings.FieldsFunc(module.qualified, isSeparator), words[len(words)-1])
}

// localsAgree stands in for spells, since the index gives no name for a local.
func (f *fitting) localsAgree(mentions []mention) bool {
	names := map[*symbol]string{}
	for _, m := range mentions {
		if m.symbol.isLocal && m.defines {
			names[m.symbol] = f.text(m)
		}
	}
	isAlias := func(word string) bool { return f.aliases[word] || slices.Contains(standIns, word) }
	return !slices.ContainsFunc(mentions, func(m mention) bool {
		name, isKnown := names[m.symbol]
		return isKnown && name != f.text(m) && !isAlias(f.text(m)) && !isAlias(name)
	})
}

// declaresAfter reports whether something was added below all that the index knows.
func (f *fitting) declaresAfter(line int32) bool {
	return f.Facts != nil && slices.ContainsFunc(f.Facts.Symbols, func(s facts.Symbol) bool {
		return s.Line > line && s.Name != "_" && isName(s.Name) && !s.Traits.Has(facts.Conditional) && (s.Kind.IsFunction() || s.Kind.IsType())
	})
}

func isNamePart(r rune) bool {
	return r == '_' || r == '$' || r != utf8.RuneError && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r))
}

func isName(text string) bool {
	text = strings.TrimPrefix(text, "#") // a private member of JavaScript
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !isNamePart(r) })
}
