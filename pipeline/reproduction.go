package pipeline

import (
	"context"
	"slices"
	"time"

	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/verdict"
)

const stageReproduction = "reproduction"

// reproductionStage runs every reproduction that fails at the base.
var reproductionStage = stage{
	needed: func(t *trial) bool {
		// The tests that it broke may pin the bug, which only the ladder has no use for knowing.
		disputable := t.Regression == verdict.Failed && t.Runs() && !t.lab.settings.UntilDecided
		earned := t.bugFirst || t.Regression == verdict.Passed || disputable || t.lab.settings.AlwaysRepro
		open := func(r verdict.ReproResult) bool { return r.Status == verdict.NotEvaluated }
		return earned && slices.ContainsFunc(t.Reproductions, open)
	},
	run: func(ctx context.Context, t *trial) (err error) {
		valid := t.base.validRepros()
		results := make([]verdict.ReproResult, len(valid))
		for i, p := range valid {
			if results[i], err = reproduce(ctx, t, p); err != nil {
				return err
			}
		}
		setReproductions(&t.Candidate, results)
		return nil
	},
}

func reproduced(v *verdict.Candidate) bool {
	return slices.ContainsFunc(v.Reproductions, func(r verdict.ReproResult) bool { return r.Status != verdict.NotEvaluated })
}

func setReproductions(v *verdict.Candidate, results []verdict.ReproResult) {
	if v.Reproductions = results; len(results) > 0 {
		worst := slices.IndexFunc(results, func(r verdict.ReproResult) bool { return r.Status != verdict.Passed })
		v.Reproduction = new(results[max(0, worst)].Status)
	}
}

func reproduce(ctx context.Context, t *trial, p *reproduction) (result verdict.ReproResult, err error) {
	a := attempt{watch: t.watched}
	// A model's reproduction is usually one test added to a large file, whose other tests are the suite's business.
	if tests := p.Tests; t.lab.settings.untrustedRepros && tests != nil && len(tests.Broken) == 0 && len(tests.Failed) <= rerunTests {
		if a.only, err = p.narrowed(ctx, t.lab); err != nil {
			return result, err
		}
	}
	o, err := t.observe(ctx, p.probe, a)
	if err == nil && a.watch != nil && disturbed(o) && !o.Succeeded() {
		o, err = t.observe(ctx, p.probe, attempt{only: a.only, stage: stageRetries})
	}
	if err != nil {
		return result, err
	}
	ended := time.Now()
	result = p.Judge(o, t.base.expected, a.only != nil)
	// With the bug's own tests fixed, what else failed may be a flake.
	for range t.lab.settings.Retries {
		if result.Status != verdict.Failed || len(result.Fixed) == 0 || len(result.Fixed) != len(p.Targets()) {
			break
		}
		if o, err = t.observe(ctx, p.probe, attempt{fresh: true, stage: stageRetries}); err != nil {
			return result, err
		}
		result = p.Judge(o, t.base.expected, false)
	}
	if result.Status == verdict.Failed {
		reason, err := excuseReproduction(ctx, t, p, o, ended)
		if err != nil {
			return result, err
		} else if reason != "" {
			result = verdict.ReproResult{Name: p.name, Status: verdict.NotEvaluated, Reason: reason}
		}
	}
	if result.Status != verdict.Passed && o.Duration > 0 && t.tails().Reproduction == nil {
		t.Tails.Reproduction = o.Record()
	}
	return result, nil
}

// excuseReproduction asks the base about what passed there: the command's other tests or, after a sign of trouble, the suite.
func excuseReproduction(ctx context.Context, t *trial, p *reproduction, o *judge.Observation, since time.Time) (string, error) {
	if p.Tests != nil {
		if failed := o.Among(p.Tests.Passed, judge.NowFailed); len(failed) > 0 {
			return excuse(ctx, t.lab, p.probe, judge.Expect(p.Tests, false), judge.Comparison{Regressed: judge.Failing(failed)}, since)
		}
	}
	if o.SuggestsTheMachine() {
		return excuse(ctx, t.lab, t.base.suite, t.base.expected, judge.Comparison{}, since)
	}
	return "", nil
}
