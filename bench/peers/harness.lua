-- What the cases in clbuild.lua and algorithms.lua share.

local cl = require "clbuild"

local SAMPLES = 9
local ctx = cl.context(arg[2])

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

return { ctx = ctx, measure = measure, n = tonumber(arg[3]) }
