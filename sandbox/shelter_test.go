package sandbox_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/sandbox"
)

// withHome gives the subject's commands a HOME that holds files and the cache folder, as a real one does.
func (s *subject) withHome(files map[string]string) (home string, env []string) {
	if runtime.GOOS != "linux" {
		s.Skip("only Linux enforces this")
	}
	home = s.TempDir()
	testkit.WriteFiles(s, home, files)
	s.CacheDir, env = filepath.Join(home, ".cache", "winnow"), []string{"HOME=" + home}
	s.Expect = []sandbox.Command{{Env: environment(env...)}}
	return home, env
}

func (s *subject) onceWith(pool *sandbox.Pool, script string, env ...string) string {
	s.Helper()
	tree := s.lend(pool)
	defer func() { s.must(tree.Release()) }()
	return s.run(tree, script, env...)
}

func TestConformanceHomeIsNeverWritten(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		home, env := s.withHome(map[string]string{
			"kept/.rc": "", "kept/notes": "notes\n", ".config/app/rc": "rc\n", ".cache/other/a/b/c/notes": "deep\n", ".toolrc": "tool\n",
		})
		s.Setup = &sandbox.Command{Script: "echo set > ~/.installed", Env: environment(env...)}
		for _, dir := range []string{s.Repo, home + "/kept", home + "/.config", home + "/.cache/other"} {
			s.guard(dir)
		}
		pool := s.open()
		const look = "cd; cat kept/notes .config/app/rc .cache/other/a/b/c/notes .toolrc .installed; test ! -e .new"
		for _, mess := range []string{
			"cd; echo x > .new; echo x > .toolrc; echo x > .config/app/rc; mkdir .config/app/more; rm .installed",
			"rm -r ~/.cache/other ~/.config",
			"set +e; echo x > ~/kept/notes; echo x > ~/.cache/other/a/b/c/notes; rm -r " + home + "/kept " + home + "/.toolrc; true",
			"set +e; echo x > " + s.Repo + "/../" + filepath.Base(s.Repo) + "/a.txt; rm $(cat $(git rev-parse --git-common-dir)/objects/info/alternates)/*/*; true",
		} {
			s.onceWith(pool, mess, env...)
			s.lend(pool) // the next tree is in another lane
			s.equal("after "+mess, s.onceWith(pool, look, env...), "notes\nrc\ndeep\ntool\nset")
		}
		entries, err := filepath.Glob(home + "/.*")
		s.must(err)
		s.equal("HOME", entries, []string{home + "/.cache", home + "/.config", home + "/.toolrc"})
	})
}

func TestConformanceAFileMayLeaveHomeDuringARun(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		home, env := s.withHome(map[string]string{".tool/tmp/download": "part\n"})
		pool := s.open()
		s.onceWith(pool, "echo more >> ~/.tool/tmp/download", env...)
		s.must(os.Remove(home + "/.tool/tmp/download"))
		s.equal("the next tree", s.onceWith(pool, "test -e ~/.tool/tmp/download || echo gone", env...), "gone")
	})
}

func TestConformanceOnlySharedPathsAreWritten(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		home, env := s.withHome(map[string]string{"data/open/log": "", "data/closed/log": "", "counter": ""})
		s.guard(home + "/data/closed")
		s.Share = []string{home + "/data/open", home + "/counter"}
		pool := s.open()
		for range 2 {
			s.onceWith(pool, "cd; echo x >> data/open/log; echo y >> counter; echo z >> data/closed/log || true", env...)
		}
		log, _ := os.ReadFile(home + "/data/open/log")
		counter, _ := os.ReadFile(home + "/counter")
		s.equal("what was shared", string(log)+string(counter), "x\nx\ny\ny\n")

		s.Share = []string{home + "/absent"}
		if _, err := sandbox.Open(s.Context(), s.Options); err == nil || !strings.Contains(err.Error(), "absent") {
			s.Errorf("Open gave %v", err)
		}
	})
}

func TestConformanceEnvironmentsAreTheTreesOwn(t *testing.T) {
	eachBackend(t, map[string]string{".gitignore": ".venv\n", "m.py": ""}, func(s *subject) {
		_, env := s.withHome(nil)
		for _, venv := range []string{filepath.Join(s.Repo, ".venv"), s.TempDir()} {
			site := s.host(fmt.Sprintf("%s -m venv --without-pip %s; echo %[2]s/lib/python*/site-packages", s.python(), venv))
			testkit.WriteFiles(s, site, map[string]string{"pkg.py": "V = 0\n", "dep.py": ""})
			s.guard(venv)
			env := append(env, "PATH="+venv+"/bin:"+os.Getenv("PATH"))
			s.Expect = []sandbox.Command{{Env: environment(env...)}}
			pool := s.open()
			const install = `python -c 'import sysconfig; open(sysconfig.get_path("purelib") + "/pkg.py", "w").write("V = 1\n")'; `
			const show = "python -c 'import dep, pkg; print(pkg.V)'"
			baseline := s.lend(pool)
			s.equal("installed", s.run(baseline, install+show, env...), "1")
			s.must(baseline.KeepCaches())
			s.must(baseline.Release())
			s.equal("the next tree", s.onceWith(pool, "ls "+site+"/__pycache__ | cut -d. -f1; "+show, env...), "dep\n0")
		}
	})
}

