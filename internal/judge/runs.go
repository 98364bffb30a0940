package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

// Runs are repeated runs of the suite at the base. There is at least one.
type Runs []*Observation

// Failures is the number of runs that did not succeed.
func (runs Runs) Failures() int {
	return len(slices.DeleteFunc(slices.Clone(runs), (*Observation).Succeeded))
}

// FailSteadily reports a failure that is worth trying in another kind of sandbox. A time-out is too dear to try twice.
func (runs Runs) FailSteadily() bool {
	return (runs.Failures() == len(runs) || Expect(runs.Tests(), false).Red()) && !runs[len(runs)-1].Stopped()
}

// Shown is the run that a reader most wants to see.
func (runs Runs) Shown() *Observation {
	return runs[max(0, slices.IndexFunc(runs, func(o *Observation) bool { return !o.Succeeded() }))]
}

// Tests is the per-test record of all runs, or nil. A test that passed in some and not in all is flaky.
func (runs Runs) Tests() (all *verdict.Tests) {
	passes := map[string]int{}
	for _, o := range runs {
		if one := o.Tests(); one != nil {
			all = cmp.Or(all, &verdict.Tests{Runner: one.Runner})
			all.Failed, all.Skipped = append(all.Failed, one.Failed...), append(all.Skipped, one.Skipped...)
			all.Broken, all.Cut = append(all.Broken, one.Broken...), all.Cut || one.Cut
			for _, name := range one.Passed {
				passes[name]++
			}
		}
	}
	if all == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(passes)) {
		if passes[name] == len(runs) {
			all.Passed = append(all.Passed, name)
		} else {
			all.Flaky = append(all.Flaky, name)
		}
	}
	failed := setOf(all.Failed)
	all.Failed = distinct(slices.DeleteFunc(all.Failed, func(name string) bool { return passes[name] > 0 }))
	all.Skipped = distinct(slices.DeleteFunc(all.Skipped, func(name string) bool { return passes[name] > 0 || failed[name] }))
	all.Broken = distinct(all.Broken)
	return all
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// BetterThan reports whether these runs can judge, and judge more than the others.
func (runs Runs) BetterThan(others Runs) bool {
	ours, theirs := runs.Tests(), others.Tests()
	if runs.Problem() != "" || ours == nil || theirs == nil {
		return runs.Problem() == "" && others.Problem() != ""
	}
	passed := setOf(ours.Passed)
	keepsAll := !slices.ContainsFunc(theirs.Passed, func(name string) bool { return !passed[name] })
	return keepsAll && (len(passed) > len(theirs.Passed) || others.Problem() != "")
}

// Problem says why the runs cannot judge candidates, or is "".
func (runs Runs) Problem() string {
	for _, o := range runs {
		ended, unnamed := "the test command "+o.Ending()+" at the base", !o.Succeeded() && o.Report.Runner == ""
		switch {
		case o.TimedOut && !o.OutOfTime:
			return ended + "; raise --timeout if it needs longer"
		case o.OutOfTime || o.notStarted() || o.Missing != "" || unnamed && runs.Failures() == len(runs):
			return ended
		case unnamed:
			return fmt.Sprintf("the test command failed %d of %d times at the base, "+
				"and without per-test results the flaky part cannot be set aside", runs.Failures(), len(runs))
		case !o.Succeeded() && (!Expect(o.Tests(), false).Red() || o.Signal != "" || o.Stopped()):
			return ended + ", and no failing test accounts for that" + render.LastLine(o.Stderr)
		}
	}
	switch tests := runs.Tests(); {
	case tests == nil || len(tests.Passed) > 0:
		return ""
	case len(tests.Broken) > 0:
		return "no test passes at the base, which cannot load " + List(runs.Shown().explained(tests.Broken))
	case len(tests.Failed) > 0:
		return "no test passes at the base, so none could show a regression; a test of the bug itself belongs in --repro-cmd"
	}
	return "the test command ran no test that passes at the base; if its exit status alone should judge, pass --report none"
}

// Summary describes runs that have no problem.
func (runs Runs) Summary() string {
	tests := runs.Tests()
	if tests == nil {
		return "the test command passed at the base"
	}
	text := []string{render.Count(len(tests.Passed), "test") + " passed at the base"}
	for _, group := range []struct {
		names []string
		what  string
	}{{tests.Failed, "failed there"}, {runs.Shown().explained(tests.Broken), "did not load"}, {tests.Flaky, "flaked"}} {
		if len(group.names) > 0 {
			text = append(text, fmt.Sprintf("%d %s and cannot judge (%s)", len(group.names), group.what, List(group.names)))
		}
	}
	return strings.Join(text, "; ")
}
