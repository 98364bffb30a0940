package pipeline

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/verdict"
)

// Pool is the candidates of one validation, and where their verdicts go. The fields mean what they do in Request.
type Pool struct {
	Candidates []candidates.Entry
	Output     string
	Inputs     []string
	Progress   func(Progress)
}

// Validator keeps a commit, its sandboxes and its baseline open, so that only the first pool pays for them.
// It is safe for concurrent use, and its calls share its jobs.
type Validator struct {
	settings *settings
	subject  *subject
	executor executor

	measuring *semaphore.Weighted
	baseline  *baseline // the latest that was measured here, or nil
	used      bool      // some call may be running commands
}

// Validate tests the candidates and returns their verdicts. A bad candidate is
// a verdict; an error means that the run could not go on. Any verdicts so far
// are then in Output, ready for Resume, and in the returned file, which has no End.
func Validate(ctx context.Context, request Request) (*verdict.File, error) {
	v, err := NewValidator(ctx, request)
	if err != nil {
		return nil, err
	}
	file, err := v.Validate(ctx, request.pool())
	if closing := v.Close(); closing != nil && request.Progress != nil {
		request.Progress(Progress{Message: closing.Error(), Warning: true})
	}
	return file, err
}

// NewValidator uses all of a request but the fields that Pool has too. The caller closes it.
func NewValidator(ctx context.Context, request Request) (*Validator, error) {
	s, err := newSettings(request)
	if err != nil {
		return nil, err
	}
	subject, err := openSubject(ctx, s)
	if err != nil {
		return nil, err
	}
	v := &Validator{settings: s, subject: subject, executor: newSandboxes(s, subject), measuring: semaphore.NewWeighted(1)}
	if s.image != nil {
		v.executor = &containers{image: s.image, settings: s, base: subject.files}
	}
	return v, nil
}

// Close frees the sandboxes. No call may be running.
func (v *Validator) Close() error {
	_ = v.subject.files.Close() // every read has already succeeded or been reported
	if err := v.executor.close(); err != nil {
		return fmt.Errorf("sandboxes were left behind, which winnow gc reclaims: %w", err)
	}
	return nil
}

// Validate is the package's Validate for one more pool. Options.RunTimeout counts from this call.
// The base is measured again only if {tests} comes to stand for other files, or it could not judge the last time.
func (v *Validator) Validate(ctx context.Context, pool Pool) (*verdict.File, error) {
	if err := pool.settle(v.settings); err != nil {
		return nil, err
	}
	l, err := openLedger(v.settings, v.subject, pool)
	if err != nil {
		return nil, err
	}
	defer l.journal.close()
	s := &scheduler{lab: v.newLab(l.spend), ledger: l}
	if err := v.establish(ctx, pool, s); err != nil {
		return nil, err
	}
	pending := s.settleKnown()
	if err := l.journal.start(l.soFar()); err != nil {
		return nil, err
	}
	if err := s.testAll(ctx, pending); err != nil {
		return l.soFar(), err
	}
	for again := true; again; { // what rivals' tests show depends on what their authors break
		if err = s.testRivals(ctx, pool.Candidates); err == nil {
			again, err = s.confirmWinner(ctx)
		}
		if err != nil {
			return l.soFar(), err
		}
	}
	concludeSight(l)
	l.pointOutDisputes()
	return &l.file, l.finish()
}

// establish prepares the candidates and measures the base, side by side unless the commands depend on the pool.
func (v *Validator) establish(ctx context.Context, pool Pool, s *scheduler) (err error) {
	l := s.ledger
	p := &preparer{settings: v.settings, subject: v.subject, ledger: l}
	if v.settings.Fast && !v.settings.NoTests {
		if s.recording, err = planRecording(v.subject, pool.Candidates, v.settings.preparers); err != nil {
			return err
		}
	}
	var nearest selection
	if v.settings.needsTests() {
		if err := p.prepare(ctx, pool.Candidates); err != nil {
			return err
		}
		nearest = p.nearestTests()
	}
	b := newBaseline(v.subject, nearest)
	b.recording = s.recording
	if err := l.describe(b); err != nil {
		return err
	}
	both, ctx := errgroup.WithContext(ctx)
	if !v.settings.needsTests() {
		both.Go(func() error { return p.prepare(ctx, pool.Candidates) })
	}
	both.Go(func() (err error) {
		if s.base, err = v.measured(ctx, b, s.lab, l); err == nil {
			l.recordBaseline(s.base)
		}
		return err
	})
	return both.Wait()
}

// measured returns b with its results, or the last baseline if that had the same commands.
func (v *Validator) measured(ctx context.Context, b *baseline, lab *lab, l *ledger) (*baseline, error) {
	if err := v.measuring.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	defer v.measuring.Release(1)
	b.first, v.used = !v.used, true
	if last := v.baseline; last != nil && isWhole(&last.record) && slices.Equal(last.commands(), b.commands()) {
		return last, nil
	}
	var err error
	switch earlier := l.journal.usableBaseline(); {
	case v.settings.NoTests:
		b.record.BaselineDetail = reasonNoTests
	case b.nothingToTest:
		b.record.BaselineDetail = "no candidate changes code, so no test relates to the pool"
	case earlier != nil:
		err = b.inherit(lab, earlier)
	default:
		l.say(Progress{Message: "running the tests at the base"})
		err = b.measure(ctx, lab, l.say)
	}
	if err == nil && !b.inherited { // an earlier file's warnings are about its own pool
		v.baseline = b
	}
	return b, err
}
