package harness

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestRules(t *testing.T) {
	log := marked("PASSED passes\nFAILED fails - why\nERROR errs\nSKIPPED skips\nXFAIL xfails\nPASSED cut[ab]\nPASSED mixed[ab]\nFAILED mixed[ac]")
	for name, want := range map[string]string{ // as FAIL_TO_PASS and as PASS_TO_PASS, under each type below
		"passes": "++ ++ ++ ++", "fails": "-- -- -- --", "errs": "-- ++ -- --", "skips": "-+ ++ ++ -+", "xfails": "++ ++ ++ --",
		"absent": "-- ++ -- -+", "cut[a": "++ ++ -- -+", "mixed[a": "-- ++ -- -+",
	} {
		got := ""
		for _, evalType := range []string{"pass_and_fail", "fail_only", Rebench, Live} {
			for _, s := range []Spec{{FailToPass: []string{name}}, {PassToPass: []string{name}}} {
				s.LogParser, s.EvalType = "parse_log_pytest", evalType
				got += map[bool]string{true: "+", false: "-"}[Grade(s, log).Resolved()]
			}
			got += " "
		}
		if strings.TrimSpace(got) != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestExactStatuses(t *testing.T) {
	s := Spec{LogParser: "parse_log_pytest_r2e", EvalType: Exact, Expected: map[string]string{"C.a": passed, "b": failed}}
	for summary, want := range map[string]bool{
		"\x1b[32mPASSED\x1b[0m t.py::C::a\nFAILED t.py::b - why": true,
		"PASSED t.py::C::a\nPASSED t.py::b":                      false,
		"PASSED t.py::C::a":                                      false,
		"PASSED t.py::C::a\nFAILED t.py::b\nPASSED t.py::c":      false,
	} {
		if got := Grade(s, marked("= short test summary info =\n"+summary)).Resolved(); got != want {
			t.Errorf("%q: got %t", summary, got)
		}
	}
}

// describe gives the label, then the reason or the doubts.
func describe(r Report) string {
	label := map[bool]string{true: "resolved", false: "unresolved"}[r.Resolved()]
	switch {
	case r.Infra:
		return "no label: " + r.Reason
	case r.Result == nil:
		return "no report: " + r.Reason
	}
	return strings.TrimSpace(label + ": " + r.Reason + " " + strings.Join(r.Result.Doubts, "; "))
}

func TestLabelsAndDoubts(t *testing.T) {
	const exit1 = statusMarker + ": 1\n"
	for _, c := range []struct{ parser, evalType, log, label, note string }{
		{"pytest", "", marked("PASSED a\nPASSED b\nFAILED other") + exit1, "resolved:", ""},
		{"pytest", "", marked("PASSED a\nPASSED b") + exit1, "unresolved:", "failed though no test did"},
		{"pytest", "", marked("FAILED a\nPASSED b\nPASSED a"), "resolved:", "also shows a failure of: a"},
		{"pytest", "", marked("PASSED a\nPASSED b\nFAILED a"), "unresolved:", "also passes under the same name: a"},
		{"pytest", "", marked("XFAIL a\nPASSED b"), "resolved:", "expected failure counts as a fix: a"},
		{"pytest", "", marked("PASSED a\nSKIPPED b"), "resolved:", "skipped test counts as passed: b"},
		{"pytest", "", marked("ERROR: a\nPASSED b"), "resolved:", "left uncounted: a"},
		{"pytest", "", marked("") + "PASSED a\nPASSED b", "resolved:", "outside the tests' output"},
		{"pytest", "", marked("PASSED a\nPASSED b\n" + endMarker + "\nFAILED a"), "resolved:", "printed twice"},
		{"pytest", "", marked("\x1b[32mPASSED\x1b[0m a\n\x1b[32mPASSED\x1b[0m b"), "unresolved:", "without its colours"},
		{"pytest", "", marked("FAILED a\nPASSED b\nCould not resolve host"), "unresolved:", "network unreachable"},
		{"pytest", "", startMarker + "\nPASSED a\nPASSED b\n", "unresolved:", "cut off"},
		{"pytest", "", startMarker + "\nPASSED a" + TimeoutNote(time.Minute), "no report:", "timed out"},
		{"pytest", "", marked("ModuleNotFoundError"), "unresolved:", "no test ran"},
		{"pytest", "", marked("Killed"), "no label:", "out of memory"},
		{"django", "", marked("a ... noise\nok\nb ... ok\nFAIL: a"), "unresolved:", "also passes"},
		{"django", "", marked("a ... ok\nERROR:"), "no label:", "parser fails"},
		{"sympy", "", marked("x F"), "unresolved:", "no test ran"},
		{"marked", "fail_only", marked("3 specs, 0 failures"), "resolved:", ""},
		{"marked", "fail_only", marked("3 specs, 0 failures") + exit1, "resolved:", "failed though no test did"},
		{"marked", "fail_only", marked("0 specs, 0 failures"), "unresolved:", "no test ran"},
		{"pytest", Live, marked("PASSED a"), "resolved:", "did not run is forgiven: b"},
		{"other", "", marked("PASSED a"), "no label:", `no reader for the log_parser "other"`},
		{"pytest", "other", marked("PASSED a"), "no label:", `eval_type "other"`},
	} {
		got := describe(Grade(Spec{LogParser: c.parser, EvalType: c.evalType, FailToPass: []string{"a"}, PassToPass: []string{"b"}}, c.log))
		if !strings.HasPrefix(got, c.label) || !strings.Contains(got, c.note) || c.note == "" && got != c.label {
			t.Errorf("%q: got %q, want %s %s", c.log, got, c.label, c.note)
		}
	}
}

func TestScriptRecordsTheStatusOfTheTests(t *testing.T) {
	for tests, want := range map[string]string{"echo PASSED a | cat": "resolved:", "(echo PASSED a; exit 3) | cat": "unresolved: the test command failed though no test did"} {
		s := Spec{LogParser: "parse_log_pytest", FailToPass: []string{"a"}, EvalScript: Compose([]string{"#!/bin/bash", "false"}, tests)}
		log, err := exec.Command("bash", "-c", Script(s)).CombinedOutput()
		if got := describe(Grade(s, string(log))); err != nil || got != want || TestCommand(s) != tests {
			t.Errorf("%s: got %q and the command %q (%v) from\n%s", tests, got, TestCommand(s), err, log)
		}
	}
}

func TestTotals(t *testing.T) {
	s := Spec{LogParser: "parse_log_pytest", FailToPass: []string{"a"}}
	var totals Totals
	for id, log := range map[string]string{
		"good": marked("PASSED a"), "killed": marked("Killed"), "import": marked("ERROR t.py\nModuleNotFoundError"), "slow": TimeoutNote(time.Minute),
	} {
		totals.Add(id, Grade(s, log).Outcome)
	}
	totals.Add("empty", Outcome{Empty: true})
	document := totals.Document([]string{"good", "killed", "import", "slow", "empty", "other"})
	for key, want := range map[string]any{
		"total_instances": 6, "submitted_instances": 5, "completed_instances": 3, "resolved_ids": []string{"good"},
		"unresolved_ids": []string{"import", "killed"}, "error_ids": []string{"slow"}, "empty_patch_ids": []string{"empty"},
		"infra_failure_ids": []string{"killed"}, "ambiguous_failure_ids": []string{"import", "slow"}, "incomplete_ids": []string{"other"},
		"failure_reasons": map[string]string{"killed": "out_of_memory", "import": "missing_module", "slow": "tests_timed_out"},
	} {
		if diff := cmp.Diff(want, document[key]); diff != "" {
			t.Errorf("%s: %s", key, diff)
		}
	}
}
