-- The rows of bench/run.lua's table.
--
-- `case` is the name that selects a row, and rows with the same case and size share a process.
-- `runs` is the case's name for the peers, where that differs. `suite` picks their command, and
-- `size` takes the place of the number of elements. `unit` is a metric to give the time in. Rows
-- with `shares_process` all run in one process, and those in a `group` only if that is named too.

-- stylua: ignore
local SINGLE_CALLS = {
  { case = "launch", metric = "launch", label = "Launch, 4 arguments" },
  { case = "basic", runs = "launch", on_basic = true, metric = "launch", label = "Launch on PoCL's `basic`" },
  { case = "tables", metric = "table_to", label = "Table to buffer, 2^20" },
  { case = "tables", metric = "table_from", label = "Buffer to table, 2^20" },
  { case = "pinned", metric = "upload", label = "Host array up, 256 MiB" },
  { case = "pinned", metric = "download", label = "Host array down, 256 MiB" },
  { case = "add", metric = "add", label = "vectorAdd" },
  { case = "add", metric = "add_prime", label = "vectorAdd, prime size" },
  { case = "start", metric = "start", label = "First build" },
  { case = "start", metric = "start_cached", label = "Start from a stored binary" },
  { case = "map", metric = "map", label = "map, into `out`" },
  { case = "map", metric = "map_new", label = "map" },
  { case = "select", metric = "argmax", label = "argmax" },
  { case = "select", metric = "argmin", label = "argmin" },
  { case = "random", metric = "uniform", label = "random, uniform" },
  { case = "random", metric = "normal", label = "random, normal" },
  { case = "random", metric = "inexact", label = "random, normal, `exact = false`" },
  { case = "axes", metric = "flat", label = "sum, beside those along an axis" },
  { case = "axes", metric = "square1", label = "sum down a square's columns" },
  { case = "axes", metric = "square2", label = "sum along a square's rows" },
  { case = "axes", metric = "table1", label = "sum down 8 columns" },
  { case = "axes", metric = "table2", label = "sum along rows of 8" },
  { case = "shaped", metric = "transpose", label = "transpose" },
  { case = "shaped", metric = "broadcast", label = "map, broadcasting a row" },
  { case = "shaped", metric = "stencil", label = "map, 5-point stencil of a whole input" },
  { case = "shaped", metric = "stencil_views", label = "map, the same with five views" },
  { case = "shaped", metric = "gather", label = "take, at random" },
  { case = "small", metric = "small_map", label = "map of 64, into `out`" },
  { case = "small_basic", runs = "small", on_basic = true, metric = "small_map", label = "map of 64 on PoCL's `basic`" },
  { case = "small", metric = "small_sum", label = "sum of 64" },
  { case = "small", metric = "small_dot", label = "sum of 64 products" },
  { case = "bytes", metric = "read_bytes", label = "`read_bytes`" },
  { case = "bytes", metric = "lua_copy", label = "Lua copying that string" },
  { case = "bytes", metric = "write_bytes", label = "Writing that string" },
  { case = "libraries", metric = "matmul", label = "matmul" },
  { case = "libraries", metric = "fft", label = "FFT" },
}

-- The jobs of primitives.lua. The order of the data matters to those with `is_keyed`.
local PRIMITIVES = {
  { "sum", "sum" },
  { "variance", "variance" },
  { "scan", "scan" },
  { "scan_rows", "scan along rows of 1024" },
  { "filter", "filter", is_keyed = true },
  { "histogram", "histogram, 256 bins", is_keyed = true, has_edges = true },
  { "histogram_fine", "histogram, 65,536 bins", is_keyed = true, has_edges = true },
  { "sort", "sort", is_keyed = true },
  { "sort_64", "sort, 64-bit", is_keyed = true },
  { "sort_values", "sort, with values", is_keyed = true },
  { "sort_rows", "sort, rows of 1024", is_keyed = true },
  { "argsort", "argsort", is_keyed = true },
  { "unique", "unique, 1000 values", is_keyed = true },
  { "by_key", "reduce_by_key, 1000 keys, `exact = false`", is_keyed = true },
  { "by_key_exact", "reduce_by_key, 1000 keys", is_keyed = true },
  { "scatter", "scatter into 2^20 slots, `exact = false`", is_keyed = true },
  { "scatter_exact", "scatter into 2^20 slots", is_keyed = true },
}

