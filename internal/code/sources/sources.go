// Package sources turns what people name as candidates (patch files, branches, commits, worktrees
// and folders of them) into a pool and its base. It only reads.
package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dataset/predictions"
	"github.com/patchwinnow/winnow/internal/output/outputs"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// Request names the sources.
type Request struct {
	Repo     string   // any folder inside the repository; "" is the working folder
	Names    []string // none stands for the repository's other worktrees
	Base     string   // "" is the merge base
	Instance string   // the one to take from a predictions file
	// ByPath gives a patch file its path for an id, as every other source has its name. Otherwise it gets its stem.
	ByPath bool
	// Warn is told of whatever is left out.
	Warn func(string)
}

// Pool is the candidates of some sources: those from git first, and then the patches.
type Pool struct {
	Entries []candidates.Entry
	// Base is the commit that the candidates apply to, or "" if none of them comes from git.
	Base string
}

// loader gathers the sources of one request.
type loader struct {
	Request
	repo    *git.Repo // nil outside a repository, where patches can still be read
	head    string    // see reference
	lines   []*line
	patches []string

	checkouts outputs.Files // of the lines
}

// Load reads the sources. One that is there but unusable is an entry that says so.
func Load(ctx context.Context, request Request) (Pool, error) {
	l := &loader{Request: request, checkouts: outputs.Files{}}
	outside := l.openRepo(ctx)
	if len(l.Names) == 0 {
		if outside != nil {
			return Pool{}, outside
		} else if err := l.addOtherWorktrees(ctx); err != nil {
			return Pool{}, err
		}
	}
	for _, name := range l.Names {
		if err := l.add(ctx, name); err != nil {
			return Pool{}, err
		}
	}
	pool, err := l.readLines(ctx)
	if err != nil {
		return Pool{}, err
	}
	patches, err := l.readPatches()
	pool.Entries = append(pool.Entries, patches...)
	var ids predictions.Names
	for i, entry := range pool.Entries {
		pool.Entries[i].ID = ids.Next(strings.ToValidUTF8(entry.ID, "\uFFFD"))
	}
	return pool, err
}

func (l *loader) openRepo(ctx context.Context) error {
	repo, err := git.Open(ctx, l.Repo)
	if err == nil {
		l.repo, err = repo.Sealed(ctx)
	}
	return err
}

// reference is the commit that each source is compared with, to find where it forked.
func (l *loader) reference(ctx context.Context) (string, error) {
	if l.head != "" {
		return l.head, nil
	}
	revision, err := l.repo.Resolve(ctx, cmp.Or(l.Base, "HEAD"))
	l.head = revision.Commit
	return l.head, err
}

func (l *loader) warnf(format string, args ...any) { l.Warn(fmt.Sprintf(format, args...)) }

// add takes a name for a path if there is one, and else for a revision.
func (l *loader) add(ctx context.Context, name string) error {
	info, err := os.Stat(name)
	switch {
	case l.repo != nil && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)):
		return l.addRevision(ctx, name)
	case err != nil:
		return err
	case info.IsDir():
		if isCheckout, err := l.addCheckout(ctx, name, true); isCheckout || err != nil {
			return err
		}
	}
	if l.repo != nil && filepath.IsLocal(name) {
		if _, err := l.repo.Resolve(ctx, "refs/heads/"+name); err == nil {
			l.warnf("%[1]s is read as a path; for the branch, write refs/heads/%[1]s", name)
		}
	}
	if info.IsDir() {
		return l.addFolder(ctx, name)
	}
	l.patches = append(l.patches, name)
	return nil
}

func (l *loader) readPatches() ([]candidates.Entry, error) {
	entries, err := candidates.LoadAll(l.patches, l.Instance)
	entries = slices.DeleteFunc(entries, func(e candidates.Entry) bool { return l.checkouts.Has(e.File()) }) // a link to a worktree
	for i, entry := range entries {
		name := filepath.Base(entry.File())
		stem := strings.TrimSuffix(name, filepath.Ext(name))
		if l.ByPath && (entry.ID == stem || strings.HasPrefix(entry.ID, stem+"#")) { // not a model's name
			entries[i].ID = entry.File()
		}
	}
	return entries, err
}
