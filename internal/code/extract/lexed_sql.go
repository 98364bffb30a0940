package extract

import (
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// sqlReader looks only for what all dialects share. The bundled grammar gives up on most procedures.
type sqlReader struct{ *lexed }

// maxSQLModifiers is how many tokens may stand between CREATE and what it creates.
const maxSQLModifiers = 16

func readSQL(lang *Language, source []byte) (*facts.File, error) {
	s := sqlReader{lex(lang, source, lexicon{lineComment: "--", blockComments: true, wordMarks: "$@", quotes: "'\"`", longStrings: true, noEscapes: true})}
	for first := 0; first < len(s.tokens); {
		d := s.creation(first)
		if d.last = s.statementEnd(first, d.kind == facts.Function); d.kind == "" {
			s.uses(first, d.last+1)
		} else {
			s.define(d)
		}
		first = d.last + 1
	}
	return s.finish()
}

func (s sqlReader) keyword(i int, words string) bool {
	return s.isWord(i) && isAmong(strings.ToLower(s.word(i)), words)
}

// creation has no kind unless the statement creates something.
func (s sqlReader) creation(first int) lexedSymbol {
	for i := first + 1; i < first+maxSQLModifiers && s.keyword(first, "create") && !s.is(i, "; ("); i++ {
		if kind := sqlKind(strings.ToLower(s.word(i))); kind != "" {
			for i++; s.keyword(i, "if not exists concurrently"); {
				i++
			}
			if at := s.lastName(i); at >= 0 && !s.keyword(at, "on") {
				return lexedSymbol{name: s.unquoted(at), kind: kind, first: first, at: at}
			}
		}
	}
	return lexedSymbol{}
}

func sqlKind(word string) facts.Kind {
	switch word {
	case "table":
		return facts.Table
	case "view":
		return facts.View
	case "index":
		return facts.Index
	case "function", "procedure", "proc", "trigger":
		return facts.Function
	case "type", "domain":
		return facts.Type
	case "sequence":
		return facts.Variable
	case "schema":
		return facts.Module
	}
	return ""
}

// lastName returns the position of c in a.b.c or [a].[c], or -1 if there is no name at i.
func (s sqlReader) lastName(i int) int {
	for parts := 1; parts < 4 && s.is(s.next(i), "."); parts++ {
		i = s.next(i) + 1
	}
	if s.is(i, "[") {
		i++
	}
	if s.isName(i) || s.token(i).kind == stringLexeme && s.source[s.token(i).Start] != '\'' && s.unquoted(i) != "" {
		return i
	}
	return -1
}

// statementEnd returns a statement's last token. A routine's semicolons do not count between BEGIN and END or dollar quotes.
func (s sqlReader) statementEnd(first int, routine bool) int {
	blocks, quote := 0, ""
	for i := first; i < len(s.tokens); i = s.next(i) {
		switch word := s.word(i); {
		case quote != "":
			if strings.HasSuffix(word, quote) {
				quote = ""
			}
		case len(word) > 1 && word[0] == '$' && word[len(word)-1] == '$':
			quote = word
		case word == ";" && blocks <= 0:
			return i
		case i > first && s.keyword(i, "create go") && s.onNewLine(i) && s.lines[s.lines.at(s.token(i).Start)-1] == s.token(i).Start:
			return i - 1
		case routine && s.keyword(i, "begin case") && !s.keyword(i-1, "end"):
			blocks++
		case routine && s.keyword(i, "end") && !s.keyword(i+1, "if loop while repeat"):
			blocks--
		}
	}
	return len(s.tokens) - 1
}

func (s sqlReader) define(d lexedSymbol) {
	d.last = max(d.last, d.at)
	for i := d.at + 1; i < d.last && d.body == 0; i = s.next(i) {
		if s.keyword(i, "as begin") || d.kind == facts.Table && s.is(i, "(") {
			d.body = i
		}
	}
	s.inside(s.add(d), func() {
		if d.kind == facts.Table && s.is(d.body, "(") {
			s.columns(d.body+1, s.token(d.body).last)
		}
		s.uses(d.at+1, d.last+1)
	})
}

func (s sqlReader) columns(first, end int) {
	for first < end {
		stop := s.seek(first, end, ",")
		isIndex := s.keyword(first, "key index") && (s.is(first+1, "(") || s.is(first+2, "(") && s.lastName(first+3) >= 0)
		if at := s.lastName(first); at >= 0 && at < stop && !isIndex && !s.keyword(first, "constraint primary foreign unique check like exclude fulltext") {
			s.add(lexedSymbol{name: s.unquoted(at), kind: facts.Column, first: first, at: at, last: stop - 1})
		}
		first = stop + 1
	}
}

// uses finds the tables and routines that a statement names.
func (s sqlReader) uses(from, end int) {
	for i := from; i < end; i++ {
		role := facts.Uses
		if s.keyword(i, "call exec execute perform function procedure") {
			role = facts.Calls
		} else if !s.keyword(i, "from join into update table references exists") && (!s.keyword(i, "on") || s.within == facts.Top || s.symbol(s.within).Kind == facts.View) {
			if s.isName(i) && s.is(i+1, "(") && s.token(i).End == s.token(i+1).Start {
				s.use(s.word(i), i, facts.Calls)
			}
			continue
		}
		if at := s.lastName(i + 1); at >= 0 && !s.keyword(at, "if select set on only delete update cascade function procedure conflict") {
			s.use(s.unquoted(at), at, role)
			i = at
		}
	}
}
