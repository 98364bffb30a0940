package extract

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/patchwinnow/winnow/internal/code/config"
)

func TestWithAddsFilesAndWarns(t *testing.T) {
	table, warnings := BuiltIn().With(map[string]config.Language{
		"cobol":  {Files: []string{".cob"}},
		"json":   {Queries: []string{"(pair) @name"}},
		"python": {Files: []string{".bzl", "BUILD", ".rb", ".py.in", "*.x"}, Queries: []string{"(nope) @name", "(call) @name", "(call) @name @definition.thing"}},
		"ruby":   {Files: []string{".bzl"}},
	})
	for _, file := range []string{"a/defs.bzl", "a/BUILD", "a.rb", "a.py.in", "a.b.py"} {
		if lang := table.Of(file); lang != table.Named("python") {
			t.Errorf("%s is read as %v", file, lang)
		}
	}
	if BuiltIn().Of("a.bzl") != nil || table.Named("python").Key() != BuiltIn().Named("python").Key() {
		t.Error("the built-in table or a key changed")
	}
	want := []string{"cobol: no such language", "only languages of code", "unknown node type at line 1, column 2", "must capture", "@definition.thing", `"*.x" is neither`, "given to python"}
	if len(warnings) != len(want) {
		t.Fatalf("warnings: %q", warnings)
	}
	for i, warning := range warnings {
		if !strings.Contains(warning, want[i]) {
			t.Errorf("%q lacks %q", warning, want[i])
		}
	}
}

func TestQueriesAddSymbolsInOrder(t *testing.T) {
	table, warnings := BuiltIn().With(map[string]config.Language{"ruby": {Queries: []string{
		`(call method: (identifier) @m (#any-of? @m "task" "namespace") arguments: (argument_list . (simple_symbol) @name)) @definition.function`,
		`(method name: (_) @name) @definition.method`,
	}}})
	lang := table.Named("ruby")
	if len(warnings) > 0 || lang.Key() == BuiltIn().Named("ruby").Key() {
		t.Fatalf("key %q, warnings %q", lang.Key(), warnings)
	}
	source := []byte("namespace :db do\n  task :seed\nend\nclass A\n  task :inner\n  def run = self.run\nend\n")
	file, err := lang.Read(source)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"db", "db.seed", "A", "A.inner", "A.run"}, qualifiedNames(file)); diff != "" {
		t.Fatal(diff)
	}
	if ref := file.Refs[len(file.Refs)-1]; file.Symbols[4].Parent != 2 || ref.Within != 4 || ref.From.Index != 4 {
		t.Errorf("A.run is in %d, and its call is %+v", file.Symbols[4].Parent, ref)
	}
}
