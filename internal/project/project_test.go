package project_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/project"
)

type files = map[string]string

const (
	pyTest  = "def test_a(): pass\n"
	goTest  = "package a\nfunc TestA(t *testing.T) {}\n"
	script  = "#!/bin/sh\n"
	mocha   = `{"scripts": {"test": "mocha"}, "devDependencies": {"mocha": "1"}}`
	noTests = `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`
)

// find gives the suite as one line, or the error. Only the files of commit are at the base.
func find(t *testing.T, commit, installed files) string {
	base, checkout := t.TempDir(), t.TempDir()
	testkit.WriteFiles(t, base, commit)
	testkit.WriteFiles(t, checkout, commit)
	testkit.WriteFiles(t, checkout, installed)
	suite, err := project.Find(t.Context(), os.DirFS(base), checkout)
	if err != nil {
		return err.Error()
	} else if suite.Setup != "" {
		suite.Command = suite.Setup + "; " + suite.Command
	}
	return strings.ReplaceAll(suite.Command, checkout, "CHECKOUT")
}

// onlyOnPath leaves nothing on PATH but these names. Find only looks them up.
func onlyOnPath(t *testing.T, names ...string) {
	dir := t.TempDir()
	for _, name := range names {
		testkit.WriteFiles(t, dir, files{name: script})
	}
	t.Setenv("PATH", dir)
	t.Setenv("VIRTUAL_ENV", "")
}

