-- What Tab offers at the prompt. It looks names up, and calls none of the user's functions.

local list = require "clbuild.support.list"
local objects = require "clbuild.support.objects"

---@param value any
---@param separator string
---@return string[]
local function members_of(value, separator)
  if type(value) == "userdata" then
    return objects.members(value, separator == ":")
  end
  local members = type(value) == "string" and string or type(value) == "table" and value or {}
  return list.filter(list.keys(members), function(name)
    return name:find "^[%a_][%w_]*$" and (separator ~= ":" or type(members[name]) == "function")
  end)
end

---@param path string such as "ctx.device"
---@param globals table
---@return any
local function look_up(path, globals)
  local value = globals ---@type any
  for name in path:gmatch "[^.]+" do
    if type(value) == "table" then
      value = rawget(value, name)
    else
      local is_field = select(2, objects.class_of(value))
        and list.set(objects.members(value, false))[name]
      value = is_field and value[name] or nil
    end
  end
  return value
end

---@param line string up to the cursor
---@param globals table
---@return string[] names that could be the last word
---@return string stem what the line has of it
return function(line, globals)
  local owner, stem = line:match "([%a_][%w_.]*):kernel%s*%(?%s*[\"']([%w_]*)$"
  local names
  if owner then
    local program = look_up(owner, globals)
    local class, is_alive = objects.class_of(program)
    names = class == "program" and is_alive and program.kernels or {}
  else
    local before, separator
    before, separator, stem = line:gsub("%.%.", "  "):match "([%w_.]-)([.:]?)([%w_]*)$"
    names = separator == "" and members_of(globals, ".")
      or before:find "^[%a_]" and members_of(look_up(before, globals), separator)
      or {}
  end
  return list.filter(names, function(name)
    return name:sub(1, #stem) == stem
  end), stem
end
