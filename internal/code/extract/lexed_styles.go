package extract

import (
	"bytes"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// styles reads CSS, with its nesting, and SCSS.
type styles struct{ *lexed }

func readStyles(lang *Language, source []byte) (*facts.File, error) {
	rules := lexicon{blockComments: true, wordMarks: "-$@%", quotes: `"'`, special: scanStyles}
	if lang.Name == "scss" {
		rules.lineComment = "//"
	}
	s := styles{lex(lang, source, rules)}
	s.block(0, len(s.tokens), 0)
	return s.finish()
}

// scanStyles keeps an unquoted address from starting a comment, and #{ from starting a block.
func scanStyles(l *lexed, at int) int {
	rest := l.source[at:]
	switch {
	case l.startsWith(at, "url("):
		if end := bytes.IndexAny(rest[4:], "()\"'\n"); end >= 0 && rest[4+end] == ')' {
			return l.emit(stringLexeme, at, at+4+end+1)
		}
	case l.startsWith(at, "#{"):
		if end := bytes.IndexAny(rest[2:], "{}"); end >= 0 && rest[2+end] == '}' {
			return l.emit(stringLexeme, at, at+2+end+1)
		}
	case rest[0] == '\\' && len(rest) > 1:
		return l.emit(stringLexeme, at, at+2)
	}
	return at
}

func (s styles) block(from, end, depth int) {
	s.statements(from, end, func(first, stop int) {
		switch word := s.word(first); {
		case s.is(stop, "{") && stop < end:
			s.rule(first, stop, depth)
		case s.is(first, "@import @use @forward"):
			s.imports(first, stop)
		case s.is(first+1, ":") && (strings.HasPrefix(word, "--") || depth == 0 && word[0] == '$'):
			symbol := s.add(lexedSymbol{name: word, kind: facts.Variable, first: first, at: first, last: min(stop, end-1)})
			if s.symbol(symbol).Qualified = word; s.scope.names[word] == nil {
				s.scope.declare(word, symbolValue(symbol), 0)
			}
			s.inside(symbol, func() { s.uses(first+1, stop) })
		default:
			s.uses(first, stop)
		}
	})
}

func (s styles) rule(first, opener, depth int) {
	d := lexedSymbol{kind: facts.Rule, first: first, at: first + 1, body: opener, last: s.token(opener).last}
	switch word := s.word(first); {
	case depth >= maxLexedDepth:
		s.file.Omitted++
		return
	case word == "@mixin" || word == "@function":
		d.name, d.kind = s.word(first+1), facts.Function
	case strings.HasSuffix(word, "keyframes") && word[0] == '@':
		d.name = s.word(first + 1)
		s.add(d)
		return
	case word[0] == '@' || s.is(opener-1, ":"): // a condition, or properties with a common start
		s.uses(first, opener)
		s.block(opener+1, d.last, depth+1)
		return
	default:
		d.name, d.at = oneLine(s.reach(first, opener-1).In(s.source), maxKeyName), first
	}
	qualified := s.qualify(" ", d.name)
	symbol := s.add(d)
	s.symbol(symbol).Qualified = qualified
	s.inside(symbol, func() {
		if d.kind == facts.Rule {
			s.block(opener+1, d.last, depth+1)
			return
		}
		s.scoped(scope{}, func() {
			for i := first + 2; i < opener; i++ {
				if s.is(i-1, "( ,") {
					s.scope.declareLocal(s.word(i), facts.Value{}, 0)
				}
			}
			s.block(opener+1, d.last, depth+1)
		})
	})
}

func (s styles) imports(first, stop int) {
	for i := first + 1; i < stop && !s.is(i, "with"); i++ {
		if s.token(i).kind != stringLexeme {
			continue
		}
		module := strings.TrimSuffix(strings.TrimPrefix(s.unquoted(i), "url("), ")")
		imported := s.addModule(s.word(first)[1:], module, s.token(i).Start)
		if s.is(first, "@use") && !s.is(i+2, "*") {
			alias := module[strings.LastIndexAny(module, "/:")+1:]
			if s.is(i+1, "as") {
				alias = s.word(i + 2)
			}
			s.file.Imports[imported.Index].Alias = alias
			s.scope.declare(alias, imported, 0)
		}
	}
}

func (s styles) uses(first, stop int) {
	for i := first; i < stop; i++ {
		word, role := s.word(i), s.roleAt(i)
		if s.is(i-1, "@include") && !s.is(i+1, ".") || s.is(i-3, "@include") && s.is(i-1, ".") {
			role = facts.Calls
		}
		switch {
		case strings.HasPrefix(word, "#{$"):
			s.use(s.intern(s.source[s.token(i).Start+2:s.pastWord(int(s.token(i).Start)+2, "-$")]), i, facts.Uses)
		case !s.isName(i) || word[0] == '@' || word == "var":
		case s.is(i-1, "@extend"):
			s.use(word, i, facts.Uses)
		case s.is(i-2, "@extend") && s.is(i-1, ". #"):
			s.use(s.word(i-1)+word, i-1, facts.Uses)
		case word[0] != '$' && !strings.HasPrefix(word, "--") && role != facts.Calls:
		case s.is(i-1, ".") && s.isName(i-2):
			s.useIn(s.use(s.word(i-2), i-2, facts.Uses), word, i, role)
		default:
			s.use(word, i, role)
		}
	}
}
