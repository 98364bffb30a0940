package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/verdict"
)

// The image is in the published layout: a built tree at /testbed, with a commit of set-up after the base.
func TestAKilledBatchInAnImageLosesNothing(t *testing.T) {
	testkit.UsePodman(t)
	const old = "add() { echo $(($1 - $2)); }\n"
	repo := testkit.Repo(t, map[string]string{
		".gitignore": "built.sh\n", "calc.sh": "# Sums.\n" + old, "setup.sh": "exit 9\n", "Makefile": "test:\n\tsh tests/run.sh\n",
		"tests/run.sh": ". ./built.sh; . ./setup.sh; . ./calc.sh\n" +
			"test ! -e /litter || exit 8; : >/litter\n" +
			"! grep -rqs hidden_s[u]m /testbed /tmp/*/*/containers || test \"$graded\" || exit 7\n" +
			"if [ \"$(add 1 0)\" = 1 ]; then echo ok 1 zero; else echo not ok 1 zero; exit 1; fi\n",
	})
	base := testkit.Git(t, repo, "rev-parse", "HEAD")
	testkit.WriteFiles(t, repo, map[string]string{"built.sh": ":\n", "setup.sh": ":\n"})
	testkit.Git(t, repo, "commit", "-qam", "set up")
	testkit.ImportImage(t, "localhost/calc", testkit.RootArchive(t, repo, testkit.LayerPrograms))

	patch := func(comment, body string) string {
		return "--- a/calc.sh\n+++ b/calc.sh\n@@ -1,2 +1,2 @@\n " + comment + "\n-" + old + "+add() { " + body + "; }\n"
	}
	dir := t.TempDir()
	instance, _ := json.Marshal(map[string]any{
		"instance_id": "calc-1", "repo": "acme/calc", "base_commit": base, "image": "localhost/calc", "log_parser": "parse_log_tap",
		"FAIL_TO_PASS": []string{"hidden_sum"}, "PASS_TO_PASS": []string{"zero"}, "patch": patch("# Sums.", "echo $(($2 + $1))"),
		"eval_script": "#!/bin/bash\nset -uxo pipefail\ncd /testbed\ngit checkout " + base + " tests/run.sh\ncat >>tests/run.sh <<'EOF'\n" +
			"if [ \"$(add 2 3)\" = 5 ]; then echo ok 2 hidden_sum; else echo not ok 2 hidden_sum; exit 1; fi\nEOF\n" +
			": '>>>>> Start Test Output'\ngraded=yes sh tests/run.sh\n: '>>>>> End Test Output'\n",
	})
	var predictions strings.Builder
	for _, p := range [][2]string{
		{"breaks", patch("# Sums.", "echo $2")}, {"fix", patch("# Sums.", "echo $(($1 + $2))")},
		{"fuzzy", patch("# Adds.", "echo $(($1 + $2))")}, {"prose", "I cannot fix this."},
		{"hog", patch("# Sums.", "tail /dev/zero")},
	} {
		fmt.Fprintf(&predictions, `{"instance_id":"calc-1","model_name_or_path":%q,"model_patch":%q}`+"\n", p[0], p[1])
	}
	testkit.WriteFiles(t, dir, map[string]string{"i.jsonl": string(instance), "p.jsonl": predictions.String()})
	batch := func() *exec.Cmd {
		cmd := exec.Command("winnow", strings.Fields("batch --instances i.jsonl --predictions p.jsonl --engine podman --grade --memory 64M --out out")...)
		cmd.Dir = dir
		return cmd
	}
	read := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(dir, "out", name))
		return string(content)
	}
	stored := func() (grades struct{ Patches map[string]json.RawMessage }) {
		_ = json.Unmarshal([]byte(read("grades/calc-1.json")), &grades) // there is none at first
		return grades
	}

	killed := batch()
	if err := killed.Start(); err != nil {
		t.Fatal(err)
	}
	for began := time.Now(); len(stored().Patches) == 0 && time.Since(began) < 3*time.Minute && read("summary.json") == ""; {
		time.Sleep(10 * time.Millisecond)
	}
	_ = killed.Process.Kill()
	if _ = killed.Wait(); read("summary.json") != "" {
		t.Fatalf("it ended before the kill:\n%s", read("summary.json"))
	}
	before := stored()
	if out, err := batch().CombinedOutput(); err != nil || !strings.Contains(string(out), "hog has no label") {
		t.Fatalf("%v\n%s", err, out)
	}

	for key, grade := range before.Patches {
		if string(stored().Patches[key]) != string(grade) {
			t.Errorf("the grade %s was lost", key)
		}
	}
	labels := labelsIn(filepath.Join(dir, "out"))
	if want := "{breaks false}{fix true}{fuzzy true}{prose false}"; labels != want {
		t.Errorf("the labels are %s, want %s", labels, want)
	}
	file, err := verdict.Read(strings.NewReader(read("verdicts/calc-1.jsonl")))
	if err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]verdict.Status{"breaks": verdict.Failed, "fix": verdict.Passed, "hog": verdict.NotEvaluated} {
		if got := file.Find(id); got.Regression != want {
			t.Errorf("%s is %s, want %s: %s", id, got.Regression, want, got.Reason)
		}
	}
	if log := read("logs/run_evaluation/winnow/breaks/calc-1/test_output.txt"); !strings.Contains(log, "\nnot ok 1 zero") {
		t.Errorf("the test output is %q", log)
	}
	if left := testkit.Podman(t, "ps", "--all", "--quiet"); left != "" || strings.Contains(read("verdicts/calc-1.jsonl"), "hidden_sum") {
		t.Errorf("the containers %q are left, or a verdict knows the hidden test", left)
	}

	// A reward has a control for the memory kill, so it can blame the patch.
	for body, want := range map[string]string{"echo $(($1 + $2))": "passed", "echo $1": "failed", "tail /dev/zero": "failed"} {
		cmd := exec.Command("winnow", strings.Fields("reward --task i.jsonl --engine podman --memory 64M --patch -")...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(patch("# Sums.", body))
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), `"status": "`+want) {
			t.Errorf("the reward of %q is not %s: %v\n%s", body, want, err, out)
		}
	}

	// The memory kill left the instance unfinished. Once it is finished, its image is not needed again.
	all := predictions.String()
	testkit.WriteFiles(t, dir, map[string]string{"p.jsonl": all[:strings.LastIndex(all, `{"instance_id"`)]})
	for _, images := range []string{"with", "without"} {
		if out, err := batch().CombinedOutput(); err != nil || strings.Count(read("labels.jsonl"), "\n") != 4 {
			t.Fatalf("%s the image: %v\n%s", images, err, out)
		}
		testkit.Podman(t, "rmi", "--all")
	}
}

