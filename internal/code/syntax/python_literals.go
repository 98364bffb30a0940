package syntax

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var (
	pythonInteger = lazy.Regexp(`^(?:[1-9](?:_?\d)*|0[xX](?:_?[\da-fA-F])+|0[oO](?:_?[0-7])+|0[bB](?:_?[01])+)$`)
	pythonFloat   = lazy.Regexp(`^(?:\d(?:_?\d)*)?\.?(?:\d(?:_?\d)*)?(?:[eE][-+]?\d+)?$`)
)

// canonicalPythonNumber spells equal numbers of one type alike, and leaves alone what Python might reject.
func canonicalPythonNumber(text string) string {
	if strings.Trim(text, "0123456789") == "" {
		return text
	}
	if pythonInteger().MatchString(text) {
		return canonicalInteger(text)
	}
	if pythonFloat().MatchString(text) && strings.ContainsAny(text, ".eE") {
		if value, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64); err == nil {
			return strconv.FormatFloat(value, 'e', -1, 64)
		}
	}
	return text
}

// maxNumberLength keeps the cost of converting a number small.
const maxNumberLength = 100

func canonicalInteger(text string) string {
	if len(text) <= maxNumberLength {
		if value, ok := new(big.Int).SetString(text, 0); ok {
			return value.String()
		}
	}
	return text
}

// splitPythonString returns a literal's prefix in lower case, its quotes and what stands between them.
func splitPythonString(literal string) (prefix, quote, body string) {
	open := strings.IndexAny(literal, "\"'`")
	quote = literal[open : open+1]
	if triple := strings.Repeat(quote, 3); len(literal)-open >= 6 && strings.HasPrefix(literal[open:], triple) {
		quote = triple
	}
	return strings.ToLower(literal[:open]), quote, strings.TrimSuffix(literal[open+len(quote):], quote)
}

// decodePythonString returns the value of a plain literal, and its prefix less any r.
// It gives up on f-strings and on escapes that are invalid or depend on the type.
func decodePythonString(literal string) (prefix, value string, ok bool) {
	prefix, quote, body := splitPythonString(literal)
	if quote[0] == '`' || len(quote) == 1 && strings.Contains(strings.ReplaceAll(body, "\\\n", ""), "\n") {
		return "", "", false
	}
	switch prefix {
	case "r":
		return "", body, true
	case "br", "rb":
		return "b", body, true
	case "", "b", "u":
		value, ok = unescapePython(body)
		return prefix, value, ok
	}
	return "", "", false
}

func unescapePython(body string) (string, bool) {
	const escapes, meanings = "\\'\"abfnrtv", "\\'\"\a\b\f\n\r\t\v"
	if !strings.Contains(body, `\`) {
		return body, true
	}
	var value strings.Builder
	for {
		before, after, found := strings.Cut(body, `\`)
		value.WriteString(before)
		if !found || after == "" {
			return value.String(), !found
		}
		if i := strings.IndexByte(escapes, after[0]); i >= 0 {
			value.WriteByte(meanings[i])
		} else if after[0] != '\n' {
			return "", false
		}
		body = after[1:]
	}
}

func rewritePythonString(w *walker, n Node) bool {
	if text, ok := canonicalPythonString(w, n); ok {
		w.replace(n, text)
		return true
	}
	if n.Kind() == "concatenated_string" {
		return false
	}
	// The rest counts as written, but for its local variables and, where they are free, its quotes.
	prefix, quote, body := splitPythonString(w.source(n))
	start := n.Start() + len(prefix) + len(quote)
	end := start + len(body)
	if quote[0] != '`' && !strings.ContainsAny(body, "\"'\n") {
		quote = `"`
	}
	w.separate(n.Start(), prefix+quote)
	w.addToken(n.Start(), prefix+quote)
	for part := range n.Preorder() {
		if binding, isLocal := w.locals[part]; isLocal {
			w.addToken(start, w.text[start:part.Start()])
			w.addLocal(part.Start(), w.source(part), binding)
			start = part.End()
		}
	}
	w.addToken(start, w.text[start:end]+quote)
	w.previous, w.offset = quote, n.End()
	return true
}

// canonicalPythonString spells a literal, or several side by side, by its value.
func canonicalPythonString(w *walker, n Node) (string, bool) {
	if n.Kind() == "string" {
		prefix, value, ok := decodePythonString(w.source(n))
		return prefix + strconv.Quote(value), ok
	}
	var kind string
	var joined strings.Builder
	for part := range n.Children() {
		if part.IsExtra() {
			if isDirective(w.source(part)) {
				return "", false
			}
			continue
		}
		prefix, value, ok := decodePythonString(w.source(part))
		if !ok || part != n.FirstChild() && prefix != kind {
			return "", false
		}
		kind = prefix
		joined.WriteString(value)
	}
	return kind + strconv.Quote(joined.String()), true
}
