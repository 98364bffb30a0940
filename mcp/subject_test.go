package mcp_test

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/patchwinnow/winnow/internal/cli"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

// TestMain puts the real command line on PATH.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"winnow": func() { os.Exit(cli.Main()) }})
}

var allSets = []string{"default", "ast", "ctxo"}

const prices = `"""Prices."""
import math
from shop import cart


class Rule:
    """A way to price."""

    def apply(self, amount):
        return rounded(amount)


class Discount(Rule):
    def apply(self, amount):
        if amount > 10:
            return rounded(amount - 1)
        return amount


def rounded(amount):
    """Round down."""
    return math.floor(amount)


def _forgotten():
    return cart.LIMIT  # TODO: remove
`

const patch = "--- a/shop/prices.py\n+++ b/shop/prices.py\n@@ -21,3 +21,3 @@\n     \"\"\"Round down.\"\"\"\n-    return math.floor(amount)\n+    return math.ceil(amount)\n \n"

// shop is a repository of two commits, with a cache of its own.
func shop(t *testing.T) string {
	t.Setenv("WINNOW_CACHE_DIR", t.TempDir())
	root := testkit.Repo(t, map[string]string{
		"shop/__init__.py":   "",
		"shop/prices.py":     strings.Replace(prices, "math.floor", "round", 1),
		"shop/cart.py":       "from shop.prices import Discount, rounded\n\nLIMIT = 3\n\n\ndef total(items):\n    return rounded(Discount().apply(sum(items)))\n",
		"shop/report.py":     "from shop.cart import total\n\n\ndef report(items):\n    return str(total(items))\n",
		"tests/test_cart.py": "from shop.cart import total\n\n\ndef test_total():\n    assert total([1]) == 1\n",
		"settings.json":      `{"limit": 3}`,
	})
	testkit.WriteFiles(t, root, map[string]string{"shop/prices.py": prices})
	testkit.Git(t, root, "commit", "-qam", `Revert "Round to the nearest"`)
	return root
}
