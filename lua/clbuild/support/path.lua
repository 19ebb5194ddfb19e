-- Paths as text.

local path = {}

---@param name string
---@return string folder "" for a bare name
function path.folder(name)
  return name:match "^(.+)/" or name:match "^/" or ""
end

---@param name string
---@return string
function path.base(name)
  return name:match "^.*/(.*)$" or name
end

---@param folder string
---@param name string
---@return string
function path.join(folder, name)
  if folder == "" or name:find "^/" then
    return name
  end
  return (folder:find "/$" and folder or folder .. "/") .. name
end

---Resolves "." and ".." by the text alone, so the result is for display or for a table's keys.
---@param name string
---@return string
function path.tidy(name)
  local parts = {}
  for part in name:gmatch "[^/]+" do
    if part == ".." and #parts > 0 and parts[#parts] ~= ".." then
      parts[#parts] = nil
    elseif part ~= "." then
      parts[#parts + 1] = part
    end
  end
  return (name:match "^/" or "") .. table.concat(parts, "/")
end

return path
