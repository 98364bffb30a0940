package reach_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/reach"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/verdict"
)

// observe runs a script in a tree of files, after a change to one of them. In that one, a line that starts
// with + is new and one that starts with - is gone.
func observe(t *testing.T, script, changed string, files map[string]string) (*verdict.Reach, string) {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	file := reach.File{Path: changed, Code: true}
	for line := range strings.Lines(files[changed]) {
		text := strings.TrimLeft(line, "+-")
		if line[0] != '+' {
			file.Old = append(file.Old, text...)
		}
		if line[0] != '-' {
			file.New = append(file.New, text...)
		}
	}
	testkit.WriteFiles(t, dir, files)
	testkit.WriteFiles(t, dir, map[string]string{changed: string(file.New)})
	for name := range files {
		_ = os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Now().Add(-time.Minute))
	}
	capture, err := runner.Start(runner.Options{Script: script, Tree: os.DirFS(dir), Dir: dir, Scratch: t.TempDir(), Listen: true})
	if err != nil {
		t.Fatal(err)
	}
	watch, err := reach.Start(reach.Options{
		Files: []reach.File{file}, Script: capture.Script, Runners: capture.Events(), Dir: dir, View: dir, Scratch: t.TempDir(), Nonce: dir,
		Checks: map[string]bool{"check.py": true},
	})
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-c", watch.Script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), watch.Variable())
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return watch.Finish()
}

func TestOnlyAChangedStatementThatRunsIsExecuted(t *testing.T) {
	const python, node, golang = "python3 -c 'import m; m.f(1)'", `node -e 'require("./m").f(1)'`, "go run ."
	for _, c := range []struct {
		script, source string
		runs           bool
	}{
		{python, "def f(x):\n    if x:\n+        return 1\n    return 0\n", true},
		{python, "def f(x):\n    if x:\n        return 1\n+    return 0\n", false},
		{python, "def f(x):\n    if x:\n        return 1\n    else:\n+        return 0\n", false},
		{python, "def f(x):\n    return (1 +\n+        2)\n", true},
		{python, "'doc'\nfrom __future__ import division\n+def f(x, y=1):\n    'doc'\n    assert f.__doc__ and __doc__\n", true},
		{python, "def f(x): pass\n+@staticmethod\n+def g():\n+    return 1\n", false},
		{python, "def f(x):\n    try:\n        pass\n+    except KeyError:\n        pass\n", false},
		{python, "def f(x):\n-    x += 1\n    return x\n", true},
		{python, "def g(x):\n    x += 1\n-    x += 2\ndef f(x): pass\n", false},
		{python, "def f(x):\n+    # why\n    return x\n", false},
		{node, "exports.f = (x) => {\n  if (x) {\n+    return 1;\n  }\n};\n", true},
		{node, "exports.f = (x) => {\n  if (x) return 1;\n+  return 0;\n};\n", false},
		{node, "exports.f = (x) => {\n-  x += 1;\n  return x;\n};\n", true},
		{golang, "func f(x int) {\n\tswitch x {\n+\tcase 1:\n\t\tprintln()\n\t}\n}\n", true},
		{golang, "func f(x int) {\n\tif x > 1 {\n+\t\tprintln()\n\t}\n}\n", false},
		{golang, "func f(x int) {\n\tswitch {\n+\tcase x > 6:\n\t\tprintln()\n\t}\n}\n", true},
		{golang, "+var n = 1\n\nfunc f(int) {}\n", true},
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			tool := strings.Fields(c.script)[0]
			testkit.Need(t, tool)
			name := map[string]string{"python3": "m.py", "node": "m.js", "go": "m.go"}[tool]
			files := map[string]string{name: c.source, "go.mod": "module m\n"}
			if tool == "go" {
				files[name] = "package main\n\nfunc main() { f(1) }\n\n" + c.source
			}
			want := map[bool]verdict.ReachStatus{true: verdict.ReachExecuted, false: verdict.ReachLoaded}[c.runs]
			if got, _ := observe(t, c.script, name, files); got.Status != want {
				t.Errorf("%+v for\n%s", got, c.source)
			}
		})
	}
}

