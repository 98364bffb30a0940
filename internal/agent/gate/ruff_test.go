package gate

import (
	"os"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func TestRuffBlocksOnlyNewErrors(t *testing.T) {
	t.Setenv("PATH", os.Getenv("PATH")+":"+testkit.Installed(t, "linters/bin"))
	files := map[string]string{
		OwnFile:         "[[checks]]\nname = 'ruff'\ndir = 'api'\nsource = { type = 'ruff' }",
		"api/ruff.toml": "lint.select = ['F']\n", "api/a b.py": "import os\n", "api/old.py": "import os\n", "api/n.py": "print(a1)\n",
	}
	for _, c := range []struct {
		edit string
		want Outcome
		text string
	}{
		{"echo 'import os' >outside.py", Pass, "SKIP  ruff"},
		{"printf 'x = 1\\nimport os\\n' >'api/a b.py'", Pass, "PASS  ruff"},
		{"echo 'import sys' >>'api/a b.py'", Fail, "FAIL  ruff\n  api/a b.py:2: error: F401"},
		{"git mv api/old.py api/new.py", Pass, "PASS  ruff"},
		{"echo 'print(a2)' >api/n.py", Fail, "Undefined name `a2`"},
		{"echo 'x = 1' >>api/old.py; echo unstaged >>'api/a b.py'; git add api/old.py; exit", Pass, "in a sandbox"},
		{"echo 'x = 1' >api/new.py; echo 'typo = 1' >>api/ruff.toml", Fail, "exit code 2"},
	} {
		expectOutcome(t, after(t, files, c.edit+"; git add ."), "git commit", c.want, c.text)
	}
}
