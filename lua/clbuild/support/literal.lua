-- Lua numbers as text, the same in every locale and without losing a digit.

local literal = {}

---@param value number finite
---@return string text the shortest that reads back as `value`; always has a point or an exponent
function literal.float(value)
  local text
  for digits = 15, 17 do
    text = ("%." .. digits .. "g"):format(value):gsub("[^%de+-]+", ".")
    if tonumber(text) == value then
      break
    end
  end
  return text:find "[.e]" and text or text .. ".0"
end

---@param value number
---@return boolean
function literal.fits_float(value)
  return math.abs(value) <= 0x1.fffffep127 and string.unpack("f", string.pack("f", value)) == value
end

---@param value number
---@param as_double boolean
---@return string expression of OpenCL C, in parentheses if it has a sign
function literal.opencl(value, as_double)
  local text
  if value == math.mininteger and math.type(value) == "integer" then
    text = "-9223372036854775807 - 1"
  elseif math.type(value) == "integer" then
    text = ("%d"):format(value)
  elseif value ~= value then
    text = "NAN"
  elseif math.abs(value) == math.huge then
    text = value > 0 and "INFINITY" or "-INFINITY"
  else
    text = literal.float(value) .. (as_double and "" or "f")
  end
  return text:find "^%-" and "(" .. text .. ")" or text
end

---@param bytes integer
---@return string text such as "1.5 MiB"
function literal.bytes(bytes)
  for _, unit in ipairs { { 30, "GiB" }, { 20, "MiB" }, { 10, "KiB" } } do
    if bytes >= 1 << unit[1] then
      local tenths = math.floor(bytes / (1 << unit[1]) * 10 + 0.5)
      return ("%d%s %s"):format(tenths // 10, tenths % 10 > 0 and "." .. tenths % 10 or "", unit[2])
    end
  end
  return bytes .. " B"
end

return literal
