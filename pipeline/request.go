// Package pipeline finds out which candidate patches work: it applies and
// deduplicates them in memory, then tests each distinct change in a sandbox.
package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/checker"
	"github.com/patchwinnow/winnow/internal/judge/guard"
	"github.com/patchwinnow/winnow/internal/lint"
	"github.com/patchwinnow/winnow/internal/output/outputs"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

const (
	// DefaultTimeout bounds a command when Options.Timeout is not set.
	DefaultTimeout = 300 * time.Second
	// MaxJobs is the most commands that may run at once.
	MaxJobs = 200
)

// Request is one validation: a pool of candidates for one commit.
type Request struct {
	Repo       string // any folder inside the repository; "" is the working folder
	Base       string // the revision to patch; "" is HEAD
	Instance   string // a name for the bug, only recorded
	Candidates []candidates.Entry

	// TestCommand is the regression suite, for `sh -c`. {tests} in it stands
	// for the base's test files that are nearest to the pool's changes.
	TestCommand   string
	SetupCommand  string // runs once per sandbox
	Reproductions []Reproduction
	Supplied      // files that every reproduction gets

	// Output is the verdict file. Verdicts reach it as they arrive. "" writes none.
	// It replaces only a verdict file or an empty one, and neither a candidate's file nor one of Inputs.
	Output string
	Inputs []string // more files that the request was read from
	// Progress, if set, is told of each step, one call at a time.
	Progress func(Progress)

	Options

	manner
}

// Reproduction is a command that fails at the base because of the bug.
type Reproduction struct {
	Name    string // "repro-N" if empty
	Command string
	// Markers judges by the printed "Issue reproduced" and "Issue resolved", not by the exit status.
	Markers  bool
	Supplied // files for this command alone
}

// Supplied are tests that the base does not have. The regression stage runs without them.
type Supplied struct {
	Patches []string // in any candidate format, each applied to what those before it left
	Files   []sandbox.File
}

// Options say how to validate. The zero value is usable.
type Options struct {
	Jobs int // commands at once; 0 is the number of cores
	// Timeout bounds each command. With 0 the base gets DefaultTimeout, and a
	// candidate a limit scaled from how long the base took.
	Timeout    time.Duration
	RunTimeout time.Duration // bounds the whole run; 0 is none
	Memory     int64         // bytes for each command; 0 is no cap

	Retries        int    // reruns before a failure is blamed on a candidate
	RepeatBaseline int    // 0 is once
	Report         string // auto (or ""), none, tap, go-json or junit:GLOB
	Python         string // the interpreter that checks syntax; "" is the test command's
	PassEnv        []string
	// NearestTests is how many test files each change adds to {tests}, unless more are named after its files. 0 is 5.
	NearestTests int
	// BlastRadius has verdicts carry one even in a large repository, all of which must then be parsed.
	BlastRadius bool
	// LintFailOn are the severities of lint findings that keep a candidate from its tests, as a certain syntax error always does.
	LintFailOn []verdict.Severity
	// Checkers are the compilers and type checkers whose new complaints become lint findings: "auto", or their names.
	Checkers []string

	Sandbox    sandbox.Backend
	CacheDir   string
	Carry      []string // globs of ignored files that the sandboxes need
	IsolateNet bool
	Share      []string // files and folders outside the sandboxes that commands really write

	Protect              []string // globs of more files that a candidate may not change
	AllowTestEdits       bool
	AllowTestConfigEdits bool

	AlwaysRepro  bool // run the reproductions even for a candidate that hangs or does not build, and with UntilDecided
	NoRivals     bool // do not try candidates' own tests on their rivals
	NoCanary     bool // do not check that the tests see the patched code
	NoTests      bool // apply, deduplicate and lint only
	UntilDecided bool // stop once the ladder's winner is known; implies FailEarly
	FailEarly    bool // first try the tests that failed for other candidates
	Resume       bool // keep the verdicts in Output that still hold

	// Fast runs only the tests that a change was seen to reach, from a warm process where it can, and then the whole
	// command on the winner. Grades never rest on that.
	Fast bool
	// ConfirmBy is the strategy whose winner that is; "" is Consensus. A batch uses its own.
	ConfirmBy   verdict.Strategy
	dirtyCounts *dirtyCounts // shared by a batch's instances, or nil
}

// Progress is one step of a run.
type Progress struct {
	Done, Total int    // distinct changes tested, or a batch's instances
	Message     string // what just happened
	Warning     bool
}

