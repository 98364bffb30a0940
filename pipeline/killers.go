package pipeline

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/runner"
)

// killers are tests that have sunk a candidate, and so may sink the next one quickly.
type killers struct {
	mu       sync.Mutex
	proposed []string
	proven   []string // they pass alone at the base
	seen     map[string]bool
	useless  bool // running a few tests is not much quicker than running all
}

const killersPerFailure = 3

func (k *killers) add(tests []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.seen == nil {
		k.seen = map[string]bool{}
	}
	for _, name := range firstOf(tests, killersPerFailure) {
		if !k.seen[name] && len(k.seen) < rerunTests {
			k.seen[name], k.proposed = true, append(k.proposed, name)
		}
	}
}

// provenKillers first tries new killers at the base: one that fails alone there would sink everybody.
func (b *baseline) provenKillers(ctx context.Context, lab *lab) ([]string, error) {
	k := &b.killers
	k.mu.Lock()
	proposed, useless := k.proposed, k.useless
	k.proposed = nil
	k.mu.Unlock()
	var passing []string
	if len(proposed) > 0 && !useless {
		o, err := lab.observe(ctx, b.suite, attempt{only: proposed, fresh: true, stage: stageBaseline})
		if useless = errors.Is(err, runner.ErrCannotNarrow); err != nil && !useless {
			return nil, err
		}
		if useless = useless || o.Duration > b.suite.atBase/3; !useless {
			passing = o.Among(proposed, judge.NowPassed)
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.proven, k.useless = append(k.proven, passing...), k.useless || useless
	if k.useless {
		return nil, nil
	}
	return slices.Sorted(slices.Values(k.proven)), nil
}

// tryKillers reports whether the change already fails on the killers, which spares the whole suite.
func tryKillers(ctx context.Context, t *trial) (bool, error) {
	if !t.lab.settings.FailEarly || t.shortcut.warm != nil {
		return false, nil
	}
	tests, err := t.base.provenKillers(ctx, t.lab)
	if err != nil {
		return false, err
	}
	failing, o, err := failAlone(ctx, t, attempt{only: tests}, 1+t.lab.settings.Retries)
	if err != nil || len(failing) == 0 {
		return false, err
	}
	c := judge.Comparison{Regressed: judge.Failing(failing)}
	recordRegression(t, o, c)
	t.Tests = c.Changes(o, nil)
	t.Tests.Partial = true
	return true, checkBlame(ctx, t, c, time.Now())
}
