-- The few table helpers that Lua lacks.

local list = {}

---@generic T, U
---@param items T[]
---@param transform fun(item: T, index: integer): U? nil leaves the item out
---@return U[]
function list.map(items, transform)
  local result = {}
  for index, item in ipairs(items) do
    result[#result + 1] = transform(item, index)
  end
  return result
end

---@generic T
---@param items T[]
---@param test fun(item: T): any
---@return T?
function list.find(items, test)
  for _, item in ipairs(items) do
    if test(item) then
      return item
    end
  end
  return nil
end

---@generic T
---@param items T[]
---@param more T[]
---@return T[] items
function list.extend(items, more)
  return table.move(more, 1, #more, #items + 1, items)
end

---@param items any[]
---@return table<any, boolean?>
function list.set(items)
  local members = {}
  for _, item in ipairs(items) do
    members[item] = true
  end
  return members
end

---@generic T
---@param items T[]
---@return T[] first of each, in order
function list.unique(items)
  local seen = {}
  return list.map(items, function(item)
    local is_new = not seen[item]
    seen[item] = true
    return is_new and item or nil
  end)
end

---Byte order. Lua's own `<` follows the locale, which would change cache keys with it.
---@param a string
---@param b string
---@return boolean
local function precedes(a, b)
  for i = 1, math.min(#a, #b) do
    if a:byte(i) ~= b:byte(i) then
      return a:byte(i) < b:byte(i)
    end
  end
  return #a < #b
end

---@param map table
---@return string[] keys those that are strings, sorted
function list.keys(map)
  local keys = {}
  for key in next, map do
    keys[#keys + 1] = type(key) == "string" and key or nil
  end
  table.sort(keys, precedes)
  return keys
end

---A shallow copy, read without metamethods.
---@generic T: table
---@param items T
---@return T
function list.copy(items)
  local copy = {}
  for key, value in next, items do
    copy[key] = value
  end
  return copy
end

---@param ... table? later ones win
---@return table
function list.merge(...)
  local result = {}
  for i = 1, select("#", ...) do
    for key, value in next, select(i, ...) or {} do
      result[key] = value
    end
  end
  return result
end

---A copy that a caller may change freely. Objects are shared.
---@generic T
---@param value T
---@return T
function list.deep_copy(value)
  if type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, item in next, value do
    copy[key] = list.deep_copy(item)
  end
  return copy
end

---@param items any[]
---@param field string
---@return any[]
function list.pluck(items, field)
  return list.map(items, function(item)
    return item[field]
  end)
end

---@generic T
---@param items T[]
---@param test fun(item: T): any
---@return T[] kept those that pass
function list.filter(items, test)
  return list.map(items, function(item)
    return test(item) and item or nil
  end)
end

---@param sorted number[]
---@param value number
---@return integer index of the last item that is at most the value, or 0
function list.last_not_above(sorted, value)
  local low, high = 0, #sorted
  while low < high do
    local middle = (low + high + 1) // 2
    if sorted[middle] <= value then
      low = middle
    else
      high = middle - 1
    end
  end
  return low
end

---@param words string[]
---@return string phrase "a", "a and b", "a, b and c"
function list.spoken(words)
  if #words < 2 then
    return words[1] or ""
  end
  return table.concat(words, ", ", 1, #words - 1) .. " and " .. words[#words]
end

return list
