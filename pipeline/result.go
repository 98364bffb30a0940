package pipeline

import (
	"slices"
	"time"

	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

const (
	reasonOutOfTime = "the run's time limit came first"
	reasonDecided   = "the winner was already decided"
)

// result is what the tests said about one change.
type result struct {
	regression verdict.Status
	reason     string
	tests      *verdict.TestChanges
	repros     []verdict.ReproResult // nil if they were not run
	tails      verdict.Tails
	spent      time.Duration
	outOfTime  bool
}

func skipped(reason string) *result {
	return &result{regression: verdict.NotEvaluated, reason: reason}
}

// trial is a change under test, and its result so far.
type trial struct {
	result
	change *change
	files  []sandbox.File
	// crowded is set once a command may have met another at a port, and alone keeps that from happening.
	crowded, alone bool
}

func (t *result) fixes() bool {
	return len(t.repros) > 0 && !slices.ContainsFunc(t.repros, func(r verdict.ReproResult) bool { return r.Status != verdict.Passed })
}

// assign gives every candidate of a change its result. The first carries the time and output.
func (r *run) assign(c *change, t *result) {
	c.result = t
	repros := t.repros
	if repros == nil {
		for _, p := range r.validRepros() {
			repros = append(repros, verdict.ReproResult{Name: p.record.Name, Status: verdict.NotEvaluated})
		}
	}
	var overall *verdict.Status
	if len(repros) > 0 {
		worst := slices.IndexFunc(repros, func(r verdict.ReproResult) bool { return r.Status != verdict.Passed })
		overall = new(repros[max(0, worst)].Status)
	}
	ran := t.regression != verdict.NotEvaluated || t.repros != nil
	for n, index := range c.members {
		v := &r.file.Candidates[index]
		v.Regression, v.Reason, v.Tests, v.BudgetTruncated = t.regression, t.reason, t.tests, t.outOfTime
		v.Reproduction, v.Reproductions, v.Duration, v.Tails, v.ExecutedAs = overall, repros, 0, nil, ""
		if ran {
			v.ExecutedAs = r.file.Candidates[c.members[0]].ID
		}
		if n == 0 {
			if v.Duration = rounded(t.spent.Seconds()); t.tails != (verdict.Tails{}) {
				v.Tails = &t.tails
			}
		}
	}
}

// resultOf is the inverse of assign, for a verdict in a resumed file.
func resultOf(v verdict.Candidate) *result {
	t := &result{regression: v.Regression, reason: v.Reason, tests: v.Tests, spent: seconds(v.Duration), outOfTime: v.BudgetTruncated}
	if slices.ContainsFunc(v.Reproductions, func(r verdict.ReproResult) bool { return r.Status != verdict.NotEvaluated }) {
		t.repros = v.Reproductions
	}
	if v.Tails != nil {
		t.tails = *v.Tails
	}
	return t
}

// settleKnown settles every change that needs no sandbox, and returns the others.
func (r *run) settleKnown() (pending []*change) {
	for _, c := range r.changes {
		earlier := r.journal.results[c.key]
		switch {
		case c.rejection != "":
			r.assign(c, skipped(c.rejection))
		case r.NoTests:
			r.assign(c, skipped("no test was run, as asked"))
		case r.file.Run.Baseline != verdict.BaselineOK:
			r.assign(c, skipped("the baseline is unverified"))
		case earlier != nil && r.stillHolds(earlier):
			r.assign(c, earlier)
		default:
			pending = append(pending, c)
		}
	}
	return pending
}

// stillHolds reports whether a resumed result answers all that this run asks.
func (r *run) stillHolds(t *result) bool {
	timedOut := t.regression == verdict.Timeout || slices.ContainsFunc(t.repros, func(r verdict.ReproResult) bool { return r.Status == verdict.Timeout })
	switch {
	case t.outOfTime || t.regression == verdict.NotEvaluated:
		return false
	case timedOut && r.journal.earlier.Run.Settings[settingTimeout] != r.file.Run.Settings[settingTimeout]:
		return false
	case t.tests != nil && t.tests.Partial && !r.FailEarly:
		return false
	}
	return t.repros != nil || !r.wantsRepros(t)
}

func (r *run) wantsRepros(t *result) bool {
	return r.file.Run.ReproValid && (t.regression == verdict.Passed || r.AlwaysRepro)
}
