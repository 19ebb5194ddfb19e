-- The shape of a saved program. A checksum shows that a file is whole; this shows that whatever
-- wrote it meant the same thing by it.

local list = require "clbuild.support.list"
local spirv = require "clbuild.binary.spirv"

---@alias clbuild.Schema fun(value: any): any

---@param kind string a result of `type` or `math.type`
---@return clbuild.Schema
local function a(kind)
  return function(value)
    return type(value) == kind or math.type(value) == kind
  end
end

---@param shape clbuild.Schema
---@return clbuild.Schema
local function maybe(shape)
  return function(value)
    return value == nil or shape(value)
  end
end

---@param pattern string
---@return clbuild.Schema
local function text_like(pattern)
  return function(value)
    return type(value) == "string" and value:find(pattern)
  end
end

---@param ... string
---@return clbuild.Schema
local function one_of(...)
  local allowed = list.set { ... }
  return function(value)
    return allowed[value]
  end
end

---@param key_shape clbuild.Schema
---@param shape clbuild.Schema
---@return clbuild.Schema
local function map_of(key_shape, shape)
  return function(value)
    for key, item in pairs(type(value) == "table" and value or {}) do
      if not key_shape(key) or not shape(item) then
        return false
      end
    end
    return type(value) == "table"
  end
end

---@param shape clbuild.Schema
---@return clbuild.Schema
local function list_of(shape)
  return map_of(a "integer", shape)
end

---@param fields table<string, clbuild.Schema> the only ones allowed
---@return clbuild.Schema
local function record(fields)
  local has_no_others = map_of(function(key)
    return fields[key]
  end, function()
    return true
  end)
  return function(value)
    return has_no_others(value)
      and not list.find(list.keys(fields), function(name)
        return not fields[name](value[name])
      end)
  end
end

local bytes, text, integer, flag = a "string", text_like "^[^\0]*$", a "integer", maybe(a "boolean")

local function size(value)
  return integer(value) and value >= 0 and value < 1 << 31
end

local files = list_of(record {
  name = text,
  text = bytes,
  targets = map_of(bytes, function(value)
    return value == false or integer(value)
  end),
  parts = maybe(list_of(record { name = text, first = size })),
  found_by = maybe(text),
  forwards = maybe(map_of(text, integer)), -- in format 1
})

local unit_fields = record {
  name = text,
  files = files,
  options = list_of(text),
  il = maybe(bytes),
  uses_driver_headers = flag,
  defines = map_of(text, function(value)
    return text(value) or type(value) == "number"
  end),
}

local function unit(value)
  if not unit_fields(value) then
    return false
  end
  local headers = map_of(bytes, function(index)
    return not index or index > 1 and value.files[index]
  end)
  return value.il and not value.files[1] and not spirv.fault(value.il)
    or not value.il
      and value.files[1]
      and not list.find(value.files, function(file)
        return not headers(file.targets) or not headers(file.forwards or {})
      end)
end

local symbol =
  record { name = bytes, binding = one_of("defined", "weak", "undefined"), signature = maybe(text) }
local leaf = record {
  kind = one_of("object", "executable"),
  name = text,
  unit = maybe(unit),
  symbols = maybe(list_of(symbol)),
}

local function recipe(value)
  local function input(each)
    return recipe(each) and each.kind ~= "executable"
  end
  return leaf(value)
    or record {
        kind = one_of("library", "executable"),
        name = text,
        link_options = list_of(text),
        inputs = list_of(input),
      }(value)
      and value.inputs[1]
end

local function layout(value)
  return record {
    size = size,
    builtin = maybe(text),
    name = maybe(text),
    offset = maybe(size),
    length = maybe(size),
    is_pointer = flag,
    members = maybe(list_of(function(member)
      return layout(member) and member.name and member.offset
    end)),
  }(value)
end

local function diagnostic(value)
  return record {
    file = bytes,
    line = integer,
    column = maybe(integer),
    severity = text,
    message = bytes,
    source = maybe(bytes),
    included_from = maybe(list_of(record { file = bytes, line = integer })),
    notes = maybe(list_of(diagnostic)),
  }(value)
end

local parameter_fields = record {
  name = maybe(text),
  type = maybe(text),
  space = maybe(text),
  access = maybe(text),
  const = flag,
  pipe = flag,
}

local program = record {
  clbuild = text,
  recipe = recipe,
  binaries = list_of(record { device = text, bytes = bytes }),
  kernels = list_of(text),
  parameters = map_of(
    text,
    list_of(function(value)
      return parameter_fields(value) and (value.space or not value.type)
    end)
  ),
  layouts = map_of(text, layout),
  splittable = flag,
  uneven_groups = flag,
  log = bytes,
  diagnostics = list_of(diagnostic),
}

return { accepts = program }
