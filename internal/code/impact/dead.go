package impact

import (
	"context"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
)

// Dead is a symbol that no entry point reaches.
type Dead struct {
	graph.Symbol
	Confidence float64
	Reason     string
}

// The confidences of dead code. The first three are Ctxo's.
const (
	Unused     = 1.0
	onlyTested = 0.9
	onlyDead   = 0.7
	Doubtful   = 0.4
)

// DeadOptions tune a search for dead code.
type DeadOptions struct {
	// Program says that nothing outside the repository uses it, so that being exported keeps nothing alive.
	Program      bool
	IncludeTests bool // also judge what test files declare
}

// Remains is what a search for dead code finds.
type Remains struct {
	Dead []Dead // by path and line
	// UnusedExports are part of a library's API that the repository itself uses at most in tests.
	UnusedExports []graph.Symbol
	Judged        map[*index.File]int // how many of each file's symbols could have been dead
}

// life is why a symbol is alive. A flood starts from each in turn, and a symbol keeps the first that reaches it.
type life uint8

const (
	dead life = iota
	byProgram
	byAPI
	byDoubt
	byTests
)

// DeadCode finds the symbols that no entry point reaches.
func (a *Analysis) DeadCode(ctx context.Context, options DeadOptions) (*Remains, error) {
	if err := a.g.LoadAll(ctx); err != nil {
		return nil, err
	}
	f, roots := a.newFlood(), a.newEntries()
	f.from(byProgram, func(s graph.Symbol) bool { return !a.IsTest(s.File) && roots.isEntry(s) })
	if !options.Program {
		f.from(byAPI, func(s graph.Symbol) bool { return !a.IsTest(s.File) && roots.isAPI(s) })
	}
	quoted, err := a.findQuoted(ctx, f.deadNames())
	if err != nil {
		return nil, err
	}
	doubt := func(s graph.Symbol) string { return roots.doubt(s, quoted) }
	f.from(byDoubt, func(s graph.Symbol) bool { return !a.IsTest(s.File) && doubt(s) != "" })
	f.from(byTests, func(s graph.Symbol) bool {
		return a.IsTest(s.File) && (roots.isEntry(s) || isTestName(s) || doubt(s) != "")
	})

	remains := &Remains{Judged: map[*index.File]int{}}
	for number, s := range a.edges.Nodes {
		if !isJudged(s) || a.IsTest(s.File) && (!options.IncludeTests || isTestData(s.File.Path)) {
			continue
		}
		remains.Judged[s.File]++
		found := Dead{Symbol: s}
		switch life := f.lives[number]; {
		case life == byAPI && roots.isAPI(s) && !a.mayServe(s):
			remains.UnusedExports = append(remains.UnusedExports, s)
		case life == byDoubt:
			if found.Confidence, found.Reason = Doubtful, doubt(s); found.Reason == "" {
				found.Reason = "only code that may be dead uses it"
			}
		case life == byTests && !a.IsTest(s.File):
			found.Confidence, found.Reason = onlyTested, "only tests use it"
		case life == dead && a.hasUser(s, func(graph.Symbol) bool { return true }):
			found.Confidence, found.Reason = onlyDead, "only dead code uses it"
		case life == dead:
			found.Confidence, found.Reason = Unused, "nothing uses it"
		}
		if found.Reason != "" {
			remains.Dead = append(remains.Dead, found)
		}
	}
	return remains, nil
}

// isJudged leaves out what lives and dies with its holder: fields, locals and prototypes. Nobody edits generated or vendored code,
// and nothing refers to a style's rule.
func isJudged(s graph.Symbol) bool {
	if s.IsTop() || s.File.Facts().Traits.Has(facts.Generated) ||
		testfiles.IsVendored(s.File.Path) {
		return false
	}
	return !followsHolder(s) && !s.Facts().Traits.Has(facts.Abstract|facts.Assigned) && s.Facts().Kind != facts.Module && s.Facts().Kind != facts.Rule
}

func followsHolder(s graph.Symbol) bool {
	d := s.Facts()
	return s.IsLocal() || d.Parent != facts.Top && (d.Kind.IsData() && s.Parent().Facts().Kind != facts.Module || s.Parent().Facts().Kind.IsData())
}

// hasUser looks for a reference other than an import, from outside s and its members.
func (a *Analysis) hasUser(s graph.Symbol, counts func(graph.Symbol) bool) bool {
	for use := range a.edges.In(s) {
		if use.Role == facts.Imports || s.Contains(use.From) || !counts(use.From) {
			continue
		} else if owner, isMember := a.edges.OwnerOf(use.From); !isMember || owner != s {
			return true
		}
	}
	return false
}

