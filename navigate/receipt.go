package navigate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/output/render"
)

// Answer is the part that every result has.
type Answer struct {
	Receipt Receipt `json:"receipt"`
}

func (a *Answer) receipt() *Receipt { return &a.Receipt }

// Receipt says which state of which repository an answer describes.
type Receipt struct {
	Repo   string   `json:"repo"`
	Head   string   `json:"head"` // 8 hex digits; "" without git
	Tree   string   `json:"tree"`
	Dirty  int      `json:"dirty"` // files that differ from Head
	Cache  string   `json:"cache"`
	Note   string   `json:"note"`             // what limits the answer
	Config []string `json:"config,omitempty"` // what is wrong with the settings
	// References is absent unless a SCIP index is loaded.
	References *Coverage `json:"references,omitempty"`
}

// note adds to what the receipt says about the answer's limits.
func (a *Answer) note(format string, args ...any) {
	if a.Receipt.Note != "" {
		a.Receipt.Note += "; "
	}
	a.Receipt.Note += fmt.Sprintf(format, args...)
}

func (v *view) sign(r *Receipt) {
	notes := slices.Clone(v.State.Notes)
	if r.Note != "" {
		notes = append(notes, r.Note)
	}
	if skipped := v.skippedCounts(); skipped != "" {
		notes = append(notes, "skipped: "+skipped)
	}
	short := func(id string) string { return id[:min(len(id), 8)] }
	*r = Receipt{
		Repo: v.repo.root, Head: short(v.State.Head), Tree: short(v.State.Tree), Dirty: v.State.Dirty,
		Cache: v.State.Cache, Note: strings.Join(notes, "; "), Config: v.Warnings, References: totalCoverage(v.Snapshot),
	}
}

func (v *view) skippedCounts() string {
	counts := map[string]int{}
	for _, skip := range v.Skipped() {
		counts[skip.Reason]++
	}
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[reason], reason))
	}
	return strings.Join(parts, ", ")
}

// A page is the text of an answer. Only its receipt has lines that start with two slashes, so
// nothing in a repository can forge one.
type page struct{ strings.Builder }

// newPage starts a page with its receipt.
func (a *Answer) newPage() *page {
	p, r := &page{}, a.Receipt
	p.WriteString(render.Receipt(r.Repo, cmp.Or(r.Head, "none"), r.Dirty, r.Cache) + "\n")
	if r.Note != "" {
		p.WriteString("// note: " + render.Line(r.Note) + "\n")
	}
	if r.References != nil {
		p.WriteString("// references: " + r.References.String() + "\n")
	}
	for _, warning := range r.Config {
		p.WriteString("// config: " + render.Line(warning) + "\n")
	}
	return p
}

// line adds one line, whatever its arguments hold.
func (p *page) line(format string, args ...any) {
	text := render.Line(fmt.Sprintf(format, args...))
	if body := strings.TrimLeft(text, " \t"); strings.HasPrefix(body, "//") {
		text = text[:len(text)-len(body)] + "| " + body
	}
	p.WriteString(text + "\n")
}

// block adds text of several lines, each behind the indent.
func (p *page) block(indent, text string) {
	for line := range strings.Lines(text) {
		p.line("%s%s", indent, strings.TrimRight(line, "\r\n"))
	}
}

// source adds lines of a file behind their numbers, which mark them as verbatim.
func (p *page) source(first int, text string) {
	for line := range strings.Lines(text) {
		p.line("%d| %s", first, strings.TrimRight(line, "\r\n"))
		first++
	}
}

// omitted counts what a limit left out, and names the argument that shows more.
func (p *page) omitted(count int, noun, remedy string) {
	if count > 0 {
		p.line("... %s not shown (%s)", render.Count(count, "more "+noun), remedy)
	}
}
