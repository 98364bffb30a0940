package navigate_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/navigate"
)

// afterReceipt is the text of an answer without its first line.
func afterReceipt(answer interface{ Text() string }) string {
	_, text, _ := strings.Cut(answer.Text(), "\n")
	return text
}

const polyglot = `
-- go.mod --
module example.com/m
-- store.go --
package m

type Store interface{ Load() int }
type disk struct{}
type other struct{}

func (disk) Load() int       { return 1 }
func (other) Load(n int) int { return n }
func use(s Store) int {
	s.Load()
	return s.Load()
}
-- shop/__init__.py --
from .base import Base
-- shop/base.py --
class Base:
    def __init__(self): pass
    def price(self): pass
    def total(self): return self.price()
class Sale(Base):
    def price(self): return super().price()
class Plain(Base):
    def show(self): return self.price()
def make(): return Base()
-- conftest.py --
import pytest
@pytest.fixture
def basket(): pass
-- calls.ts --
export interface Reply { code: number }
export interface Send {
  <T>(body: T): Reply
  // another form
  <T>(body: T, more: T): Reply
}
export const ok: Reply = { code: 200 }
-- index.ts --
export type * from './calls'
-- user.ts --
import type { Reply } from './index'
export let last: Reply
-- sum.h --
int sum(int a);
-- sum.c --
#include "sum.h"
int sum(int a) { return a; }
-- twice.c --
#include "sum.h"
int twice(int a) { return sum(a); }
`

func TestRefsListsEveryWayToASymbolOrSaysSo(t *testing.T) {
	repo, _ := open(t, polyglot)
	for target, want := range map[string]string{
		"disk.Load":     "2 references in 1 file\nstore.go  (same-file, 2)\n  use calls @10 @11 through Store.Load\n",
		"other.Load":    "0 references in 0 files\n",
		"Store.Load":    "2 references in 1 file\nstore.go  (same-file, 2)\n  use calls @10 @11\noverridden or implemented by: go:store.go::disk.Load\n",
		"Sale.price":    "1 reference in 1 file\nshop/base.py  (same-file, 1)\n  Base.total calls @4 through Base.price\n",
		"Base.__init__": "1 reference in 1 file\nshop/base.py  (same-file, 1)\n  make calls @9 through Base\n",
		"Reply.code":    "// note: keys of object literals whose type is not known, and JSX attributes, are not listed\n1 reference in 1 file\ncalls.ts  (same-file, 1)\n  ok uses @7\n",
		"basket":        "// note: tests that take this fixture (see importers) are not listed\n0 references in 0 files\n",
		"sum":           "1 reference in 1 file\ntwice.c  (resolved-via-import, 1)\n  twice calls @2\n",
		"sum.c::sum":    "1 reference in 1 file\ntwice.c  (resolved-via-import, 1)\n  twice calls @2\n",
		"Reply": "5 references in 2 files\ncalls.ts  (same-file, 3)\n  Send uses @3 @5\n  ok uses @7\n" +
			"user.ts  (resolved-via-import, 2)\n  (module level) imports @1\n  last uses @2\n",
	} {
		if got := afterReceipt(must(repo.Refs(t.Context(), navigate.RefsRequest{Target: target}))(t)); got != want {
			t.Errorf("refs %s:\n%swant:\n%s", target, got, want)
		}
	}
	if got := must(repo.Explain(t.Context(), navigate.ExplainRequest{Target: "disk.Load"}))(t).Text(); !strings.Contains(got, "[go:store.go::use] @10 through Store.Load") {
		t.Errorf("explain lacks the call through the interface:\n%s", got)
	}
}

func TestTargetsAsPeopleWriteThem(t *testing.T) {
	repo, _ := open(t, polyglot)
	for target, want := range map[string]string{"shop.Base": "py:shop/base.py::Base", "shop.Base.total": "py:shop/base.py::Base.total", "sum": "c:sum.c::sum"} {
		got := must(repo.Expand(t.Context(), navigate.ExpandRequest{Targets: []string{target}}))(t)
		if len(got.Symbols) != 1 || got.Symbols[0].StableID != want {
			t.Errorf("%s gives %+v, want %s", target, got, want)
		}
	}
}

func TestSymbolsInCallbacksAreLocal(t *testing.T) {
	repo, _ := open(t, `
-- app.js --
export function handler() {}
on('a', () => {
  function handler() {}
  const step = () => {}
})
on('b', () => {
  const step = () => {}
  function spare() {}
})
-- other.js --
spare()
`)
	ctx := t.Context()
	if got := must(repo.Map(ctx, navigate.MapRequest{}))(t); got.SymbolsAvailable != 1 {
		t.Errorf("the map has locals:\n%s", got.Text())
	}
	if got := must(repo.Refs(ctx, navigate.RefsRequest{Target: "handler"}))(t).Definitions; !slices.Equal(got, []string{"js:app.js::handler"}) {
		t.Errorf("handler means %q", got)
	}
	if got := must(repo.Refs(ctx, navigate.RefsRequest{Target: "spare"}))(t); got.Total != 0 {
		t.Errorf("another file is guessed to call a local:\n%s", got.Text())
	}
	if _, err := repo.Slice(ctx, navigate.SliceRequest{Symbol: "step"}); !errors.Is(err, navigate.ErrNotFound) {
		t.Errorf("one of two unrelated locals was chosen: %v", err)
	}
	if got := must(repo.DeadCode(ctx, navigate.DeadCodeRequest{}))(t); got.Judged != 1 {
		t.Errorf("locals are judged:\n%s", got.Text())
	}
	if got := must(repo.Health(ctx, navigate.HealthRequest{}))(t); got.Orphans.Total != 1 {
		t.Errorf("locals are orphans:\n%s", got.Text())
	}
}

