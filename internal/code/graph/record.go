package graph

import (
	"cmp"
	"iter"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/facts/wire"
)

// A record is one file, bound: enough to follow references through it without its facts.
// It names symbols by their numbers in Edges.Nodes, and a file by that of its top level.
type record struct {
	path, family string
	version      uint64
	header       uint32 // sums up what can change the meaning of any name in other files
	isGarbled    bool   // it may declare any name
	words        string // those of its imports, each between spaces

	outlines []Outline // its top level, then its symbols
	offers   []offer
	uses     []use     // by from
	unbound  []unbound // by from
	loads    []load
	lists    []int32 // runs of numbers, each after -1 less its length
}

// Outline is the little of a declaration that questions about a whole repository need.
type Outline struct {
	Name, Qualified string
	Traits          facts.Traits
	Parent          int32 // the index of the symbol that holds it in the text, or facts.Top

	marks         Marks
	sum           uint32 // changes with anything that a binding through it depends on
	params, twins int32
	// Runs in the record's lists.
	owners, ancestors, embeds, standsFor int32
}

// Marks are yes-or-no findings about a declaration.
type Marks uint32

// The marks.
const (
	IsFunction Marks = 1 << iota
	IsType
	IsModule
	IsLocal     // as Symbol.IsLocal
	IsDetached  // a member that is declared outside its type
	Constructs  // it runs when its owner is made
	KnownWhole  // a type, all of whose ancestors are in the repository and make no members at run time
	isInterface // as Symbol.IsInterface
	isMethod
	isAlias
	isDefined    // a Go type that is defined as another, whose fields it has but not its methods
	isOutOfSight // no other code can hold it
)

// Is reports whether the declaration has any of the marks.
func (o *Outline) Is(marks Marks) bool { return o.marks&marks != 0 }

// IsListed is Symbol.IsListed.
func (o *Outline) IsListed() bool { return !o.Is(IsLocal) && !o.Traits.Has(facts.Assigned) }

// An offer is a name that a file passes on without declaring it, with a sum as Outline has.
type offer struct {
	name string
	sum  uint32
}

// A use stands for the references of one symbol to another that are alike.
type use struct {
	from, to int32
	receiver int32 // a run of the types that a member is selected from, or one of the two constants
	count    uint8
	manner   manner
}

const (
	anyReceiver   = 0
	superReceiver = -1
)

// manner packs a reference's role, its tier and whether it is gone at run time.
type manner uint8

func newManner(ref *facts.Ref, tier Tier) manner {
	m := manner(ref.Role) | manner(tier)<<3
	if ref.Traits.Has(facts.TypeOnly) {
		m |= 1 << 6
	}
	return m
}

func (m manner) role() facts.Role      { return facts.Role(m & 7) }
func (m manner) tier() Tier            { return Tier(m >> 3 & 7) }
func (m manner) typeOnly() bool        { return m>>6 != 0 }
func (m manner) with(tier Tier) manner { return m&^(7<<3) | manner(tier)<<3 }

// unbound is a use without a to. What it may mean depends on every file, so that is not stored.
type unbound struct {
	use
	name    string
	bare    bool
	ref     int32 // the index of the first reference that it stands for
	guesses *Guesses
}

type load struct {
	files    int32 // a run
	typeOnly bool
}

// run returns the numbers at an offset of lists. Offset 0 has none.
func (r *record) run(at int32) []int32 {
	if at <= 0 {
		return nil
	}
	return r.lists[at : at-1-r.lists[at-1]]
}

func (r *record) addRun(numbers []int32) int32 {
	if len(numbers) == 0 {
		return 0
	}
	r.lists = append(append(r.lists, -1-int32(len(numbers))), numbers...)
	return int32(len(r.lists) - len(numbers))
}

// loaded yields the top level of each file that the record's imports load.
func (r *record) loaded() iter.Seq2[int32, load] {
	return func(yield func(int32, load) bool) {
		for _, l := range r.loads {
			for _, top := range r.run(l.files) {
				if !yield(top, l) {
					return
				}
			}
		}
	}
}

// heldBy returns the rows that one symbol holds, from a list that is sorted by holder.
func heldBy[T any](rows []T, from int32, holder func(T) int32) []T {
	compare := func(row T, from int32) int { return cmp.Compare(holder(row), from) }
	start, _ := slices.BinarySearchFunc(rows, from, compare)
	end, _ := slices.BinarySearchFunc(rows, from+1, compare)
	return rows[start:end]
}

// renumber reports whether all that the record names still has a number.
func (r *record) renumber(numbers []int32) bool {
	whole := true
	move := func(number *int32) {
		*number = numbers[*number]
		whole = whole && *number >= 0
	}
	for i := range r.uses {
		move(&r.uses[i].from)
		move(&r.uses[i].to)
	}
	for i := range r.unbound {
		move(&r.unbound[i].from)
	}
	for i, number := range r.lists {
		if number >= 0 {
			move(&r.lists[i])
		}
	}
	return whole
}

func (r *record) code(c *wire.Coder) {
	c.String(&r.path)
	c.String(&r.family)
	c.String(&r.words)
	wire.Uint(c, &r.version)
	wire.Uint(c, &r.header)
	c.Bool(&r.isGarbled)
	for i := range wire.Slice(c, &r.outlines) {
		r.outlines[i].code(c)
	}
	for i := range wire.Slice(c, &r.offers) {
		c.String(&r.offers[i].name)
		wire.Uint(c, &r.offers[i].sum)
	}
	var from, to, listed int32
	for i := range wire.Slice(c, &r.uses) {
		r.uses[i].code(c, &from)
		wire.After(c, &r.uses[i].to, &to)
	}
	for i := range wire.Slice(c, &r.unbound) {
		u := &r.unbound[i]
		u.code(c, &from)
		c.String(&u.name)
		c.Bool(&u.bare)
		wire.Int(c, &u.ref)
	}
	for i := range wire.Slice(c, &r.loads) {
		wire.Int(c, &r.loads[i].files)
		c.Bool(&r.loads[i].typeOnly)
	}
	for i := range wire.Slice(c, &r.lists) {
		wire.After(c, &r.lists[i], &listed)
	}
}

func (u *use) code(c *wire.Coder, lastFrom *int32) {
	wire.After(c, &u.from, lastFrom)
	wire.Int(c, &u.receiver)
	wire.Uint(c, &u.count)
	wire.Uint(c, &u.manner)
}

func (o *Outline) code(c *wire.Coder) {
	c.String(&o.Qualified)
	c.Suffix(&o.Name, o.Qualified)
	wire.Uint(c, &o.Traits)
	wire.Uint(c, &o.marks)
	wire.Uint(c, &o.sum)
	for _, number := range [...]*int32{&o.Parent, &o.params, &o.twins, &o.owners, &o.ancestors, &o.embeds, &o.standsFor} {
		wire.Int(c, number)
	}
}
