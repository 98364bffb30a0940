// Package reach observes what of a change a command loads and runs.
//
// Python, Node and Go are heard from inside, and only the changed lines are watched. For every
// language the kernel tells whether a file was opened at all.
package reach

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/verdict"
)

//go:embed hooks
var hooks embed.FS

// variable names the events' file. The interpreters' hooks lie beside it, where those of package runner look.
const variable = "WINNOW_REACH"

// File is one file of a change. Old or New is nil where there is no regular file.
type File struct {
	Path     string
	Old, New []byte
	Code     bool     // not data, a document or scratch
	Places   []string // with Options.Record: those of some footprints, with the base's content as New
}

// Options describe a command that is about to run on a change.
type Options struct {
	Files     []File
	Script    string
	Dir, View string // the tree as the command sees it, and as this process does, if it can
	Tree      fs.FS  // its files, where there is no View
	Scratch   string
	// Nonce keeps a cached result from standing in for the run. Runs with one nonce share their builds.
	Nonce   string
	Steps   []shell.Step    // what the command runs
	Checks  map[string]bool // the scripts that hold its checks
	Runners string          // a file that test runners write from their start to their end, or ""
	Record  bool            // note which tests touch the files, for Usage
}

// language is a runtime that can be heard from inside.
type language struct {
	extensions []string
	comment    string
	outline    func(name string, source []byte) outline // nil where tests are told apart by the files that they load
	attach     func(*Watch, []*watched) error
	// unobserved reports whether a file that no hook saw may still have been loaded, where no hook was.
	unobserved func(*Watch, *watched, events) bool
}

var languages = []*language{&python, &node, &golang}

func languageOf(name string) *language {
	at := slices.IndexFunc(languages, func(l *language) bool { return slices.Contains(l.extensions, path.Ext(name)) })
	if at < 0 {
		return nil
	}
	return languages[at]
}

