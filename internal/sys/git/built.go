package git

import (
	"context"
	"slices"
	"strings"
)

// SetUpEdits lists the files of a checkout that may differ from commit, untracked ones too, but no ignored one.
// It lists none unless HEAD is that commit, or one more that no remote has: anything else may hold the future.
func (r *Repo) SetUpEdits(ctx context.Context, commit string) ([]string, error) {
	if r.Bare {
		return nil, nil
	}
	out, err := r.Run(ctx, "rev-list", "--parents", "-n1", "HEAD")
	line := strings.Fields(string(out))
	if err != nil || line[0] != commit && !slices.Equal(line[1:], []string{commit}) {
		return nil, err
	}
	if line[0] != commit {
		if out, err = r.Run(ctx, "for-each-ref", "--contains", "HEAD", "refs/remotes"); err != nil || len(out) > 0 {
			return nil, err
		}
	}
	edited, err := r.MayDiffer(ctx, commit)
	if err != nil {
		return nil, err
	}
	out, err = r.Run(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--exclude=__pycache__")
	return slices.Compact(slices.Sorted(slices.Values(append(edited, SplitRecords(out)...)))), err
}
