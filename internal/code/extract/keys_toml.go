package extract

import (
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

type tomlReader struct {
	*reader
	tables map[tomlKey]*datum
}

type tomlKey struct {
	parent *datum
	name   string
}

func readTOML(lang *Language, source []byte) (*facts.File, error) {
	r, err := newReader(lang, "a.toml", source)
	if err != nil {
		return nil, err
	}
	t := &tomlReader{reader: r, tables: map[tomlKey]*datum{}}
	root := &datum{kind: facts.Table}
	t.entries(root, r.tree.Root(), 0)
	return r.finishKeys(root)
}

// entries reads the pairs and tables in n into a table.
func (t *tomlReader) entries(into *datum, n syntax.Node, depth int) {
	previousEnd := int32(0)
	for child := range n.Children() {
		kind := child.Kind()
		if child.IsError() {
			t.entries(into, child, depth)
		}
		if kind != "pair" && kind != "table" && kind != "table_array_element" {
			continue
		}
		names, last := tomlParts(child)
		span := t.trimmed(between(child.Start(), last.End()))
		if len(names) == 0 || depth+len(names) > maxKeyDepth {
			t.file.Omitted++
			continue
		}
		parent, name := into, names[len(names)-1]
		for _, step := range names[:len(names)-1] {
			if parent = t.table(parent, step, facts.Table, span, previousEnd); parent.kind == facts.Array {
				parent = parent.members[len(parent.members)-1]
			}
		}
		switch kind {
		case "pair":
			value := t.value(last, depth+len(names))
			value.name, value.span = name, span
			parent.add(value)
		case "table":
			t.entries(t.table(parent, name, facts.Table, span, previousEnd), child, len(names))
		default:
			element := &datum{kind: facts.Table, span: span}
			t.table(parent, name, facts.Array, span, previousEnd).add(element)
			t.entries(element, child, len(names))
		}
		previousEnd = span.End
	}
}

// table finds or makes a table, or an array of them. Its span grows for as long as nothing else comes between its parts.
func (t *tomlReader) table(parent *datum, name string, kind facts.Kind, part facts.Span, previousEnd int32) *datum {
	table := t.tables[tomlKey{parent, name}]
	if table == nil {
		table = &datum{name: name, kind: kind, span: part}
		t.tables[tomlKey{parent, name}] = table
		parent.add(table)
	} else if table.span.End == previousEnd {
		table.span.End = part.End
	}
	return table
}

// tomlParts returns the names in the key of a pair or table, and its last child that is no comment.
func tomlParts(n syntax.Node) (names []string, last syntax.Node) {
	for child := range n.Children() {
		if names == nil && strings.HasSuffix(child.Kind(), "_key") {
			for part := range child.Preorder() {
				if part.Kind() == "bare_key" || part.Kind() == "quoted_key" {
					names = append(names, unquotedKey(part.Text()))
				}
			}
		}
		if child.Kind() != "comment" || !last.Exists() {
			last = child
		}
	}
	return names, last
}

func (t *tomlReader) value(n syntax.Node, depth int) *datum {
	d := &datum{kind: facts.String, span: spanOf(n)}
	switch n.Kind() {
	case "inline_table":
		d.kind = facts.Table
		t.entries(d, n, depth)
		return d
	case "array":
		d.kind = facts.Array
		for child := range n.Children() {
			if child.IsNamed() && !child.IsExtra() && depth < maxKeyDepth {
				d.add(t.value(child, depth+1))
			}
		}
		return d
	case "integer", "float":
		d.kind = facts.Number
	case "boolean":
		d.kind = facts.Bool
	}
	d.text = previewOf(n.Text())
	return d
}
