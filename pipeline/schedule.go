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

	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

// stage is work on one change that adds to its result.
type stage func(context.Context, *trial) error

func (r *run) testAll(ctx context.Context, pending []*change) error {
	r.total = len(pending)
	if r.UntilDecided && r.file.Run.Baseline == verdict.BaselineOK {
		return r.testUntilDecided(ctx, pending)
	}
	return r.each(ctx, pending, r.regressThenReproduce, nil)
}

func (r *run) regressThenReproduce(ctx context.Context, t *trial) error {
	if err := r.regress(ctx, t); err != nil || !r.wantsRepros(&t.result) || t.repros != nil {
		return err
	}
	return r.reproduce(ctx, t)
}

var errDecided = errors.New(reasonDecided)

// each tests changes in order, as many at once as there are slots. With a
// decided function, results count strictly in that order and only up to the
// first that decides, so that the outcome does not depend on timing.
func (r *run) each(ctx context.Context, changes []*change, work stage, decided func(*change) bool) error {
	workers, inner := errgroup.WithContext(ctx)
	var mu sync.Mutex
	finished := make([]*result, len(changes))
	next, over := 0, false
	complete := func(i int, t *result) error {
		mu.Lock()
		defer mu.Unlock()
		if decided == nil {
			return r.record(changes[i], t)
		}
		for finished[i] = t; !over && next < len(changes) && finished[next] != nil; next++ {
			if err := r.record(changes[next], finished[next]); err != nil {
				return err
			}
			over = decided(changes[next])
		}
		if over {
			return errDecided
		}
		return nil
	}
	for i, c := range changes {
		if r.slots.Acquire(inner, 1) != nil {
			break
		}
		workers.Go(func() error {
			defer r.slots.Release(1)
			t, err := r.try(inner, c, work)
			if err != nil {
				return err
			}
			return complete(i, t)
		})
	}
	if err := workers.Wait(); err != nil && !errors.Is(err, errDecided) {
		return err
	}
	return context.Cause(ctx)
}

func (r *run) try(ctx context.Context, c *change, work stage) (*result, error) {
	t := &trial{change: c, result: *skipped(reasonDecided)}
	if c.result != nil {
		t.result = *c.result
	}
	if r.RunTimeout > 0 && time.Since(r.started) >= r.RunTimeout {
		t.reason, t.outOfTime = reasonOutOfTime, true
		return new(t.result), nil
	}
	judged, err := r.judged(c)
	if err != nil {
		return nil, err
	}
	t.files = filesOf(judged)
	again := *t
	err = work(ctx, t)
	if err == nil && t.crowded && (t.regression == verdict.Failed || t.regression == verdict.Timeout || t.repros != nil && !t.fixes()) {
		t, again.alone = &again, true
		err = work(ctx, t)
	}
	if errors.Is(err, sandbox.ErrBadPath) {
		return &result{regression: verdict.Error, reason: "its files cannot be written: " + err.Error()}, nil
	}
	return new(t.result), err
}

// record makes a result known: to the candidates, to the verdict file and to the user.
func (r *run) record(c *change, t *result) error {
	if c.result == nil {
		r.done++
	}
	r.assign(c, t)
	first := r.file.Candidates[c.members[0]]
	parts := []string{"regression " + string(first.Regression)}
	if t.repros != nil {
		parts = append(parts, "reproduction "+string(*first.Reproduction))
	}
	if copies := len(c.members) - 1; copies > 0 {
		parts = append(parts, fmt.Sprintf("%d identical", copies))
	}
	// An unevaluated change may get another turn, and a file holds each candidate once.
	if t.regression != verdict.NotEvaluated {
		if err := r.journal.add(r.file.Candidates, c.members); err != nil {
			return err
		}
	}
	r.say(Progress{Done: r.done, Total: r.total, Message: first.ID + ": " + strings.Join(parts, ", ")})
	return nil
}

func (r *run) testUntilDecided(ctx context.Context, pending []*change) error {
	work, inTier := stage(r.regressThenReproduce), func(t *result) bool { return t.regression == verdict.Passed && (t.fixes() || !r.file.Run.ReproValid) }
	if r.reproductionIsCheaper() {
		work = r.reproduceThenRegress
	}
	won, err := r.race(ctx, pending, work, inTier)
	if err == nil && !won {
		// Nobody fixes the bug, so the regression runs that were put off now decide.
		deferred := slices.DeleteFunc(slices.Clone(pending), func(c *change) bool { return c.result == nil || c.result.reason != reasonDecided })
		_, err = r.race(ctx, deferred, r.regress, func(t *result) bool { return t.regression == verdict.Passed })
	}
	for _, c := range pending {
		if c.result == nil {
			r.assign(c, skipped(reasonDecided))
		}
		r.file.Run.UntilDecided = r.file.Run.UntilDecided || c.result.reason == reasonDecided && c.voteKey != nil
	}
	return err
}

// race tests changes in vote order until the tier has a winner that none of the rest can unseat.
func (r *run) race(ctx context.Context, open []*change, work stage, inTier func(*result) bool) (won bool, err error) {
	standings := newStandings(r.changes, open, inTier)
	if !standings.decided() {
		err = r.each(ctx, standings.order(), work, func(c *change) bool {
			standings.close(c)
			return standings.decided()
		})
	}
	return standings.decided(), err
}

func (r *run) reproductionIsCheaper() bool {
	var total time.Duration
	for _, p := range r.validRepros() {
		total += p.atBase
	}
	// Most candidates fail the reproduction and few the suite, so it may cost somewhat more and still pay.
	return r.file.Run.ReproValid && total < 2*r.suite.atBase
}

func (r *run) reproduceThenRegress(ctx context.Context, t *trial) error {
	if err := r.reproduce(ctx, t); err != nil || !t.fixes() && !t.outOfTime {
		return err
	}
	return r.regress(ctx, t)
}
