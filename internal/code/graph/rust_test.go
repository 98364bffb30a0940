package graph

import "testing"

func TestRustReferences(t *testing.T) {
	checkMarks(t, `
-- model/Cargo.toml --
[package]
name = "shop-model"
-- model/src/lib.rs --
#[macro_use] mod macros;
mod item;
pub mod price;
pub use self::{item::{Item, Saved}, price::*};
-- model/src/macros.rs --
#[macro_export]
macro_rules! price { ($n:expr) => { $crate::price::of($n) } } // of=>model/src/price/mod.rs::of
-- model/src/price/mod.rs --
pub enum Price { Free, Cents(u32) }
impl Price { pub fn cents(&self) -> u32 { 0 } }
pub fn of(n: u32) -> Price { Price::Cents(n) } // Cents=>model/src/price/mod.rs::Price.Cents n=>local
fn hidden() {}
#[cfg(test)]
mod tests {
    use super::*;
    use Price::*;
    #[test] fn free() {
        hidden(); // hidden=>model/src/price/mod.rs::hidden
        assert_eq!(of(1).cents(), Free); // cents=>model/src/price/mod.rs::Price.cents Free=>model/src/price/mod.rs::Price.Free
    }
}
-- model/src/item.rs --
use crate::price::{self, Price as Cost};
pub trait Saved { fn save(&self) {} fn id(&self); }
pub struct Item { pub price: Box<Cost> } // Cost=>model/src/price/mod.rs::Price
impl Item {
    pub fn new() -> Self { Self { price: price!(1) } } // price=>model/src/macros.rs::price
    pub fn price(&self) {
        self.price.cents(); // price=>model/src/item.rs::Item.price cents=>model/src/price/mod.rs::Price.cents
        let price = price::of(1); // of=>model/src/price/mod.rs::of
        price.cents(); // price=>local cents=>model/src/price/mod.rs::Price.cents
    }
}
impl Saved for Item { fn id(&self) {} }
-- app/Cargo.toml --
[package]
name = "app"
[dependencies]
model = { package = "shop-model", path = "../model" }
-- app/src/main.rs --
use model::*;
use std::fs::File; // File=>external
fn main() {
    let item = Item::new(); // new=>model/src/item.rs::Item.new
    item.price(); // price=>model/src/item.rs::Item.price#2
    item.save(); // save=>model/src/item.rs::Saved.save
    item.id(); // id=>model/src/item.rs::Item.id
    hidden(); // hidden=>unknown
    let of = of(2); // of=>model/src/price/mod.rs::of
    for item in all() { item.save(); } // save=>unknown
}
fn keep<T: Saved>(it: &T) { it.id() } // id=>model/src/item.rs::Saved.id
`)
}
