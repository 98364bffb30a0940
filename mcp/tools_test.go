package mcp_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/mcp"
)

const refused, answered = true, false

func expect(t *testing.T, client mcp.Client, tool, arguments string, wantFailed bool, parts ...string) string {
	t.Helper()
	text, failed := client.Ask(tool, arguments)
	for _, part := range parts {
		if failed != wantFailed || !strings.Contains(text, part) {
			t.Errorf("%s %s: failed is %v, want %v and %q in:\n%.2000s", tool, arguments, failed, wantFailed, part, text)
		}
	}
	return text
}

func TestABadArgumentGetsOneSentenceWithTheAcceptedForm(t *testing.T) {
	client := mcp.Dial(t, mcp.Config{Roots: []string{shop(t)}, Tools: allSets})
	for _, c := range [][3]string{
		{"orient", `{"operation":"x"}`, `one of map, communities, cycles, health, diagram, path, not "x"`},
		{"read", `{}`, "operation must be one of slice, dir"},
		{"read", `[1]`, "must be a JSON object"},
		{"orient", `{"operation":"cycles","focus":"a"}`, `cycles does not accept "focus"; it accepts limit, no_cache, repo_root, and requires none`},
		{"orient", `{"operation":"path","source":null}`, "path is missing source and target"},
		{"orient", `{"operation":"map","limit":501}`, "limit must be an integer from 1 to 500, not 501"},
		{"orient", `{"operation":"map","limit":1.5}`, "not 1.5"},
		{"orient", `{"operation":"map","limit":1e300}`, "limit must be"},
		{"orient", `{"operation":"map","granularity":"a\nb"}`, "one of function, file, body"},
		{"orient", `{"operation":"communities","resolution":0}`, "above 0, up to 100"},
		{"symbols", `{"operation":"overview","paths":[1]}`, "a list of up to 500 strings"},
		{"symbols", `{"operation":"find","name":"x","kind":"x"}`, "kind must be one of function"},
		{"read", `{"operation":"slice","path":"settings.json"}`, "either lines"},
		{"read", `{"operation":"slice","path":"settings.json","lines":[[1,1]],"whole_file":true}`, "either lines"},
		{"read", `{"operation":"slice","path":"settings.json","lines":[1,2]}`, "such as [[10, 40]]"},
		{"capabilities", `{"typo":false}`, `does not accept "typo"`},
		{"impact", `{"operation":"changed","since":"HEAD","patch":"x"}`, "either by since"},
		{"search_symbols", `{"kind":"class"}`, "one of query and pattern is required"},
		{"search_symbols", `{"query":"a","pattern":"a"}`, `does not accept "pattern"`},
		{"get_blast_radius", `{}`, `{"error":true,"message":"this tool is missing symbolId`},
	} {
		if text := expect(t, client, c[0], c[1], refused, c[2]); strings.Contains(text, "\n") {
			t.Errorf("more than one line: %s", text)
		}
	}
}

func TestArgumentsAsClientsReallySendThem(t *testing.T) {
	client := mcp.Dial(t, mcp.Config{Roots: []string{shop(t)}})
	expect(t, client, "orient", `{"operation":"cycles","focus":"","budget":null,"max_edges":0,"include_unique":false,"repo_root":null}`, answered, "shop/cart.py")
	expect(t, client, "read", `{"operation":"slice","path":"shop/cart.py","lines":"[[3, 3]]","context_lines":"0"}`, answered, "3| LIMIT = 3")
	expect(t, client, "symbols", `{"operation":"overview","paths":"shop/cart.py"}`, answered, "def total")
}

func TestOnlyAnAnswerWithNoDataIsAnError(t *testing.T) {
	client := mcp.Dial(t, mcp.Config{Roots: []string{shop(t)}, Tools: allSets})
	expect(t, client, "symbols", `{"operation":"expand","stable_ids":["total","absent"]}`, answered, "def total", "absent")
	expect(t, client, "symbols", `{"operation":"expand","stable_ids":["absent"]}`, refused, "absent")
	expect(t, client, "symbols", `{"operation":"overview","paths":["absent.py"]}`, refused, "absent.py")
	expect(t, client, "symbols", `{"operation":"explain","target":"apply"}`, refused, "Rule.apply", "Discount.apply")
	// The other servers' problems are part of an answer.
	expect(t, client, "get_symbol", `{"name":"absent"}`, answered, `"code":"not_found"`, `"found":false`)
	expect(t, client, "ast_query", `{"path":"shop/cart.py","query":"("}`, answered, `"code":"bad_query"`, `"path":"shop/cart.py"`)
	expect(t, client, "get_docstrings", `{"symbols":["absent","Rule"]}`, answered, `"code":"not_found"`, "A way to price")
	expect(t, client, "search_symbols", `{"query":"LIMIT"}`, answered, `"errors":[]`, `"group":"core","kind":"const"`, `"truncated":false`)
	expect(t, client, "find_importers", `{"symbolId":"a.py::absent::function"}`, answered, `{"found":false,"hint":`)
}

func TestCheckPatch(t *testing.T) {
	client := mcp.Dial(t, mcp.Config{Roots: []string{shop(t)}})
	block := func(search, replace string) string {
		return fmt.Sprintf(`{"patch":%q}`, "shop/prices.py\n<<<<<<< SEARCH\n"+search+"\n=======\n"+replace+"\n>>>>>>> REPLACE\n")
	}
	expect(t, client, "check_patch", `{"patch":`+strconv.Quote(patch)+`}`, answered,
		"the patch applies", "modified [py:shop/prices.py::rounded]", "no Python compiler was used", "[py:shop/report.py::report]", "tests/test_cart.py")
	expect(t, client, "check_patch", block("    return math.floor(amount)", "    return math.floor(amount"), answered, "the patch applies", "shop/prices.py:2", "[syntax")
	expect(t, client, "check_patch", block("    return math.floor(amounts)", "    pass"), answered, "does not apply", "not_found", "22 |     return math.floor(amount)")
	expect(t, client, "check_patch", `{"patch":"I could not fix it."}`, answered, "does not apply")
	expect(t, client, "check_patch", `{"base":"HEAD~1","patch":`+strconv.Quote(patch)+`}`, answered, "does not apply")
}

