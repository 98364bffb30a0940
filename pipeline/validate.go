package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/internal/judge/guard"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/internal/sys/version"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

// run is one validation in progress.
type run struct {
	Request
	started time.Time
	spec    runner.Spec
	env     []string
	slots   *semaphore.Weighted // one for each command; a batch shares them among its runs

	repo  *git.Repo
	base  *git.Snapshot
	guard guard.Guard
	pool  *sandbox.Pool

	suite   *suite
	repros  []*reproduction
	changes []*change // distinct, by first appearance
	journal *journal
	killers killers

	mu      sync.Mutex // guards what follows, and Progress
	file    verdict.File
	seconds map[string]float64

	done, total int // changes tested, and to test
}

// Validate tests the candidates and returns their verdicts. A bad candidate is
// a verdict; an error means that the run could not go on. Any verdicts so far
// are then in Output, ready for Resume, and in the returned file, which has no End.
func Validate(ctx context.Context, request Request) (*verdict.File, error) {
	r, err := newRun(ctx, request, nil)
	if err != nil {
		return nil, err
	}
	defer r.close()
	return r.validate(ctx)
}

func newRun(ctx context.Context, request Request, slots *semaphore.Weighted) (*run, error) {
	r := &run{Request: request, started: time.Now(), slots: slots, seconds: map[string]float64{}}
	var err error
	if r.spec, err = r.settle(); err != nil {
		return nil, err
	}
	if r.slots == nil {
		r.slots = semaphore.NewWeighted(int64(r.Jobs))
	}
	r.env = environment(r.PassEnv, r.variables)
	if err := r.openBase(ctx); err != nil {
		return nil, err
	}
	if err := r.readCommands(); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *run) openBase(ctx context.Context) (err error) {
	if r.repo, err = git.Open(ctx, r.Repo); err != nil {
		return err
	}
	revision, err := r.repo.Resolve(ctx, cmp.Or(r.Base, "HEAD"))
	if err != nil {
		return err
	}
	r.file.Run = verdict.Run{
		Receipt: verdict.Receipt{Repo: r.repo.Root, Head: revision.Commit[:8], Tree: revision.Tree[:8], Cache: "none"},
		Timeout: int(cmp.Or(r.Timeout, DefaultTimeout).Seconds() + 0.999), Jobs: r.Jobs, Candidates: len(r.Candidates),
		Baseline: verdict.BaselineUnverified, RepeatBaseline: r.RepeatBaseline, ReproVerdict: verdict.ReproNotGiven,
		AllowTestConfigEdits: r.AllowTestConfigEdits, AllowTestEdits: r.AllowTestEdits, NoTests: r.NoTests, LintFailOn: r.LintFailOn,
		FormatVersion: verdict.FormatVersion, Winnow: version.String(), Instance: r.Instance, Base: revision.Commit,
	}
	var both errgroup.Group
	both.Go(func() (err error) {
		r.file.Run.Receipt.Dirty, err = r.repo.DirtyCount(ctx)
		return err
	})
	both.Go(func() (err error) {
		r.base, err = r.repo.Snapshot(ctx, revision.Commit)
		return err
	})
	return both.Wait()
}

// readCommands works out what the commands need and execute, which is what candidates may not touch.
func (r *run) readCommands() error {
	r.guard = guard.Guard{
		Tests: testfiles.New(r.base), Supplied: map[string]bool{}, Scripts: map[string]bool{},
		Protect: r.Protect, AllowTests: r.AllowTestEdits, AllowConfig: r.AllowTestConfigEdits,
	}
	r.suite = &suite{probe: r.newProbe(stageRegression, r.TestCommand, nil)}
	for _, request := range r.Reproductions {
		files, err := r.suppliedFiles(r.Supplied, request.Supplied)
		if r.inBatch && err == nil {
			err = r.checkOnlyTests(files)
		}
		if err != nil && r.inBatch {
			r.warn("%s was left out: %s", request.Name, render.Refusal(err.Error()))
			continue
		} else if err != nil {
			return err
		}
		repro := &reproduction{probe: r.newProbe(stageReproduction, request.Command, files)}
		repro.markers = request.Markers
		repro.record = verdict.Reproduction{Name: request.Name, Cmd: request.Command, Markers: request.Markers, Verdict: verdict.ReproNotEvaluated}
		for _, f := range files {
			if repro.record.Files = append(repro.record.Files, f.Path); repro.shared[f.Path] == nil {
				r.guard.Supplied[f.Path] = true
			}
		}
		r.repros = append(r.repros, repro)
	}
	r.newProbe("", r.SetupCommand, nil)
	return nil
}

func (r *run) close() {
	if r.pool != nil {
		if err := r.pool.Close(); err != nil {
			r.say(Progress{Message: "sandboxes were left behind, which winnow gc reclaims: " + err.Error(), Warning: true})
		}
	}
	r.journal.close()
	_ = r.base.Close() // every read has already succeeded or been reported
}

