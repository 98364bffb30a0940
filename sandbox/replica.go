package sandbox

import (
	"bytes"
	"encoding/gob"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/patchwinnow/winnow/internal/sys/proc"
)

// replica is the files of a slot, which are reset by copying back those whose stamps have changed.
type replica struct {
	slot   *slot
	root   string // the slot's folder of files, or one in it
	plan   func() (holder *node, err error)
	holder *node // the slot's folder of files, when clean
}

// clean is the node of the root.
func (r *replica) clean() *node {
	rel, _ := within(r.slot.path(treeName), r.root)
	return r.holder.find(rel)
}

// load plans the files on first use, and takes over what the last run knew of them.
func (r *replica) load() (err error) {
	if r.holder != nil {
		return nil
	}
	if r.holder, err = r.plan(); err != nil {
		return err
	}
	var earlier node
	record, _ := os.ReadFile(r.slot.path(recordName))
	if gob.NewDecoder(bytes.NewReader(record)).Decode(&earlier) == nil {
		r.holder.inherit(&earlier)
	}
	return nil
}

func (r *replica) reset(string) ([]proc.Mount, error) {
	if err := r.load(); err != nil {
		return nil, err
	}
	fd, err := unix.Open(r.slot.dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: r.slot.dir, Err: err}
	}
	defer unix.Close(fd)
	if _, err := r.holder.restore(fd, r.slot.dir, treeName); err != nil {
		return nil, err
	}
	return nil, awaitClock(r.slot.path(runName))
}

func (r *replica) written() (string, []string, error) {
	paths, err := regularFiles(r.root)
	clean := r.clean()
	return r.root, slices.DeleteFunc(paths, func(name string) bool {
		now, err := lstat(filepath.Join(r.root, name))
		before := clean.find(name)
		return err != nil || before != nil && before.Seen == now
	}), err
}

func (r *replica) keepAll() error {
	present, err := scan(r.slot.path(treeName))
	if err != nil {
		return err
	}
	saved := 0
	present.walk(".", func(name string, n *node) {
		n.Seen = n.Want.Stamp
		if before := r.holder.find(name); before != nil && before.Seen == n.Seen {
			n.Want = before.Want
		} else if n.Seen.is(unix.S_IFREG) && err == nil {
			saved++
			copied := filepath.Join(r.slot.path(runName), "saved-"+strconv.Itoa(saved))
			err, n.Want.Source = n.Want.create(copied), copied
		}
	})
	if err == nil {
		r.holder = present
	}
	return err
}

func (r *replica) addCaches(dir, origin string) error {
	// Bytecode names its source file, and pytest trusts that name. It can be
	// replaced only by one of the same length.
	if len(origin) != len(r.root) {
		return nil
	}
	caches, err := scan(dir)
	if err := errors.Join(err, r.load()); err != nil {
		return err
	}
	clean := r.clean()
	caches.walk(".", func(name string, n *node) {
		if n.Children == nil {
			n.Want.Old, n.Want.New = origin, r.root
			clean.graft(name, n)
		}
	})
	return nil
}

// close leaves clean files, and a record that spares the next run copying them
// again. Failing to do so costs that run time and nothing else.
func (r *replica) close() error {
	if r.holder == nil {
		return r.slot.release()
	}
	var record bytes.Buffer
	if _, err := r.reset(""); err != nil || gob.NewEncoder(&record).Encode(r.holder) != nil ||
		os.WriteFile(r.slot.path(recordName), record.Bytes(), 0o600) != nil {
		_, err := r.slot.remove()
		return errors.Join(err, r.slot.lock.Close())
	}
	return r.slot.release()
}
