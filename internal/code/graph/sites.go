package graph

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// Tier is how a reference is known to mean a symbol.
type Tier uint8

// The first three tiers are bindings; the others are guesses by name.
const (
	Compiler Tier = iota // by a SCIP index
	SameFile
	ViaImport // through an import, a shared package or a declared type
	Unique    // nothing binds it, and the repository has one declaration of that name
	Ambiguous // nothing binds it, and there are several
)

func (t Tier) String() string {
	return [...]string{"compiler", "same-file", "resolved-via-import", "unique", "name-only-ambiguous"}[t]
}

// IsBound reports whether the tier is a binding.
func (t Tier) IsBound() bool { return t <= ViaImport }

// Edge is one reference, from the symbol that holds it to one that it may mean.
type Edge struct {
	From, To Symbol
	Ref      *facts.Ref
	Tier     Tier
}

// bound lists what one of a file's references is bound to, given what Bind said of it. That is nothing, and
// still a binding, for what is local or from outside the repository. The caller must not change the list.
func (g *Graph) bound(f *index.File, ref int, t Target) ([]Symbol, Tier) {
	if t.fallbacks != nil && f.Facts().Refs[ref].Role == facts.Imports { // an import is no use of what stands in for it
		t.fallbacks = new(without(*t.fallbacks, func(s Symbol) bool { return s.File == f }))
	}
	if symbols, isKnown := g.compiled(f, ref, t); isKnown {
		return t.orFallbacks(symbols), Compiler
	}
	switch symbols := t.Meanings(); {
	case len(symbols) > 0 && symbols[0].File == f:
		return symbols, SameFile
	case t.exists():
		return symbols, ViaImport
	}
	return nil, Ambiguous
}

// Meanings lists the symbols that one of a file's references may mean. The caller must not change the list.
func (g *Graph) Meanings(f *index.File, i int) ([]Symbol, Tier) {
	t, ref := g.Bind(f, i), &f.Facts().Refs[i]
	if symbols, tier := g.bound(f, i, t); tier.IsBound() || ref.Role == facts.Imports && t.Status == Missing {
		return symbols, tier
	}
	guess := g.guess(guessKey{f.Language.Family, ref.Name, isBare(f, ref)})
	return without(guess.symbols, func(s Symbol) bool { return !isAllowed(f, ref, s) }), guess.tier
}

func isBare(f *index.File, ref *facts.Ref) bool {
	return f.Language.Scoped && !ref.Traits.Has(facts.Member)
}

// checksArguments reports whether a file's compiler tells namesakes apart by their parameters and their visibility.
func checksArguments(f *index.File) bool {
	return f.Language.Name == "java" || f.Language.Name == "csharp"
}

// isAllowed reports whether a compiler could let a reference mean its namesake s.
func isAllowed(f *index.File, ref *facts.Ref, s Symbol) bool {
	d, language := s.Facts(), s.File.Language.Name
	if !checksArguments(f) || f.Language.Name != language {
		return true
	}
	if s.File != f && !d.Traits.Has(facts.Exported) && isPrivate(s) {
		return false
	}
	isExtension := language == "csharp" && d.Traits.Has(facts.Static) // its receiver may be its first argument
	return !d.Kind.IsFunction() || takesArguments(d, ref, 0) || isExtension && takesArguments(d, ref, 1)
}

// isPrivate reports whether only its own file can use s. A partial class of C# may go on in another.
func isPrivate(s Symbol) bool {
	return s.Facts().Parent != facts.Top && !s.Parent().Facts().Traits.Has(facts.Partial) &&
		slices.Contains(strings.Fields(s.Facts().Signature), "private")
}

type guess struct {
	symbols []Symbol
	tier    Tier
}

type guessKey struct {
	family, name string
	bare         bool
}

// admits reports whether an unbound reference may mean a declaration of its name.
func (k guessKey) admits(family string, o *Outline) bool {
	// Python, Go and JavaScript never reach a member by its bare name.
	needsReceiver := family == "python" || family == "go" || family == "script"
	isMember := o.Parent != facts.Top || o.Is(IsDetached)
	return family == k.family && !o.Is(isOutOfSight) && (!k.bare || !needsReceiver || !isMember)
}

// tierOf is Unique if the first namesake's twins are all that there are.
func tierOf(namesakes, twins int) Tier {
	if namesakes > 0 && namesakes <= twins {
		return Unique
	}
	return Ambiguous
}

