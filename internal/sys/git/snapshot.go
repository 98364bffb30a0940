package git

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// blobCacheBytes bounds the file contents that a Snapshot keeps.
const blobCacheBytes = 64 << 20

// Snapshot is the files of one commit as a read-only fs.FS. It never follows
// symlinks: reading one gives its target. A submodule has fs.ModeIrregular.
// It is safe for concurrent use.
type Snapshot struct {
	entries map[string]*entry
	objects objectReader
	format  string

	mu          sync.Mutex
	cached      map[string][]byte
	cachedBytes int
}

// Snapshot lists a commit. The caller closes the result.
func (r *Repo) Snapshot(ctx context.Context, commit string) (*Snapshot, error) {
	out, err := r.Run(ctx, "ls-tree", "-r", "-t", "-l", "-z", "--full-tree", commit)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{
		entries: map[string]*entry{".": {name: ".", mode: fs.ModeDir | 0o755}},
		objects: objectReader{dir: r.Root, env: r.env},
		format:  "sha1",
		cached:  map[string][]byte{},
	}
	if len(commit) == 64 {
		s.format = "sha256"
	}
	for record := range strings.SplitSeq(string(out), "\x00") {
		header, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(header)
		parent := s.entries[path.Dir(name)]
		if len(fields) != 4 || parent == nil {
			continue
		}
		size, _ := strconv.ParseInt(fields[3], 10, 64) // "-" for trees and submodules
		e := &entry{name: path.Base(name), mode: fileMode(fields[0]), id: fields[2], size: size}
		s.entries[name] = e
		parent.children = append(parent.children, e)
	}
	for _, e := range s.entries {
		slices.SortFunc(e.children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	}
	return s, nil
}

func fileMode(gitMode string) fs.FileMode {
	switch gitMode {
	case "040000":
		return fs.ModeDir | 0o755
	case "100755":
		return 0o755
	case "120000":
		return fs.ModeSymlink | 0o777
	case "160000":
		return fs.ModeIrregular
	}
	return 0o644
}

// Close stops the git process that reads contents.
func (s *Snapshot) Close() error { return s.objects.close() }

// Blob reads any blob of the repository by its id.
func (s *Snapshot) Blob(id string) ([]byte, error) { return s.objects.read(id) }

// ObjectFormat names the repository's hash function: "sha1" or "sha256".
func (s *Snapshot) ObjectFormat() string { return s.format }

func (s *Snapshot) find(op, name string) (*entry, error) {
	if e := s.entries[name]; e != nil {
		return e, nil
	}
	return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist}
}

// Stat implements fs.StatFS.
func (s *Snapshot) Stat(name string) (fs.FileInfo, error) { return s.Lstat(name) }

// Lstat implements fs.ReadLinkFS.
func (s *Snapshot) Lstat(name string) (fs.FileInfo, error) {
	e, err := s.find("stat", name)
	if err != nil {
		return nil, err
	}
	return e, nil
}

// ReadLink implements fs.ReadLinkFS.
func (s *Snapshot) ReadLink(name string) (string, error) {
	if e := s.entries[name]; e != nil && e.mode&fs.ModeSymlink == 0 {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, err := s.ReadFile(name)
	return string(target), err
}

// ReadFile implements fs.ReadFileFS.
func (s *Snapshot) ReadFile(name string) ([]byte, error) {
	e, err := s.find("read", name)
	if err != nil {
		return nil, err
	}
	if e.mode&(fs.ModeDir|fs.ModeIrregular) != 0 {
		return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrInvalid}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	content, ok := s.cached[e.id]
	if !ok {
		if content, err = s.objects.read(e.id); err != nil {
			return nil, &fs.PathError{Op: "read", Path: name, Err: err}
		}
		if s.cachedBytes += len(content); s.cachedBytes > blobCacheBytes {
			clear(s.cached)
			s.cachedBytes = len(content)
		}
		s.cached[e.id] = content
	}
	return bytes.Clone(content), nil
}

// Open implements fs.FS.
func (s *Snapshot) Open(name string) (fs.File, error) {
	e, err := s.find("open", name)
	if err != nil {
		return nil, err
	}
	file := &openFile{entry: e, unlisted: e.children}
	if e.mode&(fs.ModeDir|fs.ModeIrregular) == 0 {
		content, err := s.ReadFile(name)
		if err != nil {
			return nil, err
		}
		file.content.Reset(content)
	}
	return file, nil
}

// entry is both the fs.FileInfo and the fs.DirEntry of a path.
type entry struct {
	name     string
	id       string
	mode     fs.FileMode
	size     int64
	children []fs.DirEntry
}

func (e *entry) Name() string               { return e.name }
func (e *entry) Size() int64                { return e.size }
func (e *entry) Mode() fs.FileMode          { return e.mode }
func (e *entry) Type() fs.FileMode          { return e.mode.Type() }
func (e *entry) ModTime() time.Time         { return time.Time{} }
func (e *entry) IsDir() bool                { return e.mode.IsDir() }
func (e *entry) Sys() any                   { return nil }
func (e *entry) Info() (fs.FileInfo, error) { return e, nil }

type openFile struct {
	entry    *entry
	content  bytes.Reader
	unlisted []fs.DirEntry
}

func (f *openFile) Stat() (fs.FileInfo, error) { return f.entry, nil }
func (f *openFile) Read(p []byte) (int, error) { return f.content.Read(p) }
func (f *openFile) Close() error               { return nil }

func (f *openFile) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.unlisted) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.unlisted) {
		n = len(f.unlisted)
	}
	listed := slices.Clone(f.unlisted[:n])
	f.unlisted = f.unlisted[n:]
	return listed, nil
}
