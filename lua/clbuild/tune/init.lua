-- The tuner: tries a kernel under each configuration of defines and group size.

local archive = require "clbuild.tune.archive"
local check = require "clbuild.support.check"
local cl = require "clbuild"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
local new_progress = require "clbuild.support.progress"
local new_snapshots = require "clbuild.tune.snapshots"
local objects = require "clbuild.support.objects"
local space = require "clbuild.tune.space"

---@class clbuild.TuneOptions
---@field context clbuild.Context
---@field spec clbuild.Spec
---@field kernel string
---@field space table<string, any[]> values for each define; the key `group` gives group sizes
---@field range clbuild.Range | fun(config: clbuild.Config): clbuild.Range
---@field args (clbuild.Argument[] | fun(config: clbuild.Config): clbuild.Argument[])?
---@field check (fun(config: clbuild.Config): any, string?)? called after one run
---@field link clbuild.Program[]? objects and libraries that the kernel needs
---@field budget number? seconds after which no new try starts
---@field progress boolean?
---@field remember boolean?

---@class clbuild.Try
---@field config clbuild.Config
---@field status "ok" | "build" | "launch" | "check" the step that failed, if one did
---@field seconds number?
---@field reason string?

---@class clbuild.TuningResults : { [integer]: clbuild.Try }
---@field complete boolean every configuration was tried
---@field remembered boolean

---@class clbuild.Search : clbuild.TuneOptions
---@field source clbuild.Program
---@field link clbuild.Program[]
---@field budget number

local KEYS = list.set {
  "context",
  "spec",
  "kernel",
  "space",
  "range",
  "args",
  "check",
  "link",
  "budget",
  "progress",
  "remember",
}
local MOST_REASONS_SHOWN = 5

---@param given any
---@return clbuild.Search
local function read_search(given)
  local search = check.options(check.table(given, "options"), KEYS)
  local budget, range = search.budget or math.huge, search.range
  check.text(search.kernel, "kernel")
  check.that(type(budget) == "number" and budget >= 0, "budget", "a number of seconds", budget)
  check.that(
    type(range) == "function" or type(range) == "table" or type(range) == "number",
    "range",
    "a range, or a function that gives one",
    range
  )
  check.that(
    search.check == nil or type(search.check) == "function",
    "check",
    "a function",
    search.check
  )
  check.flag(search.progress, "progress")
  check.flag(search.remember, "remember")
  search.space, search.budget = space.read(search.space), budget
  search.link = list.map(check.list(search.link or {}, "link"), function(library)
    return check.object(library, "program", "link")
  end)
  search.source = check.object(search.context, "context", "context"):program(search.spec)
  return search
end

---@param search clbuild.Search
---@param config clbuild.Config
---@return table range
---@return clbuild.Argument[]
local function launch_of(search, config)
  local function evaluate(value)
    return type(value) == "function" and value(list.deep_copy(config)) or value
  end
  local range = evaluate(search.range)
  range = list.merge(type(range) == "table" and range or { range }, { group = config.group })
  return range, check.list(evaluate(search.args) or {}, "args")
end

---@param search clbuild.Search
---@param config clbuild.Config
---@return clbuild.Program
local function build(search, config)
  local options = { defines = list.copy(config) }
  options.defines.group = nil
  if not search.link[1] then
    return search.source:build(options)
  end
  local object <close> = search.source:compile(options)
  return search.context:link { object, table.unpack(search.link) }
end

---@param search clbuild.Search
---@param config clbuild.Config
---@param snapshots clbuild.Snapshots
---@return clbuild.Try
local function try(search, config, snapshots)
  local range, arguments = launch_of(search, config)
  snapshots:add(arguments)
  snapshots:restore()
  local step = "build"
  local ok, result = errors.protect(function()
    local program <close> = build(search, config)
    local kernel <close> = program:kernel(search.kernel)
    step = "launch"
    kernel:enqueue(range, table.unpack(arguments)):wait()
    if search.check then
      step = "check"
      local passed, why = search.check(list.deep_copy(config))
      if not passed then
        error(why or ("check returned %s"):format(passed), 0)
      end
      step = "launch"
    end
    return (kernel:time(range, table.unpack(arguments)))
  end)
  if ok then
    return { config = config, status = "ok", seconds = result }
  end
  return {
    config = config,
    status = step,
    reason = cl.is_error(result) and result.message or tostring(result),
  }