func TestUnusedExportsAreNotUsedInAnyWay(t *testing.T) {
	repo, _ := open(t, `
-- pyproject.toml --
-- shop/__init__.py --
-- shop/base.py --
class Base:
    def price(self): pass
    def total(self): return self.price()
    def label(self): pass
class Sale(Base):
    def price(self): pass
    def label(self): pass
def show(item): return item.label(), Sale()
-- lib/pom.xml --
-- lib/Api.java --
public class Api { public void call() {} }
-- tool/pom.xml --
-- tool/Main.java --
public class Main { public static void main(String[] a) {} public void spare() {} }
-- point.h --
static inline int origin(void) { return 0; }
-- examples/demo.c --
int main(void) { return 0; }
`)
	got := must(repo.DeadCode(t.Context(), navigate.DeadCodeRequest{}))(t)
	var exports []string
	for _, card := range got.UnusedExports {
		exports = append(exports, card.Qualified)
	}
	if len(got.Symbols) != 1 || got.Symbols[0].Qualified != "Main.spare" || !slices.Equal(exports, []string{"Api", "Api.call", "origin", "Base.total", "show"}) {
		t.Error(got.Text())
	}
}

func TestTypeScriptTypes(t *testing.T) {
	repo, _ := open(t, `
-- a.ts --
export type * from './b'
export type Result<T> = T extends () => Promise<infer R> ? R : never
export type Field<T> = T extends { [K in 'a']: infer R } ? R : never
export interface R {}
-- b.ts --
import './a'
`)
	if got := must(repo.Refs(t.Context(), navigate.RefsRequest{Target: "R"}))(t); got.Total != 0 || got.Coverage.Status != "complete" {
		t.Errorf("an inferred type is taken for its namesake:\n%s", got.Text())
	}
	if got := must(repo.Cycles(t.Context(), navigate.CyclesRequest{}))(t); got.Total != 1 || got.Cycles[0].AtStart {
		t.Errorf("export type * is not only for types:\n%s", got.Text())
	}
}

func TestAFallbackHasTheUsesOfItsImport(t *testing.T) {
	repo, _ := open(t, `
-- compat.py --
from urllib.request import bypass
if WINDOWS:
    def bypass(): pass
try:
    from socks import Manager
except ImportError:
    def Manager(): pass
try:
    from fast import load
except ImportError:
    from slow import load
def run(): bypass(); Manager(); load()
-- slow.py --
def load(): pass
-- user.py --
import compat
from compat import Manager as M
def go(): M(); compat.bypass()
`)
	const here = "compat.py  (same-file, 1)\n  run calls @12\n"
	for target, want := range map[string]string{
		"bypass":  "2 references in 2 files\n" + here + "user.py  (resolved-via-import, 1)\n  go calls @3\n",
		"Manager": "3 references in 2 files\n" + here + "user.py  (resolved-via-import, 2)\n  (module level) imports @2\n  go calls @3\n",
		"load":    "run calls @12\n",
	} {
		if got := afterReceipt(must(repo.Refs(t.Context(), navigate.RefsRequest{Target: target}))(t)); !strings.HasSuffix(got, want) {
			t.Errorf("refs %s:\n%swant:\n%s", target, got, want)
		}
	}
}

func TestAFunctionThatEscapesInAnObject(t *testing.T) {
	repo, _ := open(t, `
-- types.ts --
export type Plugin = { generate(): void }
-- plugin.ts --
export function enable() {
  function generate() {}
  load({ generate })
}
-- user.ts --
import { Plugin } from "./types"
export function finish(p: Plugin) { p.generate() }
-- common.js --
function listed() {}
module.exports = { listed }
`)
	refs := func(target string) *navigate.Refs {
		return must(repo.Refs(t.Context(), navigate.RefsRequest{Target: target}))(t)
	}
	if got := refs("generate"); len(got.Definitions) != 2 || got.Binding.Status != "ambiguous" {
		t.Errorf("a signature hides the function:\n%s", got.Text())
	}
	if got := refs("enable.generate"); got.Coverage.Status != "partial" || !strings.Contains(got.Text(), "user.ts  (name-only-ambiguous, 1)\n  finish calls @2") {
		t.Errorf("the call through the object:\n%s", got.Text())
	}
	if got := refs("listed"); got.Coverage.Status != "complete" {
		t.Errorf("an export is taken to escape:\n%s", got.Text())
	}
	if _, err := repo.Refs(t.Context(), navigate.RefsRequest{Target: "user.ts"}); err == nil || !strings.Contains(err.Error(), "importers") {
		t.Errorf("a file as the target: %v", err)
	}
}
