package sandbox_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/sandbox"
)

// TestMain lets the test binary play a run in a process of its own.
func TestMain(m *testing.M) {
	script := os.Getenv("SANDBOX_TEST_SCRIPT")
	if script == "" {
		m.Run()
		return
	}
	ctx := context.Background()
	pool, err := sandbox.Open(ctx, sandbox.Options{Repo: os.Args[1], Commit: "HEAD", Backend: sandbox.Backend(os.Args[2]), CacheDir: os.Args[3]})
	if err == nil {
		var tree *sandbox.Tree
		if tree, err = pool.Lend(ctx, []sandbox.File{file("big", strings.Repeat("x", 4<<20))}); err == nil {
			_, err = tree.Run(ctx, sandbox.Command{Script: script, Env: environment(), Stdout: os.Stdout})
			err = errors.Join(err, tree.Release())
		}
		err = errors.Join(err, pool.Close())
	}
	fmt.Println("error:", err)
}

func (s *subject) otherRun(script string, wrapper ...string) *exec.Cmd {
	args := append(wrapper, os.Args[0], s.Repo, string(s.Backend), s.CacheDir) //nolint:gocritic // wrapper is not reused
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append(os.Environ(), "SANDBOX_TEST_SCRIPT="+script)
	return cmd
}

func (s *subject) reclaim(all bool) int64 {
	freed, err := sandbox.Reclaim(s.CacheDir, all)
	s.must(err)
	return freed
}

func TestReclaimTakesOnlyWaste(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		live := s.lend(s.open(), file("a.txt", "live"))
		victim := s.otherRun("head -c 4194304 /dev/zero > $TMPDIR/x; echo started; sleep 600")
		output, err := victim.StdoutPipe()
		s.must(errors.Join(err, victim.Start()))
		line, _ := bufio.NewReader(output).ReadString('\n')
		s.equal("the other run", line, "started\n")
		s.must(s.open().Close())
		s.equal("freed while both live", s.reclaim(false), int64(0))

		s.must(victim.Process.Kill())
		_ = victim.Wait()
		for freed, attempt := int64(0), 0; freed < 8<<20; attempt++ { // its supervisor holds on for a moment
			if attempt == 600 {
				s.Fatalf("freed only %d bytes", freed)
			}
			time.Sleep(50 * time.Millisecond)
			freed += s.reclaim(false)
		}
		if s.reclaim(true) == 0 {
			s.Error("the idle tree was already gone")
		}
		s.equal("the live tree", s.run(live, "cat a.txt src/b.txt"), "livebbb")
	})
}

func TestARunThatDiesSlowlyIsSweptByTheNext(t *testing.T) {
	s := newSubject(t, sandbox.Worktree, project)
	slot := filepath.Join(s.CacheDir, "sandboxes", "0123456789", "tree-000")
	testkit.WriteFiles(t, slot, map[string]string{"lock": "", "run/litter": ""})
	held, err := os.Open(filepath.Join(slot, "lock"))
	s.must(err)
	s.must(syscall.Flock(int(held.Fd()), syscall.LOCK_EX))
	pool := s.open()
	s.must(errors.Join(syscall.Flock(int(held.Fd()), syscall.LOCK_UN), held.Close(), pool.Close()))
	if _, err := os.Stat(slot); err == nil {
		t.Error("its slot is still there")
	}
}

func TestOldAndOrphanedTreesExpire(t *testing.T) {
	s := newSubject(t, sandbox.Worktree, project)
	pool := s.open()
	s.once(pool, "true")
	s.must(pool.Close())
	locks, err := filepath.Glob(s.CacheDir + "/sandboxes/*/tree-*/lock")
	s.must(err)
	s.must(os.Chtimes(locks[0], time.Time{}, time.Now().AddDate(0, -1, 0)))
	old := s.reclaim(false)
	s.must(os.RemoveAll(s.Repo))
	orphaned := s.reclaim(false)
	if left := s.contents(os.DirFS(s.CacheDir)); old == 0 || orphaned == 0 || len(left) != 1 {
		t.Errorf("freed %d and %d bytes, and left %v", old, orphaned, left)
	}
}

func TestCacheFolderOutOfReach(t *testing.T) {
	temp, err := os.MkdirTemp("/tmp", "t") // short enough to be used
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(temp) })
	s := newSubject(t, sandbox.Auto, project)
	s.guard(s.Repo)
	t.Setenv("TMPDIR", temp)
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "WINNOW_CACHE_DIR"} {
		t.Setenv(name, "")
	}
	for _, s.CacheDir = range []string{filepath.Join(s.Repo, ".cache"), filepath.Join(s.Repo, ".git", "x"), ""} {
		pool := s.open()
		s.equal(s.CacheDir, s.once(pool, "cat a.txt"), "aaa")
		s.must(pool.Close())
		if s.CacheDir != "" && s.reclaim(true) == 0 {
			t.Errorf("Reclaim did not find the trees of %s", s.CacheDir)
		}
	}
}

// inMounts runs another run in a mount namespace that prepare has set up.
func (s *subject) inMounts(prepare, script string) string {
	needOverlay(s.T)
	output, err := s.otherRun(script, testkit.Need(s, "unshare"), "-Urm", "sh", "-ec", prepare+`; exec "$@"`, "sh").CombinedOutput()
	if err != nil {
		s.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

func TestFullDiskIsAnError(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		for size, script := range map[string]string{"2m": "echo ran", "8m": "head -c 9000000 /dev/zero > fill"} {
			output := s.inMounts("mount -t tmpfs -o size="+size+" none "+s.CacheDir, script)
			if !strings.HasPrefix(output, "error:") || !strings.Contains(output, syscall.ENOSPC.Error()) {
				s.Errorf("%s on %s: %s", script, size, output)
			}
		}
	})
}

func TestAutoFallsBackAndOverlayRefuses(t *testing.T) {
	s := newSubject(t, sandbox.Auto, project)
	const forbid = "echo 0 > /proc/sys/user/max_pid_namespaces" // for the new user namespace only
	s.equal("auto", s.inMounts(forbid, "cat a.txt"), "aaa\nerror: <nil>\n")
	s.Backend = sandbox.Overlay
	if output := s.inMounts(forbid, "cat a.txt"); !strings.Contains(output, "cannot create namespaces") {
		t.Errorf("overlay: %s", output)
	}
}
