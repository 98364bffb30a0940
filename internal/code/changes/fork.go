package changes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/git"
)

// IsRange reports whether a revision names both ends, as main...HEAD does, so that the files on disk play no part.
func IsRange(since string) bool {
	return strings.Contains(since, "..") && !strings.Contains(since, ":/") && !strings.Contains(since, "^{/")
}

// forkPoint is the commit at which the change left the history of Since. For a range it also sets Until.
func (s *Set) forkPoint(ctx context.Context) (string, error) {
	from, to := s.request.Since, "HEAD"
	if IsRange(from) {
		from, to, _ = strings.Cut(strings.Replace(from, "...", "..", 1), "..")
		end, err := s.resolve(ctx, cmp.Or(to, "HEAD"))
		if err != nil {
			return "", err
		}
		from, to, s.request.Until = cmp.Or(from, "HEAD"), end.Commit, end.Commit
	} else if strings.TrimRight(from, "~^0123456789") == "HEAD" {
		return from, nil
	}
	start, err := s.resolve(ctx, from)
	if err != nil {
		return "", err
	}
	args := []string{"merge-base", start.Commit, to}
	if s.request.Until == "" {
		// During a merge, the files on disk already hold the other branch's work.
		if other, err := s.repo.Resolve(ctx, "MERGE_HEAD"); err == nil {
			args = append(args, other.Commit)
		}
	}
	out, err := s.repo.Run(ctx, args...)
	if failure, ok := errors.AsType[*git.Error](err); !ok || failure.ExitCode != 1 {
		return strings.TrimSpace(string(out)), err
	} else if s.isShallow() {
		return "", fmt.Errorf("the merge base with %s is not here; %s", from, fetchMore)
	}
	return start.Commit, nil // unrelated histories can only be compared whole
}

const fetchMore = "this clone is shallow, so fetch more history (in GitHub Actions, fetch-depth: 0)"

func (s *Set) resolve(ctx context.Context, rev string) (git.Revision, error) {
	revision, err := s.repo.Resolve(ctx, rev)
	if err == nil {
		return revision, nil
	}
	if _, absent := s.repo.Resolve(ctx, "origin/"+rev); absent == nil { // CI checks out no local branch
		err = fmt.Errorf("%w; did you mean origin/%s?", err, rev)
	} else if s.isShallow() {
		err = fmt.Errorf("%w; %s", err, fetchMore)
	}
	return revision, err
}

func (s *Set) isShallow() bool {
	_, err := os.Stat(filepath.Join(s.repo.CommonDir, "shallow"))
	return err == nil
}
