package syntax

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"unicode"
	"unicode/utf8"
)

// A Token is one word of a file's normal form.
type Token struct {
	Text  string // canonical, except that a local variable keeps its name
	Line  int32  // from 1
	Local bool   // a local variable, whose name does not count
}

// Normal is the form of a file that is left when what cannot matter is taken away.
type Normal struct {
	Digest [32]byte // equal digests mean equivalent files
	Exact  bool     // the file was not fully understood, so Digest is of its bytes
	Tokens []Token  // for measuring how alike edits are; lexical when Exact, none for binary or oversized files
}

// A normalizer gives the normal form of UTF-8 text, or false when it does not fully understand it.
type normalizer interface {
	normalize(lang *Language, src []byte) (Normal, bool)
}

// Normalize returns the normal form of a file. When in doubt it tells files apart.
func Normalize(path string, src []byte) Normal {
	lang := LanguageOf(path)
	if lang != nil && checkParsable(src) == nil && utf8.Valid(src) && !hasLoneCR(src) {
		if normal, ok := lang.form.normalize(lang, src); ok {
			return normal
		}
	}
	return exact(src)
}

// hasLoneCR finds a line ending that compilers honour and grammars do not.
func hasLoneCR(src []byte) bool {
	return bytes.Count(src, []byte("\r")) != bytes.Count(src, []byte("\r\n"))
}

type jsonNormalizer struct{}

// normalize drops white space only: readers disagree about key order, number forms and escapes.
func (jsonNormalizer) normalize(_ *Language, src []byte) (Normal, bool) {
	compact := bytes.NewBufferString("json\x00")
	if err := json.Compact(compact, src); err != nil {
		return Normal{}, false
	}
	return Normal{Digest: sha256.Sum256(compact.Bytes()), Tokens: lexicalTokens(string(src))}, true
}

func exact(src []byte) Normal {
	hash := sha256.New()
	hash.Write([]byte("bytes\x00"))
	hash.Write(src)
	normal := Normal{Digest: [32]byte(hash.Sum(nil)), Exact: true}
	if checkParsable(src) == nil {
		normal.Tokens = lexicalTokens(string(bytes.TrimPrefix(src, []byte(byteOrderMark))))
	}
	return normal
}

// lexicalTokens splits text into words and single marks.
func lexicalTokens(text string) []Token {
	var tokens []Token
	line, inWord, start := int32(1), false, 0
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		isWord := r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
		switch {
		case r == '\n':
			line++
		case isWord && inWord:
			tokens[len(tokens)-1].Text = text[start : i+size]
		case !unicode.IsSpace(r):
			start = i
			tokens = append(tokens, Token{Text: text[i : i+size], Line: line})
		}
		inWord = isWord
		i += size
	}
	return tokens
}
