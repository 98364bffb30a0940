package graph

import (
	"context"
	"iter"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/patchwinnow/winnow/internal/code/facts/wire"
	"github.com/patchwinnow/winnow/internal/sys/parallel"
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
		var parts [][]byte
		if parts, err = t.encode(ctx); err == nil {
			g.Remember(parts)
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

// recordsPerPart keeps the stored parts small, as SQLite and its driver each copy one whole, and lets all cores work on them.
const recordsPerPart = 32

// codeHead codes all of a table but the contents of its records.
func (t *table) codeHead(c *wire.Coder) {
	count, names := int32(len(t.records)), slices.Collect(maps.Keys(t.read))
	if wire.Int(c, &count); c.Reading() {
		t.records = make([]*record, count)
	}
	for i := range wire.Slice(c, &t.others) {
		c.String(&t.others[i])
	}
	for i := range wire.Slice(c, &names) {
		c.String(&names[i])
		sum := t.read[names[i]]
		wire.Uint(c, &sum)
		t.read[names[i]] = sum
	}
}

func codeRecords(records []*record) func(*wire.Coder) {
	return func(c *wire.Coder) {
		for i := range records {
			if c.Reading() {
				records[i] = new(record)
			}
			records[i].code(c)
		}
	}
}

// encode returns the head, and then the records. Each part is sealed with its place.
func (t *table) encode(ctx context.Context) ([][]byte, error) {
	runs := slices.Collect(slices.Chunk(t.records, recordsPerPart))
	parts := make([][]byte, 1+len(runs))
	parts[0] = []byte(wire.Encode(0, t.codeHead))
	return parts, parallel.Each(ctx, len(runs), func(i int) { parts[1+i] = []byte(wire.Encode(uint64(1+i), codeRecords(runs[i]))) })
}

// decodeTable gives an empty table for parts that are absent or damaged. It fails only when ctx ends.
func decodeTable(ctx context.Context, parts []string) (*table, error) {
	t := &table{read: map[string]uint64{}}
	var damaged atomic.Bool
	damaged.Store(len(parts) == 0 || wire.Decode(parts[0], 0, t.codeHead) != nil)
	runs := slices.Collect(slices.Chunk(t.records, recordsPerPart))
	err := parallel.Each(ctx, len(runs), func(i int) {
		if len(parts) != 1+len(runs) || wire.Decode(parts[1+i], uint64(1+i), codeRecords(runs[i])) != nil {
			damaged.Store(true)
		}
	})
	if damaged.Load() {
		return &table{read: map[string]uint64{}}, err
	}
	return t, err
}
