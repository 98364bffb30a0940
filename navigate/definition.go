package navigate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// SymbolRequest asks for one declaration, key or section.
type SymbolRequest struct {
	Name      string // or a qualified name, a stable id, a key path or a heading's slug
	Path      string // only in this file
	Line      int    // only what covers this line
	Mode      string // source, signature or doc
	MaxTokens int    // 4000
}

// Definitions has Symbol if one thing was meant; Symbols if several were, all of one qualified name and kind; or else Candidates.
type Definitions struct {
	Answer
	Trimmed
	Found        bool         `json:"found"`
	Ambiguous    bool         `json:"ambiguous"`
	Symbol       *Definition  `json:"symbol,omitempty"`
	Symbols      []Definition `json:"symbols,omitzero"`
	Candidates   []Definition `json:"candidates,omitzero"`
	TotalMatches int          `json:"total_matches"`
}

// Definition is a symbol with as much of its text as was asked for.
type Definition struct {
	StableID  string  `json:"stable_id"`
	Name      string  `json:"name"`
	Qualified string  `json:"qualified_name"`
	Kind      string  `json:"kind"`
	Language  string  `json:"lang"`
	Group     string  `json:"group"`
	Profile   string  `json:"profile"`
	Path      string  `json:"path"`
	StartLine int     `json:"start_line"`
	EndLine   int     `json:"end_line"`
	StartByte int     `json:"start_byte"`
	EndByte   int     `json:"end_byte"`
	Signature string  `json:"signature"`
	Docstring *string `json:"docstring"` // nil if it has none
	Source    string  `json:"source,omitempty"`
	// OmittedLines counts the lines of Source and Docstring that the budget left out.
	OmittedLines int `json:"omitted_lines,omitempty"`
}

// Symbol reads one definition. It lists the candidates rather than guess, and gives ErrNotFound if there is none.
func (r *Repo) Symbol(ctx context.Context, q SymbolRequest) (*Definitions, error) {
	if err := errors.Join(checkMaxTokens(&q.MaxTokens), bounded("line", &q.Line, 0, 1, 1<<31-1), checkMode(&q.Mode, "source", "signature", "doc")); err != nil {
		return nil, err
	}
	return ask(ctx, r, func(v *view) (*Definitions, error) {
		d := &Definitions{}
		symbols, err := v.meantBy(&d.Answer, q)
		if err != nil {
			return nil, err
		}
		first := symbols[0].Facts()
		d.TotalMatches, d.Ambiguous = len(symbols), len(symbols) > 1
		d.Found = !slices.ContainsFunc(symbols, func(s graph.Symbol) bool {
			return s.Facts().Qualified != first.Qualified || s.Facts().Kind != first.Kind
		})
		if !d.Found {
			q.Mode = "signature"
		}
		// No more than these can fit, so the others' files stay unread.
		definitions, err := v.definitions(symbols[:min(len(symbols), 1+q.MaxTokens/50)], q)
		if err != nil {
			return nil, err
		}
		kept, _ := withinBudget(definitions, q.MaxTokens)
		kept = definitions[:max(len(kept), 1)]
		d.Omitted = len(symbols) - len(kept)
		d.Truncated = d.Omitted > 0 || slices.ContainsFunc(kept, func(d Definition) bool { return d.OmittedLines > 0 })
		switch {
		case !d.Ambiguous:
			d.Symbol = &kept[0]
		case d.Found:
			d.Symbols = kept
		default:
			d.Candidates = kept
		}
		return d, nil
	})
}

