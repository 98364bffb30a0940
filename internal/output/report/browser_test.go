package report

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/verdict"
)

// inspector opens each page in a narrow frame, unfolds it, and prints what it finds there.
const inspector = `<!DOCTYPE html><pre id="found"></pre>
<iframe width="380" src="page.html"></iframe><iframe src="no-policy.html"></iframe><iframe src="unescaped.html"></iframe>
<script>
onload = () => {
  found.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
    const view = frame.contentWindow, page = view.document, root = page.documentElement;
    page.querySelectorAll("details").forEach(details => details.open = true);
    const colour = selector => page.querySelector(selector) && view.getComputedStyle(page.querySelector(selector)).color;
    return {
      Text: page.body.innerText, Ran: view.ran === true, Overflow: root.scrollWidth - root.clientWidth,
      Active: page.querySelectorAll("script, img, link, iframe, [onfocus], a:not([href^='#'])").length,
      Coloured: colour(".added") !== colour(".removed"),
    };
  }));
};
</script>`

type inspection struct {
	Text             string
	Ran, Coloured    bool
	Active, Overflow int
	Milliseconds     float64
}

func inspect(t *testing.T, inspector string, pages map[string]string) []inspection {
	t.Helper()
	printed := testkit.Browse(t, inspector, pages)
	var found []inspection
	if err := json.Unmarshal([]byte(html.UnescapeString(printed)), &found); err != nil {
		t.Fatalf("%v in:\n%s", err, printed)
	}
	return found
}

func TestBrowserShowsHostileTextAsText(t *testing.T) {
	var requested sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { requested.Store(r.URL.Path, true) }))
	defer server.Close()
	hostile := func(path string) string {
		return fmt.Sprintf(`" autofocus onfocus="ran=true"></title></code></pre><script>ran=true</script>`+
			`<img src=%[1]s onerror="ran=true"><link rel=stylesheet href=%[1]s><a href=%[1]s>&amp;{{.}}<!--`, server.URL+path)
	}
	text := hostile("/report")
	r, markers := hostileBatch(t, text)
	r.Title = Text(text)
	page := written(t, r.WriteHTML)
	wantIn(t, html.UnescapeString(page), `content="default-src 'none';`)

	// The escaping must hold without the policy, and the unescaped text shows that the checks can fail.
	found := inspect(t, inspector, map[string]string{
		"page.html":      page,
		"no-policy.html": regexp.MustCompile(`<meta http-equiv[^>]*>`).ReplaceAllString(page, ""),
		"unescaped.html": hostile("/control"),
	})
	if _, asked := requested.Load("/control"); !asked || !found[2].Ran || found[2].Active == 0 {
		t.Fatalf("the unescaped text had no effect: %+v", found[2])
	}
	if _, asked := requested.Load("/report"); asked {
		t.Error("the page made a request")
	}
	for _, got := range found[:2] {
		if got.Ran || got.Active > 0 || !got.Coloured {
			t.Errorf("a script ran: %t; active elements: %d; the diff is coloured: %t", got.Ran, got.Active, got.Coloured)
		}
		for _, marker := range markers {
			wantIn(t, got.Text, marker+text)
		}
	}
	if found[0].Overflow > 0 {
		t.Errorf("the page is %d pixels wider than a narrow window", found[0].Overflow)
	}
}

// phone times a page's loading and first layout in a narrow frame, and then unfolds it.
const phone = `<!DOCTYPE html><pre id="found"></pre><iframe width="360" src="page.html"></iframe>
<script>
onload = () => {
  const page = frames[0].document, root = page.documentElement;
  root.getBoundingClientRect();
  const Milliseconds = frames[0].performance.now();
  page.querySelectorAll("details").forEach(details => details.open = true);
  found.textContent = JSON.stringify([{Milliseconds, Text: page.body.innerText, Overflow: root.scrollWidth - root.clientWidth}]);
};
</script>`

func TestBrowserFitsALargeRunOnAPhone(t *testing.T) {
	page := written(t, runBy(t, pool(1000), verdict.Consensus).WriteHTML)
	got := inspect(t, phone, map[string]string{"page.html": page})[0]
	t.Logf("%d bytes, loaded in %.0f ms", len(page), got.Milliseconds)
	if got.Overflow > 0 {
		t.Errorf("the page is %d pixels wider than a phone", got.Overflow)
	}
	wantIn(t, got.Text, "284 more left out", "566 more left out", "Tests left out: 520", "Tested candidates left out")
}
