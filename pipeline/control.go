package pipeline

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/runner"
)

// control is the latest second look at what a probe does at the base.
type control struct {
	running sync.Mutex
	started time.Time
	only    []string // nil for the whole command
	last    *judge.Observation

	asking sync.Mutex
	asked  []string // by those who wait for the next
}

// controlSince runs a probe at the base, on some tests or with none on all. A run that started after since is
// shared, and candidates that wait together get one run.
func (l *lab) controlSince(ctx context.Context, p *probe, since time.Time, tests []string) (*judge.Observation, error) {
	c := p.control
	c.asking.Lock()
	c.asked = append(c.asked, tests...)
	c.asking.Unlock()
	c.running.Lock()
	defer c.running.Unlock()
	lacks := func(test string) bool { return !slices.Contains(c.only, test) }
	if c.started.After(since) && (c.only == nil || tests != nil && !slices.ContainsFunc(tests, lacks)) {
		return c.last, nil
	}
	c.asking.Lock()
	if tests != nil {
		tests = distinct(append(c.asked, tests...))
	}
	c.asked = nil
	c.asking.Unlock()
	started := time.Now()
	o, err := l.observe(ctx, p, attempt{only: tests, fresh: true, stage: stageControl})
	if err == nil && !o.OutOfTime {
		c.started, c.only, c.last = started, tests, o
	}
	return o, err
}

// excuse returns "" if the base still passes something that a run, which ended at since, has failed.
// Otherwise it says why the candidate cannot be blamed.
func excuse(ctx context.Context, lab *lab, p *probe, expected judge.Expectation, c judge.Comparison, since time.Time) (string, error) {
	if failed := firstOf(c.Names(judge.NowFailed), rerunTests); len(failed) > 0 {
		o, err := lab.controlSince(ctx, p, since, failed)
		if err != nil && !errors.Is(err, runner.ErrCannotNarrow) || err == nil && len(o.Among(failed, judge.NowPassed)) > 0 {
			return "", err
		}
	}
	// They may only need the tests before them, so the whole command decides.
	for retries := lab.settings.Retries; ; retries, since = retries-1, time.Now() {
		o, err := lab.controlSince(ctx, p, since, nil)
		if err != nil {
			return "", err
		} else if o.OutOfTime {
			return reasonOutOfTime, nil
		}
		now := expected.Replayed(o, o).Compare(o)
		shared := distinct(now.Names())
		own := func(name string) bool { _, found := slices.BinarySearch(shared, name); return !found }
		if !now.Failed() || !o.Stopped() && slices.ContainsFunc(c.Names(), own) {
			return "", nil
		}
		if retries <= 0 {
			return "the base now fails too, so the fault is the machine's: " +
				strings.Replace(now.Reason(), "it breaks ", "", 1) + render.LastLine(o.Stderr), nil
		}
	}
}

// compare holds an observation against the baseline. The tests that a task cache replays are missing at the base too.
func (b *baseline) compare(ctx context.Context, lab *lab, o *judge.Observation) (judge.Comparison, error) {
	c := b.expected.Compare(o)
	if c.OnlyMissing() && len(b.expected.Unstarted(o)) > 0 {
		control, err := lab.controlSince(ctx, b.suite, time.Time{}, nil)
		if err != nil {
			return c, err
		}
		c = b.expected.Replayed(o, control).Compare(o)
	}
	if !c.Failed() && b.expected.Red() {
		return b.askTheBase(ctx, lab, c, b.expected.NovelFailures(o))
	}
	return c, nil
}

// askTheBase judges failing tests that the baseline never reached, because a red test or a broken file stopped it first.
func (b *baseline) askTheBase(ctx context.Context, lab *lab, c judge.Comparison, novel []string) (judge.Comparison, error) {
	if len(novel) == 0 {
		return c, nil
	}
	o, err := lab.observe(ctx, b.suite, attempt{only: novel, stage: stageBaseline})
	if errors.Is(err, runner.ErrCannotNarrow) || err == nil && (o.TimedOut || o.OutOfTime) {
		c.Fault = "tests that the baseline did not reach now fail: " + judge.List(novel)
		return c, nil
	} else if err != nil {
		return c, err
	}
	c.Regressed = judge.Failing(o.Among(novel, judge.NowPassed))
	// A runner that stops at the first failure may have stopped short of the rest again.
	if rest := o.Among(novel, judge.NowMissing); len(c.Regressed) == 0 && len(o.Named(runner.Failed)) > 0 && len(rest) < len(novel) {
		return b.askTheBase(ctx, lab, c, rest)
	}
	return c, nil
}
