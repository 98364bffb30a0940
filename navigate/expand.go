package navigate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// ExpandRequest asks for the source of symbols.
type ExpandRequest struct {
	Targets []string
	Limit   int // 10, and never over 40
	Budget  int // 12000 tokens
}

// Expansion is symbols with their source. Short ones stay whole, and long ones share the rest of the budget.
type Expansion struct {
	Answer
	BudgetTokens int          `json:"budget_tokens"`
	Shortened    int          `json:"shortened"`
	Symbols      []Body       `json:"symbols"`
	Unresolved   []Unresolved `json:"unresolved"`
}

// Body is a symbol with its numbered lines.
type Body struct {
	Card
	Source       string `json:"body"`
	OmittedLines int    `json:"omitted_lines"`
}

// Unresolved is a target that gave no symbol.
type Unresolved struct {
	StableID string `json:"stable_id"`
	Reason   string `json:"reason"`
}

const mostBodies = 40

// Expand reads whole symbols.
func (r *Repo) Expand(ctx context.Context, q ExpandRequest) (*Expansion, error) {
	if len(q.Targets) == 0 {
		return nil, errors.New("a symbol to expand is needed")
	}
	if err := errors.Join(bounded("limit", &q.Limit, 10, 1, maxLimit), bounded("budget", &q.Budget, bodyBudget, minBudget, maxBudget)); err != nil {
		return nil, err
	}
	return askWith(ctx, r.glance, func(v *view) (*Expansion, error) {
		e := &Expansion{BudgetTokens: q.Budget, Unresolved: []Unresolved{}}
		var symbols []graph.Symbol
		for _, target := range q.Targets {
			if len(symbols) == min(q.Limit, mostBodies) {
				e.Unresolved = append(e.Unresolved, Unresolved{target, "over the limit of symbols for one call"})
			} else if s, err := v.one(target); err != nil {
				e.Unresolved = append(e.Unresolved, Unresolved{target, err.Error()})
			} else if !slices.Contains(symbols, s) {
				symbols = append(symbols, s)
			}
		}
		var err error
		e.Symbols, err = v.bodies(symbols, q.Budget)
		for _, body := range e.Symbols {
			e.Shortened += min(body.OmittedLines, 1)
		}
		return e, cmp.Or(err, ctx.Err())
	})
}

func (v *view) bodies(symbols []graph.Symbol, budget int) ([]Body, error) {
	bodies, costs := make([]Body, len(symbols)), make([]int, len(symbols))
	read := map[*index.File][]string{}
	for i, s := range symbols {
		if read[s.File] == nil {
			lines, err := sourceLines(s.File)
			if err != nil {
				return nil, err
			}
			read[s.File] = lines
		}
		var text strings.Builder
		for line := linesOf(s)[0]; line <= min(linesOf(s)[1], len(read[s.File])); line++ {
			text.WriteString(numbered(line, read[s.File][line-1]))
		}
		bodies[i], costs[i] = Body{Card: v.card(s), Source: text.String()}, tokens(text.String())
	}
	share := fairShare(costs, budget)
	for i := range bodies {
		bodies[i].Source, bodies[i].OmittedLines = shorten(bodies[i].Source, share)
	}
	return bodies, nil
}

func (p *page) body(b Body) {
	p.line("[%s] %s, lines %d-%d", b.StableID, b.Kind, b.StartLine, b.EndLine)
	p.block("", b.Source)
	p.omitted(b.OmittedLines, "line", "expand it alone, or slice the rest")
}

// Text renders the result.
func (e *Expansion) Text() string {
	p := e.newPage()
	for _, body := range e.Symbols {
		p.body(body)
	}
	for _, miss := range e.Unresolved {
		p.line("unresolved: %s (%s)", miss.StableID, miss.Reason)
	}
	return p.String()
}
