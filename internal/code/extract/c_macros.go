package extract

import (
	"bytes"
	"iter"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// looksLikeCPP tells which grammar a .h file needs.
func looksLikeCPP(source []byte) bool {
	for line := range bytes.Lines(source) {
		line = bytes.TrimSpace(line)
		for _, start := range []string{"class ", "namespace ", "template <", "template<", "public:", "using "} {
			if bytes.HasPrefix(line, []byte(start)) && (bytes.ContainsAny(line, "{;:<") || bytes.Count(line, []byte(" ")) <= 2) {
				return true
			}
		}
	}
	return false
}

func isWordByte(b byte) bool {
	return b == '_' || 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' || b >= 0x80
}

func isMacroName(word []byte) bool {
	return len(word) > 2 && !slices.ContainsFunc(word, func(b byte) bool { return b != '_' && (b < 'A' || b > 'Z') && (b < '0' || b > '9') }) && word[0] > '9'
}

// cWords yields the start and end of the names in text, outside quotes and comments.
func cWords(text []byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for at := 0; at < len(text); {
			start, b := at, text[at]
			switch at++; {
			case b == '"' || b == '\'':
				for ; at < len(text) && text[at] != b && text[at] != '\n'; at++ {
					if text[at] == '\\' {
						at++
					}
				}
				at++
			case b == '/' && at < len(text) && (text[at] == '/' || text[at] == '*'):
				end := "\n"
				if text[at] == '*' {
					end = "*/"
				}
				_, rest, _ := bytes.Cut(text[at+1:], []byte(end))
				at = len(text) - len(rest)
			case isWordByte(b):
				for at < len(text) && isWordByte(text[at]) {
					at++
				}
				if b > '9' && !yield(start, at) {
					return
				}
			}
		}
	}
}

