-- How clbuild's time and memory grow: each workload at a tenth of its size, and whole.
-- Memory is all that Lua allocates. Time in the driver's compiler and linker is given apart.

local cl, core = require "clbuild", require "clbuild.core"

local ctx, in_driver = cl.context(), 0
for _, name in ipairs { "program_build", "program_link", "program_binaries" } do
  local call = core[name]
  core[name] = function(...)
    local start = cl.clock()
    local result = call(...)
    in_driver = in_driver + cl.clock() - start
    return result
  end
end

local function lines(count, format)
  local parts = {}
  for i = 1, count do
    parts[i] = format:gsub("@", i)
  end
  return parts
end

local WORKLOADS = {
  {
    "Source of %d lines",
    50000,
    function(size)
      local source = table.concat(lines(size, "int f@(int x) { return x + @; } // line @\n"))
        .. "oops"
      return function()
        assert(
          select(2, pcall(ctx.compile, ctx, { source = source, cache = false })).diagnostics[1].line
            == size + 1
        )
      end
    end,
  },
  {
    "Log of %d KB",
    10000,
    function(size)
      local source = table.concat(lines(size * 5, "#warning @ " .. ("x"):rep(150) .. "\n"))
        .. "oops"
      return function()
        assert(
          #select(2, pcall(ctx.compile, ctx, { source = source, cache = false })).log >= 1000 * size
        )
      end
    end,
  },
  {
    "Link of %d units",
    1000,
    function(size)
      local units = lines(size, "int f@(int x) { return x + @; }")
      units.cache = false
      return function()
        ctx:library(units)
      end
    end,
  },
}

local kernel, out =
  ctx:build("kernel void k(global int *o) { o[0]++; }"):kernel "k", ctx:buffer("int", 1)
for launches = 1, 1000000 do
  kernel:run(1, out)
  if launches % 1000 == 0 then
    assert(out[1] == launches)
  end
  if launches == 100000 or launches == 1000000 then
    local resident = io.open("/proc/self/status"):read("a"):match "VmRSS:%s*(%d+)"
    print(("After %d launches, %.1f MiB are resident."):format(launches, resident / 1024))
  end
end

print(ctx.device.name .. "\n\n| | clbuild | Driver | Allocated |\n| --- | --- | --- | --- |")
for _, workload in ipairs(WORKLOADS) do
  for _, size in ipairs { workload[2] // 10, workload[2] } do
    local work = workload[3](size)
    collectgarbage()
    collectgarbage "stop"
    in_driver = 0
    local start, before = cl.clock(), collectgarbage "count"
    work()
    local own, allocated = cl.clock() - start - in_driver, collectgarbage "count" - before
    collectgarbage "restart"
    print(
      ("| %s | %.0f ms | %.0f ms | %.1f MiB |"):format(
        workload[1]:format(size),
        1e3 * own,
        1e3 * in_driver,
        allocated / 1024
      )
    )
  end
end
