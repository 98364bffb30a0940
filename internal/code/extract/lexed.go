package extract

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// maxLexedDepth bounds the nesting of symbols, and with it the recursion of their readers.
const maxLexedDepth = 64

type lexemeKind uint8

const (
	markLexeme lexemeKind = iota // one byte of punctuation
	wordLexeme
	stringLexeme
)

type lexeme struct {
	facts.Span
	kind lexemeKind
	last int // for a bracket that opens, the one that closes it; otherwise itself
}

// A lexicon says how a language that has no usable grammar splits into tokens.
type lexicon struct {
	lineComment   string
	blockComments bool   // /* and */
	wordMarks     string // what words may hold besides letters, digits and _
	quotes        string
	longStrings   bool // they may hold line breaks
	noEscapes     bool
	// special returns the offset after something of the language's own that it has read at an offset, or else that offset.
	special func(l *lexed, at int) int
}

// lexed is a file as tokens whose brackets are paired.
type lexed struct {
	*reader
	tokens   []lexeme
	unclosed [256]bool // quotes that have no partner in the rest of the file
}

func lex(lang *Language, source []byte, rules lexicon) *lexed {
	l := &lexed{reader: newTextReader(lang, source)}
	for at := 0; at < len(source); {
		if rules.special != nil {
			if end := rules.special(l, at); end > at {
				at = end
				continue
			}
		}
		at = l.scan(rules, at)
	}
	l.pairBrackets()
	return l
}

func (l *lexed) scan(rules lexicon, at int) int {
	switch b := l.source[at]; {
	case b <= ' ':
		return at + 1
	case rules.lineComment != "" && l.startsWith(at, rules.lineComment):
		return l.comment(at, lineEnd(l.source, at))
	case rules.blockComments && l.startsWith(at, "/*"):
		return l.comment(at, l.past(at, at+2, "*/"))
	case strings.IndexByte(rules.quotes, b) >= 0:
		return l.emit(stringLexeme, at, l.pastQuote(rules, at))
	}
	if end := l.pastWord(at, rules.wordMarks); end > at {
		return l.emit(wordLexeme, at, end)
	}
	return l.emit(markLexeme, at, at+1)
}

func (l *lexed) startsWith(at int, text string) bool {
	return len(l.source)-at >= len(text) && string(l.source[at:at+len(text)]) == text
}

func (l *lexed) emit(kind lexemeKind, start, end int) int {
	l.tokens = append(l.tokens, lexeme{between(start, end), kind, len(l.tokens)})
	return end
}

func (l *lexed) comment(start, end int) int {
	l.comments = append(l.comments, between(start, end))
	return end
}

func (l *lexed) pastWord(at int, marks string) int {
	for ; at < len(l.source); at++ {
		if b := l.source[at]; b != '_' && b < utf8.RuneSelf && (b|' ' < 'a' || b|' ' > 'z') && (b < '0' || b > '9') && strings.IndexByte(marks, b) < 0 {
			break
		}
	}
	return at
}

// pastQuote ends a string without a closing quote at the end of its line.
func (l *lexed) pastQuote(rules lexicon, start int) int {
	quote := l.source[start]
	for at := start + 1; at < len(l.source) && !l.unclosed[quote] && (rules.longStrings || l.source[at] != '\n'); at++ {
		if l.source[at] == quote {
			return at + 1
		} else if l.source[at] == '\\' && !rules.noEscapes {
			at++
		}
	}
	l.unclosed[quote] = rules.longStrings
	l.errorAt(start)
	return lineEnd(l.source, start)
}

// pairBrackets leaves a bracket without a partner as plain punctuation, so that what follows it is still read.
func (l *lexed) pairBrackets() {
	var open [3][]int // by sort of bracket
	for i, token := range l.tokens {
		sort := strings.IndexByte("([{)]}", l.source[token.Start])
		switch {
		case token.kind != markLexeme || sort < 0:
		case sort < 3:
			open[sort] = append(open[sort], i)
		case len(open[sort-3]) == 0:
			l.errorAt(int(token.Start))
		default:
			opener := open[sort-3][len(open[sort-3])-1]
			l.tokens[opener].last = i
			l.dropOpen(&open, opener)
		}
	}
	l.dropOpen(&open, -1)
}

