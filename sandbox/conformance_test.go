package sandbox_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/sandbox"
)

var project = map[string]string{
	".gitignore": "deps/\n*.log\n__pycache__/\nmade/\n",
	"a.txt":      "aaa\n",
	"run.sh":     "#!/bin/sh\necho ran\n",
	"src/b.txt":  "bbb\n",
	"src/in/c":   "ccc\n",
}

// TestAsAnotherUser repeats the conformance tests without root's privileges.
func TestAsAnotherUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the tests already run without root")
	}
	t.Parallel()
	const nobody = 65534
	home, err := os.MkdirTemp("/var/tmp", "user") // a HOME in /tmp would close /tmp to worktrees
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(home)
	self, err := os.ReadFile(os.Args[0])
	binary := filepath.Join(home, "sandbox.test")
	syscall.ForkLock.RLock() // a child forked meanwhile would keep the file open for writing
	err = errors.Join(err, os.WriteFile(binary, self, 0o755), os.Chown(home, nobody, nobody))
	syscall.ForkLock.RUnlock()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(binary, "-test.run=^TestConformance", "-test.v")
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "TMPDIR=" + home, "PATH=/usr/local/bin:/usr/bin:/bin", "CI=" + os.Getenv("CI")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS") {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestConformanceNextTreeIsClean(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		s.write(map[string]string{"deps/d": "ddd\n"})
		s.git("config", "user.name", `A "tester"`)
		s.git("config", "user.email", "tester@example.invalid")
		s.guard(s.Repo)
		s.Carry = []string{"deps"}
		s.Setup = &sandbox.Command{Script: "mkdir made && echo mmm > made/m && echo set > src/b.txt && rm run.sh", Env: environment()}
		pool := s.open()
		first := s.lend(pool)
		s.equal("the set-up tree", s.run(first, "cat made/m src/b.txt deps/d; test ! -e run.sh"), "mmm\nset\nddd")
		clean := s.contents(first.FS())
		s.must(first.Release())

		for _, mess := range []string{
			"echo x > new; echo x > src/in/new.log; mkdir -p x/y deps/x; mkfifo src/pipe",
			`for f in a.txt deps/d made/m src/b.txt; do cp -p $f $TMPDIR/old; echo zzz > $f; touch -r $TMPDIR/old $f; done`,
			"rm -r a.txt src deps made",
			"rm -r src; mkdir src; rm a.txt; mkdir a.txt",
			"chmod +x a.txt deps/d; chmod 0 src/in/c src/in made; mkdir -p x/y; chmod 0 x/y x; chmod 500 .",
			"mv src $TMPDIR/src; ln -s $TMPDIR/src src; rm made/m; ln a.txt made/m",
			"echo z > a.txt; git commit -qam z; echo y > a.txt; git stash -q; git config x.y z; git tag t; git gc -q",
			"rm -rf .git",
		} {
			s.once(pool, mess, file("src/in/c", "patched\n"), file("added/file", ""))
			next := s.lend(pool)
			s.equal("after "+mess, s.contents(next.FS()), clean)
			s.must(next.Release())
		}
	})
}

func TestConformanceFiles(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		outside := s.TempDir()
		testkit.WriteFiles(s, outside, map[string]string{"kept": "kept\n"})
		s.symlink(outside, "folder")
		s.symlink(filepath.Join(outside, "kept"), "link")
		s.write(map[string]string{".gitattributes": "*.bat text eol=crlf\n", "old.bat": "old\n", "gone/only": ""})
		s.commit()
		s.guard(outside)
		pool := s.open()

		got := s.once(pool, "cat a.txt/in src link folder/kept new.bat old.bat; ./tool; readlink pointer; test ! -e gone; test ! -x run.sh",
			file("a.txt/in", "1 "), sandbox.File{Path: "a.txt", Remove: true},
			file("src", "2 "), sandbox.File{Path: "src/b.txt", Remove: true}, sandbox.File{Path: "src/in/c", Remove: true},
			file("link", "3 "), file("folder/kept", "4 "), file("new.bat", "new\n"), file("run.sh", ""),
			sandbox.File{Path: "tool", Content: []byte("#!/bin/sh\necho tool\n"), Mode: 0o755},
			sandbox.File{Path: "pointer", Content: []byte("src"), Mode: fs.ModeSymlink},
			sandbox.File{Path: "gone/only", Remove: true})
		s.equal("the changed tree", got, "1 2 3 4 new\r\nold\r\ntool\nsrc")
		s.once(pool, "true", sandbox.File{Path: "folder/kept", Remove: true}, sandbox.File{Path: "never/was", Remove: true})

		for _, path := range []string{"../x", "/x", "", "a//b", ".git/config", "src/.GIT/x", strings.Repeat("n", 300)} {
			if _, err := pool.Lend(s.Context(), []sandbox.File{file(path, "")}); !errors.Is(err, sandbox.ErrBadPath) {
				s.Errorf("%q gave %v", path, err)
			}
		}
		s.equal("the next tree", s.once(pool, "cat a.txt src/b.txt; ./run.sh"), "aaa\nbbb\nran")
	})
}

