-- Runs a scenario once for each of its OpenCL calls or Lua allocations, with that one failing.

local cl, shim, t = require "clbuild", require "shim", require "spec.support"

local MOST_POINTS = tonumber(os.getenv "FAULT_POINTS") or 12

local function live_handles()
  collectgarbage()
  collectgarbage()
  return (shim.counts())
end

local ATTEMPTS = {}

function ATTEMPTS.call(point, scenario)
  shim.fail_calls(point, 1, point % 2 == 0 and -5 or -2) -- out of resources; device not available
  local ok, err = pcall(scenario)
  shim.fail_calls(0, 0, 0)
  return ok, err
end

ATTEMPTS.allocation = shim.starve

---@param what "call" | "allocation"
return function(what, scenario)
  local _ = t.ctx -- drivers are slow to start again after their last context
  for _ = 1, t.on "pocl" and 7 or 1 do -- until the cache serves what it can
    scenario()
  end
  local handles, _, faults, chances = live_handles(), select(2, shim.counts())
  assert(ATTEMPTS[what](math.maxinteger, scenario))
  local points = select(4, shim.counts()) - chances
  for point = 1, points, math.max(points // MOST_POINTS, 1) do
    local ok, err = ATTEMPTS[what](point, scenario)
    -- An example that expects one error may stumble over another, in its own code.
    local is_clean = ok or cl.is_error(err) or err:find "not enough memory" or err:find "^examples/"
    assert(is_clean, ("%s %d: %s"):format(what, point, err))
    assert(live_handles() == handles, ("%s %d leaves a handle"):format(what, point))
  end
  assert(select(3, shim.counts()) - faults >= math.min(points, MOST_POINTS) // 2)
  scenario()
end
