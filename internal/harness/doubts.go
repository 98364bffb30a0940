package harness

import (
	"fmt"
	"slices"
	"strings"
)

// evidence is all that a label was made from.
type evidence struct {
	Spec
	*results
	log             string
	outside         bool // the results come from the whole log
	unexplainedExit bool // the test command failed, and no result is a failure
	statusOf        func(name string) string
	lists           *Status
}

// doubts are the ways in which this log may have fooled the harness.
func (e *evidence) doubts() (doubts []string) {
	add := func(holds bool, doubt string) {
		if holds {
			doubts = append(doubts, doubt)
		}
	}
	addTests := func(doubt string, names []string, holds func(name string) bool) {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !holds(name) })
		if len(names) > 1 {
			names[0] += fmt.Sprintf(" and %d more", len(names)-1)
		}
		if len(names) > 0 {
			doubts = append(doubts, doubt+": "+names[0])
		}
	}
	if !e.lists.Resolved() {
		failures := slices.Concat(e.lists.FailToPass.Failure, e.lists.PassToPass.Failure)
		if !slices.ContainsFunc(failures, func(name string) bool { return !e.passing[name] }) {
			addTests("each test that counts as failed also passes under the same name", failures, func(string) bool { return true })
		}
		return doubts
	}
	listed := slices.Concat(e.FailToPass, e.PassToPass)
	is := func(status string) func(string) bool {
		return func(name string) bool { return e.statusOf(name) == status }
	}
	addTests("the log also shows a failure of", listed, func(name string) bool { return e.failing[name] })
	addTests("a status that the harness does not know left uncounted", listed, func(name string) bool {
		return !is(absent)(name) && !slices.Contains(pytestStatuses, e.statusOf(name))
	})
	addTests("an expected failure counts as a fix", e.FailToPass, is(xfailed))
	addTests("a skipped test counts as passed", listed, is(skipped))
	if e.EvalType != "fail_only" { // there, passing tests are never named
		addTests("a test that did not run is forgiven", listed, is(absent))
	}
	add(len(e.FailToPass)+len(e.Expected) == 0, "FAIL_TO_PASS is empty, so a patch that changes nothing resolves the instance")
	add(e.outside && len(e.order) > 0, "the results were printed outside the tests' output")
	add(e.unexplainedExit, "the test command failed though no test did")
	add(printedTwice(e.log, startMarker) || printedTwice(e.log, endMarker) || printedTwice(e.log, statusMarker),
		"one of the harness's markers is printed twice")
	return doubts
}

// doubtsOfFailure are the signs that an unresolved patch is not to blame.
func doubtsOfFailure(s Spec, log string) (doubts []string) {
	tests := after(log, startMarker)
	if !strings.Contains(log, endMarker) {
		doubts = append(doubts, "the log is cut off")
	}
	if symptom := Symptom(tests); isEnvironmental(symptom) {
		doubts = append(doubts, "the tests' output shows a fault of the environment: "+strings.ReplaceAll(symptom, "_", " "))
	}
	if strings.Contains(tests, "\x1b[") {
		// No escape may be left, or this would not end.
		if plain := strings.ReplaceAll(withoutEscapes(log), "\x1b", ""); Grade(s, plain).Resolved() {
			doubts = append(doubts, "without its colours the log would resolve the instance")
		}
	}
	return doubts
}

// printedTwice does not count the trace of an echo, which is followed by the marker itself.
func printedTwice(log, marker string) bool {
	return strings.Count(log, marker)-strings.Count(log, "echo '"+marker) > 1
}
