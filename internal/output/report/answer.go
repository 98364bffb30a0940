package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

// Level is how far a result can be trusted.
type Level string

const (
	levelGood    Level = "good"
	levelCaution Level = "caution"
	levelBad     Level = "bad"
)

// Answer is the result of the vote, with all that should temper it.
type Answer struct {
	Level    Level        `json:"level"`
	Headline string       `json:"headline"`
	Winner   *Text        `json:"winner"`
	Tier     verdict.Tier `json:"tier"`
	Detail   Text         `json:"tier_detail"`
	Evidence Text         `json:"evidence,omitempty"` // it quotes ids and tests
	Reach    *Reach       `json:"reach,omitempty"`    // of the winner
	Margin   float64      `json:"margin"`
	Tied     bool         `json:"tied,omitempty"`
	Caveats  []Note       `json:"caveats,omitempty"`
	Baseline *Output      `json:"baseline_output,omitempty"` // when the tests failed at the base
}

func (b *builder) answer() Answer {
	run, r := b.file.Run, b.ranking
	a := Answer{
		Tier: r.Tier, Detail: Text(r.TierDetail), Evidence: Text(r.Evidence),
		Margin: r.Margin, Tied: len(r.Tied) > 0, Caveats: b.caveats(),
	}
	if r.Winner != nil {
		a.Winner = new(Text(*r.Winner)) // the ranking's own pointer would keep the whole file in memory
		a.Reach = b.reach(b.byID[*r.Winner])
	}
	switch {
	case run.Canary == verdict.CanaryBlind:
		a.Level, a.Headline = levelBad, "The run is blind: the tests do not run the patched code"
	case run.Baseline != verdict.BaselineOK && !run.NoTests:
		a.Level, a.Headline = levelBad, "The baseline is unverified: no candidate was judged"
	case r.Winner == nil:
		a.Level, a.Headline = levelBad, "No winner"
	case r.Tier == verdict.TierApplied && r.Good:
		a.Level, a.Headline = levelCaution, "Winner, which breaks only disputed tests"
	case r.Tier == verdict.TierApplied:
		a.Level, a.Headline = levelBad, "Nothing passed. The least bad candidate"
	case r.Tier == verdict.TierUntested:
		a.Level, a.Headline = levelCaution, "Nothing was tested. The pick"
	case r.Tier == verdict.TierRegression && run.ReproValid:
		a.Level, a.Headline = levelCaution, "The winner does not pass the reproduction"
	case r.Tier == verdict.TierRegression:
		a.Level, a.Headline = levelCaution, "Winner, not shown to fix the bug"
	case r.Unconfirmed:
		a.Level, a.Headline = levelCaution, "Winner, not confirmed by the whole command"
	case len(r.LeavesRed) > 0:
		a.Level, a.Headline = levelCaution, "Winner, which leaves tests failing"
	default:
		a.Level, a.Headline = levelGood, "Winner"
	}
	if !run.NoTests && r.Tier == verdict.TierUntested { // a batch picks even then
		a.Headline += ". The untested pick"
		a.Caveats = slices.Insert(a.Caveats, 0, Note{"Baseline", Text(run.BaselineDetail)})
	}
	if base := run.BaselineRun; base != nil && base.Status != verdict.Passed {
		a.Baseline = new(b.output("tests at the base", base))
	}
	return a
}

func (b *builder) caveats() []Note {
	run := b.file.Run
	var notes []Note
	add := func(applies bool, label, text string) {
		if applies {
			notes = append(notes, Note{label, Text(text)})
		}
	}
	add(run.BudgetTruncated || slices.ContainsFunc(b.file.Candidates, func(c verdict.Candidate) bool { return c.BudgetTruncated }),
		"The run's time limit came before every test had run", "")
	add(run.UntilDecided, "The run stopped once the winner was decided, so the counts and the margin are not final", "")
	selection := b.selectionCaveat()
	add(selection != "", selection, "")
	unjudged := b.count(func(c *verdict.Candidate) bool { return b.fateOf(c) == fateNotJudged })
	add(unjudged > 0 && b.stages().tests, render.Count(unjudged, "candidate")+" could not be judged, and may be right or wrong", "")
	if b.ranking.Winner != nil {
		paths := render.SetAsidePaths(b.byID[*b.ranking.Winner].SetAside)
		add(len(paths) > 0, "The winner was judged without its edits to", render.Some(paths, b.names))
	}
	red, tied, disputed := b.ranking.LeavesRed, b.ranking.Tied, len(b.ranking.Disputed)
	add(len(red) > 0, "With the winner and its own tests, these newly fail", render.Some(red, fewNames))
	add(len(tied) > 0, "It wins by coming first, since nothing separates it from", render.Some(tied, fewNames))
	add(disputed > 0, "Check "+render.Count(disputed, "disputed test")+", below", "")
	warnings := firstOf(run.Warnings, b.names)
	for _, warning := range warnings.Items {
		add(true, "Warning", warning)
	}
	add(warnings.LeftOut > 0, render.Count(warnings.LeftOut, "more warning")+" left out", "")
	// winnow's own files say this in a warning.
	add(len(run.Reproductions) == 0 && run.ReproCmd != nil && !run.ReproValid, "The reproduction does not count", string(run.ReproVerdict))
	add(run.FlakyBaseline, fmt.Sprintf("The test command failed %d of %d times at the base", run.BaselineFailures, run.RepeatBaseline), "")
	flaky := b.flakyTests()
	add(len(flaky) > 0, render.Count(len(flaky), "flaky test"), render.Some(flaky, b.names))
	candidates, paths := b.setAside()
	add(candidates > 0, "Edits of "+render.Count(candidates, "candidate")+" were set aside, so that none grades itself", render.Some(paths, b.names))
	add(run.AllowTestEdits && !run.NoTests, "Candidates were allowed to edit the tests that judge them", "")
	add(run.AllowTestConfigEdits && !run.NoTests, "Candidates were allowed to edit the test configuration", "")
	add(run.Receipt.Dirty > 0, "The run did not see the checkout's "+render.Count(run.Receipt.Dirty, "uncommitted path"), "")
	return notes
}

func (b *builder) flakyTests() []string {
	if b.file.End == nil {
		return nil
	}
	return b.file.End.Flaky
}

func (b *builder) setAside() (candidates int, paths []string) {
	seen := map[string]bool{}
	for _, c := range b.file.Candidates {
		candidates += min(1, len(c.SetAside))
		for _, edit := range c.SetAside {
			seen[edit.Path] = true
		}
	}
	return candidates, slices.Sorted(maps.Keys(seen))
}
