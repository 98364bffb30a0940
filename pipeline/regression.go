package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/verdict"
)

// rerunTests bounds the tests that are rerun alone; one confirmed failure is enough.
const rerunTests = 20

// regress runs the regression stage for one change and fills in its result.
func (r *run) regress(ctx context.Context, t *trial) error {
	if sunk, err := r.tryKillers(ctx, t); sunk || err != nil {
		return err
	}
	o, err := r.observeTrial(ctx, t, r.suite.probe, attempt{})
	if err != nil {
		return err
	}
	if o, err = r.ruleOutTheMachine(ctx, t, o); err != nil {
		return err
	}
	c, err := r.compare(ctx, o)
	if err != nil {
		return err
	}
	var flaky []string
	if c.failed() && !o.TimedOut && !o.OverMemory && !o.outOfTime {
		clean, err := r.pardon(ctx, t, c)
		if err != nil {
			return err
		}
		if clean != nil {
			if flaky = c.names(); len(flaky) == 0 {
				flaky = []string{wholeCommand}
			}
			o = clean
			if c, err = r.compare(ctx, o); err != nil {
				return err
			}
		}
	}
	t.recordRegression(o, c)
	if r.suite.tests != nil && !o.outOfTime || len(flaky) > 0 {
		t.tests = testChanges(o, c)
		t.tests.Flaky = firstOf(flaky, verdict.MaxListedTests)
	}
	return nil
}

// wholeCommand stands in the list of flaky tests for a failure that named no test.
const wholeCommand = "(the test command)"

func (t *trial) recordRegression(o *observation, c comparison) {
	switch t.regression, t.reason = o.status(), "the command "+o.ending(); {
	case t.outOfTime:
		t.regression, t.reason = verdict.NotEvaluated, reasonOutOfTime
	case o.TimedOut || o.OverMemory:
	case c.failed():
		t.regression, t.reason = verdict.Failed, c.reason()
	default:
		t.regression, t.reason = verdict.Passed, ""
		return
	}
	if o.Duration > 0 {
		t.tails.Regression = o.record()
	}
}

func testChanges(o *observation, c comparison) *verdict.TestChanges {
	return &verdict.TestChanges{
		Ran: len(o.report.Tests), RegressedCount: len(c.regressed), Regressed: slices.Clone(firstOf(c.regressed, verdict.MaxListedTests)),
		NewlyPassingCount: len(c.newlyPassing), NewlyPassing: slices.Clone(firstOf(c.newlyPassing, verdict.MaxListedTests)),
	}
}

// compare holds an observation against the baseline. A test whose name changes
// from run to run, such as one with an address in it, is missing at the base too.
func (r *run) compare(ctx context.Context, o *observation) (comparison, error) {
	c := r.suite.compare(o)
	if !c.failed() && r.suite.red() {
		return r.askTheBase(ctx, c, r.suite.novelFailures(o))
	}
	if !c.all(nowMissing) || len(c.newlyPassing) < len(c.regressed) {
		return c, nil
	}
	control, err := r.control(ctx, false)
	if err != nil || !r.suite.compare(control).all(nowMissing) || control.report.Cut {
		return c, err
	}
	steady := *r.suite.tests
	steady.Passed = slices.DeleteFunc(slices.Clone(steady.Passed), func(name string) bool { return fateOf(control.report.Tests, name) == nowMissing })
	if len(steady.Passed) == 0 {
		return c, nil
	}
	c = expect(&steady).compare(o)
	c.newlyPassing = slices.DeleteFunc(c.newlyPassing, func(name string) bool { return !r.suite.failed[name] })
	return c, nil
}

// askTheBase judges failing tests that the baseline never reached, because a red test or a broken file stopped it first.
func (r *run) askTheBase(ctx context.Context, c comparison, novel []string) (comparison, error) {
	if len(novel) == 0 {
		return c, nil
	}
	o, err := r.observe(ctx, r.suite.probe, attempt{only: novel, stage: stageBaseline})
	if errors.Is(err, runner.ErrCannotNarrow) || err == nil && (o.TimedOut || o.outOfTime) {
		c.fault = "tests that the baseline did not reach now fail: " + listOf(novel)
		return c, nil
	} else if err != nil {
		return c, err
	}
	for _, name := range novel {
		if fateOf(o.report.Tests, name) == "" {
			c.regressed = append(c.regressed, verdict.Regressed{Test: name, Now: nowFailed})
		}
	}
	// A runner that stops at the first failure may have stopped short of the rest again.
	if failed := o.named(runner.Failed); len(c.regressed) == 0 && len(failed) > 0 {
		if rest := slices.DeleteFunc(slices.Clone(novel), func(name string) bool { _, ran := o.report.Tests[name]; return ran }); len(rest) < len(novel) {
			return r.askTheBase(ctx, c, rest)
		}
	}
	return c, nil
}

