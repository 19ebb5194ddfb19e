-- lua5.4 tune_matrix_product.lua [SIDE [SECONDS]]
-- Finds the fastest tile for the matrix product. SIDE is a multiple of 64.

local algorithm = require "clbuild.algorithm"
local cl = require "clbuild"
local tune = require "clbuild.tune"
local here = arg[0]:match "(.*)/" or "."
local n, budget = tonumber(arg[1]) or 512, tonumber(arg[2]) or 60

local ctx = cl.context()
local spec = { file = here .. "/kernels/matrix_product.cl" }
local a = algorithm.random(ctx, "float", n * n, { seed = 1 })
local b = algorithm.random(ctx, "float", n * n, { seed = 2 })
local c, expected = ctx:buffer("float", n * n), ctx:buffer("float", n * n)

local usual = ctx:program(spec):build { defines = { TILE = 16, ROWS = 1 } }
local before = usual:kernel("matrix_product"):time({ n, n, group = 16 }, expected, a, b, n)

local best, results = tune {
  context = ctx,
  spec = spec,
  kernel = "matrix_product",
  space = { TILE = { 16, 32, 64 }, ROWS = { 1, 4, 8, 16 } },
  range = function(config)
    return { n, n // config.ROWS, group = { config.TILE, config.TILE // config.ROWS } }
  end,
  args = { c, a, b, n },
  check = function()
    return algorithm.max("fabs(c - expected)", { c = c, expected = expected }) < 1e-4 * n
  end,
  budget = budget,
}

print(("%s: %d x %d"):format(ctx.device.name, n, n))
for _, try in ipairs(results) do
  local outcome = try.reason or ("%.3f ms"):format(1e3 * try.seconds)
  print(("  TILE %2d, ROWS %2d: %s"):format(try.config.TILE, try.config.ROWS, outcome))
end
print(
  ("best: TILE %d, ROWS %d, %.2f times as fast as TILE 16, ROWS 1"):format(
    best.TILE,
    best.ROWS,
    before / results[1].seconds
  )
)
return a, b, expected, results
