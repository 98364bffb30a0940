// Package impact works out what a change to some code can break. Each analysis is a
// function of one graph: it starts no process, and stores nothing.
package impact

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// Analysis answers questions about one graph. It is safe for concurrent use.
type Analysis struct {
	g     *graph.Graph
	edges *graph.Edges

	tests    sync.Map // *index.File to bool
	fixtures func() *fixtures
}

// Of binds the graph's references, once for each graph. It fails only when ctx ends.
func Of(ctx context.Context, g *graph.Graph) (*Analysis, error) {
	type key struct{}
	return graph.Keep(g, key{}, func() (_ *Analysis, err error) {
		a := &Analysis{g: g}
		a.fixtures = sync.OnceValue(a.findFixtures)
		a.edges, err = g.Edges(ctx)
		return a, err
	})
}

// IsTest reports whether a file is a test, or only supports tests.
func (a *Analysis) IsTest(f *index.File) bool {
	known, ok := a.tests.Load(f)
	if !ok {
		known = a.g.Tests.IsTest(f.Path)
		a.tests.Store(f, known)
	}
	return known.(bool)
}

// Confidence is how sure it is that one symbol depends on another. A greater one is surer.
type Confidence uint8

// The confidences.
const (
	Potential Confidence = iota + 1 // it only imports the symbol, or has a name that may mean it
	Likely                          // it reads the symbol, or calls it through a base, a type or a name that nothing else has
	Confirmed                       // it calls, extends or implements the symbol
)

var confidenceNames = []string{"", "potential", "likely", "confirmed"}

func (c Confidence) String() string { return confidenceNames[c] }

// ParseConfidence reads a confidence's name. The empty name is the zero value.
func ParseConfidence(name string) (Confidence, error) {
	if i := slices.Index(confidenceNames, name); i >= 0 {
		return Confidence(i), nil
	}
	return 0, fmt.Errorf("confidence must be confirmed, likely or potential, not %q", name)
}

// Kinds is a set of ways to depend on a symbol. The first five are those of facts.Role.
type Kinds uint16

// The ways that are not references.
const (
	byOverride Kinds = 1 << (iota + facts.Imports + 1) // it takes the symbol's place in a subtype
	byDispatch                                         // it uses a member whose place the symbol takes
	byHolding                                          // it is the type, function or file through which the symbol runs
	byFixture                                          // pytest hands it the symbol's value

	byImport Kinds = 1 << facts.Imports
)

var kindNames = []string{"uses", "calls", "extends", "implements", "imports", "overrides", "dispatches", "holds", "fixture"}

func kindOf(role facts.Role) Kinds { return 1 << role }

// Names lists the kinds in a fixed order.
func (k Kinds) Names() []string {
	names := []string{}
	for i, name := range kindNames {
		if k&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// ParseKinds reads the names of kinds. No names are all kinds.
func ParseKinds(names []string) (kinds Kinds, err error) {
	for _, name := range names {
		i := slices.Index(kindNames, name)
		if i < 0 {
			return 0, fmt.Errorf("an edge kind must be one of %s; not %q", strings.Join(kindNames, ", "), name)
		}
		kinds |= 1 << i
	}
	if kinds == 0 {
		return ^kinds, nil
	}
	return kinds, nil
}

// withInner lists s and the symbols in its text.
func withInner(s graph.Symbol) []graph.Symbol {
	all := []graph.Symbol{s}
	for next := (graph.Symbol{File: s.File, Index: s.Index + 1}); int(next.Index) < len(s.File.Facts().Symbols); next.Index++ {
		if s.Contains(next) {
			all = append(all, next)
		} else if next.Facts().Span.Start >= s.Facts().Span.End {
			break
		}
	}
	return all
}

// Whole lists a symbol with its overloads and what is in it. A type's members count wherever they are declared.
func (a *Analysis) Whole(s graph.Symbol) (all []graph.Symbol) {
	for _, twin := range a.g.Twins(s) {
		all = append(all, withInner(twin)...)
	}
	if !s.Facts().Kind.IsType() {
		return all
	}
	for use := range a.edges.In(s) { // a member that is declared elsewhere names its type
		if member := use.From; a.edges.Outline(member).Is(graph.IsDetached) && !slices.Contains(all, member) {
			if owner, ok := a.edges.OwnerOf(member); ok && owner == s {
				all = append(all, member)
			}
		}
	}
	return all
}
