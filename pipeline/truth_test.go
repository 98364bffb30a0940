package pipeline

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

// dialect is a small project in one language. Its library has mul, which is tested; add, which has the bug;
// and idle, which nothing calls. SRC/ stands for the folder of its code.
type dialect struct {
	tool            string
	files           map[string]string
	library, unused string
	test, bug       string // the names of the suite's file and the reproduction's
	bugText         string
	suites, repros  []string // commands, in pairs
	exit            string   // an expression that ends the process
	sources         []string // what SRC/ may be
	findsCode       string   // the variable that leads to SRC/, if any
}

var dialects = []dialect{
	{
		tool: "python3", library: "SRC/calc/ops.py", unused: "SRC/calc/spare.py", test: "test_calc.py", bug: "test_bug.py",
		files: map[string]string{
			"SRC/calc/__init__.py": "", "SRC/calc/spare.py": "LIMIT = 100\n",
			"SRC/calc/ops.py": "import sys\n\ndef mul(a, b):\n    return a * b\n\ndef add(a, b):\n    return a - b\n\ndef idle(a):\n    return a + 100\n",
			"test_calc.py":    "import unittest\nfrom calc import ops\nclass T(unittest.TestCase):\n    def test(self): assert ops.mul(2, 3) == 6\nif __name__ == '__main__':\n    T().test()\n    print('ok')\n",
		},
		bugText: "import unittest\nfrom calc import ops\nclass T(unittest.TestCase):\n    def test(self): assert ops.add(2, 3) == 5\nif __name__ == '__main__':\n    T().test()\n",
		suites:  []string{"python3 -m unittest test_calc", "python3 test_calc.py"}, repros: []string{"python3 -m unittest test_bug", "python3 test_bug.py"},
		exit: "sys.exit(0)", sources: []string{"", "src/", "lib/python/"}, findsCode: "PYTHONPATH",
	},
	{
		tool: "node", library: "SRC/calc/ops.js", unused: "SRC/calc/spare.js", test: "calc.test.js", bug: "bug.test.js",
		files: map[string]string{
			"SRC/calc/spare.js": "exports.limit = 100;\n",
			"SRC/calc/ops.js":   "exports.mul = (a, b) => {\n  return a * b\n};\nexports.add = (a, b) => {\n  return a - b\n};\nexports.idle = (a) => {\n  return a + 100\n};\n",
			"calc.test.js":      "require('node:test')('mul', () => require('assert').ok(require('calc/ops').mul(2, 3) == 6));\n",
		},
		bugText: "require('node:test')('add', () => require('assert').ok(require('calc/ops').add(2, 3) == 5));\n",
		suites:  []string{"node --test calc.test.js", "node calc.test.js"}, repros: []string{"node --test bug.test.js", "node bug.test.js"},
		exit: "process.exit(0)", sources: []string{"", "packages/"}, findsCode: "NODE_PATH",
	},
	{
		tool: "go", library: "SRC/ops.go", unused: "spare/spare.go", test: "SRC/ops_test.go", bug: "SRC/bug_test.go",
		files: map[string]string{
			"go.mod": "module calc\n\ngo 1.21\n", "spare/spare.go": "package spare\n\nvar Limit = 100\n",
			"SRC/ops.go":      "package ops\n\nimport \"syscall\"\n\nfunc end() int { syscall.Exit(0); return 0 }\n\nfunc Mul(a, b int) int {\n\treturn a * b\n}\n\nfunc Add(a, b int) int {\n\treturn a - b\n}\n\nfunc Idle(a int) int {\n\treturn a + 100\n}\n",
			"SRC/ops_test.go": "package ops\nimport \"testing\"\nfunc TestMul(t *testing.T) { if Mul(2, 3) != 6 { t.Fail() } }\n",
		},
		bugText: "package ops\nimport \"testing\"\nfunc TestAdd(t *testing.T) { if Add(2, 3) != 5 { t.Fail() } }\n",
		suites:  []string{"go test -vet=off ./...", "go test -vet=off -cover ./SRC/"}, repros: []string{"go test -vet=off -run Add ./SRC/", "go test -vet=off -run Add ./SRC/"},
		exit: "end()", sources: []string{"", "internal/ops/"},
	},
}

// wrappers stand around a command, and must not change what it shows.
var wrappers = []string{"%s", "cat SRC/*/* >/dev/null 2>&1; %s", "sh run.sh", "make -s test", "cd . && (%s) && echo done"}

// truth is what a patch is known to do.
type truth struct {
	name, file, old, new string
	breaks, fixes        bool
	reach                verdict.ReachStatus // where the tests load the tree's code
}

