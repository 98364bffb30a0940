package graph

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// A recorder binds one file.
type recorder struct {
	*record
	g     *Graph
	f     *index.File
	first []int32 // the number of each file's top level, by place
}

func (g *Graph) newRecord(f *index.File, first []int32) *record {
	r := recorder{&record{path: f.Path, family: f.Language.Family, version: f.Version(), words: importWords(f)}, g, f, first}
	r.outlines = append(make([]Outline, 0, 1+len(f.Facts().Symbols)), outlineOf(Top(f)))
	for s := range Symbols(f) {
		r.addOutline(s)
	}
	r.header, r.offers, r.isGarbled = g.headerSum(f), g.offersOf(f), len(f.Facts().GarbledLines()) > 0
	r.addUses()
	for i, imported := range f.Facts().Imports {
		var tops []Symbol
		for to := range g.LoadedBy(f, i) {
			if tops = append(tops, Top(to)); g.Place(to) < 0 {
				g.consult(to.Path)
			}
		}
		if run := r.addRun(r.numbers(tops)); run != 0 {
			r.loads = append(r.loads, load{run, imported.Traits.Has(facts.TypeOnly)})
		}
	}
	return r.record
}

func (r *recorder) number(s Symbol) int32 {
	if place := r.g.Place(s.File); place >= 0 {
		return r.first[place] + 1 + s.Index
	}
	return -1
}

// numbers leaves out what is not code.
func (r *recorder) numbers(symbols []Symbol) (numbers []int32) {
	for _, s := range symbols {
		if number := r.number(s); number >= 0 {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// outlineOf has what a symbol's own file tells.
func outlineOf(s Symbol) Outline {
	d := s.Facts()
	o := Outline{Name: d.Name, Qualified: d.Qualified, Traits: d.Traits, Parent: d.Parent, params: int32(len(d.Params))}
	o.mark(IsFunction, d.Kind.IsFunction())
	o.mark(IsType, d.Kind.IsType())
	o.mark(IsModule, d.Kind == facts.Module)
	o.mark(IsLocal, s.IsLocal())
	o.mark(IsDetached, d.Owner.Form != facts.Unknown)
	o.mark(isInterface, s.IsInterface())
	o.mark(isMethod, d.Kind == facts.Method)
	o.mark(isAlias, d.Kind == facts.TypeAlias)
	// The members of a local type stay in sight, since a value of it may get out.
	o.mark(isOutOfSight, d.Traits.Has(facts.Deferred) || d.Parent != facts.Top && s.Parent().Facts().Kind.IsFunction())
	return o
}

func (o *Outline) mark(marks Marks, has bool) {
	if has {
		o.marks |= marks
	}
}

func (r *recorder) addOutline(s Symbol) {
	o, isGo := outlineOf(s), r.family == "go"
	o.sum, o.twins = r.g.declarationSum(s), int32(len(r.g.Twins(s)))
	if owner, ok := r.g.OwnerOf(s); ok {
		owners := []Symbol{owner}
		if isGo { // a method serves its type on every platform
			owners = append(owners, without(r.g.walk().typeAround(s).Symbols, func(twin Symbol) bool { return twin == owner })...)
		}
		o.mark(Constructs, s.Constructs(owner))
		o.owners, o.standsFor = r.addRun(r.numbers(owners)), r.addRun(r.numbers(r.g.declaredToStandFor(s)))
	}
	if o.Is(IsType) {
		ancestors, whole := r.g.Ancestors(s)
		o.mark(KnownWhole, whole)
		o.ancestors = r.addRun(r.numbers(ancestors))
	}
	if o.Is(IsType) && isGo {
		inner, _ := goRules{}.embeddedIn(r.g.walk(), s)
		var types []Symbol
		for _, e := range inner {
			types = append(types, e.typ)
			o.mark(isDefined, e.fieldsOnly)
		}
		o.embeds = r.addRun(r.numbers(types))
	}
	r.outlines = append(r.outlines, o)
}

func (r *recorder) addUses() {
	type alike struct {
		use
		name, keywords string
		args           int32
		traits         facts.Traits
	}
	refs, rows, guessed, receivers := r.f.Facts().Refs, map[use]int{}, map[alike]int{}, map[Symbol]int32{}
	for i, t := range r.g.Bindings(r.f) {
		ref := &refs[i]
		symbols, tier := r.g.bound(r.f, i, t)
		if tier.IsBound() && len(symbols) == 0 {
			continue
		}
		u := use{from: r.number(Symbol{r.f, ref.Within}), manner: newManner(ref, tier), receiver: r.receiverOf(ref, symbols, receivers)}
		if !tier.IsBound() {
			key := alike{use: u, name: ref.Name, traits: ref.Traits & (facts.Member | facts.Spread)}
			if checksArguments(r.f) {
				key.args, key.keywords = ref.Args, ref.Keywords
			}
			if ref.Role == facts.Imports { // each is judged by itself
				key.args = int32(i)
			}
			if at, seen := guessed[key]; !seen || r.unbound[at].count == math.MaxUint8 {
				guessed[key], r.unbound = len(r.unbound), append(r.unbound, unbound{use: u, name: ref.Name, bare: isBare(r.f, ref), ref: int32(i)})
			}
			r.unbound[guessed[key]].count++
		}
		for _, s := range symbols {
			if u.to = r.number(s); u.to < 0 {
				continue
			}
			at, seen := rows[u]
			if !seen || r.uses[at].count == math.MaxUint8 {
				at, r.uses = len(r.uses), append(r.uses, u)
				rows[u] = at
			}
			r.uses[at].count++
		}
	}
	slices.SortStableFunc(r.uses, func(a, b use) int { return cmp.Compare(a.from, b.from) })
	slices.SortStableFunc(r.unbound, func(a, b unbound) int { return cmp.Compare(a.from, b.from) })
	r.uses, r.unbound = slices.Clone(r.uses), slices.Clone(r.unbound) // without their spare room
}

// receiverOf is anyReceiver where the receiver rules out nothing that can stand for the members.
func (r *recorder) receiverOf(ref *facts.Ref, members []Symbol, runs map[Symbol]int32) int32 {
	if r.family == "go" && (len(members) == 0 || !members[0].Facts().Traits.Has(facts.Abstract)) {
		return anyReceiver
	}
	types, isSuper := r.g.receivers(r.f, ref)
	switch {
	case isSuper:
		return superReceiver
	case len(types) == 0 || len(members) == 1 && slices.Contains(types, members[0].Parent()):
		return anyReceiver
	case len(types) > 1:
		return r.addRun(r.numbers(types))
	}
	if _, listed := runs[types[0]]; !listed {
		runs[types[0]] = r.addRun(r.numbers(types))
	}
	return runs[types[0]]
}

// unspelt stands among the words of an import that names no file or folder, such as `from .. import *`.
const unspelt = "."

func importWords(f *index.File) string {
	var words []string
	for _, imported := range f.Facts().Imports {
		own := wordsOf(imported.Module)
		if len(own) == 0 {
			own = []string{unspelt}
		}
		words = append(append(words, own...), imported.Name)
	}
	slices.Sort(words)
	return " " + strings.Join(slices.Compact(words), " ") + " "
}

func wordsOf(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '.' || r == ' ' })
}
