import Foundation

let limit = 10

/// A basket.
public class Cart: Base, Priced {
    var items: [Item] = []
    init(owner: String) { super.init() }
    func add(_ item: Item, count n: Int) -> Int {
        let price = Money.of(item)
        self.check(price)
        return helper(n)
    }
}
protocol Priced { func check(_ x: Int) }
struct Item { let name: String }
enum Size { case small, large }
extension Cart: Equatable { func clear() {} }
typealias Carts = [Cart]
