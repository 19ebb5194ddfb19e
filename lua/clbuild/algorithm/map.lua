-- map and range.

local Expression = require "clbuild.algorithm.expression"
local Workspace = require "clbuild.algorithm.workspace"
local check = require "clbuild.support.check"
local cl = require "clbuild"
local elements = require "clbuild.algorithm.elements"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
local recent = require "clbuild.algorithm.recent"
local result_type = require "clbuild.algorithm.result_type"

local M = {}

local MAP_KEYS = list.set { "out", "type", "shape", "preamble", "link" }

---Only for speed: either loop gives the same values.
---@param expression clbuild.Expression
---@return boolean
local function needs_indices(expression)
  local stretches = list.find(expression.inputs, function(input)
    return input.axes
  end)
  return #expression.shape > 1 and (stretches or expression.text:find "%f[%w_]i%d") ~= nil
end

---@param expression clbuild.Expression
---@param result clbuild.Type
---@return clbuild.Kernels
local function kernels_for(expression, result)
  local key = ("map\0%s\0%s"):format(elements.key(result), expression.key)
  return expression.workspace:kernels(key, function()
    local defines = elements.output_defines(result)
    defines.BY_ROWS = needs_indices(expression) and 1 or 0
    local items = { wide = 4, narrow = 16384 }
    return expression:into({ file = "map.cl", items = items, defines = defines }, result)
  end)
end

---@param text string
---@param inputs table
---@param given table?
---@return clbuild.Buffer
function M.map(text, inputs, given)
  local expression, prepared, out = recent.find("map", text, inputs, given)
  if expression and out then
    local kernels, count = prepared.kernels, expression.count
    kernels:run("map", kernels:tiles(count), out, count, table.unpack(expression.arguments))
    return out
  elseif not expression then
    local options = elements.options(given, MAP_KEYS)
    expression, out = Expression.new(text, inputs, options), options.out
    local result = result_type(expression, options)
    prepared = { result = result, kernels = kernels_for(expression, result) }
    recent.keep("map", text, expression, inputs, given, prepared)
  end
  local kernels, count = prepared.kernels, expression.count
  return expression.workspace:produce(
    out,
    prepared.result,
    expression.shape or count,
    function(target)
      expression:run(kernels, "map", kernels:tiles(count), { target, count })
    end
  )
end

---@param first number
---@param last number
---@param step number
---@return integer
local function range_length(first, last, step)
  local steps = ((last + 0.0) - first) / step
  if steps ~= steps or math.abs(steps) >= 2 ^ 53 then
    errors.raise(
      steps ~= steps and "argument" or "limit",
      "the range from %s to %s by %s has no usable length",
      first,
      last,
      step
    )
  elseif
    math.type(first) == "integer"
    and math.type(last) == "integer"
    and math.type(step) == "integer"
    and (last < first) == (last - first < 0)
  then
    return math.max((last - first) // step + 1, 0)
  end
  -- 0.3 / 0.1 is just under 3, and a range from 0 to 0.3 should still reach its end. Far from 0,
  -- the rounding of the ends counts for more than that of the step.
  local function rounding(number)
    return number % 1 == 0 and 0 or math.abs(number / step) * 2 ^ -52
  end
  local slack = math.min(rounding(first) + rounding(last), 2 ^ -4)
  return math.max(math.floor(steps * (1 + 2 ^ -50) + slack) + 1, 0)
end

---@param ctx clbuild.Context
---@param element clbuild.Type
---@param first number
---@param last number
---@param step any
---@return clbuild.Buffer
function M.range(ctx, element, first, last, step)
  local workspace = Workspace.of(check.object(ctx, "context", "context"))
  element, step = elements.canonical(element), step == nil and 1 or step
  local is_float = elements.scalar(element, "type").is_float
  check.that(type(first) == "number", "first", "a number", first)
  check.that(type(last) == "number", "last", "a number", last)
  check.that(type(step) == "number" and step ~= 0, "step", "a number other than 0", step)
  local count = range_length(first, last, step)
  cl.value(element, first)
  cl.value(element, first + math.max(count - 1, 0) * step)

  local worked_in = not is_float and "long" or workspace.has_doubles and "double" or "float"
  local inputs = { first = cl.value(worked_in, first), step = cl.value(worked_in, step) }
  return M.map(
    is_float and "first + i * step" or "first + (ulong)i * step",
    inputs,
    { out = ctx:buffer(element, count, { zero = false }) }
  )
end

return M
