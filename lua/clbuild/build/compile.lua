-- Running the recipe of one unit, to an object or an executable.

local bitcode = require "clbuild.binary.bitcode"
local compiler = require "clbuild.driver.compiler"
local declarations = require "clbuild.source.declarations"
local diagnostics = require "clbuild.diagnose.diagnostics"
local errors = require "clbuild.support.errors"
local explain_link = require "clbuild.diagnose.link_report"
local failure = require "clbuild.diagnose.failure"
local hints_for = require "clbuild.diagnose.hints"
local includes = require "clbuild.build.includes"
local list = require "clbuild.support.list"
local log = require "clbuild.diagnose.log"
local once = require "clbuild.support.once"
local product = require "clbuild.build.product"
local quirks = require "clbuild.driver.quirks"
local render = require "clbuild.source.render"
local scan = require "clbuild.source.scan"
local spirv = require "clbuild.binary.spirv"
local symbols = require "clbuild.diagnose.symbols"
local units = require "clbuild.source.unit"

---One try at compiling a unit.
---@class clbuild.Job
---@field parent clbuild.Context | clbuild.Program
---@field recipe clbuild.Recipe
---@field unit clbuild.Unit the recipe's
---@field target clbuild.Target
---@field rendering clbuild.Rendering
---@field asked string[] headers that the compiler has asked for so far

local compile

---@param parent clbuild.Context | clbuild.Program
---@param recipe clbuild.Recipe
---@param target clbuild.Target
---@param asked string[]
---@return clbuild.Job
local function new_job(parent, recipe, target, asked)
  local unit = recipe.unit --[[@as clbuild.Unit]]
  local lacks_doubles = list.find(target.devices, function(device)
    return not device:supports "cl_khr_fp64"
  end)
  local avoids_line_directive = quirks.of(target.devices).misquotes_after_line_directive
  local rendering = render.unit(unit, not lacks_doubles, avoids_line_directive)
  return {
    parent = parent,
    recipe = recipe,
    unit = unit,
    target = target,
    rendering = rendering,
    asked = asked,
  }
end

---@param job clbuild.Job
---@return string? key nil if the result depends on something that the unit does not hold
local function key_of(job)
  local unit, rendering = job.unit, job.rendering
  return units.is_closed(unit)
      and not units.mentions(unit, "__DATE__")
      and not units.mentions(unit, "__TIME")
      and product.key(job.target, job.recipe.kind, unit.options, rendering.text, rendering.headers)
    or nil
end

---@param job clbuild.Job
---@param outcome clbuild.Outcome? nil or a success, to refuse on the driver's behalf
---@param why clbuild.Explanation
local function fail(job, outcome, why)
  local verb = job.recipe.kind == "executable" and "build" or "compile"
  outcome = compiler.as_failure(verb, job.target.devices, outcome)
  error(failure.new("compile", verb .. " " .. job.recipe.name, outcome, why))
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
---@param job clbuild.Job
local function check_before(job)
  local unit = job.unit
  local nul = unit.files[1] and unit.files[1].text:find("\0", 1, true)
  if nul then
    local place = diagnostics.at(unit, {}, 1, diagnostics.lines(unit.files[1]):locate(nul))
    local found = list.merge(place, { severity = "error", message = "this line has a NUL byte" })
    fail(job, nil, { diagnostics = { found } })
  end

  for _, device in ipairs(job.target.devices) do
    if unit.il and not device:supports "spirv" then
      errors.raise(
        "device",
        "%s does not take SPIR-V; build from source, and use program:save to ship it compiled",
        device.name
      )
    end
  end

  if quirks.of(job.target.devices).extern_variables_are_fatal then
    local leaf = { recipe = job.recipe }
    local places = symbols.locate(leaf, extern_variables(unit))
    local problems = list.map(list.keys(places), function(name)
      return places[name].use
          and not places[name].definition
          and { name = name, problem = "undefined", leaves = { leaf } }
        or nil
    end)
    if problems[1] then
      local why = explain_link(job.recipe, problems)
      why.hints = { "this driver needs a variable to be defined in the unit that uses it" }
      fail(job, nil, why)
    end
  end
end

