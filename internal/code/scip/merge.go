package scip

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/facts/wire"
)

// A merging adds a document to the facts of the text that it was made from.
type merging struct {
	*facts.File
	body
	source []byte
	starts []int32 // of each line, and then the text's end
}

// AddTo gives a file's facts the compiler's bindings, and the references that our reader does not see.
// Without a grammar the facts are empty, and get their symbols too. A damaged document adds nothing.
func (d *Document) AddTo(file *facts.File, source []byte, hasGrammar bool) {
	m := merging{File: file, source: source, starts: []int32{0}}
	if data, err := d.body(); err != nil || wire.Decode(data, 0, m.code) != nil {
		return
	}
	for line := range bytes.Lines(source) {
		m.starts = append(m.starts, m.starts[len(m.starts)-1]+int32(len(line)))
	}
	if !hasGrammar {
		m.declare()
	}
	m.Compiled = &facts.Compiled{Own: int32(len(m.Refs)), Meanings: m.meanings, Refs: make([]int32, len(m.Refs))}
	m.addUses(m.addDefinitions())
}

func (m *merging) offset(u use) int32 { return m.starts[u.line-1] + u.column }

func (m *merging) text(u use) string { return string(m.source[m.offset(u):][:u.length]) }

type nameOnLine struct {
	name string
	line int32
}

// addDefinitions pairs the definitions with our symbols, and returns the symbols that are left over.
func (m *merging) addDefinitions() (unclaimed map[nameOnLine][]int32) {
	unclaimed = map[nameOnLine][]int32{}
	for i, s := range m.Symbols {
		key := nameOnLine{s.Name, s.Line}
		unclaimed[key] = append(unclaimed[key], int32(i))
	}
	for _, minor := range []bool{false, true} { // a parameter may have its function's name
		for _, d := range m.definitions {
			key := nameOnLine{m.text(d.use), d.line}
			if d.isMinor == minor && len(unclaimed[key]) > 0 {
				m.Compiled.Definitions = append(m.Compiled.Definitions, facts.Definition{Line: d.line, Column: d.column, Symbol: unclaimed[key][0], Implements: d.meaning})
				unclaimed[key] = unclaimed[key][1:]
			}
		}
	}
	slices.SortStableFunc(m.Compiled.Definitions, func(a, b facts.Definition) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return unclaimed
}

func (m *merging) addUses(unclaimed map[nameOnLine][]int32) {
	own, importLines := map[[2]int32][]int{}, map[int32]bool{}
	for i, ref := range m.Refs {
		own[[2]int32{ref.Line, ref.Column}] = append(own[[2]int32{ref.Line, ref.Column}], i)
		importLines[ref.Line] = importLines[ref.Line] || ref.Role == facts.Imports
	}
	for _, imported := range m.Imports {
		importLines[imported.Line] = true
	}
	holderAt := m.holders()
	for _, u := range m.uses {
		refs := own[[2]int32{u.line, u.column}]
		for _, i := range refs {
			m.Compiled.Refs[i] = u.meaning
		}
		// Some indexers take a second definition of a name for a reference to the first.
		if key := (nameOnLine{m.text(u), u.line}); len(unclaimed[key]) > 0 {
			unclaimed[key] = unclaimed[key][1:]
		} else if len(refs) == 0 && len(m.meanings[u.meaning-1]) > 0 && (!u.isMinor || m.isSelected(u)) {
			ref := facts.Ref{Name: key.name, Line: u.line, Column: u.column, Within: holderAt(m.offset(u)), Traits: facts.Member | facts.Spread}
			if importLines[u.line] {
				ref.Role = facts.Imports
			} else if bytes.HasPrefix(m.source[m.offset(u)+u.length:], []byte("(")) {
				ref.Role = facts.Calls
			}
			m.Refs, m.Compiled.Refs = append(m.Refs, ref), append(m.Compiled.Refs, u.meaning)
		}
	}
}

// isSelected reports whether a use follows a dot, as that of a parameter which also declares a field does.
func (m *merging) isSelected(u use) bool {
	return m.offset(u) > 0 && m.source[m.offset(u)-1] == '.'
}

// holders returns a function that gives the innermost symbol around an offset. The offsets must not fall.
func (m *merging) holders() func(offset int32) int32 {
	next, holder := int32(0), int32(facts.Top)
	return func(offset int32) int32 {
		for ; int(next) < len(m.Symbols) && m.Symbols[next].Span.Start <= offset; next++ {
			if !m.Symbols[next].Traits.Has(facts.Assigned) {
				holder = next
			}
		}
		for holder != facts.Top && m.Symbols[holder].Span.End <= offset {
			holder = m.Symbols[holder].Parent
		}
		return holder
	}
}

// longestSignature keeps a file of one line from being copied for each of its symbols.
const longestSignature = 300

// declare makes symbols of the definitions. One whose extent the index does not give ends where the next outside it begins.
func (m *merging) declare() {
	m.Lines = int32(len(m.starts) - 1)
	definitions := slices.DeleteFunc(slices.Clone(m.definitions), func(d definition) bool { return d.isMinor })
	parent := int32(facts.Top)
	for i, d := range definitions {
		isInside := func(holder string, d definition) bool { return strings.HasPrefix(d.qualified, holder+".") }
		for parent != facts.Top && (!isInside(m.Symbols[parent].Qualified, d) || d.line > m.Symbols[parent].EndLine) {
			parent = m.Symbols[parent].Parent
		}
		first, last := min(d.line, cmp.Or(max(d.firstLine, 0), d.line)), d.endLine
		if last == 0 && !d.kind.IsData() {
			last = m.Lines
			if next := slices.IndexFunc(definitions[i+1:], func(other definition) bool { return !isInside(d.qualified, other) }); next >= 0 {
				last = definitions[i+1+next].line - 1
			}
		}
		last = min(max(last, d.line), m.Lines)
		line := m.source[m.starts[d.line-1]:m.starts[d.line]]
		m.Symbols = append(m.Symbols, facts.Symbol{
			Name: m.text(d.use), Qualified: d.qualified, Kind: d.kind, Traits: facts.Exported, Parent: parent,
			Span: facts.Span{Start: m.starts[first-1], End: m.starts[last]}, StartLine: first, Line: d.line, EndLine: last,
			Signature: strings.ToValidUTF8(string(bytes.TrimSpace(line[:min(len(line), longestSignature)])), ""),
		})
		parent = int32(i)
	}
}
