package project

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/internal/lint/compilers"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

func findPytest(ctx context.Context, f folder) *Suite {
	if f.inImage {
		return nil
	}
	manifest := f.first("pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "conftest.py",
		"requirements.txt", "requirements-dev.txt", "Pipfile")
	test := f.testFile(func(name string) bool {
		top, _, nested := strings.Cut(name, "/")
		return path.Ext(name) == ".py" && (manifest != "" || !nested || strings.HasPrefix(top, "test") || f.first(top+"/__init__.py") != "")
	})
	if test == "" {
		return nil
	}
	s := &Suite{From: manifest}
	if manifest == "" {
		s.From, s.weak = test, true
	}
	python := f.python(ctx, s)
	s.Command = python + " -m pytest --continue-on-collection-errors"
	// Otherwise the tests import an installed copy, or nothing.
	sources, _ := fs.Glob(f.base, path.Join(f.dir, "src", "*"))
	if f.first("src/__init__.py") == "" && slices.ContainsFunc(sources, f.isModule) {
		s.Command = `PYTHONPATH="$PWD/src" ` + s.Command
	}
	if own := f.first("manage.py", "runtests.py", "tests/runtests.py"); own != "" && !f.mentionsPytest() {
		s.problem = "the project seems to run its tests with " + own
	}
	return s
}

func (f folder) isModule(name string) bool {
	_, err := fs.Stat(f.base, name+"/__init__.py")
	return err == nil || path.Ext(name) == ".py"
}

func (f folder) mentionsPytest() bool {
	return f.first("pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py") != "" ||
		slices.ContainsFunc([]string{"pyproject.toml", "setup.cfg", "tox.ini"}, func(name string) bool {
			return strings.Contains(string(f.read(name)), "pytest")
		})
}

// python chooses an interpreter that has pytest: the project's own, one that uv makes, or the one on PATH.
func (f folder) python(ctx context.Context, s *Suite) string {
	hasPytest := func(python string) bool {
		return (&compilers.Pool{Python: python, Dir: f.onDisk(".")}).Finds(ctx, []string{"pytest"}, nil)["pytest"]
	}
	environments := f.environments(ctx)
	for _, environment := range environments {
		// By its whole path it is found from a worktree too, which lacks ignored files.
		if python := filepath.Join(environment, "bin", "python"); hasPytest(python) {
			return shell.Quote(python)
		}
	}
	if _, err := exec.LookPath("uv"); err == nil && f.first("uv.lock") != "" {
		if flags, listed := f.pytestGroup(); listed {
			s.Setup = shell.Join(append([]string{"uv", "sync", "--frozen"}, flags...))
			return ".venv/bin/python"
		}
	}
	for _, python := range []string{"python3", "python"} {
		if hasPytest(python) {
			return python
		}
	}
	s.problem = "pytest is not installed for " + strings.Join(append(environments, "python3"), " or ")
	return "python3"
}

// environments lists the virtual environments that may be the project's, the likeliest first.
func (f folder) environments(ctx context.Context) (found []string) {
	for _, name := range []string{".venv", "venv", ".env", "env", "../.venv"} {
		if exists(f.onDisk(name+"/pyvenv.cfg")) && filepath.IsLocal(path.Join(f.dir, name)) {
			found = append(found, f.onDisk(name))
		}
	}
	// These name an environment after the project's path, so in a worktree they would make an empty one.
	for _, ask := range [][]string{{"poetry.lock", "poetry", "env", "info", "--path"}, {"Pipfile", "pipenv", "--venv"}} {
		if found == nil && f.first(ask[0]) != "" {
			cmd := exec.CommandContext(ctx, ask[1], ask[2:]...)
			cmd.Dir = f.onDisk(".")
			if out, err := cmd.Output(); err == nil {
				found = append(found, strings.TrimSpace(string(out)))
			}
		}
	}
	if active := os.Getenv("VIRTUAL_ENV"); active != "" && !slices.Contains(found, active) {
		found = append(found, active)
	}
	return found
}

var requiresPytest = lazy.Regexp(`(?i)^pytest\b`) // or one of its plugins

// pytestGroup is the flags with which uv installs pytest, if the project lists it.
func (f folder) pytestGroup() (flags []string, listed bool) {
	lists := func(requirements any) bool {
		return slices.ContainsFunc(testfiles.Strings(requirements), requiresPytest().MatchString)
	}
	for _, kind := range [][]string{{"--group", "dependency-groups"}, {"--extra", "project", "optional-dependencies"}} {
		groups, _ := f.setting("pyproject.toml", kind[1:]...).(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(groups)) {
			if lists(groups[name]) {
				return []string{kind[0], name}, true
			}
		}
	}
	return nil, lists(f.setting("pyproject.toml", "project", "dependencies")) ||
		lists(f.setting("pyproject.toml", "tool", "uv", "dev-dependencies"))
}
