package lint

import (
	"bytes"
	"context"
	"slices"
	"unicode/utf8"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// editCompiles is a short cut for the usual small edit of a large Python file:
// if the base compiles, the file does when its edited top-level statements do.
// False says nothing, and the whole file must then be compiled.
func (l *Linter) editCompiles(ctx context.Context, f candidates.File, basePath string) bool {
	starts := once(l, "statements", basePath, func() []int {
		if base := l.parseBase(ctx, basePath, f.Old.Content); base.failure != nil || len(base.errors) > 0 {
			return nil
		}
		return statementStarts(f.Path, f.Old.Content)
	})
	if starts == nil {
		return false
	}
	old, edited := f.Old.Content, f.New.Content
	prefix, suffix := commonPrefix(old, edited), 0
	for suffix < min(len(old), len(edited))-prefix && old[len(old)-1-suffix] == edited[len(edited)-1-suffix] {
		suffix++
	}
	first, _ := slices.BinarySearch(starts[:len(starts)-1], prefix+1)
	last, _ := slices.BinarySearch(starts, min(len(old)-suffix+1, len(old)))
	from, rest := starts[first-1], old[starts[last]:]
	part := edited[from : len(edited)-len(rest)]

	// These are the ways in which one top-level statement bears on another's validity.
	declares := func(text []byte) bool {
		return bytes.Contains(text, []byte("__future__")) || bytes.Contains(text, []byte("\nglobal ")) || bytes.HasPrefix(text, []byte("global "))
	}
	if declares(part) || declares(rest) || bytes.Contains(part, []byte("coding")) || bytes.ContainsFunc(part, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return false
	}
	_, message, err := l.Python.Compile(ctx, part)
	return err == nil && message == ""
}

// statementStarts are the offsets at which a file can be cut, with its two ends.
func statementStarts(path string, source []byte) []int {
	tree, err := syntax.Parse(syntax.LanguageOf(path), source)
	if err != nil || tree.Root().HasError() {
		return nil
	}
	starts := []int{0}
	for node := range tree.Root().Children() {
		if at := node.Start(); at > 1 && !node.IsExtra() && source[at-1] == '\n' && !bytes.HasSuffix(bytes.TrimRight(source[:at], "\r\n"), []byte(`\`)) {
			starts = append(starts, at)
		}
	}
	return append(starts, len(source))
}

func commonPrefix(a, b []byte) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
