package shop.model

import shop.money.Money
import shop.tax.*
import shop.tax.Zone as Area

const val LIMIT = 10

/** A basket. */
class Cart(val owner: String, size: Int) : Base(), Priced {
    private var items = listOf<Item>()
    override fun add(item: Item): Int {
        val price = Money.of(item)
        this.check(price)
        return helper(price)
    }
    companion object { fun empty() = Cart("", 0) }
}
interface Priced { fun check(x: Int) }
enum class Size { SMALL }
object Registry
typealias Carts = List<Cart>
fun String.helper(x: Int) = x
