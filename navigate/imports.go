package navigate

import (
	"context"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// ImportsRequest asks what a file takes from others and offers them.
type ImportsRequest struct {
	Path      string
	MaxTokens int // 4000
}

// Imports lists a file's imports: for a document its links, and for a Dockerfile its images.
type Imports struct {
	Answer
	Subject
	Trimmed
	Imports []Import `json:"imports"`
	Exports []Export `json:"exports"` // those in an explicit list, such as JavaScript's exports or Python's __all__
}

// Import is a module with the names that one line takes from it. A name that gets another has an Import of its own.
type Import struct {
	Module string   `json:"module"`
	Names  []string `json:"names"`
	Alias  *string  `json:"alias"`
	Line   int      `json:"line"`
	Kind   string   `json:"kind"`  // how it is written: import, from, require, link...
	Files  []string `json:"files"` // of the repository, that it resolves to
}

// Export is a name that a file offers.
type Export struct {
	Name string `json:"name"`
	Kind string `json:"kind"` // of what it stands for, or "" if that is not known
	Line int    `json:"line"`
}

// Imports lists what a file imports and exports.
func (r *Repo) Imports(ctx context.Context, q ImportsRequest) (*Imports, error) {
	if err := checkMaxTokens(&q.MaxTokens); err != nil {
		return nil, err
	}
	return ask(ctx, r, func(v *view) (list *Imports, err error) {
		list = &Imports{}
		var f *index.File
		if f, list.Subject, err = v.subjectFile(&list.Answer, q.Path); err != nil {
			return nil, err
		}
		list.Imports, list.Trimmed = withinBudget(v.importsOf(f), q.MaxTokens)
		var cut Trimmed
		list.Exports, cut = withinBudget(v.exportsOf(f), q.MaxTokens-jsonTokens(list.Imports))
		list.Trimmed = Trimmed{list.Truncated || cut.Truncated, list.Omitted + cut.Omitted}
		return list, nil
	})
}

func (v *view) importsOf(f *index.File) (rows []Import) {
	loaded := map[*facts.Import][]string{}
	for _, load := range v.Loads(f) {
		loaded[load.Import] = append(loaded[load.Import], load.To.Path)
	}
	for i := range f.Facts().Imports {
		imported := &f.Facts().Imports[i]
		row := Import{Module: imported.Module, Names: []string{}, Line: int(imported.Line), Kind: imported.Form, Files: append([]string{}, loaded[imported]...)}
		if imported.Name != "" {
			row.Names = append(row.Names, imported.Name)
		}
		if isRenamed(imported) {
			row.Alias = &imported.Alias
		}
		if last := len(rows) - 1; last >= 0 && rows[last].takes(row) {
			rows[last].Names, rows[last].Files = append(rows[last].Names, row.Names...), append(rows[last].Files, row.Files...)
		} else {
			rows = append(rows, row)
		}
	}
	for i := range rows {
		slices.Sort(rows[i].Files)
		rows[i].Files = slices.Compact(rows[i].Files)
	}
	return rows
}

// isRenamed reports whether an import's name in its file is other than the one that it would get anyway.
func isRenamed(i *facts.Import) bool {
	if i.Alias == "" || i.Traits.Has(facts.Rooted) {
		return false
	} else if i.Name != "" {
		return i.Alias != i.Name
	}
	return i.Alias != i.Module[strings.LastIndexAny(i.Module, "/:")+1:]
}

// takes reports whether the next import only adds a name to this one.
func (i Import) takes(next Import) bool {
	return i.Module == next.Module && i.Kind == next.Kind && i.Alias == nil && next.Alias == nil &&
		len(i.Names) > 0 && len(next.Names) > 0 && next.Line <= i.Line+len(i.Names)
}

func (v *view) exportsOf(f *index.File) (rows []Export) {
	for _, export := range f.Facts().Exports {
		row := Export{Name: export.Name, Line: int(export.Line)}
		if t := v.Evaluate(f, export.Value); t.Status == graph.Found {
			row.Kind = t.Symbols[0].Facts().Kind.Brief()
		} else if t.Status == graph.InModule {
			row.Kind = string(facts.Module)
		} else if own := v.Inside(graph.Top(f), export.Name); export.Value.Form == facts.Unknown && len(own) > 0 {
			row.Kind = own[0].Facts().Kind.Brief()
		}
		if export.Name != facts.GlobalUsing {
			rows = append(rows, row)
		}
	}
	return rows
}

// Text renders the result.
func (list *Imports) Text() string {
	p := list.newPage()
	if len(list.Imports)+len(list.Exports)+list.Omitted == 0 {
		p.line("%s has no imports or exports", list.Path)
	}
	for _, i := range list.Imports {
		text := i.Kind + " " + i.Module
		if len(i.Names) > 0 {
			text += ": " + strings.Join(i.Names, ", ")
		}
		if i.Alias != nil {
			text += " as " + *i.Alias
		}
		if len(i.Files) > 0 {
			text += " -> " + render.Some(i.Files, maxSuggestions)
		}
		p.line("%s @%d", text, i.Line)
	}
	for _, e := range list.Exports {
		p.line("%s %s @%d", strings.TrimSpace("export "+e.Kind), e.Name, e.Line)
	}
	p.omitted(list.Omitted, "row", "raise max tokens")
	return p.String()
}
