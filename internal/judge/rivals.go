package judge

import (
	"slices"

	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/verdict"
)

// OwnTests picks from an author's run with its own test files the passing tests that those files add or change.
// broken are the old tests that the author fails without them.
func (e Expectation) OwnTests(o *Observation, rewritten *Rewritten, broken []string) []string {
	if o.Report.Runner == "" {
		return o.passing([]string{verdict.WholeCommand})
	}
	return slices.DeleteFunc(o.Named(runner.Passed), func(name string) bool {
		old := e.Tests != nil && (e.passed(name) || e.failed[name])
		return e.flaky[name] || old && !slices.Contains(broken, name) && !rewritten.names(name)
	})
}

// NewlyRed lists what fails or does not load in an author's run with its own test files, and was not so at the base.
func (e Expectation) NewlyRed(o *Observation) []string {
	if e.Tests == nil || o.Report.Runner == "" {
		return o.NotPassing([]string{verdict.WholeCommand})
	}
	return slices.DeleteFunc(slices.Concat(o.Named(runner.Failed), o.Report.Broken), func(name string) bool {
		return e.failed[name] || e.flaky[name] || slices.Contains(e.Tests.Broken, name)
	})
}

// Replaced picks those of an author's broken tests that its own test files remove, or turn into reproductions.
func (e Expectation) Replaced(o *Observation, broken, reproducing []string) []string {
	unstarted := setOf(e.Unstarted(o))
	return slices.DeleteFunc(slices.Clone(broken), func(name string) bool {
		removed := len(reproducing) > 0 && o.Report.Runner != "" && !o.Report.Cut && o.fateOf(name) == NowMissing && !unstarted[name]
		if name == verdict.WholeCommand { // such as a linter or a coverage floor, which no test's name stands for
			removed = removed && o.Succeeded()
		}
		return !removed && !slices.Contains(reproducing, name)
	})
}

// passing is Among(tests, NowPassed) for lists that may hold verdict.WholeCommand.
func (o *Observation) passing(tests []string) []string {
	if slices.Contains(tests, verdict.WholeCommand) && o.Succeeded() {
		return tests
	}
	return o.Among(tests, NowPassed)
}

// NotPassing lists those of a set's tests that a run does not show to pass.
func (o *Observation) NotPassing(tests []string) []string {
	passed := setOf(o.passing(tests))
	return slices.DeleteFunc(slices.Clone(tests), func(name string) bool { return passed[name] })
}

// AgainstRival judges a run of a set's tests on a change. private holds the set's lines that use names which only
// its author has. A file that does not build or load with a change that passed for the suite needs such names too.
func AgainstRival(o *Observation, tests []string, private *Rewritten) (result verdict.RivalResult) {
	shared := private.usedByHelper(tests)
	// Some runners end at a test that throws, and never name it.
	crashed := o.Report.Cut && private.empty() && len(o.Report.Broken) == 0 && len(o.Report.Tests) > 0 && !o.OutOfTime
	for _, name := range o.NotPassing(tests) {
		ran := o.fateOf(name) == NowFailed || crashed || o.TimedOut || o.OverMemory || name == verdict.WholeCommand
		if ran && !shared && !private.names(name) {
			result.Failed = append(result.Failed, name)
		} else {
			result.Excused = append(result.Excused, name)
		}
	}
	return result
}
