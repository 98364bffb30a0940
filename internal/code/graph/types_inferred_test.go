package graph

import (
	"slices"
	"testing"
)

const expectedTypes = `
-- api.ts --
export interface State { tries: number }
export interface Other { tries: number; last: boolean }
export type Hook = (state: State, other: Other) => Verdict | Promise<Verdict>
export type Verdict = { stop: boolean }
export type Retry = { limit: number }
export interface Options { hooks?: Hook[]; retry?: Retry | number; done(state: State): void }
export type Client = { (url: string, options?: Options): State; extend: (options: Options) => Client }
export function send(this: Other, url: string, options: Options) {}
export function all(...each: Retry[]) {}
export function on(name: 'a', listen: (s: State) => void): void
export function on(name: 'b', listen: (o: Other) => void): void
export function on(name: string, listen: any) {}
export class Base { constructor(retry: Retry) {}; name = '' }
export class Heir extends Base {}
export type Json = string | Json[] | Retry | Loop
export type Loop = Loop | Json
export const Row = (props: Options) => null
-- use.tsx --
import { send, all, on, Heir, Row, type Client, type Hook, type Json, type Options, type Other, type Retry, type State } from './api'
import { outside, type Alien } from 'outside'
declare const client: Client, limit: number
send('', { retry: { limit: 1 } })  // retry=>api.ts::Options.retry limit=>api.ts::Retry.limit
send('', { hooks: [({ tries }) => ({ stop: true })] })  // tries=>api.ts::State.tries stop=>api.ts::Verdict.stop
send('', { hooks: [async (_, b) => { return { stop: b.tries } }] })  // tries=>api.ts::Other.tries stop=>api.ts::Verdict.stop
send('', { done(s) { s.tries; s.added } })  // done=>api.ts::Options.done tries=>api.ts::State.tries added=>unknown
send('', { done(s: Other) { s.tries } })  // tries=>api.ts::Other.tries
send('', { extra: 1, ...(limit ? { retry: 1 } : {}) })  // extra=>external retry=>api.ts::Options.retry
send(...[], { retry: 1 })  // retry=>local
send({ retry: 1 })  // retry=>external
outside({ retry: 1 }, s => s.tries)  // retry=>external tries=>unknown
all({ limit: 1 })  // limit=>api.ts::Retry.limit
new Heir({ limit: 1 })  // limit=>api.ts::Retry.limit
Heir.name  // name=>unknown
client.extend({}).extend({})('', { retry: 1 }).tries  // retry=>api.ts::Options.retry tries=>api.ts::State.tries
on('b', o => o.last + o.tries)  // last=>api.ts::Other.last tries=>unknown
const hook: Hook = s => ({ stop: s.tries })  // tries=>api.ts::State.tries stop=>api.ts::Verdict.stop
const top = { limit: 1 } satisfies Retry  // limit=>api.ts::Retry.limit
const plain = { limit: 1 }  // limit=>local
const row = <Row retry={{ limit: 1 }} done={s => s.tries} />  // retry=>api.ts::Options.retry limit=>api.ts::Retry.limit tries=>api.ts::State.tries
function f(a: State | Retry, b: State | Alien, json: Json, make: () => State, given: Retry = { limit: 1 }): Options {  // limit=>api.ts::Retry.limit
  a.limit + a.nope  // limit=>api.ts::Retry.limit nope=>unknown
  b.tries  // tries=>unknown
  json.limit  // limit=>unknown
  make().tries + make().nope  // tries=>api.ts::State.tries nope=>unknown
  const local: Retry[] = [{ limit: 1 }]  // limit=>api.ts::Retry.limit
  outside({ tries: 1 } as Other)  // tries=>api.ts::Other.tries
  outside(() => { return { retry: 1 } })  // retry=>external
  return { retry: 1 }  // retry=>api.ts::Options.retry
}
all({ limit })
`

func TestExpectedTypesBindKeysAndCallbacks(t *testing.T) { checkMarks(t, expectedTypes) }