// compiledToLibraries are the languages of the extensions that interpreters load.
var compiledToLibraries = []string{".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".pyx", ".pxd", ".pxi", ".rs", ".f", ".f90", ".cu"}

// notPrograms are the languages that hold data, markup or declarations.
var notPrograms = strings.Fields("json yaml toml html css sql protobuf hcl dockerfile")

// IsProgram reports whether a file is in a programming language.
func IsProgram(name string) bool {
	if language := syntax.LanguageOf(name); language != nil {
		return !slices.Contains(notPrograms, language.Name)
	}
	return slices.Contains(compiledToLibraries, path.Ext(name))
}

// Watch is one observed run. The caller runs Script, and then calls Finish.
type Watch struct {
	Options
	dir     string
	started time.Time
	files   []*watched
	native  bool // some file is compiled to a library
	stop    func()
	running bool // a runner has written
}

type watched struct {
	File
	index    int
	language *language // or nil
	lines    []int
	imported bool // a Python process had it among its modules at the end
	// When the file was opened: before any runner started, while they ran, or after their last word.
	read struct{ before, during, after bool }
}

// mostFiles bounds the watched files of a change. Code comes first.
const mostFiles = 500

// Start prepares a command. What it puts in o.Scratch stays there.
func Start(o Options) (w *Watch, err error) {
	if o.View != "" {
		o.Tree = os.DirFS(o.View)
	}
	w = &Watch{Options: o, started: time.Now()}
	if w.dir, err = os.MkdirTemp(o.Scratch, "reach-"); err != nil {
		return nil, err
	}
	byLanguage := map[*language][]*watched{}
	for i, file := range o.Files[:min(len(o.Files), mostFiles)] {
		f := &watched{File: file, index: i, language: languageOf(file.Path)}
		if f.language != nil {
			if !o.Record {
				f.lines = changedLines(f.Old, f.New, f.language.comment)
			}
			byLanguage[f.language] = append(byLanguage[f.language], f)
		}
		w.files, w.native = append(w.files, f), w.native || f.isNative()
	}
	err = errors.Join(w.write("events", nil), w.write("indexed", nil), w.write("reported", nil))
	for _, l := range languages {
		if byLanguage[l] != nil || w.native && l != &golang {
			err = errors.Join(err, l.attach(w, byLanguage[l]))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot watch the change: %w", err)
	}
	if o.View != "" {
		w.listen()
	}
	return w, nil
}

func (f *watched) isNative() bool {
	return f.Code && f.New != nil && slices.Contains(compiledToLibraries, path.Ext(f.Path))
}

// Variable is an entry that the command's environment needs.
func (w *Watch) Variable() string { return variable + "=" + filepath.Join(w.dir, "events") }

func (w *Watch) write(name string, content []byte) error {
	return os.WriteFile(filepath.Join(w.dir, name), content, 0o644)
}

func (w *Watch) copyHook(name string) error {
	source, err := hooks.ReadFile("hooks/" + name)
	return errors.Join(err, w.write(name, source))
}

// install gives an interpreter its hook and settings, and both versions of each file to know their copies by.
func (w *Watch) install(hook, settings string, content []byte, files []*watched) error {
	err := errors.Join(w.copyHook(hook), w.write(settings, content))
	for _, f := range files {
		for side, text := range map[string][]byte{"old": f.Old, "new": f.New} {
			if text != nil {
				err = errors.Join(err, w.write(fmt.Sprint(f.index, ".", side), text))
			}
		}
	}
	return err
}

func (w *Watch) listen() {
	opened := map[string]func(){}
	for _, f := range w.files {
		if f.New != nil {
			opened[filepath.Join(w.View, f.Path)] = func() { f.read.before, f.read.after = f.read.before || !w.running, w.running }
		}
	}
	written := map[string]func(){filepath.Join(w.dir, "indexed"): func() { // jest reads every file before it runs any
		for _, f := range w.files {
			f.read.before, f.read.during, f.read.after = f.wasRead(), false, false
		}
	}}
	written[filepath.Join(w.dir, "reported")] = func() {
		for _, f := range w.files {
			f.read.before, f.read.after = f.read.before || f.read.after, false
		}
	}
	if w.Runners != "" {
		written[w.Runners] = func() {
			w.running = true
			for _, f := range w.files {
				f.read.during, f.read.after = f.read.during || f.read.after, false
			}
		}
	}
	w.stop = watchReads(opened, written)
}

func (f *watched) wasRead() bool { return f.read.before || f.read.during || f.read.after }

// readByTests is any read where no runner said when the tests ran.
func (w *Watch) readByTests(f *watched) bool { return f.read.during || !w.running && f.read.before }

// Finish comes after the command. exit is the changed code that ended one of its scripts, with status 0, before
// that had finished; or "".
func (w *Watch) Finish() (_ *verdict.Reach, exit string) {
	if w.stop != nil {
		w.stop()
	}
	heard := readEvents(filepath.Join(w.dir, "events"))
	reach := &verdict.Reach{}
	for _, f := range w.files {
		f.imported = heard.has("imported", f.index)
		file := verdict.FileReach{Path: f.Path, Code: f.Code}
		file.Status, file.Reason = w.statusOf(f, heard)
		if file.LoadedFrom = w.copyOf(f, heard); file.LoadedFrom != "" {
			file.Status, file.Reason = verdict.ReachUnseen, "another copy was loaded"
		}
		reach.Files = append(reach.Files, file)
	}
	if rest := w.Files[len(w.files):]; len(rest) > 0 {
		reason := fmt.Sprintf("only the first %d files of a change are watched", mostFiles)
		reach.Files = append(reach.Files, verdict.FileReach{Path: rest[0].Path, Code: rest[0].Code, Status: verdict.ReachUnknown, Reason: reason})
	}
	return Merge(reach), w.earlyExit(heard)
}

// SawAdditions comes after Finish. It reports whether each module to which the change adds names was imported to its end.
// A new definition may raise, and an importer that catches that changes course for tests which never ask for the name.
func (w *Watch) SawAdditions() bool {
	return !slices.ContainsFunc(w.files, func(f *watched) bool { return f.language == &python && !f.imported && f.addsNames() })
}
