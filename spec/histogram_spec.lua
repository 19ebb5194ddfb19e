-- Which bin a value goes in.

local algorithm, t = require "clbuild.algorithm", require "spec.support"

local INTEGERS = {
  uchar = { 0, 255 },
  int = { -1 << 31, (1 << 31) - 1 },
  uint = { 0, (1 << 32) - 1 },
  long = { -1 << 52, 1 << 52 },
}

---Some are the whole type or reach past it, and some are too narrow for arithmetic to find a bin.
local function random_range(element)
  local least, most = table.unpack(INTEGERS[element] or { -1 << 20, 1 << 20 })
  local ends = { least, most, most + 1, least - 1, 0, least - most, math.random(least, most) }
  local min, bins = ends[math.random(#ends)], math.random(1 << math.random(0, 8))
  local widths = { bins, 3 * bins, math.random() * 9, math.random(most - least), most - least }
  min = math.random(4) == 1 and min + math.random() or min
  local width = math.max(widths[math.random(#widths)], math.abs(min) * bins * 2 ^ -50)
  if element == "double" and math.random(3) == 1 then
    width = (math.abs(min) + 1) * bins * 2 ^ -math.random(46, 53)
  end
  return math.random(2) == 1 and { bins = bins, min = min, max = min + width }
    or { bins = bins, min = min - width, max = min }
end

---@return number[] values of that type: on each edge, just beside it, and inside its bin
local function values_near(edges, element)
  local values, limits =
    { table.unpack(INTEGERS[element] or { 0 / 0, 1 / 0, -1 / 0 }) }, INTEGERS[element]
  local grain = element == "float" and 2 ^ -24 or 2 ^ -53
  for i, edge in ipairs(edges) do
    for _, near in ipairs { edge, edge + math.random() * ((edges[i + 1] or edge + 9) - edge) } do
      for step = -2, 2 do
        values[#values + 1] = limits
            and math.min(math.max(math.floor(near) + step, limits[1]), limits[2])
          or near + step * grain * math.max(math.abs(near), 1e-9)
      end
    end
  end
  return values
end

local function counted_by(edges, values)
  local counts = t.list(#edges - 1, function()
    return 0
  end)
  for _, value in ipairs(values) do
    local bin = value >= edges[1] and value <= edges[#edges] and #counts
    while bin and value < edges[bin] do
      bin = bin - 1
    end
    if bin then
      counts[bin] = counts[bin] + 1
    end
  end
  return counts
end

for _, path in ipairs { "cpu", "gpu" } do
  describe(("on the %s path,"):format(path), function()
    local ctx = t.context_for(path)

    for _, element in ipairs { "uchar", "int", "uint", "long", "float", "double" } do
      it(("the counts of %s agree with the edges, for seeded ranges"):format(element), function()
        if element == "double" and not ctx.device:supports "fp64" then
          pending "the device has no doubles"
        end
        math.randomseed(t.seed)
        for _ = 1, tonumber(os.getenv "PROPERTY_ROUNDS") or t.on "oclgrind" and 3 or 60 do
          local range = random_range(element)
          local _, edges = algorithm.histogram(ctx:buffer(element, 1), range)
          local x <close> = ctx:buffer(element, values_near(edges, element))
          local what = ("%d bins from %.17g to %.17g"):format(range.bins, range.min, range.max)
          assert.same(counted_by(edges, x:read()), algorithm.histogram(x, range):read(), what)
        end
      end)
    end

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
      assert.same({ 0 }, counts("long", { least }, { bins = 1, min = 0, max = 1.5 * 2 ^ 63 }))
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
  end)
end

it("a histogram's edges are the caller's own list", function()
  local x, options = t.ctx:buffer("float", { 0, 1 }), { bins = 2 }
  select(2, algorithm.histogram(x, options))[2] = 99
  assert.same({ 0, 0.5, 1 }, select(2, algorithm.histogram(x, options)))
end)

it("a range that one type has used serves a wider one", function()
  local range = { bins = 1, min = 0, max = 9 }
  assert.same({ 1 }, algorithm.histogram(t.ctx:buffer("int", { 1 }), range):read())
  assert.same({ 0 }, algorithm.histogram(t.ctx:buffer("long", { (1 << 32) + 1 }), range):read())
end)
