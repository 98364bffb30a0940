package navigate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// ErrNoLanguage is what an error is when a file is in no language that is read.
var ErrNoLanguage = errors.New("no language is known for this kind of file")

const (
	outlineBudget  = 4000
	envelopeTokens = 100 // of a budget, for the receipt and the keys around a list
)

// Subject is the file that an answer is about.
type Subject struct {
	Path     string `json:"path"`
	Language string `json:"lang"`
	Group    string `json:"group"`
	Profile  string `json:"profile"` // symbols, defs, schema or outline
	// ErrorLines are where the parser gave up. What stands around them was still read.
	ErrorLines []int `json:"error_lines,omitempty"`
}

// Trimmed counts what a token budget left out. A budget holds for the JSON, and so for the shorter text too.
type Trimmed struct {
	Truncated bool `json:"truncated"`
	Omitted   int  `json:"omitted"`
}

func checkMaxTokens(budget *int) error {
	return bounded("max tokens", budget, outlineBudget, 1, maxLimit*envelopeTokens)
}

func jsonTokens(value any) int {
	text, _ := json.Marshal(value) // results hold only strings, numbers and lists
	return tokens(string(text)) + 1
}

// withinBudget keeps the first items that fit. What it returns is never nil.
func withinBudget[T any](items []T, budget int) ([]T, Trimmed) {
	kept := 0
	for budget -= envelopeTokens; kept < len(items); kept++ {
		if budget -= jsonTokens(items[kept]); budget < 0 {
			break
		}
	}
	return append([]T{}, items[:kept]...), Trimmed{kept < len(items), len(items) - kept}
}

// subjectFile finds a file that has a language, and notes in the answer what could not be read of it.
func (v *view) subjectFile(a *Answer, name string) (*index.File, Subject, error) {
	if name == "" {
		return nil, Subject{}, errors.New("a file is needed")
	}
	f, err := v.file(name)
	if err != nil {
		return nil, Subject{}, err
	} else if f.Language == nil {
		return nil, Subject{}, fmt.Errorf("%s: %w; `winnow languages` lists them", f.Path, ErrNoLanguage)
	}
	s := Subject{Path: f.Path, Language: f.Language.Name, Group: f.Language.Group, Profile: string(f.Language.Profile)}
	var lines []string
	for _, line := range f.Facts().ErrorLines {
		if lines = append(lines, strconv.Itoa(int(line))); len(lines) <= maxSuggestions {
			s.ErrorLines = append(s.ErrorLines, int(line))
		}
	}
	if len(lines) > 0 {
		a.note("syntax that could not be read on line %s", render.Some(lines, maxSuggestions))
	}
	if omitted := f.Facts().Omitted; omitted > 0 {
		a.note("the limits of %s leave out %s", s.Language, render.Count(int(omitted), "part"))
	}
	return f, s, nil
}

// OutlineRequest asks for the tree of one file.
type OutlineRequest struct {
	Path       string
	MaxDepth   int // 2, or 4 for keys
	Docstrings bool
	Mode       string // full, or names
	MaxTokens  int    // 4000
}

// Outline has one of three trees, by its file's profile.
type Outline struct {
	Answer
	Subject
	Trimmed
	LineCount int `json:"line_count"`
	// Deeper counts the nodes below the greatest depth.
	Deeper   int            `json:"deeper"`
	Symbols  []*OutlineNode `json:"symbols,omitzero"`
	Schema   []*OutlineNode `json:"schema,omitzero"`
	Headings []*OutlineNode `json:"outline,omitzero"`
}

// OutlineNode is a declaration, a key or a part of a document. It has the fields of its profile and mode.
type OutlineNode struct {
	Name      string `json:"name,omitempty"`
	Qualified string `json:"qualified_name,omitempty"`
	Signature string `json:"signature,omitempty"`
	Docstring string `json:"docstring,omitempty"`

	KeyPath       string `json:"key_path,omitempty"`
	ValuePreview  string `json:"value_preview,omitempty"`
	ChildrenCount *int   `json:"children_count,omitempty"`
	Uniformity    string `json:"uniformity,omitempty"`
	Comment       string `json:"comment,omitempty"`

	Title string `json:"title,omitempty"`
	Slug  string `json:"slug,omitempty"`
	Level int    `json:"level,omitempty"`

	Kind      string         `json:"kind,omitempty"`
	StartLine int            `json:"start_line"`
	EndLine   int            `json:"end_line,omitempty"`
	Children  []*OutlineNode `json:"children,omitempty"`
}

