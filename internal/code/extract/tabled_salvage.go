package extract

import (
	"bytes"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// maxSalvaged is the size of the largest file that is parsed again piece by piece.
const maxSalvaged = 256 << 10

// withoutBrokenLines returns a copy of source in which each top-level part parses alone. Of one
// that did not, the inner lines that fail alone are blanked out, then if need be its body, and then all of it.
func withoutBrokenLines(lang *syntax.Language, source []byte) []byte {
	parses := func(text []byte) bool {
		tree, err := syntax.Parse(lang, text)
		return err == nil && !tree.Root().HasError()
	}
	text := bytes.Clone(source)
	for _, part := range topLevelParts(text) {
		if parses(part) {
			continue
		}
		for line := range bytes.Lines(part) {
			if (line[0] == ' ' || line[0] == '\t') && !parses(line) {
				blank(line)
			}
		}
		if opener, closer := bytes.IndexByte(part, '{'), bytes.LastIndexByte(part, '}'); 0 <= opener && opener < closer && !parses(part) {
			blank(part[opener+1 : closer])
		}
		if !parses(part) {
			blank(part)
		}
	}
	return text
}

// findsMore reports whether the second reading has a symbol that the first lacks, and no fewer in all.
func findsMore(second, first *facts.File) bool {
	known := map[string]bool{}
	for _, s := range first.Symbols {
		known[s.Qualified] = true
	}
	return len(second.Symbols) >= len(first.Symbols) && slices.ContainsFunc(second.Symbols, func(s facts.Symbol) bool { return !known[s.Qualified] })
}

// topLevelParts cuts text before each line that is not indented, and neither continues nor ends a block.
func topLevelParts(text []byte) (parts [][]byte) {
	start, at := 0, 0
	for line := range bytes.Lines(text) {
		word := line[:len(line)-len(bytes.TrimLeft(line, "abcdefghijklmnopqrstuvwxyz_"))]
		if at > start && !bytes.ContainsAny(line[:1], " \t\r\n{})]*") && !isAmong(string(word), "end fi done esac then do else elif elsif elseif") {
			parts, start = append(parts, text[start:at]), at
		}
		at += len(line)
	}
	return append(parts, text[start:])
}
