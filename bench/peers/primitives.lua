-- The jobs that CUB, PyTorch and NumPy have tuned routines for. README.md defines them.

package.path = "./?.lua;" .. package.path -- LUA_PATH may lead to another checkout's harness.
local A, harness = require "clbuild.algorithm", require "bench.peers.harness"

local ROW, FEW_KEYS, SLOTS = 1024, 1000, 1 << 20
local ctx, jobs = harness.ctx, {}
local metric, variant, n

local function arranged(buffer)
  return variant == "sorted" and A.sort(buffer)
    or variant == "equal" and buffer:fill(buffer[1])
    or buffer
end

local function reals()
  return A.random(ctx, variant == "wide" and "double" or "float", n, { seed = 1 })
end

local function bits(element)
  return arranged(A.random(ctx, element, n, { seed = 2 }))
end

local function keys_below(limit)
  local random <close> = A.random(ctx, "uint", n, { seed = 3 })
  local element = variant == "wide" and "long" or "int"
  return arranged(A.map("k % limit", { k = random, limit = limit }, { type = element }))
end

local function assert_near(actual, expected)
  assert(math.abs(actual - expected) <= 1e-4 * math.max(1, math.abs(expected)), metric)
end

local function measure(work, prepare)
  harness.measure(metric, work, 1, prepare)
end

local function measure_new(make)
  return harness.measure_new(metric, make)
end

---A total by another route than the flat sum's.
local function total_of(x)
  local rows <close> = A.sum(x:reshape { n // ROW, ROW }, { axis = 2 })
  return A.mean(rows) * #rows
end

local function assert_rising(keys, row)
  local inputs = { x = keys, t = A.whole(keys), row = row }
  assert(A.sum("i % row > 0 && x < t[i - 1]", inputs) == 0, metric)
end

function jobs.sum()
  local x = reals()
  local out = ctx:buffer(x.type, 1)
  measure(function()
    A.sum(x, { out = out })
  end)
  assert_near(out[1], total_of(x))
end

function jobs.variance()
  local x = reals()
  local out = ctx:buffer(x.type, 1)
  measure(function()
    A.variance(x, { out = out })
  end)
  assert(math.abs(out[1] * 12 - 1) < 0.01, metric)
end

function jobs.scan()
  local x = reals()
  local out = ctx:buffer(x.type, n)
  measure(function()
    A.scan(x, { out = out })
  end)
  assert_near(out[n], total_of(x))
end

function jobs.scan_rows()
  local x = reals():reshape { n // ROW, ROW }
  local out = x:clone()
  measure(function()
    A.scan(x, { axis = 2, out = out })
  end)
  assert_near(out[n], A.sum(x:slice(n - ROW + 1, n)))
end

function jobs.filter()
  local x = arranged(reals())
  local kept = measure_new(function()
    return A.filter(x, "x > 0.5f")
  end)
  assert(#kept == A.sum("x > 0.5f", { x = x }), metric)
  assert_near(A.sum(kept), A.sum("x > 0.5f ? x : 0", { x = x }))
end

for name, bins in pairs { histogram = 256, histogram_fine = 65536 } do
  jobs[name] = function()
    local whole = variant == "integers" and "int" or variant == "edges" and "float"
    local x = whole and A.map("k", { k = keys_below(bins) }, { type = whole }) or arranged(reals())
    local max = whole and bins or 1
    local counts = measure_new(function()
      return (A.histogram(x, { bins = bins, min = 0, max = max }))
    end)
    assert(A.sum(counts) == n, metric)
    assert(counts[1] == A.sum("x < width", { x = x, width = max / bins }), metric)
  end
end

local function sort(element, shape, has_values)
  local given = bits(element):reshape(shape)
  local keys, values = given:clone(), has_values and ctx:buffer("uint", n) or nil
  measure(function()
    A.sort(keys, { values = values })
  end, function()
    keys:copy_from(given)
    return values and A.map("i", {}, { out = values })
  end)
  assert_rising(keys, shape[#shape])
  local fingerprint = "(uint)(x ^ x >> 11) % 1000003"
  assert(A.sum(fingerprint, { x = keys }) == A.sum(fingerprint, { x = given }), metric)
  local moved = { x = keys, from = values, t = A.whole(given) }
  assert(not values or A.sum("x != t[from]", moved) == 0, metric)
end

function jobs.sort()
  sort(variant == "wide" and "ulong" or "uint", { n })
end

function jobs.sort_64()
  sort("ulong", { n })
end

function jobs.sort_values()
  sort(variant == "wide" and "ulong" or "uint", { n }, true)
end

function jobs.sort_rows()
  sort(variant == "wide" and "long" or "int", { n // ROW, ROW })
end

function jobs.argsort()
  local x = arranged(reals())
  local order = measure_new(function()
    return A.argsort(x)
  end)
  assert_rising(A.take(x, order), n)
  assert(A.sum(order) == n * (n - 1) // 2, metric)
end

function jobs.unique()
  local keys = keys_below(FEW_KEYS)
  local counts = measure_new(function()
    local _ <close>, found = A.unique(keys)
    return found
  end)
  assert(A.sum(counts) == n and #counts == (variant == "equal" and 1 or FEW_KEYS), metric)
end

for suffix, exact in pairs { [""] = false, _exact = true } do
  jobs["by_key" .. suffix] = function()
    local keys, x = keys_below(FEW_KEYS), reals()
    local totals = measure_new(function()
      local _ <close>, found = A.reduce_by_key(keys, x, nil, { exact = exact })
      return found
    end)
    assert_near(totals[1], A.sum("k == least ? x : 0", { k = keys, x = x, least = A.min(keys) }))
  end
  jobs["scatter" .. suffix] = function()
    local keys, x = keys_below(SLOTS), reals()
    local out = ctx:buffer(x.type, SLOTS)
    measure(function()
      A.scatter(out, keys, x, { op = "add", exact = exact })
    end, function()
      out:fill(0)
    end)
    assert_near(out[keys[1] + 1], A.sum("k == first ? x : 0", { k = keys, x = x, first = keys[1] }))
  end
end

for name in arg[1]:gmatch "[^,]+" do
  local job
  metric, job, variant = name, name:match "([^:]*):?(.*)"
  n = variant == "tenth" and harness.n // 10 // ROW * ROW
    or variant == "tenfold" and harness.n * 10
    or harness.n
  jobs[job]()
  collectgarbage()
end