func TestCtxosIDsLeadBackToTheirSymbols(t *testing.T) {
	root := shop(t)
	testkit.WriteFiles(t, root, map[string]string{"twice.py": "from shop.cart import total\ndef f(): return total(1)\ndef f(): return total(2)\ntotal(3)\n"})
	client := mcp.Dial(t, mcp.Config{Roots: []string{root}, Tools: []string{"ctxo"}})
	text := expect(t, client, "get_blast_radius", `{"symbolId":"total"}`, answered, `"shop/report.py::report::function"`, "twice.py::f#2::function", "twice.py::<module>::")
	for _, id := range valuesAt(t, text, "impactedSymbols.symbolId") {
		want := strings.Replace(id.(string), "::f::", "::f#2::", 1) // the later definition replaces the earlier
		expect(t, client, "find_importers", fmt.Sprintf(`{"symbolId":%q}`, id), answered, fmt.Sprintf(`"symbolId":%q}`, want))
	}
	text, _ = client.Ask("get_class_hierarchy", `{}`)
	if got := fmt.Sprint(valuesAt(t, text, "hierarchies.name"), valuesAt(t, text, "hierarchies.children.name")); got != "[Rule] [Discount]" {
		t.Errorf("the hierarchies are %s", text)
	}
}

func TestAnswersCountWhatTheirCeilingCuts(t *testing.T) {
	const functions = 3000
	var source strings.Builder
	for i := range functions {
		fmt.Fprintf(&source, "def función_%d(first_argument, second_argument): return base('10.1.2.3')\n", i)
	}
	root := shop(t)
	testkit.WriteFiles(t, root, map[string]string{"big.py": "def base(x): pass\n" + source.String()})
	client := mcp.Dial(t, mcp.Config{Roots: []string{root}, Tools: allSets, ResponseLimit: 2000})
	for _, c := range [][2]string{
		{"read", `{"operation":"slice","path":"big.py","whole_file":true}`},
		{"symbols", `{"operation":"overview","paths":["big.py"]}`}, {"orient", `{"operation":"map","budget":64000,"granularity":"body"}`},
		{"check_patch", fmt.Sprintf(`{"patch":%q}`, "new.py\n<<<<<<< SEARCH\n=======\n"+source.String()+">>>>>>> REPLACE\n")},
	} {
		text, failed := client.Ask(c[0], c[1])
		if size := utf8.RuneCountInString(text); failed || size > 64000 || !regexp.MustCompile(`\.\.\. \d+ `).MatchString(text) {
			t.Errorf("%s %.80s: %d characters, ending in %s", c[0], c[1], size, text[max(0, len(text)-300):])
		}
	}

	text := expect(t, client, "get_blast_radius", `{"symbolId":"base"}`, answered, `"truncated":true`, `"hint"`)
	want := fmt.Sprint([]any{float64(functions)}, []any{float64(len(valuesAt(t, text, "impactedSymbols")))})
	if got := fmt.Sprint(valuesAt(t, text, "_meta.totalItems"), valuesAt(t, text, "_meta.returnedItems")); got != want || len(text) > 2000 {
		t.Errorf("%d bytes that count %s, want %s", len(text), got, want)
	}
	expect(t, client, "get_logic_slice", `{"symbolId":"función_1","level":1}`, answered, "base('[REDACTED:PRIVATE_IP]')")
	text = expect(t, client, "search_symbols", `{"query":"función","max_tokens":300}`, answered, `"truncated":true`, `"narrow_with"`, `"total_matches":3000`)
	if !json.Valid([]byte(text)) || len(text) > 1200 {
		t.Errorf("%d bytes: %s", len(text), text)
	}
}

func TestRootsComeOnlyFromTheFlagsAndFollowTheirFile(t *testing.T) {
	first, second, file := shop(t), shop(t), filepath.Join(t.TempDir(), "roots")
	list := func(text string) { mcp.Must(t, os.WriteFile(file, []byte(text), 0o644)) }
	named := func(root string) string { return fmt.Sprintf(`{"repo_root":%q}`, root) }
	expect(t, mcp.Dial(t, mcp.Config{}), "capabilities", named(first), refused, "no repository is served")

	list("\ufeff# mine\r\n\r\n  " + first + "/  \r\n/no/such/folder\r\n" + first)
	t.Chdir(filepath.Join(second, "shop"))
	client := mcp.Dial(t, mcp.Config{RootsFiles: []string{file}})
	expect(t, client, "capabilities", `{}`, answered, "repo: "+first)
	expect(t, client, "capabilities", named(second), refused, "add it to "+file)
	expect(t, client, "capabilities", named(first+"/shop"), refused, "is not served")

	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + first + "\n..\n")) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	list(string(wide))
	expect(t, client, "capabilities", `{}`, answered, "repo: "+second) // it holds the working directory
	list(first + "\n" + t.TempDir())
	expect(t, client, "capabilities", `{}`, refused, "repo_root is needed", first)
	expect(t, client, "capabilities", named(second), refused, "is not served")
	mcp.Must(t, os.Remove(file))
	expect(t, client, "capabilities", named(first), refused, "cannot read the roots file")
}
