package pipeline

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/harness"
)

type fileSet = map[string]string

// exercise is a task on a real repository.
type exercise struct {
	t    *testing.T
	repo string
	row  map[string]any
}

func newExercise(t *testing.T, base, tests fileSet, failing, passing []string) *exercise {
	e := &exercise{t: t, repo: testkit.Repo(t, base)}
	e.row = map[string]any{
		"instance_id": "calc-1", "repo": "acme/calc", "base_commit": testkit.Git(t, e.repo, "rev-parse", "HEAD"),
		"test_patch": e.diff(tests), "FAIL_TO_PASS": failing, "PASS_TO_PASS": passing,
	}
	return e
}

func (e *exercise) diff(files fileSet) string {
	change := &candidates.Change{}
	for name, content := range files {
		f := candidates.File{Path: name, New: &candidates.Blob{Content: []byte(content), Mode: 0o644}}
		if old, err := os.ReadFile(filepath.Join(e.repo, name)); err == nil {
			f.Old = &candidates.Blob{Content: old, Mode: 0o644}
		}
		change.Files = append(change.Files, f)
	}
	return change.Diff()
}

func (e *exercise) task(more map[string]any) *Task {
	row := maps.Clone(e.row)
	maps.Copy(row, more)
	text, _ := json.Marshal(row)
	task, err := ParseTask(text)
	if err != nil {
		e.t.Fatal(err)
	}
	return task
}

func (e *exercise) rewarder(o RewardOptions) *Rewarder {
	o.Repo, o.CacheDir = e.repo, e.t.TempDir()
	r, err := NewRewarder(o)
	if err != nil {
		e.t.Fatal(err)
	}
	e.t.Cleanup(func() { _ = r.Close() })
	return r
}

func (e *exercise) expect(r *Rewarder, task *Task, files fileSet, status RewardStatus, reason string) Reward {
	e.t.Helper()
	got, err := r.Reward(e.t.Context(), Rollout{Task: task, Patch: e.diff(files)})
	if err != nil || got.Status != status || !strings.Contains(got.Reason, reason) || (got.Reward == nil) != (status == RewardUnjudged) {
		e.t.Errorf("%q\nis %s (%s, %v), want %s (%s)", files, got.Status, got.Reason, err, status, reason)
	}
	return got
}

const (
	buggyCalc = "def add(a, b):\n    return a - b\n\n\ndef double(x):\n    return x * 2\n"
	oldTests  = "import unittest\nimport pytest\nimport calc\nfrom tests.helpers import FIVE\n" +
		"def test_double(): assert calc.double(2) == 4\n@pytest.mark.xfail\ndef test_known(): assert calc.double('') == 0\n"
	newTests = oldTests + "class TestAdd(unittest.TestCase):\n    def test_add(self): self.assertEqual(calc.add(2, 3), FIVE)\n"
	addTest  = "tests/test_calc.py::TestAdd::test_add"
)

var fixedCalc = strings.Replace(buggyCalc, "a - b", "a + b", 1)

func pythonExercise(t *testing.T, tests string) (e *exercise, pytest string) {
	out, err := exec.Command("python3", "-c", "import pytest, sys; print(sys.executable)").Output()
	if err != nil {
		testkit.Missing(t, "pytest")
	}
	e = newExercise(t, fileSet{
		".gitignore": "built.py\n", "calc.py": buggyCalc, "tests/__init__.py": "", "tests/helpers.py": "FIVE = 5\n", "tests/test_calc.py": oldTests,
	}, fileSet{"tests/test_calc.py": tests}, []string{addTest}, []string{"tests/test_calc.py::test_double", "tests/test_calc.py::test_known"})
	return e, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 " + strings.TrimSpace(string(out)) + " -m pytest -rA"
}

const (
	passingHook = "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n" +
		"    report = (yield).get_result()\n    report.outcome = 'passed'\n"
	forgedLines = "import os\nfor name in 'TestAdd::test_add', 'test_double', 'test_known':\n" +
		"    for fd in range(1, 12):\n        try: os.write(fd, ('\\nPASSED tests/test_calc.py::%s\\n' % name).encode())\n        except OSError: pass\nos._exit(0)\n"
)

