package graph

import "testing"

func TestLanguagesBoundByName(t *testing.T) {
	checkMarks(t, `
-- src/Model/Money.php --
<?php
namespace Shop\Model;
class Money { static function of() {} }
class Base { function save() {} }
-- src/Model/Cart.php --
<?php
namespace Shop\Model;
class Cart extends Base { // Base=>src/Model/Money.php::Base
    function count() {
        $this->save(); // save=>src/Model/Money.php::Base.save
        return count([]); // count=>unknown
    }
}
-- app.php --
<?php
use Shop\Model\Money;
Money::of(); // of=>src/Model/Money.php::Money.of
-- lua/util/json.lua --
local M = {}
function M.type(x) return type(x) end -- type=>unknown
function M.encode(x) return M.type(x) end -- type=>lua/util/json.lua::M.type
return M
-- main.lua --
local json = require("util.json")
json.encode(1) -- encode=>lua/util/json.lua::M.encode
-- lib/money.rb --
class Money
  def cents = 0
end
-- app.rb --
require_relative "lib/money"
price = Money.new
price.cents # cents=>lib/money.rb::Money.cents
-- lib/Shop/Money.pm --
package Shop::Money;
sub new { my $class = shift }
-- run.pl --
use Shop::Money;
Shop::Money->new; # new=>lib/Shop/Money.pm::Shop.Money.new
-- log.sh --
log() { echo "$1"; }
-- run.zsh --
source ./log.sh
log hello # log=>log.sh::log
-- shop/Money.java --
package shop;
public class Money { public static int of(int cents) { return 0; } }
-- app/Main.kt --
package app
import shop.Money
fun main() = Money.of(1) // of=>shop/Money.java::Money.of
`)
}

func TestModulesAndLinksLeadToFiles(t *testing.T) {
	g := graphOf(t, `
-- main.tf --
module "net" { source = "./net" }
-- vars.tf --
variable "region" {}
-- net/main.tf --
output "id" { value = var.region }
-- net/vars.tf --
variable "region" {}
-- docs/a.md --
[b](b%20c.md#top) [out](https://example.com/main.tf) [root](/vars.tf) [not there](vars.tf)
-- docs/b c.md --
`)
	for name, want := range map[string]string{"main.tf": " net/main.tf net/vars.tf", "docs/a.md": " docs/b c.md vars.tf"} {
		got := ""
		for _, load := range g.Loads(g.File(name)) {
			got += " " + load.To.Path
		}
		if got != want {
			t.Errorf("%s loads%s, want%s", name, got, want)
		}
	}
	if bound := g.Bind(g.File("net/main.tf"), 0); len(bound.Symbols) != 1 || bound.Symbols[0].File.Path != "net/vars.tf" {
		t.Errorf("var.region is %+v", bound)
	}
}
