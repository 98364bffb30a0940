package navigate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
)

// Companions is the tests that use a map's files, directly or through one other file.
type Companions struct {
	Limited
	Rows []Companion `json:"rows"`
}

// Companion is one test file, with the lines of its first test that uses what it covers.
type Companion struct {
	Path   string   `json:"path"`
	Start  int      `json:"start"`
	End    int      `json:"end"`
	Covers []string `json:"covers"`
	Depth  int      `json:"depth"`
	Weight float64  `json:"weight"`

	namesake int // the place on the map of the first file that it is named after, counted from the end
}

const (
	companionsShown = 5
	companionHops   = 2
)

func (v *view) companions(r *ranking, files []*index.File) (c Companions) {
	users := make([][]int32, len(v.Code())) // indexes into the links
	for i, link := range r.links {
		if link.Bound {
			users[link.To] = append(users[link.To], int32(i))
		}
	}
	tests, isTest := map[int32]*Companion{}, map[int32]bool{}
	for i, f := range files {
		if v.Place(f) < 0 {
			continue
		}
		seen, frontier := map[int32]bool{}, []int32{int32(v.Place(f))}
		for depth := 1; depth <= companionHops; depth++ {
			var next []int32
			for _, place := range frontier {
				for _, at := range users[place] {
					link := r.links[at]
					user := v.Code()[link.From]
					if _, known := isTest[link.From]; !known {
						isTest[link.From] = v.Tests.Collected(user.Path) && !slices.Contains(files, user)
					}
					if seen[link.From] {
						continue
					}
					if seen[link.From] = true; !isTest[link.From] {
						next = append(next, link.From)
						continue
					}
					tests[link.From] = cmp.Or(tests[link.From], &Companion{Path: user.Path, Depth: depth})
					tests[link.From].cover(f, len(files)-i, depth, link.Weight)
				}
			}
			frontier = next
		}
	}
	sorted := slices.SortedFunc(maps.Values(tests), func(a, b *Companion) int {
		return cmp.Or(b.namesake-a.namesake, a.Depth-b.Depth, len(b.Covers)-len(a.Covers), cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.Path, b.Path))
	})
	sorted, c.Limited = limited(sorted, companionsShown)
	c.Rows = []Companion{}
	for _, row := range sorted {
		row.Start, row.End = firstUse(r.edges, v.File(row.Path), row.Covers)
		c.Rows = append(c.Rows, *row)
	}
	return c
}

func (c *Companion) cover(f *index.File, priority, depth int, weight float64) {
	if testfiles.IsNamesake(c.Path, f.Path) {
		c.namesake = max(c.namesake, priority)
	}
	if depth < c.Depth {
		c.Depth, c.Covers, c.Weight = depth, nil, 0
	}
	if depth == c.Depth {
		c.Covers, c.Weight = append(c.Covers, f.Path), rounded(c.Weight+weight)
	}
}

func firstUse(edges *graph.Edges, test *index.File, covered []string) (start, end int) {
	for holder := range graph.Symbols(test) {
		for use := range edges.Out(holder) {
			if use.Tier.IsBound() && slices.Contains(covered, use.To.File.Path) {
				return linesOf(holder)[0], linesOf(holder)[1]
			}
		}
	}
	return 1, int(test.Facts().Lines)
}
