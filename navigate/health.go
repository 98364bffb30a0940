package navigate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/code/measure"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// HealthRequest asks for a repository's weak spots.
type HealthRequest struct {
	Limit int // 20 for each section
}

// Health describes the code outside tests and fixtures. Degrees count bound references only.
type Health struct {
	Answer
	Symbols       int           `json:"symbols"`
	Excluded      int           `json:"excluded"`
	Orphans       HealthSection `json:"orphans"`        // functions that use nothing here and that nothing uses
	UnusedExports HealthSection `json:"unused_exports"` // public functions and types that nothing here uses
	Hubs          HealthSection `json:"hubs"`
	Complexity    Erosion       `json:"complexity"`
	Hotspots      HealthSection `json:"hotspots"` // by mass: complexity times the square root of the source lines
}

// HealthSection is one list of symbols.
type HealthSection struct {
	Limited
	Rows []HealthRow `json:"rows"`
}

// HealthRow is one symbol's figures.
type HealthRow struct {
	StableID   string  `json:"stable_id"`
	Path       string  `json:"path"`
	Line       int     `json:"line"`
	Label      string  `json:"label"`
	Kind       string  `json:"kind"`
	InDegree   int     `json:"in_degree"`
	OutDegree  int     `json:"out_degree"`
	Degree     int     `json:"degree"`
	Guessed    int     `json:"guessed"` // unbound references that may mean it
	Complexity int     `json:"cc"`
	Lines      int     `json:"sloc"`
	Mass       float64 `json:"mass"`
}

// Erosion is how much of the code is in complex functions, and how much is repeated.
type Erosion struct {
	Threshold     int     `json:"threshold"`
	Files         int     `json:"files"`
	Measured      int     `json:"measured"`
	Units         int     `json:"units"`
	OverThreshold int     `json:"over_threshold"`
	Erosion       float64 `json:"erosion"` // the share of all mass that is in functions over the threshold
	Lines         int     `json:"sloc"`
	CloneLines    int     `json:"clone_lines"`
	CloneShare    float64 `json:"clone_share"`
	NotMeasured   struct {
		Limited
		Rows []string `json:"rows"`
	} `json:"not_measured"`
}

// Health measures the repository.
func (r *Repo) Health(ctx context.Context, q HealthRequest) (*Health, error) {
	if err := bounded("limit", &q.Limit, 20, 1, maxLimit); err != nil {
		return nil, err
	}
	return ask(ctx, r, func(v *view) (*Health, error) {
		edges, err := v.Edges(ctx)
		if err = cmp.Or(err, v.Load(ctx, v.Code())); err != nil {
			return nil, err
		}
		h := &Health{}
		var files []*index.File
		var orphans, unused, hubs, units []HealthRow
		for _, f := range v.Code() {
			if v.Tests.IsTest(f.Path) || strings.Contains("/"+f.Path, "/fixtures/") || strings.Contains("/"+f.Path, "/testdata/") {
				h.Excluded += len(f.Facts().Symbols)
				continue
			}
			files, h.Symbols = append(files, f), h.Symbols+len(f.Facts().Symbols)
			for s := range graph.Symbols(f) {
				d, row := s.Facts(), v.healthRow(edges, s)
				mayBeUnused := row.InDegree == 0 && f.Language.Scoped && !s.IsLocal() && !d.Traits.Has(facts.Entry|facts.Decorated|facts.Abstract|facts.Overrides)
				if mayBeUnused && d.Kind == facts.Function && row.OutDegree == 0 {
					orphans = append(orphans, row)
				}
				if mayBeUnused && d.Traits.Has(facts.Exported) && (d.Kind == facts.Function || d.Kind.IsType()) {
					unused = append(unused, row)
				}
				if row.InDegree > 0 {
					hubs = append(hubs, row)
				}
				if row.Complexity > 0 && !isInFunction(s) {
					units = append(units, row)
				}
			}
		}
		h.Complexity = v.erosion(files, units, q.Limit)
		leastGuessed := func(row HealthRow) float64 { return -float64(min(row.Guessed, 1)) }
		h.Orphans, h.UnusedExports = section(orphans, q.Limit, leastGuessed), section(unused, q.Limit, leastGuessed)
		h.Hubs = section(hubs, q.Limit, func(row HealthRow) float64 { return float64(row.Degree) })
		h.Hotspots = section(units, q.Limit, func(row HealthRow) float64 { return row.Mass })
		return h, nil
	})
}

