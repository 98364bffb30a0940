package judge

import (
	"fmt"
	"slices"

	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/verdict"
)

// Expectation is what a command did at the base, as the yardstick for what it does after a patch.
type Expectation struct {
	Tests                 *verdict.Tests // nil when only the exit status speaks
	failed, flaky, broken map[string]bool
	// exitedZero can hold with failing tests too, when a later step of the command decides its status.
	exitedZero bool
}

// Expect takes sorted lists of tests.
func Expect(tests *verdict.Tests, exitedZero bool) Expectation {
	if tests == nil {
		return Expectation{}
	}
	return Expectation{tests, setOf(tests.Failed), setOf(tests.Flaky), setOf(tests.Broken), exitedZero}
}

// Red reports whether anything failed at the base.
func (e Expectation) Red() bool { return len(e.failed)+len(e.broken) > 0 }

func (e Expectation) passed(name string) bool {
	_, found := slices.BinarySearch(e.Tests.Passed, name)
	return found
}

// Comparison is how an observation differs from an expectation.
type Comparison struct {
	Regressed    []verdict.Regressed
	NewlyPassing []string
	Fault        string // a failure of the command that no regressed test accounts for
}

// Compare judges an observation. Both the tests and the exit status must agree that nothing broke.
func (e Expectation) Compare(o *Observation) (c Comparison) {
	if e.Tests == nil {
		if !o.Succeeded() {
			c.Fault = "the command " + o.Ending()
		}
		return c
	}
	for _, name := range o.Report.Broken {
		if !e.broken[name] {
			c.Regressed = append(c.Regressed, verdict.Regressed{Test: name, Now: NowBroken})
		}
	}
	// The lists in a verdict are cut short, so the most telling entries go first.
	for _, now := range []string{NowFailed, NowSkipped, NowMissing} {
		for _, name := range o.Among(e.Tests.Passed, now) {
			c.Regressed = append(c.Regressed, verdict.Regressed{Test: name, Now: now})
		}
	}
	c.NewlyPassing = slices.DeleteFunc(o.Named(runner.Passed), func(name string) bool { return e.passed(name) || e.flaky[name] })
	if len(c.Regressed) == 0 {
		c.Fault = e.unexplained(o)
	}
	return c
}

// CompareSteady is Compare without the tests whose names changed in a control run at the base too.
func (e Expectation) CompareSteady(o, control *Observation) Comparison {
	steady := *e.Tests
	steady.Passed = control.Among(steady.Passed, NowPassed)
	if !e.Compare(control).all(NowMissing) || control.Report.Cut || len(steady.Passed) == 0 {
		return e.Compare(o)
	}
	c := Expect(&steady, false).Compare(o)
	c.NewlyPassing = slices.DeleteFunc(c.NewlyPassing, func(name string) bool { return !e.failed[name] })
	return c
}

// NovelFailures are failing tests that did not run at the base.
func (e Expectation) NovelFailures(o *Observation) []string {
	return slices.DeleteFunc(o.Named(runner.Failed), func(name string) bool { return e.passed(name) || e.failed[name] || e.flaky[name] })
}

func (e Expectation) unexplained(o *Observation) string {
	switch novel := e.NovelFailures(o); {
	case o.TimedOut || o.OverMemory || o.Signal != "":
		return "the command " + o.Ending()
	case o.Report.Cut && !e.Tests.Cut:
		return "the test runner did not reach its end"
	case len(novel) > 0 && !e.Red():
		return "tests that did not run at the base now fail: " + List(novel)
	case o.ExitCode != 0 && len(o.Named(runner.Failed))+len(o.Report.Broken) == 0:
		return "the command " + o.Ending() + " though no test failed"
	case o.ExitCode != 0 && e.exitedZero && len(e.flaky) == 0:
		return "the command " + o.Ending() + ", and 0 at the base"
	}
	return ""
}

// Failed reports whether anything broke.
func (c Comparison) Failed() bool { return len(c.Regressed) > 0 || c.Fault != "" }

// OnlyRenames reports whether tests went missing, as many others appeared, and nothing else happened.
func (c Comparison) OnlyRenames() bool {
	return c.all(NowMissing) && len(c.NewlyPassing) >= len(c.Regressed)
}

func (c Comparison) all(now string) bool {
	return len(c.Regressed) > 0 && len(c.Names(now)) == len(c.Regressed)
}

// Names lists the regressed tests that met one of some fates, or all of them.
func (c Comparison) Names(fates ...string) (names []string) {
	for _, regressed := range c.Regressed {
		if fates == nil || slices.Contains(fates, regressed.Now) {
			names = append(names, regressed.Test)
		}
	}
	return names
}

// Reason says what broke.
func (c Comparison) Reason() string {
	if len(c.Regressed) == 0 {
		return c.Fault
	}
	parts := make([]string, len(c.Regressed))
	for i, regressed := range c.Regressed {
		parts[i] = fmt.Sprintf("%s (%s)", regressed.Test, regressed.Now)
	}
	return "it breaks " + List(parts)
}

// Changes is the comparison as a verdict holds it.
func (c Comparison) Changes(o *Observation, flaky []string) *verdict.TestChanges {
	return &verdict.TestChanges{
		Ran: len(o.Report.Tests), RegressedCount: len(c.Regressed), Regressed: listed(c.Regressed),
		NewlyPassingCount: len(c.NewlyPassing), NewlyPassing: listed(c.NewlyPassing), Flaky: listed(flaky),
	}
}

func listed[T any](items []T) []T {
	return append([]T(nil), items[:min(len(items), verdict.MaxListedTests)]...)
}

// Failing marks tests as failed.
func Failing(names []string) (regressed []verdict.Regressed) {
	for _, name := range names {
		regressed = append(regressed, verdict.Regressed{Test: name, Now: NowFailed})
	}
	return regressed
}
