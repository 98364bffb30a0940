package checker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/lint"
	"github.com/patchwinnow/winnow/internal/sys/cachedir"
	"github.com/patchwinnow/winnow/sandbox"
)

// Options describe a Runner.
type Options struct {
	Names   []string      // Auto, or some of Names()
	Timeout time.Duration // for each run; 0 is none
	Memory  int64         // bytes for each run; 0 is no cap
	Jobs    int           // runs at once; 0 is the number of cores
	Env     []string      // the checkers' whole environment; nil is this process's
	// Sandbox says how to make trees. Its repository and commit are the base's, and ignored files are always carried.
	Sandbox sandbox.Options
	NoCache bool
	Say     func(line string) // hears of each run, one call at a time
}

// Runner is a lint.Checker for changes to one base. It is safe for concurrent use.
type Runner struct {
	options Options
	tools   []*tool
	auto    bool
	slots   *semaphore.Weighted

	opening sync.Once
	subject *subject
	openErr error

	saying    sync.Mutex
	baselines sync.Map // by baseKey, a func() (baseline, error) that works once
}

// baseline is a checker's answer about the base.
type baseline struct {
	outcome
	cached bool
}

// New starts nothing yet. The caller closes the result.
func New(options Options) (*Runner, error) {
	selected, err := selectTools(options.Names)
	if err != nil {
		return nil, err
	}
	if options.Env == nil {
		options.Env = os.Environ()
	}
	slots := semaphore.NewWeighted(int64(cmp.Or(options.Jobs, runtime.GOMAXPROCS(0))))
	return &Runner{options: options, tools: selected, auto: slices.Contains(options.Names, Auto), slots: slots}, nil
}

// Close frees the sandboxes.
func (r *Runner) Close() error {
	if r.subject == nil {
		return nil
	}
	return r.subject.close()
}

// Check implements lint.Checker.
func (r *Runner) Check(ctx context.Context, base *changes.Base, change *candidates.Change, excused func(string) bool) ([]lint.CheckerRun, error) {
	judged := slices.DeleteFunc(slices.Clone(change.Files), func(f candidates.File) bool { return !r.concerns(f) || excused(f.Path) })
	if len(judged) == 0 {
		r.say("none ran: the change touches no file that %s reads", r.anyChecker())
		return nil, nil
	}
	r.opening.Do(func() { r.subject, r.openErr = openSubject(ctx, base) })
	if errors.Is(r.openErr, errNoCommit) {
		return []lint.CheckerRun{{Gaps: []changes.Gap{{Reason: "no_commit", Message: errNoCommit.Error(), Fatal: !r.auto}}}}, nil
	} else if r.openErr != nil {
		return nil, r.openErr
	}
	s := r.subject
	files := s.fromTop(change.Files)
	after := s.base.with(files)
	jobs, gaps := r.plan(ctx, s, after, s.fromTop(judged))
	runs := []lint.CheckerRun{{Gaps: gaps}}
	if len(jobs) == 0 {
		r.say("none ran: the changed files have no project with a checker installed")
		return s.forCaller(runs), nil
	}
	pool, err := s.sandboxes(ctx, r.options, jobs)
	if err != nil {
		return nil, err
	}
	if err := r.slots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer r.slots.Release(1)
	moves := newMovement(files)
	for _, j := range jobs {
		run, err := r.run(ctx, pool, j, after, moves)
		if err != nil {
			return s.forCaller(runs), fmt.Errorf("%s: %w", j, err)
		}
		runs = append(runs, run)
	}
	return s.forCaller(runs), nil
}

func (r *Runner) concerns(f candidates.File) bool {
	return slices.ContainsFunc(r.tools, func(t *tool) bool { return t.language.concerns(f.Path) })
}

func (r *Runner) anyChecker() string {
	if r.auto {
		return "a checker"
	}
	return strings.Join(r.options.Names, " or ")
}

func (r *Runner) say(format string, args ...any) {
	r.saying.Lock()
	defer r.saying.Unlock()
	if r.options.Say != nil {
		r.options.Say(fmt.Sprintf(format, args...))
	}
}

// run checks the change first: if that is clean, the base does not matter.
func (r *Runner) run(ctx context.Context, pool *sandbox.Pool, j job, files *view, moves movement) (lint.CheckerRun, error) {
	after, identity, err := observe(ctx, pool, j, files, r.options, true)
	if err != nil {
		return lint.CheckerRun{}, err
	}
	var before baseline
	if len(after.Diagnostics) > 0 {
		if before, err = r.baseline(ctx, pool, j, identity); err != nil {
			return lint.CheckerRun{}, err
		}
	}
	run := judge(j, moves, before.outcome, after)
	run.Gaps = append(run.Gaps, blindSpots(j, r.subject.base, files, after)...)
	summary := fmt.Sprintf("%d new", len(run.New))
	if after.Halted {
		summary = "did not finish"
	} else if len(after.Diagnostics) > 0 && !before.Halted {
		summary += fmt.Sprintf(", %d at the base", len(before.Diagnostics))
		if before.cached {
			summary += " (cached)"
		}
	}
	run.Version, _, _ = strings.Cut(identity, "\n")
	r.say("%s (%s): %s", j, cmp.Or(run.Version, j.program), summary)
	return run, nil
}

func (r *Runner) baseline(ctx context.Context, pool *sandbox.Pool, j job, identity string) (baseline, error) {
	s := r.subject
	if !j.tool.language.anywhere && !s.base.hasAny(j.dir, j.tool.language.manifests...) || len(s.base.list(j.dir)) == 0 {
		return baseline{}, nil // the change starts the project
	}
	if setup := r.options.Sandbox.Setup; setup != nil {
		identity += setup.Script
	}
	key := s.key(j, identity)
	once, _ := r.baselines.LoadOrStore(key, sync.OnceValues(func() (baseline, error) {
		if stored, found := r.cache().load(key); found {
			return baseline{stored, true}, nil
		}
		o, _, err := observe(ctx, pool, j, s.base, r.options, false)
		if err == nil {
			r.cache().store(key, o)
		}
		return baseline{outcome: o}, err
	}))
	return once.(func() (baseline, error))()
}

func (r *Runner) cache() cache {
	dir, _ := cachedir.Find(r.options.Sandbox.CacheDir)
	if r.options.NoCache || dir == "" || filepath.IsLocal(relative(r.subject.root, dir)) {
		return ""
	}
	return cache(filepath.Join(dir, "checkers"))
}

// forCaller makes paths start where those of the change do, and drops what two projects of one workspace both found.
func (s *subject) forCaller(runs []lint.CheckerRun) []lint.CheckerRun {
	local := func(name string) string {
		if name == "" || path.IsAbs(name) {
			return name
		}
		return relative(s.folder, name)
	}
	seen := map[lint.Diagnostic]bool{}
	for i, run := range runs {
		runs[i].New = nil
		for _, d := range run.New {
			if d.Path = local(d.Path); !seen[d] {
				runs[i].New, seen[d] = append(runs[i].New, d), true
			}
		}
		for k, gap := range run.Gaps {
			run.Gaps[k].Path = local(gap.Path)
		}
	}
	return runs
}
