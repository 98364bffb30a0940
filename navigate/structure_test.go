package navigate_test

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/navigate"
)

func TestEveryFormOfFocusLeadsTheMap(t *testing.T) {
	repo, _ := open(t, library)
	for _, focus := range []string{
		"lib/loans.py", "loans.py", "loans", "lib.loans", "Loan.close", "due", "holidays", "/srv/app/lib/loans.py:19",
		`  File "/usr/lib/python3/site-packages/lib/loans.py", line 19, in due`, "https://example.org/a/b/blob/main/lib/loans.py#L19",
	} {
		m := must(repo.Map(t.Context(), navigate.MapRequest{Focus: []string{focus, "no such thing"}}))(t)
		if !slices.Equal(m.Seeds, []string{"lib/loans.py"}) || m.Files[0].Path != "lib/loans.py" || len(m.UnresolvedSeeds) != 1 {
			t.Errorf("%s: got seeds %v and %v", focus, m.Seeds, m.UnresolvedSeeds)
		}
	}
}

func TestMapListsTestsApart(t *testing.T) {
	repo, _ := open(t, library)
	m := must(repo.Map(t.Context(), navigate.MapRequest{}))(t)
	if m.Files[0].Path != "lib/shelf.py" || slices.ContainsFunc(m.Files, func(f navigate.MapFile) bool { return strings.HasPrefix(f.Path, "tests") }) {
		t.Errorf("got %+v", m.Files)
	}
	if text := m.Text(); !strings.Contains(text, "      # TODO: holidays\n") || !strings.HasSuffix(text, "related tests:\n  tests/test_loans.py:3-4  covers lib/loans.py\n") {
		t.Errorf("got:\n%s", text)
	}
}

func TestPathFollowsGuessesOnlyWhenAsked(t *testing.T) {
	repo, _ := open(t, library)
	q := navigate.PathRequest{Source: "Shelf.put", Target: "Desk.lend"}
	wantBody(t, must(repo.Path(t.Context(), q))(t), `
[py:lib/shelf.py::Shelf.put]
  <- calls (resolved-via-import)  [py:lib/loans.py::Loan.close] @21
  -> calls (resolved-via-import)  [py:lib/shelf.py::find] @8
  <- calls (resolved-via-import)  [py:lib/desk.py::Desk.lend] @5
`)
	q.IncludeAmbiguous = true
	if p := must(repo.Path(t.Context(), q))(t); len(p.Hops) != 2 || p.Hops[1].Tier != "ambiguous" {
		t.Errorf("got %+v", p.Hops)
	}
	q.MaxVisited = 1
	if p := must(repo.Path(t.Context(), q))(t); p.Found || !p.Exhausted {
		t.Errorf("got %+v", p)
	}
	if p := must(repo.Path(t.Context(), navigate.PathRequest{Source: "_forgotten", Target: "find"}))(t); p.Found || p.Exhausted {
		t.Errorf("got %+v", p)
	}
}

func TestCyclesSayWhetherTheyRunAtStart(t *testing.T) {
	repo, _ := open(t, library)
	c := must(repo.Cycles(t.Context(), navigate.CyclesRequest{}))(t)
	if c.Total != 1 || c.Cycles[0].Chain != "lib/desk.py -> lib/loans.py -> lib/desk.py" || c.Cycles[0].AtStart {
		t.Errorf("got %+v", c.Cycles)
	}
	if c = must(repo.Cycles(t.Context(), navigate.CyclesRequest{AtStart: true}))(t); c.Total != 0 {
		t.Errorf("got %+v", c.Cycles)
	}
}

func TestHealth(t *testing.T) {
	repo, _ := open(t, library+"-- winnow.toml --\ncomplexity_threshold = 1\n-- lib/fine.py --\ndef fine(a):\n    x = 1\n    y = 2\n    return a and x or y\n")
	h := must(repo.Health(t.Context(), navigate.HealthRequest{}))(t)
	labels := func(s navigate.HealthSection) (names []string) {
		for _, row := range s.Rows {
			names = append(names, row.Label)
		}
		return names
	}
	if got := fmt.Sprint(labels(h.Orphans), labels(h.UnusedExports), h.Hotspots.Rows[0].Mass, h.Complexity.OverThreshold, h.Excluded); got != "[fine _forgotten] [fine] 6 1 1" {
		t.Errorf("got %s", got)
	}
}

func TestDiagramIsStableAndItsLabelsAreText(t *testing.T) {
	repo, _ := open(t, library+"-- lib/a\"]-->b<i>.py --\nfrom .shelf import find\n")
	d := must(repo.Diagram(t.Context(), navigate.DiagramRequest{Focus: "shelf", MaxNodes: 4, MaxEdges: new(4)}))(t)
	if !strings.Contains(d.Mermaid, `n0["lib/a#34;#93;--#62;b#60;i#62;.py"]`) || d.Elided != 1 || d.EdgesOverBound != 1 || strings.Count(d.Mermaid, " --> ") != 4 {
		t.Errorf("got %+v", d)
	}
	page := "# Title\r\n" + strings.ReplaceAll(body(d), "\n", "\r\n")
	if !d.Matches(page) || !d.Matches(d.Mermaid) || d.Matches(strings.Replace(page, " --> ", " -.-> ", 1)) {
		t.Error("a saved diagram is misjudged")
	}
}

// browse types into the page's search box and clicks the first file that is found.
const browse = `<!DOCTYPE html><pre id="found"></pre><iframe width="900" height="600" src="page.html"></iframe><script>
onload = () => {
  const view = frames[0], page = view.document, search = page.getElementById("search"), panel = page.getElementById("panel");
  const state = () => [page.querySelectorAll("circle:not(.dim)").length, page.querySelectorAll("line").length, panel.textContent].join(" ");
  const seen = [state()];
  search.value = "loan.DUE";
  search.dispatchEvent(new view.Event("input"));
  seen.push(state());
  panel.querySelector("button").click();
  found.textContent = [...seen, state(), view.ran === true, page.images.length].join("\n");
};</script>`

func TestPageWorksOfflineInABrowser(t *testing.T) {
	const hostile = `x<img src=a onerror="ran=true"><!--<script>.py`
	repo, _ := open(t, library+"-- "+hostile+" --\nx = 1\n")
	page := must(repo.HTML(t.Context(), navigate.HTMLRequest{}))(t).Page
	seen := strings.Split(html.UnescapeString(testkit.Browse(t, browse, map[string]string{"page.html": page})), "\n")
	if len(seen) != 5 || !strings.HasPrefix(seen[0], "6 5 lib/shelf.py") || !strings.Contains(seen[0], hostile) || seen[1] != "1 0 lib/loans.pyLoan.due" ||
		!strings.HasPrefix(seen[2], "4 4 ") || !strings.Contains(seen[2], "Used by, in blue (2)") || seen[3] != "false" || seen[4] != "0" {
		t.Errorf("the browser saw %q", seen)
	}
}
