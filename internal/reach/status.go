package reach

import (
	"cmp"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/verdict"
)

// eventKey is the start of a hook's message: its kind and the file's index. A detail and a NUL follow. The kinds are:
//
//	python, node      a hook is listening
//	loaded, executed  the file was, or a changed statement of it
//	imported          it was among a Python process's modules at the end
//	copy              another version of the file was loaded, from the path in the detail
//	generated         a script was loaded that the command had written, without a source map
//	library           a compiled library was loaded; the detail is its time in milliseconds and its path
//	exit              changed code ended the process; the detail is the main script, if any, a tab and the place
type eventKey struct {
	kind string
	file int
}

type events map[eventKey][]string

const anyFile = -1

// eventsIn yields the events of a file in order, each with its detail.
func eventsIn(name string) iter.Seq2[eventKey, string] {
	text, _ := os.ReadFile(name) // a command that removed it has told us nothing
	return func(yield func(eventKey, string) bool) {
		for record := range strings.SplitSeq(string(text), "\x00") {
			if fields := strings.SplitN(record, " ", 3); len(fields) == 3 {
				if file, _ := strconv.Atoi(fields[1]); !yield(eventKey{fields[0], file}, fields[2]) {
					return
				}
			}
		}
	}
}

func readEvents(name string) events {
	heard := events{}
	for key, detail := range eventsIn(name) {
		heard[key] = append(heard[key], detail)
	}
	return heard
}

func (e events) has(kind string, file int) bool { return e[eventKey{kind, file}] != nil }

func (e events) first(kind string, file int) string {
	return append(e[eventKey{kind, file}], "")[0]
}

func (w *Watch) statusOf(f *watched, heard events) (verdict.ReachStatus, string) {
	switch {
	case heard.has("executed", f.index):
		return verdict.ReachExecuted, ""
	case heard.has("loaded", f.index):
		return verdict.ReachLoaded, ""
	case f.New == nil:
		return verdict.ReachUnknown, "it is deleted, or a link"
	case w.stop == nil:
		return verdict.ReachUnknown, "this system does not tell which files are read"
	case f.language == nil && f.wasRead():
		return verdict.ReachLoaded, "it was read; lines are not measured in this kind of file"
	case f.language != nil && f.language.unobserved(w, f, heard):
		return verdict.ReachUnknown, "it was read, but not by a loader that winnow can hear"
	case f.language == &golang:
		return verdict.ReachUnseen, "it is in no program that the tests ran"
	case f.wasRead():
		return verdict.ReachUnseen, "it was read, as by a linter, but no test loaded it"
	}
	return verdict.ReachUnseen, "nothing read it"
}

// copyOf is the path from which tests got an unchanged version of a file, or "".
func (w *Watch) copyOf(f *watched, heard events) string {
	if f.isNative() {
		return w.prebuilt(f, heard)
	}
	// A tool in the command, such as a formatter, may use a released version of the very project.
	if !heard.has("loaded", f.index) || w.running && !f.read.during && !f.read.after {
		return heard.first("copy", f.index)
	}
	return ""
}

// earlyExit leaves out the project's own programs, which tests start and which may end as they please.
func (w *Watch) earlyExit(heard events) string {
	for _, detail := range heard[eventKey{"exit", anyFile}] {
		script, place, _ := strings.Cut(detail, "\t")
		if script == "" || w.Checks[strings.TrimPrefix(script, w.Dir+"/")] {
			return strings.TrimPrefix(place, w.Dir+"/")
		}
	}
	return ""
}

// prebuilt finds a library of the project's that was loaded, unless the command read the file and built one.
func (w *Watch) prebuilt(f *watched, heard events) (found string) {
	for _, detail := range heard[eventKey{"library", anyFile}] {
		written, library, _ := strings.Cut(detail, " ")
		name, inTree := strings.CutPrefix(library, w.Dir+"/")
		if _, installed, ok := strings.Cut(library, "-packages/"); ok {
			top, _, _ := strings.Cut(installed, "/")
			inTree = w.holdsPackage(top)
		} else if strings.Contains(name, "node_modules/") {
			inTree = false
		}
		switch at, _ := strconv.ParseInt(written, 10, 64); {
		case inTree && at < w.started.UnixMilli():
			found = library
		case inTree && f.wasRead():
			return ""
		}
	}
	return found
}

// holdsPackage reports whether the tree has a top-level Python package of a name, in its root or a folder such as src.
func (w *Watch) holdsPackage(name string) bool {
	nested, _ := fs.Glob(w.Tree, "*/"+name+"/__init__.py")
	return slices.ContainsFunc(append(nested, name+"/__init__.py"), func(file string) bool { return w.moduleOf(file) == name })
}

// strength orders the statuses by how much they show.
var strength = []verdict.ReachStatus{verdict.ReachUnseen, verdict.ReachUnknown, verdict.ReachLoaded, verdict.ReachExecuted}

func stronger(a, b verdict.FileReach) int {
	return slices.Index(strength, a.Status) - slices.Index(strength, b.Status)
}

// Merge joins what runs of one change showed, any of which may be nil, and sums up its files.
// Code decides; data and documents do only in a change that has none.
func Merge(runs ...*verdict.Reach) *verdict.Reach {
	var files []verdict.FileReach
	for _, run := range slices.DeleteFunc(runs, func(r *verdict.Reach) bool { return r == nil }) {
		for i, f := range run.Files {
			if i == len(files) {
				files = append(files, f)
			} else if files[i].LoadedFrom == "" && (f.LoadedFrom != "" || stronger(f, files[i]) > 0) {
				files[i] = f
			}
		}
	}
	if files == nil {
		return nil
	}
	deciding := slices.DeleteFunc(slices.Clone(files), func(f verdict.FileReach) bool { return !f.Code })
	if len(deciding) == 0 {
		deciding = files
	}
	best := slices.MaxFunc(deciding, stronger)
	return &verdict.Reach{Status: best.Status, Reason: best.Reason, Files: files}
}

// Disturbed reports whether output complains of a marker, as a compiler of Python functions would.
func Disturbed(output string) bool { return strings.Contains(output, "_winnow") }

// Copied is a changed file of code that the tests loaded from another copy, or nil.
func Copied(r *verdict.Reach) *verdict.FileReach {
	hasCode := slices.ContainsFunc(r.Files, func(f verdict.FileReach) bool { return f.Code })
	if at := slices.IndexFunc(r.Files, func(f verdict.FileReach) bool { return f.LoadedFrom != "" && (f.Code || !hasCode) }); at >= 0 {
		return &r.Files[at]
	}
	return nil
}

// Blindness says why tests cannot have judged a change, and what to do about it. It is "" if they can have.
func Blindness(r *verdict.Reach) string {
	if r == nil {
		return ""
	}
	if f := Copied(r); f != nil {
		remedy := map[string]string{".py": "install the project with pip install -e, or set PYTHONPATH"}[path.Ext(f.Path)]
		return fmt.Sprintf("the tests load %s in place of the changed %s; %s", f.LoadedFrom, f.Path,
			cmp.Or(remedy, "build or install the project in the test command"))
	}
	if r.Status != verdict.ReachUnseen {
		return ""
	}
	at := max(0, slices.IndexFunc(r.Files, func(f verdict.FileReach) bool { return f.Code }))
	return fmt.Sprintf(verdict.ReasonUnseen+"%s (%s); use a command that builds and tests it, or pass --no-canary",
		r.Files[at].Path, r.Files[at].Reason)
}
