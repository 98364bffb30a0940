package pipeline

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

func edit(id, file, search, replace string) candidates.Entry {
	return candidates.NewEntry(id, fmt.Sprintf("%s\n<<<<<<< SEARCH\n%s\n=======\n%s\n>>>>>>> REPLACE\n", file, search, replace))
}

func warmPytest(t *testing.T) string {
	t.Helper()
	const landlockVersion = "import ctypes; assert ctypes.CDLL(None).syscall(444, None, ctypes.c_long(0), 1) >= 3"
	if exec.Command(testkit.Need(t, "python3"), "-c", landlockVersion).Run() != nil {
		testkit.Missing(t, "Landlock of Linux 6.2")
	}
	return testkit.Installed(t, "python/bin/pytest")
}

// fastRequest has one job, so that nobody is run whole for being the favourite.
func fastRequest(t *testing.T, command string, files map[string]string, pool ...candidates.Entry) Request {
	t.Helper()
	return Request{
		Repo: testkit.Repo(t, files), TestCommand: command, Candidates: pool,
		Options: Options{Fast: true, ConfirmBy: verdict.Ladder, Jobs: 1, Retries: 1, CacheDir: t.TempDir()},
	}
}

// expectGrounds checks each verdict's status, and the ends of the names of the tests that it rests on.
func expectGrounds(t *testing.T, file *verdict.File, want map[string]string) {
	t.Helper()
	for id, expected := range want {
		c := file.Find(id)
		words := []string{string(c.Regression), "whole"}
		if c.Selected() {
			words[1] = map[bool]string{true: "warm", false: "cold"}[c.Tests.Selection.Warm]
			for _, test := range c.Tests.Selection.Tests {
				words = append(words, test[strings.LastIndexAny(test, ".:")+1:])
			}
		}
		if got := strings.Join(words, " "); got != expected {
			t.Errorf("%s: %s (%s), want %s", id, got, c.Reason, expected)
		}
	}
}

const fastLibrary = `import functools
LIMIT = 1
def left():
    return "l"
def right():
    "Has a docstring."
    return "r"
def early():
    return "e"
def shared():
    return "s"
def apart():
    return "a"
def idle():
    return "i"
@functools.lru_cache(None)
def remembered():
    return "m"
EARLY = early()
`

var fastPytestProject = map[string]string{"lib.py": fastLibrary, "unused.py": "X = 1\n", "test_lib.py": `import subprocess, sys, pytest, lib
@pytest.fixture(scope="module")
def wide(): return lib.shared()
def test_left(wide): assert lib.left() == "l"
def test_right(wide): assert lib.right() == "r" and wide == "s"
def test_early(): assert lib.EARLY == "e" and lib.LIMIT == 1
def test_child(): subprocess.run([sys.executable, "-c", "import lib; assert lib.apart() == 'a'"], check=True)
def test_first(): assert lib.remembered()
def test_second(): assert lib.remembered() == "m"
`}

func returns(id, old, now string) candidates.Entry {
	return edit(id, "lib.py", fmt.Sprintf("    return %q", old), "    return "+now)
}

func TestFastRunsWhatAChangeReachesAndConfirmsTheWinner(t *testing.T) {
	t.Parallel()
	request := fastRequest(t, warmPytest(t), fastPytestProject,
		returns("hidden", "m", `"wrong"`), returns("sound", "l", `"l" + ""`), returns("also sound", "r", `"r" * 1`),
		returns("breaks", "r", `"wrong"`), returns("at load", "e", `"wrong"`), returns("in a fixture", "s", `"wrong"`),
		returns("in a child", "a", `"wrong"`), returns("never run", "i", `"other"`), edit("constant", "lib.py", "LIMIT = 1", "LIMIT = 2"),
		edit("unloadable", "lib.py", "LIMIT = 1", "LIMIT = missing"), edit("unseen", "unused.py", "X = 1", "X = 2"))
	request.Output = filepath.Join(t.TempDir(), "verdicts.jsonl")
	fast := mustValidate(t, request)
	expectGrounds(t, fast, map[string]string{
		"hidden": "failed whole", "sound": "passed whole", "also sound": "passed warm test_right", "breaks": "failed warm test_right",
		"at load": "failed warm", "in a fixture": "failed warm", "in a child": "failed warm test_child",
		"never run": "passed warm test_child", "constant": "failed warm", "unloadable": "failed whole", "unseen": "not_evaluated warm",
	})
	if ranking := mustVote(t, fast); *ranking.Winner != "sound" || ranking.Unconfirmed || len(fast.Run.Warnings) != 1 {
		t.Errorf("%s wins, with the warnings %q", *ranking.Winner, fast.Run.Warnings)
	}

	request.Fast, request.Resume = false, true
	for _, exact := range mustValidate(t, request).Candidates {
		c := fast.Find(exact.ID)
		if exact.Selected() || exact.Regression != c.Regression || !slices.Equal(exact.Broken(), c.Broken()) || exact.Reach.Status != c.Reach.Status {
			t.Errorf("%s: %+v and %+v when resumed without --fast, but %+v and %+v with it", c.ID, exact.Tests, exact.Reach, c.Tests, c.Reach)
		}
	}
}