func (r *run) validate(ctx context.Context) (*verdict.File, error) {
	var err error
	if r.journal, err = openJournal(r.Output, r.Resume, r.inputs()); err != nil {
		return nil, err
	}
	if err := r.establish(ctx); err != nil {
		return nil, err
	}
	pending := r.settleKnown()
	if err := r.journal.start(r.soFar()); err != nil {
		return nil, err
	}
	if len(pending) > 0 && r.suite.inherited {
		err = r.reopen(ctx, len(pending))
	}
	if err == nil {
		err = r.testAll(ctx, pending)
	}
	if err == nil {
		err = r.checkCanary(ctx, len(pending) > 0)
	}
	if err != nil {
		return r.soFar(), err
	}
	r.conclude()
	return &r.file, r.journal.finish(&r.file)
}

// soFar is the file without the candidates that still wait for their tests.
func (r *run) soFar() *verdict.File {
	open := map[int]bool{}
	for _, c := range r.changes {
		for _, index := range c.members {
			open[index] = c.result == nil
		}
	}
	known := slices.DeleteFunc(slices.Clone(r.file.Candidates), func(v verdict.Candidate) bool { return open[v.Index] })
	return &verdict.File{Run: r.file.Run, Candidates: known}
}

// establish prepares the candidates and measures the base, side by side unless the command depends on the pool.
func (r *run) establish(ctx context.Context) error {
	dependsOnPool := r.needsTests()
	if dependsOnPool {
		if err := r.prepare(ctx); err != nil {
			return err
		}
		r.fillTests()
	}
	r.describe()
	if err := r.checkResumable(); err != nil {
		return err
	}
	both, ctx := errgroup.WithContext(ctx)
	if !dependsOnPool {
		both.Go(func() error { return r.prepare(ctx) })
	}
	both.Go(func() error { return r.measureBase(ctx) })
	return both.Wait()
}

// conclude fills in what only the whole run can say.
func (r *run) conclude() {
	flaky := map[string]bool{}
	if tests := r.file.Run.BaselineTests; tests != nil {
		flaky = setOf(tests.Flaky)
	}
	for _, c := range r.file.Candidates {
		r.file.Run.BudgetTruncated = r.file.Run.BudgetTruncated || c.BudgetTruncated
		if c.Tests != nil {
			maps.Copy(flaky, setOf(c.Tests.Flaky))
		}
	}
	r.warnOfPinnedTests()
	for stage, seconds := range r.seconds {
		r.seconds[stage] = rounded(seconds)
	}
	r.file.End = &verdict.End{
		Candidates: len(r.file.Candidates), Duration: rounded(time.Since(r.started).Seconds()),
		Flaky: slices.Sorted(maps.Keys(flaky)), Seconds: r.seconds,
	}
}

func (r *run) say(p Progress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Progress != nil {
		r.Progress(p)
	}
}

// warn tells the user now, and keeps the warning in the verdict file.
func (r *run) warn(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	r.mu.Lock()
	known := slices.Contains(r.file.Run.Warnings, message)
	if !known {
		r.file.Run.Warnings = append(r.file.Run.Warnings, message)
		slices.Sort(r.file.Run.Warnings)
	}
	r.mu.Unlock()
	if !known {
		r.say(Progress{Message: message, Warning: true})
	}
}

func (r *run) spend(stage string, since time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seconds[stage] += time.Since(since).Seconds()
}

func (r *run) openPool(ctx context.Context) (err error) {
	if r.pool != nil {
		return nil
	}
	backend := r.Sandbox
	if backend == sandbox.Auto && r.file.Run.Sandbox == string(sandbox.Worktree) {
		backend = sandbox.Worktree // the resumed run had its reason
	}
	r.pool, err = r.newPool(ctx, backend)
	return err
}

func (r *run) newPool(ctx context.Context, backend sandbox.Backend) (*sandbox.Pool, error) {
	if err := r.slots.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	defer r.slots.Release(1)
	defer r.spend(stageSandbox, time.Now())
	options := sandbox.Options{
		Repo: r.repo.Root, Commit: r.file.Run.Base, Backend: backend,
		CacheDir: r.CacheDir, Carry: r.Carry, IsolateNet: r.IsolateNet, Share: r.Share,
		Expect: []sandbox.Command{{Script: r.TestCommand, Env: r.env}},
	}
	for _, p := range r.Reproductions {
		options.Expect = append(options.Expect, sandbox.Command{Script: p.Command})
	}
	if r.SetupCommand != "" {
		options.Setup = &sandbox.Command{Script: r.SetupCommand, Env: r.env, Timeout: max(r.Timeout, setupTimeout), Memory: r.Memory}
	}
	pool, err := sandbox.Open(ctx, options)
	if _, failed := errors.AsType[*sandbox.SetupError](err); failed && backend == sandbox.Auto {
		options.Backend = sandbox.Worktree // it may have failed only under the overlay
		pool, err = sandbox.Open(ctx, options)
	}
	if failure, failed := errors.AsType[*sandbox.SetupError](err); failed {
		err = fmt.Errorf("%w%s", err, lastLine(cmp.Or(failure.Result.Stderr, failure.Result.Stdout)))
		if refusedWrite(failure.Result) {
			err = fmt.Errorf("%w; %s", err, shareHint)
		}
	}
	return pool, err
}

// setupTimeout is generous because set-up installs and builds, and runs only once.
const setupTimeout = 30 * time.Minute

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func rounded(seconds float64) float64 { return float64(int64(seconds*1000+0.5)) / 1000 }
