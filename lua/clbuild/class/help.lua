-- cl.help.

local annotations = require "clbuild.class.annotations"
local core = require "clbuild.core"
local list = require "clbuild.support.list"
local objects = require "clbuild.support.objects"
local plain = require "clbuild.class.plain"

---@param label string
---@param names string[]
---@return string?
local function wrapped(label, names)
  local lines = { ("  %-10s"):format(label) }
  for _, name in ipairs(names) do
    if #lines[#lines] + #name >= 80 then
      lines[#lines + 1] = (" "):rep(12)
    end
    lines[#lines] = lines[#lines] .. " " .. name
  end
  return names[1] and table.concat(lines, "\n")
end

---@param subject any an object, a function, or a module's table
---@return string
return function(subject)
  if type(subject) == "function" then
    return annotations.describe(subject) or "a function, but none of clbuild's"
  elseif type(subject) == "string" then
    return objects.describe(subject)
      .. "\nhint: pass a function or an object itself, as in cl.help(cl.context)"
  end
  local class = core.classes[objects.class_of(subject) or ""] or plain.members_of(subject)
  local methods, fields = {}, {}
  if class then
    methods, fields = list.keys(class.methods), list.keys(class.fields)
  elseif type(subject) == "table" then
    for _, name in ipairs(list.keys(subject)) do
      table.insert(type(rawget(subject, name)) == "function" and methods or fields, name)
    end
  end
  local lines =
    { class and tostring(subject) or annotations.module_name(subject) or objects.describe(subject) }
  lines[#lines + 1] = wrapped(class and "methods:" or "functions:", methods)
  lines[#lines + 1] = wrapped("fields:", fields)
  return table.concat(lines, "\n")
end
