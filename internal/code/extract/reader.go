package extract

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/measure"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

const (
	maxDepth     = 50_000 // readers recurse, and a goroutine's stack is not endless
	maxSignature = 400
	maxQualified = 1000
)

// A reader gathers one file's facts while a language's own code walks the tree.
type reader struct {
	file     *facts.File
	source   []byte
	tree     *syntax.Tree
	lines    lineIndex
	comments []facts.Span
	units    []measure.Unit
	interned map[string]string

	within int32 // the symbol being read
	scope  *scope
	uses   []use // one for each of file.Refs

	tests      map[syntax.Node]typeTest
	narrowings map[string][]narrowing // by variable
}

// newReader parses source with the grammar that a file name such as "a.py" selects.
func newReader(lang *Language, like string, source []byte) (*reader, error) {
	tree, err := syntax.ParseCurrent(syntax.LanguageOf(like), source)
	if err != nil {
		return nil, err
	}
	r := newTextReader(lang, source)
	r.tree = tree
	if len(source) > maxDepth && tooDeep(tree.Root()) {
		return nil, syntax.ErrTooComplex
	}
	for n := range tree.Root().Preorder() {
		if n.IsError() || n.IsMissing() {
			r.file.ErrorLines = append(r.file.ErrorLines, r.line(n))
		} else if (n.IsExtra() || n.IsLeaf() && n.IsNamed()) && strings.HasSuffix(n.Kind(), "comment") && !r.inComment(n) {
			r.comments = append(r.comments, spanOf(n))
		}
	}
	return r, nil
}

// newTextReader is for a language that is read without a tree. Its own code finds the comments.
func newTextReader(lang *Language, source []byte) *reader {
	r := &reader{source: source, lines: indexLines(source), within: facts.Top, scope: &scope{}, interned: map[string]string{}}
	r.file = &facts.File{Language: lang.Name, Lines: int32(len(r.lines))}
	return r
}

// errorAt records that the text at offset could not be read.
func (r *reader) errorAt(offset int) {
	r.file.ErrorLines = append(r.file.ErrorLines, r.lines.at(int32(offset)))
}

func (r *reader) inComment(n syntax.Node) bool {
	return len(r.comments) > 0 && int32(n.Start()) < r.comments[len(r.comments)-1].End
}

func tooDeep(root syntax.Node) bool {
	var open []syntax.Node
	for n := range root.Preorder() {
		for len(open) > 0 && !open[len(open)-1].Contains(n) {
			open = open[:len(open)-1]
		}
		if open = append(open, n); len(open) > maxDepth {
			return true
		}
	}
	return false
}

// finish binds the names that were used, and returns the facts.
func (r *reader) finish() (*facts.File, error) {
	r.bindNames()
	readComments(r.file, r.source, r.lines, r.comments)
	slices.Sort(r.file.ErrorLines)
	r.file.ErrorLines = slices.Compact(r.file.ErrorLines)
	if r.tree != nil {
		r.file.UnreadWords = r.unreadWords()
		measure.Fill(r.file, r.tree, r.units)
	}
	return r.file, nil
}

// text returns a node's text. Equal names share their memory, and none keeps the source alive.
func (r *reader) text(n syntax.Node) string { return r.intern(n.Text()) }

func (r *reader) intern(text []byte) string {
	known, ok := r.interned[string(text)]
	if !ok {
		known = string(text)
		r.interned[known] = known
	}
	return known
}

func (r *reader) line(n syntax.Node) int32 { return r.lines.at(int32(n.Start())) }

func spanOf(n syntax.Node) facts.Span {
	return facts.Span{Start: int32(n.Start()), End: int32(n.End())}
}

// A declaration is the syntax of a symbol.
type declaration struct {
	kind   facts.Kind
	traits facts.Traits
	name   syntax.Node
	node   syntax.Node // where its signature starts
	outer  syntax.Node // node with its decorators or `export`, if it has any
	body   syntax.Node // where its signature ends, if it has one
}

// addSymbol records a symbol inside the one being read. It does not put the name in scope.
func (r *reader) addSymbol(d declaration) int32 {
	if !d.outer.Exists() {
		d.outer = d.node
	}
	s := facts.Symbol{Name: r.text(d.name), Kind: d.kind, Traits: d.traits, Span: spanOf(d.outer), Body: spanOf(d.body)}
	header := spanOf(d.node)
	if d.body.Exists() {
		header.End = max(header.Start, s.Body.Start)
	}
	s.Signature = r.signature(header)
	index := r.place(s, int32(d.name.Start()))
	if d.kind.IsFunction() && d.body.Exists() {
		r.units = append(r.units, measure.Unit{Symbol: index, Node: d.node, Body: d.body})
	}
	return index
}

