package extract

import (
	"cmp"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

type rReader struct{ *lexed }

const rKeywords = "function if else for while repeat in next break return TRUE FALSE NULL NA Inf NaN ..."

func readR(lang *Language, source []byte) (*facts.File, error) {
	r := rReader{lex(lang, source, lexicon{lineComment: "#", wordMarks: ".", quotes: "\"'`", longStrings: true, special: scanR})}
	r.code(0, len(r.tokens), 0)
	return r.finish()
}

// scanR reads the operators that matter here, and raw strings.
func scanR(l *lexed, at int) int {
	for _, operator := range []string{"<<-", "<-", "==", ":::", "::"} {
		if l.startsWith(at, operator) {
			return l.emit(markLexeme, at, at+len(operator))
		}
	}
	if l.startsWith(at, `r"(`) || l.startsWith(at, `R"(`) {
		return l.emit(stringLexeme, at, l.past(at, at+3, `)"`))
	}
	return at
}

// code reads the tokens from one position to another, at any level of brackets.
func (r rReader) code(from, end, depth int) {
	bracketed := -1 // the end of the outermost open parenthesis
	for i := from; i < end; i++ {
		assigns := r.is(i+1, "<- <<- =") && r.token(i).kind != markLexeme && r.unquoted(i) != "" && !r.is(i-1, "$ @")
		argument := i < bracketed && r.is(i+1, "=")
		inClass := r.within != facts.Top && r.symbol(r.within).Kind == facts.Class
		switch {
		case r.is(i, "( ["):
			bracketed = max(bracketed, r.token(i).last)
		case assigns && depth < maxLexedDepth && (r.is(i+2, `function \`) && (!argument || inClass) || depth == 0 && i > bracketed):
			i = r.assignment(i, end, depth)
		case assigns && !argument:
			r.local(i)
		case assigns:
		case r.is(i, `function \`):
			r.parameters(i + 1)
		case r.is(i, "setClass setRefClass setGeneric setMethod") && depth == 0 && r.token(i+2).kind == stringLexeme && r.unquoted(i+2) != "":
			kind := map[string]facts.Kind{"setGeneric": facts.Function, "setMethod": facts.Method}[r.word(i)]
			i = r.define(lexedSymbol{name: r.unquoted(i + 2), kind: cmp.Or(kind, facts.Class), first: i, at: i + 2, last: r.token(i + 1).last}, i+1, depth)
		case r.is(i, "library require requireNamespace source") && r.is(i+1, "(") && r.token(i+2).kind != markLexeme && r.is(i+3, ", )"):
			r.addModule(r.word(i), r.unquoted(i+2), r.token(i).Start)
			i += 2
		case r.is(i+1, "in"):
			r.local(i)
		case !r.isName(i) || r.is(i, rKeywords) || r.is(i, "self private super") || r.is(i+1, ":: :::"):
		case r.is(i-1, "$ @ :: :::"):
			var from facts.Value
			if r.is(i-2, "self private") && r.within != facts.Top {
				from = facts.Value{Form: facts.SelfIn, Index: r.within}
			}
			r.useIn(from, r.word(i), i, r.roleAt(i))
		default:
			r.use(r.word(i), i, r.roleAt(i))
		}
	}
}

func (r rReader) local(i int) {
	if name := r.unquoted(i); r.scope.names[name] == nil && !r.is(i+1, "<<-") {
		r.scope.declareLocal(name, facts.Value{}, 0)
	}
}

func (r rReader) parameters(opener int) {
	for i := opener + 1; i < r.token(opener).last; i = r.seek(i, r.token(opener).last, ",") + 1 {
		r.local(i)
	}
}

// assignment declares a name, and returns the last token of its value.
func (r rReader) assignment(first, end, depth int) int {
	d := lexedSymbol{name: r.unquoted(first), kind: variableKind(r.unquoted(first)), first: first, at: first}
	maker := first + 2
	if r.is(maker+1, "::") {
		maker += 2
	}
	switch {
	case r.is(maker, `function \`):
		if d.kind, d.body = facts.Function, r.next(maker+1); r.within != facts.Top && r.symbol(r.within).Kind == facts.Class {
			d.kind = facts.Method
		}
	case r.is(maker, "R6Class setRefClass setClass new_class"):
		d.kind, d.body = facts.Class, maker+1
	case r.scope.names[d.name] != nil:
		return first
	}
	d.last = r.expressionEnd(first+2, end)
	return r.define(d, first+2, depth)
}

func (r rReader) define(d lexedSymbol, value, depth int) int {
	d.last = max(d.last, d.at)
	symbol := r.add(d)
	if s := r.symbol(symbol); d.body == 0 {
		s.Signature = clipped(s.Signature, maxPreview)
	}
	if d.kind != facts.Method && r.scope.names[d.name] == nil {
		r.scope.declare(d.name, symbolValue(symbol), 0)
	}
	r.inside(symbol, func() { r.scoped(scope{}, func() { r.code(value, d.last+1, depth+1) }) })
	return d.last
}

// expressionEnd returns the last token of an expression, which a line break ends unless it cannot yet be complete.
func (r rReader) expressionEnd(first, end int) int {
	for i, incomplete := first, true; ; i = r.next(i) {
		if i >= end || r.is(i, ", ; ) ] }") || !incomplete && r.onNewLine(i) && !r.is(i, "else") {
			return min(i, end) - 1
		}
		header := r.is(i, "(") && r.is(i-1, `function \ if for while`)
		incomplete = header || r.is(i, "else") || r.token(i).kind == markLexeme && !strings.ContainsAny(r.word(i), "([{")
	}
}
