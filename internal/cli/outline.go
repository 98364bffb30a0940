package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/navigate"
)

func outlineCommands() []*cobra.Command {
	return []*cobra.Command{newOutline(), newSymbol(), newDocstrings(), newImports(), newRawQuery(),
		newLanguages(), hidden(newWarmup())}
}

const maxTokensUsage = "the answer's budget (default 4000)"

func newOutline() *cobra.Command {
	var request navigate.OutlineRequest
	q := newFileQuery("outline FILE", "Show a file's declarations, keys or headings as a tree", cobra.ExactArgs(1),
		asking((*navigate.Repo).Outline, &request, &request.Path))
	q.count(&request.MaxDepth, "max-depth", "levels to show (default 2, or 4 for keys)")
	q.Flags().BoolVar(&request.Docstrings, "docstrings", false, "show docs and whole comments")
	q.Flags().StringVar(&request.Mode, "mode", "full", "full, or names for the shortest answer")
	q.count(&request.MaxTokens, "max-tokens", maxTokensUsage)
	return q.Command
}

func newSymbol() *cobra.Command {
	var request navigate.SymbolRequest
	var q *query
	q = newQuery("symbol NAME", "Show one definition, by name, key path or heading slug", cobra.ExactArgs(1),
		func(ctx context.Context, repo *navigate.Repo, args []string) (*navigate.Definitions, error) {
			if request.Name = args[0]; request.Path != "" {
				request.Path = q.path(request.Path)
			}
			definitions, err := repo.Symbol(ctx, request)
			return definitions, unless(err, func() bool { return !definitions.Found })
		})
	q.Flags().StringVar(&request.Path, "path", "", "only in this `FILE`")
	q.count(&request.Line, "line", "only what covers this line")
	q.Flags().StringVar(&request.Mode, "mode", "source", "source, signature or doc")
	q.count(&request.MaxTokens, "max-tokens", maxTokensUsage)
	return q.Command
}

func newDocstrings() *cobra.Command {
	var request navigate.DocstringsRequest
	q := newFileQuery("docstrings [FILE]", "Show the docs of a file's symbols, or of named ones", cobra.MaximumNArgs(1),
		func(ctx context.Context, repo *navigate.Repo, args []string) (*navigate.Docstrings, error) {
			request.Path = optional(args)
			docs, err := repo.Docstrings(ctx, request)
			return docs, unless(err, func() bool { return len(docs.Unresolved) > 0 })
		})
	q.Flags().StringArrayVar(&request.Symbols, "symbol", nil, "a symbol's `NAME`, instead of a file (repeatable)")
	q.count(&request.MaxTokens, "max-tokens", maxTokensUsage)
	return q.Command
}

func newImports() *cobra.Command {
	var request navigate.ImportsRequest
	q := newFileQuery("imports FILE", "List a file's imports with the files they lead to, and its exports",
		cobra.ExactArgs(1),
		asking((*navigate.Repo).Imports, &request, &request.Path))
	q.count(&request.MaxTokens, "max-tokens", maxTokensUsage)
	return q.Command
}

func newRawQuery() *cobra.Command {
	var request navigate.QueryRequest
	q := newFileQuery("query FILE QUERY", "Run a tree-sitter query on a file", cobra.ExactArgs(2),
		asking((*navigate.Repo).Query, &request, &request.Path, &request.Query))
	q.Flags().StringSliceVar(&request.Captures, "capture", nil, "show only the captures of this `NAME` (repeatable)")
	q.count(&request.MaxTokens, "max-tokens", maxTokensUsage)
	return q.Command
}

func newLanguages() *cobra.Command {
	var group string
	q := newQuery("languages", "List the languages, and how faithfully each is read", cobra.NoArgs,
		asking((*navigate.Repo).Languages, &group))
	q.Flags().StringVar(&group, "group", "", "only this `GROUP`: core, systems, scripting, web, data, devops or docs")
	return q.Command
}

func newWarmup() *cobra.Command {
	return newQuery("warmup [LANGUAGE...]", "Check that languages work, by reading a snippet of each", cobra.ArbitraryArgs,
		func(ctx context.Context, repo *navigate.Repo, args []string) (*navigate.Warmup, error) {
			warmup, err := repo.Warmup(ctx, args)
			return warmup, unless(err, func() bool { return warmup.Failed > 0 })
		}).Command
}
