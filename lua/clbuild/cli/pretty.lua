-- Values as the prompt prints them: tables with their contents, shortened.

local list = require "clbuild.support.list"

local MOST_ITEMS, DEEPEST, WIDTH, LONGEST_TEXT = 20, 3, 80, 60

---@param value any
---@return boolean is_plain a table with no way of its own to print
local function is_plain(value)
  local metatable = getmetatable(value)
  return type(value) == "table"
    and not (type(metatable) == "table" and rawget(metatable, "__tostring"))
end

---@param items table
---@return any[] keys the list's first, then names in order, then any others; of the list, enough to show
---@return integer total
local function keys_of(items)
  local keys, others, length, total = {}, {}, 0, 0
  while rawget(items, length + 1) ~= nil do
    length = length + 1
    keys[length] = length <= MOST_ITEMS and length or nil
  end
  for key in next, items do
    local is_listed = math.type(key) == "integer" and key >= 1 and key <= length
    total, others[#others + 1] =
      total + 1, not is_listed and type(key) ~= "string" and { key } or nil
  end
  list.extend(keys, list.keys(items))
  for _, other in ipairs(others) do
    keys[#keys + 1] = other[1]
  end
  return keys, total
end

---@param value any
---@param depth integer of the tables around it
---@return string
local function show(value, depth)
  if type(value) == "string" then
    local quoted = ("%q"):format(value:sub(1, LONGEST_TEXT)):gsub("\\\n", "\\n")
    return quoted .. (#value > LONGEST_TEXT and "..." or "")
  elseif not is_plain(value) then
    return type(value) == "function" and "function" or tostring(value)
  elseif depth == DEEPEST then
    return next(value) == nil and "{}" or "{...}"
  end
  local keys, total = keys_of(value)
  local parts, are_numbers = {}, true
  for i = 1, math.min(#keys, MOST_ITEMS) do
    local key, item = keys[i], rawget(value, keys[i])
    local is_name = type(key) == "string" and key:find "^[%a_][%w_]*$"
    local label = key == i and ""
      or is_name and key .. " = "
      or ("[%s] = "):format(show(key, DEEPEST))
    parts[i], are_numbers =
      label .. show(item, depth + 1), are_numbers and key == i and type(item) == "number"
  end
  parts[#parts + 1] = total > #parts and ("... %d more"):format(total - #parts) or nil
  local line = ("{%s}"):format(table.concat(parts, ", "))
  if are_numbers or #line <= WIDTH - 2 * depth and not line:find "\n" then
    return line
  end
  return ("{\n  %s\n}"):format((table.concat(parts, ",\n"):gsub("\n", "\n  ")))
end

---@param value any
---@return string
return function(value)
  return is_plain(value) and show(value, 0) or tostring(value)
end