func TestWaysOfLoading(t *testing.T) {
	const module, test = "def f():\n-    return 1\n+    return 2\n", "import unittest, subprocess, sys\nclass T(unittest.TestCase):\n    def test(self): "
	cache, _ := filepath.Abs("../../.ci/cache/node/node_modules")
	typed := map[string]string{
		"m.ts": "interface I { a: 1 }\nexport function f(): number {\n-  return 1;\n+  return 2;\n}\n", "package.json": "{}",
		"m.test.ts": "import { f } from './m'; test('f', () => { f(); });\n",
	}
	jest := map[string]string{"m.js": "+exports.n = 2;\n", "package.json": "{}", "m.test.js": "test('m', () => { require('./m'); });\n"}
	native := map[string]string{"m.c": "+int f(void) { return 2; }\n", "use.py": "import ctypes; ctypes.CDLL('./m.so')\n"}
	for name, c := range map[string]struct {
		script, changed string
		files           map[string]string
		want            verdict.ReachStatus
		copied          string
	}{
		"by a test's child": {"python3 -m unittest", "m.py", map[string]string{"m.py": module + "f()\n", "test_m.py": test + "subprocess.run([sys.executable, 'm.py'])\n"}, verdict.ReachExecuted, ""},
		"out of hearing":    {"python3 -m unittest", "m.py", map[string]string{"m.py": module, "test_m.py": test + "subprocess.run([sys.executable, '-I', 'm.py'])\n"}, verdict.ReachUnknown, ""},
		"by linters only":   {"cat m.py && python3 -m unittest && cat m.py", "m.py", map[string]string{"m.py": module, "test_m.py": test + "pass\n"}, verdict.ReachUnseen, ""},
		"by a report":       {"python3 -m unittest", "m.py", map[string]string{"m.py": module, "test_m.py": test + "pass\ndef tearDownModule(): open('m.py').close()\n"}, verdict.ReachUnseen, ""},
		"installed anew":    {"mkdir site && cp m.py site && cd site && python3 -c 'import m; m.f()'", "m.py", map[string]string{"m.py": module}, verdict.ReachExecuted, ""},
		"an older release":  {"cd site && python3 -c 'import p.m'", "p/m.py", map[string]string{"p/m.py": module, "p/__init__.py": "", "site/p/m.py": "old = 1\n"}, verdict.ReachUnseen, "site/p/m.py"},
		"a namesake":        {"python3 -c 'import shlex'", "tools/shlex.py", map[string]string{"tools/shlex.py": module}, verdict.ReachUnseen, ""},
		"built":             {"cc -shared -fPIC m.c -o m.so && python3 use.py", "m.c", native, verdict.ReachLoaded, ""},
		"prebuilt":          {"cc -shared -fPIC m.c -o m.so && touch -t 200101010000 m.so && python3 use.py", "m.c", native, verdict.ReachUnseen, "m.so"},
		"through vitest":    {cache + "/.bin/vitest run --globals", "m.ts", typed, verdict.ReachExecuted, ""},
		"through jest":      {cache + "/.bin/jest --no-cache", "m.js", jest, verdict.ReachExecuted, ""},
		"indexed by jest":   {cache + "/.bin/jest --no-cache", "n.js", map[string]string{"n.js": jest["m.js"], "package.json": "{}", "m.test.js": "test('m', () => {});\n"}, verdict.ReachUnseen, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := os.Stat(cache); err != nil && strings.Contains(c.script, cache) {
				testkit.Missing(t, "the node part of .ci/install-runners")
			}
			testkit.Need(t, "cc")
			got, _ := observe(t, c.script, c.changed, c.files)
			if from := got.Files[0].LoadedFrom; got.Status != c.want || !strings.HasSuffix(from, c.copied) || (from == "") != (c.copied == "") {
				t.Errorf("%+v", got)
			}
		})
	}
}

func TestAnExitCountsOnlyIfTheScriptHadMoreToDo(t *testing.T) {
	testkit.Need(t, "python3")
	const module = "import sys\ndef f():\n+    sys.exit(0)\ndef g():\n+    raise SystemExit\n"
	for script, want := range map[string]string{
		"m.f()\nassert False\n": "m.py:3", "assert m.g()\n": "m.py:5", "m.f()\n": "",
		"try:\n    m.f()\nexcept SystemExit:\n    pass\nprint()\n": "",
	} {
		if _, got := observe(t, "python3 check.py", "m.py", map[string]string{"m.py": module, "check.py": "import m\n" + script}); got != want {
			t.Errorf("%q: got %q, want %q", script, got, want)
		}
	}
}
