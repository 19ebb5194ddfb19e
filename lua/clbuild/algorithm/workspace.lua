-- What the algorithms keep for each context: built kernels and scratch memory.

local cl = require "clbuild"
local list = require "clbuild.support.list"
local system = require "clbuild.support.system"

local _, own_file = ...

local GROUP = 256
local MOST_PROGRAMS = 256

---@class clbuild.Workspace
---@field ctx clbuild.Context
---@field wide boolean groups of 256 that share tiles, for a GPU; else one work item for each tile
---@field group integer
---@field compute_units integer
---@field has_doubles boolean
---@field private programs table<string, table<string, clbuild.Kernel>>
---@field private program_count integer
---@field private scratches table<string, clbuild.Buffer>
local Workspace = {}
Workspace.__index = Workspace

---@type table<clbuild.Context, clbuild.Workspace>
local workspaces = setmetatable({}, { __mode = "k" })

---@param ctx clbuild.Context
---@return clbuild.Workspace
function Workspace.of(ctx)
  local device = ctx.device
  if not workspaces[ctx] then
    local wide = (system.getenv "CLBUILD_ALGORITHMS" or device.type) ~= "cpu"
      and device.max_work_group_size >= GROUP
      and device.local_mem_size >= 32 << 10
    workspaces[ctx] = setmetatable({
      ctx = ctx,
      wide = wide,
      group = wide and GROUP or 1,
      compute_units = device.max_compute_units,
      has_doubles = device:supports "fp64",
      programs = {},
      program_count = 0,
      scratches = {},
    }, Workspace)
  end
  return workspaces[ctx]
end

---The static library has these files inside it.
---@param name string
---@return string
local function shipped(name)
  local embedded = package.preload["clbuild/algorithm/" .. name]
  return embedded and embedded()
    or assert(system.read(own_file:gsub("workspace%.lua$", name), math.maxinteger))
end

---@class clbuild.Plan
---@field file string one of the .cl files here
---@field items integer for each work item
---@field defines table
---@field headers table<string, string?>?
---@field prologue string? source to go first
---@field link clbuild.Program[]?
---@field identity number? of a reduction

---@param plan clbuild.Plan
---@return clbuild.Program
function Workspace:build(plan)
  local tuning = {
    WIDE = self.wide and 1 or 0,
    GROUP = self.group,
    ITEMS = plan.items,
    TILE = plan.items * self.group,
  }
  local spec = {
    name = "algorithm " .. plan.file:gsub("%.cl$", ""),
    source = {
      "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif",
      plan.prologue or "",
      shipped(plan.file),
    },
    headers = list.merge(
      plan.headers,
      { ["monoid.cl"] = shipped "monoid.cl", ["group_scan.cl"] = shipped "group_scan.cl" }
    ),
    defines = list.merge(tuning, plan.defines),
    devices = { self.ctx.device },
  }
  if plan.link and plan.link[1] then
    return self.ctx:link(list.extend({ spec, devices = spec.devices }, plan.link))
  end
  return self.ctx:build(spec)
end

---@param key string that tells the plan from every other
---@param make_plan fun(): clbuild.Plan called only the first time
---@return table<string, any> kernels by name, with `plan`, and `tile`, the elements that a group takes
function Workspace:kernels(key, make_plan)
  if not self.programs[key] then
    local plan = make_plan()
    local program <close> = self:build(plan)
    -- The plan keeps its libraries alive for as long as their addresses are part of a key.
    local kernels = { tile = plan.items * self.group, plan = plan } ---@type table<string, any>
    for _, name in ipairs(program.kernels) do
      kernels[name] = program:kernel(name)
    end
    if self.program_count >= MOST_PROGRAMS then
      self.programs, self.program_count = {}, 0
    end
    self.programs[key], self.program_count = kernels, self.program_count + 1
  end
  return self.programs[key]
end

---@param count integer
---@param tile integer
---@return integer tiles that cover the count
function Workspace.tiles(count, tile)
  return (count + tile - 1) // tile
end

---Memory with undefined contents, good until the next call with that name.
---@param name string
---@param element clbuild.Type
---@param count integer
---@return clbuild.Buffer
function Workspace:scratch(name, element, count)
  local bytes = count * cl.sizeof(element)
  local memory = self.scratches[name]
  if not memory or #memory < bytes then
    self:discard(name)
    memory = self.ctx:buffer("uchar", bytes, { zero = false })
    self.scratches[name] = memory
  end
  local view = self.scratches[name .. " view"]
  if not view or view.type ~= element or #view ~= count then
    self:discard(name .. " view")
    local part <close> = memory:slice(1, bytes)
    view = part:as(element)
    self.scratches[name .. " view"] = view
  end
  return view
end

---@param name string
function Workspace:discard(name)
  for _, key in ipairs { name, name .. " view" } do
    if self.scratches[key] then
      self.scratches[key]:release()
      self.scratches[key] = nil
    end
  end
end

function Workspace:trim()
  for _, name in ipairs(list.keys(self.scratches)) do
    self:discard(name)
  end
  self.ctx:trim()
end

---A kernel can take only an aligned slice; any other is worked on in a copy.
---@param buffer clbuild.Buffer
---@return clbuild.Buffer
function Workspace:aligned(buffer)
  return buffer.aligned and buffer
    or self.ctx:buffer(buffer.type, #buffer, { zero = false }):copy_from(buffer)
end

---@param out clbuild.Buffer? the user's; nil for a new one
---@param element clbuild.Type
---@param count integer
---@param write fun(target: clbuild.Buffer)
---@return clbuild.Buffer
function Workspace:produce(out, element, count, write)
  local target = out and out.aligned and out or self.ctx:buffer(element, count, { zero = false })
  write(target)
  return out and out ~= target and out:copy_from(target) or target
end

---A kernel keeps its arguments alive, and these kernels are kept, so after a launch they are
---made to let go of the user's buffers.
---@param kernel clbuild.Kernel
---@param groups integer
---@param ... clbuild.Argument
function Workspace:run(kernel, groups, ...)
  kernel:run({ groups * self.group, group = self.group }, ...)
  kernel:unbind()
end

return Workspace
