package syntax

import "strings"

const whiteSpace = " \t\r\n"

// A gap says what has been passed over since the last token.
type gap uint8

const (
	gapSpace gap = 1 << iota
	gapLineBreak
	gapBlankLine
	gapCommentBreak // a line break inside a comment
)

type layoutState struct {
	previous       string // the last token
	gap            gap
	ignoreGap      bool // the gap follows a dropped parenthesis
	afterDirective bool // the last token is a comment
	inPreprocessor bool // the line started with #
	directives     int  // how many of the tokens are comments
}

// advance passes over the source up to offset, which no leaf covers.
func (w *walker) advance(offset int) {
	if offset <= w.offset {
		w.refused = w.refused || offset < w.offset
		return
	}
	start, text := w.offset, w.text[w.offset:offset]
	w.offset = offset
	if gap, ok := w.readGap(start, offset); ok {
		w.gap |= gap
		return
	}
	if before, after, _ := strings.Cut(text, ";"); strings.Trim(before+after, whiteSpace) == "" {
		// Some grammars hide their semicolons.
		w.offset = start
		w.advance(start + len(before))
		w.separate(w.offset, ";")
		w.addToken(w.offset, ";")
		w.offset++
		w.advance(offset)
		return
	}
	w.separate(start, text)
	w.addToken(start, text)
}

// readGap describes a stretch of source, if it is only layout.
func (w *walker) readGap(start, end int) (g gap, isLayout bool) {
	for i := start; i < end; i++ {
		switch c := w.text[i]; {
		case c == '\n':
			g |= gapSpace | gapLineBreak
			if strings.HasSuffix(strings.TrimRight(w.text[:i], " \t\r"), "\n") {
				g |= gapBlankLine
			}
		case isSpace(c):
			g |= gapSpace
		case c == '\\' && w.rules.joinsLines && strings.HasPrefix(w.text[i:end], "\\\n"):
			i++
		default:
			return 0, false
		}
	}
	return g, true
}

// separate records as much of the gap before the next token as the language can tell.
func (w *walker) separate(offset int, next string) {
	r, g, previous := w.rules, w.gap, w.previous
	if w.ignoreGap {
		g = gapSpace
	}
	startsPreprocessor := r.preprocessor && strings.HasPrefix(next, "#")
	wraps := (r.lines || r.spaces) && (r.wrapAfter[previous] || r.wrapBefore[next])
	switch {
	case previous == "":
	case w.afterDirective && w.gap&gapLineBreak != 0:
		w.markLineBreak(offset, w.gap, true)
	case g&gapLineBreak != 0 && (w.inPreprocessor || startsPreprocessor),
		g&(gapLineBreak|gapCommentBreak) != 0 && (r.lines && !wraps || r.breakCounts != nil && r.breakCounts(previous, next)):
		w.markLineBreak(offset, g, r.indents || strings.HasSuffix(next, ".")) // a blank line ends a chain of calls
	case g == 0 && !r.spaces && wouldFuse(previous, next):
		w.mark(tagTouching)
	case g != 0 && r.spaces && !wraps && !r.padded[previous] && !r.padded[next]:
		w.mark(tagSpace)
	}
	w.inPreprocessor = startsPreprocessor || w.inPreprocessor && g&gapLineBreak == 0
	w.previous, w.gap, w.ignoreGap, w.afterDirective = next, 0, false, false
}

func (w *walker) markLineBreak(offset int, g gap, blankLineCounts bool) {
	switch {
	case g&gapLineBreak == 0:
		w.mark(tagCommentBreak)
	case g&gapBlankLine != 0 && blankLineCounts:
		w.mark(tagBlankLine)
	default:
		w.mark(tagLineBreak)
	}
	if w.rules.indents {
		w.markText(tagDetail, w.text[strings.LastIndexByte(w.text[:offset], '\n')+1:offset])
	}
}

var digraphs = setOf("++ -- ** // /* << >> <= >= == != && || .. :: -> => <- ?. ?? ?: !! += -= *= /= %= &= |= ^= ##")

// wouldFuse reports whether a compiler might read two touching tokens as one,
// although the grammar, which looks only for what may come next, did not.
func wouldFuse(previous, next string) bool {
	if next == "" {
		return false
	}
	a, b := previous[len(previous)-1], next[0]
	switch {
	case isWordByte(a):
		return isWordByte(b) || b == '@' || b == '\\' || b == '.' && isDigit(previous[0])
	case a == '@':
		return true
	case isWordByte(b):
		return false
	}
	return digraphs[string([]byte{a, b})]
}

func isOneOf(c byte, marks string) bool { return strings.IndexByte(marks, c) >= 0 }

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}
