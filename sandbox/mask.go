package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
	"syscall"
)

// mask is the overlay layer that hides all of the checkout but some paths. It
// lies under the base, so it can hide a tracked folder whole, with a single
// whiteout, and with it whatever the user does in there during the run.
type mask struct {
	dir, checkout string

	mu sync.Mutex
	// handled holds, for each folder on the way to a shown path, the names that
	// are shown, lead there or are hidden already.
	handled map[string]map[string]bool
}

func newMask(dir, checkout string, shown []string) (*mask, error) {
	m := &mask{dir: dir, checkout: checkout, handled: map[string]map[string]bool{".": {}}}
	for _, name := range shown {
		if err := checkSameDevice(checkout, name); err != nil {
			return nil, err
		}
		for ; name != "."; name = path.Dir(name) {
			parent := path.Dir(name)
			if m.handled[parent] == nil {
				m.handled[parent] = map[string]bool{}
			}
			m.handled[parent][path.Base(name)] = true
		}
	}
	for folder := range m.handled {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o755); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// checkSameDevice refuses a mounted folder, which an overlay would show as empty.
func checkSameDevice(checkout, name string) error {
	var root, inner syscall.Stat_t
	if syscall.Stat(checkout, &root) == nil && syscall.Lstat(filepath.Join(checkout, name), &inner) == nil &&
		inner.Mode&syscall.S_IFMT == syscall.S_IFDIR && inner.Dev != root.Dev {
		return fmt.Errorf("%s is on another file system than the checkout", name)
	}
	return nil
}

// refresh hides what has appeared in the checkout since the last call.
func (m *mask) refresh() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for folder, handled := range m.handled {
		entries, err := os.ReadDir(filepath.Join(m.checkout, folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			if handled[entry.Name()] {
				continue
			}
			whiteout := filepath.Join(m.dir, folder, entry.Name())
			if err := syscall.Mknod(whiteout, syscall.S_IFCHR, 0); err != nil {
				return &fs.PathError{Op: "mknod", Path: whiteout, Err: err}
			}
			handled[entry.Name()] = true
		}
	}
	return nil
}
