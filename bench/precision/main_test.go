package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func TestARealIndexJudgesEachUse(t *testing.T) {
	clone := testkit.Repo(t, map[string]string{
		"tsconfig.json": `{"compilerOptions": {"lib": ["es5"]}}`,
		"a.ts": `export class A { run() {} }
export class B { run() {} }
function same<T>(value: T) { return value }
"é😀"; new A().run();
same(new B()).run();
`,
	})
	var out strings.Builder
	if err := run(t.Context(), options{clone: clone, scip: testkit.IndexTypeScript(t, clone), verbose: true}, &out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"precision 100.00% (4 of 4), recall 80.00% (4 of 5)", "missed: member of a call's result\ta.ts:5\trun is run [a.ts:2]"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
}

func TestDifferences(t *testing.T) {
	var answer refs
	err := json.Unmarshal([]byte(`{"groups": [
		{"path": "a", "tier": "compiler", "sites": [{"line": 1}, {"line": 3}, {"line": 4, "via": "base"}]},
		{"path": "a", "tier": "unique", "sites": [{"line": 2}, {"line": 5}]},
		{"path": "uncovered", "tier": "imported", "sites": [{"line": 1}]}]}`), &answer)
	if err != nil {
		t.Fatal(err)
	}
	o := &oracle{files: map[string]bool{"a": true}}
	bound, guessed := o.differences(map[place]bool{{"a", 1}: true, {"a", 2}: true}, answer)
	if !slices.Equal(bound, []string{"adds a:3 (compiler)", "lacks a:2"}) || !slices.Equal(guessed, []string{"guesses a:5"}) {
		t.Errorf("bound %q, guessed %q", bound, guessed)
	}
}
