package navigate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// Change names a change in one of two ways. With neither, it is Since HEAD~1.
type Change struct {
	Since string // a revision, against the files on disk, untracked ones included
	Diff  string // a patch in any format
	Base  string // the revision that Diff applies to; "" is the files on disk
}

// A changeView is a change, and the repository before and after it.
type changeView struct {
	before, after *view
	edits         []impact.Edit
	gaps          []changes.Gap
	base          string // in words
}

// noted is any result.
type noted interface {
	receipt() *Receipt
	note(format string, args ...any)
}

// askAboutChange is ask for a question about a change.
func askAboutChange[R noted](ctx context.Context, r *Repo, named Change, question func(now *view, c *changeView) (R, error)) (R, error) {
	request := changes.Request{Repo: r.root, Index: r.index, Since: named.Since, FromFork: true, Base: named.Base}
	if named.Diff != "" {
		request.Patches = []candidates.Entry{candidates.NewEntry("diff", named.Diff)}
	} else {
		request.Since = cmp.Or(named.Since, "HEAD~1")
	}
	return ask(ctx, r, func(v *view) (result R, _ error) {
		set, err := changes.Open(ctx, request)
		if err != nil {
			return result, err
		}
		defer set.Close()
		c, err := v.changeIn(set, request.Since != "" && !changes.IsRange(request.Since))
		if err != nil {
			return result, err
		}
		if c.base = "the files on disk"; set.Base.Commit != "" {
			c.base = fmt.Sprintf("%.8s (%s)", set.Base.Commit, cmp.Or(request.Since, request.Base))
		}
		if result, err = question(v, c); err != nil {
			return result, err
		}
		for _, gap := range c.gaps {
			result.note("%s", strings.TrimPrefix(gap.Path+": "+gap.Message, ": "))
		}
		return result, cmp.Or(c.before.Err(), c.after.Err())
	})
}

func (v *view) changeIn(set *changes.Set, isOnDisk bool) (*changeView, error) {
	change, err := set.Change(0)
	if err != nil {
		return nil, err
	} else if err := change.Err(); err != nil {
		return nil, err
	}
	var base *index.Snapshot
	if isOnDisk { // taking it back is quicker than reading the whole revision from git
		back := slices.Clone(change.Files)
		for i, f := range back {
			back[i].Old, back[i].New = f.New, f.Old
		}
		base = v.With(change.With(back))
	} else if base, err = set.Base.Snapshot(); err != nil {
		return nil, err
	}
	c := &changeView{before: v, gaps: change.Gaps}
	if base = base.Compiled(); base != v.Snapshot {
		c.before = &view{Graph: graph.New(base), ctx: v.ctx, repo: v.repo}
	}
	c.after = &view{Graph: graph.New(base.With(change.Change).Compiled()), ctx: v.ctx, repo: v.repo}
	c.edits = impact.Edits(base, c.after.Snapshot, change.Change)
	return c, nil
}

// ChangedRequest asks which symbols a change touches.
type ChangedRequest struct {
	Change
	MaxFiles int // 50
}

// Changed is the files of a change, by path.
type Changed struct {
	Answer
	ChangedFiles   int           `json:"changed_files"`
	ChangedSymbols int           `json:"changed_symbols"`
	Omitted        int           `json:"omitted"` // files
	Files          []ChangedFile `json:"files"`
}

// ChangedFile is one file, and the symbols whose own text differs.
type ChangedFile struct {
	Path    string          `json:"path"`
	Status  string          `json:"status"` // added, removed or modified
	Symbols []ChangedSymbol `json:"symbols"`
}

// ChangedSymbol is a symbol as the change leaves it, or as it was if it is removed.
type ChangedSymbol struct {
	Card
	Status string `json:"status"`
}

