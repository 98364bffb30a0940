package impact

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// fixtures are pytest's, which a test asks for by the name of a parameter or by a string.
type fixtures struct {
	declared map[graph.Symbol]fixture
	askers   map[string][]graph.Symbol
}

type fixture struct {
	name    string
	autouse bool
}

var fixtureName = lazy.Regexp(`\bname\s*=\s*["'](\w+)["']`)

func (a *Analysis) findFixtures() *fixtures {
	found := &fixtures{declared: map[graph.Symbol]fixture{}, askers: map[string][]graph.Symbol{}}
	var byString []graph.Symbol
	names := map[string]bool{}
	files := slices.Concat(a.g.Mentioning("fixture"), a.g.Mentioning("yield_fixture"), a.g.Mentioning("usefixtures"), a.g.Mentioning("getfixturevalue"))
	slices.SortFunc(files, func(x, y *index.File) int { return strings.Compare(x.Path, y.Path) })
	files = slices.DeleteFunc(slices.Compact(files), func(f *index.File) bool { return f.Language.Family != "python" })
	_ = a.g.Load(context.Background(), files) // it fails only when the context ends
	for _, f := range files {
		refs := f.Facts().Refs
		for i := range refs {
			switch ref, s := &refs[i], (graph.Symbol{File: f, Index: refs[i].Within}); ref.Name {
			case "usefixtures", "getfixturevalue":
				byString = append(byString, s)
			default:
				if makesFixture(ref, s) {
					found.declared[s] = readFixture(s, ref)
					names[found.declared[s].name] = true
				}
			}
		}
	}
	if len(names) == 0 {
		return found
	}
	for _, s := range a.edges.Nodes {
		if s.IsTop() || s.File.Language.Family != "python" {
			continue
		} else if _, isFixture := found.declared[s]; isFixture || strings.HasPrefix(a.edges.Outline(s).Name, "test") {
			for _, parameter := range s.Facts().Params {
				found.askers[parameter.Name] = append(found.askers[parameter.Name], s)
			}
		}
	}
	for _, s := range slices.Compact(byString) {
		for word := range bytes.FieldsFuncSeq(textOf(s), func(r rune) bool { return r == '"' || r == '\'' }) {
			if names[string(word)] {
				found.askers[string(word)] = append(found.askers[string(word)], s)
			}
		}
	}
	return found
}

func makesFixture(ref *facts.Ref, s graph.Symbol) bool {
	return (ref.Name == "fixture" || ref.Name == "yield_fixture") && ref.Within == s.Index && ref.Line < s.Facts().Line && s.Facts().Kind.IsFunction()
}

// IsFixture reports whether a Python function is a pytest fixture.
func IsFixture(s graph.Symbol) bool {
	return slices.ContainsFunc(s.File.Facts().Refs, func(ref facts.Ref) bool { return makesFixture(&ref, s) })
}

func readFixture(s graph.Symbol, decorator *facts.Ref) fixture {
	keywords := strings.Fields(decorator.Keywords)
	f := fixture{name: s.Facts().Name, autouse: slices.Contains(keywords, "autouse")}
	if slices.Contains(keywords, "name") {
		if match := fixtureName().FindSubmatch(textOf(s)); match != nil {
			f.name = string(match[1])
		}
	}
	return f
}

// textOf is a symbol's source. A file that cannot be read has none, which the snapshot's Err reports.
func textOf(s graph.Symbol) []byte {
	source, err := s.File.Source()
	if err != nil || s.IsTop() {
		return source
	}
	return s.Facts().Span.In(source)
}

// fixtureUsers visits what pytest hands s to, if s is a fixture.
func (a *Analysis) fixtureUsers(s graph.Symbol, visit func(link)) {
	if s.File.Language.Family != "python" || !a.edges.Outline(s).Traits.Has(facts.Decorated) || !IsFixture(s) {
		return
	}
	f, ok := a.fixtures().declared[s]
	if !ok {
		return
	}
	if f.autouse {
		for _, file := range a.g.Code() {
			if a.seesFixtures(file, s.File) && a.g.Tests.Collected(file.Path) {
				visit(link{from: graph.Top(file), kind: byFixture, confidence: Likely})
			}
		}
	}
	for _, asker := range a.fixtures().askers[f.name] {
		if a.seesFixtures(asker.File, s.File) {
			visit(link{from: asker, kind: byFixture, confidence: Confirmed})
		}
	}
}

// seesFixtures takes a file that is neither a test nor a conftest.py for a plugin, which serves all tests.
func (a *Analysis) seesFixtures(asker, declarer *index.File) bool {
	if path.Base(declarer.Path) == "conftest.py" {
		return isBelow(asker.Path, path.Dir(declarer.Path))
	}
	return asker == declarer || !a.g.Tests.Collected(declarer.Path) || a.edges.Loads(asker, declarer)
}

func isBelow(name, folder string) bool { return folder == "." || strings.HasPrefix(name, folder+"/") }
