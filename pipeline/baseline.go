package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

// suite is the regression command and what it did at the base.
type suite struct {
	*probe
	expectation
	nothingToTest bool // the command asks for related tests, and the pool touches no code
	inherited     bool // the baseline was read from an earlier run's file

	controlOnce sync.Mutex
	control     *observation // a second look at the base
}

// baseline is repeated runs of the suite at the base.
type baseline struct {
	runs     []*observation
	tests    *verdict.Tests
	failures int
}

// measureBase runs the suite and the reproductions at the base, or takes their results from the resumed file.
func (r *run) measureBase(ctx context.Context) error {
	if r.NoTests {
		r.file.Run.BaselineDetail = "no test was run, as asked"
		return nil
	}
	if r.suite.nothingToTest {
		r.file.Run.BaselineDetail = "no candidate changes code, so no test relates to the pool"
		return nil
	}
	if earlier := r.journal.usableBaseline(); earlier != nil {
		r.inherit(earlier)
		return nil
	}
	if err := r.openPool(ctx); err != nil {
		return err
	}
	r.say(Progress{Message: "running the tests at the base"})
	r.file.Run.SandboxNote = r.pool.Note()
	b, err := r.runBaseline(ctx, r.pool)
	if err == nil && r.Sandbox == sandbox.Auto && r.pool.Backend() == sandbox.Overlay && b.mayBeTheOverlay() {
		b, err = r.tryWorktrees(ctx, b)
	}
	if err != nil {
		return err
	}
	for _, warning := range r.pool.Warnings() {
		r.warn("%s", warning)
	}
	r.recordBaseline(ctx, b)
	if r.file.Run.Baseline == verdict.BaselineOK {
		checks, ctx := errgroup.WithContext(ctx)
		for _, repro := range r.repros {
			checks.Go(func() error { return r.inSlot(ctx, func() error { return r.checkReproduction(ctx, repro) }) })
		}
		err = checks.Wait()
	}
	r.recordReproductions()
	return err
}

func (r *run) inSlot(ctx context.Context, work func() error) error {
	if err := r.slots.Acquire(ctx, 1); err != nil {
		return context.Cause(ctx)
	}
	defer r.slots.Release(1)
	return work()
}

func (r *run) runBaseline(ctx context.Context, pool *sandbox.Pool) (*baseline, error) {
	b := &baseline{}
	for i := range r.RepeatBaseline {
		var o *observation
		err := r.inSlot(ctx, func() (err error) {
			o, err = r.observe(ctx, r.suite.probe, attempt{pool: pool, stage: stageBaseline, keepCaches: i == 0, fresh: r.RepeatBaseline > 1})
			return err
		})
		if err != nil {
			return nil, err
		}
		if b.runs = append(b.runs, o); !o.succeeded() {
			b.failures++
		}
		if o.TimedOut || o.outOfTime {
			break
		}
	}
	b.tests = merged(b.runs)
	return b, nil
}

// mayBeTheOverlay reports a steady failure. A time-out is too dear to try twice.
func (b *baseline) mayBeTheOverlay() bool {
	last := b.runs[len(b.runs)-1]
	return (b.failures == len(b.runs) || expect(b.tests).red()) && !last.TimedOut && !last.outOfTime && !last.OverMemory
}

// tryWorktrees keeps the overlay unless the base does better without it.
func (r *run) tryWorktrees(ctx context.Context, overlay *baseline) (*baseline, error) {
	pool, err := r.newPool(ctx, sandbox.Worktree)
	if err != nil {
		return overlay, context.Cause(ctx) // worktrees are no way out here
	}
	var b *baseline
	hopeful, err := r.anyPassesIn(ctx, pool, overlay)
	if hopeful {
		b, err = r.runBaseline(ctx, pool)
	}
	if hopeful && err == nil && b.betterThan(overlay) {
		pool, r.pool, overlay = r.pool, pool, b
		r.file.Run.SandboxNote = "tests that fail under the overlay pass in a worktree"
	}
	if closing := pool.Close(); err == nil {
		err = closing
	}
	return overlay, err
}

