package navigate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// BlastRadiusRequest asks what can break if a symbol changes.
type BlastRadiusRequest struct {
	Target     string // a symbol, or the path of a file
	Confidence string // list only the confirmed, the likely or the potential dependents
	Intent     string // list only those that have any of these words
	Depth      int    // no bound
	Limit      int    // 50
}

// BlastRadius is the dependents of a symbol: the surest first, and then the nearest.
type BlastRadius struct {
	Answer
	Target Card `json:"target"`
	Reach
	Limited
	Dependents []Dependent `json:"dependents"`
}

// Reach sums up all dependents, whatever a request's filters and limit leave out.
type Reach struct {
	Risk      float64 `json:"risk"`       // from 0 to 1
	RiskLevel string  `json:"risk_level"` // low, medium or high
	Direct    int     `json:"direct"`
	Confirmed int     `json:"confirmed"`
	Likely    int     `json:"likely"`
	Potential int     `json:"potential"`
	FileCount int     `json:"file_count"`
	InTests   int     `json:"in_tests"`
}

// Dependent is a symbol that a change can affect. The code at a file's top level is one, named <module>.
type Dependent struct {
	Card
	Depth      int      `json:"depth"`
	Risk       float64  `json:"risk"`
	Confidence string   `json:"confidence"`
	EdgeKinds  []string `json:"edge_kinds"`
	Via        string   `json:"via"`            // the id of what it depends on directly
	Tier       string   `json:"tier,omitempty"` // the weakest among the references on the way
	Test       bool     `json:"test"`
	CoChange   float64  `json:"co_change,omitempty"` // how often its file changes with the target's, from 0 to 1
}

// askImpact is ask for a question that needs every reference.
func askImpact[R interface{ receipt() *Receipt }](ctx context.Context, r *Repo, question func(*view, *impact.Analysis) (R, error)) (R, error) {
	return ask(ctx, r, func(v *view) (R, error) {
		a, err := impact.Of(ctx, v.Graph)
		if err != nil {
			var none R
			return none, err
		}
		return question(v, a)
	})
}

// subject finds the symbol of code that a target means. A path means its file's top level.
func (v *view) subject(target string) (graph.Symbol, error) {
	s, err := v.one(target)
	if f, fileErr := v.file(target); fileErr == nil && (err != nil || f.Language != nil && f.Language.IsCode()) {
		s, err = graph.Top(f), nil
	} else if err != nil && !strings.Contains(target, ":") && (strings.Contains(target, "/") || len(v.Under(target)) > 0) {
		err = fileErr
	}
	if err == nil && (s.File.Language == nil || !s.File.Language.IsCode()) {
		return s, notFoundf("%s is not code, so what depends on it is not known", target)
	}
	return s, err
}

// noteLimits says when a file's references are known less well than usual.
func (a *Answer) noteLimits(s graph.Symbol) {
	if lang := s.File.Language; !lang.Scoped && !s.File.IsCompiled() {
		a.note("references in %s are matched by name alone", lang.Name)
	}
	if len(s.File.Facts().ErrorLines) > 0 {
		a.note("%s has syntax errors", s.File.Path)
	}
}

// BlastRadius finds what depends on a symbol, directly or not.
func (r *Repo) BlastRadius(ctx context.Context, q BlastRadiusRequest) (*BlastRadius, error) {
	only, err := impact.ParseConfidence(q.Confidence)
	if err = errors.Join(err, bounded("limit", &q.Limit, 50, 1, maxLimit), bounded("depth", &q.Depth, 0, 1, maxLimit)); err != nil {
		return nil, err
	}
	return askWithLog(ctx, r, func(v *view, a *impact.Analysis, log *recentLog) (*BlastRadius, error) {
		s, err := v.subject(q.Target)
		if err != nil {
			return nil, err
		}
		b := &BlastRadius{Target: v.card(s)}
		b.noteLimits(s)
		log.noteIn(&b.Answer)
		together := log.together(s.File.Path)
		dependents := promoted(a.Blast(a.Whole(s), impact.Reach{Depth: q.Depth}), together)
		b.Reach = reachOf(a, dependents)
		b.Dependents, b.Limited = v.dependents(a, selected(dependents, only, q.Intent), q.Limit, together)
		return b, nil
	})
}

// promoted makes a potential dependent likely if its file mostly changes with the target's.
func promoted(dependents []impact.Dependent, together map[string]coChange) []impact.Dependent {
	for i, d := range dependents {
		if d.Confidence == impact.Potential && together[d.File.Path].frequency > 0.5 {
			dependents[i].Confidence = impact.Likely
		}
	}
	slices.SortStableFunc(dependents, func(x, y impact.Dependent) int {
		return falseFirst(x.Confidence == impact.Potential, y.Confidence == impact.Potential)
	})
	return dependents
}

