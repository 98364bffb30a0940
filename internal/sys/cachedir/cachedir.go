// Package cachedir finds the folder that holds winnow's sandboxes and indexes.
package cachedir

import (
	"cmp"
	"os"
	"path/filepath"
)

// Find returns the cache folder, or "" if there is none, and whether the user chose it.
func Find(given string) (dir string, chosen bool) {
	dir = cmp.Or(given, os.Getenv("WINNOW_CACHE_DIR"))
	if chosen = dir != ""; !chosen {
		home, err := os.UserCacheDir()
		if err != nil {
			return "", false
		}
		dir = filepath.Join(home, "winnow")
	}
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = Resolve(absolute)
	}
	return dir, chosen
}

// Resolve follows the symlinks in as much of an absolute path as exists.
func Resolve(target string) string {
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		return resolved
	}
	if parent := filepath.Dir(target); parent != target {
		return filepath.Join(Resolve(parent), filepath.Base(target))
	}
	return target
}
