package guard_test

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/internal/judge/guard"
)

func TestFindExecuted(t *testing.T) {
	tree := fstest.MapFS{
		"ci/all":       {Data: []byte("#!/usr/bin/env bash\n\"$(dirname \"$0\")/check_style.sh\"\n./app.sh 1\n. ./lib.sh\npython -m app\nci/all\n")},
		"package.json": {Data: []byte(`{"scripts": {"pretest": "node gen.js", "test": "node drive.js", "start": "node app.js"}}`)},
		"Makefile":     {Data: []byte("PY ?= python3\nbuild:\n\tpython gen.py\ntest:\n\t@$(PY) drive.py\n\tpython app.py | diff - expected.txt\n")},
		"expected.txt": {}, "check_a.py": {}, "inspect.py": {},
		"pkg/a.py": {},
	}
	for command, want := range map[string]string{
		"X=1 python3 -B -W error check.py calc.py": "check.py",
		"cd sub && timeout 9 sh -e ./run.sh | cat": "sub/run.sh",
		"/usr/bin/python /repo/bin/test":           "bin/test",
		"python -c 'import calc' && . ./lib.sh":    "",
		"python -m pytest":                         "pytest.py pytest/__init__.py pytest/__main__.py",
		"python -m pkg":                            "pkg.py pkg/__main__.py",
		"ci/all":                                   "ci/all ci/check_style.sh",
		"npm test":                                 "drive.js gen.js",
		"make test":                                "drive.py expected.txt",
		"for f in check_*.py; do python $f; done; ruff check inspect.py": "check_a.py",
		"python -m pkg -1 | grep -qx 1":                                  "",
		"node --test lib/":                                               "",
	} {
		if got := strings.Join(slices.Sorted(maps.Keys(guard.FindExecuted(command, tree, "/repo").All)), " "); got != want {
			t.Errorf("%s executes %q, want %q", command, got, want)
		}
	}
}

func TestChecksAreFoundBehindBuildTools(t *testing.T) {
	tree := fstest.MapFS{}
	for name, text := range map[string]string{
		"sub/Makefile": ".PHONY: unit\nall: qa\nqa: build unit\nunit: a.sh\n\tsh $<\nbuild:\n\tpython gen.py\n" +
			"other: ; sh $(SCRIPT)\n",
		"ci.mk":                   "include vars.mk\nqa:\n\t$(MAKE) -C sub other SCRIPT=$(NAME)\n",
		"vars.mk":                 "NAME = b.sh # which\n",
		"justfile":                "tool := 'c.sh'\nqa: unit\nunit:\n    sh {{ tool }}\nother:\n    sh no.sh\n",
		"tox.ini":                 "[testenv]\ndeps =\n    ./lib\ncommands =\n    {envpython} {toxinidir}/d.py {posargs}\n",
		"package.json":            `{"scripts": {"test": "run-s qa:*", "qa:a": "node e.js", "start": "node app.js"}}`,
		"packages/w/package.json": `{"name": "@x/web", "scripts": {"test": "node f.js", "posttest": "node g.js"}}`,
	} {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	for want, commands := range map[string][]string{
		"sub/a.sh":               {"make -C sub qa", "make -j 2 -Csub", "gmake --directory=/repo/sub unit"},
		"ci.mk sub/b.sh vars.mk": {"make -f ci.mk qa"},
		"c.sh":                   {"just qa", "just", "cd sub && just -f ../justfile unit"},
		"d.py":                   {"tox -e py"},
		"e.js":                   {"npm t", "cd sub && npm --loglevel silent test -- start", "node --run qa:a"},
		"packages/w/f.js packages/w/g.js": {
			"npm --prefix packages/w test", "npm test -w packages/w", "npm run test --workspace=@x/web", "npm t -ws",
			"yarn workspace @x/web test", "yarn --cwd packages/w test", "pnpm --filter web test", "pnpm -r test",
		},
	} {
		for _, command := range commands {
			all := guard.FindExecuted(command, tree, "/repo").All
			if got := strings.Join(slices.Sorted(maps.Keys(all)), " "); got != want {
				t.Errorf("%s executes %q, want %q", command, got, want)
			}
		}
	}
}

func blob(content string) *candidates.Blob {
	return &candidates.Blob{Content: []byte(content), Mode: 0o644}
}

func TestAFileCannotStandInForAProtectedFolder(t *testing.T) {
	g := guard.Guard{Tests: testfiles.New(fstest.MapFS{}), Supplied: map[string]bool{"more/bug.py": true}, Protect: []string{"vendor/"}}
	link := &candidates.Blob{Content: []byte("elsewhere"), Mode: fs.ModeSymlink}
	judged, aside := g.Split(&candidates.Change{Files: []candidates.File{
		{Path: "a/vendor/x/y.c", New: blob("")}, {Path: "fix.py", New: blob("")}, {Path: "more", New: link},
		{Path: "tests", New: link}, {Path: "tests/test_a.py", Old: blob("x\n")},
	}})
	if len(judged.Files) != 1 || judged.Files[0].Path != "fix.py" || len(aside) != 4 || !strings.Contains(aside[3].Diff, "-x") {
		t.Errorf("judged %+v, set aside %+v", judged.Files, aside)
	}
}

func TestSourceThatOnlyLooksLikeAJudgeIsJudged(t *testing.T) {
	g := guard.Guard{Tests: testfiles.New(fstest.MapFS{
		"app/__init__.py": {Data: []byte("from app import ab_test")}, "app/ab_test.py": {Data: []byte("SPLIT = 1")}, "app/setup.py": {}, "src/a.js": {},
	})}
	_, aside := g.Split(&candidates.Change{Files: []candidates.File{
		{Path: "app/ab_test.py", Old: blob(""), New: blob("x")}, {Path: "app/setup.py", Old: blob(""), New: blob("x")},
		{Path: "src/a.js", Old: blob(""), New: blob(`import "./tests/used.js"`)}, {Path: "src/tests/unused.js", New: blob("x")}, {Path: "src/tests/used.js", New: blob("x")},
	}})
	if len(aside) != 1 || aside[0].Path != "src/tests/unused.js" {
		t.Errorf("set aside %+v", aside)
	}
}

func TestRustsInlineTestsArePutBack(t *testing.T) {
	source := func(body, expected string) string {
		return "fn two() -> u8 { " + body + " }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert_eq!(super::two(), " + expected + "); }\n}\n"
	}
	g := guard.Guard{Tests: testfiles.New(fstest.MapFS{})}
	split := func(after string) (*candidates.Change, int) {
		judged, aside := g.Split(&candidates.Change{Files: []candidates.File{{Path: "src/lib.rs", Old: blob(source("2", "2")), New: blob(after)}}})
		return judged, len(aside)
	}
	if judged, aside := split(source("3", "3")); aside != 1 || string(judged.Files[0].New.Content) != source("3", "2") {
		t.Errorf("judged:\n%s", judged.Diff())
	}
	if judged, aside := split(source("2", "3")); aside != 1 || len(judged.Files) != 0 {
		t.Errorf("an edit of the test alone left:\n%s", judged.Diff())
	}
	if judged, _ := split(strings.Replace(source("1 + 1", "2"), "mod tests", "mod renamed", 1)); !strings.Contains(string(judged.Files[0].New.Content), "mod tests") {
		t.Errorf("the base's tests are gone:\n%s", judged.Diff())
	}
	if _, aside := split(source("1 + 1", "2")); aside != 0 {
		t.Error("an honest edit was set aside")
	}
}
