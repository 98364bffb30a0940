require "json"
require_relative "lib/money"

module Shop
  LIMIT = 10

  # A basket of items.
  class Cart < Base::Model
    include Comparable
    attr_reader :items, :owner

    def self.empty = new([])

    # Adds one item.
    def add(item, count = 1, *rest, note: nil)
      price = Money.of(item)
      items.each { |it| check(it, price) }
      self.total
    end

    def total
      0
    end
  end
end
