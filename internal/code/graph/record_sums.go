package graph

import (
	"encoding/binary"
	"path"

	"github.com/cespare/xxhash/v2"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// A summer hashes what other files' bindings can depend on. It takes names as they resolve and leaves out
// positions, so a sum changes when an edit anywhere changes a meaning, and not when code moves.
type summer struct {
	w    *walk
	text []byte
}

// The bounds on how many variables, results and unnamed types a sum looks through, and on the bytes that it gathers.
const (
	followed   = 6
	longestSum = 16 << 10
)

func (g *Graph) summer() *summer { return &summer{w: g.walk(), text: make([]byte, 0, 256)} }

func (m *summer) sum() uint32 { return uint32(xxhash.Sum64(m.text)) }

func (m *summer) words(words ...string) {
	for _, word := range words {
		m.text = append(append(m.text, word...), 0)
	}
}

func (m *summer) number(n int) { m.text = binary.AppendVarint(m.text, int64(n)) }

func (m *summer) flags(flags ...bool) {
	for _, flag := range flags {
		if m.text = append(m.text, 0); flag {
			m.text = append(m.text, 1)
		}
	}
}

// target does not tell Missing from Unknown, and no record does: proof of absence can lie in any file's text.
func (m *summer) target(t Target, depth int) {
	if m.number(int(t.depth)); t.exists() {
		m.number(int(t.Status))
	}
	if m.flags(t.Instance, t.super, t.inferred && t.exists()); t.Module != nil {
		if m.words(t.Module.Name); len(t.Module.Files) == 1 && path.Ext(t.Module.Files[0].Path) != ".go" { // a stub and its module share a name
			m.words(t.Module.Files[0].Path)
		}
	}
	for _, s := range t.Meanings() {
		if m.words(s.File.Path); !s.IsTop() {
			m.words(m.w.g.numberedNames(s.File)[s.Index])
		}
	}
	if depth == 0 && t.Status == Found { // however long the chain is, this is where it ends
		m.target(m.w.held(t), -1)
		m.target(m.w.result(t), -1)
	}
	if depth <= 0 || len(m.text) > longestSum {
		return
	}
	for _, s := range t.Symbols {
		if !s.Facts().Kind.IsType() { // a change to a type has every file bound again
			m.declaration(s, depth-1)
		}
	}
	if t.unnamed != nil {
		m.number(int(t.unnamed.form))
		for i := range t.unnamed.count() {
			m.target(m.w.part(t.unnamed, i), depth-1)
		}
	}
}

func (m *summer) declaration(s Symbol, depth int) {
	d := s.Facts()
	m.words(string(d.Kind), d.Qualified)
	m.number(int(d.Traits))
	m.target(m.w.value(s.File, d.Type), depth)
	m.target(m.w.value(s.File, d.Call), depth)
	m.target(m.w.value(s.File, d.Owner), 0)
	if d.Kind.IsType() {
		for _, base := range m.w.bases(s) {
			m.target(m.w.held(base), 0)
		}
		return
	}
	if !d.Kind.IsData() || checksArguments(s.File) { // a constant's signature has its value
		m.words(d.Signature)
	}
	for _, parameter := range d.Params {
		m.words(parameter.Name)
		m.number(int(parameter.Traits))
	}
}

func (g *Graph) declarationSum(s Symbol) uint32 {
	m, d := g.summer(), s.Facts()
	m.declaration(s, followed)
	if d.Parent != facts.Top {
		m.words(string(s.Parent().Facts().Kind))
		return m.sum()
	}
	for _, imported := range s.File.Facts().Imports { // whichever comes later may hide the other
		if imported.Alias == d.Name || imported.Name == "*" {
			m.flags(imported.Line < d.Line)
		}
	}
	return m.sum()
}

// headerSum covers what a file does to names that it does not spell.
func (g *Graph) headerSum(f *index.File) uint32 {
	m, file := g.summer(), f.Facts()
	m.words(f.Language.Name, file.Package, file.Constraint)
	m.number(int(file.Traits))
	m.flags(len(file.Exports) > 0, f.Language.Family == "script" && isScriptModule(f))
	for _, export := range file.Exports {
		if export.Name == "*" {
			m.words(export.Name)
		}
	}
	for i, imported := range file.Imports {
		if imported.Name == "*" {
			m.number(int(imported.Traits))
			m.target(m.w.imported(f, int32(i)), 0)
		}
	}
	return m.sum()
}

func (g *Graph) offersOf(f *index.File) (offers []offer) {
	if f.Language.Family == "go" { // its imports are each file's own
		return nil
	}
	file, stars := f.Facts(), 0
	for i, imported := range file.Imports {
		if imported.Name == "*" {
			stars++
			continue
		}
		m := g.summer()
		m.words(imported.Module, imported.Name)
		m.number(int(imported.Traits))
		m.number(stars)
		m.flags(imported.Within == facts.Top)
		m.target(m.w.imported(f, int32(i)), followed)
		offers = append(offers, offer{imported.Alias, m.sum()})
	}
	for _, word := range file.UnreadWords {
		offers = append(offers, offer{name: word})
	}
	for _, export := range file.Exports {
		m := g.summer()
		m.target(m.w.value(f, export.Value), followed)
		offers = append(offers, offer{export.Name, m.sum()})
	}
	return offers
}
