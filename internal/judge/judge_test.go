package judge

import (
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/verdict"
)

// ran reads words such as "+a" (passed), "-b" (failed), "~c" (skipped), "^d" (passed unexpectedly), "!e=why" (broken),
// "?f=why" (not built), "exit1", "cut", "timeout", "junit" and "plain", for a command without per-test results.
func ran(text string) *Observation {
	o := &Observation{Report: runner.Report{Runner: "some", Tests: map[string]runner.Outcome{}}}
	o.Report.Errors, o.Report.Unbuilt = map[string]string{}, map[string]bool{}
	outcomes := map[byte]runner.Outcome{'+': runner.Passed, '-': runner.Failed, '~': runner.Skipped, '^': runner.XPassed}
	for word := range strings.FieldsSeq(text) {
		switch outcome := outcomes[word[0]]; {
		case outcome != runner.Unknown:
			o.Report.Tests[word[1:]] = outcome
		case word[0] == '!' || word[0] == '?':
			name, why, _ := strings.Cut(word[1:], "=")
			o.Report.Broken = append(o.Report.Broken, name)
			o.Report.Errors[name], o.Report.Unbuilt[name] = why, word[0] == '?'
		case word == "exit1":
			o.ExitCode = 1
		case word == "junit":
			o.Report.Runner = word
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
		{"+a ~b", "+a ^b", ""},
		{"+a ~b", "-a ^b exit1", "it breaks a (failed)"},
		{"+t[a] +t[b]", "+t[a] +t[c]", ""},
		{"+p::TestT/a +x.test.ts::a", "+p::TestT/b +x.test.ts::b", ""},
		{"+t[a] +t[b]", "+t[a] +u[b]", "it breaks t[b] (missing)"},
		{"+t[a] +t[b]", "+t[a] ~t[c]", "it breaks t[b] (missing)"},
		{"+t[a] -t[b] exit1", "+t[c]", "it breaks t[a] (missing)"},
		{"+t[a] -b exit1", "-t[c] -b exit1", "it breaks t[c] (failed), t[a] (missing)"},
		{"+f.py::a", "+f.py::b", "it breaks f.py::a (missing)"},
		{"+a +b", "?p=why exit1", "it does not build: p: why"},
		{"+a +b", "!f=why exit1", "it breaks f: why"},
		{"-a +a<#2> junit", "+a junit", ""},
		{"+a +a<#2> junit", "+a junit", "it breaks a<#2> (missing)"},
		{"-a +a<#2> junit", "-a -a<#2> junit", "it breaks a<#2> (failed)"},
		{"plain", "plain", ""},
		{"plain", "plain exit1", "the command exited 1"},
	} {
		if got := expectationOf(c.base).Compare(ran(c.after)); got.Reason() != c.want || got.Failed() != (c.want != "") {
			t.Errorf("%q, then %q: %q, want %q", c.base, c.after, got.Reason(), c.want)
		}
	}
}

func TestReplayed(t *testing.T) {
	for _, c := range []struct{ after, control, want string }{
		{"+a::1 +a::2", "", ""},
		{"+a::1", "", "it breaks a::2 (missing)"},
		{"+a::1 +a::2", "+b::1", "it breaks b::1 (missing)"},
		{"+a::1 +a::2", "exit1", "it breaks b::1 (missing)"},
	} {
		o := ran(c.after)
		if got := expectationOf("+a::1 +a::2 +b::1").Replayed(o, ran(c.control)).Compare(o).Reason(); got != c.want {
			t.Errorf("%+v: %q", c, got)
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
		"!f=why exit1":      "cannot load f: why",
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
		{"+a", "!file=numpy exit1", "", verdict.ReproUnrunnable, ""},
		{"+a", "-t[old] exit1", "+t[new]", verdict.Reproduces, verdict.Passed},
		{"+a", "+t[a] -t[b] exit1", "+t[a]", verdict.Reproduces, verdict.Failed},
		{"+a", "+a", "", verdict.DoesNotReproduce, ""},
	} {
		var r Reproduction
		var status verdict.Status
		r.Classify(ran(c.base), func(name string) bool { return name == "file" }, func(why string) string { return why })
		if r.Verdict == verdict.Reproduces {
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
