package sandbox_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/sandbox"
)

// subject is a repository and the options to open pools on it with.
type subject struct {
	*testing.T
	sandbox.Options
}

// eachBackend runs a test on a new repository with files, once for each back end.
func eachBackend(t *testing.T, files map[string]string, test func(s *subject)) {
	t.Parallel()
	for _, backend := range []sandbox.Backend{sandbox.Worktree, sandbox.Overlay} {
		t.Run(string(backend), func(t *testing.T) {
			t.Parallel()
			if backend == sandbox.Overlay {
				needOverlay(t)
			}
			test(newSubject(t, backend, files))
		})
	}
}

func newSubject(t *testing.T, backend sandbox.Backend, files map[string]string) *subject {
	s := &subject{t, sandbox.Options{Repo: testkit.Repo(t, files), Backend: backend, CacheDir: t.TempDir()}}
	s.Commit, s.Expect = s.git("rev-parse", "HEAD"), []sandbox.Command{{Env: environment()}}
	return s
}

func needOverlay(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the overlay needs Linux")
	}
	if note := newSubject(t, sandbox.Auto, nil).open().Note(); note != "" {
		testkit.Missing(t, "overlay support ("+note+")")
	}
}

func (s *subject) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *subject) git(args ...string) string { return testkit.Git(s, s.Repo, args...) }

func (s *subject) write(files map[string]string) { testkit.WriteFiles(s, s.Repo, files) }

// commit commits everything, and makes that the commit to test.
func (s *subject) commit() {
	s.git("add", "-A")
	s.git("commit", "-q", "-m", "next")
	s.Commit = s.git("rev-parse", "HEAD")
}

func (s *subject) open() *sandbox.Pool {
	s.Helper()
	pool, err := sandbox.Open(s.Context(), s.Options)
	s.must(err)
	s.Cleanup(func() { s.must(pool.Close()) })
	return pool
}

func (s *subject) lend(pool *sandbox.Pool, files ...sandbox.File) *sandbox.Tree {
	s.Helper()
	tree, err := pool.Lend(s.Context(), files)
	s.must(err)
	s.Cleanup(func() { s.must(tree.Release()) })
	return tree
}

// environment lacks PYTHONDONTWRITEBYTECODE, which would hide stale bytecode.
func environment(extra ...string) []string {
	return append(slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "PYTHON") }), extra...)
}

// run returns the trimmed output of a script that must succeed.
func (s *subject) run(tree *sandbox.Tree, script string, env ...string) string {
	s.Helper()
	result, err := tree.Run(s.Context(), sandbox.Command{Script: "set -e; " + script, Env: environment(env...)})
	if err != nil || result.ExitCode != 0 {
		s.Fatalf("%s: %v\n%+v", script, err, result)
	}
	return strings.TrimSpace(result.Stdout)
}

// once runs a script in a tree of its own.
func (s *subject) once(pool *sandbox.Pool, script string, files ...sandbox.File) string {
	s.Helper()
	tree := s.lend(pool, files...)
	output := s.run(tree, script)
	s.must(tree.Release())
	return output
}

// baseline is once for a tree whose caches are kept.
func (s *subject) baseline(pool *sandbox.Pool, script string, files ...sandbox.File) string {
	s.Helper()
	tree := s.lend(pool, files...)
	output := s.run(tree, script)
	s.must(tree.KeepCaches())
	s.must(tree.Release())
	return output
}

func (s *subject) equal(what string, got, want any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func file(path, content string) sandbox.File {
	return sandbox.File{Path: path, Content: []byte(content), Mode: 0o644}
}

// contents describes every path of a file system.
func (s *subject) contents(fsys fs.FS) map[string]string {
	s.Helper()
	found := map[string]string{}
	s.must(fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = fs.ReadFile(fsys, name)
		}
		target, _ := fs.ReadLink(fsys, name)
		found[name] = fmt.Sprintf("%v %.6x %s", info.Mode(), sha256.Sum256(content), target)
		return err
	}))
	return found
}

// guard fails the test if dir has changed by the time it ends.
func (s *subject) guard(dir string) {
	before := s.contents(os.DirFS(dir))
	s.Cleanup(func() { s.equal("the user's files", s.contents(os.DirFS(dir)), before) })
}

func (s *subject) symlink(target, name string) {
	s.must(os.MkdirAll(filepath.Dir(filepath.Join(s.Repo, name)), 0o755))
	s.must(os.Symlink(target, filepath.Join(s.Repo, name)))
}
