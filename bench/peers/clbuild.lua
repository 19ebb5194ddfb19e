local cl = require "clbuild"
local case, device, n, folder = arg[1], arg[2], tonumber(arg[3]), arg[4]

local SAMPLES, LAUNCHES, PRIME_BELOW = 9, 20000, { [1 << 24] = 16777213, [1 << 26] = 67108859 }
local ctx = cl.context(device)
local cases = {}

---The first run warms up.
local function measure(metric, work, repeats, prepare)
  local samples = {}
  for i = 0, SAMPLES do
    local _ = prepare and prepare()
    ctx:finish()
    local start = cl.clock()
    work()
    ctx:finish()
    samples[i] = (cl.clock() - start) / (repeats or 1)
  end
  print(metric, table.concat(samples, " "))
end

local function vector_add()
  return ctx:build({ file = folder .. "/add.cl" }):kernel "vectorAdd"
end

function cases.launch()
  local add, a, b, c =
    vector_add(), ctx:buffer("float", { 1 }), ctx:buffer("float", { 2 }), ctx:buffer("float", 1)
  measure("launch", function()
    for _ = 1, LAUNCHES // 2 do -- every argument changes every time
      add:run(1, c, a, b, 1)
      add:run(1, a, b, c, 0)
    end
  end, LAUNCHES)
  assert(c[1] == 3)
end

function cases.tables()
  local values, buffer = {}, ctx:buffer("float", 1 << 20)
  for i = 1, #buffer do
    values[i] = i + 0.5
  end
  measure("table_to", function()
    buffer:write(values)
  end)
  measure("table_from", function()
    values = buffer:read()
  end, 1, collectgarbage)
  assert(values[#buffer] == #buffer + 0.5)
end

function cases.pinned()
  local host, buffer = ctx:host("float", 1 << 26):fill(7), ctx:buffer("float", 1 << 26)
  measure("upload", function()
    buffer:write(host)
  end)
  host:fill(0)
  measure("download", function()
    buffer:read_into(host)
  end)
  assert(host[#host] == 7)
end

function cases.add()
  local add, c = vector_add(), ctx:buffer("float", n)
  local a, b = ctx:buffer("float", n):fill(1), ctx:buffer("float", n):fill(2)
  for _, size in ipairs { PRIME_BELOW[n], n } do
    measure(size == n and "add" or "add_prime", function()
      add:run(size, c, a, b, size)
    end)
    assert(c[size] == 3)
  end
end

function cases.start()
  local out, start = ctx:buffer("float", 64), cl.clock()
  local program = ctx:link {
    { file = folder .. "/unit1.cl" },
    { file = folder .. "/unit2.cl" },
    { file = folder .. "/unit3.cl" },
  }
  program:kernel("k1"):run(#out, out, 0.5)
  assert(out[1] > 0)
  print(program.cached and "start_cached" or "start", cl.clock() - start)
end

local function random(element, seed)
  return require("clbuild.algorithm").random(ctx, element, n, { seed = seed })
end

local function assert_near(actual, expected)
  assert(math.abs(actual - expected) <= 1e-4 * math.max(1, math.abs(expected)), actual)
end

function cases.map()
  local map = require("clbuild.algorithm").map
  local inputs = { a = random("float", 1), b = random("float", 2) }
  local out = ctx:buffer("float", n)
  measure("map", function()
    map("a*b + 2*a - b", inputs, { out = out })
  end)
  measure("map_new", function()
    out:release()
    out = map("a*b + 2*a - b", inputs)
  end)
  for i = n, 1, -n // 100 do
    assert_near(out[i], inputs.a[i] * inputs.b[i] + 2 * inputs.a[i] - inputs.b[i])
  end
end

function cases.sums()
  local algorithm, a, out, total =
    require "clbuild.algorithm", random("float", 1), ctx:buffer("float", n), nil
  measure("sum", function()
    total = algorithm.sum(a)
  end)
  measure("scan", function()
    algorithm.scan(a, { out = out })
  end)
  local exact = 0
  for first = 1, n, 1 << 16 do
    for _, value in ipairs(a:read(first, first + (1 << 16) - 1)) do
      exact = exact + value
    end
    assert_near(out[first + (1 << 16) - 1], exact)
  end
  assert_near(total, exact)
end

function cases.sort()
  local algorithm, shuffled, keys =
    require "clbuild.algorithm", random("uint", 1), ctx:buffer("uint", n)
  measure(
    "sort",
    function()
      algorithm.sort(keys)
    end,
    1,
    function()
      keys:copy_from(shuffled)
    end
  )
  local fingerprint = "(x ^ x >> 11) * 2654435761u"
  assert(algorithm.sum(fingerprint, { x = keys }) == algorithm.sum(fingerprint, { x = shuffled }))
  print("peak", io.open("/proc/self/status"):read("a"):match "VmHWM:%s*(%d+)")
  assert(algorithm.sum("a > b", { a = keys:slice(1, -2), b = keys:slice(2, -1) }) == 0)
  os.exit(0) -- the check above makes a copy, which is no part of the sort's peak
end

cases[case]()
print("peak", io.open("/proc/self/status"):read("a"):match "VmHWM:%s*(%d+)")
