package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/patchwinnow/winnow/internal/sys/cachedir"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// The cache folder holds sandboxes/REPOSITORY/KIND-NUMBER, each a slot with these entries.
const (
	lockName   = "lock"   // locked by the run that uses the slot; its time is the last use
	ownerName  = "owner"  // a symlink to the checkout
	runName    = "run"    // exists only during a run, so an unlocked one is a dead run's
	treeName   = "tree"   // the files that outlast the run
	recordName = "record" // what is known about them
)

// idleLimit is how long an unused slot is kept.
const idleLimit = 14 * 24 * time.Hour

// store is one repository's part of the cache folder.
type store struct {
	dir      string
	tempRoot string // short, because the path of a unix socket has only about 100 bytes
	checkout string
}

func openStore(cacheDir string, repo *git.Repo) (store, error) {
	s := store{checkout: repo.Root}
	outside := func(dir string) bool {
		_, inCheckout := within(repo.Root, dir)
		_, inGit := within(repo.CommonDir, dir)
		return !inCheckout && !inGit
	}
	var err error
	if s.tempRoot, err = cachedir.Temp(outside); err != nil {
		return store{}, err
	}

	cache, chosen := cachedir.Find(cacheDir)
	root := filepath.Join(cache, "sandboxes")
	if cache == "" || !outside(root) {
		root = standIn(s.tempRoot, cache)
	} else if err := os.MkdirAll(root, 0o700); err != nil {
		if chosen {
			return store{}, fmt.Errorf("cannot use the cache folder: %w", err)
		}
		root = standIn(s.tempRoot, cache)
	}
	s.dir = filepath.Join(root, shortHash(repo.Root))
	s.tidy()
	return s, nil
}

// tidy comes both before and after a run, since a killed run's slot stays locked until its last process is gone.
func (s store) tidy() {
	_, _ = sweep(filepath.Dir(s.dir), false) // another run's leavings must not stop this one
}

// standIn is where sandboxes go when the cache folder cannot hold them.
func standIn(tempRoot, cache string) string {
	return filepath.Join(tempRoot, "cache-"+shortHash(cache))
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:5])
}

// slot is a folder that one run at a time holds.
type slot struct {
	dir  string
	lock *os.File // not a flock.Flock, which hides the descriptor that the supervisor must inherit
}

func (s *slot) path(name string) string { return filepath.Join(s.dir, name) }

// tempName names the slot's folder in a temporary root. It is the same in every
// run, because the value of TMPDIR is part of the key of go's test cache.
func (s *slot) tempName() string { return shortHash(s.dir) }

// acquire takes the first free slot of a kind, so that paths repeat between runs.
func (s store) acquire(kind string) (*slot, error) {
	for number := 0; ; number++ {
		dir := filepath.Join(s.dir, fmt.Sprintf("%s-%03d", kind, number))
		if err := os.MkdirAll(dir, 0o700); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("cannot use the cache folder: %w", err)
		}
		held, err := lockSlot(dir)
		if err != nil {
			return nil, err
		} else if held == nil {
			continue
		}
		if err := os.Symlink(s.checkout, held.path(ownerName)); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, errors.Join(err, held.release())
		}
		if err := errors.Join(emptyDir(held.path(runName)), touch(held.path(lockName))); err != nil {
			return nil, errors.Join(err, held.release())
		}
		return held, nil
	}
}

// lockSlot returns nil if another holds the slot or has just removed it.
func lockSlot(dir string) (*slot, error) {
	s := &slot{dir: dir}
	var err error
	if s.lock, err = os.OpenFile(s.path(lockName), os.O_RDWR|os.O_CREATE, 0o600); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(s.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, s.lock.Close()
	} else if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot lock %s: %w", dir, err), s.lock.Close())
	}
	locked, _ := s.lock.Stat()
	if present, _ := os.Stat(s.path(lockName)); !os.SameFile(locked, present) {
		return nil, s.lock.Close()
	}
	return s, nil
}

// tempDirs lists the slot's folders outside the cache.
func (s *slot) tempDirs() (dirs []string) {
	for _, root := range slices.Compact(cachedir.TempRoots()) {
		if cachedir.IsOwn(root) {
			dirs = append(dirs, filepath.Join(root, s.tempName()))
		}
	}
	return dirs
}

func (s *slot) release() (err error) {
	for _, dir := range append(s.tempDirs(), s.path(runName)) {
		err = errors.Join(err, removeAll(dir))
	}
	// Closing alone would leave the lock to any child that is between fork and exec.
	return errors.Join(err, syscall.Flock(int(s.lock.Fd()), syscall.LOCK_UN), s.lock.Close())
}

// Reclaim removes the space of dead runs, and idle trees that have long been
// unused or whose checkout is gone; with all, every idle tree. It never touches
// a live run's. cacheDir means what it does in Options.
func Reclaim(cacheDir string, all bool) (freedBytes int64, err error) {
	cache, _ := cachedir.Find(cacheDir)
	var roots []string
	if cache != "" {
		roots = append(roots, filepath.Join(cache, "sandboxes"))
	}
	for _, temp := range cachedir.TempRoots() {
		if cachedir.IsOwn(temp) {
			roots = append(roots, standIn(temp, cache))
		}
	}
	for _, root := range roots {
		freed, sweepErr := sweep(root, all)
		freedBytes, err = freedBytes+freed, errors.Join(err, sweepErr)
	}
	return freedBytes, err
}

func sweep(root string, all bool) (freed int64, err error) {
	// The pattern keeps to what acquire makes, whatever else the folder holds.
	names, err := fs.Glob(os.DirFS(root), "??????????/????-[0-9][0-9][0-9]*")
	for _, name := range names {
		dir := filepath.Join(root, name)
		if !isRealDir(root, name) || !all && !mayBeWaste(dir) {
			continue
		}
		held, lockErr := lockSlot(dir)
		if err = errors.Join(err, lockErr); held == nil {
			continue
		}
		if all || mayBeWaste(dir) {
			size, removeErr := held.remove()
			freed, err = freed+size, errors.Join(err, removeErr)
		}
		err = errors.Join(err, held.lock.Close())
	}
	_ = os.Remove(root) // only if it is empty
	return freed, err
}

// mayBeWaste reports whether a slot is of no use, provided that nobody holds it.
func mayBeWaste(dir string) bool {
	_, runErr := os.Lstat(filepath.Join(dir, runName))
	_, ownerErr := os.Stat(filepath.Join(dir, ownerName))
	lock, lockErr := os.Stat(filepath.Join(dir, lockName))
	return runErr == nil || ownerErr != nil || lockErr != nil || time.Since(lock.ModTime()) > idleLimit
}

func (s *slot) remove() (freed int64, err error) {
	// The record goes first and the lock last, so that an interrupted removal is harmless.
	parts := append(s.tempDirs(), s.path(recordName), s.path(treeName), s.path(runName), s.path(ownerName), s.path(lockName))
	for _, part := range parts {
		size := diskUsage(part)
		if err := removeAll(part); err != nil {
			return freed, err
		}
		freed += size
	}
	// These fail, as they should, if another run has come in meanwhile.
	_ = os.Remove(s.dir)
	_ = os.Remove(filepath.Dir(s.dir))
	return freed, nil
}

func diskUsage(target string) (size int64) {
	_ = filepath.Walk(target, func(_ string, info fs.FileInfo, _ error) error {
		if info != nil {
			size += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
		return nil
	})
	return size
}
