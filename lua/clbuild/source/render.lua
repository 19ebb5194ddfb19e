-- A unit as the driver gets it: the source behind its defines, and each header under a name of
-- clbuild's own. So no path or define passes through an option string, which no two drivers parse
-- alike, and a log's file names lead straight back to the unit. Lines keep their numbers.

local list = require "clbuild.support.list"
local literal = require "clbuild.support.literal"
local path = require "clbuild.support.path"
local scan = require "clbuild.source.scan"
local units = require "clbuild.source.unit"

local render = {}

---@class clbuild.Rendering
---@field text string
---@field prelude string[] the lines in front of the source
---@field headers table<string, string> by path within the staging folder
---@field folders string[] to search, likewise
---@field paths string[] of each of the unit's files

-- An include that was not found must fail, not find a file that the cache knows nothing of.
render.MISSING = "clbuild-missing/"

---@param name string
---@return integer levels that the name climbs above its starting folder
local function climb(name)
  local level, highest = 0, 0
  for part in name:gmatch "[^/]+" do
    level = level + (part == ".." and 1 or part == "." and 0 or -1)
    highest = math.max(highest, level)
  end
  return highest
end

---A file sits deep enough for all its forwarding headers to stay within its own folder.
---@param file clbuild.File
---@param index integer
---@return string
local function staged_path(file, index)
  local depth = 0
  for name in pairs(file.forwards or {}) do
    depth = math.max(depth, climb(name))
  end
  local base = file.name:find "^<" and "source.cl"
    or path.base(file.name):sub(-64):gsub("[^A-Za-z0-9_.-]", "_")
  return ("clbuild-%d/%s%s"):format(index, ("_/"):rep(depth), base:find "[^.]" and base or "file")
end

---@param unit clbuild.Unit
---@param file clbuild.File
---@param paths string[]
---@return string
local function rewrite(unit, file, paths)
  local text, parts, copied = file.text, {}, 0
  local nul = text:find("\0", 1, true)
  if nul then -- drivers drop the rest silently
    return text:sub(1, nul):gsub("[^\n]", "") .. "#error this line has a NUL byte\n"
  end
  for _, include in ipairs(scan.includes(text)) do
    local spelling = include.spelling
    local target = file.targets[spelling]
    if spelling and (target or not (unit.uses_driver_headers and spelling:find "^<")) then
      local head = text:sub(copied + 1, include.first - 1)
      if include.next_at then
        head = head:sub(1, include.next_at - copied - 1)
          .. "     "
          .. head:sub(include.next_at - copied + 5)
      end
      parts[#parts + 1] = ('%s"%s"'):format(
        head,
        paths[target] or render.MISSING .. spelling:sub(2, -2)
      )
      copied = include.first + #spelling - 1
    end
  end
  parts[#parts + 1] = text:sub(copied + 1)
  return table.concat(parts)
end

---A float is written as a double only where that keeps something: a digit, or the precision of
---code that uses doubles. OpenCL C will not mix a double with float vectors.
---@param unit clbuild.Unit
---@param has_doubles boolean
---@return string[]
local function define_lines(unit, has_doubles)
  return list.map(list.keys(unit.defines), function(name)
    local value = unit.defines[name]
    if type(value) == "number" then
      local needs_double = math.type(value) == "float"
        and (not literal.fits_float(value) or units.mentions(unit, "double"))
      value = literal.opencl(value, has_doubles and needs_double)
    end
    return ("#define %s %s"):format(name, value)
  end)
end

---@param unit clbuild.Unit
---@param has_doubles boolean
---@param avoids_line_directive boolean? leave it out if no define moves the lines
---@return clbuild.Rendering
function render.unit(unit, has_doubles, avoids_line_directive)
  local paths, headers = list.map(unit.files, staged_path), {}
  local prelude = define_lines(unit, has_doubles)
  if unit.il then
    return { text = unit.il, prelude = prelude, headers = headers, folders = {}, paths = paths }
  end
  if prelude[1] or not avoids_line_directive then
    prelude[#prelude + 1] = ('#line 1 "%s"'):format(paths[1])
  end

  local folders = { unit.files[2] and "" }
  for index, file in ipairs(unit.files) do
    local folder = path.folder(paths[index])
    for name, target in pairs(file.forwards or {}) do
      if not name:find "^/" then
        headers[folder .. "/" .. name] = ("#include <%s>\n"):format(paths[target])
      end
    end
    -- For the source, which has no folder of its own, and for a macro that gives <name>.
    folders[#folders + 1] = next(file.forwards or {}) and folder or nil
    if index > 1 then
      headers[paths[index]] = rewrite(unit, file, paths)
    end
  end
  local text =
    table.concat(list.extend(list.copy(prelude), { rewrite(unit, unit.files[1], paths), "" }), "\n")
  return { text = text, prelude = prelude, headers = headers, folders = folders, paths = paths }
end

return render
