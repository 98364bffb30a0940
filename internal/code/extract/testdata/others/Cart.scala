package shop.model

import shop.money.Money
import shop.tax._
import shop.tax.{Rate, Zone => Area}

/** A basket. */
class Cart(owner: String) extends Base(1) with Priced {
  var items: List[Item] = Nil
  def add(item: Item): Int = {
    val price = Money.of(item)
    this.check(price)
    helper(new Rate(price))
  }
}
trait Priced { def check(x: Int): Unit }
object Cart { val Limit = 10; type Id = Int }
enum Size { case Small }
