package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sys/unix"

	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/scip"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// shelfName is the file, beside a repository's databases, that keeps what SCIP indexes said.
const shelfName = "scip"

// shelved is the shelf as it was when its file had a stamp.
type shelved struct {
	stamp   stamp
	shelf   *scip.Shelf
	trouble string
}

func (x *Index) shelfPath() string {
	if database := x.store().db.path; database != "" {
		return filepath.Join(filepath.Dir(database), shelfName)
	}
	return ""
}

// shelf returns nil if no SCIP index was loaded.
func (x *Index) shelf() (shelf *scip.Shelf, trouble string) {
	now, err := stampAt(unix.AT_FDCWD, x.shelfPath(), 0)
	if err != nil {
		return nil, ""
	}
	known := x.shelved.Load()
	if known == nil || known.stamp != now {
		known = &shelved{stamp: now}
		if known.shelf, err = scip.Open(x.shelfPath()); err != nil {
			known.trouble = fmt.Sprintf("the SCIP index that was loaded cannot be used, so load it again: %v", err)
		}
		x.shelved.Store(known)
	}
	return known.shelf, known.trouble
}

// shelve reads SCIP files against a snapshot. What they say takes the place of what was known of the same files, or of all.
func (x *Index) shelve(ctx context.Context, s *Snapshot, files []string, replaceAll bool) error {
	loaded, err := scip.Read(ctx, scip.Tree{Root: x.root, Source: s.forSCIP}, files)
	if err = cmp.Or(s.Err(), err); err != nil {
		return err
	}
	documents := map[string]*scip.Document{}
	if s.shelf != nil && !replaceAll {
		documents = maps.Clone(s.shelf.Documents)
		maps.DeleteFunc(documents, func(name string, _ *scip.Document) bool { return s.File(name) == nil })
	}
	for i, d := range loaded {
		if earlier := documents[d.Path]; earlier == nil || d.ID != "" {
			documents[d.Path] = &loaded[i]
		}
	}
	if len(documents) > 0 {
		return scip.Store(x.shelfPath(), documents)
	} else if err := os.Remove(x.shelfPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func mayBeCompiled(f *File) bool {
	return f != nil && f.skip.Reason == "" && f.Size <= maxCodeSize && (f.Language == nil || f.Language.IsCode())
}

func (s *Snapshot) forSCIP(name string) (source scip.Source, ok bool) {
	f := s.File(name)
	if !mayBeCompiled(f) {
		return source, false
	}
	info, err := os.Stat(filepath.Join(s.State.Root, name))
	if err == nil {
		source.Content, err = f.read(true)
	}
	if err != nil || textio.IsBinary(source.Content) {
		return source, false
	}
	if source.ID, source.Modified = blobID(s.idSize, source.Content), info.ModTime(); f.Language != nil {
		source.Facts = f.unloaded().Facts()
	}
	return source, true
}

// Compiled returns the snapshot with what loaded SCIP indexes say of its files, each for as long as it has the content
// that was indexed. Such a file's Facts have a Compiled part. Without an index it is the snapshot itself.
func (s *Snapshot) Compiled() *Snapshot {
	if s.shelf == nil || s.plain != nil {
		return s
	}
	if s.compiled.Load() == nil {
		s.compiled.CompareAndSwap(nil, s.compile())
	}
	return s.compiled.Load()
}

func (s *Snapshot) compile() *Snapshot {
	holds := func(content scip.Content) bool {
		f := s.File(content.Path)
		return mayBeCompiled(f) && content.ID != "" && f.id == content.ID
	}
	all, shaken := slices.Clone(s.all), s.shaken(holds)
	languages := map[string]*extract.Language{}
	for i, f := range all {
		d := s.shelf.Documents[f.Path]
		if d == nil || !holds(d.Content) {
			continue
		}
		made := &File{Path: f.Path, Size: f.Size, Language: f.Language, Shaken: shaken[f.Path], isCompiled: true, mode: f.mode, id: f.id, store: f.store, origin: sameBytes{f}}
		if extension := strings.TrimPrefix(path.Ext(f.Path), "."); f.Language == nil {
			name := cmp.Or(d.Language, extension, "unknown")
			languages[name] = cmp.Or(languages[name], extract.WithoutGrammar(name))
			made.Language = languages[name]
		}
		s.catalog.identify(made, f.id)
		made.key.row ^= int64(s.shelf.Edition ^ xxhash.Sum64String(f.Path)) // equal bytes can mean different things
		made.offered = func() (*facts.File, error) { return readCompiled(made, d, f.Language != nil) }
		for _, needed := range d.Needs {
			made.setting = mix(made.setting, holds(needed))
		}
		made.setting, all[i] = mix(made.setting, made.Shaken), made
	}
	compiled := s.derive(all)
	compiled.plain = s
	return compiled
}

func mix(sum uint64, flag bool) uint64 {
	if flag {
		return hashOn(sum, 1)
	}
	return hashOn(sum, 2)
}

func readCompiled(f *File, d *scip.Document, hasGrammar bool) (*facts.File, error) {
	source, err := f.Source()
	if err != nil {
		return nil, err
	}
	file, err := f.Language.Read(source)
	if err == nil {
		d.AddTo(file, source, hasGrammar)
	}
	return file, err
}

// shaken finds the documents that lead, in any number of steps, to a content that no longer holds.
func (s *Snapshot) shaken(holds func(scip.Content) bool) map[string]bool {
	users := map[scip.Content][]*scip.Document{}
	for _, d := range s.shelf.Documents {
		for _, needed := range d.Needs {
			users[needed] = append(users[needed], d)
		}
	}
	shaken, queue := map[string]bool{}, slices.DeleteFunc(slices.Collect(maps.Keys(users)), holds)
	for ; len(queue) > 0; queue = queue[1:] {
		for _, d := range users[queue[0]] {
			if !shaken[d.Path] {
				shaken[d.Path], queue = true, append(queue, d.Content)
			}
		}
	}
	return shaken
}

// sameBytes is the origin of a file that stands in for another, which then hears of a failure too.
type sameBytes struct{ plain *File }

func (b sameBytes) read(_ *File, once bool) ([]byte, error) { return b.plain.read(once) }

// HasSCIP reports whether a SCIP index is loaded.
func (s *Snapshot) HasSCIP() bool { return s.shelf != nil }

// WasCompiled reports whether a loaded SCIP index describes some content of a path.
func (s *Snapshot) WasCompiled(name string) bool {
	return s.shelf != nil && s.shelf.Documents[name] != nil
}

// IsCompiled reports whether a file of a Compiled snapshot has the content that a SCIP index was made from.
func (f *File) IsCompiled() bool { return f.isCompiled }

// Has reports whether a file is the one that a compiler found a definition in.
func (f *File) Has(place facts.Place) bool { return f != nil && f.IsCompiled() && f.id == place.ID }
