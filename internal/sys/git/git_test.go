package git_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

func TestSnapshotShowsTheCommitNotTheCheckout(t *testing.T) {
	dir := testkit.Repo(t, map[string]string{"a b/smør.txt": "salted\n", "a.txt": "", "run.sh": "#!/bin/sh\n"})
	testkit.WriteFiles(t, dir, map[string]string{"a b/smør.txt": "edited\n", "new.txt": ""})
	t.Setenv("GIT_DIR", t.TempDir())

	repo, err := git.Open(t.Context(), filepath.Join(dir, "a b"))
	if err != nil || repo.Root != dir || repo.CommonDir != filepath.Join(dir, ".git") {
		t.Fatalf("Open = %+v, %v", repo, err)
	}
	if dirty, err := repo.DirtyCount(t.Context()); dirty != 2 {
		t.Errorf("DirtyCount = %d, %v; want 2", dirty, err)
	}
	snapshot, err := repo.Snapshot(t.Context(), testkit.Git(t, dir, "rev-parse", "HEAD"))
	if err != nil {
		t.Fatal(err)
	}
	defer snapshot.Close()
	if err := fstest.TestFS(snapshot, "a b/smør.txt", "a.txt", "run.sh"); err != nil {
		t.Error(err)
	}
	if content, _ := fs.ReadFile(snapshot, "a b/smør.txt"); string(content) != "salted\n" {
		t.Errorf("content = %q", content)
	}
	if info, _ := fs.Stat(snapshot, "run.sh"); info.Mode() != 0o755 {
		t.Errorf("mode = %v", info.Mode())
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	empty := t.TempDir()
	testkit.Git(t, empty, "init", "-q")
	full := testkit.Repo(t, nil)
	for _, c := range []struct{ dir, rev, want string }{
		{t.TempDir(), "HEAD", "not inside a git repository"},
		{filepath.Join(os.DevNull, "x"), "HEAD", "not a folder"},
		{empty, "HEAD", "has no commits"},
		{full, "nope", `"nope" is not a commit`},
		{full, "--all", `"--all" is not a commit`},
		{full, "HEAD^{tree}", "is not a commit"},
	} {
		repo, err := git.Open(t.Context(), c.dir)
		if err == nil {
			_, err = repo.Resolve(t.Context(), c.rev)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s at %s: got %v, want %q", c.dir, c.rev, err, c.want)
		}
	}
}
