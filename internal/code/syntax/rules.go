package syntax

import (
	"strings"
	"sync"
)

// rules say what cannot matter in a language. With the zero value the tree and its tokens count
// and the white space between tokens does not.
type rules struct {
	opaque    []string // a file that holds one of these is keyed by its bytes
	skipsBOM  bool
	foldsCRLF bool // CRLF reads as LF even inside a string
	endCounts bool // a file's final newline can matter

	kinds map[trait]string // node kinds, separated by spaces

	spaces       bool // it counts whether tokens touch...
	padded       set  // ...except beside these
	lines        bool // line breaks count...
	wrapAfter    set  // ...but no layout does after these
	wrapBefore   set  // ...or before these
	indents      bool // indentation and blank lines count
	joinsLines   bool // a backslash joins two lines
	preprocessor bool // a line that starts with # ends at its line break

	breakCounts  func(previous, next string) bool     // for a language where few line breaks count
	keepsComment func(w *walker, comment string) bool // directives beyond those of isDirective
	prepare      func(w *walker, root Node) bool      // studies the file, and may refuse it
	rewrite      func(w *walker, n Node) bool         // adds n its own way, or returns false

	traits sync.Map // of *grammar to []trait
}

// A trait is what the rules say about a kind of node.
type trait uint8

const (
	traitComment     trait = 1 << iota
	traitVerbatim          // is one token, with all that it holds
	traitList              // a comma after its last item means nothing...
	traitFinal             // ...unless that item is of this kind, which must come last
	traitInfix             // its operator may have a space on both sides or on neither
	traitSpaceBefore       // the white space before it counts byte for byte
	traitSpaceAfter        // so does that after it
)

func (r *rules) traitsFor(g *grammar) []trait {
	if traits, ok := r.traits.Load(g); ok {
		return traits.([]trait)
	}
	traits := make([]trait, len(g.kinds))
	for t, names := range r.kinds {
		kinds := setOf(names)
		for symbol, kind := range g.kinds {
			if kinds[kind] {
				traits[symbol] |= t
			}
		}
	}
	r.traits.Store(g, traits)
	return traits
}

type set map[string]bool

func setOf(words string) set {
	s := set{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}
