package report

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"weak"

	"github.com/google/go-cmp/cmp"

	"github.com/patchwinnow/winnow/verdict"
)

func TestAnswerIsHonest(t *testing.T) {
	unverified := func(f *verdict.File) { f.Run.Baseline = verdict.BaselineUnverified }
	for name, test := range map[string]struct {
		candidate verdict.Candidate
		change    func(*verdict.File)
		level     Level
		says      string
	}{
		"fixed":           {fixing("c"), nil, levelGood, "Winner: "},
		"unfixed":         {tested("c", verdict.Passed, verdict.Failed), nil, levelCaution, "does not pass the reproduction"},
		"no reproduction": {fixing("c"), func(f *verdict.File) { f.Run.ReproValid = false }, levelCaution, "not shown to fix the bug"},
		"all fail":        {breaking("c", "a"), nil, levelBad, "Nothing passed"},
		"none ran":        {tested("c", verdict.Error, verdict.NotEvaluated), nil, levelBad, "No winner"},
		"unverified":      {fixing("c"), unverified, levelBad, "The baseline is unverified"},
		"blind":           {fixing("c"), func(f *verdict.File) { unverified(f); f.Run.Canary = verdict.CanaryBlind }, levelBad, "The run is blind"},
		"no tests":        {fixing("c"), func(f *verdict.File) { unverified(f); f.Run.NoTests = true }, levelCaution, "Nothing was tested"},
		"stopped early":   {fixing("c"), func(f *verdict.File) { f.Run.UntilDecided = true }, levelGood, "the margin are not final"},
		"out of time":     {fixing("c"), func(f *verdict.File) { f.Candidates[0].BudgetTruncated = true }, levelGood, "time limit came before"},
	} {
		t.Run(name, func(t *testing.T) {
			file := fileOf(test.candidate)
			if test.change != nil {
				test.change(file)
			}
			r := runOf(t, file)
			if r.Run.Answer.Level != test.level {
				t.Errorf("level %s, want %s", r.Run.Answer.Level, test.level)
			}
			wantIn(t, written(t, r.WriteHTML), test.says)
			wantIn(t, written(t, r.WriteMarkdown), test.says)
		})
	}
	wantIn(t, written(t, runOf(t, fileOf(fixing("one"), fixing("two"))).WriteHTML), "a tie")
}

func TestMatrixSaysNoMoreThanTheVerdicts(t *testing.T) {
	cut, partial, gains, flakes := breaking("cut", "b"), breaking("partial", "b"), fixing("gains"), fixing("flakes")
	cut.Tests.RegressedCount, partial.Tests.Partial = 101, true
	gains.Tests.NewlyPassing, gains.Tests.NewlyPassingCount = []string{"c"}, 1
	flakes.Tests.Flaky, flakes.Tests.NewlyPassingCount = []string{"a"}, 101
	half, longList := tested("half", verdict.Passed, verdict.Failed), tested("long list", verdict.Passed, verdict.Failed)
	half.Reproductions[0].Fixed = []string{"x"}
	longList.Reproductions[0].Fixed = slices.Repeat([]string{"x"}, verdict.MaxListedTests)
	hangs, deferred := tested("hangs", verdict.Timeout, verdict.Timeout), tested("deferred", verdict.NotEvaluated, verdict.Failed)
	hangs.Tests, deferred.Tests = nil, nil

	m := runOf(t, fileOf(breaking("breaks", "a"), cut, partial, gains, flakes, half, longList, hangs, deferred,
		tested("skipped", verdict.NotEvaluated, verdict.NotEvaluated))).Run.Matrix
	got := signsOf(m)
	want := map[Text]string{
		"rows":      "repro,x,y,test command,a,b,c,",
		"base":      "✗✗✗✓✓✓✗",
		"gains":     "✓✓✓✓··✓",
		"flakes":    "✓✓✓✓≈·?",
		"half":      "✗✓○✓··○",
		"long list": "✗✓?✓··○",
		"breaks":    "–––✗✗·○",
		"cut":       "–––✗?✗○",
		"partial":   "–––✗?✗?",
		"hangs":     "T??T???",
		"deferred":  "✗○○––––",
	}
	if diff := cmp.Diff(want, got); diff != "" || m.Untested != 1 {
		t.Errorf("%d untested; %s", m.Untested, diff)
	}
}

func TestRedSuiteIsNotShownAsPassed(t *testing.T) {
	file := fileOf(fixing("c"))
	file.Run.BaselineRun.Status, file.Run.Reproductions = verdict.Failed, nil
	if row := runOf(t, file).Run.Matrix.Rows.Items[0]; row.Base != cellFailed || row.Cells[0] != cellHeld {
		t.Errorf("got %+v", row)
	}
}

func TestDuplicateShowsTheOutputOfTheRunItShares(t *testing.T) {
	first, second := breaking("first", "a"), breaking("second", "a")
	first.ExecutedAs, second.ExecutedAs = "first", "first"
	first.Tails = &verdict.Tails{Regression: &verdict.Command{StdoutTail: "\x1b[1;31mboom\x1b(B\x1b[m \x1b]8;;file:///x\x1b\\link\x1b]8;;\x07\x1b[?25l\n"}}
	got := runOf(t, fileOf(fixing("c"), first, second)).Run.Others[0].Candidates.Items[1]
	if got.ExecutedAs != "first" || len(got.Outputs) != 1 || got.Outputs[0].Stdout.Text != "boom link\n" {
		t.Errorf("got %+v", got)
	}
}

