package graph

import (
	"maps"
	"slices"
	"testing"
)

const pythonProject = `
-- src/shop/__init__.py --
from .cart import Cart as Basket  # Cart=>src/shop/cart.py::Cart
from .util import *
from . import tax  # tax=>module:src/shop/tax
-- src/shop/tax.py --
RATE = 1
def due(amount): return amount * RATE  # RATE=>src/shop/tax.py::RATE amount=>local
-- src/shop/util.py --
__all__ = ["clean"]
def clean(x): return x
def hidden(): pass
-- src/shop/base.py --
class Base:
    def save(self): pass
    def load(self): pass
class Left(Base): pass
class Right(Base):
    def load(self): pass
-- src/shop/cart.py --
from typing import Optional, TYPE_CHECKING
from .base import Left, Right
try:
    from .util import clean
except ImportError:
    def clean(x): pass
if TYPE_CHECKING:
    from .item import Item

class Cart(Left, Right):
    size = 1
    twice = [size for _ in range(size)]  # range=>external
    def __init__(self, first: "Item", other: Optional[Left] = None):
        self.first = first
        other.make()  # make=>unknown
        other.save()  # save=>src/shop/base.py::Base.save
        self.load()  # load=>src/shop/base.py::Right.load
        self.first.price()  # price=>src/shop/item.py::Item.price
        self.nope()  # nope=>missing
        size  # size=>missing
        clean(1)  # clean=>src/shop/util.py::clean
    def save(self):
        super().save()  # save=>src/shop/base.py::Base.save
    @classmethod
    def make(cls) -> "Cart":
        return cls(1).save()  # save=>src/shop/cart.py::Cart.save
    @property
    def last(self) -> Item | None: ...
-- src/shop/item.py --
class Item:
    def price(self): pass
-- tests/test_cart.py --
import os.path
import shop.tax
import shop.tax as t
from shop import Basket, clean, hidden  # hidden=>missing clean=>src/shop/util.py::clean
from shop.gone import x  # x=>missing
from requests import get  # get=>external

def test_it(clean, thing):
    clean()  # clean=>local
    thing.save()  # save=>unknown
    cart = Basket.make()  # Basket=>src/shop/cart.py::Cart
    cart.last.price()  # price=>src/shop/item.py::Item.price
    shop.tax.due(1)  # due=>src/shop/tax.py::due
    t.due(t.NOPE)  # NOPE=>missing
    os.path.join()  # join=>external
    either = Basket()
    if thing:
        either = thing
    either.save()  # save=>unknown
    print(f"{later} {invented()}")  # later=>local invented=>missing
    with open("f") as (later, _): pass
    match thing:
        case Basket(size=n) | [n, *rest]: return n, rest  # n=>local rest=>local Basket=>src/shop/cart.py::Cart

def count():
    global total
    total = 1
    return [y := z for z in total], y  # total=>tests/test_cart.py::total y=>local z=>local
`

func TestPythonBindings(t *testing.T) { checkMarks(t, pythonProject) }

func TestCircularPythonEnds(t *testing.T) {
	checkMarks(t, `
-- a.py --
from b import *
from b import ring, B
class A(B): pass
x = y
y = x
x.f(), A().g(), nowhere  # f=>unknown g=>unknown nowhere=>missing
-- b.py --
from a import *
from a import ring, A
class B(A): pass
`)
}

func TestRefsFollowAliasesAndAgreeWithEdges(t *testing.T) {
	g := graphOf(t, pythonProject)
	edges, err := g.Edges(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range edges.Nodes {
		refs, err := New(g.Snapshot).RefsTo(t.Context(), s)
		if err != nil {
			t.Fatal(err)
		}
		alone, whole := map[Use]int{}, map[Use]int{}
		for _, e := range refs {
			if e.Tier != Ambiguous {
				alone[Use{From: e.From, Role: e.Ref.Role, Tier: e.Tier}]++
			}
		}
		for use := range edges.In(s) {
			whole[Use{From: use.From, Role: use.Role, Tier: use.Tier}] += use.Count
		}
		if !maps.Equal(alone, whole) {
			t.Errorf("%s has the references %v when asked alone, and %v in the whole graph", g.ID(s), alone, whole)
		}
	}
	cart := g.Lookup("shop.cart.Cart")
	refs, _ := g.RefsTo(t.Context(), cart...)
	if len(cart) != 1 || !slices.ContainsFunc(refs, func(e Edge) bool { return e.Ref.Name == "Basket" && e.Tier == ViaImport }) {
		t.Errorf("no reference to Cart by its alias: %v", cart)
	}
}

func TestLookup(t *testing.T) {
	g := graphOf(t, pythonProject)
	for target, want := range map[string]string{
		"py:src/shop/cart.py::Cart.save": "src/shop/cart.py::Cart.save",
		"src/shop/cart.py::save::method": "src/shop/cart.py::Cart.save",
		"./src/shop/tax.py:2":            "src/shop/tax.py::due",
		"save":                           "src/shop/base.py::Base.save|src/shop/cart.py::Cart.save",
		"Base.save":                      "src/shop/base.py::Base.save",
		"go:src/shop/cart.py::Cart":      "unknown",
		"src/shop/cart.py::save::class":  "unknown",
		"":                               "unknown",
	} {
		if got := describe(g, found(g.Lookup(target))); got != want {
			t.Errorf("%q: got %s, want %s", target, got, want)
		}
	}
}
