package graph

import "testing"

func TestJavaReferences(t *testing.T) {
	checkMarks(t, `
-- src/shop/Base.java --
package shop;
public class Base {
    protected Item first;
    public void add(Item a, int count) {}
    public void save() {}
    public static class Builder { public Base build() { return null; } }
}
-- src/shop/Item.java --
package shop;
public record Item(Price price) {}
-- src/shop/Price.java --
package shop;
public enum Price { LOW, HIGH; public int cents() { return 0; } public static Price of(int n) { return LOW; } }
-- src/other/Item.java --
package other;
public class Item {}
-- src/app/Cart.java --
package app;
import java.util.List;
import shop.*;
import static shop.Price.of; // of=>src/shop/Price.java::Price.of
public class Cart<T> extends Base { // Base=>src/shop/Base.java::Base
    int size;
    Cart() {}
    int size() { return size; } // size=>src/app/Cart.java::Cart.size
    void add(Item item) { // Item=>src/shop/Item.java::Item
        int size = size(); // size=>src/app/Cart.java::Cart.size#2
        add(item, size); // add=>src/shop/Base.java::Base.add size=>local
        this.add(item); // add=>src/app/Cart.java::Cart.add
        first.price().cents(); // cents=>src/shop/Price.java::Price.cents
        of(1).cents(); // cents=>src/shop/Price.java::Price.cents
        var made = new Builder(); // Builder=>src/shop/Base.java::Base.Builder
        made.build().save(); // save=>src/shop/Base.java::Base.save
        List<T> all = null; // T=>local
        all.add(null); // add=>external
        all.forEach(first -> first.save()); // first=>local save=>unknown
        other.Item far = new other.Item(); // Item=>src/other/Item.java::Item
        new Cart<>(); // Cart=>src/app/Cart.java::Cart
        new Builder() { void go() { build(); save(); } }; // build=>src/shop/Base.java::Base.Builder.build save=>src/app/Cart.java::Cart.save
    }
    @Override public void save() {
        super.save(); // save=>src/shop/Base.java::Base.save
    }
}
-- src/app/Clash.java --
package app;
import shop.*;
import other.*;
class Clash { Item item; } // Item=>unknown
`)
}

func TestJVMLanguagesSharePackages(t *testing.T) {
	checkMarks(t, `
-- shop/Base.java --
package shop;
public class Base {
    public void save() { new Order(); } // Order=>shop/Order.kt::Order
}
-- shop/Order.kt --
package shop
class Order
fun total(n: Int): Int = n
-- app/Cart.kt --
package app
import shop.Base
import shop.*
class Cart : Base() { // Base=>shop/Base.java::Base
    fun run() {
        total(1) // total=>shop/Order.kt::total
        save() // save=>shop/Base.java::Base.save
    }
}
-- app/Main.scala --
package app
import shop._
object Main {
  def run(order: Order) = new Cart() // Order=>shop/Order.kt::Order Cart=>app/Cart.kt::Cart
}
`)
}
