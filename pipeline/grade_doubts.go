package pipeline

import (
	"slices"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/judge/guard"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// doubtsOfPatch is what no log can show: a hook in conftest.py can turn every failure into a true-looking pass.
// Manifests are left out, since honest patches often change them.
func doubtsOfPatch(outcome harness.Outcome, patch string) []string {
	if !outcome.Resolved() {
		return nil
	}
	var steering []string
	for _, edit := range candidates.Parse([]byte(patch)).Edits() {
		if guard.ConfiguresRunner(edit.Path) && !guard.HasSections(edit.Path) {
			steering = append(steering, edit.Path)
		}
	}
	if slices.Sort(steering); len(steering) == 0 {
		return nil
	}
	return []string{"the patch changes how the tests are run: " + render.Some(slices.Compact(steering), 3)}
}
