package changes

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"path/filepath"
	"syscall"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/sys/cachedir"
)

// MaxEditBytes is the size of the largest text, on either side, that a Request's Path may have.
const MaxEditBytes = 1_000_000

func (s *Set) edit() (*Change, error) {
	name, err := s.relative(s.request.Path)
	if err != nil {
		return nil, err
	}
	c := &Change{ID: name, Change: &candidates.Change{}}
	old, err := readBlob(s.Base.Files, name, MaxEditBytes)
	if len(s.request.After) > MaxEditBytes {
		err = tooLarge(MaxEditBytes)
	}
	switch {
	case err != nil:
		c.unreadable(name, err)
	case old == nil:
		c.Files = []candidates.File{{Path: name, New: &candidates.Blob{Content: s.request.After, Mode: 0o644}}}
	case !bytes.Equal(old.Content, s.request.After):
		c.Files = []candidates.File{{Path: name, Old: old, New: &candidates.Blob{Content: s.request.After, Mode: old.Mode}}}
	}
	return c, nil
}

// relative gives the path from the root of the file that writing to name would change.
func (s *Set) relative(name string) (string, error) {
	full := filepath.Clean(name)
	if !filepath.IsAbs(name) {
		full = filepath.Join(s.root, name)
	}
	relative, err := filepath.Rel(s.root, cachedir.Resolve(full))
	if err != nil || relative == "." || !filepath.IsLocal(relative) {
		return "", fmt.Errorf("%s is not a file inside %s", name, s.root)
	}
	return filepath.ToSlash(relative), nil
}

// tooLarge is a limit in bytes that a file is over.
type tooLarge int64

func (t tooLarge) Error() string {
	return fmt.Sprintf("it is larger than the limit of %d bytes", int64(t))
}

var errNotAFile = errors.New("it is not a regular file")

// readBlob reads a file or a symlink, and gives nil if there is nothing at the path.
func readBlob(files fs.FS, name string, limit int64) (*candidates.Blob, error) {
	info, err := fs.Lstat(files, path.Clean(name))
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := fs.ReadLink(files, name)
		return &candidates.Blob{Content: []byte(target), Mode: fs.ModeSymlink}, err
	case !info.Mode().IsRegular():
		return nil, errNotAFile
	case info.Size() > limit:
		return nil, tooLarge(limit)
	}
	blob := &candidates.Blob{Mode: 0o644}
	if info.Mode()&0o100 != 0 {
		blob.Mode = 0o755
	}
	blob.Content, err = fs.ReadFile(files, name)
	return blob, err
}

// BlobAt is the file or symlink at a path, whatever its size, or nil if there is neither.
func BlobAt(files fs.FS, name string) (*candidates.Blob, error) {
	blob, err := readBlob(files, name, math.MaxInt64)
	if errors.Is(err, errNotAFile) {
		return nil, nil
	}
	return blob, err
}

// Holds reports whether some files already have what a change makes of one path.
func Holds(files fs.FS, f candidates.File) bool {
	now, err := readBlob(files, f.Path, candidates.MaxBytes)
	if now == nil || f.New == nil {
		return unlessFolder(err) == nil && now == f.New
	}
	return err == nil && now.Mode == f.New.Mode && bytes.Equal(now.Content, f.New.Content)
}

// AddFromDisk adds a file as it is on disk, if it is there.
func (c *Change) AddFromDisk(disk, base fs.FS, name string) {
	now, err := readBlob(disk, name, syntax.MaxSize)
	if unlessFolder(err) != nil {
		c.unreadable(name, err)
	} else if now != nil {
		old, _ := readBlob(base, name, syntax.MaxSize) // failing that, all of the file is new
		c.Files = append(c.Files, candidates.File{Path: name, Old: old, New: now})
	}
}

func (c *Change) unreadable(name string, err error) {
	gap := Gap{Path: name, Reason: "unreadable", Message: fmt.Sprintf("%s could not be read: %v", name, err), Fatal: true}
	if _, large := errors.AsType[tooLarge](err); large {
		gap.Reason, gap.Fatal = "too_large", false
	} else if errors.Is(err, candidates.ErrIgnored) {
		gap.Reason, gap.Fatal = "ignored", false
	}
	c.Gaps = append(c.Gaps, gap)
}
