package checker_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/patchwinnow/winnow/internal/checker"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/lint"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

type files = map[string]string

// use puts a pinned checker on PATH, and gives the test a cache of its own.
func use(t *testing.T, program, folder string) {
	t.Helper()
	t.Setenv("WINNOW_CACHE_DIR", t.TempDir())
	t.Setenv("VIRTUAL_ENV", "")
	if folder != "" {
		t.Setenv("PATH", os.Getenv("PATH")+":"+testkit.Installed(t, folder))
	}
	testkit.Need(t, program)
}

type answer struct {
	findings []verdict.Finding
	said     string
	blocks   bool
}

func check(t *testing.T, options checker.Options, request changes.Request) (a answer) {
	t.Helper()
	options.Say = func(line string) { a.said += line + "\n" }
	runner, err := checker.New(options)
	if err != nil {
		t.Fatal(err)
	}
	report, err := lint.Run(t.Context(), lint.Request{Request: request, Only: []string{"checker"}, Checker: runner})
	if closeErr := runner.Close(); err != nil || closeErr != nil {
		t.Fatal(err, closeErr)
	}
	a.findings, a.blocks = report.Candidates[0].Findings, report.Fails([]verdict.Severity{verdict.SeverityWarning})
	return a
}

// edit writes files, removes those that are empty, and checks the result against HEAD.
func edit(t *testing.T, name, repo string, edits files) answer {
	t.Helper()
	testkit.WriteFiles(t, repo, edits)
	for path, text := range edits {
		if text == "" {
			if err := os.Remove(filepath.Join(repo, path)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return check(t, checker.Options{Names: []string{name}}, changes.Request{Repo: repo, Since: "HEAD"})
}

// want takes, for each finding, its location and a part of its message.
func (a answer) want(t *testing.T, blocks bool, findings ...string) {
	t.Helper()
	matches := slices.EqualFunc(a.findings, findings, func(f verdict.Finding, want string) bool {
		location, part, _ := strings.Cut(want, " ")
		return f.Location == location && strings.Contains(f.Message, part)
	})
	if !matches || a.blocks != blocks {
		var got strings.Builder
		for _, f := range a.findings {
			fmt.Fprintln(&got, f.Location, f.Message)
		}
		t.Errorf("got (blocks: %v)\n%s%swant (blocks: %v) %q", a.blocks, &got, a.said, blocks, findings)
	}
}

func (a answer) says(t *testing.T, part string) {
	t.Helper()
	if !strings.Contains(a.said, part) {
		t.Errorf("it said %q, want %q", a.said, part)
	}
}

const (
	goMod    = "module example.com/m\n\ngo 1.22\n"
	goLib    = "package lib\n\nfunc Add(a, b int) int { return a + b }\n"
	goCaller = "package app\n\nimport \"example.com/m/lib\"\n\nvar Sum = lib.Add(1, 2)\n"
	goVetted = "\nfunc Same(a int) int {\n\ta = a\n\treturn a\n}\n"
)

func TestGoReportsOnlyWhatIsNew(t *testing.T) {
	use(t, "go", "")
	repo := testkit.Repo(t, files{"svc/go.mod": goMod, "svc/lib/lib.go": goLib + goVetted, "svc/app/app.go": goCaller})
	a := edit(t, "auto", repo, files{"svc/lib/lib.go": "", "svc/lib/moved.go": "// Package lib adds.\n" + goLib + goVetted})
	a.want(t, false)
	a.says(t, "go-vet in svc (go version")
	a.says(t, "0 new, 1 at the base\n")

	a = edit(t, "auto", repo, files{"svc/lib/moved.go": goLib + strings.ReplaceAll(goVetted, "Same", "Copy") + goVetted})
	a.want(t, true, "svc/lib/moved.go:6 self-assignment")
	a.says(t, "(cached)")

	a = edit(t, "auto", repo, files{"svc/lib/moved.go": strings.Replace(goLib, "b int", "b, c int", 1) + goVetted})
	a.want(t, true, "svc/app/app.go:5 not enough arguments")
	if len(a.findings) > 0 && a.findings[0].Source != "var Sum = lib.Add(1, 2)" {
		t.Errorf("the untouched file's line is %q", a.findings[0].Source)
	}
	check(t, checker.Options{Names: []string{"go-vet"}}, changes.Request{Repo: filepath.Join(repo, "svc/lib"), Since: "HEAD"}).
		want(t, true, "../app/app.go:5 not enough arguments")
}

func TestGoSeesPastTheBasesErrors(t *testing.T) {
	use(t, "go", "")
	var broken strings.Builder
	for i := range 300 {
		fmt.Fprintf(&broken, "var _ = missing%d\n", i)
	}
	repo := testkit.Repo(t, files{"go.mod": goMod, "a.go": "package m\n" + broken.String()})
	edit(t, "auto", repo, files{"a.go": "package m\n\n" + broken.String() + "var _ = invented\n"}).
		want(t, true, "a.go:303 undefined: invented", "a.go may have skipped code")
}

func TestMendingTheBaseIsNotBlamedForWhatItUncovers(t *testing.T) {
	use(t, "go", "")
	repo := testkit.Repo(t, files{"go.mod": goMod, "lib/lib.go": goLib + "var _ = missing\n", "app/app.go": goCaller + goVetted})
	edit(t, "auto", repo, files{"lib/lib.go": goLib}).want(t, false, "(repository) could not check all of the base")
}

func TestGoThatCannotLoadIsNotClean(t *testing.T) {
	use(t, "go", "")
	t.Setenv("GOPROXY", "off")
	repo := testkit.Repo(t, files{"go.mod": goMod, "a.go": "package m\n\nimport _ \"example.com/absent\"\n"})
	edit(t, "auto", repo, files{"lib/lib.go": goLib}).want(t, true, "(repository) did not finish")
}

func TestGoSaysWhatItDidNotRead(t *testing.T) {
	use(t, "go", "")
	repo := testkit.Repo(t, files{"go.mod": goMod})
	edit(t, "auto", repo, files{"lib/tagged.go": "//go:build other\n\n" + goLib}).want(t, false, "lib/tagged.go did not read the file")
	a := edit(t, "auto", repo, files{
		"lib/lib.go": goLib, "lib/in_test.go": "package lib\n", "lib/out_test.go": "package lib_test\n",
		"lib/testdata/go.mod": "a fixture\n", "lib/testdata/bad.go": "a fixture\n",
	})
	a.want(t, false, "lib/tagged.go did not read the file")
	if len(a.findings) == 1 && a.findings[0].Evidence != "lib/tagged.go" {
		t.Errorf("it did not read %s", a.findings[0].Evidence)
	}
}

func TestTheBaseMayBeTheFilesOnDisk(t *testing.T) {
	use(t, "go", "")
	repo := testkit.Repo(t, files{"go.mod": goMod})
	testkit.WriteFiles(t, repo, files{"lib/lib.go": goLib + goVetted})
	request := changes.Request{Repo: repo, Path: "app/app.go", After: []byte(goCaller + "var _ = lib.Sub\n")}
	check(t, checker.Options{Names: []string{"auto"}}, request).want(t, true, "app/app.go:6 undefined: lib.Sub")
	// The stored result is of other files.
	testkit.WriteFiles(t, repo, files{"lib/more.go": "package lib\n" + strings.ReplaceAll(goVetted, "Same", "Copy")})
	check(t, checker.Options{Names: []string{"auto"}}, request).want(t, true, "app/app.go:6 undefined: lib.Sub")
	if _, err := os.Stat(filepath.Join(repo, "app")); err == nil {
		t.Error("the checkout was written")
	}
}

func TestPython(t *testing.T) {
	const shapes = "import uninstalled_package\n\nold: int = 'text'\n\n\ndef area(width, height):\n    return width * height\n"
	for name, folder := range map[string]string{"mypy": "linters/bin", "pyright": "pyright/node_modules/.bin"} {
		t.Run(name, func(t *testing.T) {
			use(t, name, folder)
			repo := testkit.Repo(t, files{
				"src/geo/__init__.py": "\n", "src/geo/shapes.py": shapes, "tests/util.py": "SIDE = 2\n",
				"tests/test_area.py": "from geo.shapes import area\nfrom tests.util import SIDE\n\n\ndef test_area():\n    area(SIDE, height=2)\n",
			})
			edit(t, name, repo, files{
				"src/geo/shapes.py": "\n\n" + strings.ReplaceAll(shapes, "height", "depth"), "src/geo/new.py": "import uninstalled_package\n",
			}).wantOnly(t, "tests/test_area.py:6", "height")

			// Neither a stub nor narrow settings hide the file that changed.
			repo = testkit.Repo(t, files{
				"pyproject.toml": "[tool.pyright]\ninclude = ['other.py']\n", "other.py": "\n",
				"geo/__init__.py": "\n", "geo/side.py": "SIDE: int = 1\n", "geo/side.pyi": "SIDE: int\n",
			})
			edit(t, name, repo, files{"geo/side.py": "SIDE: int = 'long'\n"}).wantOnly(t, "geo/side.py:1", "int")
		})
	}
}

// wantOnly allows a checker to say one thing in several ways.
func (a answer) wantOnly(t *testing.T, location, part string) {
	t.Helper()
	if slices.ContainsFunc(a.findings, func(f verdict.Finding) bool { return f.Location != location }) ||
		!slices.ContainsFunc(a.findings, func(f verdict.Finding) bool { return strings.Contains(f.Message, part) }) {
		t.Errorf("got %+v, want %q at %s", a.findings, part, location)
	}
}

func TestTypeScript(t *testing.T) {
	use(t, "tsc", "typescript/node_modules/.bin")
	const settings = `{"compilerOptions": {"strict": true, "lib": ["es5"], "types": [], "skipLibCheck": true, "composite": true}, "include": ["src"]}`
	base := files{
		".gitignore": "node_modules\n", "src/user.ts": "export const user = { name: 'a' };\n",
		"src/main.ts": "import { user } from './user';\nimport { pad } from 'pad';\nuser.age;\npad(user.name);\n",
	}
	for name, configs := range map[string]files{
		"plain":      {"tsconfig.json": settings},
		"references": {"tsconfig.json": `{"files": [], "references": [{"path": "./tsconfig.app.json"}]}`, "tsconfig.app.json": settings},
	} {
		t.Run(name, func(t *testing.T) {
			maps.Copy(configs, base)
			repo := testkit.Repo(t, configs)
			// The old error's message names the type, which changes.
			edit(t, "auto", repo, files{
				"node_modules/pad/index.d.ts": "export function pad(text: string): string;\n",
				"src/user.ts":                 "export const user = { name: 1 };\n", "tools/build.ts": "export {};\n",
			}).want(t, true, "src/main.ts:4 TS2345", "tools/build.ts did not read the file")
			inWorktree := checker.Options{Names: []string{"tsc"}, Sandbox: sandbox.Options{Backend: sandbox.Worktree}, NoCache: true}
			check(t, inWorktree, changes.Request{Repo: repo, Since: "HEAD"}).
				want(t, true, "src/main.ts:4 TS2345", "tools/build.ts did not read the file")
		})
	}
}

func TestCargo(t *testing.T) {
	use(t, "cargo", "")
	manifest := func(name string) string {
		return "[package]\nname = \"" + name + "\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[dependencies]\n"
	}
	repo := testkit.Repo(t, files{
		"Cargo.toml": "[workspace]\nmembers = [\"a\", \"b\"]\nresolver = \"2\"\n", "a/Cargo.toml": manifest("a"),
		"b/Cargo.toml": manifest("b") + "a = { path = \"../a\" }\n",
		"a/src/lib.rs": "pub fn one() -> i32 { 1 }\n", "b/src/lib.rs": "pub fn two() -> i32 {\n    a::one()\n}\n",
	})
	edit(t, "auto", repo, files{"a/src/lib.rs": "pub fn one() -> i32 { let unused = 2; 1 }\n"}).want(t, false)
	edit(t, "auto", repo, files{"a/src/lib.rs": "pub fn one() -> bool { true }\n"}).want(t, true, "b/src/lib.rs:2 E0308")
}

func TestACheckerThatBreaksDownIsNotClean(t *testing.T) {
	for want, script := range map[string]string{
		"exit code 2: INTERNAL ERROR":               "echo INTERNAL ERROR >&2; exit 2",
		"exit code 1: it gave no":                   "exit 1",
		"exit code 137":                             "echo 'a.py:9: error: old'; kill -9 $$",
		"it printed more than the limit of 128 MiB": "head -c 135000000 /dev/zero >&2",
		"it took more than 2s":                      "sleep 60",
	} {
		use(t, "sh", "")
		bin := t.TempDir()
		testkit.WriteFiles(t, bin, files{"mypy": "#!/bin/sh\n[ $1 = --version ] && exit\n" + script + "\n"})
		t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
		options := checker.Options{Names: []string{"mypy"}}
		if script == "sleep 60" {
			options.Timeout = 2 * time.Second
		}
		request := changes.Request{Repo: testkit.Repo(t, files{"a.py": "a = 1\n"}), Path: "a.py", After: []byte("a = 2\n")}
		check(t, options, request).want(t, true, "(repository) "+want)
	}
}

func TestItSaysWhyNoCheckerRan(t *testing.T) {
	bin := t.TempDir()
	if err := os.Symlink(testkit.Need(t, "git"), filepath.Join(bin, "git")); err != nil {
		t.Fatal(err)
	}
	repo := testkit.Repo(t, files{"a.py": "a = 1\n"})
	use(t, "git", "")
	t.Setenv("PATH", bin)
	edit(t, "auto", repo, files{"README": "text\n"}).says(t, "none ran: the change touches no file")
	edit(t, "auto", repo, files{"a.py": "a = 2\n", "b.go": "package b\n"}).
		want(t, false, "a.py install pyright or mypy", "b.go there is no go.mod")
	edit(t, "mypy", repo, nil).want(t, true, "a.py install mypy")
}
