// Package changes turns each way to name a change (patches, a revision, git's index, one file's
// new text) into a candidates.Change and the base that it applies to. It only reads, and
// nothing in a repository's configuration can make it start a program other than git.
package changes

import (
	"context"
	"errors"
	"fmt"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/internal/sys/paths"
)

// Request names the changes. Exactly one of Patches, DiffID, Since, Staged and Path is set.
type Request struct {
	Repo string // the folder that paths start from; "" is the top of the repository around the working folder

	Patches []candidates.Entry // in any format, each applied by itself
	Diff    []byte             // one patch, whose changes to submodules are gaps and no reason to refuse it
	DiffID  string             // its name
	Base    string             // the revision that patches apply to; "" is the files on disk

	Since         string // a revision, against the files on disk, untracked ones included
	Until         string // a commit's id, in place of the files on disk
	FromFork      bool   // Since stands for its merge base with HEAD, and may be a range: A...B
	SkipInstalled bool   // leave out untracked environments, packages and caches

	Staged    bool   // HEAD against git's index
	IndexFile string // that index, if it is not the usual one: a git hook's GIT_INDEX_FILE

	Path  string // a file on disk, or one that is not there yet, against After.
	After []byte

	// BaseSettings takes the settings from the base's commit, if there is one, so that a change cannot choose how it is judged.
	BaseSettings bool

	Index   *index.Index // the caller's own index of Repo; nil opens one if a snapshot is asked for
	NoCache bool         // for an index that is opened here

	cacheDir string
}

// Set is the changes of one request. It is safe for concurrent use.
type Set struct {
	Base *Base
	Disk *index.WorkTree

	request Request
	root    string
	repo    *git.Repo // nil until it is needed
	only    *Change   // nil for Patches
	closers []func() error
}

// Change is one change, with what had to be left out of it.
type Change struct {
	ID string
	*candidates.Change
	Gaps []Gap
}

// Gap is a part of a change that could not be had.
type Gap struct {
	Path    string
	Reason  string // a word for programs, such as submodule or not_found
	Message string
	// Fatal says that the change is not known, so that no answer about it can be trusted.
	Fatal bool
}

// Err describes the first fatal gap, or is nil.
func (c *Change) Err() error {
	for _, gap := range c.Gaps {
		if gap.Fatal {
			return errors.New(gap.Message)
		}
	}
	return nil
}

// Open finds the changes and their base, without scanning the repository. The caller closes the result.
func Open(ctx context.Context, request Request) (*Set, error) {
	if err := request.check(); err != nil {
		return nil, err
	}
	root, err := findRoot(request.Repo)
	if err != nil {
		return nil, err
	}
	s := &Set{request: request, root: root}
	if s.Disk, err = index.OpenWorkTree(ctx, root); err != nil {
		return nil, err
	}
	s.closers = append(s.closers, s.Disk.Close)
	switch {
	case request.Since != "" || request.Staged:
		err = s.compareWithGit(ctx)
	case request.Base != "":
		_, _, err = s.useCommit(ctx, request.Base)
	default:
		s.Base = newBase(s.Disk, root).indexed(ctx, root, "", request)
	}
	if err == nil && request.Path != "" {
		s.only, err = s.edit()
	} else if err == nil && request.DiffID != "" {
		s.only, err = s.applyDiff()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// IsPatch reports whether the changes are given as patches.
func (r Request) IsPatch() bool { return len(r.Patches) > 0 || r.DiffID != "" }

func (r Request) check() error {
	modes := 0
	for _, given := range []bool{len(r.Patches) > 0, r.DiffID != "", r.Since != "", r.Staged, r.Path != ""} {
		if given {
			modes++
		}
	}
	switch {
	case modes != 1:
		return errors.New("name the change in exactly one way: patches, a revision, what is staged, or a file's new text")
	case r.Base != "" && !r.IsPatch():
		return errors.New("--base goes only with a diff or candidates")
	}
	return nil
}

// findRoot looks for the repository as git would, but without starting it.
func findRoot(dir string) (string, error) {
	root, err := paths.Folder(dir)
	if err != nil || dir != "" {
		return root, err
	}
	if top := git.RootOf(root); top != "" {
		return top, nil
	}
	return "", fmt.Errorf("%s is not inside a git repository; name a folder with --repo", root)
}

// Len is the number of changes: one for each patch, or else one.
func (s *Set) Len() int { return max(len(s.request.Patches), 1) }

// Change returns one change. A patch that does not fit gives one with no files and fatal gaps.
// An error means that the base could not be read.
func (s *Set) Change(i int) (*Change, error) {
	if s.only != nil {
		return s.only, nil
	}
	return s.apply(s.request.Patches[i].ID, s.request.Patches[i].Parse(), nil)
}

// Close releases the base. Nothing may be read from it afterwards.
func (s *Set) Close() {
	if s.Base != nil {
		s.Base.Close()
	}
	for _, release := range s.closers {
		_ = release() // every read has already succeeded or been reported
	}
}
