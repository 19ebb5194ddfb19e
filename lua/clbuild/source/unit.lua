-- A unit is one source with every header that it could reach, as plain data: what gets compiled,
-- hashed and saved.

local list = require "clbuild.support.list"

local units = {}

---@class clbuild.File
---@field name string in messages
---@field text string
---@field path string? on disk, with links resolved
---@field targets table<string, integer> the file that each of its includes means, by spelling
---@field forwards table<string, integer>? likewise by name, if it includes through a macro
---@field home clbuild.Location? where its own includes are looked for first

---@class clbuild.Location
---@field folder string
---@field in_table boolean? of `headers`, and not on disk

---@class clbuild.Unit
---@field name string
---@field files clbuild.File[] the source comes first; none for SPIR-V
---@field defines table<string, string | number>
---@field options string[]
---@field il string?
---@field uses_driver_headers boolean? it needs an `#include <...>` that only the driver can find

---@param unit clbuild.Unit
---@param text string
---@return boolean found in any file or define, comments included
function units.mentions(unit, text)
  for name, value in pairs(unit.defines) do
    if (name .. " " .. (type(value) == "string" and value or "")):find(text, 1, true) then
      return true
    end
  end
  return list.find(unit.files, function(file)
    return file.text:find(text, 1, true)
  end) ~= nil
end

---Whether the unit holds everything that its result depends on.
---@param unit clbuild.Unit
---@return boolean
function units.is_closed(unit)
  local foreign_option = list.find(unit.options, function(option)
    return not (option:find "^%-cl%-" or option:find "^%-W[^,]*$" or option:find "^%-[wgO]%d?$")
  end)
  local includes_by_macro = list.find(unit.files, function(file)
    return file.forwards
  end)
  return not (foreign_option or includes_by_macro or unit.uses_driver_headers)
end

return units
