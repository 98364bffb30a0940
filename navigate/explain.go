package navigate

import (
	"context"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
)

// ExplainRequest asks for everything about one symbol.
type ExplainRequest struct {
	Target string
	Limit  int // 20 rows for each tier and list
}

// Explanation is a symbol with what it uses and what uses it. For an ambiguous
// target it has no Symbol, only the Alternatives.
type Explanation struct {
	Answer
	Target       string      `json:"target"`
	Symbol       *Card       `json:"symbol"`
	Message      string      `json:"message"`
	Alternatives []string    `json:"alternatives"`
	FanOut       []Fan       `json:"fan_out"`
	FanIn        []Fan       `json:"fan_in"`
	Imports      FileImports `json:"imports"`
}

// Fan is the neighbours of one tier.
type Fan struct {
	Tier string `json:"tier"`
	Limited
	Rows []Neighbour `json:"rows"`
}

// Neighbour is the other end of a reference.
type Neighbour struct {
	Node     string `json:"node"`
	Label    string `json:"label"`
	Path     string `json:"path"`
	Line     int    `json:"line"`
	Relation string `json:"relation"`
	Via      string `json:"via,omitempty"` // as in RefSite
}

// FileImports is the imports that join a file to others in the repository.
type FileImports struct {
	Declared  ImportRows `json:"declared"`
	Importers ImportRows `json:"importers"`
}

// ImportRows is a list of such imports.
type ImportRows struct {
	Limited
	Rows []ImportRow `json:"rows"`
}

// ImportRow says that the file at Path imports the one at Other.
type ImportRow struct {
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Module string `json:"module"`
	Other  string `json:"other"`
}

// Explain describes a symbol's place in the graph.
func (r *Repo) Explain(ctx context.Context, q ExplainRequest) (*Explanation, error) {
	if err := bounded("limit", &q.Limit, 20, 1, maxLimit); err != nil {
		return nil, err
	}
	return ask(ctx, r, func(v *view) (*Explanation, error) {
		symbols, err := v.all(q.Target)
		if err != nil {
			return nil, err
		}
		e := &Explanation{Target: q.Target, Alternatives: v.ids(symbols), FanOut: []Fan{}, FanIn: []Fan{}}
		if !v.areTwins(symbols) {
			e.Message = "the target is ambiguous: give one of the alternatives"
			e.Imports = FileImports{importRows(nil, q.Limit), importRows(nil, q.Limit)}
			return e, nil
		}
		s := definitionAmong(symbols)
		e.Symbol, e.Alternatives = new(v.card(s)), slices.DeleteFunc(e.Alternatives, func(id string) bool { return id == v.ID(s) })
		importers, err := v.Importers(ctx)
		if err != nil {
			return nil, err
		}
		in, err := v.UsesOf(ctx, symbols...)
		if err != nil {
			return nil, err
		}
		out := slices.DeleteFunc(v.RefsFrom(s), func(edge graph.Edge) bool { return s.Contains(edge.To) })
		e.FanOut = v.fans(out, q.Limit, func(edge graph.Edge) Neighbour { return v.neighbour(edge.To, edge.To.Facts().Line, edge.Ref.Role) })
		e.FanIn = v.fans(in, q.Limit, func(edge graph.Edge) Neighbour {
			user := v.neighbour(edge.From, edge.Ref.Line, edge.Ref.Role)
			user.Via = v.via(edge, symbols)
			return user
		})
		e.Imports = FileImports{importRows(v.Loads(s.File), q.Limit), importRows(importers[s.File], q.Limit)}
		return e, nil
	})
}

func (v *view) neighbour(s graph.Symbol, line int32, role facts.Role) Neighbour {
	return Neighbour{Node: v.ID(s), Label: s.Facts().Qualified, Path: s.File.Path, Line: int(line), Relation: role.String()}
}

func (v *view) fans(edges []graph.Edge, limit int, end func(graph.Edge) Neighbour) []Fan {
	fans, seen := []Fan{}, map[string]bool{}
	for tier, key := range tierKeys {
		var rows []Neighbour
		for _, edge := range edges {
			if edge.Tier != graph.Tier(tier) {
				continue
			}
			if row := end(edge); !seen[row.Node] {
				seen[row.Node], rows = true, append(rows, row)
			}
		}
		if len(rows) > 0 {
			fan := Fan{Tier: key}
			fan.Rows, fan.Limited = limited(rows, limit)
			fans = append(fans, fan)
		}
	}
	return fans
}

func importRows(loads []graph.Load, limit int) (list ImportRows) {
	var rows []ImportRow
	seen := map[[2]string]bool{}
	for _, load := range loads {
		if ends := [2]string{load.From.Path, load.To.Path}; !seen[ends] {
			seen[ends] = true
			rows = append(rows, ImportRow{ends[0], int(load.Import.Line), load.Import.Module, ends[1]})
		}
	}
	list.Rows, list.Limited = limited(rows, limit)
	return list
}

// Text renders the result.
func (e *Explanation) Text() string {
	p := e.newPage()
	if e.Symbol == nil {
		p.line("%s", e.Message)
	} else {
		p.line("%s", e.Symbol.row())
	}
	for _, id := range e.Alternatives {
		p.line("  alternative: [%s]", id)
	}
	for i, fans := range [][]Fan{e.FanOut, e.FanIn} {
		for _, fan := range fans {
			p.line("%s (%s):", []string{"fan-out", "fan-in"}[i], tierName(fan.Tier))
			for _, row := range fan.Rows {
				p.line("  %s  [%s] @%d%s", row.Relation, row.Node, row.Line, through(row.Via))
			}
			p.omitted(fan.Omitted, "symbol", "raise limit")
		}
	}
	for i, list := range []ImportRows{e.Imports.Declared, e.Imports.Importers} {
		if list.Total > 0 {
			p.line("%s", []string{"its file imports:", "its file is imported by:"}[i])
		}
		for _, row := range list.Rows {
			p.line("  %s @%d", []string{row.Other, row.Path}[i], row.Line)
		}
		p.omitted(list.Omitted, "file", "raise limit")
	}
	return p.String()
}
