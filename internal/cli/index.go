package cli

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/navigate"
)

func indexCommands() []*cobra.Command { return []*cobra.Command{newIndex(), newStatus()} }

func newIndex() *cobra.Command {
	var request navigate.IndexRequest
	var check bool
	q := newQuery("index", "Bring the stored index up to date", cobra.NoArgs,
		func(ctx context.Context, repo *navigate.Repo, _ []string) (result, error) {
			if check {
				status, err := repo.Status(ctx)
				return status, unless(err, func() bool { return !status.Current })
			}
			var indexed *navigate.Indexed
			err := interruptible(ctx, func(ctx context.Context) (err error) {
				indexed, err = repo.Index(ctx, request)
				return err
			})
			return indexed, unless(err, func() bool { return indexed.Errors > 0 })
		})
	q.Long = "Parse and bind the files that are new to the stored index. Queries do that too, so without --scip this only pays the cost early.\n" +
		"Exits 1 if a file could not be read or parsed, or if another process is indexing the same repository."
	q.Flags().BoolVar(&request.Force, "force", false, "parse every file again, and forget the SCIP indexes that were loaded")
	q.Flags().StringArrayVar(&request.SCIP, "scip", nil, "take references from a compiler's SCIP index in `FILE` (repeatable)")
	q.Flags().BoolVar(&request.Force, "rebuild", false, "the same as --force")
	q.Flags().BoolVar(&check, "check", false, "write nothing; name the unindexed, changed and deleted files, and exit 1 if there are any")
	q.MarkFlagsMutuallyExclusive("check", "force")
	q.MarkFlagsMutuallyExclusive("check", "scip")
	q.MarkFlagsMutuallyExclusive("check", "rebuild")
	run := aboutIndex(q).RunE
	q.RunE = func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if errors.Is(err, navigate.ErrIndexBusy) {
			return negative{err}
		}
		return err
	}
	return q.Command
}

func newStatus() *cobra.Command {
	return aboutIndex(newQuery("status", "Describe the stored index and what it lacks", cobra.NoArgs,
		func(ctx context.Context, repo *navigate.Repo, _ []string) (*navigate.IndexStatus, error) {
			return repo.Status(ctx)
		}))
}

// aboutIndex hides the flag that would leave a query nothing to speak of, and adds ast-mcp's ways to name the root.
func aboutIndex(q *query) *cobra.Command {
	q.Flags().Lookup("no-cache").Hidden = true
	q.Flags().StringVar(&q.repo, "root", "", "the same as --repo (default: $AST_MCP_ROOT)")
	q.PreRun = func(*cobra.Command, []string) {
		q.repo = cmp.Or(q.repo, os.Getenv("AST_MCP_ROOT"))
	}
	return q.Command
}
