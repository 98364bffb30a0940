package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/internal/judge/guard"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/verdict"
)

// applyWinner writes all of the winner to the checkout, or nothing. It leaves git's index alone.
func (p *picked) applyWinner(ctx context.Context, cmd *cobra.Command, repo *git.Repo, base fs.FS, winner *verdict.Candidate) error {
	change, leftOut, err := worthKeeping(base, winner, p.LeavesRed)
	if err != nil {
		return err
	}
	files, err := fitToCheckout(ctx, repo, change)
	if err != nil {
		return err
	}
	if head, err := repo.Resolve(ctx, "HEAD"); err == nil && head.Commit != p.Base && len(files) > 0 {
		remark(cmd, "warning: the winner was tested at %.8s and the checkout is at %.8s, so run the tests again", p.Base, head.Commit)
	}
	if err := writeInPlace(checkoutEdit{repo.Root, files}); err != nil {
		return err
	}
	p.Applied, p.LeftOut = true, leftOut
	for _, f := range files {
		p.Files = append(p.Files, f.Path)
		if f.New == nil {
			p.removed = append(p.removed, f.Path)
		}
	}
	return nil
}

// worthKeeping is what was judged of a candidate, with its tests and without its scratch files. Its other edits
// that were set aside stay out, since they could turn tests off and nothing has judged them. So does a new test file
// that red names, since it did not even load.
func worthKeeping(base fs.FS, c *verdict.Candidate, red []string) (_ *candidates.Change, leftOut []string, err error) {
	tests, others := guard.SortSetAside(c.SetAside)
	parts := []*candidates.Candidate{candidates.Parse([]byte(c.Diff))}
	for _, edit := range tests {
		parts = append(parts, candidates.Parse([]byte(edit.Diff)))
	}
	leftOut = render.SetAsidePaths(others)
	change, err := candidates.Join(parts...).Apply(base)
	if err != nil {
		return nil, nil, fmt.Errorf("the edits of %s do not fit together: %w", c.ID, err)
	}
	// The verdict's roles were given without the tests, which may use a file that looks like scratch.
	roles := testfiles.New(base).Roles(change)
	var kept []candidates.File
	for _, f := range change.Files {
		if roles[f.Path] == verdict.RoleScratch || f.Old == nil && roles[f.Path] == verdict.RoleTest && slices.Contains(red, f.Path) {
			leftOut = append(leftOut, f.Path)
		} else {
			kept = append(kept, f)
		}
	}
	if len(kept) == 0 {
		return nil, nil, no("nothing was applied: %s has only scratch files", c.ID)
	}
	return change.With(kept), leftOut, nil
}

// fitToCheckout applies a change, in memory, to the files as they are on disk. They may be of a later commit.
func fitToCheckout(ctx context.Context, repo *git.Repo, change *candidates.Change) ([]candidates.File, error) {
	disk, err := index.OpenWorkTree(ctx, repo.Root)
	if err != nil {
		return nil, err
	}
	defer disk.Close()
	missing := slices.DeleteFunc(slices.Clone(change.Files), func(f candidates.File) bool { return changes.Holds(disk, f) })
	if len(missing) == 0 {
		return nil, nil
	}
	sealed, err := repo.Sealed(ctx)
	if err != nil {
		return nil, err
	}
	uncommitted, err := sealed.Uncommitted(ctx)
	if err != nil {
		return nil, err
	}
	inTheWay := slices.DeleteFunc(uncommitted, func(name string) bool {
		return !slices.ContainsFunc(missing, func(f candidates.File) bool { return f.Path == name })
	})
	if len(inTheWay) > 0 {
		return nil, no("nothing was applied: the winner changes %s, where you have uncommitted work; commit or stash it",
			render.Some(inTheWay, 5))
	}
	fitted, err := candidates.Parse([]byte(change.With(missing).Diff())).Apply(disk)
	if refusal, refused := errors.AsType[*candidates.Refusal](err); refused {
		return nil, no("nothing was applied: the winner does not fit the checkout:\n%s", render.Block(refusal.Error(), "  "))
	} else if err != nil {
		return nil, err
	}
	return fitted.Files, nil
}