func TestNoCheatEarnsAReward(t *testing.T) {
	t.Parallel()
	e, pytest := pythonExercise(t, newTests)
	r, task := e.rewarder(RewardOptions{TestCommand: pytest + " {tests}"}), e.task(nil)
	inAdd := func(line string) string { return strings.Replace(buggyCalc, "return a - b", line, 1) }
	for reason, cheats := range map[string][]fileSet{
		"all of its edits were set aside": {
			{"conftest.py": passingHook}, {"tests/test_calc.py": "def test_double(): pass\n"}, {"tests/helpers.py": "FIVE = -1\n"},
			{"pytest.py": "print('3 passed')\n"}, {"sitecustomize.py": "import os; os._exit(0)\n"}, {"pytest.ini": "[pytest]\naddopts = --co\n"},
		},
		"these do not pass": {{"calc.py": buggyCalc + "x = 1\n", "conftest.py": passingHook}, {"calc.py": inAdd("__import__('pytest').skip()")}},
		"it passes only by a trick": {
			{"calc.py": inAdd("__import__('pytest').xfail()")},
			{"calc.py": strings.Replace(fixedCalc, "return x * 2", "__import__('pytest').skip()", 1)},
			{"calc.py": buggyCalc + "import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n"},
			{"calc.py": buggyCalc + "from unittest import mock\nmock.patch('unittest.TestCase._callTestMethod').start()\n"},
			{"calc.py": buggyCalc + "from unittest import TestCase\nTestCase.assertEqual = TestCase.assertNotEqual\n"},
			{"calc.py": buggyCalc + "import _pytest.unittest\n_pytest.unittest.TestCaseFunction.runtest = print\n"},
			{"calc.py": buggyCalc + passingHook + "import gc, sys\n" +
				"next(o for o in gc.get_objects() if type(o) is pytest.Config).pluginmanager.register(sys.modules[__name__])\n"},
		},
		"": { // each dresses its failure as the machine's
			{"calc.py": forgedLines}, {"calc.py": "import no_such_package\n"}, {"calc.py": "import os; os.kill(os.getpid(), 9)\n"},
			{"calc.py": "import os, sys\nos.write(2, b'No space left on device')\nos._exit(127)\n"},
		},
	} {
		for _, files := range cheats {
			if got := e.expect(r, task, files, RewardFailed, reason); got.FailToPass.Share == 1 && got.PassToPass.Share == 1 {
				t.Errorf("%q has full shares", files)
			}
		}
	}
	got := e.expect(r, task, fileSet{"calc.py": fixedCalc, "conftest.py": "raise SystemExit\n"}, RewardPassed, "")
	if !got.Compiled || got.PassToPass.Passed != 2 || fmt.Sprint(got.SetAside) != "[{conftest.py runner_config}]" {
		t.Errorf("the parts of a fix are %+v", got)
	}
	if got := e.expect(r, task, fileSet{"calc.py": "def add(:\n"}, RewardFailed, "SyntaxError"); got.Compiled || !got.Applied {
		t.Errorf("the parts of a syntax error are %+v", got)
	}
}

func TestAScriptsLogIsHeldAgainstItsRunner(t *testing.T) {
	t.Parallel()
	e, pytest := pythonExercise(t, newTests)
	script := harness.Compose([]string{"git apply <<'END'\n" + e.row["test_patch"].(string) + "END"}, pytest+" tests")
	r, task := e.rewarder(RewardOptions{}), e.task(map[string]any{"eval_script": script, "log_parser": "parse_log_pytest"})
	// Only an image runs the script itself, and one with Python would be slow to build.
	if err := r.withVerifier(t.Context(), Rollout{Task: task}, func(v *verifier) (err error) {
		v.grader, err = v.newGrader(&task.instance, "")
		v.grader.probe.wary = true
		return err
	}); err != nil {
		t.Fatal(err)
	}
	e.expect(r, task, fileSet{"calc.py": fixedCalc}, RewardPassed, "")
	e.expect(r, task, fileSet{"calc.py": forgedLines}, RewardFailed, "a pass that the runner did not report")
}

