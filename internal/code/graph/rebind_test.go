package graph

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

var seeds = flag.Int("seeds", 1, "series of random edits for each language")

// A dialect makes files of random lines, from so few names that they keep meeting.
type dialect struct {
	paths    []string
	headers  []string // the first is by far the likeliest
	imports  []string
	lines    []string
	settings map[string][]string
}

var dialects = map[string]dialect{
	"python": {
		paths:   []string{"a.py", "b.py", "a.pyi", "p/__init__.py", "p/a.py", "p/b.py", "p/c/__init__.py", "p/c.py", "src/c.py", "q/a.py", "tests/test_a.py", "c/data.txt"},
		headers: []string{""},
		imports: []string{
			"from <m> import <f>", "from <m> import <T>", "from <m> import <T> as <T>", "from <m> import <f> as <f>", "from <m> import <v>", "import <m>",
			"import <m> as <v>", "from . import <s>", "from .<s> import <T>, <f>", "from <m> import *", "from p import <s>", "__all__ = ['<T>', '<f>']",
		},
		lines: []string{
			"class <T>:\n    def <f>(self) -> '<T>':\n        return self.<f>().<f>()", "class <T>(<T>):\n    <v>: <T>\n    def <f>(self):\n        super().<f>()\n        self.<v>.<f>()",
			"def <f>() -> <T>:\n    return <f>().<f>()", "def <f>(x: <T>):\n    x.<f>()\n    x.<v>.<f>()\n    <v>.<f>()", "<v> = <T>()", "<v> = <f>()", "<v> = <f>",
			"<s>.<f>().<v>", "p.<s>.<T>().<f>()", "def <f>(y):\n    y.<f>()\n    <T>.<f>", "<v>.<T>.<f>()",
			"def <f>() -> list[<T>] | <T>:\n    for x in <f>():\n        x.<f>()", "class <T>:\n    def __enter__(self) -> <T>: pass", "with <f>() as x:\n    x.<f>()",
		},
	},
	"go": {
		paths:   []string{"a/a.go", "a/b.go", "a/a_test.go", "a/c_linux.go", "a/c_windows.go", "b/a.go", "b/b.go", "c/a.go", "c/c/a.go", "a.go"},
		headers: []string{"package <p>", "package main", "//go:build ignore\npackage <p>"},
		imports: []string{`import "m/<s>"`, `import "m/<s>"`, `import <s> "m/<s>"`, `import . "m/<s>"`, `import "m/c/c"`, `import "m"`},
		lines: []string{
			"type <T> struct{ <V> <T> }", "type <T> struct{ <s>.<T> }", "type <T> interface{ <F>() <T> }", "type <T> = <s>.<T>", "type <T> []<T>",
			"func (r <T>) <F>() <s>.<T> { r.<F>().<F>(); r.<V>.<F>() }", "func (r *<T>) <F>(x int) <T> { r.<f>() }", "func (r <T>) <f>() { <s>.<F>().<V>.<F>() }",
			"func <F>() <T> { <s>.<V>.<F>(); <f>() }", "func <f>(x <s>.<T>) { x.<F>(); x[0].<V>; y.<F>() }", "var <V> = <s>.<F>()", "var <V> <T>", "func broken( {",
		},
		settings: map[string][]string{"go.mod": {"module m\n", "module m\n", "module other\n"}, "c/go.mod": {"", "", "module m/c\n"}},
	},
	"typescript": {
		paths:   []string{"a.ts", "b.ts", "c.js", "c/index.ts", "c/a.ts", "c/b.js", "b.json", "a.test.ts"},
		headers: []string{""},
		imports: []string{
			"import {<f>, <T>} from './<s>'", "import {<T> as <T>, <v>} from '../<s>'", "import * as <s> from './<s>'", "import <f> from './<s>'", "import {<T>} from '@/<s>'",
			"export * from './<s>'", "export {<f> as <f>} from './<s>'", "const <v> = require('./<s>')",
		},
		lines: []string{
			"export class <T> { <f>(): <T> { return this.<f>().<f>() } }", "export class <T> extends <T> { <v>: <T>; <f>() { super.<f>(); this.<v>.<f>() } }",
			"export interface <T> { <f>(): <T> }", "export function <f>(x: <T>): <T> { x.<f>(); <f>().<v>.<f>() }", "export const <v> = new <T>()", "export const <v> = <f>()",
			"export default <f>", "module.exports = <T>", "function <f>(y) { y.<f>(); <s>.<f>().<f>(); <v>.<f>(); new <v>().<f>() }", "export type <T> = <T> | <T>[]",
			"export function <f>(back: (x: <T>) => <T>) { <f>(x => x.<f>()); <f>({<v>: 1}) }", "export class <T> { constructor(o: <T>) { new <T>({<v>: 1}) } }",
		},
		settings: map[string][]string{"tsconfig.json": {"", `{"compilerOptions": {"paths": {"@/*": ["./c/*"]}}}`, `{"compilerOptions": {"paths": {"@/*": ["./*"]}}}`}},
	},
	"java": {
		paths:   []string{"a/A.java", "a/B.java", "b/B.java", "b/C.java", "c/C.java"},
		headers: []string{"package <p>;"},
		imports: []string{"import <s>.<T>;", "import <s>.*;"},
		lines: []string{
			"public class <T> { <T> <v>; public <T> <f>() { return <v>.<f>().<f>(1); } }", "class <T> extends <T> { <T> <f>(int n) { super.<f>(); unknown().<f>(); } }",
		},
	},
	"rust": {
		paths:   []string{"src/lib.rs", "src/a.rs", "src/b.rs", "src/a/c.rs", "src/c/mod.rs"},
		headers: []string{""},
		imports: []string{"pub mod <s>;", "pub use crate::<s>::<T>;", "use super::*;", "pub use <s>::<f>;"},
		lines: []string{
			"pub struct <T> { <v>: <T> }", "pub trait <T> { fn <f>(&self); }", "impl <T> for <T> { fn <f>(&self) { self.<v>.<f>() } }",
			"impl <T> { pub fn <f>(&self) -> <T> { <f>().<f>() } }", "pub fn <f>() -> <T> { crate::<s>::<f>().<f>() }",
		},
		settings: map[string][]string{"Cargo.toml": {"[package]\nname = \"m\"\n", ""}},
	},
}

