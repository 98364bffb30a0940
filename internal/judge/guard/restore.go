package guard

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tailscale/hujson"

	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/internal/sys/align"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// restore puts the old text of the settings that judge into the new file. It may fail: the caller checks the result.
func restore(name string, before, after []byte, judges func([]string) bool) []byte {
	const mark = "\ufeff"
	before = bytes.TrimPrefix(before, []byte(mark))
	if rest, marked := bytes.CutPrefix(after, []byte(mark)); marked {
		return append([]byte(mark), restore(name, before, rest, judges)...)
	}
	if path.Ext(name) != ".json" {
		return restorePieces(piecesOf(name, before, judges), piecesOf(name, after, judges))
	}
	old, _ := textio.ParseJSONC(before)
	value, err := textio.ParseJSONC(after)
	if err != nil {
		return nil
	}
	restoreMembers(old, value, nil, judges)
	return value.Pack()
}

func restoreMembers(before, after hujson.Value, above []string, judges func([]string) bool) {
	object, ok := after.Value.(*hujson.Object)
	if !ok {
		return
	}
	var old, members []hujson.ObjectMember
	if o, ok := before.Value.(*hujson.Object); ok {
		old = slices.Clone(o.Members)
	}
	keyOf := func(m hujson.ObjectMember) []string {
		return append(slices.Clip(above), m.Name.Value.(hujson.Literal).String())
	}
	for _, m := range object.Members {
		var was hujson.Value
		if i := slices.IndexFunc(old, func(o hujson.ObjectMember) bool { return slices.Equal(keyOf(o), keyOf(m)) }); i >= 0 {
			was, old = old[i].Value, slices.Delete(old, i, i+1)
		}
		if !judges(keyOf(m)) {
			restoreMembers(was, m.Value, keyOf(m), judges)
		} else if m.Value.Value = was.Value; was.Value == nil {
			continue
		}
		members = append(members, m)
	}
	for _, m := range old {
		if !judges(keyOf(m)) {
			// Of an object that the candidate removed, only what judges comes back.
			was, inner := m.Value, &hujson.Object{}
			m.Value.Value = inner
			if restoreMembers(was, m.Value, keyOf(m), judges); inner.Members == nil {
				continue
			}
		}
		members = append(members, m)
	}
	if object.Members = members; members != nil {
		members[len(members)-1].Value.AfterExtra = nil // or it is written with a comma after it
	}
}

// piece is a statement of a TOML or INI file, or the comments and blank lines after one.
type piece struct {
	id, text        string
	heading, judges bool
}

var trailingLines = lazy.Regexp(`(?m)^(?:[ \t]*(?:[#;].*)?\r?\n)+\z`)

func piecesOf(name string, content []byte, judges func([]string) bool) (pieces []piece) {
	text := string(content)
	_, statements, _ := testfiles.ParseINI(text)
	if path.Ext(name) == ".toml" {
		statements = tomlStatements(content)
	}
	for _, s := range slices.Backward(statements) {
		p := piece{id: fmt.Sprintf("%q", s.Key), text: text[s.Start:], heading: s.Heading, judges: judges(s.Key)}
		if rest := trailingLines().FindString(p.text); rest != "" {
			pieces, p.text = append(pieces, piece{id: "after " + p.id, text: rest}), strings.TrimSuffix(p.text, rest)
		}
		pieces, text = append(pieces, p), text[:s.Start]
	}
	pieces = append(pieces, piece{text: text})
	slices.Reverse(pieces)
	return pieces
}

func tomlStatements(content []byte) (statements []testfiles.Statement) {
	var parser unstable.Parser
	var table []string
	for parser.Reset(content); parser.NextExpression(); {
		node := parser.Expression()
		s := testfiles.Statement{Heading: node.Kind != unstable.KeyValue}
		for parts := node.Key(); parts.Next(); {
			s.Start = bytes.LastIndexByte(content[:parts.Node().Raw.Offset], '\n') + 1
			s.Key = append(s.Key, string(parts.Node().Data))
		}
		if s.Heading {
			table = s.Key
		} else {
			s.Key = slices.Concat(table, s.Key)
		}
		statements = append(statements, s)
	}
	return statements
}

func restorePieces(before, after []piece) (content []byte) {
	ids := func(pieces []piece) (all []string) {
		for _, p := range pieces {
			all = append(all, p.id)
		}
		return all
	}
	write := func(pieces []piece, judging bool) {
		for _, p := range pieces {
			if p.judges != judging {
				continue
			}
			if len(content) > 0 && content[len(content)-1] != '\n' {
				content = append(content, '\n')
			}
			content = append(content, p.text...)
		}
	}
	end := align.Span{Start: len(before), End: len(before), ReplStart: len(after), ReplEnd: len(after)}
	i, j := 0, 0
	for _, span := range append(align.Diff(ids(before), ids(after)), end) {
		for ; i < span.Start; i, j = i+1, j+1 {
			write(before[i:i+1], true)
			write(after[j:j+1], false)
		}
		// What the candidate added to the open section must come before any heading that is put back.
		for j < span.ReplEnd && !after[j].heading {
			write(after[j:j+1], false)
			j++
		}
		write(before[i:span.End], true)
		write(after[j:span.ReplEnd], false)
		i, j = span.End, span.ReplEnd
	}
	return content
}
