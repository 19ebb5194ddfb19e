-- Copies of the memory that one try may write to.

local objects = require "clbuild.support.objects"

local Snapshots = {}

function Snapshots:__close()
  for memory, copy in pairs(self) do
    if type(copy) == "string" then
      memory:write(copy)
    else
      memory:copy_from(copy)
      copy:release()
    end
  end
end

---@param arguments any[]
---@return table snapshots that restore the arguments when closed
return function(arguments)
  local copies = {}
  for _, memory in ipairs(arguments) do
    local class = not copies[memory] and objects.class_of(memory)
    if class == "image" then
      copies[memory] = memory:read_bytes()
    elseif class == "buffer" and memory.access ~= "r" then
      local copy = memory.context:buffer(memory.type, #memory, { zero = false })
      copies[memory] = copy:copy_from(memory)
    end
  end
  return setmetatable(copies, Snapshots)
end
