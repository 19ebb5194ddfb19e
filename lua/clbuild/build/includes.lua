-- From a spec to its unit: every `#include` is looked up, taken or not. The driver decides which
-- of them count.

local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
local path = require "clbuild.support.path"
local scan = require "clbuild.source.scan"
local source = require "clbuild.build.text"
local system = require "clbuild.support.system"

local includes = {}

local MOST_FILES = 10000

---@class clbuild.Resolver
---@field spec clbuild.CheckedSpec
---@field files clbuild.File[]
---@field known table<string, integer> files by identity
local Resolver = {}
Resolver.__index = Resolver

---@param includer integer
---@param quoted boolean
---@return clbuild.Location[]
function Resolver:search_order(includer, quoted)
  local own_first = quoted and includer > 1
  local order = { own_first and self.files[includer].home or nil }
  order[#order + 1] = { folder = "", in_table = true }
  order[#order + 1] = quoted and self.spec.file and includer == 1 and self.files[1].home or nil
  for _, folder in ipairs(self.spec.include) do
    order[#order + 1] = { folder = folder }
  end
  order[#order + 1] = quoted and self.files[1].home or nil
  return list.unique(order)
end

---@param location clbuild.Location
---@param name string
---@return integer? index
function Resolver:open(location, name)
  local found = path.join(location.folder, name)
  local shown = path.tidy(found)
  local status = not location.in_table and system.stat(found)
  local real = status and status.kind == "file" and system.realpath(found) or nil
  local identity = real or location.in_table and self.spec.headers[shown] and "headers:" .. shown
  if identity and not self.known[identity] then
    if #self.files >= MOST_FILES then
      errors.raise("limit", "%s includes more than %d files", self.spec.name, MOST_FILES)
    end
    local text = real and source.from_file(found) or self.spec.headers[shown]
    local index = #self.files + 1
    self.files[index] = { name = shown, text = text, path = real, targets = {} }
    self.files[index].home = { folder = path.folder(found), in_table = location.in_table }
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
---@param asked string[]? headers that the compiler has asked for, by names that only it could spell
---@return clbuild.Unit
function includes.resolve(spec, asked)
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
  local real = spec.file and system.realpath(spec.file) or nil
  local home = { folder = spec.file and path.folder(spec.file) or "" }
  result.files[1] = { name = spec.name, text = spec.text, path = real, targets = {}, home = home }
  local resolver = setmetatable({ spec = spec, files = result.files, known = {} }, Resolver)
  resolver:follow(names)
  for _, name in ipairs(asked or {}) do
    resolver:follow { name }
  end
  return result
end

---@param spec clbuild.CheckedSpec
---@param unit clbuild.Unit made from it
---@param includer integer
---@param quoted boolean
---@return string[] places where a header was looked for
function includes.search_places(spec, unit, includer, quoted)
  local resolver = setmetatable({ spec = spec, files = unit.files }, Resolver)
  return list.unique(list.map(resolver:search_order(includer, quoted), function(location)
    if location.in_table then
      local names = table.concat(list.keys(spec.headers), ", ")
      return names ~= "" and ("the headers table (%s)"):format(names) or nil
    end
    local folder = location.folder == "" and "." or location.folder
    local remark = not system.stat(folder) and " (no such folder)" or ""
    return folder == "." and "the current folder" or folder .. remark
  end))
end

return includes
