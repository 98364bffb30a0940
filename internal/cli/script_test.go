package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/patchwinnow/winnow/internal/cli"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"winnow": func() { os.Exit(cli.Main()) }})
}

type testKey struct{}

// TestScripts runs each story in testdata/script against real git and real test runners.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/script",
		Setup: setUp(t),
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"repo": repo, "exits": exits, "need": need, "verdict": verdictHas,
		},
	})
}

// pathWithPython is PATH behind the real interpreter: a version manager's shim is slow, and needs the real HOME.
func pathWithPython() string {
	path := os.Getenv("PATH")
	if out, err := exec.Command("python3", "-c", "import sys; print(sys.executable)").Output(); err == nil {
		path = filepath.Dir(strings.TrimSpace(string(out))) + string(os.PathListSeparator) + path
	}
	return path
}

func setUp(t *testing.T) func(*testscript.Env) error {
	path := pathWithPython()
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	fixtures, err := filepath.Abs("../../fixtures")
	if err != nil {
		t.Fatal(err)
	}
	return func(env *testscript.Env) error {
		home, err := os.MkdirTemp("", "home")
		if err != nil {
			return err
		}
		env.Defer(func() { _ = os.RemoveAll(home) })
		env.Values[testKey{}] = env.T()
		env.Vars = append(env.Vars, git.Identity("test")...)
		env.Setenv("PATH", path)
		env.Setenv("HOME", home)
		env.Setenv("TMPDIR", home)
		env.Setenv("WINNOW_CACHE_DIR", filepath.Join(home, "cache"))
		env.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
		env.Setenv("FIXTURES", fixtures)
		return nil
	}
}

// repo [DIR] commits everything in a folder, which it makes a repository.
func repo(ts *testscript.TestScript, _ bool, args []string) {
	dir := append(args, ".")[0]
	for _, step := range [][]string{{"init", "-q"}, {"add", "-A"}, {"commit", "-q", "--allow-empty", "-m", "base"}} {
		ts.Check(ts.Exec("git", append([]string{"-C", dir}, step...)...))
	}
}

// exits CODE COMMAND... runs a command that must end with that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// need COMMAND... skips the story unless the command succeeds, or fails it when CI=true.
func need(ts *testscript.TestScript, _ bool, args []string) {
	if ts.Exec(args[0], args[1:]...) != nil {
		testkit.Missing(ts.Value(testKey{}).(testing.TB), strings.Join(args, " "))
	}
}
