-- Counts in bins of equal width.

local Expression = require "clbuild.algorithm.engine.expression"
local check = require "clbuild.support.check"
local edges_for = require "clbuild.algorithm.histogram.edges"
local elements = require "clbuild.array.elements"
local engine = require "clbuild.algorithm.engine"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
local reduce = require "clbuild.algorithm.reduce"
local objects = require "clbuild.support.objects"
local shapes = require "clbuild.array.shapes"
local tally = require "clbuild.algorithm.tally"
local types = require "clbuild.algorithm.expression.types"
local whole = require "clbuild.algorithm.expression.whole"

local KEYS = list.set { "bins", "min", "max", "weights", "exact" }
local TALLY_KEYS = list.set { "exact", "walks" }
local MOST_BINS = 1 << 26
local NARROW =
  { char = "int", uchar = "int", short = "int", ushort = "int", int = "int", uint = "uint" }

-- A list that is unpacked is copied several times faster than one that grows, but it must fit the stack.
local MOST_UNPACKED = 1 << 17

---@param buffer clbuild.Buffer
---@param compared string
---@param given any
---@param name "min" | "max"
---@return number
---@return integer? exact if it is an integer of that type
local function bound(buffer, compared, given, name)
  check.that(given == nil or type(given) == "number", name, "a number", given)
  local number = given or reduce[name](buffer) or name == "min" and 0 or 1
  local largest = compared == "float" and 0x1.fffffep127 or 0x1.fffffffffffffp1023
  local is_finite = math.abs(number) <= largest
  if not is_finite and not given then
    local text = number ~= number and "the data has a NaN, so it has no %s; pass `min` and `max`"
      or "the data's %s is infinite; pass a finite `%s`"
    errors.raise("argument", text, name, name)
  elseif not is_finite then
    check.that(false, name, "a finite " .. (compared == "float" and "float" or "number"), given)
  end
  if compared == "ulong" and number < 0 then
    return given and number + 0.0 or number + 2.0 ^ 64, not given and number or nil
  end
  local is_exact = (compared == "long" or compared == "ulong") and math.type(number) == "integer"
  return number + 0.0, is_exact and number or nil
end

---@param element any
---@return string type to compare in
local function compared_as(element)
  return elements.scalar(element, "buffer").is_float and elements.computed_as(element)
    or element == "ulong" and "ulong"
    or "long"
end

---@param buffer clbuild.Buffer
---@param options table
---@return clbuild.HistogramRange
local function range_of(buffer, options)
  local compared, bins = compared_as(buffer.type), check.integer(options.bins or 10, 1, "bins")
  check.that(bins <= MOST_BINS, "bins", "at most 2^26", bins)
  local low, exact_low = bound(buffer, compared, options.min, "min")
  local high, exact_high = bound(buffer, compared, options.max, "max")
  if low > high then
    local text = "%smin, %s, is greater than %smax, %s"
    errors.raise(
      "argument",
      text,
      options.min and "" or "the data's ",
      low,
      options.max and "" or "the data's ",
      high
    )
  end
  return {
    compared = compared,
    narrow = NARROW[buffer.type],
    bins = bins,
    low = low,
    high = high,
    exact_low = exact_low,
    exact_high = exact_high,
  }
end

---@param buffer clbuild.Buffer
---@param weights any
local function check_weights(buffer, weights)
  elements.scalar(check.object(weights, "buffer", "weights").type, "weights")
  if not shapes.same(buffer.shape, weights.shape) then
    local text = "the shapes differ: the buffer has %s and weights has %s"
    errors.raise("argument", text, shapes.text(buffer.shape), shapes.text(weights.shape))
  end
  check.that(weights.context == buffer.context, "weights", "a buffer of the same context", weights)
end

-- The input x is the weights, or 1.
local count_bins = engine.define(TALLY_KEYS, function(call, buffer, inputs, options)
  local compared, bins = inputs.edges.type, #inputs.edges - 1
  local is_float = elements.SCALARS[compared].is_float
  local unsigned = elements.UNSIGNED[elements.SCALARS[compared].size]
  local weight = inputs.x ~= 1 and inputs.x.type or nil
  local result = weight and types.of_totals("sum", weight, false) or "long"
  local out, placing = call:result(result, bins), { (call:buffer(inputs.edges, "whole")) }
  for _, name in ipairs { "reached", "low", "high", "scale", "offset", "doubt" } do
    placing[#placing + 1] = call:number(name, inputs[name])
  end
  local named = { x = inputs.x, keys = whole.trusted(buffer) }
  tally.add {
    title = "histogram",
    file = "histogram/histogram.cl",
    defines = {
      COMPARED = compared,
      IS_FLOAT = is_float and 1 or 0,
      WALKS = options.walks and 1 or 0,
      REAL = compared == "double" and "double" or "float",
      INTEGER = compared == "double" and "ulong" or "uint",
      AS_INTEGER = compared == "double" and "as_ulong" or "as_uint",
      ["DISTANCE(x, low)"] = is_float and "(x - low)"
        or ("((%s)x - (%s)low)"):format(unsigned, unsigned),
      ["KEY_AT(row)"] = buffer.type == "half" and "vload_half(row, in_keys)" or "in_keys[row]",
    },
    placing = placing,
    expression = Expression.new(call, "x", named, { shape = objects.full_shape(buffer) }),
    value_type = weight or "int",
    inner = 1,
    op = "add",
    counts = not weight,
    exact = options.exact,
    out = out,
    type = result,
    size = bins,
    is_new = true,
    misfit = "the total at index ",
  }
  return out
end)

---@param buffer clbuild.Buffer
---@param given table?
---@return clbuild.Buffer counts
---@return number[] edges
return function(buffer, given)
  local options, ctx = check.options(given, KEYS), check.object(buffer, "buffer", "buffer").context
  local exact = check.flag(options.exact, "exact")
  if options.weights ~= nil then
    check_weights(buffer, options.weights)
  end
  local edges = edges_for(ctx, range_of(buffer, options))
  local inputs = options.weights and list.merge(edges.inputs, { x = options.weights })
  local counts = count_bins(buffer, inputs or edges.inputs, { exact = exact, walks = edges.walks })
  local bins = edges.range.bins
  local sized = { table.unpack(edges.list, 1, math.min(bins + 1, MOST_UNPACKED)) }
  return counts, table.move(edges.list, #sized + 1, bins + 1, #sized + 1, sized)
end
