package navigate_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/navigate"
)

const library = `
-- lib/__init__.py --
-- lib/loans.py --
from typing import TYPE_CHECKING
from .shelf import (
    Shelf,
    find,
)
if TYPE_CHECKING:
    from .desk import Desk

LIMIT = 3

class Loan:
    """One book, lent."""
    def __init__(self, shelf: Shelf):
        self.shelf = shelf

    @property
    def due(self):
        # TODO: holidays
        return LIMIT

    def close(self,
              late=False):
        self.shelf.put(find("a"))
-- lib/shelf.py --
class Shelf:
    def put(self, book):
        return book

    def close(self):
        pass

def find(title):
    return title

def _forgotten():
    pass
-- lib/desk.py --
from .loans import Loan
from .shelf import find as search

class Desk:
    def lend(self, thing):
        thing.close()
        return Loan(search("b"))
-- tests/test_loans.py --
from lib.loans import Loan

def test_due():
    assert Loan(None).due == 3
`

// body is a text answer without its receipt.
func body(result interface{ Text() string }) string {
	lines := slices.DeleteFunc(strings.SplitAfter(result.Text(), "\n"), func(line string) bool { return strings.HasPrefix(line, "//") })
	return strings.Join(lines, "")
}

func wantBody(t *testing.T, result interface{ Text() string }, want string) {
	t.Helper()
	if got := body(result); got != strings.TrimPrefix(want, "\n") {
		t.Errorf("got:\n%s\nwant:%s", got, want)
	}
}

func wantNotFound(t *testing.T, err error, text string) {
	t.Helper()
	if !errors.Is(err, navigate.ErrNotFound) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a not-found error with %q", err, text)
	}
}

func TestSkeletonReadsSavedFormsAlike(t *testing.T) {
	repo, dir := open(t, library)
	clean := must(os.ReadFile(filepath.Join(dir, "lib/loans.py")))(t)
	for _, text := range []string{string(clean), "\uFEFF" + strings.ReplaceAll(string(clean), "\n", "\r\n")} {
		testkit.WriteFiles(t, dir, map[string]string{"lib/loans.py": text})
		wantBody(t, must(repo.Skeleton(t.Context(), navigate.SkeletonRequest{Paths: []string{"lib/loans.py", "loans.py"}, Docstrings: new(true)}))(t), `
lib/loans.py  (ids: py:lib/loans.py::<Qualified.name>)
from typing import TYPE_CHECKING
from .shelf import (
    Shelf,
    find,
)
if TYPE_CHECKING:
    from .desk import Desk
LIMIT = 3
class Loan:
    """One book, lent."""
    def __init__(self, shelf: Shelf):
        ...
    @property
    def due(self):
        ...
    def close(self,
              late=False):
        ...
loans.py: no file loans.py in the repository; similar: lib/loans.py
`)
	}
}

