-- The algorithms over shapes and keys, beside NumPy on seeded data.

local algorithm, numpy, t =
  require "clbuild.algorithm", require "spec.support.numpy", require "spec.support"

local IS_SLOW, HAS_DOUBLES = t.on "oclgrind", t.ctx.device:supports "fp64"

-- Around the tiles and pieces of both paths.
local SHAPES = { "0, 3", "3, 1, 8", "37, 70", "2, 600, 3", "3, 2051" }
for _, shape in ipairs(IS_SLOW and {} or { "70001, 8", "2, 70001", "300, 4100" }) do
  SHAPES[#SHAPES + 1] = shape
end

---Fills in # with the number of each shape, and @ with each of its axes.
local function for_shapes(maker, templates)
  local setup, cases = {}, {}
  for number, shape in ipairs(SHAPES) do
    setup[number] = ("shape = (%s,); a%d = %s"):format(shape, number, maker)
    for _, template in ipairs(templates) do
      for axis = 1, template[1]:find "@" and select(2, shape:gsub("%d+", "")) or 1 do
        local is_refused = template.needs_elements and shape:find "^0" and axis == 1
        cases[#cases + 1] = not is_refused
            and {
              template[1]:gsub("#", number):gsub("@", axis),
              (template[2]:gsub("#", number):gsub("@", axis - 1)),
            }
          or nil
      end
    end
  end
  return table.concat(setup, "\n"), cases
end

local INTEGERS = "rng.integers(-99, 99, shape, np.int32)"

for _, path in ipairs { "cpu", "gpu" } do
  describe(("on the %s path, as in NumPy:"):format(path), function()
    local ctx = t.context_for(path)

    it("sums and positions along each axis", function()
      numpy.agree(
        ctx,
        for_shapes(INTEGERS, {
          { "sum(a#, { axis = @ })", "a#.sum(@)" },
          { "argmax(a#, { axis = @ })", "a#.argmax(@)", needs_elements = true },
        })
      )
    end)

    it("means and variances along each axis, far from zero", function()
      local setup, cases = for_shapes("np.float32(rng.normal(1e6, 1, shape))", {
        { "variance(a#, { axis = @, ddof = 1 })", "np.float32(a#.var(@, np.float64, ddof=1))" },
      })
      cases[#cases + 1] =
        { "mean(a3, { axis = -1, keep_axis = true })", "a3.mean(-1, keepdims=True)" }
      numpy.agree(ctx, setup, cases, 1e-6)
    end)

    it("NaN and ties along an axis", function()
      numpy.agree(
        ctx,
        "a = np.float32(rng.integers(0, 9, (40, 700))); a[3, 650] = a[3, 690] = np.nan",
        {
          { "min(a, { axis = 1 })", "a.min(0)" },
          { "argmin(a, { axis = 2 })", "a.argmin(1)" },
        }
      )
    end)

    it("broadcasts, indices and stencils", function()
      local size = IS_SLOW and 30 or 3000
      numpy.agree(
        ctx,
        ([[
shape = (7, %d, 3); a = %s; w = a.shape[1]
column, plane, one, flat = a[0, :, :1].copy(), a[:, :1].copy(), np.array(5, np.int32), a[:, :, 0].copy()]]):format(
          size,
          INTEGERS
        ),
        {
          {
            "map('c * p + a * k + i3', { a = a, c = column, p = plane, k = one })",
            "np.int32(column * plane + a * one + np.arange(3))",
          },
          { "sum('c * p', { c = column, p = plane }, { axis = 2 })", "(column * plane).sum(1)" },
          {
            "map('t[i1 * w + i2] - t[(i1 + 1) * w + i2 + 1]', { t = whole(flat), w = flat.shape[2] }, { shape = { 6, flat.shape[2] - 1 } })",
            "flat[:-1, :-1] - flat[1:, 1:]",
          },
        }
      )
    end)

    it("transposes", function()
      local setup, cases = for_shapes(INTEGERS, { { "transpose(a#)", "a#.T" } })
      for _, axes in ipairs { "1, 3, 2", "2, 1, 3", "3, 1, 2", "2, 3, 1", "1, 2, 3" } do
        cases[#cases + 1] = {
          ("transpose(a4, { %s })"):format(axes),
          ("a4.transpose(np.array([%s]) - 1)"):format(axes),
        }
      end
      numpy.agree(ctx, setup, cases)
    end)

    it("histograms, with values on the edges", function()
      numpy.agree(
        ctx,
        ("x = np.float32(np.round(rng.normal(0, 1, %d), 1)); holed = np.append(x, np.float32('nan'))"):format(
          IS_SLOW and 5000 or 99999
        ),
        {
          {
            "histogram(holed, { bins = 20, min = -1, max = 1 })",
            "np.histogram(holed, 20, (-1, 1))[0]",
          },
          {
            "histogram(x, { bins = 5000, min = -4, max = 6 })",
            "np.histogram(x, 5000, (-4, 6))[0]",
          },
          { "histogram(x:slice(1, 0))", "np.histogram(x[:0])[0]" },
          { "histogram(x:slice(1, 1))", "np.histogram(x[:1])[0]" },
        }
      )
    end)

    it("totals by key, for runs that are long, short and absent", function()
      local setup, cases = "", {}
      for i, sizes in ipairs { "0, 1", "1, 1", "3000, 2000", IS_SLOW and "3000, 2" or "70001, 3" } do
        local text =
          "n, most = %s; k%d = rng.integers(0, most, n, np.int16); v%d = rng.integers(0, 1 << 31, n, np.int32)\n"
        setup = setup .. text:format(sizes, i, i)
        for lua, python in pairs {
          ["reduce_by_key(k#, v#)"] = "np.unique(k#)",
          ["select(2, reduce_by_key(k#, v#))"] = "np.int64([v#[k# == k].sum() for k in np.unique(k#)])",
          ["select(2, reduce_by_key(k#, v#, 'y'))"] = "np.int32([v#[k# == k][-1] for k in np.unique(k#)])",
        } do
          cases[#cases + 1] = { lua:gsub("#", i), (python:gsub("#", i)) }
        end
      end
      numpy.agree(ctx, setup, cases)
    end)
  end)
end

describe("as in NumPy:", function()
  local ctx = t.context_for(nil)
  local SETUP = [[
x = np.float32(np.round(rng.normal(0, 2, (5, 60)))); x[1, 3] = x[4, 0] = np.nan; x[0, :2] = 0.0, -0.0
line, halves = np.sort(x, None), np.float16(x)
k = rng.integers(-5, 5, (2, 4), np.int32); bytes = rng.integers(0, 256, 999, np.uint8)]]

  it("argsort, sort and take", function()
    numpy.agree(ctx, SETUP, {
      { "argsort(x)", "x.argsort(kind='stable')" },
      { "argsort(x:slice(), { descending = true })", "(-x).argsort(None, kind='stable')" },
      { "sort(x:clone())", "np.sort(x)" },
      { "x", "x" },
      { "take(halves, k)", "halves.take(k)" },
      { "take(x, k, { axis = 1 })", "x.take(k, 0)" },
      { "take(x, k, { axis = 2 })", "x.take(k, 1)" },
    })
  end)

  it("unique and search, with NaNs and both zeros", function()
    numpy.agree(ctx, SETUP, {
      { "unique(x)", "np.unique(x)" },
      { "select(2, unique(x))", "np.unique(x, return_counts=True)[1]" },
      { "search(line, x)", "line.searchsorted(x)" },
      { "search(line, halves, { side = 'right' })", "line.searchsorted(halves, 'right')" },
      { "search(line:slice(1, 0), x)", "line[:0].searchsorted(x)" },
    })
    assert.equal(2, algorithm.search(ctx:buffer("float", { 0, 0.1, 1 }), 0.1))
  end)

  it("search compares integers exactly, whatever their types", function()
    local late = 1700000000000000000
    local unsigned, signed =
      ctx:buffer("ulong", { late, late + 1, -1 }), ctx:buffer("long", { -1, late + 1 })
    assert.same({ 0, 1 }, algorithm.search(unsigned, signed):read())
    assert.same({ 1, 1, 2 }, algorithm.search(signed, unsigned):read())
    assert.equal(2, algorithm.search(ctx:buffer("half", { 2048, 2050 }), 2049))
    t.fails("argument", "max(x, y)", algorithm.reduce_by_key, signed, signed, "max")
  end)

  it("a Lua float keeps its digits beside vectors and structs", function()
    if not HAS_DOUBLES then
      pending "the device has no doubles"
    end
    local function first(text, element, value, k, options)
      return algorithm.map(text, { p = ctx:buffer(element, { value }), k = k }, options)[1]
    end
    local Body = require("clbuild").struct("Body", { { "id", "float" }, { "mass", "double" } })
    assert.same({ 1e-60, 2e-60 }, first("p * k", "double2", { 1, 2 }, 1e-60))
    assert.equal(0.1, first("p.mass * k", Body, { id = 0, mass = 1 }, 0.1))
    assert.equal(0.5, first("p.x - k", "long2", { 1700000001, 0 }, 1700000000.5))
    assert.same({ 0.1, 1 }, first("(double2)(k, p)", "float", 1, 0.1, { type = "double2" }))
    assert.same({ 0.5, 1 }, first("p * k", "float2", { 1, 2 }, 0.5))
  end)

  it("the types of sums, means, scans and counts of small integers", function()
    numpy.agree(ctx, SETUP, {
      { "sum(bytes, { axis = 1 })", "bytes.sum(0)" },
      { "mean(k, { axis = 2 })", "k.mean(1)" },
      { "scan(bytes, { type = 'long' })", "bytes.cumsum(dtype=np.int64)" },
      { "histogram(bytes, { bins = 7 })", "np.histogram(bytes, 7)[0]" },
    }, 1e-7)
  end)

  it("the mean and variance of everything", function()
    local times = ctx:buffer("int", { 1700000000, 1700000010, 1700000020 })
    assert.same(
      { 1700000010, 100 },
      { algorithm.mean(times), algorithm.variance(times, { ddof = 1 }) }
    )
    local nothing = algorithm.mean(times:slice(1, 0))
    assert.is_true(nothing ~= nothing)
    if HAS_DOUBLES then
      local far = ctx:buffer("double", { 1e15 + 1, 1e15 + 3 })
      assert.equal(4, algorithm.variance("2 * x", { x = far }))
    end
  end)

  it("a histogram needs a finite range, and gives its edges", function()
    local x = ctx:buffer("float", { 0, 4, 0 / 0 })
    t.fails("argument", "has a NaN", algorithm.histogram, x)
    t.fails("argument", "greater than max", algorithm.histogram, x, { min = 2, max = 1 })
    t.fails("argument", "than the data's max", algorithm.histogram, x:slice(1, 2), { min = 9 })
    t.fails("argument", "a finite float", algorithm.histogram, x, { min = 0, max = 1e39 })
    t.fails("argument", "its name", algorithm.histogram, x, 20)
    t.fails("argument", "pass nil", algorithm.reduce_by_key, x, x, { exact = false })
    t.fails("argument", "named x", algorithm.filter, x, "x > 0", { inputs = { x = 1 } })
    assert.same({ 0, 2, 4 }, select(2, algorithm.histogram(x:slice(1, 2), { bins = 2 })))
  end)

  it("a take of many tiles has every element, and finds a stray in the last", function()
    local gpu = t.context_for "gpu"
    local backwards = algorithm.range(gpu, "int", 2500, 0, -1)
    assert.equal(0, algorithm.sum("x != i", { x = algorithm.take(backwards, backwards) }))
    backwards[2501] = 2501
    t.fails("argument", "positions[2501] is 2501", algorithm.take, backwards, backwards)
  end)

  it("inexact normal deviates are near the exact ones", function()
    local gpu = t.context_for "gpu"
    local function draw(exact)
      return algorithm.random(
        gpu,
        "float",
        { 99, 99 },
        { seed = 4, distribution = "normal", exact = exact }
      )
    end
    numpy.assert_same(draw(true), draw(false), t.on "nvidia" and 2e-6 or 1e-3, "deviates")
  end)
end)
