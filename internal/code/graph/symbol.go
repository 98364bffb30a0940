package graph

import (
	"cmp"
	"iter"
	"strconv"
	"sync/atomic"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// Symbol is a comparable handle on a declaration, or with Index facts.Top on the code at a file's top level.
type Symbol struct {
	File  *index.File
	Index int32
}

// IsTop reports whether s stands for a file's top level.
func (s Symbol) IsTop() bool { return s.Index == facts.Top }

// Facts returns the declaration. A file's top level is a module that is named by its path.
func (s Symbol) Facts() *facts.Symbol {
	if s.IsTop() {
		return &facts.Symbol{Name: s.File.Path, Qualified: "<module>", Kind: facts.Module, Parent: facts.Top, StartLine: 1, Line: 1, EndLine: s.File.Facts().Lines}
	}
	return &s.File.Facts().Symbols[s.Index]
}

// Parent returns what holds s in the text.
func (s Symbol) Parent() Symbol { return Symbol{s.File, s.Facts().Parent} }

// Contains reports whether other is s, or stands inside it in the text.
func (s Symbol) Contains(other Symbol) bool {
	for other.Index > s.Index && other.File == s.File {
		other = other.Parent()
	}
	return other == s
}

// IsLocal reports whether s is declared inside a function, a callback or a block, where no other code can name it.
func (s Symbol) IsLocal() bool {
	for at := s; !at.IsTop(); at = at.Parent() {
		if d := at.Facts(); d.Traits.Has(facts.Deferred) || at != s && d.Kind.IsFunction() {
			return true
		}
	}
	return false
}

// IsListed reports whether s belongs in an overview of its file: it is neither local, nor a field that a method assigns.
func (s Symbol) IsListed() bool { return !s.IsLocal() && !s.Facts().Traits.Has(facts.Assigned) }

// Top returns the symbol that stands for a file's top level.
func Top(f *index.File) Symbol { return Symbol{f, facts.Top} }

// Compare orders symbols by path, then by position.
func Compare(a, b Symbol) int {
	return cmp.Or(cmp.Compare(a.File.Path, b.File.Path), cmp.Compare(a.Index, b.Index))
}

// Symbols yields a file's symbols in source order.
func Symbols(f *index.File) iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		for i := range f.Facts().Symbols {
			if !yield(Symbol{f, int32(i)}) {
				return
			}
		}
	}
}

// At returns the innermost symbol whose text covers a line, or the file's top level.
func At(f *index.File, line int) Symbol {
	found := Symbol{f, facts.Top}
	for s := range Symbols(f) {
		if d := s.Facts(); int(d.StartLine) <= line && line <= int(d.EndLine) && !d.Traits.Has(facts.Assigned) && found.Contains(s) {
			found = s
		}
	}
	return found
}

// ID returns the stable id of a symbol: prefix:path::Qualified.name, with #2 and so on for later namesakes.
func (g *Graph) ID(s Symbol) string {
	prefix := s.File.Path + "::"
	if s.File.Language != nil {
		prefix = s.File.Language.Prefix + ":" + prefix
	}
	if s.IsTop() {
		return prefix + s.Facts().Qualified
	}
	return prefix + g.numberedNames(s.File)[s.Index]
}

func (g *Graph) numberedNames(f *index.File) []string {
	n := g.nodes[f]
	if names := n.ids.Load(); names != nil {
		return *names
	}
	names, seen := make([]string, len(f.Facts().Symbols)), map[string]int{}
	for s := range Symbols(f) {
		name := s.Facts().Qualified
		if seen[name]++; seen[name] > 1 {
			name += "#" + strconv.Itoa(seen[name])
		}
		names[s.Index] = name
	}
	n.ids.Store(&names)
	return names
}

type memberKey struct {
	parent int32
	name   string
}

// detachedParent files the members that are declared outside their type, by qualified name.
const detachedParent = facts.Top - 1

func (g *Graph) node(f *index.File) *node {
	n := g.nodes[f]
	n.once.Do(func() {
		file := f.Facts()
		keyOf := func(d *facts.Symbol) memberKey {
			if d.Owner.Form != facts.Unknown {
				return memberKey{detachedParent, d.Qualified}
			}
			return memberKey{d.Parent, d.Name}
		}
		all := make([]Symbol, len(file.Symbols))
		n.members, n.twins = make(map[memberKey][]Symbol, len(all)), make([][]Symbol, len(all))
		for i := range all {
			all[i] = Symbol{f, int32(i)}
			if key := keyOf(&file.Symbols[i]); n.members[key] == nil {
				n.members[key] = all[i : i+1 : i+1]
			} else {
				n.members[key] = append(n.members[key], all[i])
			}
		}
		for i := range all {
			n.twins[i] = n.members[keyOf(&file.Symbols[i])]
		}
		n.imports = make([]atomic.Pointer[Target], len(file.Imports))
		for i := range file.Refs {
			if ref := &file.Refs[i]; ref.Role == facts.Extends || ref.Role == facts.Implements {
				if n.bases == nil {
					n.bases = map[int32][]int32{}
				}
				n.bases[ref.Within] = append(n.bases[ref.Within], int32(i))
			}
		}
	})
	return n
}

// Inside lists the symbols of that name that stand directly inside a symbol or at a file's
// top level, leaving out those that belong to a type elsewhere. The caller must not change the list.
func (g *Graph) Inside(parent Symbol, name string) []Symbol {
	return g.node(parent.File).members[memberKey{parent.Index, name}]
}

// Twins lists s with its namesakes in the same place: overloads, a getter and its setter, the branches of an if.
func (g *Graph) Twins(s Symbol) []Symbol {
	if s.IsTop() {
		return []Symbol{s}
	}
	return g.node(s.File).twins[s.Index]
}
