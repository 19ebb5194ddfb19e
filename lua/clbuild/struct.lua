-- cl.struct, and a struct's declaration in OpenCL C.

local check = require "clbuild.check"
local core = require "clbuild.core"
local errors = require "clbuild.errors"
local list = require "clbuild.list"

local struct = {}

---@param name string
---@param given [string, clbuild.Type, integer?][]
---@return clbuild.Struct
function struct.new(name, given)
  check.identifier(name, "struct name")
  local seen = {}
  local fields = list.map(check.list(given, "fields"), function(entry, position)
    local what = ("field %d of %s"):format(position, name)
    local parts = check.list(entry, what)
    check.that(#parts == 2 or #parts == 3, what, "{ name, type } or { name, type, length }", entry)
    if seen[check.identifier(parts[1], what)] then
      errors.raise("argument", "struct %s has two fields named '%s'", name, parts[1])
    end
    seen[parts[1]] = true
    return {
      name = parts[1],
      type = parts[2],
      length = parts[3] ~= nil and check.integer(parts[3], 1, what) or nil,
    }
  end)
  check.that(fields[1], "fields", "at least one field", given)
  return core.new_struct(name, fields)
end

---Nested structs come first. Each is guarded, so that declarations can be joined in any order.
---@param self clbuild.Struct
---@param out string[]
---@param declared table<clbuild.Struct, true>
---@return string[] out
local function declare(self, out, declared)
  declared[self] = true
  local lines = list.map(self.fields, function(field)
    local is_builtin = type(field.type) == "string"
    if not is_builtin and not declared[field.type] then
      declare(field.type --[[@as clbuild.Struct]], out, declared)
    end
    return ("    %s %s%s;\n"):format(
      is_builtin and field.type or field.type.name,
      field.name,
      field.length and ("[%d]"):format(field.length) or ""
    )
  end)
  local body = table.concat(lines)
  local guard = ("CLBUILD_%s_%s"):format(self.name, core.digest(body):sub(1, 8))
  out[#out + 1] = ("#ifndef %s\n#define %s\ntypedef struct %s {\n%s} %s;\n#endif\n"):format(
    guard,
    guard,
    self.name,
    body,
    self.name
  )
  return out
end

---@param self clbuild.Struct
---@return string
function struct.declaration(self)
  return table.concat(declare(self, {}, {}))
end

return struct
