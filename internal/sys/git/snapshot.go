package git

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/sys/treefs"
)

// blobCacheBytes bounds the file contents that a Snapshot keeps.
const blobCacheBytes = 64 << 20

// Snapshot is the files of one commit as a read-only fs.FS. It never follows
// symlinks: reading one gives its target. A submodule has fs.ModeIrregular.
// It is safe for concurrent use.
type Snapshot struct {
	treefs.FS
	entries map[string]*entry
	objects objectReader
	format  string

	mu          sync.Mutex
	cached      map[string][]byte
	cachedBytes int
}

// Snapshot lists a commit. The caller closes the result.
func (r *Repo) Snapshot(ctx context.Context, commit string) (*Snapshot, error) {
	if err := r.fetchMissing(ctx, commit); err != nil {
		return nil, err
	}
	out, err := r.Run(ctx, "ls-tree", "-r", "-t", "-l", "-z", "--full-tree", commit)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{
		entries: map[string]*entry{".": {info: treefs.Describe(".", fs.ModeDir|0o755, 0)}},
		objects: objectReader{dir: r.Root, env: r.env},
		format:  "sha1",
		cached:  map[string][]byte{},
	}
	s.FS = treefs.FS{Find: s.find, Content: s.content, Children: s.children}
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
		e := &entry{info: treefs.Describe(path.Base(name), FileMode(fields[0]), size), id: fields[2]}
		s.entries[name] = e
		parent.children = append(parent.children, fs.FileInfoToDirEntry(e.info))
	}
	for _, e := range s.entries {
		slices.SortFunc(e.children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	}
	return s, nil
}

// FileMode reads a mode as git writes it. A submodule has fs.ModeIrregular.
func FileMode(gitMode string) fs.FileMode {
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

type entry struct {
	info     fs.FileInfo
	id       string
	children []fs.DirEntry
}

func (s *Snapshot) find(name string) fs.FileInfo {
	if e := s.entries[name]; e != nil {
		return e.info
	}
	return nil
}

func (s *Snapshot) children(folder string) []fs.DirEntry { return s.entries[folder].children }

func (s *Snapshot) content(name string) (content []byte, err error) {
	id := s.entries[name].id
	s.mu.Lock()
	defer s.mu.Unlock()
	content, ok := s.cached[id]
	if !ok {
		if content, err = s.objects.read(id); err != nil {
			return nil, &fs.PathError{Op: "read", Path: name, Err: err}
		}
		if s.cachedBytes += len(content); s.cachedBytes > blobCacheBytes {
			clear(s.cached)
			s.cachedBytes = len(content)
		}
		s.cached[id] = content
	}
	return content, nil
}
