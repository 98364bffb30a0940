package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

func voteOn(t *testing.T, file *verdict.File) verdict.Ranking {
	t.Helper()
	ranking, err := file.Vote(verdict.Consensus)
	if err != nil {
		t.Fatal(err)
	}
	return ranking
}

func unseen(id, path string) verdict.Candidate {
	c := tested(id, verdict.NotEvaluated, verdict.NotEvaluated)
	c.Reason, c.Reach = verdict.ReasonUnseen+path, &verdict.Reach{Status: verdict.ReachUnseen}
	return c
}

func TestReachStandsOverItsOwnFile(t *testing.T) {
	diffOf := func(names string, lines int) string {
		return "diff --git " + names + "\n@@ -0,0 +1 @@\n" + strings.Repeat("+diff --git a/late b/late\n", lines)
	}
	c := fixing("c")
	c.Diff = diffOf("a/idle b/idle", 1) + diffOf(`"a/caf\303\251" "b/caf\303\251"`, 1) + diffOf("a/big b/big", 2000) + diffOf("a/late b/late", 1)
	c.Reach = &verdict.Reach{Status: verdict.ReachExecuted, Files: []verdict.FileReach{
		{Path: "late", Status: verdict.ReachUnseen, LoadedFrom: "/lib/late"},
		{Path: "café", Status: verdict.ReachExecuted}, {Path: "idle", Status: verdict.ReachLoaded},
	}}
	r := runOf(t, fileOf(c))
	var got []string
	for _, part := range r.Run.Clusters.Items[0].Representative.Parts() {
		first, _, _ := strings.Cut(part.Diff.Text, "\n")
		if part.Reach != nil {
			first = string(part.Reach.Status) + ": " + first
		}
		got = append(got, first)
	}
	want := []string{"loaded: diff --git a/idle b/idle", `executed: diff --git "a/caf\303\251" "b/caf\303\251"`, "diff --git a/big b/big", "", "unseen: "}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	wantInBoth(t, r, "ran at least one changed statement", "no changed line was seen to run", "/lib/late", "kB left out")
}

func TestMatrixHasRivalsTests(t *testing.T) {
	file := fileOf(fixing("partial"), fixing("whole"), fixing("other"), unseen("elsewhere", "f"), breaking("untried", "a"))
	file.Run.Reproductions = nil
	file.Run.RivalTests = []verdict.RivalTests{{Authors: []string{"other"}, Cut: true}, {
		Authors: []string{"whole"}, Tests: []string{"guard", "idle", "new"}, Reproducing: []string{"new"},
		Results: []verdict.RivalResult{
			{ExecutionGroup: "whole"}, {ExecutionGroup: "partial", Failed: []string{"new"}},
			{ExecutionGroup: "other", Excused: []string{"new"}}, {ExecutionGroup: "elsewhere", Failed: []string{"guard"}},
		},
	}}
	r := runBy(t, file, verdict.Consensus)
	want := map[Text]string{
		"rows": "tests of whole,guard,new,test command,a,", "base": "✗✓✗✓✓",
		"whole": "✓✓✓✓·", "partial": "✗✓✗✓·", "other": "e✓e✓·", "elsewhere": "✗✗✓––", "untried": "–––✗✗",
	}
	if diff := cmp.Diff(want, signsOf(r.Run.Matrix)); diff != "" {
		t.Error(diff)
	}
	wantInBoth(t, r, voteOn(t, file).Evidence, "tests that were not tried: 1")
}

func TestCutMatrixKeepsWhatTheVoteNames(t *testing.T) {
	file := pool(1000)
	// The last test by name, which only one candidate fixes and the reproduction does not list.
	file.Candidates[999].Reproductions[0].Fixed = []string{"zz"}
	for i := range 300 {
		file.Run.Reproductions[0].Tests.Failed = append(file.Run.Reproductions[0].Tests.Failed, fmt.Sprintf("y%03d", i))
	}
	m, differences := runBy(t, file, verdict.Consensus).Run.Matrix, voteOn(t, file).Differences
	if m.Rows.LeftOut == 0 || len(differences) == 0 || m.Columns.Items[0] != (Column{ID: "sample-999", Winner: true}) {
		t.Fatalf("%d rows left out, %d differences, first column %+v", m.Rows.LeftOut, len(differences), m.Columns.Items[0])
	}
	for _, d := range differences {
		at := slices.IndexFunc(m.Rows.Items, func(r Row) bool { return r.Name == Text(d.Test) })
		if at < 0 || m.Rows.Items[at].Cells[0] != cellPassed || m.Rows.Items[at].Cells[1] != cellUnfixed {
			t.Errorf("row %d does not show %+v", at, d)
		}
	}
}

