package index

import (
	"context"
	"crypto/sha1"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/patchwinnow/winnow/internal/code/config"
	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/code/scip"
	"github.com/patchwinnow/winnow/internal/sys/treefs"
)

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
	Detail string // the error, where there was one
}

// The reasons for a Skip.
const (
	Binary     = "binary"
	TooLarge   = "too_large"
	Symlink    = "symlink"
	Special    = "special"    // a pipe, a socket or a device
	Repository = "repository" // a submodule, or another repository inside this one
	Unreadable = "unreadable"
	Unparsable = "unparsable"
)

// Snapshot is a set of files at one moment. It never changes, and is safe for concurrent use.
type Snapshot struct {
	State     State
	Config    config.Config
	Warnings  []string // about the configuration
	Languages *extract.Table

	catalog *catalog
	all     []*File         // sorted by path, with what is not a regular file
	list    []*File         // the regular files
	ctx     context.Context // bounds the parsing that a search sets off
	change  *change         // nil unless it comes from With
	store   *store          // nil for one that is only in memory
	idSize  int             // of git's ids

	shelf    *scip.Shelf
	compiled *atomic.Pointer[Snapshot]
	plain    *Snapshot // nil unless it comes from Compiled
}

// Of reads a tree into memory, with nothing stored.
func Of(tree fs.FS) (*Snapshot, error) {
	s := &Snapshot{State: State{Cache: noCache}, ctx: context.Background(), idSize: sha1.Size}
	settings, warnings := config.LoadFS(tree)
	s.configure(settings, warnings, nil)
	var all []*File
	err := fs.WalkDir(tree, ".", func(name string, found fs.DirEntry, err error) error {
		var content []byte
		switch {
		case err != nil:
			return err
		case found.IsDir() && found.Name() == ".git":
			return fs.SkipDir
		case found.IsDir():
			return nil
		case found.Type().IsRegular():
			content, err = fs.ReadFile(tree, name)
		case found.Type() == fs.ModeSymlink:
			target, _ := fs.ReadLink(tree, name) // not every tree can tell
			content = []byte(target)
		}
		if err != nil {
			return err
		}
		info, err := found.Info()
		if err == nil {
			all = append(all, s.inMemory(name, info.Mode(), content))
		}
		return err
	})
	s.setFiles(sortedByPath(all))
	return s, err
}

// configure takes over an earlier snapshot's languages if it can, so that its files can be kept too.
func (s *Snapshot) configure(settings config.Config, warnings []string, earlier *Snapshot) {
	if earlier != nil && reflect.DeepEqual(settings.Languages, earlier.Config.Languages) {
		s.catalog = earlier.catalog
	} else {
		s.catalog = newCatalog(settings.Languages)
	}
	s.Config, s.Warnings, s.Languages = settings, slices.Concat(warnings, s.catalog.warnings), s.catalog.table
}

func (s *Snapshot) setFiles(all []*File) {
	s.all, s.compiled = all, new(atomic.Pointer[Snapshot])
	s.list = slices.Clip(slices.DeleteFunc(slices.Clone(all), func(f *File) bool { return !f.mode.IsRegular() }))
}

// derive returns a snapshot like s with other files.
func (s *Snapshot) derive(all []*File) *Snapshot {
	derived := *s
	derived.change = nil
	derived.setFiles(all)
	return &derived
}

// Unloaded returns the same files without the facts that are in memory, so that those which are read through it go with it.
func (s *Snapshot) Unloaded() *Snapshot {
	all := make([]*File, len(s.all))
	for i, f := range s.all {
		all[i] = f.unloaded()
	}
	return s.derive(all)
}

// inUse lists the files whose facts a query may want.
func (s *Snapshot) inUse() []*File {
	return append(slices.DeleteFunc(slices.Clone(s.Compiled().list), func(f *File) bool { return !f.IsCompiled() }), s.list...)
}

func (s *Snapshot) during(ctx context.Context) *Snapshot {
	bounded := *s
	bounded.ctx, bounded.compiled = ctx, new(atomic.Pointer[Snapshot])
	return &bounded
}

// Files lists every file that is not ignored, with or without a language, sorted by path.
func (s *Snapshot) Files() []*File { return s.list }

// File returns the file at a slash-separated path, or nil.
func (s *Snapshot) File(path string) *File { return find(s.list, path) }

