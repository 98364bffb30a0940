// Package index keeps the facts of a repository's files. What it stores is a cache and
// never an oracle: every snapshot is checked against the files as they are now.
package index

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/patchwinnow/winnow/internal/sys/paths"
)

// ErrChanged says that a file changed after the scan. The caller scans again and repeats its work.
var ErrChanged = errors.New("a file changed while it was being read")

// MaxFiles is the number of files, not counting ignored ones, beyond which a scan is refused.
const MaxFiles = 500_000

// Options tune an Index.
type Options struct {
	NoCache  bool   // neither read nor write the stored index
	CacheDir string // in place of the usual cache folder
}

// Index is one repository's. It is safe for concurrent use.
type Index struct {
	root     string
	options  Options
	maxFiles int
	store    func() *store

	begun atomic.Uint64 // scans so far
	turn  chan struct{} // held by the scan under way, and guards the four fields below
	top   *folder
	repo  *checkout
	last  *Snapshot
	done  uint64 // the number of the scan that gave last

	shelved atomic.Pointer[shelved]

	commitMu sync.Mutex
	commit   *commit // the one asked for last
}

// Open returns the index of the folder root, which need not be a git repository. It does no work yet.
func Open(root string, options Options) (*Index, error) {
	resolved, err := paths.Real(root)
	if info, statErr := os.Stat(resolved); err != nil || statErr != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", root)
	}
	return newIndex(resolved, options, false), nil
}

func newIndex(root string, options Options, readOnly bool) *Index {
	x := &Index{root: root, options: options, maxFiles: MaxFiles, turn: make(chan struct{}, 1)}
	x.store = sync.OnceValue(func() *store {
		if options.NoCache {
			return newStore(&database{})
		}
		return newStore(locateDatabase(root, options.CacheDir, readOnly))
	})
	return x
}

// Close stores what is new and releases the index.
func (x *Index) Close() error {
	x.store().close()
	x.commitMu.Lock()
	defer x.commitMu.Unlock()
	if x.commit == nil {
		return nil
	}
	return x.commit.objects.Close()
}

// Scan returns the files as they are now. While nothing changes it returns the same Snapshot.
func (x *Index) Scan(ctx context.Context) (*Snapshot, error) {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		s, err := x.look(ctx)
		if err == nil {
			err = s.Complete(ctx)
		}
		if err != nil {
			return nil, err
		}
		if s.Err() == nil || attempt == attempts {
			return s, nil
		}
	}
}

// Glance is Scan for a caller that wants few files: a file that is new to the index is parsed only once
// it is asked for. Its Snapshot is always a new one, and ctx also bounds the parsing that its searches do.
func (x *Index) Glance(ctx context.Context) (*Snapshot, error) {
	s, err := x.look(ctx)
	if err != nil {
		return nil, err
	}
	return s.during(ctx), nil
}

// takeTurn waits until no scan is under way. The caller ends its turn with the function returned.
func (x *Index) takeTurn(ctx context.Context) (end func(), err error) {
	select {
	case x.turn <- struct{}{}:
		return func() { <-x.turn }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// look lists the files without parsing any. Callers that wait together share the first scan that begins after they came.
func (x *Index) look(ctx context.Context) (*Snapshot, error) {
	before := x.begun.Load()
	end, err := x.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	if x.done > before {
		return x.last, nil
	}
	number := x.begun.Add(1)
	s, err := x.rescan(ctx)
	if err != nil {
		return nil, err
	}
	if x.last == nil || !s.sameAs(x.last) {
		x.last = s
		x.store().dropUnused(s.inUse(), spareSummaries)
	}
	x.done = number
	return x.last, nil
}

// recall takes up what an earlier process stored.
func (x *Index) recall() {
	if x.top == nil {
		x.top, x.repo = x.store().loadListing()
		go x.store().loadSummaries() // while the walk waits for the kernel
	}
}

func (x *Index) rescan(ctx context.Context) (*Snapshot, error) {
	store := x.store()
	x.recall()
	if x.repo == nil || !x.repo.current() {
		repo, err := readCheckout(ctx, x.root)
		if err != nil {
			return nil, err
		}
		x.repo = repo
		store.saveCheckout(repo)
	}

	shelf, shelfTrouble := x.shelf()
	s := &Snapshot{ctx: context.Background(), store: store, idSize: x.repo.idSize(), shelf: shelf}
	settings, warnings := Settings(x.root)
	s.configure(settings, warnings, x.last)
	w := walk{root: x.root, maxFiles: x.maxFiles, catalog: s.catalog, store: store, wasCompiled: s.WasCompiled}
	w.repo, w.rules = x.repo.rules()
	err := w.run(ctx, x.top)
	store.saveListing(x.top)
	if err != nil {
		return nil, err
	}

	entries := x.top.listed(make([]*entry, 0, w.files.Load()))
	all := make([]*File, len(entries))
	for i, e := range entries {
		all[i] = e.file
	}
	s.setFiles(all)
	s.State = State{Root: x.root, Head: w.repo.Commit, Tree: w.repo.Tree, Dirty: w.repo.dirty(entries)}
	var trouble string
	s.State.Cache, trouble = store.state(generation(s.list))
	s.State.Notes = slices.DeleteFunc([]string{w.repo.trouble, trouble, shelfTrouble}, func(note string) bool { return note == "" })
	return s, nil
}

func (s *Snapshot) sameAs(other *Snapshot) bool {
	return slices.Equal(s.all, other.all) && s.shelf == other.shelf && slices.Equal(s.Warnings, other.Warnings) &&
		reflect.DeepEqual(s.State, other.State) && reflect.DeepEqual(s.Config, other.Config)
}

// generation names the paths and contents of the files that have facts.
func generation(files []*File) string {
	sum := xxhash.New()
	for _, f := range files {
		if f.Language != nil {
			_, _ = sum.WriteString(f.Path)
			_, _ = sum.WriteString(f.id)
		}
	}
	return fmt.Sprintf("%08x", binary.BigEndian.Uint32(sum.Sum(nil)))
}
