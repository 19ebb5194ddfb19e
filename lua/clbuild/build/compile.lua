-- One unit to an object or an executable.

local core = require "clbuild.core"
local declarations = require "clbuild.text.declarations"
local diagnostics = require "clbuild.build.diagnostics"
local driver = require "clbuild.build.driver"
local errors = require "clbuild.errors"
local explain_link = require "clbuild.build.link_report"
local failure = require "clbuild.build.failure"
local hints_for = require "clbuild.build.hints"
local list = require "clbuild.list"
local log = require "clbuild.text.log"
local quirks = require "clbuild.build.quirks"
local records = require "clbuild.build.record"
local render = require "clbuild.build.render"
local scan = require "clbuild.text.scan"
local symbols = require "clbuild.build.symbols"
local units = require "clbuild.build.unit"

local compile

---@param record clbuild.Record
---@return clbuild.Rendering
local function render_for(record)
  local lacks_doubles = list.find(record.devices, function(device)
    return not device:supports "cl_khr_fp64"
  end)
  return render.unit(
    record.recipe.unit,
    not lacks_doubles,
    quirks.of(record.devices).misquotes_after_line_directive
  )
end

---@param record clbuild.Record
---@param outcome clbuild.Outcome? nil to refuse on the driver's behalf
---@param why clbuild.Explanation
local function fail(record, outcome, why)
  local is_build = record.kind == "executable"
  outcome = outcome and outcome.code ~= 0 and outcome
    or is_build and driver.refusal(
      record.devices,
      driver.CL_BUILD_PROGRAM_FAILURE,
      "clBuildProgram",
      outcome
    )
    or driver.refusal(
      record.devices,
      driver.CL_COMPILE_PROGRAM_FAILURE,
      "clCompileProgram",
      outcome
    )
  error(
    failure.new(
      "compile",
      (is_build and "build " or "compile ") .. record.recipe.name,
      outcome,
      why
    )
  )
end

---@param unit clbuild.Unit
---@return table<string, any> names that the text declares as `extern` variables
local function extern_variables(unit)
  local names = {}
  for _, file in ipairs(unit.files) do
    local code = file.text:find("extern", 1, true) and scan.statements(file.text) or ""
    list.extend(names, declarations.extern_variables(code))
  end
  return list.set(names)
end

---Refuses what a driver would crash on, or misread without a word.
---@param record clbuild.Record
local function check_unit(record)
  local unit = record.recipe.unit --[[@as clbuild.Unit]]
  local nul = unit.files[1] and unit.files[1].text:find("\0", 1, true)
  if nul then
    local place = diagnostics.at(unit, {}, 1, diagnostics.lines(unit.files[1]):locate(nul))
    fail(record, nil, {
      diagnostics = {
        list.merge(place, { severity = "error", message = "this line has a NUL byte" }),
      },
    })
  end

  for _, device in ipairs(record.devices) do
    if unit.il and not device:supports "spirv" then
      errors.raise(
        "device",
        "%s does not take SPIR-V; build from source, and use program:save to ship it compiled",
        device.name
      )
    end
  end

  if quirks.of(record.devices).extern_variables_are_fatal then
    local leaf = { recipe = record.recipe }
    local places = symbols.locate(leaf, extern_variables(unit))
    local problems = list.map(list.keys(places), function(name)
      return places[name].use
          and not places[name].definition
          and { name = name, problem = "undefined", leaves = { leaf } }
        or nil
    end)
    if problems[1] then
      local why = explain_link(record.recipe, problems)
      why.hints = { "this driver needs a variable to be defined in the unit that uses it" }
      fail(record, nil, why)
    end
  end
end

