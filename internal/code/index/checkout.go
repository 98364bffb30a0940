package index

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/patchwinnow/winnow/internal/code/facts/wire"
	"github.com/patchwinnow/winnow/internal/code/index/ignore"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// ignoredWithoutGit stands in for the exclusions that a repository would have. A .gitignore can undo it.
const ignoredWithoutGit = ".hg/\n.svn/\n.venv/\n__pycache__/\nnode_modules/\n"

// checkout is what git said of the root, with the stamps of the files that git read. While they stand, git is not asked again.
type checkout struct {
	git.Checkout
	top         string  // of the work tree; "" without git
	prefix      string  // from there to the root
	stamps      []stamp // of Sources; nil if they do not vouch for anything
	environment string
	trouble     string

	findSubmodules sync.Once
	submodulePaths map[string]bool
}

func (r *checkout) code(c *wire.Coder) {
	for _, text := range []*string{&r.Commit, &r.Tree, &r.top, &r.prefix, &r.environment} {
		c.String(text)
	}
	for _, setting := range []*bool{&r.SHA256, &r.IgnoreCase, &r.FileMode, &r.Symlinks} {
		c.Bool(setting)
	}
	for _, paths := range []*[]string{&r.Staged, &r.Excludes, &r.Sources} {
		for i := range wire.Slice(c, paths) {
			c.String(&(*paths)[i])
		}
	}
	for i := range wire.Slice(c, &r.stamps) {
		r.stamps[i].code(c)
	}
	for i := range wire.Slice(c, &r.Tracked) {
		t := &r.Tracked[i]
		c.String(&t.Path)
		c.String(&t.ID)
		wire.Uint(c, &t.Mode)
		wire.Uint(c, &t.Size)
		wire.Int(c, &t.Modified)
		wire.Int(c, &t.Changed)
		c.Bool(&t.Unwatched)
	}
}

func gitEnvironment() string {
	var values []string
	for _, name := range []string{
		"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
		"GIT_CEILING_DIRECTORIES",
	} {
		values = append(values, os.Getenv(name))
	}
	return strings.Join(values, "\x00")
}

// sourceStamp is zero for an absent file. Of anything but a regular file only its identity counts.
func sourceStamp(path string) stamp {
	s, _ := stampAt(unix.AT_FDCWD, path, 0)
	if !s.mode.IsRegular() {
		return stamp{inode: s.inode, mode: s.mode}
	}
	return s
}

func (r *checkout) current() bool {
	return r.stamps != nil && r.environment == gitEnvironment() &&
		slices.EqualFunc(r.Sources, r.stamps, func(path string, s stamp) bool { return sourceStamp(path) == s })
}

// readCheckout fails only when ctx ends: a folder that git cannot speak for is indexed without it.
func readCheckout(ctx context.Context, root string) (*checkout, error) {
	began := time.Now()
	if git.RootOf(root) == "" {
		return &checkout{}, nil
	}
	r := &checkout{environment: gitEnvironment()}
	repo, prefix, err := openRepository(ctx, root)
	var described *git.Checkout
	if err == nil && repo.Bare {
		return r, nil
	} else if err == nil {
		described, err = repo.Checkout(ctx, prefix)
	}
	if err != nil {
		r.trouble = "indexed without git: " + err.Error()
		r.Excludes = []string{git.UserExcludes(), filepath.Join(root, ".git", "info", "exclude")}
		return r, context.Cause(ctx)
	}
	r.Checkout, r.top, r.prefix = *described, repo.Root, prefix
	for dir, up := root, strings.Count(prefix, "/"); up >= 0; dir, up = filepath.Dir(dir), up-1 {
		r.Sources = append(r.Sources, filepath.Join(dir, ".git")) // a repository may appear at any level up to the top
	}
	for _, path := range r.Sources {
		r.stamps = append(r.stamps, sourceStamp(path))
	}
	for i := range r.Tracked {
		// As git itself holds, a file that was written in the same tick as its index may have been written again.
		if t := &r.Tracked[i]; t.Changed >= r.stamps[0].modified {
			t.Modified, t.Changed = 0, 0
		}
	}
	if slices.ContainsFunc(r.stamps, func(s stamp) bool { return !s.settledBy(began) }) {
		r.stamps = nil
	}
	return r, nil
}

// openRepository also returns the path from the top of the work tree to root: "", or ending in a slash.
func openRepository(ctx context.Context, root string) (repo *git.Repo, prefix string, err error) {
	if repo, err = git.Open(ctx, root); err != nil {
		return nil, "", err
	}
	if rest, inside := strings.CutPrefix(root+"/", strings.TrimSuffix(repo.Root, "/")+"/"); inside && !repo.Bare {
		prefix = rest
	}
	repo, err = repo.Sealed(ctx)
	return repo, prefix, err
}

