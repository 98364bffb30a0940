package lint

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// branching is a Python function of a given complexity.
func branching(name string, complexity int) string {
	text := "def " + name + "(a):\n"
	for i := 1; i < complexity; i++ {
		text += fmt.Sprintf("    if a == %d: return a + %d\n", i, i)
	}
	return text + "    return a\n"
}

func TestComplexityFollowsFunctions(t *testing.T) {
	old := texts{"a.py": "import os\n" + branching("f", 12)}
	runPairCases(t, complexityCheck, []pairCase{
		{"new, at the threshold", nil, texts{"a.py": branching("f", 10)}, ""},
		{"new, above it", nil, texts{"a.py": branching("f", 11)}, "warning a.py:1"},
		{"a higher threshold", texts{"winnow.toml": "complexity_threshold = 11\n"}, texts{"a.py": branching("f", 11)}, ""},
		{"rises", old, texts{"a.py": branching("f", 13)}, "warning a.py:1"},
		{"falls", old, texts{"a.py": branching("f", 11)}, ""},
		{"renamed", old, texts{"a.py": branching("g", 12)}, ""},
		{"moved and eased", old, texts{"a.py": "import os\n", "b.py": branching("f", 11)}, ""},
		{"its file renamed", old, texts{"a.py": "", "b.py": "\uFEFF" + strings.ReplaceAll(old["a.py"], "\n", "\r\n")}, ""},
		{"copied", old, texts{"a.py": branching("g", 12) + branching("f", 12)}, "warning a.py:1"},
		{"a fixture", nil, texts{"testdata/a.py": branching("f", 11)}, ""},
		{"broken", old, texts{"a.py": branching("f", 13) + "x = = (\n"}, "not_checked a.py"},
	})
	result := resultOf(t, complexityCheck, old, texts{"a.py": branching("f", 13)})
	detail, observed := result.Findings[0].Detail, result.Observed
	if want := `{"unit":"f","match":"name","cc_old":12,"cc_new":13,"sloc_old":13,"sloc_new":14,"threshold":10}`; string(detail) != want {
		t.Errorf("got %s, want %s", detail, want)
	}
	if len(observed.UnitsChanged) != 1 || observed.UnitsOverThreshold[0] != (unitOver{"a.py", "f", 1, 13, 14}) || observed.ContractKeys != nil {
		t.Errorf("got %+v", observed)
	}
}

const boundary = "boundary_globs = ['api/**']\n"

func TestEveryContractRule(t *testing.T) {
	for _, c := range []struct{ path, source, rules string }{
		{"a.py", "a.get(1, []), a.get(1, default=0), a.get(1), a.get(1, [ ]), get(1, 0), a.get(1, None)", "get-default-empty get-default-empty"},
		{"a.py", "a or {}, [] or a, a and [], getattr(a, 'b', 1), getattr(a, 'b')", "or-empty-default getattr-default"},
		{"a.py", "def f():\n try: g()\n except A:\n  # why\n  pass\n except B:\n  g(); return None\n except C:\n  if a: return None\n  pass", "except-pass except-return-default"},
		{"a.ts", "a ?? []; a || {}; a && []; function f() { try {} catch { /* no */ } try {} catch (e) { if (a) { return null } return false } }",
			"nullish-empty-default or-empty-default catch-empty catch-return-default"},
		{"a.go", "package a\nfunc f() {\nif err != nil { return 0, nil }\nif err != nil { return nil, err } else { return nil }\nif err == nil { return nil }\n}", "err-check-returns-nil"},
		{"a.rs", "fn f() { a.ok(); let x = a.ok(); a.unwrap_or_default(); a.unwrap_or(HashMap::new()); a.unwrap_or(Own::new()); a.ok() }", "ok-statement unwrap-or-default unwrap-or-empty"},
		{"A.java", "class A { void f() { try {} catch (E e) {} catch (F e) { return null; } m.getOrDefault(a, new ArrayList<>()); m.getOrDefault(a, List.of(1)); } }",
			"catch-empty catch-return-null get-or-default-empty"},
		{"a.rb", "x = g rescue nil\nbegin\n g\nrescue E\n nil\nend\na.fetch(1, 0)\na.fetch(1)\na || []", "rescue-nil rescue-nil fetch-default-empty or-empty-default"},
		{"a.lua", "local x = a or {}\npcall(g)\nlocal ok = pcall(g)\nif pcall(g) then g() end", "or-empty-table pcall-statement"},
		{"a.cpp", "void f() { try {} catch (E e) {} catch (...) {} try {} catch (...) { g(); } }", "catch-all-empty"},
		{"a.c", "int f(void) { return 0; }", "no_rules_for_language"},
	} {
		var rules []string
		for _, f := range resultOf(t, contractCheck, texts{"winnow.toml": boundary}, texts{"api/" + c.path: c.source + "\n"}).Findings {
			var detail struct{ Rule, Reason string }
			if err := json.Unmarshal(f.Detail, &detail); err != nil {
				t.Fatal(err)
			}
			rules = append(rules, detail.Rule+detail.Reason)
		}
		if got := strings.Join(rules, " "); got != c.rules {
			t.Errorf("%s: got %q, want %q for\n%s", c.path, got, c.rules, c.source)
		}
	}
}

