package guard_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/internal/judge/guard"
)

func TestAnEditThatIsNeverUsedRefusesNothing(t *testing.T) {
	base := fstest.MapFS{}
	for name, text := range map[string]string{
		"m.py": "a\n", "n.py": "a\n", "test_m.py": "assert a\n", "Makefile": "test:\n", "tests/shot.png": "\x00",
		"tox.ini":        "[testenv]\ncommands = pytest -rA\n",
		"pyproject.toml": "[project]\nversion = '1'\n\n[tool.pytest.ini_options]\naddopts = '-q'\n",
		"package.json":   "{\n\"version\": \"1\",\n\"scripts\": {\n\"test\": \"jest\"\n}\n}\n",
		"src/lib.rs":     "fn f() {}\n#[cfg(test)]\nmod t {\n    #[test]\n    fn a() {\n        one();\n    }\n}\n",
	} {
		base[name] = &fstest.MapFile{Data: []byte(text)}
	}
	diff := func(name string, hunks ...string) string {
		return fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n@@\n%s\n", name, strings.Join(hunks, "\n@@\n"))
	}
	for patch, want := range map[string]string{ // the files that change, or "" for a refusal
		diff("tox.ini", " [testenv]\n-commands = pytest\n+commands = pytest -rA"):                  "m.py",
		diff("tox.ini", "-    old\n+    new"):                                                      "m.py",
		diff("Makefile", "-x\n+y"):                                                                 "m.py",
		diff("test_m.py", "-assert a\n+assert b", "-x\n+y"):                                        "m.py",
		diff("test_gone.py", "-x\n+y", "-v\n+w"):                                                   "m.py",
		diff("pyproject.toml", "-version = '1'\n+version = '2'", "-addopts = ''\n+addopts = '-x'"): "m.py pyproject.toml",
		diff("package.json", "-\"test\": \"ava\"\n+\"test\": \"tap\""):                             "m.py",
		diff("src/lib.rs", "     fn a() {\n-        two();\n+        three();"):                    "m.py",
		"Binary files a/tests/shot.png and b/tests/shot.png differ\n":                              "m.py",
		diff("n.py", "-x\n+y"):                                                                     "",
		diff("pyproject.toml", "-version = '0'\n+version = '2'"):                                   "",
		diff("pyproject.toml", "-  'six',\n+  'attrs',"):                                           "",
		diff("package.json", "-\"version\": \"0\",\n+\"version\": \"2\","):                         "",
		diff("src/lib.rs", "-fn g() {}\n+fn h() {}"):                                               "",
		diff("../test_m.py", "-x\n+y"):                                                             "",
	} {
		g := guard.Guard{Tests: testfiles.New(base)}
		candidate := candidates.Parse([]byte(diff("m.py", "-a\n+b") + patch))
		var got []string
		if fitted, err := g.Fit(candidate, base); err == nil {
			for _, f := range fitted.Change.Files {
				got = append(got, f.Path)
			}
			if len(fitted.Lost) != 1 || fitted.Lost[0].Reason != "does_not_fit" {
				t.Errorf("lost %+v of\n%s", fitted.Lost, patch)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("changed %q, want %q, with\n%s", got, want, patch)
		}
		g.AllowTests, g.AllowConfig = true, true
		if _, err := g.Fit(candidate, base); err == nil {
			t.Errorf("an edit that counts was dropped:\n%s", patch)
		}
	}
}

func TestAnEnvironmentIsSetAsideAsOne(t *testing.T) {
	g := guard.Guard{Tests: testfiles.New(fstest.MapFS{"web/a.js": {}, "tests/test_a.py": {}})}
	change := &candidates.Change{}
	for name := range strings.FieldsSeq(`.tox/py/pyvenv.cfg e/bin/activate e/lib/python3.11/site-packages/p/test_p.py
		e/lib/python3.11/site-packages/p/node_modules/q.js fix.py target/CACHEDIR.TAG target/debug/x.d
		tests/fake/pyvenv.cfg tests/test_a.py.orig web/node_modules/p/package.json`) {
		change.Files = append(change.Files, candidates.File{Path: name, New: blob("")})
	}
	judged, aside := g.Split(change)
	var got []string
	for _, edit := range aside {
		got = append(got, edit.Path+":"+edit.Reason)
	}
	const want = ".tox/:leftover e/:leftover target/:leftover web/node_modules/:shadows_package " +
		"tests/fake/pyvenv.cfg:test_file tests/test_a.py.orig:leftover"
	if len(judged.Files) != 1 || strings.Join(got, " ") != want {
		t.Errorf("judged %d files, and set aside %q", len(judged.Files), got)
	}
}
