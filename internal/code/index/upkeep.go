package index

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
)

// ErrBusy says that another process is building the same index.
var ErrBusy = errors.New("another process is indexing this repository")

// Report describes the stored index beside the files as they are now.
type Report struct {
	Snapshot   *Snapshot
	Path       string           // of the database; "" if there can be none
	Languages  map[string]Count // of the files whose facts are stored, by language
	Generation string           // names the paths and contents of the files
	Parsed     int              // files that Build had to parse
	Evicted    Evicted

	// What the stored index lacked before the call, each sorted by path.
	Unindexed, Changed, Deleted []string
}

// Count is an amount of facts.
type Count struct{ Files, Symbols, Imports, Refs int }

// Bytes is the size that the database has now.
func (r *Report) Bytes() int64 {
	if info, err := os.Stat(r.Path); err == nil {
		return info.Size()
	}
	return 0
}

// Current reports whether the stored index was that of the files as they are.
func (r *Report) Current() bool { return len(r.Unindexed)+len(r.Changed)+len(r.Deleted) == 0 }

// Build brings the stored index up to date, from nothing if force is set, and loads some SCIP files.
// Unlike a Scan it fails if it cannot store it.
func (x *Index) Build(ctx context.Context, force bool, scipFiles ...string) (*Report, error) {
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
	stored, err := x.storedIDs(ctx, force)
	if err != nil {
		return nil, err
	}
	before := store.parsed.Load()
	s, err := x.Scan(ctx)
	parsed := store.parsed.Load() - before
	if err == nil && (force || len(scipFiles) > 0) {
		if err = x.shelve(ctx, s, scipFiles, force); err == nil {
			s, err = x.Scan(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	if trouble := store.db.trouble.Load(); trouble != nil {
		return nil, errors.New(*trouble)
	}
	r := newReport(s, store, stored)
	r.Parsed, r.Evicted = int(parsed), store.db.makeRoom()
	return r, s.Err()
}

func lockFolder(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot use the cache folder: %w", err)
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if held, err := lock.TryLock(); err == nil && !held {
		return nil, ErrBusy
	}
	return lock, nil // where nothing can be locked, two builds only repeat each other's work
}

// storedIDs gives the content that each path was last seen with, and then forgets everything if discard is set.
func (x *Index) storedIDs(ctx context.Context, discard bool) (map[string]string, error) {
	end, err := x.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	x.recall()
	ids := map[string]string{}
	x.top.each(func(d *folder) {
		for _, e := range d.entries {
			if e.digest.id != "" && e.stamp.mode.IsRegular() {
				ids[e.path] = e.digest.id
			}
		}
	})
	if !discard {
		return ids, nil
	}
	x.top, x.repo, x.last, x.done = nil, nil, nil, 0
	return ids, x.store().discard()
}

// Check compares the stored index with the files. It parses nothing and writes nothing.
func (x *Index) Check(ctx context.Context) (*Report, error) {
	reader := newIndex(x.root, x.options, true)
	defer reader.Close()
	stored, err := reader.storedIDs(ctx, false)
	if err != nil {
		return nil, err
	}
	s, err := reader.Glance(ctx)
	if err != nil {
		return nil, err
	}
	r := newReport(s, reader.store(), stored)
	if r.Bytes() == 0 {
		s.State.Cache = noCache
	} else if !r.Current() {
		s.State.Cache = "g:" + r.Generation + " stale"
	}
	return r, nil
}

func newReport(s *Snapshot, store *store, stored map[string]string) *Report {
	r := &Report{Snapshot: s, Path: store.db.path, Generation: generation(s.list), Languages: map[string]Count{}}
	for _, f := range s.list {
		id, listed := stored[f.Path]
		known := f.knownSummary()
		switch delete(stored, f.Path); {
		case f.Language == nil:
		case listed && id != f.id:
			r.Changed = append(r.Changed, f.Path)
		case !listed || known == nil:
			r.Unindexed = append(r.Unindexed, f.Path)
		}
		if known != nil && known.reason == "" {
			c := r.Languages[f.Language.Name]
			r.Languages[f.Language.Name] = Count{c.Files + 1, c.Symbols + int(known.symbols), c.Imports + int(known.imports), c.Refs + int(known.refs)}
		}
	}
	r.Deleted = slices.DeleteFunc(slices.Sorted(maps.Keys(stored)), func(path string) bool { return s.Languages.Of(path) == nil })
	return r
}
