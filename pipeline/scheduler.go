package pipeline

import (
	"context"
	"errors"
	"sync"

	"github.com/patchwinnow/winnow/internal/engine"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

// Why a change was not tested.
const (
	reasonNoTests   = "no test was run, as asked"
	reasonOutOfTime = "the run's time limit came first"
	reasonDecided   = "the winner was already decided"
)

// scheduler decides which changes are tested, and in what order.
type scheduler struct {
	lab    *lab
	base   *baseline
	ledger *ledger

	recording *recording           // of a fast run, or nil
	selected  map[*change][]string // the tests that a change reaches, unless those are all
}

// settleKnown settles every change that needs no sandbox, and returns the others.
func (s *scheduler) settleKnown() (pending []*change) {
	for _, c := range s.ledger.changes {
		c.verdict = s.base.untested(c, reasonDecided)
		switch {
		case c.rejection != "":
			c.verdict.Reason = c.rejection
		case s.lab.settings.NoTests:
			c.verdict.Reason = reasonNoTests
		case s.base.record.Baseline != verdict.BaselineOK:
			c.verdict.Reason = "the baseline is unverified"
		default:
			if s.ledger.resume(c); s.newTrial(c).needsAStage() {
				pending = append(pending, c)
				continue
			}
		}
		s.ledger.settle(c, c.verdict)
	}
	s.ledger.total = len(pending)
	return pending
}

func (s *scheduler) newTrial(c *change) *trial {
	return &trial{Candidate: c.verdict, lab: s.lab, base: s.base, change: c}
}

// worthWarming is how many changes repay one more run at the base, which warms the caches for them.
const worthWarming = 10

func (s *scheduler) testAll(ctx context.Context, pending []*change) error {
	if s.lab.settings.Fast && len(pending) > 1 {
		return s.testFast(ctx, pending)
	}
	if s.base.inherited && len(pending) >= worthWarming {
		if err := s.lab.inSlot(ctx, func() error {
			_, err := s.lab.observe(ctx, s.base.suite, attempt{keepCaches: true, stage: stageBaseline})
			return err
		}); err != nil {
			return err
		}
	}
	if s.lab.settings.UntilDecided && s.base.record.Baseline == verdict.BaselineOK {
		return s.testUntilDecided(ctx, pending)
	}
	return s.lab.each(ctx, len(pending), func(ctx context.Context, i int) error { return s.test(ctx, pending[i], shortcut{}) })
}

func (s *scheduler) test(ctx context.Context, c *change, by shortcut) error {
	v, err := s.try(ctx, c, by, false)
	if err != nil {
		return err
	}
	return s.ledger.record(c, v)
}

func (s *scheduler) try(ctx context.Context, c *change, by shortcut, bugFirst bool) (verdict.Candidate, error) {
	t := s.newTrial(c)
	if s.lab.isOutOfTime() {
		if t.Regression == verdict.NotEvaluated {
			t.Reason = reasonOutOfTime
		}
		t.BudgetTruncated = true
		return t.Candidate, nil
	}
	err := t.furnish()
	if err != nil {
		return t.Candidate, err
	}
	t.shortcut, t.bugFirst = by, bugFirst
	again := *t
	if err = t.runStages(ctx); err == nil && t.crowded && hasStatus(&t.Candidate, verdict.Failed, verdict.Timeout) {
		t, again.alone, again.shortcut = &again, true, shortcut{}
		err = t.runStages(ctx)
	}
	if errors.Is(err, sandbox.ErrBadPath) {
		t.Candidate = s.base.untested(c, "its files cannot be written: "+err.Error())
		t.Regression, err = verdict.Error, nil
	} else if errors.Is(err, engine.ErrMemory) {
		t.Candidate, err = s.base.untested(c, err.Error()), nil
	}
	return t.Candidate, err
}

func (s *scheduler) testUntilDecided(ctx context.Context, pending []*change) error {
	passes := func(v *verdict.Candidate) bool { return v.Regression == verdict.Passed }
	fixes := func(v *verdict.Candidate) bool { return passes(v) && (v.Fixes() || !s.base.record.ReproValid) }
	won, err := s.race(ctx, pending, s.base.reproductionIsCheaper(), fixes)
	if err == nil && !won {
		// Nobody fixes the bug, so the regression runs that were put off now decide.
		deferred := filter(pending, func(c *change) bool { return c.settled && c.verdict.Reason == reasonDecided })
		_, err = s.race(ctx, deferred, false, passes)
	}
	for _, c := range pending {
		s.ledger.settle(c, c.verdict)
		if c.verdict.Reason == reasonDecided && c.verdict.Key() != "" {
			s.ledger.file.Run.UntilDecided = true
		}
	}
	return err
}

var errDecided = errors.New(reasonDecided)

// race tests changes in vote order until the tier has a winner that none of the rest can unseat. Results count
// strictly in that order and only up to the one that decides, so that the outcome does not depend on timing.
func (s *scheduler) race(ctx context.Context, open []*change, bugFirst bool, inTier func(*verdict.Candidate) bool) (bool, error) {
	standings := newStandings(s.ledger.changes, open, inTier)
	if standings.decided() {
		return true, nil
	}
	var mu sync.Mutex
	order, next := standings.order(), 0
	finished := make([]*verdict.Candidate, len(order))
	err := s.lab.each(ctx, len(order), func(ctx context.Context, i int) error {
		v, err := s.try(ctx, order[i], shortcut{}, bugFirst)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		for finished[i] = &v; !standings.decided(); next++ {
			if next == len(order) || finished[next] == nil {
				return nil
			}
			if err := s.ledger.record(order[next], *finished[next]); err != nil {
				return err
			}
			standings.close(order[next])
		}
		return errDecided
	})
	if errors.Is(err, errDecided) {
		return true, context.Cause(ctx)
	}
	return false, err
}
