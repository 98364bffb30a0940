package index

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/patchwinnow/winnow/internal/code/config"
	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// The sizes in bytes of the largest files that have facts, and of the largest that is read at all.
const (
	maxCodeSize = 2 << 20
	maxDataSize = syntax.MaxSize
	maxReadSize = 128 << 20
)

// File is one file of a snapshot.
type File struct {
	Path     string
	Size     int64
	Language *extract.Language // nil if it has none, or was skipped
	// Shaken says of a file that IsCompiled that it leans, however indirectly, on one that has changed since.
	Shaken     bool
	isCompiled bool

	catalog *catalog // that gave the language
	mode    fs.FileMode
	skip    Skip
	id      string // git's name for the bytes, if it was needed
	key     key
	setting uint64 // sums up which of the files that it was compiled with are as they were
	store   *store // nil for a file that exists only in memory
	origin  origin
	held    atomic.Pointer[[]byte]      // the bytes, where the origin may not have them
	offered func() (*facts.File, error) // see Offer

	parsing sync.Mutex
	facts   atomic.Pointer[facts.File]
	summary atomic.Pointer[summary]
	words   atomic.Pointer[wordFilter] // for a search that finds no summary
	failure atomic.Pointer[error]      // the next scan replaces a file that has one
}

// An origin has the bytes of files.
type origin interface {
	// read may keep them for the next call, unless they are wanted only once.
	read(f *File, once bool) ([]byte, error)
}

// Facts returns the file's facts, which are empty if it has no language. It never returns nil.
func (f *File) Facts() *facts.File {
	if f.Language != nil && f.facts.Load() == nil {
		f.resolve(context.Background(), f.store.fetch([]*File{f})[f.key.row], true)
	}
	if known := f.facts.Load(); known != nil {
		return known
	}
	return &facts.File{}
}

// Version differs between any two files with a language whose facts, or whose standing with a SCIP index, may differ.
func (f *File) Version() uint64 { return uint64(f.key.row) ^ f.key.seal ^ f.setting }

// Count is the size of the file's facts. It does not load them if the file was ever parsed.
func (f *File) Count() Count {
	if known := f.knownSummary(); known != nil {
		return Count{1, int(known.symbols), int(known.imports), int(known.refs)}
	}
	return Count{1, len(f.Facts().Symbols), len(f.Facts().Imports), len(f.Facts().Refs)}
}

// unloaded returns a copy whose facts do not stay in memory with f, if they can be fetched again.
func (f *File) unloaded() *File {
	if f.Language == nil || !f.store.keeps() {
		return f
	}
	copied := &File{
		Path: f.Path, Size: f.Size, Language: f.Language, Shaken: f.Shaken, isCompiled: f.isCompiled,
		mode: f.mode, id: f.id, key: f.key, setting: f.setting, store: f.store, origin: sameBytes{f}, offered: f.offered,
	}
	copied.summary.Store(f.summary.Load())
	return copied
}

// Source returns the text that the facts describe, as textio.Source gives it, or ErrChanged.
func (f *File) Source() ([]byte, error) {
	content, err := f.content()
	if err != nil {
		return nil, err
	}
	return textio.Source(content), nil
}

func (f *File) content() ([]byte, error) { return f.read(false) }

func (f *File) read(once bool) ([]byte, error) {
	if held := f.held.Load(); held != nil {
		return *held, nil
	}
	if f.Size > maxReadSize {
		return nil, fmt.Errorf("%s is larger than the %d MiB that can be read", f.Path, maxReadSize>>20)
	}
	content, err := f.origin.read(f, once)
	if errors.Is(err, ErrChanged) {
		err = fmt.Errorf("%s: %w", f.Path, err)
		f.failure.Store(&err)
	}
	return content, err
}

// knownSummary is nil for a file that was never parsed.
func (f *File) knownSummary() *summary {
	known := f.summary.Load()
	if known == nil && f.Language != nil {
		if known = f.store.summaryOf(f.key); known != nil {
			f.summary.Store(known)
		}
	}
	return known
}

func (f *File) skipFor(reason, detail string) {
	f.Language, f.skip = nil, Skip{f.Path, reason, detail}
}

// key names the facts of some bytes in some language.
type key struct {
	row  int64
	seal uint64 // tells apart two keys with the same row
}

// catalog is the languages of one configuration.
type catalog struct {
	table    *extract.Table
	warnings []string
	sums     map[*extract.Language]uint64
}

func newCatalog(custom map[string]config.Language) *catalog {
	c := &catalog{sums: map[*extract.Language]uint64{}}
	c.table, c.warnings = extract.BuiltIn().With(custom)
	for _, lang := range c.table.Languages() {
		c.sums[lang] = xxhash.Sum64String(lang.Key())
	}
	return c
}

// describe makes a File of what is known without reading it.
func (c *catalog) describe(path string, mode fs.FileMode, size int64) *File {
	f := &File{Path: path, Size: size, mode: mode, catalog: c}
	switch mode.Type() {
	case 0:
		if f.Language = c.table.Of(path); f.Language != nil && size > sizeLimit(f.Language) {
			f.skipFor(TooLarge, "")
		}
	case fs.ModeSymlink:
		f.skipFor(Symlink, "")
	case fs.ModeIrregular:
		f.skipFor(Repository, "")
	default:
		f.skipFor(Special, "")
	}
	return f
}

// identify says which bytes a file has, and so where its facts are stored.
func (c *catalog) identify(f *File, id string) {
	if f.id = id; f.Language != nil {
		f.key = key{int64(binary.BigEndian.Uint64([]byte(id[:8])) ^ c.sums[f.Language]), binary.BigEndian.Uint64([]byte(id[8:16]))}
	}
}

func (s *Snapshot) inMemory(path string, mode fs.FileMode, content []byte) *File {
	f := s.catalog.describe(path, mode, int64(len(content)))
	if f.held.Store(&content); f.Language != nil && textio.IsBinary(content) {
		f.skipFor(Binary, "")
	}
	// Facts that are stored need no parsing. New ones are not added, as most changes are never seen again.
	if s.catalog.identify(f, blobID(s.idSize, content)); f.Language != nil && s.store.summaryOf(f.key) != nil {
		f.store = s.store
	}
	return f
}

func sizeLimit(lang *extract.Language) int64 {
	if lang.Profile == extract.Schema {
		return maxDataSize
	}
	return maxCodeSize
}