func TestConformanceTemporaryNamesAndPortsAreNotShared(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		_, env := s.withHome(nil)
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		s.must(err)
		s.must(listener.Close())
		name := fmt.Sprintf("/tmp/winnow-test-%d-%s", os.Getpid(), s.Backend)
		bind := fmt.Sprintf("%s -c 'import socket, time; s = socket.create_server((\"127.0.0.1\", %d)); time.sleep(0.3)'",
			s.python(), listener.Addr().(*net.TCPAddr).Port)
		for _, script := range []string{"mkdir " + name + " && touch " + name + "/f && sleep 0.3", "cd /tmp && ln -s x " + filepath.Base(name) + " && sleep 0.3", bind} {
			pool := s.open()
			codes := make(chan int)
			for range 3 {
				go func() {
					result := sandbox.Result{Displaced: true}
					for result.Displaced {
						tree := s.lend(pool)
						result, _ = tree.Run(s.Context(), sandbox.Command{Script: script, Env: environment(env...), Timeout: time.Minute})
						_ = tree.Release()
					}
					codes <- result.ExitCode
				}()
			}
			s.equal(script, []int{<-codes, <-codes, <-codes}, []int{0, 0, 0})
		}
		if _, err := os.Lstat(name); err == nil {
			s.Errorf("%s was left behind", name)
		}
	})
}

func TestConformanceNoCommandReachesAnothersServer(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		_, env := s.withHome(nil)
		name := fmt.Sprintf(`s = socket.socket(socket.AF_UNIX); name = "\0winnow-test-%d-%s"`, os.Getpid(), s.Backend)
		python := func(code string) string { return s.python() + " -uc 'import socket, time; " + name + "; " + code + "'" }
		pool := s.open()
		server, client := s.lend(pool), s.lend(pool)
		ctx, stop := context.WithCancel(s.Context())
		listening, ready := io.Pipe()
		var serving sync.WaitGroup
		serving.Go(func() {
			script := python("s.bind(name); s.listen(); print(); time.sleep(60)")
			_, _ = server.Run(ctx, sandbox.Command{Script: script, Env: environment(env...), Stdout: ready})
			_ = ready.Close()
		})
		_, _ = listening.Read(make([]byte, 1))
		result, err := client.Run(s.Context(), sandbox.Command{Script: python("s.connect(name)"), Env: environment(env...)})
		stop()
		serving.Wait()
		s.must(err)
		s.equal("displaced", result.Displaced, true)
	})
}

func TestConformanceSocketsInHomeStillAnswer(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		home, err := os.MkdirTemp("", "h") // short enough for a socket
		s.must(err)
		defer os.RemoveAll(home)
		listener, err := net.Listen("unix", home+"/.agent")
		s.must(err)
		defer listener.Close()
		s.Expect = []sandbox.Command{{Env: environment("HOME=" + home)}}
		s.onceWith(s.open(), "cd; "+s.python()+` -c 'import socket; socket.socket(socket.AF_UNIX).connect(".agent")'`, "HOME="+home)
	})
}

func TestConformanceNoNameLeadsPastTheBase(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		base := s.Commit
		s.git("branch", "-M", "main")
		s.git("tag", "-a", "-m", "first", "v1")
		s.must(s.open().Close())
		s.write(map[string]string{"fix": ""})
		s.commit()
		s.must(s.open().Close())
		for _, name := range []string{"tags/v2", "heads/fix", "remotes/origin/main", "remotes/origin/fix", "stash"} {
			s.git("update-ref", "refs/"+name, "HEAD")
		}
		s.Commit = base
		got := s.once(s.open(), "git rev-list --all --reflog; git describe; git for-each-ref --format='%(refname:short)'")
		s.equal("history", got, base+"\nv1\nmain\norigin/main\nv1")
	})
}

func TestConformanceOverlayKeepsHomeInPlace(t *testing.T) {
	needOverlay(t)
	s := newSubject(t, sandbox.Overlay, project)
	home, env := s.withHome(map[string]string{"notes": "old\n"})
	s.equal("HOME", s.onceWith(s.open(), "echo $HOME; echo new >> ~/notes; cat ~/notes", env...), home+"\nold\nnew")
}

func TestWorktreesAreGitsOwn(t *testing.T) {
	s := newSubject(t, sandbox.Worktree, project)
	s.guard(s.Repo)
	tree := s.lend(s.open())
	got := s.run(tree, "test -f .git; git worktree prune; git worktree list --porcelain | tail -n +4")
	s.equal("the list", got, "worktree "+tree.Dir()+"\nHEAD "+s.Commit+"\ndetached")
}

func TestSharingEverythingLeavesCommandsCrowded(t *testing.T) {
	s := newSubject(t, sandbox.Worktree, project)
	meeting := t.TempDir()
	s.Share = []string{"/"}
	pool := s.open()
	crowded := make(chan bool)
	for _, names := range [][2]string{{"a", "b"}, {"b", "a"}} {
		tree := s.lend(pool)
		go func() {
			script := fmt.Sprintf("cd %s; touch %s; until test -e %s; do sleep 0.01; done", meeting, names[0], names[1])
			result, _ := tree.Run(s.Context(), sandbox.Command{Script: script, Env: environment(), Timeout: time.Minute})
			crowded <- result.Crowded && result.ExitCode == 0
		}()
	}
	s.equal("crowded", []bool{<-crowded, <-crowded}, []bool{true, true})
	result, err := s.lend(pool).Run(s.Context(), sandbox.Command{Script: "true", Alone: true})
	s.must(err)
	s.equal("crowded when alone", result.Crowded, false)
}
