package lint

import (
	"slices"

	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/measure"
)

// tellingBody is the number of tokens from which an equal body means the same function.
const tellingBody = 4

// unit is a measured function of a changed file.
type unit struct {
	*facts.Symbol
	file *pair

	old   *unit  // what a function of a new side was before, if anything
	match string // how that was told: body, name, collision or new
}

// measured lists the pairs whose two sides can be compared function by function.
func (p *pass) measured() []*pair {
	return slices.DeleteFunc(p.code(), func(f *pair) bool {
		switch s := f.latest(); {
		case !measure.Covers(s.language.Name):
			if f.new != nil && s.language.Profile == extract.Symbols {
				p.skipLanguage(s)
			}
		case f.new != nil && len(f.old.facts().GarbledLines()) != len(f.new.facts().GarbledLines()):
			p.leave(gap{coverage, "functions were not compared, since the parser finds a syntax error on one side only; the syntax check shows a new one", gapDetail{Reason: "unparsable"}}, s.path)
		default:
			return false
		}
		return true
	})
}

// units lists the functions of the new sides, each with what it was before. Moves and renames are followed across files.
func (p *pass) units() []*unit {
	return share(p, "units", func() []*unit {
		var olds, news []*unit
		for _, f := range p.measured() {
			olds, news = append(olds, unitsOf(f, f.old)...), append(news, unitsOf(f, f.new)...)
		}
		type key struct {
			file *pair
			name string
			body uint64
		}
		left, unmatched := olds, news
		for _, round := range []struct {
			match string
			key   func(*unit) key
		}{
			{"body", func(u *unit) key { return key{u.file, u.Qualified, u.Measure.BodyKey} }},
			{"body", func(u *unit) key { return key{nil, u.Name, u.Measure.BodyKey} }},
			{"body", func(u *unit) key {
				if u.Measure.Tokens < tellingBody {
					return key{u.file, u.Qualified, u.Measure.BodyKey}
				}
				return key{body: u.Measure.BodyKey}
			}},
			{"name", func(u *unit) key { return key{u.file, u.Qualified, 0} }},
			{"name", func(u *unit) key { return key{nil, u.Qualified, 0} }},
			{"name", func(u *unit) key { return key{u.file, u.Name, 0} }},
			{"name", func(u *unit) key { return key{nil, u.Name, 0} }},
		} {
			left, unmatched = pairUp(left, unmatched, round.key, func(old, u *unit, rivals bool) {
				if u.old, u.match = old, round.match; rivals && round.match == "name" {
					u.match = "collision"
				} else if u.Name == old.Name && u.Signature != old.Signature {
					u.match = "name"
				}
			})
		}
		return news
	})
}

func unitsOf(f *pair, s *side) []*unit {
	var units []*unit
	for i, symbols := 0, s.facts().Symbols; i < len(symbols); i++ {
		if symbols[i].Measure.Complexity > 0 {
			units = append(units, &unit{Symbol: &symbols[i], file: f, match: "new"})
		}
	}
	return units
}

// pairUp joins old and new items of equal keys, in their order, and returns those that are left.
// It tells join whether there was more than one way to do so.
func pairUp[T any, K comparable](olds, news []T, key func(T) K, join func(old, item T, rivals bool)) (oldLeft, newLeft []T) {
	waiting, wanting, taken := map[K][]int{}, map[K]int{}, map[K]int{}
	for i, old := range olds {
		waiting[key(old)] = append(waiting[key(old)], i)
	}
	for _, item := range news {
		wanting[key(item)]++
	}
	joined := make([]bool, len(olds))
	for _, item := range news {
		k := key(item)
		if taken[k] == len(waiting[k]) {
			newLeft = append(newLeft, item)
			continue
		}
		i := waiting[k][taken[k]]
		joined[i], taken[k] = true, taken[k]+1
		if join != nil {
			join(olds[i], item, len(waiting[k])+wanting[k] > 2)
		}
	}
	for i, old := range olds {
		if !joined[i] {
			oldLeft = append(oldLeft, old)
		}
	}
	return oldLeft, newLeft
}
