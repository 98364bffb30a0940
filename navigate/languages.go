package navigate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/patchwinnow/winnow/internal/code/extract"
)

// Languages lists what is read, with the repository's own extensions.
type Languages struct {
	Answer
	Languages []Language `json:"languages"`
}

// Language says how faithfully one kind of file is read.
type Language struct {
	Name    string   `json:"lang"`
	Group   string   `json:"group"`
	Profile string   `json:"profile"`
	Prefix  string   `json:"prefix"` // of stable ids
	Files   []string `json:"files"`
	Parser  string   `json:"parser"`
	// References is scopes, names or none: how uses are tied to declarations.
	References string `json:"references"`
	Queries    bool   `json:"queries"` // whether it has a tree-sitter grammar
	Limits     string `json:"limits"`
}

// Languages lists the languages of a group, or with "" all of them.
func (r *Repo) Languages(ctx context.Context, group string) (*Languages, error) {
	return ask(ctx, r, func(v *view) (*Languages, error) {
		list := &Languages{}
		for _, lang := range v.Languages.Languages() {
			row := Language{lang.Name, lang.Group, string(lang.Profile), lang.Prefix, v.Languages.FilesOf(lang), lang.Parser, "none", lang.Grammar() != nil, lang.Limits}
			if lang.Scoped {
				row.References = "scopes"
			} else if lang.IsCode() {
				row.References = "names"
			}
			if group == "" || group == lang.Group {
				list.Languages = append(list.Languages, row)
			}
		}
		return list, v.checkLanguage("", group)
	})
}

// Text renders the result.
func (l *Languages) Text() string {
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "language\tgroup\tprofile\treferences\tparser\tfiles")
	for _, lang := range l.Languages {
		fmt.Fprintf(columns, "%s\t%s\t%s\t%s\t%s\t%s\n", lang.Name, lang.Group, lang.Profile, lang.References, lang.Parser, strings.Join(lang.Files, " "))
	}
	_ = columns.Flush() // a Builder takes everything
	p := l.newPage()
	p.block("", table.String())
	p.line("limits:")
	for _, lang := range l.Languages {
		p.line("  %s: %s", lang.Name, lang.Limits)
	}
	return p.String()
}

// Warmup says which languages work in this build.
type Warmup struct {
	Answer
	Languages []Probe `json:"languages"`
	Failed    int     `json:"failed"`
}

// Probe is the outcome of reading a snippet of one language.
type Probe struct {
	Name  string `json:"lang"`
	OK    bool   `json:"ok"`
	Error string `json:"error,omitempty"`
}

// Warmup reads a snippet in each of the named languages, or in all. There is nothing to download.
func (r *Repo) Warmup(ctx context.Context, names []string) (*Warmup, error) {
	return ask(ctx, r, func(v *view) (*Warmup, error) {
		for _, name := range names {
			if err := v.checkLanguage(name, ""); err != nil {
				return nil, err
			}
		}
		w := &Warmup{}
		for _, lang := range slices.DeleteFunc(v.Languages.Languages(), func(l *extract.Language) bool { return len(names) > 0 && !slices.Contains(names, l.Name) }) {
			probe := Probe{Name: lang.Name, OK: true}
			if err := lang.Probe(); err != nil {
				probe.OK, probe.Error = false, err.Error()
				w.Failed++
			}
			w.Languages = append(w.Languages, probe)
		}
		return w, nil
	})
}

// Text renders the result.
func (w *Warmup) Text() string {
	p := w.newPage()
	for _, probe := range w.Languages {
		if probe.OK {
			p.line("%s: ok", probe.Name)
		} else {
			p.line("%s: failed: %s", probe.Name, probe.Error)
		}
	}
	return p.String()
}