func TestExcerptsShareAnAllowance(t *testing.T) {
	b := builder{limits: limits{diffBytes: 7, logBytes: 7, textBytes: 19}}
	got := []*Excerpt{b.head(""), b.head("ab\ncd\nef\n"), b.tail("ab\ncd\nef\n"), b.head("ééééé"), b.tail("late")}
	want := []*Excerpt{nil, {"ab\ncd\n", 3}, {"cd\nef\n", 3}, {"ééé", 4}, {"", 4}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDiffColoursFollowHunks(t *testing.T) {
	want := []stretch{
		{"header", "diff --git a/q.sql b/q.sql\n--- a/q.sql\n+++ b/q.sql\n"}, {"hunk", "@@ -1,3 +1,2 @@\n"},
		{"removed", "--- a comment\n-x\n"}, {"added", "+++ y\n"}, {"context", " z\n"}, {"header", "diff --git a/b b/b\n--- a/b\n"},
	}
	var diff strings.Builder
	for _, s := range want {
		diff.WriteString(s.Text)
	}
	if diff := cmp.Diff(want, stretches(diff.String())); diff != "" {
		t.Error(diff)
	}
}

func TestLargeRunIsBoundedAndCounted(t *testing.T) {
	r := runOf(t, pool(10_000))
	counted, m := r.Run.Clusters.Total(), r.Run.Matrix
	for _, group := range r.Run.Others {
		counted += group.Candidates.Total()
	}
	inMatrix := m.Columns.Total()
	for _, column := range m.Columns.Items {
		inMatrix += column.More
	}
	if counted != 10_000 || inMatrix != 10_000 || m.Rows.Total() != 4+6666 {
		t.Errorf("%d candidates are listed or counted, %d in the matrix, which has %d rows", counted, inMatrix, m.Rows.Total())
	}
	page := written(t, r.WriteHTML)
	wantIn(t, page, "3284 more left out", "6566 more left out", "Tests left out: 6520")
	if len(page) > 2<<20 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestLargeBatchIsBoundedAndCounted(t *testing.T) {
	summary := &verdict.Summary{Strategy: verdict.Ladder}
	for i := range 500 {
		summary.Instances = append(summary.Instances, verdict.Instance{ID: fmt.Sprint("bug-", i), Verdicts: "v.jsonl"})
	}
	r := batchOf(t, summary, verdict.Ladder, map[string]*verdict.File{"v.jsonl": pool(40)})
	page, markdown := written(t, r.WriteHTML), written(t, r.WriteMarkdown)
	if len(page) > 20<<20 || len(markdown) > 1<<20 {
		t.Errorf("the page has %d bytes, and the Markdown %d", len(page), len(markdown))
	}
	wantIn(t, page, `id="instance-499"`, "20,000")
	shown := strings.Count(markdown, "<code>bug-")
	wantIn(t, markdown, "| `bug-499` |", fmt.Sprintf("</details>\n\n**Cut short to fit 1 MiB: %d more", 500-shown))
}

func TestReportLetsGoOfTheVerdicts(t *testing.T) {
	file := pool(6)
	candidates := weak.Make(&file.Candidates[0])
	r := runOf(t, file)
	runtime.GC()
	if candidates.Value() != nil {
		t.Error("a batch would hold every verdict file in memory")
	}
	runtime.KeepAlive(r)
}

func TestBatch(t *testing.T) {
	// The ladder picks the first of two failures, and agentless the one that breaks less.
	red := fileOf(fixing("guess"))
	red.Run.Baseline, red.Run.BaselineDetail = verdict.BaselineUnverified, "no module named numpy"
	files := map[string]*verdict.File{"fixed": fileOf(fixing("fix")), "split": fileOf(breaking("worse", "a", "b"), breaking("better", "a")), "red": red}
	resolved := &verdict.Grading{Resolved: 1, WinnerResolved: true}
	summary := &verdict.Summary{Strategy: verdict.Ladder, Instances: []verdict.Instance{
		{ID: "fixed", Verdicts: "fixed", Winner: new("fix"), Grading: resolved},
		{ID: "split", Verdicts: "split", Winner: new("worse"), Grading: resolved},
		{ID: "red", Verdicts: "red", Winner: new("guess"), Error: red.Run.BaselineDetail},
		{ID: "no clone", Error: "no clone of it", Grading: &verdict.Grading{Error: "no clone of it"}},
		{ID: "lost", Verdicts: "lost", Winner: new("fix"), Tier: verdict.TierReproduction},
	}}
	for strategy, want := range map[verdict.Strategy]Grading{
		verdict.Ladder:    {Graded: 2, AnyResolved: 2, WinnerResolved: 2},
		verdict.Agentless: {Graded: 2, AnyResolved: 2, WinnerResolved: 1, WinnerUnknown: 1},
	} {
		r := batchOf(t, summary, strategy, files)
		if *r.Batch.Grading != want {
			t.Errorf("%s: got %+v, want %+v", strategy, *r.Batch.Grading, want)
		}
		if pick := r.Batch.Instances[2]; pick.Winner == nil || pick.Tier != verdict.TierUntested || pick.Level != levelBad {
			t.Errorf("%s: an unverified instance keeps the batch's pick, as untested; got %+v", strategy, pick)
		}
		for _, text := range []string{written(t, r.WriteHTML), written(t, r.WriteMarkdown)} {
			wantIn(t, text, "breaks no test in 1 of 5 instances, and also passes a reproduction in 1; 3 failed",
				"no clone of it", "lost: no such file", "no candidate was judged. The untested pick")
		}
	}
}
