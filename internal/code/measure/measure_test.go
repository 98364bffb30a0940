package measure_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/measure"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// measured takes the whole file for one function, and each Python function for another.
func measured(t testing.TB, path, source string) *facts.File {
	t.Helper()
	tree, err := syntax.Parse(syntax.LanguageOf(path), []byte(source))
	if err != nil || tree.Root().HasError() {
		t.Fatalf("%s does not parse (%v):\n%s", path, err, source)
	}
	units := []measure.Unit{{Node: tree.Root(), Body: tree.Root()}}
	for n := range tree.Root().Preorder() {
		if n.Kind() == "function_definition" {
			units = append(units, measure.Unit{Symbol: int32(len(units)), Node: n, Body: n.Child("body")})
		}
	}
	file := &facts.File{Symbols: make([]facts.Symbol, len(units))}
	measure.Fill(file, tree, units)
	return file
}

func TestDecisionsAreCounted(t *testing.T) {
	const c = "if (a) { g(); } else if (b && c || d) { g(); } else { g(); } for (;;) {} while (a) {} do {} while (a); switch (a) { case 1: case 2: break; default: break; } x = a ? 1 : 2;"
	for _, test := range []struct {
		path, source string
		decisions    int32
	}{
		{"a.py", "if a and b or c: pass\nelif d: pass\nelse: pass\nfor x in y: pass\nwhile a: pass\nassert a\nwith a: pass\n", 7},
		{"a.py", "try: pass\nexcept E: pass\nx = [x for x in y for z in x if a if b], f'{a if b else c}'\nmatch a:\n  case 1 if b: pass\n  case _: pass\n", 6},
		{"a.go", "package a\nfunc f() { if a && b {}; for {}; switch {case a: ; default: }; switch a.(type) {case int: }; select {case <-c: ; default: } }\n", 6},
		{"a.js", c + "try {} catch {} for (x of y) {} x = a?.b ?? c; x ||= 1;", 13},
		{"a.ts", c, 10},
		{"a.tsx", c + "x = <b>{a && b}</b>;", 11},
		{"a.c", "void f() {" + c + "\n#if A\n#endif\n}", 10},
		{"a.cpp", "void f(int &&r) {" + c + "try {} catch (...) {} for (auto x : y) {} x = a and b; }", 13},
		{"A.java", "class A { void f() {" + c + "assert a; for (int x : y) {} try {} catch (E e) {} switch (a) { case 1, 2 -> g(); default -> g(); } } }", 14},
		{"a.cs", "class A { void F() {" + c + "foreach (var x in y) {} try {} catch {} x = a ?? b; x = a switch { 1 => 2, _ => 3 }; } }", 14},
		{"a.php", "<?php if ($a) {} elseif ($b and $c) {} foreach ($a as $b) {} switch ($a) { case 1: break; default: } $x = $a ?? match ($a) { 1 => 2, default => 3 };", 7},
		{"a.rs", "fn f() { if let Some(a) = b && c {} for x in y {} while a || b {} loop {} match a { 1 if b => g(|| 1), 2 => g()?, _ => &&c } }", 8},
		{"a.rb", "if a then g elsif b then g end\ng unless a && b or c\ncase a when 1 then g else g end\nx = (g rescue nil)\nuntil a do g end\na ||= 1\n", 8},
		{"a.lua", "if a and b then g() elseif c or d then g() end\nfor i=1,2 do g() end\nwhile a do g() end\nrepeat g() until a\n", 7},
		{"a.sh", "if a && b; then g; elif [[ a || b ]]; then g; fi\ncase a in x) g;; *) g;; esac\nuntil a; do g; done\n", 6},
		{"a.kt", "fun f() {\nif (a && b) g()\nfor (x in y) g()\nwhen (a) {\n1 -> g()\nelse -> g()\n}\nval x = a ?: b\n}\n", 5},
		{"a.swift", "func f() {\nguard a || b else { return }\nswitch a {\ncase 1: g()\ndefault: g()\n}\nlet x = a ?? b\n}\n", 4},
		{"a.scala", "def f() = {\nif (a && b > 1) g()\na match {\ncase 1 => g()\ncase _ => g()\n}\n}\n", 3},
	} {
		if got := measured(t, test.path, test.source).Symbols[0].Measure.Complexity - 1; got != test.decisions {
			t.Errorf("%s: %d decisions, want %d in\n%s", test.path, got, test.decisions, test.source)
		}
	}
}

func TestBodiesIgnoreCommentsAndLayoutOnly(t *testing.T) {
	body := func(source string) facts.Measure { return measured(t, "a.py", source).Symbols[1].Measure }
	plain := body("def f(a):\n    if a:\n        g(1)\n    h()\n")
	if want := (facts.Measure{Complexity: 2, SourceLines: 4, Tokens: 10, BodyKey: plain.BodyKey}); plain != want {
		t.Errorf("got %+v, want %+v", plain, want)
	}
	if same := body("x = 1\r\ndef other(b):\r\n  '''Doc.\r\n  '''\r\n  if a:  # why\r\n\r\n    g( 1 )\r\n  h()\r\n"); same != plain {
		t.Errorf("got %+v, want %+v", same, plain)
	}
	for _, other := range []string{"def f(a):\n    if a:\n        g(1)\n        h()\n", "def f(a):\n    if a:\n        g(2)\n    h()\n"} {
		if body(other).BodyKey == plain.BodyKey {
			t.Errorf("the same key for\n%s", other)
		}
	}
}

func TestBlocksAreEqualWhenTheirNamesNumberAlike(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	keys, patterns := map[string]uint64{}, map[uint64]string{}
	for range 500 {
		var names []any
		pattern, numbers := "", map[string]int{}
		for range 4 {
			name := string(rune('a' + random.IntN(4)))
			if numbers[name] == 0 {
				numbers[name] = len(numbers) + 1
			}
			names, pattern = append(names, name), pattern+fmt.Sprint(numbers[name])
		}
		before := strings.Repeat("a = c\n", random.IntN(3))
		source := before + fmt.Sprintf("while %s:\n  if %s:\n    %s()\n  %s = [", names...) + strings.Repeat(fmt.Sprint(random.IntN(9), ","), 20) + "]\nb = a\n"
		blocks := measured(t, "a.py", source).Blocks
		inner, line := blocks[len(blocks)-1], int32(strings.Count(before, "\n"))
		if inner.Line != line+1 || inner.EndLine != line+4 || inner.Tokens != 53 || inner.SourceLines != 4 {
			t.Fatalf("got %+v for\n%s", inner, source)
		}
		if key, seen := keys[pattern]; seen && key != inner.Key || !seen && patterns[inner.Key] != "" {
			t.Fatalf("pattern %s has the key of %q:\n%s", pattern, patterns[inner.Key], source)
		}
		keys[pattern], patterns[inner.Key] = inner.Key, pattern
	}
}

func TestCopiesAreFoundWithinAFamily(t *testing.T) {
	loop := "while (a) {\n" + strings.Repeat("g(a, 1);\n", 6) + "}\n"
	files := map[string]*facts.File{}
	for _, path := range []string{"a.js", "a.ts", "a.tsx"} {
		files[path] = measured(t, path, "// note\nlet "+path[2:]+";\n"+loop+strings.Repeat("h();\n", len(path)))
	}
	for other, want := range map[string]int{"a.js": 0, "a.tsx": 16} {
		repeated, total := measure.CloneShare([]*facts.File{files["a.ts"], files[other]})
		if repeated != want || total != 22+len(other) {
			t.Errorf("with %s: %d of %d lines, want %d", other, repeated, total, want)
		}
	}
}
