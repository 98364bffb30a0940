package candidates_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/patchwinnow/winnow/candidates"
)

type file struct {
	Content string
	Mode    fs.FileMode
}

// tree is a repository's files by path.
type tree map[string]file

func treeOf(contents map[string]string) tree {
	files := tree{}
	for name, content := range contents {
		files[name] = file{content, 0o644}
	}
	return files
}

func (t tree) fs() fstest.MapFS {
	files := fstest.MapFS{}
	for name, f := range t {
		files[name] = &fstest.MapFile{Data: []byte(f.Content), Mode: f.Mode}
	}
	return files
}

func (t tree) after(change *candidates.Change) tree {
	files := tree{}
	maps.Copy(files, t)
	for _, f := range change.Files {
		if delete(files, f.Path); f.New != nil {
			files[f.Path] = file{string(f.New.Content), f.New.Mode}
		}
	}
	return files
}

func (t tree) names() []string { return slices.Sorted(maps.Keys(t)) }

func mustApply(t *testing.T, base fs.FS, patch string) *candidates.Change {
	t.Helper()
	change, err := candidates.Parse([]byte(patch)).Apply(base)
	if err != nil {
		t.Fatalf("%v\nin the patch\n%.3000s", err, patch)
	}
	return change
}

func wantTree(t *testing.T, base tree, patch string, want tree) *candidates.Change {
	t.Helper()
	change := mustApply(t, base.fs(), patch)
	if diff := cmp.Diff(want, base.after(change)); diff != "" {
		t.Fatalf("tree (-want +got):\n%s\nfrom the patch\n%q", diff, patch)
	}
	return change
}

func wantRefusal(t *testing.T, base fs.FS, c *candidates.Candidate, want candidates.Status) candidates.Outcome {
	t.Helper()
	change, err := c.Apply(base)
	refusal, ok := errors.AsType[*candidates.Refusal](err)
	if !ok || change != nil {
		t.Fatalf("got error %v and a change: %t; want only a refusal", err, change != nil)
	}
	first := refusal.Failures()[0]
	if first.Status != want || first.Reason == "" {
		t.Fatalf("refused with %v, want %s", first, want)
	}
	return first
}

// edit is one hunk in no format: its lines start with a space, + or -.
type edit struct {
	path  string
	line  int
	lines []string
}

func (e edit) side(without byte) (text string) {
	for _, line := range e.lines {
		if line[0] != without {
			text += line[1:] + "\n"
		}
	}
	return text
}

func (e edit) creates() bool { return e.side('+') == "" }

func (e edit) hunk() string {
	return fmt.Sprintf("@@ -%d,%d +%[1]d,%[3]d @@\n%s\n", e.line, strings.Count(e.side('+'), "\n"), strings.Count(e.side('-'), "\n"), strings.Join(e.lines, "\n"))
}

func each(format func(edit) string) func(...edit) string {
	return func(edits ...edit) string {
		var text strings.Builder
		for _, e := range edits {
			text.WriteString(format(e))
		}
		return text.String()
	}
}

func blocks(layout string) func(...edit) string {
	return each(func(e edit) string { return fmt.Sprintf(layout, e.path, e.side('+'), e.side('-')) })
}

func plainDiff(e edit) string {
	if e.creates() {
		return fmt.Sprintf("--- /dev/null\n+++ b/%s\n%s", e.path, e.hunk())
	}
	return fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n%s", e.path, e.hunk())
}

func editsJSON(edits []candidates.Edit) string {
	text, _ := json.MarshalIndent(map[string]any{"edits": edits}, "", "  ") // strings and numbers cannot fail
	return string(text) + "\n"
}

// formats writes edits in each notation.
var formats = map[string]func(...edit) string{
	"aider":     blocks("%s\n```\n<<<<<<< SEARCH\n%s=======\n%s>>>>>>> REPLACE\n```\n"),
	"agentless": blocks("```python\n### %s\n<<<<<<< SEARCH\n%s=======\n%s>>>>>>> REPLACE\n```\n"),
	"cline":     blocks("<replace_in_file>\n<path>%s</path>\n<diff>\n------- SEARCH\n%s=======\n%s+++++++ REPLACE\n</diff>\n</replace_in_file>\n"),
	"diff":      each(plainDiff),
	"git":       each(func(e edit) string { return fmt.Sprintf("diff --git a/%s b/%[1]s\n%s", e.path, plainDiff(e)) }),
	"json": func(edits ...edit) string {
		var list []candidates.Edit
		for i, e := range edits {
			list = append(list, candidates.Edit{Index: i, Path: e.path, Search: e.side('+'), Replace: e.side('-')})
		}
		return editsJSON(list)
	},
	"begin": func(edits ...edit) string {
		return "*** Begin Patch\n" + each(func(e edit) string {
			if e.creates() {
				return fmt.Sprintf("*** Add File: %s\n%s\n", e.path, strings.Join(e.lines, "\n"))
			}
			return fmt.Sprintf("*** Update File: %s\n@@\n%s\n", e.path, strings.Join(e.lines, "\n"))
		})(edits...) + "*** End Patch\n"
	},
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func utf16(order unicode.Endianness) func(string) string {
	return func(text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(text)) // UTF-16 has every character
		return encoded
	}
}

// savings are the ways in which editors and shells save a text.
var savings = map[string]func(string) string{
	"plain":           func(text string) string { return text },
	"crlf":            crlf,
	"bom":             func(text string) string { return "\uFEFF" + text },
	"powershell":      utf16(unicode.LittleEndian),
	"utf16be":         utf16(unicode.BigEndian),
	"no-last-newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	"blank-lines":     func(text string) string { return "\n\n" + text + "\n\n" },
}
