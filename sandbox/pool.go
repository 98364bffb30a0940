// Package sandbox lends clean trees of a commit and runs bounded commands in them.
//
// What one command writes reaches neither a later tree nor the user's checkout,
// HOME or environments. That guards against accidents; it is not a security boundary.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/patchwinnow/winnow/internal/sys/git"
)

// Backend is a way to make trees.
type Backend string

const (
	// Auto is Overlay where it works, and Worktree elsewhere.
	Auto Backend = "auto"
	// Worktree keeps git worktrees of private repositories under the cache folder, and resets them.
	Worktree Backend = "worktree"
	// Overlay mounts the commit copy-on-write at the checkout's own path. It needs Linux 5.11.
	Overlay Backend = "overlay"
)

// Options describe a Pool.
type Options struct {
	// Repo is the user's checkout, which may be bare, shallow or a linked worktree. It is never written.
	Repo string
	// Commit is the full id of the commit that trees hold.
	Commit string
	// Backend is Auto when empty.
	Backend Backend
	// CacheDir is $WINNOW_CACHE_DIR when empty, or else "winnow" in the user's cache folder.
	// One inside the checkout is replaced by a temporary folder.
	CacheDir string
	// Carry holds doublestar globs of ignored or untracked paths of the checkout
	// that every tree gets. One that matches nothing is an error.
	Carry []string
	// CarryIgnored carries all of the checkout's ignored paths, but for caches.
	CarryIgnored bool
	// Hide, if set, picks ignored paths that no tree shows, unless Carry names them.
	Hide func(path string) bool
	// Setup runs once in each worktree, or once in all for the overlay. What it
	// leaves behind is part of every clean tree. Its failure is a *SetupError.
	Setup *Command
	// IsolateNet gives each command its own loopback and no other network.
	IsolateNet bool
	// Share holds files and folders outside the tree that commands really write. With "/" nothing is guarded.
	Share []string
	// Expect holds commands like those that will run. Trees get their own version of the HOME and the
	// environments that these name. Any other is read-only.
	Expect []Command
}

// SetupError is a failure of Options.Setup.
type SetupError struct {
	Result Result
}

func (e *SetupError) Error() string {
	switch r := e.Result; {
	case r.TimedOut:
		return "the set-up command timed out"
	case r.OverMemory:
		return "the set-up command went over the memory cap"
	case r.ExitCode < 0:
		return "the set-up command was ended by signal " + r.Signal
	default:
		return fmt.Sprintf("the set-up command exited with status %d", r.ExitCode)
	}
}

var errClosed = errors.New("the sandbox pool is closed")

// Pool lends trees. It is safe for concurrent use.
type Pool struct {
	options Options
	store   store
	base    *base
	extras  extras
	layers  *layers // nil for the worktree back end
	note    string

	territory      *territory
	covered        bool       // the shelter is a cover, not a private HOME
	cover          *coverPlan // of the overlay back end, whose lanes share one set-up
	overlayOptions string
	contested      sync.Map // the ports and names over which a command was displaced

	mu     sync.Mutex
	idle   []*lane
	lent   int
	warmth *warmth // what KeepCaches kept, or nil
	closed bool
}

