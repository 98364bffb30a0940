package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/navigate"
)

// A query is a command that asks a repository one question.
type query struct {
	*cobra.Command
	repo    string
	noCache bool
	asJSON  bool

	firstIsPath bool // its first argument is read by path
}

type result interface{ Text() string }

type runQuery[R any] = func(context.Context, *navigate.Repo, []string) (R, error)

// newQuery makes a command with the flags that all queries share. A result may come with an error, such as an answer of no.
func newQuery[R result](use, short string, args cobra.PositionalArgs, run runQuery[R]) *query {
	q := &query{Command: &cobra.Command{Use: use, Short: short, Args: args}}
	q.RunE = func(cmd *cobra.Command, args []string) error {
		deferCollection()
		if counter := cmd.Flag("token-counter").Value.String(); counter != "chars4" {
			remark(cmd, "winnow: --token-counter %s is not available; a token is counted as 4 characters", counter)
		}
		repo, err := navigate.Open(q.root(), navigate.Options{NoCache: q.noCache})
		if err != nil {
			return err
		}
		defer repo.Close()
		if q.firstIsPath && len(args) > 0 {
			args[0] = q.path(args[0])
		}
		found, err := run(cmd.Context(), repo, args)
		if errors.Is(err, navigate.ErrNotFound) {
			return negative{err}
		}
		if _, isNo := errors.AsType[negative](err); err != nil && !isNo {
			return err
		}
		if q.asJSON {
			return cmp.Or(textio.WriteJSON(cmd.OutOrStdout(), found), err)
		}
		return cmp.Or(answer(cmd, false, nil, found.Text()), err)
	}
	q.Flags().StringVar(&q.repo, "repo", "", "the repository's `DIR` (default: the enclosing git root, or else this folder)")
	q.Flags().BoolVar(&q.noCache, "no-cache", false, "neither read nor write the index")
	jsonFlag(q.Command, &q.asJSON)
	return q
}

// newFileQuery is newQuery for a command whose first argument may name a file.
func newFileQuery[R result](use, short string, args cobra.PositionalArgs, run runQuery[R]) *query {
	q := newQuery(use, short, args, run)
	q.firstIsPath = true
	return q
}

// asking is the run of a query that only calls one method. Its arguments, if given, fill the fields in order.
func asking[Q, R any](
	method func(*navigate.Repo, context.Context, Q) (R, error), request *Q, fields ...*string,
) runQuery[R] {
	return func(ctx context.Context, repo *navigate.Repo, args []string) (R, error) {
		for i, arg := range args {
			*fields[i] = arg
		}
		return method(repo, ctx, *request)
	}
}

func (q *query) root() string { return cmp.Or(q.repo, enclosingRoot()) }

// enclosingRoot is the nearest folder with a .git, found without starting git, or else the working directory.
func enclosingRoot() string {
	here, err := os.Getwd()
	if err != nil {
		return "."
	}
	return cmp.Or(git.RootOf(here), here)
}

// path reads a file argument from the root, or from the working directory if it is only there.
// One that starts with . or .. is from the working folder whenever that leads into the repository.
func (q *query) path(name string) string {
	if first, _, _ := strings.Cut(filepath.ToSlash(name), "/"); first == "." || first == ".." {
		root, _ := filepath.Abs(q.root()) // if either fails, so does Rel
		absolute, _ := filepath.Abs(name)
		if inside, err := filepath.Rel(root, absolute); err == nil && filepath.IsLocal(inside) {
			return inside
		}
	}
	if _, err := os.Lstat(filepath.Join(q.root(), name)); err != nil {
		if _, err := os.Lstat(name); err == nil {
			if absolute, err := filepath.Abs(name); err == nil {
				return absolute
			}
		}
	}
	return name
}

// count adds a flag for a number from 1, whose default is the method's own.
func (q *query) count(value *int, name, usage string) { q.Flags().Var(&positive{value}, name, usage) }
