package pipeline

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/verdict"
)

func TestAChosenTestFileThatStopsTheRunnerIsLeftOut(t *testing.T) {
	t.Parallel()
	if exec.Command(plainPython(t), "-c", "import pytest").Run() != nil {
		testkit.Missing(t, "pytest")
	}
	for name, obstacle := range map[string]string{"crash": "raise SystemExit(3)\n", "hang": "import time\ntime.sleep(60)\n"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newContest(t, plainPython(t)+" -m pytest -q {tests}", map[string]string{
				"m.py": "def sign(x):\n    return 1\n", "test_m.py": oldPythonTests,
				"test_far.py": "import m\n" + obstacle + "def test_far():\n    assert m.sign(1)\n",
			})
			c.enter("breaks", map[string]string{"m.py": "def sign(x):\n    return 0\n"})
			c.Output, c.Resume, c.Timeout = filepath.Join(t.TempDir(), "v.jsonl"), true, 8*time.Second
			for _, next := range []string{"also", "again"} {
				file := mustValidate(t, c.Request)
				last := file.Candidates[len(file.Candidates)-1]
				if strings.Contains(file.Run.TestCmd, "test_far") || last.Regression != verdict.Failed || len(file.Run.Warnings) != 1 {
					t.Fatalf("%s gave %s (%s), with the warnings %q", file.Run.TestCmd, last.Regression, file.Run.BaselineDetail, file.Run.Warnings)
				}
				c.enter(next, map[string]string{"m.py": "def sign(x):\n    return '" + next + "'\n"})
			}
		})
	}
}
