-- SPIR-V modules: enough to refuse a damaged one, list its symbols and set its constants.

local check = require "clbuild.support.check"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"

local spirv = {}

local MAGIC, HEADER_BYTES = 0x07230203, 20
local OP_MEMORY_MODEL, OP_FUNCTION, OP_FUNCTION_END, OP_DECORATE = 14, 54, 56, 71
local OP_ENTRY_POINT, OP_TYPE_INT, OP_TYPE_FLOAT, OP_VARIABLE = 15, 21, 22, 59
local OP_SPEC_TRUE, OP_SPEC_FALSE, OP_SPEC_CONSTANT, SPEC_ID = 48, 49, 50, 1
local MEMORY_MODEL_OPENCL, LINKAGE_ATTRIBUTES = 2, 41
local BINDINGS = { [0] = "defined", "undefined", "weak" }

---@param bytes string
---@param visit fun(opcode: integer, operands_at: integer, words: integer)
---@return string? fault
local function walk(bytes, visit)
  if #bytes < HEADER_BYTES or string.unpack("<I4", bytes) ~= MAGIC then
    return "it does not start with SPIR-V's magic number"
  end
  local at = HEADER_BYTES + 1
  while at <= #bytes do
    local opcode, words = string.unpack("<I2I2", bytes:sub(at, at + 3) .. "\0\0\0")
    if words == 0 or at + 4 * words - 1 > #bytes then
      return ("it is cut short or damaged at byte %d"):format(at - 1)
    end
    visit(opcode, at + 4, words)
    at = at + 4 * words
  end
  return nil
end

spirv.walk = walk

---@param bytes string
---@return string? fault why it is no OpenCL module
function spirv.fault(bytes)
  local model, in_function, awaited = nil, false, {}
  local fault = walk(bytes, function(opcode, at, words)
    local first, second =
      string.unpack("<I4I4", bytes:sub(at, at + math.min(4 * words - 4, 8) - 1) .. ("\0"):rep(8))
    model = opcode == OP_MEMORY_MODEL and second or model
    in_function = opcode == OP_FUNCTION or in_function and opcode ~= OP_FUNCTION_END
    -- Kernels and symbols are announced near the start, and defined later.
    if opcode == OP_ENTRY_POINT or opcode == OP_DECORATE and second == LINKAGE_ATTRIBUTES then
      awaited[opcode == OP_ENTRY_POINT and second or first] = true
    elseif opcode == OP_FUNCTION or opcode == OP_VARIABLE then
      awaited[second] = nil
    end
  end)
  return fault
    or (in_function or not model or next(awaited)) and "it is cut short"
    or model ~= MEMORY_MODEL_OPENCL and "it is a shader, not an OpenCL module"
    or nil
end

---@param bytes string
---@return clbuild.ObjectSymbol[]? symbols nil if it is no SPIR-V
function spirv.symbols(bytes)
  local symbols, by_id = {}, {}
  local fault = walk(bytes, function(opcode, at, words)
    if words < 5 then
      return
    end
    local first, second = string.unpack("<I4I4", bytes, at)
    if opcode == OP_DECORATE and second == LINKAGE_ATTRIBUTES then
      local last = at + 4 * (words - 2)
      local binding = BINDINGS[string.unpack("<I4", bytes, last)] or "weak"
      by_id[first] = { name = bytes:sub(at + 8, last - 1):match "^[^\0]*", binding = binding }
      symbols[#symbols + 1] = by_id[first]
    elseif opcode == OP_FUNCTION and by_id[second] then
      by_id[second].signature = ""
    end
  end)
  return not fault and symbols or nil
end

---Drivers wrap a module in a header of their own, or in an ELF section. Its length is then a number
---in the first, or follows its offset in the table of the second.
---@param binary string
---@return string? module
function spirv.inside(binary)
  local start = binary:find(string.pack("<I4", MAGIC), 1, true)
  if not start then
    return nil
  end
  local lengths, offset = {}, string.pack("<I8", start - 1):gsub("%W", "%%%0")
  for length in binary:gmatch(binary:find "^\127ELF" and offset .. "(....)" or "^$") do
    lengths[#lengths + 1] = string.unpack("<I4", length .. "\0\0\0\0")
  end
  for at = 1, math.min(start - 4, 64), 4 do
    lengths[#lengths + 1] = string.unpack("<I4", binary, at)
  end
  table.sort(lengths, function(a, b)
    return a > b
  end)
  for _, length in ipairs { #binary - start + 1, table.unpack(lengths) } do
    local module = binary:sub(start, start + length - 1)
    if not spirv.fault(module) then
      return module
    end
  end
  return nil
end

---@param id integer
---@param value number | boolean
---@param kind { is_float: boolean, bits: integer }? nil for a boolean
---@return string operand
local function constant_bytes(id, value, kind)
  local what = ("constants[%d]"):format(id)
  check.that(
    type(value) == (kind and "number" or "boolean"),
    what,
    kind and "a number" or "true or false",
    value
  )
  if not kind then
    return string.pack("<I2", value and OP_SPEC_TRUE or OP_SPEC_FALSE)
  end
  ---@cast value number
  if kind.is_float then
    local fits = kind.bits == 64
      or kind.bits == 32 and (math.abs(value) <= 0x1.fffffep127 or value - value ~= 0)
    check.that(
      fits,
      what,
      ("a float of 32 or 64 bits, for a constant of %d"):format(kind.bits),
      value
    )
    return string.pack(kind.bits == 64 and "<d" or "<f", value)
  end
  -- OpenCL's SPIR-V does not say whether an integer is signed.
  local integer = math.tointeger(value)
  local fits = integer
    and (kind.bits == 64 or integer >= -1 << kind.bits - 1 and integer < 1 << kind.bits)
  check.that(fits, what, ("a whole number of %d bits"):format(kind.bits), value)
  ---@cast integer -nil
  return kind.bits == 64 and string.pack("<i8", integer)
    or string.pack("<I4", integer & (1 << kind.bits) - 1)
end

---Gives specialisation constants other defaults. Unlike the driver's call for that, this works with
---every OpenCL version, and the values go wherever the module does.
---@param bytes string a module with no fault
---@param constants table<integer, number | boolean>
---@return string
function spirv.specialize(bytes, constants)
  local ids, kinds, unused, known, parts, copied = {}, {}, list.copy(constants), {}, {}, 0
  walk(next(constants) and bytes or "", function(opcode, at, words)
    local first, second, third = string.unpack("<I4I4I4", bytes:sub(at, at + 11) .. ("\0"):rep(12))
    local id = ids[second]
    if opcode == OP_DECORATE and second == SPEC_ID then
      ids[first], known[#known + 1] = third, tostring(third)
    elseif opcode == OP_TYPE_INT or opcode == OP_TYPE_FLOAT then
      kinds[first] = { is_float = opcode == OP_TYPE_FLOAT, bits = second }
    elseif opcode >= OP_SPEC_TRUE and opcode <= OP_SPEC_CONSTANT and constants[id] ~= nil then
      local kind = words > 3 and kinds[first] or nil
      local new, place = constant_bytes(id, constants[id], kind), kind and at + 8 or at - 4
      parts[#parts + 1], copied, unused[id] =
        bytes:sub(copied + 1, place - 1) .. new, place + #new - 1, nil
    end
  end)
  if next(unused) then
    errors.raise(
      "argument",
      "constants[%d]: the module has no such constant; it has %s",
      next(unused),
      known[1] and list.spoken(known) or "none"
    )
  end
  return table.concat(parts) .. bytes:sub(copied + 1)
end

return spirv
