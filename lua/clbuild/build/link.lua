-- Objects and libraries to a library or an executable, and any recipe to its program.

local compile = require "clbuild.build.compile"
local core = require "clbuild.core"
local diagnostics = require "clbuild.build.diagnostics"
local driver = require "clbuild.build.driver"
local errors = require "clbuild.errors"
local explain_link = require "clbuild.build.link_report"
local failure = require "clbuild.build.failure"
local list = require "clbuild.list"
local log = require "clbuild.text.log"
local quirks = require "clbuild.build.quirks"
local recipes = require "clbuild.build.recipe"
local records = require "clbuild.build.record"
local symbols = require "clbuild.build.symbols"
local units = require "clbuild.build.unit"

local link = {}

local DEEPEST_LIBRARY = 64

---A list of programs that are released when it is closed.
---@return clbuild.Program[]
function link.temporaries()
  return setmetatable({}, {
    __close = function(programs)
      for _, program in ipairs(programs) do
        program:release()
      end
    end,
  })
end

---@param record clbuild.Record
---@param outcome clbuild.Outcome? nil to refuse on the driver's behalf
---@param why clbuild.Explanation
local function fail(record, outcome, why)
  if not outcome or outcome.code == 0 then
    outcome =
      driver.refusal(record.devices, driver.CL_LINK_PROGRAM_FAILURE, "clLinkProgram", outcome)
  end
  error(failure.new("link", "link " .. record.recipe.name, outcome, why))
end

---@param record clbuild.Record
---@param problems clbuild.Problem[]
local function refuse_crashes(record, problems)
  local quirk, seen, repeated = quirks.of(record.devices), {}, nil
  for _, leaf in ipairs(recipes.leaves(record.recipe)) do
    repeated, seen[leaf.recipe] = repeated or seen[leaf.recipe] and leaf.recipe.name, true
    for _, symbol in
      ipairs(
        record.kind == "executable" and quirk.unlinkable_symbols and recipes.symbols(leaf.recipe)
          or {}
      )
    do
      local called = quirk.unlinkable_symbols[symbol.name]
      if called then
        fail(record, nil, {
          diagnostics = {},
          causes = {
            ("%s calls %s, on which this driver's linker crashes"):format(leaf.recipe.name, called),
          },
          hints = { "to debug with it, #include the units in one source and use ctx:build" },
        })
      end
    end
  end
  -- A wrong prototype links on most drivers, and crashes at the launch.
  local is_fatal = repeated
    or list.find(problems, function(each)
      return each.problem == "mismatch"
        or each.problem == "duplicate" and quirk.duplicates_are_fatal
    end)
  if is_fatal then
    fail(
      record,
      nil,
      problems[1] and explain_link(record.recipe, problems)
        or { diagnostics = {}, causes = { repeated .. " is given twice; give it only once" } }
    )
  end
end

---@param record clbuild.Record
---@param outcome clbuild.Outcome
---@param problems clbuild.Problem[]
local function check_outcome(record, outcome, problems)
  local recipe = record.recipe
  if outcome.code == 0 then
    local functions_too = quirks.of(record.devices).accepts_undefined_functions
    problems = list.map(problems, function(problem)
      return (problem.is_certain or functions_too) and problem or nil
    end)
  elseif not problems[1] then
    problems = symbols.problems_in_log(recipe, log.symbols(failure.whole_log(outcome.reports)))
  end
  if problems[1] then
    fail(record, outcome, explain_link(recipe, problems))
  elseif outcome.code ~= 0 then
    local options = recipe.link_options[1]
      and "the link_options were: " .. table.concat(recipe.link_options, " ")
    fail(record, outcome, { diagnostics = {}, hints = { options } })
  end
end

---@param unit clbuild.Unit
---@return boolean
local function may_have_kernels(unit)
  return unit.il ~= nil or units.mentions(unit, "kernel")
end

---What the driver is given for one input. A cached one gets its handle now; where its binary
---will not do, a rebuild stands in.
---@param input clbuild.Program
---@param needs_fresh_kernels boolean?
---@param temporaries clbuild.Program[]
---@return clbuild.Program[]
local function with_handles(input, needs_fresh_kernels, temporaries)
  local record = core.program_record(input)
  local function rebuild(recipe)
    temporaries[#temporaries + 1] =
      link.build(input, recipe, { devices = record.devices, cache = false })
    return temporaries[#temporaries]
  end
  local must_unpack = needs_fresh_kernels
    and not (record.is_fresh and record.kind == "object")
    and list.find(recipes.units(record.recipe) or {}, may_have_kernels)
  if not must_unpack then
    return { (record.has_handle or driver.load(input)) and input or rebuild(record.recipe) }
  end
  return list.map(recipes.leaves(record.recipe), function(leaf)
    return rebuild(leaf.recipe)
  end)
end

---@param parent clbuild.Context | clbuild.Program
---@param recipe clbuild.Recipe without inputs, which this fills in
---@param inputs clbuild.Program[] objects and libraries for the target's devices
---@param target clbuild.Target
---@return clbuild.Program
function link.programs(parent, recipe, inputs, target)
  local parts = list.map(inputs, core.program_record)
  recipe.inputs = list.pluck(parts, "recipe")
  if recipes.depth(recipe) > DEEPEST_LIBRARY then
    errors.raise("limit", "libraries may nest at most %d deep", DEEPEST_LIBRARY)
  end
  local program, record = records.new(parent, recipe, target)
  local keys = list.pluck(parts, "key")
  record.key = #keys == #parts and records.key(target, recipe.kind, recipe.link_options, keys)
    or nil

  local logs = records.restore(program)
  if not logs then
    local problems = symbols.problems(recipe)
    refuse_crashes(record, problems)
    local temporaries <close> = link.temporaries()
    local needs_fresh_kernels = recipe.kind == "executable"
      and quirks.of(target.devices).kernels_need_fresh_objects
    local given = {}
    for _, input in ipairs(inputs) do
      list.extend(given, with_handles(input, needs_fresh_kernels, temporaries))
    end
    local outcome = driver.link(program, target.devices, recipe, given)
    check_outcome(record, outcome, problems)
    logs = records.finish(program, outcome)
  end

  local texts, found = {}, {}
  for _, part in
    ipairs(
      list.extend(
        parts,
        { { log = failure.whole_log(records.reports(record, logs)), diagnostics = {} } }
      )
    )
  do
    texts[#texts + 1] = part.log:find "%S" and part.log or nil
    list.extend(found, part.diagnostics)
  end
  record.log, record.diagnostics = table.concat(texts, "\n"), diagnostics.tidy(found)
  return program
end

---@param parent clbuild.Context | clbuild.Program
---@param recipe clbuild.Recipe with all its units
---@param target clbuild.Target
---@return clbuild.Program
function link.build(parent, recipe, target)
  local copy = list.merge(recipe)
  if not recipe.inputs then
    return compile(parent, copy, target)
  end
  local inputs <close> = link.temporaries()
  for i, input in ipairs(recipe.inputs) do
    inputs[i] = link.build(parent, input, target)
  end
  return link.programs(parent, copy, inputs, target)
end

return link