local RELATIVES = {
  { "tenth", "a tenth of the size" },
  { "tenfold", "ten times the size" },
  { "wide", "64-bit types" },
  { "sorted", "sorted", needs = "is_keyed" },
  { "equal", "all equal", needs = "is_keyed" },
  { "integers", "integers", needs = "has_edges" },
  { "edges", "floats on the edges", needs = "has_edges" },
}

local function add_primitives(rows)
  local function add(job, metric, label, group)
    local row = { case = job, metric = metric, label = label, group = group }
    row.suite, row.shares_process = "primitives", true
    rows[#rows + 1] = row
  end
  for _, job in ipairs(PRIMITIVES) do
    add(job[1], job[1], job[2])
    for _, relative in ipairs(RELATIVES) do
      if not relative.needs or job[relative.needs] then
        add(job[1], job[1] .. ":" .. relative[1], job[2] .. ": " .. relative[2], "relatives")
      end
    end
  end
end

local REPEATED_MAPS = {
  { "flat", "flat" },
  { "shaped", "with a shape" },
  { "whole", "with a whole input" },
  { "typed", "with `type`" },
  { "preamble", "with a `preamble`" },
  { "two_types", "on two types in turn" },
  { "importance", "with an input named `importance`" },
  { "many", "one of 140 expressions", case = "many_calls" },
}

local function add_repeated_maps(rows)
  local function add(case, metric, label, unit)
    local row = { case = case, metric = metric, label = label, unit = unit }
    row.suite, row.on_basic = "calls", true
    rows[#rows + 1] = row
  end
  add("one_call", "bare", "Bare launch of 64 on PoCL's `basic`")
  for _, variant in ipairs(REPEATED_MAPS) do
    local case, label = variant.case or "one_call", "Repeated map, " .. variant[2]
    add(case, variant[1], label .. ", into `out`", "bare")
    add(case, variant[1] .. "_new", label .. ", new result", "bare")
  end
end

local function add_programs(rows, is_cpu)
  local function add(case, size, label, metric)
    local row = { case = case, size = size, label = label, metric = metric or "step" }
    row.suite = "programs"
    rows[#rows + 1] = row
  end
  for _, side in ipairs { 128, is_cpu and 1024 or 2048 } do
    add("solver", side, ("Solver step, %d x %d"):format(side, side))
    add("solver", side, "The same, recorded", "recorded")
  end
  for _, side in ipairs { 128, not is_cpu and 2048 or nil } do
    add("heat", side, ("Heat step, %d x %d"):format(side, side))
    add("heat", side, "The same, recorded", "recorded")
  end
  for _, size in ipairs { "256x16", is_cpu and "4096x1024" or "65536x1024" } do
    add("softmax", size, "Softmax, " .. size:gsub("x", " x "))
    add("softmax", size, "The same, recorded", "recorded")
  end
  local power = is_cpu and 17 or 20
  add("kmeans", 1 << power, ("k-means step, 2^%d points"):format(power))
  add("kmeans_cold", 1 << power, "k-means, first run with cold caches", "run")
  add("kmeans_cold", 1 << power, "k-means, in a second process", "second_run")
end

---@param device clbuild.Device
return function(device)
  local rows = {}
  add_programs(rows, device.type == "cpu")
  add_primitives(rows)
  table.move(SINGLE_CALLS, 1, #SINGLE_CALLS, #rows + 1, rows)
  add_repeated_maps(rows)
  return rows
end