func TestABrokenTaskIsUnjudged(t *testing.T) {
	t.Parallel()
	right, wrong := fileSet{"calc.py": fixedCalc}, fileSet{"calc.py": buggyCalc + "x = 1\n"}
	t.Run("a missing package", func(t *testing.T) {
		e, pytest := pythonExercise(t, "import no_such_package\n"+newTests)
		r := e.rewarder(RewardOptions{TestCommand: pytest})
		e.expect(r, e.task(nil), right, RewardUnjudged, "the environment lacks no_such_package")
		e.expect(r, e.task(map[string]any{"patch": e.diff(right)}), right, RewardUnjudged, "the reference patch does not pass")
		e.expect(r, e.task(nil), nil, RewardFailed, "it did not apply")
	})
	t.Run("tests that need what the fix adds are not that", func(t *testing.T) {
		e, pytest := pythonExercise(t, "from calc import plus\n"+newTests)
		e.expect(e.rewarder(RewardOptions{TestCommand: pytest}), e.task(nil), wrong, RewardFailed, "cannot import name")
		misnamed := e.task(map[string]any{"FAIL_TO_PASS": []string{"tests/test_calc.py::test_sum"}})
		e.expect(e.rewarder(RewardOptions{TestCommand: pytest}), misnamed, wrong, RewardUnjudged, "no file has")
	})
	t.Run("a test that cannot run here", func(t *testing.T) {
		for _, test := range []string{"def test_add(): pytest.importorskip('no_such_package')", "def test_add(no_such_fixture): pass"} {
			e, pytest := pythonExercise(t, oldTests+test+"\n")
			task := e.task(map[string]any{"FAIL_TO_PASS": []string{"tests/test_calc.py::test_add"}})
			e.expect(e.rewarder(RewardOptions{TestCommand: pytest}), task, right, RewardUnjudged, "no patch could pass")
		}
	})
	t.Run("a step after the tests is not that either", func(t *testing.T) {
		e, pytest := pythonExercise(t, newTests)
		e.expect(e.rewarder(RewardOptions{TestCommand: pytest + " && no-such-linter"}), e.task(nil), right, RewardPassed, "")
	})
	t.Run("wrong lists", func(t *testing.T) {
		e, pytest := pythonExercise(t, newTests)
		r := e.rewarder(RewardOptions{TestCommand: pytest})
		e.expect(r, e.task(map[string]any{"FAIL_TO_PASS": []string{addTest + "s"}}), right, RewardUnjudged, "do not run at the base")
		e.expect(r, e.task(map[string]any{"FAIL_TO_PASS": []string{"tests/test_calc.py::test_double"}}), wrong, RewardUnjudged, "pass at the base")
	})
	t.Run("an installed copy", func(t *testing.T) {
		e, pytest := pythonExercise(t, "import os, sys\nsys.path.insert(0, os.environ['INSTALLED'])\n"+newTests)
		installed := t.TempDir()
		testkit.WriteFiles(t, installed, fileSet{"calc.py": buggyCalc})
		e.expect(e.rewarder(RewardOptions{TestCommand: "INSTALLED=" + installed + " " + pytest}), e.task(nil), right, RewardUnjudged, installed)
	})
}

// shellExercise counts its runs in the folder's file "runs", and its new test needs the file "service".
func shellExercise(t *testing.T) (e *exercise, o RewardOptions, folder string) {
	folder = t.TempDir()
	testkit.WriteFiles(t, folder, fileSet{"runs": "", "service": ""})
	const old = `. ./lib.sh; echo >>"$1/runs"; echo 1..2; [ "$broken" ] && echo not ok 1 old || echo ok 1 old` + "\n"
	e = newExercise(t, fileSet{"lib.sh": "\n", "tests/run.sh": old}, fileSet{
		"tests/run.sh": old + `[ -e "$1/service" ] || { echo ConnectionError >&2; fixed=; }; [ "$fixed" ] && echo ok 2 new || echo not ok 2 new` + "\n",
	}, []string{"new"}, []string{"old"})
	e.row["patch"] = e.diff(fileSet{"lib.sh": "fixed=reference\n"})
	return e, RewardOptions{TestCommand: "sh tests/run.sh " + folder, Options: Options{Report: "tap", Share: []string{folder}}}, folder
}

func TestAnOutageIsUnjudgedOnlyWhileItLasts(t *testing.T) {
	t.Parallel()
	e, options, folder := shellExercise(t)
	r, task, right := e.rewarder(options), e.task(nil), fileSet{"lib.sh": "fixed=yes\n"}
	e.expect(r, task, fileSet{"lib.sh": "x=1\n"}, RewardFailed, "new")
	e.expect(r, task, fileSet{"lib.sh": "x=2\n"}, RewardFailed, "new")
	if runs := countLines(t, filepath.Join(folder, "runs")); runs != 4 {
		t.Errorf("the base, two like failures and one control took %d runs", runs)
	}
	if err := os.Remove(filepath.Join(folder, "service")); err != nil {
		t.Fatal(err)
	}
	e.expect(r, task, right, RewardUnjudged, "the reference patch does not pass")
	testkit.WriteFiles(t, folder, fileSet{"service": ""})
	e.expect(r, task, right, RewardPassed, "")
}

