-- sum, min, max, argmin and argmax.

local Expression = require "clbuild.algorithm.expression"
local Workspace = require "clbuild.algorithm.workspace"
local elements = require "clbuild.algorithm.elements"
local list = require "clbuild.support.list"
local objects = require "clbuild.support.objects"

local M = {}

local KEYS = list.set { "type", "preamble", "link" }
local LARGEST_TOTAL = "ulong2"
local GROUPS_PER_UNIT = 8

---@param source any a buffer or an expression
---@param inputs any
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
  -- There is no buffer to narrow it into, so an expression keeps all its bits.
  local element = options.type or is_text and expression:wide_type() or source.type
  local scalar = elements.scalar(element, "buffer")
  return expression, scalar, elements.computed_as(element)
end

---@class clbuild.ReductionPlan : clbuild.Plan
---@field identity number

---@param name string
---@param expression clbuild.Expression
---@param scalar clbuild.Scalar
---@param value string
---@return clbuild.Plan
local function plan(name, expression, scalar, value)
  local workspace, identity = expression.workspace, 0 ---@type clbuild.Workspace, number
  local defines
  if name ~= "sum" then
    local is_min, wants_position = name:find "min", name:find "arg"
    identity, defines =
      is_min and scalar.most or scalar.least, {
        RESULT = wants_position and "long" or value,
        BEATS = is_min and "<" or ">",
        IS_FLOAT = scalar.is_float and 1 or 0,
        WANTS_POSITION = wants_position and 1 or 0,
      }
  elseif scalar.is_float and not workspace.has_doubles then
    defines = { ADD_COMPENSATED = true, RESULT = "float2" }
  else
    local total = scalar.is_float and "double" or "ulong"
    defines = { ADD = total, RESULT = total }
  end
  defines.VALUE = value
  local items = { wide = 16, narrow = 65536 }
  return expression:into { file = "reduce.cl", items = items, defines = defines, identity = identity }
end

---@param name string
---@param workspace clbuild.Workspace
---@param kernels clbuild.Kernels
---@param count integer
---@param ... clbuild.Argument
---@return number?
local function run(name, workspace, kernels, count, ...)
  local groups, identity =
    kernels:tiles(count), (kernels.plan --[[@as clbuild.ReductionPlan]]).identity
  groups = kernels.wide and math.min(groups, GROUPS_PER_UNIT * workspace.compute_units) or groups
  local parts = workspace:scratch("totals", LARGEST_TOTAL, groups)
  kernels:run("reduce_parts", groups, parts, identity, count, ...)
  local result = workspace:scratch("result", kernels.plan.defines.RESULT, 1)
  kernels:run("reduce_rest", 1, result, parts, identity, groups)
  local total = result[1] --[[@as any]]
  return type(total) == "table" and total[1] + total[2]
    or (count > 0 or name == "sum") and total
    or nil
end

for _, name in ipairs { "sum", "min", "max", "argmin", "argmax" } do
  M[name] = function(source, inputs, options)
    -- A GPU sums a buffer in the time it takes to read a few expressions, so a buffer needs none.
    if objects.class_of(source) == "buffer" and inputs == nil and options == nil then
      local workspace = Workspace.of(source.context)
      local kernels = workspace:kernels(("%s of %s"):format(name, source.type), function()
        return plan(name, read(source))
      end)
      return run(name, workspace, kernels, #source, workspace:readable(source))
    end
    local expression, scalar, value = read(source, inputs, options)
    local workspace = expression.workspace
    local kernels = workspace:kernels(("%s\0%s\0%s"):format(name, value, expression.key), function()
      return plan(name, expression, scalar, value)
    end)
    return run(name, workspace, kernels, expression.count, table.unpack(expression.arguments))
  end
end

return M
