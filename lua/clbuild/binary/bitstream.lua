-- LLVM's bitstream container: blocks of records, with abbreviations.

---@class clbuild.Bitstream
---@field private bytes string
---@field private origin integer the bit that alignment counts from
---@field private bit integer
---@field private shared table<integer, table[]> abbreviations from BLOCKINFO, by block
local Bitstream = {}
Bitstream.__index = Bitstream

local bitstream = {}

-- LLVM's numbers for a module's blocks, and for the records of its types.
bitstream.BLOCK = { module = 8, constants = 11, func = 12, types = 17, strings = 23 }
bitstream.TYPE = {
  count = 1,
  void = 2,
  integer = 7,
  pointer = 8,
  array = 11,
  vector = 12,
  struct = 18,
  name = 19,
  named_struct = 20,
  func = 21,
  opaque_pointer = 25,
}

local MALFORMED = "malformed bitcode"
local DEEPEST_BLOCK = 32

---Ends the reading unless the input is as the format requires.
---@generic T
---@param condition T?
---@return T
function bitstream.expect(condition)
  return condition or error(MALFORMED, 0)
end

local expect = bitstream.expect

---Runs a reader. Only malformed input gives nil; a fault in the reader itself stays an error.
---@param read function
---@param ... any
---@return any result
function bitstream.unless_malformed(read, ...)
  local ok, result = pcall(read, ...)
  if not ok and result ~= MALFORMED then
    error(result, 0)
  end
  return ok and result or nil
end

local END_BLOCK, ENTER_BLOCK, DEFINE_ABBREVIATION, UNABBREVIATED = 0, 1, 2, 3
local LITERAL, FIXED, VARIABLE, ARRAY, CHARACTER, BLOB = 0, 1, 2, 3, 4, 5
local BLOCKINFO, SET_BLOCK = 0, 1

---@param width integer at most 32
---@return integer
function Bitstream:fixed(width)
  local bit = self.bit
  self.bit = bit + width
  expect((bit >> 3) + 5 <= #self.bytes)
  return string.unpack("<I5", self.bytes, (bit >> 3) + 1) >> (bit & 7) & (1 << width) - 1
end

---@param width integer
---@return integer
function Bitstream:variable(width)
  local more, value, shift = 1 << width - 1, 0, 0
  repeat
    local chunk = self:fixed(width)
    value, shift = value | (chunk & more - 1) << shift, shift + width - 1
  until chunk < more
  return value
end

---@return integer count of things to come, which the bits left can hold
function Bitstream:count(width)
  local count = self:variable(width)
  expect(count >= 0 and count <= #self.bytes * 8 - self.bit)
  return count
end

function Bitstream:align()
  self.bit = self.bit + (self.origin - self.bit) % 32
end

---@return table abbreviation a list of { encoding, argument }
function Bitstream:abbreviation()
  local operands = {}
  for i = 1, self:count(5) do
    local kind = self:fixed(1) == 1 and LITERAL or self:fixed(3)
    local has_width = kind == FIXED or kind == VARIABLE
    local argument = kind == LITERAL and self:variable(8) or has_width and self:variable(5) or 0
    expect(kind <= BLOB and (not has_width or argument >= 0 and argument <= 32))
    operands[i] = { has_width and argument == 0 and LITERAL or kind, argument }
  end
  return operands
end

---@param operand table
---@return integer
function Bitstream:scalar(operand)
  local kind, argument = operand[1], operand[2]
  return kind == LITERAL and argument
    or kind == VARIABLE and self:variable(argument)
    or self:fixed(kind == CHARACTER and 6 or argument)
end

---@param abbreviation table?
---@return table record its code, then its operands, and any `blob`
function Bitstream:record(abbreviation)
  local record = {}
  if not abbreviation then
    record[1] = self:variable(6)
    for i = 1, self:count(6) do
      record[i + 1] = self:variable(6)
    end
    return record
  end
  for i, operand in ipairs(abbreviation) do
    if operand[1] == ARRAY then
      expect(abbreviation[i + 1] and abbreviation[i + 1][1] ~= LITERAL)
      for _ = 1, self:count(6) do
        record[#record + 1] = self:scalar(abbreviation[i + 1])
      end
      break
    elseif operand[1] == BLOB then
      local length = self:count(6)
      self:align()
      record.blob = self.bytes:sub((self.bit >> 3) + 1, (self.bit >> 3) + length)
      self.bit = self.bit + 8 * length
      self:align()
    else
      record[#record + 1] = self:scalar(operand)
    end
  end
  return record
end

---Reads a block, from just after its ENTER_BLOCK. One without a visitor is skipped unread.
---@param visitors table<integer | "enter", function> for each record, by block id; and for each block
---@param depth integer
---@return integer id
function Bitstream:block(visitors, depth)
  local id, width = self:variable(8), self:variable(4)
  self:align()
  local words = self:fixed(32)
  expect(width >= 2 and width <= 32 and depth < DEEPEST_BLOCK)
  if not visitors[id] and id ~= BLOCKINFO then
    self.bit = self.bit + 32 * words
    return id
  end

  local abbreviations = table.move(self.shared[id] or {}, 1, #(self.shared[id] or {}), 1, {})
  local defined_into = abbreviations
  if visitors.enter then
    visitors.enter(id)
  end
  for kind in
    function()
      return self:fixed(width)
    end
  do
    if kind == END_BLOCK then
      break
    elseif kind == ENTER_BLOCK then
      self:block(visitors, depth + 1)
    elseif kind == DEFINE_ABBREVIATION then
      defined_into[#defined_into + 1] = self:abbreviation()
    else
      local record = self:record(kind ~= UNABBREVIATED and expect(abbreviations[kind - 3]) or nil)
      if id ~= BLOCKINFO then
        visitors[id](record)
      elseif record[1] == SET_BLOCK then
        defined_into = {}
        self.shared[expect(record[2])] = defined_into
      end
    end
  end
  self:align()
  return id
end

---Visits the top-level blocks of the stream whose magic number is at `start`, up to block `last`.
---@param bytes string
---@param start integer
---@param visitors table<integer | "enter", function>
---@param last integer
function bitstream.read(bytes, start, visitors, last)
  local origin = 8 * (start - 1)
  local padded = bytes .. "\0\0\0\0\0"
  local stream =
    setmetatable({ bytes = padded, origin = origin, bit = origin + 32, shared = {} }, Bitstream)
  repeat
    expect(stream:fixed(2) == ENTER_BLOCK)
  until stream:block(visitors, 1) == last
end

return bitstream
