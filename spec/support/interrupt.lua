-- Releases an action's objects in the middle of it, at each moment when other Lua code can run.

local cl = require "clbuild"

---With no pause and no limit to a step, every allocation runs a whole collection.
---@return function restore
local function collect_at_every_allocation()
  local mode = collectgarbage "incremental"
  local restore_pace
  if _VERSION == "Lua 5.4" then
    local pause = collectgarbage("setpause", 0)
    collectgarbage("incremental", 0, 0, 30)
    function restore_pace()
      collectgarbage("incremental", pause, 0, 13) -- the default step, which cannot be asked for
    end
  else
    local pause, speed = collectgarbage("param", "pause", 0), collectgarbage("param", "stepmul", 0)
    function restore_pace()
      collectgarbage("param", "pause", pause)
      collectgarbage("param", "stepmul", speed)
    end
  end
  collectgarbage()
  return function()
    restore_pace()
    collectgarbage(mode)
  end
end

---Each calls `tick` at every moment of its kind, until its result is called.
---@type table<string, fun(tick: function): function>
local MOMENTS = {}

function MOMENTS.allocation(tick)
  local restore, is_over, finalized = collect_at_every_allocation(), false, {}
  function finalized.__gc(garbage)
    if not is_over then
      setmetatable(garbage, finalized)
      tick()
    end
  end
  setmetatable({}, finalized)
  return function()
    is_over = true
    restore()
  end
end

function MOMENTS.call(tick)
  debug.sethook(function()
    if debug.getinfo(2, "S").what == "C" then
      tick()
    end
  end, "c")
  return debug.sethook
end

---@return boolean whether the action lasted until that moment
local function try(kind, moment, action, objects, victims)
  local left = moment
  local stop = MOMENTS[kind](function()
    left = left - 1
    for i = 1, left == 0 and #victims or 0 do
      victims[i]:release()
    end
  end)
  local ok, err = pcall(action, table.unpack(objects))
  stop()
  if not ok and not (left <= 0 and cl.is_error(err)) then
    error(("at %s %d: %s"):format(kind, moment, err), 0)
  end
  for _, object in ipairs(objects) do
    object:release()
  end
  return left <= 0
end

---Each object is a victim in turn, and then all are together. The action must succeed, or raise an
---error object once it has been interrupted.
---@param kind "allocation" | "call"
---@param make fun(): ... fresh objects
---@param action fun(...) gets the objects
return function(kind, make, action)
  local count = select("#", make())
  for victim = 1, count > 1 and count + 1 or 1 do
    for moment = 1, math.huge do
      local objects = { make() }
      local victims = victim > count and objects or { objects[victim] }
      if not try(kind, moment, action, objects, victims) then
        break
      end
    end
  end
end
