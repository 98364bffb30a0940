package gate

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/shell"
)

// after returns a repository with the files committed, in which a shell line has then run.
func after(t *testing.T, files map[string]string, line string) string {
	t.Helper()
	t.Setenv("WINNOW_CACHE_DIR", t.TempDir())
	repo := testkit.Repo(t, files)
	testkit.Git(t, repo, "-c", "alias.run=!"+line, "run")
	return repo
}

func expectOutcome(t *testing.T, repo, line string, want Outcome, text string) {
	t.Helper()
	report := Run(t.Context(), eventsOf(t, repo, line))
	if report.Outcome != want || len(report.Degraded) > 0 || !strings.Contains(report.Text(), text) {
		t.Errorf("%s: want %s and %q, got:\n%s", line, want, text, report.Text())
	}
}

func TestCommandsSeeWhatIsRecorded(t *testing.T) {
	const settings = `[[checks]]
name = "good"
dir = "src"
source = { type = "shell", command = "test -e ../env/tool && grep -q good $(cat list.txt)" }`
	for _, c := range []struct {
		name, before, line string
		want               Outcome
	}{
		{"a fix that is not staged", "echo bad >a.txt; git add .; echo good >a.txt", "git commit", Fail},
		{"a fix that the line stages", "echo bad >a.txt; git add .; echo good >a.txt", "git commit -a", Pass},
		{"the line stages another file", "echo bad >a.txt; git add .; echo good >a.txt; echo 2 >b.txt", "git add src/b.txt; git commit", Fail},
		{"later work that is broken", "echo good 2 >a.txt; git add .; echo bad >a.txt", "git commit", Pass},
		{"a fix in a file outside the commit", "echo b.txt >list.txt; git add .; echo good >b.txt", "git commit", Fail},
		{"a staged fix that a pathspec leaves out", "echo b.txt >list.txt; echo good >b.txt; git add .", "git commit src/list.txt", Fail},
		{"a new file that is not added", "echo c.txt >list.txt; echo good >c.txt", "git commit -a", Fail},
		{"a removal that is only staged", "git rm -q --cached a.txt", "git commit", Fail},
		{"a fix that is not committed", "echo bad >a.txt; git commit -qam bad; echo good >a.txt", "git push", Fail},
		{"another branch", "echo bad >a.txt; git commit -qam bad; git branch bad; git reset -q --hard HEAD~1", "git push origin bad", Fail},
		{"a push beside broken work", "echo bad >a.txt", "git push", Pass},
	} {
		t.Run(c.name, func(t *testing.T) {
			files := map[string]string{OwnFile: settings, ".gitignore": "env/\n", "src/list.txt": "a.txt", "src/a.txt": "good", "src/b.txt": ""}
			repo := after(t, files, "mkdir env; touch env/tool; cd src; "+c.before)
			state := func() string { return testkit.Git(t, repo, "status", "--porcelain=2", "--branch") }
			before := state()
			expectOutcome(t, repo, c.line, c.want, map[Outcome]string{Pass: "PASS  good", Fail: "exit code"}[c.want])
			if state() != before {
				t.Errorf("the checkout changed:\n%s\n%s", before, state())
			}
		})
	}
}

func TestGitInAReplicaShowsTheCommit(t *testing.T) {
	const settings = `[[checks]]
name = "show"
source = { type = "shell", command = 'echo $(git symbolic-ref HEAD; git diff --cached --name-status; cat "$WINNOW_FILES"); false' }`
	repo := after(t, map[string]string{OwnFile: settings, "a": "1", "b": "1"},
		"git checkout -qb topic; git rm -q b; echo 2 >a; echo 2 >c; git add .; rm c")
	expectOutcome(t, repo, "git commit", Fail, "refs/heads/topic M a D b A c a c\n")
}

func TestAFirstCommitIsNotJudgedByOtherContent(t *testing.T) {
	repo := after(t, map[string]string{OwnFile: "[[checks]]\nname = 'x'\nsource = { type = 'shell', command = 'grep good a' }"},
		"git checkout -q --orphan new; echo bad >a; git add a; echo good >a")
	expectOutcome(t, repo, "git commit", Fail, "add or stash them")
	expectOutcome(t, repo, "git commit -a", Pass, "")
}

func TestLintReadsWhatIsRecorded(t *testing.T) {
	repo := after(t, map[string]string{OwnFile: syntaxOnly, "a.go": "package a\n"},
		"git update-ref refs/remotes/origin/main HEAD; echo 'func (' >>a.go; git add .; echo 'package a' | tee a.go >b.go")
	expectOutcome(t, repo, "git add b.go && git commit", Fail, "a.go:2")
	testkit.Git(t, repo, "commit", "-qm", "broken")
	expectOutcome(t, repo, "git push", Fail, "a.go:2")
}

