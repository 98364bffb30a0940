package index

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// ErrBusy says that another process is building the same index.
var ErrBusy = errors.New("another process is indexing this repository")

// Report describes the stored index beside the files as they are now.
type Report struct {
	Snapshot  *Snapshot
	Path      string // of the database; "" if there can be none
	Bytes     int64
	Languages map[string]Count // of the files whose facts are stored, by language
	Parsed    int              // files that Build had to parse

	// What the stored index lacks, each sorted by path.
	Unindexed, Changed, Deleted []string
}

// Count is an amount of facts.
type Count struct{ Files, Symbols int }

// Current reports whether the stored index is that of the files as they are.
func (r *Report) Current() bool { return len(r.Unindexed)+len(r.Changed)+len(r.Deleted) == 0 }

// Build brings the stored index up to date, from nothing if force is set. Unlike a Scan it fails if it cannot store it.
func (x *Index) Build(ctx context.Context, force bool) (*Report, error) {
	store := x.store()
	if _, err := cacheLimit(); err != nil {
		return nil, err
	}
	if x.options.NoCache {
		return nil, errors.New("an index cannot be built with the cache switched off")
	} else if store.db.path == "" {
		return nil, errors.New(*store.db.trouble.Load())
	}
	lock, err := lockFolder(filepath.Dir(store.db.path))
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if force {
		if err := x.forget(ctx); err != nil {
			return nil, err
		}
	}
	before := store.parsed.Load()
	s, err := x.Scan(ctx)
	if err != nil {
		return nil, err
	}
	if trouble := store.db.trouble.Load(); trouble != nil {
		return nil, errors.New(*trouble)
	}
	evict(store.db.path, time.Now())
	r := newReport(s, store)
	r.Parsed = int(store.parsed.Load() - before)
	return r, s.Err()
}

func lockFolder(dir string) (*os.File, error) {
	err := os.MkdirAll(dir, 0o700)
	var lock *os.File
	if err == nil {
		lock, err = os.Open(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the cache folder: %w", err)
	}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return nil, errors.Join(ErrBusy, lock.Close())
	}
	return lock, nil // where nothing can be locked, two builds only repeat each other's work
}

func (x *Index) forget(ctx context.Context) error {
	end, err := x.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer end()
	x.top, x.repo, x.last, x.done = nil, nil, nil, 0
	return x.store().discard()
}

// Check compares the stored index with the files. It parses nothing and writes nothing.
func (x *Index) Check(ctx context.Context) (*Report, error) {
	reader := newIndex(x.root, x.options, true)
	defer reader.Close()
	store := reader.store()
	reader.top, reader.repo = store.loadListing()
	stored := map[string]string{}
	reader.top.each(func(d *folder) {
		for _, e := range d.entries {
			if e.digest.id != "" && e.stamp.mode.IsRegular() {
				stored[e.path] = e.digest.id
			}
		}
	})
	s, err := reader.Glance(ctx)
	if err != nil {
		return nil, err
	}
	r := newReport(s, store)
	for _, f := range s.list {
		id, listed := stored[f.Path]
		switch delete(stored, f.Path); {
		case f.Language == nil:
		case listed && id != f.id:
			r.Changed = append(r.Changed, f.Path)
		case !listed || f.knownSummary() == nil:
			r.Unindexed = append(r.Unindexed, f.Path)
		}
	}
	r.Deleted = slices.DeleteFunc(slices.Sorted(maps.Keys(stored)), func(path string) bool { return s.Languages.Of(path) == nil })
	if r.Bytes == 0 {
		s.State.Cache = noCache
	} else if !r.Current() {
		s.State.Cache = generation(s.list) + " stale"
	}
	return r, nil
}

func newReport(s *Snapshot, store *store) *Report {
	r := &Report{Snapshot: s, Path: store.db.path, Languages: map[string]Count{}}
	if info, err := os.Stat(r.Path); err == nil {
		r.Bytes = info.Size()
	}
	for _, f := range s.list {
		if known := f.knownSummary(); known != nil && known.reason == "" {
			count := r.Languages[f.Language.Name]
			r.Languages[f.Language.Name] = Count{count.Files + 1, count.Symbols + int(known.symbols)}
		}
	}
	return r
}
