-- The symbols of an LLVM module, which is what PoCL, Intel, NVIDIA and Oclgrind all put inside an
-- object's binary. Function bodies are skipped, so the cost follows the number of symbols.

local bitstream = require "clbuild.binary.bitstream"

local bitcode = {}

---@class clbuild.ObjectSymbol
---@field name string as the linker sees it
---@field binding "defined" | "weak" | "undefined"
---@field signature string? a function's types, comparable only within one driver; nil for a variable

local BLOCK, TYPE = bitstream.BLOCK, bitstream.TYPE
local VARIABLE_RECORD, FUNCTION_RECORD = 7, 8

local EXTERNAL, INTERNAL, PRIVATE, AVAILABLE_EXTERNALLY = 0, 3, 9, 12

-- Where a record's list of member types starts.
local MEMBERS_AT = {
  [TYPE.array] = 3,
  [TYPE.vector] = 3,
  [TYPE.struct] = 3,
  [TYPE.named_struct] = 3,
  [TYPE.func] = 3,
}

local LONGEST_SIGNATURE = 1024

---What a pointer points to is left out: a struct may be complete in one unit and not in another.
---@param record table
---@param types string[] those so far, from 0
---@return string
local function spell_type(record, types)
  local code = record[1]
  if code == TYPE.pointer or code == TYPE.opaque_pointer then
    return "*" .. (record[code == TYPE.pointer and 3 or 2] or 0)
  end
  local parts = { code == TYPE.named_struct and TYPE.struct or code, record[2] }
  for i = MEMBERS_AT[code] or #record + 1, #record do
    parts[#parts + 1] = types[record[i]] or "?"
  end
  return ("(" .. table.concat(parts, " ") .. ")"):sub(1, LONGEST_SIGNATURE)
end

---@param record table { code, name offset, name size, type, _, body or initializer, linkage }
---@param types string[]
---@param strings string
---@return clbuild.ObjectSymbol?
local function read_symbol(record, types, strings)
  local is_function, linkage = record[1] == FUNCTION_RECORD, bitstream.expect(record[7])
  if linkage == INTERNAL or linkage == PRIVATE then
    return nil
  end
  local has_body = (record[6] == 0) == is_function and linkage ~= AVAILABLE_EXTERNALLY
  return {
    name = strings:sub(record[2] + 1, record[2] + math.min(record[3], LONGEST_SIGNATURE)),
    binding = not has_body and "undefined" or linkage == EXTERNAL and "defined" or "weak",
    signature = is_function and bitstream.expect(types[record[4]]) or nil,
  }
end

---@param binary string
---@param start integer
---@return clbuild.ObjectSymbol[]
local function read_module(binary, start)
  local types, type_count, globals, strings = {}, 0, {}, ""
  bitstream.read(binary, start, {
    [BLOCK.module] = function(record)
      if record[1] == VARIABLE_RECORD or record[1] == FUNCTION_RECORD then
        globals[#globals + 1] = record
      end
    end,
    [BLOCK.types] = function(record)
      if record[1] ~= TYPE.count and record[1] ~= TYPE.name then
        types[type_count], type_count = spell_type(record, types), type_count + 1
      end
    end,
    [BLOCK.strings] = function(record)
      strings = bitstream.expect(record.blob)
    end,
  }, BLOCK.strings)

  local symbols = {}
  for _, record in ipairs(globals) do
    symbols[#symbols + 1] = read_symbol(record, types, strings)
  end
  return symbols
end

---@param binary string
---@return clbuild.ObjectSymbol[]? symbols nil if it holds no module that can be read
function bitcode.symbols(binary)
  local start = binary:find("BC\xC0\xDE", 1, true)
  return start and bitstream.unless_malformed(read_module, binary, start)
end

---@param signature string
---@return boolean
function bitcode.is_variadic(signature)
  return signature:find("^%(" .. TYPE.func .. " 1") ~= nil
end

return bitcode
