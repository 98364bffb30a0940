package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// patchChecks judge names and imports against the whole repository.
func patchChecks() []Check {
	return []Check{importsCheck, shadowingCheck, duplicatesCheck, referencesCheck, callersCheck, arityCheck, cycleCheck}
}

// graphs are the repository's names before and after a change.
type graphs struct{ before, after *graph.Graph }

func (p *pass) graphs() (graphs, bool) {
	before, after, ok := p.snapshots()
	if !ok {
		return graphs{}, false
	}
	return graphs{
		before: once(p.Linter, "graph", "", func() *graph.Graph { return graph.New(before) }),
		after:  share(p, "graph", func() *graph.Graph { return graph.New(after) }),
	}, true
}

// files returns a pair's files in the graphs. Either may be nil.
func (g graphs) files(f *pair) (old, latest *index.File) {
	if f.old != nil {
		old = g.before.File(f.old.path)
	}
	if f.new != nil {
		latest = g.after.File(f.new.path)
	}
	return old, latest
}

// The families of languages whose names are judged.
const (
	python = "python"
	golang = "go"
	script = "script"
)

// named lists the changed files whose names can be judged, and leaves a gap for the other code.
func (p *pass) named() []*pair {
	return slices.DeleteFunc(p.code(), func(f *pair) bool {
		switch s := f.latest(); {
		case !slices.Contains([]string{python, golang, script}, s.language.Family):
			if s.language.Profile == extract.Symbols || s.language.Scoped {
				p.leave(gap{coverage, "names and imports are judged only in Python, Go, JavaScript and TypeScript", gapDetail{Reason: "no_rules_for_language", Language: s.language.Name}}, s.path)
			}
		case f.new != nil && len(f.new.facts().GarbledLines()) > len(f.old.facts().GarbledLines()):
			p.leave(gap{coverage, "names and imports were not judged, since the parser finds a new syntax error", gapDetail{Reason: "unparsable"}}, s.path)
		default:
			return false
		}
		return true
	})
}

// keepsDeclarations reports whether the change leaves every name meaning what it did.
func (p *pass) keepsDeclarations() bool {
	return share(p, "keeps declarations", func() bool {
		return !slices.ContainsFunc(p.pairs, func(f *pair) bool {
			if f.old == nil || f.new == nil || f.old.path != f.new.path {
				return true
			}
			old, latest := f.old.facts(), f.new.facts()
			return !isSubsequence(old.Symbols, latest.Symbols, func(a, b facts.Symbol) bool {
				return a.Qualified == b.Qualified && a.Signature == b.Signature && a.Traits == b.Traits
			}) || !isSubsequence(old.Imports, latest.Imports, func(a, b facts.Import) bool {
				return a.Module == b.Module && a.Name == b.Name && a.Alias == b.Alias && a.Traits == b.Traits
			}) || !slices.EqualFunc(old.Exports, latest.Exports, func(a, b facts.Export) bool { return a.Name == b.Name })
		})
	})
}

func isSubsequence[T any](part, whole []T, equal func(a, b T) bool) bool {
	for _, item := range whole {
		if len(part) > 0 && equal(part[0], item) {
			part = part[1:]
		}
	}
	return len(part) == 0
}

// suspects lists the references of a file after the change that may have gone wrong with it. That is all of
// them, unless the declarations stand: then those in untouched code need no look, and their modules no parsing.
func (p *pass) suspects(f *pair) []int {
	return share(p, "suspects "+f.new.path, func() (refs []int) {
		type key struct {
			name, text string
			form       facts.Form
			body       uint64
		}
		keyOf := func(s *side, ref facts.Ref) key {
			k := key{name: ref.Name, text: strings.TrimSpace(s.line(ref.Line)), form: ref.From.Form}
			if ref.Within != facts.Top {
				k.body = s.facts().Symbols[ref.Within].Measure.BodyKey
			}
			return k
		}
		untouched := map[key]bool{}
		if p.keepsDeclarations() {
			for _, ref := range f.old.facts().Refs {
				untouched[keyOf(f.old, ref)] = true
			}
		}
		for i, ref := range f.new.facts().Refs {
			// A call's arguments may change on a line of their own.
			if k := keyOf(f.new, ref); !untouched[k] || k.body == 0 && ref.Role == facts.Calls && !strings.HasSuffix(k.text, ")") {
				refs = append(refs, i)
			}
		}
		return refs
	})
}

// refsNamed lists the references of that name in a file of the base, which may be nil.
func (p *pass) refsNamed(old *index.File, name string) []int {
	if old == nil {
		return nil
	}
	return once(p.Linter, "references", old.Path, func() map[string][]int { return refsByName(old.Facts()) })[name]
}

// excuses match what tells another checker that a line's names or arguments are wrong on purpose.
var excuses = lazy.Regexp(`F811|F82[12]|no-undef|pyright: ignore|pylint: disable=.*(undefined|member|name|arg|` +
	`param|import|redefined)|type: ?ignore($|[^\[]|\[[^\]]*(defined|call-|import|redef))`)

func isMeant(s *side, line int32) bool {
	above := s.line(line - 1)
	return strings.Contains(above, "@ts-expect-error") || strings.Contains(above, "@ts-ignore") || strings.Contains(above, "no-undef") || excuses().MatchString(s.line(line))
}

// expects reports whether a reference stands where one of these errors is caught, or tested for.
func expects(s *side, ref *facts.Ref, errors ...string) bool {
	const reach = 6
	for number := ref.Line - reach; number <= ref.Line+reach; number++ {
		line := strings.TrimSpace(s.line(number))
		catches := strings.HasPrefix(line, "except") && number > ref.Line || !strings.HasPrefix(line, "except") && !strings.HasPrefix(line, "raise ") && number <= ref.Line
		if catches && slices.ContainsFunc(errors, func(name string) bool { return namesInCode(line, name) }) {
			return true
		}
	}
	return false
}

// namesInCode tells raises(TypeError) and `except TypeError:` from a docstring's words about the error.
func namesInCode(line, name string) bool {
	before, after, found := strings.Cut(line, name)
	return found && (strings.HasPrefix(before, "except") || strings.ContainsAny(before, "(=") || after == ",")
}

func didYouMean(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("; did you mean %s?", strings.Join(names, " or "))
}
