package facts

import (
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts/wire"
)

// Compiled is what a compiler's index says of the very text that a File describes.
type Compiled struct {
	// Own counts the references that our reader found. Those after them are known only to the compiler.
	Own int32
	// Meanings has the definitions of each thing that the file names. One from outside the index has none.
	Meanings [][]Place
	// Refs has, for each reference, one more than the index of its meaning, or 0 if the compiler says nothing.
	Refs        []int32
	Definitions []Definition // of the file's symbols, by position
}

// Place is where a name is defined, in one content of a file.
type Place struct {
	Path, ID     string // ID is git's name for the bytes
	Name         string
	Line, Column int32 // as in Ref
}

// Definition ties a Place to one of the file's symbols.
type Definition struct {
	Line, Column, Symbol int32
	Implements           int32 // as in Compiled.Refs
}

// Means reports whether the compiler binds a reference to something of that name. A nil Compiled binds nothing.
func (c *Compiled) Means(ref int, name string) bool {
	return c != nil && c.Refs[ref] > 0 && slices.ContainsFunc(c.Meanings[c.Refs[ref]-1], func(p Place) bool { return p.Name == name })
}

// CodeMeanings codes lists of places, with text for their strings.
func CodeMeanings(c *wire.Coder, meanings *[][]Place, text func(*string)) {
	for i := range wire.Slice(c, meanings) {
		for j := range wire.Slice(c, &(*meanings)[i]) {
			p := &(*meanings)[i][j]
			text(&p.Path)
			text(&p.ID)
			text(&p.Name)
			wire.Int(c, &p.Line)
			wire.Int(c, &p.Column)
		}
	}
}

func (c *codec) compiled(at **Compiled) {
	has := *at != nil
	if c.Bool(&has); !has {
		return
	} else if c.Reading() {
		*at = new(Compiled)
	}
	known := *at
	c.ints(&known.Own)
	CodeMeanings(c.Coder, &known.Meanings, c.text)
	for i := range wire.Slice(c.Coder, &known.Refs) {
		c.ints(&known.Refs[i])
	}
	for i := range wire.Slice(c.Coder, &known.Definitions) {
		d := &known.Definitions[i]
		c.ints(&d.Line, &d.Column, &d.Symbol, &d.Implements)
	}
}
