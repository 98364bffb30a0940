package navigate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// What an error of Query may be, besides ErrNotFound and ErrNoLanguage.
var (
	ErrBadQuery  = syntax.ErrBadQuery
	ErrNoGrammar = syntax.ErrNoGrammar
)

// maxCapturedText is how many characters of a node are shown.
const maxCapturedText = 400

// QueryRequest asks for the nodes of a file that a tree-sitter query captures.
type QueryRequest struct {
	Path      string
	Query     string
	Captures  []string // only those of these names
	MaxTokens int      // 4000
}

// Captures lists captured nodes in source order.
type Captures struct {
	Answer
	Subject
	Trimmed
	Matches []Capture `json:"matches"`
}

// Capture is one node.
type Capture struct {
	Name      string `json:"capture"`
	NodeType  string `json:"node_type"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	StartByte int    `json:"start_byte"`
	EndByte   int    `json:"end_byte"`
	Text      string `json:"text"` // cut at 400 characters
}

// Query runs a tree-sitter query on one file.
func (r *Repo) Query(ctx context.Context, q QueryRequest) (*Captures, error) {
	if err := checkMaxTokens(&q.MaxTokens); err != nil {
		return nil, err
	}
	return ask(ctx, r, func(v *view) (c *Captures, err error) {
		c = &Captures{}
		var f *index.File
		if f, c.Subject, err = v.subjectFile(&c.Answer, q.Path); err != nil {
			return nil, err
		}
		query, err := syntax.NewQuery(f.Language.Grammar(), q.Query)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Language, err)
		}
		wanted, err := wantedCaptures(q.Captures, query.Captures())
		if err != nil {
			return nil, err
		}
		source, err := f.Source()
		if err != nil {
			return nil, err
		}
		matches, complete, err := query.Matches(source)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
		nodes := slices.DeleteFunc(slices.Concat(matches...), func(n syntax.Capture) bool { return !slices.Contains(wanted, n.Name) })
		if c.Matches, c.Trimmed = withinBudget(describeCaptures(nodes, source), q.MaxTokens); !complete {
			c.Truncated = true
			c.note("the query met a bound on time or matches, so some are missing; make it narrower")
		}
		return c, nil
	})
}

func wantedCaptures(asked, known []string) ([]string, error) {
	if len(asked) == 0 {
		return known, nil
	}
	wanted := make([]string, len(asked))
	for i, name := range asked {
		if wanted[i] = strings.TrimPrefix(name, "@"); !slices.Contains(known, wanted[i]) {
			return nil, fmt.Errorf("%w: it has no capture %q, only %s", ErrBadQuery, name, strings.Join(known, ", "))
		}
	}
	return wanted, nil
}

// describeCaptures lists a node once for each of its names, however many matches it is part of.
func describeCaptures(nodes []syntax.Capture, source []byte) (captures []Capture) {
	slices.SortFunc(nodes, func(a, b syntax.Capture) int {
		return cmp.Or(a.Start-b.Start, b.End-a.End, cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	line, at := 1, 0
	for _, n := range slices.Compact(nodes) {
		line, at = line+bytes.Count(source[at:n.Start], []byte("\n")), n.Start
		text := source[n.Start:n.End]
		captures = append(captures, Capture{
			Name: n.Name, NodeType: n.Kind, StartLine: line, EndLine: line + bytes.Count(bytes.TrimSuffix(text, []byte("\n")), []byte("\n")),
			StartByte: n.Start, EndByte: n.End, Text: clip(string(text[:min(len(text), 5*maxCapturedText)]), maxCapturedText),
		})
	}
	return captures
}

// Text renders the result.
func (c *Captures) Text() string {
	p := c.newPage()
	if len(c.Matches)+c.Omitted == 0 {
		p.line("nothing in %s matches", c.Path)
	}
	for _, m := range c.Matches {
		p.line("@%s (%s)", m.Name, m.NodeType)
		p.source(m.StartLine, m.Text)
	}
	p.omitted(c.Omitted, "capture", "raise max tokens, or name the captures")
	return p.String()
}