func TestConformanceShowsOnlyTheCommit(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		s.git("tag", "v1")
		s.write(map[string]string{"later": ""})
		s.git("add", "later")
		s.git("commit", "-qm", "later")
		s.write(map[string]string{
			"a.txt": "dirty\n", "staged": "", "src/untracked": "", "new/untracked": "", "generated.c": "",
			"src/x.log": "", "deps/d": "", "src/__pycache__/b.pyc": "", "ghost/__pycache__/g.pyc": "",
		})
		s.git("add", "staged")
		s.must(os.Remove(filepath.Join(s.Repo, "src/b.txt")))
		s.Carry = []string{"*.c"}
		// The second pool gives the reused files later times than its git index has seen.
		s.must(s.open().Close())
		time.Sleep(time.Second)
		pool := s.open()
		s.write(map[string]string{"meanwhile": "", "src/meanwhile": "", "src/in/c": "meanwhile\n"})

		want, left := ".gitignore a.txt generated.c run.sh src src/b.txt src/in src/in/c", []string{"deps", "src/x.log"}
		if s.Backend == sandbox.Overlay {
			want, left = ".gitignore a.txt deps deps/d generated.c run.sh src src/b.txt src/in src/in/c src/x.log", nil
		}
		s.equal("paths", s.once(pool, "echo $(find . -name .git -prune -o -print | cut -c3- | LC_ALL=C sort)"), want)
		s.equal("contents", s.once(pool, "cat a.txt src/in/c"), "aaa\nccc")
		s.equal("git", s.once(pool, "git diff-index --quiet HEAD; git status --short; git describe --tags; git log --format=%s 2>&1"), "?? generated.c\nv1\nbase")
		ignored, err := pool.Ignored(s.Context())
		s.must(err)
		s.equal("Ignored", ignored, left)
	})
}

func TestConformanceCarriedSymlinksStayInTheTree(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		s.symlink("../src", "deps/relative")
		s.symlink(filepath.Join(s.Repo, "src"), "deps/absolute")
		s.symlink("../../"+filepath.Base(s.Repo)+"/src", "deps/roundabout")
		s.guard(s.Repo)
		s.Carry = []string{"**/deps/"}
		got := s.once(s.open(), "for d in deps/*; do cat $d/b.txt; touch $d/litter; done", file("src/b.txt", "new "))
		s.equal("through the links", got, "new new new")

		for _, pattern := range []string{"missing", "a.txt", "../x", "[", ".git"} {
			s.Carry = []string{pattern}
			if _, err := sandbox.Open(s.Context(), s.Options); err == nil || !strings.Contains(err.Error(), pattern) {
				s.Errorf("carrying %s gave %v", pattern, err)
			}
		}
	})
}

