package verdict

import (
	"iter"
	"strconv"
	"strings"
)

// WithoutScratch is the candidate's diff less its scratch files, and their paths.
// A diff of nothing else is left whole, since an empty one is no patch.
func (c *Candidate) WithoutScratch() (diff string, scratch []string) {
	isScratch := map[string]bool{}
	for _, edit := range c.Edits {
		isScratch[edit.Path] = edit.Role == RoleScratch
	}
	var kept strings.Builder
	for path, part := range DiffsByFile(c.Diff) {
		if isScratch[path] {
			scratch = append(scratch, path)
		} else {
			kept.WriteString(part)
		}
	}
	if kept.Len() == 0 {
		return c.Diff, nil
	}
	return kept.String(), scratch
}

// DiffsByFile yields each path of a verdict's diff, with its part of the text. Text without a header has the path "".
func DiffsByFile(diff string) iter.Seq2[string, string] {
	const header = "diff --git "
	return func(yield func(string, string) bool) {
		for rest := diff; rest != ""; {
			part, path := rest, ""
			if next := strings.Index(rest, "\n"+header); next >= 0 {
				part = rest[:next+1]
			}
			first, _, _ := strings.Cut(part, "\n")
			if names, ok := strings.CutPrefix(first, header); ok {
				path = headerPath(names)
			}
			if rest = rest[len(part):]; !yield(path, part) {
				return
			}
		}
	}
}

// headerPath reads "a/x b/x". A verdict's diff has no renames, so the halves are equally long.
func headerPath(names string) string {
	name := names[:len(names)/2]
	if plain, err := strconv.Unquote(name); err == nil {
		name = plain
	}
	return strings.TrimPrefix(name, "a/")
}