// anyPassesIn tries just the failed tests where it can: most red baselines are red in any sandbox.
func (r *run) anyPassesIn(ctx context.Context, pool *sandbox.Pool, b *baseline) (hopeful bool, err error) {
	if b.problem() != "" || len(b.tests.Broken) > 0 {
		return true, nil
	}
	err = r.inSlot(ctx, func() error {
		o, err := r.observe(ctx, r.suite.probe, attempt{pool: pool, stage: stageBaseline, only: b.tests.Failed})
		if errors.Is(err, runner.ErrCannotNarrow) {
			hopeful = true
			return nil
		}
		hopeful = err == nil && slices.ContainsFunc(b.tests.Failed, func(name string) bool { return fateOf(o.report.Tests, name) != nowFailed })
		return err
	})
	return hopeful, err
}

func (b *baseline) betterThan(other *baseline) bool {
	if b.tests == nil || other.tests == nil {
		return b.problem() == "" && other.problem() != ""
	}
	passed := setOf(b.tests.Passed)
	keepsAll := !slices.ContainsFunc(other.tests.Passed, func(name string) bool { return !passed[name] })
	return keepsAll && b.problem() == "" && (len(passed) > len(other.tests.Passed) || other.problem() != "")
}

// shown is the run that a reader most wants to see.
func (b *baseline) shown() *observation {
	return b.runs[max(0, slices.IndexFunc(b.runs, func(o *observation) bool { return !o.succeeded() }))]
}

// problem says why the baseline cannot judge candidates, or is "".
func (b *baseline) problem() string {
	for _, o := range b.runs {
		accounted := o.report.Runner != "" && expect(o.tests()).red() && o.Signal == "" && !o.TimedOut && !o.OverMemory
		switch {
		case o.TimedOut && !o.outOfTime:
			return "the test command " + o.ending() + " at the base; raise --timeout if it needs longer"
		case o.outOfTime || o.notStarted() || o.missing != "" || !o.succeeded() && o.report.Runner == "" && b.failures == len(b.runs):
			return "the test command " + o.ending() + " at the base"
		case !o.succeeded() && o.report.Runner == "":
			return fmt.Sprintf("the test command failed %d of %d times at the base, and without per-test results the flaky part cannot be set aside", b.failures, len(b.runs))
		case !o.succeeded() && !accounted:
			return "the test command " + o.ending() + " at the base, and no failing test accounts for that"
		}
	}
	switch {
	case b.tests == nil || len(b.tests.Passed) > 0:
		return ""
	case len(b.tests.Failed)+len(b.tests.Broken) > 0:
		return "no test passes at the base, so none could show a regression; a test of the bug itself belongs in --repro-cmd"
	}
	return "the test command ran no test that passes at the base; if its exit status alone should judge, pass --report none"
}

func (b *baseline) summary() string {
	if b.tests == nil {
		return "the test command passed at the base"
	}
	text := []string{render.Count(len(b.tests.Passed), "test") + " passed at the base"}
	for _, group := range []struct {
		names []string
		what  string
	}{{b.tests.Failed, "failed there"}, {b.tests.Broken, "did not load"}, {b.tests.Flaky, "flaked"}} {
		if len(group.names) > 0 {
			text = append(text, fmt.Sprintf("%d %s and cannot judge (%s)", len(group.names), group.what, listOf(group.names)))
		}
	}
	return strings.Join(text, "; ")
}