// place records a symbol inside the one being read. It fills in its lines, and its doc and qualified name unless it has them.
func (r *reader) place(s facts.Symbol, nameAt int32) int32 {
	if s.Parent = r.within; s.Qualified == "" {
		s.Qualified = r.qualify(".", s.Name)
	}
	for s.Span.End > s.Span.Start && (r.source[s.Span.End-1] == '\n' || r.source[s.Span.End-1] == '\r') {
		s.Span.End--
	}
	s.StartLine, s.Line, s.EndLine = r.lines.at(s.Span.Start), r.lines.at(nameAt), r.lines.at(max(s.Span.End-1, s.Span.Start))
	if s.Doc == (facts.Span{}) {
		s.Doc = r.commentAbove(s.Span.Start)
	}
	r.file.Symbols = append(r.file.Symbols, s)
	return int32(len(r.file.Symbols) - 1)
}

// qualify puts the name of the symbol being read before name. Endless nesting does not make it endless.
func (r *reader) qualify(separator, name string) string {
	if r.within == facts.Top {
		return name
	}
	outer := r.symbol(r.within).Qualified
	if len(outer) > maxQualified {
		outer = "..."
	}
	return outer + separator + name
}

// symbol returns a pointer that holds until the next addSymbol.
func (r *reader) symbol(index int32) *facts.Symbol { return &r.file.Symbols[index] }

// inside makes a symbol the holder of whatever read adds.
func (r *reader) inside(symbol int32, read func()) {
	outer := r.within
	r.within = symbol
	read()
	r.within = outer
}

// signature is a header on one line, without its comments.
func (r *reader) signature(header facts.Span) string {
	var text []byte
	at := header.Start
	for _, comment := range r.comments[r.firstCommentFrom(at):] {
		if comment.End > header.End || len(text) > 4*maxSignature {
			break
		}
		text, at = append(text, r.source[at:min(comment.Start, at+8*maxSignature)]...), comment.End
	}
	return oneLine(append(text, r.source[at:min(header.End, at+8*maxSignature)]...), maxSignature)
}

// oneLine folds text into a line of at most limit bytes, and marks a cut.
func oneLine(text []byte, limit int) string {
	var line []byte
	for word := range bytes.FieldsSeq(text) {
		if closes := word[0] == ')' || word[0] == ']'; closes {
			line = bytes.TrimSuffix(line, []byte(","))
		} else if len(line) > 0 && line[len(line)-1] != '(' && line[len(line)-1] != '[' {
			line = append(line, ' ')
		}
		if line = append(line, word...); len(line) > limit {
			for limit > 0 && !utf8.RuneStart(line[limit]) {
				limit--
			}
			return string(line[:limit]) + "..."
		}
	}
	return string(bytes.TrimSuffix(line, []byte(":")))
}

func (r *reader) firstCommentFrom(offset int32) int {
	i, _ := slices.BinarySearchFunc(r.comments, offset, func(c facts.Span, offset int32) int { return int(c.Start - offset) })
	return i
}

// commentAbove is the block of whole-line comments that ends on the line before offset.
func (r *reader) commentAbove(offset int32) (doc facts.Span) {
	if !r.startsLine(offset) {
		return doc
	}
	line := r.lines.at(offset)
	for i := r.firstCommentFrom(offset) - 1; i >= 0; i-- {
		comment := r.comments[i]
		comment.End = comment.Start + int32(len(bytes.TrimRight(comment.In(r.source), "\r\n")))
		if r.lines.at(comment.End-1) != line-1 || !r.startsLine(comment.Start) || bytes.HasPrefix(comment.In(r.source), []byte("#!")) {
			break
		}
		doc.Start, doc.End, line = comment.Start, max(doc.End, comment.End), r.lines.at(comment.Start)
	}
	return doc
}

func (r *reader) startsLine(offset int32) bool {
	for offset > 0 && (r.source[offset-1] == ' ' || r.source[offset-1] == '\t') {
		offset--
	}
	return offset == 0 || r.source[offset-1] == '\n'
}

// addImport records an import, and a reference at the node that names what it takes. It does not put the alias in scope.
func (r *reader) addImport(imported facts.Import, name syntax.Node) facts.Value {
	imported.Within = r.within
	if imported.Line == 0 {
		imported.Line = r.line(name)
	}
	value := facts.Value{Form: facts.OfImport, Index: int32(len(r.file.Imports))}
	r.file.Imports = append(r.file.Imports, imported)
	if imported.Name != "" && imported.Name != "*" && name.Exists() {
		r.addRef(facts.Ref{Name: r.text(name), Role: facts.Imports, From: value}, int32(name.Start()), nil)
	}
	return value
}

// lineIndex holds the offset at which each line starts.
type lineIndex []int32

func indexLines(source []byte) lineIndex {
	starts, at := make(lineIndex, 0, len(source)/32), int32(0)
	for line := range bytes.Lines(source) {
		starts, at = append(starts, at), at+int32(len(line))
	}
	return starts
}

// at returns the line that holds offset.
func (l lineIndex) at(offset int32) int32 {
	after, _ := slices.BinarySearch(l, offset+1)
	return int32(max(after, 1))
}
