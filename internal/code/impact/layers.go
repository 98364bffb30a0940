package impact

import (
	"path"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/config"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// Layer is a named set of files, sorted by path.
type Layer struct {
	Name  string
	Files []*index.File
}

// Breach is an import from a layer into one above it.
type Breach struct {
	graph.Load
	FromLayer, ToLayer string
}

const testLayer = "test"

// Layers sorts the files of code from the bottom up: as the settings say, or else by their imports.
// Only layers from the settings can be breached.
func (a *Analysis) Layers() (layers []Layer, breaches []Breach) {
	names, placeOf := a.layersByImports()
	configured := a.g.Config.Layers
	if len(configured) > 0 {
		names, placeOf = a.layersBySettings(configured)
	}
	for _, name := range names {
		layers = append(layers, Layer{Name: name})
	}
	for _, f := range a.g.Code() {
		from := placeOf(f)
		layers[from].Files = append(layers[from].Files, f)
		if from >= len(configured) {
			continue
		}
		for _, load := range a.g.Loads(f) {
			isRepeat := len(breaches) > 0 && breaches[len(breaches)-1].From == f && breaches[len(breaches)-1].Import.Line == load.Import.Line
			if to := placeOf(load.To); to > from && to < len(configured) && !isRepeat {
				breaches = append(breaches, Breach{load, names[from], names[to]})
			}
		}
	}
	return layers, breaches
}

func (a *Analysis) layersBySettings(configured []config.Layer) (names []string, placeOf func(*index.File) int) {
	for _, layer := range configured {
		names = append(names, layer.Name)
	}
	places := map[*index.File]int{}
	for _, f := range a.g.Files() {
		place := slices.IndexFunc(configured, func(layer config.Layer) bool { return config.Matches(layer.Paths, f.Path) })
		if place < 0 {
			if place = len(configured); isCode(f) && a.IsTest(f) {
				place++
			}
		}
		places[f] = place
	}
	return append(names, "unassigned", testLayer), func(f *index.File) int { return places[f] }
}

// layersByImports stacks the units by their longest chain of imports. Those in a cycle stand side by side.
func (a *Analysis) layersByImports() (names []string, placeOf func(*index.File) int) {
	const foundation, core, feature, entry, standalone, test = 0, 1, 2, 3, 4, 5
	units := map[string]int32{}
	number := func(f *index.File) int32 {
		if _, known := units[unitOf(f)]; !known {
			units[unitOf(f)] = int32(len(units))
		}
		return units[unitOf(f)]
	}
	var links []graph.Link
	imports, imported := map[int32][]int32{}, map[int32]bool{}
	for _, f := range a.g.Code() {
		from := number(f)
		for _, load := range a.g.Loads(f) {
			if to := number(load.To); to != from && !a.IsTest(f) {
				if imported[to] = true; load.AtStart() && !slices.Contains(imports[from], to) {
					imports[from], links = append(imports[from], to), append(links, graph.Link{From: from, To: to})
				}
			}
		}
	}
	heights, tallest := make([]int, len(units)), 0
	for _, component := range graph.Components(len(units), links) {
		height := 0
		for _, unit := range component {
			for _, to := range imports[int32(unit)] {
				height = max(height, heights[to]+1)
			}
		}
		for _, unit := range component {
			if heights[unit] = height; imported[int32(unit)] {
				tallest = max(tallest, height)
			}
		}
	}
	return []string{"foundation", "core", "feature", "entry", "standalone", testLayer}, func(f *index.File) int {
		switch unit := number(f); {
		case a.IsTest(f):
			return test
		case !imported[unit] && heights[unit] == 0:
			return standalone
		case !imported[unit]:
			return entry
		case heights[unit] == 0:
			return foundation
		case heights[unit] <= (tallest+1)/2:
			return core
		}
		return feature
	}
}

// unitOf is a file's folder in the languages whose files use their neighbours without importing them, and else the file.
func unitOf(f *index.File) string {
	if f.Language != nil && slices.Contains([]string{"go", "jvm", "csharp"}, f.Language.Family) {
		return f.Language.Family + ":" + path.Dir(f.Path)
	}
	return f.Path
}
