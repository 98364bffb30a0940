package impact

import (
	"bytes"
	"iter"
)

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c >= 0x80
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }

// wordsOf yields where each identifier or word of a text starts and ends.
func wordsOf(text []byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for at := 0; at < len(text); at++ {
			start := at
			for at < len(text) && isWordByte(text[at]) {
				at++
			}
			if at > start && !yield(start, at) {
				return
			}
		}
	}
}

// longestTerm keeps hashes and encoded data out of a search.
const longestTerm = 64

// eachTerm visits the terms of a word: the stem of each part of parseHTTPHeader or parse_http_header,
// and then all parts joined. The bytes that it passes last only for the call.
func eachTerm(word []byte, buffer *[longestTerm]byte, visit func(term []byte)) {
	if len(word) > longestTerm {
		return
	}
	joined, start, parts := buffer[:0], 0, 0
	endPart := func() {
		if len(joined) > start {
			if parts++; len(joined)-start > 1 {
				visit(stem(joined[start:]))
			}
			start = len(joined)
		}
	}
	for i, c := range word {
		if isUpper(c) {
			if i > 0 && (!isUpper(word[i-1]) || i+1 < len(word) && word[i+1] >= 'a' && word[i+1] <= 'z') {
				endPart()
			}
			c |= 0x20
		}
		if c == '_' {
			endPart()
		} else {
			joined = append(joined, c)
		}
	}
	if endPart(); parts > 1 {
		visit(stem(joined))
	}
}

// stem cuts the endings that English adds, so that parse, parses, parsed and parsing are one term.
func stem(word []byte) []byte {
	const shortest = 3
	cut := func(ending string) bool {
		rest, found := bytes.CutSuffix(word, []byte(ending))
		if found = found && len(rest) >= shortest; found {
			word = rest
		}
		return found
	}
	if !bytes.HasSuffix(word, []byte("ss")) {
		cut("s")
	}
	if (cut("ing") || cut("ed")) && len(word) > shortest && word[len(word)-1] == word[len(word)-2] && bytes.IndexByte([]byte("lsz"), word[len(word)-1]) < 0 {
		word = word[:len(word)-1]
	}
	_ = cut("ie") || cut("e") || cut("y") || cut("i")
	return word
}
