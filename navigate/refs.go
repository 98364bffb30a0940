package navigate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// RefsRequest asks what uses a symbol.
type RefsRequest struct {
	Target        string
	Limit         int  // 50 sites
	SharedCallers bool // also rank the symbols that the same callers use
}

// Refs is the uses of a symbol, bound ones first. A limit takes one site from each file in turn.
type Refs struct {
	Answer
	Target         string `json:"target"`
	TargetResolved bool   `json:"target_resolved"`
	// Definitions has several entries if the target is ambiguous. The sites are then those of all of them.
	Definitions []string `json:"definitions"`
	// Overriders are the members of other types that override or implement the target.
	Overriders []string `json:"overriders"`
	Binding    Verdict  `json:"binding"`  // bound or ambiguous
	Coverage   Verdict  `json:"coverage"` // complete, or partial if some uses may be missing, as the receipt explains
	Limited
	Files         int           `json:"files"`
	FilesOmitted  int           `json:"files_omitted"`
	Groups        []RefGroup    `json:"groups"`
	SharedCallers SharedCallers `json:"shared_callers"`

	showShared bool
}

// Verdict is a word on how far to trust an answer.
type Verdict struct {
	Status string `json:"status"`
}

// RefGroup is one file's sites of one tier.
type RefGroup struct {
	Path  string    `json:"path"`
	Count int       `json:"count"`
	Tier  string    `json:"tier"`
	Sites []RefSite `json:"sites"`
}

// RefSite is one use.
type RefSite struct {
	Line      int     `json:"line"`
	Relation  string  `json:"relation"`
	Enclosing string  `json:"enclosing"`
	StableID  *string `json:"stable_id"` // nil at a file's top level
	// Via is the id of what the site names instead of the target: a member whose place the target can take, or a constructor's type.
	Via string `json:"via,omitempty"`
}

// SharedCallers ranks the symbols that a target's callers use too: where a helper may already exist.
type SharedCallers struct {
	Limited
	Rows []SharedRow `json:"rows"`
}

// SharedRow is one such symbol.
type SharedRow struct {
	StableID       string   `json:"stable_id"`
	Path           string   `json:"path"`
	Line           int      `json:"line"`
	Overlap        int      `json:"overlap"`
	SharedFiles    int      `json:"shared_files"`
	Score          float64  `json:"score"`
	DefinedInTests bool     `json:"defined_in_tests"`
	Callers        []Caller `json:"shared_callers"`
}

// Caller is a function that uses both symbols.
type Caller struct {
	Qualified string `json:"qualname"`
	Path      string `json:"path"`
	Line      int    `json:"line"`
}

// tierKeys are the tiers' names in JSON.
var tierKeys = []string{graph.Compiler: "compiler", graph.SameFile: "same_file", graph.ViaImport: "imported", graph.Unique: "unique", graph.Ambiguous: "ambiguous"}

// tierOf is "" for a way that has no reference.
func tierOf(basis impact.Basis) string {
	if tier, has := basis.Tier(); has {
		return tierKeys[tier]
	}
	return ""
}

func tierName(key string) string { return graph.Tier(slices.Index(tierKeys, key)).String() }

// Refs finds the references to a symbol.
func (r *Repo) Refs(ctx context.Context, q RefsRequest) (*Refs, error) {
	if err := bounded("limit", &q.Limit, 50, 1, maxLimit); err != nil {
		return nil, err
	}
	return ask(ctx, r, func(v *view) (*Refs, error) {
		symbols, err := v.all(q.Target)
		if err != nil {
			return nil, v.explainUndeclared(q.Target, err)
		}
		edges, err := v.UsesOf(ctx, symbols...)
		if err != nil {
			return nil, err
		}
		refs := &Refs{Target: q.Target, TargetResolved: true, Definitions: v.ids(symbols), Binding: Verdict{"bound"}, showShared: q.SharedCallers}
		if !v.areTwins(symbols) {
			refs.Binding.Status = "ambiguous"
		}
		refs.Coverage = v.coverage(&refs.Answer, symbols, edges)
		refs.Overriders = []string{}
		if refs.Binding.Status == "bound" {
			refs.Overriders = v.ids(v.Overriders(definitionAmong(symbols)))
		}
		refs.group(v, symbols, edges, q.Limit)
		var shared []SharedRow
		if q.SharedCallers {
			if shared, err = v.sharedCallers(symbols, edges); err != nil {
				return nil, err
			}
		}
		refs.SharedCallers.Rows, refs.SharedCallers.Limited = limited(shared, q.Limit)
		return refs, nil
	})
}

func (v *view) explainUndeclared(name string, err error) error {
	if users := v.users(name); errors.Is(err, ErrNotFound) && len(users) > 0 {
		return notFoundf("%v; nothing here declares it, but it is used in %s", err, strings.Join(users, ", "))
	}
	return err
}

