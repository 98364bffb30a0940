package navigate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// ErrIndexBusy says that another process is building the same index.
var ErrIndexBusy = index.ErrBusy

// IndexRequest asks for the stored index to be brought up to date.
type IndexRequest struct {
	Force bool     // parse every file again, and forget the SCIP indexes that were loaded
	SCIP  []string // the paths of SCIP indexes to load
}

// Stored describes the stored index.
type Stored struct {
	Answer
	Database   string          `json:"database"`
	Bytes      int64           `json:"bytes"`
	Generation string          `json:"generation"` // equal for the same paths and contents
	Files      int             `json:"files"`
	Symbols    int             `json:"tags"`
	Imports    int             `json:"imports"`
	Refs       int             `json:"refs"`
	Languages  []LanguageCount `json:"languages"` // the one with most files first
	// References says how much of the code in each language a compiler has bound.
	References []LanguageCoverage `json:"references"`
}

// LanguageCount is how much of the index is in one language.
type LanguageCount struct {
	Language string `json:"language"`
	Files    int    `json:"files"`
	Symbols  int    `json:"tags"`
}

// Indexed is the outcome of indexing.
type Indexed struct {
	Stored
	Parsed  int `json:"indexed"`
	Reused  int `json:"reused"` // files whose content was parsed before
	Pruned  int `json:"pruned"` // files that are gone
	Evicted struct {
		Databases int   `json:"databases"`
		Bytes     int64 `json:"bytes"`
	} `json:"evicted"`
	Skipped      int          `json:"skipped"`
	SkippedFiles []PassedOver `json:"skipped_files"`
	Errors       int          `json:"errors"`
	Failures     []PassedOver `json:"failures"` // files that could not be read or parsed
}

// PassedOver is a path that the index has no facts for.
type PassedOver struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	Detail string `json:"detail,omitempty"`
}

// IndexStatus compares the stored index with the files. Answers are right whatever it says: they only take longer.
type IndexStatus struct {
	Stored
	Current   bool     `json:"current"`
	Unindexed []string `json:"unindexed"`
	Changed   []string `json:"changed"`
	Deleted   []string `json:"deleted"`
}

// Index parses and binds the files that are new to the stored index. Questions do that too, so it is needed only to pay early, or to load SCIP.
func (r *Repo) Index(ctx context.Context, q IndexRequest) (*Indexed, error) {
	report, err := r.index.Build(ctx, q.Force, q.SCIP...)
	if err != nil {
		return nil, err
	}
	if _, err := graph.New(report.Snapshot.Compiled()).Edges(ctx); err != nil {
		return nil, err
	}
	i := &Indexed{Stored: r.stored(report), Parsed: report.Parsed, Pruned: len(report.Deleted), SkippedFiles: []PassedOver{}, Failures: []PassedOver{}}
	for _, skip := range report.Snapshot.Skipped() {
		if skip.Reason == index.Unreadable || skip.Reason == index.Unparsable {
			i.Failures = append(i.Failures, PassedOver(skip))
		} else {
			i.SkippedFiles = append(i.SkippedFiles, PassedOver(skip))
		}
	}
	i.Reused, i.Skipped, i.Errors = max(i.Files-i.Parsed, 0), len(i.SkippedFiles), len(i.Failures)
	i.Evicted.Databases, i.Evicted.Bytes = report.Evicted.Databases, report.Evicted.Bytes
	return i, nil
}

// Status describes the stored index and what it lacks. It parses nothing and writes nothing.
func (r *Repo) Status(ctx context.Context) (*IndexStatus, error) {
	report, err := r.index.Check(ctx)
	if err != nil {
		return nil, err
	}
	return &IndexStatus{
		Stored: r.stored(report), Current: report.Current(),
		Unindexed: append([]string{}, report.Unindexed...), Changed: append([]string{}, report.Changed...), Deleted: append([]string{}, report.Deleted...),
	}, nil
}

func (r *Repo) stored(report *index.Report) Stored {
	s := Stored{Database: report.Path, Bytes: report.Bytes(), Generation: report.Generation, Languages: []LanguageCount{}}
	for _, name := range slices.Sorted(maps.Keys(report.Languages)) {
		count := report.Languages[name]
		s.Files, s.Symbols, s.Imports, s.Refs = s.Files+count.Files, s.Symbols+count.Symbols, s.Imports+count.Imports, s.Refs+count.Refs
		s.Languages = append(s.Languages, LanguageCount{name, count.Files, count.Symbols})
	}
	slices.SortStableFunc(s.Languages, func(a, b LanguageCount) int { return cmp.Compare(b.Files, a.Files) })
	s.References = coverageOf(report.Snapshot.Compiled())
	(&view{Graph: graph.New(report.Snapshot.Compiled()), repo: r}).sign(&s.Receipt)
	return s
}

func (s *Stored) page() *page {
	p := s.newPage()
	if s.Bytes == 0 {
		p.line("no index is stored")
		return p
	}
	p.line("%s, %s, %s in %s", render.Count(s.Files, "file"), render.Count(s.Symbols, "symbol"), humanize.IBytes(uint64(s.Bytes)), s.Database)
	for _, count := range s.Languages {
		p.line("  %s: %s, %s", count.Language, render.Count(count.Files, "file"), render.Count(count.Symbols, "symbol"))
	}
	for _, c := range s.References {
		if c.Stale > 0 {
			p.line("not as the SCIP index has them: %s", render.Some(c.StaleFiles, 10))
		}
	}
	return p
}

// Text renders the result.
func (i *Indexed) Text() string {
	p := i.page()
	p.line("indexed %d, reused %d, pruned %d, skipped %d, errors %d", i.Parsed, i.Reused, i.Pruned, i.Skipped, i.Errors)
	for _, failed := range i.Failures {
		p.line("  %s: %s: %s", failed.Path, failed.Reason, failed.Detail)
	}
	return p.String()
}

// Text renders the result.
func (s *IndexStatus) Text() string {
	const pathsShown = 20
	p := s.page()
	if s.Current {
		p.line("up to date")
	}
	list := func(state string, paths []string) {
		paths, cut := limited(paths, pathsShown)
		for _, path := range paths {
			p.line("%s: %s", state, path)
		}
		p.omitted(cut.Omitted, state+" file", "the JSON lists all")
	}
	list("unindexed", s.Unindexed)
	list("changed", s.Changed)
	list("deleted", s.Deleted)
	return p.String()
}
