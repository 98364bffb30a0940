package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

// baseline is the commands for one selection of tests, and what they did at the base.
// Once it is measured, only its controls and its killers change.
type baseline struct {
	suite         *probe
	repros        []*reproduction
	selection     selection
	planned       string // the suite's command, before any file was trimmed from it
	nothingToTest bool   // the command asks for related tests, and the pool touches no code

	record    verdict.Run // only what copyBaseline copies, and Warnings
	expected  judge.Expectation
	first     bool       // of its Validator, so the executor may still be changed
	inherited bool       // from an earlier run's file
	recording *recording // that measuring it is to make, or nil

	warning sync.Mutex
	killers killers
}

// newBaseline puts the test files for the whole pool into the commands, so that every candidate faces the same tests.
func newBaseline(s *subject, nearest selection) *baseline {
	fill := func(p probe, tests []string) *probe {
		p.command, p.rebuilds, p.control = runner.FillTests(p.command, tests), new(sync.Map), &control{}
		return &p
	}
	b := &baseline{
		suite: fill(*s.suite, nearest.tests), nothingToTest: !nearest.touchesCode && runner.NamesTests(s.suite.command),
		record: verdict.Run{Baseline: verdict.BaselineUnverified, ReproVerdict: verdict.ReproNotGiven},
	}
	b.selection, b.planned, b.record.TestCmd = nearest, b.suite.command, b.suite.command
	for _, p := range s.repros {
		own := s.testsAmong(p.supplied)
		if len(own) == 0 {
			own = nearest.tests
		}
		b.repros = append(b.repros, newReproduction(fill(*p, own)))
	}
	return b
}

func (b *baseline) probes() (repros []*probe) {
	for _, p := range b.repros {
		repros = append(repros, p.probe)
	}
	return repros
}

func (b *baseline) commands() []string {
	return []string{b.planned, digestOfRepros(b.probes()), strconv.FormatBool(b.nothingToTest)}
}

func copyBaseline(to, from *verdict.Run) {
	to.Baseline, to.BaselineDetail, to.BaselineRun, to.BaselineTests = from.Baseline, from.BaselineDetail, from.BaselineRun, from.BaselineTests
	to.TestCmd, to.BaselineFailures, to.FlakyBaseline = from.TestCmd, from.BaselineFailures, from.FlakyBaseline
	to.Sandbox, to.SandboxNote, to.BudgetTruncated = from.Sandbox, from.SandboxNote, from.BudgetTruncated
	to.Reproductions, to.ReproCmd, to.ReproBaselineRun = from.Reproductions, from.ReproCmd, from.ReproBaselineRun
	to.ReproVerdict, to.ReproValid = from.ReproVerdict, from.ReproValid
}

// isWhole reports whether a run measured the base in full, and found that it can judge.
func isWhole(run *verdict.Run) bool {
	unmeasured := func(r verdict.Reproduction) bool { return r.Verdict == verdict.ReproNotEvaluated }
	return run.Baseline == verdict.BaselineOK && run.BaselineRun != nil && !slices.ContainsFunc(run.Reproductions, unmeasured)
}

func (b *baseline) warn(format string, args ...any) {
	b.warning.Lock()
	defer b.warning.Unlock()
	b.record.Warnings = append(b.record.Warnings, fmt.Sprintf(format, args...))
}

// inherit takes the results from the run that is being resumed.
func (b *baseline) inherit(lab *lab, earlier *verdict.Run) error {
	copyBaseline(&b.record, earlier)
	b.record.Warnings, b.record.BudgetTruncated, b.inherited = earlier.Warnings, false, true
	b.expected = judge.Expect(earlier.BaselineTests, earlier.BaselineFailures == 0)
	b.suite.command, b.suite.atBase = earlier.TestCmd, seconds(earlier.BaselineRun.Duration)
	for i, p := range b.repros {
		p.adopt(earlier.Reproductions[i])
	}
	if !b.first || earlier.Sandbox != string(sandbox.Worktree) {
		return nil
	}
	return lab.executor.tryAnother(earlier.SandboxNote, func(executor) bool { return true }) // that run had its reason
}

