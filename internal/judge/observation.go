// Package judge compares what a command did after a patch with what it did at the base. It does no I/O.
package judge

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/reach"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

// Observation is what one run of a command showed.
type Observation struct {
	sandbox.Result
	Report  runner.Report
	Markers Markers
	Limit   time.Duration
	Missing string // a script of the command that is not there
	// OutOfTime means that the run's own time limit stopped the command or kept it from starting.
	OutOfTime bool

	// What a watched run showed; see reach.Watch.Finish.
	Reach      *verdict.Reach
	Exit       string
	Usage      *reach.Usage // of a recorded run
	EndedEarly bool         // by Exit, which the base does not do
}

// Stopped reports whether one of our limits ended the command.
func (o *Observation) Stopped() bool { return o.TimedOut || o.OverMemory || o.OutOfTime }

// Succeeded reports whether the command ran to its end and exited 0.
func (o *Observation) Succeeded() bool { return o.ExitCode == 0 && !o.Stopped() && !o.EndedEarly }

// Silent reports whether no test ran and nothing failed to load.
func (o *Observation) Silent() bool { return len(o.Report.Tests)+len(o.Report.Broken) == 0 }

// notStarted recognises the shell's statuses for a program that is missing or not executable.
func (o *Observation) notStarted() bool {
	return (o.ExitCode == 126 || o.ExitCode == 127) && !o.TimedOut && len(o.Report.Tests) == 0
}

// Status goes by how the command ended, not by its tests.
func (o *Observation) Status() verdict.Status {
	switch {
	case o.OutOfTime:
		return verdict.NotEvaluated
	case o.TimedOut:
		return verdict.Timeout
	case o.notStarted():
		return verdict.Error
	case o.Succeeded():
		return verdict.Passed
	}
	return verdict.Failed
}

// Ending says how the command ended, to follow "the command".
func (o *Observation) Ending() string {
	switch {
	case o.OutOfTime:
		return "was cut short by --run-timeout"
	case o.TimedOut:
		return fmt.Sprintf("did not finish in %s", o.Limit.Round(time.Millisecond))
	case o.OverMemory:
		return "went over the --memory cap"
	case o.Signal != "":
		return "was killed by " + o.Signal
	case o.EndedEarly:
		return "was ended at " + o.Exit + " before its checks had run"
	case o.Missing != "":
		return "names " + o.Missing + ", which is not there"
	case o.notStarted():
		return fmt.Sprintf("could not start (exit %d)", o.ExitCode)
	}
	return fmt.Sprintf("exited %d", o.ExitCode)
}

// machineSigns are what a program prints when the machine, not the code, has let it down.
var machineSigns = []string{
	"no space left on device", "disk quota exceeded", "enospc", "cannot allocate memory",
	"too many open files in system", "cannot fork", "disk is full",
}

// SuggestsTheMachine reports whether a failure looks like a full disk, a kill or a vanished tool.
func (o *Observation) SuggestsTheMachine() bool {
	if o.Succeeded() || o.Stopped() {
		return false
	}
	const killed = 128 + 9
	output := strings.ToLower(o.Stdout + o.Stderr)
	return o.notStarted() || o.Signal == "SIGKILL" || o.ExitCode == killed ||
		slices.ContainsFunc(machineSigns, func(sign string) bool { return strings.Contains(output, sign) })
}

// storedTail bounds each stream in a verdict.
const storedTail = 20_000

// Record is the run as a verdict file holds it.
func (o *Observation) Record() *verdict.Command {
	tail := func(text string) string {
		return strings.Clone(strings.ToValidUTF8(text[max(0, len(text)-storedTail):], "\uFFFD"))
	}
	command := &verdict.Command{
		Status: o.Status(), Duration: Rounded(o.Duration.Seconds()),
		StdoutTail: tail(cmp.Or(o.Report.Output, o.Stdout)), StderrTail: tail(o.Stderr),
	}
	if o.OutOfTime {
		command.Status = verdict.Timeout
	} else if !o.TimedOut {
		command.ExitCode = new(o.ExitCode)
	}
	return command
}

// Named lists the tests that have one of the outcomes, sorted.
func (o *Observation) Named(outcomes ...runner.Outcome) (names []string) {
	for name, outcome := range o.Report.Tests {
		if slices.Contains(outcomes, outcome) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// What became of a test. NowBroken is for a file or package that does not load.
const (
	NowPassed  = "passed"
	NowFailed  = "failed"
	NowSkipped = "skipped"
	NowMissing = "missing"
	NowBroken  = "broken"
)

func (o *Observation) fateOf(name string) string {
	switch outcome, ran := o.Report.Tests[name]; {
	case !ran:
		return NowMissing
	case outcome == runner.Passed:
		return NowPassed
	case outcome == runner.Skipped || outcome == runner.XFailed:
		return NowSkipped
	}
	return NowFailed
}

// Among picks the tests that met one of some fates.
func (o *Observation) Among(names []string, fates ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(fates, o.fateOf(name)) })
}

// Tests is the per-test record, or nil if there is none.
func (o *Observation) Tests() *verdict.Tests {
	if o.Report.Runner == "" {
		return nil
	}
	return &verdict.Tests{
		Runner: o.Report.Runner, Passed: o.Named(runner.Passed),
		Failed:  o.Named(runner.Failed, runner.XPassed, runner.Unknown),
		Skipped: o.Named(runner.Skipped, runner.XFailed), Broken: o.Report.Broken, Cut: o.Report.Cut,
	}
}

// explained follows each entry of Report.Broken with the reason for it, if there is one.
func (o *Observation) explained(broken []string) []string {
	texts := slices.Clone(broken)
	for i, name := range broken {
		if why := o.Report.Errors[name]; why != "" {
			texts[i] += ": " + why
		}
	}
	return texts
}

// Rounded gives seconds as files hold them.
func Rounded(seconds float64) float64 { return math.Round(seconds*1000) / 1000 }

// List names the first few.
func List(names []string) string { return render.Some(names, 3) }

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