end

---@param a clbuild.Try
---@param b clbuild.Try
---@return boolean
local function is_faster(a, b)
  return (a.seconds or math.huge) < (b.seconds or math.huge)
end

---@param search clbuild.Search
---@param configs clbuild.Config[]
---@param snapshots clbuild.Snapshots
---@return clbuild.TuningResults
local function try_all(search, configs, snapshots)
  local progress <close> = new_progress(search.progress ~= false)
  local results, best, deadline = {}, nil, cl.clock() + search.budget
  for i, config in ipairs(configs) do
    if best and cl.clock() >= deadline then
      break
    end
    local leader = best and ("best %.3g ms, "):format(1e3 * best.seconds) or ""
    progress:show(i - 1, #configs, leader .. space.spell(config))
    results[i] = try(search, config, snapshots)
    best = is_faster(results[i], best or {}) and results[i] or best
  end
  table.sort(results, is_faster)
  return list.merge(results, { complete = #results == #configs, remembered = false })
end

---What makes another search this same one. docs/formats.md fixes it.
---@param search clbuild.Search
---@param first clbuild.Config
---@param fingerprint string the field that stands for a program's code
---@return table
local function subject_of(search, first, fingerprint)
  local range, arguments = launch_of(search, first)
  local device = (objects.class_of(range.queue) and range.queue or search.context).device
  return {
    device = { device.platform.name, device.name, device.driver_version },
    code = list.pluck({ search.source, table.unpack(search.link) }, fingerprint),
    kernel = search.kernel,
    space = search.space,
    range = list.map(range, math.tointeger),
    bytes = list.map(arguments, function(argument)
      local class = objects.class_of(argument)
      return (class == "buffer" or class == "image") and argument.bytes or 0
    end),
  }
end

---@param search clbuild.Search
---@param results clbuild.TuningResults
local function fail_all(search, results)
  local lines = list.map(table.move(results, 1, MOST_REASONS_SHOWN, 1, {}), function(each)
    return ("\n  %s: %s failed: %s"):format(space.spell(each.config), each.status, each.reason)
  end)
  local text = ("none of the %d configurations of %s works"):format(#results, search.kernel)
  error(errors.new("state", text .. table.concat(lines), { results = results }))
end

---The check may have changed since, either way, and so may the arguments that a launch failed on.
---@param search clbuild.Search
---@param results clbuild.TuningResults
---@param snapshots clbuild.Snapshots
---@param checks_winner boolean? even if there is no `check`
---@return boolean
local function still_stand(search, results, snapshots, checks_winner)
  for i, each in ipairs(results) do
    local may_differ = i == 1 and (search.check or checks_winner)
      or each.status == "check"
      or each.status == "launch"
    if may_differ and try(search, each.config, snapshots).status ~= each.status then
      return false
    end
  end
  return true
end

---@param given clbuild.TuneOptions
---@return clbuild.Config best
---@return clbuild.TuningResults results the fastest first, failures last
local function tune(given)
  local search = read_search(given)
  local _ <close> = search.source
  local configs = space.configurations(search.space)
  local snapshots <close> = new_snapshots()
  local function file_for(fingerprint)
    return search.remember ~= false and archive.file(subject_of(search, configs[1], fingerprint))
  end
  local file = file_for "fingerprint"
  local results = file and archive.recall(file, search.budget)
  -- Release 1.0 filed some searches under a fingerprint that missed a header.
  local old_file = not results and file_for "fingerprint_1_0"
  results = results or old_file and archive.recall(old_file, search.budget)
  if not results or not still_stand(search, results, snapshots, old_file and true) then
    results = try_all(search, configs, snapshots)
    if results[1].status ~= "ok" then
      fail_all(search, results)
    elseif file then
      archive.keep(file, results, search.budget)
    end
  end
  return results[1].config, results
end

---Call the module itself, or its `tune`.
---@class clbuild.tune
---@field tune fun(options: clbuild.TuneOptions): clbuild.Config, clbuild.TuningResults
---@overload fun(options: clbuild.TuneOptions): clbuild.Config, clbuild.TuningResults
local module = setmetatable({ tune = objects.entry(tune) }, {
  __call = objects.entry(function(_, given)
    return tune(given)
  end),
})

return module