// rules reads the ignore files from outside the root. They are nil if they ignore the root itself;
// if nothing in it is tracked either, it is no part of the repository, and the checkout returned is an empty one.
func (r *checkout) rules() (*checkout, *ignore.Rules) {
	rules := ignore.New(r.IgnoreCase)
	if r.top == "" {
		rules = rules.With("", ignoredWithoutGit)
	}
	for _, path := range r.Excludes {
		rules = rules.With("", readOuterIgnoreFile(path))
	}
	folder := ""
	for name := range strings.SplitAfterSeq(r.prefix, "/") {
		if name == "" {
			break
		}
		rules = rules.With(folder, readOuterIgnoreFile(filepath.Join(r.top, folder, ".gitignore")))
		if folder += name; !rules.Ignores(strings.TrimSuffix(folder, "/"), true) {
			continue
		}
		if len(r.Tracked) == 0 {
			return new(checkout).rules()
		}
		return r, nil
	}
	return r, rules
}

func readOuterIgnoreFile(path string) string {
	if s := sourceStamp(path); !s.mode.IsRegular() || s.size == 0 || s.size > maxDataSize {
		return ""
	}
	text, _ := os.ReadFile(path)
	return string(text)
}

func (r *checkout) idSize() int {
	if r.SHA256 {
		return sha256.Size
	}
	return sha1.Size
}

// from returns the tracked files from a path on.
func (r *checkout) from(path string) (rest []git.Tracked, found bool) {
	i, found := slices.BinarySearchFunc(r.Tracked, path, func(t git.Tracked, path string) int { return strings.Compare(t.Path, path) })
	return r.Tracked[i:], found
}

// tracksAny reports whether a file is tracked or, for a path that ends in a slash, anything in a folder.
func (r *checkout) tracksAny(path string) bool {
	rest, found := r.from(path)
	return found || strings.HasSuffix(path, "/") && (len(rest) > 0 && strings.HasPrefix(rest[0].Path, path) || r.submodules()[path])
}

// submodules has their paths, each with a slash at the end.
func (r *checkout) submodules() map[string]bool {
	r.findSubmodules.Do(func() {
		r.submodulePaths = map[string]bool{}
		for i := range r.Tracked {
			if t := &r.Tracked[i]; t.Mode == fs.ModeIrregular {
				r.submodulePaths[t.Path+"/"] = true
			}
		}
	})
	return r.submodulePaths
}

// needsID reports whether only a file's content can tell if it differs from git's index.
func (r *checkout) needsID(e *entry) bool {
	rest, tracked := r.from(e.path)
	if !tracked {
		return false
	}
	_, sure := r.compareStamp(&rest[0], e.stamp)
	return !sure
}

// compareStamp is git's own shortcut. It also settles files that a filter changed on their way out of the repository.
func (r *checkout) compareStamp(t *git.Tracked, s stamp) (differs, sure bool) {
	sameMode := s.mode == t.Mode || s.mode.IsRegular() && (t.Mode.IsRegular() && !r.FileMode || t.Mode.Type() == fs.ModeSymlink && !r.Symlinks)
	switch {
	case t.Unwatched:
		return false, true
	case !sameMode, t.Size != 0 && t.Size != uint32(s.size):
		return true, true
	}
	return false, t.Size != 0 && t.Modified == s.modified && t.Changed == s.changed
}

func (r *checkout) differs(t *git.Tracked, e *entry) bool {
	switch {
	case e == nil:
		return !t.Unwatched
	case e.isFolder():
		return t.Mode != fs.ModeIrregular && !t.Unwatched
	}
	if differs, sure := r.compareStamp(t, e.stamp); sure {
		return differs
	}
	return t.ID != e.digest.id && (t.ID != e.digest.lfID || t.Size == 0)
}

// dirty counts the lines of `git status --porcelain --no-renames`, where a folder with nothing tracked is one.
func (r *checkout) dirty(entries []*entry) int {
	if r.top == "" {
		return 0
	}
	count, counted := len(r.Staged), ""
	untracked := func(e *entry) {
		if kind := e.file.mode.Type(); kind == fs.ModeDevice || kind == fs.ModeDir || e.ignored {
			return
		}
		if name := r.untrackedName(e.file.Path); name != counted {
			if _, replacesFile := r.from(name); !replacesFile {
				count++
			}
			counted = name
		}
	}
	for i := range r.Tracked {
		t := &r.Tracked[i]
		for ; len(entries) > 0 && entries[0].file.Path < t.Path; entries = entries[1:] {
			untracked(entries[0])
		}
		var e *entry
		if len(entries) > 0 && entries[0].file.Path == t.Path {
			e, entries = entries[0], entries[1:]
		}
		if r.differs(t, e) {
			if _, staged := slices.BinarySearch(r.Staged, t.Path); !staged {
				count++
			}
		}
	}
	for _, e := range entries {
		untracked(e)
	}
	return count
}

// untrackedName is the highest folder above an untracked path that holds nothing tracked, or else the path.
func (r *checkout) untrackedName(path string) string {
	if r.prefix != "" && len(r.Tracked) == 0 {
		return "."
	}
	for i := range len(path) {
		if path[i] == '/' && !r.tracksAny(path[:i+1]) {
			return path[:i]
		}
	}
	return path
}