// isInFunction reports whether a function that is a symbol holds s, and so accounts for it. A callback at the top level is none.
func isInFunction(s graph.Symbol) bool {
	for s = s.Parent(); !s.IsTop() && !s.Facts().Kind.IsFunction(); {
		s = s.Parent()
	}
	return !s.IsTop()
}

func section(rows []HealthRow, limit int, score func(HealthRow) float64) (s HealthSection) {
	slices.SortStableFunc(rows, func(a, b HealthRow) int { return cmp.Compare(score(b), score(a)) })
	s.Rows, s.Limited = limited(rows, limit)
	return s
}

func (v *view) healthRow(edges *graph.Edges, s graph.Symbol) HealthRow {
	d := s.Facts()
	row := HealthRow{
		StableID: v.ID(s), Path: s.File.Path, Line: int(d.Line), Label: d.Qualified, Kind: string(d.Kind), Guessed: countOf(edges.Guessers(s)),
		Complexity: int(d.Measure.Complexity), Lines: int(d.Measure.SourceLines),
	}
	users, used := map[graph.Symbol]bool{}, map[graph.Symbol]bool{}
	for edge := range edges.In(s) {
		if !edge.Tier.IsBound() {
			row.Guessed += edge.Count
		} else if !s.Contains(edge.From) {
			users[edge.From] = true
		}
	}
	for edge := range edges.Out(s) {
		if edge.Tier.IsBound() && edge.To != s {
			used[edge.To] = true
		}
	}
	row.InDegree, row.OutDegree, row.Degree = len(users), len(used), len(users)+len(used)
	row.Mass = rounded(float64(row.Complexity) * math.Sqrt(float64(row.Lines)))
	return row
}

func (v *view) erosion(files []*index.File, units []HealthRow, limit int) Erosion {
	e := Erosion{Threshold: v.Config.ComplexityThreshold, Files: len(files), Units: len(units)}
	var measured []*facts.File
	unmeasured := v.skippedCode("")
	for _, f := range files {
		if measure.Covers(f.Language.Name) {
			measured = append(measured, f.Facts())
		} else {
			unmeasured = append(unmeasured, f.Path)
		}
	}
	e.NotMeasured.Rows, e.NotMeasured.Limited = limited(unmeasured, limit)
	e.CloneLines, e.Lines = measure.CloneShare(measured)
	e.Measured, e.CloneShare = len(measured), rounded(float64(e.CloneLines)/float64(max(e.Lines, 1)))
	var all, over float64
	for _, unit := range units {
		if all += unit.Mass; unit.Complexity > e.Threshold {
			e.OverThreshold, over = e.OverThreshold+1, over+unit.Mass
		}
	}
	e.Erosion = rounded(over / max(all, 1))
	return e
}

// Text renders the result.
func (h *Health) Text() string {
	p, c := h.newPage(), h.Complexity
	p.line("%s, and %d more in tests and fixtures", render.Count(h.Symbols, "symbol"), h.Excluded)
	p.line("%d of %s are over complexity %d, with %.1f%% of the mass; %.1f%% of %s are in repeated blocks",
		c.OverThreshold, render.Count(c.Units, "function"), c.Threshold, 100*c.Erosion, 100*c.CloneShare, render.Count(c.Lines, "source line"))
	if c.NotMeasured.Total > 0 {
		p.line("not measured: %s, such as %s", render.Count(c.NotMeasured.Total, "file"), strings.Join(c.NotMeasured.Rows[:min(3, len(c.NotMeasured.Rows))], ", "))
	}
	list := func(title string, s HealthSection, figures func(HealthRow) string) {
		p.line("%s (%d):", title, s.Total)
		for _, row := range s.Rows {
			p.line("  [%s] @%d%s", row.StableID, row.Line, figures(row))
		}
		p.omitted(s.Omitted, "symbol", "raise limit")
	}
	guesses := func(row HealthRow) string {
		if row.Guessed == 0 {
			return ""
		}
		return "  but " + render.Count(row.Guessed, "unbound use") + " of its name"
	}
	list("orphans", h.Orphans, guesses)
	list("unused exports", h.UnusedExports, guesses)
	list("hubs", h.Hubs, func(row HealthRow) string { return fmt.Sprintf("  in %d, out %d", row.InDegree, row.OutDegree) })
	list("heaviest functions", h.Hotspots, func(row HealthRow) string { return fmt.Sprintf("  cc %d, %d lines", row.Complexity, row.Lines) })
	return p.String()
}
