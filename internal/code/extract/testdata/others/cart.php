<?php
namespace Shop\Model;

use Shop\Money;
use Shop\Tax\{Rate, Zone as Area};
require_once 'helpers.php';

const LIMIT = 10;

/** A basket. */
class Cart extends Base implements \Countable, Priced {
    use Logs;
    private array $items = [];

    public function add(Item $item): int {
        $this->check($item->price);
        parent::add(new Money(LIMIT));
        return Rate::of(helper($item));
    }
    abstract protected function check($x);
}
interface Priced {}
trait Logs {}
enum Size { case Small; }
function helper($x) { return $x; }
