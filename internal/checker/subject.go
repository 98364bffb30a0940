package checker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/project"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/sandbox"
)

// errNoCommit says that there is nothing to make a sandbox of.
var errNoCommit = errors.New("no checker ran: a sandbox needs a git repository with a commit")

// subject is a base as a sandbox can hold it: a commit, and the files on disk that differ from it.
type subject struct {
	root     string // the top of the repository
	folder   string // where in it the paths of changes and findings start
	commit   string
	snapshot *git.Snapshot
	base     *view

	mu   sync.Mutex
	pool *sandbox.Pool // nil until a checker runs
}

func openSubject(ctx context.Context, base *changes.Base) (*subject, error) {
	repo, err := git.Open(ctx, base.Root)
	if errors.Is(err, git.ErrNoRepository) {
		return nil, errNoCommit
	} else if err != nil {
		return nil, err
	}
	revision, err := repo.Resolve(ctx, cmp.Or(base.Commit, "HEAD"))
	if err != nil {
		return nil, cmp.Or(ctx.Err(), errNoCommit)
	}
	s := &subject{root: repo.Root, folder: relative(repo.Root, base.Root), commit: revision.Commit}
	var edits []candidates.File
	if repo.Bare {
		s.folder = "."
	} else if base.Commit == "" {
		if edits, err = uncommitted(ctx, repo.Root); err != nil {
			return nil, fmt.Errorf("the files on disk could not be read: %w", err)
		}
	}
	if s.snapshot, err = repo.Snapshot(ctx, s.commit); err != nil {
		return nil, err
	}
	s.base = (&view{commit: s.snapshot}).with(edits)
	return s, nil
}

func uncommitted(ctx context.Context, root string) ([]candidates.File, error) {
	set, err := changes.Open(ctx, changes.Request{Repo: root, Since: "HEAD", SkipInstalled: true})
	if err != nil {
		return nil, err
	}
	defer set.Close()
	change, err := set.Change(0)
	if err != nil {
		return nil, err
	}
	return change.Files, change.Err()
}

// fromTop gives a change's files their paths from the top of the repository.
func (s *subject) fromTop(files []candidates.File) []candidates.File {
	files = slices.Clone(files)
	for i := range files {
		files[i].Path = path.Join(s.folder, files[i].Path)
	}
	return files
}

// sandboxes opens the pool for the first jobs that need it.
func (s *subject) sandboxes(ctx context.Context, given Options, jobs []job) (*sandbox.Pool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pool != nil {
		return s.pool, nil
	}
	// Ignored files hold what code needs to compile: packages, environments and generated sources.
	options := given.Sandbox
	options.Repo, options.Commit, options.CarryIgnored = s.root, s.commit, true
	options.Carry, options.Expect = slices.Concat(options.Carry, project.Installed(s.snapshot, s.root)), slices.Clone(options.Expect)
	options.Hide = func(name string) bool { // cargo's output is large, and of other sources
		return path.Base(name) == "target" && s.base.hasAny(path.Dir(name), rust.manifests...)
	}
	for _, j := range jobs {
		options.Expect = append(options.Expect, sandbox.Command{Script: j.tool.identity(j), Env: given.Env})
	}
	var err error
	s.pool, err = sandbox.Open(ctx, options)
	return s.pool, err
}

func (s *subject) close() (err error) {
	if s.pool != nil {
		err = s.pool.Close()
	}
	return errors.Join(err, s.snapshot.Close())
}