func reachOf(a *impact.Analysis, dependents []impact.Dependent) Reach {
	r := a.Measure(dependents)
	return Reach{
		Risk: r.Risk, RiskLevel: impact.Level(r.Risk), Direct: r.Direct, Confirmed: r.Confirmed, Likely: r.Likely,
		Potential: r.Potential, FileCount: r.Files, InTests: r.InTests,
	}
}

func selected(dependents []impact.Dependent, only impact.Confidence, words string) []impact.Dependent {
	wanted := intentOf(words)
	return slices.DeleteFunc(dependents, func(d impact.Dependent) bool {
		return only != 0 && d.Confidence != only || len(wanted) > 0 && !wanted.keeps(d.Symbol, append(d.Kinds.Names(), d.Confidence.String())...)
	})
}

func (v *view) dependents(a *impact.Analysis, all []impact.Dependent, limit int, together map[string]coChange) ([]Dependent, Limited) {
	all, cut := limited(all, limit)
	rows := make([]Dependent, len(all))
	for i, d := range all {
		rows[i] = Dependent{
			Card: v.card(d.Symbol), Depth: d.Depth, Risk: rounded(d.Risk()), Confidence: d.Confidence.String(), EdgeKinds: d.Kinds.Names(),
			Via: v.ID(d.Via), Tier: tierOf(d.Basis), Test: a.IsTest(d.File), CoChange: rounded(together[d.File.Path].frequency),
		}
	}
	return rows, cut
}

// An intent is words that narrow a list. An item stays if it has any of them, and an empty intent keeps all.
type intent []string

func intentOf(text string) intent {
	return slices.DeleteFunc(strings.Fields(strings.ToLower(text)), func(word string) bool { return len(word) < 2 })
}

func (words intent) keeps(s graph.Symbol, more ...string) bool {
	if len(words) == 0 {
		return true
	}
	kind := s.Facts().Kind
	text := strings.ToLower(strings.Join(append(more, s.File.Path+"::"+s.Facts().Qualified, string(kind), graph.BroadKind(kind)), " "))
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func (r Reach) summary() string {
	return fmt.Sprintf("risk %.2f (%s): %s in %s, %d direct, %d in tests; %d confirmed, %d likely, %d potential", r.Risk, r.RiskLevel,
		render.Count(r.Confirmed+r.Likely+r.Potential, "dependent"), render.Count(r.FileCount, "file"), r.Direct, r.InTests, r.Confirmed, r.Likely, r.Potential)
}

func (p *page) dependents(indent string, dependents []Dependent) {
	for _, d := range dependents {
		p.line("%s%d %-9s [%s] @%d %s", indent, d.Depth, d.Confidence, d.StableID, d.StartLine, strings.Join(d.EdgeKinds, ", "))
	}
}

// Text renders the result.
func (b *BlastRadius) Text() string {
	p := b.newPage()
	p.line("%s", b.Target.row())
	p.line("%s", b.summary())
	p.dependents("  ", b.Dependents)
	p.omitted(b.Omitted, "dependent", "raise limit, or give an intent")
	return p.String()
}

// ImportersRequest asks what refers to a symbol, or imports a file.
type ImportersRequest struct {
	Target     string
	EdgeKinds  []string // all
	Transitive bool
	Depth      int // 5, if Transitive
	Intent     string
	Limit      int // 50
}

// Importers is what refers to a symbol.
type Importers struct {
	Answer
	Target Card `json:"target"`
	Limited
	Importers []Dependent `json:"importers"`
}

// Importers finds what refers to a symbol or its members. For a path, it finds the files that import it.
func (r *Repo) Importers(ctx context.Context, q ImportersRequest) (*Importers, error) {
	kinds, err := impact.ParseKinds(q.EdgeKinds)
	if err = errors.Join(err, bounded("limit", &q.Limit, 50, 1, maxLimit), bounded("depth", &q.Depth, 5, 1, maxLimit)); err != nil {
		return nil, err
	}
	if !q.Transitive {
		q.Depth = 1
	}
	return askImpact(ctx, r, func(v *view, a *impact.Analysis) (*Importers, error) {
		s, err := v.subject(q.Target)
		if err != nil {
			return nil, err
		}
		result := &Importers{Target: v.card(s)}
		result.noteLimits(s)
		var found []impact.Dependent
		if s.IsTop() {
			found = a.FileImporters(s.File, q.Depth)
		} else {
			found = a.Blast(a.Whole(s), impact.Reach{Depth: q.Depth, Kinds: kinds})
		}
		result.Importers, result.Limited = v.dependents(a, selected(found, 0, q.Intent), q.Limit, nil)
		return result, nil
	})
}

// Text renders the result.
func (i *Importers) Text() string {
	p := i.newPage()
	p.line("%s", i.Target.row())
	p.line("%s", render.Count(i.Total, "importer"))
	p.dependents("  ", i.Importers)
	p.omitted(i.Omitted, "importer", "raise limit, or give an intent")
	return p.String()
}
