-- sum, min, max, argmin and argmax.

local Expression = require "clbuild.algorithm.expression"
local elements = require "clbuild.algorithm.elements"
local list = require "clbuild.list"

local M = {}

local KEYS = list.set { "type", "preamble", "link" }
local LARGEST_TOTAL = "ulong2"
local GROUPS_PER_UNIT = 8

---@param source clbuild.Buffer | string
---@param inputs table?
---@param given table?
---@return clbuild.Expression
---@return clbuild.Scalar
---@return string value_type
local function read(source, inputs, given)
  local is_text = type(source) == "string"
  local options = elements.options(given, KEYS)
  if not is_text then
    elements.options(inputs, {})
  end
  local expression = is_text and Expression.new(source, inputs, options)
    or Expression.of_buffer(source, options)
  local element = expression:result_type(options)
  local scalar = elements.scalar(element, "buffer")
  -- There is no buffer to narrow it into, so an expression over integers keeps all its bits.
  if is_text and not options.type and not scalar.is_float and element ~= "ulong" then
    return expression, elements.SCALARS.long, "long"
  end
  return expression, scalar, elements.computed_as(element)
end

---@param name string
---@param expression clbuild.Expression
---@param defines table for monoid.cl
---@param identity number
---@return any
local function reduce(name, expression, defines, identity)
  local workspace = expression.workspace
  local kernels = workspace:kernels(
    ("%s\0%s\0%s"):format(name, defines.VALUE, expression.key),
    function()
      return expression:into {
        file = "reduce.cl",
        items = workspace.wide and 16 or 65536,
        defines = defines,
      }
    end
  )
  local groups = workspace.tiles(expression.count, kernels.tile)
  groups = workspace.wide and math.min(groups, GROUPS_PER_UNIT * workspace.compute_units) or groups
  local parts, result =
    workspace:scratch("totals", LARGEST_TOTAL, groups),
    workspace:scratch("result", defines.RESULT, 1)
  workspace:run(
    kernels.reduce_parts,
    groups,
    parts,
    identity,
    expression.count,
    table.unpack(expression.arguments)
  )
  workspace:run(kernels.reduce_rest, 1, result, parts, identity, groups)
  return result[1]
end

---@param source clbuild.Buffer | string
---@param inputs table?
---@param options table?
---@return number
function M.sum(source, inputs, options)
  local expression, scalar, value = read(source, inputs, options)
  if not scalar.is_float then
    return reduce("sum", expression, { VALUE = value, ADD = "ulong", RESULT = "ulong" }, 0)
  elseif expression.workspace.has_doubles then
    return reduce("sum", expression, { VALUE = value, ADD = "double", RESULT = "double" }, 0)
  end
  local sum =
    reduce("sum", expression, { VALUE = value, ADD_COMPENSATED = true, RESULT = "float2" }, 0)
  return sum[1] + sum[2]
end

for _, name in ipairs { "min", "max", "argmin", "argmax" } do
  local is_min, wants_position = name:find "min" ~= nil, name:find "arg" ~= nil
  M[name] = function(source, inputs, options)
    local expression, scalar, value = read(source, inputs, options)
    local defines = {
      VALUE = value,
      RESULT = wants_position and "long" or value,
      BEATS = is_min and "<" or ">",
      IS_FLOAT = scalar.is_float and 1 or 0,
      WANTS_POSITION = wants_position and 1 or 0,
    }
    local result = reduce(name, expression, defines, is_min and scalar.most or scalar.least)
    return expression.count > 0 and result or nil
  end
end

return M
