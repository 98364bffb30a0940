package navigate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// ImportanceRequest asks for the symbols that most code leads to.
type ImportanceRequest struct {
	Kind        string
	FilePattern string   // a part of the path, in any case
	Damping     *float64 // 0.85
	Limit       int      // 25
}

// Importance is the symbols outside tests, by PageRank.
type Importance struct {
	Answer
	Damping float64 `json:"damping"`
	Limited
	Rankings []RankedSymbol `json:"rankings"`
}

// RankedSymbol is a symbol's PageRank, and how many symbols use it and are used by it.
type RankedSymbol struct {
	Card
	Score      float64 `json:"score"`
	TopPercent float64 `json:"top_percent"`
	InDegree   int     `json:"in_degree"`
	OutDegree  int     `json:"out_degree"`
}

// Importance ranks symbols.
func (r *Repo) Importance(ctx context.Context, q ImportanceRequest) (*Importance, error) {
	damping, err := graph.Damping, errors.Join(bounded("limit", &q.Limit, 25, 1, maxLimit), checkKind(q.Kind))
	if q.Damping != nil {
		if damping = *q.Damping; !(damping >= 0 && damping <= 1) {
			err = fmt.Errorf("damping must be from 0 to 1, not %v", damping)
		}
	}
	if err != nil {
		return nil, err
	}
	return askImpact(ctx, r, func(v *view, a *impact.Analysis) (*Importance, error) {
		ranks := slices.DeleteFunc(slices.Clone(a.Importance(damping).Ranks), func(rank impact.Rank) bool { return !fitsFilters(rank.Symbol, q.Kind, q.FilePattern) })
		result := &Importance{Damping: damping, Rankings: []RankedSymbol{}}
		ranks, result.Limited = limited(ranks, q.Limit)
		for _, rank := range ranks {
			result.Rankings = append(result.Rankings, RankedSymbol{v.card(rank.Symbol), rounded(rank.Score), rounded(rank.Top), rank.In, rank.Out})
		}
		return result, nil
	})
}

// fitsFilters also takes a kind in Ctxo's sense, in which a constant is a variable.
func fitsFilters(s graph.Symbol, kind, filePattern string) bool {
	return (hasKind(s, kind) || graph.BroadKind(s.Facts().Kind) == kind) &&
		(filePattern == "" || strings.Contains(strings.ToLower(s.File.Path), strings.ToLower(filePattern)))
}

// Text renders the result.
func (i *Importance) Text() string {
	p := i.newPage()
	p.line("%s, by PageRank", render.Count(i.Total, "symbol"))
	for _, rank := range i.Rankings {
		p.line("%.6f [%s] @%d used by %d, uses %d", rank.Score, rank.StableID, rank.StartLine, rank.InDegree, rank.OutDegree)
	}
	p.omitted(i.Omitted, "symbol", "raise limit")
	return p.String()
}