// coverage is partial if a file that may use the symbols was skipped or has text that could not be parsed, or if some kind of use is not seen.
func (v *view) coverage(a *Answer, symbols []graph.Symbol, edges []graph.Edge) Verdict {
	if !symbols[0].File.Language.IsCode() {
		a.note("references to keys and headings are not tracked")
		return Verdict{"not_checked"}
	}
	var doubtful, unseen []string
	families := map[string]bool{}
	for _, s := range symbols {
		if uses := unseenUses(s); uses != "" && !slices.Contains(unseen, uses) && !v.compilerSeesAll(s) {
			unseen = append(unseen, uses)
		}
		if family := s.File.Language.Family; !families[family] {
			families[family], doubtful = true, append(doubtful, v.skippedCode(family)...)
		}
	}
	if i := slices.IndexFunc(edges, graph.Edge.StoresFunction); i >= 0 {
		unseen = append(unseen, fmt.Sprintf("calls by another name, through the object at %s:%d,", edges[i].From.File.Path, edges[i].Ref.Line))
	}
	for _, f := range v.Mentioning(symbols[0].Facts().Name) {
		if f.Language != nil && families[f.Language.Family] && len(f.Facts().ErrorLines) > 0 {
			doubtful = append(doubtful, f.Path)
		}
	}
	if len(doubtful)+len(unseen) == 0 {
		return Verdict{"complete"}
	}
	if len(doubtful) > 0 {
		a.note("uses may be missing from files that were not read in full: %s", render.Some(doubtful, 3))
	}
	for _, uses := range unseen {
		a.note("%s are not listed", uses)
	}
	return Verdict{"partial"}
}

// compilerSeesAll reports whether a SCIP index covers every file that can use s. No compiler knows who takes a fixture.
func (v *view) compilerSeesAll(s graph.Symbol) bool {
	return s.File.IsCompiled() && !impact.IsFixture(s) && !slices.ContainsFunc(v.Code(), func(f *index.File) bool {
		return f.Language.Family == s.File.Language.Family && !f.IsCompiled()
	})
}

// unseenUses names the ways to use s that leave no reference, or is "".
func unseenUses(s graph.Symbol) string {
	holder := s.Parent().Facts().Kind
	switch {
	case s.File.Language.Family == "script" && (holder == facts.Interface || holder == facts.TypeAlias):
		return "keys of object literals whose type is not known, and JSX attributes,"
	case s.File.Language.Family == "python" && holder == facts.Dataclass && s.Facts().Kind.IsData():
		return "arguments that set this field"
	case s.File.Language.Family == "python" && impact.IsFixture(s):
		return "tests that take this fixture (see importers)"
	}
	return ""
}

// via is the id of what a use names, if that is not one of the symbols itself.
func (v *view) via(use graph.Edge, symbols []graph.Symbol) string {
	if slices.Contains(symbols, use.To) {
		return ""
	}
	return v.ID(use.To)
}

func through(via string) string {
	if _, name, ok := strings.Cut(via, "::"); ok {
		return " through " + name
	}
	return ""
}

func (refs *Refs) group(v *view, symbols []graph.Symbol, edges []graph.Edge, limit int) {
	edges = slices.CompactFunc(edges, func(a, b graph.Edge) bool {
		return a.From.File == b.From.File && a.Ref.Line == b.Ref.Line && a.Tier == b.Tier
	})
	slices.SortStableFunc(edges, func(a, b graph.Edge) int { return cmp.Compare(a.Tier, b.Tier) })
	var groups [][]graph.Edge
	files := map[*index.File]bool{}
	for i, edge := range edges {
		if i == 0 || edge.Tier != edges[i-1].Tier || edge.From.File != edges[i-1].From.File {
			groups = append(groups, nil)
		}
		groups[len(groups)-1], files[edge.From.File] = append(groups[len(groups)-1], edge), true
	}
	taken, room := make([]int, len(groups)), min(limit, len(edges))
	refs.Limited, refs.Files = Limited{Total: len(edges), Limit: limit, Omitted: len(edges) - room}, len(files)
	for _, bound := range []bool{true, false} { // no guess takes the place of a binding
		for took := true; took && room > 0; {
			took = false
			for i, group := range groups {
				if group[0].Tier.IsBound() == bound && taken[i] < len(group) && room > 0 {
					taken[i], room, took = taken[i]+1, room-1, true
				}
			}
		}
	}
	refs.Groups = []RefGroup{}
	for i, group := range groups {
		if taken[i] == 0 {
			continue
		}
		delete(files, group[0].From.File)
		shown := RefGroup{Path: group[0].From.File.Path, Count: len(group), Tier: tierKeys[group[0].Tier]}
		for _, edge := range group[:taken[i]] {
			site := RefSite{Line: int(edge.Ref.Line), Relation: edge.Ref.Role.String(), Enclosing: "(module level)", Via: v.via(edge, symbols)}
			if !edge.From.IsTop() {
				site.Enclosing, site.StableID = edge.From.Facts().Qualified, new(v.ID(edge.From))
			}
			shown.Sites = append(shown.Sites, site)
		}
		refs.Groups = append(refs.Groups, shown)
	}
	refs.FilesOmitted = len(files)
}

