-- unique and reduce_by_key: a sort brings equal keys together, and a scan totals each run.

local check = require "clbuild.support.check"
local elements = require "clbuild.algorithm.elements"
local list = require "clbuild.support.list"
local map = require("clbuild.algorithm.map").map
local new_scope = require "clbuild.support.scope"
local order = require "clbuild.algorithm.order"
local radix_sort = require "clbuild.algorithm.radix_sort"
local scan = require "clbuild.algorithm.scan"
local whole = require "clbuild.algorithm.whole"

local M = {}

-- All NaNs are one key, and the sort has put them last.
local STARTS_RUN = "i == 0 || (x != BEFORE && BEFORE == BEFORE)"

---@param scope clbuild.Scope
---@param buffer clbuild.Buffer
---@return clbuild.Buffer copy which is flat
local function flat_copy(scope, buffer)
  return scope:own(scope:own(buffer:slice()):clone())
end

---@param scope clbuild.Scope
---@param sorted clbuild.Buffer
---@return clbuild.Buffer distinct keys
---@return clbuild.Buffer starts 1 at the first of each
local function runs_in(scope, sorted)
  local text =
    STARTS_RUN:gsub("BEFORE", sorted.type == "half" and "vload_half(i - 1, t)" or "t[i - 1]")
  local starts = scope:own(map(text, { x = sorted, t = whole.trusted(sorted) }, { type = "uchar" }))
  return scan.filter(sorted, "starts", { inputs = { starts = starts } }), starts
end

---@param buffer clbuild.Buffer
---@return clbuild.Buffer distinct
---@return clbuild.Buffer counts
function M.unique(buffer)
  elements.scalar(check.object(buffer, "buffer", "buffer").type, "buffer")
  local scope <close> = new_scope()
  local distinct, starts = runs_in(scope, radix_sort(flat_copy(scope, buffer), nil, false))
  local ones = scope:own(buffer.context:buffer("char", #buffer, { zero = false })):fill(1)
  return distinct, scan.total_runs(ones, starts, #distinct, {})
end

---@param keys clbuild.Buffer
---@param values clbuild.Buffer
---@param op string?
---@param given table?
---@return clbuild.Buffer distinct
---@return clbuild.Buffer totals
function M.reduce_by_key(keys, values, op, given)
  local options = list.merge(check.options(given, { preamble = true, link = true }), { op = op })
  elements.scalar(check.object(keys, "buffer", "keys").type, "keys")
  local is_expression = op == nil
    or options.preamble
    or check.text(op, "op"):find "%f[%w_][xy]%f[^%w_]"
  check.that(is_expression, "op", 'an expression over x and y, such as "max(x, y)"', op)
  order.check_paired(keys, values)
  elements.scalar(values.type, "values")
  local scope <close> = new_scope()
  local moved = flat_copy(scope, values)
  local distinct, starts = runs_in(scope, radix_sort(flat_copy(scope, keys), moved, false))
  return distinct, scan.total_runs(moved, starts, #distinct, options)
end

return M