func (b *baseline) measure(ctx context.Context, lab *lab, say func(Progress)) error {
	var runs judge.Runs
	err := lab.inSlot(ctx, func() (err error) {
		if runs, err = b.repeat(ctx, lab); err == nil {
			runs, err = b.undisturbed(ctx, lab, runs)
		}
		if err != nil || !b.first || !runs.FailSteadily() {
			return err
		}
		closing := lab.executor.tryAnother("tests that fail under the overlay pass in a worktree", func(other executor) bool {
			elsewhere := *lab
			elsewhere.executor = other
			better, failure := b.betterRuns(ctx, &elsewhere, runs)
			if better != nil {
				runs = better
			} else if isMachineFault(failure) {
				err = failure // any other only shows that this is no way out
			}
			return better != nil
		})
		return cmp.Or(err, closing)
	})
	var dropped []string
	if err == nil {
		err = lab.inSlot(ctx, func() (err error) {
			runs, dropped, err = b.trim(ctx, lab, runs)
			return err
		})
	}
	if err != nil {
		return err
	}
	if r := b.recording; r != nil {
		r.made, r.usage, b.recording = true, runs[0].Usage, nil
	}
	b.conclude(runs, lab.executor.describe(ctx), lab.subject.dirty)
	if b.record.TestCmd = b.suite.command; len(dropped) > 0 {
		b.warn("{tests} leaves out %s, with which the command does not reach its end at the base", judge.List(dropped))
	}
	if b.record.Baseline == verdict.BaselineOK {
		say(Progress{Message: b.record.BaselineDetail})
		err = lab.each(ctx, len(b.repros), func(ctx context.Context, i int) error { return b.repros[i].check(ctx, lab, b) })
	}
	b.recordReproductions()
	return err
}

func (b *baseline) repeat(ctx context.Context, lab *lab) (runs judge.Runs, err error) {
	times := lab.settings.RepeatBaseline
	for i := range times {
		a := attempt{stage: stageBaseline, keepCaches: i == 0, fresh: times > 1}
		if i == 0 && b.recording != nil {
			a.watch, a.record = b.recording.files, true
		}
		o, err := lab.observe(ctx, b.suite, a)
		if err != nil {
			return nil, err
		}
		if runs = append(runs, o); o.TimedOut || o.OutOfTime {
			break
		}
	}
	return runs, nil
}

// betterRuns returns nil unless the base does better in another lab. It first tries just the failed tests
// where it can: most red baselines are red anywhere.
func (b *baseline) betterRuns(ctx context.Context, other *lab, runs judge.Runs) (judge.Runs, error) {
	if tests := runs.Tests(); runs.Problem() == "" && len(tests.Broken) == 0 {
		o, err := other.observe(ctx, b.suite, attempt{stage: stageBaseline, only: tests.Failed})
		if !errors.Is(err, runner.ErrCannotNarrow) && (err != nil || len(o.Among(tests.Failed, judge.NowFailed)) == len(tests.Failed)) {
			return nil, err
		}
	}
	again, err := b.repeat(ctx, other)
	if err != nil || !again.BetterThan(runs) {
		return nil, err
	}
	return again, nil
}

func (b *baseline) conclude(runs judge.Runs, where place, dirty int) {
	record, failures := &b.record, runs.Failures()
	record.Sandbox, record.SandboxNote, record.Warnings = where.kind, where.note, where.warnings
	record.BaselineRun, record.BaselineTests = runs.Shown().Record(), runs.Tests()
	record.BaselineFailures, record.FlakyBaseline = failures, failures > 0 && failures < len(runs)
	record.BudgetTruncated = runs[len(runs)-1].OutOfTime
	b.expected, b.suite.atBase = judge.Expect(record.BaselineTests, failures == 0), runs[0].Duration

	var hints []string
	if refusedWrite(runs.Shown().Result) {
		hints = append(hints, shareHint)
	}
	if len(where.lacks) > 0 {
		hints = append(hints, "the sandbox lacks the checkout's ignored files ("+judge.List(where.lacks)+"), which --carry brings")
	}
	if record.BaselineTests == nil && strings.Contains(runs.Shown().Stdout, "\nnot ok ") {
		hints = append(hints, "it prints TAP, which --report tap judges test by test")
	}
	if dirty > 0 {
		hints = append(hints, fmt.Sprintf("the checkout's %d uncommitted paths are not in the sandbox", dirty))
	}
	if problem := runs.Problem(); problem != "" {
		record.BaselineDetail = strings.Join(append([]string{problem}, hints...), "; ")
		return
	}
	record.Baseline, record.BaselineDetail = verdict.BaselineOK, runs.Summary()
	if b.expected.Red() && hints != nil {
		b.warn("some tests fail at the base; %s", strings.Join(hints, "; "))
	}
	if b.expected.Red() && (record.BaselineTests.Cut || runner.StopsEarly(b.suite.executed.Steps)) {
		b.warn("the command stops early at a test that fails at the base, so what comes after it judges only the " +
			"candidates that fix that test: leave that test out, or make the runner go on (as cargo's --no-fail-fast does)")
	}
}

// untested is a change's verdict before any stage.
func (b *baseline) untested(c *change, reason string) verdict.Candidate {
	v := c.prepared
	v.Regression, v.Reason = verdict.NotEvaluated, reason
	var results []verdict.ReproResult
	for _, p := range b.validRepros() {
		results = append(results, verdict.ReproResult{Name: p.name, Status: verdict.NotEvaluated})
	}
	setReproductions(&v, results)
	return v
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
