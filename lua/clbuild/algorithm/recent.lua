-- The short way for a call that repeats the last one with its text. On small buffers, working out
-- an expression's types and kernel costs many times its launch.
--
-- It serves only flat buffers that a kernel can take as they are, and Lua numbers.

local Expression = require "clbuild.algorithm.expression"
local Workspace = require "clbuild.algorithm.workspace"
local inputs = require "clbuild.algorithm.inputs"
local list = require "clbuild.support.list"
local objects = require "clbuild.support.objects"

local plain_type = objects.plain_type

local recent = {}

---@param value any
---@param like clbuild.Buffer
---@return any kind the same for values that get the same type; nil if it cannot be served
local function kind_of(value, like)
  local number = type(value) == "number" and math.type(value)
  if number then
    return number == "float" and 1 or value >= -0x80000000 and value <= 0x7FFFFFFF and 2 or nil
  end
  return plain_type(value, like)
end

---@param given any the inputs
---@param options any
---@return clbuild.Buffer? like a buffer that the others must be like
---@return clbuild.Buffer? out
local function buffers_of(given, options)
  if type(given) ~= "table" then
    return nil
  elseif options ~= nil then
    local is_only_out = type(options) == "table"
      and not getmetatable(options)
      and next(options) == "out"
      and not next(options, "out")
    local out = is_only_out and plain_type(options.out, options.out) and options.out or nil
    return out, out
  end
  for _, value in next, given do
    if plain_type(value, value) then
      return value
    end
  end
  return nil
end

---@param what string the algorithm
---@param text any
---@param given any the inputs
---@param options any
---@return clbuild.Expression? expression with enough in it to run
---@return any prepared what `keep` was given
---@return clbuild.Buffer? out
function recent.find(what, text, given, options)
  local like, out = buffers_of(given, options)
  local workspace = like and type(text) == "string" and Workspace.of(like.context)
  local call = workspace and workspace.kept[what .. "\1" .. text]
  if not call or call.out ~= (out and out.type or false) then
    return nil
  end
  local arguments, left = {}, call.count
  for name, value in next, given do
    local place = call.places[name]
    if
      not place or kind_of(value, like --[[@as clbuild.Buffer]]) ~= call.kinds[place]
    then
      return nil
    end
    arguments[place], left = value, left - 1
  end
  local expression = { workspace = workspace, count = #like, arguments = arguments }
  return left == 0 and setmetatable(expression, Expression) or nil, call.prepared, out
end

---@param what string
---@param text any
---@param expression clbuild.Expression
---@param given table the inputs
---@param options any
---@param prepared any
function recent.keep(what, text, expression, given, options, prepared)
  local like, out = buffers_of(given, options)
  if
    not like
    or type(text) ~= "string"
    or expression:has_includes()
    or inputs.depend_on_values(expression.inputs)
  then
    return
  end
  local places, kinds = {}, {}
  for place, input in ipairs(expression.inputs) do
    places[input.name], kinds[place] = place, kind_of(rawget(given, input.name), like)
    if not kinds[place] then
      return
    end
  end
  local call = expression.workspace:keep(what .. "\1" .. text, list.merge)
  call.places, call.kinds, call.count = places, kinds, #kinds
  call.out, call.prepared = out and out.type or false, prepared
end

return recent
