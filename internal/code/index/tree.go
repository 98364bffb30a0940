package index

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// tree is a sorted list of files as an fs.FS. A folder exists if a file is below it.
type tree struct{ files []*File }

func (t tree) find(op, name string) (node, error) {
	if fs.ValidPath(name) {
		if f := find(t.files, name); f != nil {
			return node{path.Base(name), f}, nil
		}
		if name == "." || len(under(t.files, name)) > 0 {
			return node{name: path.Base(name)}, nil
		}
	}
	return node{}, &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist}
}

func (t tree) Stat(name string) (fs.FileInfo, error) { return t.Lstat(name) }

func (t tree) Lstat(name string) (fs.FileInfo, error) {
	found, err := t.find("stat", name)
	if err != nil {
		return nil, err
	}
	return found, nil
}

func (t tree) ReadLink(name string) (string, error) {
	if found, err := t.find("readlink", name); err == nil && found.Type() != fs.ModeSymlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, err := t.ReadFile(name)
	return string(target), err
}

func (t tree) ReadFile(name string) ([]byte, error) {
	found, err := t.find("read", name)
	if err != nil {
		return nil, err
	}
	if !hasContent(found.Mode()) {
		return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrInvalid}
	}
	content, err := found.file.content()
	return bytes.Clone(content), err
}

func (t tree) Open(name string) (fs.File, error) {
	found, err := t.find("open", name)
	if err != nil {
		return nil, err
	}
	opened := &openNode{node: found}
	if found.IsDir() {
		opened.unlisted = t.children(name)
	} else if hasContent(found.Mode()) {
		content, err := found.file.content()
		if err != nil {
			return nil, err
		}
		opened.content.Reset(content)
	}
	return opened, nil
}

func (t tree) children(folder string) (children []fs.DirEntry) {
	prefix := strings.TrimPrefix(folder+"/", "./")
	for rest := under(t.files, folder); len(rest) > 0; {
		if name, _, deeper := strings.Cut(rest[0].Path[len(prefix):], "/"); deeper {
			children, rest = append(children, node{name: name}), rest[len(under(rest, prefix+name)):]
		} else {
			children, rest = append(children, node{name, rest[0]}), rest[1:]
		}
	}
	return children
}

// node is both the fs.FileInfo and the fs.DirEntry of a path.
type node struct {
	name string
	file *File // nil for a folder
}

func (n node) Name() string               { return n.name }
func (n node) Type() fs.FileMode          { return n.Mode().Type() }
func (n node) ModTime() time.Time         { return time.Time{} }
func (n node) IsDir() bool                { return n.Mode().IsDir() }
func (n node) Sys() any                   { return nil }
func (n node) Info() (fs.FileInfo, error) { return n, nil }

func (n node) Size() int64 {
	if n.file == nil {
		return 0
	}
	return n.file.Size
}

func (n node) Mode() fs.FileMode {
	if n.file == nil {
		return fs.ModeDir | 0o755
	}
	return n.file.mode
}

type openNode struct {
	node     node
	content  bytes.Reader
	unlisted []fs.DirEntry
}

func (o *openNode) Stat() (fs.FileInfo, error) { return o.node, nil }
func (o *openNode) Read(p []byte) (int, error) { return o.content.Read(p) }
func (o *openNode) Close() error               { return nil }

func (o *openNode) ReadDir(n int) (listed []fs.DirEntry, err error) {
	switch {
	case !o.node.IsDir():
		return nil, &fs.PathError{Op: "readdir", Path: o.node.name, Err: fs.ErrInvalid}
	case n <= 0:
		n = len(o.unlisted)
	case len(o.unlisted) == 0:
		return nil, io.EOF
	}
	n = min(n, len(o.unlisted))
	listed, o.unlisted = slices.Clip(o.unlisted[:n]), o.unlisted[n:]
	return listed, nil
}