// Namesakes lists what x.name may mean in a family of languages, if nothing is known of x. The caller must not change the list.
func (g *Graph) Namesakes(family, name string) []Symbol {
	return g.guess(guessKey{family, name, false}).symbols
}

func (g *Graph) guess(key guessKey) guess {
	if byName := g.byName.Load(); byName != nil && len((*byName)[key.name]) == 0 {
		return guess{tier: Ambiguous}
	}
	return Memo(g, key, func() guess {
		symbols := without(g.Named(key.name), func(s Symbol) bool { return !key.admits(s.File.Language.Family, new(outlineOf(s))) })
		if len(symbols) == 0 {
			return guess{tier: Ambiguous}
		}
		return guess{symbols, tierOf(len(symbols), len(g.Twins(symbols[0])))}
	})
}

// RefsFrom lists the references inside a symbol's text, at any depth, in source order. An ambiguous one has an edge for each meaning.
func (g *Graph) RefsFrom(s Symbol) (edges []Edge) {
	refs := s.File.Facts().Refs
	for i := range refs {
		if from := (Symbol{s.File, refs[i].Within}); s.Contains(from) {
			symbols, tier := g.Meanings(s.File, i)
			for _, to := range symbols {
				edges = append(edges, Edge{from, to, &refs[i], tier})
			}
		}
	}
	sortEdges(edges)
	return edges
}

// RefsTo lists the references that may mean any of the symbols, once each, by path and position.
// It reads only the files that mention their names, or names that imports give them.
func (g *Graph) RefsTo(ctx context.Context, symbols ...Symbol) ([]Edge, error) {
	wanted, asked := map[Symbol]bool{}, map[string]bool{}
	var names []string
	ask := func(name string) {
		if name != "" && !asked[name] {
			asked[name], names = true, append(names, name)
		}
	}
	for _, s := range symbols {
		wanted[s] = true
		ask(s.Facts().Name)
	}
	isWanted := func(s Symbol) bool { return wanted[s] }
	var edges []Edge
	for i := 0; i < len(names); i++ {
		name, files := names[i], onlyCode(g.Mentioning(names[i]))
		for _, s := range symbols { // a file may export a symbol under another name without mentioning its own
			if !slices.Contains(files, s.File) && s.File.Language.IsCode() {
				files = append(files, s.File)
			}
		}
		inFile, aliases := make([][]Edge, len(files)), make([][]string, len(files))
		err := g.Each(ctx, files, func(at int, f *index.File) {
			refs := f.Facts().Refs
			for j := range refs {
				if refs[j].Name != name && !f.Facts().Compiled.Means(j, name) {
					continue
				}
				meanings, tier := g.Meanings(f, j)
				if k := slices.IndexFunc(meanings, isWanted); k >= 0 {
					inFile[at] = append(inFile[at], Edge{Symbol{f, refs[j].Within}, meanings[k], &refs[j], tier})
				}
			}
			aliases[at] = g.aliasesIn(f, name, isWanted)
		})
		if err != nil {
			return nil, err
		}
		edges = append(edges, slices.Concat(inFile...)...)
		for _, alias := range slices.Concat(aliases...) {
			ask(alias)
		}
	}
	sortEdges(edges)
	return slices.Compact(edges), nil
}

func sortEdges(edges []Edge) {
	slices.SortStableFunc(edges, func(a, b Edge) int {
		return cmp.Or(cmp.Compare(a.From.File.Path, b.From.File.Path), cmp.Compare(a.Ref.Line, b.Ref.Line), cmp.Compare(a.Ref.Column, b.Ref.Column))
	})
}

// aliasesIn lists the other names under which a file imports or exports a wanted symbol.
func (g *Graph) aliasesIn(f *index.File, name string, isWanted func(Symbol) bool) (aliases []string) {
	for i, imported := range f.Facts().Imports {
		wholeModule := imported.Name == "" && name == "default" // CommonJS's module.exports = f
		if (imported.Name == name || wholeModule) && imported.Alias != name && slices.ContainsFunc(g.Imported(f, i).Meanings(), isWanted) {
			aliases = append(aliases, imported.Alias)
		}
	}
	for _, export := range f.Facts().Exports {
		if export.Name != name && export.Value.Form != facts.Unknown && slices.ContainsFunc(g.Evaluate(f, export.Value).Symbols, isWanted) {
			aliases = append(aliases, export.Name)
		}
	}
	return aliases
}
