package syntax

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A pair is two versions of a file that mean the same, or differ.
type pair struct{ Name, Meaning, Path, A, B string }

func readPairs(t testing.TB) []pair {
	t.Helper()
	files, err := filepath.Glob("../../../fixtures/cases/equivalence*.jsonl")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	var pairs []pair
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			var p pair
			if err := json.Unmarshal([]byte(line), &p); err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			pairs = append(pairs, p)
		}
	}
	return pairs
}

func TestEquivalence(t *testing.T) {
	for _, p := range readPairs(t) {
		t.Run(p.Name, func(t *testing.T) {
			a, b := Normalize(p.Path, []byte(p.A)), Normalize(p.Path, []byte(p.B))
			if same := a.Digest == b.Digest; same != (p.Meaning == "same") {
				t.Errorf("should %s:\n%q (exact: %t)\n%q (exact: %t)", p.Meaning, p.A, a.Exact, p.B, b.Exact)
			}
		})
	}
}

func TestTokens(t *testing.T) {
	for _, c := range []struct {
		path, src string
		exact     bool
		want      []Token
	}{
		{"a.py", "# c\ndef f():\n    a = ('b')\n", false, []Token{
			{"def", 2, false}, {"f", 2, false}, {"(", 2, false}, {")", 2, false}, {":", 2, false},
			{"a", 3, true}, {"=", 3, false}, {`"b"`, 3, false},
		}},
		{"a.go", "package a\n\nfunc f(b T) {}\n", false, []Token{
			{"package", 1, false}, {"a", 1, false}, {"func", 3, false}, {"f", 3, false}, {"(", 3, false},
			{"b", 3, true}, {"T", 3, false}, {")", 3, false}, {"{", 3, false}, {"}", 3, false},
		}},
		{"a.py", "é_1 (\r\nb", true, []Token{{"é_1", 1, false}, {"(", 1, false}, {"b", 2, false}}},
		{"a.png", "a\x00", true, nil},
	} {
		if got := Normalize(c.path, []byte(c.src)); got.Exact != c.exact || !slices.Equal(got.Tokens, c.want) {
			t.Errorf("%q: got exact %t and %v", c.src, got.Exact, got.Tokens)
		}
	}
}

// A misspelt kind would switch its rule off unnoticed.
func TestRulesNameRealKinds(t *testing.T) {
	known := map[*rules][]string{}
	for _, lang := range languages {
		if r, ok := lang.form.(*rules); ok {
			known[r] = append(known[r], lang.grammar().kinds...)
		}
	}
	for _, lang := range languages {
		if r, ok := lang.form.(*rules); ok {
			for _, kinds := range r.kinds {
				for kind := range strings.FieldsSeq(kinds) {
					if !slices.Contains(known[r], kind) {
						t.Errorf("%s has no kind %q", lang.Name, kind)
					}
				}
			}
		}
	}
}

// Outside comments, no letter or digit of any case can change unnoticed, unless it renames a local.
func TestEveryWordCounts(t *testing.T) {
	for _, p := range readPairs(t) {
		before := Normalize(p.Path, []byte(p.B))
		tree, err := Parse(LanguageOf(p.Path), []byte(p.B))
		if err != nil || strings.Contains(p.Name, "docstring") || slices.ContainsFunc(before.Tokens, func(t Token) bool { return t.Local }) {
			continue
		}
		code := []byte(p.B)
		for n := range tree.Root().Preorder() {
			if kind := n.Kind(); strings.Contains(kind, "comment") || kind == "marginalia" || kind == "emmy_documentation" {
				clear(code[n.Start():n.End()])
			}
		}
		for i, c := range code {
			if changed := p.B[:i] + "7" + p.B[i+1:]; isWordByte(c) && c != '7' && Normalize(p.Path, []byte(changed)).Digest == before.Digest {
				t.Errorf("%q and %q share a digest", p.B, changed)
			}
		}
	}
}

// mutate deletes a byte or inserts some layout.
func mutate(random *rand.Rand, src string) string {
	insertions := []string{" ", "\n", "\n    ", "\t", ",", ";", "\\\n", "#\n"}
	i := random.IntN(len(src))
	if random.IntN(2) == 0 {
		return src[:i] + src[i+1:]
	}
	return src[:i] + insertions[random.IntN(len(insertions))] + src[i:]
}

func TestLuaFilesDoNotSpoilEachOther(t *testing.T) {
	var parses sync.WaitGroup
	for _, line := range []string{"a = 'x'\n", "a = [==[x]==]\n", "a = \"x\"\n"} {
		src := []byte(strings.Repeat(line, 200))
		want := Normalize("a.lua", src).Digest
		parses.Go(func() {
			for range 30 {
				if Normalize("a.lua", []byte(`a = "never closed`)); Normalize("a.lua", src).Digest != want {
					t.Errorf("%q has another digest", line)
					return
				}
			}
		})
	}
	parses.Wait()
}

func FuzzNormalize(f *testing.F) {
	for _, p := range readPairs(f) {
		f.Add(p.Path, []byte(p.A))
	}
	f.Fuzz(func(t *testing.T, path string, src []byte) {
		normal := Normalize(path, src)
		if Normalize(path, src).Digest != normal.Digest {
			t.Error("the digest is not stable")
		}
		lines := strings.Count(string(src), "\n") + 1
		for _, token := range normal.Tokens {
			if token.Line < 1 || int(token.Line) > lines {
				t.Errorf("%v is outside the file", token)
			}
		}
		found, _ := Errors(path, src)
		for _, at := range found {
			if at.Line < 1 || at.Line > lines || at.Column < 1 {
				t.Errorf("error at %v is outside the file", at)
			}
		}
	})
}
