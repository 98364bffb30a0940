// Package navigate answers questions about a repository's code: where things are declared, what
// uses them, and what breaks if they change. It reads the files as they are at each call, and
// writes nothing but its own index, which lies outside the repository.
//
// Each method takes a request, whose zero fields mean the defaults, and returns a result
// that encodes as the command line's JSON and whose Text is the command line's text.
package navigate

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/sys/calltime"
	"github.com/patchwinnow/winnow/internal/sys/paths"
)

// Options tune a Repo.
type Options struct {
	// NoCache reads every file afresh, and stores nothing.
	NoCache bool
}

// Repo is one repository, or any folder of code. It is safe for concurrent use.
type Repo struct {
	root  string
	index *index.Index
	last  atomic.Pointer[graph.Graph]
}

// Open returns the Repo whose files are those below the folder root. It reads none of them yet.
func Open(root string, options Options) (*Repo, error) {
	absolute, err := paths.Folder(root)
	if err != nil {
		return nil, fmt.Errorf("cannot open the repository: %w", err)
	}
	x, err := index.Open(absolute, index.Options{NoCache: options.NoCache})
	if err != nil {
		return nil, err
	}
	return &Repo{root: absolute, index: x}, nil
}

// Close stores what is new in the index.
func (r *Repo) Close() error { return r.index.Close() }

// A view is the repository at one moment, for one call.
type view struct {
	*graph.Graph
	ctx  context.Context
	repo *Repo
}

func (r *Repo) view(ctx context.Context) (*view, error) {
	indexed := calltime.Indexing(ctx)
	snapshot, err := r.index.Scan(ctx)
	if err == nil && snapshot.HasSCIP() {
		snapshot = snapshot.Compiled()
		err = snapshot.Complete(ctx)
	}
	indexed()
	if err != nil {
		return nil, err
	}
	g := r.last.Load()
	if g == nil || g.Snapshot != snapshot {
		g = graph.New(snapshot)
		r.last.Store(g)
	}
	return &view{Graph: g, ctx: ctx, repo: r}, nil
}

// glance is a view for a question about a few files, which need not wait until all the others are parsed.
func (r *Repo) glance(ctx context.Context) (*view, error) {
	if r.last.Load() != nil {
		return r.view(ctx)
	}
	snapshot, err := r.index.Glance(ctx)
	if err != nil {
		return nil, err
	}
	return &view{Graph: graph.New(snapshot.Compiled()), ctx: ctx, repo: r}, nil
}

// maxAttempts bounds the repeats of a call whose files keep changing under it.
const maxAttempts = 20

// ask answers a question from a fresh view, and asks again if a file changed meanwhile.
func ask[R interface{ receipt() *Receipt }](ctx context.Context, r *Repo, question func(*view) (R, error)) (R, error) {
	return askWith(ctx, r.view, question)
}

func askWith[R interface{ receipt() *Receipt }](ctx context.Context, look func(context.Context) (*view, error), question func(*view) (R, error)) (R, error) {
	var none R
	for attempt := 1; ; attempt++ {
		v, err := look(ctx)
		if err != nil {
			return none, err
		}
		result, err := question(v)
		if doubt := v.Err(); doubt != nil {
			err = doubt
		}
		if err == nil {
			v.sign(result.receipt())
			return result, nil
		}
		if !errors.Is(err, index.ErrChanged) || attempt == maxAttempts {
			return none, err
		}
	}
}
