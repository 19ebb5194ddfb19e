-- The one place where source text comes in, from a file or a string.

local check = require "clbuild.support.check"
local encoding = require "clbuild.support.encoding"
local errors = require "clbuild.support.errors"
local system = require "clbuild.support.system"

local source = {}

local LARGEST_SOURCE = 64 << 20

---@param size integer
---@param name string
local function check_size(size, name)
  if size > LARGEST_SOURCE then
    errors.raise(
      "limit",
      "%s is larger than the %d MiB allowed for a source",
      name,
      LARGEST_SOURCE >> 20
    )
  end
end

---@param bytes string
---@param name string
---@return string
function source.from_text(bytes, name)
  check_size(#bytes, name)
  return encoding.normalize(bytes)
end

---@param given any a string or a list of them, each of which then starts on a new line
---@param name string
---@return string
function source.from_texts(given, name)
  local texts, size = type(given) == "table" and check.list(given, "source") or { given }, 0
  for i, bytes in ipairs(texts) do
    check.that(type(bytes) == "string", "source", "text or a list of texts", bytes)
    size = size + #bytes
    check_size(size, name)
    local text = encoding.normalize(bytes)
    texts[i] = i < #texts and text:sub(-1) ~= "\n" and text .. "\n" or text
  end
  return table.concat(texts)
end

---@param file string
---@return string
function source.from_file(file)
  local status = system.stat(file)
  check_size(status and status.size or 0, file)
  local bytes, reason = system.read(file, LARGEST_SOURCE + 1)
  if not bytes then
    errors.raise("io", "cannot read %s: %s", file, reason)
  end
  return source.from_text(bytes --[[@as string]], file)
end

return source
