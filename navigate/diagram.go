package navigate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// DiagramRequest asks for a picture of the files that rank highest, or of those within two hops of a focus.
type DiagramRequest struct {
	Focus       string
	MaxNodes    int  // 40
	MaxEdges    *int // 40
	Communities bool // draw a box round each
	Resolution  float64
}

// Diagram is a Mermaid flowchart. The same files always give the same bytes.
type Diagram struct {
	Answer
	Mermaid        string `json:"mermaid"`
	Nodes          int    `json:"nodes"`
	Elided         int    `json:"elided"`
	EdgesOverBound int    `json:"edges_over_bound"`
	Grouped        bool   `json:"grouped"`
	Focus          string `json:"focus"`
}

// A drawing is the part of the graph of files that is shown.
type drawing struct {
	*ranking
	places          []int            // sorted
	arrows          []graph.FileLink // between positions in places
	elided, undrawn int
}

const focusHops = 2

// Diagram draws the imports and bound references between files.
func (r *Repo) Diagram(ctx context.Context, q DiagramRequest) (*Diagram, error) {
	maxEdges := *cmp.Or(q.MaxEdges, new(40))
	if err := errors.Join(bounded("max nodes", &q.MaxNodes, 40, 1, 1000), bounded("max edges", &maxEdges, 0, 0, 5000), checkResolution(&q.Resolution)); err != nil {
		return nil, err
	}
	return ask(ctx, r, func(v *view) (*Diagram, error) {
		d, err := v.draw(q.Focus, q.MaxNodes, maxEdges)
		if err != nil {
			return nil, err
		}
		groups := []Community{{Members: pathsOf(v.Code())}}
		if q.Communities {
			groups, _ = v.communities(d.links, q.Resolution)
		}
		return &Diagram{Mermaid: d.mermaid(v, groups), Nodes: len(d.places), Elided: d.elided, EdgesOverBound: d.undrawn, Grouped: q.Communities, Focus: q.Focus}, nil
	})
}

func (v *view) draw(focus string, maxNodes, maxEdges int) (*drawing, error) {
	var foci []string
	if focus != "" {
		foci = []string{focus}
	}
	ranked, err := v.rankFiles(foci)
	if err != nil {
		return nil, err
	}
	if len(ranked.unresolved) > 0 {
		return nil, notFoundf("nothing matches the focus %q", focus)
	}
	links := slices.DeleteFunc(slices.Clone(ranked.links), func(link graph.FileLink) bool { return !link.Bound })
	d := &drawing{ranking: ranked, places: slices.Clone(ranked.order)}
	if focus != "" {
		hops := v.hopsFromSeeds(ranked, links)
		d.places = slices.DeleteFunc(d.places, func(place int) bool { return hops[place] > focusHops })
		slices.SortStableFunc(d.places, func(a, b int) int { return hops[a] - hops[b] })
	}
	d.elided, d.places = max(len(d.places)-maxNodes, 0), d.places[:min(len(d.places), maxNodes)]
	slices.Sort(d.places)
	for _, link := range links {
		from, hasFrom := slices.BinarySearch(d.places, int(link.From))
		if to, hasTo := slices.BinarySearch(d.places, int(link.To)); hasFrom && hasTo {
			link.From, link.To = int32(from), int32(to)
			d.arrows = append(d.arrows, link)
		}
	}
	slices.SortStableFunc(d.arrows, func(a, b graph.FileLink) int {
		return cmp.Or(falseFirst(b.Imports, a.Imports), cmp.Compare(rounded(b.Weight), rounded(a.Weight)))
	})
	d.undrawn, d.arrows = max(len(d.arrows)-maxEdges, 0), d.arrows[:min(len(d.arrows), maxEdges)]
	slices.SortFunc(d.arrows, func(a, b graph.FileLink) int { return int(cmp.Or(a.From-b.From, a.To-b.To)) })
	return d, nil
}

func (v *view) hopsFromSeeds(r *ranking, links []graph.FileLink) []int {
	hops := slices.Repeat([]int{focusHops + 1}, len(r.order))
	for _, seed := range r.seeds {
		if place := v.Place(seed); place >= 0 {
			hops[place] = 0
		}
	}
	for range focusHops {
		for _, link := range links {
			hops[link.From], hops[link.To] = min(hops[link.From], hops[link.To]+1), min(hops[link.To], hops[link.From]+1)
		}
	}
	return hops
}

// positions lists where a group's drawn members are in d.places.
func (d *drawing) positions(v *view, group Community) (positions []int) {
	for _, member := range group.Members {
		if at, drawn := slices.BinarySearch(d.places, v.Place(v.File(member))); drawn {
			positions = append(positions, at)
		}
	}
	return positions
}

func (d *drawing) mermaid(v *view, groups []Community) string {
	var text strings.Builder
	text.WriteString("flowchart LR\n    %% solid: imports, dashed: references\n")
	for i, group := range groups {
		positions, indent := slices.Sorted(slices.Values(d.positions(v, group))), "    "
		boxed := group.Label != "" && len(positions) > 0
		if boxed {
			fmt.Fprintf(&text, "    subgraph c%d[%s]\n", i, mermaidLabel(group.Label))
			indent += "    "
		}
		for _, at := range positions {
			fmt.Fprintf(&text, "%sn%d[%s]\n", indent, at, mermaidLabel(v.Code()[d.places[at]].Path))
		}
		if boxed {
			text.WriteString("    end\n")
		}
	}
	for _, arrow := range d.arrows {
		fmt.Fprintf(&text, "    n%d %s n%d\n", arrow.From, map[bool]string{true: "-->", false: "-.->"}[arrow.Imports], arrow.To)
	}
	if d.elided > 0 {
		fmt.Fprintf(&text, "    n_elided[\"... %s\"]\n", render.Count(d.elided, "more file"))
	}
	if d.undrawn > 0 {
		fmt.Fprintf(&text, "    %%%% %s not drawn\n", render.Count(d.undrawn, "more arrow"))
	}
	return text.String()
}

// mermaidLabel writes as an entity whatever Mermaid or its Markdown could take for syntax.
func mermaidLabel(label string) string {
	var text strings.Builder
	runes := []rune(label)
	isWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	for i, r := range runes {
		if isWord(i) || strings.ContainsRune("/.-() ", r) || r == '_' && isWord(i-1) && isWord(i+1) {
			text.WriteRune(r)
		} else {
			fmt.Fprintf(&text, "#%d;", r)
		}
	}
	return `"` + text.String() + `"`
}

// Matches reports whether a saved diagram, bare or in a page's first mermaid fence, is this one.
func (d *Diagram) Matches(saved string) bool {
	saved = strings.ReplaceAll(saved, "\r\n", "\n")
	if _, fenced, ok := strings.Cut(saved, "```mermaid"); ok {
		saved, _, _ = strings.Cut(fenced, "```")
	}
	return strings.TrimSpace(saved) == strings.TrimSpace(d.Mermaid)
}

// Text renders the result, with the diagram in a fence.
func (d *Diagram) Text() string {
	return d.newPage().String() + "```mermaid\n" + d.Mermaid + "```\n"
}
