-- Positions in a text as lines, and back.

local list = require "clbuild.support.list"

---@class clbuild.Lines
---@field private text string
---@field private starts integer[]
local Lines = {}
Lines.__index = Lines

---@param position integer
---@return integer line
---@return integer column
function Lines:locate(position)
  local line = list.last_not_above(self.starts, position)
  return line, position - self.starts[line] + 1
end

---@param line integer
---@return string? text without the line end
function Lines:get(line)
  local first = self.starts[line]
  return first and self.text:sub(first, (self.starts[line + 1] or #self.text + 2) - 2)
end

---@param text string
---@return clbuild.Lines
return function(text)
  local starts, at = { 1 }, text:find("\n", 1, true)
  while at do
    starts[#starts + 1] = at + 1
    at = text:find("\n", at + 1, true)
  end
  return setmetatable({ text = text, starts = starts }, Lines)
end
