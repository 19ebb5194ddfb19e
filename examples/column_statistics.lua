-- lua5.4 column_statistics.lua [IN.npy [OUT.npy]]
-- Describes the columns of a table, and saves it with each at mean 0 and deviation 1. Given no
-- file, it makes up a table.

local algorithm, cl, npy = require "clbuild.algorithm", require "clbuild", require "clbuild.npy"
local from, to = arg[1], arg[2] or "standardised.npy"

local ctx <close> = cl.context()
local x = from and npy.load(ctx, from)
  or algorithm.map("100 * i2 + (i2 + 1) * x", {
    x = algorithm.random(ctx, "float", { 10000, 3 }, { seed = 1, distribution = "normal" }),
  })
assert(#x.shape == 2, "the file must hold a table, with two axes")

local down = { axis = 1 }
local mean, least, most = algorithm.mean(x, down), algorithm.min(x, down), algorithm.max(x, down)
local deviation = algorithm.map("sqrt(v)", { v = algorithm.variance(x, down) })
for column = 1, #mean do
  local text = "column %d: mean %.4g, deviation %.4g, from %.4g to %.4g"
  print(text:format(column, mean[column], deviation[column], least[column], most[column]))
end
npy.save(algorithm.map("s > 0 ? (x - m) / s : 0", { x = x, m = mean, s = deviation }), to)
print("wrote " .. to)
