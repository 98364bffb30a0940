package verdict_test

import (
	"slices"
	"testing"

	"github.com/patchwinnow/winnow/verdict"
)

func TestWithoutScratch(t *testing.T) {
	const (
		fix    = "diff --git a/m.py b/m.py\n--- a/m.py\n+++ b/m.py\n@@ -1 +1 @@\n-a\n+diff --git a/my notes b/my notes\n"
		spaced = "diff --git a/my notes b/my notes\nnew file mode 100644\n"
		quoted = `diff --git "a/\303\251.py" "b/\303\251.py"` + "\nnew file mode 100644\n"
	)
	c := verdict.Candidate{Diff: spaced + fix + quoted, Edits: []verdict.FileEdit{
		{Path: "m.py", Role: verdict.RoleCode},
		{Path: "my notes", Role: verdict.RoleScratch}, {Path: "é.py", Role: verdict.RoleScratch},
	}}
	if diff, scratch := c.WithoutScratch(); diff != fix || !slices.Equal(scratch, []string{"my notes", "é.py"}) {
		t.Errorf("left out %q, and kept\n%s", scratch, diff)
	}
	c.Diff = spaced
	if diff, scratch := c.WithoutScratch(); diff != spaced || scratch != nil {
		t.Errorf("of scratch alone, left out %q", scratch)
	}
}
