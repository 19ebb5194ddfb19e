-- A unit as one text: each header is pasted where it is included, under the same conditions.

local directives = require "clbuild.source.directives"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
local new_lines = require "clbuild.source.lines"
local render = require "clbuild.source.render"
local scan = require "clbuild.source.scan"
local units = require "clbuild.source.unit"

local LARGEST_TEXT = 256 << 20
local DEEPEST_SELF_INCLUDE = 4

---What a flattening needs to be told.
---@class clbuild.FlatPlan
---@field dialect clbuild.Dialect
---@field names string[] of the files, for `#line`
---@field spellings table<string, string> what the macro expands to, at each place that has one
---@field asks boolean? make the compiler print those expansions

---@class clbuild.Flattening : clbuild.FlatPlan
---@field unit clbuild.Unit
---@field code string of the whole unit
---@field size integer so far
---@field open table<integer, integer> how many times each file is being pasted
---@field pasted table<integer, string[]> the conditions under which each has been
local Flattening = {}
Flattening.__index = Flattening

---A guard counts only if nothing else in the unit can define or undefine it.
---@param index integer
---@return string? guard
function Flattening:guard_of(index)
  local guard = directives.guard(self.unit.files[index].text)
  local uses = 0
  for _ in self.code:gmatch(guard and "#%s*[du][en][fd]%a+%s+" .. guard .. "%f[^%w_]" or "^$") do
    uses = uses + 1
  end
  return uses == 1 and guard or nil
end

---Whether including the file again is sure to add nothing: it reads only once, and it has been
---pasted under conditions that hold here too.
---@param index integer
---@param conditions string
---@param is_import boolean
---@return boolean
function Flattening:is_spent(index, conditions, is_import)
  local has_been = list.find(self.pasted[index] or {}, function(earlier)
    return conditions:sub(1, #earlier) == earlier
  end)
  local text = self.unit.files[index].text
  local once_at = has_been and directives.pragma_once(text)
  local is_once = once_at and not scan.code(text:sub(1, once_at)):find "#%s*if"
  return has_been ~= nil and (is_import or is_once or self:guard_of(index) ~= nil)
end

---@param index integer
---@param place string
---@param conditions string
---@param is_import boolean
---@return string
function Flattening:header(index, place, conditions, is_import)
  if self:is_spent(index, conditions, is_import) then
    return is_import and "#define CLBUILD_ONCE_" .. index or ""
  elseif (self.open[index] or 0) >= DEEPEST_SELF_INCLUDE then
    return "#error includes are nested too deeply to flatten"
  end
  self.pasted[index] = list.extend(self.pasted[index] or {}, { conditions })
  local text = ("#line 1 %s\n%s\n"):format(
    render.quote(self.names[index]),
    self:file(index, place, conditions)
  )
  -- `#pragma once` and `#import` mean nothing within one file, so macros do their work.
  if self.code:find "#%s*import" or self.code:find "%%:%s*import" then
    local imported = is_import and "#define CLBUILD_ONCE_@\n" or ""
    local head = "#ifndef CLBUILD_"
      .. (is_import and "SEEN" or "ONCE")
      .. "_@\n#define CLBUILD_SEEN_@\n"
    return (head .. imported):gsub("@", index)
      .. text
      .. ("\n#endif\n" .. imported):gsub("@", index)
  end
  return directives.pragma_once(self.unit.files[index].text)
      and ("#ifndef CLBUILD_ONCE_%d\n%s\n#endif"):format(index, text)
    or text
end

---@param index integer
---@param include clbuild.Include
---@param place string that tells this copy of the include from all others
---@param conditions string
---@return string
function Flattening:include(index, include, place, conditions)
  local file, lines = self.unit.files[index], {}
  local spelling = include.spelling or self.spellings[place]
  local target = spelling and file.targets[units.key(units.mode(file, include), spelling)]
  if self.asks and not include.spelling then
    local macro = file.text:sub(include.first, include.last)
    lines[1] = ('#pragma message("clbuild_place %s " CLBUILD_EXPANDED(%s))'):format(place, macro)
  end
  if target then
    lines[#lines + 1] = self:header(target, place, conditions, include.keyword == "import")
  elseif spelling then
    lines[#lines + 1] = self.unit.uses_driver_headers
        and spelling:find "^<"
        and "#include " .. spelling
      or ('#include "%s%s"'):format(render.MISSING, spelling:sub(2, -2))
  elseif not self.asks then
    lines[1] = "#error this include was not reached when the unit was flattened"
  end
  return table.concat(lines, "\n")
end

---@param index integer
---@param place string
---@param conditions string the branches around this copy of the file
---@return string
function Flattening:file(index, place, conditions)
  local file = self.unit.files[index]
  self.size, self.open[index] = self.size + #file.text, (self.open[index] or 0) + 1
  if self.size > LARGEST_TEXT then
    errors.raise(
      "limit",
      "%s is larger than %d MiB when flattened",
      self.unit.name,
      LARGEST_TEXT >> 20
    )
  end
  local text, lines = file.text, new_lines(file.text)
  local first, last = directives.pragma_once(text)
  local is_guarded = index > 1 and self:guard_of(index)
  -- As long as what it replaces, so that positions stay put.
  local ONCE = first and last and text:sub(first, last):gsub("[^\n]", "\1")
  text = ONCE and text:sub(1, first - 1) .. ONCE .. text:sub(last + 1) or text

  text = render.nul_error(text)
    or render.replace_includes(text, function(include)
      if include.is_test then
        local spelling = include.spelling
          or errors.raise(
            "argument",
            "cannot flatten %s: line %d of %s tests for a header that a macro names",
            self.unit.name,
            lines:locate(include.first),
            file.name
          )
        ---@cast spelling -nil
        local is_there = file.targets[units.key(units.mode(file, include), spelling)]
        local is_the_drivers = not is_there and self.unit.uses_driver_headers and spelling:find "^<"
        return not is_the_drivers and (is_there and "(1" or "(0") or nil,
          include.start,
          include.last
      end
      local here, within = ("%s.%d"):format(place, include.first), conditions
      for i = is_guarded and 2 or 1, #include.conditions do
        within = ("%s%s:%d/"):format(within, place, include.conditions[i])
      end
      local pasted, line = self:include(index, include, here, within), lines:locate(include.last)
      local name = render.quote(self.names[index])
      return ("%s\n#line %d %s\n"):format(pasted, line, name), include.start, include.last
    end)
  self.open[index] = self.open[index] - 1
  return ONCE and text:gsub(ONCE, "#define CLBUILD_ONCE_" .. index .. ONCE:gsub("\1", "")) or text
end

---@param unit clbuild.Unit
---@param plan clbuild.FlatPlan
---@return clbuild.Rendering
return function(unit, plan)
  local state = { unit = unit, code = units.code(unit), size = 0, open = {}, pasted = {} }
  local options, prelude = render.settings(unit, plan.dialect)
  list.extend(prelude, plan.asks and render.QUOTING or {})
  prelude[#prelude + 1] = "#line 1 " .. render.quote(plan.names[1])
  local source = setmetatable(list.merge(plan, state), Flattening):file(1, "1", "")
  return {
    text = table.concat(list.extend(list.copy(prelude), { source, "" }), "\n"),
    prelude = prelude,
    headers = {},
    paths = list.map(unit.files, render.staged_path),
    options = options,
    header_shift = 0,
  }
end
