package extract

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// yamlReader works out the offsets that the YAML library does not give: it knows only where a node starts, in characters.
type yamlReader struct {
	*reader
	text   []byte // the source, perhaps with its errors blanked out
	starts []int  // of lines, as YAML counts them

	line, column, offset int // the last place looked up; the next is near it
}

func readYAML(lang *Language, source []byte) (*facts.File, error) {
	y := &yamlReader{reader: newTextReader(lang, source), text: source}
	nodes, err := decodeYAML(source)
	if err != nil {
		y.repair()
		if nodes, err = decodeYAML(y.text); err != nil || len(y.file.ErrorLines) == 0 {
			y.errorAt(len(source))
		}
	}
	y.scanLines()
	var documents []*datum
	for i, node := range nodes {
		end := len(source)
		if i+1 < len(nodes) {
			end = y.start(nodes[i+1])
		}
		if root := node.Content[0]; root.Kind != yaml.ScalarNode || root.Value != "" {
			documents = append(documents, y.value(root, y.upTo(y.start(root), end, 0), 0))
		}
	}
	return y.finishKeys(documents...)
}

// decodeYAML returns the documents before the first error. Aliases are not expanded.
func decodeYAML(text []byte) (documents []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return documents, err
		}
		if len(document.Content) > 0 {
			documents = append(documents, &document)
		}
	}
}

func (y *yamlReader) scanLines() {
	y.starts = append(make([]int, 0, len(y.lines)+1), 0)
	for at := 0; at < len(y.text); {
		char, size := rune(y.text[at]), 1
		if char >= utf8.RuneSelf {
			char, size = utf8.DecodeRune(y.text[at:])
		}
		at += size
		if char == '\n' || char == '\u0085' || char == '\u2028' || char == '\u2029' || char == '\r' && !bytes.HasPrefix(y.text[at:], []byte("\n")) {
			y.starts = append(y.starts, at)
		}
	}
	for _, start := range y.lines {
		if line := y.trimmed(between(int(start), lineEnd(y.source, int(start)))); line.End > line.Start && y.source[line.Start] == '#' {
			y.comments = append(y.comments, line)
		}
	}
}

func (y *yamlReader) start(n *yaml.Node) int {
	if n.Line < 1 || n.Line > len(y.starts) {
		return len(y.text)
	}
	if n.Line != y.line {
		y.line, y.column, y.offset = n.Line, 1, y.starts[n.Line-1]
	}
	for ; y.column < n.Column; y.column++ {
		_, size := utf8.DecodeRune(y.text[y.offset:])
		y.offset += size
	}
	for ; y.column > n.Column; y.column-- {
		_, size := utf8.DecodeLastRune(y.text[:y.offset])
		y.offset -= size
	}
	return y.offset
}

// upTo is the span of what starts in a column and is followed by something else at limit. The dash of
// the next element is no part of it, nor are markers and comments that stand no further right than it does.
func (y *yamlReader) upTo(start, limit, column int) facts.Span {
	text := y.text[start:max(start, limit)]
	for {
		text = bytes.TrimRight(text, " \t\r\n")
		lineStart := bytes.LastIndexByte(text, '\n') + 1
		last := bytes.TrimLeft(text[lineStart:], " \t")
		if lineStart == 0 || len(text)-lineStart-len(last) > column || last[0] != '#' && len(bytes.Trim(last, "-. ")) > 0 {
			return between(start, start+len(text))
		}
		text = text[:lineStart]
	}
}

func (y *yamlReader) value(n *yaml.Node, span facts.Span, depth int) *datum {
	d := &datum{kind: yamlKind(cmp.Or(n.Alias, n)), span: span, text: n.Value}
	if n.Alias != nil {
		d.text = "*" + n.Value
	}
	if depth >= maxKeyDepth {
		y.file.Omitted += yamlKeys(n)
		return d
	}
	width, flow := 1, n.Style&yaml.FlowStyle != 0
	if n.Kind == yaml.MappingNode {
		width = 2
	}
	for i := 0; i+width <= len(n.Content); i += width {
		first, end := n.Content[i], int(span.End)
		start := y.start(first)
		if i+width < len(n.Content) {
			end = y.start(n.Content[i+width])
		} else if flow {
			end-- // the closing bracket
		}
		place := y.upTo(start, end, first.Column-1)
		if flow && bytes.HasSuffix(place.In(y.text), []byte(",")) {
			place.End--
		}
		member := y.value(n.Content[i+width-1], place, depth+1)
		if width == 1 {
			d.add(member)
		} else if key := cmp.Or(first.Alias, first); key.Kind == yaml.ScalarNode {
			member.name = key.Value
			d.add(member)
		}
	}
	return d
}

