package swebench_test

import (
	"testing"

	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/runner"
)

func TestHeardResultsAreGradedAsTheirLogWouldBe(t *testing.T) {
	type tests = map[string]runner.Outcome
	pytest := runner.Report{Runner: "pytest", Unexpected: map[string]bool{"t.py::xpasses": true}, Verbatim: tests{
		"t.py::passes": runner.Passed, "t.py::fails": runner.Failed, "t.py::skips": runner.Skipped, "t.py::xfails": runner.XFailed,
		"t.py::xpasses": runner.Passed, "t.py::cut[a b]": runner.Passed, "t.py::mixed[a b]": runner.Passed, "t.py::mixed[a c]": runner.Failed,
		"t.py::path[<root>/t.py]": runner.Passed, "t.py::click[MouseButton.LEFT]": runner.Passed,
	}}
	unittest := runner.Report{Runner: "unittest", Titles: map[string]string{"app.Case.test_it": "It stays 'it'"}, Verbatim: tests{
		"app.Case.test_it": runner.Passed, "app.Other.test_it": runner.Skipped, "app.Case.test_known": runner.XFailed,
	}}
	others := runner.Report{Runner: "go", Verbatim: tests{
		"m/a::TestTwice": runner.Skipped, "m/b::TestTwice": runner.Passed, "m/b::TestGo/sub": runner.Passed, "lib::later": runner.Skipped,
		"org.x.CalcTest::testTwo": runner.Passed, "test/c.test.js::add > sums": runner.Passed,
	}}
	for _, c := range []struct {
		report runner.Report
		parser string
		want   map[string]string // as FAIL_TO_PASS, as PASS_TO_PASS, and under fail_only
	}{
		{pytest, "", map[string]string{
			"t.py::passes": "+++", "t.py::xfails": "+++", "t.py::fails": "---", "t.py::skips": "-++", "t.py::absent": "--+",
			"t.py::cut[a": "+++", "t.py::mixed[a": "---", "passes": "+++", "[100%]": "+++", "t.py::path[/t.py]": "+++",
		}},
		{pytest, "parse_log_pytest", map[string]string{"t.py::skips": "--+", "t.py::xpasses": "--+", "t.py::cut[a": "+++", "[100%]": "+++"}},
		{pytest, "parse_log_pylint", map[string]string{"t.py::path[/t.py]": "+++"}},
		{pytest, "parse_log_matplotlib", map[string]string{"t.py::click[1]": "+++"}},
		{pytest, "parse_log_sympy", map[string]string{"passes": "+++", "skips": "--+"}},
		{unittest, "parse_log_django", map[string]string{
			"test_it (app.Case)": "+++", "test_it (app.Case.test_it)": "+++", "It stays 'it'": "+++", "test_known (app.Case)": "--+",
		}},
		{others, "parse_log_cargo", map[string]string{"later": "--+"}},
		{others, "", map[string]string{
			"TestTwice": "+++", "TestGo/sub": "+++", "org.x.CalcTest#testTwo": "+++", "org.x.CalcTest > testTwo": "+++",
			"testTwo(org.x.CalcTest)": "+++", "sums": "+++", "add > sums": "+++", "test/c.test.js > add > sums": "+++",
		}},
	} {
		for name, want := range c.want {
			got, list := "", []string{name}
			for _, answers := range []swebench.Answers{{FailToPass: list}, {PassToPass: list}, {FailToPass: list, EvalType: "fail_only"}} {
				answers.LogParser = c.parser
				got += map[bool]string{true: "+", false: "-"}[answers.Grade(c.report, 0).Resolved()]
			}
			if got != want {
				t.Errorf("%s, %s: got %s, want %s", c.parser, name, got, want)
			}
		}
	}
}

func TestOnlyAFailedTestOrAnUnloadableFileExplainsAFailingStatus(t *testing.T) {
	answers := swebench.Answers{FailToPass: []string{"TestAdd"}}
	report := runner.Report{Runner: "go", Verbatim: map[string]runner.Outcome{"m/b::TestAdd": runner.Passed}, Broken: []string{"m/a"}}
	if !answers.Grade(report, 1).Resolved() {
		t.Error("a file that does not load is an error to the harness, which accounts for the status")
	}
	report.Unbuilt = map[string]bool{"m/a": true}
	if got := answers.Grade(report, 1); got.Result == nil || got.Resolved() {
		t.Errorf("a broken build must be completed and unresolved: %+v", got)
	}
}
