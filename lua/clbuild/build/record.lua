-- What clbuild knows about a program, and its way into and out of the cache.

local cache = require "clbuild.cache"
local core = require "clbuild.core"
local driver = require "clbuild.build.driver"
local list = require "clbuild.list"
local quirks = require "clbuild.build.quirks"
local signature = require "clbuild.build.signature"

---@class clbuild.Target
---@field devices clbuild.Device[]
---@field cache (boolean | "always")?

---@class clbuild.Record : clbuild.Target
---@field kind clbuild.ProgramKind
---@field spec clbuild.CheckedSpec? of a source program
---@field available clbuild.Device[] likewise: those of its context
---@field recipe clbuild.Recipe
---@field key string? in the cache; nil if the program cannot be cached
---@field cached boolean
---@field has_handle boolean? a cached object gets one only when a link needs it
---@field is_fresh boolean? the driver has just compiled or linked it
---@field log string
---@field diagnostics clbuild.Diagnostic[]
---@field binaries string[]?
---@field kernels string[]
---@field parameters table<string, table[]> by kernel, as the driver gave them
---@field layouts table<string, clbuild.Layout | false> of typedefs and structs, once asked for
---@field splittable boolean?

local records = {}

-- Where fetching a binary is slow, it waits until rebuilding has cost about as much.
local BUILDS_BEFORE_SLOW_STORE = 6

---@param parent clbuild.Context | clbuild.Program
---@param recipe clbuild.Recipe
---@param target clbuild.Target
---@return clbuild.Program
---@return clbuild.Record
function records.new(parent, recipe, target)
  local record = {
    kind = recipe.kind,
    recipe = recipe,
    devices = target.devices,
    cache = target.cache,
    cached = false,
    log = "",
    diagnostics = {},
    kernels = {},
    parameters = {},
    layouts = {},
  }
  return core.new_program(parent, record), record
end

---@param target clbuild.Target
---@param ... any plain data: all else that the result depends on
---@return string
function records.key(target, ...)
  return cache.key(list.map(target.devices, driver.identity), ...)
end

---@param program clbuild.Program
---@return string[]? logs by device, if the cache had the program
function records.restore(program)
  local record = core.program_record(program)
  local entry = record.cache ~= false and record.key and cache.get(record.key)
  if not entry then
    return nil
  end
  record.binaries, record.kernels, record.parameters =
    entry.binaries, entry.kernels, entry.parameters
  record.cached = record.kind ~= "executable" or driver.load(program)
  if not record.cached then
    record.binaries, record.kernels, record.parameters = nil, {}, {}
  end
  return record.cached and entry.logs or nil
end

---Completes the record of a program that the driver has just made, and caches it.
---@param program clbuild.Program
---@param outcome clbuild.Outcome
---@return string[] logs by device
function records.finish(program, outcome)
  local record, logs = core.program_record(program), list.pluck(outcome.reports, "log")
  local is_executable = record.kind == "executable"
  record.has_handle, record.is_fresh, record.cached = true, true, false
  record.kernels = is_executable and driver.kernel_names(program) or {}
  if record.cache == false or not record.key or not cache.is_usable() then
    return logs
  end
  local is_slow = is_executable
    and record.cache ~= "always"
    and quirks.of(record.devices).slow_executable_binaries
  if
    (not is_slow or cache.count(record.key) >= BUILDS_BEFORE_SLOW_STORE)
    and driver.binaries(program)
  then
    cache.put(record.key, {
      logs = logs,
      binaries = record.binaries,
      kernels = record.kernels,
      parameters = signature.read_all(program),
    })
  end
  return logs
end

---@param record clbuild.Record
---@param logs string[]
---@return clbuild.DeviceReport[]
function records.reports(record, logs)
  return list.map(record.devices, function(device, i)
    return { device = device, status = "success", log = logs[i] }
  end)
end

return records
