package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/cachedir"
	"github.com/patchwinnow/winnow/internal/sys/proc"
)

const (
	// largestCopied is the size above which a file of the user's is linked, and so can be replaced but not edited.
	largestCopied = 256 << 10
	// A private HOME copies settings down to this depth and up to this many paths, and links the rest.
	settingsDepth, settingsPaths = 3, 600
	// A folder with more entries than this holds data rather than settings.
	settingsPerFolder = 100
)

// privateHome is the shelter for a machine without overlays: a HOME of the lane's own, and a copy of each
// virtual environment in use. Landlock, where there is one, keeps writes from the originals.
type privateHome struct {
	replica
	*territory
	copied []string // the originals of the numbered copies
}

func (p *Pool) newPrivateHome() (shelter, error) {
	held, err := p.store.acquire("home")
	if err != nil {
		return nil, err
	}
	h := &privateHome{territory: p.territory}
	h.replica = replica{slot: held, root: held.path(treeName), plan: h.plan}
	for _, dir := range h.unshared(h.environments) {
		rel, inside := within(p.base.repo().Root, dir)
		inTree := inside && (p.layers != nil || covers(p.extras.carried, rel))
		if !inTree && p.base.signs[pythonSign] && isRegular(dir, "pyvenv.cfg") {
			h.copied = append(h.copied, dir)
		}
	}
	for _, n := range h.needs {
		h.copied = append(h.copied, h.unshared(n.copies)...)
	}
	return h, nil
}

func (h *privateHome) copyOf(i int) string {
	return filepath.Join(h.root, strconv.Itoa(i), filepath.Base(h.copied[i]))
}

func (h *privateHome) plan() (*node, error) {
	holder, realHome := newDirNode(), cachedir.Resolve(h.home)
	home := h.settings(realHome)
	holder.graft("home", home)
	link := func(original, target string) {
		if rel, inside := within(realHome, original); inside && rel != "." {
			for i := range rel { // each folder on the way must be a real one
				if n := home.find(filepath.Clean(rel[:i])); rel[i] == '/' && n != nil && n.Children == nil {
					expand(n, filepath.Join(realHome, rel[:i]), -1)
				}
			}
			home.graft(rel, newLinkNode(target))
		}
	}
	for i, original := range h.copied {
		copied, err := scan(original)
		if err != nil {
			return nil, err
		}
		copied.walk(".", func(name string, n *node) {
			if n.Want.Stamp.is(unix.S_IFLNK) && !filepath.IsAbs(n.Want.Source) && !filepath.IsLocal(filepath.Join(name, "..", n.Want.Source)) {
				n.Want.Source = filepath.Join(original, name)
			} else if n.Want.Stamp.is(unix.S_IFREG) && n.Want.Stamp.Size > largestCopied && filepath.Dir(name) != "bin" {
				*n = *newLinkNode(n.Want.Source)
			}
		})
		relocateEnvironment(copied, original, h.copyOf(i))
		holder.graft(strings.TrimPrefix(h.copyOf(i), h.root+"/"), copied)
		link(original, h.copyOf(i))
	}
	for _, path := range h.shared {
		link(path, path)
	}
	return holder, nil
}

// settings describes a HOME whose hidden folders are real down to a depth, so that tools can write in them.
func (h *privateHome) settings(realHome string) *node {
	home := newDirNode()
	if !filepath.IsAbs(realHome) || !expand(home, realHome, -1) {
		return home
	}
	var queue []string
	for name := range home.Children {
		if strings.HasPrefix(name, ".") {
			queue = append(queue, name)
		}
	}
	slices.Sort(queue)
	for room := settingsPaths; len(queue) > 0; queue = queue[1:] {
		name, n := queue[0], home.find(queue[0])
		original := cachedir.Resolve(filepath.Join(realHome, name)) // settings are often links into a repository
		s, err := lstat(original)
		switch {
		case err != nil || covers(h.shared, original) || original == filepath.Dir(filepath.Dir(h.slot.dir)):
		case s.is(unix.S_IFREG) && s.Size <= largestCopied && s.perm()&0o111 == 0 && s.perm()&0o044 != 0:
			n.Want = model{Stamp: s, Source: original, Live: true} // a program may look beside itself, and a key is not to be copied
		case s.is(unix.S_IFDIR) && strings.Count(name, "/") < settingsDepth && expand(n, original, max(0, min(room, settingsPerFolder))):
			room -= len(n.Children)
			for _, child := range slices.Sorted(maps.Keys(n.Children)) {
				queue = append(queue, name+"/"+child)
			}
		}
	}
	return home
}

// expand makes n a folder of links to what is in original, unless that is more than a limit which is not negative.
func expand(n *node, original string, limit int) bool {
	dir, err := os.Open(original)
	if err != nil {
		return false
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(limit + 1)
	if limit >= 0 && len(names) > limit {
		return false
	}
	*n = *newDirNode()
	for _, name := range names {
		n.Children[name] = newLinkNode(filepath.Join(original, name))
	}
	return true
}

func (h *privateHome) adapt(c *proc.Command, temp string) []string {
	home, script := filepath.Join(h.root, "home"), &c.Args[len(c.Args)-1]
	if shell.Quote(h.root) == h.root { // a path can go into any kind of quoting only if it needs none
		*script = h.moved(*script)
	}
	for i, entry := range c.Env {
		name, value, _ := strings.Cut(entry, "=")
		rel, inside := within(h.home, value)
		if inside && (name == "HOME" || strings.HasPrefix(name, "XDG_")) && !covers(h.shared, cachedir.Resolve(value)) {
			value = filepath.Join(home, rel)
		}
		c.Env[i] = name + "=" + h.moved(value)
	}
	for _, n := range h.needs {
		if n.variables != nil {
			c.Env = setVariables(c.Env, n.variables(home, temp)...)
		}
	}
	return append(h.unguarded(), h.root)
}

// moved turns the paths into a copied folder into paths into its copy.
func (h *privateHome) moved(text string) string {
	return absolutePath().ReplaceAllStringFunc(text, func(path string) string {
		for i, original := range h.copied {
			for dir := path; dir != "/"; dir = filepath.Dir(dir) {
				if cachedir.Resolve(dir) == original {
					return h.copyOf(i) + strings.TrimPrefix(path, dir)
				}
			}
		}
		return path
	})
}

// unguarded leaves out a temporary folder that holds something of the user's: Landlock cannot open just a part of it.
func (h *privateHome) unguarded() []string {
	return slices.DeleteFunc(slices.Clone(h.temporary), func(dir string) bool {
		return slices.ContainsFunc(h.guarded, func(guarded string) bool { return covers([]string{dir}, guarded) })
	})
}

// close keeps the environments for the next run, and no copy of the user's settings.
func (h *privateHome) close() error {
	if h.holder != nil {
		delete(h.holder.Children, "home")
		h.holder.Seen = stamp{}
	}
	return h.replica.close()
}