// meantBy finds at least one symbol.
func (v *view) meantBy(a *Answer, q SymbolRequest) ([]graph.Symbol, error) {
	name := strings.TrimSpace(q.Name)
	if name == "" {
		return nil, errors.New("a name is needed")
	}
	symbols, files := v.Lookup(name), []*index.File(nil)
	if q.Path != "" {
		f, _, err := v.subjectFile(a, q.Path)
		if err != nil {
			return nil, err
		}
		symbols, files = slices.DeleteFunc(slices.Clone(symbols), func(s graph.Symbol) bool { return s.File != f }), []*index.File{f}
	} else if len(symbols) == 0 {
		files = v.DeclaringLike(name)
	}
	for _, fits := range []func(*facts.Symbol) bool{
		func(s *facts.Symbol) bool { return s.Qualified == name },
		func(s *facts.Symbol) bool { return s.Name == name || strings.HasSuffix(s.Qualified, "."+name) },
	} {
		if len(symbols) > 0 {
			break
		}
		for _, f := range files {
			symbols = append(symbols, slices.DeleteFunc(slices.Collect(graph.Symbols(f)), func(s graph.Symbol) bool { return !fits(s.Facts()) })...)
		}
	}
	if len(symbols) == 0 && q.Path == "" {
		return v.all(name) // for its error, which names similar symbols
	} else if len(symbols) == 0 {
		return nil, notFoundf("no symbol in %s matches %q", files[0].Path, name)
	}
	symbols = slices.DeleteFunc(slices.Clone(symbols), func(s graph.Symbol) bool {
		return q.Line > 0 && (q.Line < int(s.Facts().StartLine) || q.Line > int(s.Facts().EndLine))
	})
	if len(symbols) == 0 {
		return nil, notFoundf("no symbol that matches %q covers line %d", name, q.Line)
	}
	return symbols, nil
}

func (v *view) definitions(symbols []graph.Symbol, q SymbolRequest) ([]Definition, error) {
	definitions, read := make([]Definition, len(symbols)), sourceCache{}
	for i, s := range symbols {
		source, err := read.of(s.File)
		if err != nil {
			return nil, err
		}
		d, lang := s.Facts(), s.File.Language
		definition := Definition{
			StableID: v.ID(s), Name: d.Name, Qualified: d.Qualified, Kind: d.Kind.Brief(), Language: lang.Name, Group: lang.Group,
			Profile: string(lang.Profile), Path: s.File.Path, StartLine: int(d.StartLine), EndLine: int(d.EndLine),
			StartByte: int(d.Span.Start), EndByte: int(d.Span.End), Signature: d.Signature,
		}
		if doc := d.Doc.In(source); q.Mode != "signature" && len(doc) > 0 {
			if q.Mode == "source" {
				definition.Docstring = new(definition.fit(string(doc), q.MaxTokens/2))
			} else {
				definition.Docstring = new(definition.fit(string(doc), q.MaxTokens))
			}
		}
		if q.Mode == "source" {
			definition.Source = definition.fit(string(d.Span.In(source)), q.MaxTokens)
		}
		definitions[i] = definition
	}
	return definitions, nil
}

// fit returns the whole lines of text that the budget has room for beside d, and counts the others.
func (d *Definition) fit(text string, budget int) string {
	room := budget - envelopeTokens - jsonTokens(d) - tokens(`,"source":"","omitted_lines":1000000`)
	kept, omitted := shorten(text, room)
	if excess := jsonTokens(kept) - room; excess > 0 { // for escapes
		kept, omitted = shorten(text, tokens(kept)-excess)
	}
	d.OmittedLines += omitted
	return kept
}

// sourceCache reads each file once.
type sourceCache map[*index.File][]byte

func (c sourceCache) of(f *index.File) (source []byte, err error) {
	if source = c[f]; source == nil {
		source, err = f.Source()
		c[f] = source
	}
	return source, err
}

// Text renders the result.
func (d *Definitions) Text() string {
	p := d.newPage()
	shown := slices.Concat(d.Symbols, d.Candidates)
	if d.Symbol != nil {
		shown = append(shown, *d.Symbol)
	} else {
		p.line("%s match; give a path, a line or one of these ids", render.Count(d.TotalMatches, "symbol"))
	}
	for _, s := range shown {
		p.line("%s  [%s] @%d", cmp.Or(s.Signature, s.Qualified), s.StableID, s.StartLine)
		if s.Docstring != nil && !strings.Contains(s.Source, *s.Docstring) {
			p.block("    ", *s.Docstring)
		}
		p.source(s.StartLine, s.Source)
		p.omitted(s.OmittedLines, "line", "raise max tokens")
	}
	p.omitted(d.Omitted, "symbol", "give a path, or raise max tokens")
	return p.String()
}

