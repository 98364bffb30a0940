package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/judge/guard"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

// The stages that time is booked to.
const (
	stagePrepare      = "prepare"
	stageSandbox      = "sandbox"
	stageBaseline     = "baseline"
	stageRegression   = "regression"
	stageRetries      = "retries"
	stageReproduction = "reproduction"
	stageCanary       = "canary"
)

// probe is a command that says something about a tree, with the files that it needs.
type probe struct {
	stage    string
	command  string
	supplied []sandbox.File
	markers  bool
	spec     runner.Spec
	shared   map[string]*candidates.Candidate // the supplied edits to files that hold code too
	executed guard.Executed

	atBase   time.Duration // how long it took there
	rebuilds sync.Map      // touched paths to func() (time.Duration, error)
}

// newProbe also has the guard protect the scripts that the command executes.
func (r *run) newProbe(stage, command string, supplied []sandbox.File) *probe {
	p := &probe{stage: stage, command: command, supplied: supplied, spec: r.spec, shared: r.sharedFiles(supplied), executed: guard.FindExecuted(command, r.base, r.repo.Root)}
	maps.Copy(r.guard.Scripts, p.executed.All)
	return p
}

// attempt is one run of a probe in a clean tree.
type attempt struct {
	files      []sandbox.File // the candidate's; none for the base
	only       []string       // just these tests
	fresh      bool           // no cached results
	keepCaches bool
	alone      bool          // with no other command running
	timeout    time.Duration // 0 is the full limit
	stage      string        // "" is the probe's own
	pool       *sandbox.Pool // nil is the run's
}

// observation is what one attempt showed.
type observation struct {
	sandbox.Result
	report  runner.Report
	markers markerScanner
	limit   time.Duration
	missing string // a script of the command that is not there
	// outOfTime means that the run's own time limit stopped the command or kept it from starting.
	outOfTime bool
}

func (r *run) fullTimeout() time.Duration { return cmp.Or(r.Timeout, DefaultTimeout) }

// observe runs a probe once. The caller holds a slot.
func (r *run) observe(ctx context.Context, p *probe, a attempt) (*observation, error) {
	for {
		o, err := r.observeOnce(ctx, p, a)
		switch {
		case err != nil:
			return nil, err
		case o.Crowded && a.files == nil && !o.succeeded():
			a.alone = true
		case !o.Displaced:
			return o, nil
		}
	}
}

func (r *run) observeOnce(ctx context.Context, p *probe, a attempt) (o *observation, err error) {
	o = &observation{limit: cmp.Or(a.timeout, r.fullTimeout())}
	timeout := o.limit
	if r.RunTimeout > 0 {
		if timeout = min(timeout, r.RunTimeout-time.Since(r.started)); timeout <= 0 {
			o.outOfTime = true
			return o, nil
		}
	}
	lent := time.Now()
	tree, err := cmp.Or(a.pool, r.pool).Lend(ctx, p.withSupplied(a.files))
	if err != nil {
		return nil, err
	}
	defer func() {
		err = cmp.Or(err, tree.Release())
		r.spend(stageSandbox, lent)
	}()
	capture, err := runner.Start(runner.Options{
		Script: p.command, Env: r.env, Spec: p.spec, Tree: tree.FS(), Dir: tree.Dir(), Scratch: tree.Scratch(), Fresh: a.fresh, Only: a.only,
	})
	if err != nil {
		return nil, err
	}
	command := sandbox.Command{Script: capture.Script, Env: capture.Env, Timeout: timeout, Memory: r.Memory, Stdout: capture.Stdout, Stderr: capture.Stderr, Alone: a.alone}
	if p.stage == stageReproduction {
		command.Stdout, command.Stderr = o.markers.watch(capture.Stdout), o.markers.watch(capture.Stderr)
	}
	began := time.Now()
	o.Result, err = tree.Run(ctx, command)
	o.report = capture.Finish()
	r.spend(cmp.Or(a.stage, p.stage), began)
	lent = lent.Add(time.Since(began))
	if err != nil {
		return nil, err
	}
	o.outOfTime = o.TimedOut && timeout < o.limit
	for _, script := range p.executed.Direct {
		if _, err := fs.Lstat(tree.FS(), script); !o.succeeded() && errors.Is(err, fs.ErrNotExist) && strings.Contains(o.Stderr, path.Base(script)) {
			o.missing = script
		}
	}
	if a.keepCaches && !o.Displaced && !o.TimedOut && !o.OverMemory {
		err = tree.KeepCaches()
	}
	return o, err
}

func (o *observation) succeeded() bool { return o.ExitCode == 0 && !o.TimedOut && !o.OverMemory }

// notStarted recognises the shell's statuses for a program that is missing or not executable.
func (o *observation) notStarted() bool {
	return (o.ExitCode == 126 || o.ExitCode == 127) && !o.TimedOut && len(o.report.Tests) == 0
}

func (o *observation) status() verdict.Status {
	switch {
	case o.outOfTime:
		return verdict.NotEvaluated
	case o.TimedOut:
		return verdict.Timeout
	case o.notStarted():
		return verdict.Error
	case o.succeeded():
		return verdict.Passed
	}
	return verdict.Failed
}

// ending says how the command ended, to follow "the command".
func (o *observation) ending() string {
	switch {
	case o.outOfTime:
		return "was cut short by --run-timeout"
	case o.TimedOut:
		return fmt.Sprintf("did not finish in %s", o.limit.Round(time.Millisecond))
	case o.OverMemory:
		return "went over the --memory cap"
	case o.Signal != "":
		return "was killed by " + o.Signal
	case o.missing != "":
		return "names " + o.missing + ", which is not there"
	case o.notStarted():
		return fmt.Sprintf("could not start (exit %d)", o.ExitCode)
	}
	return fmt.Sprintf("exited %d", o.ExitCode)
}

// storedTail bounds each stream in a verdict.
const storedTail = 20_000

func (o *observation) record() *verdict.Command {
	tail := func(text string) string {
		return strings.Clone(strings.ToValidUTF8(text[max(0, len(text)-storedTail):], "\uFFFD"))
	}
	command := &verdict.Command{
		Status: o.status(), Duration: rounded(o.Duration.Seconds()),
		StdoutTail: tail(cmp.Or(o.report.Output, o.Stdout)), StderrTail: tail(o.Stderr),
	}
	if o.outOfTime {
		command.Status = verdict.Timeout
	} else if !o.TimedOut {
		command.ExitCode = new(o.ExitCode)
	}
	return command
}

// named lists the tests that have one of the outcomes, sorted.
func (o *observation) named(outcomes ...runner.Outcome) []string {
	var names []string
	for name, outcome := range o.report.Tests {
		if slices.Contains(outcomes, outcome) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// tests is the observation's per-test record, or nil if it has none.
func (o *observation) tests() *verdict.Tests {
	if o.report.Runner == "" {
		return nil
	}
	return &verdict.Tests{
		Runner: o.report.Runner, Passed: o.named(runner.Passed), Failed: o.named(runner.Failed, runner.Unknown),
		Skipped: o.named(runner.Skipped, runner.XFailed), Broken: o.report.Broken, Cut: o.report.Cut,
	}
}
