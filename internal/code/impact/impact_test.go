package impact

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func analyse(t *testing.T, archive string) *Analysis {
	t.Helper()
	snapshot, err := index.Of(testkit.Tree(archive))
	if err != nil {
		t.Fatal(err)
	}
	a, err := Of(t.Context(), graph.New(snapshot))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func (a *Analysis) symbol(t *testing.T, target string) graph.Symbol {
	t.Helper()
	symbols := a.g.Lookup(target)
	if len(symbols) != 1 {
		t.Fatalf("%s means %d symbols", target, len(symbols))
	}
	return symbols[0]
}

func nameOf(s graph.Symbol) string { return s.Facts().Name }

// edit replaces text in a file. No old text creates the file, and no new text with old as "*" deletes it.
func (a *Analysis) edit(t *testing.T, name, old, replacement string) []Edit {
	t.Helper()
	change, source := candidates.File{Path: name}, ""
	if f := a.g.File(name); f != nil {
		content, _ := f.Source()
		change.Old, source = &candidates.Blob{Content: content, Mode: 0o644}, string(content)
	}
	if old != "*" {
		if !strings.Contains(source, old) {
			t.Fatalf("%s does not have %q", name, old)
		}
		change.New = &candidates.Blob{Content: []byte(strings.Replace(source, old, replacement, 1)), Mode: 0o644}
	}
	whole := &candidates.Change{Files: []candidates.File{change}}
	return Edits(a.g.Snapshot, a.g.With(whole), whole)
}

func equal(t *testing.T, what, want string, got []string) {
	t.Helper()
	if diff := cmp.Diff(want, strings.Join(got, "; ")); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

const shapes = `
-- geo/__init__.py --
-- geo/shapes.py --
class Shape:
    def area(self):
        return 0
    def describe(self):
        return self.area()
class Disc(Shape):
    def __init__(self):
        self.r = radius()
    def area(self):
        return pi() * super().area()
class Box(Shape):
    def twice(self):
        return 2 * self.area()
def radius():
    return 1
def pi():
    return 3
-- geo/use.py --
from geo.shapes import Disc, Shape, pi
def make():
    return Disc()
def vague(thing):
    return thing.area()
HOOK = make
-- store/store.go --
package store
type Saver interface{ Save(key string) }
type Disk struct{}
func (Disk) Save(key string) { flush() }
func flush() {}
func Keep(s Saver) { s.Save("k") }
`

func TestBlast(t *testing.T) {
	a := analyse(t, shapes)
	for target, want := range map[string]string{
		// A call on the base may reach the override, unless it is made on a sibling or on super.
		"pi":         "1 confirmed area calls; 2 likely describe dispatches; 1 potential geo/use.py imports; 3 potential Shape holds",
		"radius":     "1 confirmed __init__ calls; 2 confirmed Disc holds; 3 confirmed make calls; 4 likely HOOK uses",
		"Shape.area": "1 confirmed describe calls; 1 confirmed area calls,overrides; 1 confirmed twice calls; 1 potential vague calls; 2 potential Shape holds; 2 potential Box holds",
		"flush":      "1 confirmed Save calls; 2 likely Keep dispatches",
		"Saver.Save": "1 confirmed Save overrides; 1 confirmed Keep calls",
	} {
		var got []string
		for _, d := range a.Blast(a.Whole(a.symbol(t, target)), Reach{}) {
			got = append(got, fmt.Sprintf("%d %s %s %s", d.Depth, d.Confidence, nameOf(d.Symbol), strings.Join(d.Kinds.Names(), ",")))
		}
		equal(t, target, want, got)
	}
}

func callers(n int) string {
	text := "-- a.py --\ndef hub(): pass\ndef leaf(): pass\n"
	for i := range n {
		text += fmt.Sprintf("def f%d(): hub()\n", i)
	}
	return text + "-- test_a.py --\nfrom a import leaf\n" + strings.Repeat("def test_leaf(): leaf()\n", 30)
}

func TestRiskGrowsWithUseOutsideTests(t *testing.T) {
	for n, want := range map[int]string{1: "low", 8: "medium", 40: "high"} {
		a := analyse(t, callers(n))
		if got := a.Measure(a.Blast(a.Whole(a.symbol(t, "hub")), Reach{})); Level(got.Risk) != want || got.Direct != n {
			t.Errorf("%d callers: %+v, want %s", n, got, want)
		}
		if got := a.Measure(a.Blast(a.Whole(a.symbol(t, "leaf")), Reach{})); got.Risk != 0 || got.InTests != 31 {
			t.Errorf("only tests: %+v", got)
		}
	}
}

func TestStakes(t *testing.T) {
	a, threshold := analyse(t, callers(20)), Threshold{Dependents: 3, Top: 15}
	if stakes := a.Stakes(threshold); len(stakes) != 1 || nameOf(stakes[0].Symbol) != "hub" || len(stakes[0].Dependents) != 20 {
		t.Errorf("the stakes are %+v", stakes)
	}
	if leaf := a.StakeOf(graph.At(a.g.File("a.py"), 2)); threshold.Passes(leaf) || leaf.Top != 100 {
		t.Errorf("what only tests use is in the top %v%%", leaf.Top)
	}
}

// On random call graphs, the blast radius and the dead code are what a plain search of the calls gives.
func TestRandomCallGraphs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const size = 25
	for range 30 {
		calls, text := [size][]int{}, "-- main.go --\npackage main\nfunc main() { f0() }\n"
		for from := range size {
			text += fmt.Sprintf("func f%d() {\n", from)
			for range random.IntN(3) {
				calls[from] = append(calls[from], random.IntN(size))
				text += fmt.Sprintf("\tf%d()\n", calls[from][len(calls[from])-1])
			}
			text += "}\n"
		}
		distances := func(start int) map[string]int {
			found := map[string]int{fmt.Sprint("f", start): 0}
			for queue := []int{start}; len(queue) > 0; queue = queue[1:] {
				for _, to := range calls[queue[0]] {
					if _, seen := found[fmt.Sprint("f", to)]; !seen {
						found[fmt.Sprint("f", to)], queue = found[fmt.Sprint("f", queue[0])]+1, append(queue, to)
					}
				}
			}
			return found
		}
		a, target := analyse(t, text), fmt.Sprint("f", random.IntN(size))
		want, got, dead := map[string]int{}, map[string]int{}, map[string]bool{}
		for from := range size {
			if depth := distances(from)[target]; depth > 0 {
				want[fmt.Sprint("f", from)] = depth
			}
			if _, alive := distances(0)[fmt.Sprint("f", from)]; !alive {
				dead[fmt.Sprint("f", from)] = true
			}
		}
		for _, d := range a.Blast(a.Whole(a.symbol(t, target)), Reach{}) {
			got[nameOf(d.Symbol)] = d.Depth
		}
		if delete(got, "main"); !maps.Equal(got, want) {
			t.Fatalf("the dependents of %s are %v, want %v, in\n%s", target, got, want, text)
		}
		if found := deadIn(t, a, DeadOptions{}); len(found) != len(dead) || slices.ContainsFunc(found, func(d Dead) bool { return !dead[nameOf(d.Symbol)] }) {
			t.Fatalf("%d functions are dead, want %v, in\n%s", len(found), dead, text)
		}
	}
}

func TestEditsNameOnlyWhatIsTouched(t *testing.T) {
	a := analyse(t, shapes+`-- more.py --
from dataclasses import dataclass
@dataclass
class P:
    x: int
    y: int
def one(): return 1
def two(): return 2
`)
	for _, c := range [][4]string{
		{"geo/shapes.py", "return 3", "return 4", "modified pi"},
		{"geo/shapes.py", "2 * self", "3 * self", "modified Box.twice"},
		{"geo/shapes.py", "class Box(Shape):\n", "class Box(Shape):\n    def new(self): pass\n\n", "added Box.new"},
		{"geo/shapes.py", "def radius():\n    return 1\n", "", "removed radius"},
		{"geo/use.py", ", pi", "", "modified <module>"},
		{"more.py", "def one(): return 1\ndef two(): return 2\n", "def two(): return 2\r\n\r\ndef one(): return 1\r\n", ""},
		{"more.py", "def one", "def two(x): pass\ndef one", "added two"},
		{"more.py", "    x: int\n    y: int\n", "    y: int\n    x: int\n", "modified P"},
		{"store/store.go", "func flush", "// flush writes.\nfunc flush", "modified flush"},
	} {
		var got []string
		for _, touch := range a.edit(t, c[0], c[1], c[2])[0].Symbols {
			got = append(got, touch.Status()+" "+touch.Latest().Facts().Qualified)
		}
		equal(t, c[2], c[3], got)
	}
}

func TestLayers(t *testing.T) {
	const files = `
-- a.py --
-- b.py --
import a
-- c.py --
import b
-- main.py --
import c
-- alone.py --
-- test_c.py --
import c, main
`
	describe := func(a *Analysis) (rows []string) {
		layers, breaches := a.Layers()
		for _, layer := range layers {
			for _, f := range layer.Files {
				rows = append(rows, layer.Name+" "+f.Path)
			}
		}
		for _, b := range breaches {
			rows = append(rows, b.From.Path+" breaks into "+b.ToLayer)
		}
		return rows
	}
	equal(t, "derived", "foundation a.py; core b.py; feature c.py; entry main.py; standalone alone.py; test test_c.py", describe(analyse(t, files)))
	equal(t, "configured", "low b.py; high a.py; high c.py; unassigned alone.py; unassigned main.py; test test_c.py; b.py breaks into high", describe(analyse(t, files+`-- winnow.toml --
layers = [{name = "low", paths = ["b.py"]}, {name = "high", paths = ["a.py", "c.py"]}]
`)))
}

func TestSearch(t *testing.T) {
	a := analyse(t, `
-- net/headers.py --
def parseHTTPHeader(line):
    return line.split(":")
def other():
    """Retries after a timeout."""
-- ui/colours.py --
def paint():
    return "header"
-- tests/test_headers.py --
def test_parse_http_header():
    assert "parse http header"
`)
	for query, want := range map[string]string{
		"Fix parsing of the HTTP headers": "parseHTTPHeader", "parse_http_header": "parseHTTPHeader", "retry on timeouts": "other", "zebra": "", "paimt": "paint", "!!": "",
	} {
		hits, _, err := a.Search(t.Context(), query)
		got := ""
		if len(hits) > 0 {
			got = nameOf(a.Order(hits, Combined)[0].Symbol)
		}
		if err != nil || got != want {
			t.Errorf("%q finds %q first (%v), want %q", query, got, err, want)
		}
	}
}
