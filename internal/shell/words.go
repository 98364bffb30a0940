package shell

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var plainWord = lazy.Regexp(`^[\w@%+:,./-][\w@%+:,./=-]*$`)

// Quote returns shell source that any POSIX shell reads as the single word given.
func Quote(word string) string {
	name, _, assigns := strings.Cut(word, "=")
	if plainWord().MatchString(word) && !syntax.IsKeyword(word) && (!assigns || !syntax.ValidName(strings.TrimSuffix(name, "+"))) {
		return word
	}
	// syntax.Quote refuses control characters in POSIX mode, which single quotes hold well.
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Join quotes words and joins them with spaces.
func Join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}

func (w *walker) source(n syntax.Node) string { return w.src[start(n):end(n)] }

func (w *walker) text(word *syntax.Word) string {
	if text, literal := w.unquote(word); literal {
		return text
	}
	return w.source(word)
}

func (w *walker) texts(words []*syntax.Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = w.text(word)
	}
	return texts
}

// A piece is literal text or the source of an expansion.
type piece struct {
	text      string
	expansion bool
}

var (
	bareEscape   = lazy.Regexp(`(?s)\\(.)`)
	quotedEscape = lazy.Regexp("\\\\([$`\"\\\\])")
)

func (w *walker) pieces(parts []syntax.WordPart, escape *regexp.Regexp) []piece {
	var pieces []piece
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			pieces = append(pieces, piece{text: escape.ReplaceAllString(part.Value, "$1")})
		case *syntax.DblQuoted:
			pieces = append(pieces, w.pieces(part.Parts, quotedEscape())...)
		case *syntax.SglQuoted:
			if part.Dollar {
				pieces = append(pieces, piece{w.source(part), true})
			} else {
				pieces = append(pieces, piece{text: part.Value})
			}
		default:
			if value, known := w.expand(part, escape == quotedEscape()); known {
				pieces = append(pieces, piece{text: value})
			} else {
				pieces = append(pieces, piece{w.source(part), true})
			}
		}
	}
	return pieces
}

// unquote removes a word's quotes and leaves its expansions as source; literal says that it has none.
func (w *walker) unquote(word *syntax.Word) (text string, literal bool) {
	var out strings.Builder
	literal = true
	for _, p := range w.pieces(word.Parts, bareEscape()) {
		out.WriteString(p.text)
		literal = literal && !p.expansion
	}
	return out.String(), literal
}

// requote turns edited, a changed form of the unquoted word, back into one word in which
// the outer shell still expands what it expanded before, and nothing else.
func (w *walker) requote(word *syntax.Word, edited string) string {
	var out strings.Builder
	var before string // the old text since the last expansion
	for _, p := range w.pieces(word.Parts, bareEscape()) {
		if !p.expansion {
			before += p.text
			continue
		}
		// Escaped look-alikes in that text come first, and stay literal.
		parts := strings.SplitAfterN(edited, p.text, strings.Count(before, p.text)+2)
		rest := parts[len(parts)-1]
		head, found := strings.CutSuffix(edited[:len(edited)-len(rest)], p.text)
		if found {
			out.WriteString(Quote(head) + `"` + p.text + `"`)
			edited = rest
		}
		before = ""
	}
	return out.String() + Quote(edited)
}
