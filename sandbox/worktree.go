package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/patchwinnow/winnow/internal/sys/cachedir"
)

// worktree is a git worktree of a repository that is the lane's alone: linked worktrees share refs and
// configuration. The folder around the two is reset with them, so that a command's "../x" is cleaned up too.
type worktree struct {
	replica
	base   *base
	extras extras
}

func (p *Pool) newWorktreeLane() (*lane, error) {
	held, err := p.store.acquire("tree")
	if err != nil {
		return nil, err
	}
	// The root has the checkout's name, which some projects' tests rely on.
	name := strings.TrimPrefix(filepath.Base(p.base.repo().Root), "/")
	w := &worktree{base: p.base, extras: p.extras}
	w.replica = replica{slot: held, root: filepath.Join(held.path(treeName), name), plan: w.plan}
	temp := filepath.Join(p.store.tempRoot, held.tempName())
	l := &lane{pool: p, files: w, root: w.root, dir: held.path(runName), temp: temp, tmpdir: temp, own: held.path(treeName)}
	if err = emptyDir(temp); err == nil {
		l.redirect, err = p.newRedirect(l)
	}
	if err != nil {
		return nil, errors.Join(err, held.release())
	}
	if l.supervisor, err = p.startSupervisor(p.covered, held); err != nil {
		if p.options.IsolateNet {
			err = fmt.Errorf("cannot isolate the network: %w", err)
		}
		return nil, errors.Join(err, held.release())
	}
	return l, nil
}

// plan describes the clean tree: the base and the carried paths.
func (w *worktree) plan() (*node, error) {
	root, err := scan(w.base.dir)
	if err != nil {
		return nil, err
	}
	for _, name := range w.extras.carried {
		carried, err := scan(filepath.Join(w.base.repo().Root, name))
		if err != nil {
			return nil, fmt.Errorf("cannot carry %s: %w", name, err)
		} else if carried != nil {
			root.graft(name, carried)
		}
	}
	root.walk(".", w.relocate)
	holder := newDirNode()
	holder.graft(filepath.Base(w.root), root)
	w.link(holder, root)
	return holder, nil
}

// link moves the clone's git folder out of the tree, and lays out what `git worktree add` would; see
// gitrepository-layout(5). As plain files, all of it is reset along with the tree.
func (w *worktree) link(holder, root *node) {
	name := "." + filepath.Base(w.root) + ".git"
	const own = "worktrees/tree"
	repository := root.Children[".git"]
	config := &repository.Children["config"].Want
	config.Old, config.New = "bare = false", "bare = true"
	head := *repository.Children["HEAD"]
	repository.graft(own+"/HEAD", &head)
	repository.graft(own+"/index", repository.Children["index"])
	repository.graft(own+"/commondir", newTextNode("../..\n"))
	repository.graft(own+"/gitdir", newTextNode(w.root+"/.git\n"))
	delete(repository.Children, "index")
	holder.graft(name, repository)
	root.graft(".git", newTextNode("gitdir: "+filepath.Join(filepath.Dir(w.root), name, own)+"\n"))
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
	if n.Children != nil {
		relocateEnvironment(n, filepath.Join(checkout, name), filepath.Join(w.root, name))
	}
}

// relocateEnvironment makes the scripts of a copied virtual environment name the copy.
func relocateEnvironment(n *node, from, to string) {
	if bin := n.Children["bin"]; bin != nil && n.Children["pyvenv.cfg"] != nil {
		for _, script := range bin.Children {
			if script.Want.Stamp.is(unix.S_IFREG) && isSmallText(script.Want) {
				script.Want.Old, script.Want.New = from, to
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
