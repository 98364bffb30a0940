package hooks

import (
	"context"
	"fmt"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// Preview lists the symbols that the safe-edit gate guards, or would if it were enabled.
type Preview struct {
	settings
	Ranked  int           `json:"ranked_symbols"`
	Symbols list[guarded] `json:"symbols"`
}

type guarded struct {
	ID         string  `json:"id"`
	Path       string  `json:"path"`
	Line       int32   `json:"line"`
	Dependents int     `json:"dependents"`
	AtLeast    bool    `json:"at_least,omitempty"` // the count stopped there
	Top        float64 `json:"top_percent"`
}

// PreviewOf weighs every symbol of the repository at root.
func PreviewOf(ctx context.Context, root string) (Preview, error) {
	own, warnings := index.Settings(root)
	p := Preview{settings: readSettings(root, own.SafeEdit, warnings)}
	err := withGraph(ctx, root, func(code *graph.Graph) error {
		analysis, err := impact.Of(ctx, code)
		if err != nil {
			return err
		}
		p.Ranked = len(analysis.Importance(graph.Damping).Ranks)
		for _, s := range analysis.Stakes(p.threshold()) {
			p.Symbols = append(p.Symbols, guarded{code.ID(s.Symbol), s.File.Path, s.Facts().Line, len(s.Dependents), s.Partial, s.Top})
		}
		return nil
	})
	return p, err
}

// Text is the preview for people.
func (p Preview) Text() string {
	var b strings.Builder
	if !p.Enabled {
		b.WriteString("The safe-edit gate is turned off in the settings.\n")
	}
	fmt.Fprintf(&b, "%d of %s have %d or more dependents and are in the top %g%% (%s).\n",
		len(p.Symbols), render.Count(p.Ranked, "symbol"), p.MinDependents, p.Percentile, p.Sensitivity)
	for _, s := range p.Symbols {
		more := " "
		if s.AtLeast {
			more = "+"
		}
		fmt.Fprintf(&b, "%5d%s dependents  top %4.1f%%  %s\n", s.Dependents, more, s.Top, render.Line(s.ID))
	}
	return b.String()
}
