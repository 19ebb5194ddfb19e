-- lua5.4 group_by.lua [SALES]
-- Totals made-up sales by shop, and lists the three shops that took the most.

local algorithm, cl = require "clbuild.algorithm", require "clbuild"
local count = tonumber(arg[1]) or 1000000

local ctx <close> = cl.context()
local shop =
  algorithm.map("100 + r % 40", { r = algorithm.random(ctx, "uint", count, { seed = 1 }) })
local cents = algorithm.map("r % 5000", { r = algorithm.random(ctx, "uint", count, { seed = 2 }) })

local shops, takings = algorithm.reduce_by_key(shop, cents)
local _, largest = algorithm.reduce_by_key(shop, cents, "max(x, y)")
local _, sales = algorithm.unique(shop)

local ranking = algorithm.argsort(takings, { descending = true })
for place = 1, math.min(3, #ranking) do
  local at = ranking[place] + 1 -- a position in a buffer counts from 0
  local text = "shop %d took %.2f in %d sales, the largest of %.2f"
  print(text:format(shops[at], takings[at] / 100, sales[at], largest[at] / 100))
end
