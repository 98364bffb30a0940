// Package atomicfile replaces a file whole or not at all.
package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Write replaces path with what write produces. A device or pipe, which cannot be replaced, is written directly.
// Of several writers at once all succeed, and the last to finish stands.
func Write(path string, write func(io.Writer) error) error {
	file, err := Start(path, write)
	if err != nil {
		return err
	}
	return file.Close()
}

// Start is Write, but leaves the file open for more. That never reaches a file that another writer puts in its place.
func Start(path string, write func(io.Writer) error) (*os.File, error) {
	file, err := replace(path, write)
	if err != nil {
		_ = file.Close() // a nil file allows it
		if inner, ok := errors.AsType[*fs.PathError](err); ok {
			err = inner.Err
		}
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return file, nil
}

// IsStream reports whether path is a device or pipe.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (!info.Mode().IsRegular() || filepath.Dir(path) == "/dev" || filepath.Dir(path) == "/dev/fd")
}

// Check finds out early whether Write could make its file.
func Check(path string) error {
	if IsStream(path) {
		return nil
	}
	if err := Write(path, func(io.Writer) error { return errTrial }); !errors.Is(err, errTrial) {
		return err
	}
	return nil
}

var errTrial = errors.New("only a trial")

func replace(path string, write func(io.Writer) error) (*os.File, error) {
	if IsStream(path) {
		stream, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return nil, err
		}
		return stream, write(stream)
	}
	path, err := follow(path)
	if err != nil {
		return nil, err
	}
	folder, _ := filepath.Split(path) // Dir would clean away a ".." that comes after a link
	sweep(folder)
	file, err := newTemporary(folder)
	if err != nil {
		return nil, err
	}
	if info, statErr := os.Stat(path); statErr == nil {
		err = file.Chmod(info.Mode().Perm())
	}
	if err = cmp.Or(err, write(file), file.Sync()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return file, err
}

// follow finds where a link leads, even if nothing is there yet, so that the link itself stays.
func follow(path string) (string, error) {
	const mostLinks = 40
	for range mostLinks {
		target, _ := os.Readlink(path)
		if target == "" {
			return path, nil
		}
		if folder, _ := filepath.Split(path); !filepath.IsAbs(target) {
			target = folder + target
		}
		path = target
	}
	return "", syscall.ELOOP
}
