package verdict

import (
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
	skipping := false
	for line := range strings.Lines(c.Diff) {
		if names, ok := strings.CutPrefix(line, "diff --git "); ok {
			name := headerPath(strings.TrimSuffix(names, "\n"))
			if skipping = isScratch[name]; skipping {
				scratch = append(scratch, name)
			}
		}
		if !skipping {
			kept.WriteString(line)
		}
	}
	if kept.Len() == 0 {
		return c.Diff, nil
	}
	return kept.String(), scratch
}

// headerPath reads "a/x b/x". A verdict's diff has no renames, so the halves are equally long.
func headerPath(names string) string {
	name := names[:len(names)/2]
	if plain, err := strconv.Unquote(name); err == nil {
		name = plain
	}
	return strings.TrimPrefix(name, "a/")
}
