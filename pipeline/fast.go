package pipeline

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/verdict"
)

// shortcut is what may stand in for a cold run of the whole suite on one change.
type shortcut struct {
	tests []string           // nil for all
	warm  *judge.Observation // a forked run of them, whose failed tests passed at the base in the same way; or nil
}

// trySelected reports whether a shortcut has judged the change. It leaves all that is not plain to the whole command.
func trySelected(ctx context.Context, t *trial) (judged bool, err error) {
	tests, o := t.shortcut.tests, t.shortcut.warm
	if o != nil {
		t.note(o)
	} else if tests == nil {
		return false, nil
	} else if o, err = t.observe(ctx, t.base.suite, attempt{only: tests, selected: true, watch: t.watched}); err != nil {
		return false, ignoring(err, runner.ErrCannotNarrow)
	}
	c, plain := t.base.compareSelected(o, tests)
	shown := o
	if !plain { // a hang too: the test may wait for something that one of the others sets up
		return false, nil
	} else if c.Failed() {
		if shown, err = confirmSelected(ctx, t, c.Names()); shown == nil {
			return false, ignoring(err, runner.ErrCannotNarrow)
		}
	}
	recordRegression(t, shown, c)
	t.Tests = c.Changes(o, nil)
	t.Tests.Selection = &verdict.Selection{Of: len(t.base.tests()), Warm: t.shortcut.warm != nil, Tests: firstOf(tests, verdict.MaxListedTests)}
	return true, nil
}

// confirmSelected returns a cold run in which the tests fail again, provided that they pass at the base. Otherwise they
// may only have missed a test that was left out.
func confirmSelected(ctx context.Context, t *trial, failed []string) (*judge.Observation, error) {
	sample := firstOf(failed, rerunTests)
	failing, rerun, err := failAlone(ctx, t, attempt{only: sample, selected: true}, max(t.lab.settings.Retries, 1))
	if len(failing) < len(sample) || rerun == nil || rerun.Stopped() {
		return nil, err
	}
	if t.shortcut.warm == nil {
		if passes, err := t.base.passesAlone(ctx, t.lab, failed); !passes {
			return nil, err
		}
	}
	t.base.killers.add(sample)
	return rerun, nil
}

// passesAlone is a control that is not shared, since with more tests around them these might pass.
func (b *baseline) passesAlone(ctx context.Context, lab *lab, tests []string) (bool, error) {
	tests = firstOf(tests, verdict.MaxListedTests)
	o, err := lab.observe(ctx, b.suite, attempt{only: tests, selected: true, fresh: true, stage: stageControl, timeout: lab.scaled(b.suite.atBase)})
	return err == nil && len(o.Among(tests, judge.NowPassed)) == len(tests), err
}

// compareSelected also reports whether the run was plain: nothing but tests of the base failed, and it saw the change if any test can.
func (b *baseline) compareSelected(o *judge.Observation, tests []string) (c judge.Comparison, plain bool) {
	expected := b.expected
	if tests != nil {
		expected = expected.Within(tests, o)
	}
	c = expected.Compare(o)
	return c, c.Fault == "" && len(c.Names(judge.NowFailed)) == len(c.Regressed) && len(expected.NovelFailures(o)) == 0 &&
		!o.Stopped() && !o.Report.Cut && o.Exit == "" && (tests == nil || !isBlind(o))
}

// ignoring returns err unless it is one of some that only close a shortcut.
func ignoring(err error, harmless ...error) error {
	if slices.ContainsFunc(harmless, func(kind error) bool { return errors.Is(err, kind) }) {
		return nil
	}
	return err
}

// runsPerWarmStart bounds how long results wait for their other stages, and so what an interruption loses.
const runsPerWarmStart = 16

// express tests a pool by shortcuts.
type express struct {
	*scheduler
	paths []string // that the changes touch
	queue chan *change
	cold  atomic.Bool // warm starts have turned out not to suit the suite
	rest  *errgroup.Group
}

// testFast is testAll with shortcuts. The likely winner takes none, so that its whole run overlaps with the others'.
func (s *scheduler) testFast(ctx context.Context, pending []*change) error {
	if err := s.selectTests(ctx, pending); err != nil {
		return err
	}
	e := &express{scheduler: s, queue: make(chan *change, len(pending))}
	e.rest, ctx = errgroup.WithContext(ctx)
	favourite := s.favourite(pending)
	for _, c := range pending {
		if c != favourite {
			e.queue <- c
			e.paths = append(e.paths, c.paths...)
		}
	}
	close(e.queue)
	e.paths = distinct(e.paths)
	if favourite != nil {
		if err := s.lab.settings.slots.Acquire(ctx, 1); err != nil { // ahead of the others
			return context.Cause(ctx)
		}
		e.rest.Go(func() error {
			defer s.lab.settings.slots.Release(1)
			return s.test(ctx, favourite, shortcut{})
		})
	}
	for range s.lab.settings.Jobs {
		e.rest.Go(func() (err error) {
			for len(e.queue) > 0 && err == nil {
				err = s.lab.inSlot(ctx, func() error { return e.work(ctx) })
			}
			return err
		})
	}
	return e.rest.Wait()
}

// work takes some changes from the queue: several if it can fork their runs, and else one.
func (e *express) work(ctx context.Context) error {
	local, isLocal := e.lab.executor.(*sandboxes)
	if isLocal && len(e.queue) > 1 && !e.cold.Load() && e.base.canSelect() && !e.lab.isOutOfTime() {
		began := time.Now()
		w, err := local.warm(ctx, e.base.suite, e.lab.subject.files, e.paths)
		e.lab.spend(stageSandbox, time.Since(began))
		if err == nil {
			return errors.Join(e.workWarm(ctx, w), w.close())
		}
		e.cold.Store(true)
		if !errors.Is(err, runner.ErrCannotFork) {
			return err
		}
	}
	if c := <-e.queue; c != nil {
		return e.test(ctx, c, shortcut{tests: e.selected[c]})
	}
	return nil
}

func (e *express) workWarm(ctx context.Context, w *warmed) error {
	lab := *e.lab
	lab.executor = w
	for range runsPerWarmStart {
		c := <-e.queue
		if c == nil {
			break
		}
		o, err := e.runWarm(ctx, &lab, c)
		e.rest.Go(func() error {
			return e.lab.inSlot(ctx, func() error { return e.test(ctx, c, shortcut{e.selected[c], o}) })
		})
		if errors.Is(err, runner.ErrCannotFork) || ignoring(err, errUnwritable) != nil || e.cold.Load() {
			return ignoring(err, runner.ErrCannotFork, errUnwritable)
		}
	}
	return nil
}

// runWarm returns nil for a run that is no evidence.
func (e *express) runWarm(ctx context.Context, lab *lab, c *change) (*judge.Observation, error) {
	t := e.newTrial(c)
	if err := t.furnish(); err != nil {
		return nil, err
	}
	// A hang is left to a cold run, so it need not be waited for twice.
	limit := min(lab.scaled(e.base.suite.atBase), 3*e.base.suite.atBase+5*time.Second)
	o, err := lab.observe(ctx, e.base.suite, attempt{files: t.files, watch: t.watched, only: e.selected[c], timeout: limit})
	if err != nil {
		return nil, ignoring(err, runner.ErrCannotNarrow)
	}
	comparison, plain := e.base.compareSelected(o, e.selected[c])
	if !plain {
		return nil, nil
	} else if !comparison.Failed() {
		return o, nil
	}
	passes, err := e.base.passesAlone(ctx, lab, comparison.Names())
	if !passes {
		e.cold.Store(true)
		return nil, err
	}
	return o, nil
}
