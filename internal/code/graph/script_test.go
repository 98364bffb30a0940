package graph

import (
	"slices"
	"testing"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

const typeScriptProject = `
-- .gitignore --
generated/
-- package.json --
{"workspaces": ["packages/*"], "imports": {"#tax": {"default": "./src/tax.js"}}, "devDependencies": {"react": "*"}}
-- tsconfig.base.json --
{"compilerOptions": {"baseUrl": "src", /* aliases */ "paths": {"@app/*": ["./*"],}}}
-- tsconfig.json --
{"extends": "./tsconfig.base"}
-- packages/kit/package.json --
{"name": "@shop/kit", "exports": {".": {"import": "./dist/esm/index.js"}, "./*": "./dist/*.js"}}
-- packages/kit/src/index.ts --
export function tool() {}
-- packages/kit/src/deep.ts --
export const deep = 1
-- src/env.d.ts --
declare const BUILD: string
-- src/tax.ts --
export function due(a: number): number
export function due(a: string): number
export function due(a: any) { return later(a) }  // later=>src/tax.ts::later a=>local
function later(a: any) { if (a) { var hoisted = 1; let inner } return hoisted + inner }  // hoisted=>local inner=>missing
export const Shape = { parse() {} }
export type Shape = { sides: number }
export enum Color { Red, Dark = Red }  // Red=>src/tax.ts::Color.Red
export namespace Rates.Old { export const high = 1 }
-- src/model/base.ts --
export interface Saver { save(): void }
export class Item { price = 1; static make(): Item { return new Item() }; make() {} }
export default abstract class Base<T> implements Saver {  // Saver=>src/model/base.ts::Saver
  save(): void {}
  get first(): Item | undefined { return }
  async all(t: T): Promise<Item[]> { return [] }  // T=>local
}
-- src/model/index.ts --
export * from './base.js'
export * as tax from '../tax'
export { default as Parent, gone } from './base'  // gone=>missing
-- src/cart.tsx --
import { Parent, Item, tax, type Saver, Nope } from '@app/model'  // Nope=>missing Parent=>src/model/base.ts::Base
import { Shape, Color, Rates } from '#tax'
import { tool } from '@shop/kit'  // tool=>packages/kit/src/index.ts::tool
import { deep } from '@shop/kit/deep'  // deep=>packages/kit/src/deep.ts::deep
import lost from './lost'  // lost=>missing
import made from './generated/api'  // made=>unknown
import { useState } from 'react'  // useState=>external
export class Cart extends Parent<Item> {
  constructor(private saver: Saver, readonly shape: Shape) { super() }  // Shape=>src/tax.ts::Shape#2
  total = async () => {
    this.saver.save()  // save=>src/model/base.ts::Saver.save
    super.save(this.first?.price)  // save=>src/model/base.ts::Base.save price=>src/model/base.ts::Item.price
    for (const { price } of await this.all()) price  // price=>src/model/base.ts::Item.price
    ;(await this.all()).map(item => item.make())  // make=>src/model/base.ts::Item.make#2
    this.nope(this.shape.sides)  // nope=>missing sides=>src/tax.ts::Shape.sides
    function plain() { this.save() }  // save=>unknown
    Item.make()  // make=>src/model/base.ts::Item.make
    Shape.parse()  // Shape=>src/tax.ts::Shape parse=>src/tax.ts::Shape.parse
    tax.due(Color.Blue, Rates.Old.high)  // due=>src/tax.ts::due|src/tax.ts::due#2|src/tax.ts::due#3 Blue=>missing high=>src/tax.ts::Rates.Old.high
    return <div id={BUILD}><Row /><Gone /></div>  // BUILD=>src/env.d.ts::BUILD Row=>src/cart.tsx::Row Gone=>missing div=>local
  }
}
const Row = (base: Parent<any>, x: unknown) => {
  if (base instanceof Cart) base.total()  // total=>src/cart.tsx::Cart.total
  if (x) base.total()  // total=>unknown
  if (typeof maybe === 'function') maybe(fetch)  // maybe=>unknown fetch=>external
  let either = new Item(); either = x
  return either.make() + (x as Item).price  // make=>unknown price=>src/model/base.ts::Item.price
}
type Keys<T> = { [K in keyof T]: T[K] extends (infer U)[] ? [label: U] : Invented }  // K=>local U=>local label=>local Invented=>missing
describe('a', () => { class Twin {}; new Twin() })  // describe=>external Twin=>src/cart.tsx::Twin
describe('b', () => { class Twin {}; new Twin() })  // Twin=>src/cart.tsx::Twin#2
`

func TestTypeScriptBindings(t *testing.T) { checkMarks(t, typeScriptProject) }

func TestCommonJSBindings(t *testing.T) {
	checkMarks(t, `
-- lib/util.js --
function clean() {}
module.exports = { clean, trim(a) {}, pad: () => {} }
-- lib/named.js --
exports.one = function () {}
global.planted = 1
-- lib/open.js --
Object.assign(exports, require('./util'))
-- lib/cart.js --
const Old = require('./old')
class Cart {
  constructor() { this.other = new Cart() }
  add() { this.other.add(this.unset); this.nope() }  // add=>lib/cart.js::Cart.add unset=>unknown nope=>missing
  run() { this.step(); if (this.hook) this.hook() }  // step=>unknown hook=>unknown
}
class Big extends Cart { step() {} }
module.exports = Cart
module.exports.Big = Big
-- lib/old.js --
function Old() {}
Old.prototype.a = function () { this.b() }  // b=>lib/old.js::Old.b
Old.prototype.b = function () {}
module.exports = Old
-- main.js --
/* global vouched */
const { clean, trim: cut, gone } = require('./lib/util')  // gone=>missing trim=>lib/util.js::trim
const named = require('./lib/named.js'), open = require('./lib/open')
const Cart = require('./lib/cart')
cut(clean, require('./lib/util').pad)  // cut=>lib/util.js::trim clean=>lib/util.js::clean pad=>lib/util.js::pad
named.one(named.two(), named.read, open.any())  // one=>lib/named.js::one two=>missing read=>unknown any=>unknown
new Cart.Big().add()  // Big=>lib/cart.js::Big add=>lib/cart.js::Cart.add Cart=>lib/cart.js::Cart
invented(planted, vouched, require('node:fs').open)  // invented=>missing planted=>unknown vouched=>unknown open=>external
-- ring/a.mjs --
export * from './b.mjs'
import { nowhere } from './b.mjs'  // nowhere=>missing
-- ring/b.mjs --
export * from './a.mjs'
-- page/a.js --
function shared() {}
-- page/b.js --
shared(Library.x)  // shared=>page/a.js::shared Library=>unknown
`)
}

func TestScriptDeclarations(t *testing.T) {
	g := graphOf(t, typeScriptProject)
	for name, want := range map[string]string{
		"Row": "const Row = (base: Parent<any>, x: unknown) =>", "Cart": "class Cart extends Parent<Item>", "Saver.save": "save(): void",
	} {
		if got := g.Lookup(name)[0].Facts().Signature; got != want {
			t.Errorf("%s has the signature %q, want %q", name, got, want)
		}
	}
	for name, want := range map[string]bool{"Cart": true, "Row": false, "later": false, "Cart.total": true, "Cart.saver": false} {
		if got := g.Lookup(name)[0].Facts().Traits.Has(facts.Exported); got != want {
			t.Errorf("%s: exported is %v", name, got)
		}
	}
	edges, err := g.RefsTo(t.Context(), g.Lookup("Base")...)
	if err != nil || !slices.ContainsFunc(edges, func(e Edge) bool { return e.Ref.Name == "Parent" && e.Ref.Role == facts.Extends }) {
		t.Errorf("no reference to Base by its other name: %v", err)
	}
	if packages := g.NodePackagesOf("packages/kit/src/deep.ts"); len(packages) != 2 || packages[0].Name != "@shop/kit" || !slices.Equal(packages[1].Dependencies, []string{"react"}) {
		t.Errorf("the packages are %+v", packages)
	}
	for specifier, want := range map[string]string{"@a/b/c": "@a/b", "a/b": "a", "./a": "", "#a": "", "": ""} {
		if got := NodePackageName(specifier); got != want {
			t.Errorf("%q is in the package %q, want %q", specifier, got, want)
		}
	}
}