// Under lists the files below a folder, at any depth, sorted by path. The root is ".".
func (s *Snapshot) Under(folder string) []*File { return under(s.list, folder) }

// FS serves the snapshot's files byte for byte. Listing and stat cost no system call.
// It follows no symlink: reading one gives its target.
func (s *Snapshot) FS() fs.FS {
	t := tree{s.all}
	return treefs.FS{Find: t.find, Content: t.content, Children: t.children}
}

// Skipped lists the paths that were passed over. Until a snapshot is Complete it may lack those that only parsing reveals.
func (s *Snapshot) Skipped() (skipped []Skip) {
	for _, f := range s.all {
		if f.skip.Reason != "" {
			skipped = append(skipped, f.skip)
		} else if known := f.knownSummary(); known != nil && known.reason != "" {
			skipped = append(skipped, Skip{f.Path, known.reason, known.detail})
		}
	}
	return skipped
}

// Declaring lists the files that may have a symbol with this Name, sorted by path. It may list too many, never too few.
func (s *Snapshot) Declaring(name string) []*File { return s.marked(declaredMark(name), name) }

// DeclaringLike is Declaring for symbols whose Name or Qualified holds text, in any case.
func (s *Snapshot) DeclaringLike(text string) []*File {
	text = fold(text)
	return s.search(func(known *summary) bool { return known.symbols > 0 && strings.Contains(known.names, text) })
}

// Mentioning is Declaring for the files with a Ref, an Export, or an Import's Name or Alias, of this name.
func (s *Snapshot) Mentioning(name string) []*File { return s.marked(mentionMark(name), name) }

// Holding is Declaring for the files with a Block.Key or a Measure.BodyKey of this value.
func (s *Snapshot) Holding(key uint64) []*File { return s.marked(blockMark(key), "") }

// marked lists the files that may have a mark, which stands for name if there is one.
func (s *Snapshot) marked(m mark, name string) []*File {
	switch {
	case s.change != nil:
		untouched := slices.DeleteFunc(s.change.base.marked(m, name), func(f *File) bool { return s.File(f.Path) != f })
		return sortedByPath(append(untouched, s.change.marked(m)...))
	case isSpelt(name):
		return s.spelling(name, m)
	}
	return s.search(func(known *summary) bool { return known.marks.mayHold(m) })
}

func (s *Snapshot) search(may func(*summary) bool) (files []*File) {
	completed := false
	for _, f := range s.list {
		if f.Language == nil {
			continue
		}
		known := f.knownSummary()
		if known == nil && !completed {
			_ = s.Complete(s.ctx) // what it does not get to is listed
			known, completed = f.knownSummary(), true
		}
		if known == nil || may(known) {
			files = append(files, f)
		}
	}
	return files
}

// Complete parses the files that are new to the index, as Scan has already done. It fails only when ctx ends.
func (s *Snapshot) Complete(ctx context.Context) error {
	// The facts of a whole repository need not fit in memory: they can be fetched again.
	const mostKept = 500
	var unknown []*File
	for _, f := range s.list {
		if f.Language != nil && f.knownSummary() == nil {
			unknown = append(unknown, f)
		}
	}
	return load(ctx, unknown, len(unknown) <= mostKept)
}

// Load fetches the facts of many files at once, which is quicker than one by one. It fails only when ctx ends.
func (s *Snapshot) Load(ctx context.Context, files []*File) error {
	return load(ctx, slices.DeleteFunc(slices.Clone(files), func(f *File) bool { return f.Language == nil || f.facts.Load() != nil }), true)
}

// Err reports whether anything that was read from the snapshot cannot be trusted. Callers check it before they answer.
func (s *Snapshot) Err() error {
	for _, f := range s.list {
		if err := f.failure.Load(); err != nil {
			return *err
		}
	}
	return nil
}

func sortedByPath(files []*File) []*File {
	slices.SortFunc(files, func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
	return files
}

func position(files []*File, path string) (int, bool) {
	return slices.BinarySearchFunc(files, path, func(f *File, path string) int { return strings.Compare(f.Path, path) })
}

func find(files []*File, path string) *File {
	if i, found := position(files, path); found {
		return files[i]
	}
	return nil
}

func under(files []*File, folder string) []*File {
	if folder == "." {
		return files
	}
	start, _ := position(files, folder+"/")
	end, _ := position(files, folder+"0") // the byte after the slash
	return files[start:end:end]
}
