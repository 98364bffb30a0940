package navigate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// HierarchyRequest asks what a type inherits from and what inherits from it, or without a Target for all hierarchies.
type HierarchyRequest struct {
	Target    string
	Direction string // both, or ancestors or descendants
	Limit     int    // 200 types in each list
}

// Hierarchy lists types depth first, so that each follows the one that it is reached through.
// Without a target, Descendants has every hierarchy, each from a root of depth 0.
type Hierarchy struct {
	Answer
	Target      *Card      `json:"target,omitempty"`
	Ancestors   []Relative `json:"ancestors"`
	Descendants []Relative `json:"descendants"`
	Omitted     int        `json:"omitted"`
	TotalTypes  int        `json:"total_types"` // in any hierarchy of the repository
	TotalEdges  int        `json:"total_edges"`
}

// Relative is a type in a hierarchy.
type Relative struct {
	Card
	Depth    int    `json:"depth"`
	EdgeKind string `json:"edge_kind,omitempty"` // extends or implements
	Via      string `json:"via,omitempty"`
}

// Hierarchy follows inheritance, embedding and implementation. A Go type implements each interface that its methods cover.
func (r *Repo) Hierarchy(ctx context.Context, q HierarchyRequest) (*Hierarchy, error) {
	if q.Direction = cmp.Or(q.Direction, "both"); !slices.Contains([]string{"both", "ancestors", "descendants"}, q.Direction) {
		return nil, fmt.Errorf("direction must be both, ancestors or descendants, not %q", q.Direction)
	}
	if err := bounded("limit", &q.Limit, 200, 1, maxLimit); err != nil {
		return nil, err
	}
	return askImpact(ctx, r, func(v *view, a *impact.Analysis) (*Hierarchy, error) {
		arrows := a.Inheritance()
		up, down, types := map[graph.Symbol][]impact.Arrow{}, map[graph.Symbol][]impact.Arrow{}, map[graph.Symbol]bool{}
		var roots []graph.Symbol
		for _, arrow := range arrows {
			up[arrow.From] = append(up[arrow.From], arrow)
			down[arrow.To] = append(down[arrow.To], impact.Arrow{From: arrow.To, To: arrow.From, Kind: arrow.Kind})
			types[arrow.From], types[arrow.To] = true, true
		}
		h := &Hierarchy{TotalTypes: len(types), TotalEdges: len(arrows)}
		var ancestors, descendants []Relative
		if q.Target == "" {
			for s := range down {
				if len(up[s]) == 0 {
					roots = append(roots, s)
				}
			}
			slices.SortFunc(roots, graph.Compare)
			for _, root := range roots {
				descendants = append(append(descendants, Relative{Card: v.card(root)}), v.relatives(root, down)...)
			}
		} else {
			s, err := v.subject(q.Target)
			if err != nil {
				return nil, err
			} else if !s.Facts().Kind.IsType() {
				return nil, notFoundf("%s is a %s, not a type", v.ID(s), s.Facts().Kind)
			}
			h.Target = new(v.card(s))
			h.noteLimits(s)
			if q.Direction != "descendants" {
				ancestors = v.relatives(s, up)
			}
			if q.Direction != "ancestors" {
				descendants = v.relatives(s, down)
			}
		}
		h.Ancestors, _ = limited(ancestors, q.Limit)
		h.Descendants, _ = limited(descendants, q.Limit)
		h.Omitted = len(ancestors) + len(descendants) - len(h.Ancestors) - len(h.Descendants)
		return h, nil
	})
}

// relatives lists each type once, under the nearest that leads to it.
func (v *view) relatives(start graph.Symbol, next map[graph.Symbol][]impact.Arrow) (relatives []Relative) {
	seen, tree := map[graph.Symbol]bool{start: true}, map[graph.Symbol][]impact.Arrow{}
	for queue := []graph.Symbol{start}; len(queue) > 0; queue = queue[1:] {
		for _, arrow := range next[queue[0]] {
			if !seen[arrow.To] {
				seen[arrow.To], queue, tree[arrow.From] = true, append(queue, arrow.To), append(tree[arrow.From], arrow)
			}
		}
	}
	var descend func(s graph.Symbol, depth int)
	descend = func(s graph.Symbol, depth int) {
		for _, arrow := range tree[s] {
			relatives = append(relatives, Relative{v.card(arrow.To), depth, arrow.Kind.String(), v.ID(s)})
			descend(arrow.To, depth+1)
		}
	}
	descend(start, 1)
	return relatives
}

// Text renders the result.
func (h *Hierarchy) Text() string {
	p := h.newPage()
	list := func(title string, relatives []Relative) {
		if len(relatives) > 0 && h.Target != nil {
			p.line("%s:", title)
		}
		for _, r := range relatives {
			p.line("%s[%s] @%d%s", strings.Repeat("  ", r.Depth), r.StableID, r.StartLine, strings.TrimRight(" "+r.EdgeKind, " "))
		}
	}
	if h.Target == nil {
		p.line("%s, %s", render.Count(h.TotalTypes, "type"), render.Count(h.TotalEdges, "edge"))
	} else if p.line("%s", h.Target.row()); len(h.Ancestors)+len(h.Descendants) == 0 {
		p.line("no relatives in the repository")
	}
	list("ancestors", h.Ancestors)
	list("descendants", h.Descendants)
	p.omitted(h.Omitted, "type", "raise limit")
	return p.String()
}
