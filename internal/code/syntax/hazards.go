package syntax

import (
	"bytes"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// Some grammars keep their state in a buffer of 1024 bytes, and abort the process or write past
// the end when it is full. The functions here find such input beforehand. No real code comes near it.

var heredocStart = lazy.Regexp("^<<[-~]?[ \t]*(?:'([^']*)|\"([^\"]*)|`([^`]*)|([^\\s'\"`<;&|(),.]+))")

// overflowsHeredocs finds a very long delimiter, or very many here-documents that are open at once.
// In Ruby a space after << makes it an operator.
func overflowsHeredocs(spaceAllowed bool) func([]byte) bool {
	const maxDelimiter, maxState, statePerHeredoc = 250, 900, 8
	return func(src []byte) bool {
		open, state, offset := map[string]int{}, 0, 0
		for line := range bytes.Lines(src) {
			if word := bytes.TrimSpace(line); open[string(word)] > 0 {
				open[string(word)]--
				state -= len(word) + statePerHeredoc
			}
			for i := 0; i+2 < len(line); i++ {
				if line[i] != '<' || line[i+1] != '<' || i > 0 && line[i-1] == '<' && spaceAllowed || line[i+2] == ' ' && !spaceAllowed {
					continue
				}
				match := heredocStart().FindSubmatch(src[offset+i : min(len(src), offset+i+maxState)])
				if match == nil {
					continue
				}
				word := bytes.TrimPrefix(bytes.Join(match[1:], nil), []byte(`\`))
				open[string(word)]++
				if state += len(word) + statePerHeredoc; len(word) > maxDelimiter || state > maxState {
					return true
				}
			}
			offset += len(line)
		}
		return false
	}
}

// overflowsTemplates counts the string templates in which another string might open.
func overflowsTemplates(src []byte) bool {
	const maxNested = 1000
	nested := 0
	for part := range bytes.SplitSeq(src, []byte("${")) {
		if i := bytes.IndexAny(part, `"{}/'`); i < 0 || part[i] != '}' {
			nested++
		}
	}
	return nested > maxNested
}

// overflowsIndents finds a line that could stand 500 blocks deep: each column can open two.
func overflowsIndents(src []byte) bool {
	const maxSpaces = 240
	for line := range bytes.Lines(src) {
		indent := line[:len(line)-len(bytes.TrimLeft(line, " -?:"))]
		if bytes.Count(indent, []byte(" ")) > maxSpaces {
			return true
		}
	}
	return false
}
