// Package scip takes in the indexes that compiler-based tools write in the SCIP format. It ties
// what they say to the exact contents of files, keeps that, and adds it to those files' facts.
package scip

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	pb "github.com/scip-code/scip/bindings/go/scip"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/sys/paths"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// Source is a file of the repository as it is now.
type Source struct {
	Content  []byte
	ID       string      // git's name for the content
	Facts    *facts.File // nil without a grammar
	Modified time.Time
}

// Tree is the repository that an index should describe.
type Tree struct {
	Root string
	// Source reports false for a path that is not there, or cannot hold code.
	Source func(path string) (Source, bool)
}

// A draft is a document whose symbols may be defined in documents yet to come.
type draft struct {
	Document
	mentions []mention
	isLater  bool      // its file was written after the index
	defined  []*symbol // all that the document defines, whether or not it fits
	modules  []*symbol // that it names
}

type reader struct {
	Tree
	symbols map[string]*symbol
	drafts  map[string]*draft
	linked  map[[2]*symbol]bool // the pairs that are in implements
}

// Read returns what some index files say of the tree's files. One that has changed since gives a Document without an ID.
func Read(ctx context.Context, tree Tree, files []string) ([]Document, error) {
	r := &reader{Tree: tree, symbols: map[string]*symbol{}, drafts: map[string]*draft{}, linked: map[[2]*symbol]bool{}}
	for _, name := range files {
		if err := r.read(ctx, name); err != nil {
			if cause, ok := errors.AsType[*fs.PathError](err); ok {
				err = cause.Err
			}
			return nil, fmt.Errorf("cannot load %s: %w", name, err)
		}
	}
	return r.documents(), nil
}

