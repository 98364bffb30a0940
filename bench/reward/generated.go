package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/git"
)

const (
	modules        = 20
	testsPerModule = 10
	// work makes the suite last about a second.
	work = 90_000
)

// pytestTask has a bug in one of its modules, and lists every test.
func (b *bench) pytestTask() (*task, error) {
	files := map[string]string{"calc/__init__.py": "", "calc/add.py": "def add(a, b):\n    return a - b\n"}
	var passing []string
	for m := range modules {
		path, tests := fmt.Sprintf("tests/test_step%d.py", m), fmt.Sprintf("from calc.step%d import total\n", m)
		for n := work; n < work+testsPerModule; n++ {
			tests += fmt.Sprintf("\n\ndef test_%[1]d():\n    assert total(%[1]d) == %d\n", n, n*(n-1)/2+n*m)
			passing = append(passing, fmt.Sprintf("%s::test_%d", path, n))
		}
		files[path] = tests
		files[fmt.Sprintf("calc/step%d.py", m)] = fmt.Sprintf("def total(n):\n    return sum(i + %d for i in range(n))\n", m)
	}
	t := &task{
		ID:         "pytest",
		TestPatch:  "--- /dev/null\n+++ b/tests/test_add.py\n@@ -0,0 +1,3 @@\n+from calc.add import add\n+def test_add():\n+    assert add(2, 3) == 5\n",
		Reference:  "--- a/calc/add.py\n+++ b/calc/add.py\n@@ -1,2 +1,2 @@\n def add(a, b):\n-    return a - b\n+    return a + b\n",
		FailToPass: list("tests/test_add.py::test_add"), PassToPass: list(passing...),
	}
	return t, b.commit(t, files)
}

const shellBug = "answer() { echo 0; }\n"

// shellTask costs almost nothing to test. Only shellPatch(number) fixes it, so an answer for another task shows.
func (b *bench) shellTask(number int) (*task, error) {
	const check = `if [ "$(answer)" %s ]; then echo 'ok - %s'; else echo 'not ok - %[2]s'; fi` + "\n"
	kept, fixed := fmt.Sprintf(check, "-ge 0", "natural"), fmt.Sprintf(check, fmt.Sprint("= ", number), "exact")
	t := &task{
		ID:         fmt.Sprint("shell-", number),
		TestPatch:  "--- a/tests/run.sh\n+++ b/tests/run.sh\n@@ -2,2 +2,3 @@\n " + kept + "-echo 1..1\n+" + fixed + "+echo 1..2\n",
		Reference:  shellPatch(number, 0),
		FailToPass: list("exact"), PassToPass: list("natural"),
	}
	return t, b.commit(t, map[string]string{"answer.sh": shellBug, "tests/run.sh": ". ./answer.sh\n" + kept + "echo 1..1\n"})
}

func shellPatch(value, variant int) string {
	return fmt.Sprintf("--- a/answer.sh\n+++ b/answer.sh\n@@ -1 +1 @@\n-%s+answer() { : %d; echo %d; }\n", shellBug, variant, value)
}

// commit gives a task its repository.
func (b *bench) commit(t *task, files map[string]string) error {
	t.Repo, t.clone = "generated/"+t.ID, filepath.Join(b.dir, t.ID)
	if err := git.Create(b.ctx, t.clone, "Generate", files); err != nil {
		return err
	}
	head, err := git.Run(b.ctx, t.clone, "rev-parse", "HEAD")
	t.BaseCommit = strings.TrimSpace(string(head))
	return err
}

func list(names ...string) json.RawMessage {
	data, _ := json.Marshal(names) // strings always encode
	return data
}
