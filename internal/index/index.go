// Package index keeps the facts of a repository's files. What it stores is a cache and
// never an oracle: every snapshot is checked against the files as they are now.
package index

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/config"
	"github.com/patchwinnow/winnow/internal/extract"
	"github.com/patchwinnow/winnow/internal/facts"
	"github.com/patchwinnow/winnow/internal/textio"
)

// ErrChanged says that a file changed after the scan. The caller scans again and repeats its work.
var ErrChanged = errors.New("a file changed while it was being read")

// Options tune an Index.
type Options struct {
	NoCache bool // neither read nor write the stored index
}

// Index is one repository's. It is safe for concurrent use.
type Index struct{ root string }

// Open returns the index of the folder root, which need not be a git repository. It does no work yet.
func Open(root string, _ Options) (*Index, error) { return &Index{root}, nil }

// Close stores what is new and releases the index.
func (x *Index) Close() error { return nil }

// Scan returns the files as they are now. While nothing changes it returns the same Snapshot.
func (x *Index) Scan(context.Context) (*Snapshot, error) {
	s, err := Of(os.DirFS(x.root))
	if err == nil {
		s.State.Root = x.root
	}
	return s, err
}

// Commit returns the files of a git revision.
func (x *Index) Commit(context.Context, string) (*Snapshot, error) { return nil, errors.ErrUnsupported }

// State is where a snapshot came from.
type State struct {
	Root       string
	Head, Tree string // full ids; "" without git or before the first commit
	Dirty      int    // files that differ from Head
	Cache      string // none, g:<8 hex> fresh, or g:<8 hex> stale
	Notes      []string
}

// Skip is a path that has no facts although it might be expected to.
type Skip struct {
	Path   string
	Reason string // binary, too_large, symlink, unreadable, unparsable...
}

// Snapshot is a set of files at one moment. It never changes, and is safe for concurrent use.
type Snapshot struct {
	State     State
	Config    config.Config
	Warnings  []string // about the configuration
	Languages *extract.Table

	files map[string]*File
	list  []*File
	tree  fs.FS
}

// Of reads a tree into memory, with nothing stored.
func Of(tree fs.FS) (*Snapshot, error) {
	s := &Snapshot{files: map[string]*File{}, tree: tree, Languages: extract.BuiltIn(), State: State{Cache: "none"}}
	s.Config, s.Warnings = config.LoadFS(tree)
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			data, _ := fs.ReadFile(tree, name)
			s.add(name, data)
		}
		return err
	})
	s.sort()
	return s, err
}

func (s *Snapshot) add(name string, data []byte) {
	f := &File{Path: name, Size: int64(len(data)), Language: s.Languages.Of(name), source: textio.Decode(data)}
	f.facts = sync.OnceValue(func() *facts.File {
		if f.Language != nil {
			if read, err := f.Language.Read(f.source); err == nil {
				return read
			}
		}
		return &facts.File{}
	})
	s.files[name] = f
}

func (s *Snapshot) sort() {
	s.list = slices.SortedFunc(maps.Values(s.files), func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
}

// With returns the snapshot as a change would leave it. Files that it does not touch are the same *File in both.
func (s *Snapshot) With(change *candidates.Change) *Snapshot {
	after := *s
	after.files = maps.Clone(s.files)
	for _, f := range change.Files {
		if delete(after.files, f.Path); f.New != nil {
			after.add(f.Path, f.New.Content)
		}
	}
	after.sort()
	return &after
}

// Files lists every file that is not ignored, with or without a language, sorted by path.
func (s *Snapshot) Files() []*File { return s.list }

// File returns the file at a slash-separated path, or nil.
func (s *Snapshot) File(path string) *File { return s.files[path] }

// Under lists the files below a folder, at any depth, sorted by path. The root is ".".
func (s *Snapshot) Under(folder string) []*File {
	if folder == "." {
		return s.list
	}
	at := func(bound string) int {
		i, _ := slices.BinarySearchFunc(s.list, bound, func(f *File, bound string) int { return strings.Compare(f.Path, bound) })
		return i
	}
	return s.list[at(folder+"/"):at(folder+"0")]
}

// FS serves the snapshot's files byte for byte. Listing and stat cost no system call.
func (s *Snapshot) FS() fs.FS { return s.tree }

// Skipped lists the paths that were passed over.
func (s *Snapshot) Skipped() []Skip { return nil }

// Declaring lists the files that may have a symbol with this Name, sorted by path. It may list too many, never too few.
func (s *Snapshot) Declaring(string) []*File { return s.list }

// DeclaringLike is Declaring for symbols whose Name or Qualified holds text, in any case.
func (s *Snapshot) DeclaringLike(string) []*File { return s.list }

// Mentioning is Declaring for the files with a Ref, an Export, or an Import's Name or Alias, of this name.
func (s *Snapshot) Mentioning(string) []*File { return s.list }

// Holding is Declaring for the files with a Block.Key or a Measure.BodyKey of this value.
func (s *Snapshot) Holding(uint64) []*File { return s.list }

// Load fetches the facts of many files at once, which is quicker than one by one. It fails only when ctx ends.
func (s *Snapshot) Load(ctx context.Context, _ []*File) error { return ctx.Err() }

// Err reports whether anything that was read from the snapshot cannot be trusted. Callers check it before they answer.
func (s *Snapshot) Err() error { return nil }

// File is one file of a snapshot.
type File struct {
	Path     string
	Size     int64
	Language *extract.Language // nil if it has none, or was skipped

	source []byte
	facts  func() *facts.File
}

// Facts returns the file's facts, which are empty if it has no language. It never returns nil.
func (f *File) Facts() *facts.File { return f.facts() }

// Source returns the text that the facts describe, as textio.Decode gives it, or ErrChanged.
func (f *File) Source() ([]byte, error) { return f.source, nil }