// Open prepares a pool. The caller closes it.
func Open(ctx context.Context, o Options) (*Pool, error) {
	if !slices.Contains([]Backend{"", Auto, Worktree, Overlay}, o.Backend) {
		return nil, fmt.Errorf("unknown sandbox %q: use auto, worktree or overlay", o.Backend)
	}
	repo, err := git.Open(ctx, o.Repo)
	if err != nil {
		return nil, err
	}
	revision, err := repo.Resolve(ctx, o.Commit)
	if err != nil {
		return nil, err
	}
	if o.Setup != nil {
		o.Setup = o.Setup.shareable()
	}
	p := &Pool{options: o}
	if p.store, err = openStore(o.CacheDir, repo); err != nil {
		return nil, err
	}
	if p.base, err = openBase(ctx, p.store, repo, revision.Commit); err != nil {
		return nil, err
	}
	if err := p.start(ctx); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Pool) start(ctx context.Context) (err error) {
	if p.extras, err = findExtras(ctx, p.base, p.options); err != nil {
		return err
	}
	if p.territory, err = p.findTerritory(); err != nil {
		return err
	}
	p.overlayOptions = overlayOptions(p.base.slot.path(runName))
	first, err := p.chooseBackend(ctx)
	if err != nil {
		return err
	}
	p.idle = []*lane{first}
	if len(p.extras.carried) > 0 || p.layers != nil && len(p.extras.ignored) > 0 {
		if err := p.base.outdateBuilds(ctx); err != nil {
			return err
		}
	}
	return p.setUp(ctx, first)
}

// Backend returns the back end in use: Worktree or Overlay.
func (p *Pool) Backend() Backend {
	if p.layers != nil {
		return Overlay
	}
	return Worktree
}

// Note says why Auto fell back to Worktree, and is empty otherwise.
func (p *Pool) Note() string { return p.note }

// Warnings say what trees lack, such as a submodule that was never fetched.
func (p *Pool) Warnings() []string { return slices.Clone(p.base.warnings) }

// Ignored lists the checkout's git-ignored paths that trees do not show, caches aside.
func (p *Pool) Ignored(ctx context.Context) ([]string, error) {
	if p.layers != nil {
		return nil, context.Cause(ctx)
	}
	return p.extras.leftBehind(), context.Cause(ctx)
}

// Lend returns a clean tree of the commit with files applied. The pool grows to
// the number of trees that are out at once. The caller releases the tree.
func (p *Pool) Lend(ctx context.Context, files []File) (*Tree, error) {
	if err := checkPaths(files); err != nil {
		return nil, err
	}
	l, warmth, err := p.take(ctx)
	if err != nil {
		return nil, err
	}
	if err = p.warm(ctx, l, warmth); err == nil {
		var t *Tree
		if t, err = p.furnish(ctx, l, files); err == nil {
			return t, nil
		}
	}
	return nil, errors.Join(err, p.giveBack(l, errors.Is(err, ErrBadPath) && l.retire() == nil))
}

// take finds an idle lane, or makes one.
func (p *Pool) take(ctx context.Context) (*lane, *warmth, error) {
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return nil, nil, errClosed
	}
	p.lent++
	var l *lane
	if last := len(p.idle) - 1; last >= 0 {
		l, p.idle = p.idle[last], p.idle[:last]
	}
	warmth := p.warmth
	p.mu.Unlock()

	var err error
	if l == nil {
		if l, err = p.newLane(); err == nil && p.layers == nil {
			err = p.setUp(ctx, l)
		}
	}
	if err != nil {
		return nil, nil, errors.Join(err, p.giveBack(l, false))
	}
	return l, warmth, nil
}

// giveBack ends a loan. A lane that is not sound is closed; l may then be nil.
func (p *Pool) giveBack(l *lane, sound bool) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if sound && !p.closed && l.supervisor.Alive() {
		p.idle = append(p.idle, l)
	} else if l != nil {
		err = l.close()
	}
	if p.lent--; p.lent == 0 && p.closed {
		err = errors.Join(err, p.base.slot.release())
	}
	return err
}

// Close frees the pool's space, but for the clean trees that a later run can
// reuse. Trees that are still out stay usable until they are released.
func (p *Pool) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil
	}
	errs := make([]error, len(p.idle))
	var closing sync.WaitGroup
	for i, l := range p.idle {
		closing.Go(func() { errs[i] = l.close() })
	}
	closing.Wait()
	p.closed, p.idle = true, nil
	if p.lent == 0 {
		errs = append(errs, p.base.slot.release())
	}
	p.store.tidy()
	return errors.Join(errs...)
}