var (
	slot  = regexp.MustCompile(`<\w>`)
	names = map[string][]string{
		"<T>": {"A", "B", "C", "D"}, "<f>": {"f", "g", "h", "i"}, "<F>": {"F", "G", "H"}, "<v>": {"v", "w"}, "<V>": {"V", "W"},
		"<s>": {"a", "b", "c"}, "<m>": {"a", "b", "c", "p", "p.a", "p.b", "p.c", "q.a"},
	}
)

type project struct {
	dialect
	*rand.Rand
	files map[string][]string // a header, three imports and other lines
}

func draw(random *rand.Rand, texts []string) string { return texts[random.IntN(len(texts))] }

func (p *project) line(name string, at int) string {
	text := draw(p.Rand, p.lines)
	if at == 0 {
		text = p.headers[max(0, p.IntN(8*len(p.headers))-7*len(p.headers))]
	} else if at <= 3 {
		text = draw(p.Rand, p.imports)
	}
	text = strings.ReplaceAll(text, "<p>", strings.Trim(path.Base(path.Dir("m/"+name)), "."))
	return slot.ReplaceAllStringFunc(text, func(s string) string { return draw(p.Rand, names[s]) })
}

func (p *project) write(name string) {
	p.files[name] = nil
	for at := range 8 {
		p.files[name] = append(p.files[name], p.line(name, at))
	}
}

func (p *project) edit() {
	name, other := draw(p.Rand, p.paths), draw(p.Rand, p.paths)
	lines := slices.Clone(p.files[name])
	switch kind := p.IntN(16); {
	case lines == nil:
		p.write(name)
	case kind == 0:
		delete(p.files, name)
	case kind == 1:
		delete(p.files, name)
		p.files[other] = lines
	case kind == 2:
		p.configure()
	case kind < 6:
		at := 4 + p.IntN(len(lines)-3)
		p.files[name] = slices.Insert(lines, at, p.line(name, at))
	case kind < 8 && len(lines) > 5:
		at := 4 + p.IntN(len(lines)-4)
		p.files[name] = slices.Delete(lines, at, at+1)
	default:
		at := p.IntN(len(lines))
		lines[at] = p.line(name, at)
		p.files[name] = lines
	}
}

func (p *project) configure() {
	for _, name := range slices.Sorted(maps.Keys(p.settings)) {
		if p.files[name] = []string{draw(p.Rand, p.settings[name])}; p.files[name][0] == "" {
			delete(p.files, name)
		}
	}
}

func (p *project) save(t *testing.T, dir string) {
	t.Helper()
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
	}
	texts := map[string]string{}
	for name, lines := range p.files {
		texts[name] = strings.Join(lines, "\n") + "\n"
	}
	testkit.WriteFiles(t, dir, texts)
}

