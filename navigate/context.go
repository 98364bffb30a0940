package navigate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/impact"
)

// LogicSliceRequest asks for what some symbols need.
type LogicSliceRequest struct {
	Targets []string
	// Level 1 is the symbols alone, 2 adds what they use directly, 3 (the default)
	// everything that they need, and 4 as much of that as fits 8000 tokens, with its source.
	Level  int
	Intent string
	Limit  int // 200 dependencies
}

// LogicSlice is symbols and their dependencies, nearest first.
type LogicSlice struct {
	Answer
	Level int    `json:"level"`
	Roots []Body `json:"roots"`
	Limited
	Dependencies []Dependency `json:"dependencies"`
	Edges        []SliceEdge  `json:"edges"` // between the symbols that are listed
}

// Dependency is a symbol that a slice needs. It has its source only at level 4.
type Dependency struct {
	Body
	Depth int `json:"depth"`
}

// SliceEdge says that one symbol refers to another.
type SliceEdge struct {
	From string `json:"from"`
	To   string `json:"to"`
	Kind string `json:"kind"`
}

// Budgets in tokens: that of the roots is about 150 lines.
const (
	rootBudget  = 1500
	sliceBudget = 8000
)

// LogicSlice follows what symbols call, read and inherit.
func (r *Repo) LogicSlice(ctx context.Context, q LogicSliceRequest) (*LogicSlice, error) {
	if len(q.Targets) == 0 || len(q.Targets) > mostBodies {
		return nil, fmt.Errorf("a slice needs from 1 to %d symbols", mostBodies)
	}
	if err := errors.Join(bounded("level", &q.Level, 3, 1, 4), bounded("limit", &q.Limit, 200, 1, maxLimit)); err != nil {
		return nil, err
	}
	return askImpact(ctx, r, func(v *view, a *impact.Analysis) (_ *LogicSlice, err error) {
		slice := &LogicSlice{Level: q.Level, Dependencies: []Dependency{}, Edges: []SliceEdge{}}
		roots, listed := make([]graph.Symbol, len(q.Targets)), map[graph.Symbol]bool{}
		for i, target := range q.Targets {
			if roots[i], err = v.subject(target); err != nil {
				return nil, err
			}
			listed[roots[i]] = true
			slice.noteLimits(roots[i])
		}
		if slice.Roots, err = v.bodies(roots, min(rootBudget*len(roots), sliceBudget/2)); err != nil || q.Level == 1 {
			slice.Limit = q.Limit
			return slice, err
		}
		all, arrows := a.Dependencies(roots, map[int]int{2: 1}[q.Level])
		wanted, room := intentOf(q.Intent), sliceBudget
		for _, root := range slice.Roots {
			room -= tokens(root.Source)
		}
		all = slices.DeleteFunc(all, func(d impact.Dependency) bool { return !wanted.keeps(d.Symbol) })
		for _, d := range all[:min(len(all), q.Limit)] {
			row := Dependency{Body{Card: v.card(d.Symbol)}, d.Depth}
			if q.Level == 4 {
				if row.Body, err = v.body(d.Symbol, rootBudget/2); err != nil {
					return nil, err
				} else if room -= row.cost(); room < 0 {
					break
				}
			}
			listed[d.Symbol], slice.Dependencies = true, append(slice.Dependencies, row)
		}
		slice.Limited = Limited{Total: len(all), Limit: q.Limit, Omitted: len(all) - len(slice.Dependencies)}
		for _, arrow := range arrows {
			if listed[arrow.From] && listed[arrow.To] {
				slice.Edges = append(slice.Edges, SliceEdge{v.ID(arrow.From), v.ID(arrow.To), arrow.Kind.String()})
			}
		}
		return slice, nil
	})
}

// body is one symbol's source, cut to a budget.
func (v *view) body(s graph.Symbol, budget int) (Body, error) {
	bodies, err := v.bodies([]graph.Symbol{s}, budget)
	if err != nil {
		return Body{}, err
	}
	return bodies[0], nil
}

// cost is the tokens of a body and the lines around it.
func (b Body) cost() int {
	var p page
	p.body(b)
	return tokens(p.String())
}

// Text renders the result.
func (s *LogicSlice) Text() string {
	p := s.newPage()
	for _, root := range s.Roots {
		p.body(root)
	}
	if s.Level > 1 {
		p.line("dependencies: %d", s.Total)
	}
	for _, d := range s.Dependencies {
		if s.Level == 4 {
			p.body(d.Body)
		} else {
			p.line("  %d %s", d.Depth, d.row())
		}
	}
	p.omitted(s.Omitted, "symbol", "use level 3 and raise limit")
	return p.String()
}

// TaskContextRequest asks what to read before working on a symbol.
type TaskContextRequest struct {
	Target string
	Task   string // understand, or fix, extend or refactor
	Budget int    // 4000 tokens
}

// TaskContext is a symbol, and as many of its neighbours as fit, the most useful first.
type TaskContext struct {
	Answer
	Task        string         `json:"task"`
	Target      Body           `json:"target"`
	Context     []ContextEntry `json:"context"`
	Omitted     int            `json:"omitted"`
	TotalTokens int            `json:"total_tokens"`
	Budget      int            `json:"budget"`
	Warnings    []string       `json:"warnings"`
}

