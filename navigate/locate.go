package navigate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// LocateRequest asks what a model's words for places in one file mean.
type LocateRequest struct {
	Path      string
	Locations []string // "class: C", "function: f", "C.f", "line: N" or "variable: V", one or more to a string
	Context   *int     // lines around each place; 10
}

// Locations is the places that were recognised, with their source.
type Locations struct {
	Answer
	Path         string      `json:"path"`
	StableIDs    []string    `json:"stable_ids"`
	Spans        [][2]int    `json:"spans"`
	Intervals    [][2]int    `json:"intervals"`
	Unrecognized []Unlocated `json:"unrecognized"`
	Slice        string      `json:"slice"`
	OmittedLines int         `json:"omitted_lines"`
}

// Unlocated is a location that names nothing, or several things.
type Unlocated struct {
	Location string `json:"loc"`
	Reason   string `json:"reason"`
}

// ResolveLocations turns locations into ids and lines.
func (r *Repo) ResolveLocations(ctx context.Context, q LocateRequest) (*Locations, error) {
	around, err := contextLines(q.Context)
	if err != nil {
		return nil, err
	}
	locations := strings.FieldsFunc(strings.Join(q.Locations, "\n"), func(r rune) bool { return r == '\n' || r == '\r' })
	if len(locations) == 0 {
		return nil, errors.New(`a location is needed, such as "function: name" or "line: 12"`)
	}
	return askWith(ctx, r.glance, func(v *view) (*Locations, error) {
		f, err := v.file(q.Path)
		if err != nil {
			return nil, err
		}
		lines, err := sourceLines(f)
		if err != nil {
			return nil, err
		}
		found := &Locations{Path: f.Path, StableIDs: []string{}, Spans: [][2]int{}, Intervals: [][2]int{}, Unrecognized: []Unlocated{}}
		l := locator{view: v, file: f, lines: len(lines), found: found}
		for _, location := range locations {
			if err := l.locate(strings.TrimSpace(location)); err != nil {
				found.Unrecognized = append(found.Unrecognized, Unlocated{location, err.Error()})
			}
		}
		if len(found.Spans) == 0 {
			return found, nil
		}
		slice, err := sliceOf(f, found.Spans, around, answerBudget)
		if err != nil {
			return nil, err
		}
		found.Intervals, found.Slice, found.OmittedLines = slice.Intervals, slice.Source, slice.OmittedLines
		return found, nil
	})
}

type locator struct {
	*view
	file  *index.File
	lines int
	class string // the last one named, whose methods later lines may give by their bare names
	found *Locations
}

func (l *locator) locate(location string) error {
	label, name, labelled := strings.Cut(location, ":")
	if label = strings.ToLower(strings.TrimSpace(label)); !labelled {
		label, name = "symbol", location
	}
	name = strings.TrimSuffix(strings.TrimSpace(name), "()")
	if label == "line" || label == "lines" {
		return l.locateLines(name)
	}
	fits, ok := map[string]func(graph.Symbol) bool{
		"symbol":   func(graph.Symbol) bool { return true },
		"class":    func(s graph.Symbol) bool { return s.Facts().Kind.IsType() },
		"function": func(s graph.Symbol) bool { return s.Facts().Kind.IsFunction() },
		"method":   func(s graph.Symbol) bool { return s.Facts().Kind.IsFunction() },
		"variable": func(s graph.Symbol) bool { return s.Facts().Kind.IsData() },
	}[label]
	if !ok {
		return errors.New("a location starts with class:, function:, variable: or line:, or is a bare name")
	}
	var problems error
	for name := range strings.FieldsFuncSeq(cmp.Or(name, "?"), func(r rune) bool { return r == ' ' || r == ',' }) {
		problems = cmp.Or(problems, l.locateSymbol(label, name, fits))
	}
	return problems
}

func (l *locator) locateSymbol(label, name string, fits func(graph.Symbol) bool) error {
	for _, named := range []func(qualified string) bool{
		func(qualified string) bool { return qualified == name },
		func(qualified string) bool { return qualified == l.class+"."+name },
		func(qualified string) bool { return strings.HasSuffix(qualified, "."+name) },
	} {
		symbols := slices.DeleteFunc(slices.Collect(graph.Symbols(l.file)), func(s graph.Symbol) bool { return !fits(s) || !named(s.Facts().Qualified) })
		if len(symbols) == 0 {
			continue
		}
		if slices.ContainsFunc(symbols, func(s graph.Symbol) bool { return s.Facts().Qualified != symbols[0].Facts().Qualified }) {
			return fmt.Errorf("it may mean %s", render.Some(l.ids(symbols), maxSuggestions))
		}
		for _, s := range symbols {
			if l.add(s, linesOf(s)); label == "class" {
				l.class = s.Facts().Qualified
			}
		}
		return nil
	}
	return fmt.Errorf("no %s named %q in %s", label, name, l.file.Path)
}

func (l *locator) locateLines(text string) error {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, _ := strconv.Atoi(strings.TrimSpace(from)) // 0 is out of range too
	last, _ := strconv.Atoi(strings.TrimSpace(to))
	if first < 1 || last < first || first > l.lines {
		return fmt.Errorf("%s has lines 1 to %d", l.file.Path, l.lines)
	}
	l.add(graph.At(l.file, first), [2]int{first, min(last, l.lines)})
	return nil
}

func (l *locator) add(s graph.Symbol, span [2]int) {
	if id := l.ID(s); !s.IsTop() && !slices.Contains(l.found.StableIDs, id) {
		l.found.StableIDs = append(l.found.StableIDs, id)
	}
	l.found.Spans = append(l.found.Spans, span)
}

// Text renders the result.
func (l *Locations) Text() string {
	p := l.newPage()
	for _, id := range l.StableIDs {
		p.line("[%s]", id)
	}
	for _, miss := range l.Unrecognized {
		p.line("not recognised: %s (%s)", miss.Location, miss.Reason)
	}
	p.block("", l.Slice)
	p.omitted(l.OmittedLines, "line", "give fewer locations")
	return p.String()
}
