package extract

import (
	"bytes"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

const perlKeywords = "my our local sub if elsif else unless while until for foreach do return last next redo and or not xor " +
	"eq ne lt gt le ge cmp x use no require package defined undef shift push pop print printf die warn eval bless ref scalar keys values map grep join split"

type perlReader struct {
	*lexed
	heredocs []string // the words that end those which start after this line
}

func readPerl(lang *Language, source []byte) (*facts.File, error) {
	p := &perlReader{}
	p.lexed = lex(lang, source, lexicon{lineComment: "#", quotes: "\"'`", longStrings: true, special: func(l *lexed, at int) int {
		p.lexed = l
		return p.scanSpecial(at)
	}})
	p.code(0, len(p.tokens), 0)
	return p.finish()
}

// scanSpecial reads what would pass for code, but is text: POD, here-documents, quotes and patterns.
func (p *perlReader) scanSpecial(at int) int {
	previous, startsLine := len(p.tokens)-1, at == 0 || p.source[at-1] == '\n'
	switch b := p.source[at]; {
	case startsLine && len(p.heredocs) > 0:
		return p.pastHeredocs(at)
	case startsLine && b == '=' && p.pastWord(at+1, "") > at+1:
		if length := bytes.Index(p.source[at:], []byte("\n=cut")); length >= 0 {
			return p.comment(at, lineEnd(p.source, at+length+1))
		}
		return p.comment(at, len(p.source))
	case startsLine && (p.startsWith(at, "__END__") || p.startsWith(at, "__DATA__")):
		return len(p.source)
	case b == '$' && at+1 < len(p.source) && strings.IndexByte("#'\"`/([]", p.source[at+1]) >= 0 || p.startsWith(at, "$)") && p.is(previous, ", ="):
		return p.emit(stringLexeme, at, p.pastName(at+2))
	case (b == '$' || b == '@' || b == '%') && p.pastName(at+1) > at+1:
		return p.emit(stringLexeme, at, p.pastName(at+1))
	case p.startsWith(at, "->") || p.startsWith(at, "=>") || p.startsWith(at, "&&"):
		return p.emit(markLexeme, at, at+2)
	case p.startsWith(at, "<<"):
		return p.scanHeredoc(at)
	case b == '/' && (p.is(previous, "~ ( , = ! { ; && | ? : => if unless and or not split grep return while") || previous < 0) && !p.startsWith(at, "//="):
		return p.emit(stringLexeme, at, p.pastWord(p.pastDelimited(at), ""))
	case p.pastName(at) > at:
		return p.scanWord(at)
	}
	return at
}

// pastName takes A::B for one word.
func (p *perlReader) pastName(at int) int {
	end := p.pastWord(at, "")
	for end > at && p.startsWith(end, "::") {
		end = p.pastWord(end+2, "")
	}
	return end
}

func (p *perlReader) scanWord(at int) int {
	end := p.pastName(at)
	word := p.intern(p.source[at:end])
	if !isAmong(word, "q qq qw qr qx m s tr y") || p.is(len(p.tokens)-1, "-> sub - & *") {
		return p.emit(wordLexeme, at, end)
	}
	opener := p.pastSpace(end)
	if opener == len(p.source) || strings.IndexByte(";)}", p.source[opener]) >= 0 || p.startsWith(opener, "=>") || p.pastWord(opener, "") > opener {
		return p.emit(wordLexeme, at, end)
	}
	if end = p.pastDelimited(opener); isAmong(word, "s tr y") && end < len(p.source) {
		if strings.IndexByte("([{<", p.source[opener]) >= 0 {
			end = p.pastDelimited(min(p.pastSpace(end), len(p.source)-1))
		} else {
			end = p.pastDelimited(end - 1)
		}
	}
	return p.emit(stringLexeme, at, p.pastWord(end, ""))
}

func (p *perlReader) pastSpace(at int) int {
	return len(p.source) - len(bytes.TrimLeft(p.source[at:], " \t\r\n"))
}

// pastDelimited reads text between two equal marks, or between brackets, which nest.
func (p *perlReader) pastDelimited(start int) int {
	opener := p.source[start]
	sort := strings.IndexByte("([{<", opener)
	if sort < 0 {
		return max(start+1, p.pastQuote(lexicon{longStrings: true}, start))
	}
	for at, depth := start, 0; at < len(p.source) && !p.unclosed[opener]; at++ {
		switch p.source[at] {
		case '\\':
			at++
		case opener:
			depth++
		case ")]}>"[sort]:
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	p.unclosed[opener] = true
	p.errorAt(start)
	return lineEnd(p.source, start)
}

func (p *perlReader) scanHeredoc(at int) int {
	start := at + 2
	if p.startsWith(start, "~") {
		start++
	}
	end := p.pastWord(start, "")
	if p.startsWith(start, `"`) || p.startsWith(start, "'") {
		end = p.pastQuote(lexicon{}, start)
	} else if end == start || p.source[start] <= '9' { // a shift
		return p.emit(markLexeme, at, at+2)
	}
	p.heredocs = append(p.heredocs, string(bytes.Trim(p.source[start:end], `"'`)))
	return p.emit(stringLexeme, at, end)
}

func (p *perlReader) pastHeredocs(at int) int {
	for line := range bytes.Lines(p.source[at:]) {
		if at += len(line); string(bytes.TrimSpace(line)) == p.heredocs[0] {
			if p.heredocs = p.heredocs[1:]; len(p.heredocs) == 0 {
				return at
			}
		}
	}
	p.errorAt(at)
	return at
}

func (p *perlReader) code(from, end, depth int) {
	outer := p.within
	for i := from; i < end; i++ {
		switch named := p.isName(i+1) && depth < maxLexedDepth && !p.is(i-1, "->"); {
		case named && p.is(i, "package") && (p.is(i+2, "{ ;") || p.is(i+3, "{ ;")):
			if p.within != outer {
				p.endOpen(p.token(i - 1).End)
			}
			i = p.namespace(i, end, depth)
		case named && p.is(i, "sub"):
			i = p.subroutine(i, end, depth)
		case named && p.is(i, "use require") || p.is(i, "require") && strings.ContainsAny(p.word(i+1), `"'`):
			i = p.imports(i, end)
		case p.is(i, "our") && p.token(i+1).kind == stringLexeme:
			p.add(lexedSymbol{name: p.word(i + 1), kind: facts.Variable, first: i, at: i + 1, last: i + 1})
		case p.isName(i) && !p.is(i, perlKeywords) && !p.is(i+1, "=>") && (!p.is(i-1, "{") || !p.is(i+1, "}")):
			p.reference(i)
		}
	}
	if p.within != outer {
		p.endOpen(p.token(end - 1).End)
	}
}

// namespace declares a package, which lasts for its block or until the next.
func (p *perlReader) namespace(first, end, depth int) int {
	path, stop := strings.Trim(p.word(first+1), ":"), p.seek(first, end, "{ ;")
	d := lexedSymbol{name: path[strings.LastIndexByte(path, ':')+1:], kind: facts.Module, first: first, at: first + 1, last: p.token(stop).last}
	if p.is(stop, "{") {
		d.body = stop
	}
	symbol := p.add(d)
	p.symbol(symbol).Qualified = strings.ReplaceAll(path, "::", ".")
	if d.body == 0 {
		p.within = symbol
	} else {
		p.inside(symbol, func() { p.code(stop+1, d.last, depth+1) })
	}
	return d.last
}

func (p *perlReader) subroutine(first, end, depth int) int {
	stop := p.seek(first+2, end, "{ ; sub")
	if !p.is(stop, "{") {
		return first + 1
	}
	d := lexedSymbol{name: p.word(first + 1), kind: facts.Function, first: first, at: first + 1, body: stop, last: p.token(stop).last}
	for i := first; i < min(d.last, stop+4); i++ {
		if p.is(i, "$self $class") && p.becomesClass() {
			d.kind = facts.Method
		}
	}
	p.inside(p.add(d), func() { p.code(stop+1, d.last, depth+1) })
	return d.last
}

// becomesClass marks the package being read as one with methods or bases, if there is one.
func (p *perlReader) becomesClass() bool {
	if p.within == facts.Top || p.symbol(p.within).Kind.IsFunction() {
		return false
	}
	p.symbol(p.within).Kind = facts.Class
	return true
}

func (p *perlReader) imports(first, end int) int {
	module := p.unquoted(first + 1)
	stop := p.seek(first+2, end, "; use require")
	switch {
	case module == "constant":
		from, to := first+2, min(first+3, stop)
		if p.is(from, "{") {
			from, to = from+1, p.token(from).last
		}
		for i := from; i < to; i = p.seek(i, to, ",") + 1 {
			if p.isName(i) {
				p.add(lexedSymbol{name: p.word(i), kind: facts.Constant, first: i, at: i, last: p.seek(i, max(to, stop), ", ; }") - 1})
			}
		}
	case isAmong(module, "parent base") && p.becomesClass():
		for i := first + 2; i < stop; i++ {
			for base := range strings.FieldsSeq(strings.Trim(strings.TrimPrefix(p.word(i), "qw"), `"'()[]{}/ `)) {
				if p.token(i).kind == stringLexeme {
					p.addModule("use", base, p.token(i).Start)
					p.use(base[strings.LastIndexByte(base, ':')+1:], i, facts.Extends)
				}
			}
		}
	default:
		p.addModule(p.word(first), module, p.token(first).Start)
		return first + 1
	}
	return stop - 1
}

func (p *perlReader) reference(i int) {
	path := strings.Split(strings.TrimRight(p.word(i), ":"), "::")
	name, role := path[len(path)-1], p.roleAt(i)
	switch {
	case p.is(i-1, "->") && p.is(i-2, "$self $class __PACKAGE__") && p.within != facts.Top:
		form := facts.SelfIn
		if path[0] == "SUPER" {
			form = facts.SuperIn
		}
		p.useIn(facts.Value{Form: form, Index: p.within}, name, i, facts.Calls)
	case p.is(i-1, "->"):
		var from facts.Value
		if last := len(p.file.Refs) - 1; p.isName(i-2) && !p.is(i-3, "->") && last >= 0 && strings.HasSuffix(p.word(i-2), p.file.Refs[last].Name) {
			from = facts.Value{Form: facts.OfRef, Index: int32(last)}
		}
		p.useIn(from, name, i, facts.Calls)
	case len(path) > 1 && !p.is(i+1, "->"):
		p.useIn(p.use(path[len(path)-2], i, facts.Uses), name, i, role)
	default:
		p.use(name, i, role)
	}
}
