-- A public function's signature, first sentence and options, read from its LuaLS annotations.

local core = require "clbuild.core"
local list = require "clbuild.support.list"
local package = require "clbuild.support.package"
local shipped = require "clbuild.support.shipped"

local annotations = {}

-- By the name that the manual gives each module.
local MODULES = {
  cl = { "clbuild", "init.lua" },
  algorithm = { "clbuild.algorithm", "algorithm/init.lua" },
  tune = { "clbuild.tune", "tune/init.lua" },
  npy = { "clbuild.npy", "npy/init.lua" },
  npz = { "clbuild.npz", "npz.lua" },
  picture = { "clbuild.picture", "picture.lua" },
  blas = { "clbuild.blas", "blas/init.lua" },
  fft = { "clbuild.fft", "fft/init.lua" },
}

-- The parameter types that are tables of options, where their names do not say so.
local OPTION_CLASSES = {
  Spec = "SpecTable",
  Range = "RangeTable",
  LinkInputs = "LinkInputs",
  Batch = "Batch",
}

-- Where such a class is declared, if not beside its function.
local SHARED = "api/buffer api/context api/event api/image api/program api/queue api/sampler show/init"
  .. " support/settings"

---@param members any
---@param subject function
---@return string? name
local function name_among(members, subject)
  return list.find(list.keys(type(members) == "table" and members or {}), function(name)
    return members[name] == subject
  end)
end

---@param subject function
---@return string? prefix such as "buffer:"
---@return string? name
---@return string? file
local function locate(subject)
  for _, class in ipairs(list.keys(core.classes)) do
    local name = name_among(core.classes[class].methods, subject)
    if name then
      local prefix = name == "release" and "object" or class == "context" and "ctx" or class
      return prefix .. ":",
        name,
        name == "release" and "class/init.lua" or ("api/%s.lua"):format(class)
    end
  end
  for prefix, module in pairs(MODULES) do
    local members = package.loaded[module[1]] or {}
    local name = name_among(members, subject)
    local in_cache = name_among(members.cache, subject)
    if name or in_cache then
      return prefix .. (name and "." or ".cache."), name or in_cache, module[2]
    end
  end
  return nil
end

---@param comment string
---@return string type as LuaLS writes a function's, without "fun"
local function from_parameters(comment)
  local parameters, results = {}, {}
  for tag, rest in comment:gmatch "@(%a+) ([^\n]*)" do
    local name, type = rest:match(tag == "param" and "^(%S+) (.*)" or "^()(.*)")
    -- A type ends at the first space that is neither in brackets nor beside a bar.
    local masked = type:gsub("%b()", function(part)
      return ("_"):rep(#part)
    end)
    masked = masked:gsub("%b{}", function(part)
      return ("_"):rep(#part)
    end)
    type = type:sub(1, #masked:gsub(" | ", "___"):gsub(", ", "__"):match "%S*")
    table.insert(
      tag == "param" and parameters or results,
      tag == "param" and name .. ": " .. type or type
    )
  end
  return ("(%s)%s%s"):format(
    table.concat(parameters, ", "),
    results[1] and ": " or "",
    table.concat(results, ", ")
  )
end

---@param text string a file's
---@param name string
---@return string type
---@return string summary
local function read(text, name)
  local comment = ""
  for line in text:gmatch "([^\n]*)\n" do
    local defined = line:match "^[%a.]+%.([%w_]+) =" or line:match "^function %a+[:.]([%w_]+)%("
    local field_type, field_summary = line:match("^%-%-%-@field " .. name .. " fun(%b().-) (%u.*)")
    if field_type then
      return field_type, field_summary
    elseif defined == name then
      break
    end
    comment = line:find "^%-%-%-" and comment .. line:sub(4) .. "\n" or ""
  end
  local alias = comment:match "@type (clbuild%.%a+)\n"
  local type = alias and text:match("@alias " .. alias .. " fun([^\n]*)")
    or comment:match "@type fun([^\n]*)"
  return type or from_parameters(comment), comment:match "^[^@\n]*"
end

---@param text string annotations
---@param class string
---@return string[] lines one for each key, the class's own first
local function keys_of(text, class)
  local parent, body = text:match("@class clbuild%." .. class .. "%f[%W]([^\n]*)(.-\n)[^-]")
  local lines = {}
  for key, rest in (body or ""):gmatch "@field ([%w_]+) ([^\n]*)" do
    lines[#lines + 1] = ("    %-13s %s"):format(key, rest)
  end
  parent = parent and parent:match "clbuild%.(%w+)"
  return parent and list.extend(lines, keys_of(text, parent)) or lines
end

---@param type string a function's
---@param file string that declares it
---@return string[] lines
local function options_in(type, file)
  local classes, lines = {}, {}
  for name in type:match("%b()"):gmatch "clbuild%.(%w+)" do
    classes[#classes + 1] = OPTION_CLASSES[name] or name:match ".*Options$"
  end
  local text = classes[1]
    and shipped(file)
      .. SHARED:gsub("%S+", function(name)
        return shipped(name .. ".lua")
      end)
  for _, class in ipairs(list.unique(classes)) do
    lines[#lines + 1] = ("  keys of %s:"):format(class:gsub("Table$", ""))
    list.extend(lines, keys_of(text, class))
  end
  return lines
end

---@param subject any
---@return string? name that `require` takes, if it is one of clbuild's public modules
function annotations.module_name(subject)
  for _, module in pairs(MODULES) do
    if subject ~= nil and rawequal(package.loaded[module[1]], subject) then
      return module[1]
    end
  end
  return nil
end

---@param subject function
---@return string? text nil unless it is one of clbuild's public functions
function annotations.describe(subject)
  local prefix, name, file = locate(subject)
  if not prefix or not name or not file then
    return nil
  end
  local type, summary = read(shipped(file), name)
  local lines = { prefix .. name .. type:gsub("self: self,? ?", ""), "  " .. summary }
  return (
    table.concat(list.extend(lines, options_in(type, file)), "\n"):gsub("clbuild%.(%u)", "%1")
  )
end

return annotations
