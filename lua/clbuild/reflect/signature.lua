-- A kernel's parameters: from the driver's account of them to clbuild's.

local core = require "clbuild.core"
local list = require "clbuild.support.list"

local signature = {}

---What the C module needs to check an argument.
---@class clbuild.Slot
---@field kind "unknown" | "value" | "pointer" | "local" | "image" | "sampler" | "pipe"
---@field name string
---@field declaration string?
---@field element string? the type of the value or of the elements, as written
---@field hides_pointer boolean? `element` is a typedef of the pointer itself
---@field read_only boolean?
---@field write_only boolean?
---@field in_constant_space boolean?
---@field image_calls string? in a checked context, the functions that read or write an image

-- An atomic has the bytes of the type that it is named for.
-- stylua: ignore
signature.ATOMICS = {
  atomic_int = "int", atomic_uint = "uint", atomic_long = "long", atomic_ulong = "ulong",
  atomic_float = "float", atomic_double = "double", atomic_flag = "int",
}

---@param raw table
---@param position integer
---@return clbuild.Slot
function signature.slot(raw, position)
  local name = raw.name ~= "" and raw.name or "arg" .. position
  if not raw.type or raw.type == "" then
    return { kind = "unknown", name = name }
  end
  local element, stars = raw.type:gsub("%s*%*$", "")
  if raw.pipe then
    return {
      kind = "pipe",
      name = name,
      declaration = ("%s pipe %s %s"):format(raw.access or "read_only", element, name),
    }
  elseif raw.access or element:find "^image%dd.*_t$" then
    local access = raw.access or "read_only"
    return {
      kind = "image",
      name = name,
      element = element:match "image%dd[%w_]*_t" or "void",
      declaration = ("%s %s %s"):format(access, element, name),
      read_only = access == "read_only",
      write_only = access == "write_only",
    }
  elseif raw.space == "private" or element == "sampler_t" then
    return {
      kind = element == "sampler_t" and "sampler" or "value",
      name = name,
      element = element,
      declaration = element .. " " .. name,
    }
  end
  local is_constant = raw.space == "constant"
  local qualifiers = raw.space .. (raw.const and not is_constant and " const" or "")
  return {
    kind = raw.space == "local" and "local" or "pointer",
    name = name,
    element = (element:find "%*$" or element:find("[", 1, true)) and "void"
      or signature.ATOMICS[element]
      or core.type_name(element:match "^_Atomic%((.*)%)$" or "")
      or element,
    hides_pointer = stars == 0,
    declaration = stars > 0 and ("%s %s *%s"):format(qualifiers, element, name)
      or element .. " " .. name,
    read_only = raw.const or is_constant,
    in_constant_space = is_constant,
  }
end

---@param slot clbuild.Slot
---@return boolean has_typedef its type is a typedef or a struct, which only the compiler can explain
function signature.needs_resolving(slot)
  local has_elements = slot.kind == "value" or slot.kind == "pointer" or slot.kind == "local"
  return has_elements and slot.element ~= "void" and not core.type_name(slot.element)
end

---@param name string
---@param slots clbuild.Slot[]
---@return string
function signature.text(name, slots)
  return ("%s(%s)"):format(
    name,
    table.concat(
      list.map(slots, function(slot)
        return slot.declaration or slot.name
      end),
      ", "
    )
  )
end

return signature