// DocstringsRequest asks for the docs of a file's symbols, or of some named ones.
type DocstringsRequest struct {
	Path      string
	Symbols   []string
	MaxTokens int // 4000
}

// Docstrings lists docs without bodies. A section's doc is its first paragraph.
type Docstrings struct {
	Answer
	*Subject // if a file was asked for
	Trimmed
	Docs       []Doc        `json:"docs"`
	Unresolved []Unresolved `json:"unresolved,omitempty"`
}

// Doc is a symbol's docstring, or the comment directly above it.
type Doc struct {
	Qualified string  `json:"qualified_name"`
	Kind      string  `json:"kind"`
	Path      string  `json:"path"`
	StartLine int     `json:"start_line"`
	Signature string  `json:"signature"`
	Docstring *string `json:"docstring"` // nil if it has none
	Profile   string  `json:"profile"`
}

// Docstrings reads docs. A name that means several symbols gives them all, and a budget drops the undocumented first.
func (r *Repo) Docstrings(ctx context.Context, q DocstringsRequest) (*Docstrings, error) {
	if (q.Path == "") == (len(q.Symbols) == 0) {
		return nil, errors.New("give either a file or some symbols")
	} else if err := checkMaxTokens(&q.MaxTokens); err != nil {
		return nil, err
	}
	return ask(ctx, r, func(v *view) (*Docstrings, error) {
		d := &Docstrings{}
		var symbols []graph.Symbol
		if q.Path != "" {
			f, subject, err := v.subjectFile(&d.Answer, q.Path)
			if err != nil {
				return nil, err
			}
			d.Subject = &subject
			symbols = slices.DeleteFunc(slices.Collect(graph.Symbols(f)), func(s graph.Symbol) bool { return s.Facts().Traits.Has(facts.Assigned) })
		}
		for _, name := range q.Symbols {
			meant, err := v.meantBy(&d.Answer, SymbolRequest{Name: name})
			if symbols = append(symbols, meant...); err != nil {
				d.Unresolved = append(d.Unresolved, Unresolved{name, err.Error()})
			}
		}
		docs, err := docsOf(symbols)
		if d.Docs, d.Trimmed = withinBudget(docs, q.MaxTokens); d.Truncated {
			slices.SortStableFunc(docs, func(a, b Doc) int { return falseFirst(a.Docstring == nil, b.Docstring == nil) })
			d.Docs, d.Trimmed = withinBudget(docs, q.MaxTokens)
		}
		return d, cmp.Or(err, ctx.Err())
	})
}

func docsOf(symbols []graph.Symbol) ([]Doc, error) {
	docs, read := make([]Doc, len(symbols)), sourceCache{}
	for i, s := range symbols {
		d := s.Facts()
		docs[i] = Doc{d.Qualified, d.Kind.Brief(), s.File.Path, int(d.StartLine), d.Signature, nil, string(s.File.Language.Profile)}
		if d.Doc != (facts.Span{}) {
			source, err := read.of(s.File)
			if err != nil {
				return nil, err
			}
			docs[i].Docstring = new(string(d.Doc.In(source)))
		}
	}
	return docs, nil
}

// Text renders the result.
func (d *Docstrings) Text() string {
	p := d.newPage()
	for _, doc := range d.Docs {
		if p.line("%s  [%s::%s] @%d", doc.Signature, doc.Path, doc.Qualified, doc.StartLine); doc.Docstring != nil {
			p.block("    ", *doc.Docstring)
		}
	}
	for _, miss := range d.Unresolved {
		p.line("unresolved: %s", miss.Reason)
	}
	p.omitted(d.Omitted, "symbol", "raise max tokens, or name fewer")
	return p.String()
}
