-- SPIR-V modules: enough to refuse a damaged one, and to list its symbols.

local spirv = {}

local MAGIC, HEADER_BYTES = 0x07230203, 20
local OP_MEMORY_MODEL, OP_FUNCTION, OP_FUNCTION_END, OP_DECORATE = 14, 54, 56, 71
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

---@param bytes string
---@return string? fault why it is no OpenCL module
function spirv.fault(bytes)
  local model, last
  local fault = walk(bytes, function(opcode, at, words)
    model = opcode == OP_MEMORY_MODEL and words == 3 and string.unpack("<I4", bytes, at + 4)
      or model
    last = opcode
  end)
  return fault
    or last ~= OP_FUNCTION_END and "it is cut short, or has no function"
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

return spirv