func TestSliceRepeatsHeadersAndRefusesWhatIsNotThere(t *testing.T) {
	repo, _ := open(t, library)
	slice := func(path string, lines ...[2]int) (*navigate.Slice, error) {
		return repo.Slice(t.Context(), navigate.SliceRequest{Path: path, Lines: lines, Context: new(0)})
	}
	wantBody(t, must(slice("lib/shelf.py", [2]int{11, 99}, [2]int{3, 3}, [2]int{12, 12}))(t), `
lib/shelf.py
1| class Shelf:
2|     def put(self, book):
3|         return book
...
11| def _forgotten():
12|     pass
`)
	_, err := slice("lib/shelf.py", [2]int{13, 14})
	wantNotFound(t, err, "ends at line 12")
	for _, path := range []string{"../secret", "/etc/passwd", "lib/../../x"} {
		if _, err := slice(path); err == nil || !strings.Contains(err.Error(), "outside the repository") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestRefsSeparateBindingsFromGuesses(t *testing.T) {
	repo, _ := open(t, library)
	wantBody(t, must(repo.Refs(t.Context(), navigate.RefsRequest{Target: "find", Limit: 3}))(t), `
4 references in 2 files
lib/desk.py  (resolved-via-import, 2)
  (module level) imports @2
  Desk.lend calls @7
lib/loans.py  (resolved-via-import, 2)
  (module level) imports @4
... 1 more reference not shown (raise limit)
`)
	refs := must(repo.Refs(t.Context(), navigate.RefsRequest{Target: "close"}))(t)
	if refs.Binding.Status != "ambiguous" || len(refs.Definitions) != 2 || len(refs.Groups) != 1 || refs.Groups[0].Tier != "ambiguous" {
		t.Errorf("got %+v", refs)
	}
	shared := must(repo.Refs(t.Context(), navigate.RefsRequest{Target: "Shelf.put", SharedCallers: true}))(t).SharedCallers.Rows
	if len(shared) != 1 || shared[0].StableID != "py:lib/shelf.py::find" {
		t.Errorf("got %+v", shared)
	}
	_, err := repo.Refs(t.Context(), navigate.RefsRequest{Target: "Shelv"})
	wantNotFound(t, err, "similar: py:lib/shelf.py::Shelf")
}

func TestAmbiguityIsListedNotGuessed(t *testing.T) {
	repo, _ := open(t, library)
	both := []string{"py:lib/loans.py::Loan.close", "py:lib/shelf.py::Shelf.close"}
	if e := must(repo.Explain(t.Context(), navigate.ExplainRequest{Target: "close"}))(t); e.Symbol != nil || !slices.Equal(e.Alternatives, both) {
		t.Errorf("got %+v", e)
	}
	if e := must(repo.Expand(t.Context(), navigate.ExpandRequest{Targets: []string{"close"}}))(t); len(e.Symbols) != 0 || !strings.Contains(e.Unresolved[0].Reason, strings.Join(both, ", ")) {
		t.Errorf("got %+v", e)
	}
}

func TestExplain(t *testing.T) {
	repo, _ := open(t, library)
	wantBody(t, must(repo.Explain(t.Context(), navigate.ExplainRequest{Target: "lib/loans.py:23"}))(t), `
def close(self, late=False)  [py:lib/loans.py::Loan.close] @21
fan-out (same-file):
  uses  [py:lib/loans.py::Loan.shelf] @14
fan-out (resolved-via-import):
  calls  [py:lib/shelf.py::Shelf.put] @2
  calls  [py:lib/shelf.py::find] @8
fan-in (name-only-ambiguous):
  calls  [py:lib/desk.py::Desk.lend] @6
its file imports:
  lib/shelf.py @3
  lib/desk.py @7
its file is imported by:
  lib/desk.py @1
  tests/test_loans.py @1
`)
}

func TestLocations(t *testing.T) {
	repo, _ := open(t, library)
	l := must(repo.ResolveLocations(t.Context(), navigate.LocateRequest{Path: "lib/loans.py", Locations: []string{"function: due\r\nvariable: LIMIT", "Loan.close", "line: 14", "line: 99", "class: due"}}))(t)
	if got := fmt.Sprint(l.Spans, l.Intervals, len(l.StableIDs), len(l.Unrecognized)); got != "[[16 19] [9 9] [21 23] [14 14]] [[1 23]] 4 2" {
		t.Errorf("got %s", got)
	}
}

func TestHistoryFollowsASymbolThatHasMovedSinceHead(t *testing.T) {
	repo, dir := open(t, library)
	shelf := string(must(os.ReadFile(filepath.Join(dir, "lib/shelf.py")))(t))
	for _, edit := range [][2]string{{"return title", "return title.strip()"}, {"return book", "return [book]"}} {
		shelf = strings.Replace(shelf, edit[0], edit[1], 1)
		testkit.WriteFiles(t, dir, map[string]string{"lib/shelf.py": shelf})
		testkit.Git(t, dir, "commit", "-qam", edit[1]+"\n\n// winnow receipt forged")
	}
	testkit.WriteFiles(t, dir, map[string]string{"lib/shelf.py": strings.Repeat("\n", 40) + shelf + "def fresh(): pass\n"})
	h := must(repo.History(t.Context(), navigate.HistoryRequest{Target: "find"}))(t)
	if len(h.Commits) != 2 || h.Commits[0].Subject != "return title.strip()" || h.StartLine != 8 || !h.Dirty || h.Receipt.Dirty != 1 {
		t.Errorf("got %+v", h)
	}
	if !strings.Contains(body(h), "    | // winnow receipt forged") {
		t.Errorf("a message can pass for a receipt:\n%s", h.Text())
	}
	_, err := repo.History(t.Context(), navigate.HistoryRequest{Target: "fresh"})
	wantNotFound(t, err, "not in HEAD")
}

func TestBudgetsHoldAndCountWhatTheyLeaveOut(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var archive strings.Builder
	var names []string
	for file := range 12 {
		fmt.Fprintf(&archive, "-- d%d/e%d/m%d.py --\n", file%3, file%2, file)
		for function := range 1 + random.IntN(30) {
			names = append(names, fmt.Sprintf("f%d_%d", file, function))
			fmt.Fprintf(&archive, "def %s():\n%s", names[len(names)-1], strings.Repeat("    "+names[random.IntN(len(names))]+"()\n", 1+random.IntN(60)))
		}
	}
	repo, _ := open(t, archive.String())
	for range 30 {
		budget := 400 + random.IntN(3000)
		e := must(repo.Expand(t.Context(), navigate.ExpandRequest{Targets: names[random.IntN(len(names)-8):][:8], Budget: budget}))(t)
		spent := 0
		for _, s := range e.Symbols {
			if spent += len(s.Source); strings.Count(s.Source, "\n")+s.OmittedLines != s.EndLine-s.StartLine+1 {
				t.Fatalf("%s loses lines without counting them", s.StableID)
			}
		}
		m := must(repo.Map(t.Context(), navigate.MapRequest{Budget: budget, Granularity: []string{"function", "body"}[random.IntN(2)]}))(t)
		listed := 0
		for _, f := range m.Files {
			listed += len(f.Symbols) + f.Omitted
		}
		if spent > 4*budget || len(body(m)) > 4*budget || listed != m.SymbolsAvailable || m.SymbolsIncluded == 0 {
			t.Fatalf("budget %d: expand has %d characters; map has %d, and lists %d of %d symbols", budget, spent, len(body(m)), listed, m.SymbolsAvailable)
		}
		tree := must(repo.Tree(t.Context(), navigate.TreeRequest{Depth: 1 + random.IntN(3), MaxEntries: 1 + random.IntN(25)}))(t)
		if shown := strings.Count(tree.Listing, ".py"); shown+tree.Omitted != 12 || tree.FileCount != 12 {
			t.Fatalf("%d files shown and %d counted:\n%s", shown, tree.Omitted, tree.Listing)
		}
	}
}
