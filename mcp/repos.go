package mcp

import (
	"context"
	"errors"
	"log"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/patchwinnow/winnow/navigate"
)

// mostOpen bounds the repositories that are kept in memory between calls.
const mostOpen = 8

// repos keeps the most recently used repositories open.
type repos struct {
	autoIndex bool
	log       *log.Logger
	indexer   chan struct{} // held by the one background indexing at work
	unclosed  sync.WaitGroup

	mu     sync.Mutex
	recent []*openRepo // the least recently used first
	closed bool
}

// An openRepo is closed by the last of its holders: the list, its indexing, and each call.
type openRepo struct {
	*navigate.Repo
	root         string
	holders      atomic.Int32
	stopIndexing context.CancelFunc
}

func newRepos(autoIndex bool, log *log.Logger) *repos {
	return &repos{autoIndex: autoIndex, log: log, indexer: make(chan struct{}, 1)}
}

// borrow returns a repository that stays open until release is called.
func (r *repos) borrow(root string) (repo *navigate.Repo, release func(), err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, nil, errors.New("the server is stopping")
	}
	var o *openRepo
	if at := slices.IndexFunc(r.recent, func(o *openRepo) bool { return o.root == root }); at >= 0 {
		o = r.recent[at]
		r.recent = slices.Delete(r.recent, at, at+1)
	} else if o, err = r.open(root); err != nil {
		return nil, nil, err
	}
	o.holders.Add(1)
	r.recent = append(r.recent, o)
	r.keep(mostOpen)
	return o.Repo, func() { r.release(o) }, nil
}

func (r *repos) open(root string) (*openRepo, error) {
	repo, err := navigate.Open(root, navigate.Options{})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	o := &openRepo{Repo: repo, root: root, stopIndexing: stop}
	o.holders.Add(1)
	r.unclosed.Add(1)
	if r.autoIndex {
		o.holders.Add(1)
		go r.index(ctx, o)
	}
	return o, nil
}

// index only saves later calls time, so its failure fails none of them.
func (r *repos) index(ctx context.Context, o *openRepo) {
	defer r.release(o)
	defer func() {
		if cause := recover(); cause != nil {
			r.log.Printf("indexing %s failed: %v", o.root, cause)
		}
	}()
	select {
	case r.indexer <- struct{}{}:
		defer func() { <-r.indexer }()
	case <-ctx.Done():
		return
	}
	if _, err := o.Index(ctx, navigate.IndexRequest{}); err != nil && ctx.Err() == nil && !errors.Is(err, navigate.ErrIndexBusy) {
		r.log.Printf("cannot index %s: %s", o.root, sentence(err))
	}
}

// keep drops all but the most recent. Its caller holds the lock, so closing, which writes, is left to another goroutine.
func (r *repos) keep(most int) {
	surplus := max(len(r.recent)-most, 0)
	for _, o := range r.recent[:surplus] {
		o.stopIndexing()
		go r.release(o)
	}
	r.recent = slices.Delete(r.recent, 0, surplus)
}

func (r *repos) release(o *openRepo) {
	if o.holders.Add(-1) == 0 {
		_ = o.Close() // the index is only a cache
		r.unclosed.Done()
	}
}

// close waits for the calls that still hold a repository.
func (r *repos) close() {
	r.mu.Lock()
	r.closed = true
	r.keep(0)
	r.mu.Unlock()
	r.unclosed.Wait()
}

func openUncached(root string) (repo *navigate.Repo, release func(), err error) {
	repo, err = navigate.Open(root, navigate.Options{NoCache: true})
	return repo, func() { _ = repo.Close() }, err
}
