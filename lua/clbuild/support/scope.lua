-- A to-be-closed holder of objects that are needed only for a while.

---@class clbuild.Scope
---@field private owned clbuild.Resource[]
local Scope = {}
Scope.__index = Scope

---@generic T
---@param object T to be released when the scope closes
---@return T object
function Scope:own(object)
  table.insert(self.owned, object)
  return object
end

function Scope:__close()
  for _, object in ipairs(self.owned) do
    object:release()
  end
end

---@return clbuild.Scope
return function()
  return setmetatable({ owned = {} }, Scope)
end
