-- Elements and arrays as they print.

local core = require "clbuild.core"
local list = require "clbuild.support.list"

local display = {}

local VALUES_SHOWN = 8

---@param items any[]
---@param total integer
---@param show fun(item: any): string
---@return string
function display.first_few(items, total, show)
  local shown = list.map(table.move(items, 1, VALUES_SHOWN, 1, {}), show)
  shown[#shown + 1] = total > #shown and "..." or nil
  return table.concat(shown, ", ")
end

---@param value any
---@return string
function display.element(value)
  if math.type(value) == "float" then
    local text = ("%.7g"):format(value):gsub(",", ".")
    return text:find "^[%d-]+$" and text .. ".0" or text
  elseif type(value) ~= "table" then
    return tostring(value)
  end
  local fields = list.map(list.keys(value), function(name)
    return name .. " = " .. display.element(value[name])
  end)
  return ("{%s}"):format(
    fields[1] and table.concat(fields, ", ") or display.first_few(value, #value, display.element)
  )
end

---@param element clbuild.Type
---@return string
function display.type_name(element)
  return type(element) == "string" and element or element.name
end

---Printing never waits behind a user event.
---@param array clbuild.Buffer | clbuild.Host
---@return string
function display.array(array)
  local text = ("%s[%d]"):format(display.type_name(array.type), #array)
  if not core.is_ready(array) then
    return text .. " (busy)"
  end
  local first = array:read(1, math.min(#array, VALUES_SHOWN))
  return ("%s {%s}"):format(text, display.first_few(first, #array, display.element))
end

return display
