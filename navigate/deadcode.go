package navigate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// DeadCodeRequest asks for the code that nothing runs.
type DeadCodeRequest struct {
	// Program says that no code outside the repository uses it, so that being exported keeps nothing alive.
	Program       bool
	IncludeTests  bool    // also judge what test files declare
	MinConfidence float64 // 0.5
	Intent        string
	Limit         int // 50 in each list
}

// DeadCode is the symbols that no entry point reaches, the surest first.
type DeadCode struct {
	Answer
	Judged      int     `json:"judged"` // the symbols that could have been dead
	DeadPercent float64 `json:"dead_percent"`
	Doubtful    int     `json:"doubtful"` // those below the least confidence
	Limited
	Symbols []DeadSymbol `json:"symbols"`
	Files   []string     `json:"files"` // in which everything is dead
	// UnusedExports are part of a library's API, and used in the repository at most by tests.
	UnusedExports      []Card        `json:"unused_exports"`
	Scaffolding        []Scaffolding `json:"scaffolding"`
	TotalFiles         int           `json:"total_files"`
	TotalUnusedExports int           `json:"total_unused_exports"`
	TotalScaffolding   int           `json:"total_scaffolding"`
}

// DeadSymbol is a symbol, and how sure it is that it can go.
type DeadSymbol struct {
	Card
	Confidence float64 `json:"confidence"`
	Reason     string  `json:"reason"`
}

// Scaffolding is a comment that marks unfinished work.
type Scaffolding struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Tag  string `json:"tag"`
	Text string `json:"text"`
}

// DeadCode finds what no entry point, registration or library API reaches.
func (r *Repo) DeadCode(ctx context.Context, q DeadCodeRequest) (*DeadCode, error) {
	if q.MinConfidence = cmp.Or(q.MinConfidence, 0.5); !(q.MinConfidence > 0 && q.MinConfidence <= 1) {
		return nil, fmt.Errorf("the least confidence must be from 0 to 1, not %v", q.MinConfidence)
	}
	if err := bounded("limit", &q.Limit, 50, 1, maxLimit); err != nil {
		return nil, err
	}
	return askImpact(ctx, r, func(v *view, a *impact.Analysis) (*DeadCode, error) {
		remains, err := a.DeadCode(ctx, impact.DeadOptions{Program: q.Program, IncludeTests: q.IncludeTests})
		if err != nil {
			return nil, err
		}
		d, wanted := &DeadCode{Symbols: []DeadSymbol{}}, intentOf(q.Intent)
		dead := slices.DeleteFunc(slices.Clone(remains.Dead), func(s impact.Dead) bool { return s.Confidence < q.MinConfidence })
		d.Doubtful = len(remains.Dead) - len(dead)
		d.listFiles(v, a, remains.Judged, dead, q)
		if d.Judged > 0 {
			d.DeadPercent = rounded(100 * float64(len(dead)) / float64(d.Judged))
		}
		dead = slices.DeleteFunc(dead, func(s impact.Dead) bool { return !wanted.keeps(s.Symbol, s.Reason) })
		slices.SortStableFunc(dead, func(x, y impact.Dead) int { return cmp.Compare(y.Confidence, x.Confidence) })
		dead, d.Limited = limited(dead, q.Limit)
		for _, s := range dead {
			d.Symbols = append(d.Symbols, DeadSymbol{v.card(s.Symbol), s.Confidence, s.Reason})
		}
		exports, cut := limited(slices.DeleteFunc(remains.UnusedExports, func(s graph.Symbol) bool { return !wanted.keeps(s) }), q.Limit)
		d.UnusedExports, d.TotalUnusedExports = v.cards(exports), cut.Total
		return d, nil
	})
}

var unfinishedTags = []string{"TODO", "FIXME", "HACK", "XXX", "PLACEHOLDER"}

func (d *DeadCode) listFiles(v *view, a *impact.Analysis, judged map[*index.File]int, dead []impact.Dead, q DeadCodeRequest) {
	deadIn, wanted := map[*index.File]int{}, intentOf(q.Intent)
	for _, s := range dead {
		deadIn[s.File]++
	}
	for _, f := range v.Code() {
		whole := graph.Top(f)
		if d.Judged += judged[f]; judged[f] > 0 && deadIn[f] == judged[f] && !a.DoesWork(f) && wanted.keeps(whole) {
			d.Files = append(d.Files, f.Path)
		}
		for _, note := range f.Facts().Notes {
			if slices.Contains(unfinishedTags, note.Tag) && (q.IncludeTests || !a.IsTest(f)) && wanted.keeps(whole, note.Text) {
				d.Scaffolding = append(d.Scaffolding, Scaffolding{f.Path, int(note.Line), note.Tag, note.Text})
			}
		}
	}
	d.TotalFiles, d.TotalScaffolding = len(d.Files), len(d.Scaffolding)
	d.Files, _ = limited(d.Files, q.Limit)
	d.Scaffolding, _ = limited(d.Scaffolding, q.Limit)
}

// Text renders the result.
func (d *DeadCode) Text() string {
	p := d.newPage()
	p.line("%s of %d", render.Count(d.Total, "dead symbol"), d.Judged)
	for _, s := range d.Symbols {
		p.line("  %.1f [%s] @%d %s", s.Confidence, s.StableID, s.StartLine, s.Reason)
	}
	p.omitted(d.Omitted, "symbol", "raise limit")
	p.omitted(d.Doubtful, "doubtful symbol", "lower the least confidence")
	section := func(total, shown int, noun, remark string, row func(i int) string) {
		if total > 0 {
			p.line("%s%s", render.Count(total, noun), remark)
		}
		for i := range shown {
			p.line("  %s", row(i))
		}
		p.omitted(total-shown, noun, "raise limit")
	}
	section(d.TotalFiles, len(d.Files), "dead file", "", func(i int) string { return d.Files[i] })
	section(d.TotalUnusedExports, len(d.UnusedExports), "unused export", ", leaving out uses in tests", func(i int) string {
		return fmt.Sprintf("[%s] @%d", d.UnusedExports[i].StableID, d.UnusedExports[i].StartLine)
	})
	section(d.TotalScaffolding, len(d.Scaffolding), "marker", "", func(i int) string {
		return fmt.Sprintf("%s:%d %s", d.Scaffolding[i].Path, d.Scaffolding[i].Line, d.Scaffolding[i].Text)
	})
	return p.String()
}
