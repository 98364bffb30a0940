package main

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// base is one commit of a clone. git works on it through a private index and object folder, so the clone is only read.
type base struct {
	repo            *git.Repo
	files           *git.Snapshot
	commit, scratch string
	index           []byte
}

func openBase(ctx context.Context, clone, commit string) (*base, error) {
	repo, err := git.Open(ctx, clone)
	if err != nil {
		return nil, err
	}
	b := &base{repo: repo, commit: commit}
	if b.files, err = repo.Snapshot(ctx, commit); err != nil {
		return nil, err
	}
	if b.scratch, err = os.MkdirTemp("", "bench-apply"); err != nil {
		return nil, err
	}
	if _, err = b.git(ctx, "", "read-tree", commit); err == nil {
		b.index, err = os.ReadFile(b.indexPath())
	}
	if err != nil {
		return nil, errors.Join(err, b.close())
	}
	return b, nil
}

func (b *base) close() error { return errors.Join(b.files.Close(), os.RemoveAll(b.scratch)) }

func (b *base) indexPath() string { return filepath.Join(b.scratch, "index") }

func (b *base) git(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	return git.Call{Dir: b.repo.Root, Args: args, Stdin: strings.NewReader(stdin), Env: []string{
		"GIT_INDEX_FILE=" + b.indexPath(),
		"GIT_OBJECT_DIRECTORY=" + b.scratch,
		"GIT_ALTERNATE_OBJECT_DIRECTORIES=" + filepath.Join(b.repo.CommonDir, "objects"),
	}}.Run(ctx)
}

// result is the mode and object id of each changed path, as git's raw diff shows them.
type result map[string]string

func (b *base) gitApply(ctx context.Context, diff string) (changed result, taken bool, err error) {
	if err := os.WriteFile(b.indexPath(), b.index, 0o600); err != nil {
		return nil, false, err
	}
	if _, err := b.git(ctx, diff, "apply", "--cached"); err != nil {
		if _, refused := errors.AsType[*git.Error](err); refused {
			return nil, false, nil
		}
		return nil, false, err
	}
	out, err := b.git(ctx, "", "diff-index", "--cached", "--no-renames", "-z", b.commit)
	changed = result{}
	for parts := strings.Split(string(out), "\x00"); len(parts) > 1; parts = parts[2:] {
		fields := strings.Fields(parts[0])
		changed[parts[1]] = fields[1] + " " + fields[3]
	}
	return changed, true, err
}

func (b *base) apply(c *candidates.Candidate) (*candidates.Change, *candidates.Refusal, error) {
	change, err := c.Apply(b.files)
	if refusal, ok := errors.AsType[*candidates.Refusal](err); ok {
		return nil, refusal, nil
	}
	return change, nil, err
}

func resultOf(change *candidates.Change) result {
	changed := result{}
	for _, f := range change.Files {
		if f.New == nil {
			changed[f.Path] = fmt.Sprintf("%06d %040d", 0, 0)
			continue
		}
		mode := 0o100000 | f.New.Mode
		if f.New.Mode == fs.ModeSymlink {
			mode = 0o120000
		}
		changed[f.Path] = fmt.Sprintf("%o %x", mode, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(f.New.Content), f.New.Content)))
	}
	return changed
}
