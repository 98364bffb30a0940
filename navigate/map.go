package navigate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// MapRequest asks for the files that matter most, to the whole repository or to some part of it.
// What it leaves at zero comes from the settings.
type MapRequest struct {
	Focus       []string // paths, modules, symbols, traceback frames or rare words
	Budget      int      // tokens; by default a sixth of the full size, from 2000 to 8000
	MaxFiles    int      // 10
	Granularity string   // function, file, or body to add the best symbols' source
}

// Map is ranked files with the signatures that fit a budget.
type Map struct {
	Answer
	BudgetTokens     int        `json:"budget_tokens"`
	SymbolsIncluded  int        `json:"symbols_included"`
	SymbolsAvailable int        `json:"symbols_available"`
	FilesRanked      int        `json:"files_ranked"`
	Seeds            []string   `json:"seeds"`
	UnresolvedSeeds  []string   `json:"unresolved_seeds"`
	Files            []MapFile  `json:"files"`
	Bodies           []Body     `json:"bodies,omitempty"`
	Skipped          []string   `json:"skipped"` // files of code that could not be read
	TestCompanions   Companions `json:"test_companions"`
}

// MapFile is one ranked file.
type MapFile struct {
	Path    string      `json:"path"`
	Rank    float64     `json:"rank"`
	Symbols []MapSymbol `json:"symbols"`
	Omitted int         `json:"omitted"`
}

// MapSymbol is one signature, with the TODO, NOTE and similar comments in its text.
type MapSymbol struct {
	Line      int      `json:"line"`
	Signature string   `json:"signature"`
	StableID  string   `json:"stable_id"`
	Depth     int      `json:"depth"`
	Notes     []string `json:"notes,omitempty"`
}

const (
	leastAutoBudget = 2000
	mostAutoBudget  = 8000
	mapSignature    = 120
	notesShown      = 2
	bodiesShown     = 5
)

// Map ranks files by PageRank over imports and references, restarting at the focus.
func (r *Repo) Map(ctx context.Context, q MapRequest) (*Map, error) {
	if err := errors.Join(bounded("budget", &q.Budget, 0, minBudget, maxBudget), bounded("max files", &q.MaxFiles, 0, 1, maxLimit)); err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"", "function", "file", "body"}, q.Granularity) {
		return nil, fmt.Errorf("granularity must be function, file or body, not %q", q.Granularity)
	}
	return ask(ctx, r, func(v *view) (*Map, error) {
		ranked, err := v.rankFiles(q.Focus)
		if err != nil {
			return nil, err
		}
		m := &Map{FilesRanked: len(ranked.order), Seeds: pathsOf(ranked.seeds), UnresolvedSeeds: ranked.unresolved,
			Files: []MapFile{}, Skipped: v.skippedCode("")}
		files := v.topFiles(ranked, cmp.Or(q.MaxFiles, v.Config.MaxFiles))
		m.TestCompanions = v.companions(ranked, files)
		return m, m.pack(v, ranked, files, cmp.Or(q.Budget, v.Config.MapBudget), cmp.Or(q.Granularity, v.Config.Granularity))
	})
}

func pathsOf(files []*index.File) []string {
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = f.Path
	}
	return names
}

// skippedCode lists the files of a family of languages, or of any, whose declarations are not known.
func (v *view) skippedCode(family string) []string {
	names := []string{}
	for _, skip := range v.Skipped() {
		if lang := v.Languages.Of(skip.Path); lang != nil && lang.IsCode() && skip.Reason != index.Symlink && (family == "" || lang.Family == family) {
			names = append(names, skip.Path)
		}
	}
	return names
}

// topFiles has the seeds first, so that a hub which they use cannot push them out. Tests are listed only as seeds.
func (v *view) topFiles(r *ranking, limit int) []*index.File {
	files := slices.Clone(r.seeds)
	slices.SortStableFunc(files, func(a, b *index.File) int { return cmp.Compare(r.of(v, b), r.of(v, a)) })
	for _, place := range r.order {
		if len(files) >= limit || r.rank[place] == 0 {
			break
		}
		if f := v.Code()[place]; !slices.Contains(r.seeds, f) && !v.Tests.IsTest(f.Path) {
			files = append(files, f)
		}
	}
	return files[:min(len(files), limit)]
}

func (r *ranking) of(v *view, f *index.File) float64 {
	if place := v.Place(f); place >= 0 {
		return r.rank[place]
	}
	return 0
}

// bestSymbols orders the files' symbols: those of the focus, then by their file's rank and their users in other files.
func (v *view) bestSymbols(r *ranking, files []*index.File) []graph.Symbol {
	var symbols []graph.Symbol
	scores, foreign := map[graph.Symbol]float64{}, r.edges.CountForeign()
	for _, f := range files {
		for _, s := range v.overview(f) {
			if twins := v.Twins(s); s.Facts().Traits.Has(facts.Abstract) && s != twins[len(twins)-1] {
				continue
			}
			users := int32(0)
			if number := r.edges.Number(s); number >= 0 {
				users = foreign[number]
			}
			if symbols, scores[s] = append(symbols, s), r.of(v, f)*float64(1+users); s.Facts().Kind.IsData() {
				scores[s] /= 2
			}
		}
	}
	slices.SortStableFunc(symbols, func(a, b graph.Symbol) int {
		return cmp.Or(falseFirst(slices.Contains(r.symbols, b), slices.Contains(r.symbols, a)), cmp.Compare(scores[b], scores[a]))
	})
	return symbols
}

