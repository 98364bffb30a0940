package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A document is a JSON file that is edited in place: what is not touched keeps its order, layout and comments.
type document struct {
	value  hujson.Value
	root   *hujson.Object
	indent string // one level of it; "" in a file of one line
}

func parseDocument(text string) (*document, error) {
	if strings.TrimSpace(text) == "" {
		text = "{}\n"
	}
	value, err := hujson.Parse([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	d := &document{value: value, indent: "  "}
	if d.root, err = as[*hujson.Object](&value, "the file"); err == nil && len(d.root.Members) > 0 {
		d.indent = ""
		if before := d.root.Members[0].Name.BeforeExtra; bytes.Contains(before, []byte("\n")) {
			space := before[len(bytes.TrimRight(before, " \t")):]
			d.indent = cmp.Or(string(space), "  ")
		}
	}
	return d, err
}

// String is "" for a document that holds nothing, not even a comment.
func (d *document) String() string {
	text := d.value.String()
	if strings.Join(strings.Fields(text), "") == "{}" {
		return ""
	}
	return text
}

func as[T *hujson.Object | *hujson.Array](v *hujson.Value, name string) (T, error) {
	container, ok := v.Value.(T)
	if !ok {
		return nil, fmt.Errorf("%s holds the wrong kind of JSON value", name)
	}
	return container, nil
}

// member returns the last of that name, which is the one that JSON readers keep, or nil.
func member(o *hujson.Object, name string) *hujson.Value {
	if i := memberIndex(o, name); i >= 0 {
		return &o.Members[i].Value
	}
	return nil
}

func memberIndex(o *hujson.Object, name string) int {
	for i, m := range slices.Backward(o.Members) {
		if literal, ok := m.Name.Value.(hujson.Literal); ok && literal.String() == name {
			return i
		}
	}
	return -1
}

// child returns the container in a member of o, which lies at depth, adding an empty one if need be.
func child[T *hujson.Object | *hujson.Array](d *document, o *hujson.Object, depth int, name, empty string) (T, error) {
	if member(o, name) == nil {
		d.set(o, depth, name, json.RawMessage(empty))
	}
	return as[T](member(o, name), name)
}

func (d *document) newline(depth int) hujson.Extra {
	if d.indent == "" {
		return nil
	}
	return hujson.Extra("\n" + strings.Repeat(d.indent, depth))
}

func (d *document) encode(value any, depth int) hujson.ValueTrimmed {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(strings.Repeat(d.indent, depth), d.indent)
	_ = encoder.Encode(value) // only this package's plain structs come here
	parsed, _ := hujson.Parse(b.Bytes())
	return parsed.Value
}

func (d *document) set(o *hujson.Object, depth int, name string, value any) {
	if old := member(o, name); old != nil {
		old.Value = d.encode(value, depth+1)
		return
	}
	if len(o.Members) == 0 && isBlank(o.AfterExtra) {
		o.AfterExtra = d.newline(depth)
	}
	o.Members = append(o.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: d.newline(depth + 1), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: d.encode(value, depth+1)},
	})
}

func (d *document) append(a *hujson.Array, depth int, value any) {
	if len(a.Elements) == 0 && isBlank(a.AfterExtra) {
		a.AfterExtra = d.newline(depth)
	}
	a.Elements = append(a.Elements, hujson.Value{BeforeExtra: d.newline(depth + 1), Value: d.encode(value, depth+1)})
}

func deleteMember(o *hujson.Object, name string) {
	i := memberIndex(o, name)
	o.Members = slices.Delete(o.Members, i, i+1)
}

func isBlank(extra hujson.Extra) bool { return len(bytes.TrimSpace(extra)) == 0 }

// decode reads a value with encoding/json, and reports whether it fits.
func decode(v hujson.Value, into any) bool {
	v = v.Clone()
	v.Standardize()
	return json.Unmarshal(v.Pack(), into) == nil
}
