-- unique and reduce_by_key. Keys of a small range index a table, and any others are sorted.

local Hardware = require "clbuild.algorithm.engine.hardware"
local check = require "clbuild.support.check"
local cl = require "clbuild"
local elements = require "clbuild.array.elements"
local errors = require "clbuild.support.errors"
local indexed = require "clbuild.algorithm.by_key.indexed"
local list = require "clbuild.support.list"
local objects = require "clbuild.support.objects"
local reduce = require "clbuild.algorithm.reduce"
local shapes = require "clbuild.array.shapes"
local sorted = require "clbuild.algorithm.by_key.sorted"
local tally = require "clbuild.algorithm.tally"
local tokens = require "clbuild.algorithm.expression.tokens"
local tuning = require "clbuild.algorithm.engine.tuning"
local types = require "clbuild.algorithm.expression.types"

local M = {}

local KEYS = list.set { "type", "preamble", "link", "exact" }

---@class clbuild.Groups
---@field keys clbuild.Buffer
---@field low integer? the least key, if their range is known
---@field span integer? the integers in that range
---@field values clbuild.Buffer
---@field inner integer the values that go with each key
---@field type string of the totals

---@param keys clbuild.Buffer
---@return clbuild.Groups
local function groups_of(keys)
  if elements.SCALARS[keys.type].is_float or #keys < tuning.tally.many_keys then
    return { keys = keys }
  end
  local low, high = table.unpack(reduce.bounds(keys) --[[@as integer[] ]])
  local span = high - low + 1
  return span > 0 and span < 1 << 32 and { keys = keys, low = low, span = span } or { keys = keys }
end

---@param groups clbuild.Groups
---@param cells_each integer
---@param is_ordered boolean?
---@return boolean
local function can_index(groups, cells_each, is_ordered)
  local hardware, span, count = Hardware.of(groups.keys.context), groups.span, #groups.keys
  return span ~= nil
    and cells_each > 0
    and span <= count
    and tally.suits_tables(hardware, span * cells_each, count * cells_each, is_ordered)
end

---@param buffer clbuild.Buffer
---@param extra any
---@return clbuild.Buffer distinct
---@return clbuild.Buffer counts
function M.unique(buffer, extra)
  check.no_options(extra)
  elements.scalar(check.object(buffer, "buffer", "buffer").type, "buffer")
  local groups = groups_of(buffer)
  return (can_index(groups, 1) and indexed or sorted).count(groups)
end

---@param keys clbuild.Buffer
---@param values any
---@return clbuild.Shape row the shape of the values that go with one key
local function row_of(keys, values)
  local own, shape = objects.full_shape(keys), check.object(values, "buffer", "values").shape
  if #own == 1 and #shape == 1 and #keys ~= #values then
    local text = "the lengths differ: keys has %d elements and values has %d"
    errors.raise("argument", text, #keys, #values)
  elseif not shapes.same(own, table.move(shape, 1, #own, 1, {})) then
    local text = "the shapes differ: keys has %s and values has %s\n"
      .. "hint: the values' first axes are those of the keys"
    errors.raise("argument", text, shapes.text(own), shapes.text(shape))
  elseif values.context ~= keys.context then
    errors.raise("argument", "keys and values belong to different contexts")
  end
  return table.move(shape, #own + 1, #shape, 1, {})
end

---@param values clbuild.Buffer
---@param options table
---@return string result by `op` the values' own type, and for sums NumPy's
local function total_type(values, options)
  local element = values.type
  check.that(type(element) == "string", "values", "a buffer of numbers or vectors", values)
  ---@cast element string
  local stated = options.type ~= nil and elements.canonical(options.type) or nil
  local fits = not stated
    or type(stated) == "string" and stated:match "%d*$" == element:match "%d*$"
  check.that(fits, "type", "one with as many lanes as " .. element, options.type)
  return stated --[[@as string?]]
    or options.op and element
    or types.of_totals("sum", element, false)
end

---@param element string
---@return boolean?
local function is_float(element)
  return elements.SCALARS[element:match "%a+"].is_float
end

---@param keys clbuild.Buffer
---@param values clbuild.Buffer
---@param op string?
---@param given table?
---@return clbuild.Buffer distinct
---@return clbuild.Buffer totals
function M.reduce_by_key(keys, values, op, given)
  local options = list.merge(check.options(given, KEYS), { op = op })
  elements.scalar(check.object(keys, "buffer", "keys").type, "keys")
  if type(op) == "table" then
    errors.raise(
      "argument",
      "op: expected a string, got a table\nhint: for sums with options, pass nil as the op"
    )
  end
  local names = op ~= nil and tokens.read(check.text(op, "op")).names
  local is_expression = not names or names.x or names.y or options.preamble
  check.that(is_expression, "op", 'an expression over x and y, such as "max(x, y)"', op)
  local row, result = row_of(keys, values), total_type(values, options)
  local is_ordered = check.flag(options.exact, "exact") ~= false and is_float(result)

  local groups = groups_of(keys)
  groups.values, groups.inner, groups.type = values, shapes.count(row), result
  local lanes = cl.sizeof(result) // cl.sizeof(result:match "%a+")
  local is_plain_sum = not op
    and (
      is_float(result) or not is_float(values.type --[[@as string]])
    )
  local method = is_plain_sum and can_index(groups, groups.inner * lanes, is_ordered) and indexed
  local distinct, totals = (method or sorted).total(groups, options)
  if not row[1] then
    return distinct, totals
  end
  local flat <close> = totals
  return distinct, flat:reshape { #distinct, table.unpack(row) }
end

return M
