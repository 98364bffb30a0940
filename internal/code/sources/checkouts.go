package sources

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/output/outputs"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/cachedir"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/internal/sys/paths"
)

// addCheckout adds a folder that is the top of a worktree, or of another clone, and reports whether it is one.
// Any other repository is just a folder: people keep their patches in git too.
func (l *loader) addCheckout(ctx context.Context, name string, named bool) (bool, error) {
	if info, _ := os.Lstat(filepath.Join(name, ".git")); info == nil || l.repo == nil {
		return false, nil
	} else if l.checkouts.Has(name) { // named twice, it would vote twice
		return true, nil
	}
	s := &line{id: name, checkout: name, named: named}
	own, err := git.Open(ctx, name)
	if err == nil {
		err = l.locateCheckout(ctx, s, own)
	}
	if err != nil && own != nil && own.CommonDir != l.repo.CommonDir {
		if errors.Is(err, errUnrelated) {
			l.warnf("%s is read as a plain folder, since %v", name, err)
		}
		return false, ctx.Err()
	}
	s.fault = err
	l.lines = append(l.lines, s)
	l.checkouts.Add(s.checkout)
	return true, ctx.Err()
}

func (l *loader) locateCheckout(ctx context.Context, s *line, own *git.Repo) error {
	tip, err := own.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	both, err := l.repo.Seeing(ctx, own)
	if err != nil {
		return err
	}
	s.checkout, s.tip, s.repo = own.Root, tip.Commit, both
	return l.locate(ctx, s)
}

// otherWorktrees leaves out the checkout that the pick is for.
func (l *loader) otherWorktrees(ctx context.Context) ([]string, error) {
	if l.repo == nil {
		return nil, nil
	}
	folders, err := l.repo.Worktrees(ctx)
	return slices.DeleteFunc(folders, func(folder string) bool { return outputs.Same(folder, l.repo.Root) }), err
}

// addOtherWorktrees names each by its path from the working folder, so that an id can be given back as a source.
func (l *loader) addOtherWorktrees(ctx context.Context) error {
	folders, err := l.otherWorktrees(ctx)
	if err != nil {
		return err
	}
	here, err := paths.Real(".")
	if err != nil {
		return err
	}
	for _, folder := range folders {
		if near, err := filepath.Rel(here, folder); err == nil && !strings.HasPrefix(near, "../../../") {
			folder = near
		}
		if added, err := l.addCheckout(ctx, folder, false); err != nil {
			return err
		} else if !added {
			l.warnf("the worktree %s is gone; name its branch to include its commits", folder)
		}
	}
	if len(l.lines) == 0 {
		return fmt.Errorf("%w: %s has no other worktree; name branches, commits, worktrees or patch files",
			candidates.ErrNoCandidates, l.repo.Root)
	}
	return nil
}

// addFolder takes the folder's files, the clones in it, and the worktrees at any depth: a branch named
// agent/1 usually lies in agent/1.
func (l *loader) addFolder(ctx context.Context, name string) error {
	inside, err := l.placesIn(ctx, name)
	if err != nil {
		return err
	}
	var skipped []string
	holdsCheckout := map[string]bool{}
	for _, place := range inside {
		top, _, _ := strings.Cut(place, "/")
		if added, err := l.addCheckout(ctx, filepath.Join(name, place), false); err != nil {
			return err
		} else if added {
			holdsCheckout[top] = true
		} else if place == top && place[0] != '.' && place != "__MACOSX" {
			skipped = append(skipped, place)
		}
	}
	skipped = slices.DeleteFunc(skipped, func(top string) bool { return holdsCheckout[top] })
	if len(skipped) > 0 {
		l.warnf("subfolders of %s are not read (%s); name each one, or its patch", name, render.Some(skipped, 5))
	}
	if len(holdsCheckout) > 0 {
		if _, err := candidates.Load(name, ""); errors.Is(err, candidates.ErrNoCandidates) {
			return nil
		}
	}
	l.patches = append(l.patches, name)
	return nil
}

// placesIn lists where, below a folder, a checkout other than the repository's own may be.
func (l *loader) placesIn(ctx context.Context, name string) (places []string, err error) {
	top, err := paths.Real(name)
	if err != nil {
		return nil, err
	}
	children, err := os.ReadDir(name)
	if err != nil {
		return nil, err
	}
	for _, child := range children {
		if child.Type().IsRegular() {
			continue
		}
		if folder, err := paths.Folder(filepath.Join(top, child.Name())); err == nil && (l.repo == nil || folder != l.repo.Root) {
			places = append(places, child.Name())
		}
	}
	worktrees, err := l.otherWorktrees(ctx)
	for _, folder := range worktrees {
		if place, err := filepath.Rel(top, cachedir.Resolve(folder)); err == nil && filepath.IsLocal(place) {
			places = append(places, place)
		}
	}
	slices.Sort(places)
	return slices.Compact(places), err
}
