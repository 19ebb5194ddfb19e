-- The defines that choose a reduction in device/monoid.cl, and its last step in finish.cl.

local cl = require "clbuild"
local elements = require "clbuild.array.elements"
local list = require "clbuild.support.list"

---@class clbuild.ReductionJob
---@field name string
---@field title string of the algorithm that it is a part of
---@field value string the type that elements are computed in: a scalar, or for a sum or mean a vector
---@field result string? nil keeps each total as it was worked out
---@field is_checked boolean? clbuild chose the result's type, which a total may overflow
---@field counts_from 0 | 1 positions do
---@field only_reads boolean? it leaves the expression's stores to a later pass
---@field divisor integer? of a mean or a variance

local monoid = {}

---@param job clbuild.ReductionJob
---@return table defines
local function extreme(job)
  local value, scalar, is_min = job.value, elements.SCALARS[job.value], job.name:find "min"
  local rank = not scalar.is_float and value or scalar.size == 8 and "long" or "int"
  local wants_position = job.name:find "^arg"
  return {
    RESULT = wants_position and "long" or value,
    IDENTITY = scalar.is_float and (is_min and "INFINITY" or "-INFINITY")
      or ("0x%xUL"):format(is_min and scalar.most or scalar.least),
    BEATS = is_min and "<" or ">",
    WANTS_POSITION = wants_position and 1 or 0,
    VALUE_BYTES = scalar.size,
    RANK = rank,
    AS_RANK = "as_" .. rank,
  }
end

---@param job clbuild.ReductionJob
---@param has_doubles boolean
---@return string? element that a sum is taken in; nil for floats with compensation
local function sum_type(job, has_doubles)
  local lane, lanes = job.value:match "^(%a+)(%d*)$"
  local is_exact = job.name == "sum" and not elements.SCALARS[lane].is_float
  return is_exact and "ulong" .. lanes or has_doubles and "double" .. lanes or nil
end

---@param job clbuild.ReductionJob
---@param has_doubles boolean
---@return table defines
local function sum(job, has_doubles)
  local total, lane, lanes = sum_type(job, has_doubles), job.value:match "^(%a+)(%d*)$"
  local is_signed = total and total:find "^u" and elements.SCALARS[lane].is_signed
  return {
    RESULT = is_signed and "long" .. lanes or total or "float" .. lanes,
    IDENTITY = 0,
    ADD = total,
    ADD_COMPENSATED = not total and "float" .. lanes or nil,
    LANES_OF_VALUE = tonumber(lanes),
  }
end

---@param job clbuild.ReductionJob
---@return table defines
local function bounds(job)
  local most = ("0x%xUL"):format(elements.SCALARS[job.value].most)
  return { BOUNDS = 1, RESULT = job.value .. 2, IDENTITY = most }
end

local MOMENTS = { MOMENTS = 1, RESULT = "double", IDENTITY = 0 }

---@param job clbuild.ReductionJob
---@param has_doubles boolean
---@return table defines whose RESULT loses nothing, unless the sum is compensated
function monoid.defines(job, has_doubles)
  local own = (job.name:find "min" or job.name:find "max") and extreme(job)
    or job.name == "bounds" and bounds(job)
    or job.name == "variance" and has_doubles and MOMENTS
    or sum(job, has_doubles)
  local result = job.result or own.RESULT
  return list.merge(elements.output_defines(result), own, {
    VALUE = job.value,
    IS_FLOAT = elements.SCALARS[job.value:match "%a+"].is_float and 1 or 0,
    IS_LONG = elements.is_long(elements.SCALARS[job.value:match "%a+"]) and 1 or 0,
    FIRST_POSITION = job.counts_from,
    HAS_CENTRES = job.name == "variance" and not has_doubles and 1 or 0,
    DIVIDES = job.divisor and 1 or 0,
    KEEPS_TOTAL = job.result and 0 or 1,
    BEYOND_OUT = job.is_checked
        and (result == "half" and "65520.0f" or has_doubles and "0x1.ffffffp127" or "INFINITY")
      or nil,
  })
end

---@param job clbuild.ReductionJob
---@param has_doubles boolean
---@return string? result the type of a total on its way to Lua; nil if only a compensated one holds it
function monoid.unrounded(job, has_doubles)
  local defines = monoid.defines(job, has_doubles)
  return (defines.LANES_OF_VALUE or not defines.ADD_COMPENSATED) and defines.RESULT or nil
end

---@param job clbuild.ReductionJob
---@return integer bytes that are enough for one Total
function monoid.total_bytes(job)
  return job.name == "variance" and 32
    or 16 * cl.sizeof(job.value) // cl.sizeof(job.value:match "%a+")
end

return monoid
