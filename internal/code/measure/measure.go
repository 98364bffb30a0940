// Package measure counts the complexity of functions, and keys blocks of code so that copies can be found.
package measure

import (
	"bytes"
	"cmp"
	"slices"
	"sort"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// The size of the smallest block that is kept.
const (
	leastTokens = 40
	leastLines  = 3
)

// Unit is the syntax of one function among a file's symbols.
type Unit struct {
	Symbol     int32
	Node, Body syntax.Node // the function without its decorators, and its body
}

// Covers reports whether a language is measured.
func Covers(language string) bool { return languages()[language] != nil }

// Fill sets the Measure of each unit's symbol, and the file's Blocks and SourceLines.
func Fill(file *facts.File, tree *syntax.Tree, units []Unit) {
	lang := languages()[tree.Language()]
	if lang == nil {
		return
	}
	w := walk{file: file, lang: lang, kinds: lang.table(tree), lastUse: map[uint64]int32{}, power: 1, counts: counts{unpower: 1}}
	w.source, w.line, w.newline = tree.Source(), 0, -1
	marks := marksOf(units)
	var opaque syntax.Node // the literal or comment that the walk is in
	for n := range tree.Root().Preorder() {
		for len(w.open) > 0 && !w.open[len(w.open)-1].node.Contains(n) {
			w.close()
		}
		for ; len(marks) > 0 && marks[0].node == n; marks = marks[1:] {
			w.enter(marks[0])
		}
		k := w.kinds.of(n)
		if k.class&decision != 0 && w.decides(n, k) {
			w.decisions++
		}
		switch {
		case opaque.Contains(n):
		case k.class&comment != 0 || k.class&maybeComment != 0 && isBareString(n):
			opaque = n
		case k.class&literal != 0:
			opaque = n
			w.token(n, k)
		case n.IsLeaf():
			w.token(n, k)
		case k.class&indented != 0:
			w.enter(mark{node: n, role: asIndent})
		case k.class&block != 0 && (lang.isExempt == nil || !lang.isExempt(n)):
			w.enter(mark{node: n, role: asBlock})
		}
	}
	for len(w.open) > 0 {
		w.close()
	}
	file.SourceLines = w.lines
	slices.SortStableFunc(file.Blocks, func(a, b facts.Block) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(b.Tokens, a.Tokens))
	})
	file.Blocks = slices.Compact(file.Blocks) // two symbols may share one function
}

// mark is a node at whose end there is something to record.
type mark struct {
	node   syntax.Node
	role   role
	symbol int32
}

type role uint8

const (
	asUnit role = iota
	asBody
	asBlock
	asIndent
)

func marksOf(units []Unit) []mark {
	marks := make([]mark, 0, 2*len(units))
	for _, unit := range units {
		if unit.Node.Exists() {
			marks = append(marks, mark{unit.Node, asUnit, unit.Symbol})
		}
		if unit.Body.Exists() {
			marks = append(marks, mark{unit.Body, asBody, unit.Symbol})
		}
	}
	slices.SortStableFunc(marks, func(a, b mark) int { return a.node.Order() - b.node.Order() })
	return marks
}

// counts are the running totals of a walk.
type counts struct {
	decisions, tokens, lines int32
	position                 int32  // tokens, and the ends of indented blocks
	exact, shape             uint64 // sums over the tokens' texts, and over those with names and values left out
	unpower                  uint64 // inverse to the power of position
}

type frame struct {
	mark
	start counts
	line  int32
	// repeats sums the distances between the uses of one name, where both are inside the node.
	// It says as much as numbering the names by first use would.
	repeats uint64
}

type walk struct {
	file  *facts.File
	lang  *language
	kinds table
	open  []frame

	counts
	power   uint64           // base to the power of position
	lastUse map[uint64]int32 // the position of each name

	source        []byte
	line          int32
	newline       int   // where that line ends
	counted, last int32 // the lines on which the latest token starts and ends
}

// lineAt must be asked in the order of the text.
func (w *walk) lineAt(offset int) int32 {
	for w.newline < offset {
		w.line++
		if next := bytes.IndexByte(w.source[w.newline+1:], '\n'); next >= 0 {
			w.newline += next + 1
		} else {
			w.newline = len(w.source)
		}
	}
	return w.line
}

// trimmed is a node's extent without the white space that some grammars include.
func (w *walk) trimmed(n syntax.Node) (start, end int) {
	for start, end = n.Start(), n.End(); start < end && w.source[start] <= ' '; {
		start++
	}
	for start < end && w.source[end-1] <= ' ' {
		end--
	}
	return start, end
}

func (w *walk) decides(n syntax.Node, k *kind) bool {
	return (k.parents == nil || slices.Contains(k.parents, n.Parent().Kind())) && (w.lang.isDefault == nil || !w.lang.isDefault(n))
}

func (w *walk) token(n syntax.Node, k *kind) {
	start, end := w.trimmed(n)
	if start == end {
		return
	}
	if line := w.lineAt(start); line != w.counted {
		w.counted = line
		w.lines++
	}
	w.last = w.lineAt(end - 1)
	exact, shape := k.hash, k.hash
	if n.IsNamed() {
		if exact = hashText(w.source[start:end]); k.class&(name|literal) == 0 {
			shape = exact
		}
	}
	if k.class&name != 0 {
		w.useName(exact)
	}
	w.tokens++
	w.advance(exact, shape)
}

// useName credits a repeated name to the innermost node that holds both uses, which passes it outwards when it closes.
func (w *walk) useName(name uint64) {
	if before, used := w.lastUse[name]; used {
		if i := sort.Search(len(w.open), func(i int) bool { return w.open[i].start.position > before }); i > 0 {
			w.open[i-1].repeats = plus(w.open[i-1].repeats, times(scatter(uint64(w.position-before)), w.power))
		}
	}
	w.lastUse[name] = w.position
}

func (w *walk) advance(exact, shape uint64) {
	w.exact, w.shape = plus(w.exact, times(exact, w.power)), plus(w.shape, times(shape, w.power))
	w.position, w.power, w.unpower = w.position+1, times(w.power, base), times(w.unpower, inverse)
}

func (w *walk) enter(m mark) {
	start, _ := w.trimmed(m.node)
	f := frame{mark: m, start: w.counts, line: w.lineAt(start)}
	if f.line == w.counted {
		f.start.lines-- // the node shares its first line with what came before
	}
	w.open = append(w.open, f)
}

func (w *walk) close() {
	f := &w.open[len(w.open)-1]
	if w.open = w.open[:len(w.open)-1]; len(w.open) > 0 {
		outer := &w.open[len(w.open)-1]
		outer.repeats = plus(outer.repeats, f.repeats)
	}
	tokens, lines := w.tokens-f.start.tokens, w.lines-f.start.lines
	switch f.role {
	case asIndent:
		w.advance(1, 1)
		return
	case asBody:
		measure := &w.file.Symbols[f.symbol].Measure
		measure.Tokens, measure.BodyKey = tokens, plus(times(minus(w.exact, f.start.exact), f.start.unpower), w.lang.salt)
		return
	case asUnit:
		measure := &w.file.Symbols[f.symbol].Measure
		measure.Complexity, measure.SourceLines = 1+w.decisions-f.start.decisions, lines
	}
	if tokens >= leastTokens && lines >= leastLines {
		key := plus(times(plus(minus(w.shape, f.start.shape), f.repeats), f.start.unpower), w.lang.salt)
		w.file.Blocks = append(w.file.Blocks, facts.Block{Key: key, Line: f.line, EndLine: w.last, Tokens: tokens, SourceLines: lines})
	}
}
