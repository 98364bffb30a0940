package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// stamp identifies one state of a file. No command can set Changed, the inode's
// change time, so any write shows, whatever it does to the size and to Modified.
type stamp struct {
	Inode             uint64
	Size              int64
	Modified, Changed int64
	Mode              uint32
}

func lstat(file string) (stamp, error) { return lstatAt(unix.AT_FDCWD, file) }

func lstatAt(dir int, name string) (stamp, error) {
	var s unix.Stat_t
	if err := unix.Fstatat(dir, name, &s, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return stamp{}, &fs.PathError{Op: "lstat", Path: name, Err: err}
	}
	//nolint:unconvert // Mode is narrower on macOS
	return stamp{Inode: s.Ino, Size: s.Size, Modified: s.Mtim.Nano(), Changed: s.Ctim.Nano(), Mode: uint32(s.Mode)}, nil
}

func (s stamp) is(kind uint32) bool { return s.Mode&unix.S_IFMT == kind }
func (s stamp) perm() fs.FileMode   { return fs.FileMode(s.Mode).Perm() }

// model is what a path holds in a clean tree.
type model struct {
	Stamp    stamp  // of the original; gives the kind, the permissions and the time
	Source   string // the file to copy, or the target of a symlink
	Old, New string // text to replace in the copy. With no Source, New is the content
	Live     bool   // other programs may remove Source at any time. The path then links to where it was
}

// node is a path of a worktree. Its fields are exported for encoding/gob.
type node struct {
	Want     model
	Seen     stamp // the path's stamp when it last matched Want
	Children map[string]*node
}

func newDirNode() *node {
	return &node{Want: model{Stamp: stamp{Mode: unix.S_IFDIR | 0o755}}, Children: map[string]*node{}}
}

func newLinkNode(target string) *node {
	return &node{Want: model{Stamp: stamp{Mode: unix.S_IFLNK}, Source: target}}
}

func newTextNode(text string) *node {
	return &node{Want: model{Stamp: stamp{Mode: unix.S_IFREG | 0o644}, New: text}}
}

// scan describes the files at source, or returns nil for a socket, pipe or device.
func scan(source string) (*node, error) {
	s, err := lstat(source)
	if err != nil {
		return nil, err
	}
	n := &node{Want: model{Stamp: s, Source: source}}
	switch {
	case s.is(unix.S_IFREG):
		return n, nil
	case s.is(unix.S_IFLNK):
		n.Want.Source, err = os.Readlink(source)
		return n, err
	case !s.is(unix.S_IFDIR):
		return nil, nil
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return nil, err
	}
	n.Children = make(map[string]*node, len(entries))
	for _, entry := range entries {
		child, err := scan(source + "/" + entry.Name())
		if err != nil {
			return nil, err
		} else if child != nil {
			n.Children[entry.Name()] = child
		}
	}
	return n, nil
}

// walk visits n, which is at name, and everything below it.
func (n *node) walk(name string, visit func(name string, n *node)) {
	visit(name, n)
	for childName, child := range n.Children {
		child.walk(path.Join(name, childName), visit)
	}
}

// find returns the node at a path below n, or nil.
func (n *node) find(name string) *node {
	if name == "." {
		return n
	}
	if parent := n.find(path.Dir(name)); parent != nil {
		return parent.Children[path.Base(name)]
	}
	return nil
}

// graft puts added at a path below n, unless a file or symlink is on the way.
func (n *node) graft(name string, added *node) {
	dir := path.Dir(name)
	if n.find(dir) == nil {
		n.graft(dir, newDirNode())
	}
	if parent := n.find(dir); parent != nil && parent.Children != nil {
		parent.Children[path.Base(name)] = added
	}
}

// inherit takes over what an earlier run knew of the files that are wanted as before.
func (n *node) inherit(earlier *node) {
	if n.Children == nil && n.Want == earlier.Want {
		n.Seen = earlier.Seen
	}
	for name, child := range n.Children {
		if before := earlier.Children[name]; before != nil {
			child.inherit(before)
		}
	}
}

// restore makes the path name in dir match n, and reports whether it had to
// replace it. dirFD is dir, opened: a clean file costs one short lstat.
func (n *node) restore(dirFD int, dir, name string) (replaced bool, err error) {
	now, err := lstatAt(dirFD, name)
	unchanged := err == nil && now == n.Seen
	if unchanged && n.Children == nil {
		return false, nil
	}
	target := dir + "/" + name
	if replaced = n.Children == nil || !now.is(unix.S_IFDIR); replaced {
		if err == nil {
			if err := removeAll(target); err != nil {
				return false, err
			}
		}
		if err := n.Want.create(target); err != nil {
			return false, err
		}
	}
	if n.Children != nil {
		if same, err := n.restoreChildren(target, unchanged); err != nil || same {
			return false, err
		}
	}
	n.Seen, err = lstatAt(dirFD, name)
	return replaced, err
}

// restoreChildren reports whether the folder itself is still unchanged. One
// that is unchanged has gained no entry, so it need not be read.
func (n *node) restoreChildren(dir string, unchanged bool) (bool, error) {
	if !unchanged {
		if err := os.Chmod(dir, n.Want.Stamp.perm()|0o700); err != nil {
			return false, err
		}
		if err := removeEntries(dir, func(name string) bool { return n.Children[name] != nil }); err != nil {
			return false, err
		}
	}
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return false, &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	defer unix.Close(fd)
	for name, child := range n.Children {
		replaced, err := child.restore(fd, dir, name)
		if err != nil {
			return false, err
		}
		unchanged = unchanged && !replaced
	}
	return unchanged, nil
}

// create gives a file its original's time. Build outputs are put back along
// with their sources, so that the two agree exactly as they did before.
func (m model) create(target string) error {
	switch {
	case m.Stamp.is(unix.S_IFDIR):
		return os.Mkdir(target, 0o700)
	case m.Stamp.is(unix.S_IFLNK):
		return os.Symlink(m.Source, target)
	case m.Source == "":
		return os.WriteFile(target, []byte(m.New), m.Stamp.perm())
	}
	original, err := os.Open(m.Source)
	if m.Live && errors.Is(err, fs.ErrNotExist) {
		return os.Symlink(m.Source, target)
	} else if err != nil {
		return err
	}
	defer original.Close()
	var content io.Reader = original
	if m.Old != m.New {
		text, err := io.ReadAll(original)
		if err != nil {
			return err
		}
		content = bytes.NewReader(bytes.ReplaceAll(text, []byte(m.Old), []byte(m.New)))
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, m.Stamp.perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Chtimes(target, time.Time{}, time.Unix(0, m.Stamp.Modified))
}

// awaitClock returns once the file system's clock has moved on. Until it has,
// a write could leave a file's stamp as it was just recorded.
func awaitClock(dir string) error {
	var first int64
	for attempt := range 5000 {
		if err := os.Chmod(dir, 0o700); err != nil {
			return err
		}
		now, err := lstat(dir)
		if err != nil || attempt > 0 && now.Changed != first {
			return err
		}
		if first = now.Changed; attempt > 0 {
			time.Sleep(time.Millisecond)
		}
	}
	return fmt.Errorf("the file system of %s keeps no change times; choose another cache folder", filepath.Dir(dir))
}
