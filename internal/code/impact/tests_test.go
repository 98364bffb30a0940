package impact

import (
	"fmt"
	"testing"
)

const project = `
-- app/__init__.py --
VERSION = 1
-- app/money.py --
def rounded(x):
    return round(x)
def connect():
    return "db"
def reset():
    return None
class Base:
    def size(self):
        return 1
class Coin(Base):
    def __eq__(self, other):
        return True
def rates():
    return open("data/rates.csv")
-- app/bill.py --
from app.money import rounded
def total():
    return rounded(1.5)
-- app/tool.py --
def run():
    return 1
-- data/rates.csv --
a,b
-- setup.cfg --
[x]
-- README.md --
Hello
-- t/db/conftest.py --
import pytest
from app.money import connect, reset
@pytest.fixture(name="db")
def make_db():
    return connect()
@pytest.fixture(autouse=True)
def clean():
    reset()
-- t/db/test_param.py --
def test_it(db): pass
-- t/db/test_string.py --
import pytest
@pytest.mark.usefixtures("db")
def test_it(): pass
-- t/db/test_other.py --
def test_it(): pass
-- t/test_outside.py --
def test_it(db): pass
-- t/test_bill.py --
from app.bill import total
def test_total(): total()
def test_first():
    from app import bill
    bill.vat()
-- t/test_direct.py --
import app.money
def test_it(): app.money.rounded(1)
def test_rates(): app.money.rates()
-- t/test_coin.py --
from app.money import Coin
def test_it(): assert Coin() == Coin()
-- t/test_money.py --
def test_nothing(): pass
-- g/a.go --
package g
func A() int { return 1 }
-- g/b_test.go --
package g
-- g/testdata/x_test.go --
package x
-- h/h.go --
package h
import "example.com/m/g"
func H() int { return g.A() }
-- h/h_test.go --
package h
import "testing"
func TestH(t *testing.T) { H() }
-- go.mod --
module example.com/m
`

func TestAffectedTests(t *testing.T) {
	a := analyse(t, project)
	for _, c := range []struct{ why, path, old, new, want string }{
		{"callers, nearest first", "app/money.py", "round(x)", "x", "1 t/test_money.py; 1 t/test_direct.py; 2 t/test_bill.py"},
		{"a fixture, by parameter and by string", "app/money.py", `"db"`, "0", "1 t/test_money.py; 2 t/db/test_param.py; 2 t/db/test_string.py"},
		{"an autouse fixture", "app/money.py", "None", "0", "1 t/test_money.py; 2 t/db/test_other.py; 2 t/db/test_param.py; 2 t/db/test_string.py"},
		{"an operator", "app/money.py", "True", "False", "1 t/test_money.py; 2 t/test_coin.py"},
		{"a new override", "app/money.py", "    def __eq__", "    def size(self): pass\n    def __eq__", "1 t/test_money.py; 1 t/test_coin.py"},
		{"a name that a test awaits", "app/bill.py", "def total", "def vat(): pass\ndef total", "1 t/test_bill.py"},
		{"a package's own code", "app/__init__.py", "VERSION", "fail()\nVERSION", "1 t/test_bill.py; 1 t/test_coin.py; 1 t/test_direct.py; 9 t/db/test_other.py; 9 t/db/test_param.py; 9 t/db/test_string.py"},
		{"a deleted file", "app/bill.py", "*", "", "1 t/test_bill.py"},
		{"a changed test", "t/test_outside.py", "pass", "1", "0 t/test_outside.py"},
		{"a deleted test", "t/test_outside.py", "*", "", ""},
		{"a new conftest", "t/db/more/conftest.py", "", "x = 1", "cannot tell for t/db/more/conftest.py"},
		{"data that code names", "data/rates.csv", "a,b", "a,c", "2 t/test_direct.py; cannot tell for data/rates.csv"},
		{"settings", "setup.cfg", "x", "y", "cannot tell for setup.cfg"},
		{"prose", "README.md", "Hello", "Bye", ""},
		{"code that no test names", "app/tool.py", "1", "2", "cannot tell for app/tool.py"},
		{"Go's own package first", "g/a.go", "1", "2", "1 g/b_test.go; 2 h/h_test.go"},
		{"Go's test data", "g/testdata/x_test.go", "package x", "package y", "3 g/b_test.go; cannot tell for g/testdata/x_test.go"},
	} {
		selection, err := a.AffectedTests(t.Context(), a.edit(t, c.path, c.old, c.new))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, test := range selection.Tests {
			got = append(got, fmt.Sprint(test.Distance, " ", test.Path))
		}
		for _, doubt := range selection.Doubts {
			got = append(got, "cannot tell for "+doubt.Path)
		}
		equal(t, c.why, c.want, got)
	}
}