// mayServe reports whether code outside the tests may use s: by a reference, through a base, or by a name that nothing binds.
func (a *Analysis) mayServe(s graph.Symbol) (serves bool) {
	isProduct := func(user graph.Symbol) bool { return !a.IsTest(user.File) }
	if a.hasUser(s, isProduct) {
		return true
	}
	visit := func(l link) { serves = serves || l.kind != byImport && isProduct(l.from) && !s.Contains(l.from) }
	if owner, isMember := a.edges.OwnerOf(s); isMember {
		a.dispatchers(s, owner, visit)
	}
	a.guessers(s, visit)
	return serves
}

// A flood marks what live code can reach. A member that is reached only by its name,
// or through a base, comes to life when its type does.
type flood struct {
	*Analysis
	lives  []life
	now    life
	queue  []int32
	owners []int32 // by node, or -1

	followers map[int32][]int32 // what comes to life with a node
	overrides map[int32][]int32 // what is wanted when a node is alive
	called    map[any]bool      // the guesses, and the names of interfaces' members, that have been followed
}

func (a *Analysis) newFlood() *flood {
	nodes := a.edges.Nodes
	f := &flood{
		Analysis: a, lives: make([]life, len(nodes)), owners: make([]int32, len(nodes)), called: map[any]bool{},
		followers: map[int32][]int32{}, overrides: map[int32][]int32{},
	}
	for i, s := range nodes {
		if f.owners[i] = -1; s.IsTop() {
			continue
		}
		if followsHolder(s) {
			holder := f.number(s.Parent())
			f.followers[holder] = append(f.followers[holder], int32(i))
		}
		if owner, ok := a.edges.OwnerOf(s); ok {
			f.owners[i] = f.number(owner)
			if s.Facts().Kind.IsFunction() {
				for _, base := range append(a.g.Overridden(s), a.g.Implements(s)...) {
					f.overrides[f.number(base)] = append(f.overrides[f.number(base)], int32(i))
				}
			}
		}
	}
	return f
}

func (f *flood) number(s graph.Symbol) int32 { return int32(f.edges.Number(s)) }

func (f *flood) from(why life, isRoot func(graph.Symbol) bool) {
	f.now = why
	for i, s := range f.edges.Nodes {
		if f.lives[i] != dead {
			continue
		}
		if isRoot(s) {
			f.want(int32(i))
		} else if (why == byTests) == f.IsTest(s.File) && f.runsOnLoad(s) {
			f.follow(s)
		}
	}
	for len(f.queue) > 0 {
		number := f.queue[len(f.queue)-1]
		f.queue = f.queue[:len(f.queue)-1]
		f.pass(number)
	}
}

// runsOnLoad reports whether s is a global whose value a call makes, whether or not anything reads it.
func (f *flood) runsOnLoad(s graph.Symbol) bool {
	if s.IsTop() || !s.Facts().Kind.IsData() || s.Facts().Parent != facts.Top {
		return false
	}
	for range f.edges.Ambiguous(s) {
		return true
	}
	return slices.ContainsFunc(slices.Collect(f.edges.Out(s)), func(use graph.Use) bool { return use.Role == facts.Calls })
}

func (f *flood) revive(number int32) {
	if number >= 0 && f.lives[number] == dead {
		f.lives[number], f.queue = f.now, append(f.queue, number)
	}
}

// want revives a member as soon as its type is alive, and anything else at once.
func (f *flood) want(number int32) {
	if owner := f.owners[number]; owner >= 0 && f.lives[owner] == dead {
		f.followers[owner] = append(f.followers[owner], number)
	} else {
		f.revive(number)
	}
}

func (f *flood) pass(number int32) {
	s := f.edges.Nodes[number]
	f.follow(s)
	for _, follower := range f.followers[number] {
		f.revive(follower)
	}
	for _, override := range f.overrides[number] {
		f.want(override)
	}
	if s.IsTop() {
		return
	}
	for _, twin := range f.g.Twins(s) {
		f.revive(f.number(twin))
	}
	owner := f.owners[number]
	if f.revive(owner); owner >= 0 && f.edges.Nodes[owner].IsInterface() { // a type may fit it without saying so
		f.call(s.File.Language.Family, s.Facts().Name)
	}
}

func (f *flood) follow(s graph.Symbol) {
	for use := range f.edges.Out(s) {
		switch {
		case use.Role == facts.Imports:
		case use.Tier.IsBound():
			f.revive(use.Node)
		default:
			f.want(use.Node)
		}
	}
	for guesses := range f.edges.Ambiguous(s) {
		for i := 0; !f.called[guesses] && i < len(guesses.Nodes()); i++ {
			f.want(guesses.Nodes()[i])
		}
		f.called[guesses] = true
	}
}

// call wants every symbol that a member's name may mean.
func (f *flood) call(family, name string) {
	if key := [2]string{family, name}; !f.called[key] {
		f.called[key] = true
		for _, s := range f.g.Namesakes(family, name) {
			f.want(f.number(s))
		}
	}
}

func (f *flood) deadNames() map[string]bool {
	names := map[string]bool{}
	for i, s := range f.edges.Nodes {
		if f.lives[i] == dead && !s.IsTop() {
			names[s.Facts().Name] = true
		}
	}
	return names
}
