package checker

import (
	"fmt"
	"path"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/lint"
)

// judge says what is new, and what the two runs leave unknown.
func judge(j job, moves movement, before, after outcome) lint.CheckerRun {
	run := lint.CheckerRun{Checker: j.tool.name, Project: j.dir}
	fresh, kept, gone := moves.compare(before.Diagnostics, after.Diagnostics)
	hides := func(d diagnostic) bool { return d.Hides }
	if before.Halted || slices.ContainsFunc(gone, hides) {
		// The rest may have been there all along, behind what stopped the checker.
		all := len(fresh)
		fresh = slices.DeleteFunc(fresh, func(d diagnostic) bool { return moves.place(d, false).span == 0 })
		if len(fresh) < all && !after.Halted {
			why, mended := "an error there hid others", len(before.Diagnostics) > 0
			if before.Halted {
				why = before.failure
			}
			run.Gaps = append(run.Gaps, changes.Gap{
				Reason: "base_unchecked", Fatal: !mended,
				Message: fmt.Sprintf("%s could not check all of the base (%s), so %d of its errors on unchanged lines are left out", j, why, all-len(fresh)),
			})
		}
	}
	for _, d := range fresh {
		run.New = append(run.New, d.Diagnostic)
	}
	if after.Halted {
		run.Gaps = append(run.Gaps, changes.Gap{Reason: "checker_failed", Message: fmt.Sprintf("%s did not finish: %s", j, after.failure), Fatal: true})
	} else if i := slices.IndexFunc(kept, hides); i >= 0 {
		run.Gaps = append(run.Gaps, changes.Gap{
			Path: kept[i].Path, Reason: "base_broken",
			Message: fmt.Sprintf("%s may have skipped code, because of an error that the base has too: %s", j, gist(kept[i])),
		})
	}
	return run
}

// blindSpots are the ways in which a checker's settings may keep it from judging a change.
func blindSpots(j job, base, files *view, after outcome) (gaps []changes.Gap) {
	for _, name := range j.changed {
		switch {
		case slices.Contains(j.tool.settings, path.Base(name)) && (base.has(name) || base.hasAny(j.dir, j.tool.language.manifests...)):
			gaps = append(gaps, changes.Gap{
				Path: name, Reason: "settings_changed", Message: fmt.Sprintf("%s ran with settings that the change edits", j),
			})
		case after.checked != nil && !after.Halted && j.tool.language.isSource(name) && files.has(name) && !slices.Contains(after.checked, name):
			gaps = append(gaps, changes.Gap{
				Path: name, Reason: "not_in_project", Message: fmt.Sprintf("%s did not read the file: settings or build tags leave it out", j),
			})
		}
	}
	return gaps
}
