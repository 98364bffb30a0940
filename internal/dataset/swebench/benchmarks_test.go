package swebench_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/harness"
)

func instanceOf(t *testing.T, name, content string) swebench.Instance {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	all, err := instancesOf(path)
	if err != nil || len(all) != 1 {
		t.Fatalf("%s: %d instances, %v", content, len(all), err)
	}
	return all[0]
}

const (
	classic   = `"instance_id": "O__r-1", "base_commit": "c", "FAIL_TO_PASS": ["a"], `
	testPatch = `"test_patch": "diff --git a/t 1.py b/t 1.py\nnew file mode 100644\n--- /dev/null\n+++ b/t 1.py\n@@ -0,0 +1 @@\n+END_OF_PATCH $(exit)\n", `
)

func TestEachBenchmarkInSWEBenchsTerms(t *testing.T) {
	for _, c := range []struct{ row, want, lacks string }{
		{classic + `"repo": "sympy/sympy"`, "O__r-1 sympy/sympy c swebench/sweb.eval.x86_64.o_1776_r-1:latest /testbed 30m0s [a] ", "no eval_script"},
		{classic + `"repo": "getmoto/moto"`, "O__r-1 getmoto/moto c xingyaoww/sweb.eval.x86_64.o_s_r-1:latest /testbed 30m0s [a] ", "SWE-Gym"},
		{
			`"instance_id": "i", "repo": "o/r", "base_commit": "c", "dockerhub_tag": "t", "fail_to_pass": "['a', \"b's\"]"`,
			"i o/r c jefzda/sweap-images:t /app 30m0s [a b's] ", "run_script.sh",
		},
		{classic + `"repo": "o/r", "dockerhub_tag": "t", "image": "mine"`, "O__r-1 o/r c mine /app 30m0s [a] ", "run_script.sh"},
		{classic + `"repo": "o/r", "image_name": "j/swesmith.x"`, "O__r-1 o/r O__r-1 j/swesmith.x /testbed 30m0s [a] ", "SWE-smith"},
		{
			classic + testPatch + `"repo": "o/r", "install_config": {"test_cmd": "pytest -rA", "log_parser": "parse_log_pytest", "install": null}`,
			"O__r-1 o/r c swerebench/sweb.eval.x86_64.o_1776_r-1:latest /testbed 30m0s [a] pytest -rA 't 1.py'", "",
		},
		{
			classic + testPatch + `"repo": "o/r", "test_cmds": ["pytest -rA"], "log_parser": "pytest"`,
			"O__r-1 o/r c starryzhang/sweb.eval.x86_64.o_1776_r-1:latest /testbed 2h30m0s [a] bash -ic 'pytest -rA'", "",
		},
		{
			classic + `"repo": "o/r", "test_cmds": ["make"], "log_parser": "def parser(log): pass", "docker_image": "d"`,
			"O__r-1 o/r c d /testbed 2h30m0s [a] ", "Python program",
		},
		{
			`"org": "O", "repo": "R", "number": 7.0, "base": {"sha": "c"}, "f2p_tests": {"a": {}, "z": null}, "n2p_tests": {"b": {}}`,
			"O__R-7 O/R c mswebench/o_m_r:pr-7 /home/R 30m0s [a b] ", "Multi-SWE-bench",
		},
		{
			`"repo_name": "r", "docker_image": "n/r_final:d", "parsed_commit_content": "{\"old_commit_hash\": \"d^\"}", "expected_output_json": "{\"a\": \"PASSED\"}"`,
			"n/r_final:d r d^ n/r_final:d /testbed 5m0s [] bash run_tests.sh", "",
		},
		{
			classic + `"repo": "o/r", "dockerhub_tag": "t", "eval_script": "true", "log_parser": "parse_log_gotest"`,
			"O__r-1 o/r c jefzda/sweap-images:t /app 30m0s [a] ", "",
		},
		{
			classic + `"repo": "o/r", "eval_script": "true", "log_parser": "parse_log_chart_js", "image_assets": "{\"test_patch\": [{\"path\": \"a.png\"}]}"`,
			"O__r-1 o/r c  /testbed 30m0s [a] ", "image_assets",
		},
	} {
		i := instanceOf(t, "i.jsonl", "{"+c.row+"}")
		got := fmt.Sprint(i.ID, " ", i.Repo, " ", i.BaseCommit, " ", i.Image, " ", i.WorkDir, " ", i.TimeLimit(), i.FailToPass, " ", harness.TestCommand(i.Spec()))
		if reason := i.Ungradable(); got != c.want || !strings.Contains(reason, c.lacks) || c.lacks == "" && reason != "" {
			t.Errorf("%s:\ngot  %s (%s)\nwant %s (%s)", c.row, got, reason, c.want, c.lacks)
		}
	}
}

func TestComposedScriptsLayTheTestsAndRunThem(t *testing.T) {
	const run = `"grep -qF '$(exit)' 't 1.py' && echo PASSED a"`
	for _, columns := range []string{
		`"install_config": {"log_parser": "parse_log_pytest_v2", "eval_commands": ["cd() { :; }"], "test_cmd": ` + run + `}`,
		`"log_parser": "pytest", "test_cmds": [` + run + `]`,
	} {
		i := instanceOf(t, "i.jsonl", "{"+classic+testPatch+`"repo": "o/r", `+columns+"}")
		script := exec.Command("bash", "-c", harness.Script(i.Spec()))
		script.Dir = t.TempDir()
		script.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + script.Dir}
		script.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // an interactive shell would take the terminal
		log, err := script.CombinedOutput()
		if !harness.Grade(i.Spec(), string(log)).Resolved() {
			t.Errorf("%v:\n%s", err, log)
		}
	}
}

func TestListsInPythonsSpelling(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		testkit.Missing(t, "python3")
	}
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune("a '\"\\,[]\n\t\x00é\u00a0\u2028😀")
	want := []string{"'"}
	for range 300 {
		var name []rune
		for range random.IntN(8) {
			name = append(name, alphabet[random.IntN(len(alphabet))])
		}
		want = append(want, string(name))
	}
	list, _ := json.Marshal(want)
	table, err := exec.Command("python3", "-X", "utf8", "-c", `import csv, json, sys
csv.writer(sys.stdout).writerows([["instance_id", "repo", "base_commit", "fail_to_pass"], ["i", "o/r", "c", repr(json.loads(sys.argv[1]))]])`, string(list)).Output()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, []string(instanceOf(t, "i.csv", string(table)).FailToPass)); diff != "" {
		t.Error(diff)
	}
}
