package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/patchwinnow/winnow/internal/code/config"
	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/verdict"
)

// Base is what changes apply to. Only Snapshot scans it. It is safe for concurrent use.
type Base struct {
	Files     fs.FS
	Config    config.Config
	Warnings  []string // about the configuration
	Languages *extract.Table
	// Root is the folder that Files stand for, and Commit their commit, or "" for the files on disk.
	Root, Commit string

	index    func() (*index.Index, error) // nil if nothing is stored
	snapshot func() (*index.Snapshot, error)
	scanned  atomic.Pointer[index.Snapshot]
	opened   *index.Index
}

// InMemory is a base of which nothing is stored.
func InMemory(files fs.FS) *Base {
	b := newBase(files, "")
	b.snapshot = sync.OnceValues(func() (*index.Snapshot, error) { return index.Of(files) })
	return b
}

// AtCommit is a base for a caller that has already opened the commit's files. Its settings are the commit's.
func AtCommit(ctx context.Context, root string, revision git.Revision, files *git.Snapshot, cacheDir string) *Base {
	b := newBase(files, "").indexed(ctx, root, revision.Commit, Request{cacheDir: cacheDir})
	b.snapshot = sync.OnceValues(func() (*index.Snapshot, error) {
		x, err := b.index()
		if err != nil {
			return nil, err
		}
		return x.Opened(ctx, revision, files), nil
	})
	return b
}

// newBase takes the settings from a folder on disk, or from files if that is "".
func newBase(files fs.FS, settings string) *Base {
	b := &Base{Files: files}
	if settings == "" {
		b.Config, b.Warnings = config.LoadFS(files)
	} else {
		b.Config, b.Warnings = index.Settings(settings)
	}
	languages, warnings := extract.BuiltIn().With(b.Config.Languages)
	b.Languages, b.Warnings = languages, append(b.Warnings, warnings...)
	return b
}

// indexed takes the snapshot from the repository's index: of a commit, or of the files on disk if that is "".
func (b *Base) indexed(ctx context.Context, root, commit string, request Request) *Base {
	b.Root, b.Commit = root, commit
	b.index = sync.OnceValues(func() (_ *index.Index, err error) {
		if request.Index != nil {
			return request.Index, nil
		}
		b.opened, err = index.Open(root, index.Options{NoCache: request.NoCache, CacheDir: request.cacheDir})
		return b.opened, err
	})
	b.snapshot = sync.OnceValues(func() (*index.Snapshot, error) {
		x, err := b.index()
		switch {
		case err != nil:
			return nil, err
		case commit != "":
			return x.Commit(ctx, commit)
		case request.Path != "":
			return scanBriefly(ctx, x)
		}
		return x.Scan(ctx)
	})
	return b
}

// ErrNotIndexed is Snapshot's answer for a single edit, if the scan would keep its author waiting.
var ErrNotIndexed = errors.New("the repository is not indexed yet; run winnow index")

func scanBriefly(ctx context.Context, x *index.Index) (*index.Snapshot, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*time.Second, ErrNotIndexed)
	defer cancel()
	snapshot, err := x.Scan(ctx)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return snapshot, err
}

// Snapshot scans the base, once. A change's own files are then in Snapshot().With(change).
func (b *Base) Snapshot() (*index.Snapshot, error) {
	snapshot, err := b.snapshot()
	if err == nil {
		b.scanned.Store(snapshot)
	}
	return snapshot, err
}

// NeverSaw is the index's hint of that name, which takes no scan.
func (b *Base) NeverSaw(blockKeys []uint64) bool {
	if b.index == nil {
		return false
	}
	x, err := b.index()
	return err == nil && x.NeverSaw(blockKeys)
}

// Close releases the index, if one was opened for the snapshot.
func (b *Base) Close() {
	if b.opened != nil {
		_ = b.opened.Close() // it is only a cache
	}
}

