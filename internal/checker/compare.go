package checker

import (
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/sys/align"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// movement says where a change takes each line.
type movement struct {
	before, after map[string]*editedFile // by the path on that side
}

type editedFile struct {
	path     string // after the change, if it is still there
	old, new []string
	spans    []align.Span
}

func newMovement(files []candidates.File) movement {
	m := movement{map[string]*editedFile{}, map[string]*editedFile{}}
	for _, f := range files {
		e := &editedFile{path: f.Path, old: trimmedLines(f.Old), new: trimmedLines(f.New)}
		m.before[f.Path], m.after[f.Path] = e, e
	}
	for to, from := range changes.Renames(&candidates.Change{Files: files}) {
		m.after[to].old = m.before[from].old
		m.before[from] = m.after[to]
	}
	for _, e := range m.after {
		e.spans = align.Diff(e.old, e.new)
	}
	return m
}

func trimmedLines(blob *candidates.Blob) (lines []string) {
	if blob != nil {
		for line := range strings.Lines(string(blob.Content)) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// place is where a diagnostic of either side lies, in terms of the files after the change.
type place struct {
	path string
	line int    // 0 for an edited line
	span int    // which edit holds it, from 1
	text string // the line itself, in a changed file
}

func (m movement) place(d diagnostic, isOld bool) place {
	e := m.after[d.Path]
	if isOld {
		e = m.before[d.Path]
	}
	if e == nil {
		return place{path: d.Path, line: d.Line}
	}
	at, lines := place{path: e.path, line: d.Line}, e.new
	if isOld {
		lines = e.old
	}
	if d.Line > 0 && d.Line <= len(lines) {
		at.text = lines[d.Line-1]
	}
	for i, span := range e.spans {
		start, end := span.ReplStart, span.ReplEnd
		if isOld {
			start, end = span.Start, span.End
		}
		if d.Line <= start {
			break
		}
		if d.Line <= end {
			at.line, at.span = 0, i+1
			break
		}
		if isOld {
			at.line = d.Line - span.End + span.ReplEnd
		}
	}
	return at
}

// likeness is what two diagnostics share if they are one. The zero value matches nothing.
type likeness struct {
	place
	column        int
	code, message string
}

// lineNumbers are those that a message quotes.
var lineNumbers = lazy.Regexp(`(\bline |\.\w+:)\d+(:\d+)?`)

func gist(d diagnostic) string {
	headline, _, _ := strings.Cut(d.Message, "\n")
	return lineNumbers().ReplaceAllString(headline, "$1")
}

// likenesses are the ways to know an old diagnostic again, the surest first.
var likenesses = []func(d diagnostic, at place) likeness{
	// Nothing about its line has changed.
	func(d diagnostic, at place) likeness { return likeness{place: at, code: d.Code, message: gist(d)} },
	// The line was moved, perhaps to another file.
	func(d diagnostic, at place) likeness {
		if at.text == "" {
			return likeness{}
		}
		return likeness{place: place{text: at.text}, code: d.Code, message: gist(d)}
	},
	// The line was edited, and the fault left in it.
	func(d diagnostic, at place) likeness {
		at.text = ""
		return likeness{place: at, code: d.Code, message: gist(d)}
	},
	// The line is as it was, and the message names a type or module that has changed.
	func(d diagnostic, at place) likeness {
		if at.line == 0 {
			return likeness{}
		}
		return likeness{place: at, column: d.Column, code: d.Code}
	},
}

// compare pairs diagnostics off one to one, so that a second copy of an old fault is new.
func (m movement) compare(before, after []diagnostic) (fresh, kept, gone []diagnostic) {
	uninstalled := map[string]bool{}
	for _, d := range before {
		if d.Uninstalled {
			uninstalled[gist(d)] = true
		}
	}
	fresh, gone = slices.Clone(after), slices.Clone(before)
	for _, like := range likenesses {
		waiting := map[likeness]int{}
		for _, d := range gone {
			waiting[like(d, m.place(d, true))]++
		}
		delete(waiting, likeness{})
		paired := map[likeness]int{}
		fresh = slices.DeleteFunc(fresh, func(d diagnostic) bool {
			key := like(d, m.place(d, false))
			if paired[key] == waiting[key] {
				return false
			}
			paired[key]++
			kept = append(kept, d)
			return true
		})
		gone = slices.DeleteFunc(gone, func(d diagnostic) bool {
			key := like(d, m.place(d, true))
			paired[key]--
			return paired[key] >= 0
		})
	}
	return slices.DeleteFunc(fresh, func(d diagnostic) bool { return d.Uninstalled && uninstalled[gist(d)] }), kept, gone
}