func yamlKeys(n *yaml.Node) (count int32) {
	if n.Kind == yaml.MappingNode {
		count = int32(len(n.Content) / 2)
	}
	for _, child := range n.Content {
		count += yamlKeys(child)
	}
	return count
}

func yamlKind(n *yaml.Node) facts.Kind {
	switch {
	case n.Kind == yaml.MappingNode:
		return facts.Object
	case n.Kind == yaml.SequenceNode:
		return facts.Array
	case n.Tag == "!!int" || n.Tag == "!!float":
		return facts.Number
	case n.Tag == "!!bool":
		return facts.Bool
	case n.Tag == "!!null":
		return facts.Null
	}
	return facts.String
}

// maxYAMLRepairDepth bounds how often one line is parsed again.
const maxYAMLRepairDepth = 8

// repair blanks out what keeps the text from parsing: a template's own lines, and the smallest entries that fail alone.
func (y *yamlReader) repair() {
	y.text = bytes.Clone(y.source)
	for at := 0; at < len(y.text); {
		char, size := utf8.DecodeRune(y.text[at:])
		switch {
		case char == utf8.RuneError && size == 1 || char < ' ' && !strings.ContainsRune("\t\r\n", char):
			y.errorAt(at)
			y.text[at] = '_'
		case char == '*' && at > 0 && strings.IndexByte(" [,", y.text[at-1]) >= 0: // an alias, whose anchor may be in another entry
			y.text[at] = '_'
		}
		at += size
	}
	var document []facts.Span
	for _, start := range y.lines {
		line := between(int(start), lineEnd(y.text, int(start)))
		switch text := bytes.TrimSpace(line.In(y.text)); {
		case bytes.HasPrefix(text, []byte("{{")) || bytes.HasPrefix(text, []byte("{%")):
			y.discard(line)
		case bytes.HasPrefix(line.In(y.text), []byte("---")):
			y.repairEntries(document, 0)
			document = nil
		case len(text) > 0 && text[0] != '#':
			document = append(document, line)
		}
	}
	y.repairEntries(document, 0)
}

func (y *yamlReader) discard(span facts.Span) {
	y.errorAt(int(span.Start))
	blank(span.In(y.text))
}

// repairEntries takes the lines of one block collection.
func (y *yamlReader) repairEntries(lines []facts.Span, depth int) {
	if len(lines) == 0 {
		return
	}
	indent, listed := y.entryAt(lines[0])
	parses := func(entry []facts.Span) bool {
		nodes, err := decodeYAML(y.text[entry[0].Start:entry[len(entry)-1].End])
		ownIndent, ownListed := y.entryAt(entry[0])
		return err == nil && len(nodes) == 1 && nodes[0].Content[0].Kind != yaml.ScalarNode && ownIndent == indent && ownListed == listed
	}
	for len(lines) > 0 {
		size := 1
		for ; size < len(lines); size++ {
			if other, dashed := y.entryAt(lines[size]); other < indent || other == indent && (listed || !dashed) {
				break
			}
		}
		entry := lines[:size]
		if lines = lines[size:]; parses(entry) {
			continue
		}
		if !parses(entry[:1]) {
			y.discard(facts.Span{Start: entry[0].Start, End: entry[size-1].End})
			continue
		}
		if depth < maxYAMLRepairDepth {
			y.repairEntries(entry[1:], depth+1)
		}
		if !parses(entry) {
			y.discard(facts.Span{Start: entry[1].Start, End: entry[size-1].End})
		}
	}
}

func (y *yamlReader) entryAt(line facts.Span) (indent int, dashed bool) {
	text := bytes.TrimLeft(line.In(y.text), " ")
	return int(line.End-line.Start) - len(text), bytes.HasPrefix(text, []byte("- ")) || string(bytes.TrimSpace(text)) == "-"
}
