-- A unit is one source with every header that it could reach, as plain data: what gets compiled,
-- hashed and saved. Every `#include` is looked up, taken or not; the driver decides which count.

local core = require "clbuild.core"
local errors = require "clbuild.errors"
local list = require "clbuild.list"
local path = require "clbuild.text.path"
local scan = require "clbuild.text.scan"
local source = require "clbuild.build.source"

local unit = {}

---@class clbuild.File
---@field name string in messages
---@field text string
---@field path string? on disk, with links resolved
---@field targets table<string, integer> the file that each of its includes means, by spelling
---@field forwards table<string, integer>? likewise by name, if it includes through a macro

---@class clbuild.Unit
---@field name string
---@field files clbuild.File[] the source comes first; none for SPIR-V
---@field defines table<string, string | number>
---@field options string[]
---@field il string?
---@field uses_driver_headers boolean? it needs an `#include <...>` that only the driver can find

local MOST_FILES = 10000

---@class clbuild.Location
---@field folder string
---@field in_table boolean? of `headers`, and not on disk

---@class clbuild.Resolver
---@field spec clbuild.CheckedSpec
---@field files clbuild.File[]
---@field homes clbuild.Location[] by file
---@field known table<string, integer> files by identity
local Resolver = {}
Resolver.__index = Resolver

---@type table<clbuild.Unit, clbuild.Resolver>
local resolvers = setmetatable({}, { __mode = "k" })

---@param includer integer
---@param quoted boolean
---@return clbuild.Location[]
function Resolver:search_order(includer, quoted)
  local own_first = quoted and includer > 1
  local order = { own_first and self.homes[includer] or nil }
  order[#order + 1] = { folder = "", in_table = true }
  order[#order + 1] = quoted and self.spec.file and includer == 1 and self.homes[1] or nil
  for _, folder in ipairs(self.spec.include) do
    order[#order + 1] = { folder = folder }
  end
  order[#order + 1] = quoted and self.homes[1] or nil
  return list.unique(order)
end

---@param location clbuild.Location
---@param name string
---@return integer? index
function Resolver:open(location, name)
  local found = path.join(location.folder, name)
  local shown = path.tidy(found)
  local status = not location.in_table and core.system.stat(found)
  local real = status and status.kind == "file" and core.system.realpath(found) or nil
  local identity = real or location.in_table and self.spec.headers[shown] and "headers:" .. shown
  if identity and not self.known[identity] then
    if #self.files >= MOST_FILES then
      errors.raise("limit", "%s includes more than %d files", self.spec.name, MOST_FILES)
    end
    local text = real and source.from_file(found) or self.spec.headers[shown]
    local index = #self.files + 1
    self.files[index] = { name = shown, text = text, path = real, targets = {} }
    self.homes[index] = { folder = path.folder(found), in_table = location.in_table }
    self.known[identity] = index
  end
  return identity and self.known[identity] or nil
end

---@param includer integer
---@param spelling string
---@param is_next boolean? take the first match that comes after the includer itself
---@return integer? index
function Resolver:find(includer, spelling, is_next)
  local found, passed = nil, not is_next
  for _, location in ipairs(self:search_order(includer, spelling:find '^"' ~= nil and not is_next)) do
    local index = self:open(location, spelling:sub(2, -2))
    if index and passed then
      return index
    end
    passed, found = passed or index == includer, found or index ~= includer and index or nil
  end
  return not passed and found or nil
end

---Follows includes to the end. A file that includes through a macro gets every header that a
---macro could name: those in `names`, and any that is spelt out in a definition.
---@param names string[]
function Resolver:follow(names)
  local files, scanned, harvested = self.files, 0, 0
  while scanned < #files do
    scanned = scanned + 1
    local file = files[scanned]
    for _, include in ipairs(scan.includes(file.text)) do
      if include.spelling then
        file.targets[include.spelling] =
          self:find(scanned, include.spelling, include.next_at ~= nil)
      else
        file.forwards = file.forwards or {}
      end
    end

    local dynamic = scanned < #files and {}
      or list.map(files, function(each, index)
        return each.forwards and index
      end)
    while dynamic[1] and harvested < scanned do
      harvested = harvested + 1
      list.extend(names, scan.defined_paths(files[harvested].text))
    end
    for _, index in ipairs(dynamic) do
      for _, name in ipairs(names) do
        files[index].forwards[name] = self:find(index, '"' .. name .. '"')
      end
    end
  end
end

---@param spec clbuild.CheckedSpec
---@return clbuild.Unit
function unit.resolve(spec)
  local options = list.extend({ spec.std and "-cl-std=" .. spec.std }, spec.options or {})
  local result = { name = spec.name, files = {}, defines = {}, options = options, il = spec.il }
  if spec.il then
    return result
  end

  local names = list.keys(spec.headers)
  for _, name in ipairs(list.keys(spec.defines)) do
    local value = spec.defines[name]
    result.defines[name] = value or nil
    list.extend(names, type(value) == "string" and scan.defined_paths("#define " .. value) or {})
  end
  local real = spec.file and core.system.realpath(spec.file) or nil
  result.files[1] = { name = spec.name, text = spec.text, path = real, targets = {} }
  local home = { folder = spec.file and path.folder(spec.file) or "" }
  local resolver =
    setmetatable({ spec = spec, files = result.files, homes = { home }, known = {} }, Resolver)
  resolver:follow(names)
  resolvers[result] = resolver
  return result
end

---Adds a header that the driver asked for by a name that only macro expansion reveals.
---@param self clbuild.Unit
---@param name string
---@return boolean added
function unit.add_header(self, name)
  local function count()
    return #list.map(self.files, function(file)
      return file.forwards and file.forwards[name]
    end)
  end
  local before = count()
  if resolvers[self] then
    resolvers[self]:follow { name }
  end
  return count() > before
end

---@param self clbuild.Unit
---@param includer integer
---@param quoted boolean
---@return string[] places where a header was looked for
function unit.search_places(self, includer, quoted)
  local resolver = resolvers[self]
  return list.unique(
    list.map(resolver and resolver:search_order(includer, quoted) or {}, function(location)
      if location.in_table then
        local names = table.concat(list.keys(resolver.spec.headers), ", ")
        return names ~= "" and ("the headers table (%s)"):format(names) or nil
      end
      local folder = location.folder == "" and "." or location.folder
      local remark = not core.system.stat(folder) and " (no such folder)" or ""
      return folder == "." and "the current folder" or folder .. remark
    end)
  )
end

---@param self clbuild.Unit
---@param text string
---@return boolean found in any file or define, comments included
function unit.mentions(self, text)
  for name, value in pairs(self.defines) do
    if (name .. " " .. (type(value) == "string" and value or "")):find(text, 1, true) then
      return true
    end
  end
  return list.find(self.files, function(file)
    return file.text:find(text, 1, true)
  end) ~= nil
end

---Whether the unit holds everything that its result depends on.
---@param self clbuild.Unit
---@return boolean
function unit.is_closed(self)
  local foreign_option = list.find(self.options, function(option)
    return not (option:find "^%-cl%-" or option:find "^%-W[^,]*$" or option:find "^%-[wgO]%d?$")
  end)
  local includes_by_macro = list.find(self.files, function(file)
    return file.forwards
  end)
  return not (foreign_option or includes_by_macro or self.uses_driver_headers)
end

return unit
