// Package testkit holds what the tests of several packages share.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/sys/git"
)

// Missing skips a test whose outside tool is absent, or fails it when CI=true.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing; .ci/run should have installed it", what)
	}
	t.Skipf("%s is missing", what)
}

// Need returns the path of an outside tool, or calls Missing.
func Need(t testing.TB, tool string) string {
	t.Helper()
	path, err := exec.LookPath(tool)
	if err != nil {
		Missing(t, tool)
	}
	return path
}

// Installed returns the path of something that .ci/install-runners installs, given from that script's cache.
func Installed(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0) // the callers' packages lie at different depths
	path := filepath.Join(filepath.Dir(here), "../../../.ci/cache", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, path)
	}
	return path
}

// WriteFiles writes files below dir. Those that start with "#!" are executable.
func WriteFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		mode := os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), mode); err != nil {
			t.Fatal(err)
		}
	}
}

// Git runs git in dir, without the user's configuration, and returns its trimmed output.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	out, err := git.Call{Dir: dir, Args: args, Env: append(git.Identity("test"), "GIT_CONFIG_GLOBAL="+os.DevNull)}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}

// Repo makes a repository with one commit that holds files, and returns its path.
func Repo(t testing.TB, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	WriteFiles(t, dir, files)
	Git(t, dir, "init", "-q")
	Git(t, dir, "add", "-A")
	Git(t, dir, "commit", "-q", "--allow-empty", "-m", "base")
	return dir
}
