-- A stable radix sort of all a buffer's elements, a byte at a time.

local Workspace = require "clbuild.algorithm.workspace"
local cl = require "clbuild"
local elements = require "clbuild.algorithm.elements"
local scan = require("clbuild.algorithm.scan").scan

local DIGITS, SHORT_SHARE = 256, 8192
local GROUPS_PER_UNIT = { wide = 48, narrow = 8 }

-- A share is at least this many times the size of its counts, which keeps them under 5% extra.
local DATA_PER_COUNT = 20

---@param workspace clbuild.Workspace
---@param element string
---@param value_size integer 0 for none
---@param place string
---@param descending boolean
---@return clbuild.Kernels
local function kernels_for(workspace, element, value_size, place, descending)
  return workspace:kernels(
    ("sort\0%s\0%d\0%s\0%s"):format(element, value_size, place, descending),
    function()
      local scalar, word = elements.SCALARS[element], math.min(value_size & -value_size, 8)
      return {
        file = "sort.cl",
        items = { wide = 15, narrow = 15 },
        needs_full_group = true,
        defines = {
          KEY = elements.UNSIGNED[scalar.size],
          PLACE = place,
          IS_CPU = workspace.ctx.device.type == "cpu" and 1 or 0,
          IS_SIGNED = scalar.is_signed and 1 or 0,
          INFINITY_BITS = scalar.infinity,
          DESCENDING = descending and 1 or 0,
          VALUE_WORD = elements.UNSIGNED[word],
          VALUE_WORDS = value_size // math.max(word, 1),
        },
      }
    end
  )
end

---@param keys clbuild.Buffer of numbers
---@param values clbuild.Buffer? as many, in other memory
---@param descending boolean
---@return clbuild.Buffer keys
return function(keys, values, descending)
  local workspace, size, count = Workspace.of(keys.context), cl.sizeof(keys.type), #keys
  if count < 2 then
    return keys
  end

  local place = count < 1 << 32 and "uint" or "ulong"
  local kernels = kernels_for(
    workspace,
    keys.type --[[@as string]],
    values and cl.sizeof(values.type) or 0,
    place,
    descending
  )
  local most_groups = GROUPS_PER_UNIT[kernels.wide and "wide" or "narrow"] * workspace.compute_units
  local share = math.max(
    (count + most_groups - 1) // most_groups,
    DATA_PER_COUNT * DIGITS * cl.sizeof(place) // size
  )
  share = workspace.has_short_loops and math.min(share, SHORT_SHARE) or share
  share = kernels:tiles(share) * kernels.tile
  local groups = (count + share - 1) // share

  local key_bits <close> = keys:as(elements.UNSIGNED[size])
  local from =
    { Workspace.readable(key_bits, true), values and Workspace.readable(values, true) or cl.null }
  local to = {
    workspace:scratch("keys", key_bits.type, count),
    values and workspace:scratch("values", values.type, count) or cl.null,
  }
  local places = workspace:scratch("places", place, DIGITS * groups)
  for shift = 0, 8 * size - 8, 8 do
    kernels:run("count_digits", groups, places, from[1], count, share, shift)
    scan(places, { exclusive = true, out = places })
    kernels:run("move_keys", groups, to[1], from[1], to[2], from[2], places, count, share, shift)
    from, to = to, from
  end
  for i, home in ipairs { key_bits, values } do
    if from[i] ~= home then
      home:copy_from(from[i] --[[@as clbuild.Buffer]])
    end
  end
  return keys
end
