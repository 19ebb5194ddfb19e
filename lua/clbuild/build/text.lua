-- The one place where source text comes in, from a file or a string.

local check = require "clbuild.support.check"
local encoding = require "clbuild.support.encoding"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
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

---@class clbuild.SourcePart
---@field name string? nil for bare text
---@field text string
---@field file string?
---@field first integer? its position once joined

---@param given any a string, or a list of strings, `{ name =, source = }` and `{ file = }`
---@param name string of the whole
---@return clbuild.SourcePart[]
function source.read_parts(given, name)
  local size = 0
  return list.map(
    type(given) == "table" and check.list(given, "source") or { given },
    function(item)
      local part = type(item) == "table"
          and check.options(item, { name = true, source = true, file = true })
        or { source = item }
      local is_file = part.file ~= nil and part.source == nil
      check.that(
        is_file or type(part.source) == "string" and part.file == nil,
        "source",
        "text or a list of texts, { name =, source = } and { file = }",
        item
      )
      size = size + #(part.source or "")
      check_size(size, name)
      return {
        name = part.name ~= nil and check.text(part.name, "a part's name") or part.file,
        text = is_file and source.from_file(check.text(part.file, "a part's file"))
          or encoding.normalize(part.source),
        file = part.file,
      }
    end
  )
end

---Each part starts on a new line.
---@param parts clbuild.SourcePart[]
---@param name string of the whole
---@return string text
---@return clbuild.SourcePart[]? parts with their positions and names; nil if all are bare text
function source.join(parts, name)
  local texts, placed, size = {}, {}, 0
  for i, part in ipairs(parts) do
    texts[i] = i < #parts and part.text:sub(-1) ~= "\n" and part.text .. "\n" or part.text
    placed[i] = list.merge({ name = ("%s part %d"):format(name, i) }, part, { first = size + 1 })
    size = size + #texts[i]
  end
  check_size(size, name)
  return table.concat(texts), list.pluck(parts, "name")[1] and placed or nil
end

return source
