-- A temporary folder with a unit's headers, for the length of one compile.
--
-- clCompileProgram could take them from memory, but then `build` would have to link, and linking
-- misses the drivers' own caches. Those caches hash the options, so the folder is named after its
-- contents: the same headers give the same name, and other headers never do.

local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
local serial = require "clbuild.support.serial"
local system = require "clbuild.support.system"

---@class clbuild.Stage
---@field options string[] the -I options
---@field private made string[] paths, parents first
local Stage = {}
Stage.__index = Stage

function Stage:__close()
  for i = #self.made, 1, -1 do
    system.remove(self.made[i])
  end
end

local MOST_NAMESAKES = 1000

---A folder that exists is another process's, or nobody's, so never shared or trusted.
---@param name string
---@return string
local function claim_folder(name)
  local reason
  for _, parent in ipairs { system.getenv "TMPDIR" or "/tmp", "/tmp", "/var/tmp" } do
    -- PoCL 3.1 has no way to quote a path.
    for number = 0, parent:find "^/[A-Za-z0-9_./-]*$" and MOST_NAMESAKES or -1 do
      local folder = ("%s/clbuild_%s_%d"):format(parent, name, number)
      local made, why = system.mkdir(folder)
      if made then
        return folder
      elseif not system.stat(folder) then
        reason = why
        break
      end
    end
  end
  error(
    errors.new("io", ("cannot make a temporary folder for headers: %s; set TMPDIR"):format(reason))
  )
end

---@param root string
---@param name string
---@param text string
function Stage:write(root, name, text)
  local file = root .. "/" .. name
  for slash in name:gmatch "()/" do
    local folder = root .. "/" .. name:sub(1, slash - 1)
    self.made[#self.made + 1] = system.mkdir(folder) and folder or nil
  end
  local written, reason = system.create(file, text, true)
  if written then
    self.made[#self.made + 1] = file
  elseif not system.stat(file) then -- two spellings may name one file
    errors.raise("io", "cannot write the temporary header %s: %s", file, reason)
  end
end

---@param rendering clbuild.Rendering
function Stage:fill(rendering)
  if not next(rendering.headers) then
    return
  end
  local root = claim_folder(system.digest(serial.encode(rendering.headers)):sub(1, 24))
  self.made[1] = root
  for _, name in ipairs(list.keys(rendering.headers)) do
    self:write(root, name, rendering.headers[name])
  end
  self.options = list.map(rendering.folders, function(folder)
    return "-I " .. root .. (folder == "" and "" or "/" .. folder)
  end)
end

---@return clbuild.Stage stage to be closed
return function()
  return setmetatable({ options = {}, made = {} }, Stage)
end
