package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// File is a change to one path of a tree.
type File struct {
	// Path is relative to the root, with forward slashes.
	Path string
	// Content is as git stores it: .gitattributes apply. For a symlink it is the target.
	Content []byte
	// Mode is 0644, 0755 or fs.ModeSymlink.
	Mode   fs.FileMode
	Remove bool
}

// ErrBadPath marks an error of Lend that one of its files caused. The pool is still sound.
var ErrBadPath = errors.New("the path cannot be written")

func checkPaths(files []File) error {
	for _, f := range files {
		parts := strings.Split(f.Path, "/")
		unsafe := slices.ContainsFunc(parts, func(part string) bool {
			return part == "" || part == "." || part == ".." || strings.EqualFold(part, ".git")
		})
		if unsafe || strings.ContainsRune(f.Path, 0) {
			return fmt.Errorf("%w: %q", ErrBadPath, f.Path)
		}
	}
	return nil
}

// applyFiles removes before it writes, so that a file and a folder can swap places.
func applyFiles(root string, files []File) error {
	for _, removing := range []bool{true, false} {
		for _, f := range files {
			if f.Remove != removing {
				continue
			}
			apply := writeFile
			if f.Remove {
				apply = removeFile
			}
			err := apply(root, f)
			if errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.EILSEQ) {
				return fmt.Errorf("%w: %q: %w", ErrBadPath, f.Path, errors.Unwrap(err))
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func writeFile(root string, f File) error {
	if err := makeDirs(root, path.Dir(f.Path)); err != nil {
		return err
	}
	if err := clearPath(root, f.Path); err != nil {
		return err
	}
	target := filepath.Join(root, f.Path)
	if f.Mode&fs.ModeSymlink != 0 {
		if len(f.Content) == 0 || slices.Contains(f.Content, 0) {
			return fmt.Errorf("%w: %q is a symlink to no valid path", ErrBadPath, f.Path)
		}
		return os.Symlink(string(f.Content), target)
	}
	mode := fs.FileMode(0o644)
	if f.Mode&0o100 != 0 {
		mode = 0o755
	}
	if err := os.WriteFile(target, f.Content, mode); err != nil {
		return err
	}
	return touch(target)
}

// touch uses the precise clock. The file system's own is coarse enough for two
// versions of a file, or a file and its build output, to get the same time.
func touch(file string) error { return os.Chtimes(file, time.Time{}, time.Now()) }

func touchFiles(root string, paths []string) error {
	for _, name := range paths {
		if isRegular(root, name) {
			if err := touch(filepath.Join(root, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// removeFile also removes the folders that it empties, as git does: Python
// would import one as a package.
func removeFile(root string, f File) error {
	if !isRealDir(root, path.Dir(f.Path)) {
		return nil
	}
	if err := clearPath(root, f.Path); err != nil {
		return err
	}
	for dir := path.Dir(f.Path); dir != "."; dir = path.Dir(dir) {
		entries, err := os.ReadDir(filepath.Join(root, dir))
		if err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != pycache }) {
			return err
		}
		if err := removeAll(filepath.Join(root, dir)); err != nil {
			return err
		}
	}
	return nil
}

// clearPath removes a path and its bytecode, which Python would still trust
// after an edit of the same size within the same second.
func clearPath(root, name string) error {
	cache := path.Join(path.Dir(name), pycache)
	if path.Ext(name) == ".py" && isRealDir(root, cache) {
		entries, err := os.ReadDir(filepath.Join(root, cache))
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), strings.TrimSuffix(path.Base(name), "py")) {
				if err := removeAll(filepath.Join(root, cache, entry.Name())); err != nil {
					return err
				}
			}
		}
	}
	return removeAll(filepath.Join(root, name))
}

// isRealDir reports whether dir is a folder below root with no symlink on the way.
func isRealDir(root, dir string) bool {
	if dir == "." {
		return true
	}
	info, err := os.Lstat(filepath.Join(root, dir))
	return err == nil && info.IsDir() && isRealDir(root, path.Dir(dir))
}

// isRegular is isRealDir for a regular file.
func isRegular(root, name string) bool {
	info, err := os.Lstat(filepath.Join(root, name))
	return err == nil && info.Mode().IsRegular() && isRealDir(root, path.Dir(name))
}

// makeDirs makes dir a real folder below root, replacing any file or symlink on the way.
func makeDirs(root, dir string) error {
	if dir == "." {
		return nil
	}
	if err := makeDirs(root, path.Dir(dir)); err != nil {
		return err
	}
	target := filepath.Join(root, dir)
	if info, err := os.Lstat(target); err == nil && info.IsDir() {
		return nil
	}
	if err := removeAll(target); err != nil {
		return err
	}
	return os.Mkdir(target, 0o755)
}

// removeAll is os.RemoveAll that gets past folders without permissions.
func removeAll(target string) error {
	if os.RemoveAll(target) == nil {
		return nil
	}
	_ = filepath.WalkDir(target, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // the second attempt reports what is still in the way
		}
		return nil
	})
	return os.RemoveAll(target)
}

// emptyDir makes dir an empty private folder. It keeps the folder itself, which may be mounted.
func emptyDir(dir string) error {
	if err := makeDirs(filepath.Dir(dir), filepath.Base(dir)); err != nil {
		return err
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return err
	}
	return removeEntries(dir, func(string) bool { return false })
}

// removeEntries removes what is in dir, except for the names to keep.
func removeEntries(dir string, keep func(name string) bool) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !keep(entry.Name()) {
			err = errors.Join(err, removeAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// within returns target's path relative to dir, if it is dir or lies below it.
func within(dir, target string) (string, bool) {
	rel, err := filepath.Rel(dir, target)
	return rel, err == nil && filepath.IsLocal(rel)
}

// regularFiles lists the regular files below root that can be reached.
func regularFiles(root string) (paths []string, err error) {
	err = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err == nil && entry.Type().IsRegular() {
			paths = append(paths, strings.TrimPrefix(file, root+"/"))
		}
		return err
	})
	return paths, err
}
