-- Argument checks for the functions written in Lua. `what` names the value in an error.

local core = require "clbuild.core"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
local objects = require "clbuild.support.objects"

local check = {}

check.object = core.check

---@param condition any
---@param what string
---@param expected string
---@param value any
function check.that(condition, what, expected, value)
  if not condition then
    errors.raise("argument", "%s: expected %s, got %s", what, expected, objects.describe(value))
  end
end

---@param value any
---@param what string
---@return string text that has no NUL
function check.text(value, what)
  check.that(type(value) == "string", what, "a string", value)
  check.that(not value:find("\0", 1, true), what, "a string without NUL bytes", value)
  return value
end

---@param value any
---@param what string
---@return string
function check.identifier(value, what)
  local is_name = type(value) == "string" and value:find "^[A-Za-z_][A-Za-z0-9_]*$"
  check.that(is_name, what, "a C identifier", value)
  return value
end

---@param value any
---@param least integer
---@param what string
---@return integer
function check.integer(value, least, what)
  local integer = type(value) == "number" and math.tointeger(value)
  if not integer or integer < least then
    check.that(false, what, "a whole number of at least " .. least, value)
  end
  return integer --[[@as integer]]
end

---@param value any
---@param what string
---@return boolean?
function check.flag(value, what)
  check.that(value == nil or type(value) == "boolean", what, "true or false", value)
  return value
end

---@param value any
---@param what string
---@return table copy read raw, so that no script runs later and nothing changes under us
function check.table(value, what)
  check.that(type(value) == "table", what, "a table", value)
  return list.copy(value)
end

---@param value any
---@param what string
---@return any[] copy
function check.list(value, what)
  check.that(type(value) == "table", what, "a list", value)
  local items, count = list.copy(value), 0
  for _ in next, items do
    count = count + 1
    if items[count] == nil then
      errors.raise(
        "argument",
        "%s: expected a list, but item %d is nil while other keys are set",
        what,
        count
      )
    end
  end
  return items
end

---@param value any one string, or a list of them
---@param what string
---@return string[]
function check.texts(value, what)
  local items = type(value) == "table" and check.list(value, what) or { value }
  for _, item in ipairs(items) do
    check.text(item, what)
  end
  return items
end

---@param options any a table or nil
---@param known table<string, any> its keys are those allowed
---@return table copy with any values that `__index` supplies
function check.options(options, known)
  if options == nil then
    return {}
  end
  if type(options) ~= "table" or rawget(options, 1) ~= nil and not known[1] then
    local hint = type(options) == "number" and "\nhint: give the number its name, in a table"
      or "\nhint: a call that returns several values passes them all on; put it in parentheses"
    local text = "options: expected a table of named options, got %s%s"
    errors.raise(
      "argument",
      text,
      objects.describe(options),
      type(options) ~= "string" and hint or ""
    )
  end
  for key in next, options do
    if not known[key] then
      error(errors.unknown("option", key, known))
    end
  end
  local copy = {}
  for key in next, known do
    copy[key] = options[key]
  end
  return copy
end

---For a function that has no options, where NumPy's users might expect some.
---@param extra any what follows its last argument
function check.no_options(extra)
  if type(extra) == "table" and extra[1] == nil then
    check.options(extra, {})
  end
end

return check
