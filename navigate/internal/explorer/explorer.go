// Package explorer writes the page on which a graph of files can be searched and browsed.
package explorer

import (
	"cmp"
	_ "embed" // the page's parts
	"html/template"
	"io"
	"math"
	"slices"

	"github.com/patchwinnow/winnow/internal/output/render"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	styleSheet string
	//go:embed page.js
	script string
)

// Page is what is shown. Arrows and Groups name files by their place in Files.
type Page struct {
	Title     string
	Files     []File
	Arrows    []Arrow
	Groups    []Group
	Elided    int
	MaxArrows int // to draw at once; a chosen file shows all of its own
}

// File is one dot.
type File struct {
	Path    string
	Rank    float64
	Symbols []string
	X, Y    float64 // set by Write
}

// Arrow says that one file depends on another.
type Arrow struct {
	From, To int
	Weight   float64
}

// Group is a community, with its best connected file first.
type Group struct {
	Label   string
	Members []int
}

// Write lays the page out and writes it.
func (p Page) Write(w io.Writer) error {
	p.layOut()
	slices.SortStableFunc(p.Arrows, func(a, b Arrow) int { return cmp.Compare(b.Weight, a.Weight) })
	page, err := template.New("page").Parse(pageSource)
	if err != nil {
		return err
	}
	return page.Execute(w, map[string]any{
		"Page": p, "Style": template.CSS(styleSheet), "Script": template.JS(script),
		"Policy": render.ContentPolicy(styleSheet, script),
	})
}

const (
	spacing     = 34
	goldenAngle = 2.399963
)

// layOut makes a sunflower of each group, and puts each at the first free spot along a spiral.
func (p Page) layOut() {
	type disc struct{ x, y, radius float64 }
	var taken []disc
	turn := 0.0
	for _, group := range p.Groups {
		d := disc{radius: spacing * (math.Sqrt(float64(len(group.Members))) + 0.5)}
		overlaps := func(other disc) bool { return math.Hypot(d.x-other.x, d.y-other.y) < d.radius+other.radius }
		for turn = max(turn-4*math.Pi, 0); slices.ContainsFunc(taken, overlaps); turn += 0.05 {
			d.x, d.y = 1.3*spacing*turn*math.Cos(turn)/4, spacing*turn*math.Sin(turn)/4
		}
		taken = append(taken, d)
		for i, member := range group.Members {
			distance, angle := spacing*math.Sqrt(float64(i)), goldenAngle*float64(i)
			p.Files[member].X, p.Files[member].Y = math.Round(d.x+distance*math.Cos(angle)), math.Round(d.y+distance*math.Sin(angle))
		}
	}
}
