package index

import (
	"io/fs"
	"path"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/treefs"
)

// tree is a sorted list of files, for treefs. A folder exists if a file is below it.
type tree struct{ files []*File }

func (t tree) find(name string) fs.FileInfo {
	if !fs.ValidPath(name) {
		return nil
	}
	if f := find(t.files, name); f != nil {
		return treefs.Describe(path.Base(name), f.mode, f.Size)
	}
	if name == "." || len(under(t.files, name)) > 0 {
		return describeFolder(path.Base(name))
	}
	return nil
}

func describeFolder(name string) fs.FileInfo { return treefs.Describe(name, fs.ModeDir|0o755, 0) }

func (t tree) content(name string) ([]byte, error) { return find(t.files, name).content() }

func (t tree) children(folder string) (children []fs.DirEntry) {
	prefix := strings.TrimPrefix(folder+"/", "./")
	for rest := under(t.files, folder); len(rest) > 0; {
		name, _, deeper := strings.Cut(rest[0].Path[len(prefix):], "/")
		info, files := treefs.Describe(name, rest[0].mode, rest[0].Size), 1
		if deeper {
			info, files = describeFolder(name), len(under(rest, prefix+name))
		}
		children, rest = append(children, fs.FileInfoToDirEntry(info)), rest[files:]
	}
	return children
}
