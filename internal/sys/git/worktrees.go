package git

import (
	"context"
	"errors"
	"strconv"
	"strings"
)

// Worktrees lists the folders of the repository's checkouts, its own included. Some may have been deleted.
func (r *Repo) Worktrees(ctx context.Context) (folders []string, err error) {
	out, err := r.Run(ctx, "worktree", "list", "--porcelain") // -z needs git 2.36
	for record := range strings.SplitSeq(string(out), "\n\n") {
		// A bare repository has no HEAD line.
		if folder, _, isCheckout := strings.Cut(record, "\nHEAD "); isCheckout {
			folders = append(folders, strings.TrimPrefix(folder, "worktree "))
		}
	}
	return folders, err
}

// MergeBase is the newest commit that is in the history of all the given ones, or "" if there is none.
func (r *Repo) MergeBase(ctx context.Context, commits ...string) (string, error) {
	out, err := r.Run(ctx, append([]string{"merge-base", "--octopus"}, commits...)...)
	if failure, ok := errors.AsType[*Error](err); ok && failure.ExitCode == 1 {
		return "", nil
	}
	return strings.TrimSpace(string(out)), err
}

// Newest drops each commit that is in the history of another.
func (r *Repo) Newest(ctx context.Context, commits ...string) ([]string, error) {
	out, err := r.Run(ctx, append([]string{"merge-base", "--independent"}, commits...)...)
	return strings.Fields(string(out)), err
}

// Seeing is the repository, sealed, with the objects of another clone in view. Nothing is copied.
func (r *Repo) Seeing(ctx context.Context, other *Repo) (*Repo, error) {
	return r.Sealed(ctx, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(other.ObjectDir()))
}

// Uncommitted lists each file that is staged, changed or untracked.
func (r *Repo) Uncommitted(ctx context.Context) ([]string, error) {
	return r.status(ctx, "all")
}

func (r *Repo) status(ctx context.Context, untracked string) ([]string, error) {
	out, err := r.Run(ctx, "status", "--porcelain", "--ignore-submodules=dirty", "-z", "--no-renames",
		"--untracked-files="+untracked)
	names := SplitRecords(out)
	for i, record := range names {
		names[i] = record[len("XY "):]
	}
	return names, err
}