const callersShown = 5

// sharedCallers scores a symbol by the files that the common callers span. A caller that calls
// many things says less, and so does a symbol that many files use.
func (v *view) sharedCallers(targets []graph.Symbol, in []graph.Edge) ([]SharedRow, error) {
	edges, err := v.Edges(v.ctx)
	if err != nil {
		return nil, err
	}
	callers, seen := map[graph.Symbol][]graph.Symbol{}, map[graph.Symbol]bool{}
	for _, edge := range in {
		if edge.From.IsTop() || edge.Tier == graph.Ambiguous || seen[edge.From] {
			continue
		}
		seen[edge.From] = true
		for out := range edges.Out(edge.From) {
			if known := callers[out.To]; out.Role == facts.Calls && !slices.Contains(targets, out.To) && (len(known) == 0 || known[len(known)-1] != edge.From) {
				callers[out.To] = append(known, edge.From)
			}
		}
	}
	var rows []SharedRow
	for s, common := range callers {
		row := SharedRow{StableID: v.ID(s), Path: s.File.Path, Line: int(s.Facts().Line), Overlap: len(common), DefinedInTests: v.Tests.IsTest(s.File.Path)}
		for i, caller := range common {
			if i == 0 || caller.File != common[i-1].File {
				row.SharedFiles++
				row.Score += 1 / (1 + math.Log1p(float64(countOf(edges.Out(caller)))))
			}
			if i < callersShown {
				row.Callers = append(row.Callers, Caller{caller.Facts().Qualified, caller.File.Path, int(caller.Facts().Line)})
			}
		}
		users := slices.CompactFunc(slices.Collect(edges.In(s)), func(a, b graph.Use) bool { return a.From.File == b.From.File })
		row.Score = rounded(row.Score / (1 + math.Log1p(float64(len(users)))))
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b SharedRow) int {
		return cmp.Or(falseFirst(a.DefinedInTests, b.DefinedInTests), cmp.Compare(b.Score, a.Score), cmp.Compare(a.StableID, b.StableID))
	})
	return rows, nil
}

// countOf counts the references that uses stand for.
func countOf(uses iter.Seq[graph.Use]) (count int) {
	for use := range uses {
		count += use.Count
	}
	return count
}

// Text renders the result.
func (refs *Refs) Text() string {
	p := refs.newPage()
	if refs.Binding.Status == "ambiguous" {
		p.line("%q may mean %d symbols, and these are the uses of all of them: %s", refs.Target, len(refs.Definitions), render.Some(refs.Definitions, 10))
	}
	if refs.showShared {
		p.line("%s used by the callers of %s", render.Count(refs.SharedCallers.Total, "other symbol"), refs.Definitions[0])
		for _, row := range refs.SharedCallers.Rows {
			var callers []string
			for _, caller := range row.Callers {
				callers = append(callers, caller.Qualified)
			}
			p.line("[%s] @%d  %s in %s: %s", row.StableID, row.Line, render.Count(row.Overlap, "caller"), render.Count(row.SharedFiles, "file"), strings.Join(callers, ", "))
		}
		p.omitted(refs.SharedCallers.Omitted, "symbol", "raise limit")
		return p.String()
	}
	p.line("%s in %s", render.Count(refs.Total, "reference"), render.Count(refs.Files, "file"))
	for _, group := range refs.Groups {
		p.line("%s  (%s, %d)", group.Path, tierName(group.Tier), group.Count)
		p.sites(group.Sites)
	}
	remedy := "raise limit"
	if refs.FilesOmitted > 0 {
		remedy += fmt.Sprintf("; %s not listed", render.Count(refs.FilesOmitted, "file"))
	}
	p.omitted(refs.Omitted, "reference", remedy)
	if len(refs.Overriders) > 0 {
		p.line("overridden or implemented by: %s", render.Some(refs.Overriders, 10))
	}
	return p.String()
}

// sites gives one line to a run of uses that differ only in their lines.
func (p *page) sites(sites []RefSite) {
	for len(sites) > 0 {
		first, lines := sites[0], ""
		for ; len(sites) > 0 && sites[0].Enclosing == first.Enclosing && sites[0].Relation == first.Relation && sites[0].Via == first.Via; sites = sites[1:] {
			lines += fmt.Sprintf(" @%d", sites[0].Line)
		}
		p.line("  %s %s%s%s", first.Enclosing, first.Relation, lines, through(first.Via))
	}
}