func (r *run) recordBaseline(ctx context.Context, b *baseline) {
	record := &r.file.Run
	record.Sandbox, record.BaselineRun, record.BaselineTests = string(r.pool.Backend()), b.shown().record(), b.tests
	record.BaselineFailures, record.FlakyBaseline = b.failures, b.failures > 0 && b.failures < len(b.runs)
	record.BudgetTruncated = b.runs[len(b.runs)-1].outOfTime
	r.suite.expectation, r.suite.atBase = expect(b.tests), b.runs[0].Duration
	r.suite.exitedZero = b.failures == 0

	problem := b.problem()
	var hint string
	if problem != "" || r.suite.red() {
		hint = r.missingFilesHint(ctx, b.shown())
	}
	if problem != "" {
		record.BaselineDetail = strings.TrimSuffix(problem+"; "+hint, "; ")
		return
	}
	record.Baseline, record.BaselineDetail = verdict.BaselineOK, b.summary()
	r.say(Progress{Message: record.BaselineDetail})
	if hint != "" {
		r.warn("some tests fail at the base; %s", hint)
	}
	if r.suite.red() && (b.tests.Cut || r.stopsAtFirstFailure()) {
		r.warn("the command stops early at a test that fails at the base, so what comes after it judges only the candidates that fix that test: " +
			"leave that test out, or make the runner go on (cargo needs --no-fail-fast)")
	}
}

var (
	failFastFlag = lazy.Regexp(`^--?(?:[qvs]*x[qvs]*|exitfirst|maxfail|failfast|bail)(?:=|$)`)
	chainedSuite = lazy.Regexp(`(?:pytest|unittest|jest|vitest|[ /]test)\b[^;&|]*&&`)
)

// stopsAtFirstFailure recognises fail-fast runners, and a chain whose later commands a red suite would skip.
func (r *run) stopsAtFirstFailure() bool {
	return chainedSuite().MatchString(r.TestCommand) || slices.ContainsFunc(r.suite.executed.Calls, func(call shell.Call) bool {
		if call.Program() == "cargo" {
			return !slices.Contains(call.Args, "--no-fail-fast")
		}
		return call.Program() != "set" && slices.ContainsFunc(call.Args, failFastFlag().MatchString)
	})
}

const shareHint = "a write outside the sandbox may have been refused, which --share PATH allows"

func refusedWrite(r sandbox.Result) bool {
	return strings.Contains(strings.ToLower(r.Stdout+r.Stderr), "permission denied")
}

func (r *run) missingFilesHint(ctx context.Context, o *observation) string {
	var hints []string
	if refusedWrite(o.Result) {
		hints = append(hints, shareHint)
	}
	if ignored, err := r.pool.Ignored(ctx); err == nil && len(ignored) > 0 {
		hints = append(hints, fmt.Sprintf("the sandbox lacks the checkout's ignored files (%s), which --carry brings", listOf(ignored)))
	}
	if dirty := r.file.Run.Receipt.Dirty; dirty > 0 {
		hints = append(hints, fmt.Sprintf("the checkout's %d uncommitted paths are not in the sandbox", dirty))
	}
	return strings.Join(hints, "; ")
}

// inherit takes the base's results from the run that is being resumed.
func (r *run) inherit(earlier *verdict.Run) {
	record := &r.file.Run
	record.Baseline, record.BaselineDetail, record.BaselineRun, record.BaselineTests = earlier.Baseline, earlier.BaselineDetail, earlier.BaselineRun, earlier.BaselineTests
	record.BaselineFailures, record.FlakyBaseline = earlier.BaselineFailures, earlier.FlakyBaseline
	record.Sandbox, record.SandboxNote = earlier.Sandbox, earlier.SandboxNote
	for _, warning := range earlier.Warnings {
		r.warn("%s", warning)
	}
	r.suite.expectation, r.suite.atBase, r.suite.inherited = expect(earlier.BaselineTests), seconds(earlier.BaselineRun.Duration), true
	r.suite.exitedZero = earlier.BaselineFailures == 0
	for i, repro := range r.repros {
		repro.adopt(earlier.Reproductions[i])
	}
	r.recordReproductions()
}

// worthWarming is how many changes repay one more run at the base, which warms the caches for them.
const worthWarming = 10

// reopen makes the sandboxes for a resumed run.
func (r *run) reopen(ctx context.Context, pending int) error {
	if err := r.openPool(ctx); err != nil || pending < worthWarming {
		return err
	}
	return r.inSlot(ctx, func() error { return r.checkBaseStillPasses(ctx, false) })
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