// ContextEntry is a neighbour, and why it is worth reading.
type ContextEntry struct {
	Body
	Score  float64 `json:"score"`
	Reason string  `json:"reason"`
	Tokens int     `json:"tokens"`
}

// taskWeights say what a task makes of each thing that can be said of a neighbour, in the order of taskReasons.
func taskWeights(task string) ([5]float64, error) {
	switch task {
	case "fix":
		return [5]float64{.3, .1, .1, .2, .3}, nil
	case "extend":
		return [5]float64{.4, .5, .1, 0, 0}, nil
	case "refactor":
		return [5]float64{.2, .1, .5, .1, .1}, nil
	case "understand":
		return [5]float64{.5, .3, .1, .1, 0}, nil
	}
	return [5]float64{}, fmt.Errorf("task must be fix, extend, refactor or understand, not %q", task)
}

var taskReasons = [5]string{"dependency", "type", "dependent", "complex", "reverted"}

const (
	neighbourDepth  = 2
	complexFunction = 5
	// mostTried bounds the neighbours whose source is read in search of one that still fits.
	mostTried = 200
)

// TaskContext packs a symbol's dependencies and dependents into a budget, weighed for a task.
func (r *Repo) TaskContext(ctx context.Context, q TaskContextRequest) (*TaskContext, error) {
	q.Task = cmp.Or(q.Task, "understand")
	weights, err := taskWeights(q.Task)
	if err = errors.Join(err, bounded("budget", &q.Budget, 4000, minBudget/2, maxBudget)); err != nil {
		return nil, err
	}
	return askWithLog(ctx, r, func(v *view, a *impact.Analysis, log *recentLog) (*TaskContext, error) {
		s, err := v.subject(q.Target)
		if err != nil {
			return nil, err
		}
		c := &TaskContext{Task: q.Task, Budget: q.Budget, Context: []ContextEntry{}, Warnings: []string{}}
		c.noteLimits(s)
		log.noteIn(&c.Answer)
		if log.reverted[s.File.Path] {
			c.Warnings = append(c.Warnings, "a recent change to "+s.File.Path+" was taken back; see why")
		}
		if c.Target, err = v.body(s, q.Budget/3); err != nil {
			return nil, err
		}
		c.TotalTokens = c.Target.cost()
		neighbours := neighboursFor(a, s, weights, log)
		for _, n := range neighbours[:min(len(neighbours), mostTried)] {
			body, err := v.body(n.Symbol, q.Budget/8)
			if err != nil {
				return nil, err
			}
			if cost := body.cost() + tokens(n.reason) + 2; c.TotalTokens+cost <= q.Budget {
				c.TotalTokens, c.Context = c.TotalTokens+cost, append(c.Context, ContextEntry{body, rounded(n.score), n.reason, cost})
			}
		}
		c.Omitted = len(neighbours) - len(c.Context)
		return c, nil
	})
}

type scoredNeighbour struct {
	graph.Symbol
	score  float64
	reason string
}

func neighboursFor(a *impact.Analysis, s graph.Symbol, weights [5]float64, log *recentLog) (neighbours []scoredNeighbour) {
	below, above := map[graph.Symbol]int{}, map[graph.Symbol]int{}
	var all []graph.Symbol
	dependencies, _ := a.Dependencies([]graph.Symbol{s}, neighbourDepth)
	for _, d := range dependencies {
		below[d.Symbol], all = d.Depth, append(all, d.Symbol)
	}
	for _, d := range a.Blast(a.Whole(s), impact.Reach{Depth: neighbourDepth, SureOnly: true}) {
		if above[d.Symbol] = d.Depth; below[d.Symbol] == 0 && !d.IsTop() {
			all = append(all, d.Symbol)
		}
	}
	for _, other := range all {
		if other.Contains(s) {
			continue
		}
		n, d := scoredNeighbour{Symbol: other}, other.Facts()
		var reasons []string
		for i, holds := range [5]bool{below[other] > 0, d.Kind.IsType(), above[other] > 0, d.Measure.Complexity > complexFunction, log.reverted[other.File.Path]} {
			if holds && weights[i] > 0 {
				n.score, reasons = n.score+weights[i], append(reasons, taskReasons[i])
			}
		}
		if below[other] != 1 && above[other] != 1 {
			n.score, reasons = n.score/3, append(reasons, "indirect")
		}
		if a.IsTest(other.File) {
			n.score, reasons = n.score*0.75, append(reasons, "test")
		}
		n.reason = strings.Join(reasons, ", ")
		neighbours = append(neighbours, n)
	}
	slices.SortStableFunc(neighbours, func(x, y scoredNeighbour) int { return cmp.Compare(y.score, x.score) })
	return neighbours
}

// Text renders the result.
func (c *TaskContext) Text() string {
	p := c.newPage()
	for _, warning := range c.Warnings {
		p.line("warning: %s", warning)
	}
	p.body(c.Target)
	for _, entry := range c.Context {
		p.line("%.2f %s", entry.Score, entry.Reason)
		p.body(entry.Body)
	}
	p.omitted(c.Omitted, "symbol", "raise budget")
	return p.String()
}
