-- scatter, weighted histograms and totals by key, beside NumPy on seeded data.

local algorithm, cl = require "clbuild.algorithm", require "clbuild"
local numpy, t = require "spec.support.numpy", require "spec.support"

local SETUP = ("n = %d\n"):format(t.on "oclgrind" and 4200 or 70001)
  .. [[
def at(op, out, where, values):
    out = out.copy()
    op.at(out, where, values) if op else out.__setitem__(where, values)
    return out
def by_key(op, keys, values):
    return np.array([op.reduce(values[keys == k], 0) for k in np.unique(keys)])
few, far = rng.integers(-40, 40, n, np.int32), rng.integers(0, 5, 60, np.int32) * 70000
some = rng.integers(0, min(n, 9000), n, np.int32); holed = few // 3 * 3; short = few[:50]; apart = short * 99999
f = np.float32(rng.integers(-99, 99, n) / 8); f60 = f[:60]; ints = rng.integers(-1 << 31, 1 << 31, n, np.int32)
nans = f.copy(); nans[7] = np.nan
small, middle, large = (np.float32(rng.integers(-9, 9, size)) for size in (40, 9000, 300000))
cube, layers = np.float32(rng.normal(size=(3, 40, 5))), np.float32(rng.normal(size=(3, 50, 5)))
rows = np.float32(rng.integers(0, 9, (n, 4))); rows50 = rows[:50]
]]

for _, path in ipairs { "cpu", "gpu" } do
  describe(("on the %s path, as in NumPy:"):format(path), function()
    local ctx = t.context_for(path)

    it("scatter adds into few, many and sparse slots", function()
      numpy.agree(ctx, SETUP, {
        { "scatter(small:clone(), few, f, { op = 'add' })", "at(np.add, small, few, f)" },
        { "scatter(small:clone(), few, f, any_order)", "at(np.add, small, few, f)" },
        { "scatter(middle:clone(), some, f, any_order)", "at(np.add, middle, some, f)" },
        { "scatter(large:clone(), far, f60, { op = 'add' })", "at(np.add, large, far, f60)" },
      }, 0, { any_order = { op = "add", exact = false } })
    end)

    it("scatter keeps the last, the least or the greatest", function()
      numpy.agree(ctx, SETUP, {
        {
          "scatter(cube:clone(), short, layers, { axis = 2 })",
          "at(None, cube, np.s_[:, short], layers)",
        },
        { "scatter(small:clone(), few, nans, { op = 'min' })", "at(np.minimum, small, few, nans)" },
        { "scatter(ints:clone(), some, ints, { op = 'max' })", "at(np.maximum, ints, some, ints)" },
      })
    end)

    it("a stray position is a fault, and the others are still added", function()
      local out, at = ctx:buffer("float", 3), ctx:buffer("int", { 0, 3, -1, -4, 0 })
      algorithm.scatter(out, at, ctx:buffer("float", { 1, 2, 3, 4, 5 }), { op = "add" })
      t.fails("fault", { "position at index 1", "3 elements" }, ctx.finish, ctx)
      assert.same({ 6, 0, 3 }, out:read())
    end)

    it("histograms with weights", function()
      numpy.agree(ctx, SETUP, {
        { "histogram(f, { bins = 9, weights = f })", "np.histogram(f, 9, weights=f)[0]" },
      })
    end)

    it("the variance of 64-bit integers keeps their last digits", function()
      local at = ctx.device:supports "fp64" and 1700000000000000000 or 170000000000
      for element, first in pairs { long = -at, ulong = at } do
        local x = algorithm.map(
          "first + i % 3",
          { x = ctx:buffer("uchar", 1200), first = first },
          { type = element }
        )
        local along = algorithm.variance(x:reshape { 2, 600 }, { axis = 2 })
        for _, found in ipairs { algorithm.variance(x), algorithm.variance(x:slice(1, 3)), along[2] } do
          assert.is_near(2 / 3, found, 0.01)
        end
      end
    end)

    it("totals by key of rows and vectors, for keys with gaps and keys far apart", function()
      numpy.agree(ctx, SETUP, {
        { "unique(holed)", "np.unique(holed)" },
        { "select(2, unique(holed))", "np.unique(holed, return_counts=True)[1]" },
        {
          "select(2, reduce_by_key(holed, rows, nil, { exact = false }))",
          "by_key(np.add, holed, rows)",
        },
        {
          "select(2, reduce_by_key(apart, rows50:slice():as 'float4')):as 'float':reshape { -1, 4 }",
          "by_key(np.add, apart, rows50)",
        },
      })
    end)
  end)
end

describe("scatter", function()
  local ctx = t.ctx

  it("takes numbers, lists and vectors, and can be recorded", function()
    local points = ctx:buffer("float3", 2)
    local at = ctx:buffer("long", { 1, 1, 0 })
    ctx
      :record(function()
        algorithm.scatter(points, at, { 1, 2, 3 }, { op = "add" })
      end)
      :run(2)
    assert.same({ { 2, 4, 6 }, { 4, 8, 12 } }, points:read())
    local bytes = algorithm.scatter(ctx:buffer("uchar", { 5, 6, 7 }), { 0, 2 }, -3, { op = "max" })
    assert.same({ 5, 6, 7 }, bytes:read())
  end)

  it("reads its values as they were before the call", function()
    local x = ctx:buffer("int", { 1, 2, 3 })
    assert.same({ 3, 1, 2 }, algorithm.scatter(x, { 1, 2, 0 }, x):read())
  end)

  it("refuses what does not fit, and changes nothing", function()
    local out, at = ctx:buffer("int", { 1, 2, 3 }), ctx:buffer("int", { 0, 1 })
    local function refuses(parts, ...)
      t.fails("argument", parts, algorithm.scatter, ...)
    end
    refuses({ "{3}", "{2}" }, out, at, ctx:buffer("int", 3))
    refuses("fraction", out, at, ctx:buffer("float", 2))
    refuses("0.5", out, at, 0.5)
    refuses("integers", out, ctx:buffer("float", 2), 1)
    refuses("add", out, at, 1, { op = "ad" })
    refuses("axis", out, at, 1, { axis = 2 })
    refuses(
      "struct",
      ctx:buffer(cl.struct("P", { { "x", "int" } }), 2),
      at,
      { x = 1 },
      { op = "add" }
    )
    assert.same({ 1, 2, 3 }, out:read())
  end)
end)
