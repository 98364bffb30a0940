package navigate_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/navigate"
)

var updateLanguages = flag.Bool("update-languages", false, "rewrite the table in docs/reading.md")

func TestLanguagesPageIsTrue(t *testing.T) {
	repo, _ := open(t, "-- a.txt --\n")
	var table strings.Builder
	table.WriteString("| References are bound | Languages |\n|---|---|\n")
	names := map[string][]string{}
	for _, l := range must(repo.Languages(t.Context(), ""))(t).Languages {
		names[l.References] = append(names[l.References], l.Name)
	}
	fmt.Fprintf(&table, "| By scopes and imports | %s |\n| Within a file and through imports; otherwise guessed | %s |\n| Not at all | %s |\n",
		strings.Join(names["scopes"], ", "), strings.Join(names["names"], ", "), strings.Join(names["none"], ", "))
	const name = "../docs/reading.md"
	page := string(must(os.ReadFile(name))(t))
	before, rest, _ := strings.Cut(page, "| References are bound |")
	_, after, _ := strings.Cut(rest, "\n\n")
	if want := before + table.String() + "\n" + after; *updateLanguages {
		if err := os.WriteFile(name, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if page != want {
		t.Error("docs/reading.md is out of date: go test ./navigate -run LanguagesPage -update-languages")
	}
}

func TestBudgetsHoldAndCount(t *testing.T) {
	var source strings.Builder
	for i := range 60 {
		fmt.Fprintf(&source, "import m%d\nclass C%[1]d:\n    \"\"\"Doc.\"\"\"\n    def run(self):\n        self.field = 1\n", i)
	}
	repo, _ := open(t, "-- a.py --\n"+source.String()+"def long():\n"+strings.Repeat("    print(\"<>\")\n", 900))
	for _, budget := range []int{300, 1000, 2500} {
		outline := must(repo.Outline(t.Context(), navigate.OutlineRequest{Path: "a.py", MaxTokens: budget}))(t)
		docs := must(repo.Docstrings(t.Context(), navigate.DocstringsRequest{Path: "a.py", MaxTokens: budget}))(t)
		imports := must(repo.Imports(t.Context(), navigate.ImportsRequest{Path: "a.py", MaxTokens: budget}))(t)
		captures := must(repo.Query(t.Context(), navigate.QueryRequest{Path: "a.py", Query: "(call) @c", MaxTokens: budget}))(t)
		long := must(repo.Symbol(t.Context(), navigate.SymbolRequest{Name: "long", MaxTokens: budget}))(t)
		runs := must(repo.Symbol(t.Context(), navigate.SymbolRequest{Name: "run", MaxTokens: budget}))(t)
		nodes := len(outline.Symbols)
		for _, class := range outline.Symbols {
			nodes += len(class.Children)
		}
		for _, c := range []struct {
			result         any
			counted, total int
		}{
			{outline, nodes + outline.Omitted, 121},
			{docs, len(docs.Docs) + docs.Omitted, 121},
			{imports, len(imports.Imports) + imports.Omitted, 60},
			{captures, len(captures.Matches) + captures.Omitted, 900},
			{long, strings.Count(long.Symbol.Source, "\n") + long.Symbol.OmittedLines, 901},
			{runs, len(runs.Candidates) + runs.Omitted, 60},
		} {
			if size := len(must(json.Marshal(c.result))(t)); size > 4*budget || c.counted != c.total {
				t.Errorf("%T with a budget of %d has %d characters, and accounts for %d of %d", c.result, budget, size, c.counted, c.total)
			}
		}
		if !outline.Truncated || !long.Truncated || docs.Docs[1].Docstring == nil || len(outline.Symbols) < 61 && nodes > len(outline.Symbols) {
			t.Errorf("a budget of %d drops the wrong things, or does not say so", budget)
		}
	}
}

func TestErrorsOfFileQuestionsHaveKinds(t *testing.T) {
	repo, _ := open(t, "-- a.py --\n-- a.json --\n{}\n-- a.txt --\n")
	for path, want := range map[string]error{
		"a.py": navigate.ErrBadQuery, "a.json": navigate.ErrNoGrammar, "a.txt": navigate.ErrNoLanguage, "b.py": navigate.ErrNotFound,
	} {
		if _, err := repo.Query(t.Context(), navigate.QueryRequest{Path: path, Query: "(nope) @x"}); !errors.Is(err, want) {
			t.Errorf("%s: %v, want %v", path, err, want)
		}
	}
}