---Tries again for as long as the driver asks for a header that can still be had.
---@param program clbuild.Program
---@param rendering clbuild.Rendering
---@return clbuild.Outcome
---@return clbuild.Rendering
local function run_compiler(program, rendering)
  local record = core.program_record(program)
  local unit = record.recipe.unit --[[@as clbuild.Unit]]
  local outcome = driver.compile(program, record.devices, unit, rendering, record.kind == "object")
  local missing = outcome.code ~= 0
    and failure.whole_log(outcome.reports):match "'([^'\n]*)' file not found"
  if not missing then
    return outcome, rendering
  elseif
    not unit.uses_driver_headers
    and units.mentions(unit, "<" .. missing:sub(#render.MISSING + 1) .. ">")
  then
    unit.uses_driver_headers, record.key = true, nil
  elseif not units.add_header(unit, missing) then
    return outcome, rendering
  end
  return run_compiler(program, render_for(record))
end

---Compiles the unit as an object, to read the symbols that building it whole leaves undefined.
---@param program clbuild.Program
---@return clbuild.Problem[]
local function trial_problems(program)
  local record = core.program_record(program)
  local object = { kind = "object", name = record.recipe.name, unit = record.recipe.unit }
  local ok, result =
    pcall(compile, program, object, { devices = { record.devices[1] }, cache = record.cache })
  if ok then
    result:release()
  elseif not errors.is_error(result) or result.kind ~= "compile" then
    error(result, 0)
  end
  return ok and symbols.problems(object) or {}
end

---@param program clbuild.Program
---@param outcome clbuild.Outcome
---@param rendering clbuild.Rendering
local function explain_failure(program, outcome, rendering)
  local record, reports = core.program_record(program), failure.worst_first(outcome.reports)
  local recipe, whole_log = record.recipe, failure.whole_log(reports)
  local found = diagnostics.from_logs(recipe.unit, rendering, list.pluck(reports, "log"))
  local failures = list.map(found, function(each)
    return each.severity == "error" and each or nil
  end)
  local hints = hints_for {
    unit = recipe.unit,
    device = reports[1].device,
    errors = failures,
    log = whole_log,
    code = outcome.code,
  }
  if not failures[1] and not hints[1] and record.kind == "executable" then
    local problems = trial_problems(program)
    problems = problems[1] and problems or symbols.problems_in_log(recipe, log.symbols(whole_log))
    if problems[1] then
      local why = explain_link(recipe, problems)
      list.extend(why.diagnostics, found)
      fail(record, outcome, why)
    end
  end
  fail(record, outcome, { diagnostics = found, hints = hints })
end

---A build can succeed with a symbol missing, and then skip the kernel or compute garbage.
---@param program clbuild.Program
---@param outcome clbuild.Outcome
local function check_nothing_missing(program, outcome)
  local record = core.program_record(program)
  local functions_too = quirks.of(record.devices).accepts_undefined_functions
  if
    record.kind ~= "executable" or not (functions_too or next(extern_variables(record.recipe.unit)))
  then
    return
  end
  local problems = list.map(trial_problems(program), function(problem)
    return (functions_too or problem.is_certain) and problem or nil
  end)
  if problems[1] then
    fail(record, outcome, explain_link(record.recipe, problems))
  end
end

---@param parent clbuild.Context | clbuild.Program
---@param recipe clbuild.Recipe with a unit
---@param target clbuild.Target
---@return clbuild.Program
function compile(parent, recipe, target)
  local program, record = records.new(parent, recipe, target)
  local unit = recipe.unit --[[@as clbuild.Unit]]
  local rendering = render_for(record)
  if
    units.is_closed(unit)
    and not units.mentions(unit, "__DATE__")
    and not units.mentions(unit, "__TIME")
  then
    record.key = records.key(target, recipe.kind, unit.options, rendering.text, rendering.headers)
  end

  local logs = records.restore(program)
  if not logs then
    check_unit(record)
    local outcome
    outcome, rendering = run_compiler(program, rendering)
    if outcome.code ~= 0 then
      explain_failure(program, outcome, rendering)
    end
    check_nothing_missing(program, outcome)
    logs = records.finish(program, outcome)
  end
  record.log = failure.whole_log(records.reports(record, logs))
  record.diagnostics = diagnostics.from_logs(unit, rendering, logs)
  if recipe.kind == "object" then
    recipe.binary = (driver.binaries(program) or {})[1]
  end
  return program
end

return compile
