package navigate

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/navigate/internal/explorer"
)

// HTMLRequest asks for a page on which to explore the files that rank highest.
type HTMLRequest struct {
	MaxNodes   int // 200, up to 1000
	MaxEdges   int // 600, up to 5000
	Resolution float64
}

// HTML is one page that needs no network. It can be searched by path and by symbol.
type HTML struct {
	Answer
	Page   string `json:"html"`
	Nodes  int    `json:"nodes"`
	Elided int    `json:"elided"`
}

// HTML draws the graph of files, coloured by community.
func (r *Repo) HTML(ctx context.Context, q HTMLRequest) (*HTML, error) {
	if err := errors.Join(bounded("max nodes", &q.MaxNodes, 200, 1, 1000), bounded("max edges", &q.MaxEdges, 600, 1, 5000), checkResolution(&q.Resolution)); err != nil {
		return nil, err
	}
	return ask(ctx, r, func(v *view) (*HTML, error) {
		d, err := v.draw("", q.MaxNodes, math.MaxInt)
		if err != nil {
			return nil, err
		}
		page := explorer.Page{Title: filepath.Base(r.root), Files: make([]explorer.File, len(d.places)), Elided: d.elided, MaxArrows: q.MaxEdges}
		for at, place := range d.places {
			page.Files[at] = explorer.File{Path: v.Code()[place].Path, Rank: d.rank[place]}
			for s := range graph.Symbols(v.Code()[place]) {
				if s.IsListed() {
					page.Files[at].Symbols = append(page.Files[at].Symbols, s.Facts().Qualified)
				}
			}
		}
		for _, arrow := range d.arrows {
			page.Arrows = append(page.Arrows, explorer.Arrow{From: int(arrow.From), To: int(arrow.To), Weight: rounded(arrow.Weight)})
		}
		groups, _ := v.communities(d.links, q.Resolution)
		for _, group := range groups {
			if members := d.positions(v, group); len(members) > 0 {
				page.Groups = append(page.Groups, explorer.Group{Label: group.Label, Members: members})
			}
		}
		var text strings.Builder
		err = page.Write(&text)
		return &HTML{Page: text.String(), Nodes: len(d.places), Elided: d.elided}, err
	})
}

// Text returns the page.
func (h *HTML) Text() string { return h.Page }
