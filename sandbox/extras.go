package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// extras are the paths of the checkout that trees may show although the commit
// lacks them. Each stands for everything below it.
type extras struct {
	ignored []string
	carried []string
}

// staleCaches are never shown: they describe the user's files, not the commit's.
var staleCaches = []string{
	pycache, ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis",
	".testmondata", ".coverage", ".eslintcache", ".DS_Store",
}

func isStaleCache(name string) bool {
	return path.Ext(name) == ".pyc" || slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return slices.Contains(staleCaches, part)
	})
}

func findExtras(ctx context.Context, b *base, o Options) (e extras, err error) {
	checkout := b.repo().Root
	var ignored []string
	for _, m := range b.checkedOut() {
		entries, err := m.repo.IgnoredEntries(ctx)
		if err != nil {
			return extras{}, err
		}
		for _, entry := range withoutCaches(entries) {
			ignored = append(ignored, path.Join(m.path, entry))
		}
	}
	// A virtual environment is not the user's work, even if nobody told git so.
	environments, _ := fs.Glob(os.DirFS(checkout), "*/pyvenv.cfg")
	for _, marker := range environments {
		ignored = append(ignored, path.Dir(marker))
	}
	if e.ignored, err = b.untracked(ignored); err != nil {
		return extras{}, err
	}
	if o.Hide != nil {
		e.ignored = slices.DeleteFunc(e.ignored, o.Hide)
	}
	// `setup.py develop` keeps a package's version and entry points beside its source.
	for _, name := range e.ignored {
		if o.CarryIgnored || path.Ext(name) == ".egg-info" {
			e.carried = append(e.carried, name)
		}
	}
	for _, pattern := range o.Carry {
		matches, err := b.matchCarry(pattern)
		if err != nil {
			return extras{}, fmt.Errorf("cannot carry %q: %w", pattern, err)
		}
		e.carried = append(e.carried, matches...)
	}
	e.carried = outermost(e.carried)
	return e, nil
}

// withoutCaches drops caches, and the entries for folders that hold one.
func withoutCaches(entries []string) []string {
	holders := map[string]bool{}
	for _, entry := range entries {
		if isStaleCache(entry) {
			for dir := path.Clean(entry); dir != "."; dir = path.Dir(dir) {
				holders[dir] = true
			}
		}
	}
	return slices.DeleteFunc(entries, func(entry string) bool { return holders[path.Clean(entry)] })
}

func (b *base) matchCarry(pattern string) ([]string, error) {
	checkout := b.repo().Root
	if b.repo().Bare {
		return nil, errors.New("the repository is bare")
	}
	if rel, inside := within(checkout, pattern); inside {
		pattern = rel
	}
	if pattern = path.Clean(pattern); !filepath.IsLocal(pattern) {
		return nil, fmt.Errorf("it is outside %s", checkout)
	}
	matches, err := doublestar.Glob(os.DirFS(checkout), pattern, doublestar.WithNoFollow())
	if err != nil {
		return nil, err
	}
	if matches, err = b.untracked(matches); err == nil && len(matches) == 0 {
		err = fmt.Errorf("it matches no ignored or untracked path in %s", checkout)
	}
	return matches, err
}

// untracked narrows paths of the checkout down to those that the commit lacks.
func (b *base) untracked(paths []string) ([]string, error) {
	checkout := b.repo().Root
	var found []string
	for queue := outermost(paths); len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if isStaleCache(name) || slices.Contains(strings.Split(name, "/"), ".git") || !isRealDir(checkout, path.Dir(name)) {
			continue
		}
		if _, err := os.Lstat(filepath.Join(b.dir, name)); errors.Is(err, fs.ErrNotExist) {
			found = append(found, name)
		} else if isRealDir(b.dir, name) && isRealDir(checkout, name) {
			entries, err := os.ReadDir(filepath.Join(checkout, name))
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				queue = append(queue, path.Join(name, entry.Name()))
			}
		}
	}
	slices.Sort(found)
	return found, nil
}

// outermost sorts paths and drops those that another one covers.
func outermost(paths []string) []string {
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return name != path.Dir(name) && covers(paths, path.Dir(name))
	})
}

// covers reports whether name or a folder above it is in the sorted list.
func covers(sorted []string, name string) bool {
	if _, found := slices.BinarySearch(sorted, name); found {
		return true
	}
	return name != path.Dir(name) && covers(sorted, path.Dir(name))
}

// leftBehind lists the ignored paths that are not carried.
func (e extras) leftBehind() []string {
	return slices.DeleteFunc(slices.Clone(e.ignored), func(name string) bool { return covers(e.carried, name) })
}
