package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/patchwinnow/winnow/internal/sys/proc"
)

// chooseBackend returns the first lane of the back end that it settles on.
func (p *Pool) chooseBackend(ctx context.Context) (first *lane, err error) {
	if p.options.Backend != Worktree {
		if p.layers, err = p.newLayers(); err == nil {
			first, err = p.chooseShelter(ctx, true)
		}
		if err == nil || ctx.Err() != nil {
			return first, err
		}
		err = fmt.Errorf("the overlay sandbox does not work here: %w", err)
		if p.options.Backend == Overlay {
			return nil, err
		}
		p.layers, p.note = nil, err.Error()
	}
	// Worktrees are the way out for tests that a user namespace disturbs.
	return p.chooseShelter(ctx, proc.Privileged() || p.options.IsolateNet)
}

// chooseShelter returns a lane that has been seen to work.
func (p *Pool) chooseShelter(ctx context.Context, tryCover bool) (*lane, error) {
	p.covered, p.cover = tryCover, nil
	l, err := p.newLane()
	if err == nil {
		if err = l.probe(ctx); err == nil {
			return l, nil
		}
		err = errors.Join(err, l.close())
	}
	// Overlays share one set-up, which private HOMEs could not.
	if tryCover && ctx.Err() == nil && (p.layers == nil || p.options.Setup == nil) {
		return p.chooseShelter(ctx, false)
	}
	return nil, err
}

func (l *lane) probe(ctx context.Context) error {
	var err error
	if c, covered := l.shelter.(*cover); covered {
		err = c.probe(l.supervisor, l.pool.overlayOptions)
	}
	if err != nil || l.pool.layers == nil {
		return err
	}
	if err = l.reset(); err == nil {
		err = l.probeOverlay(ctx)
	}
	return cmp.Or(err, l.retire())
}

func (p *Pool) newLane() (l *lane, err error) {
	if p.layers != nil {
		l, err = p.newOverlayLane()
	} else {
		l, err = p.newWorktreeLane()
	}
	if err != nil {
		return nil, err
	}
	if p.covered {
		l.shelter, err = p.newCover()
	} else {
		l.shelter, err = p.newPrivateHome()
	}
	if err != nil {
		return nil, errors.Join(err, l.close())
	}
	return l, nil
}

func (p *Pool) startSupervisor(namespaces bool, held *slot) (*proc.Supervisor, error) {
	return proc.Start(proc.Options{
		Namespaces: namespaces, IsolateNet: p.options.IsolateNet, Hold: held.lock, Register: p.store.tempRoot + "/claims",
	})
}

// setUp runs the set-up command and makes its outcome the lane's clean state.
func (p *Pool) setUp(ctx context.Context, l *lane) error {
	if p.options.Setup == nil {
		return nil
	}
	result := Result{Displaced: true}
	for result.Displaced {
		err := l.reset()
		if err != nil {
			return fmt.Errorf("cannot prepare a sandbox: %w", err)
		}
		if result, err = l.run(ctx, *p.options.Setup); err != nil {
			return err
		}
		if err := l.retire(); err != nil {
			return err
		}
	}
	if result.ExitCode != 0 || result.TimedOut || result.OverMemory {
		return &SetupError{Result: result}
	}
	return errors.Join(l.files.keepAll(), l.shelter.keepAll())
}
