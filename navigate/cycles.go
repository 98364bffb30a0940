package navigate

import (
	"context"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// CyclesRequest asks for import cycles.
type CyclesRequest struct {
	Limit int // 20
	// AtStart follows only the imports that run when a file loads: not those for types alone, or inside functions.
	AtStart bool
}

// Cycles has one real chain for each set of files that all import each other, shortest first.
type Cycles struct {
	Answer
	Limited
	Cycles  []Cycle  `json:"cycles"`
	Skipped []string `json:"skipped"`
}

// Cycle is a chain of Files, among all the Members of its set.
type Cycle struct {
	Length  int      `json:"length"`
	Files   []string `json:"files"`
	Chain   string   `json:"chain"`
	Members []string `json:"members"`
	AtStart bool     `json:"at_start"` // every import of the chain runs when its file loads
}

// Cycles finds import cycles.
func (r *Repo) Cycles(ctx context.Context, q CyclesRequest) (*Cycles, error) {
	if err := bounded("limit", &q.Limit, 20, 1, maxLimit); err != nil {
		return nil, err
	}
	return ask(ctx, r, func(v *view) (*Cycles, error) {
		found, err := v.Cycles(ctx, func(load graph.Load) bool { return !q.AtStart || load.AtStart() })
		c := &Cycles{Cycles: []Cycle{}, Skipped: v.skippedCode("")}
		found, c.Limited = limited(found, q.Limit)
		for _, cycle := range found {
			row := Cycle{Length: len(cycle.Chain), Members: pathsOf(cycle.Members), AtStart: true}
			for _, load := range cycle.Chain {
				row.Files = append(row.Files, load.From.Path)
				row.AtStart = row.AtStart && slices.ContainsFunc(v.Loads(load.From), func(other graph.Load) bool { return other.To == load.To && other.AtStart() })
			}
			row.Chain = strings.Join(row.Files, " -> ") + " -> " + row.Files[0]
			c.Cycles = append(c.Cycles, row)
		}
		return c, err
	})
}

// Text renders the result.
func (c *Cycles) Text() string {
	p := c.newPage()
	p.line("%s", render.Count(c.Total, "import cycle"))
	for _, cycle := range c.Cycles {
		remark := ""
		if !cycle.AtStart {
			remark = "; part of it is only for types, or inside a function"
		}
		p.line("%s  (%s in all%s)", cycle.Chain, render.Count(len(cycle.Members), "file"), remark)
	}
	p.omitted(c.Omitted, "cycle", "raise limit")
	return p.String()
}