func (o *Options) settle() (runner.Spec, error) {
	o.Jobs, o.RepeatBaseline = cmp.Or(o.Jobs, min(runtime.GOMAXPROCS(0), MaxJobs)), cmp.Or(o.RepeatBaseline, 1)
	o.Sandbox, o.FailEarly = cmp.Or(o.Sandbox, sandbox.Auto), o.FailEarly || o.UntilDecided
	o.NearestTests = cmp.Or(o.NearestTests, 5)
	spec, err := runner.ParseSpec(o.Report)
	switch {
	case o.Jobs < 1 || o.Jobs > MaxJobs:
		err = fmt.Errorf("--jobs must be from 1 to %d", MaxJobs)
	case o.Timeout < 0 || o.RunTimeout < 0 || o.Memory < 0 || o.Retries < 0 || o.RepeatBaseline < 0 || o.NearestTests < 0:
		err = errors.New("time-outs, --memory, --retries, --nearest-tests and --repeat-baseline cannot be negative")
	case !slices.Contains([]sandbox.Backend{sandbox.Auto, sandbox.Worktree, sandbox.Overlay}, o.Sandbox):
		err = fmt.Errorf("--sandbox must be auto, worktree or overlay, not %q", o.Sandbox)
	case o.UntilDecided && o.NoTests:
		err = errors.New("--until-decided needs tests, so it cannot go with --no-tests")
	case o.UntilDecided && o.Fast:
		err = errors.New("--until-decided needs exact verdicts to know when to stop, so it cannot go with --fast")
	}
	if _, unknown := new(verdict.File).Vote(o.ConfirmBy); unknown != nil {
		err = unknown
	}
	for _, name := range o.PassEnv {
		if name == "" || strings.ContainsAny(name, "= \x00") {
			err = fmt.Errorf("--pass-env takes the name of a variable, not %q", name)
		}
	}
	if _, unknown := checker.New(checker.Options{Names: o.Checkers}); unknown != nil {
		err = fmt.Errorf("--checker: %w", unknown)
	}
	var unknown error
	if o.LintFailOn, unknown = lint.Severities(o.LintFailOn); unknown != nil {
		err = fmt.Errorf("--lint-fail-on: %w", unknown)
	}
	return spec, cmp.Or(err, guard.CheckGlobs(o.Protect))
}

func (r *Request) settle() (runner.Spec, error) {
	spec, err := r.Options.settle()
	r.Reproductions = slices.Clone(r.Reproductions)
	if len(r.Reproductions) == 0 && (len(r.Patches) > 0 || len(r.Files) > 0) {
		r.Reproductions = []Reproduction{{Command: r.TestCommand}}
	}
	names := map[string]bool{}
	for i := range r.Reproductions {
		repro := &r.Reproductions[i]
		repro.Name = cmp.Or(repro.Name, fmt.Sprintf("repro-%d", i+1))
		if names[repro.Name] || strings.TrimSpace(repro.Command) == "" && !r.NoTests {
			err = fmt.Errorf("the reproduction %s needs a command and a name of its own", repro.Name)
		}
		names[repro.Name] = true
	}
	if strings.TrimSpace(r.TestCommand) == "" && !r.NoTests {
		err = errors.New("a test command is needed: pass --test-cmd, or --no-tests to rank without one")
	}
	return spec, err
}

func (r *Request) pool() Pool { return Pool{r.Candidates, r.Output, r.Inputs, r.Progress} }

func (p *Pool) settle(s *settings) error {
	if outputs.Verdicts.Holds(p.Output) { // an earlier run may have left it in the candidates' folder
		p.Candidates = slices.DeleteFunc(slices.Clone(p.Candidates), func(e candidates.Entry) bool { return outputs.Same(e.File(), p.Output) })
	}
	ids := map[string]bool{}
	for _, entry := range p.Candidates {
		if ids[entry.ID] {
			return fmt.Errorf("%w: %q", candidates.ErrRepeatedID, entry.ID)
		}
		ids[entry.ID] = true
	}
	switch {
	case len(p.Candidates) == 0:
		return candidates.ErrNoCandidates
	case len(p.Candidates) > candidates.MaxCandidates:
		return fmt.Errorf("more than the limit of %d candidates in one run", candidates.MaxCandidates)
	case s.Resume && p.Output == "":
		return errors.New("--resume needs the verdict file: pass -o")
	}
	return nil
}
