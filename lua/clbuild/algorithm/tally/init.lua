-- A tally combines elements into the cells that their keys choose. It is the work of scatter, of
-- histogram, and of the totals by key where the keys have a small range.
--
-- The totals are gathered in tables, and then merged into the result. Where a table would be mostly
-- empty, or a GPU must add floats in a fixed order, the elements are sorted by their cells instead.

local cover = require("clbuild.array.shapes").cover
local elements = require "clbuild.array.elements"
local list = require "clbuild.support.list"
local sort_steps = require "clbuild.algorithm.sort.steps"
local total_defines = require "clbuild.algorithm.tally.totals"
local tuning = require "clbuild.algorithm.engine.tuning"
local warps = require "clbuild.algorithm.device.warps"

local CACHE_LINE = 64

-- A driver may add some local memory of its own to a kernel's.
local DRIVERS_BYTES = 1024

---@class clbuild.Tally
---@field title string of the algorithm
---@field file string that defines the placing, and includes tally.cl
---@field defines table for that file
---@field placing any[] the arguments for its PLACING
---@field expression clbuild.Expression the values; its whole input `keys` has a key for each row
---@field value_type clbuild.Type
---@field inner integer the elements in a row
---@field op "add" | "min" | "max" | "last"
---@field counts boolean? every value is 1
---@field exact boolean? false lets floats be added in any order
---@field out clbuild.Operand
---@field type clbuild.Type its elements'
---@field size integer their number
---@field is_new boolean? it holds nothing yet
---@field misfit string? what to call a total, before its row's index, if clbuild chose its type
---@field stray clbuild.CheckMessage? for the placing's check

---A tally with what all its steps share.
---@class clbuild.TallyRun : clbuild.Tally
---@field call clbuild.Call
---@field totals table the defines of totals.cl
---@field cells integer
---@field cell string the type of a cell's index
---@field common any[] the arguments for COMMON

local M = {}

---Whether tables are quicker than a sort, and give what is asked.
---@param hardware clbuild.Hardware
---@param cells integer
---@param values integer
---@param is_ordered boolean? floats are added, and their order is to be fixed
---@return boolean
function M.suits_tables(hardware, cells, values, is_ordered)
  local limits = tuning.tally
  if hardware.group > 1 and is_ordered then
    return false
  elseif hardware.quirks.cuts_loops_short then
    return cells <= limits.short_share and values <= limits.short_share ^ 2
  end
  return cells <= math.max(limits.few_cells, limits.cells_per_value * values)
end