func TestAMergeAnswersOnlyForItself(t *testing.T) {
	files := map[string]string{
		OwnFile: "[[checks]]\nname = 'lint'\nsource = { type = 'lint' }", "a.py": "N = 1\n", "lib.py": "def old():\n    return 1\n",
	}
	repo := after(t, files, `git branch topic; printf 'def f():\n    return invented()\n' | tee theirs.py >>a.py
		printf 'from lib import old\nold()\n' >user.py; git add .; git commit -qm theirs; git update-ref refs/remotes/origin/main HEAD
		git checkout -q topic; echo 'N = 3' >a.py; git commit -qam ours; git branch pushed; git branch -qu pushed; git merge origin/main
		printf '# both\nN = 3\n' | cat - theirs.py >a.py; git add a.py`)
	expectOutcome(t, repo, "git commit", Pass, "PASS  lint")
	testkit.WriteFiles(t, repo, map[string]string{"lib.py": "def new():\n    return 1\n"})
	expectOutcome(t, repo, "git commit -a", Fail, "old")
	testkit.Git(t, repo, "checkout", "lib.py")
	testkit.Git(t, repo, "commit", "-qm", "merge")
	expectOutcome(t, repo, "git push", Pass, "PASS  lint")
}

func TestAMergeWithoutAConflictCanStillBreak(t *testing.T) {
	const settings = "[[checks]]\nname = 'lint'\nsource = { type = 'lint', preset = 'ci' }"
	for _, file := range []string{OwnFile, "api/" + OwnFile} {
		repo := after(t, map[string]string{file: settings, "api/lib.py": "def old():\n    return 1\n"},
			`cd api; git branch topic; echo 'def new(): pass' >lib.py; git commit -qam theirs; git update-ref refs/remotes/origin/main HEAD
			git checkout -q topic; echo 'from lib import old' >user.py; git add .; git commit -qm ours; git branch pushed; git branch -qu pushed
			git merge --no-commit origin/main`)
		expectOutcome(t, repo, "git commit", Fail, "api/user.py:1")
		testkit.Git(t, repo, "commit", "-qm", "merge")
		expectOutcome(t, repo, "git push", Fail, "api/user.py:1")
	}
}

func TestAPushIsNotBlamedForWhatARemoteHas(t *testing.T) {
	for _, trunk := range []string{"true", "git update-ref refs/remotes/origin/main HEAD"} {
		repo := after(t, map[string]string{OwnFile: syntaxOnly}, trunk+`; echo 'func (' >a.go; git add .; git commit -qm theirs
			git update-ref refs/remotes/other/develop HEAD; echo 'package b' >b.go; git add .; git commit -qm ours`)
		expectOutcome(t, repo, "git push", Pass, "PASS  lint")
		testkit.WriteFiles(t, repo, map[string]string{"b.go": "package b\nfunc (\n"})
		testkit.Git(t, repo, "commit", "-qam", "broken")
		expectOutcome(t, repo, "git push", Fail, "b.go:2")
	}
}

func TestACommitInAnUnknownWorktreeIsNotPassed(t *testing.T) {
	repo := after(t, map[string]string{OwnFile: syntaxOnly}, "true")
	expectOutcome(t, repo, "cd $(cat f) && git commit", Pass, "only the shell can follow")
	linked := filepath.Join(t.TempDir(), "linked")
	testkit.Git(t, repo, "worktree", "add", "-q", linked)
	testkit.WriteFiles(t, linked, map[string]string{"a.go": "package a\nfunc (\n"})
	expectOutcome(t, repo, "cd $(cat f) && git commit", Fail, "name the folder")
	expectOutcome(t, repo, "W="+shell.Quote(linked)+`; cd "$W"; git add .; git commit`, Fail, "a.go:2")
}

func TestTheGateNeedsNoOptionOfANewerGit(t *testing.T) {
	repo := after(t, map[string]string{OwnFile: syntaxOnly, "a/f": ""}, "git config diff.relative true; echo 'func (' >a/a.go; git add .")
	git, err := exec.LookPath("git")
	bin := t.TempDir()
	if err == nil {
		err = os.WriteFile(filepath.Join(bin, "git"), []byte(`#!/bin/sh
case " $* " in *" --no-relative "* | *" --show-scope "* | *" rev-parse "*" --end-of-options "*) exit 129 ;; esac
exec `+shell.Quote(git)+` "$@"`), 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	expectOutcome(t, repo, "cd a; git commit a.go", Fail, "a/a.go:1")
}
