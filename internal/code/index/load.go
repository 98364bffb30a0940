package index

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/sys/parallel"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// parsingRoom bounds the bytes being parsed at once, as a syntax tree is many times the size of its text.
var parsingRoom = sync.OnceValue(func() *semaphore.Weighted { return semaphore.NewWeighted(maxDataSize) })

// load takes the facts of files from the store, and parses those that it lacks.
// Unless keep is set, only their summaries stay in memory.
func load(ctx context.Context, files []*File, keep bool) error {
	var shared *store // a snapshot's files have the same store, or none
	for _, f := range files {
		if f.store != nil {
			shared = f.store
		}
	}
	defer shared.flush()
	const longestRun = 48
	return parallel.Runs(ctx, files, min(longestRun, 1+len(files)/(4*runtime.GOMAXPROCS(0))), func(run []*File) {
		stored := shared.fetch(run)
		for _, f := range run {
			if ctx.Err() == nil {
				f.resolve(ctx, stored[f.key.row], keep)
			}
		}
	})
}

// resolve decodes the stored facts of a file, or parses it if they are absent or damaged.
func (f *File) resolve(ctx context.Context, stored string, keep bool) {
	f.parsing.Lock()
	defer f.parsing.Unlock()
	known := f.knownSummary()
	if f.facts.Load() != nil || known != nil && !keep {
		return
	}
	found, err := facts.Decode(stored, f.key.seal)
	switch {
	case known != nil && known.reason != "":
		found = &facts.File{}
	case err != nil:
		if found, known = f.parse(ctx); known == nil {
			return
		}
		f.store.add(known, found)
	case known == nil:
		known = summarize(f.key, found)
		f.store.add(known, nil)
	}
	if keep || !f.store.keeps() {
		f.facts.Store(found)
	}
	f.summary.Store(known)
}

// parse returns nothing if ctx ended or the file could not be read.
func (f *File) parse(ctx context.Context) (found *facts.File, known *summary) {
	room := min(f.Size, maxDataSize)
	if parsingRoom().Acquire(ctx, room) != nil {
		return nil, nil
	}
	defer parsingRoom().Release(room)
	content, err := f.read(true)
	if err != nil {
		f.failure.Store(&err)
		return nil, nil
	}
	if textio.IsBinary(content) {
		return &facts.File{}, &summary{key: f.key, reason: Binary}
	}
	read := f.offered
	if read == nil {
		read = func() (*facts.File, error) { return f.Language.Read(textio.Source(content)) }
	}
	if found, err = contain(read); err != nil {
		return &facts.File{}, &summary{key: f.key, reason: Unparsable, detail: err.Error()}
	}
	return found, summarize(f.key, found)
}

// contain makes a reader's panic the fault of one file.
func contain(read func() (*facts.File, error)) (found *facts.File, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the parser failed: %v", cause)
		}
	}()
	return read()
}