---@param run clbuild.TallyRun
---@param items { wide: integer, narrow: integer }
---@param method table defines
---@return clbuild.Kernels
local function kernels_for(run, items, method)
  local defines = list.merge(run.totals, run.defines, method, {
    CELL = run.cell,
    NOWHERE = "((CELL)-1)",
    HAS_ROWS = run.inner > 1 and 1 or 0,
  })
  local variant = list.map(list.keys(defines), function(name)
    return tostring(defines[name])
  end)
  return run.expression:kernels(run.title, table.concat(variant, " "), function()
    local lanes = defines.LANES
    local own = { wide = items.wide, narrow = math.max(items.narrow // lanes, 1) }
    own.wide = method.SORTS and own.wide or cover(own.wide, lanes)
    return { file = run.file, items = own, defines = defines, result = run.type }
  end)
end

---@param run clbuild.TallyRun
---@param kernels clbuild.Kernels
---@param name string
---@param groups integer
---@param own any[]
local function launch(run, kernels, name, groups, own)
  run.expression:launch(kernels, name, groups, list.extend(own, run.common))
end

---@param run clbuild.TallyRun
local function by_sorting(run)
  local call, total, count = run.call, run.totals.TOTAL, run.expression.count
  local kernels = kernels_for(run, tuning.items.tally_runs, { SORTS = 1 })
  local pairs_left, items = count * run.totals.LANES, kernels.tile // kernels.group
  local from = { call:scratch(run.cell, pairs_left), call:scratch(total, pairs_left) }
  if run.is_new then
    call:copy(run.out)
  end
  local own = list.extend({ from[1], from[2], count }, run.placing)
  launch(run, kernels, "list_pairs", kernels:tiles(count), own)
  local sort = { call = call, count = pairs_left, keys = from[1], key_type = run.cell }
  sort.values, sort.value_type = from[2], total
  sort_steps.sort(sort, sort_steps.bytes_for(run.cells))

  local ends = 2 * cover(pairs_left, items)
  local to = { call:scratch(run.cell, ends), call:scratch(total, ends) }
  while pairs_left > 0 do
    own = { run.out, to[1], to[2], from[1], from[2], pairs_left }
    launch(run, kernels, "join_runs", kernels:tiles(pairs_left), own)
    pairs_left = pairs_left > items and 2 * cover(pairs_left, items) or 0
    from, to = to, from
  end
end

---@param run clbuild.TallyRun
---@param most integer
---@return integer tables that the values can pay for
local function tables_for(run, most)
  local values = run.expression.count * run.totals.LANES
  return math.max(math.min(values // (tuning.tally.values_per_cell * run.cells), most), 1)
end

---@param run clbuild.TallyRun
---@return integer cells that a group keeps in local memory, with their copies; or 0
---@return integer copies
---@return integer groups
local function local_table_for(run)
  local limits, hardware, bytes = tuning.tally, run.call.hardware, run.totals.TOTAL_BYTES
  local is_small = run.cells * limits.most_copies * bytes <= limits.small.local_bytes
  local size = is_small and limits.small or limits.large
  local room = math.min(size.local_bytes, hardware.ctx.device.local_mem_size - DRIVERS_BYTES)
    // bytes
  local copies, groups = 1, size.groups_per_unit * hardware.compute_units
  while copies < limits.most_copies and 2 * copies * run.cells <= room do
    copies = 2 * copies
  end
  if run.cells <= room then
    return room, copies, tables_for(run, groups)
  end
  local is_worth_it = run.cells <= limits.most_spill * room
    and run.cells * groups <= limits.values_per_cell * run.expression.count * run.totals.LANES
  return is_worth_it and room or 0, 1, is_worth_it and groups or hardware.full_groups
end

---@param run clbuild.TallyRun
local function by_atomics(run)
  local call, hardware, count = run.call, run.call.hardware, run.expression.count
  local room, copies, groups = local_table_for(run)
  local spills = run.cells > room
  local is_cheap = run.totals.TOTAL == "uint" and copies >= tuning.tally.enough_copies
  local kernels = kernels_for(run, tuning.items.tally, {
    LOCAL_CELLS = room,
    SPILLS = spills and 1 or 0,
    HOLDS = is_cheap and 0 or 1,
    PTX_ADDS_DOUBLES = run.totals.TOTAL == "double" and warps(hardware).PTX_ADDS_DOUBLES or 0,
    UNROLL = hardware.ctx.device.type == "cpu" and "" or '_Pragma("unroll")',
  })
  if not kernels.wide then -- no group fits the device
    return by_sorting(run)
  end
  local share = math.max(kernels:tiles(cover(count, groups)), 1) * kernels.tile
  groups = cover(count, share)
  local tables = spills and tables_for(run, tuning.tally.spread_cells // run.cells) or groups
  local totals = call:scratch(run.totals.TOTAL, math.max(tables, 1) * run.cells)
  if spills then
    call:copy(totals)
  end
  local own = list.extend({ totals, tables, copies, share, count }, run.placing)
  launch(run, kernels, "tally", groups, own)
  local span = kernels.group
  while span > 1 and cover(run.cells, span) < hardware.compute_units // 2 do
    span = span // 2
  end
  launch(run, kernels, "join", cover(run.cells, span), { run.out, totals, tables, run.cells, span })
end

---@param run clbuild.TallyRun
local function by_private_tables(run)
  local call, count, limits = run.call, run.expression.count, tuning.tally
  local kernels, line =
    kernels_for(run, tuning.items.tally, {}), CACHE_LINE // run.totals.TOTAL_BYTES
  local tables = call.hardware.quirks.cuts_loops_short
      and cover(math.max(count, 1) * run.totals.LANES, limits.short_share)
    or tables_for(run, math.min(call.hardware.full_groups, cover(count, limits.short_share)))
  local pitch = (cover(run.cells, line) + 1) * line -- so that no two share a cache line
  local totals = call:scratch(run.totals.TOTAL, tables * pitch)
  local own = list.extend({ totals, pitch, cover(count, tables), count }, run.placing)
  launch(run, kernels, "tally", tables, own)
  local span = cover(limits.short_share, tables)
  launch(run, kernels, "join", cover(run.cells, span), { run.out, totals, tables, pitch, span })
end

---Binds the expression, and adds the steps to its call.
---@param tally clbuild.Tally
function M.add(tally)
  local call, totals = tally.expression.call, total_defines(tally)
  local cells, values = tally.size * totals.STRIDE, tally.expression.count * totals.LANES
  tally.expression:bind { role = "whole" }
  local too_large = " does not fit the result's type, %s\nhint: give the values a wider type"
  local message = tally.stray
    or (totals["MISFITS(total)"] or "false") ~= "false"
      and { "", tally.misfit, too_large:format(tally.type) }
  call:may_report { message or nil }

  local run = list.merge(tally, { call = call, totals = totals, cells = cells })
  run.cell = elements.position_type(cells + 1)
  run.common = { cells, math.max(tally.inner, 1), message and true, message and true or 0 }
  local is_ordered = tally.op == "add" and totals.OUT_IS_FLOAT and tally.exact ~= false
  local is_wide = call.hardware.group > 1
  local lacks_atomics = is_wide and totals.TOTAL_BYTES == 8 and not call.hardware.has_long_atomics
  if
    cells == 0
    or lacks_atomics
    or not M.suits_tables(call.hardware, cells, values, is_ordered)
  then
    by_sorting(run)
  elseif is_wide then
    by_atomics(run)
  else
    by_private_tables(run)
  end
end

return M
