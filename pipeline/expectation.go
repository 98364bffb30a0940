package pipeline

import (
	"fmt"
	"maps"
	"slices"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/verdict"
)

// expectation is what a command did at the base, as the yardstick for what it does after a patch.
type expectation struct {
	tests  *verdict.Tests // nil when only the exit status speaks
	failed map[string]bool
	flaky  map[string]bool
	broken map[string]bool
	// exitedZero can hold with failing tests too, when a later step of the command decides its status.
	exitedZero bool
}

func expect(tests *verdict.Tests) expectation {
	if tests == nil {
		return expectation{}
	}
	return expectation{tests: tests, failed: setOf(tests.Failed), flaky: setOf(tests.Flaky), broken: setOf(tests.Broken)}
}

func (e expectation) red() bool { return len(e.failed)+len(e.broken) > 0 }

// comparison is how an observation differs from an expectation.
type comparison struct {
	regressed    []verdict.Regressed
	newlyPassing []string
	fault        string // a failure of the command that no regressed test accounts for
}

func (c comparison) failed() bool { return len(c.regressed) > 0 || c.fault != "" }

// What became of a regressed test.
const (
	nowFailed  = "failed"
	nowSkipped = "skipped"
	nowMissing = "missing"
	nowBroken  = "broken"
)

// compare judges an observation. Both the tests and the exit status must agree that nothing broke.
func (e expectation) compare(o *observation) comparison {
	var c comparison
	if e.tests == nil {
		if !o.succeeded() {
			c.fault = "the command " + o.ending()
		}
		return c
	}
	for _, name := range o.report.Broken {
		if !e.broken[name] {
			c.regressed = append(c.regressed, verdict.Regressed{Test: name, Now: nowBroken})
		}
	}
	for _, name := range e.tests.Passed {
		if now := fateOf(o.report.Tests, name); now != "" {
			c.regressed = append(c.regressed, verdict.Regressed{Test: name, Now: now})
		}
	}
	// The lists in a verdict are cut short, so the most telling entries go first.
	order := []string{nowBroken, nowFailed, nowSkipped, nowMissing}
	slices.SortStableFunc(c.regressed, func(a, b verdict.Regressed) int { return slices.Index(order, a.Now) - slices.Index(order, b.Now) })
	for name, outcome := range o.report.Tests {
		if _, passedBefore := slices.BinarySearch(e.tests.Passed, name); outcome == runner.Passed && !passedBefore && !e.flaky[name] {
			c.newlyPassing = append(c.newlyPassing, name)
		}
	}
	slices.Sort(c.newlyPassing)
	if len(c.regressed) == 0 {
		c.fault = e.unexplained(o)
	}
	return c
}

// fateOf is "" for a test that passed.
func fateOf(tests map[string]runner.Outcome, name string) string {
	switch outcome, ran := tests[name]; {
	case !ran:
		return nowMissing
	case outcome == runner.Passed:
		return ""
	case outcome == runner.Skipped || outcome == runner.XFailed:
		return nowSkipped
	}
	return nowFailed
}

// novelFailures are failing tests that did not run at the base.
func (e expectation) novelFailures(o *observation) []string {
	return slices.DeleteFunc(o.named(runner.Failed), func(name string) bool {
		_, passed := slices.BinarySearch(e.tests.Passed, name)
		return passed || e.failed[name] || e.flaky[name]
	})
}

func (e expectation) unexplained(o *observation) string {
	failing, novel := slices.Concat(o.named(runner.Failed), o.report.Broken), e.novelFailures(o)
	switch {
	case o.TimedOut || o.OverMemory || o.Signal != "":
		return "the command " + o.ending()
	case o.report.Cut && !e.tests.Cut:
		return "the test runner did not reach its end"
	case len(novel) > 0 && !e.red():
		return "tests that did not run at the base now fail: " + listOf(novel)
	case o.ExitCode != 0 && len(failing) == 0:
		return "the command " + o.ending() + " though no test failed"
	case o.ExitCode != 0 && e.exitedZero && len(e.flaky) == 0:
		return "the command " + o.ending() + ", and 0 at the base"
	}
	return ""
}

func (c comparison) names() []string {
	names := make([]string, len(c.regressed))
	for i, regressed := range c.regressed {
		names[i] = regressed.Test
	}
	return names
}

func (c comparison) all(now string) bool {
	return len(c.regressed) > 0 && !slices.ContainsFunc(c.regressed, func(r verdict.Regressed) bool { return r.Now != now })
}

func (c comparison) reason() string {
	if len(c.regressed) == 0 {
		return c.fault
	}
	parts := make([]string, len(c.regressed))
	for i, regressed := range c.regressed {
		parts[i] = fmt.Sprintf("%s (%s)", regressed.Test, regressed.Now)
	}
	return "it breaks " + listOf(parts)
}

func listOf(names []string) string { return render.Some(names, 3) }

// merged is the per-test record of repeated runs. A test that passed in some and not in all is flaky.
func merged(runs []*observation) *verdict.Tests {
	var tests *verdict.Tests
	passes := map[string]int{}
	failed, skipped, broken := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, o := range runs {
		one := o.tests()
		if one == nil {
			continue
		}
		if tests == nil {
			tests = &verdict.Tests{Runner: one.Runner}
		}
		tests.Cut = tests.Cut || one.Cut
		for _, name := range one.Passed {
			passes[name]++
		}
		maps.Copy(failed, setOf(one.Failed))
		maps.Copy(skipped, setOf(one.Skipped))
		maps.Copy(broken, setOf(one.Broken))
	}
	if tests == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(passes)) {
		if passes[name] == len(runs) {
			tests.Passed = append(tests.Passed, name)
		} else {
			tests.Flaky = append(tests.Flaky, name)
		}
		delete(failed, name)
		delete(skipped, name)
	}
	maps.DeleteFunc(skipped, func(name string, _ bool) bool { return failed[name] })
	tests.Failed, tests.Skipped, tests.Broken = slices.Sorted(maps.Keys(failed)), slices.Sorted(maps.Keys(skipped)), slices.Sorted(maps.Keys(broken))
	return tests
}
