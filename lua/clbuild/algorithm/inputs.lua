-- The named values of an expression, and the type that each Lua number among them gets.

local check = require "clbuild.support.check"
local cl = require "clbuild"
local elements = require "clbuild.algorithm.elements"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
local objects = require "clbuild.support.objects"

local inputs = {}

---@class clbuild.Input
---@field name string
---@field type clbuild.Type
---@field value any
---@field is_buffer boolean?
---@field is_widened boolean? a Lua float that is a double for the sake of integers

-- Past 2^24 a float does not hold every integer, and taking a number this large away can show it.
local LARGE = 1 << 20

---@param given any
---@return clbuild.Input[] inputs in which Lua numbers have no type yet
function inputs.read(given)
  local values = check.table(given, "inputs")
  for name in next, values do
    check.that(
      check.identifier(name, "an input's name") ~= "i",
      "an input's name",
      "any but i, the index",
      name
    )
  end
  return list.map(list.keys(values), function(name)
    local value, class = values[name], objects.class_of(values[name])
    check.that(
      class == "buffer" or class == "value" or type(value) == "number",
      "input " .. name,
      "a buffer, a number or a cl.value",
      value
    )
    return {
      name = name,
      value = value,
      is_buffer = class == "buffer",
      type = class and check.object(value, class, "input " .. name).type,
    }
  end)
end

---@param all clbuild.Input[]
---@param out clbuild.Buffer?
---@return clbuild.Buffer first of the buffers, which all have its length and context
function inputs.first_buffer(all, out)
  local first, first_name = out, "out"
  for _, input in ipairs(all) do
    if input.is_buffer and not first then
      first, first_name = input.value, input.name
    elseif input.is_buffer and first and #input.value ~= #first then
      errors.raise(
        "argument",
        "the lengths differ: %s has %d elements and %s has %d",
        first_name,
        #first,
        input.name,
        #input.value
      )
    elseif input.is_buffer and first and input.value.context ~= first.context then
      errors.raise("argument", "%s and %s belong to different contexts", first_name, input.name)
    end
  end
  return first
    or error(errors.new("argument", "the inputs need at least one buffer, to give the length"))
end

---@param all clbuild.Input[]
---@return clbuild.Type? common of the buffers, and of any value stated to be a double
function inputs.common_type(all)
  local common
  for _, input in ipairs(all) do
    local counts = input.is_buffer or input.type == "double"
    common = counts and elements.common(common, input.type) or common
  end
  return common
end

---@param element clbuild.Type?
---@return boolean
local function is_integer(element)
  return elements.SCALARS[element] ~= nil and not elements.SCALARS[element].is_float
end

---0.1 and pi round too, but by nothing that an integer beside them could show.
---@param number number
---@return boolean
local function float_loses_digits(number)
  if math.abs(number) > 3.4e38 then
    return math.abs(number) < math.huge
  end
  local rounded = cl.value("float", number).value
  return math.abs(rounded - number) > 2 ^ -8 and tonumber(("%.6g"):format(number)) ~= number
end

---@param input clbuild.Input
---@return boolean
local function has_long_integers(input)
  return input.is_buffer == true and is_integer(input.type) and cl.sizeof(input.type) >= 4
end

---@param all clbuild.Input[]
---@param common clbuild.Type?
---@param result clbuild.Type?
function inputs.type_numbers(all, common, result)
  local widest = result and elements.common(common, result) or common
  for _, input in ipairs(all) do
    local number = not input.type and input.value
    if math.type(number) == "integer" then
      local is_small = number >= -0x80000000 and number <= 0x7FFFFFFF
      input.type = is_small and widest ~= "long" and widest ~= "ulong" and "int" or "long"
    elseif number then
      -- Where there are float buffers too, only a number that needs it makes them all slow.
      input.is_widened = widest ~= "double"
        and (
          is_integer(common or result)
          or list.find(all, has_long_integers) ~= nil
            and (math.abs(number) >= LARGE or float_loses_digits(number))
        )
      input.type = (widest == "double" or input.is_widened) and "double" or "float"
    end
  end
end

---Reads the buffer, which is slow, but few expressions come to this.
---@param input clbuild.Input
---@return boolean is_inexact it has an integer that no float holds
local function is_inexact(input)
  for _, element in pairs(has_long_integers(input) and input.value or {}) do
    local magnitude = math.abs(element)
    if magnitude > 0 and magnitude // (magnitude & -magnitude) >= 1 << 24 then
      return true
    end
  end
  return false
end

---Raises if a widened number that has to be a float after all would lose digits.
---@param all clbuild.Input[]
---@param reason string why they cannot be doubles
function inputs.check_narrowed(all, reason)
  for _, input in ipairs(all) do
    local loser = input.is_widened
      and input.type == "float"
      and (
        float_loses_digits(input.value) and input
        or math.abs(input.value) >= LARGE and list.find(all, is_inexact)
      )
    if loser then
      errors.raise(
        "argument",
        "%s = %.17g must be a float, since %s, and %s would lose digits\n"
          .. 'hint: pass an integer, or cl.value("float", %s) to accept the rounding',
        input.name,
        input.value,
        reason,
        loser.name,
        input.name
      )
    end
  end
end

return inputs
