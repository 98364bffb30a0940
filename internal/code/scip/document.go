package scip

import (
	"maps"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/facts/wire"
)

// Content is one version of a file. Without an ID it is one that is no longer known.
type Content struct{ Path, ID string }

// Document is what an index says of one content.
type Document struct {
	Content
	Language string
	// Needs lists the contents that hold the definitions and the modules which it refers to.
	Needs []Content

	body func() (string, error)
}

// A body is the part of a Document that is read only to make its file's facts.
type body struct {
	meanings    [][]facts.Place
	uses        []use        // by position
	definitions []definition // by position
}

type use struct {
	line, column, length int32
	meaning              int32 // as in facts.Compiled.Refs
	isMinor              bool
}

type definition struct {
	use                // its meaning is what it implements
	name, qualified    string
	kind               facts.Kind
	firstLine, endLine int32
}

func (u *use) code(c *wire.Coder) {
	for _, number := range []*int32{&u.line, &u.column, &u.length, &u.meaning} {
		wire.Int(c, number)
	}
	c.Bool(&u.isMinor)
}

func (b *body) code(c *wire.Coder) {
	facts.CodeMeanings(c, &b.meanings, c.String)
	for i := range wire.Slice(c, &b.uses) {
		b.uses[i].code(c)
	}
	for i := range wire.Slice(c, &b.definitions) {
		d := &b.definitions[i]
		d.code(c)
		c.String(&d.qualified)
		c.Suffix(&d.name, d.qualified)
		c.String((*string)(&d.kind))
		wire.Int(c, &d.firstLine)
		wire.Int(c, &d.endLine)
	}
}

// documents ties each mention to its definitions, now that all are known.
func (r *reader) documents() (documents []Document) {
	paths := slices.Sorted(maps.Keys(r.drafts))
	for _, name := range paths {
		d := r.drafts[name]
		if d.ID == "" {
			d.spoil()
		}
		for _, s := range d.defined {
			if s.isModule {
				s.homes = append(s.homes, d.Content)
			}
		}
		for _, m := range d.mentions {
			if m.defines {
				m.symbol.places = append(m.symbol.places, facts.Place{Path: name, ID: d.ID, Name: m.symbol.name, Line: m.line, Column: m.column})
			}
		}
	}
	for _, name := range paths {
		documents = append(documents, r.drafts[name].finish())
	}
	return documents
}

// lost is the definition of a symbol whose file no longer has the text that was indexed.
var lost = facts.Place{}

func (d *draft) finish() Document {
	var b body
	needs, numbers := map[Content]bool{}, map[*symbol]int32{}
	need := func(content Content) {
		if !needs[content] && content != d.Content {
			needs[content], d.Needs = true, append(d.Needs, content)
		}
	}
	for _, module := range d.modules { // it may only pass names on
		for _, home := range module.homes {
			need(home)
		}
	}
	meaningOf := func(symbols ...*symbol) int32 {
		if len(symbols) == 1 && numbers[symbols[0]] > 0 {
			return numbers[symbols[0]]
		}
		var places []facts.Place
		for _, s := range symbols {
			if places = append(places, s.places...); s.isStale {
				places = append(places, lost)
			}
		}
		for _, p := range places {
			need(Content{p.Path, p.ID})
		}
		if b.meanings = append(b.meanings, places); len(symbols) == 1 {
			numbers[symbols[0]] = int32(len(b.meanings))
		}
		return int32(len(b.meanings))
	}
	for rest := d.mentions; len(rest) > 0; {
		here, named := use{line: rest[0].line, column: rest[0].column, length: rest[0].length, isMinor: true}, []*symbol(nil)
		for at := rest[0]; len(rest) > 0 && byPosition(at, rest[0]) == 0; rest = rest[1:] {
			switch m, s := rest[0], rest[0].symbol; {
			case m.defines:
				made := definition{use{m.line, m.column, m.length, 0, s.isMinor}, s.name, s.qualified, s.kind, m.first, m.last}
				if len(s.implements) > 0 {
					made.meaning = meaningOf(s.implements...)
				}
				b.definitions = append(b.definitions, made)
			case !s.isLocal || len(s.places) > 0: // an indexer may call local whatever it cannot resolve
				named, here.isMinor = append(named, s), here.isMinor && s.isMinor
			}
		}
		if len(named) > 0 {
			here.meaning = meaningOf(named...)
			b.uses = append(b.uses, here)
		}
	}
	encoded := wire.Encode(0, b.code)
	d.body, d.mentions = func() (string, error) { return encoded, nil }, nil
	return d.Document
}
