-- The defines that choose a branch of warp.cl. The device's description proposes one, and a
-- trial decides, since no query tells which work items a driver puts in a sub-group.

local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"

local PORTABLE = { HAS_PTX = 0, HAS_SUB_GROUPS = 0 }

---@param device clbuild.Device
---@return table? defines
local function proposal_for(device)
  local has_sub_groups = device:supports "cl_khr_subgroup_ballot"
    and device:supports "cl_intel_required_subgroup_size"
  return device.platform.name:find "^NVIDIA" and list.merge(PORTABLE, { HAS_PTX = 1 })
    or has_sub_groups and list.merge(PORTABLE, { HAS_SUB_GROUPS = 1 })
    or nil
end

---@param workspace clbuild.Workspace
---@param defines table
---@return boolean
local function passes_trial(workspace, defines)
  local kernels = workspace:kernels("warp trial", function()
    return { file = "warp_trial.cl", items = { wide = 1, narrow = 1 }, defines = defines }
  end)
  if kernels.group < workspace.group then
    return false
  end
  local mistakes <close> = workspace.ctx:buffer("uint", 1)
  kernels:run("try_warps", 1, mistakes)
  return mistakes[1] == 0
end

---@param workspace clbuild.Workspace
---@return table defines
return function(workspace)
  return workspace:keep("warps", function()
    local defines = workspace.may_use_warps and proposal_for(workspace.ctx.device)
    return defines and errors.attempt(errors.OF_CODE, passes_trial, workspace, defines) and defines
      or PORTABLE
  end)
end
