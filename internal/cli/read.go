package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/navigate"
)

func readCommands() []*cobra.Command { return []*cobra.Command{newFindSymbol()} }

func newFindSymbol() *cobra.Command {
	var request navigate.FindRequest
	q := newQuery("find-symbol NAME", "Find symbols whose names hold some text", cobra.ExactArgs(1),
		func(ctx context.Context, repo *navigate.Repo, args []string) (*navigate.Found, error) {
			request.Name = args[0]
			return repo.FindSymbol(ctx, request)
		})
	q.Flags().StringVar(&request.Kind, "kind", "", "only this `KIND`, such as function, class or key")
	q.Flags().StringVar(&request.Language, "lang", "", "only this `LANGUAGE`")
	q.Flags().StringVar(&request.Group, "group", "", "only this `GROUP` of languages")
	q.Flags().StringVar(&request.PathGlob, "path-glob", "", "only files that match `GLOB`")
	q.count(&request.Limit, "limit", "symbols to show (default 20)")
	return q.Command
}
