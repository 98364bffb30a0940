package facts

import "github.com/patchwinnow/winnow/internal/code/facts/wire"

// Encode returns the facts in binary form. The seal says whose they are: Decode needs the same.
func Encode(f *File, seal uint64) string {
	return wire.Encode(seal, func(c *wire.Coder) {
		(&codec{Coder: c, numbers: make(map[string]uint32, 3*len(f.Symbols)+len(f.Refs)/4)}).file(f)
	})
}

// Decode undoes Encode, or returns wire.ErrDamaged.
func Decode(data string, seal uint64) (*File, error) {
	f := new(File)
	err := wire.Decode(data, seal, func(c *wire.Coder) {
		(&codec{Coder: c, texts: make([]string, empty+1, 8+len(data)/48)}).file(f)
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// empty is the number of the empty string.
const empty = 1

// codec spells out a string at its first use, after a zero, and gives its number from then on.
type codec struct {
	*wire.Coder
	numbers map[string]uint32 // when writing
	texts   []string          // when reading
}

func (c *codec) text(text *string) {
	var number uint32
	if !c.Reading() {
		if number = empty; *text != "" {
			number = c.numbers[*text]
		}
		if wire.Uint(c.Coder, &number); number == 0 {
			c.numbers[*text] = empty + 1 + uint32(len(c.numbers))
			c.String(text)
		}
		return
	}
	switch wire.Uint(c.Coder, &number); {
	case number == 0:
		c.String(text)
		c.texts = append(c.texts, *text)
	case int(number) < len(c.texts):
		*text = c.texts[number]
	default:
		c.Fail()
	}
}

func (c *codec) ints(values ...*int32) {
	for _, value := range values {
		wire.Int(c.Coder, value)
	}
}

func (c *codec) value(v *Value) {
	wire.Uint(c.Coder, &v.Form)
	wire.Uint(c.Coder, &v.Position)
	wire.Int(c.Coder, &v.Depth)
	wire.Int(c.Coder, &v.Index)
}

func (c *codec) file(f *File) {
	c.text(&f.Language)
	c.text(&f.Package)
	c.text(&f.Constraint)
	c.ints(&f.Lines, &f.SourceLines, &f.Doc.Start, &f.Doc.End, &f.Omitted)
	wire.Uint(c.Coder, &f.Traits)
	for i := range wire.Slice(c.Coder, &f.Symbols) {
		c.symbol(&f.Symbols[i])
	}
	for i := range wire.Slice(c.Coder, &f.Imports) {
		c.imported(&f.Imports[i])
	}
	for i := range wire.Slice(c.Coder, &f.Exports) {
		export := &f.Exports[i]
		c.text(&export.Name)
		c.value(&export.Value)
		c.ints(&export.Line)
	}
	for i := range wire.Slice(c.Coder, &f.Refs) {
		c.ref(&f.Refs[i])
	}
	for i := range wire.Slice(c.Coder, &f.Compounds) {
		for j := range wire.Slice(c.Coder, &f.Compounds[i]) {
			c.value(&f.Compounds[i][j])
		}
	}
	for i := range wire.Slice(c.Coder, &f.Blocks) {
		block := &f.Blocks[i]
		wire.Uint(c.Coder, &block.Key)
		c.ints(&block.Line, &block.EndLine, &block.Tokens, &block.SourceLines)
	}
	for i := range wire.Slice(c.Coder, &f.Notes) {
		note := &f.Notes[i]
		c.text(&note.Tag)
		c.text(&note.Text)
		c.ints(&note.Line)
	}
	for i := range wire.Slice(c.Coder, &f.ErrorLines) {
		c.ints(&f.ErrorLines[i])
	}
	for i := range wire.Slice(c.Coder, &f.UnreadWords) {
		c.text(&f.UnreadWords[i])
	}
	c.compiled(&f.Compiled)
}

func (c *codec) symbol(s *Symbol) {
	c.text(&s.Name)
	c.text(&s.Qualified)
	c.text((*string)(&s.Kind))
	c.text(&s.Signature)
	wire.Uint(c.Coder, &s.Traits)
	c.ints(&s.Parent, &s.StartLine, &s.Line, &s.EndLine)
	c.ints(&s.Span.Start, &s.Span.End, &s.Body.Start, &s.Body.End, &s.Doc.Start, &s.Doc.End)
	c.value(&s.Owner)
	c.value(&s.Type)
	c.value(&s.Call)
	for i := range wire.Slice(c.Coder, &s.Params) {
		c.text(&s.Params[i].Name)
		wire.Uint(c.Coder, &s.Params[i].Traits)
	}
	c.ints(&s.Measure.Complexity, &s.Measure.SourceLines, &s.Measure.Tokens)
	wire.Uint(c.Coder, &s.Measure.BodyKey)

	shaped := s.Shape != nil
	if c.Bool(&shaped); !shaped {
		return
	}
	if c.Reading() {
		s.Shape = new(Shape)
	}
	c.text(&s.Shape.Preview)
	c.text(&s.Shape.Uniformity)
	c.ints(&s.Shape.Children, &s.Shape.Level)
}

func (c *codec) imported(i *Import) {
	c.text(&i.Module)
	c.text(&i.Name)
	c.text(&i.Alias)
	c.text(&i.Form)
	c.ints(&i.Line, &i.Within)
	wire.Uint(c.Coder, &i.Traits)
}

func (c *codec) ref(r *Ref) {
	c.text(&r.Name)
	c.text(&r.Keywords)
	c.ints(&r.Line, &r.Column, &r.Within, &r.Args)
	wire.Uint(c.Coder, &r.Role)
	wire.Uint(c.Coder, &r.Traits)
	c.value(&r.From)
}
