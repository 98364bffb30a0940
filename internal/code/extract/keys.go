package extract

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"strings"
	"unicode/utf8"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

const (
	maxKeys        = 2000 // of one file; the deepest go first
	maxKeyDepth    = 32
	maxKeyName     = 200
	maxElements    = 5000 // of one collection that are looked at
	maxPreview     = 80
	maxKeySummary  = 40
	keysUniform    = "uniform"
	keysMixed      = "mixed"
	keysUnverified = "unverified"
)

// A datum is one value of a data file, whatever its format.
type datum struct {
	name    string // "" for an array's element
	kind    facts.Kind
	span    facts.Span // with its key
	text    string     // a scalar's
	members []*datum
	count   int32 // of members, also those that are not kept
}

func (d *datum) add(member *datum) {
	if d.count++; d.kind != facts.Array || d.count <= maxElements {
		d.members = append(d.members, member)
	}
}

// outline is equal for values of one kind with the same keys.
func (d *datum) outline() (kind facts.Kind, keys uint32) {
	seen := ""
	for _, member := range d.members {
		if member.name != seen { // an XML element may repeat
			keys, seen = keys+crc32.ChecksumIEEE([]byte(member.name)), member.name
		}
	}
	return d.kind, keys
}

func uniformityOf(elements []*datum, count int) string {
	if count > maxElements {
		return keysUnverified
	} else if len(elements) == 0 {
		return ""
	}
	kind, keys := elements[0].outline()
	for _, element := range elements[1:] {
		if otherKind, otherKeys := element.outline(); otherKind != kind || otherKeys != keys {
			return keysMixed
		}
	}
	return keysUniform
}

// A keyPath stands for all the values that one path leads to.
type keyPath struct {
	step     string // what it adds to its parent's path: .a, [].a, /child or @attr
	values   []*datum
	repeated bool // it is inside a collection
	below    []*keyPath
	holder   *datum // of its last value
	twins    bool   // one holder has several of its values
}

// branch finds the paths one step below.
func (k *keyPath) branch() {
	type step struct{ lead, name string }
	var byStep map[step]*keyPath
	var gather func(d *datum, lead string)
	gather = func(d *datum, lead string) {
		if d.kind == facts.Array {
			lead += "[]"
			for _, element := range d.members {
				gather(element, lead)
			}
			return
		}
		for _, member := range d.members {
			separator := "."
			switch member.kind {
			case facts.Element:
				separator = "/"
			case facts.Attribute:
				separator = "@"
			}
			if byStep == nil {
				byStep = map[step]*keyPath{}
			}
			key := step{lead + separator, member.name}
			next := byStep[key]
			if next == nil {
				next = &keyPath{step: key.lead + clipped(member.name, maxKeyName), repeated: k.repeated || lead != "" || k.isRepeatedElement()}
				byStep[key], k.below = next, append(k.below, next)
			}
			next.values, next.twins, next.holder = append(next.values, member), next.twins || next.holder == d, d
		}
	}
	for _, value := range k.values {
		gather(value, "")
	}
}

func (k *keyPath) isRepeatedElement() bool {
	return k.twins && k.values[0].kind == facts.Element
}

// finishKeys makes a symbol of each path into the documents of a file, and returns the facts.
func (r *reader) finishKeys(documents ...*datum) (*facts.File, error) {
	root := &datum{kind: facts.Object}
	for i, document := range documents {
		switch {
		case len(documents) > 1:
			document.name = fmt.Sprintf("[%d]", i)
			root.add(document)
		case document.kind == facts.Array:
			root.add(document)
		default:
			root = document
		}
	}
	top, room := &keyPath{values: []*datum{root}}, maxKeys
	for level := []*keyPath{top}; len(level) > 0; {
		var next []*keyPath
		for _, k := range level {
			k.branch()
			next = append(next, k.below...)
			kept := min(len(k.below), room)
			r.file.Omitted += int32(len(k.below) - kept)
			k.below, room = k.below[:kept], room-kept
		}
		level = next
	}
	r.file.Symbols = make([]facts.Symbol, 0, maxKeys-room)
	for _, k := range top.below {
		r.placeKey(k, k.step[1:])
	}
	return r.finish()
}

func (r *reader) placeKey(k *keyPath, path string) {
	first := k.values[0]
	s := facts.Symbol{
		Name: strings.Clone(clipped(first.name, maxKeyName)), Qualified: cmp.Or(path, "[]"), Kind: first.kind, Span: first.span,
		Shape: &facts.Shape{Children: first.count},
	}
	s.Name = cmp.Or(s.Name, s.Qualified)
	switch {
	case first.kind == facts.Array:
		s.Shape.Uniformity = uniformityOf(first.members, int(first.count))
	case k.isRepeatedElement():
		s.Shape.Children, s.Shape.Uniformity = int32(len(k.values)), uniformityOf(k.values, len(k.values))
		if !k.repeated {
			s.Span.End = k.values[len(k.values)-1].span.End
		}
	case len(k.values) > 1:
		s.Shape.Children = max(first.count, int32(len(k.below)))
	case !k.repeated:
		s.Shape.Preview = clipped(strings.Join(strings.Fields(clipped(first.text, 4*maxPreview)), " "), maxPreview)
	}
	s.Shape.Preview = strings.Clone(s.Shape.Preview)
	s.Signature = s.Qualified + ": " + cmp.Or(clipped(s.Shape.Preview, maxKeySummary), string(s.Kind))
	r.inside(r.place(s, s.Span.Start), func() {
		for _, next := range k.below {
			r.placeKey(next, path+next.step)
		}
	})
}

// clipped cuts text to a number of characters, the mark of the cut included.
func clipped(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	count, cut := 0, 0
	for at := range text {
		if count++; count == limit-2 {
			cut = at
		} else if count > limit {
			return text[:cut] + "..."
		}
	}
	return text
}

// previewOf is as much of a value's text as a preview can need.
func previewOf(text []byte) string {
	return string(text[:min(len(text), utf8.UTFMax*(maxPreview+1))])
}

// trimmed is a span without the white space at its ends.
func (r *reader) trimmed(span facts.Span) facts.Span {
	span.Start = span.End - int32(len(bytes.TrimLeft(span.In(r.source), " \t\r\n")))
	span.End = span.Start + int32(len(bytes.TrimRight(span.In(r.source), " \t\r\n")))
	return span
}

func between(start, end int) facts.Span { return facts.Span{Start: int32(start), End: int32(end)} }

// lineEnd is the offset of the line break that follows at, or of the end of the text.
func lineEnd(source []byte, at int) int {
	if length := bytes.IndexByte(source[at:], '\n'); length >= 0 {
		return at + length
	}
	return len(source)
}
