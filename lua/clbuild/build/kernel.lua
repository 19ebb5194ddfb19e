-- program:kernel, and what a kernel tells about itself.

local check = require "clbuild.check"
local core = require "clbuild.core"
local errors = require "clbuild.errors"
local list = require "clbuild.list"
local quirks = require "clbuild.build.quirks"
local recipes = require "clbuild.build.recipe"
local scan = require "clbuild.text.scan"
local signature = require "clbuild.build.signature"
local typedefs = require "clbuild.build.typedefs"
local units = require "clbuild.build.unit"

local kernels = { methods = {}, fields = {} }

local CL_INVALID_PROGRAM_EXECUTABLE, CL_INVALID_KERNEL_NAME = -45, -46

-- Parts of any name through which a kernel could learn how its range was cut up, and the ways of
-- making a name that cannot be read off the text.
local TELLTALES = {
  "get_global_size",
  "get_global_offset",
  "linear_id",
  "local_",
  "group",
  "__local",
  "barrier",
  "enqueue",
  "printf",
  "__builtin",
  "__spirv",
  "__nv",
  "##",
  "%:",
  "??",
}
local TELLTALE_WORDS = { "local", "asm", "__asm", "__asm__" }

---@param text string
---@return boolean
local function could_tell(text)
  local code = scan.code((text:gsub("\\\n", "")))
  return (
    list.find(TELLTALES, function(part)
      return code:find(part, 1, true)
    end)
    or list.find(TELLTALE_WORDS, function(word)
      return scan.find_word(code, word)
    end)
  ) ~= nil
end

---Whether no kernel of the program could tell one launch from two that cover the same range.
---@param record clbuild.Record
---@return boolean
function kernels.is_splittable(record)
  if record.splittable == nil then
    local all = recipes.units(record.recipe)
    record.splittable = all ~= nil
      and not list.find(all, function(unit)
        local texts = list.pluck(unit.files, "text")
        for _, value in pairs(unit.defines) do
          texts[#texts + 1] = tostring(value)
        end
        return unit.il or not units.is_closed(unit) or list.find(texts, could_tell)
      end)
  end
  return record.splittable
end

---@param record clbuild.Record
---@param name string
local function check_has_kernel(record, name)
  if record.kind ~= "executable" then
    local advice = record.kind == "source" and "build it first, with program:build()"
      or ("link it first, with ctx:link{ %s }, or use build instead of compile"):format(record.kind)
    local state = record.kind == "source" and "source"
      or record.kind == "object" and "a compiled object"
      or "a library"
    error(
      errors.from_code(
        CL_INVALID_PROGRAM_EXECUTABLE,
        "clCreateKernel",
        ("cannot make kernel '%s': %s is %s, not an executable; %s"):format(
          name,
          (record.spec or record.recipe).name,
          state,
          advice
        )
      )
    )
  elseif not list.set(record.kernels)[name] then
    local known = record.kernels[1] and "its kernels are " .. list.spoken(record.kernels)
      or record.recipe.name:find "%.h$" and "it is a header, and has no kernels"
      or "it has no kernels: is the function marked `kernel`?"
    error(
      errors.from_code(
        CL_INVALID_KERNEL_NAME,
        "clCreateKernel",
        ("%s has no kernel '%s'; %s%s"):format(
          record.recipe.name,
          name,
          known,
          errors.suggestion(name, record.kernels)
        )
      )
    )
  end
end

---@param program clbuild.Program
---@param name string
---@return clbuild.Kernel
function kernels.new(program, name)
  local record = core.program_record(program)
  check_has_kernel(record, check.text(name, "kernel name"))
  local parameters = signature.read(program, name)
  local slots = list.map(parameters, signature.slot)

  -- Typedefs are resolved late, when the program may have been released; its record will do.
  local twin = list.find(slots, function(slot)
    return slot.element
      and slot.kind ~= "image"
      and slot.kind ~= "sampler"
      and not core.type_name(slot.element)
  end) and core.new_program(program, record)
  return core.new_kernel(program, {
    name = name,
    slots = slots,
    parameters = parameters,
    signature = signature.text(name, slots),
    built_for = list.spoken(list.pluck(record.devices, "name")),
    splittable = kernels.is_splittable(record),
    group_limit_is_understated = quirks.of(record.devices).group_limit_is_understated,
    program = twin,
    resolve = function(position, argument)
      return typedefs.resolve(twin --[[@as clbuild.Program]], name, slots[position], argument)
    end,
  }, record.devices)
end

function kernels.fields.name(kernel)
  return core.kernel_description(kernel).name
end

function kernels.fields.signature(kernel)
  return core.kernel_description(kernel).signature
end

function kernels.fields.parameters(kernel)
  local description = core.kernel_description(kernel)
  return list.map(description.parameters, function(raw, position)
    return list.merge(raw, { name = description.slots[position].name })
  end)
end

function kernels.methods.type_of(kernel, parameter)
  local description = core.kernel_description(kernel)
  local slot = math.type(parameter) == "integer" and description.slots[parameter]
    or list.find(description.slots, function(each)
      return each.name == parameter
    end)
  if not slot then
    error(
      errors.unknown(
        description.name .. " parameter",
        parameter,
        list.set(list.pluck(description.slots, "name"))
      )
    )
  elseif
    slot.kind == "unknown"
    or slot.kind == "image"
    or slot.kind == "sampler"
    or slot.element == "void"
  then
    return nil
  end
  return core.type_name(slot.element)
    or typedefs.resolve(description.program, description.name, slot)
end

return kernels
