package navigate_test

import (
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/navigate"
)

func TestAffectedTestsGivesItsBaseAndTrueReasons(t *testing.T) {
	repo, _ := open(t, `
-- cart.py --
def total(): return 1
-- tests/test_flow.py --
# about the cart
def test_it(): pass
-- tests/test_bound.py --
import shop
def test_it(): shop.pay()
-- tests/test_guessed.py --
def test_it(thing): thing.total()
-- shop.py --
from cart import total
def pay(): total()
`)
	diff := "--- a/cart.py\n+++ b/cart.py\n@@ -1 +1 @@\n-def total(): return 1\n+def total(): return 2\n"
	got := must(repo.AffectedTests(t.Context(), navigate.AffectedTestsRequest{Change: navigate.Change{Diff: diff, Base: "HEAD"}}))(t).Text()
	for _, want := range []string{
		" (HEAD)\n",
		`test_flow.py: its text has "cart", as in cart.py (a guess)`,
		"test_bound.py: it uses shop.py::pay\n",
		"test_guessed.py: it uses cart.py::total (by way of a guess)\n",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}