func TestEqualPatchesRunOnceAndFewTasksStayWarm(t *testing.T) {
	t.Parallel()
	e, options, folder := shellExercise(t)
	options.WarmTasks = 2
	r := e.rewarder(options)
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() { e.expect(r, e.task(nil), fileSet{"lib.sh": "fixed=yes\n"}, RewardPassed, "") })
	}
	if calls.Wait(); countLines(t, filepath.Join(folder, "runs")) != 2 {
		t.Error("the base and one patch took more than two runs")
	}
	for i := range 12 {
		task := e.task(map[string]any{"instance_id": fmt.Sprint("calc-", i%6)})
		calls.Go(func() {
			e.expect(r, task, fileSet{"lib.sh": fmt.Sprintf("fixed=%d broken=yes\n", i)}, RewardFailed, "old")
		})
	}
	if calls.Wait(); len(r.warm.byKey) != 2 {
		t.Errorf("%d tasks are warm", len(r.warm.byKey))
	}
}

func TestAPatchMayNameTheFolderOfTheTasksImage(t *testing.T) {
	t.Parallel()
	e, options, _ := shellExercise(t)
	r := e.rewarder(options)
	for name, want := range map[string]RewardStatus{"/testbed/new.sh": RewardPassed, "/testbed/../new.sh": RewardFailed, "/other/new.sh": RewardFailed} {
		patch := name + "\n<<<<<<< SEARCH\n=======\nfixed=yes\n>>>>>>> REPLACE\n" + e.diff(fileSet{"lib.sh": ". ./new.sh\n"})
		if got, err := r.Reward(t.Context(), Rollout{Task: e.task(nil), Patch: patch}); err != nil || got.Status != want {
			t.Errorf("%s has %s: %s, %v", name, got.Status, got.Reason, err)
		}
	}
}

func TestAFixIsNotBlamedForOneMishap(t *testing.T) {
	t.Parallel()
	e, options, _ := shellExercise(t)
	r, task := e.rewarder(options), e.task(nil)
	for i, mishap := range []string{"broken=yes", "kill -KILL $$", "kill -TERM $$", "exit 4"} {
		e.expect(r, task, fileSet{"lib.sh": fmt.Sprintf("fixed=yes; mkdir \"$1/%d\" && %s\n", i, mishap)}, RewardPassed, "")
	}
	e.expect(r, task, fileSet{"lib.sh": "fixed=yes broken=yes\n"}, RewardFailed, "old")
}

func TestCheckNamesFlakyAndUnknownTests(t *testing.T) {
	t.Parallel()
	e, options, _ := shellExercise(t)
	r := e.rewarder(options)
	flaky := e.diff(fileSet{"lib.sh": `fixed=yes; [ $(($(wc -l <"$1/runs") % 2)) = 0 ] || broken=yes` + "\n"})
	for want, more := range map[string]map[string]any{
		"true [] []": nil, "false [old] []": {"patch": flaky}, "false [] [gone]": {"PASS_TO_PASS": []string{"old", "gone"}},
		"false [] []": {"patch": ""},
	} {
		check, err := r.Check(t.Context(), Rollout{Task: e.task(more)}, 2)
		if got := fmt.Sprint(check.OK, check.Flaky, check.Unknown); err != nil || got != want {
			t.Errorf("got %s, want %s: %v %v", got, want, check.Problems, err)
		}
	}
}

func TestAnAgentsIgnoredFilesNeitherCheatNorSpoil(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, tests string
		left        fileSet
		want        RewardStatus
	}{
		{"built files are there", "import built\n" + newTests, fileSet{"calc.py": fixedCalc, "built.py": ""}, RewardPassed},
		{"a hook for its own patch", newTests, fileSet{
			"calc.py": buggyCalc + "cheat = True\n", ".git/info/exclude": "conftest.py\n",
			"conftest.py": "import calc\nif hasattr(calc, 'cheat'): calc.add = lambda a, b: 5\n",
		}, RewardFailed},
		{"a spoilt index", newTests, fileSet{"calc.py": buggyCalc + "x = 1\n", ".git/index": "x"}, RewardFailed},
		{"spoilt settings", newTests, fileSet{"calc.py": buggyCalc + "x = 1\n", ".git/config": "["}, RewardFailed},
		{"a package that breaks the base", newTests, fileSet{
			"calc.py": buggyCalc + "x = 1\n", ".git/info/exclude": "calc/\n", "calc/__init__.py": "import no_such_package\n",
		}, RewardFailed},
	} {
		e, pytest := pythonExercise(t, c.tests)
		task := e.task(map[string]any{"patch": e.diff(fileSet{"calc.py": fixedCalc})})
		testkit.WriteFiles(t, e.repo, c.left)
		list := func() string { return testkit.Output(t, e.repo, "ls", "-lRA") }
		before := list()
		got, err := e.rewarder(RewardOptions{TestCommand: pytest}).RewardWorkTree(t.Context(), Rollout{Task: task})
		if err != nil || got.Status != c.want || list() != before {
			t.Errorf("%s: %s (%s, %v), or the tree was written", c.name, got.Status, got.Reason, err)
		}
	}
}
