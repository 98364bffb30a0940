package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/navigate"
)

func readCommands() []*cobra.Command {
	return []*cobra.Command{newFindSymbol(), newTree(), newSkeleton(), newExpand(), newSlice(), newResolveLocs(), newRefs(), newExplain(), newHistory()}
}

func newFindSymbol() *cobra.Command {
	var request navigate.FindRequest
	q := newQuery("find-symbol NAME", "Find symbols whose names hold some text", cobra.ExactArgs(1),
		asking((*navigate.Repo).FindSymbol, &request, &request.Name))
	q.Flags().StringVar(&request.Kind, "kind", "", "only this `KIND`, such as function, class or key")
	q.Flags().StringVar(&request.Language, "lang", "", "only this `LANGUAGE`")
	q.Flags().StringVar(&request.Group, "group", "", "only this `GROUP` of languages")
	q.Flags().StringVar(&request.PathGlob, "path-glob", "", "only files that match `GLOB`")
	q.count(&request.Limit, "limit", "symbols to show (default 20)")
	return q.Command
}

func newTree() *cobra.Command {
	var request navigate.TreeRequest
	q := newFileQuery("tree [DIR]", "List the files that git does not ignore", cobra.MaximumNArgs(1),
		asking((*navigate.Repo).Tree, &request, &request.Path))
	q.count(&request.Depth, "depth", "levels to show (default 4)")
	q.count(&request.MaxEntries, "max-entries", "entries to show (default 500)")
	return q.Command
}

func newSkeleton() *cobra.Command {
	var request navigate.SkeletonRequest
	var docstrings bool
	var q *query
	q = newQuery("skeleton FILE...", "Show files' imports and declarations, without bodies", cobra.MinimumNArgs(1),
		func(ctx context.Context, repo *navigate.Repo, args []string) (*navigate.Skeleton, error) {
			for _, name := range args {
				request.Paths = append(request.Paths, q.path(name))
			}
			if q.Flags().Changed("docstrings") {
				request.Docstrings = &docstrings
			}
			skeleton, err := repo.Skeleton(ctx, request)
			return skeleton, unless(err, func() bool {
				return slices.ContainsFunc(skeleton.Files, func(f navigate.FileSkeleton) bool { return f.Error != "" })
			})
		})
	q.Flags().BoolVar(&docstrings, "docstrings", false, "keep the first 200 characters of each")
	q.Flags().BoolVar(&request.Numbers, "numbers", false, "number the lines")
	return q.Command
}

// unless turns an answer that names something it could not find into a no.
func unless(err error, missed func() bool) error {
	if err == nil && missed() {
		return negative{}
	}
	return err
}

func newExpand() *cobra.Command {
	var request navigate.ExpandRequest
	q := newQuery("expand ID...", "Show the source of symbols", cobra.MinimumNArgs(1),
		func(ctx context.Context, repo *navigate.Repo, args []string) (*navigate.Expansion, error) {
			request.Targets = args
			expansion, err := repo.Expand(ctx, request)
			return expansion, unless(err, func() bool { return len(expansion.Unresolved) > 0 })
		})
	q.count(&request.Limit, "limit", "symbols to show, up to 40 (default 10)")
	q.count(&request.Budget, "budget", "tokens for all of them (default 12000)")
	return q.Command
}

func newSlice() *cobra.Command {
	var request navigate.SliceRequest
	var ranges []string
	q := newFileQuery("slice [FILE]", "Show lines of a file, under the headers of what holds them", cobra.MaximumNArgs(1),
		func(ctx context.Context, repo *navigate.Repo, args []string) (*navigate.Slice, error) {
			request.Path = optional(args)
			for _, text := range ranges {
				from, to, isRange := strings.Cut(strings.Replace(text, "-", ":", 1), ":")
				first, firstErr := strconv.Atoi(from)
				last, lastErr := strconv.Atoi(to)
				if firstErr != nil || isRange && lastErr != nil {
					return nil, fmt.Errorf("--lines takes FIRST:LAST, not %q", text)
				} else if !isRange {
					last = first
				}
				request.Lines = append(request.Lines, [2]int{first, last})
			}
			return repo.Slice(ctx, request)
		})
	q.Flags().StringArrayVar(&ranges, "lines", nil, "the lines `A:B`, counted from 1 (repeatable; default: all)")
	q.Flags().StringVar(&request.Symbol, "symbol", "", "the lines of the symbol `ID` instead")
	request.Context = q.Flags().Int("context", 10, "lines to add on each side")
	q.count(&request.MaxTokens, "max-tokens", "tokens for the answer (default 16000)")
	return q.Command
}

func newResolveLocs() *cobra.Command {
	var request navigate.LocateRequest
	q := newFileQuery("resolve-locs FILE", "Turn a model's words for places in a file into ids and lines",
		cobra.ExactArgs(1),
		func(ctx context.Context, repo *navigate.Repo, args []string) (*navigate.Locations, error) {
			request.Path = args[0]
			locations, err := repo.ResolveLocations(ctx, request)
			return locations, unless(err, func() bool { return len(locations.Spans) == 0 })
		})
	q.Flags().StringArrayVar(&request.Locations, "loc", nil, "a `PLACE`: class: C, function: f, C.f, line: N or variable: V (repeatable)")
	request.Context = q.Flags().Int("context", 10, "lines to add on each side")
	return q.Command
}

func newRefs() *cobra.Command {
	var request navigate.RefsRequest
	q := newQuery("refs TARGET", "List the uses of a symbol", cobra.ExactArgs(1),
		asking((*navigate.Repo).Refs, &request, &request.Target))
	q.count(&request.Limit, "limit", "uses to show (default 50)")
	q.Flags().BoolVar(&request.SharedCallers, "shared-callers", false, "rank the symbols that the same callers use")
	return q.Command
}

func newExplain() *cobra.Command {
	var request navigate.ExplainRequest
	q := newQuery("explain TARGET", "Show a symbol with what it uses and what uses it", cobra.ExactArgs(1),
		func(ctx context.Context, repo *navigate.Repo, args []string) (*navigate.Explanation, error) {
			request.Target = args[0]
			explanation, err := repo.Explain(ctx, request)
			return explanation, unless(err, func() bool { return explanation.Symbol == nil })
		})
	q.count(&request.Limit, "limit", "rows for each tier (default 20)")
	return q.Command
}

func newHistory() *cobra.Command {
	var request navigate.HistoryRequest
	q := newQuery("history ID", "List the commits that changed a symbol", cobra.ExactArgs(1),
		asking((*navigate.Repo).History, &request, &request.Target))
	q.count(&request.Limit, "limit", "commits to show, up to 120 (default 10)")
	q.count(&request.Budget, "budget", "tokens for their messages (default 12000)")
	return q.Command
}
