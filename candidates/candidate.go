// Package candidates reads a model's patch in any common format and applies it
// in memory. It applies what is unambiguous, records each repair, and refuses
// the rest with a reason: a patch applies whole or not at all.
package candidates

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/patchwinnow/winnow/internal/sys/paths"
)

// Limits on one candidate, and on the candidates of one run.
const (
	MaxBytes      = 16 << 20
	MaxEdits      = 10_000
	MaxCandidates = 100_000
)

// Format is the notation that a candidate is written in.
type Format string

// The formats that Parse recognises.
const (
	SearchReplace Format = "search_replace"
	EditsJSON     Format = "edits_json"
	UnifiedDiff   Format = "unified_diff"
	BeginPatch    Format = "begin_patch"
)

// Candidate is a parsed patch. It is not changed by use, and may be applied concurrently.
type Candidate struct {
	Format Format // empty when none was recognised
	// Problems are the parts that could not be parsed. Apply refuses a candidate that has any.
	Problems []Outcome

	steps       []step
	last        []step // while parsing, those that must follow the others
	root        string
	aliases     []string
	textOnly    bool
	repairs     []Repair
	ignoredText bool
	sections    map[string]section // each file's latest, while parsing
	count       int                // blocks, hunks and hunkless file operations so far
}

// step is one instruction of a candidate. It reports through the workspace.
type step interface {
	apply(w *workspace)
	edits() []Edit
	without(drop func(Edit) bool) step
}

// unless is without for a step of one edit.
func unless(drop func(Edit) bool, s step) step {
	if drop(s.edits()[0]) {
		return commit{}
	}
	return s
}

// Edit is a block or hunk as text to find and text to put in its place: an entry of edits.json.
type Edit struct {
	Index   int    `json:"index"`
	Path    string `json:"path"`
	Search  string `json:"search"`
	Replace string `json:"replace"`
	// Lost names what these fields cannot express, such as a rename.
	Lost string `json:"-"`
}

// Edits lists the candidate's blocks or hunks.
func (c *Candidate) Edits() []Edit {
	var edits []Edit
	for _, s := range c.steps {
		edits = append(edits, s.edits()...)
	}
	for i, edit := range edits {
		if !utf8.ValidString(edit.Path + edit.Search + edit.Replace) {
			edits[i].Lost = "text that is not UTF-8"
		}
	}
	return edits
}

// Apply works out what the candidate does to base, which it only reads. A
// candidate that does not fit gives a *Refusal; any other error is base's.
func (c *Candidate) Apply(base fs.FS) (*Change, error) {
	if len(c.Problems) > 0 {
		return nil, &Refusal{Outcomes: c.Problems}
	}
	w := c.newWorkspace(base)
	w.repairs = slices.Clone(c.repairs)
	for _, s := range c.steps {
		if !w.hopeless() {
			s.apply(w)
		}
	}
	return w.finish()
}

// Rooted is the candidate with its absolute paths inside the folder dir read as relative to it.
// Aliases are where its author saw that folder, as in a container.
func (c *Candidate) Rooted(dir string, aliases ...string) *Candidate {
	rooted := *c
	rooted.aliases = aliases
	rooted.root, _ = paths.Real(dir) // a folder that is not there holds no path
	return &rooted
}

// TextOnly is the candidate without the files whose content it lacks, even those that it needs.
func (c *Candidate) TextOnly() *Candidate {
	text := *c
	text.textOnly = true
	return &text
}

// Without is the candidate less the edits that drop picks. A rename or copy stays, though its hunks may go.
func (c *Candidate) Without(drop func(Edit) bool) *Candidate {
	rest := *c
	rest.steps = make([]step, len(c.steps))
	for i, s := range c.steps {
		rest.steps[i] = s.without(drop)
	}
	return &rest
}

// Join is the candidate that applies each of these to what those before it left.
func Join(all ...*Candidate) *Candidate {
	joined := &Candidate{}
	for _, c := range all {
		joined.Problems = append(joined.Problems, c.Problems...)
		joined.repairs = append(joined.repairs, c.repairs...)
		joined.steps = append(joined.steps, c.steps...)
	}
	return joined
}

// refused is a candidate that is turned down as a whole.
func refused(status Status, format string, args ...any) *Candidate {
	return &Candidate{Problems: []Outcome{{Status: status, Reason: fmt.Sprintf(format, args...)}}}
}

func tooLarge() *Candidate {
	return refused(TooLarge, "the candidate is larger than the limit of %d MiB", MaxBytes>>20)
}

// nextIndex numbers a block or hunk.
func (c *Candidate) nextIndex() int {
	c.count++
	return c.count - 1
}

// full lets a parser stop as soon as the limit is passed.
func (c *Candidate) full() bool { return c.count > MaxEdits }

func (c *Candidate) problem(index int, path string, status Status, format string, args ...any) {
	c.Problems = append(c.Problems, Outcome{Index: index, Path: path, Status: status, Reason: fmt.Sprintf(format, args...)})
}

func (c *Candidate) repair(index int, path string, kind RepairKind, detail string) {
	c.repairs = append(c.repairs, Repair{Index: index, Path: path, Kind: kind, Detail: detail})
}

// ignored records, once, that something like an edit was read as prose.
func (c *Candidate) ignored(what string) {
	if !c.ignoredText {
		c.repair(c.count, "", repairIgnoredText, what+" was read as prose")
	}
	c.ignoredText = true
}

// section is the part of a patch that is about one file.
type section struct {
	index int
	text  string
}

// repeats recognises a section that says again what the file's last one said, and records that it is left out.
func (c *Candidate) repeats(p *filePatch, lines []string) bool {
	text := strings.TrimRight(strings.Join(lines, "\n"), "\n")
	if last := c.sections[p.names[0]]; last.text == text && p.operation != rename {
		c.repair(p.index, p.names[0], repairRepeated, repeatDetail(last.index))
		return true
	}
	delete(c.sections, p.source)
	c.sections[p.names[0]] = section{p.index, text}
	return false
}

func repeatDetail(first int) string {
	return fmt.Sprintf("it repeats block %d, so it was applied once", first)
}
