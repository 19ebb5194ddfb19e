-- Source text as editors save it, made into UTF-8 with "\n" line ends.

local errors = require "clbuild.support.errors"
local system = require "clbuild.support.system"

local encoding = {}

-- UTF-32LE must come before UTF-16LE, whose mark starts its own.
local MARKS = {
  { "\xFF\xFE\0\0", "UTF-32LE" },
  { "\0\0\xFE\xFF", "UTF-32BE" },
  { "\xFF\xFE", "UTF-16LE" },
  { "\xFE\xFF", "UTF-16BE" },
}

---@param bytes string
---@return string? name nil for an encoding of single bytes
local function wide_encoding(bytes)
  for _, mark in ipairs(MARKS) do
    if bytes:sub(1, #mark[1]) == mark[1] then
      return mark[2]
    end
  end
  -- With no mark, UTF-16 still shows in the ASCII that source starts with.
  if #bytes % 2 == 0 and bytes:find "^[^\0]\0[^\0]\0" then
    return "UTF-16LE"
  end
  return #bytes % 2 == 0 and bytes:find "^\0[^\0]\0[^\0]" and "UTF-16BE" or nil
end

---@param bytes string
---@param name string
---@return string
local function from_wide(bytes, name)
  local text, reason = system.to_utf8(bytes, name, name:find "32" and 4 or 2)
  return text or error(errors.new("io", ("cannot convert %s text: %s"):format(name, reason)))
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
  local wide = wide_encoding(bytes)
  local text = wide and from_wide(bytes, wide) or bytes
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
