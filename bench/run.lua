-- bench/run.lua PLAIN [CASE...]
-- Times clbuild beside its peers on one device, and prints a table. PLAIN is peers/plain.c, built,
-- and PLAIN_libraries is peers/plain_libraries.c.

local cl = require "clbuild"

local ROUNDS, MOST_STARTS = tonumber(os.getenv "BENCH_ROUNDS") or 3, 12
local IS_NOISY = { launch = true, basic = true, start = true, libraries = true }
local ON_BASIC = { basic = "launch", small_basic = "small" }
local device = cl.context().device
local elements = device.type == "cpu" and 1 << 24 or 1 << 26

local function quote(word)
  return "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
end

local function succeeds(command)
  return os.execute(command .. " >/dev/null 2>&1")
end

local lua, python = quote(arg[-1]), quote(os.getenv "PYTHON" or "/usr/bin/python3")
local numpy_python = os.getenv "NUMPY_PYTHON" and quote(os.getenv "NUMPY_PYTHON") or python
local peers = {}
for _, peer in ipairs {
  { name = "clbuild", command = lua .. " bench/peers/clbuild.lua", probe = "true" },
  { name = "C", command = quote(arg[1]), probe = "true" },
  {
    name = "MoonCL",
    command = lua .. " bench/peers/mooncl.lua",
    probe = lua .. " -l mooncl -e ''",
  },
  {
    name = "PyOpenCL",
    command = python .. " bench/peers/arrays.py pyopencl",
    probe = python .. " -c 'import pyopencl; pyopencl.get_platforms()'",
  },
  {
    name = "CuPy",
    command = numpy_python .. " bench/peers/arrays.py cupy",
    probe = device.name:find "NVIDIA" and numpy_python .. " -c 'import cupy'" or "false",
  },
  {
    name = "NumPy",
    command = numpy_python .. " bench/peers/arrays.py numpy",
    probe = device.type == "cpu" and numpy_python .. " -c 'import numpy'" or "false",
  },
} do
  peers[#peers + 1] = succeeds(peer.probe) and peer or nil
end

-- stylua: ignore
local ROWS = {
  { case = "launch", metric = "launch", label = "Launch, 4 arguments" },
  { case = "basic", metric = "launch", label = "Launch on PoCL's `basic`" },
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
  { case = "sums", metric = "sum", label = "sum" },
  { case = "sums", metric = "scan", label = "scan" },
  { case = "sort", metric = "sort", label = "sort" },
  { case = "sort_more", metric = "sort_64", label = "sort, 64-bit" },
  { case = "sort_more", metric = "sort_values", label = "sort, with values" },
  { case = "select", metric = "argmax", label = "argmax" },
  { case = "select", metric = "argmin", label = "argmin" },
  { case = "select", metric = "filter", label = "filter" },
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
  { case = "shaped", metric = "stencil", label = "map, 5-point stencil" },
  { case = "shaped", metric = "gather", label = "take, at random" },
  { case = "shaped", metric = "histogram", label = "histogram, 256 bins" },
  { case = "by_key", metric = "by_key", label = "reduce_by_key, 1000 keys" },
  { case = "small", metric = "small_map", label = "map of 64, into `out`" },
  { case = "small_basic", metric = "small_map", label = "map of 64 on PoCL's `basic`" },
  { case = "small", metric = "small_sum", label = "sum of 64" },
  { case = "small", metric = "small_dot", label = "sum of 64 products" },
  { case = "bytes", metric = "read_bytes", label = "`read_bytes`" },
  { case = "bytes", metric = "lua_copy", label = "Lua copying that string" },
  { case = "bytes", metric = "write_bytes", label = "Writing that string" },
  { case = "libraries", metric = "matmul", label = "matmul" },
  { case = "libraries", metric = "fft", label = "FFT" },
}

local folder = io.popen("mktemp -d"):read "l"
dofile "bench/workload.lua"(folder)

---@type table<string, number[]> by peer, case and metric
local samples = {}

local function samples_of(peer, case, metric)
  local key = table.concat({ peer, case, metric }, " ")
  samples[key] = samples[key] or {}
  table.sort(samples[key])
  return samples[key]
end

---@return string output
local function run(peer, case, cache)
  local is_basic = ON_BASIC[case]
  local command = ("%s CLBUILD_CACHE_DIR=%s %s %s %s %d %s"):format(
    is_basic and "POCL_DEVICES=basic" or "",
    quote(folder .. "/" .. cache),
    peer.name == "C" and case == "libraries" and peer.command .. "_libraries" or peer.command,
    ON_BASIC[case] or case,
    quote(is_basic and (device.name:find "^pthread" and "basic" or "minimal") or device.name),
    elements,
    quote(folder)
  )
  local pipe = assert(io.popen(command))
  local output = pipe:read "a"
  assert(pipe:close(), command .. " failed")
  return output
end

local function record(peer, case, output)
  for metric, numbers in output:gmatch "(%S+)([^\n]*)" do
    for number in numbers:gmatch "%S+" do
      table.insert(samples_of(peer.name, case, metric), tonumber(number))
    end
  end
end

---@return integer run the first that clbuild's cache served, with default settings
local function warm_the_caches()
  for _, peer in ipairs(peers) do
    run(peer, "start", peer == peers[1] and "unused" or "warm")
  end
  for count = 1, MOST_STARTS do
    if run(peers[1], "start", "warm"):find "start_cached" then
      return count
    end
  end
  error "the cache never served the program"
end

local wanted, done, served_on = table.concat(arg, " ", 2), {}, nil
for _, row in ipairs(ROWS) do
  local case = row.case
  local applies = not ON_BASIC[case] or device.platform.version:find "PoCL"
  if
    applies
    and not done[case]
    and (wanted == "" or (" %s "):format(wanted):find(" " .. case .. " ", 1, true))
  then
    done[case] = true
    io.stderr:write(case, "\n")
    served_on = case == "start" and warm_the_caches() or served_on
    -- The peers take turns, so that a drift in the machine's speed falls on all alike.
    for round = 1, ROUNDS * (IS_NOISY[case] and 3 or 1) do
      for _, peer in ipairs(peers) do
        record(peer, case, run(peer, case, case == "start" and "empty" .. round or "warm"))
        record(
          peer,
          case,
          case == "start" and run(peer, case, "warm"):match "start_cached[^\n]*" or ""
        )
      end
    end
  end
end
os.execute("rm -r " .. quote(folder))

local function quantile(sorted, fraction)
  return sorted[1 + math.floor(fraction * (#sorted - 1) + 0.5)]
end

local function three_digits(number)
  return ("%%.%df"):format(number < 10 and 2 or number < 100 and 1 or 0):format(number)
end

local function cell(peer, row)
  local times = samples_of(peer.name, row.case, row.metric)
  local median, peak = quantile(times, 0.5), quantile(samples_of(peer.name, row.case, "peak"), 0.5)
  if not median then
    return ""
  end
  local time = median < 1e-3 and three_digits(1e6 * median) .. " µs"
    or three_digits(1e3 * median) .. " ms"
  local spread = 50 * (quantile(times, 0.75) - quantile(times, 0.25)) / median
  return ("%s ±%.0f%% (%d)"):format(time, spread, peak >> 10)
end

---Against the fastest peer in the row.
local function ratio(row)
  local function median(peer)
    return quantile(samples_of(peer.name, row.case, row.metric), 0.5) or math.huge
  end
  local rivals = table.move(peers, 2, #peers, 1, {})
  table.sort(rivals, function(a, b)
    return median(a) < median(b)
  end)
  local ours, theirs, name = median(peers[1]), median(rivals[1]), rivals[1].name
  return theirs == math.huge and ""
    or ours < theirs / 2 and ("%s × faster than %s"):format(three_digits(theirs / ours), name)
    or ("%.2f × %s"):format(ours / theirs, name)
end

local function print_row(label, each, last)
  local cells = { label }
  for i, peer in ipairs(peers) do
    cells[i + 1] = each(peer)
  end
  print(("| %s | %s |"):format(table.concat(cells, " | "), last))
end

print(
  ("%s, %s %s, 2^%d elements"):format(
    device.name,
    device.platform.name,
    device.driver_version,
    math.floor(math.log(elements, 2))
  )
)
print "Median, half the interquartile range, and the process's peak MiB of host memory.\n"
print_row("", function(peer)
  return peer.name
end, "clbuild's time")
print_row("---", function()
  return "---"
end, "---")
for _, row in ipairs(ROWS) do
  if done[row.case] then
    print_row(row.label, function(peer)
      return cell(peer, row)
    end, ratio(row))
  end
end
if served_on then
  print(("\nWith default settings the cache first served run %d."):format(served_on))
end
