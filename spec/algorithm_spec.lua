local algorithm, cl, t = require "clbuild.algorithm", require "clbuild", require "spec.support"

local NAN = 0 / 0

local function randoms(count, least, most)
  return t.list(count, function()
    return math.random(least, most)
  end)
end

local function mapped(values, transform)
  return t.list(#values, function(i)
    return transform(values[i], i)
  end)
end

---luassert is too slow for long lists.
local function assert_elements(expected, buffer)
  local actual = buffer:read()
  for i = 1, math.max(#expected, #actual) do
    if expected[i] ~= actual[i] then
      error(
        ("element %d of %d: expected %s, got %s"):format(i, #expected, expected[i], actual[i]),
        2
      )
    end
  end
end

-- Around each path's tiles. The simulator is too slow for the largest.
local SIZES = {
  gpu = {
    0,
    1,
    2,
    255,
    257,
    1023,
    1024,
    1025,
    3839,
    3840,
    3841,
    4096,
    4097,
    5120,
    5121,
    7919,
    not t.on "oclgrind" and 131071 or nil,
  },
  cpu = {
    0,
    1,
    2,
    7,
    8,
    9,
    17,
    16383,
    16384,
    16385,
    table.unpack(t.on "oclgrind" and {} or { 65536, 65537, 131071 }),
  },
}

for path, sizes in pairs(SIZES) do
  describe(("on the %s path"):format(path), function()
    local ctx = t.context_for(path)
    local function at_each_size(name, check)
      it(name .. " matches Lua", function()
        for _, size in ipairs(sizes) do
          math.randomseed(size)
          local values = randoms(size, -1000, 1000)
          check(values, ctx:buffer("int", values))
        end
      end)
    end

    at_each_size("map", function(values, a)
      assert_elements(
        mapped(values, function(x, i)
          return x * x + 3 * (i - 1)
        end),
        algorithm.map("a*b + k*i", { a = a, b = a, k = 3 })
      )
    end)

    at_each_size("each reduction", function(values, a)
      local sum, least, most = 0, nil, nil
      for i, x in ipairs(values) do
        sum, least, most =
          sum + x,
          least and values[least] <= x and least or i,
          most and values[most] >= x and most or i
      end
      assert.same({ sum, least, most, values[least], values[most] }, {
        algorithm.sum(a),
        algorithm.argmin(a),
        algorithm.argmax(a),
        algorithm.min(a),
        algorithm.max(a),
      })
      assert.equal(values[#values], algorithm.reduce(a, "y")) -- not commutative
    end)

    at_each_size("scan", function(values, a)
      local sum, most = 0, -2000
      assert_elements(
        mapped(values, function(x)
          sum = sum + x
          return sum
        end),
        algorithm.scan(a)
      )
      assert_elements(
        mapped(values, function(_, i)
          most = math.max(most, values[i - 1] or most)
          return most
        end),
        algorithm.scan(a, { exclusive = true, op = "max(x, y)", identity = -2000, out = a })
      )
    end)

    at_each_size("filter", function(values, a)
      local kept = {}
      for _, x in ipairs(values) do
        kept[#kept + 1] = x > 100 and x or nil
      end
      assert_elements(kept, algorithm.filter(a, "x > floor_", { inputs = { floor_ = 100 } }))
    end)

    at_each_size("a stable sort", function(values)
      local order, descending = t.list(#values, math.abs), #values % 2 == 0
      local keys, positions = ctx:buffer("short", values), ctx:buffer("int", order)
      table.sort(order, function(a, b)
        return values[a] == values[b] and a < b
          or values[a] ~= values[b] and (values[a] > values[b]) == descending
      end)
      assert.equal(keys, algorithm.sort(keys, { values = positions, descending = descending }))
      assert_elements(order, positions)
      assert_elements(
        mapped(order, function(i)
          return values[i]
        end),
        keys
      )
    end)

    it("bytes keep their values beside a position or a flag", function()
      local a = algorithm.map("i * 37 % 101", {}, { out = ctx:buffer("char", 3000) })
      assert.same({ 31, 65 }, { algorithm.argmax(a), algorithm.reduce(a, "y") })
    end)

    it("a greatest element is found in any block, and the first of equals wins", function()
      local a = ctx:buffer("float", 2000):fill(-2)
      for _, position in ipairs { 2000, 1025, 1024, 512, 1 } do
        a[position] = -1
        assert.same({ position, -1 }, { algorithm.argmax(a), algorithm.max(a) })
      end
      a[1500] = -NAN
      a[1900] = NAN
      assert.same({ 1500, 1500 }, { algorithm.argmax(a), algorithm.argmin(a) })
    end)

    it("NaN wins min and max and sorts last; -0 is less than 0", function()
      local a = ctx:buffer("float", { 1, NAN, -math.huge, 0.0, -0.0, NAN })
      assert.same(
        { 2, 2, true },
        { algorithm.argmin(a), algorithm.argmax(a), algorithm.sum(a) ~= algorithm.sum(a) }
      )
      assert.same({ 2, 1 }, { algorithm.argmin(a:slice(4, 5)), algorithm.argmax(a:slice(4, 5)) })
      assert.equal(
        "-inf 0.0 -0.0 1.0 nan nan",
        (table.concat(algorithm.sort(a):read(), " "):gsub("-nan", "nan"))
      )
    end)
  end)
end

local ctx = t.context_for(nil)

describe("every element type", function()
  for _, element in ipairs {
    "char",
    "uchar",
    "short",
    "ushort",
    "int",
    "uint",
    "long",
    "ulong",
    "half",
    "float",
    "double",
  } do
    it(element .. " is made, summed, scanned, filtered and sorted", function()
      if element == "double" and not t.ctx.device:supports "fp64" then
        pending "the device has no doubles"
      end
      local keys = algorithm.random(ctx, element, 300, { seed = 3 })
      local expected = keys:read()
      table.sort(expected, element == "ulong" and math.ult or nil)
      assert.equal(expected[300], algorithm.max(keys))
      assert_elements(expected, algorithm.sort(keys))
      local small = algorithm.range(ctx, element, 10, 1, -3)
      assert.equal(22, algorithm.sum(small))
      assert_elements({ 10, 14 }, algorithm.scan(algorithm.filter(small, "(int)x % 2 == 0")))
    end)
  end
end)

describe("an expression", function()
  local bytes = ctx:buffer("uchar", { 200, 100 })

  it("has the type of its inputs, unless told or unless it yields a float", function()
    if not t.ctx.device:supports "fp64" then
      pending "the device has no doubles"
    end
    local function result(...)
      local out = algorithm.map(...)
      return { out.type, out[1] }
    end
    assert.same({ "uchar", 55 }, result("255 - a", { a = bytes }))
    assert.same({ "uchar", 144 }, result("a + a", { a = bytes }, { type = "uchar" }))
    assert.same({ "int", 400 }, result("a + a", { a = bytes }, { type = "int" }))
    assert.same({ "float", 100.0 }, result("a * k", { a = bytes, k = 0.5 }))
    assert.same(
      { "double", 200.1 },
      result("a + k", { a = ctx:buffer("double", { 200 }), k = 0.1 })
    )
  end)

  it("is summed in 64 bits, which wrap", function()
    assert.same({ 300, 50000 }, { algorithm.sum(bytes), algorithm.sum("a * a", { a = bytes }) })
    assert.equal(math.mininteger, algorithm.sum(ctx:buffer("long", { math.maxinteger, 1 })))
  end)

  it("is reduced in its own type", function()
    if not t.ctx.device:supports "fp64" then
      pending "the device has no doubles"
    end
    assert.equal(
      2,
      algorithm.argmax("(double)a", { a = ctx:buffer("int", { 1 << 24, (1 << 24) + 1 }) })
    )
    assert.equal(-4, algorithm.min("(long)a - 5", { a = ctx:buffer("ulong", { 1, 9 }) }))
    assert.equal(0x3DCCCCCD, algorithm.max("as_uint(a)", { a = ctx:buffer("float", { 0.1 }) }))
    local Ball = cl.struct("Ball", { { "id", "int" }, { "mass", "float" } })
    assert.equal(2.5, algorithm.sum("b.mass", { b = ctx:buffer(Ball, { { id = 1, mass = 2.5 } }) }))
    assert.equal("double", algorithm.map("a * k", { a = bytes, k = cl.value("double", 1) }).type)
  end)

  it("needs an identity that is one", function()
    t.fails("argument", { "identity", "got 10" }, algorithm.reduce, bytes, "x + y", 10)
    assert.equal(300, algorithm.reduce(bytes, "x + y", 0))
    assert.equal(44, algorithm.reduce(bytes, "x + y", 0, { type = "uchar" }))
  end)

  it("is built once, whatever its numbers, and runs as one kernel", function()
    local trace = t.folder() .. "/trace.json"
    algorithm.map("a - k", { a = bytes, k = 1 })
    assert.equal(198, ctx:trace(trace, algorithm.map, "a - k", { a = bytes, k = 2 })[1])
    t.lacks(t.read(trace), '"build"')
    assert.equal(1, select(2, t.read(trace):gsub('"kernel"', "")))
  end)

  it("calls a linked library", function()
    local options = {
      link = ctx:library { "int half_of(int x) { return x / 2; }" },
      preamble = "int half_of(int);",
    }
    assert.same({ 100, 50 }, algorithm.map("half_of(a)", { a = bytes }, options):read())
  end)

  it("works on slices at any position, also into an overlapping one", function()
    local a = ctx:buffer("int", { 1, 2, 3, 4 })
    algorithm.map("10 * x", { x = a:slice(1, 3) }, { out = a:slice(2, 4) })
    algorithm.sort(a:slice(2, 4), { descending = true })
    assert.same({ 1, 30, 20, 10 }, a:read())
  end)

  it("with a fault is pointed into", function()
    t.fails(
      "compile",
      { "expression:1:5: error", "a + qqzz" },
      algorithm.map,
      "a + qqzz",
      { a = bytes }
    )
    t.fails("compile", "op:1:8: error", algorithm.reduce, bytes, "max(x, z)", 0)
  end)

  it("refuses inputs that do not go together", function()
    t.fails(
      "argument",
      "a has 2 elements and b has 3",
      algorithm.map,
      "a + b",
      { a = bytes, b = ctx:buffer("int", 3) }
    )
    t.fails(
      "argument",
      "keys has 2 elements and values has 3",
      algorithm.sort,
      bytes,
      { values = ctx:buffer("int", 3) }
    )
    t.fails("argument", "at least one buffer", algorithm.sum, "k", { k = 1 })
    t.fails("argument", "integer or float", algorithm.max, ctx:buffer("int2", 1))
  end)
end)

describe("random", function()
  it("is Philox, and has the same bits on every device", function()
    assert.same(
      { 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 },
      algorithm.random(ctx, "uint", 4, { seed = 0 }):read()
    )
    local function digest(element, distribution)
      return require("clbuild.support.system")
        .digest(
          algorithm
            .random(ctx, element, 2001, { seed = 9, distribution = distribution })
            :read_bytes()
        )
        :sub(1, 16)
    end
    assert.same(
      { "d7f18bf2cbe7d487", "61e034ee098d151b" },
      { digest "float", digest("float", "normal") }
    )
    assert.is_true(
      not ctx.device:supports "fp64" or digest("double", "normal") == "96663263646a22c3"
    )
  end)

  it("has the same bits on both paths, whatever is left over for the last block", function()
    local narrow, wide = t.context_for "cpu", t.context_for "gpu"
    for element, distribution in pairs { float = "normal", int = "uniform", long = "uniform" } do
      for _, count in ipairs { 0, 3, 8192, 8197 } do
        local options = { seed = count, distribution = distribution }
        local expected = algorithm.random(narrow, element, count, options):read()
        assert_elements(expected, algorithm.random(wide, element, count, options))
      end
    end
  end)

  it("has the moments of its distribution", function()
    for distribution, moments in pairs { uniform = { 1 / 2, 1 / 3, 1 / 5 }, normal = { 0, 1, 3 } } do
      local x = algorithm.random(ctx, "float", 10000, { seed = 1, distribution = distribution })
      for i, power in ipairs { "x", "x*x", "x*x*x*x" } do
        assert.near(moments[i], algorithm.sum(power, { x = x }) / #x, 0.03 + moments[i] / 15)
      end
    end
  end)
end)

describe("Oclgrind", function()
  it("does report a race and an overrun", function()
    if not t.on "oclgrind" then
      pending "the driver checks for neither"
    end
    local script = 't.kernel(t.K "o[1] + get_global_id(0)"):run(2, t.ctx:buffer("int", 1))'
    t.has(t.script(script, "OCLGRIND_DATA_RACES=1"), "data race", "Invalid read")
  end)
end)

describe("at a large size", function()
  local function needs(bytes)
    if t.on "oclgrind" then
      pending "the simulator would take hours"
    elseif ctx.device.max_mem_alloc_size < bytes then
      pending "the device cannot allocate that much at once"
    end
  end

  it("a float sum stays accurate, also without doubles", function()
    needs(1 << 28)
    for _, mode in ipairs { "", "no doubles" } do
      t.script(
        ([[
        shim.mode %q
        local sum = require("clbuild.algorithm").sum(t.ctx:buffer("float", 1 << 26):fill(0.1))
        assert(math.abs(sum / (1 << 26) / cl.value("float", 0.1).value - 1) < 1e-7, sum)]]):format(
          mode
        )
      )
    end
  end)

  it("a sort is whole, also where a driver cuts long loops short", function()
    needs(1 << 24)
    local keys = algorithm.random(ctx, "ushort", 1 << 22, { seed = 5 })
    local total = algorithm.sum(keys)
    algorithm.sort(keys)
    local descents = algorithm.sum("a > b", { a = keys:slice(1, -2), b = keys:slice(2, -1) })
    assert.same({ 0, total }, { descents, algorithm.sum(keys) })
  end)

  it("a fill of over 2 GiB reaches every piece", function()
    local count = (1 << 29) + 8
    needs(4 * count)
    local x <close> = ctx:buffer("int", count):fill(7, 5, count - 4)
    assert.same({ 0, 7, 7, 0 }, { x[4], x[5], x[count - 4], x[count - 3] })
    assert.same({ 7, 7, 7, 7 }, x:read((1 << 28) + 3, (1 << 28) + 6))
  end)

  it("a profile has the time of every piece of a fill", function()
    local count, beyond_any_memory = (1 << 28) + 4, 5e13
    needs(4 * count)
    local report = ctx:profile(function()
      local x <close> = ctx:buffer("int", count)
      x:fill(7)
    end)
    assert.equal(2, #report)
    for _, row in ipairs(report) do
      assert.is_true(
        row.bytes == 4 * count and row.bytes / row.seconds < beyond_any_memory,
        tostring(report)
      )
    end
  end)

  it("a fill reaches odd bytes beyond 2 GiB", function()
    needs((1 << 31) + 9)
    t.script [[
      shim.mode(t.on "pocl" and "NVIDIA's" or nil) -- which needs another way there
      local far = 1 << 31
      local x <close> = t.ctx:buffer("uchar", far + 9, { zero = false })
      x:fill(1, far - 4, far + 9)
      x:slice(far - 2):fill(7, 2, 7)
      assert(table.concat(x:read(far - 4, far + 9)) == "11177777711111")]]
  end)

  it("positions pass 2^31", function()
    local count = (1 << 31) + 5
    needs(count)
    local a <close> = ctx:buffer("uchar", count, { zero = false })
    algorithm.map("i == last ? 7 : i % 2", { a = a, last = count - 2 }, { out = a })
    assert.same({ count - 1, (1 << 30) + 8 }, { algorithm.argmax(a), algorithm.sum(a) })
    assert.same({ 7 }, algorithm.filter(a, "x > 1"):read())
    assert.equal(((1 << 30) + 8) % 256, algorithm.scan(a, { out = a })[count])
  end)
end)
