package navigate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// SearchRequest asks for the code that some words describe.
type SearchRequest struct {
	Query    string
	Strategy string // combined, or dependency or importance
	// Regex takes Query for a regular expression over names, in any case, or for plain text if it is not one.
	// Results then have neither scores nor source.
	Regex       bool
	Kind        string
	FilePattern string // a part of the path, in any case
	Budget      int    // 4000 tokens
	Limit       int    // 25
}

// SearchResults are the best symbols, with as much of their source as the budget holds.
type SearchResults struct {
	Answer
	Query string `json:"query"`
	Limited
	Results     []SearchResult `json:"results"`
	Files       []string       `json:"files"` // the ten best, whatever the budget
	TotalTokens int            `json:"total_tokens"`
}

// SearchResult is a symbol and its scores.
type SearchResult struct {
	Body
	Relevance  float64 `json:"relevance"`  // from 0 to 1
	Importance float64 `json:"importance"` // from 0 to 1
	Score      float64 `json:"score"`
	Tokens     int     `json:"tokens"`
}

const (
	bestFiles    = 10
	longestQuery = 10_000
	// resultShare is the part of the budget that one result may take.
	resultShare = 12
)

// Search ranks symbols by BM25 over their names, paths and text, and by their importance.
func (r *Repo) Search(ctx context.Context, q SearchRequest) (*SearchResults, error) {
	strategy := cmp.Or(impact.Strategy(q.Strategy), impact.Combined)
	switch {
	case strings.TrimSpace(q.Query) == "" || len(q.Query) > longestQuery:
		return nil, fmt.Errorf("a query of 1 to %d bytes is needed", longestQuery)
	case !slices.Contains([]impact.Strategy{impact.Combined, impact.ByDependents, impact.ByImportance}, strategy):
		return nil, fmt.Errorf("strategy must be combined, dependency or importance, not %q", q.Strategy)
	}
	if err := errors.Join(bounded("limit", &q.Limit, 25, 1, maxLimit), bounded("budget", &q.Budget, 4000, minBudget/2, maxBudget), checkKind(q.Kind)); err != nil {
		return nil, err
	}
	if q.Regex {
		return ask(ctx, r, func(v *view) (*SearchResults, error) { return v.searchNames(q) })
	}
	return askImpact(ctx, r, func(v *view, a *impact.Analysis) (*SearchResults, error) {
		hits, corrected, err := a.Search(ctx, q.Query)
		if err != nil {
			return nil, err
		}
		found := &SearchResults{Query: q.Query, Results: []SearchResult{}, Files: []string{}}
		for _, word := range slices.Sorted(maps.Keys(corrected)) {
			found.note("nothing has %q, so %q was searched for", word, corrected[word])
		}
		full := false
		for _, result := range a.Order(slices.DeleteFunc(hits, func(h impact.Hit) bool { return !fitsFilters(h.Symbol, q.Kind, q.FilePattern) }), strategy) {
			if found.count(result.Symbol); full || len(found.Results) == q.Limit {
				continue
			}
			body, err := v.body(result.Symbol, q.Budget/resultShare)
			if err != nil {
				return nil, err
			}
			if full = len(found.Results) > 0 && found.TotalTokens+body.cost() > q.Budget; !full {
				found.TotalTokens += body.cost()
				found.Results = append(found.Results, SearchResult{body, rounded(result.Relevance), rounded(result.Importance), rounded(result.Score), body.cost()})
			}
		}
		found.Limit, found.Omitted = q.Limit, found.Total-len(found.Results)
		return found, nil
	})
}

func (s *SearchResults) count(match graph.Symbol) {
	if s.Total++; len(s.Files) < bestFiles && !slices.Contains(s.Files, match.File.Path) {
		s.Files = append(s.Files, match.File.Path)
	}
}

func (v *view) searchNames(q SearchRequest) (*SearchResults, error) {
	found := &SearchResults{Query: q.Query, Results: []SearchResult{}, Files: []string{}}
	pattern, err := regexp.Compile("(?i)" + q.Query)
	if err != nil {
		found.note("the pattern is taken as plain text: %v", err)
		if pattern, err = regexp.Compile("(?i)" + regexp.QuoteMeta(q.Query)); err != nil {
			return nil, err
		}
	}
	if err := v.Load(v.ctx, v.Code()); err != nil {
		return nil, err
	}
	for _, f := range v.Code() {
		for s := range graph.Symbols(f) {
			d := s.Facts()
			if !pattern.MatchString(d.Name) && (!strings.Contains(q.Query, `\.`) || !pattern.MatchString(d.Qualified)) || !fitsFilters(s, q.Kind, q.FilePattern) {
				continue
			}
			if found.count(s); len(found.Results) < q.Limit {
				found.Results = append(found.Results, SearchResult{Body: Body{Card: v.card(s)}})
			}
		}
	}
	found.Limit, found.Omitted = q.Limit, found.Total-len(found.Results)
	return found, nil
}

// Text renders the result.
func (s *SearchResults) Text() string {
	p := s.newPage()
	if s.Total == 0 {
		p.line("nothing matches %q", s.Query)
	} else if s.TotalTokens > 0 {
		p.line("best files: %s", render.Some(s.Files, bestFiles))
	}
	for _, result := range s.Results {
		if result.Tokens == 0 {
			p.line("%s", result.row())
		} else {
			p.body(result.Body)
		}
	}
	p.omitted(s.Omitted, "symbol", "raise limit and budget")
	return p.String()
}
