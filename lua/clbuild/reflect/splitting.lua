-- Whether a launch may run as two that cover the same range, which is faster for awkward sizes.
-- The answer is yes only if no reading of the text has a name that could tell the difference.

local list = require "clbuild.support.list"
local recipes = require "clbuild.source.recipe"
local scan = require "clbuild.source.scan"
local units = require "clbuild.source.unit"

-- stylua: ignore
local TELLTALES = list.set {
  "get_global_size", "get_global_offset", "get_global_linear_id", "get_local_size", "get_local_id",
  "get_local_linear_id", "get_enqueued_local_size", "get_num_groups", "get_group_id",
  "get_num_sub_groups", "get_max_sub_group_size", "get_enqueued_num_sub_groups", "barrier",
  "local", "__local", "opencl_local", "address_space", "printf", "asm", "__asm", "__asm__",
  "enqueue_kernel", "reqd_work_group_size", "wait_group_events",
}

-- How the names of other families of built-ins start, and those of drivers' own internals.
-- stylua: ignore
local TELLTALE_STARTS = {
  "work_group_", "sub_group_", "get_sub_group_", "async_work_group_", "intel_", "amd_", "arm_", "qcom_",
  "__builtin", "__spirv", "__nv", "__ockl", "__opencl_local", "_Z", "_cl_", "_local_", "_group_", "_num_groups", "_global_offset",
}

---@param unit clbuild.Unit
---@return boolean
local function could_tell(unit)
  local code = units.code(unit)
  if unit.il or not units.is_closed(unit) or units.pastes(code) then
    return true
  end
  for word in pairs(TELLTALES) do
    if scan.find_word(code, word) then
      return true
    end
  end
  for _, start in ipairs(TELLTALE_STARTS) do
    local at = code:find(start, 1, true)
    while at and at > 1 and code:find("^[%w_]", at - 1) do
      at = code:find(start, at + 1, true)
    end
    if at then
      return true
    end
  end
  return false
end

---@param recipe clbuild.Recipe
---@return boolean is_splittable
return function(recipe)
  local all = recipes.units(recipe)
  return all ~= nil and not list.find(all, could_tell)
end
