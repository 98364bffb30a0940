package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/engine"
	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/judge/guard"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/reach"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/sandbox"
)

// probe is a command that says something about a tree, with the files that it needs.
type probe struct {
	stage    string // that its time is booked to
	name     string // of a reproduction
	command  string
	supplied []sandbox.File
	markers  bool
	spec     runner.Spec
	shared   map[string]*candidates.Candidate // the supplied edits to files that hold code too
	executed guard.Executed
	// script, if set, is run by bash in place of command, and its log is what counts.
	script string
	// wary has the runners say who meddled with them, and a script's be heard beside its log.
	wary bool

	control  *control
	atBase   time.Duration // how long it took there
	rebuilds *sync.Map     // touched paths to func() (time.Duration, error)
}

// attempt is one run of a probe in a clean tree.
type attempt struct {
	files      []sandbox.File // the candidate's; none for the base
	patch      string         // applied over them in the harness's ways; see applyPatch
	log        *transcript    // gets all that is printed
	watch      []reach.File   // observe what of these runs
	nonce      string         // see reach.Options
	only       []string       // just these tests
	selected   bool           // see runner.Options
	record     bool           // note which tests touch the watched files
	fresh      bool           // no cached results
	keepCaches bool
	alone      bool          // with no other command running
	timeout    time.Duration // 0 is the full limit
	deadline   time.Time     // of the whole run, or zero
	stage      string        // "" is the probe's own
}

// executor runs commands in clean trees of the subject. It is safe for concurrent use.
type executor interface {
	// observe makes one attempt. An error is never the candidate's failure, unless it is sandbox.ErrBadPath or
	// errNotApplied. engine.ErrMemory concerns only this attempt, and any other all later ones too.
	observe(ctx context.Context, p *probe, a attempt) (*judge.Observation, error)
	// describe says how the attempts so far were run.
	describe(ctx context.Context) place
	// tryAnother hands better another way to run commands, if there is one, and switches to it on a yes.
	// It comes before any concurrent use.
	tryAnother(why string, better func(executor) bool) error
	close() error
}

// place is where an executor runs commands.
type place struct {
	kind, note string
	warnings   []string
	lacks      []string // the checkout's ignored paths
}

// sandboxes is the executor over a sandbox.Pool, which it opens on first use.
type sandboxes struct {
	settings *settings
	options  sandbox.Options
	built    built
	note     string

	opening sync.Mutex
	pool    *sandbox.Pool
}

// setupTimeout is generous because set-up installs and builds, and runs only once.
const setupTimeout = 30 * time.Minute

func newSandboxes(s *settings, subject *subject) *sandboxes {
	options := sandbox.Options{
		Repo: subject.repo.Root, Commit: subject.revision.Commit, Backend: s.Sandbox,
		CacheDir: s.CacheDir, Carry: s.Carry, CarryIgnored: s.asBuilt || s.carryIgnored, IsolateNet: s.IsolateNet, Share: s.Share,
	}
	for _, p := range append([]*probe{subject.suite}, subject.repros...) {
		options.Expect = append(options.Expect, sandbox.Command{Script: p.command, Env: s.env})
	}
	if s.SetupCommand != "" {
		options.Setup = &sandbox.Command{Script: s.SetupCommand, Env: s.env, Timeout: max(s.Timeout, setupTimeout), Memory: s.Memory}
	}
	return &sandboxes{settings: s, options: options, built: subject.built}
}

func (s *sandboxes) open(ctx context.Context) (_ *sandbox.Pool, err error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.pool != nil {
		return s.pool, nil
	}
	s.pool, err = sandbox.Open(ctx, s.options)
	if _, failed := errors.AsType[*sandbox.SetupError](err); failed && s.options.Backend == sandbox.Auto {
		s.options.Backend = sandbox.Worktree // it may have failed only under the overlay
		s.pool, err = sandbox.Open(ctx, s.options)
	}
	if failure, failed := errors.AsType[*sandbox.SetupError](err); failed {
		err = fmt.Errorf("%w%s", err, render.LastLine(cmp.Or(failure.Result.Stderr, failure.Result.Stdout)))
		if refusedWrite(failure.Result) {
			err = fmt.Errorf("%w; %s", err, shareHint)
		}
	}
	return s.pool, err
}

const shareHint = "a write outside the sandbox may have been refused, which --share PATH allows"

func refusedWrite(r sandbox.Result) bool {
	return strings.Contains(strings.ToLower(r.Stdout+r.Stderr), "permission denied")
}

func (s *sandboxes) observe(ctx context.Context, p *probe, a attempt) (*judge.Observation, error) {
	pool, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	return a.make(ctx, p, s.settings, s.settings.env, func(files []sandbox.File) (tree, error) {
		return pool.Lend(ctx, s.built.under(files))
	})
}

func (s *sandboxes) describe(ctx context.Context) place {
	lacks, _ := s.pool.Ignored(ctx) // it fails only when the run is stopped
	return place{kind: string(s.pool.Backend()), note: cmp.Or(s.note, s.pool.Note()), warnings: s.pool.Warnings(), lacks: lacks}
}

func (s *sandboxes) tryAnother(why string, better func(executor) bool) error {
	if s.options.Backend != sandbox.Auto || s.pool != nil && s.pool.Backend() == sandbox.Worktree {
		return nil
	}
	other := &sandboxes{settings: s.settings, options: s.options, built: s.built}
	other.options.Backend, s.options.Backend = sandbox.Worktree, sandbox.Overlay
	if better(other) {
		s.pool, other.pool, s.options, s.note = other.pool, s.pool, other.options, why
	}
	return other.close()
}

func (s *sandboxes) close() error {
	if s.pool == nil {
		return nil
	}
	return s.pool.Close()
}

// machineFault marks an error that says nothing about the instance.
type machineFault struct{ error }

func isMachineFault(err error) bool {
	_, marked := errors.AsType[machineFault](err)
	_, ofEngine := errors.AsType[engine.Error](err)
	errno, _ := errors.AsType[syscall.Errno](err)
	return marked || ofEngine || isDiskFull(err) || slices.Contains([]syscall.Errno{
		syscall.EROFS, syscall.EIO, syscall.ESTALE, syscall.ENOMEM, syscall.EMFILE, syscall.ENFILE, syscall.EAGAIN,
	}, errno)
}

// isDiskFull is the fault of the machine that would meet every later instance too.
func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