// Changed finds the symbols that a change touches.
func (r *Repo) Changed(ctx context.Context, q ChangedRequest) (*Changed, error) {
	if err := bounded("max files", &q.MaxFiles, 50, 1, maxLimit); err != nil {
		return nil, err
	}
	return askAboutChange(ctx, r, q.Change, func(_ *view, c *changeView) (*Changed, error) {
		result := &Changed{ChangedFiles: len(c.edits), Omitted: max(0, len(c.edits)-q.MaxFiles), Files: []ChangedFile{}}
		for i, edit := range c.edits {
			if result.ChangedSymbols += len(edit.Symbols); i < q.MaxFiles {
				file := ChangedFile{edit.Path, edit.Status, make([]ChangedSymbol, len(edit.Symbols))}
				for j, touch := range edit.Symbols {
					file.Symbols[j] = c.symbol(touch)
				}
				result.Files = append(result.Files, file)
			}
		}
		return result, nil
	})
}

func (c *changeView) symbol(t impact.Touch) ChangedSymbol {
	if t.After.File == nil || t.After == t.Before {
		return ChangedSymbol{c.before.card(t.Before), t.Status()}
	}
	return ChangedSymbol{c.after.card(t.After), t.Status()}
}

// Text renders the result.
func (c *Changed) Text() string {
	p := c.newPage()
	p.line("%s in %s", render.Count(c.ChangedSymbols, "symbol"), render.Count(c.ChangedFiles, "file"))
	for _, f := range c.Files {
		p.line("%s %s", f.Status, f.Path)
		for _, s := range f.Symbols {
			p.line("  %s [%s] @%d", s.Status, s.StableID, s.StartLine)
		}
	}
	p.omitted(c.Omitted, "file", "raise max files")
	return p.String()
}

// PRImpactRequest asks what a change can break.
type PRImpactRequest struct {
	Change
	Confidence string // list only the confirmed, the likely or the potential dependents
	MaxFiles   int    // 50
}

// PRImpact is the blast radius of a whole change, and of each of its symbols, riskiest first.
// Dependents are as they were before the change.
type PRImpact struct {
	Answer
	ChangedFiles   int `json:"changed_files"`
	ChangedSymbols int `json:"changed_symbols"`
	Reach
	Omitted int          `json:"omitted"` // files
	Files   []FileImpact `json:"files"`
}

// FileImpact is one changed file.
type FileImpact struct {
	Path      string         `json:"path"`
	Status    string         `json:"status"`
	Risk      float64        `json:"risk"`
	Symbols   []SymbolImpact `json:"symbols"`
	Omitted   int            `json:"omitted"` // symbols
	CoChanged []CoChange     `json:"co_changed"`
}

// SymbolImpact is one changed symbol, with its first dependents.
type SymbolImpact struct {
	ChangedSymbol
	Reach
	Dependents []Dependent `json:"dependents"`
}

// CoChange is a file that recent commits often changed with another.
type CoChange struct {
	Path          string  `json:"path"`
	SharedCommits int     `json:"shared_commits"`
	Frequency     float64 `json:"frequency"`
	InChange      bool    `json:"in_change"`
}

const (
	symbolsPerFile    = 30
	dependentsPerItem = 10
	coChangesPerFile  = 5
)

// PRImpact finds what depends on the symbols that a change touches.
func (r *Repo) PRImpact(ctx context.Context, q PRImpactRequest) (*PRImpact, error) {
	only, err := impact.ParseConfidence(q.Confidence)
	if err = errors.Join(err, bounded("max files", &q.MaxFiles, 50, 1, maxLimit)); err != nil {
		return nil, err
	}
	return askAboutChange(ctx, r, q.Change, func(now *view, c *changeView) (*PRImpact, error) {
		wait := now.startLog()
		a, err := impact.Of(ctx, c.before.Graph)
		log := wait()
		if err != nil {
			return nil, err
		}
		result := &PRImpact{ChangedFiles: len(c.edits), Files: []FileImpact{}}
		log.noteIn(&result.Answer)
		changed := map[string]bool{}
		for _, edit := range c.edits {
			result.ChangedSymbols += len(edit.Symbols)
			changed[edit.Path] = true
		}
		result.Reach = reachOf(a, a.BlastOf(c.edits...))
		for _, edit := range riskiest(a, c.edits, q.MaxFiles, func(e impact.Edit) []graph.Symbol { return a.Roots(e, e.Symbols...) }) {
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			together := log.together(edit.Path)
			file := FileImpact{Path: edit.Path, Status: edit.Status, Risk: a.Measure(a.BlastOf(edit)).Risk, CoChanged: coChanges(together, changed)}
			file.Symbols = c.symbolImpacts(a, edit, only, together)
			file.Omitted = len(edit.Symbols) - len(file.Symbols)
			result.Files = append(result.Files, file)
		}
		slices.SortStableFunc(result.Files, func(x, y FileImpact) int { return cmp.Compare(y.Risk, x.Risk) })
		result.Omitted = len(c.edits) - len(result.Files)
		return result, nil
	})
}

