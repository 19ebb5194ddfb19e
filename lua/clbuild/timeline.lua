-- ctx:trace: builds, transfers and kernels in the Chrome trace format, which Perfetto opens.

local check = require "clbuild.check"
local core = require "clbuild.core"
local json = require "clbuild.text.json"
local store = require "clbuild.store"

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
    span.duration = core.system.clock() - span.start
  end,
}

---@param program clbuild.Program
---@param name string
---@return table? span to be closed when the work is done; nil unless tracing
function timeline.span(program, name)
  local spans = builds[program.context]
  if spans then
    spans[#spans + 1] = setmetatable(
      { name = name, category = "build", start = core.system.clock(), duration = 0 },
      Span
    )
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

---@param ctx clbuild.Context
---@param file string
---@param body function
---@param ... any
---@return any ...
function timeline.trace(ctx, file, body, ...)
  check.object(ctx, "context")
  check.text(file, "path")
  check.that(type(body) == "function", "body", "a function", body)
  local origin = core.system.clock()
  core.trace_start(ctx)
  builds[ctx] = {}
  local _ <close> = setmetatable({}, {
    __close = function()
      local intervals = builds[ctx]
      builds[ctx] = nil
      local _, is_alive = core.class_of(ctx)
      local on_device = is_alive and core.trace_stop(ctx) or {}
      table.move(on_device, 1, #on_device, #intervals + 1, intervals)
      store.replace(file, to_json(intervals, origin))
    end,
  })
  return body(...)
end

return timeline