func (r *reader) read(ctx context.Context, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	in, err := textio.Unzip(file)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return explain(err, true)
	} else if err != nil {
		return err
	}
	var drafts []*draft
	var folders []string
	listed, madeFor := 0, ""
	err = stream(ctx, in, func(metadata *pb.Metadata, doc *pb.Document) error {
		if folders == nil {
			madeFor = rootOf(metadata)
			folders = r.foldersFor(madeFor, name)
		}
		relative := path.Clean(strings.ReplaceAll(doc.GetRelativePath(), `\`, "/"))
		if !fs.ValidPath(relative) { // such as the mains that Go generates for tests
			return nil
		}
		listed++
		if d := r.place(doc, relative, folders, info.ModTime()); d != nil {
			drafts = append(drafts, d)
		}
		return nil
	})
	if err != nil {
		return err
	}
	dropLater(drafts)
	dropRerouted(drafts)
	fitting := len(slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool { return len(d.mentions) == 0 }))
	switch {
	case listed == 0:
		return errors.New("it describes no files")
	case fitting == 0 && 2*len(drafts) > listed:
		return errors.New("none of its files has the text that was indexed; run the indexer again")
	case fitting == 0 || 2*fitting < len(drafts) && 2*len(drafts) < listed:
		return fmt.Errorf("it was made for another repository, %s: only %d of its %d files are here", madeFor, fitting, listed)
	}
	for _, d := range drafts {
		if earlier := r.drafts[d.Path]; earlier == nil || d.ID != "" {
			r.drafts[d.Path] = d
		}
	}
	return nil
}

func rootOf(metadata *pb.Metadata) string {
	if address, err := url.Parse(metadata.GetProjectRoot()); err == nil && address.Scheme == "file" {
		return address.Path
	}
	return metadata.GetProjectRoot()
}

// foldersFor lists where an index's paths may start, from the tree's root. One that was made on another
// machine, in a part of the repository, ends in that part's folder or lies in it.
func (r *reader) foldersFor(madeFor, file string) (folders []string) {
	if made, err := paths.Real(madeFor); err == nil && filepath.IsAbs(madeFor) {
		if folder, err := filepath.Rel(r.Root, made); err == nil && (fs.ValidPath(folder) || strings.Trim(folder, "./") == "") {
			return []string{folder}
		}
	}
	for tail, more := strings.Trim(madeFor, "/"), true; more; _, tail, more = strings.Cut(tail, "/") {
		folders = append(folders, tail)
	}
	if beside, err := paths.Real(filepath.Dir(file)); err == nil {
		if folder, err := filepath.Rel(r.Root, beside); err == nil && fs.ValidPath(folder) {
			folders = append(folders, folder)
		}
	}
	return append(folders, ".")
}

// place finds the file that a document fits, or else the first that it may once have fitted.
func (r *reader) place(doc *pb.Document, relative string, folders []string, made time.Time) (stale *draft) {
	locals := map[string]*symbol{}
	symbolOf := func(text string) *symbol {
		known := r.symbols
		if pb.IsLocalSymbol(text) {
			known = locals
		}
		if _, isKnown := known[text]; !isKnown {
			known[strings.Clone(text)] = parseSymbol(text)
		}
		return known[text]
	}
	noted := draft{Document: Document{Language: strings.ToLower(doc.GetLanguage())}}
	noted.note(doc, symbolOf, r.linked)
	for _, folder := range folders {
		name, err := filepath.Rel(r.Root, filepath.Join(r.Root, folder, relative))
		source, isThere := r.Source(name)
		if err != nil || !isThere {
			continue
		}
		d := new(noted)
		d.Path, d.isLater = name, source.Modified.After(made)
		if mentions, fits := fit(doc, source, d.isLater, symbolOf); fits {
			d.ID, d.mentions = source.ID, mentions
			return d
		} else if stale == nil {
			stale = d
		}
	}
	if stale == nil { // the file is gone, and with it what it defined
		noted.spoil()
	}
	return stale
}

// note takes in what a document says of its symbols.
func (d *draft) note(doc *pb.Document, symbolOf func(string) *symbol, linked map[[2]*symbol]bool) {
	named := map[*symbol]bool{}
	for _, occurrence := range doc.GetOccurrences() {
		switch s := symbolOf(occurrence.GetSymbol()); {
		case s == nil || s.isLocal:
		case occurrence.GetSymbolRoles()&int32(pb.SymbolRole_Definition) != 0:
			d.defined = append(d.defined, s)
		case s.isModule && !named[s]:
			named[s], d.modules = true, append(d.modules, s)
		}
	}
	for _, info := range doc.GetSymbols() {
		for _, link := range info.GetRelationships() {
			s, other := symbolOf(info.GetSymbol()), symbolOf(link.GetSymbol())
			if pair := [2]*symbol{s, other}; link.GetIsImplementation() && s != nil && other != nil && s != other && !linked[pair] {
				linked[pair], s.implements = true, append(s.implements, other)
			}
		}
	}
}

func (d *draft) spoil() {
	for _, s := range d.defined {
		s.isStale = true
	}
}

// dropLater disbelieves the files that were written after the index, since an edit need not move any name.
// If all were, they are a new checkout, and their times say nothing.
func dropLater(drafts []*draft) {
	if !slices.ContainsFunc(drafts, func(d *draft) bool { return !d.isLater }) {
		return
	}
	for _, d := range drafts {
		if d.isLater {
			d.ID, d.mentions = "", nil
		}
	}
}

// dropRerouted disbelieves the files with an import that no longer spells the module that it led to.
// A library's module may go by other names, as os.path does, and has no definitions here.
func dropRerouted(drafts []*draft) {
	defined := map[*symbol]bool{}
	for _, d := range drafts {
		for _, s := range d.defined {
			defined[s] = true
		}
	}
	for _, d := range drafts {
		if slices.ContainsFunc(d.mentions, func(m mention) bool { return m.symbol.isModule && defined[m.symbol] }) {
			d.ID, d.mentions = "", nil
		}
		d.mentions = slices.DeleteFunc(d.mentions, func(m mention) bool { return m.symbol.isModule })
	}
}
