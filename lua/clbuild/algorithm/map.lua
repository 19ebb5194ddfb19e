-- The algorithms that make each element on its own: map, range and random.

local Expression = require "clbuild.algorithm.expression"
local Workspace = require "clbuild.algorithm.workspace"
local check = require "clbuild.support.check"
local cl = require "clbuild"
local elements = require "clbuild.algorithm.elements"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
local result_type = require "clbuild.algorithm.result_type"

local M = {}

local MAP_KEYS = list.set { "out", "type", "preamble", "link" }

---@param text string
---@param inputs table
---@param given table?
---@return clbuild.Buffer
function M.map(text, inputs, given)
  local options = elements.options(given, MAP_KEYS)
  local expression = Expression.new(text, inputs, options)
  local workspace, result = expression.workspace, result_type(expression, options)
  local key = ("map\0%s\0%s"):format(elements.key(result), expression.key)
  local kernels = workspace:kernels(key, function()
    return expression:into({
      file = "map.cl",
      items = { wide = 4, narrow = 16384 },
      defines = elements.output_defines(result),
    }, result)
  end)
  return workspace:produce(options.out, result, expression.count, function(out)
    kernels:run("map", kernels:tiles(#out), out, #out, table.unpack(expression.arguments))
  end)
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

---@param ctx clbuild.Context
---@param element clbuild.Type
---@param count integer
---@param given table?
---@return clbuild.Buffer
function M.random(ctx, element, count, given)
  local workspace = Workspace.of(check.object(ctx, "context", "context"))
  local options = check.options(given, { seed = true, distribution = true })
  element = elements.canonical(element)
  local scalar, distribution = elements.scalar(element, "type"), options.distribution or "uniform"
  local seed = options.seed == nil and math.random(0)
    or check.integer(options.seed, math.mininteger, "seed")
  if distribution ~= "uniform" and distribution ~= "normal" then
    error(errors.unknown("distribution", distribution, { uniform = true, normal = true }))
  end
  local is_normal, word_bits = distribution == "normal", scalar.size == 8 and 64 or 32
  check.that(
    scalar.is_float or not is_normal,
    "type",
    "a float type for the normal distribution",
    element
  )

  local kernels = workspace:kernels(("random\0%s\0%s"):format(element, distribution), function()
    local defines = {
      NORMAL = is_normal and 1 or 0,
      WORD_BITS = word_bits,
      PRECISION = is_normal and math.max(scalar.precision, 24) or scalar.precision,
    }
    return {
      file = "random.cl",
      items = { wide = 1, narrow = 1024 },
      defines = list.merge(elements.output_defines(element), defines),
    }
  end)
  return workspace:produce(nil, element, check.integer(count, 0, "count"), function(out)
    kernels:run("random", kernels:tiles((#out * word_bits + 127) // 128), out, #out, seed)
  end)
end

return M
