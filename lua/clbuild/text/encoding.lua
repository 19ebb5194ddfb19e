-- Source text as editors save it, made into UTF-8 with "\n" line ends.

local encoding = {}

local REPLACEMENT = 0xFFFD

-- UTF-32LE must come before UTF-16LE, whose mark starts its own.
local MARKS = {
  { "\xFF\xFE\0\0", "<I4" },
  { "\0\0\xFE\xFF", ">I4" },
  { "\xFF\xFE", "<I2" },
  { "\xFE\xFF", ">I2" },
}

---@param bytes string
---@return string? format of a code unit, for string.unpack; nil for single bytes
local function wide_format(bytes)
  for _, mark in ipairs(MARKS) do
    if bytes:sub(1, #mark[1]) == mark[1] then
      return mark[2]
    end
  end
  -- With no mark, UTF-16 still shows in the ASCII that source starts with.
  if #bytes % 2 == 0 and bytes:find "^[^\0]\0[^\0]\0" then
    return "<I2"
  end
  return #bytes % 2 == 0 and bytes:find "^\0[^\0]\0[^\0]" and ">I2" or nil
end

---@param bytes string
---@param format string
---@return string
local function from_wide(bytes, format)
  local width, characters, at = string.packsize(format), {}, 1
  while at + width - 1 <= #bytes do
    local code = string.unpack(format, bytes, at)
    at = at + width
    local low = code >> 10 == 0x36 and at + width - 1 <= #bytes and string.unpack(format, bytes, at)
    if low and low >> 10 == 0x37 then
      code, at = 0x10000 + ((code & 0x3FF) << 10 | low & 0x3FF), at + width
    end
    local is_character = code <= 0x10FFFF and code >> 11 ~= 0x1B
    characters[#characters + 1] = utf8.char(is_character and code or REPLACEMENT)
  end
  return table.concat(characters)
end

---Reads any run of high bytes that is not UTF-8 as Latin-1.
---@param text string
---@return string
function encoding.to_utf8(text)
  if utf8.len(text) then
    return text
  end
  return (
    text:gsub("[\x80-\xFF]+", function(run)
      return utf8.len(run) and run
        or run:gsub(".", function(byte)
          return utf8.char(byte:byte())
        end)
    end)
  )
end

---@param bytes string
---@return string
function encoding.normalize(bytes)
  local format = wide_format(bytes)
  local text = format and from_wide(bytes, format) or bytes
  if text:sub(1, 3) == "\xEF\xBB\xBF" then
    text = text:sub(4)
  end
  if text:sub(-1) == "\x1A" then -- the end-of-file mark of DOS
    text = text:sub(1, -2)
  end
  if text:find("\r", 1, true) then
    text = text:gsub("\r\n?", "\n")
  end
  return encoding.to_utf8(text)
end

return encoding
