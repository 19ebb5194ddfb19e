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

    it("histograms of 64-bit integers that doubles would round", function()
      local function counts(element, values, options)
        return algorithm.histogram(ctx:buffer(element, values), options):read()
      end
      local least, most = math.mininteger, math.maxinteger
      for _, element in ipairs { "long", "ulong" } do
        local at = 1700000000000000000
        local around = { at - 1, at + 999999999, at + 1000000000, at + 2000000001 }
        assert.same(
          { 1, 1 },
          counts(element, around, { bins = 2, min = at, max = at + 2000000000 })
        )
        assert.same({ 2, 2 }, counts(element, around, { bins = 2 }))
        assert.same(
          { 1 },
          counts(element, { at, at + 1, at + 2 }, { bins = 1, min = at + 1, max = at + 1 })
        )
        assert.same({ 0, 2, 0 }, counts(element, { at + 1, at + 1 }, { bins = 3 }))
      end
      assert.same({ 2, 2 }, counts("long", { least, -1, 0, most }, { bins = 2 }))
      assert.same({ 2, 2 }, counts("ulong", { 0, most, least, -1 }, { bins = 2 }))
      assert.same(
        { 1, 1, 0 },
        counts("long", { least, most }, { bins = 3, min = -2 ^ 63, max = 2 ^ 64 + 2 ^ 20 })
      )
      assert.same({ 0 }, counts("long", { most }, { bins = 1, min = 2 ^ 63, max = 2 ^ 64 }))
      assert.same({ 0 }, counts("ulong", { 0, -1 }, { bins = 1, min = -9, max = -1 }))
    end)

    it("histograms of values on, beside and beyond the edges", function()
      for _, element in ipairs { "int", "long", "float" } do
        local inputs = { x = ctx:buffer("uchar", 21 * 400) }
        local x = algorithm.map("i % 21 - 4", inputs, { type = element })
        for bins, expected in pairs { [12] = { 1, 2 }, [4] = { 3, 4 }, [24] = { 1, 1 } } do
          local counts = algorithm.histogram(x, { bins = bins, min = 0, max = 12 })
          assert.same({ 400 * expected[1], 400 * expected[2] }, { counts[1], counts[bins] })
          assert.equal(400 * 13, algorithm.sum(counts))
        end
      end
    end)

    it("histograms with more bins than local memory holds", function()
      if t.on("oclgrind", "rusticl") then
        pending "the driver is too slow, or cuts long loops short"
      end
      local bins, each = 9000, t.on "nvidia" and 300 or 20
      local keys = algorithm.map(
        "i % bins",
        { x = ctx:buffer("uchar", bins * each), bins = bins },
        { type = "int" }
      )
      local counts = algorithm.histogram(keys, { bins = bins, min = 0, max = bins })
      assert.same({ each, each }, { algorithm.min(counts), algorithm.max(counts) })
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

it("a histogram's edges are the caller's own list", function()
  local x, options = t.ctx:buffer("float", { 0, 1 }), { bins = 2 }
  select(2, algorithm.histogram(x, options))[2] = 99
  assert.same({ 0, 0.5, 1 }, select(2, algorithm.histogram(x, options)))
end)
