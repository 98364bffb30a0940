package syntax

import (
	"bytes"
	"slices"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// A respelling overwrites, within spans, a valid construct that a grammar lacks with one that it has.
// Every offset and line break stays where it is.
type respelling func(text []byte, within []span)

type span struct{ start, end int }

// maxRounds bounds the search for constructs that an earlier error hid.
const maxRounds = 4

// ParseCurrent is Parse for readers of names and structure: it also accepts what the language has gained since
// its grammar was made. The nodes keep their own text, but a newer keyword may have no node, so the tree
// must not be used to tell whether two files mean the same.
func ParseCurrent(lang *Language, src []byte) (*Tree, error) {
	text := src
	if lang != nil && (lang.Name == "typescript" || lang.Name == "tsx") && bytes.Contains(src, []byte(">>(")) {
		text = bytes.Clone(src)
		awaitedNesting(text, []span{{0, len(text)}})
	}
	tree, err := Parse(lang, text)
	if err != nil {
		return tree, err
	}
	for range maxRounds {
		better := respelled(lang, tree)
		if better == tree {
			break
		}
		tree = better
	}
	return &Tree{grammar: tree.grammar, src: src, records: tree.records}, nil
}

// respelled returns a tree with less damage, or the same one. Only text near an error is touched.
func respelled(lang *Language, tree *Tree) *Tree {
	near := tree.nearErrors()
	if len(near) == 0 {
		return tree
	}
	try := func(rules ...respelling) {
		text := bytes.Clone(tree.src)
		for _, respell := range rules {
			respell(text, near)
		}
		if bytes.Equal(text, tree.src) {
			return
		}
		if other, err := Parse(lang, text); err == nil && other.damage() < tree.damage() {
			tree = other
		}
	}
	rules := respellings[lang.Name]
	try(rules...)
	for _, rule := range rules { // one may have spoiled what another mended
		if tree.Root().HasError() {
			try(rule)
		}
	}
	return tree
}

// damage counts the errors and the bytes that they hold.
func (t *Tree) damage() (total int) {
	for n := range t.Errors() {
		total += 1 + n.End() - n.Start()
	}
	return total
}

// nearErrors lists, in order, the whole lines of what holds each error, with one more on either side.
func (t *Tree) nearErrors() (near []span) {
	for n := range t.Errors() {
		if parent := n.Parent(); parent.Parent().Exists() {
			n = parent
		}
		s := span{n.Start(), n.End()}
		for range 2 {
			s.start = max(bytes.LastIndexByte(t.src[:s.start], '\n'), 0)
			line, _, _ := bytes.Cut(t.src[s.end:], []byte("\n"))
			s.end = min(s.end+len(line)+1, len(t.src))
		}
		for len(near) > 0 && near[len(near)-1].end >= s.start {
			last := near[len(near)-1]
			near, s = near[:len(near)-1], span{min(last.start, s.start), max(last.end, s.end)}
		}
		near = append(near, s)
	}
	return near
}

func isWithin(spans []span, offset int) bool {
	return slices.ContainsFunc(spans, func(s span) bool { return s.start <= offset && offset < s.end })
}

// drop blanks a pattern's group.
func drop(pattern string) respelling { return swap(pattern, "") }

// swap puts a word that is no longer in the place of a pattern's group.
func swap(pattern, word string) respelling {
	return eachGroup(pattern, func(group []byte) {
		fill(group, ' ')
		copy(group, word)
	})
}

// asName makes a pattern's group one identifier.
func asName(pattern string) respelling {
	return eachGroup(pattern, func(group []byte) { fill(group, '_') })
}

func eachGroup(pattern string, overwrite func(group []byte)) respelling {
	compiled := lazy.Regexp(pattern)
	return func(text []byte, within []span) {
		for _, s := range within {
			// The search goes on from the group, since what follows it may begin the next match.
			for rest := text[s.start:s.end]; ; {
				at := compiled().FindSubmatchIndex(rest)
				if at == nil {
					break
				}
				overwrite(rest[at[2]:at[3]])
				rest = rest[at[3]:]
			}
		}
	}
}

func fill(text []byte, with byte) {
	for i, c := range text {
		if c != '\n' && c != '\r' {
			text[i] = with
		}
	}
}
