-- An OpenCL C expression over named inputs, as a function of the index for a kernel to call.

local Workspace = require "clbuild.algorithm.workspace"
local check = require "clbuild.support.check"
local elements = require "clbuild.algorithm.elements"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
local objects = require "clbuild.support.objects"

---@class clbuild.Input
---@field name string
---@field type clbuild.Type
---@field value any
---@field is_buffer boolean?

---@class clbuild.Expression
---@field text string
---@field inputs clbuild.Input[]
---@field arguments clbuild.Argument[] for the kernel, after its own
---@field count integer
---@field workspace clbuild.Workspace
---@field preamble string
---@field link clbuild.Program[]
---@field key string the same for expressions that can share a kernel
---@field common clbuild.Type of its buffers, and of any value stated to be a double
local Expression = {}
Expression.__index = Expression

---@param inputs clbuild.Input[]
---@param out clbuild.Buffer?
---@return clbuild.Buffer first of the buffers, which all have its length and context
local function check_buffers(inputs, out)
  local first, first_name
  for _, input in
    ipairs(list.extend({ out and { name = "out", value = out, is_buffer = true } }, inputs))
  do
    if input.is_buffer and not first then
      first, first_name = input.value, input.name
    elseif input.is_buffer and #input.value ~= #first then
      errors.raise(
        "argument",
        "the lengths differ: %s has %d elements and %s has %d",
        first_name,
        #first,
        input.name,
        #input.value
      )
    elseif input.is_buffer and input.value.context ~= first.context then
      errors.raise("argument", "%s and %s belong to different contexts", first_name, input.name)
    end
  end
  if not first then
    error(errors.new("argument", "the inputs need at least one buffer, to give the length"))
  end
  return first
end

---@param number number
---@param widest clbuild.Type? of the buffers and the result
---@return string
local function number_type(number, widest)
  if math.type(number) == "float" then
    return widest == "double" and "double" or "float"
  end
  local is_small = number >= -0x80000000 and number <= 0x7FFFFFFF
  return is_small and widest ~= "long" and widest ~= "ulong" and "int" or "long"
end

---@param given any
---@return clbuild.Input[]
local function read_inputs(given)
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