---@param job clbuild.Job
---@param outcome clbuild.Outcome a failure
---@return clbuild.Job? job with the header that the compiler asked for, if that can be had
local function with_missing_header(job, outcome)
  local missing = failure.whole_log(outcome.reports):match "'([^'\n]*)' file not found"
  local unit, asked = job.unit, job.asked
  if not missing then
    return nil
  elseif
    not unit.uses_driver_headers
    and units.mentions(unit, "<" .. missing:sub(#render.MISSING + 1) .. ">")
  then
    unit = list.merge(unit, { uses_driver_headers = true })
  elseif job.recipe.spec and not list.set(asked)[missing] then
    asked = list.extend(list.copy(asked), { missing })
    unit = list.merge(
      includes.resolve(job.recipe.spec, asked),
      { uses_driver_headers = unit.uses_driver_headers }
    )
    local is_found = list.find(unit.files, function(file)
      return file.forwards and file.forwards[missing]
    end)
    if not is_found then
      return nil
    end
  else
    return nil
  end
  return new_job(job.parent, list.merge(job.recipe, { unit = unit }), job.target, asked)
end

---Compiles the unit as an object, to read the symbols that building it whole leaves undefined.
---@param job clbuild.Job
---@return clbuild.Problem[]
local function problems_of_object(job)
  local recipe = { kind = "object", name = job.recipe.name, unit = job.unit }
  local target = { devices = { job.target.devices[1] }, cache = job.target.cache }
  local object = errors.attempt(errors.OF_CODE, compile, job.parent, recipe, target)
  if not object then
    return {}
  end
  object.program:release()
  return symbols.problems(object.recipe)
end

---@param job clbuild.Job
---@param outcome clbuild.Outcome
local function explain_failure(job, outcome)
  local recipe, reports = job.recipe, failure.worst_first(outcome.reports)
  local whole_log = failure.whole_log(reports)
  local found = diagnostics.from_logs(job.unit, job.rendering, list.pluck(reports, "log"))
  local failures = list.filter(found, function(each)
    return each.severity == "error"
  end)
  local hints = hints_for {
    unit = job.unit,
    device = reports[1].device,
    errors = failures,
    log = whole_log,
    code = outcome.code,
    search_places = function(includer, quoted)
      return recipe.spec and includes.search_places(recipe.spec, job.unit, includer, quoted) or {}
    end,
  }
  if not failures[1] and not hints[1] and recipe.kind == "executable" then
    local problems = problems_of_object(job)
    problems = problems[1] and problems or symbols.problems_in_log(recipe, log.symbols(whole_log))
    if problems[1] then
      local why = explain_link(recipe, problems)
      list.extend(why.diagnostics, found)
      fail(job, outcome, why)
    end
  end
  fail(job, outcome, { diagnostics = found, hints = hints })
end

---A build can succeed with a symbol missing, and then skip the kernel or compute garbage.
---@param job clbuild.Job
---@param outcome clbuild.Outcome
local function check_after(job, outcome)
  local functions_too = quirks.of(job.target.devices).accepts_undefined_functions
  if job.recipe.kind ~= "executable" or not (functions_too or next(extern_variables(job.unit))) then
    return
  end
  local problems = list.filter(problems_of_object(job), function(problem)
    return functions_too or problem.is_certain
  end)
  if problems[1] then
    fail(job, outcome, explain_link(job.recipe, problems))
  end
end

---@param job clbuild.Job
---@param made clbuild.Product
---@param key string?
---@return clbuild.Built
local function conclude(job, made, key)
  local binary = job.recipe.kind == "object" and (made.binaries() or {})[1]
  local read_symbols = binary
    and once(function()
      return bitcode.symbols(binary) or spirv.symbols(job.unit.il or binary)
    end)
  return list.merge(job.target, made, {
    recipe = list.merge(job.recipe, { symbols = read_symbols or nil }),
    key = key,
    log = product.log(made, job.target),
    diagnostics = diagnostics.from_logs(job.unit, job.rendering, made.logs),
  })
end

---@param job clbuild.Job
---@return clbuild.Built
local function run(job)
  local recipe, target, key = job.recipe, job.target, key_of(job)
  local made = product.from_cache(job.parent, recipe, target, key)
  if made then
    return conclude(job, made, key)
  end
  check_before(job)
  local program = compiler.new_program(job.parent)
  local outcome =
    compiler.compile(program, target.devices, job.unit, job.rendering, recipe.kind == "object")
  if outcome.code ~= 0 then
    program:release()
    return run(
      with_missing_header(job, outcome) or explain_failure(job, outcome) --[[@as clbuild.Job]]
    )
  end
  check_after(job, outcome)
  made = product.from_driver(program, recipe, target, outcome)
  product.keep(made, recipe, target, key)
  return conclude(job, made, key)
end

---@param parent clbuild.Context | clbuild.Program
---@param recipe clbuild.Recipe with a unit
---@param target clbuild.Target
---@return clbuild.Built
function compile(parent, recipe, target)
  return run(new_job(parent, recipe, target, {}))
end

return compile
