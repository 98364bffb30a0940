package reach

import (
	"slices"
	"strings"
	"sync"
)

// A Footprint is what a test must touch to notice a change: for each file, some places. A file without any counts as
// a whole. A place is one of:
//
//	LINE                 the function that starts there at the base
//	name:NAME            a name that the module lacks at the base
//	member:CLASS:NAME    the same for one of its classes
//	import:MODULE:NAME   something that it does not import at the base; NAME may be empty
type Footprint map[string][]string

// wholeFile is the place that reading or loading a file touches.
const wholeFile = "0"

// An outline is a file, split into its outermost functions' bodies and the rest, which runs at load.
type outline interface {
	// changedIn lists the places by which a later version differs. It reports false if those are not all that does.
	changedIn(now outline) (places []string, ok bool)
}

// A Surveyor works out the footprints of changes to one base. It is safe for concurrent use.
type Surveyor struct {
	base sync.Map // path to func() outline
}

// Footprint is nil for a change that any test may notice.
func (s *Surveyor) Footprint(files []File) Footprint {
	footprint := Footprint{}
	for _, f := range files {
		l := languageOf(f.Path)
		switch {
		case f.Old == nil || f.New == nil || l == nil && f.Code:
			return nil
		case l == nil || l.outline == nil:
			footprint[f.Path] = nil
			continue
		}
		known, _ := s.base.LoadOrStore(f.Path, sync.OnceValue(func() outline { return l.outline(f.Path, f.Old) }))
		old, now := known.(func() outline)(), l.outline(f.Path, f.New)
		if old == nil || now == nil {
			return nil
		}
		places, ok := old.changedIn(now)
		if !ok {
			return nil
		}
		footprint[f.Path] = places
	}
	if len(footprint) == 0 {
		return nil
	}
	return footprint
}

// addsNames reports whether a file's footprint has places that the base lacks.
func (f File) addsNames() bool {
	places := new(Surveyor).Footprint([]File{f})[f.Path]
	return slices.ContainsFunc(places, func(place string) bool { return strings.Contains(place, ":") })
}

type function struct {
	place, body string
}

// changedBodies takes two versions of the same functions.
func changedBodies(old, now []function) (places []string) {
	for i, before := range old {
		if before.body != now[i].body {
			places = append(places, before.place)
		}
	}
	return places
}