func TestFastSelectsTheTestsThatAskForANewName(t *testing.T) {
	t.Parallel()
	before := func(id, file, line, added string) candidates.Entry { return edit(id, file, line, added+"\n"+line) }
	global := func(id, added string) candidates.Entry { return before(id, "lib.py", "def size(x):", added) }
	member := func(id, added string) candidates.Entry { return before(id, "lib.py", "    def show(self, x):", added) }
	file := mustValidate(t, fastRequest(t, testkit.Need(t, "python3")+" -m unittest", map[string]string{
		"lib.py": `import os
from starred import *
class Base:
    def name(self): return "base"
class Printer(Base):
    def show(self, x):
        return getattr(self, "show_" + type(x).__name__, str)(x)
def size(x):
    return len(x)
class Registry(type):
    def __init__(cls, name, bases, members): cls.count = sum(map(callable, members.values()))
class Counted(metaclass=Registry):
    def one(self): pass
`,
		"starred.py": "def given(): return 1\n", "plugin.py": "import os\nos.environ['PLUGIN'] = '1'\n",
		"test_lib.py": `import os, unittest, lib
class T(unittest.TestCase):
    def test_asks(self): assert not hasattr(lib, "extra")
    def test_count(self): assert lib.Counted.count == 1
    def test_given(self): assert lib.given() == 1
    def test_name(self): assert lib.Printer().name() == "base"
    def test_plugin(self): assert "PLUGIN" not in os.environ
    def test_show(self): assert lib.Printer().show(1) == "1"
    def test_size(self): assert lib.size("a") == 1
`,
	}, edit("winner", "lib.py", "    return len(x)", "    return len(x) + 0"),
		edit("helper", "lib.py", "    return len(x)", "    return count(x)\nfrom os import sep\ndef count(x): return len(x + sep) - 1"),
		global("shadows", "def len(x): return 0"), global("asked for", "extra = 1"), global("loads", "import plugin"),
		global("replaces", "def given(): return 0"), before("exported", "starred.py", "def given(): return 1", "def len(x): return 0"),
		member("overrides", "    def name(self): return 'own'"), member("dispatched", "    def show_int(self, x): return 'int'"),
		before("counted", "lib.py", "    def one(self): pass", "    def two(self): pass")))
	expectGrounds(t, file, map[string]string{
		"helper": "passed cold test_size", "shadows": "failed cold test_size", "asked for": "failed cold test_asks",
		"overrides": "failed cold test_name", "dispatched": "failed cold test_show",
		"loads": "failed whole", "replaces": "failed whole", "exported": "failed whole", "counted": "failed whole",
	})
}

