package graph

import "testing"

func TestCSharpReferences(t *testing.T) {
	checkMarks(t, `
-- Shop/Shop.csproj --
-- Shop/Usings.cs --
global using Shop.Model;
-- Shop/Item.cs --
namespace Shop.Model;
public class Item { public Price Price { get; set; } public void Save() {} }
public class Price { public int Cents() => 0; public static Price Of(int n) => new(); }
public class Box {}
public class Box<T> {}
public class AuditAttribute {}
public static class Extras { public static void Ship(this Item item, int days = 1) {} }
-- Shop/Cart.Parts.cs --
namespace Shop { partial class Cart : Item { void Clear() {} void Clear(int from) {} } }
-- Shop/Cart.cs --
using static Shop.Model.Price;
using Cost = Shop.Model.Price;
namespace Shop;
[Audit] // Audit=>Shop/Item.cs::AuditAttribute
public partial class Cart {
    Box<int> boxed; // Box=>Shop/Item.cs::Box#2
    void Add(Item item, object o) {
        Clear(1); // Clear=>Shop/Cart.Parts.cs::Shop.Cart.Clear#2
        Save(); // Save=>Shop/Item.cs::Item.Save
        item?.Price.Cents(); // Cents=>Shop/Item.cs::Price.Cents item=>local
        item.Ship(); // Ship=>Shop/Item.cs::Extras.Ship
        Of(1); // Of=>Shop/Item.cs::Price.Of
        Price.Of(1); // Of=>Shop/Item.cs::Price.Of
        Cost cost = Model.Price.Of(2); // Cost=>Shop/Item.cs::Price Of=>Shop/Item.cs::Price.Of
        var made = new Item { Price = cost }; // Price=>Shop/Item.cs::Item.Price
        made.Save(); // Save=>Shop/Item.cs::Item.Save
        if (o is Price p) p.Cents(); // Cents=>Shop/Item.cs::Price.Cents
    }
}
-- Other/Other.csproj --
-- Other/Far.cs --
class Far { Item item; } // Item=>unknown
`)
}
