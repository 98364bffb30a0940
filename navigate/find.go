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
)

// FindRequest asks for the symbols whose names hold some text, in any case.
type FindRequest struct {
	Name     string
	Kind     string // such as function or class; "key" is any key of a data file
	Language string
	Group    string // of languages
	PathGlob string
	Limit    int // 20
}

// Found lists symbols: code before data, and exact names before those that merely hold the text.
type Found struct {
	Answer
	Query string `json:"query"`
	Limited
	Matches []Card `json:"matches"`
	// UsedIn lists some files that use the name, when none declares it.
	UsedIn []string `json:"used_in,omitempty"`
}

// After code, this many keys of data files, or files that use an undeclared name, are shown.
const (
	keysAfterCode = 5
	usersShown    = 10
)

// FindSymbol finds symbols by name.
func (r *Repo) FindSymbol(ctx context.Context, q FindRequest) (*Found, error) {
	if q.Name = strings.TrimSpace(q.Name); q.Name == "" {
		return nil, errors.New("a name to find is needed")
	}
	if err := errors.Join(bounded("limit", &q.Limit, 20, 1, maxLimit), checkKind(q.Kind)); err != nil {
		return nil, err
	}
	return ask(ctx, r, func(v *view) (*Found, error) {
		if err := v.checkLanguage(q.Language, q.Group); err != nil {
			return nil, err
		}
		symbols, err := v.find(q)
		if err != nil {
			return nil, err
		}
		found := &Found{Query: q.Name}
		code := slices.IndexFunc(symbols, func(s graph.Symbol) bool { return !s.File.Language.IsCode() })
		shown := q.Limit
		if code > 0 {
			shown = min(shown, code+keysAfterCode)
		}
		symbols, found.Limited = limited(symbols, shown)
		found.Limit, found.Matches = q.Limit, v.cards(symbols)
		if found.Total == 0 {
			found.UsedIn = v.users(q.Name)
		}
		return found, nil
	})
}

func (v *view) find(q FindRequest) ([]graph.Symbol, error) {
	files := slices.DeleteFunc(slices.Clone(v.DeclaringLike(q.Name)), func(f *index.File) bool {
		return f.Language == nil || q.Language != "" && f.Language.Name != q.Language || q.Group != "" && f.Language.Group != q.Group ||
			!matchesGlob(q.PathGlob, f.Path)
	})
	if err := v.Load(v.ctx, files); err != nil {
		return nil, err
	}
	type match struct {
		graph.Symbol
		rank int
	}
	var matches []match
	lower := strings.ToLower(q.Name)
	for _, f := range files {
		for s := range graph.Symbols(f) {
			if rank := nameRank(s.Facts(), q.Name, lower); rank >= 0 && hasKind(s, q.Kind) {
				if rank *= 2; !s.IsListed() {
					rank++
				}
				if !f.Language.IsCode() {
					rank += 100
				}
				matches = append(matches, match{s, rank})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.rank, b.rank) })
	symbols := make([]graph.Symbol, len(matches))
	for i, m := range matches {
		symbols[i] = m.Symbol
	}
	return symbols, nil
}

// nameRank is lower for a better match, and -1 for none. What holds a symbol counts only if the query spans both names.
func nameRank(d *facts.Symbol, query, lower string) int {
	name := strings.ToLower(d.Name)
	switch {
	case d.Name == query:
		return 0
	case name == lower:
		return 1
	case strings.EqualFold(d.Qualified, query):
		return 2
	case strings.HasPrefix(name, lower):
		return 3
	case strings.Contains(name, lower), strings.ContainsAny(lower, "./@-") && strings.Contains(strings.ToLower(d.Qualified), lower):
		return 4
	}
	return -1
}

func (v *view) users(name string) (paths []string) {
	for _, f := range v.Mentioning(name) {
		if len(paths) < usersShown && slices.ContainsFunc(f.Facts().Refs, func(ref facts.Ref) bool { return ref.Name == name }) {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

var kinds = strings.Fields(`function method class dataclass protocol struct interface enum type type_alias constant variable property module macro
	decorator key object array string number bool null table element attr column heading code_block landmark const var handler rule view index block stage`)

func checkKind(kind string) error {
	if kind != "" && !slices.Contains(kinds, kind) {
		return fmt.Errorf("kind must be one of %s; not %q", strings.Join(kinds, ", "), kind)
	}
	return nil
}

// hasKind takes a kind in the words of any of the tools that people come from.
func hasKind(s graph.Symbol, kind string) bool {
	d := s.Facts()
	switch kind {
	case "", string(d.Kind):
		return true
	case "key":
		return s.File.Language.Profile == "schema"
	case "const":
		return d.Kind == facts.Constant
	case "var":
		return d.Kind == facts.Variable
	case "decorator": // a function that makes and holds another
		next := graph.Symbol{File: s.File, Index: s.Index + 1}
		return d.Kind == facts.Function && int(next.Index) < len(s.File.Facts().Symbols) && s.Contains(next) && next.Facts().Kind == facts.Function
	case "class", "interface", "type":
		return s.File.Language.IsCode() && graph.BroadKind(d.Kind) == kind
	}
	return false
}

func (v *view) checkLanguage(name, group string) error {
	var names, groups []string
	for _, lang := range v.Languages.Languages() {
		if names = append(names, lang.Name); !slices.Contains(groups, lang.Group) {
			groups = append(groups, lang.Group)
		}
	}
	if name != "" && !slices.Contains(names, name) {
		return fmt.Errorf("language must be one of %s; not %q", strings.Join(names, ", "), name)
	}
	if group != "" && !slices.Contains(groups, group) {
		return fmt.Errorf("group must be one of %s; not %q", strings.Join(groups, ", "), group)
	}
	return nil
}

// Text renders the result.
func (f *Found) Text() string {
	p := f.newPage()
	if f.Total == 0 {
		p.line("no symbol's name holds %q", f.Query)
	}
	for _, card := range f.Matches {
		p.line("%s", card.row())
	}
	p.omitted(f.Omitted, "symbol", "raise limit, or give a kind")
	if len(f.UsedIn) > 0 {
		p.line("used without being declared in: %s", strings.Join(f.UsedIn, ", "))
	}
	return p.String()
}
