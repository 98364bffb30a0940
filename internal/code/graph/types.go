package graph

import (
	"slices"
	"strconv"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// A lineage is a type and its ancestors, in the order in which members are looked up.
type lineage struct {
	types []Symbol
	open  bool // some ancestor could not be read, or makes members at run time
	alien bool // some ancestor is from outside the repository
}

// typeAround finds the type that s is, or is a member of.
func (w *walk) typeAround(s Symbol) Target {
	for ; !s.IsTop(); s = s.Parent() {
		if d := s.Facts(); d.Owner.Form != facts.Unknown {
			owner := w.held(w.value(s.File, d.Owner))
			owner.Instance = false
			return owner
		} else if d.Kind.IsType() {
			return found([]Symbol{s})
		}
	}
	return Target{}
}

// OwnerOf returns the type that s is a direct member of, wherever that is declared.
func (g *Graph) OwnerOf(s Symbol) (Symbol, bool) {
	if s.Facts().Owner.Form == facts.Unknown {
		if s = s.Parent(); s.IsTop() || !s.Facts().Kind.IsType() && s.Facts().Owner.Form == facts.Unknown {
			return Symbol{}, false
		}
	}
	if t := g.walk().typeAround(s); t.Status == Found {
		return t.main(), true
	}
	return Symbol{}, false
}

// Ancestors lists the types in the repository that a type inherits from, embeds or says that it implements,
// in the order of lookup. Whole says that it has no others, and that none of them makes members at run time.
func (g *Graph) Ancestors(typ Symbol) (types []Symbol, whole bool) {
	l := g.walk().lineage(typ)
	return l.types[1:], !l.open && !l.alien
}

// Members lists a type's own members of that name, wherever they are declared.
func (g *Graph) Members(typ Symbol, name string) []Symbol { return g.walk().own(typ, name) }

// Overridden lists the members of its type's ancestors that s takes the place of.
func (g *Graph) Overridden(s Symbol) (members []Symbol) {
	if owner, ok := g.OwnerOf(s); ok {
		ancestors, _ := g.Ancestors(owner)
		for _, ancestor := range ancestors {
			members = append(members, g.Members(ancestor, s.Facts().Name)...)
		}
	}
	return members
}

func (w *walk) own(typ Symbol, name string) []Symbol {
	inside, elsewhere := w.g.Inside(typ, name), w.g.rulesOf(typ.File).detached(w, typ, name)
	if len(elsewhere) == 0 {
		return inside
	}
	return slices.Concat(inside, elsewhere)
}

func (w *walk) inType(from Target, name string) Target {
	typ := from.main()
	if kind := typ.Facts().Kind; !kind.IsType() && kind != facts.Module {
		return Target{}
	}
	// A field that a method assigns may be one that an ancestor declares, so the search goes on past it.
	var members []Symbol
	declares := func(typ Symbol) bool {
		own := w.own(typ, name)
		if members == nil {
			members = own
		} else {
			members = slices.Concat(members, own)
		}
		return len(own) > 0 && !own[0].Facts().Traits.Has(facts.Assigned)
	}
	if !from.super && slices.ContainsFunc(from.Symbols, declares) { // usually so, and ancestors' files stay unread
		return found(members)
	}
	l := w.lineage(typ)
	if slices.ContainsFunc(l.types[1:], declares) || len(members) > 0 {
		return found(members)
	}
	if l.open || l.alien || slices.ContainsFunc(l.types, func(s Symbol) bool { return s.File.Facts().MayHide(name) }) {
		return Target{}
	}
	return w.g.rulesOf(typ.File).absentMember(typ, name)
}

const maxLineage = 200

func (w *walk) lineage(typ Symbol) lineage {
	if known, ok := w.g.lineages.Load(typ); ok {
		return known.(lineage)
	}
	l := lineage{types: []Symbol{typ}, open: true}
	key := lookup{"lineage", typ.File.Path, strconv.Itoa(int(typ.Index))}
	if slices.Contains(w.active, key) {
		w.cuts++
		return l
	}
	if !w.enter() {
		return l
	}
	defer w.leave()
	cuts := w.cuts
	w.active = append(w.active, key)
	l.open = typ.Facts().Traits.Has(facts.Dynamic|facts.Decorated) || len(typ.File.Facts().GarbledLines()) > 0
	for _, base := range w.bases(typ) {
		switch base = w.held(base); {
		case base.Status == Found && base.main().Facts().Kind.IsType() && len(l.types) < maxLineage:
			l.inherit(w.lineage(base.main()))
		case base.Status == External:
			l.alien = true
		default:
			l.open = true
		}
	}
	w.active = w.active[:len(w.active)-1]
	if w.cuts == cuts {
		w.g.lineages.Store(typ, l)
	}
	return l
}

func (w *walk) bases(typ Symbol) (bases []Target) {
	rules := w.g.rulesOf(typ.File)
	for _, ref := range w.g.node(typ.File).bases[typ.Index] {
		if base := w.ref(typ.File, ref); base.Status != External || !rules.addsNoMembers(typ.File.Facts().Refs[ref].Name) {
			bases = append(bases, base)
		}
	}
	return append(bases, rules.detachedBases(w, typ)...)
}

// inherit puts an ancestor that two bases share after both, as Python's order does.
func (l *lineage) inherit(base lineage) {
	self := l.types[0]
	for _, typ := range base.types {
		if typ != self {
			l.types = append(slices.DeleteFunc(l.types, func(other Symbol) bool { return other == typ }), typ)
		}
	}
	l.open, l.alien = l.open || base.open, l.alien || base.alien
}
