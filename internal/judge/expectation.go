package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/verdict"
)

// Expectation is what a command did at the base, as the yardstick for what it does after a patch.
type Expectation struct {
	Tests                          *verdict.Tests // nil when only the exit status speaks
	failed, skipped, flaky, broken map[string]bool
	// exitedZero can hold with failing tests too, when a later step of the command decides its status.
	exitedZero bool
}

// Expect takes sorted lists of tests.
func Expect(tests *verdict.Tests, exitedZero bool) Expectation {
	if tests == nil {
		return Expectation{}
	}
	return Expectation{
		tests, setOf(tests.Failed), setOf(tests.Skipped), setOf(tests.Flaky), setOf(tests.Broken), exitedZero,
	}
}

// Within is the expectation of a run that was asked for only some tests, and may have run a few more.
func (e Expectation) Within(asked []string, o *Observation) Expectation {
	wanted, tests := setOf(asked), *e.Tests
	for _, list := range []*[]string{&tests.Passed, &tests.Failed, &tests.Skipped} {
		*list = slices.DeleteFunc(slices.Clone(*list), func(name string) bool { return !wanted[name] && o.fateOf(name) == NowMissing })
	}
	e.Tests = &tests
	return e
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
	cause        string // why something no longer builds or loads, which says more than the tests that went with it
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
	c.cause = causeOf(o, c.Names())
	renamed, spoiled := e.renames(o)
	c.Regressed = append(c.Regressed, Failing(spoiled)...)
	// The lists in a verdict are cut short, so the most telling entries go first.
	for _, now := range []string{NowFailed, NowSkipped, NowMissing} {
		for _, name := range o.Among(e.Tests.Passed, now) {
			if !renamed[name] && (now != NowMissing || !e.wasRetry(name, o)) {
				c.Regressed = append(c.Regressed, verdict.Regressed{Test: name, Now: now})
			}
		}
	}
	c.NewlyPassing = slices.DeleteFunc(o.Named(runner.Passed, runner.XPassed), func(name string) bool {
		return e.passed(name) || e.flaky[name] || e.failed[name] && o.fateOf(name) != NowPassed
	})
	if len(c.Regressed) == 0 {
		c.Fault = e.unexplained(o)
	}
	return c
}

func causeOf(o *Observation, broken []string) string {
	for _, name := range broken {
		if o.Report.Unbuilt[name] {
			return verdict.ReasonUnbuilt + o.explained([]string{name})[0]
		}
	}
	if !slices.ContainsFunc(broken, func(name string) bool { return o.Report.Errors[name] != "" }) {
		return ""
	}
	return "it breaks " + List(o.explained(broken))
}

// wasRetry recognises a second entry that a runner wrote only because the first had failed, as it no longer does.
func (e Expectation) wasRetry(name string, o *Observation) bool {
	first, _, numbered := strings.Cut(name, "<#")
	return numbered && e.failed[first] && o.fateOf(first) == NowPassed && !o.Report.Cut && o.Report.Runner == "junit"
}

// renames pairs the parameters of a test that are gone with those that are new. They were renamed if none
// is lost and they do no worse than before. If they do worse, the new ones that fail are spoiled.
func (e Expectation) renames(o *Observation) (renamed map[string]bool, spoiled []string) {
	gone, came := map[string][]string{}, map[string][]string{}
	for _, name := range o.Among(slices.Concat(e.Tests.Passed, e.Tests.Failed, e.Tests.Skipped), NowMissing) {
		if family := runner.Family(name); family != "" {
			gone[family] = append(gone[family], name)
		}
	}
	if len(gone) == 0 {
		return nil, nil
	}
	for name := range o.Report.Tests {
		if !e.passed(name) && !e.failed[name] && !e.skipped[name] && !e.flaky[name] {
			came[runner.Family(name)] = append(came[runner.Family(name)], name)
		}
	}
	renamed = map[string]bool{}
	for family, old := range gone {
		now := came[family]
		failing := o.Among(now, NowFailed)
		green := count(old, e.passed)
		if green > 0 && len(failing) > count(old, func(name string) bool { return e.failed[name] }) {
			spoiled = append(spoiled, failing...)
		} else if len(now) >= len(old) && len(o.Among(now, NowPassed)) >= green {
			maps.Copy(renamed, setOf(old))
		}
	}
	slices.Sort(spoiled)
	return renamed, spoiled
}

func count(names []string, counts func(string) bool) int {
	return len(names) - len(slices.DeleteFunc(slices.Clone(names), counts))
}

// Unstarted lists the tests that passed at the base and of whose file or package a run says nothing,
// as when a task runner replays its cache.
func (e Expectation) Unstarted(o *Observation) []string {
	if e.Tests == nil || o.Stopped() || o.Report.Cut && !e.Tests.Cut {
		return nil
	}
	heard := map[string]bool{}
	for name := range o.Report.Tests {
		heard[homeOf(name)] = true
	}
	return slices.DeleteFunc(slices.Clone(e.Tests.Passed), func(name string) bool { return heard[homeOf(name)] })
}

// homeOf is the file, package or class in a test's id.
func homeOf(name string) string {
	if home, _, found := strings.Cut(name, "::"); found {
		return home
	}
	name, _, _ = strings.Cut(name, " [")
	return name[:strings.LastIndexByte(name, '.')+1]
}

// Replayed is the expectation without the tests that the command starts neither in a run nor in a control
// at the base, though it ends as well as it did. A cache stands in for those, and no patch has removed them.
func (e Expectation) Replayed(o, control *Observation) Expectation {
	asBefore := control.Succeeded() || !e.exitedZero && len(control.Named(runner.Failed)) > 0
	if !asBefore || !e.Compare(control).OnlyMissing() {
		return e
	}
	here, there := setOf(e.Unstarted(o)), setOf(e.Unstarted(control))
	tests := *e.Tests
	replayed := func(name string) bool { return here[name] && there[name] }
	tests.Passed = slices.DeleteFunc(slices.Clone(tests.Passed), replayed)
	e.Tests = &tests
	return e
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

// OnlyMissing reports whether tests went missing, and nothing else happened.
func (c Comparison) OnlyMissing() bool {
	return len(c.Regressed) > 0 && len(c.Names(NowMissing)) == len(c.Regressed)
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
	if len(c.Regressed) == 0 || c.cause != "" {
		return cmp.Or(c.cause, c.Fault)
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
