package pipeline

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/runner"
)

// control is a second look at the base, shared by the candidates that need one.
type control struct {
	mu   sync.Mutex
	last *judge.Observation
}

// runControl runs the suite at the base once more, or returns the run that an earlier call made.
func (b *baseline) runControl(ctx context.Context, lab *lab, anew bool) (_ *judge.Observation, err error) {
	b.control.mu.Lock()
	defer b.control.mu.Unlock()
	if b.control.last == nil || anew {
		b.control.last, err = lab.observe(ctx, b.suite, attempt{fresh: true, keepCaches: true, stage: stageBaseline})
	}
	return b.control.last, err
}

func (b *baseline) checkStillPasses(ctx context.Context, lab *lab, anew bool) error {
	for retries := lab.settings.Retries; ; retries, anew = retries-1, true {
		control, err := b.runControl(ctx, lab, anew)
		if err != nil {
			return err
		}
		c := b.expected.Compare(control)
		if !c.Failed() || c.OnlyRenames() || control.OutOfTime {
			return nil
		}
		if retries <= 0 {
			return machineFault{fmt.Errorf("the tests no longer pass at the base, so the fault is the machine's and no candidate is blamed: %s%s",
				strings.Replace(c.Reason(), "it breaks", "now failing:", 1), render.LastLine(control.Stderr))}
		}
	}
}

// compare holds an observation against the baseline. A test whose name changes
// from run to run, such as one with an address in it, is missing at the base too.
func (b *baseline) compare(ctx context.Context, lab *lab, o *judge.Observation) (judge.Comparison, error) {
	c := b.expected.Compare(o)
	if !c.Failed() && b.expected.Red() {
		return b.askTheBase(ctx, lab, c, b.expected.NovelFailures(o))
	}
	if !c.OnlyRenames() {
		return c, nil
	}
	control, err := b.runControl(ctx, lab, false)
	if err != nil {
		return c, err
	}
	return b.expected.CompareSteady(o, control), nil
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
