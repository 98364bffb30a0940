package engine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/sandbox"
)

func openEngine(t *testing.T, imageDisk int64) *Engine {
	t.Helper()
	e, err := Open(t.Context(), Options{Name: "podman", ImageDisk: imageDisk})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func openPool(t *testing.T, e *Engine, image string) *Pool {
	t.Helper()
	p, err := e.OpenPool(t.Context(), PoolOptions{Image: image, Dir: "/testbed", Memory: 64 << 20})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := p.Close(); err != nil {
			t.Error(err)
		}
	})
	return p
}

func run(t *testing.T, p *Pool, c sandbox.Command, files ...sandbox.File) (sandbox.Result, error) {
	t.Helper()
	tree, err := p.Lend(t.Context(), files)
	if err != nil {
		t.Fatal(err)
	}
	result, err := tree.Run(t.Context(), c)
	return result, errors.Join(err, tree.KeepCaches(), tree.Release())
}

func says(t *testing.T, p *Pool, script, want string, files ...sandbox.File) {
	t.Helper()
	if got, err := run(t, p, sandbox.Command{Script: script, Env: []string{"word=it's"}}, files...); err != nil || got.Stdout != want {
		t.Errorf("%s: got %+v, %v; want %q", script, got, err, want)
	}
}

func TestPool(t *testing.T) {
	testkit.UsePodman(t)
	repo := testkit.Repo(t, map[string]string{".gitignore": "built\n", "a.py": "a\n", "b.py": "b\n", "old/gone": ""})
	base := testkit.Git(t, repo, "rev-parse", "HEAD")
	testkit.WriteFiles(t, repo, map[string]string{"built": "built\n", "a.py": "edited\n"})
	testkit.ImportImage(t, "localhost/full", testkit.RootArchive(t, repo, testkit.LayerPrograms))
	testkit.ImportImage(t, "localhost/plain", testkit.RootArchive(t, repo, testkit.Programs))
	e := openEngine(t, 0)
	cleanStates := func(t *testing.T, p *Pool) {
		says(t, p, `cat built a.py "./-n ew/$word"; ls old; rm built; echo x >/bin/litter; echo x >/dev/shm/litter; sleep 99 >/dev/null 2>&1 &`,
			"built\nedited\nnew\n", sandbox.File{Path: "old/gone", Remove: true}, sandbox.File{Path: "-n ew/it's", Content: []byte("new\n")})
		says(t, p, "cat built; ls old /bin/litter /dev/shm/litter ./-*; grep -l ^sleep /proc/[0-9]*/comm", "built\nold:\ngone\n")
	}

	t.Run("one container gives each tree a clean state", func(t *testing.T) {
		p := openPool(t, e, "localhost/full")
		if p.Note() != "" {
			t.Fatal(p.Note())
		}
		container := testkit.Podman(t, "ps", "--quiet", "--filter", "label="+ownerLabel)
		cleanStates(t, p)
		says(t, p, "mount -t tmpfs x /tmp || echo refused; test -w /proc/sys/kernel/core_pattern || echo masked", "refused\nmasked\n")

		says(t, p, "mkdir __pycache__; : >__pycache__/a.x.pyc; : >__pycache__/b.x.pyc; echo hidden >b.py", "")
		says(t, p, "ls __pycache__", "a.x.pyc\n")

		if got, err := run(t, p, sandbox.Command{Script: "exit 125"}); err != nil || got.ExitCode != 125 {
			t.Errorf("a command's own 125 gives %+v, %v", got, err)
		}
		survey, err := p.Survey(t.Context(), base)
		if err != nil || !survey.AtBase || testkit.Git(t, survey.Repo, "show", survey.Commit+":a.py") != "edited" {
			t.Errorf("the survey is %+v, %v", survey, err)
		}
		openEngine(t, 0) // its sweep
		if now := testkit.Podman(t, "ps", "--all", "--quiet"); now != container || now == "" {
			t.Errorf("the container %q became %q", container, now)
		}
	})
	t.Run("each way to end is told apart, and the pool goes on", func(t *testing.T) {
		t.Chdir(t.TempDir())
		p := openPool(t, e, "localhost/full")
		if err := p.SetUp(t.Context(), sandbox.Command{Script: "echo set >/up"}); err != nil {
			t.Fatal(err)
		}
		if _, err := run(t, p, sandbox.Command{Script: "tail /dev/zero; exit 0", Timeout: time.Minute}); !errors.Is(err, ErrMemory) {
			t.Errorf("a memory kill gives %v", err)
		}
		if litter, _ := filepath.Glob("*"); litter != nil {
			t.Errorf("a memory kill leaves %v in the caller's folder", litter)
		}
		if _, err := run(t, p, sandbox.Command{Script: ":"}, sandbox.File{Path: strings.Repeat("x", 300)}); !errors.Is(err, sandbox.ErrBadPath) {
			t.Errorf("a name that is too long gives %v", err)
		}
		testkit.Podman(t, "kill", p.container.name)
		if _, err := run(t, p, sandbox.Command{Script: ":"}); !errors.As(err, new(Error)) {
			t.Errorf("a lost container gives %v", err)
		}
		if got, err := run(t, p, sandbox.Command{Script: "cat /up; sleep 99", Timeout: 4 * time.Second}); err != nil || !got.TimedOut || got.Stdout != "set\n" {
			t.Errorf("a hang gives %+v, %v", got, err)
		}
		tree, err := p.Lend(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		tree.Fetch([]string{"**/TEST-*.xml"})
		_, err = tree.Run(t.Context(), sandbox.Command{Script: "echo report >old/TEST-a.xml"})
		report, _ := fs.ReadFile(tree.Fetched(), "old/TEST-a.xml")
		if err = errors.Join(err, tree.Release()); err != nil || string(report) != "report\n" {
			t.Errorf("the report is %q, %v", report, err)
		}
	})
	t.Run("an image that cannot have layers gets new containers", func(t *testing.T) {
		p := openPool(t, e, "localhost/plain")
		if !strings.Contains(p.Note(), "unshare") {
			t.Errorf("the note is %q", p.Note())
		}
		cleanStates(t, p)
	})
	t.Run("a sweep removes what a dead owner left", func(t *testing.T) {
		dead, err := e.newOwner(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		testkit.Podman(t, "create", "--label", dead.label(), "localhost/plain", "sh")
		stranger := testkit.Podman(t, "create", "--label", ownerLabel+"=of-another-cache", "localhost/plain", "sh")
		if err := dead.lock.Close(); err != nil {
			t.Fatal(err)
		}
		openEngine(t, 0)
		left, _ := filepath.Glob(filepath.Join(e.owners, "*", "lock"))
		if _, err := os.Stat(dead.dir); err == nil || left != nil || testkit.Podman(t, "ps", "--all", "--quiet", "--no-trunc") != stranger {
			t.Errorf("left: %v\n%s", left, testkit.Podman(t, "ps", "--all"))
		}
	})
}