---@param text string
---@param given table<string, clbuild.Buffer | clbuild.Value | number>
---@param options table checked for unknown keys
---@return clbuild.Expression
function Expression.new(text, given, options)
  local inputs, out = read_inputs(given), options.out
  local first = check_buffers(inputs, out ~= nil and check.object(out, "buffer", "out") or nil)
  local link = objects.class_of(options.link) and { options.link }
    or options.link ~= nil and check.list(options.link, "link")
    or {}
  local self = setmetatable({
    text = check.text(text, "expression"),
    inputs = inputs,
    arguments = {},
    count = #first,
    link = link,
    workspace = Workspace.of(first.context),
    preamble = options.preamble ~= nil and check.text(options.preamble, "preamble") or "",
  }, Expression)

  for _, input in ipairs(inputs) do
    local counts = input.is_buffer or input.type == "double"
    self.common = counts and elements.common(self.common, input.type) or self.common
  end
  local result = options.type or out and out.type
  local widest, key =
    result and elements.common(self.common, result) or self.common, { text, self.preamble }
  for i, input in ipairs(inputs) do
    input.type = input.type or number_type(input.value, widest)
    local value = input.is_buffer and self.workspace:aligned(input.value) or input.value
    if input.is_buffer and out and value ~= out and value:overlaps(out) then
      value = first.context:buffer(value.type, #value, { zero = false }):copy_from(value)
    end
    self.arguments[i] = value
    key[#key + 1] = input.name .. (input.is_buffer and "*" or " ") .. tostring(input.type)
  end
  for _, library in ipairs(link) do
    key[#key + 1] = ("%p"):format(check.object(library, "program", "link"))
  end
  self.key = table.concat(key, "\0")
  return self
end

---@param buffer clbuild.Buffer
---@param options table
---@return clbuild.Expression
function Expression.of_buffer(buffer, options)
  return Expression.new("x", { x = check.object(buffer, "buffer", "buffer") }, options)
end

---The text is a header of its own, so that the compiler's messages point into it. The semicolon
---goes with it, since that is where an unfinished expression is reported.
---@param text string
---@return string
function Expression.as_header(text)
  return text .. (text:find("//", 1, true) and "\n;" or ";")
end

---@param plan clbuild.Plan whose defines have VALUE
---@param result clbuild.Type?
---@param body string? of the function, if it does more than return the expression
---@return clbuild.Plan plan with PARAMETERS and ELEMENT(i)
function Expression:into(plan, result, body)
  local declarations, locals, parameters, loads =
    { result and type(result) ~= "string" and result.declaration or "" }, {}, {}, {}
  for i, input in ipairs(self.inputs) do
    local name, element = input.name, input.type
    declarations[#declarations + 1] = type(element) ~= "string" and element.declaration or nil
    locals[i] = (", %s %s"):format(elements.computed_as(element), name)
    parameters[i] = (input.is_buffer and ", global const %s *in_%s" or ", %s in_%s"):format(
      elements.name(element),
      name
    )
    loads[i] = (
      not input.is_buffer and ", in_%s"
      or element == "half" and ", vload_half(i, in_%s)"
      or ", in_%s[i]"
    ):format(name)
  end
  plan.prologue = ('%s#include "preamble"\nstatic inline VALUE clbuild_element(long i%s) {\n%s\n}\n'):format(
    table.concat(declarations),
    table.concat(locals),
    body or 'return\n#include "expression"'
  )
  plan.headers = list.merge(
    plan.headers,
    { preamble = self.preamble, expression = Expression.as_header(self.text) }
  )
  plan.defines = list.merge(plan.defines, {
    PARAMETERS = table.concat(parameters),
    ["ELEMENT(i)"] = ("clbuild_element(i%s)"):format(table.concat(loads)),
  })
  plan.link = self.link
  return plan
end

-- The expression is never evaluated here. Adding 0 makes a bool an int.
local TYPE_CODE = [[
__typeof__(({
#include "expression"
}) + 0) half_way = 0.5f, minus_one = -1;
return half_way != 0 ? (sizeof half_way == 8 ? 1 : 2) : sizeof half_way == 8 && minus_one > 0 ? 3 : 4;]]
local TYPES_BY_CODE = { "double", "float", "ulong", "long" }

---@return boolean is_plain it is arithmetic on integers, none of them a ulong, and on nothing else
function Expression:is_plain()
  local names = { i = true }
  for _, input in ipairs(self.inputs) do
    local scalar = elements.SCALARS[input.type]
    names[input.name] = scalar and not scalar.is_float and input.type ~= "ulong"
  end
  local rest = self.text:gsub("[%w_]+", function(word)
    return (names[word] or word:find "^%d+$") and "" or nil
  end)
  return not rest:find "[%w_.]"
end

---A type that holds any value of the expression. Mostly only the compiler can tell.
---@return string element "double", "float", "ulong" or "long"
function Expression:own_type()
  if self:is_plain() then
    return "long"
  end
  local workspace = self.workspace
  local kernels = workspace:kernels("type\0" .. self.key, function()
    local zeros = list.map(self.inputs, function(input)
      return type(input.type) == "string" and ", 0"
        or (", (%s){0}"):format(elements.name(input.type))
    end)
    local defines = { VALUE = "int", ANSWER = ("clbuild_element(0%s)"):format(table.concat(zeros)) }
    return self:into({ file = "expression_type.cl", items = 1, defines = defines }, nil, TYPE_CODE)
  end)
  if not kernels.answer then
    local answer = workspace:scratch("result", "int", 1)
    kernels.expression_type:run(1, answer)
    kernels.answer = TYPES_BY_CODE[answer[1]]
  end
  return kernels.answer
end

---@param options table
---@return clbuild.Type
function Expression:result_type(options)
  if options.type and options.out and options.type ~= options.out.type then
    errors.raise(
      "argument",
      "type is %s, but out is %s",
      elements.name(options.type),
      objects.describe(options.out)
    )
  end
  local stated, scalar =
    options.type or options.out and options.out.type, elements.SCALARS[self.common]
  if stated or not scalar or scalar.is_float then
    return stated or self.common
  end
  return elements.SCALARS[self:own_type()].is_float and "float" or self.common
end

return Expression