func TestFastHearsWhatANewNameDoesDuringAnImport(t *testing.T) {
	t.Parallel()
	add := func(id, file, line, added string) candidates.Entry { return edit(id, file, line, line+"\n"+added) }
	file := mustValidate(t, fastRequest(t, warmPytest(t), map[string]string{
		"lib.py": `"Has a docstring."
from __future__ import annotations
import sys
class Base:
    def title(self): return "base"
    def store(self, value):
        self.stored = value
    size = property(None, store)
class Page(Base):
    def show(self): pass
TITLE = Page().title()
STRICT = getattr(sys.modules[__name__], "strict", False)
def idle():
    return 0
`,
		"speedups.py": "def speed(): return 2\n", "backend.py": "try: from speedups import speed\nexcept Exception: speed = int\n",
		"test_lib.py": `import lib
def test_first(): pass
def test_size():
    page = lib.Page()
    page.size = 1
    assert getattr(page, "stored", 1) == 1
def test_strict(): assert not lib.STRICT
def test_title(): assert lib.TITLE == "base"
`,
		"test_speed.py": "import backend\ndef test_other(): pass\ndef test_speed(): assert backend.speed() == 2\n",
		"test_zoo.py":   "import zoo\ndef test_zoo(): zoo.feed()\n", "zoo.py": "def feed():\n    return 1\n",
	}, edit("winner", "lib.py", "    return 0", "    return 1"),
		add("unused", "lib.py", "    return 0", "def spare(): pass"),
		add("overrides", "lib.py", "    def show(self): pass", "    def title(self): return 'own'"),
		add("asked for", "lib.py", "import sys", "strict = True"),
		add("hides a setter", "lib.py", "    def show(self): pass", "    size = 0"),
		edit("setter", "lib.py", "        self.stored = value", "        self.stored = 2"),
		add("raises", "speedups.py", "def speed(): return 2", "def more(x: Missing): pass"),
		candidates.NewEntry("raises elsewhere", "zoo.py\n<<<<<<< SEARCH\n    return 1\n=======\n    return 2\n>>>>>>> REPLACE\n"+
			"speedups.py\n<<<<<<< SEARCH\ndef speed(): return 2\n=======\nMORE = missing\ndef speed(): return 2\n>>>>>>> REPLACE\n")))
	expectGrounds(t, file, map[string]string{
		"unused": "passed warm test_first", "setter": "failed warm test_size", "overrides": "failed warm", "asked for": "failed warm",
		"raises": "failed whole", "raises elsewhere": "failed whole",
	})
}

func TestNoStatePassesBetweenWarmRuns(t *testing.T) {
	const litter = `(open(%s, "x").close(), "l")[1]`
	inTemp := fmt.Sprintf(litter, `__import__("tempfile").gettempdir() + "/litter"`)
	inMemory := `"l" if vars(functools).setdefault("owner", %d) == %[1]d else "taken"`
	for _, backend := range []sandbox.Backend{sandbox.Auto, sandbox.Worktree} {
		t.Run(string(backend), func(t *testing.T) {
			t.Parallel()
			request := fastRequest(t, warmPytest(t), fastPytestProject,
				returns("winner", "l", `"l" + ""`), returns("temp 1", "l", inTemp), returns("temp 2", "l", inTemp+" * 1"),
				returns("memory 1", "l", fmt.Sprintf(inMemory, 1)), returns("memory 2", "l", fmt.Sprintf(inMemory, 2)),
				returns("tree", "l", fmt.Sprintf(litter, `"litter"`)), returns("after", "l", `"wrong" if __import__("os").path.exists("litter") else "l"`))
			request.Sandbox = backend
			const warm = "passed warm test_left"
			expectGrounds(t, mustValidate(t, request), map[string]string{
				"temp 1": warm, "temp 2": warm, "memory 1": warm, "memory 2": warm, "tree": "passed whole", "after": warm,
			})
		})
	}
}

func TestNoFileModePassesBetweenWarmRuns(t *testing.T) {
	t.Parallel()
	const inTemp = `(__import__("os").chmod(__import__("tempfile").mkdtemp(), 0o755), "l")[1]`
	file := mustValidate(t, fastRequest(t, warmPytest(t), fastPytestProject,
		returns("winner", "l", `"l" + ""`), returns("temp", "l", inTemp),
		returns("tree", "l", `(__import__("os").chmod("unused.py", 0o755), "l")[1]`),
		returns("after", "l", `"wrong" if __import__("os").stat("unused.py").st_mode & 0o100 else "l"`)))
	expectGrounds(t, file, map[string]string{"temp": "passed warm test_left", "tree": "passed whole", "after": "passed warm test_left"})
}

