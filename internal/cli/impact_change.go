package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/navigate"
)

// changeFlags adds the ways to name a change, and fills it in before the command runs.
func (q *query) changeFlags(change *navigate.Change) {
	var diff string
	q.Flags().StringVar(&change.Since, "since", "", "compare the revision `REV` with the files on disk, untracked ones included (default HEAD~1)")
	q.Flags().StringVar(&diff, "diff", "", "a `FILE` with a patch in any format; - is stdin")
	q.Flags().StringVar(&change.Base, "base", "", "the revision `REV` that --diff applies to (default: the files on disk)")
	q.MarkFlagsMutuallyExclusive("since", "diff")
	q.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := refuseEmpty(cmd, "since", "diff", "base"); err != nil || diff == "" {
			return err
		}
		text, err := readUpTo(cmd, diff, candidates.MaxBytes)
		if change.Diff = string(text); err == nil && len(text) == 0 {
			return errors.New("the diff is empty")
		}
		return err
	}
}

func newChanged() *cobra.Command {
	var request navigate.ChangedRequest
	q := newQuery("changed", "List the symbols that a change touches", cobra.NoArgs,
		asking((*navigate.Repo).Changed, &request))
	q.changeFlags(&request.Change)
	q.count(&request.MaxFiles, "max-files", "files to show (default 50)")
	return q.Command
}

func newPRImpact() *cobra.Command {
	var request navigate.PRImpactRequest
	q := newQuery("pr-impact", "Show what a change can break", cobra.NoArgs,
		asking((*navigate.Repo).PRImpact, &request))
	q.changeFlags(&request.Change)
	q.confidenceFlag(&request.Confidence)
	q.count(&request.MaxFiles, "max-files", "files to show (default 50)")
	return q.Command
}

// testPaths is affected tests as a list for a runner's command line.
type testPaths struct{ *navigate.AffectedTests }

func (t testPaths) Text() string {
	var text strings.Builder
	for _, test := range t.Tests {
		fmt.Fprintln(&text, render.Line(test.Path))
	}
	return text.String()
}

func newAffectedTests() *cobra.Command {
	var request navigate.AffectedTestsRequest
	var pathsOnly bool
	var q *query
	q = newQuery("affected-tests", "List the test files that a change can reach, nearest first", cobra.NoArgs,
		func(ctx context.Context, repo *navigate.Repo, _ []string) (result, error) {
			found, err := repo.AffectedTests(ctx, request)
			if err != nil {
				return nil, err
			}
			if !found.Complete && len(found.Tests) == 0 {
				err = no("cannot tell which tests this change affects; run them all")
			}
			if !pathsOnly {
				return found, err
			}
			for _, doubt := range found.Doubts {
				remark(q.Command, "cannot tell for %s: %s", doubt.Path, doubt.Reason)
			}
			return testPaths{found}, err
		})
	q.changeFlags(&request.Change)
	q.count(&request.Distance, "distance", "only tests at most this far from the change (default: all)")
	q.count(&request.Limit, "limit", "only this many of the nearest (default: all)")
	q.Flags().BoolVar(&pathsOnly, "paths", false, "print only the paths, one a line")
	return q.Command
}
