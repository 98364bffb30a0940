package lint

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/verdict"
)

// texts are files by path. In a change, "" deletes one.
type texts = map[string]string

func treeOf(files texts) fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
	}
	return tree
}

func editOf(base, edits texts) *candidates.Change {
	blob := func(text string) *candidates.Blob {
		if text == "" {
			return nil
		}
		return &candidates.Blob{Content: []byte(text), Mode: 0o644}
	}
	change := &candidates.Change{}
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		change.Files = append(change.Files, candidates.File{Path: name, Old: blob(base[name]), New: blob(edits[name])})
	}
	return change
}

func resultOf(t *testing.T, check Check, base, edits texts) Result {
	linter := &Linter{Base: changes.InMemory(treeOf(base)), Checks: []Check{check}, Observe: true}
	return linter.Run(t.Context(), editOf(base, edits))
}

func placesOf(result Result) string {
	var places []string
	for _, f := range result.Findings {
		places = append(places, fmt.Sprint(f.Severity, " ", f.Location))
	}
	return strings.Join(places, ", ")
}

type pairCase struct {
	name        string
	base, edits texts
	want        string // as placesOf gives it
}

func runPairCases(t *testing.T, check Check, cases []pairCase) {
	t.Helper()
	for _, c := range cases {
		if result := resultOf(t, check, c.base, c.edits); placesOf(result) != c.want {
			t.Errorf("%s: got %q, want %q\n%+v", c.name, placesOf(result), c.want, result.Findings)
		}
	}
}

func TestABrokenCheckFailsAnyGateAndSparesTheOthers(t *testing.T) {
	base := texts{"winnow.toml": "[[silence]]\npaths = ['**']\nchecks = ['broken']\n"}
	broken := Check{Name: "broken", run: func(*pass) { panic("out of range") }}
	linter := &Linter{Base: changes.InMemory(treeOf(base)), Checks: []Check{broken, complexityCheck, contractCheck}}
	result := linter.Run(t.Context(), editOf(base, texts{"a.py": branching("f", 11)}))
	if got := placesOf(result); got != "warning a.py:1, not_checked (repository), not_checked (repository)" {
		t.Fatalf("got %s", got)
	}
	gate := []verdict.Severity{verdict.SeverityAdvisory}
	if crash, gap := result.Findings[1], result.Findings[2]; !Fails(crash, gate) || Fails(crash, nil) || Fails(gap, gate) {
		t.Errorf("only %+v should fail a gate, and only if there is one", crash)
	}
}

// unlistable lets a test see that nothing walks the tree.
type unlistable struct{ fstest.MapFS }

func (unlistable) ReadDir(name string) ([]fs.DirEntry, error) { panic("listed " + name) }

func TestPairChecksServeManyChangesWithoutAScan(t *testing.T) {
	base := texts{"winnow.toml": "boundary_globs = ['**']\n", "a.py": branching("f", 9), "tests/helper.py": "x = 1\n"}
	pairChecks := slices.DeleteFunc(Checks()[1:], func(c Check) bool { return c.Input != Pairs })
	linter := &Linter{Base: changes.InMemory(unlistable{treeOf(base)}), Checks: pairChecks}
	var all sync.WaitGroup
	for complexity, want := range map[int]string{8: "", 10: "", 11: "warning a.py:1", 12: "warning a.py:1"} {
		all.Go(func() {
			result := linter.Run(t.Context(), editOf(base, texts{"a.py": branching("f", complexity), "tests/helper.py": "x = y or []\n"}))
			if placesOf(result) != want {
				t.Errorf("at %d: got %+v, want %q", complexity, result.Findings, want)
			}
		})
	}
	all.Wait()
}

func TestSilencing(t *testing.T) {
	f := branching("f", 11)
	onItsLine := func(comment string) string { return strings.Replace(f, ":\n", ":  "+comment+"\n", 1) }
	silence := func(checks string) texts {
		return texts{"winnow.toml": "[[silence]]\npaths = ['old/**']\nchecks = [" + checks + "]\n"}
	}
	runPairCases(t, complexityCheck, []pairCase{
		{"on the line", nil, texts{"a.py": onItsLine("# winnow: ignore[arity, complexity_delta] a parser")}, ""},
		{"every check", nil, texts{"a.py": onItsLine("# winnow: ignore")}, ""},
		{"another check", nil, texts{"a.py": onItsLine("# winnow: ignore[arity]")}, "warning a.py:1"},
		{"an open bracket", nil, texts{"a.py": onItsLine("# winnow: ignore[arity")}, "warning a.py:1"},
		{"above the decorators", nil, texts{"a.py": "# winnow: ignore[complexity_delta]\r\n@cache\r\n" + f}, ""},
		{"on the code above", nil, texts{"a.py": "x = 1  # winnow: ignore\n" + f}, "warning a.py:2"},
		{"by path", silence(""), texts{"old/a.py": f, "b.py": f}, "warning b.py:1"},
		{"by path, another check", silence("'arity'"), texts{"old/a.py": f}, "warning old/a.py:1"},
	})
	pool := &Linter{Base: changes.InMemory(treeOf(nil)), Checks: []Check{complexityCheck}, ForPool: true}
	if got := placesOf(pool.Run(t.Context(), editOf(nil, texts{"a.py": onItsLine("# winnow: ignore")}))); got != "warning a.py:1" {
		t.Errorf("a candidate silenced its own finding: %q", got)
	}
}

func TestAGapIsSaidOnce(t *testing.T) {
	result := resultOf(t, syntaxCheck, nil, texts{"a.py": "a = 1\n", "b.py": "b = 1\n", "c.png": "\x89\x00\x00\x00", "d.png": "\x88\x00\x00\x00", "e.txt": "e"})
	if got := placesOf(result); got != "not_checked a.py, not_checked c.png" || result.Findings[0].Evidence != "a.py, b.py" {
		t.Errorf("got %+v", result.Findings)
	}
}