// hideMacros blanks the macros that stand where the grammar has no place for a name, as in
// `class API Name` and `API int f(void) NOTHROW;`. Offsets stay as they are.
func hideMacros(source []byte) (parsed []byte, hidden []facts.Span) {
	parsed, lineStart, scanned, hiddenEnd := source, 0, 0, 0
	for start, end := range cWords(source) {
		if start < hiddenEnd || !isMacroName(source[start:end]) {
			continue
		}
		for ; scanned < start; scanned++ {
			if source[scanned] == '\n' && !bytes.HasSuffix(bytes.TrimSuffix(source[:scanned], []byte("\r")), []byte(`\`)) {
				lineStart = scanned + 1
			}
		}
		after := source[end:min(end+maxSignature, len(source))]
		before, above := bytes.TrimSpace(parsed[lineStart:start]), lineAbove(parsed[:lineStart])
		if len(before) == 0 && endsHeader(above) {
			before = above
		}
		if bytes.HasPrefix(before, []byte("#")) {
			continue
		} else if length := strayCall(before, after); length > 0 {
			hiddenEnd = end + length
		} else if isStrayMacro(before, after, start == lineStart) || len(before) == 0 && endsMembers(above, after) {
			hiddenEnd = end
		} else {
			continue
		}
		if hidden == nil {
			parsed = bytes.Clone(source)
		}
		for from, to := range cWords(source[start:hiddenEnd]) {
			hidden = append(hidden, facts.Span{Start: int32(start + from), End: int32(start + to)})
		}
		blank(parsed[start:hiddenEnd])
	}
	return parsed, hidden
}

func lineAbove(text []byte) []byte {
	text = bytes.TrimSpace(text[max(len(text)-maxSignature, 0):])
	return bytes.TrimSpace(text[bytes.LastIndexByte(text, '\n')+1:])
}

// endsMembers reports whether a name stands alone after a struct's last member.
func endsMembers(above, after []byte) bool {
	return bytes.HasSuffix(above, []byte(";")) && bytes.HasPrefix(bytes.TrimSpace(after), []byte("}"))
}

func blank(text []byte) {
	for i, b := range text {
		if b != '\n' {
			text[i] = ' '
		}
	}
}

// strayCall measures the arguments of a macro that has its lines to itself and lacks a semicolon, or that ends a declaration.
func strayCall(before, after []byte) (length int) {
	if !bytes.HasPrefix(after, []byte("(")) {
		return 0
	}
	for depth := 0; length == 0 || depth > 0; length++ {
		switch {
		case length == len(after):
			return 0
		case after[length] == '(':
			depth++
		case after[length] == ')':
			depth--
		}
	}
	line, _, _ := bytes.Cut(after[length:], []byte("\n"))
	line, next := bytes.TrimSpace(line), bytes.TrimSpace(after[length:])
	endsLine := len(line) == 0 || bytes.HasPrefix(line, []byte("//")) || bytes.HasPrefix(line, []byte("/*"))
	if len(before) == 0 && endsLine && (len(next) == 0 || isWordByte(next[0]) || next[0] == '#' || next[0] == '/') || endsHeader(before) {
		return length
	}
	return 0
}

func endsHeader(before []byte) bool {
	return bytes.HasSuffix(before, []byte(") const")) || bytes.HasSuffix(before, []byte(")")) && isPrototype(before)
}

// isStrayMacro judges a name in capitals by what is before it on its line, and what follows.
func isStrayMacro(before, after []byte, startsLine bool) bool {
	rest := bytes.TrimSpace(after)
	first, rest := cutWord(rest)
	switch string(before) {
	case "class", "struct", "union":
		return len(first) > 0 && string(first) != "final" && len(rest) > 0 && (rest[0] == '{' || rest[0] == ':' || rest[0] == '<' || bytes.HasPrefix(rest, []byte("final")))
	case "", "static", "extern", "inline", "virtual", "static inline", `extern "C"`:
		if line, _, _ := bytes.Cut(after, []byte("\n")); len(bytes.TrimSpace(line)) == 0 && startsLine && len(first) == 0 {
			return len(rest) == 0 || rest[0] == '#' || rest[0] == '/'
		}
		// A type and a name follow, so it is not the type.
		second, _ := cutWord(bytes.TrimLeft(rest, "*& \t\r\n"))
		isType := string(first) == "const" && (bytes.HasPrefix(rest, []byte("*")) || bytes.HasPrefix(rest, []byte("&")))
		return len(first) > 0 && !isType && (len(second) > 0 && !isMacroName(second) || string(first) == "template" || bytes.HasPrefix(rest, []byte("::")) && string(first) == "std")
	}
	return endsHeader(before) && (len(first) > 0 || len(rest) > 0 && (rest[0] == ';' || rest[0] == '{'))
}

// isPrototype reports whether a line starts with two words, as a declaration does and a cast or an if does not.
func isPrototype(line []byte) bool {
	first, rest := cutWord(line)
	second, _ := cutWord(bytes.TrimLeft(rest, "*& "))
	return len(first) > 0 && (len(second) > 0 || bytes.HasPrefix(rest, []byte("::")) && bytes.Contains(line[:max(bytes.IndexByte(line, '('), 0)], []byte(" "))) && string(first) != "return" && string(first) != "else" && !bytes.Contains(line, []byte("="))
}

func cutWord(text []byte) (word, rest []byte) {
	end := 0
	for end < len(text) && isWordByte(text[end]) {
		end++
	}
	return text[:end], bytes.TrimSpace(text[end:])
}

func isCKeyword(word string) bool {
	switch word {
	case "if", "else", "do", "while", "for", "switch", "case", "default", "break", "continue", "return", "goto", "sizeof",
		"void", "char", "short", "int", "long", "float", "double", "bool", "signed", "unsigned",
		"const", "static", "extern", "inline", "typedef", "struct", "union", "enum":
		return true
	}
	return false
}

// macro declares a #define, wherever it stands, for the whole file. Its text is read word by word.
func (c *cReader) macro(n syntax.Node) {
	var symbol int32
	value := n.Child("value")
	c.inside(facts.Top, func() {
		symbol = c.addData(declaration{kind: facts.Macro, traits: c.traits(n) | facts.Exported, name: n.Child("name"), node: n})
	})
	c.enter(symbol, func() {
		c.parameters(n.Child("parameters"), true)
		text := value.Text()
		for start, end := range cWords(text) {
			before, after := bytes.TrimSpace(text[:start]), bytes.TrimSpace(text[end:])
			ref, in := facts.Ref{Name: c.intern(text[start:end]), Traits: facts.Conditional}, c.scope
			if bytes.HasSuffix(before, []byte("#")) || bytes.HasPrefix(after, []byte("##")) || isCKeyword(ref.Name) {
				continue
			} else if bytes.HasSuffix(before, []byte(".")) || bytes.HasSuffix(before, []byte("->")) || bytes.HasSuffix(before, []byte("::")) {
				ref.Traits, in = ref.Traits|facts.Member, nil
			}
			if bytes.HasPrefix(after, []byte("(")) {
				ref.Role, ref.Traits = facts.Calls, ref.Traits|facts.Spread
			}
			c.addRef(ref, int32(value.Start()+start), in)
		}
	})
}
