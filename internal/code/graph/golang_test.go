package graph

import (
	"slices"
	"testing"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

const goProject = `
-- go.mod --
module example.com/shop

require (
	example.com/lib v1.0.0
	example.com/released v1.0.0
	example.com/shop/nested v1.0.0
	example.com/vendored v1.0.0
)

replace example.com/lib => ./third/lib
-- third/lib/go.mod --
module example.com/lib
-- third/lib/lib.go --
package lib
func Help() {}
-- released/go.mod --
module example.com/released
-- released/a.go --
package released
func New() {}
-- vendor/example.com/vendored/a.go --
package vendored
func Kept() {}
-- go-util/util.go --
package tools
func Clean(a, b string, rest ...int) {}
-- go-util/gen.go --
//go:build ignore

package main
func main() {}
-- cart/base.go --
package cart
import "sync"
type Saver interface{ Save(to string) error }
type Store interface { Saver; Load() }
type Deep struct{ ID int }
func (Deep) Load() {}
type Base struct{ Deep }
func (b *Base) Save(to string) error { return nil }
type Near struct{}
func (Near) Load() {}
type Locked struct{ sync.Mutex }
type Item struct{ Price int; Extra struct{ Note string } }
type Items []*Item
type Copy Base
type Same = Base
func (s Same) Aliased() {}
type Kind int
const (
	Small Kind = iota
	Large
)
func (k Kind) String() string { return "" }
type Names map[Kind]string
type Box[T any] struct{ Value T }  // T=>local
func (b *Box[U]) Get() U { return b.Value }  // U=>local Value=>cart/base.go::Box.Value
-- cart/cart.go --
package cart
type Cart struct {
	*Base  // Base=>cart/base.go::Base
	Near
	Items Items
	byName map[string][]Item
}
func New() (*Cart, error) { return &Cart{Items: Items{{Price: 1}}}, nil }  // Price=>cart/base.go::Item.Price
func (c *Cart) Total(s Store, l Locked, copied Copy, v any) {
	c.Load()  // Load=>cart/base.go::Near.Load c=>local
	c.Base.Load()  // Load=>cart/base.go::Deep.Load Base=>cart/cart.go::Cart.Base
	c.Aliased()  // Aliased=>cart/base.go::Same.Aliased
	c.Nope()  // Nope=>missing
	s.Save("")  // Save=>cart/base.go::Saver.Save
	l.Lock()  // Lock=>external
	copied.Save(copied.ID)  // Save=>missing ID=>cart/base.go::Deep.ID
	for _, item := range c.Items { _ = item.Extra.Note }  // Note=>cart/base.go::Item.Extra.Note
	_ = c.byName["a"][1:][0].Price  // Price=>cart/base.go::Item.Price
	_ = Names{Large: Large.String()}  // String=>cart/base.go::Kind.String
	_ = Names{Small: "", s: ""}  // Small=>cart/base.go::Small s=>unknown
	_ = Item{Cost: 1}  // Cost=>missing
	_ = []struct{ name string }{{name: ""}}  // name=>local
	switch v := v.(type) {
	case *Item: _ = v.Price  // Price=>cart/base.go::Item.Price
	case Near, Deep: v.Load()  // Load=>external
	}
	v.(Near).Load()  // Load=>cart/base.go::Near.Load
	new(Box[Item]).Get().Price++  // Get=>cart/base.go::Box.Get Price=>unknown
	if New := 1; New > 0 { _ = New }  // New=>local
	New, err := New()  // New=>cart/cart.go::New
	New.Total()  // Total=>cart/cart.go::Cart.Total
again:
	helper(len(""), open(), err)  // helper=>missing len=>external open=>cart/open_unix.go::open|cart/open_windows.go::open
	goto again  // again=>local
}
-- cart/open_unix.go --
//go:build unix

package cart
func open() int
-- cart/open_windows.go --
package cart
func open() int
-- cart/use_linux.go --
package cart
var _ = open()  // open=>cart/open_unix.go::open
-- cart/export_test.go --
package cart
func helper() {}
var Helper = helper
-- cart/cart_test.go --
package cart_test
import ("testing"; . "example.com/shop/cart")
func TestIt(t *testing.T) { Helper(New, Gone) }  // Helper=>cart/export_test.go::Helper New=>cart/cart.go::New Gone=>missing
-- main.go --
package main
import (
	"fmt"
	"example.com/lib"
	"example.com/released"
	"example.com/shop/nested"
	"example.com/vendored"
	basket "example.com/shop/cart"
	"example.com/shop/go-util"
	"example.com/shop/gone"
)
func main() {
	tools.Clean("", "")  // Clean=>go-util/util.go::Clean tools=>module:go-util
	fmt.Println(strings.ToUpper(""))  // Println=>external strings=>missing
	lib.Help(lib.Nope)  // Help=>third/lib/lib.go::Help Nope=>missing
	released.New(released.Old)  // New=>released/a.go::New Old=>unknown
	nested.F(vendored.Kept)  // F=>external Kept=>vendor/example.com/vendored/a.go::Kept
	basket.Helper(gone.F)  // Helper=>missing gone=>missing
}
-- odd.go --
package main
import "example.org/strange-name"
var _ = other.F(invented())  // other=>unknown invented=>missing
`

func TestGoBindings(t *testing.T) { checkMarks(t, goProject) }

func TestGoWorkspacesAndTheLibrary(t *testing.T) {
	checkMarks(t, `
-- go.work --
use (
	./a
	./b
)
-- a/go.mod --
module x.org/a
-- a/a.go --
package a
import "x.org/b/v2"
var _ = b.F(b.G)  // F=>b/b.go::F G=>missing
-- b/go.mod --
module x.org/b/v2
-- b/b.go --
package b
func F() {}
type A struct{ *B }
type B struct{ *A }
type C []C
var _ = A{}.x + C{}[0][0].y  // x=>missing
-- src/go.mod --
module std
-- src/io/io.go --
package io
var EOF error
-- src/cmd/go.mod --
module cmd
-- src/cmd/go/main.go --
package main
import "io"
var _ = io.EOF  // EOF=>src/io/io.go::EOF
-- broken/a.go --
package broken
var _ = hidden() + absent()  // hidden=>unknown absent=>missing
-- broken/b.go --
package broken
fun hidden() {}
`)
}

func TestGoDeclarations(t *testing.T) {
	g := graphOf(t, goProject)
	if params := g.Lookup("Clean")[0].Facts().Params; len(params) != 3 || !params[2].Traits.Has(facts.Rest) {
		t.Errorf("Clean has the parameters %v", params)
	}
	for name, want := range map[string]string{
		"cart/base.go::Store": "type Store interface", "Large": "const Large", "Box.Get": "func (b *Box[U]) Get() U", "Item.Price": "Price int",
	} {
		if got := g.Lookup(name)[0].Facts().Signature; got != want {
			t.Errorf("%s has the signature %q, want %q", name, got, want)
		}
	}
	for name, want := range map[string]bool{"TestIt": true, "main.go::main": true, "Clean": false} {
		if got := g.Lookup(name)[0].Facts().Traits.Has(facts.Entry); got != want {
			t.Errorf("%s: entry is %v", name, got)
		}
	}
	var loaded []string
	for _, load := range g.Loads(g.File("cart/cart_test.go")) {
		loaded = append(loaded, load.To.Path)
	}
	if want := []string{"cart/base.go", "cart/cart.go", "cart/open_unix.go", "cart/open_windows.go", "cart/use_linux.go"}; !slices.Equal(loaded, want) {
		t.Errorf("the test loads %v", loaded)
	}
	if m := g.GoModuleOf("cart/cart.go"); !m.Provides("example.com/lib/x") || m.Provides("example.com/library") {
		t.Errorf("the module is %+v", m)
	}
}

func TestGoInterfaces(t *testing.T) {
	g := graphOf(t, goProject)
	x, err := g.Edges(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	implementers := without(x.Nodes, func(s Symbol) bool { return !slices.Contains(x.Implemented(s), g.Lookup("Store")[0]) })
	if got := describe(g, found(implementers)); got != "cart/base.go::Base|cart/cart.go::Cart" {
		t.Errorf("Store is implemented by %s", got)
	}
	if got := describe(g, found(x.Implemented(g.Lookup("Cart")[0]))); got != "cart/base.go::Saver|cart/base.go::Store" {
		t.Errorf("Cart implements %s", got)
	}
	if load := x.Nodes[x.interfaces().methods[int32(x.Number(g.Lookup("Cart")[0]))]["Load"]]; load.Facts().Qualified != "Near.Load" {
		t.Errorf("Cart has %s", load.Facts().Qualified)
	}
}
