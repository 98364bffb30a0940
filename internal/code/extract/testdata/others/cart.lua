local json = require("util.json")
require "setup"
local M = {}

--- Adds an item.
-- Returns the new count.
function M.add(cart, item)
  local n = count(cart)
  return json.encode(item, n)
end

function M:clear()
  self:add(nil)
end

local function count(cart) return #cart end
M.size = function(cart) return count(cart) end
LIMIT = 10
return M
