package pipeline

import (
	"slices"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/judge/guard"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// withDoubtsOfPatch adds what no log can show: a hook in conftest.py can turn every failure into a true-looking pass.
// Manifests are left out, since honest patches often change them.
func withDoubtsOfPatch(result *harness.Result, patch string) *harness.Result {
	if result == nil || !result.Resolved {
		return result
	}
	var steering []string
	for _, edit := range candidates.Parse([]byte(patch)).Edits() {
		if guard.ConfiguresRunner(edit.Path) && !guard.HasSections(edit.Path) {
			steering = append(steering, edit.Path)
		}
	}
	if slices.Sort(steering); len(steering) == 0 {
		return result
	}
	doubted := *result // equal patches share one
	doubted.Doubts = append(slices.Clip(result.Doubts), "the patch changes how the tests are run: "+render.Some(slices.Compact(steering), 3))
	return &doubted
}
