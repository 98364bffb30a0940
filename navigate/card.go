package navigate

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// ErrNotFound is what an error is when a request was understood, but its symbol or file is unknown or ambiguous.
var ErrNotFound = errors.New("not found")

type notFound string

func (e notFound) Error() string { return string(e) }
func (notFound) Unwrap() error   { return ErrNotFound }

func notFoundf(format string, args ...any) error { return notFound(fmt.Sprintf(format, args...)) }

// Card says what and where a symbol is.
type Card struct {
	StableID    string `json:"stable_id"`
	Name        string `json:"name"`
	Qualified   string `json:"qualified_name"`
	Path        string `json:"path"`
	StartLine   int    `json:"start_line"`
	EndLine     int    `json:"end_line"`
	Kind        string `json:"kind"`
	Language    string `json:"language"`
	Signature   string `json:"signature"`
	ParentClass string `json:"parent_class"`
}

func (v *view) card(s graph.Symbol) Card {
	d := s.Facts()
	c := Card{
		StableID: v.ID(s), Name: d.Name, Qualified: d.Qualified, Path: s.File.Path, StartLine: int(d.StartLine), EndLine: int(d.EndLine),
		Kind: string(d.Kind), Language: s.File.Language.Name, Signature: d.Signature,
	}
	if c.Signature == "" {
		c.Signature = d.Qualified
	}
	if d.Owner.Form != facts.Unknown || d.Parent != facts.Top && s.Parent().Facts().Kind.IsType() {
		c.ParentClass = strings.TrimSuffix(d.Qualified, "."+d.Name)
	}
	return c
}

func (v *view) cards(symbols []graph.Symbol) []Card {
	cards := make([]Card, len(symbols))
	for i, s := range symbols {
		cards[i] = v.card(s)
	}
	return cards
}

func (c Card) row() string { return fmt.Sprintf("%s  [%s] @%d", c.Signature, c.StableID, c.StartLine) }

// Limited counts what a list's limit left out.
type Limited struct {
	Total   int `json:"total"`
	Limit   int `json:"limit"`
	Omitted int `json:"omitted"`
}

// limited cuts a list. What it returns is never nil, so that JSON has a list.
func limited[T any](items []T, limit int) ([]T, Limited) {
	kept := append([]T{}, items[:min(len(items), limit)]...)
	return kept, Limited{Total: len(items), Limit: limit, Omitted: len(items) - len(kept)}
}

// bounded fills in a request's default, and refuses a number outside its range.
func bounded(name string, value *int, byDefault, low, high int) error {
	if *value == 0 {
		*value = byDefault
	} else if *value < low || *value > high {
		return fmt.Errorf("%s must be from %d to %d, not %d", name, low, high, *value)
	}
	return nil
}

const (
	maxLimit       = 100_000
	maxSuggestions = 5
)

// all finds the symbols that a target may mean, of which there is at least one.
func (v *view) all(target string) ([]graph.Symbol, error) {
	if strings.TrimSpace(target) == "" {
		return nil, errors.New("a symbol is needed: a stable id, a qualified name, a name or path:line")
	}
	if symbols := v.Lookup(strings.TrimPrefix(strings.TrimSpace(target), v.repo.root+"/")); len(symbols) > 0 {
		return symbols, nil
	}
	if f, err := v.file(target); err == nil {
		return nil, notFoundf("%s is a file, not a symbol; importers lists what imports it, and skeleton what it declares", f.Path)
	}
	similar, err := v.Similar(v.ctx, target, maxSuggestions)
	if err != nil {
		return nil, err
	}
	if len(similar) == 0 {
		return nil, notFoundf("no symbol matches %q", target)
	}
	return nil, notFoundf("no symbol matches %q; similar: %s", target, strings.Join(v.ids(similar), ", "))
}

// one finds the symbol that a target means, and lists the candidates rather than guess.
func (v *view) one(target string) (graph.Symbol, error) {
	symbols, err := v.all(target)
	if err != nil {
		return graph.Symbol{}, err
	}
	if !v.areTwins(symbols) {
		return graph.Symbol{}, notFoundf("%q may mean %d symbols; give one of: %s", target, len(symbols), render.Some(v.ids(symbols), 10))
	}
	return definitionAmong(symbols), nil
}

// definitionAmong picks from twins the last that has a body, or else the last.
func definitionAmong(twins []graph.Symbol) graph.Symbol {
	for _, s := range slices.Backward(twins) {
		if !s.Facts().Traits.Has(facts.Abstract) {
			return s
		}
	}
	return twins[len(twins)-1]
}

// areTwins reports whether symbols are one thing to a reader: overloads, or a C function and its prototypes.
// Namesakes in different callbacks are not.
func (v *view) areTwins(symbols []graph.Symbol) bool {
	meant := definitionAmong(symbols)
	return !slices.ContainsFunc(symbols, func(s graph.Symbol) bool {
		d := s.Facts()
		if s == meant || s.File.Language.Family == "c" && meant.File.Language.Family == "c" && d.Traits.Has(facts.Abstract) && d.Qualified == meant.Facts().Qualified {
			return false
		}
		return v.Twins(s)[0] != v.Twins(meant)[0] || d.Traits.Has(facts.Deferred) && !d.Traits.Has(facts.Abstract)
	})
}

func (v *view) ids(symbols []graph.Symbol) []string {
	ids := make([]string, len(symbols))
	for i, s := range symbols {
		ids[i] = v.ID(s)
	}
	return ids
}

// relative turns a path that is absolute, or relative to the root, into a snapshot's form.
func (v *view) relative(name string) (string, error) {
	clean := path.Clean(filepath.ToSlash(name))
	if filepath.IsAbs(name) {
		if !strings.HasPrefix(clean+"/", strings.TrimSuffix(v.repo.root, "/")+"/") { // the root may have been named through a link
			if folder, err := filepath.EvalSymlinks(path.Dir(clean)); err == nil {
				clean = path.Join(folder, path.Base(clean))
			}
		}
		clean, _ = filepath.Rel(v.repo.root, clean) // both are absolute
	}
	if !filepath.IsLocal(clean) {
		return "", fmt.Errorf("%s is outside the repository", name)
	}
	return clean, nil
}

// file finds the file at a path, or says why there is none.
func (v *view) file(name string) (*index.File, error) {
	clean, err := v.relative(name)
	if err != nil {
		return nil, err
	}
	for _, skip := range v.Skipped() {
		if skip.Path == clean && (v.File(clean) == nil || skip.Reason != "unparsable") {
			return nil, notFoundf("%s is skipped: %s", clean, skip.Reason)
		}
	}
	if f := v.File(clean); f != nil {
		return f, nil
	}
	if len(v.Under(clean)) > 0 {
		return nil, notFoundf("%s is a folder, not a file", clean)
	}
	var namesakes []string
	for _, f := range v.Files() {
		if path.Base(f.Path) == path.Base(clean) {
			namesakes = append(namesakes, f.Path)
		}
	}
	if len(namesakes) > 0 {
		return nil, notFoundf("no file %s in the repository; similar: %s", clean, render.Some(namesakes, maxSuggestions))
	}
	return nil, notFoundf("no file %s in the repository, or git ignores it", clean)
}
