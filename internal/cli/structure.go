package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/sys/atomicfile"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/navigate"
)

func structureCommands() []*cobra.Command {
	return []*cobra.Command{newMap(), newPath(), newCycles(), newCommunities(), newHealth(), newDiagram(), newHTML(), newCapabilities(), newGuide()}
}

func newMap() *cobra.Command {
	var request navigate.MapRequest
	var budget string
	q := newQuery("map", "Rank the files that matter, with their signatures", cobra.NoArgs,
		func(ctx context.Context, repo *navigate.Repo, _ []string) (_ *navigate.Map, err error) {
			if budget != "auto" {
				if request.Budget, err = strconv.Atoi(budget); err != nil || request.Budget == 0 {
					return nil, fmt.Errorf("--budget takes a number of tokens or auto, not %q", budget)
				}
			}
			return repo.Map(ctx, request)
		})
	q.Flags().StringArrayVar(&request.Focus, "focus", nil, "rank from this `FILE_OR_SYMBOL`, traceback frame or rare word (repeatable)")
	q.Flags().StringVar(&budget, "budget", "auto", "`TOKENS` for the answer, from 200 to 64000")
	q.count(&request.MaxFiles, "max-files", "files to show (default 10)")
	q.Flags().StringVar(&request.Granularity, "granularity", "", "function (the default), file, or body to add source")
	return q.Command
}

func newPath() *cobra.Command {
	var request navigate.PathRequest
	q := newQuery("path FROM TO", "Show how two symbols or files are connected", cobra.ExactArgs(2),
		asking((*navigate.Repo).Path, &request, &request.Source, &request.Target))
	q.Flags().BoolVar(&request.IncludeUnique, "include-unique", false, "also follow unbound names that have one declaration")
	q.Flags().BoolVar(&request.IncludeAmbiguous, "include-ambiguous", false, "also follow every unbound name")
	q.count(&request.MaxVisited, "max-visited", "symbols to search (default 20000)")
	return q.Command
}

func newCycles() *cobra.Command {
	var request navigate.CyclesRequest
	q := newQuery("cycles", "List import cycles", cobra.NoArgs,
		asking((*navigate.Repo).Cycles, &request))
	q.count(&request.Limit, "limit", "cycles to show (default 20)")
	q.Flags().BoolVar(&request.AtStart, "at-start", false, "ignore imports that are only for types, or inside functions")
	return q.Command
}

func (q *query) resolution(value *float64) {
	q.Flags().Float64Var(value, "resolution", 1, "higher gives smaller communities")
}

func newCommunities() *cobra.Command {
	var request navigate.CommunitiesRequest
	q := newQuery("communities", "Group the files that use each other most", cobra.NoArgs,
		asking((*navigate.Repo).Communities, &request))
	q.resolution(&request.Resolution)
	q.count(&request.Limit, "limit", "communities to show (default 20)")
	q.count(&request.Members, "members", "files to show for each (default 12)")
	return q.Command
}

func newHealth() *cobra.Command {
	var request navigate.HealthRequest
	q := newQuery("health", "List orphans, unused exports, hubs and complex functions", cobra.NoArgs,
		asking((*navigate.Repo).Health, &request))
	q.count(&request.Limit, "limit", "rows for each section (default 20)")
	return q.Command
}

// bare is a result whose text is a file's content, with no receipt.
type bare[R any] struct {
	result R
	text   string
}

func (b bare[R]) Text() string                 { return b.text }
func (b bare[R]) MarshalJSON() ([]byte, error) { return json.Marshal(b.result) }

func newDiagram() *cobra.Command {
	request := navigate.DiagramRequest{MaxEdges: new(0)}
	var check string
	q := newQuery("diagram", "Draw the files and their dependencies in Mermaid", cobra.NoArgs,
		func(ctx context.Context, repo *navigate.Repo, _ []string) (shown bare[*navigate.Diagram], err error) {
			if shown.result, err = repo.Diagram(ctx, request); err != nil {
				return shown, err
			}
			if check == "" {
				shown.text = shown.result.Mermaid
				return shown, nil
			}
			saved, err := os.ReadFile(check)
			if err == nil && !shown.result.Matches(string(textio.Decode(saved))) {
				err = no("%s has drifted from the code; run the same command without --check to draw it again", check)
			}
			return shown, err
		})
	q.Flags().StringVar(&request.Focus, "focus", "", "draw what is within two hops of this `FILE_OR_SYMBOL`")
	q.count(&request.MaxNodes, "max-nodes", "files to draw (default 40)")
	q.Flags().IntVar(request.MaxEdges, "max-edges", 40, "arrows to draw")
	q.Flags().BoolVar(&request.Communities, "communities", false, "draw a box round each community")
	q.resolution(&request.Resolution)
	q.Flags().StringVar(&check, "check", "", "compare with the diagram in `FILE`, and exit 1 if they differ")
	return q.Command
}

func newHTML() *cobra.Command {
	var request navigate.HTMLRequest
	var cacheFile string
	q := newQuery("html", "Write a searchable page of the files and their dependencies", cobra.NoArgs,
		func(ctx context.Context, repo *navigate.Repo, _ []string) (shown bare[*navigate.HTML], err error) {
			if cacheFile != "" && (filepath.Base(cacheFile) != cacheFile || filepath.Ext(cacheFile) != ".html") {
				return shown, errors.New("--cache-file takes a plain file name that ends in .html")
			}
			if shown.result, err = repo.HTML(ctx, request); err != nil {
				return shown, err
			}
			if shown.text = shown.result.Page; cacheFile != "" {
				shown.text, err = savePage(shown.result, cacheFile)
			}
			return shown, err
		})
	q.count(&request.MaxNodes, "max-nodes", "files to draw, up to 1000 (default 200)")
	q.count(&request.MaxEdges, "max-edges", "links to draw, up to 5000 (default 600)")
	q.resolution(&request.Resolution)
	q.Flags().StringVar(&cacheFile, "cache-file", "", "write the page as `NAME.html` beside the repository's index, and print its path")
	return q.Command
}

func savePage(page *navigate.HTML, name string) (string, error) {
	folder, err := index.Folder(page.Receipt.Repo, "")
	if err == nil {
		err = os.MkdirAll(folder, 0o700)
	}
	if err != nil {
		return "", err
	}
	path := filepath.Join(folder, name)
	return path + "\n", atomicfile.Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, page.Page)
		return err
	})
}

func newCapabilities() *cobra.Command {
	return newQuery("capabilities", "Show the languages, checks, limits and settings", cobra.NoArgs,
		func(ctx context.Context, repo *navigate.Repo, _ []string) (*navigate.Capabilities, error) {
			return repo.Capabilities(ctx)
		}).Command
}