func TestOnlyAddedLapsesAreReported(t *testing.T) {
	const f = "def f(a):\n    x = a.get(1,  [])\n    return x\n"
	old := texts{"winnow.toml": boundary, "api/a.py": f}
	renamed := strings.Replace(f, "def f", "def g", 1)
	runPairCases(t, contractCheck, []pairCase{
		{"no boundary", nil, texts{"api/a.py": f}, "not_checked (repository)"},
		{"elsewhere, and in tests", old, texts{"b.py": f, "api/test_a.py": f}, ""},
		{"laid out anew", old, texts{"api/a.py": "\ndef f(a):\n    return a.get(1, # why\n        [])\n"}, ""},
		{"renamed and moved", old, texts{"api/a.py": "pass\n", "api/b.py": renamed}, ""},
		{"one more, above", old, texts{"api/a.py": strings.Replace(f, "\n", "\n    y = a.get(1, [])\n", 1)}, "warning api/a.py:2"},
		{"in another function", old, texts{"api/a.py": f + renamed}, "warning api/a.py:5"},
	})
	keys := resultOf(t, contractCheck, old, texts{"api/a.py": renamed}).Observed.ContractKeys
	if len(keys) != 1 || keys[0].contractHit != (contractHit{"get-default-empty", "f", "a.get(1, [])"}) {
		t.Errorf("got %+v", keys)
	}
}

func TestClones(t *testing.T) {
	f := "def f(a):\n    for b in a:\n" + strings.Repeat("        a.send(b, 1)\n", 6)
	g := strings.NewReplacer("def f", "def g", "b", "item", "1", "2").Replace(f)
	old := texts{"a.py": "import os\n" + f}
	runPairCases(t, cloneCheck, []pairCase{
		{"a copy, reported at its outermost block", old, texts{"b.py": g}, "advisory b.py:1"},
		{"a copy above the original", old, texts{"a.py": g + f}, "advisory a.py:1"},
		{"only the loop", old, texts{"b.py": g + "    return a\n"}, "advisory b.py:2"},
		{"a move", texts{"a.py": f, "c.py": f}, texts{"a.py": "pass\n", "b.py": g}, ""},
		{"into a test", old, texts{"test_b.py": g}, ""},
		{"out of a test", texts{"tests/a.py": f}, texts{"b.py": g}, ""},
		{"other names in other places", old, texts{"b.py": strings.Replace(g, "a.send(item", "item.send(a", 1)}, ""},
	})
	result := resultOf(t, cloneCheck, old, texts{"b.py": g})
	if want := `"sites":[{"path":"a.py","line":2,"end_line":9},{"path":"b.py","line":1,"end_line":8}],"sites_total":2`; !strings.Contains(string(result.Findings[0].Detail), want) {
		t.Errorf("got %s, want %s", result.Findings[0].Detail, want)
	}
	if len(result.Observed.CloneInstances) != 2 {
		t.Errorf("got %+v", result.Observed)
	}
}