func TestAWarmStartComesBeforeTheProjectsOwnPrograms(t *testing.T) {
	t.Parallel()
	file := mustValidate(t, fastRequest(t, warmPytest(t), map[string]string{
		"lib.py":      fastLibrary,
		"conftest.py": "import os, subprocess, sys\nos.environ['MADE'] = subprocess.getoutput(sys.executable + ' -c \"import lib; print(lib.right())\"')\n",
		"test_lib.py": "import os, lib\ndef test_left(): assert lib.left()\ndef test_made(): assert os.environ['MADE'] == 'r'\n",
	}, returns("winner", "l", `"x"`), returns("sound", "l", `"y"`), returns("breaks", "r", `"wrong"`)))
	expectGrounds(t, file, map[string]string{"sound": "passed cold test_left", "breaks": "failed whole"})
}

func TestAnUnheardProgramOfASharedFixtureCountsForEveryTest(t *testing.T) {
	for flag, sound := range map[string]string{"-E": "passed whole", "-B": "passed cold test_left"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			file := mustValidate(t, fastRequest(t, testkit.Installed(t, "python/bin/pytest")+" && true", map[string]string{
				"lib.py": fastLibrary, "test_lib.py": `import subprocess, sys, pytest, lib
@pytest.fixture(scope="module")
def made(): return subprocess.check_output([sys.executable, "` + flag + `", "-c", "import lib; print(lib.right())"])
def test_left(): assert lib.left()
def test_some(made): assert made
def test_value(made): assert made.strip() == b"r"
`,
			}, returns("winner", "l", `"x"`), returns("sound", "l", `"y"`), returns("breaks", "r", `"wrong"`)))
			expectGrounds(t, file, map[string]string{"sound": sound, "breaks": "failed whole"})
		})
	}
}

func TestAWinnerThatWasNotConfirmedSaysSo(t *testing.T) {
	t.Parallel()
	request := fastRequest(t, testkit.Need(t, "python3")+" -m unittest", map[string]string{
		"lib.py": fastLibrary, "test_lib.py": `import unittest, lib
class T(unittest.TestCase):
    def test_left(self): assert lib.left()
    def test_right(self): assert lib.right()
`,
	}, returns("first", "l", `"x"`), returns("second", "r", `"y"`), returns("third", "r", `"z"`))
	request.Jobs = 2
	file := mustValidate(t, request)
	expectGrounds(t, file, map[string]string{"first": "passed whole", "second": "passed cold test_right"})
	file.Candidates = file.Candidates[1:]
	if ranking := mustVote(t, file); !ranking.Unconfirmed || !strings.Contains(ranking.TierDetail, "selected tests") {
		t.Errorf("%s wins, and %s", *ranking.Winner, ranking.TierDetail)
	}
}

func TestFastStartsColdWhereAForkWouldDiffer(t *testing.T) {
	pytest := testkit.Installed(t, "python/bin/pytest")
	for name, c := range map[string]struct{ command, conftest string }{
		"a thread":         {pytest, "import threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()\n"},
		"tests that write": {pytest, "def pytest_runtest_call(): open('log', 'a').close()\n"},
		"two programs":     {pytest + " && test -e lib.py", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := map[string]string{"lib.py": fastLibrary, "test_lib.py": fastPytestProject["test_lib.py"], "conftest.py": c.conftest}
			file := mustValidate(t, fastRequest(t, c.command, files,
				returns("winner", "l", `"l" + ""`), returns("sound", "r", `"r" * 1`), returns("breaks", "r", `"wrong"`)))
			expectGrounds(t, file, map[string]string{"winner": "passed whole", "sound": "passed cold test_right", "breaks": "failed cold test_right"})
		})
	}
}

