package gate

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/agent/agents"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func eventsOf(t *testing.T, cwd, line string) []Event {
	t.Helper()
	input, _ := json.Marshal(map[string]string{"command": line})
	events, err := FromPayload(t.Context(), agents.Payload{Tool: "Bash", Cwd: cwd, Input: input}, "claude_code")
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return events
}

func TestShellLines(t *testing.T) {
	repo := testkit.Repo(t, map[string]string{"a/b/f": "", "winnow.toml": `
[[trigger]]
name = "pr"
commands = ["gh pr create"]
pattern = '^make\s+ship'
[[trigger]]
name = "other agent"
commands = ["jj git push"]
agents = ["codex"]`})
	t.Setenv("HOME", repo)
	testkit.Git(t, repo, "config", "alias.ci", "commit -v")
	testkit.Git(t, repo, "config", "alias.ship", "!git add -A && git ci && git push")
	testkit.Git(t, repo, "config", "alias.loop", "loop")
	for want, lines := range map[string][]string{
		"": {
			"ls", `echo "git commit"`, "echo git commit", "git log --grep commit", "git commit-tree x", "# git commit", "legit commit",
			"cat <<EOF\ngit commit\nEOF", "git commit --help", "git --help commit", "git commit --dry-run", "git push -n", "git push origin :old",
			"git stash push", "git loop", "jj git push", "gh pr create --draft", "grep -r 'git push' .", "git -C commit status", "echo 'unclosed",
		},
		"commit .": {
			"git commit", "git commit;", "git commit --no-verify -m x", "git commit -nm x", "/usr/bin/git commit", `"git" 'commit'`, `g\it commit`,
			"sh -c 'git commit'", `bash -lc "sh -c 'git commit'"`, "git -c user.name=x --no-pager commit", "(cd a); git commit", "true || git commit",
			"git commit -m --dry-run", "git commit -am -h", "x=$(git commit)", "if true; then git commit; fi", "command git commit", "eval git commit",
			"git commit -m \"$(cat <<'EOF'\nit's git push\nEOF\n)\"", "git ci", "git -c alias.x=commit x", "$GIT commit", "ls | xargs git commit -m x",
			"git commit -m x\necho 'unclosed", "git \\\n commit", "git commit\r\n", "cd nowhere; git commit", "cd a && git --git-dir ../.git commit",
			"gh pr create", "make  ship-it", "true && gh pr create",
		},
		"commit a": {"git -C a commit", "cd a && git commit", "cd a/b && cd .. && git commit", "env -C a git commit", "cd a/b; cd ~/a; git commit", "git -C " + repo + "/a commit"},
		"commit a/b": {
			"cd a; git -C b commit", "git -C a -C b commit", "W=a/b; git -C $W commit", `export A=a; B="${A}/b"; cd "$B" && git commit`,
			"pushd a/b; git commit", "pushd a/b; pushd ..; popd; git commit", "cd a/b; cd /; cd -; git commit", `cd "$HOME/a/b"; git commit`,
			`cd a; R=$(git rev-parse --show-toplevel); git -C "$R/a/b" commit`, `cd a; git -C "$PWD/b" commit`, `W=a/b sh -c 'cd $W; git commit'`,
			"W=a/b; (W=a); W=a git -C $W commit", `W=a/b; eval 'git -C $W commit'`, "(cd $(mktemp -d)); git -C $NOWHERE status; git -C a/b commit",
		},
		"commit . in doubt": {
			"cd $(cat f) && git commit", "W=$(cat f); git -C $W commit", "W=a; for W in x y; do git -C $W commit; done", "popd; git commit",
		},
		"push .":           {"git push", "env A=b git push", "A=b timeout 5 git push --no-verify -u origin main", "git push -o -n", "git push 2>&1 | tail"},
		"commit ., push .": {"git add . && git commit -m x && git push", "cd a; git ship"},
	} {
		for _, line := range lines {
			var got []string
			for _, event := range eventsOf(t, repo, line) {
				dir, _ := filepath.Rel(repo, event.dir)
				if event.doubt != "" {
					dir += " in doubt"
				}
				got = append(got, string(event.trigger)+" "+dir)
			}
			if strings.Join(got, ", ") != want {
				t.Errorf("%q: %q, want %q", line, got, want)
			}
		}
	}
}

// Real git says which files each line commits.
func TestFilesOfACommitThatIsNotStagedYet(t *testing.T) {
	for _, line := range []string{
		"git commit -m x", "git commit -am x", "git commit -m x a/edited", "git commit -m x -i a/edited", "git commit -m x -- staged",
		"git add new && git commit -m x", "git add -A; git commit -m x", "git add -u; git commit -m x", "cd a && git add . && git commit -m x",
		"git add -f ignored && git commit -m x", "git add -n . ; git commit -m x", "git rm -q kept && git commit -m x",
		"git add 'a/with space' gone && git -C a commit -m x", "git commit -m x; git add .",
	} {
		repo := testkit.Repo(t, map[string]string{"a/edited": "1", "staged": "1", "gone": "1", "kept": "1", ".gitignore": "ignored\n"})
		testkit.WriteFiles(t, repo, map[string]string{"a/edited": "22", "staged": "22", "new": "22", "ignored": "22", "a/with space": "22"})
		testkit.Git(t, repo, "add", "staged")
		if err := os.Remove(filepath.Join(repo, "gone")); err != nil {
			t.Fatal(err)
		}
		s, err := newScope(t.Context(), eventsOf(t, repo, line)[0], repo)
		if err != nil {
			t.Fatal(err)
		}
		testkit.Git(t, repo, "-c", "alias.run=!"+line, "run")
		if want := strings.Split(testkit.Git(t, repo, "diff", "--no-ext-diff", "--no-renames", "--name-only", "HEAD~1", "HEAD"), "\n"); !slices.Equal(s.files, want) {
			t.Errorf("%s: %q, want %q", line, s.files, want)
		}
	}
}

// Whatever surrounds it, a commit on a line of its own is found, and one in single quotes is not.
func TestRandomLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields(`git -C -c -- - -m --git-dir= add push cd ~ $x xargs eval env sh ; && | ( ) " { } -am find`)
	for range 3000 {
		var noise []string
		for range random.IntN(8) {
			noise = append(noise, words[random.IntN(len(words))])
		}
		commits := func(line string) bool {
			r := lineReader{alias: func(string, string) string { return "" }}
			r.script(line, "/", nil, 0)
			return slices.ContainsFunc(r.events, func(e Event) bool { return e.trigger == Commit })
		}
		if tail := strings.Join(noise, " "); !commits("git commit\n"+tail) || commits("echo 'git commit'\n"+tail) {
			t.Errorf("after %q", tail)
		}
	}
}