// An image's index is stale, and git merges nothing until the harness's clean-up after its first try refreshes it.
func TestAPatchOfTheBaseIsMergedWithTheSetUpOfAnImage(t *testing.T) {
	testkit.UsePodman(t)
	files := func(shell, limit, sign, name string) map[string]string {
		return map[string]string{
			"calc.sh": "shell=" + shell + "\n\n\nadd() { echo $(($1 " + sign + " $2)); }\n",
			"conf.sh": "limit=" + limit + "\nname=" + name + "\n",
		}
	}
	repo := testkit.Repo(t, files("sh", "1", "-", "old"))
	base := testkit.Git(t, repo, "rev-parse", "HEAD")
	prediction := func(model string, after map[string]string) string {
		testkit.WriteFiles(t, repo, after)
		patch := testkit.Git(t, repo, "diff", "--no-ext-diff") + "\n"
		return fmt.Sprintf(`{"instance_id":"calc-1","model_name_or_path":%q,"model_patch":%q}`+"\n", model, patch)
	}
	// The first repeats an edit of the set-up, which only a merge gets past. The second edits the line after one,
	// which GNU patch alone would take, but the harness leaves the merge's conflict in the file.
	predictions := prediction("merges", files("bash", "1", "+", "old")) + prediction("conflicts", files("sh", "1", "+", "new"))
	testkit.WriteFiles(t, repo, files("bash", "2", "-", "old"))
	testkit.Git(t, repo, "commit", "-qam", "set up")
	testkit.ImportImage(t, "localhost/calc", testkit.RootArchive(t, repo, testkit.LayerPrograms))
	instance, _ := json.Marshal(map[string]any{
		"instance_id": "calc-1", "repo": "acme/calc", "base_commit": base, "image": "localhost/calc",
		"log_parser": "parse_log_tap", "FAIL_TO_PASS": []string{"sum"},
		"eval_script": "#!/bin/bash\nset -x\n: '>>>>> Start Test Output'\n" +
			"if . ./conf.sh && . ./calc.sh && [ $(add 2 3) = 5 ]; then echo ok 1 sum; else echo not ok 1 sum; fi\n" +
			": '>>>>> End Test Output'\n",
	})
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"i.jsonl": string(instance), "p.jsonl": predictions})
	const args = "batch --instances i.jsonl --predictions p.jsonl --engine podman --no-tests --grade --out out"
	cmd := exec.Command("winnow", strings.Fields(args)...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if got, want := labelsIn(filepath.Join(dir, "out")), "{merges true}{conflicts false}"; got != want {
		t.Errorf("the labels are %s, want %s", got, want)
	}

	testkit.WriteFiles(t, repo, files("bash", "2", "+", "old"))
	testkit.Git(t, repo, "commit", "-qam", "a later commit, with the fix")
	testkit.ImportImage(t, "localhost/calc", testkit.RootArchive(t, repo, testkit.LayerPrograms))
	cmd = exec.Command("winnow", strings.Fields(args+"-later")...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), "tests pass at the base here") {
		t.Errorf("an image that holds the fix gave %v\n%s", err, out)
	}
}

func labelsIn(out string) (labels string) {
	lines, _ := os.ReadFile(filepath.Join(out, "labels.jsonl")) // the caller's comparison shows any error
	for line := range strings.Lines(string(lines)) {
		var label struct {
			Candidate string
			Resolved  bool
		}
		_ = json.Unmarshal([]byte(line), &label)
		labels += fmt.Sprint(label)
	}
	return labels
}
