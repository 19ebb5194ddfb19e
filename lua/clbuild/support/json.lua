-- Writing JSON, for traces and the command's --json.

local encoding = require "clbuild.support.encoding"
local list = require "clbuild.support.list"
local literal = require "clbuild.support.literal"

local json = {}

---@param text string
---@return string
local function quote(text)
  local escaped = encoding.to_utf8(text):gsub('[\0-\31"\\]', function(character)
    return character == "\n" and "\\n" or ("\\u%04x"):format(character:byte())
  end)
  return '"' .. escaped .. '"'
end

---A table with no string key is an array. What JSON has no form for becomes its text, or null.
---@param value any
---@return string
function json.encode(value)
  if math.type(value) == "float" then
    return math.abs(value) < math.huge and literal.float(value) or "null"
  elseif type(value) == "number" or type(value) == "boolean" then
    return tostring(value)
  elseif type(value) ~= "table" then
    return value == nil and "null" or quote(tostring(value))
  end
  local members = list.map(list.keys(value), function(key)
    return quote(key) .. ":" .. json.encode(value[key])
  end)
  if #members > 0 then
    return "{" .. table.concat(members, ",") .. "}"
  end
  local items = {}
  for i = 1, #value do
    items[i] = json.encode(value[i])
  end
  return "[" .. table.concat(items, ",") .. "]"
end

return json
