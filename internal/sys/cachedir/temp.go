package cachedir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
)

// Temp makes the first of TempRoots that is outside the repository. It stands in for a cache folder that cannot be used.
func Temp(outside func(dir string) bool) (string, error) {
	err := errors.New("every temporary folder is inside the repository")
	for _, dir := range TempRoots() {
		if outside(dir) {
			if err = MakePrivate(dir); err == nil {
				return dir, nil
			}
		}
	}
	return "", fmt.Errorf("cannot make a temporary folder: %w", err)
}

// TempRoots lists this user's possible temporary folders, the best first.
func TempRoots() []string {
	const longestUsable = 24
	parents := []string{"/tmp", "/var/tmp"}
	if own := os.TempDir(); filepath.IsAbs(own) && len(own) <= longestUsable {
		parents = slices.Insert(parents, 0, own)
	} else if filepath.IsAbs(own) {
		parents = append(parents, own)
	}
	for i, parent := range parents {
		parents[i] = filepath.Join(Resolve(parent), "winnow-"+strconv.Itoa(os.Geteuid()))
	}
	return parents
}

// MakePrivate makes a folder for this user alone, unless they have it already.
func MakePrivate(dir string) error {
	if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
		return err
	}
	if !IsOwn(dir) {
		return fmt.Errorf("%s is not this user's folder", dir)
	}
	return nil
}

// IsOwn reports whether dir is a folder of this user, and no link.
func IsOwn(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}
