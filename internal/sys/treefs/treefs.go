// Package treefs makes a read-only fs.FS of files that are not on disk as such.
package treefs

import (
	"bytes"
	"io"
	"io/fs"
	"slices"
	"time"
)

// FS never follows symlinks: reading one gives its target.
type FS struct {
	Find     func(name string) fs.FileInfo     // nil if there is no such path
	Content  func(name string) ([]byte, error) // of a file or link that Find knows; the result is never changed
	Children func(folder string) []fs.DirEntry
}

// HasContent reports whether a mode is that of a file or a symlink.
func HasContent(mode fs.FileMode) bool { return mode.Type()&^fs.ModeSymlink == 0 }

// Stat implements fs.StatFS.
func (t FS) Stat(name string) (fs.FileInfo, error) { return t.Lstat(name) }

// Lstat implements fs.ReadLinkFS.
func (t FS) Lstat(name string) (fs.FileInfo, error) {
	if info := t.Find(name); info != nil {
		return info, nil
	}
	return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
}

// ReadLink implements fs.ReadLinkFS.
func (t FS) ReadLink(name string) (string, error) {
	if info := t.Find(name); info != nil && info.Mode().Type() != fs.ModeSymlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, err := t.ReadFile(name)
	return string(target), err
}

// ReadFile implements fs.ReadFileFS.
func (t FS) ReadFile(name string) ([]byte, error) {
	if info := t.Find(name); info == nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
	} else if !HasContent(info.Mode()) {
		return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrInvalid}
	}
	content, err := t.Content(name)
	return bytes.Clone(content), err
}

// Open implements fs.FS.
func (t FS) Open(name string) (fs.File, error) {
	info := t.Find(name)
	opened := &file{info: info}
	switch {
	case info == nil:
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	case info.Mode().IsDir():
		opened.unlisted = t.Children(name)
	case HasContent(info.Mode()):
		content, err := t.Content(name)
		if err != nil {
			return nil, err
		}
		opened.content.Reset(content)
	}
	return opened, nil
}

// Describe makes what Find returns. name is the last part of the path.
func Describe(name string, mode fs.FileMode, size int64) fs.FileInfo { return info{name, mode, size} }

type info struct {
	name string
	mode fs.FileMode
	size int64
}

func (i info) Name() string       { return i.name }
func (i info) Size() int64        { return i.size }
func (i info) Mode() fs.FileMode  { return i.mode }
func (i info) ModTime() time.Time { return time.Time{} }
func (i info) IsDir() bool        { return i.mode.IsDir() }
func (i info) Sys() any           { return nil }

type file struct {
	info     fs.FileInfo
	content  bytes.Reader
	unlisted []fs.DirEntry
}

func (f *file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *file) Read(p []byte) (int, error) { return f.content.Read(p) }
func (f *file) Close() error               { return nil }

func (f *file) ReadDir(n int) (listed []fs.DirEntry, err error) {
	switch {
	case !f.info.IsDir():
		return nil, &fs.PathError{Op: "readdir", Path: f.info.Name(), Err: fs.ErrInvalid}
	case n <= 0:
		n = len(f.unlisted)
	case len(f.unlisted) == 0:
		return nil, io.EOF
	}
	n = min(n, len(f.unlisted))
	listed, f.unlisted = slices.Clone(f.unlisted[:n]), f.unlisted[n:]
	return listed, nil
}
