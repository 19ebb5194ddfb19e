-- A histogram's edges, and the arithmetic that finds a value's bin without them.

local cache = require "clbuild.array.cache"
local elements = require "clbuild.array.elements"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
local objects = require "clbuild.support.objects"

local MOST_KEPT = 1 << 20

---@class clbuild.Edges
---@field range clbuild.HistogramRange
---@field list number[] for the user
---@field walks boolean whether arithmetic may be too far out for one edge to decide
---@field inputs table the arguments of histogram.cl's PLACING by name, and 1 as each element's weight, x

---@class clbuild.HistogramRange
---@field compared "float" | "double" | "long" | "ulong"
---@field narrow ("int" | "uint")? a quicker type that also holds the elements
---@field bins integer
---@field low number
---@field high number
---@field exact_low integer? where `low` is an integer that a double may have rounded
---@field exact_high integer?

-- Of each type, its least and the first integer beyond it.
local INTEGERS = { long = { -2 ^ 63, 2 ^ 63 }, ulong = { 0, 2 ^ 64 } }

-- In bins. It stays clear of a half, even as a float.
local MOST_DOUBT = 0.49

---@param range clbuild.HistogramRange
---@return number[] edges as NumPy's linspace gives them
local function edges_of(range)
  local low, high, bins = range.low, range.high, range.bins
  if high - low == math.huge then
    errors.raise("limit", "the range from %s to %s is too wide to divide", low, high)
  elseif low == high then
    local is_one_integer = range.exact_low and range.exact_low == range.exact_high
    local margin = is_one_integer and math.abs(low) * 2 ^ -51 * bins or 0 -- so that the edges differ
    low, high = low - math.max(margin, 0.5), high + math.max(margin, 0.5)
  end
  local edges, step = {}, (high - low) / bins
  for i = 1, bins do
    edges[i] = (i - 1) * step + low
  end
  edges[bins + 1] = high
  return edges
end

---@param number number that is whole
---@param compared string
---@return integer nearest that the type has, in Lua's 64 bits
local function saturate(number, compared)
  local least, beyond = table.unpack(INTEGERS[compared])
  if number >= beyond then
    return math.tointeger(least) - 1
  end
  return math.tointeger(number >= 2 ^ 63 and number - 2 ^ 64 or math.max(number, least)) --[[@as integer]]
end

---@param range clbuild.HistogramRange
---@param edges number[]
---@return integer[] edges the least integer of each bin, and the greatest of the last
---@return integer bins that the type reaches
local function integer_edges(range, edges)
  local compared, least, beyond = range.compared, table.unpack(INTEGERS[range.compared])
  local integers, reached = {}, 0
  for i = 1, range.bins do
    integers[i] = saturate(math.ceil(edges[i]), compared)
    reached = edges[i] < beyond and i or reached
  end
  integers[1] = range.exact_low or integers[1]
  integers[#edges] = range.exact_high or saturate(math.floor(edges[#edges]), compared)
  if reached == 0 or edges[#edges] < least then
    integers[1], integers[#edges] = 1, 0
  end
  return integers, reached
end

---@param narrow string?
---@param integers integer[]
---@return boolean
local function can_hold(narrow, integers)
  local scalar = elements.SCALARS[narrow]
  return scalar ~= nil
    and not list.find(integers, function(integer)
      return integer < scalar.least or integer > scalar.most
    end)
end

---Integers would then lie right on the edges, and each must load its edge unless it is moved into its bin.
---@param edges number[]
---@return boolean
local function are_whole(edges)
  return not list.find(edges, function(edge)
    return edge % 1 ~= 0
  end)
end

---How far out the kernel's guess may be, in bins. Each of its few operations rounds once, and
---so has each edge.
---@param compared string
---@param edges number[]
---@return number
local function doubt_of(compared, edges)
  local bins, low, high = #edges - 1, edges[1], edges[#edges]
  local step, largest = (high - low) / bins, math.max(-low, high)
  local of_guess = compared == "double" and 2 ^ -52 or 2 ^ -24
  local of_edge = compared == "float" and 2 ^ -24 or 2 ^ -52
  local is_ordinary = step > 1e-30 and largest < 1e37
  return is_ordinary and 5 * of_guess * bins + 3 * of_edge * largest / step or math.huge
end

---@param ctx clbuild.Context
---@param range clbuild.HistogramRange
---@return clbuild.Edges
local function upload(ctx, range)
  local compared, edges = range.compared, edges_of(range)
  local stored, reached, offset = edges, range.bins, 0
  local scale = range.bins / (edges[#edges] - edges[1])
  if INTEGERS[compared] then
    if range.bins > 1 and edges[1] == edges[2] then
      local text =
        "doubles cannot tell the edges of %d bins apart near %.17g\nhint: subtract the minimum first"
      errors.raise("limit", text, range.bins, edges[1])
    end
    stored, reached = integer_edges(range, edges)
    local first = range.exact_low and range.low or math.ceil(edges[1])
    offset = (math.max(first, INTEGERS[compared][1]) - edges[1] + (are_whole(edges) and 0.5 or 0))
      * scale
  end
  local buffer = ctx:buffer(can_hold(range.narrow, stored) and range.narrow or compared, stored)
  local inputs =
    { edges = buffer, reached = reached, low = buffer[1], high = buffer[#buffer], x = 1 }
  inputs.scale = math.min(scale, compared == "double" and 1e300 or 1e38)
  local doubt = doubt_of(compared, edges)
  local walks = doubt > MOST_DOUBT
  inputs.doubt, inputs.offset = walks and 0 or doubt, walks and 0 or offset
  local listed = compared == "float" and buffer:read() or edges
  return { range = range, list = listed, walks = walks, inputs = inputs }
end

---@param a clbuild.HistogramRange
---@param b clbuild.HistogramRange
---@return boolean
local function are_same(a, b)
  return a.compared == b.compared
    and a.narrow == b.narrow
    and a.bins == b.bins
    and a.low == b.low
    and a.high == b.high
    and a.exact_low == b.exact_low
    and a.exact_high == b.exact_high
end

---A context keeps its latest edges, since many take longer to make than to count into.
---@param ctx clbuild.Context
---@param range clbuild.HistogramRange
---@return clbuild.Edges
return function(ctx, range)
  local kept = cache.of(ctx):keep("histogram edges", list.merge)
  local edges = kept.latest
  if not edges or not are_same(edges.range, range) then
    edges = objects.at_once(ctx, upload, ctx, range)
    kept.latest = range.bins <= MOST_KEPT and edges or nil
  end
  return edges
end
