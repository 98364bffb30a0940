package navigate

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/config"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// WhyRequest asks how a symbol came to be as it is.
type WhyRequest struct {
	Target string
	Limit  int // 20 commits, and never over 120
}

// Why is a symbol's history. Where git has none, it has no commits and the receipt says why.
type Why struct {
	History
	Reverts []Revert `json:"reverts"`
}

// Revert is a commit that took an earlier change back.
type Revert struct {
	SHA      string `json:"sha"`
	Authored string `json:"authored"`
	Subject  string `json:"subject"`
}

// Why lists the commits that changed a symbol, and warns of those that undid something.
func (r *Repo) Why(ctx context.Context, q WhyRequest) (*Why, error) {
	h, why := r.History(ctx, HistoryRequest{Target: q.Target, Limit: cmp.Or(q.Limit, 20), Budget: bodyBudget / 3})
	if errors.Is(why, ErrNotFound) {
		return ask(ctx, r, func(v *view) (*Why, error) {
			s, err := v.one(q.Target)
			if err != nil {
				return nil, err
			}
			w := &Why{History{Target: v.ID(s), Path: s.File.Path, StartLine: linesOf(s)[0], EndLine: linesOf(s)[1], Commits: []Commit{}}, []Revert{}}
			w.note("%v", why)
			return w, nil
		})
	} else if why != nil {
		return nil, why
	}
	w := &Why{*h, []Revert{}}
	for _, commit := range w.Commits {
		if undoes(commit.Subject) || strings.Contains(commit.Body, "This reverts commit") {
			w.Reverts = append(w.Reverts, Revert{commit.SHA, commit.Authored, commit.Subject})
		}
	}
	return w, nil
}

// Text renders the result.
func (w *Why) Text() string {
	p := &page{}
	p.WriteString(w.History.Text())
	for _, revert := range w.Reverts {
		p.line("warning: %.8s took a change to these lines back: %s", revert.SHA, revert.Subject)
	}
	return p.String()
}

// HotspotsRequest asks for the functions that are both complex and often changed.
type HotspotsRequest struct {
	Target       string // only this symbol
	PathGlob     string
	IncludeTests bool
	Limit        int // 20
}

// Hotspots is functions by their score, highest first.
type Hotspots struct {
	Answer
	Commits int `json:"commits"` // how many recent ones were counted
	Limited
	Hotspots []Hotspot `json:"hotspots"`
}

// Hotspot is a symbol's complexity and its file's churn. The three scores are from 0 to 1.
type Hotspot struct {
	Card
	Cyclomatic int     `json:"cyclomatic"` // for a type, that of its most complex member
	Commits    int     `json:"commits"`
	Complexity float64 `json:"complexity"`
	Churn      float64 `json:"churn"`
	Composite  float64 `json:"composite"`
	Band       string  `json:"band"` // low, medium, high or critical
}

// tangled is the cyclomatic complexity that scores 1.
const tangled = 30

// Hotspots ranks functions by complexity times churn. Without history it ranks them by complexity.
func (r *Repo) Hotspots(ctx context.Context, q HotspotsRequest) (*Hotspots, error) {
	if err := bounded("limit", &q.Limit, 20, 1, maxLimit); err != nil {
		return nil, err
	}
	return askWithLog(ctx, r, func(v *view, a *impact.Analysis, log *recentLog) (*Hotspots, error) {
		h, busiest := &Hotspots{Commits: len(log.commits)}, 1
		log.noteIn(&h.Answer)
		var symbols []graph.Symbol
		for _, f := range v.Code() {
			if a.IsTest(f) && !q.IncludeTests {
				continue
			}
			if busiest = max(busiest, len(log.touching[f.Path])); q.Target == "" && matchesGlob(q.PathGlob, f.Path) {
				symbols = slices.AppendSeq(symbols, graph.Symbols(f))
			}
		}
		score := func(s graph.Symbol, cyclomatic int32) (spot Hotspot) {
			spot.Cyclomatic, spot.Commits = int(cyclomatic), len(log.touching[s.File.Path])
			spot.Complexity = rounded(min(1, math.Log(float64(max(cyclomatic, 1)))/math.Log(tangled)))
			spot.Churn = rounded(min(1, math.Log1p(float64(spot.Commits))/math.Log1p(float64(busiest))))
			spot.Composite = rounded(spot.Complexity * spot.Churn)
			spot.Band = band(spot.Composite)
			return spot
		}
		if q.Target != "" {
			s, err := v.subject(q.Target)
			if err != nil {
				return nil, err
			}
			spot := score(s, complexityOf(a, s))
			spot.Card = v.card(s)
			h.Hotspots, h.Limited = limited([]Hotspot{spot}, q.Limit)
			return h, nil
		}
		type scored struct {
			graph.Symbol
			composite float64
		}
		var ranked []scored
		for _, s := range symbols {
			if cyclomatic := s.Facts().Measure.Complexity; cyclomatic > 1 {
				ranked = append(ranked, scored{s, score(s, cyclomatic).Composite})
			}
		}
		slices.SortStableFunc(ranked, func(x, y scored) int {
			return cmp.Or(cmp.Compare(y.composite, x.composite), cmp.Compare(y.Facts().Measure.Complexity, x.Facts().Measure.Complexity))
		})
		ranked, h.Limited = limited(ranked, q.Limit)
		h.Hotspots = make([]Hotspot, len(ranked))
		for i, s := range ranked {
			h.Hotspots[i] = score(s.Symbol, s.Facts().Measure.Complexity)
			h.Hotspots[i].Card = v.card(s.Symbol)
		}
		return h, nil
	})
}

func matchesGlob(glob, name string) bool {
	return glob == "" || config.Matches([]string{glob, "**/" + glob, strings.TrimSuffix(glob, "/") + "/**"}, name)
}

func complexityOf(a *impact.Analysis, s graph.Symbol) (most int32) {
	for _, part := range a.Whole(s) {
		most = max(most, part.Facts().Measure.Complexity)
	}
	return most
}

func band(composite float64) string {
	switch {
	case composite >= 0.8:
		return "critical"
	case composite >= 0.6:
		return "high"
	case composite >= 0.3:
		return "medium"
	}
	return "low"
}

// Text renders the result.
func (h *Hotspots) Text() string {
	p := h.newPage()
	p.line("%s, by complexity times churn in the last %s", render.Count(h.Total, "symbol"), render.Count(h.Commits, "commit"))
	for _, spot := range h.Hotspots {
		p.line("%.2f %-8s [%s] @%d complexity %d, %s", spot.Composite, spot.Band, spot.StableID, spot.StartLine, spot.Cyclomatic, render.Count(spot.Commits, "commit"))
	}
	p.omitted(h.Omitted, "symbol", "raise limit")
	return p.String()
}