// pardon reruns a failure, and returns a clean run of the whole command if one
// comes. Tests that keep failing alone confirm the failure. Passing alone
// proves nothing, since the failure may depend on the tests before them.
func (r *run) pardon(ctx context.Context, t *trial, c comparison) (*observation, error) {
	var failing []string
	for _, regressed := range c.regressed {
		if regressed.Now == nowFailed && len(failing) < rerunTests {
			failing = append(failing, regressed.Test)
		}
	}
	failing, alone, err := r.failAlone(ctx, t, failing, r.Retries)
	if err != nil || r.Retries == 0 || len(failing) > 0 {
		r.killers.add(failing)
		return nil, err
	}
	reruns := r.Retries
	if alone != nil {
		reruns++ // having passed once, the tests are likely to be flaky
	}
	for range reruns {
		o, err := r.observeTrial(ctx, t, r.suite.probe, attempt{fresh: true, stage: stageRetries})
		if err != nil || o.outOfTime {
			return nil, err
		}
		if again, err := r.compare(ctx, o); err != nil || !again.failed() {
			return o, err
		}
	}
	return nil, nil
}

// failAlone returns those of the tests that fail every time when run without the others, and the last such run.
func (r *run) failAlone(ctx context.Context, t *trial, tests []string, times int) ([]string, *observation, error) {
	var o *observation
	for ; times > 0 && len(tests) > 0; times-- {
		var err error
		o, err = r.observeTrial(ctx, t, r.suite.probe, attempt{only: tests, fresh: true, stage: stageRetries})
		if errors.Is(err, runner.ErrCannotNarrow) || err == nil && o.TimedOut {
			return nil, nil, nil
		} else if err != nil {
			return nil, nil, err
		}
		tests = slices.DeleteFunc(slices.Clone(tests), func(name string) bool { return fateOf(o.report.Tests, name) != nowFailed })
	}
	return tests, o, nil
}

// control runs the suite at the base once more, or returns the run that an earlier call made.
func (r *run) control(ctx context.Context, anew bool) (*observation, error) {
	r.suite.controlOnce.Lock()
	defer r.suite.controlOnce.Unlock()
	if r.suite.control == nil || anew {
		o, err := r.observe(ctx, r.suite.probe, attempt{fresh: true, keepCaches: true, stage: stageBaseline})
		if err != nil {
			return nil, err
		}
		r.suite.control = o
	}
	return r.suite.control, nil
}

// machineSigns are what a program prints when the machine, not the code, has let it down.
var machineSigns = []string{"no space left on device", "disk quota exceeded", "enospc", "cannot allocate memory", "too many open files in system", "cannot fork", "disk is full"}

func (o *observation) suggestsTheMachine() bool {
	if o.succeeded() || o.TimedOut || o.OverMemory || o.outOfTime {
		return false
	}
	const killed = 128 + 9
	output := strings.ToLower(o.Stdout + o.Stderr)
	return o.notStarted() || o.Signal == "SIGKILL" || o.ExitCode == killed ||
		slices.ContainsFunc(machineSigns, func(sign string) bool { return strings.Contains(output, sign) })
}

// ruleOutTheMachine keeps a full disk or a vanished tool from being recorded as
// the candidate's failure: if the base now fails too, the run stops. A resumed
// run has not seen the base pass on this machine, so it doubts its first failure.
func (r *run) ruleOutTheMachine(ctx context.Context, t *trial, o *observation) (*observation, error) {
	suspect := o.suggestsTheMachine()
	if !suspect && !r.suite.inherited || o.outOfTime || !r.suite.compare(o).failed() {
		return o, nil
	}
	if err := r.checkBaseStillPasses(ctx, suspect); err != nil || !suspect {
		return o, err
	}
	return r.observeTrial(ctx, t, r.suite.probe, attempt{fresh: true, stage: stageRetries})
}

func (r *run) checkBaseStillPasses(ctx context.Context, anew bool) error {
	for retries := r.Retries; ; retries, anew = retries-1, true {
		control, err := r.control(ctx, anew)
		if err != nil {
			return err
		}
		c := r.suite.compare(control)
		renamed := c.all(nowMissing) && len(c.newlyPassing) >= len(c.regressed)
		if !c.failed() || renamed || control.outOfTime {
			return nil
		}
		if retries <= 0 {
			return fmt.Errorf("the tests no longer pass at the base, so the fault is the machine's and no candidate is blamed: %s%s",
				strings.Replace(c.reason(), "it breaks", "now failing:", 1), lastLine(control.Stderr))
		}
	}
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	if text == "" {
		return ""
	}
	return fmt.Sprintf(" (%.200s)", text[strings.LastIndexByte(text, '\n')+1:])
}