func TestFastBlamesNobodyForATestThatNeedsAnother(t *testing.T) {
	t.Parallel()
	file := mustValidate(t, fastRequest(t, testkit.Need(t, "python3")+" -m unittest", map[string]string{
		"lib.py": fastLibrary, "test_lib.py": `import subprocess, sys, unittest, lib
class T(unittest.TestCase):
    def test_1(self): T.ready = lib.left()
    def test_2(self): assert lib.right() and T.ready
    def test_source(self): assert "TODO" not in open(lib.__file__).read()
    def test_unheard(self): subprocess.run([sys.executable, "-E", "-c", "import lib; assert lib.apart() == 'a'"], check=True)
`,
	}, returns("winner", "l", `"l" + ""`), returns("needs", "r", `"r" * 1`), returns("unheard", "a", `"wrong"`), returns("read", "i", `"TODO"`)))
	expectGrounds(t, file, map[string]string{
		"needs": "passed whole", "unheard": "failed cold test_source test_unheard", "read": "failed cold test_source test_unheard",
	})
}

func TestMarkersThatFailATestAtTheBaseDoNotExcuseIt(t *testing.T) {
	t.Parallel()
	file := mustValidate(t, fastRequest(t, testkit.Need(t, "python3")+" -m unittest", map[string]string{
		"lib.py": fastLibrary, "test_lib.py": `import unittest, lib
class T(unittest.TestCase):
    def test_left(self): assert lib.left()
    def test_compiles(self): assert lib.right.__code__.co_names == () and lib.right() == "r"
`,
	}, returns("winner", "l", `"l" + ""`), returns("sound", "i", `"other"`), returns("breaks", "r", `"wrong"`)))
	expectGrounds(t, file, map[string]string{"sound": "passed whole", "breaks": "failed whole"})
}

func TestFastSelectsGoTests(t *testing.T) {
	t.Parallel()
	body := func(id, old, now string) candidates.Entry {
		return edit(id, "a/a.go", "\treturn "+old, "\treturn "+now)
	}
	file := mustValidate(t, fastRequest(t, testkit.Need(t, "go")+" test -vet=off ./...", map[string]string{
		"go.mod": "module example.com/m\n\ngo 1.22\n",
		"a/a.go": "package a\n\nfunc One() int {\n\treturn 1\n}\n\nfunc Two() int {\n\treturn 2\n}\n\nfunc Three() int {\n\treturn 3\n}\n",
		"a/a_test.go": `package a
import "testing"
func TestOne(t *testing.T) { t.Run("sub", func(t *testing.T) { t.Parallel(); if One() != 1 { t.Fail() } }) }
func TestNone(*testing.T) {}
`,
		"b/b_test.go": `package b
import ("testing"; "example.com/m/a")
var three = a.Three()
func TestTwo(t *testing.T) { if a.Two() != 2 { t.Fail() } }
func TestThree(t *testing.T) { if three != 3 { t.Fail() } }
`,
	}, body("winner", "2", "1 + 1"), body("sound", "1", "2 - 1"), body("breaks", "2", "0"), body("at load", "3", "0")))
	expectGrounds(t, file, map[string]string{
		"winner": "passed whole", "sound": "passed cold TestOne TestOne/sub", "breaks": "failed cold TestTwo", "at load": "failed cold TestThree TestTwo",
	})
}

func TestFastSelectsTheJavaScriptFilesThatLoadAChange(t *testing.T) {
	for runner, c := range map[string]struct{ flags, export, load string }{
		"jest":   {" -i", "exports.n = %d;", "const { n } = require('./%s.js');"},
		"vitest": {" run --globals", "export const n = %d;", "import { n } from './%s.js';"},
	} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			value := func(n int) string { return fmt.Sprintf(c.export, n) }
			files := map[string]string{"package.json": "{}", "a.js": value(1) + "\n", "b.js": value(1) + "\n"}
			for test, module := range map[string]string{"a1": "a", "a2": "a", "b1": "b"} {
				files[test+".test.js"] = fmt.Sprintf(c.load+"\ntest(%q, () => { expect(n).toBeGreaterThan(0); });\n", module, test)
			}
			file := mustValidate(t, fastRequest(t, testkit.Installed(t, "node/node_modules/.bin/"+runner)+c.flags, files,
				edit("winner", "a.js", value(1), value(2)), edit("sound", "a.js", value(1), value(3)), edit("breaks", "b.js", value(1), value(0))))
			expectGrounds(t, file, map[string]string{"winner": "passed whole", "sound": "passed cold a1 a2", "breaks": "failed cold b1"})
		})
	}
}
