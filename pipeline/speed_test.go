package pipeline

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

func TestAScaledTimeoutEndsAHangButNotARebuild(t *testing.T) {
	defer func(usual time.Duration) { shortestTimeout = usual }(shortestTimeout)
	shortestTimeout = time.Second
	request := shellProject(t)
	request.Reproductions, request.NoCanary = nil, true
	// Any change to data.txt costs a rebuild that is longer than the scaled limit.
	request.TestCommand = `test "$(wc -c < data.txt)" -eq 6 || sleep 2; . ./lib.sh`
	request.Candidates = []candidates.Entry{
		slotted("hangs", "sleep 100"),
		candidates.NewEntry("rebuilds", "data.txt\n<<<<<<< SEARCH\nclean\n=======\nchanged\n>>>>>>> REPLACE\n"),
	}
	file := mustValidate(t, request)
	if hang := file.Find("hangs"); hang.Regression != verdict.Timeout {
		t.Errorf("the hang is %s", hang.Regression)
	}
	if rebuild := file.Find("rebuilds"); rebuild.Regression != verdict.Passed {
		t.Errorf("the rebuild is %s: %s", rebuild.Regression, rebuild.Reason)
	}
}

func TestFailEarlySparesTheSuiteOnceATestHasSunkACandidate(t *testing.T) {
	python, log := testkit.Need(t, "python3"), filepath.Join(t.TempDir(), "slow runs")
	request := Request{
		Repo: testkit.Repo(t, map[string]string{
			"lib.py": "VALUE = 1\n",
			"test_lib.py": fmt.Sprintf(`import time, unittest, lib
class T(unittest.TestCase):
    def test_quick(self):
        self.assertEqual(lib.VALUE, 1)
    def test_slow(self):
        with open(%q, "a") as log:
            log.write("run\n")
        time.sleep(4)
`, log),
		}),
		TestCommand: python + " -m unittest",
		Options:     Options{Jobs: 1, FailEarly: true, Retries: 1, CacheDir: t.TempDir(), Share: []string{filepath.Dir(log)}},
	}
	for value := 2; value < 5; value++ {
		request.Candidates = append(request.Candidates,
			candidates.NewEntry(fmt.Sprint(value), fmt.Sprintf("lib.py\n<<<<<<< SEARCH\nVALUE = 1\n=======\nVALUE = %d\n>>>>>>> REPLACE\n", value)))
	}
	for i, c := range mustValidate(t, request).Candidates {
		if c.Regression != verdict.Failed || c.Tests.Partial != (i > 0) || c.Tests.Regressed[0].Test != "test_lib.T.test_quick" {
			t.Errorf("%s: %s, %+v", c.ID, c.Regression, c.Tests)
		}
	}
	if runs := countLines(t, log); runs != 2 {
		t.Errorf("the slow test ran %d times, want once for the base and once for the first candidate", runs)
	}
}

func TestAutoLeavesTheOverlayWhenOnlyItFailsTheBaseline(t *testing.T) {
	request := shellProject(t)
	request.Candidates = []candidates.Entry{slotted("fix", "fixed=yes")}
	if mustValidate(t, request).Run.Sandbox != string(sandbox.Overlay) {
		testkit.Missing(t, "the overlay sandbox")
	}
	request.TestCommand = `test "$(stat -f -c %T .)" != overlayfs && sh check.sh`
	run := mustValidate(t, request).Run
	if run.Sandbox != string(sandbox.Worktree) || run.Baseline != verdict.BaselineOK || run.SandboxNote == "" {
		t.Errorf("sandbox %s (%s), baseline %s", run.Sandbox, run.SandboxNote, run.BaselineDetail)
	}
}

func TestVerdictsStaySmallWithFiftyThousandTests(t *testing.T) {
	request := shellProject(t)
	request.Reproductions, request.Report = nil, "tap"
	request.TestCommand = `word=ok; . ./lib.sh; echo 1..50000; seq 50000 | sed "s|.*|$word - tests/module/test_file.py::TestClass::test_case_&|"`
	request.Candidates = []candidates.Entry{slotted("fine", "other=1"), slotted("ruins", "word='not ok'")}
	var written bytes.Buffer
	if err := mustValidate(t, request).Write(&written); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(written.String()) {
		if limit := map[bool]int{true: 250_000, false: 40_000}[strings.HasPrefix(line, `{"record":"run"`)]; len(line) > limit {
			t.Errorf("a record has %d bytes: %.60s", len(line), line)
		}
	}
	file, err := verdict.Read(&written)
	if err != nil {
		t.Fatal(err)
	}
	if passed, ruined := len(file.Run.BaselineTests.Passed), file.Find("ruins").Tests.RegressedCount; passed != 50000 || ruined != 50000 {
		t.Errorf("%d tests pass at the base and %d regress, want 50000 each", passed, ruined)
	}
}
