package gate

import (
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

const syntaxOnly = "[[checks]]\nname = 'lint'\nsource = { type = 'lint', only = ['syntax'] }\n"

func TestLintJudgesAConflictThatTheLineResolves(t *testing.T) {
	repo := testkit.Repo(t, map[string]string{OwnFile: syntaxOnly, "a.go": "package a\n"})
	for _, name := range []string{"theirs", "ours"} {
		testkit.Git(t, repo, "checkout", "-q", "--detach")
		testkit.WriteFiles(t, repo, map[string]string{"a.go": "package " + name + "\n"})
		testkit.Git(t, repo, "commit", "-qam", name)
		testkit.Git(t, repo, "tag", name)
		testkit.Git(t, repo, "checkout", "-q", "HEAD~1")
	}
	testkit.Git(t, repo, "-c", "alias.conflict=!git checkout -q ours && ! git merge theirs", "conflict")
	events := eventsOf(t, repo, "git add a.go && git commit --no-edit")
	if report := Run(t.Context(), events); report.Outcome != Fail || !strings.Contains(report.Text(), "[syntax]") {
		t.Errorf("with the markers left in:\n%s", report.Text())
	}
	testkit.WriteFiles(t, repo, map[string]string{"a.go": "package both\n"})
	if report := Run(t.Context(), events); report.Outcome != Pass {
		t.Errorf("resolved:\n%s", report.Text())
	}
}

func TestAPushCoversTheCommitBeforeIt(t *testing.T) {
	repo := testkit.Repo(t, map[string]string{"api/" + OwnFile: strings.Replace(syntaxOnly, "source", "triggers = [{ on = ['push'] }]\nsource", 1)})
	testkit.Git(t, repo, "update-ref", "refs/remotes/origin/main", "HEAD")
	testkit.WriteFiles(t, repo, map[string]string{"api/a.go": "package a\nfunc (\n"})
	testkit.Git(t, repo, "add", ".")
	for line, want := range map[string]Outcome{"git commit -m x && git push": Fail, "git push": Pass} {
		if report := Run(t.Context(), eventsOf(t, repo, line)); report.Outcome != want || len(report.Notes) > 0 {
			t.Errorf("%s:\n%s", line, report.Text())
		}
	}
}

func TestDefaultLintIsSilentOnAHarmlessCommit(t *testing.T) {
	t.Setenv("WINNOW_CACHE_DIR", t.TempDir())
	repo := testkit.Repo(t, map[string]string{OwnFile: "[[checks]]\nname = 'lint'\nsource = { type = 'lint' }", "a.go": "package a\n\nconst N = 1\n"})
	testkit.WriteFiles(t, repo, map[string]string{"a.go": "package a\n\nconst N = 20\n"})
	if text := Run(t.Context(), eventsOf(t, repo, "git commit -am x")).Text(); text != "winnow gate: passed.\nPASS  lint\n" {
		t.Error(text)
	}
}

func TestThePresetBlocksWhatIsBrokenAndNotTaste(t *testing.T) {
	tangled := "def f(n):\n" + strings.Repeat("    if n():\n        return 1\n", 12)
	for _, c := range []struct {
		preset, source string
		want           Outcome
	}{{"", tangled, Fail}, {"ci", tangled, Warn}, {"ci", "def f():\n    return invented()\n", Fail}} {
		repo := after(t, map[string]string{OwnFile: "[[checks]]\nname = 'lint'\nsource = { type = 'lint', preset = '" + c.preset + "' }"}, "true")
		testkit.WriteFiles(t, repo, map[string]string{"a.py": c.source})
		expectOutcome(t, repo, "git add . && git commit", c.want, "a.py")
	}
}

func TestLintOfNothingIsNoPass(t *testing.T) {
	repo := after(t, map[string]string{OwnFile: syntaxOnly}, "echo 'func (' >a.go")
	expectOutcome(t, repo, "git commit", Pass, "nothing was checked.\nSKIP  lint (not run: nothing is staged)\n")
}
