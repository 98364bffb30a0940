package graph

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/index"
)

// A rebinding makes a snapshot's records from those of an earlier one. It binds the files that changed, then
// those that spell a name whose meaning thereby changed, and so on until no meaning changes.
type rebinding struct {
	g       *Graph
	first   []int32            // as in Edges
	earlier map[string]*record // by path
	records []*record          // by place; the earlier one until the file is bound
	due     map[int]bool       // the places that have been or will be bound
	queue   []int
	read    map[string]uint64 // as in table
}

// mostNames is the number of changed names past which binding a whole family is quicker than searching for each.
const mostNames = 2000

func (g *Graph) rebind(ctx context.Context, earlier *table, first []int32) (*table, error) {
	r := &rebinding{g: g, first: first, earlier: map[string]*record{}, records: make([]*record, len(g.code)), due: map[int]bool{}, read: earlier.read}
	for _, old := range earlier.records {
		r.earlier[old.path] = old
	}
	var changes []change
	for place, f := range g.code {
		if r.records[place] = r.earlier[f.Path]; r.records[place] == nil || r.records[place].version != f.Version() {
			r.schedule(place)
		}
	}
	for _, old := range earlier.records {
		if g.placeOf(old.path) < 0 {
			changes = append(changes, changesIn(old, &record{})...)
		}
	}
	r.followPaths(earlier)
	for round := 0; round == 0 || len(r.queue) > 0; round++ {
		batch := r.queue
		r.queue = nil
		if err := r.bind(ctx, batch); err != nil {
			return nil, err
		} else if len(r.due) == len(g.code) {
			break
		}
		if round == 0 {
			r.renumber(earlier.records)
		}
		for _, place := range batch {
			changes = append(changes, changesIn(cmp.Or(r.earlier[g.code[place].Path], &record{}), r.records[place])...)
		}
		r.followNames(changes)
		changes = nil
	}
	return &table{records: r.records, others: g.otherPaths(), read: r.read, rebound: len(r.due)}, nil
}

func (r *rebinding) schedule(place int) {
	if !r.due[place] {
		r.due[place], r.queue = true, append(r.queue, place)
	}
}

// scheduleWhere tries the records of the files that are not due.
func (r *rebinding) scheduleWhere(isAffected func(*record) bool) {
	for place, kept := range r.records {
		if !r.due[place] && isAffected(kept) {
			r.schedule(place)
		}
	}
}

// mostRefsAtOnce bounds the facts that are in memory while many files are bound.
const mostRefsAtOnce = 300_000

func (r *rebinding) bind(ctx context.Context, places []int) error {
	family := func(place int) string { return r.g.code[place].Language.Family }
	slices.SortFunc(places, func(a, b int) int { return cmp.Or(cmp.Compare(family(a), family(b)), a-b) })
	total := 0
	for _, place := range places {
		total += r.g.code[place].Count().Refs
	}
	for g := r.g; len(places) > 0; {
		n := 0
		for refs := 0; n < len(places) && refs < mostRefsAtOnce && family(places[n]) == family(places[0]); n++ {
			refs += r.g.code[places[n]].Count().Refs
		}
		// A graph that has needed all of a family's facts would need them again.
		if total > mostRefsAtOnce && (g.family != family(places[0]) || g.byName.Load() == nil) {
			g = New(r.g.Unloaded())
			g.family = family(places[0])
		}
		files := make([]*index.File, n)
		for i, place := range places[:n] {
			files[i] = g.code[place]
		}
		if err := g.Each(ctx, files, func(i int, f *index.File) { r.records[places[i]] = g.newRecord(f, r.first) }); err != nil {
			return err
		} else if err := g.Err(); err != nil {
			return err
		}
		maps.Insert(r.read, g.consultedSums())
		places = places[n:]
	}
	return nil
}

// renumber brings the records that are kept to the new numbers. The files that changed must have been bound.
func (r *rebinding) renumber(earlier []*record) {
	var numbers []int32
	for _, old := range earlier {
		place, start := r.g.placeOf(old.path), len(numbers)
		numbers = append(numbers, slices.Repeat([]int32{-1}, len(old.outlines))...)
		if place < 0 {
			continue
		}
		for was, is := range counterparts(old, r.records[place]) {
			numbers[start+was] = r.first[place] + int32(is)
		}
	}
	r.scheduleWhere(func(kept *record) bool { return !kept.renumber(numbers) })
}

// counterparts pairs the outlines of two versions of a file by their qualified names, and namesakes in order.
func counterparts(old, now *record) iter.Seq2[int, int] {
	return func(yield func(was, is int) bool) {
		places := map[string][]int{}
		for i := 0; old.version != now.version && i < len(now.outlines); i++ {
			places[now.outlines[i].Qualified] = append(places[now.outlines[i].Qualified], i)
		}
		for was := range old.outlines {
			is := was
			if name := old.outlines[was].Qualified; old.version != now.version {
				if len(places[name]) == 0 {
					continue
				}
				is, places[name] = places[name][0], places[name][1:]
			}
			if !yield(was, is) {
				return
			}
		}
	}
}
