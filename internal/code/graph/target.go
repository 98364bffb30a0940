package graph

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// Lookup lists the symbols that a user's words may mean, by path. It takes a stable id with or without
// its prefix, Ctxo's path::name::kind, path:line, a qualified name or a name. Code comes before data.
func (g *Graph) Lookup(target string) []Symbol {
	for at := 0; strings.Contains(target[at:], "::"); at++ {
		at += strings.Index(target[at:], "::")
		if f := g.fileOfID(target[:at]); f != nil {
			return g.inFile(f, target[at+2:])
		}
	}
	if at := strings.LastIndex(target, ":"); at > 0 {
		if line, err := strconv.Atoi(target[at+1:]); err == nil && g.File(path.Clean(target[:at])) != nil {
			if s := At(g.File(path.Clean(target[:at])), line); !s.IsTop() {
				return []Symbol{s}
			}
			return nil
		}
	}
	dotted := strings.ReplaceAll(target, "::", ".")
	named := g.Named(dotted[strings.LastIndex(dotted, ".")+1:])
	for _, fits := range []func(Symbol) bool{
		func(s Symbol) bool { return s.Facts().Qualified == dotted || s.Facts().Name == dotted },
		func(s Symbol) bool { return strings.HasSuffix(withModule(s), "."+dotted) },
		func(s Symbol) bool { // a package that passes the name on, as in click.echo
			holder, ok := strings.CutSuffix(dotted, "."+s.Facts().Qualified)
			return ok && strings.Contains(strings.TrimSuffix(withModule(s), s.Facts().Qualified), "."+holder+".")
		},
	} {
		if matches := slices.DeleteFunc(slices.Clone(named), func(s Symbol) bool { return !fits(s) }); len(matches) > 0 {
			// A field or a nested function is meant only when nothing more prominent has the name. A signature is not that.
			prominent := slices.DeleteFunc(slices.Clone(matches), func(s Symbol) bool { return !s.IsListed() })
			if slices.ContainsFunc(prominent, func(s Symbol) bool { return !s.isSignature() }) {
				return prominent
			}
			return matches
		}
	}
	if target == "" {
		return nil
	}
	return symbolsOf(g.loaded(g.DeclaringLike(target)), func(s Symbol) bool { return s.Facts().Qualified == target || s.Facts().Name == target })
}

func (g *Graph) loaded(files []*index.File) []*index.File {
	_ = g.Load(context.Background(), files) // it fails only when the context ends
	return files
}

// withModule is a symbol's name after its file's dotted path, in which Go's files count as their package.
func withModule(s Symbol) string {
	module := strings.TrimSuffix(s.File.Path, path.Ext(s.File.Path))
	if base := path.Base(module); base == "__init__" || base == "index" || base == "mod" {
		module = path.Dir(module)
	}
	if declared := s.File.Facts().Package; declared != "" {
		module = declared
	}
	return "." + strings.ReplaceAll(module, "/", ".") + "." + s.Facts().Qualified
}

func (g *Graph) fileOfID(prefixed string) *index.File {
	if prefix, name, ok := strings.Cut(prefixed, ":"); ok {
		if f := g.File(path.Clean(name)); f != nil && f.Language != nil && f.Language.Prefix == prefix {
			return f
		}
	}
	return g.File(path.Clean(prefixed))
}

func (g *Graph) inFile(f *index.File, name string) []Symbol {
	if i := slices.Index(g.numberedNames(f), name); i >= 0 {
		return []Symbol{{f, int32(i)}}
	}
	if top := (Symbol{f, facts.Top}); name == top.Facts().Qualified && f.Language != nil {
		return []Symbol{top}
	}
	kind := ""
	if at := strings.LastIndex(name, "::"); at >= 0 {
		name, kind = name[:at], name[at+2:]
	}
	fits := func(s Symbol) bool {
		return kind == "" || BroadKind(s.Facts().Kind) == kind || string(s.Facts().Kind) == kind
	}
	if exact := symbolsOf([]*index.File{f}, func(s Symbol) bool { return s.Facts().Qualified == name && fits(s) }); len(exact) > 0 {
		return exact
	}
	return symbolsOf([]*index.File{f}, func(s Symbol) bool { return s.Facts().Name == name && fits(s) })
}

// BroadKind is a kind as Ctxo's ids have it: function, class, interface, method, variable or type.
func BroadKind(kind facts.Kind) string {
	switch kind {
	case facts.Function, facts.Macro:
		return "function"
	case facts.Method:
		return "method"
	case facts.Class, facts.Dataclass, facts.Struct:
		return "class"
	case facts.Interface, facts.Protocol:
		return "interface"
	case facts.Enum, facts.Type, facts.TypeAlias, facts.Module:
		return "type"
	}
	return "variable"
}

// Similar lists up to limit symbols whose names are close to the last name in target, closest first.
func (g *Graph) Similar(ctx context.Context, target string, limit int) ([]Symbol, error) {
	if err := g.LoadAll(ctx); err != nil {
		return nil, err
	}
	if parts := strings.Split(target, "::"); len(parts) > 1 {
		target = parts[1]
	}
	target, _, _ = strings.Cut(target[strings.LastIndex(target, ".")+1:], "#")
	byName := *g.byName.Load()
	var similar []Symbol
	for _, name := range Closest(target, maps.Keys(byName), limit) {
		similar = append(similar, byName[name]...)
	}
	return similar[:min(limit, len(similar))], nil
}

// Closest lists up to limit of the names that are within two edits of word, ignoring case, closest first.
func Closest(word string, names iter.Seq[string], limit int) []string {
	distances, lower := map[string]int{}, strings.ToLower(word)
	most := min(2, (len(word)+1)/3)
	for name := range names {
		if len(name) >= len(word)-most && len(name) <= len(word)+most {
			if distance := levenshtein.ComputeDistance(lower, strings.ToLower(name)); distance <= most {
				distances[name] = distance
			}
		}
	}
	closest := slices.SortedFunc(maps.Keys(distances), func(a, b string) int { return cmp.Or(distances[a]-distances[b], cmp.Compare(a, b)) })
	return closest[:min(limit, len(closest))]
}
