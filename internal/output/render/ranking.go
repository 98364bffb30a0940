package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/verdict"
)

// shown bounds each list in a text report; the JSON has all of it.
const shown = 20

// Ranking explains a vote: who won and why, and what became of the others.
func Ranking(f *verdict.File, r verdict.Ranking) string {
	var b strings.Builder
	line := func(format string, args ...any) { b.WriteString(Line(fmt.Sprintf(format, args...)) + "\n") }
	leastBad := r.Tier == verdict.TierApplied && !r.Good
	switch {
	case r.Winner == nil:
		line("No winner: %s.", r.TierDetail)
	case leastBad:
		line("NOTHING PASSED. The least bad candidate is %s.", *r.Winner)
	default:
		line("Winner: %s", *r.Winner)
	}
	if r.Winner != nil {
		line("Tier:   %s (%s)", r.Tier, r.TierDetail)
		line("Why:    %s (%s, margin %g)", r.Evidence, r.Strategy, r.Margin)
		winner := f.Find(*r.Winner)
		if leastBad && winner.Reason != "" {
			line("Fails:  %s", winner.Reason)
		}
		if aside := winner.SetAside; len(aside) > 0 {
			line("Note:   it was judged without its edits to %s", Some(SetAsidePaths(aside), 5))
		}
		if len(r.LeavesRed) > 0 {
			line("Red:    with it and its own tests, these newly fail: %s", Some(r.LeavesRed, 5))
		}
		if len(r.Tied) > 0 {
			line("Tie:    nothing separates it from %s; it wins by coming first", Some(r.Tied, 5))
		}
		line("")
	}
	for _, dispute := range r.Disputed[:min(len(r.Disputed), shown)] {
		line("Check:  %s", Dispute(dispute))
	}
	for _, warning := range f.Run.Warnings {
		line("Warning: %s", warning)
	}
	placed := map[string]bool{}
	for i, cluster := range r.Clusters {
		for _, id := range cluster.Members {
			placed[id] = true
		}
		if i < shown {
			line("%3d. %-9s %s", cluster.Rank, Count(cluster.Size, "vote"), Some(cluster.Members, 8))
		} else if i == shown {
			line("     and %d more changes", len(r.Clusters)-shown)
		}
	}
	for _, excluded := range r.Excluded {
		placed[excluded.ID] = true
	}
	section := func(title string, rows []verdict.Excluded) {
		if len(rows) > 0 {
			line("")
			line("%s:", title)
		}
		for _, row := range rows[:min(len(rows), shown)] {
			line("     %s: %s", row.ID, row.Reason)
		}
		if len(rows) > shown {
			line("     and %d more", len(rows)-shown)
		}
	}
	var outranked []verdict.Excluded
	excluded := slices.Clone(r.Excluded)
	for i := range f.Candidates {
		if c := &f.Candidates[i]; !placed[c.ID] {
			outranked = append(outranked, verdict.Excluded{ID: c.ID, Reason: Shortfall(c, r)})
		}
	}
	for i := range excluded[:min(len(excluded), shown)] {
		if reasons := f.Find(excluded[i].ID).Apply.Reasons; len(reasons) > 0 {
			excluded[i].Reason += ": " + Refusal(reasons...)
		}
	}
	section("Weaker evidence", outranked)
	section("No vote", excluded)
	return b.String() + Differences(r)
}

// Dispute asks a person to look at a test.
func Dispute(d verdict.Dispute) string {
	if d.Upheld {
		return fmt.Sprintf("%s still counts, but check whether it pins the bug: %s", d.Test, d.Why)
	}
	return fmt.Sprintf("%s is disputed, since it seems to pin the bug: %s", d.Test, d.Why)
}

// Differences lists, after a blank line, the tests that tell the finalists apart.
func Differences(r verdict.Ranking) string {
	if len(r.Differences) == 0 {
		return ""
	}
	const room = 10
	lines := []string{"", "Tests on which they differ:"}
	for _, d := range r.Differences[:min(len(r.Differences), room)] {
		lines = append(lines, fmt.Sprintf("     %s (%s): passed by %s; failed by %s", d.Test, d.Source, Some(d.Passed, 3), Some(d.Failed, 3)))
	}
	if len(r.Differences) > room {
		lines = append(lines, fmt.Sprintf("     and %d more", len(r.Differences)-room))
	}
	return Lines(lines)
}

// Shortfall says what keeps a tested candidate from the top.
func Shortfall(c *verdict.Candidate, r verdict.Ranking) string {
	if why := r.Outranked[c.ID]; why != "" {
		return why
	}
	if c.Regression != verdict.Passed && c.Regression != verdict.NotEvaluated {
		return cmp.Or(c.Reason, "regression "+string(c.Regression))
	}
	if c.Regression == verdict.NotEvaluated && c.ExecutedAs != "" && !c.Fixes() {
		return "not judged: " + c.Reason
	}
	for _, result := range c.Reproductions {
		if result.Status != verdict.Passed {
			return fmt.Sprintf("%s %s: %s", result.Name, result.Status, result.Reason)
		}
	}
	switch {
	case c.Reproduction != nil && !c.Fixes():
		return "reproduction " + string(*c.Reproduction)
	case r.Strategy == verdict.CodeT:
		return "its group has a lower score"
	}
	return "it is in a lower tier"
}

// SetAsidePaths names what was set aside: a path, or the part of one whose other edits were judged.
func SetAsidePaths(aside []verdict.SetAside) []string {
	paths := make([]string, len(aside))
	for i, edit := range aside {
		switch {
		case edit.Reason == "inline_tests":
			paths[i] = "the tests in " + edit.Path
		case edit.Partial:
			paths[i] = "the test settings in " + edit.Path
		default:
			paths[i] = edit.Path
		}
	}
	return paths
}
