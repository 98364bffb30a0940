package pipeline

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/internal/judge"
)

// Time is booked to these, and to each stage by its name.
const (
	stagePrepare  = "prepare"
	stageSandbox  = "sandbox"
	stageBaseline = "baseline"
	stageRetries  = "retries"
	stageControl  = "control"
)

// lab is the executor as one call uses it: within that call's time, and on its account.
type lab struct {
	settings *settings
	subject  *subject
	executor executor
	deadline time.Time // or zero
	spend    func(stage string, took time.Duration)
}

func (v *Validator) newLab(spend func(string, time.Duration)) *lab {
	l := &lab{settings: v.settings, subject: v.subject, executor: v.executor, spend: spend}
	if v.settings.RunTimeout > 0 {
		l.deadline = time.Now().Add(v.settings.RunTimeout)
	}
	return l
}

func (l *lab) isOutOfTime() bool { return !l.deadline.IsZero() && time.Now().After(l.deadline) }

// observe runs a probe until no other command gets in its way. The caller holds a slot.
func (l *lab) observe(ctx context.Context, p *probe, a attempt) (*judge.Observation, error) {
	for a.deadline = l.deadline; ; {
		began := time.Now()
		o, err := l.executor.observe(ctx, p, a)
		if err != nil {
			return nil, err
		}
		l.spend(cmp.Or(a.stage, p.stage), o.Duration)
		l.spend(stageSandbox, time.Since(began)-o.Duration)
		if o.Crowded && a.files == nil && !o.Succeeded() {
			a.alone = true
		} else if !o.Displaced {
			return o, nil
		}
	}
}

// each does work for the numbers below count, starting them in order and as many at once as there are slots.
// It stops at the first error.
func (l *lab) each(ctx context.Context, count int, work func(ctx context.Context, i int) error) error {
	workers, inner := errgroup.WithContext(ctx)
	for i := 0; i < count && l.settings.slots.Acquire(inner, 1) == nil; i++ {
		workers.Go(func() error {
			defer l.settings.slots.Release(1)
			return work(inner, i)
		})
	}
	return cmp.Or(workers.Wait(), context.Cause(ctx))
}

func (l *lab) inSlot(ctx context.Context, work func() error) error {
	return l.each(ctx, 1, func(context.Context, int) error { return work() })
}

// A candidate's default time limit is this many times what the base needed, within bounds.
const timeoutFactor = 10

// shortestTimeout is a variable only so that tests need not wait for it.
var shortestTimeout = time.Minute

// scaled is the limit for a candidate whose command took this long at the base.
func (l *lab) scaled(atBase time.Duration) time.Duration {
	scaled := min(max(timeoutFactor*atBase, shortestTimeout), max(DefaultTimeout, 3*atBase))
	return cmp.Or(l.settings.Timeout, scaled.Round(time.Second/10))
}

// rebuildTime is how long a probe takes at the base when the files at paths need rebuilding.
func (l *lab) rebuildTime(ctx context.Context, p *probe, paths []string) (time.Duration, error) {
	key := strings.Join(paths, "\x00")
	measure, _ := p.rebuilds.LoadOrStore(key, sync.OnceValues(func() (time.Duration, error) {
		touched, err := l.subject.touched(paths)
		if err != nil {
			return 0, err
		}
		o, err := l.observe(ctx, p, attempt{files: touched, fresh: true, stage: stageBaseline})
		if err != nil || o.OutOfTime {
			p.rebuilds.Delete(key) // a later call may have the time
			return 0, err
		}
		return o.Duration, nil
	}))
	return measure.(func() (time.Duration, error))()
}