func (m *Map) pack(v *view, r *ranking, files []*index.File, budget int, granularity string) (err error) {
	symbols := v.bestSymbols(r, files)
	rows, full := map[graph.Symbol]MapSymbol{}, 0
	for _, s := range symbols {
		rows[s] = v.mapSymbol(s)
		full += tokens(rows[s].text())
	}
	m.SymbolsAvailable, m.BudgetTokens = len(symbols), cmp.Or(budget, min(max(full/6, leastAutoBudget), mostAutoBudget))
	room := m.BudgetTokens
	for _, f := range files {
		room -= tokens(f.Path+f.Path) + 20 // its two lines of header and its count of omissions
	}
	if granularity == "body" {
		functions := slices.DeleteFunc(slices.Clone(symbols), func(s graph.Symbol) bool { return !s.Facts().Kind.IsFunction() && !slices.Contains(r.symbols, s) })
		if m.Bodies, err = v.bodies(functions[:min(len(functions), bodiesShown)], max(room, 0)*2/3); err != nil {
			return err
		}
		for _, body := range m.Bodies {
			room -= tokens(body.Source+body.StableID) + 20
		}
	}
	chosen := map[graph.Symbol]bool{}
	for _, s := range symbols {
		var needed []graph.Symbol // a member makes no sense without what holds it
		cost := 0
		for at := s; !at.IsTop() && !chosen[at]; at = at.Parent() {
			needed, cost = append(needed, at), cost+tokens(rows[at].text())
		}
		if granularity != "file" && cost <= room {
			room -= cost
			for _, at := range needed {
				chosen[at] = true
			}
		}
	}
	for _, f := range files {
		file := MapFile{Path: f.Path, Rank: rounded(r.of(v, f)), Symbols: []MapSymbol{}}
		for s := range graph.Symbols(f) {
			if row, available := rows[s]; available && chosen[s] {
				file.Symbols, m.SymbolsIncluded = append(file.Symbols, row), m.SymbolsIncluded+1
			} else if available {
				file.Omitted++
			}
		}
		m.Files = append(m.Files, file)
	}
	return nil
}

func (v *view) mapSymbol(s graph.Symbol) MapSymbol {
	d := s.Facts()
	row := MapSymbol{Line: int(d.Line), Signature: clip(cmp.Or(d.Signature, d.Name), mapSignature), StableID: v.ID(s)}
	for at := s.Parent(); !at.IsTop(); at = at.Parent() {
		row.Depth++
	}
	for _, note := range s.File.Facts().Notes {
		if len(row.Notes) < notesShown && d.StartLine <= note.Line && note.Line <= d.EndLine && (d.Kind.IsFunction() || graph.At(s.File, int(note.Line)) == s) {
			row.Notes = append(row.Notes, note.Text)
		}
	}
	return row
}

func (s MapSymbol) text() string {
	_, name, _ := strings.Cut(s.StableID, "::")
	indent := strings.Repeat("  ", s.Depth+1)
	var text strings.Builder
	fmt.Fprintf(&text, "%s%s  [%s] @%d\n", indent, render.Line(s.Signature), render.Line(name), s.Line)
	for _, note := range s.Notes {
		fmt.Fprintf(&text, "%s  # %s\n", indent, render.Line(note))
	}
	return text.String()
}

// Text renders the result.
func (m *Map) Text() string {
	p := m.newPage()
	for _, words := range m.UnresolvedSeeds {
		p.line("nothing matches the focus %q", words)
	}
	if len(m.Files) == 0 {
		p.line("no files of code to rank")
	}
	for _, file := range m.Files {
		if p.line("%s  (rank %.4f)", file.Path, file.Rank); len(file.Symbols) > 0 {
			prefix, _, _ := strings.Cut(file.Symbols[0].StableID, "::")
			p.line("  ids: %s::<Name>", prefix)
		}
		for _, symbol := range file.Symbols {
			p.block("", symbol.text())
		}
		if file.Omitted > 0 {
			p.line("  ... %s not shown", render.Count(file.Omitted, "symbol"))
		}
	}
	for _, body := range m.Bodies {
		p.body(body)
	}
	if m.TestCompanions.Total > 0 {
		p.line("related tests:")
	}
	for _, row := range m.TestCompanions.Rows {
		p.line("  %s:%d-%d  covers %s", row.Path, row.Start, row.End, render.Some(row.Covers, 3))
	}
	p.omitted(m.TestCompanions.Omitted, "test file", "affected-tests lists them all")
	return p.String()
}