func TestConformanceKindsOfRepository(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		s.write(map[string]string{"a.txt": "second\n"})
		s.commit()
		origin, parent := s.Repo, s.TempDir()
		for name, args := range map[string][]string{
			"bare":          {"clone", "-q", "--bare", origin},
			"shallow":       {"clone", "-q", "--depth=1", "file://" + origin},
			"shared":        {"clone", "-q", "--shared", origin},
			"linked":        {"worktree", "add", "-q", "--detach"},
			`odd, na:me 'é`: {"clone", "-q", origin},
		} {
			testkit.Git(s, origin, append(args, filepath.Join(parent, name))...)
		}
		sha256 := filepath.Join(parent, "sha256")
		testkit.WriteFiles(s, sha256, map[string]string{"a.txt": "second\n"})
		for _, args := range []string{"init -q --object-format=sha256", "add .", "commit -qm second"} {
			testkit.Git(s, sha256, strings.Fields(args)...)
		}
		s.guard(origin)
		s.guard(parent)
		entries, err := os.ReadDir(parent)
		s.must(err)
		for _, entry := range entries {
			s.Repo = filepath.Join(parent, entry.Name())
			s.Commit, s.CacheDir = s.git("rev-parse", "HEAD"), filepath.Join(s.TempDir(), entry.Name())
			got := s.once(s.open(), "git log >/dev/null; git -c user.name=t -c user.email=t commit -qam new; git show HEAD~:a.txt HEAD:a.txt 2>&1", file("a.txt", "third\n"))
			s.equal(entry.Name(), got, "second\nthird")
		}
	})
}

func TestConformanceSubmodules(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		add := func(repo, url, path string) {
			testkit.Git(s, repo, "-c", "protocol.file.allow=always", "submodule", "add", "-q", url, path)
			testkit.Git(s, repo, "-c", "protocol.file.allow=always", "submodule", "update", "-q", "--init", "--recursive")
			testkit.Git(s, repo, "commit", "-qm", "add "+path)
		}
		without := s.Commit
		library := testkit.Repo(s, map[string]string{"lib": "recorded\n"})
		add(library, testkit.Repo(s, map[string]string{"deep": "deep\n"}), "inner")
		add(s.Repo, library, "vendor/lib")
		s.git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",unfetched")
		s.git("commit", "-qm", "add one that is not here")
		s.Commit = s.git("rev-parse", "HEAD")
		s.write(map[string]string{"vendor/lib/lib": "moved on\n", "vendor/lib/untracked": ""})
		s.git("-C", "vendor/lib", "commit", "-qam", "move on")
		s.guard(s.Repo)

		pool := s.open()
		for range 2 {
			got := s.once(pool, "git status --short; cd vendor/lib; cat lib inner/deep; git status --short; git -C inner log --format=%s; echo x > lib")
			s.equal("submodules", got, "recorded\ndeep\nbase")
		}
		if warnings := pool.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "unfetched") {
			s.Errorf("Warnings = %q", warnings)
		}
		s.must(pool.Close())
		s.Commit = without
		s.once(s.open(), "test ! -e vendor")
	})
}

func TestConformanceLaterRunsAndCommits(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		s.write(map[string]string{"deps/d": ""})
		s.Carry, s.Setup = []string{"deps"}, &sandbox.Command{Script: "echo set > a.txt"}
		pool := s.open()
		const places = "pwd; echo $TMPDIR"
		first := s.once(pool, places+"; touch litter")
		s.must(pool.Close())

		s.must(os.RemoveAll(filepath.Join(s.Repo, "deps")))
		s.Carry, s.Setup = nil, nil
		for i, attributes := range []string{"", "", "*.txt eol=crlf\n"} {
			s.write(map[string]string{"src/in/c": fmt.Sprintln(i), ".gitattributes": attributes})
			s.commit()
			pool = s.open()
			s.equal("paths", s.once(pool, places), first)
			got := s.once(pool, "git status --short --ignored; cat a.txt src/in/c")
			s.equal("contents", got, []string{"aaa\n0", "aaa\n1", "aaa\r\n2"}[i])
			s.must(pool.Close())
		}
	})
}

func TestConformanceConcurrentTreesAndRuns(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		s.Setup = &sandbox.Command{Script: "echo once >> setup.log"}
		pools := []*sandbox.Pool{s.open(), s.open()}
		var workers sync.WaitGroup
		for worker := range 6 {
			workers.Go(func() {
				for round := range 5 {
					mark := fmt.Sprint(worker, "-", round)
					got := s.once(pools[worker%2], "cat a.txt >> $TMPDIR/t; cat $TMPDIR/t >> src/b.txt; cat setup.log src/b.txt", file("a.txt", mark))
					s.equal("a tree", got, "once\nbbb\n"+mark)
					_, err := sandbox.Reclaim(s.CacheDir, true)
					s.must(err)
				}
			})
		}
		workers.Wait()
	})
}