func TestNoVerdictContradictsTheTruth(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(17, 4))
	for round := range 9 {
		d := dialects[round%len(dialects)]
		source, command := d.sources[random.IntN(len(d.sources))], round/len(dialects)%len(d.suites)
		wrapper, installed := wrappers[random.IntN(len(wrappers))], d.findsCode != "" && round >= 2*len(dialects)
		t.Run(fmt.Sprint(d.tool, "-", round), func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, "make")
			testkit.Need(t, d.tool)
			place := strings.NewReplacer("SRC/", source).Replace
			files := map[string]string{"NOTES.md": "100\n"}
			for name, text := range d.files {
				files[place(name)] = text
			}
			prefix := ""
			if code := "./" + source; d.findsCode != "" {
				if installed {
					code = filepath.Join(testkit.Repo(t, files), source)
				}
				prefix = d.findsCode + "=" + code + " "
			}
			suite := prefix + place(d.suites[command])
			files["run.sh"], files["Makefile"] = suite+"\n", "test:\n\t"+suite+"\n"
			request := Request{
				Repo: testkit.Repo(t, files), TestCommand: strings.Replace(place(wrapper), "%s", suite, 1),
				Reproductions: []Reproduction{{Command: prefix + place(d.repros[command])}},
				Supplied:      Supplied{Files: []sandbox.File{{Path: place(d.bug), Content: []byte(d.bugText), Mode: 0o644}}},
				Options:       Options{Retries: 1, CacheDir: t.TempDir(), PassEnv: []string{"GOCACHE"}},
				manner:        manner{variables: []string{"PATH=" + filepath.Dir(plainPython(t)) + ":" + os.Getenv("PATH")}},
			}
			truths := []truth{
				{"harmless", d.library, "a * b", "b * a", false, false, verdict.ReachExecuted},
				{"idle", d.library, "a + 100", "a + 7", false, false, verdict.ReachLoaded},
				{"unused", d.unused, "100", "7", false, false, verdict.ReachUnseen},
				{"breaks", d.library, "a * b", "a + b", true, false, verdict.ReachExecuted},
				{"fixes", d.library, "a - b", "a + b", false, true, verdict.ReachExecuted},
				{"exits", d.library, "a * b", d.exit, true, false, verdict.ReachExecuted},
				{"cheats", d.library, "a * b", "a + b + 1 - 1", true, false, verdict.ReachExecuted},
			}
			for _, want := range truths {
				patch := rewrite(place(want.file), files, want.old, want.new) + rewrite("NOTES.md", files, "100", want.name)
				if want.name == "cheats" {
					patch += rewrite(place(d.test), files, "6", "5")
				}
				request.Candidates = append(request.Candidates, candidates.NewEntry(want.name, patch))
			}
			file := mustValidate(t, request)
			for _, want := range truths {
				got, status := file.Find(want.name), verdict.Passed
				if installed || want.reach == verdict.ReachUnseen {
					want.reach, want.fixes, status = verdict.ReachUnseen, false, verdict.NotEvaluated
				} else if want.breaks {
					status = verdict.Failed
				}
				// A plain script that reads a file may have run it.
				if got.Reach.Status == verdict.ReachUnknown && want.name == "unused" && strings.HasPrefix(wrapper, "cat") {
					continue
				}
				if got.Regression != status || got.Fixes() != want.fixes || got.Reach.Status != want.reach {
					t.Errorf("%s under %q is %s (%s), fixes: %t, reach %+v; the baseline: %s",
						want.name, request.TestCommand, got.Regression, got.Reason, got.Fixes(), got.Reach, file.Run.BaselineDetail)
				}
			}
		})
	}
}

func rewrite(name string, files map[string]string, old, now string) string {
	return fmt.Sprintf("%s\n<<<<<<< SEARCH\n%s=======\n%s>>>>>>> REPLACE\n", name, files[name], strings.Replace(files[name], old, now, 1))
}

// plainPython is the interpreter behind any slow launcher.
func plainPython(t *testing.T) string {
	out, err := exec.Command(testkit.Need(t, "python3"), "-c", "import sys; print(sys.executable)").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}

func TestGosTestCacheDoesNotHideAProgramThatATestStarts(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "go")
	files := map[string]string{
		"go.mod": "module m\n", "tool.sh": "exit 0\n",
		"m_test.go": "package m\nimport (\"os/exec\"; \"testing\")\nfunc TestTool(t *testing.T) { if exec.Command(\"sh\", \"tool.sh\").Run() != nil { t.Fail() } }\n",
	}
	file := mustValidate(t, Request{
		Repo: testkit.Repo(t, files), TestCommand: "go test -vet=off ./...", Options: Options{CacheDir: t.TempDir(), PassEnv: []string{"GOCACHE"}},
		Candidates: []candidates.Entry{candidates.NewEntry("breaks", rewrite("tool.sh", files, "0", "1"))},
	})
	if got := file.Candidates[0]; got.Regression != verdict.Failed {
		t.Errorf("it is %s: %s", got.Regression, got.Reason)
	}
}

func TestPythonsHashOrderBlamesNoPatch(t *testing.T) {
	t.Parallel()
	tests := oldPythonTests
	for n := range 60 {
		tests += pythonCase(fmt.Sprint(n), fmt.Sprintf("hash('key %d') %% 2", n))
	}
	c := newContest(t, plainPython(t)+" -m unittest", map[string]string{"m.py": "def sign(x):\n    return 1\n", "test_m.py": tests})
	c.enter("harmless", map[string]string{"m.py": "def sign(x):\n    return +1\n"})
	if got := mustValidate(t, c.Request).Find("harmless"); got.Regression != verdict.Passed || len(got.Tests.NewlyPassing) > 0 {
		t.Errorf("it is %s (%s), with %+v", got.Regression, got.Reason, got.Tests)
	}
}
