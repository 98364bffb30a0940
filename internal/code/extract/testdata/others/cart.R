library(dplyr)
source("money.R")
LIMIT <- 10

#' Adds one item.
add.item <- function(cart, item, n = 1) {
  price <- money(item, digits = 2)
  check(price + LIMIT)
}
half = \(x)
  x / 2
Cart <- R6::R6Class("Cart", public = list(
  add = function(item) self$total(),
  total = function() { 0 }
))
setGeneric("area", function(shape) standardGeneric("area"))
