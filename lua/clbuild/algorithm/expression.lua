-- An OpenCL C expression over named inputs, as a function of the index for a kernel to call.

local Workspace = require "clbuild.algorithm.workspace"
local check = require "clbuild.support.check"
local elements = require "clbuild.algorithm.elements"
local errors = require "clbuild.support.errors"
local inputs = require "clbuild.algorithm.inputs"
local list = require "clbuild.support.list"
local mistakes = require "clbuild.algorithm.mistakes"
local objects = require "clbuild.support.objects"

---@class clbuild.Expression
---@field text string
---@field op string? over x and y, for a scan
---@field inputs clbuild.Input[]
---@field arguments clbuild.Argument[] for the kernel, after its own
---@field count integer
---@field workspace clbuild.Workspace
---@field preamble string
---@field link clbuild.Program[]
---@field key string the same for expressions that can share a kernel
---@field common clbuild.Type? of its buffers, and of any value stated to be a double
local Expression = {}
Expression.__index = Expression

---@param self clbuild.Expression
---@return string
local function key_of(self)
  local code = ("%s\n%s\n%s"):format(self.preamble, self.text, self.op or "")
  local key = { self.text, self.preamble, self.op or "" }
  if code:find("include", 1, true) or code:find("import", 1, true) then
    local source <close> = self.workspace.ctx:program { name = "preamble", source = code }
    key[#key + 1] = source.fingerprint
  end
  for _, input in ipairs(self.inputs) do
    key[#key + 1] = input.name .. (input.is_buffer and "*" or " ") .. elements.key(input.type)
  end
  for _, library in ipairs(self.link) do
    key[#key + 1] = ("%p"):format(check.object(library, "program", "link"))
  end
  return table.concat(key, "\0")
end

---@param input clbuild.Input
---@return boolean?
local function is_widened(input)
  return input.is_widened
end

---@param text string
---@param given table<string, clbuild.Buffer | clbuild.Value | number>
---@param options table checked for unknown keys
---@return clbuild.Expression
function Expression.new(text, given, options)
  local all, out = inputs.read(given), options.out
  local first = inputs.first_buffer(all, out ~= nil and check.object(out, "buffer", "out") or nil)
  local workspace = Workspace.of(first.context)
  local self = setmetatable({
    text = check.text(text, "expression"),
    op = options.op ~= nil and check.text(options.op, "op") or nil,
    inputs = all,
    common = inputs.common_type(all),
    count = #first,
    link = objects.class_of(options.link) and { options.link }
      or options.link ~= nil and check.list(options.link, "link")
      or {},
    workspace = workspace,
    preamble = options.preamble ~= nil and check.text(options.preamble, "preamble") or "",
  }, Expression)

  inputs.type_numbers(all, self.common, options.type or out and out.type)
  self.key = key_of(self)
  if list.find(all, is_widened) then
    self:settle_doubles()
  end
  self.arguments = list.map(all, function(input)
    local value = input.is_buffer and workspace:readable(input.value) or input.value
    if input.is_buffer and out and value ~= out and value:overlaps(out) then
      return first.context:buffer(value.type, #value, { zero = false }):copy_from(value)
    end
    return value
  end)
  return self
end

---A double does not fit everywhere that a float does: max((float)x, k) is ambiguous.
function Expression:settle_doubles()
  local workspace = self.workspace
  local function compiles()
    self.key = key_of(self)
    return workspace.has_doubles
      and workspace:keep("compiles\0" .. self.key, function()
        return errors.attempt(errors.OF_CODE, self.exact_type, self) ~= nil
      end)
  end
  if compiles() then
    return
  end
  local numbers = list.filter(self.inputs, is_widened)
  for _, input in ipairs(numbers) do
    input.type = "float"
  end
  self.key = key_of(self)
  self:exact_type() -- an expression that is simply wrong gets the compiler's message
  for _, input in ipairs(numbers) do
    input.type = "double"
    input.type = compiles() and "double" or "float"
  end
  self.key = key_of(self)
  inputs.check_narrowed(
    self.inputs,
    workspace.has_doubles and "the expression takes no double there"
      or workspace.ctx.device.name .. " has no doubles"
  )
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
local function as_header(text)
  return text .. (text:find("//", 1, true) and "\n;" or ";")
end

local OPERATE = "static inline clbuild_value clbuild_operate(clbuild_value x, clbuild_value y)"

---@param plan clbuild.Plan whose defines have VALUE
---@param result clbuild.Type?
---@param body string? of the function, if it does more than return the expression
---@return clbuild.Plan plan with PARAMETERS and ELEMENT(i)
function Expression:into(plan, result, body)
  mistakes.check(self.text, list.set(list.pluck(self.inputs, "name")), self.preamble)
  mistakes.check(self.op or "", { x = true, y = true }, self.preamble)
  local structs, types, locals, parameters, loads = { elements.declare(result) }, {}, {}, {}, {}
  for i, input in ipairs(self.inputs) do
    local name, element = input.name, input.type
    structs[#structs + 1] = elements.declare(element)
    types[i] = ", " .. elements.computed_as(element)
    locals[i] = ("%s %s"):format(types[i], name)
    parameters[i] = (input.is_buffer and ", global const %s *in_%s" or ", %s in_%s"):format(
      elements.in_code(element),
      name
    )
    loads[i] = (
      not input.is_buffer and ", in_%s"
      or element == "half" and ", vload_half(i, in_%s)"
      or ", in_%s[i]"
    ):format(name)
  end
  local element = "static inline clbuild_value clbuild_element(long i%s)"
  plan.structs = table.concat(list.unique(structs))
  plan.prototypes = ("typedef VALUE clbuild_value;\n%s;\n%s"):format(
    element:format(table.concat(types)),
    self.op and OPERATE .. ";\n" or ""
  )
  plan.users_code = ('#include "preamble"\n%s {\n%s\n}\n%s'):format(
    element:format(table.concat(locals)),
    body or 'return\n#include "expression"',
    self.op and OPERATE .. ' {\nreturn\n#include "op"\n}\n' or ""
  )
  plan.headers = {
    preamble = self.preamble,
    expression = as_header(self.text),
    op = self.op and as_header(self.op),
  }
  plan.defines = list.merge(plan.defines, {
    PARAMETERS = table.concat(parameters),
    ["ELEMENT(i)"] = ("clbuild_element(i%s)"):format(table.concat(loads)),
  })
  plan.link = self.link
  return plan
end

-- The expression is never evaluated here. Clang's classes: 1 is an integer, 4 a bool, 8 a float.
local DESCRIBE_TYPE = [[
__typeof__(({
#include "expression"
})) clbuild_own;
enum { clbuild_class = __builtin_classify_type(clbuild_own) };
__typeof__(__builtin_choose_expr(clbuild_class == 1, clbuild_own, 0)) clbuild_sign = -1;
return clbuild_class == 8 ? 100 + sizeof clbuild_own
    : clbuild_class - 1u < 4 ? (clbuild_sign > 0) * 10 + sizeof clbuild_sign : 0;]]

---@return string | false element false for a vector or a struct
function Expression:exact_type()
  local workspace = self.workspace
  local kernels = workspace:kernels("type\0" .. self.key, function()
    local zeros = list.map(self.inputs, function(input)
      return type(input.type) == "string" and ", 0"
        or (", (%s){0}"):format(elements.in_code(input.type))
    end)
    return self:into({
      file = "expression_type.cl",
      items = { wide = 1, narrow = 1 },
      defines = { VALUE = "int", ANSWER = ("clbuild_element(0%s)"):format(table.concat(zeros)) },
    }, nil, DESCRIBE_TYPE)
  end)
  if kernels.notes.type == nil then
    local answer = workspace:scratch("result", "int", 1)
    kernels:run("expression_type", 1, answer)
    local code = answer[1]
    local unsigned = elements.UNSIGNED[code % 10]
    kernels.notes.type = code > 100 and (code == 108 and "double" or "float")
      or code > 0 and unsigned:sub(code > 10 and 1 or 2)
  end
  return kernels.notes.type
end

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
function Expression:wide_type()
  local own = not self:is_plain() and self:exact_type()
  return (own == "double" or own == "float" or own == "ulong") and own or "long"
end

return Expression