func TestConformanceCommands(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		pool := s.open()
		tree := s.lend(pool)
		var streamed strings.Builder
		got, err := tree.Run(s.Context(), sandbox.Command{Script: "pwd; echo $A$HOME >&2; cat; true && exit 3", Env: []string{"A=1", "A=2"}, Stdout: &streamed})
		s.must(err)
		s.equal("the result", got, sandbox.Result{ExitCode: 3, Stdout: tree.Dir() + "\n", Stderr: "2\n", Duration: got.Duration})
		s.equal("the stream", streamed.String(), got.Stdout)

		got, err = tree.Run(s.Context(), sandbox.Command{Script: "while :; do :; done", Timeout: 50 * time.Millisecond})
		s.must(err)
		s.equal("a hang", got, sandbox.Result{ExitCode: -1, Signal: "SIGTERM", TimedOut: true, Duration: got.Duration})

		s.equal("a long script", s.run(tree, "set --"+strings.Repeat(" word", 50_000)+"; echo $#"), "50000")
		shared := []string{"PYTHONPYCACHEPREFIX=/shared", "CARGO_TARGET_DIR=/shared", "GIT_DIR=" + s.Repo + "/.git"}
		s.equal("shared state", s.run(tree, "echo $PYTHONPYCACHEPREFIX $GIT_DIR $CARGO_TARGET_DIR", shared...), tree.Dir()+"/target")

		s.run(tree, "touch $TMPDIR/x; chmod 0 $TMPDIR; echo r > $SCRATCH/report; touch -t 200101010000 in-tree", "SCRATCH="+tree.Scratch())
		s.equal("the next command's TMPDIR", s.run(tree, "ls -A $TMPDIR"), "")
		report, err := os.ReadFile(filepath.Join(tree.Scratch(), "report"))
		s.must(err)
		info, err := fs.Stat(tree.FS(), "in-tree")
		s.must(err)
		s.equal("what it wrote", fmt.Sprint(string(report), info.ModTime().Year()), "r\n2001")

		s.must(pool.Close())
		s.equal("a tree after Close", s.run(tree, "cat a.txt"), "aaa")
		s.must(tree.Release())
		_, scratchErr := os.Stat(tree.Scratch())
		_, runErr := tree.Run(s.Context(), sandbox.Command{})
		_, lendErr := pool.Lend(s.Context(), nil)
		if scratchErr == nil || runErr == nil || lendErr == nil {
			s.Errorf("after the end: scratch %v, Run %v, Lend %v", scratchErr, runErr, lendErr)
		}
	})
}

func TestConformanceSetupFailure(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		s.Setup = &sandbox.Command{Script: "echo why >&2; touch half; exit 4"}
		_, err := sandbox.Open(s.Context(), s.Options)
		if failure, ok := errors.AsType[*sandbox.SetupError](err); !ok || failure.Result.ExitCode != 4 || failure.Result.Stderr != "why\n" {
			s.Errorf("Open gave %v", err)
		}
		s.Setup = nil
		s.once(s.open(), "test ! -e half")
	})
}

func TestConformanceIsolatedNetwork(t *testing.T) {
	eachBackend(t, project, func(s *subject) {
		needOverlay(s.T)
		s.IsolateNet = true
		tree := s.lend(s.open())
		ours, err := os.Readlink("/proc/self/ns/net")
		s.must(err)
		if s.run(tree, "readlink /proc/self/ns/net") == ours {
			s.Error("the command shares our network")
		}
		s.run(tree, "grep -q 127.0.0.1 /proc/self/net/fib_trie")
		if os.Geteuid() != 0 {
			s.equal("capabilities", s.run(tree, "grep CapEff /proc/self/status"), "CapEff:\t0000000000000000")
		}
	})
}
