package graph

import (
	"go/token"
	"path"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// A change says that a name of a file now means something else, or without a name that any may.
type change struct {
	path, family, name string
	isMember           bool
}

// changesIn compares two records of a file. One that is not there has an empty record.
func changesIn(old, now *record) (changes []change) {
	known, stays := now, old.path == now.path
	if now.path == "" {
		known = old
	}
	everything := []change{{path: known.path, family: known.family}}
	if stays && old.header != now.header || (old.isGarbled || now.isGarbled) && old.version != now.version {
		return everything
	} else if known.family == "python" && !stays { // only an import leads to it, and followPaths has those
		return nil
	}
	for was, is := range counterparts(old, now) {
		// A type's bases decide what its members are, and their users need not spell the type.
		if old.outlines[was].Is(IsType) && old.outlines[was].sum != now.outlines[is].sum {
			return everything
		}
	}
	before, after := old.sums(known), now.sums(known)
	for key, sum := range before {
		if other, remains := after[key]; !remains || other != sum {
			changes = append(changes, key)
		}
	}
	for key := range after {
		if _, existed := before[key]; !existed {
			changes = append(changes, key)
		}
	}
	return changes
}

// sums has one for each name that a record declares or passes on.
func (r *record) sums(file *record) map[change]uint64 {
	const mixer = 0x9e3779b97f4a7c15
	sums := map[change]uint64{}
	add := func(name string, isMember bool, sum uint32) {
		key := change{file.path, file.family, name, isMember}
		sums[key] = (sums[key] + uint64(sum) + 1) * mixer
	}
	for i := 1; i < len(r.outlines); i++ {
		o := &r.outlines[i]
		add(o.Name, o.Parent != facts.Top || o.Is(IsDetached), o.sum)
	}
	for _, o := range r.offers {
		if o.name != "" || !spellsWhatItUses(file.family) {
			add(o.name, false, o.sum)
		}
	}
	return sums
}

func (r *rebinding) followNames(changes []change) {
	wholly := map[string]bool{}
	for _, c := range changes {
		wholly[c.family] = wholly[c.family] || c.name == "" || slices.Contains(implicitNames, c.name) || !spellsWhatItUses(c.family) || len(changes) > mostNames
	}
	r.scheduleWhere(func(kept *record) bool { return wholly[kept.family] })
	importers := map[string]map[*record]bool{}
	for _, c := range changes {
		if importers[c.path] == nil {
			importers[c.path] = r.importersOf(c.path)
			// Their rules are not the changed file's, so any of its names may matter.
			r.scheduleWhere(func(kept *record) bool { return kept.family != c.family && importers[c.path][kept] })
		}
		switch {
		case wholly[c.family]:
		case c.name == "default": // CommonJS takes it without a name
			r.scheduleWhere(func(kept *record) bool { return importers[c.path][kept] })
			fallthrough
		default:
			for _, f := range slices.Concat(r.g.Mentioning(c.name), r.g.Declaring(c.name)) {
				if place := r.g.Place(f); place >= 0 && !r.due[place] && mayReach(r.records[place], c, importers[c.path][r.records[place]]) {
					r.schedule(place)
				}
			}
		}
	}
}

// importersOf finds the kept records that load a file.
func (r *rebinding) importersOf(name string) map[*record]bool {
	importers, imported := map[*record]bool{}, r.g.placeOf(name)
	if imported < 0 { // theirs could not be renumbered
		return importers
	}
	top := r.first[imported]
	for place, kept := range r.records {
		if !r.due[place] && slices.ContainsFunc(kept.loads, func(l load) bool { return slices.Contains(kept.run(l.files), top) }) {
			importers[kept] = true
		}
	}
	return importers
}

// implicitNames are the members that give a value its type without being spelt where it is used.
var implicitNames = []string{"constructor", "__enter__", "__aenter__"}

// spellsWhatItUses reports whether a family's files can depend on another's declaration only by spelling its name,
// or that of something whose sum covers it. In any other, a changed declaration has the whole family bound again.
func spellsWhatItUses(family string) bool {
	return family == "python" || family == "go" || family == "script"
}

// mayReach reports whether a name in a file may be one that changed.
func mayReach(user *record, c change, importsIt bool) bool {
	if user.family != c.family {
		return false
	}
	return c.family != "go" || path.Dir(user.path) == path.Dir(c.path) || token.IsExported(c.name) && (c.isMember || importsIt)
}
