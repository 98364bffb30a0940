package sandbox

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/patchwinnow/winnow/internal/cachedir"
	"github.com/patchwinnow/winnow/internal/proc"
)

// worktree is a copy of the base, its git folder included, that is reset by
// copying back the files whose stamps have changed.
type worktree struct {
	slot   *slot
	root   string
	base   *base
	extras extras
	// holder is the folder around the root, so that a command's "../x" is cleaned up too.
	holder *node
}

func (p *Pool) newWorktreeLane() (*lane, error) {
	held, err := p.store.acquire("tree")
	if err != nil {
		return nil, err
	}
	// The root has the checkout's name, which some projects' tests rely on.
	name := strings.TrimPrefix(filepath.Base(p.base.repo().Root), "/")
	w := &worktree{slot: held, root: filepath.Join(held.path(treeName), name), base: p.base, extras: p.extras}
	temp := filepath.Join(p.store.tempRoot, held.tempName())
	l := &lane{files: w, root: w.root, dir: held.path(runName), temp: temp, tmpdir: temp}
	if err = emptyDir(temp); err == nil && !p.base.repo().Bare {
		l.redirect, err = p.newRedirect(l)
	}
	if err != nil {
		return nil, errors.Join(err, held.release())
	}
	if l.supervisor, err = proc.Start(proc.Options{IsolateNet: p.options.IsolateNet, Hold: held.lock}); err != nil {
		if p.options.IsolateNet {
			err = fmt.Errorf("cannot isolate the network: %w", err)
		}
		return nil, errors.Join(err, held.release())
	}
	return l, nil
}

// clean is the node of the tree's root.
func (w *worktree) clean() *node { return w.holder.Children[filepath.Base(w.root)] }

// plan describes the clean tree: the base and the carried paths.
func (w *worktree) plan() error {
	root, err := scan(w.base.dir)
	if err != nil {
		return err
	}
	for _, name := range w.extras.carried {
		carried, err := scan(filepath.Join(w.base.repo().Root, name))
		if err != nil {
			return fmt.Errorf("cannot carry %s: %w", name, err)
		} else if carried != nil {
			root.graft(name, carried)
		}
	}
	root.walk(".", w.relocate)
	w.holder = newDirNode()
	w.holder.graft(filepath.Base(w.root), root)

	var earlier node
	if record, err := os.ReadFile(w.slot.path(recordName)); err == nil && gob.NewDecoder(bytes.NewReader(record)).Decode(&earlier) == nil {
		w.holder.inherit(&earlier)
	}
	return nil
}

// relocate keeps symlinks and virtual environments from leading back to the checkout.
func (w *worktree) relocate(name string, n *node) {
	checkout := w.base.repo().Root
	if n.Want.Stamp.is(unix.S_IFLNK) {
		target := n.Want.Source
		if !filepath.IsAbs(target) {
			if filepath.IsLocal(filepath.Join(path.Dir(name), target)) || !covers(w.extras.carried, name) {
				return
			}
			target = filepath.Join(checkout, path.Dir(name), target)
		}
		n.Want.Source = target
		for _, form := range []string{cachedir.Resolve(target), target} {
			if rel, inside := within(checkout, form); inside {
				n.Want.Source = filepath.Join(w.root, rel)
			}
		}
	}
	if bin := n.Children["bin"]; bin != nil && n.Children["pyvenv.cfg"] != nil {
		for _, script := range bin.Children {
			if script.Want.Stamp.is(unix.S_IFREG) && isSmallText(script.Want) {
				script.Want.Old, script.Want.New = filepath.Join(checkout, name), filepath.Join(w.root, name)
			}
		}
	}
}

func isSmallText(m model) bool {
	if m.Stamp.Size > 64<<10 {
		return false
	}
	content, err := os.ReadFile(m.Source)
	return err == nil && bytes.IndexByte(content, 0) < 0
}

func (w *worktree) reset() error {
	if w.holder == nil {
		if err := w.plan(); err != nil {
			return err
		}
	}
	fd, err := unix.Open(w.slot.dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return &os.PathError{Op: "open", Path: w.slot.dir, Err: err}
	}
	defer unix.Close(fd)
	if _, err := w.holder.restore(fd, w.slot.dir, treeName); err != nil {
		return err
	}
	return awaitClock(w.slot.path(runName))
}

func (*worktree) retire() error { return nil }

func (w *worktree) written() (string, []string, error) {
	paths, err := regularFiles(w.root)
	return w.root, slices.DeleteFunc(paths, func(name string) bool {
		now, err := lstat(filepath.Join(w.root, name))
		before := w.clean().find(name)
		return err != nil || before != nil && before.Seen == now
	}), err
}

func (w *worktree) keepAll() error {
	present, err := scan(w.root)
	if err != nil {
		return err
	}
	saved := 0
	present.walk(".", func(name string, n *node) {
		n.Seen = n.Want.Stamp
		if before := w.clean().find(name); before != nil && before.Seen == n.Seen {
			n.Want = before.Want
		} else if n.Seen.is(unix.S_IFREG) && err == nil {
			saved++
			copied := filepath.Join(w.slot.path(runName), "saved-"+strconv.Itoa(saved))
			err, n.Want.Source = n.Want.create(copied), copied
		}
	})
	if err == nil {
		w.holder.graft(filepath.Base(w.root), present)
	}
	return err
}

func (w *worktree) addCaches(dir, origin string) error {
	// Bytecode names its source file, and pytest trusts that name. It can be
	// replaced only by one of the same length.
	if len(origin) != len(w.root) {
		return nil
	}
	caches, err := scan(dir)
	if err != nil {
		return err
	}
	caches.walk(".", func(name string, n *node) {
		if n.Children == nil {
			n.Want.Old, n.Want.New = origin, w.root
			w.clean().graft(name, n)
		}
	})
	return nil
}

// close leaves a clean tree, and a record that spares the next run copying it
// again. Failing to do so costs that run time and nothing else.
func (w *worktree) close() error {
	var record bytes.Buffer
	if w.holder == nil || w.reset() != nil || gob.NewEncoder(&record).Encode(w.holder) != nil ||
		os.WriteFile(w.slot.path(recordName), record.Bytes(), 0o600) != nil {
		_, err := w.slot.remove()
		return errors.Join(err, w.slot.lock.Close())
	}
	return w.slot.release()
}
