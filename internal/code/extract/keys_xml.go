package extract

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

type xmlReader struct {
	*reader
	open    []*datum // the document, and the elements that have yet to end
	tooDeep int      // open elements below the last of those
}

func readXML(lang *Language, source []byte) (*facts.File, error) {
	root := &datum{kind: facts.Object}
	x := &xmlReader{reader: newTextReader(lang, source), open: []*datum{root}}
	for at := 0; at < len(source); {
		at = x.readFrom(at)
	}
	x.closeFrom(1, len(source))
	if len(x.open) > 1 {
		x.errorAt(len(source))
	}
	return x.finishKeys(root)
}

// readFrom reads up to the end or an error, and returns where to go on.
func (x *xmlReader) readFrom(base int) int {
	decoder := xml.NewDecoder(bytes.NewReader(x.source[base:]))
	decoder.Strict = false                                                                         // a DTD's entities are unknown
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil } // it is decoded already
	for {
		start := base + int(decoder.InputOffset())
		token, err := decoder.RawToken()
		end := base + int(decoder.InputOffset())
		if errors.Is(err, io.EOF) {
			return len(x.source)
		} else if err != nil {
			x.errorAt(start)
			return max(end, start+1)
		}
		switch token := token.(type) {
		case xml.StartElement:
			x.startElement(token, between(start, end))
		case xml.EndElement:
			x.endElement(xmlName(token.Name), end)
		case xml.Comment:
			x.comments = append(x.comments, between(start, end))
		case xml.CharData:
			if inner, text := x.open[len(x.open)-1], bytes.TrimSpace(token); inner.text == "" && x.tooDeep == 0 {
				inner.text = previewOf(text)
			}
		}
	}
}

func (x *xmlReader) startElement(token xml.StartElement, tag facts.Span) {
	if len(x.open) > maxKeyDepth {
		x.tooDeep++
		x.file.Omitted++
		return
	}
	element := &datum{name: xmlName(token.Name), kind: facts.Element, span: tag}
	for _, attribute := range token.Attr {
		element.add(&datum{name: xmlName(attribute.Name), kind: facts.Attribute, span: tag, text: strconv.Quote(clipped(attribute.Value, maxPreview))})
	}
	x.open[len(x.open)-1].add(element)
	x.open = append(x.open, element)
}

func (x *xmlReader) endElement(name string, end int) {
	if x.tooDeep > 0 {
		x.tooDeep--
		return
	}
	for depth, element := range slices.Backward(x.open) {
		if depth > 0 && element.name == name {
			if depth < len(x.open)-1 {
				x.errorAt(end - 1)
			}
			x.closeFrom(depth, end)
			x.open = x.open[:depth]
			return
		}
	}
	x.errorAt(end - 1)
}

func (x *xmlReader) closeFrom(depth, end int) {
	for _, element := range x.open[depth:] {
		element.span.End = int32(end)
	}
}

func xmlName(name xml.Name) string { return strings.TrimPrefix(name.Space+":"+name.Local, ":") }