func TestFindsTheCommand(t *testing.T) {
	onlyOnPath(t, "go", "cargo", "npm", "pnpm", "yarn", "mvn", "gradle", "make", "uv")
	const gradle, maven = " --no-daemon --continue cleanTest test", " --batch-mode --fail-at-end test"
	const pytest = ".venv/bin/python -m pytest --continue-on-collection-errors"
	for _, c := range []struct {
		want              string
		commit, installed files
	}{
		{"go test ./...", files{"go.mod": "", "a_test.go": goTest, "Makefile": "test:\n\tlint\n", "package.json": noTests}, nil},
		{"go test ./... ./b/...", files{"go.work": "use (\n.\n./b\n../c\n)\n", "b/a_test.go": goTest}, nil},
		{"go test ./...", files{"go.mod": "", "a_test.go": goTest, "tests/test_a.py": pyTest}, nil},
		{"cd './a b' && go test ./...", files{"a b/go.mod": "", "a b/a_test.go": goTest, "docs/package.json": mocha}, nil},
		{"cargo test --no-fail-fast", files{"Cargo.toml": "[package]\n"}, nil},
		{"cargo test --no-fail-fast --workspace", files{"Cargo.toml": "[workspace]\nmembers = ['a']\n"}, nil},
		{"npm test", files{"package.json": mocha}, files{"node_modules/a": ""}},
		{"npm test", files{"package.json": "\uFEFF" + `{"scripts": {"test": "node --test"}}`}, nil},
		{"npm test", files{"package.json": `{"scripts": {"//": ["a note"], "test": "node --test"}}`}, nil},
		{"npm install; npm test", files{"package.json": mocha}, nil},
		{"npm ci; npm test", files{"package.json": mocha, "package-lock.json": ""}, nil},
		{"pnpm install; pnpm test", files{"package.json": mocha, "pnpm-lock.yaml": ""}, nil},
		{"yarn test", files{"package.json": mocha, "yarn.lock": ""}, files{".pnp.cjs": ""}},
		{"yarn test", files{"package.json": `{"packageManager": "yarn@4", "scripts": {"test": "x"}}`, "package-lock.json": ""}, nil},
		{"CI=true npm test", files{"package.json": `{"scripts": {"test": "react-scripts test"}}`}, nil},
		{"mvn" + maven, files{"pom.xml": "", "mvnw": script}, nil},
		{"./mvnw" + maven, files{"pom.xml": "", "mvnw": script, ".mvn/wrapper/maven-wrapper.properties": ""}, nil},
		{"gradle" + gradle, files{"build.gradle.kts": ""}, nil},
		{"sh gradlew" + gradle, files{"settings.gradle": "", "gradlew": "", "gradle/wrapper/gradle-wrapper.jar": ""}, nil},
		{"make check", files{"Makefile": ".PHONY: test\nall:\n\tcc\ncheck: unit\nunit:\n\t./t\n"}, nil},
		{"make test", files{"Makefile": "test:\n\tboth\n", "Cargo.toml": "", "package.json": mocha}, nil},
		{"sh t.sh", files{"winnow.toml": "test_cmd = 'sh t.sh'", "Cargo.toml": ""}, nil},
		{"uv sync --frozen --extra t; " + pytest, files{
			"uv.lock": "", "test_a.py": pyTest, "pyproject.toml": "[project.optional-dependencies]\nd = ['x']\nt = ['pytest>=8']\n",
		}, nil},
	} {
		if got := find(t, c.commit, c.installed); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestSaysWhatIsUnclear(t *testing.T) {
	onlyOnPath(t, "cargo", "npm", "make")
	for _, c := range []struct {
		want   string
		commit files
	}{
		{"found no tests", files{"package.json": noTests, "go.mod": "", "Makefile": "all:\n\tcc\n%.o: %.c\n\tcc\n"}},
		{"npm test (from package.json)\n  cargo test --no-fail-fast (from Cargo.toml)", files{"Cargo.toml": "", "package.json": mocha}},
		{"(from a/Cargo.toml)\n  cd ./b && npm test", files{"a/Cargo.toml": "", "b/package.json": mocha}},
		{"but pnpm is not on PATH", files{"package.json": mocha, "pnpm-lock.yaml": ""}},
		{"never ends", files{"package.json": `{"scripts": {"test": "jest --watch"}}`}},
		{"but pytest is not installed for python3", files{"tests/test_a.py": pyTest}},
		{"winnow.toml was ignored: line 1", files{"winnow.toml": "test_cmd = sh t.sh", "Cargo.toml": ""}},
		{"test_cmd: expected a string", files{"winnow.toml": "test_cmd = ['sh', 't.sh']", "Cargo.toml": ""}},
		{"package.json cannot be read: invalid character", files{"package.json": `{"scripts": {"test": "x"},}`, "Cargo.toml": ""}},
		{"go.work cannot be read", files{"go.work": "use (\r./a\r)\r", "a/a_test.go": goTest}},
		{"a/Cargo.toml cannot be read: line 1", files{"a/Cargo.toml": "[workspace"}},
		{"Cargo.toml cannot be read: it is larger than the limit of 1 MiB", files{"Cargo.toml": strings.Repeat("\n", 1<<20+1)}},
		{"with manage.py", files{"manage.py": "", "requirements.txt": "", "app/test_a.py": pyTest}},
	} {
		if got := find(t, c.commit, nil); !strings.Contains(got, c.want) || !strings.Contains(got, "--test-cmd") {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestTakesThePythonThatHasPytest(t *testing.T) {
	if exec.Command(testkit.Need(t, "python3"), "-c", "import pytest").Run() != nil {
		testkit.Missing(t, "pytest")
	}
	t.Setenv("VIRTUAL_ENV", "")
	home := strings.TrimSpace(testkit.Output(t, ".", "python3", "-c", "import pytest; print(pytest.__path__[0])"))
	checkout := t.TempDir()
	testkit.WriteFiles(t, checkout, files{"pyproject.toml": "", "src/a/__init__.py": "", "tests/test_a.py": pyTest})
	expect := func(python string) {
		t.Helper()
		suite, err := project.Find(t.Context(), os.DirFS(checkout), checkout)
		if want := `PYTHONPATH="$PWD/src" ` + python + " -m pytest "; err != nil || !strings.HasPrefix(suite.Command, want) {
			t.Errorf("got %q and %v, want %q", suite.Command, err, want)
		}
	}
	testkit.Output(t, checkout, "python3", "-m", "venv", "--without-pip", ".venv")
	expect("python3")
	site, err := filepath.Glob(checkout + "/.venv/lib/*/site-packages")
	if err != nil || len(site) != 1 {
		t.Fatal(site, err)
	}
	testkit.WriteFiles(t, site[0], files{"more.pth": filepath.Dir(home)})
	expect(checkout + "/.venv/bin/python")
}

func TestInstalledIsWhatTheCommitLacks(t *testing.T) {
	checkout := t.TempDir()
	testkit.WriteFiles(t, checkout, files{"node_modules/a": "", "[b]/node_modules/a": "", "c/node_modules/a": "", "Cargo.lock": ""})
	base := testkit.Tree("-- package.json --\n-- [b]/package.json --\n-- Cargo.toml --\n-- Cargo.lock --\n")
	if got, want := project.Installed(base, checkout), []string{`\[b]/node_modules`, "node_modules"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnImageNeedsNoToolOfThisMachine(t *testing.T) {
	onlyOnPath(t)
	for want, tree := range map[string]string{
		"cargo test --no-fail-fast": "-- Cargo.toml --\n",
		"make check":                "-- Makefile --\ncheck:\n\t./run\n-- setup.py --\n-- tests/test_a.py --\n" + pyTest,
	} {
		if suite, err := project.FindInImage(t.Context(), testkit.Tree(tree), "/testbed"); suite.Command != want {
			t.Errorf("got %q and %v, want %q", suite.Command, err, want)
		}
	}
}
