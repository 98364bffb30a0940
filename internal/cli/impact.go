package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/navigate"
)

func impactCommands() []*cobra.Command {
	return []*cobra.Command{
		newBlastRadius(), newImporters(), newLogicSlice(), newHierarchy(), newImportance(), newDeadCode(), newLayers(),
		newWhy(), newHotspots(), newTaskContext(), newSearch(), newChanged(), newPRImpact(), newAffectedTests(),
	}
}

func (q *query) intentFlag(intent *string) {
	q.Flags().StringVar(intent, "intent", "", "list only what has any of these `WORDS` in its id, kind or reason")
}

func (q *query) confidenceFlag(confidence *string) {
	q.Flags().StringVar(confidence, "confidence", "", "list only the dependents of one `TIER`: confirmed, likely or potential")
}

func (q *query) filterFlags(kind, filePattern *string) {
	q.Flags().StringVar(kind, "kind", "", "only this `KIND`, such as function or class")
	q.Flags().StringVar(filePattern, "file-pattern", "", "only paths that hold this `TEXT`")
}

func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

func newBlastRadius() *cobra.Command {
	var request navigate.BlastRadiusRequest
	q := newFileQuery("blast-radius SYMBOL|FILE", "Show what can break if a symbol changes", cobra.ExactArgs(1),
		asking((*navigate.Repo).BlastRadius, &request, &request.Target))
	q.confidenceFlag(&request.Confidence)
	q.intentFlag(&request.Intent)
	q.count(&request.Depth, "depth", "steps to follow (default: all)")
	q.count(&request.Limit, "limit", "dependents to show (default 50)")
	return q.Command
}

func newImporters() *cobra.Command {
	var request navigate.ImportersRequest
	q := newFileQuery("importers SYMBOL|FILE", "List what refers to a symbol, or imports a file", cobra.ExactArgs(1),
		func(ctx context.Context, repo *navigate.Repo, args []string) (*navigate.Importers, error) {
			request.Target, request.Transitive = args[0], request.Transitive || request.Depth > 0
			return repo.Importers(ctx, request)
		})
	q.Flags().StringSliceVar(&request.EdgeKinds, "edge-kinds", nil, "follow only these `KINDS`, such as calls, uses, extends, implements or imports")
	q.Flags().BoolVar(&request.Transitive, "transitive", false, "also list what refers to those")
	q.count(&request.Depth, "depth", "steps to follow; implies --transitive (default 5)")
	q.intentFlag(&request.Intent)
	q.count(&request.Limit, "limit", "importers to show (default 50)")
	return q.Command
}

func newLogicSlice() *cobra.Command {
	var request navigate.LogicSliceRequest
	q := newQuery("logic-slice SYMBOL...", "Show symbols with everything that they need", cobra.MinimumNArgs(1),
		func(ctx context.Context, repo *navigate.Repo, args []string) (*navigate.LogicSlice, error) {
			request.Targets = args
			return repo.LogicSlice(ctx, request)
		})
	q.count(&request.Level, "level", "1: the symbols; 2: direct dependencies; 3: all; 4: with source, within 8000 tokens (default 3)")
	q.intentFlag(&request.Intent)
	q.count(&request.Limit, "limit", "dependencies to show (default 200)")
	return q.Command
}

func newHierarchy() *cobra.Command {
	var request navigate.HierarchyRequest
	q := newQuery("hierarchy [TYPE]", "Show a type's ancestors and descendants, or all hierarchies", cobra.MaximumNArgs(1),
		asking((*navigate.Repo).Hierarchy, &request, &request.Target))
	q.Flags().StringVar(&request.Direction, "direction", "both", "ancestors, descendants or both")
	q.count(&request.Limit, "limit", "types to show in each direction (default 200)")
	return q.Command
}

func newImportance() *cobra.Command {
	request := navigate.ImportanceRequest{Damping: new(0.0)}
	q := newQuery("importance", "Rank symbols by how much code leads to them", cobra.NoArgs,
		asking((*navigate.Repo).Importance, &request))
	q.filterFlags(&request.Kind, &request.FilePattern)
	q.Flags().Float64Var(request.Damping, "damping", 0.85, "PageRank's damping, from 0 to 1")
	q.count(&request.Limit, "limit", "symbols to show (default 25)")
	return q.Command
}

