-- What ctx:trace records on the host, and the Chrome trace format, which Perfetto opens.

local json = require "clbuild.support.json"
local list = require "clbuild.support.list"
local objects = require "clbuild.support.objects"
local system = require "clbuild.support.system"

local timeline = {}

---@class clbuild.Interval
---@field name string
---@field category string
---@field queue integer? nil for the host
---@field start number
---@field duration number

---@type table<clbuild.Context, clbuild.Interval[]> the builds so far, of each context being traced
local builds = setmetatable({}, { __mode = "k" })

local Span = {
  __close = function(span)
    span.duration = system.clock() - span.start
  end,
}

---@param parent clbuild.Context | clbuild.Program
---@param name string
---@return table? span to be closed when the work is done; nil unless tracing
function timeline.span(parent, name)
  local spans = builds[parent]
    or objects.class_of(parent) == "program" and builds[parent.context]
    or nil
  if spans then
    spans[#spans + 1] =
      setmetatable({ name = name, category = "build", start = system.clock(), duration = 0 }, Span)
  end
  return spans and spans[#spans]
end

---@param intervals clbuild.Interval[]
---@param origin number
---@return string
local function to_json(intervals, origin)
  local events, named = {}, {}
  for _, each in ipairs(intervals) do
    local lane = each.queue and each.queue + 1 or 0
    if not named[lane] then
      named[lane] = lane == 0 and "host" or lane == 1 and "default queue" or "queue " .. each.queue
      events[#events + 1] =
        { ph = "M", name = "thread_name", pid = 1, tid = lane, args = { name = named[lane] } }
    end
    events[#events + 1] = {
      ph = "X",
      name = each.name,
      cat = each.category,
      pid = 1,
      tid = lane,
      ts = 1e6 * (each.start - origin),
      dur = 1e6 * each.duration,
    }
  end
  return json.encode { traceEvents = events, displayTimeUnit = "ms" } .. "\n"
end

---Starts to record a context's builds.
---@param ctx clbuild.Context
---@return fun(on_device: clbuild.Interval[]): string stop which gives the whole trace as JSON
function timeline.start(ctx)
  local origin, on_host = system.clock(), {}
  builds[ctx] = on_host
  return function(on_device)
    builds[ctx] = nil
    return to_json(list.extend(on_host, on_device), origin)
  end
end

return timeline
