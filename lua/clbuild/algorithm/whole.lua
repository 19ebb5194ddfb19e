-- Inputs that an expression sees as pointers, and the check on their indices.

local check = require "clbuild.support.check"
local errors = require "clbuild.support.errors"

local whole = {}

---@class clbuild.Whole
---@field buffer clbuild.Buffer
---@field is_trusted boolean? clbuild's own code indexes it
local Whole = { __name = "clbuild.whole" }

---@param buffer clbuild.Buffer
---@return clbuild.Whole
function whole.new(buffer)
  return setmetatable({ buffer = check.object(buffer, "buffer", "buffer") }, Whole)
end

---@param buffer clbuild.Buffer
---@return clbuild.Whole
function whole.trusted(buffer)
  return setmetatable({ buffer = buffer, is_trusted = true }, Whole)
end

---@param value any
---@return boolean
function whole.is(value)
  return getmetatable(value) == Whole
end

---@param name string
---@param index string
---@param watched clbuild.Input[]
---@return string index sent through within.cl, if the name is watched
local function checked(name, index, watched)
  for number, input in ipairs(watched) do
    if input.name == name then
      return ("clbuild_within((%s), clbuild_length_%d, %d, clbuild_stray)"):format(
        index,
        number,
        number
      )
    end
  end
  return index
end

---Checks each `name[index]` and `vload_half(index, name)`. Any other access still meets the guards.
---@param text string
---@param watched clbuild.Input[]
---@return string
function whole.with_checks(text, watched)
  local function in_subscripts(code)
    return (
      code:gsub("()([%a_][%w_]*)%s*(%b[])", function(at, name, subscript)
        local index, before = in_subscripts(subscript:sub(2, -2)), code:sub(1, at - 1)
        local is_member = before:find "%.%s*$" or before:find "%->%s*$"
        local is_address = before:find "&%s*$" and not before:find "[%w_)%]&]%s*&%s*$"
        return ("%s[%s]"):format(
          name,
          (is_member or is_address) and index or checked(name, index, watched)
        )
      end)
    )
  end
  return (
    in_subscripts(text):gsub("vload_half%s*(%b())", function(arguments)
      local index, name = arguments:match "^%((.*),%s*([%w_]+)%s*%)$"
      return index and ("vload_half(%s, %s)"):format(checked(name, index, watched), name)
    end)
  )
end

---Waits for the kernel, and raises if within.cl saw a stray index.
---@param stray clbuild.Buffer
---@param watched clbuild.Input[]
---@param text string
---@param kernel string
function whole.report(stray, watched, text, kernel)
  local number, index = table.unpack(stray:read())
  local input = watched[number]
  if input then
    local message = "'%s' read %s[%d], but %s has %d elements\n"
      .. "hint: an index into a whole input counts from 0, and is not clamped"
    local fields = { kernel = kernel, parameter = input.name, index = index }
    error(
      errors.new("fault", message:format(text, input.name, index, input.name, #input.value), fields)
    )
  end
end

return whole