// dropOpen forgets the open brackets from a token on. Those after it were never closed.
func (l *lexed) dropOpen(open *[3][]int, from int) {
	for sort, stack := range open {
		for ; len(stack) > 0 && stack[len(stack)-1] >= from; stack = stack[:len(stack)-1] {
			if last := stack[len(stack)-1]; last > from {
				l.errorAt(int(l.tokens[last].Start))
			}
		}
		open[sort] = stack
	}
}

// token returns an empty mark for a position outside the file.
func (l *lexed) token(i int) lexeme {
	if i < 0 || i >= len(l.tokens) {
		return lexeme{last: i}
	}
	return l.tokens[i]
}

func (l *lexed) word(i int) string { return l.intern(l.token(i).In(l.source)) }

func (l *lexed) isWord(i int) bool { return l.token(i).kind == wordLexeme }

// is reports whether a token is one of some that are separated by spaces.
func (l *lexed) is(i int, words string) bool {
	return l.token(i).End-l.token(i).Start <= maxKeyName && isAmong(l.word(i), words)
}

// unquoted is a token's text without its quotes.
func (l *lexed) unquoted(i int) string {
	return l.intern(bytes.Trim(l.token(i).In(l.source), "\"'`"))
}

// next is the token after i, or after the brackets that it opens.
func (l *lexed) next(i int) int { return l.token(i).last + 1 }

// seek returns the first of some tokens at the level of from, or else end.
func (l *lexed) seek(from, end int, words string) int {
	for from < end && !l.is(from, words) {
		from = l.next(from)
	}
	return min(from, end)
}

// reach is the span from one token to another.
func (l *lexed) reach(first, last int) facts.Span {
	last = max(first, min(last, len(l.tokens)-1))
	return facts.Span{Start: l.token(first).Start, End: l.token(last).End}
}

func (l *lexed) onNewLine(i int) bool {
	return i == 0 || i >= len(l.tokens) || bytes.IndexByte(l.source[l.token(i-1).End:l.token(i).Start], '\n') >= 0
}

// A lexedSymbol is a declaration by the positions of its tokens.
type lexedSymbol struct {
	name            string
	kind            facts.Kind
	first, at, last int // at is its name
	body            int // the token that ends its signature, or 0
}

func (l *lexed) add(d lexedSymbol) int32 {
	s := facts.Symbol{Name: d.name, Kind: d.kind, Traits: facts.Exported, Span: l.reach(d.first, d.last)}
	header := s.Span
	if d.body > d.first && d.body <= min(d.last, len(l.tokens)-1) {
		s.Body = l.reach(d.body, d.last)
		header.End = s.Body.Start
	}
	s.Signature = strings.TrimRight(l.signature(header), ";,")
	return l.place(s, l.token(d.at).Start)
}

// use records a reference by a bare name.
func (l *lexed) use(name string, i int, role facts.Role) facts.Value {
	return l.addRef(lexedRef(name, role), l.token(i).Start, l.scope)
}

// useIn records a reference to a member.
func (l *lexed) useIn(from facts.Value, name string, i int, role facts.Role) {
	ref := lexedRef(name, role)
	ref.From, ref.Traits = from, ref.Traits|facts.Member
	l.addRef(ref, l.token(i).Start, nil)
}

func lexedRef(name string, role facts.Role) facts.Ref {
	if role == facts.Calls {
		return facts.Ref{Name: name, Role: role, Traits: facts.Spread}
	}
	return facts.Ref{Name: name, Role: role}
}

// roleAt is Calls for a name before a parenthesis.
func (l *lexed) roleAt(i int) facts.Role {
	if l.is(i+1, "(") {
		return facts.Calls
	}
	return facts.Uses
}

func (l *lexed) isName(i int) bool {
	return l.isWord(i) && (l.source[l.token(i).Start] < '0' || l.source[l.token(i).Start] > '9')
}

// statements visits what a semicolon or a block ends. stop is that token, or end.
func (l *lexed) statements(from, end int, visit func(first, stop int)) {
	for from < end {
		stop := l.seek(from, end, "; { }")
		if stop > from {
			visit(from, stop)
		}
		from = l.next(stop)
	}
}
