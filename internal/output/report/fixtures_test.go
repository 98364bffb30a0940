package report

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/verdict"
)

// fileOf is a run whose base passes the tests a and b, and fails c and the reproduction's x and y.
func fileOf(candidates ...verdict.Candidate) *verdict.File {
	for i := range candidates {
		candidates[i].Index = i
	}
	return &verdict.File{
		Run: verdict.Run{
			Candidates: len(candidates), Baseline: verdict.BaselineOK, ReproVerdict: verdict.Reproduces, ReproValid: true,
			TestCmd: "pytest", BaselineRun: &verdict.Command{Status: verdict.Passed},
			BaselineTests: &verdict.Tests{Passed: []string{"a", "b"}, Failed: []string{"c"}},
			Reproductions: []verdict.Reproduction{{Name: "repro", Verdict: verdict.Reproduces, Tests: &verdict.Tests{Failed: []string{"x", "y"}}}},
		},
		Candidates: candidates,
		End:        &verdict.End{Duration: 3, Seconds: map[string]float64{"baseline": 1, "regression": 4}},
	}
}

func tested(id string, regression, reproduction verdict.Status) verdict.Candidate {
	return verdict.Candidate{
		ID: id, Apply: verdict.Apply{Status: verdict.ApplyOK}, EquivalenceKey: &id, ExecutionGroup: id,
		Duration: 1, Tests: &verdict.TestChanges{},
		Regression: regression, Reproduction: &reproduction, Reproductions: []verdict.ReproResult{{Name: "repro", Status: reproduction}},
		Diff: "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old\n+" + id + "\n",
	}
}

func fixing(id string) verdict.Candidate { return tested(id, verdict.Passed, verdict.Passed) }

func breaking(id string, tests ...string) verdict.Candidate {
	c := tested(id, verdict.Failed, verdict.NotEvaluated)
	c.Tests.RegressedCount = len(tests)
	for _, test := range tests {
		c.Tests.Regressed = append(c.Tests.Regressed, verdict.Regressed{Test: test, Now: "failed"})
	}
	return c
}

// pool is a run of many candidates with long diffs and logs: a third fix the bug, and each of the rest breaks a test of its own.
func pool(size int) *verdict.File {
	body := strings.Repeat("+    value = compute(value)\n     return value\n", 40)
	log := &verdict.Command{Status: verdict.Failed, ExitCode: new(1), StdoutTail: strings.Repeat("E   AssertionError: 1 != 2\n", 100)}
	var candidates []verdict.Candidate
	for i := range size {
		c := fixing(fmt.Sprint("sample-", i))
		if i%3 > 0 {
			c = breaking(c.ID, fmt.Sprint("tests/test_module.py::test_", i))
			c.Tails = &verdict.Tails{Regression: log}
		}
		c.Diff += body
		candidates = append(candidates, c)
	}
	return fileOf(candidates...)
}

// hostileFile has a marker followed by text in every place that can hold the user's words.
func hostileFile(text string) (_ *verdict.File, markers []string) {
	at := func(place string) string {
		markers = append(markers, "at-"+place+":")
		return "at-" + place + ":" + text
	}
	winner, loser, refused := fixing(at("winner")), breaking(at("loser"), at("test")), fixing("refused")
	winner.Diff += "+" + at("diff")
	winner.Apply.Repairs = []verdict.BlockNote{{Detail: at("repair")}}
	winner.Findings = []verdict.Finding{{Severity: verdict.SeverityAdvisory, Message: at("finding")}}
	winner.SetAside = []verdict.SetAside{{Path: at("path"), Reason: at("aside")}}
	loser.Reason = at("reason")
	loser.Tails = &verdict.Tails{Regression: &verdict.Command{Status: verdict.Failed, StdoutTail: at("stdout"), StderrTail: at("stderr")}}
	refused.Apply = verdict.Apply{Status: verdict.ApplyFailed, Reasons: []string{"first", at("refusal")}}
	winner.Reach = &verdict.Reach{Status: verdict.ReachStatus(text), Reason: at("reach"), Files: []verdict.FileReach{
		{Path: at("reached"), Status: verdict.ReachStatus(text), Reason: at("unreached"), LoadedFrom: at("copy")},
	}}
	partial, unjudged := fixing(at("partial")), tested("unjudged", verdict.Error, verdict.NotEvaluated)
	unjudged.Reason = at("cause")
	f := fileOf(winner, loser, refused, partial, unjudged)
	// The evidence, the dispute and the winner's red tests quote these.
	own := at("own")
	f.Run.RivalTests = []verdict.RivalTests{
		{Authors: []string{winner.ID}, Tests: []string{own}, Reproducing: []string{own}, Results: []verdict.RivalResult{
			{ExecutionGroup: winner.ID, Red: []string{at("red")}}, {ExecutionGroup: partial.ID, Failed: []string{own}},
		}},
		{Authors: []string{loser.ID}, Replaces: loser.Broken()},
	}
	f.Run.Receipt.Repo, f.Run.TestCmd, f.Run.BaselineDetail, f.Run.Warnings = at("repo"), at("command"), at("baseline"), []string{at("warning")}
	f.Run.Reproductions[0].Name = at("reproduction")
	f.End.Flaky, f.End.Seconds[at("stage")] = []string{at("flaky")}, 1
	return f, markers
}

// hostileBatch is hostileFile as an instance of a batch.
func hostileBatch(t *testing.T, text string) (_ *Report, markers []string) {
	file, markers := hostileFile(text)
	summary := &verdict.Summary{Strategy: verdict.Consensus, Unknown: []string{"at-unknown:" + text}, Instances: []verdict.Instance{
		{ID: "at-instance:" + text, Verdicts: "v.jsonl", Grading: &verdict.Grading{Warning: "at-grading:" + text}},
		{ID: "failed", Error: "at-error:" + text},
	}}
	return batchOf(t, summary, verdict.Consensus, map[string]*verdict.File{"v.jsonl": file}), append(markers, "at-unknown:", "at-instance:", "at-grading:", "at-error:")
}

func runOf(t *testing.T, file *verdict.File) *Report {
	t.Helper()
	return runBy(t, file, verdict.Ladder)
}

func runBy(t *testing.T, file *verdict.File, strategy verdict.Strategy) *Report {
	t.Helper()
	r, err := OfRun(file, strategy, "")
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func batchOf(t *testing.T, summary *verdict.Summary, strategy verdict.Strategy, files map[string]*verdict.File) *Report {
	t.Helper()
	dir := t.TempDir()
	for name, file := range files {
		testkit.WriteFiles(t, dir, map[string]string{name: written(t, file.Write)})
	}
	r, err := OfBatch(dir, summary, strategy)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := json.Marshal(r); err != nil {
		t.Fatal(err)
	}
	return r
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.1500s", part, text)
		}
	}
}

// signsOf spells out a matrix: its rows' names, the base's column and each candidate's.
func signsOf(m *Matrix) map[Text]string {
	signs := map[Text]string{}
	for _, row := range m.Rows.Items {
		signs["rows"] += string(row.Name) + ","
		signs["base"] += row.Base.Sign()
		for i, cell := range row.Cells {
			signs[m.Columns.Items[i].ID] += cell.Sign()
		}
	}
	return signs
}

func wantInBoth(t *testing.T, r *Report, parts ...string) {
	t.Helper()
	wantIn(t, html.UnescapeString(written(t, r.WriteHTML)), parts...)
	wantIn(t, written(t, r.WriteMarkdown), parts...)
}
