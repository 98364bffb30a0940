package pipeline

import (
	"context"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/patchwinnow/winnow/sandbox"
)

// A candidate's default time limit is this many times what the base needed, within bounds.
const timeoutFactor = 10

// shortestTimeout is a variable only so that tests need not wait for it.
var shortestTimeout = time.Minute

// scaled is the limit for a candidate whose command took this long at the base.
func (r *run) scaled(atBase time.Duration) time.Duration {
	if r.Timeout > 0 {
		return r.Timeout
	}
	return min(max(timeoutFactor*atBase, shortestTimeout), max(DefaultTimeout, 3*atBase)).Round(time.Second / 10)
}

// observeTrial runs a probe on a candidate's files. The base may have been quick
// only because its build was cached, so before a scaled limit is called a hang,
// the base is timed again with the same files in need of rebuilding.
func (r *run) observeTrial(ctx context.Context, t *trial, p *probe, a attempt) (*observation, error) {
	a.files, a.timeout, a.alone = t.files, r.scaled(p.atBase), t.alone
	o, err := r.observe(ctx, p, a)
	if err == nil && o.TimedOut && !o.outOfTime && r.Timeout == 0 && a.timeout < DefaultTimeout {
		var rebuild time.Duration
		if rebuild, err = r.rebuildTime(ctx, p, t.change.paths); err == nil && r.scaled(rebuild) > a.timeout*3/2 {
			a.timeout, t.spent = r.scaled(rebuild), t.spent+o.Duration
			o, err = r.observe(ctx, p, a)
		}
	}
	if err != nil {
		return nil, err
	}
	t.spent, t.crowded = t.spent+o.Duration, t.crowded || o.Crowded
	t.outOfTime = t.outOfTime || o.outOfTime
	return o, nil
}

func (r *run) rebuildTime(ctx context.Context, p *probe, paths []string) (time.Duration, error) {
	measure, _ := p.rebuilds.LoadOrStore(strings.Join(paths, "\x00"), sync.OnceValues(func() (time.Duration, error) {
		var touched []sandbox.File
		for _, name := range paths {
			info, err := r.base.Lstat(name)
			if err != nil || !info.Mode().IsRegular() {
				continue
			}
			content, err := fs.ReadFile(r.base, name)
			if err != nil {
				return 0, err
			}
			touched = append(touched, sandbox.File{Path: name, Mode: info.Mode(), Content: slices.Concat(content, []byte("\n"))})
		}
		o, err := r.observe(ctx, p, attempt{files: touched, fresh: true, stage: stageBaseline})
		if err != nil {
			return 0, err
		}
		return o.Duration, nil
	}))
	return measure.(func() (time.Duration, error))()
}
