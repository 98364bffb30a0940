package extract

import (
	"bytes"
	"strings"
	"unicode/utf8"

	gqlast "github.com/vektah/gqlparser/v2/ast"
	gqllexer "github.com/vektah/gqlparser/v2/lexer"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// readProto takes proto2, proto3 and editions alike, which the bundled grammar does not.
func readProto(lang *Language, source []byte) (*facts.File, error) {
	l := lex(lang, source, lexicon{lineComment: "//", blockComments: true, wordMarks: ".", quotes: `"'`})
	l.protoBlock(0, len(l.tokens), 0)
	return l.finish()
}

func (l *lexed) protoBlock(from, end, depth int) {
	l.statements(from, end, func(first, stop int) {
		d := lexedSymbol{first: first, at: first + 1, last: min(l.token(stop).last, end-1)}
		if l.is(stop, "{") {
			d.body = stop
		}
		equals := l.seek(first, stop, "=")
		switch word := l.word(first); {
		case depth >= maxLexedDepth:
			l.file.Omitted++
		case word == "package" && depth == 0:
			l.file.Package = l.word(first + 1)
		case word == "import" && depth == 0:
			l.addModule("import", l.unquoted(stop-1), l.token(first).Start)
		case isAmong(word, "syntax edition option reserved extensions"):
		case d.body > 0 && isAmong(word, "oneof extend"):
			l.protoBlock(stop+1, d.last, depth+1)
		case equals == first+1:
			d.kind, d.at = facts.Constant, first
		case equals < stop:
			d.kind, d.at = facts.Property, equals-1
		default:
			d.kind = map[string]facts.Kind{"message": facts.Struct, "enum": facts.Enum, "service": facts.Interface, "rpc": facts.Method}[word]
		}
		if d.name = l.word(d.at); d.kind == "" || !l.isName(d.at) {
			return
		}
		l.inside(l.add(d), func() {
			for i := first; i < equals; i++ {
				if i != d.at && l.isName(i) && strings.ToLower(l.word(i)) != l.word(i) {
					l.use(l.word(i)[strings.LastIndexByte(l.word(i), '.')+1:], i, facts.Uses)
				}
			}
			if d.body > 0 {
				l.protoBlock(stop+1, d.last, depth+1)
			}
		})
	})
}

// lexGraphQL goes on with the next line after an error.
func lexGraphQL(lang *Language, source []byte) *lexed {
	l, text := &lexed{reader: newTextReader(lang, source)}, string(source)
	for at := 0; at < len(text); {
		lexer, characters := gqllexer.New(&gqlast.Source{Input: text[at:]}), 0
		offsetOf := func(character int) int { // the lexer counts characters
			for ; characters < character && at < len(text); characters++ {
				_, size := utf8.DecodeRuneInString(text[at:])
				at += size
			}
			return at
		}
		token, err := lexer.ReadToken()
		for ; err == nil && token.Kind != gqllexer.EOF; token, err = lexer.ReadToken() {
			switch start, end := offsetOf(token.Pos.Start), offsetOf(token.Pos.End); {
			case start == end:
			case token.Kind == gqllexer.Comment:
				l.comment(start, end)
			case (token.Kind == gqllexer.String || token.Kind == gqllexer.BlockString) && !l.is(len(l.tokens)-1, ": ="):
				l.comment(start, end) // it describes what follows
			case token.Kind == gqllexer.Name:
				l.emit(wordLexeme, start, end)
			default:
				l.emit(markLexeme, start, end)
			}
		}
		if err == nil {
			break
		}
		l.errorAt(offsetOf(token.Pos.End))
		at = lineEnd(source, at) + 1
	}
	l.pairBrackets()
	return l
}

const graphQLKeywords = "type interface input enum union scalar directive query mutation subscription fragment schema extend"

func readGraphQL(lang *Language, source []byte) (*facts.File, error) {
	l := lexGraphQL(lang, source)
	for first := 0; first < len(l.tokens); {
		keyword := first
		if l.is(first, "extend") {
			keyword++
		}
		d := lexedSymbol{first: first, at: keyword + 1, kind: graphQLKind(l.word(keyword))}
		if l.is(d.at, "@") {
			d.at++
		}
		if d.name = l.word(d.at); d.kind == "" || !l.isName(d.at) {
			first = max(l.next(first), keyword+1)
			continue
		}
		stop := l.seek(d.at+1, len(l.tokens), "{ "+graphQLKeywords)
		if d.last = stop - 1; l.is(stop, "{") {
			d.body, d.last = stop, l.token(stop).last
		}
		l.inside(l.add(d), func() { l.graphQLDefinition(d) })
		first = d.last + 1
	}
	return l.finish()
}

func graphQLKind(keyword string) facts.Kind {
	switch keyword {
	case "type", "input", "union", "scalar":
		return facts.Type
	case "interface":
		return facts.Interface
	case "enum":
		return facts.Enum
	case "query", "mutation", "subscription", "fragment", "directive":
		return facts.Function
	}
	return ""
}

func (l *lexed) graphQLDefinition(d lexedSymbol) {
	if d.body == 0 || d.kind == facts.Function {
		l.graphQLUses(d.at+1, d.last+1)
		return
	}
	l.graphQLUses(d.at+1, d.body)
	for first := d.body + 1; first < d.last; {
		end := l.next(first)
		for end < d.last && (!l.isWord(end) || l.is(end-1, ": = @")) {
			end = l.next(end)
		}
		field := lexedSymbol{name: l.word(first), kind: facts.Property, first: first, at: first, last: min(end, d.last) - 1}
		if d.kind == facts.Enum {
			field.kind = facts.Constant
		}
		if l.isWord(first) {
			l.inside(l.add(field), func() { l.graphQLUses(first+1, field.last+1) })
		}
		first = end
	}
}

// graphQLUses finds the names of types, fragments and directives.
func (l *lexed) graphQLUses(from, end int) {
	for i := from; i < end; i++ {
		switch {
		case !l.isWord(i) || l.is(i, "on String Int Float Boolean ID true false null"):
		case l.is(i-1, "implements &"):
			l.use(l.word(i), i, facts.Implements)
		case l.is(i-1, "... on @") || l.is(i-1, ": [ | =") && bytes.ContainsAny(l.token(i).In(l.source)[:1], "ABCDEFGHIJKLMNOPQRSTUVWXYZ"):
			l.use(l.word(i), i, facts.Uses)
		}
	}
}
