-- Copies of the memory that a kernel's tries may write to.

local objects = require "clbuild.support.objects"

---@class clbuild.Snapshots
---@field private copies table<clbuild.Buffer | clbuild.Image, clbuild.Buffer | string>
local Snapshots = {}
Snapshots.__index = Snapshots

---Copies those of the arguments that have no copy yet.
---@param arguments any[]
function Snapshots:add(arguments)
  local may_have_garbage = next(self.copies) ~= nil
  for _, memory in ipairs(arguments) do
    local class = not self.copies[memory] and objects.class_of(memory)
    -- New arguments often replace the last try's, which are not worth keeping or restoring.
    if
      may_have_garbage
      and (class == "image" or class == "buffer")
      and collectgarbage "isrunning"
    then
      may_have_garbage = false
      collectgarbage()
    end
    if class == "image" then
      self.copies[memory] = memory:read_bytes()
    elseif class == "buffer" and memory.access ~= "r" then
      local copy = memory.context:buffer(memory.type, #memory, { zero = false })
      self.copies[memory] = copy:copy_from(memory)
    end
  end
end

function Snapshots:restore()
  for memory, copy in pairs(self.copies) do
    if select(2, objects.class_of(memory)) then
      local put_back = type(copy) == "string" and memory.write or memory.copy_from
      put_back(memory, copy)
    end
  end
end

function Snapshots:__close()
  self:restore()
  for _, copy in pairs(self.copies) do
    if type(copy) ~= "string" then
      copy:release()
    end
  end
end

---@return clbuild.Snapshots snapshots that restore everything when closed
return function()
  return setmetatable({ copies = setmetatable({}, { __mode = "k" }) }, Snapshots)
end