func TestOnlyFilesThatHoldTestsAreAffected(t *testing.T) {
	a := analyse(t, `
-- Cargo.toml --
[package]
name = "x"
-- src/lib.rs --
mod rate;
mod other;
pub fn total() -> u8 { rate::rate() }
#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn is_one() { assert_eq!(total(), 1); }
}
-- src/other.rs --
pub fn twice() -> u8 { crate::rate::rate() * 2 }
#[test]
fn unrelated() {}
-- src/rate.rs --
pub fn rate() -> u8 { 1 }
-- web/core.ts --
export const price = () => 1;
-- web/__tests__/kit.ts --
import { price } from "../core";
export const setUp = () => price();
-- web/__tests__/flow.ts --
import { setUp } from "./kit";
test("runs", () => { setUp(); });
`)
	for name, want := range map[string]string{"src/rate.rs": "src/lib.rs", "web/core.ts": "web/__tests__/flow.ts"} {
		selection, err := a.AffectedTests(t.Context(), a.edit(t, name, "1", "2"))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, name, want, selection.Nearest(9))
	}
}

func TestWorkAtLoadAffectsEveryImporter(t *testing.T) {
	a := analyse(t, `
-- lib.py --
LIMIT = int("1")
def used(): return LIMIT
def other(): pass
class Box:
    pass
-- test_py.py --
from lib import other
def test_it(): other()
-- lib.ts --
export function other() {}
-- ts.test.ts --
import { other } from "./lib"
test("it", () => other())
-- go.mod --
module example.com/m
-- g/g.go --
package g
func Other() {}
-- h/h_test.go --
package h
import "example.com/m/g"
func TestIt(t *testing.T) { g.Other() }
`)
	for _, c := range []struct{ path, old, new, want string }{
		{"lib.py", "", `ZZ = int("x")`, "test_py.py"},
		{"lib.py", "", "ZZ = 1 / 0", "test_py.py"},
		{"lib.py", `int("1")`, `int("x")`, "test_py.py"},
		{"lib.py", "    pass", "    size = int('x')\n    pass", "test_py.py"},
		{"lib.py", "", "class New(Gone): pass", "test_py.py"},
		{"lib.py", "", "def new(a=int('x')): pass", "test_py.py"},
		{"lib.py", "", "def new(a: int = 1): int('x')", ""},
		{"lib.py", "", "ZZ = 1", ""},
		{"lib.ts", "", `export const zz = JSON.parse("{")`, "ts.test.ts"},
		{"lib.ts", "", `class New { static a = JSON.parse("{") }`, "ts.test.ts"},
		{"lib.ts", "", `export const zz = () => JSON.parse("{")`, ""},
		{"lib.ts", "", `export interface New extends Error { a: Date }`, ""},
		{"g/g.go", "package g", "package g\nvar zz = func() int { panic(1) }()", "h/h_test.go"},
		{"g/g.go", "package g", "package g\nconst zz = 1", ""},
		{"g/g.go", "package g", "package g\ntype New struct{ err error }", ""},
	} {
		selection, err := a.AffectedTests(t.Context(), a.edit(t, c.path, c.old, c.new+"\n"))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, test := range selection.Tests {
			if test.Via.File != nil {
				got = append(got, test.Path)
			}
		}
		equal(t, c.new, c.want, got)
	}
}
