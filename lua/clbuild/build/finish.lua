-- The last stage of a build: the program gets its record, which nothing changes afterwards.

local compiler = require "clbuild.driver.compiler"
local core = require "clbuild.core"
local is_splittable = require "clbuild.reflect.splitting"
local list = require "clbuild.support.list"
local new_probe = require "clbuild.build.probe"
local once = require "clbuild.support.once"

---All that is known about a program. A function stands for a fact that is learnt at its first use.
---@class clbuild.Record : clbuild.Built
---@field kind clbuild.ProgramKind
---@field name string
---@field spec clbuild.CheckedSpec? of a source program, which has no recipe
---@field available clbuild.Device[]? likewise: those of its context
---@field is_splittable fun(): boolean
---@field types fun(parent: clbuild.Program): clbuild.Types which builds in the parent's context

local finish = {}

---@param fields table
---@return clbuild.Program
local function seal(fields)
  local record = setmetatable({}, {
    __index = fields,
    __newindex = function(_, key)
      error(("a program's record is final, and its %s cannot be set"):format(key), 2)
    end,
  })
  return core.program_seal(fields.program, record)
end

---@param built clbuild.Built | clbuild.Loaded
---@return clbuild.Program
function finish.program(built)
  local layouts = list.copy(built.layouts or {})
  return seal(list.merge(built, {
    kind = built.recipe.kind,
    name = built.recipe.name,
    is_splittable = once(function()
      return built.splittable or built.splittable == nil and is_splittable(built.recipe)
    end),
    types = function(parent)
      return { recipe = built.recipe, probe = new_probe(built, parent), layouts = layouts }
    end,
  }))
end

---A source program is a spec that has yet to be planned.
---@param parent clbuild.Context | clbuild.Program
---@param spec clbuild.CheckedSpec
---@param available clbuild.Device[] the context's
---@param target clbuild.Target
---@return clbuild.Program
function finish.source(parent, spec, available, target)
  return seal {
    program = compiler.new_program(parent),
    kind = "source",
    name = spec.name,
    spec = spec,
    available = available,
    devices = target.devices,
    cached = false,
    log = "",
    diagnostics = {},
    kernels = {},
  }
end

---Raises unless the value is a live program.
---@type fun(program: clbuild.Program): clbuild.Record
finish.record_of = core.program_record

return finish
