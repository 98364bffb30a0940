package graph

import "testing"

func TestNamesInCurrentSyntax(t *testing.T) {
	checkMarks(t, `
-- go.mod --
module m
-- a.go --
package m
type Box[T any] struct{ Item T }
type Same[T any] = Box[T]
func box() Box[int] { return Box[int]{} }
func f(s Same[int]) {
	_ = new(box()).Item // box=>a.go::box Item=>a.go::Box.Item
	_ = new(nothing() + 1) // nothing=>missing
	_ = s.Item // Item=>a.go::Box.Item
}
-- a.ts --
export interface User { name: string }
export async function get<T>(): Promise<User> { return { name: "" } }
-- b.ts --
import { get, User } from "./a"
type Users = import("./a").User[] // User=>a.ts::User
type Merge<A, B> = Omit<A, keyof B> & B
export async function f(u: Merge<User, { age: number }>) {
	u.age // age=>unknown
	const user = await get<number>()
	user.name // name=>a.ts::User.name
	await get<number>().then(f) // then=>external
}
-- c.d.ts --
declare module "c" {
	global {
		var everywhere: number
	}
}
-- d.ts --
export const d = everywhere // everywhere=>unknown
-- a.py --
from typing import TypeAlias
Text: TypeAlias = str | bytes
type Either = str | bytes
class Box[T = int]:
    def put(self, a: Text, b: Either, c: T):  # T=>local
        a.lstrip()  # lstrip=>unknown
        b.lstrip()  # lstrip=>unknown
        return t"{self.put} {nothing}"  # put=>a.py::Box.put nothing=>missing
`)
}

func TestAGuessMustBeAbleToCompile(t *testing.T) {
	g := graphOf(t, `
-- Codec.java --
class Codec {
    private boolean hidden(int a) { return true; }
    boolean wide(int a, int b) { return true; }
    boolean fits(int a) { return true; }
}
-- Other.java --
class Other { void f() { all.forEach(x -> { x.hidden(1); x.wide(1); x.fits(1); }); } }
`)
	for name, want := range map[string]int{"hidden": 0, "wide": 0, "fits": 1} {
		if edges, err := g.RefsTo(t.Context(), g.Named(name)...); err != nil || len(edges) != want {
			t.Errorf("%s has %d callers, want %d (%v)", name, len(edges), want, err)
		}
	}
}
