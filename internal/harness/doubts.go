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

// A Leap is something that the harness takes on trust.
type Leap struct {
	Why  string
	Test string // a listed one that does not count as failed, or "" for the whole run
}

// leaps are the ways in which this log may have fooled the harness into a pass.
func (e *evidence) leaps() (leaps []Leap) {
	failures := map[string]bool{}
	for _, name := range e.lists.Failures() {
		failures[name] = true
	}
	add := func(holds bool, why string) {
		if holds {
			leaps = append(leaps, Leap{Why: why})
		}
	}
	addTests := func(why string, names []string, holds func(name string) bool) {
		for _, name := range names {
			if !failures[name] && holds(name) {
				leaps = append(leaps, Leap{why, name})
			}
		}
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
	addTests(staysExpected, e.PassToPass, is(xfailed))
	addTests("a skipped test counts as passed", listed, is(skipped))
	if e.EvalType != "fail_only" { // there, passing tests are never named
		addTests("a test that did not run is forgiven", listed, is(absent))
	}
	add(len(e.FailToPass)+len(e.Expected) == 0, "FAIL_TO_PASS is empty, so a patch that changes nothing resolves the instance")
	add(e.outside && len(e.order) > 0, "the results were printed outside the tests' output")
	add(e.unexplainedExit, "the test command failed though no test did")
	add(printedTwice(e.log, startMarker) || printedTwice(e.log, endMarker) || printedTwice(e.log, statusMarker),
		"one of the harness's markers is printed twice")
	return leaps
}

// staysExpected is no doubt by itself: PASS_TO_PASS lists the tests that are expected to fail at the base too.
const staysExpected = "an expected failure counts as passed"

// Describe gives a sentence for each kind among some leaps.
func Describe(leaps []Leap) (sentences []string) {
	for len(leaps) > 0 {
		first, alike := leaps[0], 1
		for alike < len(leaps) && leaps[alike].Why == first.Why {
			alike++
		}
		sentence := strings.TrimSuffix(first.Why+": "+first.Test, ": ")
		if alike > 1 {
			sentence += fmt.Sprintf(" and %d more", alike-1)
		}
		sentences, leaps = append(sentences, sentence), leaps[alike:]
	}
	return sentences
}

// doubts are the reasons to distrust the label, as far as one log can give them.
func (e *evidence) doubts(leaps []Leap) []string {
	if e.lists.Resolved() {
		return Describe(slices.DeleteFunc(slices.Clone(leaps), func(l Leap) bool { return l.Why == staysExpected }))
	}
	var namesakes []Leap
	for _, name := range e.lists.Failures() {
		if !e.passing[name] {
			return nil
		}
		namesakes = append(namesakes, Leap{"each test that counts as failed also passes under the same name", name})
	}
	return Describe(namesakes)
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
