package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/reach"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/verdict"
)

const stageRegression = "regression"

// regressionStage runs the suite, and blames the change for what passed at the base and keeps failing with it.
var regressionStage = stage{
	needed: func(t *trial) bool {
		return t.Regression == verdict.NotEvaluated && (!t.bugFirst || t.Fixes() || t.BudgetTruncated)
	},
	run: regress,
}

// rerunTests bounds the tests that are rerun alone; one confirmed failure is enough.
const rerunTests = 20

func regress(ctx context.Context, t *trial) error {
	if sunk, err := tryKillers(ctx, t); sunk || err != nil {
		return err
	}
	if judged, err := trySelected(ctx, t); judged || err != nil {
		return err
	}
	o, err := t.observe(ctx, t.base.suite, attempt{watch: t.watched})
	if err != nil {
		return err
	}
	ended := time.Now()
	c, err := t.base.compare(ctx, t.lab, o)
	if err != nil {
		return err
	}
	var flaky []string
	if c.Failed() && !o.Stopped() && !o.EndedEarly {
		clean, again, err := pardon(ctx, t, o, c)
		if err != nil {
			return err
		}
		if clean != nil {
			if flaky = c.Names(); len(flaky) == 0 {
				flaky = []string{verdict.WholeCommand}
			}
			o, c = clean, again
			if err := watchAgain(ctx, t); err != nil {
				return err
			}
		}
	}
	recordRegression(t, o, c)
	if t.base.expected.Tests != nil && !o.OutOfTime || len(flaky) > 0 {
		t.Tests = c.Changes(o, flaky)
	}
	return checkBlame(ctx, t, c, ended)
}

func disturbed(o *judge.Observation) bool {
	return reach.Disturbed(o.Report.Output + o.Stdout + o.Stderr)
}

// watchAgain follows a run that failed when watched and passed when not. It may have ended before it loaded the change.
func watchAgain(ctx context.Context, t *trial) error {
	if t.Reach == nil || t.Reach.Status != verdict.ReachUnseen || reach.Copied(t.Reach) != nil {
		t.watched = nil
		return nil
	}
	o, err := t.observe(ctx, t.base.suite, attempt{watch: t.watched, stage: stageRetries})
	if err == nil && t.Reach.Status == verdict.ReachUnseen && t.base.expected.Compare(o).Failed() {
		t.watched, t.Reach = nil, &verdict.Reach{Status: verdict.ReachUnknown, Reason: "the tests pass only when they are not watched"}
	}
	return err
}

// checkBlame withholds a failure that the base now shares.
func checkBlame(ctx context.Context, t *trial, c judge.Comparison, since time.Time) error {
	if t.Regression == verdict.Passed || t.Regression == verdict.NotEvaluated {
		return nil
	}
	reason, err := excuse(ctx, t.lab, t.base.suite, t.base.expected, c, since)
	if reason != "" {
		t.withhold(reason)
		t.BudgetTruncated = reason == reasonOutOfTime
	}
	return err
}

func recordRegression(t *trial, o *judge.Observation, c judge.Comparison) {
	switch t.Regression, t.Reason = o.Status(), "the command "+o.Ending(); {
	case t.BudgetTruncated:
		t.Regression, t.Reason = verdict.NotEvaluated, reasonOutOfTime
	case o.Stopped():
	case c.Failed():
		t.Regression, t.Reason = verdict.Failed, c.Reason()
	default:
		t.Regression, t.Reason = verdict.Passed, ""
		return
	}
	if o.Duration > 0 {
		t.tails().Regression = o.Record()
	}
}

// pardon reruns a failure, and returns a clean run of the whole command if one
// comes. Tests that keep failing alone confirm the failure. Passing alone
// proves nothing, since the failure may depend on the tests before them.
func pardon(ctx context.Context, t *trial, o *judge.Observation, c judge.Comparison) (*judge.Observation, judge.Comparison, error) {
	reruns := t.lab.settings.Retries
	if disturbed(o) {
		reruns = max(reruns, 1) // reruns are not watched, and the markers must not be what fails a change
	}
	failing, alone, err := failAlone(ctx, t, attempt{only: firstOf(c.Names(judge.NowFailed), rerunTests)}, reruns)
	if err != nil || reruns == 0 || len(failing) > 0 {
		t.base.killers.add(failing)
		return nil, c, err
	}
	if alone != nil {
		reruns++ // having passed once, the tests are likely to be flaky
	}
	for range reruns {
		o, err := t.observe(ctx, t.base.suite, attempt{fresh: true, stage: stageRetries})
		if err != nil || o.OutOfTime {
			return nil, c, err
		}
		if again, err := t.base.compare(ctx, t.lab, o); err != nil || !again.Failed() {
			return o, again, err
		}
	}
	return nil, c, nil
}

// failAlone returns those of an attempt's tests that fail every time when run without the others, and the last such run.
func failAlone(ctx context.Context, t *trial, a attempt, times int) (_ []string, o *judge.Observation, err error) {
	for a.fresh, a.stage = true, stageRetries; times > 0 && len(a.only) > 0; times-- {
		o, err = t.observe(ctx, t.base.suite, a)
		if errors.Is(err, runner.ErrCannotNarrow) || err == nil && o.TimedOut {
			return nil, nil, nil
		} else if err != nil {
			return nil, nil, err
		}
		a.only = o.Among(a.only, judge.NowFailed)
	}
	return a.only, o, nil
}
