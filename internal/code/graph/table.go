package graph

import (
	"context"
	"iter"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/patchwinnow/winnow/internal/code/facts/wire"
)

// A table is the records of all code in a snapshot, and what else they were made from.
type table struct {
	records []*record         // by place
	others  []string          // the paths of the files that are not code
	read    map[string]uint64 // the contentSum of each settings file that a binding consulted
	rebound int               // the records that this process made
}

// table takes the stored one that is nearest to the snapshot, brings it up to date, and stores the result.
func (g *Graph) table(ctx context.Context, first []int32) (*table, error) {
	stored, isOwn := g.Recall()
	earlier, err := decodeTable(ctx, stored)
	if err != nil {
		return nil, err
	}
	if isOwn && len(earlier.records) == len(g.code) && g.hasRead(earlier.read) {
		return earlier, nil
	}
	t, err := g.rebind(ctx, earlier, first)
	if err == nil && g.Keeps() {
		var encoded string
		if encoded, err = t.encode(ctx); err == nil {
			g.Remember([]byte(encoded))
		}
	}
	return t, err
}

func (g *Graph) otherPaths() (paths []string) {
	for _, f := range g.Files() {
		if g.Place(f) < 0 {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// paths says of each file whether it is code.
func (t *table) paths() map[string]bool {
	paths := make(map[string]bool, len(t.records)+len(t.others))
	for _, r := range t.records {
		paths[r.path] = true
	}
	for _, name := range t.others {
		paths[name] = false
	}
	return paths
}

// consult notes that bindings depend on all of a file, or on its absence.
func (g *Graph) consult(name string) { g.consulted.Store(name, true) }

func (g *Graph) consultedSums() iter.Seq2[string, uint64] {
	return func(yield func(string, uint64) bool) {
		g.consulted.Range(func(name, _ any) bool { return yield(name.(string), g.contentSum(name.(string))) })
	}
}

func (g *Graph) contentSum(name string) uint64 {
	if f := g.File(name); f != nil && f.Language != nil {
		return f.Version()
	}
	return xxhash.Sum64(g.text(name))
}

func (g *Graph) hasRead(sums map[string]uint64) bool {
	for name, sum := range sums {
		if g.contentSum(name) != sum {
			return false
		}
	}
	return true
}

// stored is a table whose records are encoded each by itself, so that all cores can work on them.
type stored struct {
	records, others, read []string
	sums                  []uint64
}

func (s *stored) code(c *wire.Coder) {
	for _, texts := range []*[]string{&s.records, &s.others, &s.read} {
		for i := range wire.Slice(c, texts) {
			c.String(&(*texts)[i])
		}
	}
	for i := range wire.Slice(c, &s.sums) {
		wire.Uint(c, &s.sums[i])
	}
}

func (t *table) encode(ctx context.Context) (string, error) {
	s := stored{records: make([]string, len(t.records)), others: t.others}
	for name, sum := range t.read {
		s.read, s.sums = append(s.read, name), append(s.sums, sum)
	}
	err := inParallel(ctx, len(t.records), func(i int) { s.records[i] = wire.Encode(0, t.records[i].code) })
	return wire.Encode(0, s.code), err
}

// decodeTable gives an empty table for data that is absent or damaged. It fails only when ctx ends.
func decodeTable(ctx context.Context, data string) (*table, error) {
	var s stored
	empty := &table{read: map[string]uint64{}}
	if wire.Decode(data, 0, s.code) != nil {
		return empty, nil //nolint:nilerr // it is only a cache
	}
	t := &table{records: make([]*record, len(s.records)), others: s.others, read: map[string]uint64{}}
	for i, name := range s.read {
		t.read[name] = s.sums[i]
	}
	var damaged atomic.Bool
	err := inParallel(ctx, len(s.records), func(i int) {
		if t.records[i] = new(record); wire.Decode(s.records[i], 0, t.records[i].code) != nil {
			damaged.Store(true)
		}
	})
	if damaged.Load() {
		return empty, err
	}
	return t, err
}