func (s *Set) openRepo(ctx context.Context) (*git.Repo, error) {
	repo, err := git.Open(ctx, s.root)
	if err != nil {
		return nil, err
	}
	if s.request.IndexFile == "" {
		return repo.Sealed(ctx)
	}
	// Git gives its hooks a path from the top of the work tree.
	file := s.request.IndexFile
	if !filepath.IsAbs(file) {
		file = filepath.Join(repo.Root, file)
	}
	if _, err := os.Stat(file); err != nil { // git would take it for an empty one
		return nil, fmt.Errorf("GIT_INDEX_FILE: %w", err)
	}
	return repo.Sealed(ctx, "GIT_INDEX_FILE="+file)
}

// folder is where in the repository the paths start.
func (s *Set) folder() string {
	folder, err := filepath.Rel(s.repo.Root, s.root)
	if err != nil || s.repo.Bare {
		return "."
	}
	return filepath.ToSlash(folder)
}

// useCommit makes a revision the base. The settings are still those on disk, unless the request says otherwise.
func (s *Set) useCommit(ctx context.Context, rev string) (id string, commit *git.Snapshot, err error) {
	if s.repo, err = s.openRepo(ctx); err != nil {
		return "", nil, err
	}
	if s.request.FromFork && s.request.Since != "" {
		if rev, err = s.forkPoint(ctx); err != nil {
			return "", nil, err
		}
	}
	revision, err := s.resolve(ctx, rev)
	if id = revision.Commit; err != nil && s.request.Staged {
		id, err = s.emptyTree(ctx)
	}
	if err != nil {
		return "", nil, err
	}
	if commit, err = s.repo.Snapshot(ctx, id); err != nil {
		return "", nil, err
	}
	s.closers = append(s.closers, commit.Close)
	files, err := fs.Sub(commit, s.folder())
	if err != nil {
		return "", nil, err
	}
	switch {
	case s.repo.Bare:
		s.Base = newBase(files, "")
	case s.request.BaseSettings && revision.Commit != "":
		s.Base = newBase(files, "")
		s.Base.compareSettings(s.root)
	default:
		s.Base = newBase(files, s.root)
	}
	if s.Base.indexed(ctx, s.root, id, s.request); revision.Commit == "" {
		s.Base.snapshot = InMemory(files).snapshot
	}
	return id, commit, nil
}

// compareSettings says when those on disk are not the ones in use. Only their faults are passed on as
// the reader words them: a gate stops at those, and must still let through the change that mends the base's.
func (b *Base) compareSettings(root string) {
	disk, warnings := index.Settings(root)
	for _, warning := range b.Warnings {
		if !slices.Contains(warnings, warning) {
			warnings = append(warnings, "at the base, "+warning)
		}
	}
	if !reflect.DeepEqual(disk, b.Config) {
		warnings = append(warnings, "the settings on disk differ from the base's; a gate judges by the base's")
	}
	b.Warnings = warnings
}

// emptyTree is the base of a repository's first commit.
func (s *Set) emptyTree(ctx context.Context) (string, error) {
	out, err := s.repo.Run(ctx, "hash-object", "-t", "tree", "--stdin")
	return string(out[:max(len(out)-1, 0)]), err
}

// Receipt says which repository the changes were read from. What git cannot tell stays empty.
func (s *Set) Receipt(ctx context.Context) verdict.Receipt {
	receipt := verdict.Receipt{Repo: s.root, Cache: "none"}
	if snapshot := s.Base.scanned.Load(); snapshot != nil {
		receipt.Cache = snapshot.State.Cache
	}
	if s.request.Path != "" {
		receipt.Note = "git is not asked about a single edit"
		return receipt
	}
	var err error
	repo, head := s.repo, git.Revision{}
	if repo == nil {
		repo, err = s.openRepo(ctx)
	}
	if err == nil {
		head, err = repo.Resolve(ctx, "HEAD")
	}
	if err == nil {
		receipt.Head, receipt.Tree = head.Commit[:8], head.Tree[:8]
		receipt.Dirty, err = repo.DirtyCount(ctx)
	}
	if err != nil {
		receipt.Note = err.Error()
	}
	return receipt
}
