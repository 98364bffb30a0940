// Package ignore applies .gitignore files as git does.
package ignore

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// Rules is a stack of ignore files. It never changes, and is safe for concurrent use.
type Rules struct {
	outer    *Rules
	folder   string
	patterns func() []pattern
	caseless bool
	sum      uint64
}

// New returns rules that ignore nothing.
func New(caseless bool) *Rules {
	return &Rules{patterns: func() []pattern { return nil }, caseless: caseless, sum: xxhash.Sum64String(strconv.FormatBool(caseless))}
}

// With adds the text of an ignore file, which outranks those before it. Its folder is "" or ends in a slash.
func (r *Rules) With(folder, text string) *Rules {
	if text == "" {
		return r
	}
	return &Rules{
		outer: r, folder: folder, caseless: r.caseless,
		patterns: sync.OnceValue(func() []pattern { return parse(text) }),
		sum:      xxhash.Sum64String(strconv.FormatUint(r.sum, 16) + "\x00" + folder + "\x00" + text),
	}
}

// Sum is equal for rules that were made of the same files.
func (r *Rules) Sum() uint64 { return r.sum }

// Ignores judges a path below the folders of all the files. Whether a folder above it is ignored is the caller's to know.
func (r *Rules) Ignores(path string, isFolder bool) bool {
	for ; r != nil; r = r.outer {
		names := strings.Split(path[len(r.folder):], "/")
		for _, p := range slices.Backward(r.patterns()) {
			if (isFolder || !p.foldersOnly) && p.matches(names, r.caseless) {
				return !p.negated
			}
		}
	}
	return false
}

type pattern struct {
	globs                          []string // one for each name of a path
	negated, anchored, foldersOnly bool
}

const anyFolders = "**"

func parse(text string) (patterns []pattern) {
	for line := range strings.SplitSeq(strings.TrimPrefix(text, "\ufeff"), "\n") {
		if line = trimSpaces(strings.TrimSuffix(line, "\r")); line == "" || line[0] == '#' {
			continue
		}
		var p pattern
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.foldersOnly = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		p.globs = split(strings.TrimPrefix(line, "/"))
		for i, glob := range p.globs {
			if len(glob) > 1 && strings.Trim(glob, "*") == "" {
				p.globs[i] = anyFolders
			}
		}
		if p.anchored && p.globs[len(p.globs)-1] == anyFolders {
			p.globs = append(p.globs, "*") // what is inside, but not the folder itself
		}
		patterns = append(patterns, p)
	}
	return patterns
}

// split cuts a pattern at the slashes that are not inside brackets.
func split(pattern string) (globs []string) {
	start := 0
	for at := 0; at < len(pattern); {
		width, slash := matchByte(pattern[at:], '/')
		if slash && (pattern[at] == '/' || pattern[at] == '\\') {
			globs, start = append(globs, pattern[start:at]), at+width
		}
		at += max(width, 1)
	}
	return append(globs, pattern[start:])
}

// trimSpaces drops the trailing spaces that no backslash protects.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

func (p pattern) matches(names []string, caseless bool) bool {
	if !p.anchored {
		return matchName(p.globs[0], names[len(names)-1], caseless)
	}
	return matchAll(len(p.globs), len(names),
		func(g int) bool { return p.globs[g] == anyFolders },
		func(g, n int) (int, bool) { return 1, matchName(p.globs[g], names[n], caseless) })
}

func matchName(glob, name string, caseless bool) bool {
	// Most globs are ruled out by their last letter, in either case.
	if glob == "" || !strings.ContainsAny(glob[len(glob)-1:], "*?]") && glob[len(glob)-1]|0x20 != name[len(name)-1]|0x20 {
		return false
	}
	return matchAll(len(glob), len(name),
		func(g int) bool { return glob[g] == '*' },
		func(g, n int) (int, bool) {
			width, ok := matchByte(glob[g:], name[n])
			if letter := name[n] | 0x20; !ok && caseless && 'a' <= letter && letter <= 'z' {
				return matchByte(glob[g:], name[n]^0x20)
			}
			return width, ok
		})
}

// matchAll matches a sequence against a pattern with stars. It goes back only to the last star, so no pattern takes long.
func matchAll(patternLen, subjectLen int, isStar func(p int) bool, matchOne func(p, s int) (width int, ok bool)) bool {
	p, afterStar, starEnd := 0, -1, 0
	for s := 0; s < subjectLen || p < patternLen; {
		if p < patternLen && isStar(p) {
			p++
			afterStar, starEnd = p, s
			continue
		}
		if p < patternLen && s < subjectLen {
			if width, ok := matchOne(p, s); ok {
				p, s = p+width, s+1
				continue
			}
		}
		if starEnd++; afterStar < 0 || starEnd > subjectLen {
			return false
		}
		p, s = afterStar, starEnd
	}
	return true
}

// matchByte matches the first element of a glob, and returns its width.
func matchByte(glob string, b byte) (width int, ok bool) {
	switch glob[0] {
	case '?':
		return 1, true
	case '\\':
		return 2, len(glob) > 1 && glob[1] == b
	case '[':
		return matchSet(glob, b)
	}
	return 1, glob[0] == b
}

// classRanges gives a POSIX class as the first and last bytes of its ranges.
func classRanges(name string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "\t\t  ", "cntrl": "\x00\x1f\x7f\x7f", "digit": "09", "graph": "!~",
		"lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "\t\n\r\r  ", "upper": "AZ", "xdigit": "09AFaf",
	}[name]
}

func matchSet(glob string, b byte) (width int, ok bool) {
	first := 1
	negated := strings.HasPrefix(glob, "[!") || strings.HasPrefix(glob, "[^")
	if negated {
		first++
	}
	literal := func(at int) (byte, int) {
		if glob[at] == '\\' && at+1 < len(glob) {
			at++
		}
		return glob[at], at + 1
	}
	for at := first; at < len(glob); {
		if glob[at] == ']' && at > first {
			return at + 1, ok != negated
		}
		if class, _, closed := strings.Cut(glob[at:], "]"); closed && len(class) > 2 && strings.HasPrefix(class, "[:") && strings.HasSuffix(class, ":") {
			ranges := classRanges(class[2 : len(class)-1])
			if ranges == "" {
				break
			}
			for ; ranges != ""; ranges = ranges[2:] {
				ok = ok || ranges[0] <= b && b <= ranges[1]
			}
			at += len(class) + 1
			continue
		}
		var low, high byte
		low, at = literal(at)
		if high = low; at+1 < len(glob) && glob[at] == '-' && glob[at+1] != ']' {
			high, at = literal(at + 1)
		}
		ok = ok || b == low || low <= b && b <= high
	}
	return 0, false
}
