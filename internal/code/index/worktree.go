package index

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/config"
	"github.com/patchwinnow/winnow/internal/code/index/ignore"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/internal/sys/paths"
)

// WorkTree is the files on disk, for a reader that cannot wait for a scan. No link leads out of it, and reading
// what a scan would ignore gives candidates.ErrIgnored. Such a file still exists, so that no patch is written over it.
// It asks git at most once, so it serves one request.
type WorkTree struct {
	ctx      context.Context
	root     string
	jail     *os.Root
	rules    func() (*checkout, *ignore.Rules)
	checkout func() *checkout
}

// OpenWorkTree starts no process yet. The caller closes the result.
func OpenWorkTree(ctx context.Context, dir string) (*WorkTree, error) {
	root, err := paths.Real(dir)
	if err != nil {
		return nil, err
	}
	t := &WorkTree{ctx: ctx, root: root}
	t.checkout = sync.OnceValue(func() *checkout {
		r, _ := readCheckout(ctx, root) // it fails only when ctx ends, which Ignores looks at
		return r
	})
	t.rules = sync.OnceValues(func() (*checkout, *ignore.Rules) {
		// A hook waits for this. Most paths match no rule, and then an ordinary clone costs one call of git.
		if dir := filepath.Join(root, ".git"); sourceStamp(filepath.Join(dir, "HEAD")) != (stamp{}) {
			repo := git.Repo{Root: root, GitDir: dir, CommonDir: dir}
			if settings, err := repo.Settings(ctx); err == nil {
				return (&checkout{Checkout: *settings, top: root}).rules()
			}
		}
		return t.checkout().rules()
	})
	t.jail, err = os.OpenRoot(root)
	return t, err
}

// Close releases the root.
func (t *WorkTree) Close() error { return t.jail.Close() }

// Stat implements fs.StatFS.
func (t *WorkTree) Stat(name string) (fs.FileInfo, error) { return fs.Stat(t.jail.FS(), name) }

// Lstat implements fs.ReadLinkFS.
func (t *WorkTree) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(t.jail.FS(), name) }

// Open judges the file that name leads to.
func (t *WorkTree) Open(name string) (fs.File, error) {
	info, err := t.Stat(name)
	if err == nil && !info.IsDir() {
		err = t.permit(name, "")
	}
	if err != nil {
		return nil, err
	}
	return t.jail.FS().Open(name)
}

// ReadLink judges the link itself, whose target is its text.
func (t *WorkTree) ReadLink(name string) (string, error) {
	if err := t.permit(filepath.Split(name)); err != nil {
		return "", err
	}
	return fs.ReadLink(t.jail.FS(), name)
}

// permit follows the links in the first part of a path only.
func (t *WorkTree) permit(followed, rest string) error {
	path, err := filepath.EvalSymlinks(t.root + "/" + followed)
	if err == nil {
		path, err = filepath.Rel(t.root, filepath.Join(path, rest))
	}
	if err == nil && t.Ignores(path) {
		return candidates.ErrIgnored
	}
	return err
}

// Ignores judges a file, which need not exist, by a clean path without links.
func (t *WorkTree) Ignores(name string) bool {
	r, rules := t.rules()
	path := ""
	for part := range strings.SplitAfterSeq(name, "/") {
		base, isFolder := strings.CutSuffix(part, "/")
		if rules != nil {
			rules = rules.With(r.prefix+path, readIgnoreFile(t.jail, path+".gitignore"))
			if rules.Ignores(r.prefix+path+base, isFolder) {
				rules = nil
			}
		}
		path += part
		if strings.EqualFold(base, ".git") || rules == nil && !t.checkout().tracksAny(path) {
			return true
		}
		if isFolder && hasGit(filepath.Join(t.root, path)) {
			if outer := t.checkout(); outer.submodules()[path] || !outer.tracksAny(path) {
				return ignoredIn(t.ctx, filepath.Join(t.root, path), name[len(path):])
			}
		}
	}
	return t.ctx.Err() != nil // git may not have been heard
}

func hasGit(dir string) bool { return sourceStamp(filepath.Join(dir, ".git")) != stamp{} }

func ignoredIn(ctx context.Context, root, name string) bool {
	t, err := OpenWorkTree(ctx, root)
	if err != nil {
		return true
	}
	defer t.Close()
	return t.Ignores(name)
}

// Ignored reports whether a path leads to a file that the repository around that file ignores.
func Ignored(ctx context.Context, path string) bool {
	path, err := paths.Real(path)
	if err != nil {
		return false
	}
	root := git.RootOf(filepath.Dir(path))
	return root != "" && ignoredIn(ctx, root, strings.TrimPrefix(path[len(root):], "/"))
}

// CheckSettings refuses a file of settings that is a link to an ignored file, which its errors would quote.
// The settings themselves may be ignored: people keep their own out of a shared repository.
func CheckSettings(path string) error {
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 && Ignored(context.Background(), path) {
		return &fs.PathError{Op: "follow", Path: filepath.Base(path), Err: candidates.ErrIgnored}
	}
	return nil
}

// Settings reads those in the root, and follows no link out of it or to an ignored file.
func Settings(root string) (config.Config, []string) { return config.Load(root, CheckSettings) }