func newDeadCode() *cobra.Command {
	var request navigate.DeadCodeRequest
	q := newQuery("dead-code", "Find the code that no entry point reaches", cobra.NoArgs,
		asking((*navigate.Repo).DeadCode, &request))
	q.Flags().BoolVar(&request.Program, "program", false, "nothing outside the repository uses it, so being exported keeps nothing alive")
	q.Flags().BoolVar(&request.IncludeTests, "include-tests", false, "also judge what test files declare")
	q.Flags().Float64Var(&request.MinConfidence, "min-confidence", 0.5, "1: unused; 0.9: used by tests; 0.7: used by dead code; 0.4: doubtful")
	q.intentFlag(&request.Intent)
	q.count(&request.Limit, "limit", "entries to show in each list (default 50)")
	return q.Command
}

func newLayers() *cobra.Command {
	var request navigate.LayersRequest
	var check bool
	q := newQuery("layers [LAYER]", "Sort files into layers, and find imports that point upwards", cobra.MaximumNArgs(1),
		func(ctx context.Context, repo *navigate.Repo, args []string) (*navigate.Layers, error) {
			request.Layer = optional(args)
			layers, err := repo.Layers(ctx, request)
			switch {
			case err != nil || !check:
				return layers, err
			case !layers.Configured:
				return nil, errors.New("--check needs layers in winnow.toml")
			case layers.TotalViolations > 0:
				return layers, negative{}
			}
			return layers, nil
		})
	q.Flags().BoolVar(&check, "check", false, "exit 1 if an import breaks the layers of winnow.toml")
	q.count(&request.Limit, "limit", "files to show in each layer (default 30)")
	return q.Command
}

func newWhy() *cobra.Command {
	var request navigate.WhyRequest
	q := newQuery("why SYMBOL", "Show a symbol's commits, and warn of reverts", cobra.ExactArgs(1),
		asking((*navigate.Repo).Why, &request, &request.Target))
	q.count(&request.Limit, "limit", "commits to show (default 20)")
	return q.Command
}

func newHotspots() *cobra.Command {
	var request navigate.HotspotsRequest
	q := newQuery("hotspots [SYMBOL]", "Rank functions by complexity times churn", cobra.MaximumNArgs(1),
		asking((*navigate.Repo).Hotspots, &request, &request.Target))
	q.Flags().StringVar(&request.PathGlob, "path-glob", "", "only files that match `GLOB`")
	q.Flags().BoolVar(&request.IncludeTests, "include-tests", false, "also rank what test files declare")
	q.count(&request.Limit, "limit", "functions to show (default 20)")
	return q.Command
}

func newTaskContext() *cobra.Command {
	var request navigate.TaskContextRequest
	q := newQuery("context SYMBOL", "Gather what to read before working on a symbol", cobra.ExactArgs(1),
		asking((*navigate.Repo).TaskContext, &request, &request.Target))
	q.Flags().StringVar(&request.Task, "task", "understand", "fix, extend, refactor or understand")
	q.count(&request.Budget, "budget", "tokens to fill (default 4000)")
	return q.Command
}

func newSearch() *cobra.Command {
	var request navigate.SearchRequest
	q := newQuery("search WORDS...", "Find the code that some words describe", cobra.MinimumNArgs(1),
		func(ctx context.Context, repo *navigate.Repo, args []string) (*navigate.SearchResults, error) {
			request.Query = strings.Join(args, " ")
			return repo.Search(ctx, request)
		})
	q.Flags().StringVar(&request.Strategy, "strategy", "combined", "combined, dependency or importance")
	q.Flags().BoolVar(&request.Regex, "regex", false, "match names against a regular expression instead")
	q.filterFlags(&request.Kind, &request.FilePattern)
	q.count(&request.Budget, "budget", "tokens to fill (default 4000)")
	q.count(&request.Limit, "limit", "symbols to show (default 25)")
	return q.Command
}
