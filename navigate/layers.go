package navigate

import (
	"context"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// LayersRequest asks how the code is stacked.
type LayersRequest struct {
	Layer string // only this one, in any case
	Limit int    // 30 files in each layer, and as many violations
}

// Layers is the files of code, from the bottom up.
type Layers struct {
	Answer
	Configured      bool             `json:"configured"` // by winnow.toml, rather than derived from imports
	Layers          []Layer          `json:"layers"`
	Violations      []LayerViolation `json:"violations"`
	TotalViolations int              `json:"total_violations"`
}

// Layer is one layer's files.
type Layer struct {
	Name string `json:"name"`
	Limited
	Files []string `json:"files"`
}

// LayerViolation is an import from a configured layer into one above it.
type LayerViolation struct {
	Path      string `json:"path"`
	Line      int    `json:"line"`
	Imports   string `json:"imports"`
	FromLayer string `json:"from_layer"`
	ToLayer   string `json:"to_layer"`
}

// Layers sorts files into the layers of winnow.toml, or else into those that their imports show.
func (r *Repo) Layers(ctx context.Context, q LayersRequest) (*Layers, error) {
	if err := bounded("limit", &q.Limit, 30, 1, maxLimit); err != nil {
		return nil, err
	}
	return askImpact(ctx, r, func(v *view, a *impact.Analysis) (*Layers, error) {
		layers, breaches := a.Layers()
		result := &Layers{Configured: len(v.Config.Layers) > 0, Layers: []Layer{}, Violations: []LayerViolation{}}
		isWanted := func(name string) bool { return q.Layer == "" || strings.EqualFold(name, q.Layer) }
		var names []string
		for i, layer := range layers {
			names = append(names, layer.Name)
			if i < len(v.Config.Layers) && len(layer.Files) == 0 {
				result.note("the layer %s has no file of code", layer.Name)
			}
			if isWanted(layer.Name) && (len(layer.Files) > 0 || q.Layer != "") {
				files, cut := limited(layer.Files, q.Limit)
				result.Layers = append(result.Layers, Layer{layer.Name, cut, pathsOf(files)})
			}
		}
		if !slices.ContainsFunc(names, isWanted) {
			return nil, notFoundf("no layer is named %q; there are %s", q.Layer, strings.Join(names, ", "))
		}
		for _, b := range breaches {
			if !isWanted(b.FromLayer) {
				continue
			}
			if result.TotalViolations++; len(result.Violations) < q.Limit {
				result.Violations = append(result.Violations, LayerViolation{b.From.Path, int(b.Import.Line), b.To.Path, b.FromLayer, b.ToLayer})
			}
		}
		return result, nil
	})
}

// Text renders the result.
func (l *Layers) Text() string {
	p := l.newPage()
	if len(l.Layers) == 0 {
		p.line("no files of code")
	}
	for _, layer := range l.Layers {
		p.line("%s: %s", layer.Name, render.Count(layer.Total, "file"))
		for _, name := range layer.Files {
			p.line("  %s", name)
		}
		p.omitted(layer.Omitted, "file", "raise limit")
	}
	if l.Configured {
		p.line("%s", render.Count(l.TotalViolations, "violation"))
	}
	for _, v := range l.Violations {
		p.line("  %s:%d imports %s (%s -> %s)", v.Path, v.Line, v.Imports, v.FromLayer, v.ToLayer)
	}
	p.omitted(l.TotalViolations-len(l.Violations), "violation", "raise limit")
	return p.String()
}