func edgesOf(t *testing.T, dir string, options index.Options) *Edges {
	t.Helper()
	x, err := index.Open(dir, options)
	if err != nil {
		t.Fatal(err)
	}
	defer x.Close()
	snapshot, err := x.Scan(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	e, err := New(snapshot).Edges(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// everything lists all that questions can learn from the edges.
func everything(e *Edges) (lines []string) {
	name := func(nodes ...int32) (names []string) {
		for _, node := range nodes {
			names = append(names, fmt.Sprint(e.Nodes[node].File.Path, "#", e.Nodes[node].Index, " ", e.outline(node).Qualified))
		}
		return names
	}
	for place, r := range e.records {
		for i, o := range r.outlines {
			lines = append(lines, fmt.Sprint(name(e.first[place]+int32(i)), o.marks, o.twins, "owners", name(r.run(o.owners)...), "ancestors", name(r.run(o.ancestors)...),
				"embeds", name(r.run(o.embeds)...), "stands for", name(r.run(o.standsFor)...)))
		}
		for _, u := range r.uses {
			lines = append(lines, fmt.Sprint(name(u.from), "uses", name(u.to), u.count, u.manner, min(u.receiver, 1), name(r.run(u.receiver)...)))
		}
		for _, u := range r.unbound {
			lines = append(lines, fmt.Sprint(name(u.from), "guesses ", u.name, name(u.guesses.nodes...), u.count, u.manner, name(r.run(u.receiver)...)))
		}
		for top, l := range r.loaded() {
			lines = append(lines, fmt.Sprint(r.path, " loads ", name(top), l.typeOnly))
		}
	}
	return lines
}

func TestStoredBindingsEqualFreshOnesAfterAnyEdits(t *testing.T) {
	for language, d := range dialects {
		t.Run(language, func(t *testing.T) {
			kept := 0
			for seed := range *seeds {
				p := &project{d, rand.New(rand.NewPCG(uint64(seed), 0)), map[string][]string{}}
				p.configure()
				for _, name := range d.paths {
					p.write(name)
				}
				dir, cache, branch := t.TempDir(), t.TempDir(), maps.Clone(p.files)
				for step := range 60 {
					before := maps.Clone(p.files)
					if p.IntN(12) == 0 {
						p.files, branch = branch, p.files
					} else {
						p.edit()
					}
					p.save(t, dir)
					stored := edgesOf(t, dir, index.Options{CacheDir: cache})
					got, want := everything(stored), everything(edgesOf(t, dir, index.Options{NoCache: true}))
					if kept += len(stored.records) - stored.Rebound; !slices.Equal(got, want) {
						t.Fatalf("seed %d, step %d:\nonly stored: %q\nonly fresh: %q\nbefore: %q\nafter: %q", seed, step, lacking(got, want), lacking(want, got), before, p.files)
					}
				}
			}
			if kept == 0 {
				t.Error("no stored binding was ever used")
			}
		})
	}
}

func lacking(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func TestEditsThatActFromAfar(t *testing.T) {
	chain := "class A:\n  def run(self): pass\nclass B:\n  def run(self): pass\nv0 = %s()\n"
	for i := range 9 {
		chain += fmt.Sprintf("v%d = v%d\n", i+1, i)
	}
	dir, cache := t.TempDir(), t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{
		"chain.py": fmt.Sprintf(chain, "A"), "user.py": "from chain import v9\nv9.run()\n", "go.mod": "module m\n",
		"p/use.go": "package p\ntype In struct{}\nfunc (In) Close() {}\ntype Out struct{ In }\nfunc f(o Out) { o.Close() }\n", "p/broken.go": "package p\n)) Close {{\n",
	})
	edgesOf(t, dir, index.Options{CacheDir: cache})
	testkit.WriteFiles(t, dir, map[string]string{"chain.py": fmt.Sprintf(chain, "B")})
	if err := os.Remove(filepath.Join(dir, "p/broken.go")); err != nil {
		t.Fatal(err)
	}
	got, want := everything(edgesOf(t, dir, index.Options{CacheDir: cache})), everything(edgesOf(t, dir, index.Options{NoCache: true}))
	if !slices.Equal(got, want) {
		t.Errorf("only stored: %q\nonly fresh: %q", lacking(got, want), lacking(want, got))
	}
}

func TestAnEditRebindsOnlyWhatItCanChange(t *testing.T) {
	dir, cache := t.TempDir(), t.TempDir()
	for _, step := range []struct {
		why   string
		files map[string]string
		want  int
	}{
		{"the first time", map[string]string{
			"core.py": "def make(): return 1\n", "relay.py": "from core import make as build\n", "app.py": "from relay import build\nbuild().run()\n",
			"other.py": "import core\ndef idle(): pass\n", "go.mod": "module m\n", "a/a.go": "package a\nfunc f() {}\n", "b/b.go": "package b\nfunc g() { f() }\n",
		}, 6},
		{"nothing changed", nil, 0},
		{"prose", map[string]string{"README.md": "# x\n"}, 0},
		{"a body, which also moves", map[string]string{"core.py": "\n\ndef make(): return 2\n"}, 1},
		{"a new name that nothing spells", map[string]string{"core.py": "def first(): pass\ndef make(): return 2\n"}, 1},
		{"a result's type, through an alias", map[string]string{"core.py": "class Job:\n  def run(self): pass\ndef make() -> Job: pass\n"}, 3},
		{"a new file that nothing imports", map[string]string{"test_new.py": "import core\n"}, 1},
		{"a name that another package cannot see", map[string]string{"a/a.go": "package a\nfunc f(int) {}\n"}, 1},
	} {
		testkit.WriteFiles(t, dir, step.files)
		if got := edgesOf(t, dir, index.Options{CacheDir: cache}).Rebound; got != step.want {
			t.Errorf("%s: %d files were bound, want %d", step.why, got, step.want)
		}
	}
}
