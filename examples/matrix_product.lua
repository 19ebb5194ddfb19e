-- lua5.4 matrix_product.lua [SIDE]
-- A tiled matrix product in local memory, timed on the device. SIDE is a multiple of 16.

local algorithm = require "clbuild.algorithm"
local cl = require "clbuild"
local here = arg[0]:match "(.*)/" or "."
local n, TILE = tonumber(arg[1]) or 512, 16

local ctx = cl.context()
local program =
  ctx:build { file = here .. "/kernels/matrix_product.cl", defines = { TILE = TILE, ROWS = 1 } }
local a = algorithm.random(ctx, "float", n * n, { seed = 1 })
local b = algorithm.random(ctx, "float", n * n, { seed = 2 })
local c = ctx:buffer("float", n * n)

local seconds, timing = program:kernel("matrix_product"):time({ n, n, group = TILE }, c, a, b, n)
print(("%s: %d x %d"):format(ctx.device.name, n, n))
print(
  ("%.3f ms, %.1f GFLOP/s, median of %d"):format(1e3 * seconds, 2e-9 * n ^ 3 / seconds, timing.runs)
)
return a, b, c
