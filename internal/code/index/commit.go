package index

import (
	"context"
	"encoding/hex"
	"io/fs"
	"runtime"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/config"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// commit is the origin of the files of one commit.
type commit struct {
	objects  *git.Snapshot
	prefix   string
	snapshot *Snapshot
}

func (c *commit) read(f *File, once bool) ([]byte, error) {
	if once {
		return c.objects.Blob(hex.EncodeToString([]byte(f.id)))
	}
	return c.objects.ReadFile(c.prefix + f.Path)
}

// Open implements fs.FS.
func (c *commit) Open(name string) (fs.File, error) { return c.objects.Open(c.prefix + name) }

// Commit returns the files of a git revision, with the settings that it holds. A file that is new
// to the index is parsed only once it is asked for; ctx also bounds the parsing that searches do.
func (x *Index) Commit(ctx context.Context, rev string) (*Snapshot, error) {
	repo, prefix, err := openRepository(ctx, x.root)
	if err != nil {
		return nil, err
	}
	go x.store().loadSummaries()
	revision, err := repo.Resolve(ctx, rev)
	if err != nil {
		return nil, err
	}
	x.commitMu.Lock()
	defer x.commitMu.Unlock()
	if x.commit == nil || x.commit.snapshot.State.Head != revision.Commit || x.commit.snapshot.Err() != nil {
		objects, err := repo.Snapshot(ctx, revision.Commit)
		if err != nil {
			return nil, err
		}
		c := &commit{objects: objects, prefix: prefix}
		runtime.AddCleanup(c, func(objects *git.Snapshot) { _ = objects.Close() }, objects) // its files may be in use long after the next call
		c.list(x, revision)
		x.commit = c
	}
	return x.commit.snapshot.during(ctx), nil
}

// Opened is Commit for a caller that has the files open, and closes them. The index must be of the repository's root.
func (x *Index) Opened(ctx context.Context, revision git.Revision, objects *git.Snapshot) *Snapshot {
	c := &commit{objects: objects}
	c.list(x, revision)
	return c.snapshot.during(ctx)
}

func (c *commit) list(x *Index, revision git.Revision) {
	s, store := &Snapshot{State: State{Root: x.root, Head: revision.Commit, Tree: revision.Tree}}, x.store()
	s.store, s.idSize = store, len(revision.Commit)/2
	s.shelf, _ = x.shelf()
	settings, warnings := config.LoadFS(c)
	s.configure(settings, warnings, nil)
	var all []*File
	for path, object := range c.objects.Objects() {
		if path, inside := strings.CutPrefix(path, c.prefix); inside {
			f := s.catalog.describe(path, object.Mode, object.Size)
			s.catalog.identify(f, object.ID)
			f.store, f.origin = store, c
			all = append(all, f)
		}
	}
	s.setFiles(sortedByPath(all))
	s.State.Cache, _ = store.state(generation(s.list))
	store.dropUnused(s.inUse(), 20*spareSummaries) // the work tree may be much larger
	c.snapshot = s
}