// Outline lists what a file declares, the keys that it has, or its headings. A budget drops the deepest first.
func (r *Repo) Outline(ctx context.Context, q OutlineRequest) (*Outline, error) {
	if err := errors.Join(checkMaxTokens(&q.MaxTokens), bounded("max depth", &q.MaxDepth, 0, 1, maxLimit), checkMode(&q.Mode, "full", "names")); err != nil {
		return nil, err
	}
	return ask(ctx, r, func(v *view) (o *Outline, err error) {
		o = &Outline{}
		var f *index.File
		if f, o.Subject, err = v.subjectFile(&o.Answer, q.Path); err != nil {
			return nil, err
		}
		source, err := f.Source()
		if err != nil {
			return nil, err
		}
		tree, depth := &o.Symbols, 2
		switch f.Language.Profile {
		case extract.Schema:
			tree, depth = &o.Schema, 4
		case extract.Outline:
			tree = &o.Headings
		}
		o.LineCount = int(f.Facts().Lines)
		*tree = o.grow(f, source, q, cmp.Or(q.MaxDepth, depth))
		return o, nil
	})
}

// checkMode makes the first mode the default.
func checkMode(mode *string, modes ...string) error {
	if *mode = cmp.Or(*mode, modes[0]); !slices.Contains(modes, *mode) {
		return fmt.Errorf("mode must be one of %s; not %q", strings.Join(modes, ", "), *mode)
	}
	return nil
}

func (o *Outline) grow(f *index.File, source []byte, q OutlineRequest, maxDepth int) []*OutlineNode {
	symbols := f.Facts().Symbols
	depths, shown := map[int32]int{}, []int32{}
	for i := range int32(len(symbols)) {
		switch depths[i] = depths[symbols[i].Parent] + 1; {
		case symbols[i].Traits.Has(facts.Assigned):
		case depths[i] > maxDepth:
			o.Deeper++
		default:
			shown = append(shown, i)
		}
	}
	slices.SortStableFunc(shown, func(a, b int32) int { return depths[a] - depths[b] })
	root, room := &OutlineNode{}, q.MaxTokens-envelopeTokens
	nodes := map[int32]*OutlineNode{facts.Top: root}
	for done, i := range shown {
		parent, node := nodes[symbols[i].Parent], outlineNode(f.Language.Profile, &symbols[i], source, q)
		if parent == nil {
			continue
		} else if len(parent.Children) == 0 {
			room -= tokens(`,"children":[]`)
		}
		if room -= jsonTokens(node); room < 0 {
			o.Trimmed = Trimmed{true, len(shown) - done}
			break
		}
		nodes[i], parent.Children = node, append(parent.Children, node)
	}
	return append([]*OutlineNode{}, root.Children...)
}

func outlineNode(profile extract.Profile, s *facts.Symbol, source []byte, q OutlineRequest) *OutlineNode {
	full, doc := q.Mode == "full", string(s.Doc.In(source))
	n := &OutlineNode{StartLine: int(s.StartLine)}
	if full {
		n.Kind, n.EndLine = s.Kind.Brief(), int(s.EndLine)
	}
	if q.Docstrings && profile != extract.Schema {
		n.Docstring = doc
	}
	switch profile {
	case extract.Schema:
		if n.KeyPath, n.Kind, n.ChildrenCount, n.Uniformity = s.Qualified, string(s.Kind), new(int(s.Shape.Children)), s.Shape.Uniformity; full {
			n.ValuePreview = s.Shape.Preview
		}
		if q.Docstrings {
			n.Comment = doc
		} else if full {
			n.Comment = clip(doc, briefComment)
		}
	case extract.Outline:
		if n.Slug, n.Level = s.Qualified, int(s.Shape.Level); full {
			n.Title = s.Name
		}
	default:
		if n.Qualified = s.Qualified; full {
			n.Name, n.Signature = s.Name, s.Signature
		}
	}
	return n
}

// briefComment is how many characters of a key's comment are shown unasked.
const briefComment = 80

// Text renders the result.
func (o *Outline) Text() string {
	p := o.newPage()
	p.line("%s: %s, %s", o.Path, o.Language, render.Count(o.LineCount, "line"))
	p.outline("", slices.Concat(o.Symbols, o.Schema, o.Headings))
	p.omitted(o.Deeper, "node", "raise max depth")
	p.omitted(o.Omitted, "node", "raise max tokens, or use the mode names")
	return p.String()
}

func (p *page) outline(indent string, nodes []*OutlineNode) {
	for _, n := range nodes {
		lines := strconv.Itoa(n.StartLine)
		if n.EndLine > n.StartLine {
			lines += "-" + strconv.Itoa(n.EndLine)
		}
		p.line("%s%s @%s", indent, n.label(), lines)
		p.block(indent+"    ", n.Docstring+n.Comment)
		p.outline(indent+"  ", n.Children)
	}
}

func (n *OutlineNode) label() string {
	switch {
	case n.ChildrenCount != nil:
		label := n.KeyPath + ": " + n.Kind
		if *n.ChildrenCount > 0 {
			label += " (" + strings.TrimSpace(strconv.Itoa(*n.ChildrenCount)+" "+n.Uniformity) + ")"
		}
		return strings.TrimSpace(label + " " + n.ValuePreview)
	case n.Title != "":
		return n.Title + "  [" + n.Slug + "]"
	case n.Signature != "":
		return n.Signature + "  [" + n.Qualified + "]"
	}
	return n.Qualified + n.Slug
}
