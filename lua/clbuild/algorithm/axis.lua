-- Reductions along an axis. A mean or variance of everything is one along the only axis.

local cl = require "clbuild"
local elements = require "clbuild.algorithm.elements"
local list = require "clbuild.support.list"
local monoid = require "clbuild.algorithm.monoid"
local shapes = require "clbuild.support.shapes"

local cover = shapes.cover

local MOST_COLUMNS = 2048

-- Elements for one work item of a CPU. Columns take more, since each piece leaves a row of totals.
local NARROW_SHARE, NARROW_COLUMN_SHARE = 1 << 14, 1 << 19

---@class clbuild.AxisReduction
---@field name string
---@field expression clbuild.Expression
---@field value string the type that elements are computed in
---@field result string? nil keeps the total as it was worked out: a double, or two floats
---@field shape clbuild.Shape of the result
---@field length integer of the axis
---@field inner integer the elements in one of its slices
---@field divisor integer? of a mean or a variance
---@field centres clbuild.Buffer? of a variance: the means, as they were worked out

---@param most integer
---@return integer power of two, at least 1
local function power_up_to(most)
  return most < 2 and 1 or 2 * power_up_to(most // 2)
end

---@param job clbuild.AxisReduction
---@param group integer
---@param outputs integer
---@return integer across the outputs that a group takes
---@return integer blocks of so many
---@return integer piece_length
local function share_out(job, group, outputs)
  local length, inner, workspace = math.max(job.length, 1), job.inner, job.expression.workspace
  if group > 1 then
    local lanes = power_up_to(math.min(length // 8, group // math.min(inner, group)))
    local blocks = cover(outputs, group // lanes)
    local pieces = cover(workspace.full_groups, blocks)
    return group // lanes, blocks, math.max(cover(length, pieces), 32 * lanes)
  elseif inner == 1 then
    local across = cover(NARROW_SHARE, length)
    return across, cover(outputs, across), 2 * NARROW_SHARE
  end
  local across = math.min(inner, MOST_COLUMNS)
  local share = workspace.has_short_loops and 2 * NARROW_SHARE or NARROW_COLUMN_SHARE
  return across, outputs // inner * cover(inner, across), share // across
end

---@param job clbuild.AxisReduction
---@return clbuild.Buffer
return function(job)
  local expression, workspace = job.expression, job.expression.workspace
  local defines, identity = monoid(job.name, job.value, workspace.has_doubles)
  local result = job.result or defines.RESULT
  local is_short = job.inner == 1 and job.length < 16 and workspace.group == 1
  local layout_key = is_short and job.length or job.inner == 1 and "rows" or "columns"
  local key = { "axis", job.name, job.value, job.result or "", layout_key }
  local kernels = workspace:kernels(table.concat(key, " ") .. "\0" .. expression.key, function()
    return expression:into {
      file = "axis.cl",
      items = { wide = 1, narrow = 8 },
      defines = list.merge(elements.output_defines(result), defines, {
        ALONG_ROWS = job.inner == 1 and 1 or 0,
        SHORT_ROW = is_short and job.length or 0,
        HAS_CENTRES = job.centres and 1 or 0,
        DIVIDES = job.divisor and 1 or 0,
        KEEPS_TOTAL = job.result and 0 or 1,
        MOST_COLUMNS = MOST_COLUMNS,
      }),
    }
  end)
  local outputs = shapes.count(job.shape)
  return workspace:produce(nil, result, job.shape, function(out)
    if outputs == 0 then
      return
    end
    local across, blocks, piece_length = share_out(job, kernels.group, outputs)
    local pieces = math.max(cover(job.length, piece_length), 1)
    local parts = pieces > 1 and workspace:scratch("totals", "ulong2", pieces * outputs) or cl.null
    local layout =
      { out, parts, identity, outputs, job.length, job.inner, job.divisor or 1, pieces }
    local share = { job.centres or cl.null, piece_length, across }
    expression:run(kernels, "total_pieces", blocks * pieces, list.extend(list.copy(layout), share))
    if pieces > 1 then
      kernels:run("join_pieces", kernels:tiles(outputs), table.unpack(layout))
    end
  end)
end
