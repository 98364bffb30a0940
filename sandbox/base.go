package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// base is the private clone that every tree is made from. No command runs in
// it, so a later run only has to move it to its own commit.
type base struct {
	slot     *slot
	dir      string
	modules  []module // the repository, then its submodules
	warnings []string
	signs    map[string]bool // the names and extensions of its files

	mayConvert bool     // some attribute changes files on checkout
	converts   sync.Map // path to bool
}

// module is a repository of the user's and its place in the tree.
type module struct {
	path   string
	repo   *git.Repo
	commit string

	filters git.Filters
}

func openBase(ctx context.Context, s store, repo *git.Repo, commit string) (*base, error) {
	held, err := s.acquire("base")
	if err != nil {
		return nil, err
	}
	b := &base{slot: held, dir: held.path(treeName), signs: map[string]bool{}}
	if err := b.checkOut(ctx, repo, commit); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot check out %.12s for the sandbox: %w", commit, err), held.release())
	}
	return b, nil
}

// repo is the user's repository.
func (b *base) repo() *git.Repo { return b.modules[0].repo }

func (b *base) checkOut(ctx context.Context, repo *git.Repo, commit string) error {
	attributes, err := b.plan(ctx, module{path: ".", repo: repo, commit: commit})
	if err != nil {
		return err
	}
	// Git neither rewrites files whose attributes or filters changed nor removes a submodule.
	// So the clone is reused only while these stay the same.
	local, _ := os.ReadFile(filepath.Join(repo.CommonDir, "info", "attributes")) // most repositories have none
	recipe := fmt.Appendf(nil, "%d %q %q", len(commit), attributes, local)
	for _, m := range b.modules {
		recipe = fmt.Appendf(recipe, " %q %q", m.path, m.filters.Config())
	}
	record := b.slot.path(recordName)
	previous, _ := os.ReadFile(record)
	if err := removeAll(record); err != nil {
		return err
	}
	if !bytes.Equal(previous, recipe) {
		// Moved rather than removed, since a killed run's git may still be writing in it.
		err := os.Rename(b.dir, filepath.Join(b.slot.path(runName), "discarded"))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, m := range b.modules {
		if err := m.repo.CloneInto(ctx, filepath.Join(b.dir, m.path), m.commit, m.filters); err != nil {
			return err
		}
	}
	b.mayConvert = convertingAttribute().Match(local) || slices.ContainsFunc(attributes, func(pin git.Pin) bool {
		rules, _ := os.ReadFile(filepath.Join(b.dir, pin.Path))
		return convertingAttribute().Match(rules)
	})
	return os.WriteFile(record, recipe, 0o600)
}

var convertingAttribute = lazy.Regexp(`\s(eol=crlf|ident|filter=|working-tree-encoding=)`)

// plan adds m and its submodules to b.modules, and returns their .gitattributes files.
func (b *base) plan(ctx context.Context, m module) (attributes []git.Pin, err error) {
	if m.filters, err = m.repo.Filters(ctx); err != nil {
		return nil, err
	}
	b.modules = append(b.modules, m)
	submodules, files, err := m.repo.Pins(ctx, m.commit)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		b.signs[path.Base(f.Path)], b.signs[path.Ext(f.Path)] = true, true
		if path.Base(f.Path) == ".gitattributes" {
			attributes = append(attributes, git.Pin{Path: path.Join(m.path, f.Path), ID: f.ID})
		}
	}
	for _, pin := range submodules {
		inner := module{path: path.Join(m.path, pin.Path), repo: m.repo.Submodule(ctx, m.commit, pin), commit: pin.ID}
		if inner.repo == nil {
			b.warnings = append(b.warnings, fmt.Sprintf(
				"submodule %s is empty in the sandbox: its commit %.12s is not on this machine (run `git submodule update --init --recursive`)",
				inner.path, pin.ID))
			continue
		}
		more, err := b.plan(ctx, inner)
		if err != nil {
			return nil, err
		}
		attributes = append(attributes, more...)
	}
	return attributes, nil
}

// checkedOut lists the modules whose files are in the user's checkout.
func (b *base) checkedOut() []module {
	return slices.DeleteFunc(slices.Clone(b.modules), func(m module) bool {
		return m.repo.Bare || m.repo.Root != filepath.Join(b.repo().Root, m.path)
	})
}

// outdateBuilds keeps build outputs of the checkout from passing for up to
// date: it touches each file that they may have been built from another version of.
func (b *base) outdateBuilds(ctx context.Context) error {
	for _, m := range b.checkedOut() {
		differing, err := m.repo.MayDiffer(ctx, m.commit)
		if err != nil {
			return err
		}
		if err := touchFiles(filepath.Join(b.dir, m.path), differing); err != nil {
			return err
		}
	}
	err := filepath.WalkDir(b.dir, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" {
			return fs.SkipDir
		} else if err != nil || !entry.Type().IsRegular() {
			return err
		}
		ours, err := lstat(file)
		if err != nil {
			return err
		}
		if theirs, err := lstat(b.repo().Root + strings.TrimPrefix(file, b.dir)); err == nil && theirs.Changed < ours.Modified {
			return nil
		}
		return touch(file)
	})
	// Until the index has the new times, `git diff-index` calls those files changed.
	for _, m := range b.modules {
		if err == nil {
			refresh := []string{"update-index", "-q", "--refresh"}
			_, err = git.Call{Dir: filepath.Join(b.dir, m.path), Args: refresh, Env: m.filters.Env()}.Run(ctx)
		}
	}
	return err
}

// convert gives files the content that a checkout of them would have.
func (b *base) convert(ctx context.Context, files []File) ([]File, error) {
	if !b.mayConvert {
		return files, nil
	}
	files = slices.Clone(files)
	for i, f := range files {
		if f.Remove || f.Mode&fs.ModeSymlink != 0 {
			continue
		}
		converts, known := b.converts.Load(f.Path)
		var err error
		if !known {
			if converts, err = git.Converts(ctx, b.dir, f.Path); err != nil {
				return nil, err
			}
			b.converts.Store(f.Path, converts)
		}
		if converts.(bool) {
			files[i].Content, err = b.modules[0].filters.Convert(ctx, b.dir, b.slot.path(runName), f.Path, f.Content)
			if _, refused := errors.AsType[*git.Error](err); refused { // which must not stop the other candidates
				return nil, fmt.Errorf("%w: %s: %w", ErrBadPath, f.Path, err)
			} else if err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}