func TestAShorthandKeyUsesBothTheMemberAndTheVariable(t *testing.T) {
	g := graphOf(t, expectedTypes)
	for _, target := range []string{"Retry.limit", "use.tsx::limit"} {
		edges, err := g.RefsTo(t.Context(), g.Lookup(target)...)
		isLast := func(e Edge) bool { return e.Ref.Line == e.From.File.Facts().Lines && e.Tier.IsBound() }
		if err != nil || !slices.ContainsFunc(edges, isLast) {
			t.Errorf("%s is not used on the last line: %v", target, err)
		}
	}
}

// A declared type can say that a member is missing. The same type, inferred, cannot, however far it is followed.
func TestWhatAnInferredTypeLacksIsNotMissing(t *testing.T) {
	checkMarks(t, `
-- a.ts --
export class Box { inner: Box; all: Box[]; copy(): Box { return this } }
function each(visit: (box: Box) => void) {}
function declared(box: Box) { box.inner.all[0].copy().nope() }  // nope=>missing
function looped(box: Box) { for (const one of box.all) one.nope() }  // nope=>missing
each(box => box.inner.all[0].copy().nope())  // copy=>a.ts::Box.copy nope=>unknown
`)
}

func TestPythonFollowsWithAndAwait(t *testing.T) {
	checkMarks(t, `
-- a.py --
class Reply:
    code = 1
class Base:
    async def __aenter__(self):
        return self
class Client(Base):
    async def get(self) -> Reply: ...
class Opener:
    code = 2
    def __enter__(self) -> Reply: ...
async def f(all: list[Reply]):
    async with Client() as c:
        (await c.get()).code  # get=>a.py::Client.get code=>a.py::Reply.code
        c.get().code  # code=>unknown
    c.get(c.nope)  # get=>a.py::Client.get nope=>unknown
    with Opener() as c:
        c.code  # code=>a.py::Reply.code
    with Reply() as c:
        c.code  # code=>unknown
    for c in all:
        c.code  # code=>a.py::Reply.code
`)
}

func TestAGoVariableHasATypeForEachPlatform(t *testing.T) {
	checkMarks(t, `
-- go.mod --
module m
-- a.go --
package a
type A struct{ N, OnlyA int }
type B struct{ N int }
var _ = v.N + v.OnlyA // N=>a.go::A.N|a.go::B.N OnlyA=>a.go::A.OnlyA
-- v_linux.go --
package a
var v A
-- v_windows.go --
package a
var v B
`)
}

func TestGoFunctionValuesGiveTheirResults(t *testing.T) {
	checkMarks(t, `
-- go.mod --
module m
-- a.go --
package a
type T struct{ N int; Next func() *T }
type Maker func() T
func f(t T, maker Maker, given func() []T) {
	build := func() *T { return nil }
	_ = build().N // N=>a.go::T.N
	_ = t.Next().Next().N // N=>a.go::T.N
	_ = maker().N // N=>a.go::T.N
	_ = given()[0].N // N=>a.go::T.N
	_ = maker.N // N=>missing
}
`)
}

func TestContainersGiveWhatTheyHold(t *testing.T) {
	checkMarks(t, `
-- a.ts --
export class Item { price = 1; parts: Item[]; get() {} }
interface Cart { items: Item[]; first: Item; onAdd(item: Item): void }
type ByName = Map<string, Item[]>
function f(all: Item[], byName: ByName, record: Record<string, Item>, cart: Cart, one: Cart['items'][number]) {  // items=>a.ts::Cart.items
  all.filter(Boolean).at(-1).price  // price=>a.ts::Item.price at=>external
  all.map(String).pop().price  // price=>unknown
  byName.get('a').find(i => i.parts).nope  // get=>external parts=>a.ts::Item.parts nope=>unknown
  for (const [first] of byName.values()) first.price  // price=>a.ts::Item.price
  for (const [key] of byName) key.price  // price=>unknown
  record[one.price].parts  // price=>a.ts::Item.price parts=>a.ts::Item.parts
  cart.first = { price: 1 }  // price=>a.ts::Item.price
}
-- a.py --
from typing import Any, Mapping, Sequence
class Item:
    price = 1
    def get(self): ...
class Queue:
    def get(self): ...
class Shop:
    def __init__(self):
        self.stock: dict[str, list[Item]] = {}
    def reset(self):
        self.stock = {}
        for a in self.stock["a"][1:]: a.price  # price=>a.py::Item.price
def f(by_name: Mapping[str, Item], all: Sequence[Item], same: tuple[Item, ...], pair: tuple[str, Item], any: list[Any], own: Queue[Item]):
    by_name.get("a").price  # get=>unknown price=>a.py::Item.price
    for key in by_name: key.price  # price=>unknown
    for k, v in by_name.items(): v.price  # price=>a.py::Item.price
    k.price  # price=>unknown
    [i.price for i in by_name.values()]  # price=>a.py::Item.price
    all[0].price + all[0].nope  # price=>a.py::Item.price nope=>unknown
    same[1].price  # price=>a.py::Item.price
    pair[0].price  # price=>unknown
    any.append(1)  # append=>external
    own.get()  # get=>a.py::Queue.get
`)
}

