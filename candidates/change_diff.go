package candidates

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/patchwinnow/winnow/internal/sys/align"
)

const contextLines = 3

// Diff writes the change as a patch for `git apply`. It is always valid UTF-8,
// so that it survives JSON: a file whose lines are not goes in as a binary patch.
func (c *Change) Diff() string {
	var out strings.Builder
	for _, f := range c.Files {
		if f.Old != nil && f.New != nil && (f.Old.Mode == fs.ModeSymlink) != (f.New.Mode == fs.ModeSymlink) {
			out.WriteString(c.fileDiff(File{Path: f.Path, Old: f.Old}))
			f.Old = nil
		}
		out.WriteString(c.fileDiff(f))
	}
	return out.String()
}

func (c *Change) fileDiff(f File) string {
	diff := &gitdiff.File{IsNew: f.Old == nil, IsDelete: f.New == nil}
	var before, after []byte
	if f.Old != nil {
		diff.OldName, diff.OldMode, before = f.Path, f.Old.gitMode(), f.Old.Content
	}
	if f.New != nil {
		diff.NewName, after = f.Path, f.New.Content
		if mode := f.New.gitMode(); mode != diff.OldMode {
			diff.NewMode = mode
		}
	}
	oldID, newID := f.Old.objectID(c.sha256), f.New.objectID(c.sha256)
	if oldID == newID {
		return diff.String()
	}
	if bytes.IndexByte(before, 0) < 0 && bytes.IndexByte(after, 0) < 0 {
		diff.OldOIDPrefix, diff.NewOIDPrefix = oldID[:7], newID[:7]
		diff.TextFragments = fragments(string(before), string(after))
		if text := diff.String(); utf8.ValidString(text) {
			return markSpacedNames(text, f.Path)
		}
	}
	var packed bytes.Buffer
	writer := zlib.NewWriter(&packed)
	_, _ = writer.Write(after) // a bytes.Buffer cannot fail
	_ = writer.Close()
	diff.OldOIDPrefix, diff.NewOIDPrefix, diff.TextFragments, diff.IsBinary = oldID, newID, nil, true
	diff.BinaryFragment = &gitdiff.BinaryFragment{Method: gitdiff.BinaryPatchLiteral, Size: int64(len(after)), RawData: packed.Bytes()}
	return diff.String()
}

// markSpacedNames ends a name that has spaces with a tab, as git does, so that patch(1) reads all of it.
func markSpacedNames(text, path string) string {
	if !strings.Contains(path, " ") {
		return text
	}
	for _, prefix := range []string{"--- a/", "+++ b/"} {
		text = strings.Replace(text, fmt.Sprintf("\n%s%s\n", prefix, path), fmt.Sprintf("\n%s%s\t\n", prefix, path), 1)
	}
	return text
}

func fragments(oldText, newText string) []*gitdiff.TextFragment {
	before, after := slices.Collect(strings.Lines(oldText)), slices.Collect(strings.Lines(newText))
	spans := align.Diff(before, after)
	var all []*gitdiff.TextFragment
	for len(spans) > 0 {
		n := 1
		for n < len(spans) && spans[n].Start-spans[n-1].End <= 2*contextLines {
			n++
		}
		all = append(all, fragment(before, after, spans[:n]))
		spans = spans[n:]
	}
	return all
}

func fragment(before, after []string, spans []align.Span) *gitdiff.TextFragment {
	done := max(0, spans[0].Start-contextLines)
	f := &gitdiff.TextFragment{OldPosition: int64(done), NewPosition: int64(spans[0].ReplStart - (spans[0].Start - done))}
	add := func(op gitdiff.LineOp, lines []string) {
		for _, text := range lines {
			line := gitdiff.Line{Op: op, Line: text}
			f.Lines = append(f.Lines, line)
			if line.Old() {
				f.OldLines++
			}
			if line.New() {
				f.NewLines++
			}
		}
	}
	for _, span := range spans {
		add(gitdiff.OpContext, before[done:span.Start])
		add(gitdiff.OpDelete, before[span.Start:span.End])
		add(gitdiff.OpAdd, after[span.ReplStart:span.ReplEnd])
		done = span.End
	}
	add(gitdiff.OpContext, before[done:min(len(before), done+contextLines)])
	// Positions count from 1, except that an empty range names the line before it.
	f.OldPosition += min(1, f.OldLines)
	f.NewPosition += min(1, f.NewLines)
	return f
}
