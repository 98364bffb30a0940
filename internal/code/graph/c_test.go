package graph

import "testing"

func TestCReferences(t *testing.T) {
	checkMarks(t, `
-- include/shop/item.h --
#ifndef ITEM_H
#define ITEM_H
#define API
typedef struct item item;
typedef enum { LOW, HIGH } level;
struct item { item *next; union { int cents; }; };
API item *item_new(int cents);
extern int count;
typedef struct store store;
typedef struct nowhere nowhere;
store *store_open(nowhere *);
#define TWICE(x) item_new(2 * x) // item_new=>src/item.c::item_new|include/shop/item.h::item_new x=>local
#endif
-- src/all.h --
#include <shop/item.h>
-- src/item.c --
#include "all.h"
int count = 0;
struct store { int size; };
int size(nowhere *n) {
    n->size; // size=>unknown
    return store_open(n)->size; // size=>src/item.c::store.size
}
static void helper(void) {}
item *item_new(int cents) { return 0; }
-- src/main.c --
#include "all.h"
static void helper(void) {}
void unseen(void) { lonely(); } // lonely=>unknown
int main(void) {
    item *item = item_new(LOW); // LOW=>include/shop/item.h::level.LOW
    item->next->cents = count; // cents=>include/shop/item.h::item.cents count=>src/item.c::count|include/shop/item.h::count
    helper(); // helper=>src/main.c::helper
    TWICE(1); // TWICE=>include/shop/item.h::TWICE
    struct item other = { .next = 0 }; // next=>include/shop/item.h::item.next
}
-- src/lonely.c --
void lonely(void) {}
`)
}

func TestCPPReferences(t *testing.T) {
	checkMarks(t, `
-- cart.h --
namespace shop {
struct Base { void save() {} enum Mode { Fast }; };
template <class T> struct Box { T get() { return T(); } }; // T=>local
class SHOP_API Cart : public Base { // Base=>cart.h::shop.Base
public:
    Cart();
    void add(int a, int b = 0);
    void add();
    void run();
private:
    std::unique_ptr<Base> base_;
};
int total(const Cart& cart);
}
-- cart.cc --
#include "cart.h"
using namespace shop;
void Cart::add(int a, int b) {}
namespace shop {
void Cart::add() {}
void Cart::run() {
    add(1); // add=>cart.cc::Cart.add|cart.h::shop.Cart.add
    this->add(); // add=>cart.cc::shop.Cart.add|cart.h::shop.Cart.add#2
    save(Fast); // save=>cart.h::shop.Base.save Fast=>cart.h::shop.Base.Mode.Fast
    base_->save(); // save=>cart.h::shop.Base.save
}
}
int shop::total(const Cart& cart) { return 0; }
-- main.cc --
#include "cart.h"
namespace s = shop;
TEST(Cart, Totals) {
    shop::Cart cart; // Cart=>cart.h::shop.Cart
    cart.save(); // save=>cart.h::shop.Base.save cart=>local
    s::total(cart); // total=>cart.cc::shop.total|cart.h::shop.total
    Cart hidden; // Cart=>unknown
    std::sort(); // sort=>external
}
`)
}
