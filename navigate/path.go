package navigate

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
)

// PathRequest asks how two symbols or files are connected. A class or a file stands for everything in it.
type PathRequest struct {
	Source, Target   string
	IncludeUnique    bool // follow unbound names that have one declaration
	IncludeAmbiguous bool // and those that have several
	MaxVisited       int  // 20000
}

// Path is a chain of the fewest references and imports, whichever way they point.
type Path struct {
	Answer
	Source            string `json:"source"`
	Target            string `json:"target"`
	EndpointsResolved bool   `json:"endpoints_resolved"`
	Found             bool   `json:"found"`
	Start             string `json:"start,omitempty"` // the symbol inside Source at which the hops begin
	Hops              []Hop  `json:"hops"`
	Visited           int    `json:"visited"`
	Exhausted         bool   `json:"exhausted"` // the search stopped at MaxVisited, so there may still be a path
}

// Hop is one step, to the symbol that Node names.
type Hop struct {
	Neighbour
	Tier      string `json:"tier"`
	Direction string `json:"direction"` // "->" if the step follows its reference, "<-" if it goes against it
}

type step struct {
	from, to  graph.Symbol
	role      facts.Role
	tier      graph.Tier
	direction string
}

// Path finds a shortest connection.
func (r *Repo) Path(ctx context.Context, q PathRequest) (*Path, error) {
	if err := bounded("max visited", &q.MaxVisited, 20_000, 1, 100_000_000); err != nil {
		return nil, err
	}
	return ask(ctx, r, func(v *view) (*Path, error) {
		source, sourceErr := v.symbolOrFile(q.Source)
		target, targetErr := v.symbolOrFile(q.Target)
		if err := cmp.Or(sourceErr, targetErr); err != nil {
			return nil, err
		}
		edges, err := v.Edges(ctx)
		if err != nil {
			return nil, err
		}
		p := &Path{Source: v.ID(source), Target: v.ID(target), EndpointsResolved: true, Hops: []Hop{}}
		search := pathSearch{view: v, PathRequest: q, edges: edges, reachedBy: map[graph.Symbol]step{}}
		search.run(p, source, target)
		return p, ctx.Err()
	})
}

func (v *view) symbolOrFile(target string) (graph.Symbol, error) {
	if name, err := v.relative(target); err == nil && v.File(name) != nil && v.File(name).Language != nil {
		return graph.Top(v.File(name)), nil
	}
	return v.one(target)
}

type pathSearch struct {
	*view
	PathRequest
	edges     *graph.Edges
	reachedBy map[graph.Symbol]step
	queue     []graph.Symbol
}

func (s *pathSearch) run(p *Path, source, target graph.Symbol) {
	s.reach(step{to: source})
	for inner := range graph.Symbols(source.File) {
		if source.Contains(inner) && !target.Contains(inner) {
			s.reach(step{to: inner})
		}
	}
	for ; p.Visited < len(s.queue) && s.ctx.Err() == nil; p.Visited++ {
		if p.Exhausted = p.Visited == s.MaxVisited; p.Exhausted {
			return
		}
		at := s.queue[p.Visited]
		if p.Found = at == target || target.Contains(at) && !source.Contains(at); !p.Found {
			s.visit(at)
			continue
		}
		for ; s.reachedBy[at].direction != ""; at = s.reachedBy[at].from {
			by := s.reachedBy[at]
			p.Hops = append(p.Hops, Hop{s.neighbour(at, at.Facts().Line, by.role), tierKeys[by.tier], by.direction})
		}
		slices.Reverse(p.Hops)
		p.Start = s.ID(at)
		return
	}
}

func (s *pathSearch) reach(by step) {
	allowed := by.tier.IsBound() || s.IncludeAmbiguous || s.IncludeUnique && by.tier == graph.Unique
	if _, seen := s.reachedBy[by.to]; allowed && !seen {
		s.reachedBy[by.to], s.queue = by, append(s.queue, by.to)
	}
}

func (s *pathSearch) visit(at graph.Symbol) {
	back := func(uses iter.Seq[graph.Use]) {
		for use := range uses {
			s.reach(step{at, use.From, use.Role, use.Tier, "<-"})
		}
	}
	for use := range s.edges.Out(at) {
		s.reach(step{at, use.To, use.Role, use.Tier, "->"})
	}
	if s.IncludeAmbiguous {
		for _, edge := range s.RefsFrom(at) {
			if edge.From == at {
				s.reach(step{at, edge.To, edge.Ref.Role, edge.Tier, "->"})
			}
		}
	}
	if back(s.edges.In(at)); s.IncludeAmbiguous {
		back(s.edges.Guessers(at))
	}
	if at.IsTop() {
		for _, load := range s.Loads(at.File) {
			s.reach(step{at, graph.Top(load.To), facts.Imports, graph.ViaImport, "->"})
		}
		back(s.edges.Importers(at.File))
	}
}

// Text renders the result.
func (p *Path) Text() string {
	text := p.newPage()
	switch {
	case p.Exhausted:
		text.line("no path among the nearest %d symbols; raise max visited to look further", p.Visited)
	case !p.Found:
		text.line("no path from %s to %s over the references that were followed", p.Source, p.Target)
	default:
		text.line("[%s]", p.Start)
	}
	for _, hop := range p.Hops {
		text.line("  %s %s (%s)  [%s] @%d", hop.Direction, hop.Relation, tierName(hop.Tier), hop.Node, hop.Line)
	}
	return text.String()
}
