-- The element type of a map's result.

local elements = require "clbuild.algorithm.elements"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
local objects = require "clbuild.support.objects"

---@param expression clbuild.Expression
---@param size integer
---@return boolean may_ask a cast, a literal or a number in it is of a type with more bytes
local function may_ask_for_more(expression, size)
  for _, input in ipairs(expression.inputs) do
    local is_number = math.type(input.value) == "integer" and not input.is_ours
    if is_number and input.type == "long" and size < 8 then
      return true
    end
  end
  for word in expression.text:gmatch "[%w_]+" do
    local is_long = word:find "^%d%w*[lL][uU]?$" or word:find(("^" .. ("%d"):rep(10)))
    local scalar = elements.SCALARS[is_long and "long" or word:match "^convert_(%a+)" or word]
    if scalar and scalar.size > size or word:find "^%d+[uU]$" and size < 4 then
      return true
    end
  end
  return false
end

---@param expression clbuild.Expression
---@param result string
local function warn_if_narrower(expression, result)
  local size = elements.SCALARS[result].size
  local own = may_ask_for_more(expression, size) and expression:exact_type()
  -- A host program may give its scripts no io library.
  if own and elements.SCALARS[own].size > size and io then
    local text = "clbuild: warning: '%s' is a %s, and map stores it as a %s; "
      .. 'pass type = "%s" to keep it whole, or type = "%s" if that is meant\n'
    io.stderr:write(text:format(expression.text, own, result, own, result))
  end
end

---@param input clbuild.Input
---@return boolean
local function holds_doubles(input)
  return type(input.value) ~= "number" and elements.holds(input.type, elements.is_double)
end

---A literal such as 0.25, or a Lua float, does not make a result of doubles by itself.
---@param expression clbuild.Expression
---@return string | false
local function own_type(expression)
  local own = expression:exact_type()
  local is_asked_for = list.find(expression.inputs, holds_doubles) or expression.text:find "double"
  return own == "double" and not is_asked_for and "float" or own
end

---@param expression clbuild.Expression
---@return clbuild.Type
local function infer(expression)
  local common = expression.common --[[@as clbuild.Type]]
  local scalar = elements.SCALARS[common]
  local has_pointer = list.find(expression.inputs, function(input)
    return input.is_whole
  end)
  if has_pointer then
    return own_type(expression) or common -- the type of an index says nothing about t[k]
  elseif not scalar then
    -- length(z) is a number, but a plain 0 still fills vectors.
    local code = expression.preamble .. " " .. expression.text
    local uses_one = list.find(expression.inputs, function(input)
      return not elements.SCALARS[input.type] and code:find("%f[%w_]" .. input.name .. "%f[^%w_]")
    end)
    return uses_one and own_type(expression) or common
  end
  local is_fractional = not scalar.is_float and elements.SCALARS[expression:wide_type()].is_float
  local result = is_fractional and "float" or common --[[@as string]]
  warn_if_narrower(expression, result)
  return result
end

---@param expression clbuild.Expression
---@param options table
---@return clbuild.Type
return function(expression, options)
  if options.type and options.out and options.type ~= options.out.type then
    errors.raise(
      "argument",
      "type is %s, but out is %s",
      elements.name(options.type),
      objects.describe(options.out)
    )
  end
  return options.type
    or options.out and options.out.type
    or expression.workspace:keep(
      ("result\0%s\0%s"):format(expression.common, expression.key),
      function()
        return infer(expression)
      end
    )
end
