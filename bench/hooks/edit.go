package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/code/measure"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
)

// An edit changes one line of code in a function.
type edit struct {
	path, old, new, after string
	line                  int
}

// typicalEdit is in the file of median size, among the source files that have a line to edit.
func (b *bench) typicalEdit() (edit, error) {
	paths := []string{b.file}
	if b.file == "" {
		out, err := b.command("git", "ls-files", "-z").Output()
		if err != nil {
			return edit{}, err
		}
		tests := testfiles.New(os.DirFS(b.clone))
		paths = slices.DeleteFunc(strings.Split(string(out), "\x00"), func(path string) bool {
			language := extract.BuiltIn().Of(path)
			return language == nil || !measure.Covers(language.Name) || tests.MayBeTest(path)
		})
	}
	var edits []edit
	for _, path := range paths {
		if text, err := os.ReadFile(filepath.Join(b.clone, path)); err == nil {
			edits = append(edits, editsOf(path, string(text))...)
		}
	}
	if len(edits) == 0 {
		return edit{}, errors.New("no source file has a return statement to edit")
	}
	slices.SortStableFunc(edits, func(x, y edit) int { return cmp.Compare(len(x.after), len(y.after)) })
	return edits[len(edits)/2], nil
}

// editsOf wraps a returned name in a call, in the second half of a file. It gives one edit or none.
func editsOf(path, text string) []edit {
	lines := strings.Split(text, "\n")
	for i := len(lines) / 2; i < len(lines); i++ {
		indent, name, found := strings.Cut(lines[i], "return ")
		old := lines[max(i-1, 0)] + "\n" + lines[i] + "\n"
		if found && strings.TrimSpace(indent) == "" && name != "" && !strings.ContainsAny(name, " ([{;") && strings.Count(text, old) == 1 {
			now := strings.TrimSuffix(old, name+"\n") + "checked(" + name + ")\n"
			return []edit{{path, old, now, strings.Replace(text, old, now, 1), i + 1}}
		}
	}
	return nil
}
