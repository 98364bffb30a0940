package syntax

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	sitter "github.com/smacker/go-tree-sitter"
)

func TestQueryCursorLayout(t *testing.T) {
	if first := reflect.TypeFor[sitter.QueryCursor]().Field(0); !strings.Contains(first.Type.String(), "TSQueryCursor") {
		t.Errorf("sitter.QueryCursor starts with %v, not with the C cursor", first.Type)
	}
}

func TestQueryPredicates(t *testing.T) {
	src := []byte("ab = ab\ncd = ef\n")
	for text, want := range map[string]string{
		`((identifier) @x (#eq? @x "cd"))`:                                       "cd",
		`((identifier) @x (#not-match? @x "^[ac]?[bd]"))`:                        "ef",
		`((identifier) @x (#any-of? @x "cd" "ef"))`:                              "cd ef",
		`((identifier) @x (#not-any-of? @x "cd" "ab"))`:                          "ef",
		`(assignment left: (_) @a right: (_) @b (#not-eq? @a @b))`:               "cd ef",
		"; (((\n(module (_ (_ left: (_) @x))+ (#any-eq? @x \"cd\") (#set! a b))": "ab cd",
	} {
		q, err := NewQuery(LanguageOf("a.py"), text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		matches, complete, err := q.Matches(src)
		var got []string
		for _, match := range matches {
			for _, c := range match {
				got = append(got, string(src[c.Start:c.End]))
			}
		}
		if strings.Join(got, " ") != want || !complete || err != nil {
			t.Errorf("%s gives %q, %v, %v; want %s", text, got, complete, err, want)
		}
	}
}

func TestBadQueries(t *testing.T) {
	for text, want := range map[string]string{
		"(call\n  nope: (_)) @x":       "unknown field at line 2, column 3",
		"; a\n@x":                      "syntax error at line 2",
		"(call":                        "ends too early",
		"":                             "captures nothing",
		`((call) @x (#like? @x a))`:    "unknown predicate #like?",
		`((call) @x (#match? @x "("))`: "missing closing )",
		`((call) @x (#any-of? @x))`:    "needs a capture and a value",
		"((call)* @x)*":                "repetition",
		"[(call)? (string)]+ @x":       "repetition",
		strings.Repeat("(", 9000):      "too deep",
	} {
		if _, err := NewQuery(LanguageOf("a.py"), text); !errors.Is(err, ErrBadQuery) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v; want %s", text, err, want)
		}
	}
}

func TestQuerySaysWhenItIsCutShort(t *testing.T) {
	q, err := NewQuery(LanguageOf("a.py"), "(list (_) @a (_) @b (string) @c)")
	if err != nil {
		t.Fatal(err)
	}
	if _, complete, err := q.Matches([]byte("[" + strings.Repeat("1,", 200) + "'']")); complete || err != nil {
		t.Errorf("with too many open matches, complete is %v, with error %v", complete, err)
	}
	q.timeLimit = time.Millisecond // without the limit, this runs for minutes and matches nothing
	if _, complete, err := q.Matches([]byte("[" + strings.Repeat("1,", 100_000) + "]")); complete || err != nil {
		t.Errorf("out of time, complete is %v, with error %v", complete, err)
	}
}
