package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/paths"
)

// Repo is a repository on disk. Its paths are absolute, with symlinks resolved.
type Repo struct {
	Root      string // the work tree, or the git folder of a bare repository
	GitDir    string
	CommonDir string // differs from GitDir in a linked worktree
	Bare      bool

	env []string // see Sealed
}

// Open finds the repository that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	dir, err := paths.Folder(dir)
	if err != nil {
		return nil, err
	}
	out, err := Run(ctx, dir, "rev-parse", "--is-inside-work-tree", "--absolute-git-dir", "--git-common-dir", "--show-cdup")
	if failure, ok := errors.AsType[*Error](err); ok && strings.Contains(failure.Stderr, "not a git repository") {
		return nil, fmt.Errorf("%s is %w", dir, ErrNoRepository)
	} else if err != nil {
		return nil, err
	}
	fields := append(strings.Split(string(out), "\n"), "", "", "")
	repo := &Repo{Bare: fields[0] != "true", GitDir: fields[1], CommonDir: fields[2], Root: filepath.Join(dir, fields[3])}
	if !filepath.IsAbs(repo.CommonDir) {
		repo.CommonDir = filepath.Join(dir, repo.CommonDir)
	}
	if repo.CommonDir, err = filepath.EvalSymlinks(repo.CommonDir); err != nil {
		return nil, err
	}
	if repo.Bare {
		repo.Root = repo.GitDir
	}
	return repo, nil
}

// ErrNoRepository is Open's answer for a folder outside any repository.
var ErrNoRepository = errors.New("not inside a git repository")

// Revision is a commit and its tree, as full object ids.
type Revision struct {
	Commit, Tree string
}

// Resolve finds the commit that rev names.
func (r *Repo) Resolve(ctx context.Context, rev string) (Revision, error) {
	object, err := r.verify(ctx, rev)
	var commit string
	if err == nil {
		commit, err = r.verify(ctx, object+"^{commit}")
	}
	if _, ok := errors.AsType[*Error](err); ok {
		if rev == "HEAD" {
			return Revision{}, fmt.Errorf("the repository %s has no commits", r.Root)
		}
		return Revision{}, fmt.Errorf("%q is not a commit of %s", rev, r.Root)
	} else if err != nil {
		return Revision{}, err
	}
	tree, err := r.verify(ctx, commit+"^{tree}")
	return Revision{Commit: commit, Tree: tree}, err
}

func (r *Repo) verify(ctx context.Context, rev string) (string, error) {
	args := []string{"rev-parse", "--verify", "--quiet", rev}
	if strings.HasPrefix(rev, "-") { // rev-parse heeds --end-of-options only since git 2.30
		return "", &Error{Args: args, ExitCode: 1}
	}
	out, err := r.Run(ctx, args...)
	return strings.TrimSpace(string(out)), err
}

// DirtyCount is the number of uncommitted and untracked paths.
func (r *Repo) DirtyCount(ctx context.Context) (int, error) {
	if r.Bare {
		return 0, nil
	}
	names, err := r.status(ctx, "normal")
	return len(names), err
}

// RootOf returns the work tree that holds the absolute path dir, or "". It starts no process.
func RootOf(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}