func TestATestOfATypeHoldsWhereItHasPassed(t *testing.T) {
	checkMarks(t, `
-- a.ts --
export class Base { run() {} }
class Heir extends Base { run() {} }
function isHeir(x: unknown): x is Heir { return true }
function isSecond(x: unknown, y: unknown): y is Heir { return true }
function isFine(x: unknown): boolean { return true }
function f(x: Base, y: Base) {
  if (x instanceof Heir) {
    x.run(x.nope)  // run=>a.ts::Heir.run nope=>unknown
    if (isFine(x) && x instanceof Base) x.run()  // run=>a.ts::Heir.run
    ;(x: Base) => x.run()  // run=>a.ts::Base.run
    x = y
    x.run()  // run=>a.ts::Base.run
  } else x.run()  // run=>a.ts::Base.run
  isHeir(x) && x.run()  // run=>a.ts::Heir.run
  isHeir(x) || x.run()  // run=>a.ts::Base.run
  isSecond(x, y) ? x.run() : 0  // run=>a.ts::Base.run
  if (isFine(x)) x.nope()  // nope=>missing
  if (!isHeir(x)) f(x, y)
  x.run()  // run=>a.ts::Base.run
  if (!isHeir(x) || !y) { return }
  x.run()  // run=>a.ts::Heir.run
}
-- a.py --
class Base:
    def run(self): ...
class Heir(Base):
    def run(self): ...
def f(x: Base, y, z):
    if isinstance(y, Base) or z:
        y.run()  # run=>unknown
    elif isinstance(x, Heir) and x.run():  # run=>a.py::Heir.run
        x.run(x.nope)  # run=>a.py::Heir.run nope=>unknown
    else:
        x.run()  # run=>a.py::Base.run
    if not isinstance(y, Heir):
        raise TypeError(y.run)  # run=>unknown
    y = y.run()  # run=>a.py::Heir.run
    y.run()  # run=>unknown
    assert isinstance(z, Base)
    z.run()  # run=>a.py::Base.run
    for z in y: z.run()  # run=>unknown
`)
}

func TestAVariableHoldsItsLastValueWithinABlock(t *testing.T) {
	checkMarks(t, `
-- a.py --
class A:
    def run(self) -> "B": ...
class B:
    def run(self): ...
def f(x, flag):
    x.run()  # run=>unknown
    x = A()
    x.run(x.nope)  # run=>a.py::A.run nope=>unknown
    x = x.run()  # run=>a.py::A.run
    if flag:
        x.run()  # run=>a.py::B.run
        x = A()
        x.run()  # run=>a.py::A.run
    x.run()  # run=>unknown
    x = A()
    with flag as x: x.run()  # run=>unknown
    x = A()
    x, flag = flag
    x.run()  # run=>unknown
    once = A()
    once.nope  # nope=>missing
-- a.js --
class A { run() {} }
export function f(x, flag) {
  x = new A()
  x.run()  // run=>a.js::A.run
  x = flag
  if (flag) x = new A()
  x.run()  // run=>unknown
}
`)
}