// riskiest keeps up to limit items. It goes by their nearest dependents, which make most of a risk at a small part of its cost.
func riskiest[T any](a *impact.Analysis, items []T, limit int, roots func(T) []graph.Symbol) []T {
	if len(items) <= limit {
		return items
	}
	risks, order := make([]float64, len(items)), make([]int, len(items))
	for i, item := range items {
		risks[i], order[i] = a.Measure(a.Blast(roots(item), impact.Reach{Depth: 2})).Risk, i
	}
	slices.SortStableFunc(order, func(x, y int) int { return cmp.Compare(risks[y], risks[x]) })
	kept := make([]T, limit)
	for i := range kept {
		kept[i] = items[order[i]]
	}
	return kept
}

func (c *changeView) symbolImpacts(a *impact.Analysis, edit impact.Edit, only impact.Confidence, together map[string]coChange) []SymbolImpact {
	rows, roots := []SymbolImpact{}, func(touch impact.Touch) []graph.Symbol { return a.Roots(edit, touch) }
	for _, touch := range riskiest(a, edit.Symbols, symbolsPerFile, roots) {
		dependents := promoted(a.Blast(roots(touch), impact.Reach{}), together)
		row := SymbolImpact{ChangedSymbol: c.symbol(touch), Reach: reachOf(a, dependents)}
		row.Dependents, _ = c.before.dependents(a, selected(dependents, only, ""), dependentsPerItem, together)
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(x, y SymbolImpact) int { return cmp.Compare(y.Risk, x.Risk) })
	return rows
}

func coChanges(together map[string]coChange, changed map[string]bool) []CoChange {
	var rows []CoChange
	for _, name := range slices.Sorted(maps.Keys(together)) {
		rows = append(rows, CoChange{name, together[name].shared, rounded(together[name].frequency), changed[name]})
	}
	slices.SortStableFunc(rows, func(x, y CoChange) int {
		return cmp.Compare(y.Frequency*float64(y.SharedCommits), x.Frequency*float64(x.SharedCommits))
	})
	rows, _ = limited(rows, coChangesPerFile)
	return rows
}

// Text renders the result.
func (i *PRImpact) Text() string {
	p := i.newPage()
	p.line("%s in %s", render.Count(i.ChangedSymbols, "symbol"), render.Count(i.ChangedFiles, "file"))
	p.line("%s", i.summary())
	for _, f := range i.Files {
		p.line("%s %s", f.Status, f.Path)
		for _, s := range f.Symbols {
			p.line("  %s [%s] @%d %s", s.Status, s.StableID, s.StartLine, s.brief())
			p.dependents("    ", s.Dependents)
		}
		p.omitted(f.Omitted, "symbol", "see changed")
		for _, other := range f.CoChanged {
			if !other.InChange {
				p.line("  often changes with %s (%s)", other.Path, render.Count(other.SharedCommits, "commit"))
			}
		}
	}
	p.omitted(i.Omitted, "file", "raise max files")
	return p.String()
}

func (r Reach) brief() string {
	return fmt.Sprintf("risk %.2f, %s", r.Risk, render.Count(r.Confirmed+r.Likely+r.Potential, "dependent"))
}