func TestDisputesAreTheVotes(t *testing.T) {
	var tests []string
	for i := range 25 {
		tests = append(tests, fmt.Sprint("pin-", i))
	}
	file := fileOf(tested("idle", verdict.Passed, verdict.Failed),
		breaking("one", tests...), breaking("two", tests...), breaking("doubted", tests...))
	file.Candidates[3].Findings = []verdict.Finding{{Severity: verdict.SeverityWarning}}
	for i := 1; i <= 3; i++ {
		file.Candidates[i].Reproduction, file.Candidates[i].Reproductions[0].Status = new(verdict.Passed), verdict.Passed
	}
	r := runBy(t, file, verdict.Consensus)
	wantInBoth(t, r, render.Dispute(voteOn(t, file).Disputed[0]), "Check 25 disputed tests", "these newly fail", "nothing separates it from")
	wantIn(t, written(t, r.WriteMarkdown), "`one`, `two`, `doubted` |", "**Outranked** (1)", "`pin-0` (disputed)", "Disputed tests left out: 5")
	wantIn(t, written(t, r.WriteHTML), "no veto", `pin-0 <span class="tag caution">disputed`, "5 more left out")
	if got := runOf(t, file).Run.Disputed; got.Total() > 0 {
		t.Errorf("the ladder disputes nothing, but got %+v", got)
	}
}

func TestEveryCauseOfNotJudgingIsCounted(t *testing.T) {
	docs, late := unseen("docs", "README"), verdict.Candidate{ID: "late", Reason: "the run's time was up"}
	docs.Edits = []verdict.FileEdit{{Path: "README", Role: verdict.RoleDocs}}
	candidates := []verdict.Candidate{fixing("fix"), docs}
	for i := range 120 {
		candidates = append(candidates, unseen(fmt.Sprint("blind-", i), "dead.py"))
	}
	r := runBy(t, fileOf(append(candidates, late)...), verdict.Consensus)
	wantInBoth(t, r, "121 candidates could not be judged", "Not judged", "it was not evaluated: the run's time was up")
	wantIn(t, written(t, r.WriteMarkdown), "| `no test loads dead.py` | 120 |", "**Changed no code** (1)")
}

func TestSelectionIsNamed(t *testing.T) {
	selected := fixing("selected")
	selected.Tests = &verdict.TestChanges{Ran: 1, Selection: &verdict.Selection{Of: 3, Tests: []string{"a"}, Warm: true}}
	r := runOf(t, fileOf(selected, breaking("breaks", "a", "b")))
	wantInBoth(t, r, "not confirmed by the whole command", "The winner's rests on 1 of 3 tests, selected by --fast, from a warm start",
		"Its verdict rests on 1 of 3", "A column marked fast")
	if got := signsOf(r.Run.Matrix)["selected"]; r.Run.Answer.Level != levelCaution || got != "✓✓✓✓·?" {
		t.Errorf("level %s, cells %s", r.Run.Answer.Level, got)
	}
	if r = runOf(t, fileOf(fixing("whole"), selected)); r.Run.Answer.Level != levelGood {
		t.Errorf("a confirmed winner is %s", r.Run.Answer.Level)
	}
	wantInBoth(t, r, "in 1 verdict. The winner's is not among them")
}

func TestStoredVerdictsOpen(t *testing.T) {
	paths, _ := filepath.Glob("../../../fixtures/verdicts/*/*.jsonl")
	if len(paths) == 0 {
		t.Fatal("no stored verdict files")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		file, err := verdict.Read(strings.NewReader(string(text)))
		if err != nil {
			t.Fatal(err)
		}
		ranking := voteOn(t, file)
		wantInBoth(t, runBy(t, file, verdict.Consensus), ranking.TierDetail, ranking.Evidence)
	}
}
