package pipeline

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/project"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// testCommand is how selection runs an image's tests. It goes by the image alone, since the instance's script
// would reveal the hidden ones. It is "" if no runner is recognised.
func (m *image) testCommand(ctx context.Context, python string) (string, error) {
	repo, err := git.Open(ctx, m.survey.Repo)
	if err != nil {
		return "", err
	}
	files, err := repo.Snapshot(ctx, m.survey.Commit)
	if err != nil {
		return "", err
	}
	defer files.Close()
	has := func(globs ...string) bool {
		return slices.ContainsFunc(globs, func(glob string) bool { found, _ := fs.Glob(files, glob); return len(found) > 0 })
	}
	manifest, _ := files.ReadFile("package.json") // most have none
	uses := func(name string) bool {
		return m.survey.Has("npx") && strings.Contains(string(manifest), `"`+name+`":`)
	}
	switch isPython := has("setup.py", "setup.cfg", "pyproject.toml", "*.py", "test*/test*.py"); {
	case has("django/test/runner.py") && has("tests/runtests.py"):
		return `PYTHONPATH="$PWD" ` + python + " tests/runtests.py --settings=test_sqlite --parallel 1 {test_modules}", nil
	case has("sympy/__init__.py") && has("bin/test"):
		return "PYTHONWARNINGS=ignore::UserWarning,ignore::SyntaxWarning " + python + " bin/test -C --verbose {tests}", nil
	case has("go.mod") && m.survey.Has("go"):
		return "go test {tests}", nil
	case isPython && m.survey.Has("pytest"):
		return python + " -m pytest {tests}", nil
	case uses("vitest"):
		return "npx --no-install vitest run {tests}", nil
	case uses("jest"):
		return "npx --no-install jest {tests}", nil
	case uses("mocha"):
		return "npx --no-install mocha {tests}", nil
	case isPython && !has("Cargo.toml", "pom.xml", "Makefile") && (m.survey.Has("python") || m.survey.Has("python3")):
		return python + " -m unittest {tests}", nil
	}
	suite, _ := project.FindInImage(ctx, files, m.survey.Repo) // its whole suite, if it has just one
	return suite.Command, context.Cause(ctx)
}
