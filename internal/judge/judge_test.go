package judge

import (
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/verdict"
)

// ran reads words such as "+a" (passed), "-b" (failed), "~c" (skipped), "!d" (broken), "exit1", "cut", "timeout"
// and "plain", for a command without per-test results.
func ran(text string) *Observation {
	o := &Observation{Report: runner.Report{Runner: "some", Tests: map[string]runner.Outcome{}}}
	for word := range strings.FieldsSeq(text) {
		switch outcome := map[byte]runner.Outcome{'+': runner.Passed, '-': runner.Failed, '~': runner.Skipped}[word[0]]; {
		case outcome != runner.Unknown:
			o.Report.Tests[word[1:]] = outcome
		case word[0] == '!':
			o.Report.Broken = append(o.Report.Broken, word[1:])
		case word == "exit1":
			o.ExitCode = 1
		case word == "plain":
			o.Report.Runner = ""
		default:
			o.Report.Cut, o.TimedOut = word == "cut", word == "timeout"
		}
	}
	return o
}

func runsOf(text string) (runs Runs) {
	for part := range strings.SplitSeq(text, "|") {
		runs = append(runs, ran(part))
	}
	return runs
}

func expectationOf(text string) Expectation {
	runs := runsOf(text)
	return Expect(runs.Tests(), runs.Failures() == 0)
}

func TestCompare(t *testing.T) {
	for _, c := range []struct{ base, after, want string }{
		{"+a +b", "+a +b +new", ""},
		{"+a +b +c", "~b -c !file exit1", "it breaks file (broken), c (failed), b (skipped) and 1 more"},
		{"+a +b", "+a", "it breaks b (missing)"},
		{"+a -b exit1", "+a -b exit1", ""},
		{"+a -b exit1", "+a +b", ""},
		{"+a +b|+a -b exit1", "+a -b exit1", ""},
		{"+a", "+a exit1", "the command exited 1 though no test failed"},
		{"+a -b", "+a -b exit1", "the command exited 1, and 0 at the base"},
		{"+a", "+a cut", "the test runner did not reach its end"},
		{"+a cut", "+a cut", ""},
		{"+a", "+a -new exit1", "tests that did not run at the base now fail: new"},
		{"+a", "+a timeout", "the command did not finish in 0s"},
		{"plain", "plain", ""},
		{"plain", "plain exit1", "the command exited 1"},
	} {
		if got := expectationOf(c.base).Compare(ran(c.after)); got.Reason() != c.want || got.Failed() != (c.want != "") {
			t.Errorf("%q, then %q: %q, want %q", c.base, c.after, got.Reason(), c.want)
		}
	}
}

func TestProblem(t *testing.T) {
	for base, want := range map[string]string{
		"+a": "", "+a -b exit1": "", "plain": "",
		"plain exit1":       "exited 1 at the base",
		"plain|plain exit1": "failed 1 of 2 times",
		"+a exit1":          "no failing test accounts",
		"-a exit1":          "no test passes",
		"~a":                "ran no test",
		"+a timeout":        "raise --timeout",
	} {
		if got := runsOf(base).Problem(); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q: %q, want %q", base, got, want)
		}
	}
}

func TestBetterThan(t *testing.T) {
	for _, c := range []struct {
		ours, theirs string
		want         bool
	}{
		{"+a +b", "+a -b exit1", true}, {"+a -b exit1", "+a -b exit1", false},
		{"-a +b +c exit1", "+a -b -c exit1", false}, {"plain", "plain exit1", true},
	} {
		if got := runsOf(c.ours).BetterThan(runsOf(c.theirs)); got != c.want {
			t.Errorf("%q against %q: %t", c.ours, c.theirs, got)
		}
	}
}

func TestReproduction(t *testing.T) {
	for _, c := range []struct {
		without, base, after string
		verdict              verdict.ReproVerdict
		status               verdict.Status
	}{
		{"+a", "+a -bug exit1", "+a +bug", verdict.Reproduces, verdict.Passed},
		{"+a", "+a -bug exit1", "+a ~bug", verdict.Reproduces, verdict.Failed},
		{"+a", "+a -bug exit1", "-a +bug exit1", verdict.Reproduces, verdict.Failed},
		{"-old", "-old -bug exit1", "-old +bug exit1", verdict.Reproduces, verdict.Passed},
		{"-old", "-old exit1", "-old exit1", verdict.Reproduces, verdict.Failed},
		{"+a", "!file exit1", "+bug", verdict.Reproduces, verdict.Passed},
		{"+a", "!file exit1", "", verdict.Reproduces, verdict.Failed},
		{"+a", "plain exit1", "plain timeout", verdict.Reproduces, verdict.Timeout},
		{"+a", "!absent exit1", "", verdict.ReproUnrunnable, ""},
		{"+a", "+a", "", verdict.DoesNotReproduce, ""},
	} {
		var r Reproduction
		var status verdict.Status
		if r.Classify(ran(c.base), func(name string) bool { return name == "file" }); r.Verdict == verdict.Reproduces {
			if r.Tests != nil {
				r.Excuse(expectationOf(c.without), Expectation{}, &Rewritten{})
			}
			status = r.Judge(ran(c.after), Expectation{}, false).Status
		}
		if r.Verdict != c.verdict || status != c.status {
			t.Errorf("%+v: %s, %s", c, r.Verdict, status)
		}
	}
}
