-- An expression within a call: its inputs become operands, and kernels are built around it.

local Addresses = require "clbuild.algorithm.expression.addresses"
local Text = require "clbuild.algorithm.expression"
local asserts = require "clbuild.algorithm.expression.asserts"
local check = require "clbuild.support.check"
local checks = require "clbuild.algorithm.expression.checks"
local cl = require "clbuild"
local code = require "clbuild.algorithm.expression.code"
local elements = require "clbuild.array.elements"
local errors = require "clbuild.support.errors"
local explain = require "clbuild.algorithm.engine.explain"
local inputs = require "clbuild.algorithm.expression.inputs"
local layouts = require "clbuild.array.layouts"
local list = require "clbuild.support.list"
local objects = require "clbuild.support.objects"
local read_preamble = require "clbuild.algorithm.expression.preamble"
local shapes = require "clbuild.array.shapes"
local statements = require "clbuild.algorithm.expression.statements"
local tokens = require "clbuild.algorithm.expression.tokens"
local tuning = require "clbuild.algorithm.engine.tuning"
local type_probe = require "clbuild.algorithm.engine.type_probe"
local types = require "clbuild.algorithm.expression.types"
local whole = require "clbuild.algorithm.expression.whole"

---@class clbuild.ExpressionPlan : clbuild.Plan
---@field result clbuild.Type? if it is a struct, to be declared
---@field as string? the type that the value is converted to first, if not VALUE
---@field only_reads boolean? it leaves the stores to a later pass
---@field body string? of the element's function, in place of the usual one

---How an algorithm uses an expression's value.
---@class clbuild.Use
---@field role "read" | "whole" how its kernels read an input that is not whole
---@field addresses_views boolean? its kernels reach the inputs through ELEMENT alone, so views need no copy
---@field out clbuild.Operand? that its kernels store to at OUT_AT, which may then be addressed too
---@field need clbuild.Need? by default "true"
---@field narrows_to clbuild.Type? a type that clbuild chose, which the value must fit
---@field misfit [string, string]? what its kernels test, and against which such type

---@class clbuild.Expression
---@field call clbuild.Call
---@field text string
---@field op string? over x and y, for a scan
---@field preamble string
---@field link clbuild.Program[]
---@field code { text: clbuild.Tokens, op: clbuild.Tokens, preamble: clbuild.Preamble, reads_files: any }
---@field fingerprint string? of the files that the code includes
---@field has_value boolean
---@field inputs clbuild.Input[]
---@field shape clbuild.Shape
---@field size integer | clbuild.Shape of a result: a count if that is flat
---@field count integer
---@field index_type string that positions along the axes are worked out in
---@field addresses clbuild.Addresses filled in by `bind`
---@field out_address clbuild.Address?
---@field op_rewritten clbuild.Rewritten? set with the next by scan/op.lua, before `bind`
---@field op_narrows_to string?
---@field rewritten clbuild.Rewritten set with the rest by `bind`
---@field narrows_to string? that its value is tested against
---@field can_fail boolean? it has checks, beyond those of `strays`
---@field strays table<string, integer>? the number of each whole input's check
local Expression = {}
Expression.__index = Expression

---@param self clbuild.Expression
local function read_code(self)
  local call = self.call
  self.code = call:keep("tokens", function()
    local text, op, preamble =
      tokens.read(self.text), tokens.read(self.op or ""), tokens.read(self.preamble)
    return {
      text = self.has_value and statements.with_value(text) or text,
      op = statements.with_value(op),
      preamble = read_preamble(preamble),
      reads_files = list.find({ text, op, preamble }, tokens.read_files),
    }
  end)
  if self.code.reads_files then
    local source = ("%s\n%s\n%s"):format(self.preamble, self.text, self.op or "")
    local program <close> = call.ctx:program { name = "preamble", source = source }
    self.fingerprint = program.fingerprint
    call:depend_on_files(self.fingerprint)
    self.code = call:keep("tokens with files", function()
      local flat = tokens.read(errors.attempt(errors.OF_CODE, program.flatten, program) or source)
      local preamble = read_preamble(flat)
      preamble.macro_names = flat.names
      return list.merge(self.code, { preamble = preamble })
    end)
  end
end

---@param call clbuild.Call
---@param text string
---@param all clbuild.Input[]
---@param options table
---@return clbuild.Expression expression that has no shape yet
function Expression.over(call, text, all, options)
  local self = { call = call, inputs = all, has_value = not options.has_no_value }
  self.text = check.text(text, "expression")
  self.op = options.op ~= nil and check.text(options.op, "op") or nil
  self.preamble = options.preamble ~= nil and check.text(options.preamble, "preamble") or ""
  self.link = objects.class_of(options.link) and { options.link }
    or options.link ~= nil and check.list(options.link, "link")
    or {}
  for _, library in ipairs(self.link) do
    check.object(library, "program", "link")
  end
  read_code(setmetatable(self, Expression))
  return self
end

---@param size integer | clbuild.Shape
---@return clbuild.Expression self
function Expression:of_size(size)
  self.size, self.shape = size, type(size) == "table" and size or { size }
  self.count = shapes.count(self.shape)
  -- A GPU divides 32 bits many times faster.
  self.index_type = self.call.hardware.group > 1 and self.count < 1 << 32 and "uint" or "long"
  self.addresses = Addresses.new(#self.shape, #self.inputs + #self.shape)
  return self
end

---@param call clbuild.Call
---@param text string
---@param given clbuild.Inputs
---@param options table of which `out` is a buffer with the expression's shape
---@return clbuild.Expression
function Expression.new(call, text, given, options)
  local all = inputs.read(given)
  local out = options.out ~= nil and check.object(options.out, "buffer", "out") or nil
  inputs.check_context(all, out)
  local self = Expression.over(call, text, all, options)
  self:of_size(inputs.broadcast(all, out, options.shape, self.code))
  inputs.mark_written(all, options.writes, not self.has_value and self.code.text)
  for _, input in ipairs(all) do
    if self.code.preamble.macros[input.name] ~= nil then
      errors.raise("argument", "%s is both an input and a macro of the preamble", input.name)
    end
  end
  types.of_numbers(all, types.common(all), options.type or out and out.type)
  self:settle_doubles()
  return self
end

---@param call clbuild.Call
---@param buffer any
---@param options table
---@return clbuild.Expression
function Expression.of_buffer(call, buffer, options)
  return Expression.new(call, "x", { x = check.object(buffer, "buffer", "buffer") }, options)
end

---@return string key with all that the expression's code depends on, beyond the form and the strides
function Expression:key()
  local key = self.count <= 1 << 31 and "" or elements.position_type(self.count)
  for _, input in ipairs(self.inputs) do
    key = key .. (input.is_widened and input.type or input.is_written and "=" or " ")
  end
  return key
end

---@return clbuild.Text
function Expression:analysis()
  return self.call:keep("text " .. self:key(), function()
    local setting = inputs.setting(self.inputs, #self.shape, self.count)
    setting.preamble, setting.has_doubles = self.code.preamble, self.call.hardware.has_doubles
    return Text.new(self.code.text, setting)
  end)
end

---@return string | false element false for a struct
function Expression:ask_type()
  return self.call:keep("type " .. self:key(), function()
    self:analysis()
    return { type_probe(self) }
  end)[1]
end

---The compiler is asked unless the language alone decides.
---@return string | false element false for a struct
function Expression:own_type()
  local own = self:analysis().type
  if own == nil then
    return self:ask_type()
  end
  return type(own) == "string" and own
end

---A double does not fit everywhere that a float does: max((float)x, k) is ambiguous.
function Expression:settle_doubles()
  local call, has_doubles = self.call, self.call.hardware.has_doubles
  local widened = list.filter(self.inputs, function(input)
    return input.is_widened
  end)
  local function compiles()
    return has_doubles
      and call:keep("compiles " .. self:key(), function()
        return {
          self:analysis():takes_doubles()
            or errors.attempt(errors.OF_CODE, self.ask_type, self) ~= nil,
        }
      end)[1]
  end
  call.is_reusable = call.is_reusable and not types.depend_on_values(self.inputs)
  if not widened[1] or compiles() then
    return
  end
  for _, input in ipairs(widened) do
    input.type = "float"
  end
  self:own_type() -- an expression that is simply wrong gets the compiler's message
  for _, input in ipairs(widened) do
    input.type = "double"
    input.type = compiles() and "double" or "float"
  end
  types.check_narrowed(
    self.inputs,
    has_doubles and "the expression takes no double there"
      or call.ctx.device.name .. " has no doubles"
  )
end

---@param self clbuild.Expression
---@param use clbuild.Use
---@return { rewritten: clbuild.Rewritten, narrows_to: any }
local function rewrite(self, use)
  local fractions = self.call.hardware.has_doubles and "double"
    or types.are_long_integers(self.inputs) and "checked"
    or nil
  local rewritten = self:analysis():rewrite(use.need or "true", fractions)
  local may_misfit = use.narrows_to and types.may_misfit(self, rewritten, use.narrows_to)
  return { rewritten = rewritten, narrows_to = may_misfit and use.narrows_to or nil }
end

---A whole input is a plain pointer, so it cannot have strides. In a checked context it gets no offset
---either, since the guards must lie around its own elements.
---@param self clbuild.Expression
---@param input clbuild.Input
---@param role clbuild.OperandRole
---@param use clbuild.Use
local function bind_buffer(self, input, role, use)
  local call, buffer = self.call, input.value
  local may_address = use.addresses_views
    and self.addresses:has_room(buffer)
    and not (input.is_whole and (call.ctx.checked or layouts.of(buffer).is_strided))
  input.operand = call:buffer(buffer, role, may_address)
  input.address = self.addresses:add(input.operand)
end

---@param self clbuild.Expression
---@return integer? bytes if each element is read once and stored once, where the text does either
local function input_bytes(self)
  local bytes, text = 0, self.code.text
  for _, input in ipairs(self.inputs) do
    if input.is_whole and #input.value > self.count then
      return nil -- a table, which may go mostly unread
    elseif input.is_buffer and input.value then
      local is_read = input.is_trusted
        or self.code.preamble.macro_names[input.name]
        or text.names[input.name] and not statements.overwrites(text, input.name)
      local passes = (is_read and 1 or 0) + (input.is_written and 1 or 0)
      bytes = bytes + passes * #input.value * cl.sizeof(input.value.type)
    end
  end
  return bytes
end

---Makes the inputs operands of the call, which must have its results by now, and settles the checks.
---@param use clbuild.Use
---@return clbuild.Expression self
function Expression:bind(use)
  local call = self.call
  local settled = call:keep("rewritten " .. self:key(), function()
    return rewrite(self, use)
  end)
  self.rewritten, self.narrows_to = settled.rewritten, settled.narrows_to
  local messages
  messages, self.can_fail, self.strays = checks.messages(self, use, call.ctx)
  call:may_report(messages, self.strays ~= nil)
  self.out_address = use.out and self.addresses:add(use.out)
  call.input_bytes = input_bytes(self)
  for _, input in ipairs(self.inputs) do
    if input.is_written then
      bind_buffer(self, input, "update", use)
    end
  end
  for _, input in ipairs(self.inputs) do
    if not input.is_buffer then
      input.operand = call:number(input.name, input.value)
    elseif self.strays and self.strays[input.name] and #input.value == 0 then
      input.operand = call:scratch(input.type, 1) -- a stray reads element 0
    elseif not input.operand then -- it is neither written nor the call's own scratch
      bind_buffer(self, input, (input.is_whole or input.axes) and "whole" or use.role, use)
    end
  end
  return self
end

---Without `restrict`, a store could change any input, and each would be loaded again after it.
---@param input clbuild.Input
---@return boolean?
function Expression:may_restrict(input)
  local has_use, has_alias = false, false
  for _, each in ipairs(self.inputs) do
    local is_scalar = each.axes ~= nil and not each.axes[1]
    has_use = has_use or each.is_written == true or is_scalar
    has_alias = has_alias or each.operand and each.operand.is_alias
  end
  return has_use
    and input.value
    and not (has_alias and (input.is_written or input.operand.is_alias))
end

---Sizes are arguments, so one kernel serves every shape that broadcasts in the same way.
---@return clbuild.Input[] parameters the inputs, and then those that clbuild adds
function Expression:parameters()
  local all = list.copy(self.inputs)
  local function add(name, element, operand, is_pointer)
    local added = { name = "clbuild_" .. name, type = element, operand = operand }
    table.insert(all, list.merge(added, { is_buffer = is_pointer, is_whole = is_pointer }))
  end
  for axis, size in ipairs(#self.shape > 1 and self.shape or {}) do
    add("size_" .. axis, "long", size)
  end
  for _, parameter in ipairs(self.addresses.parameters) do
    add(parameter.name, "long", parameter.operand)
  end
  for _, input in ipairs(self.strays and self.inputs or {}) do
    if self.strays[input.name] then
      add("length_" .. input.name, "long", #input.value)
    end
  end
  if self.can_fail or self.strays then
    add("record", "uint", true, true)
    add("ticket", "uint", true)
  end
  return all
end

---@param plan clbuild.ExpressionPlan
---@param text clbuild.Rewritten? nil for the text as it was given, and the same for `op`
---@param op clbuild.Rewritten?
---@return clbuild.Kernels?
---@return clbuild.Error? err if the code does not build
function Expression:try_build(plan, text, op)
  local function header(rewritten, given, strays)
    if not rewritten then
      return statements.header(given, tokens.no_edits())
    end
    local own, edits = rewritten.code, rewritten.edits
    edits = strays and whole.add_checks(own, edits, strays) or edits
    return statements.header(own, asserts.keep_conditions(self, own, edits))
  end
  local headers = { expression = header(text, self.code.text, self.strays) }
  headers.op = self.op and header(op, self.code.op) or nil
  local hardware = self.call.hardware
  local is_rewritten = text and tokens.has_edits(text.edits) or op and tokens.has_edits(op.edits)
  local complete = code.plan(self, plan, headers, is_rewritten)
  return errors.attempt(errors.OF_CODE, hardware.kernels, hardware, complete)
end

---A mistake is reported in the text as it was given. If that builds, a wider type did not suit an
---operand whose type was unknown, such as a vector, and then C's types stand.
---@param self clbuild.Expression
---@param plan clbuild.ExpressionPlan
---@return clbuild.Kernels
local function build(self, plan)
  local kernels, err = self:try_build(plan, self.rewritten, self.op_rewritten)
  local as_given
  if err then
    as_given, err = self:try_build(plan)
  end
  if err then
    error(explain(err, self, self.has_value and (plan.as or plan.defines.VALUE) or nil))
  end
  return kernels or self:try_build(plan, self:analysis():rewrite "c") or as_given --[[@as clbuild.Kernels]]
end

---@param self clbuild.Expression
---@return boolean
local function may_loop(self)
  local names = list.merge(self.code.text.names, self.code.op.names, self.code.preamble.names)
  return (names["for"] or names["while"] or names["goto"] or self.link[1]) ~= nil
end

---@param name string the algorithm's
---@param variant string with all that the plan depends on, beyond the form and the expression
---@param make_plan fun(): clbuild.ExpressionPlan whose defines have VALUE
---@return clbuild.Kernels
function Expression:kernels(name, variant, make_plan)
  local key = name .. variant .. self:key() .. self.index_type .. self.addresses.key
  for _, input in ipairs(self.inputs) do
    local is_alias = input.is_buffer
      and input.operand.is_alias
      and self:may_restrict(input) ~= false
    key = key .. (input.axes and shapes.text(input.axes) or is_alias and "=" or " ")
  end
  return self.call:keep_kernels(key, function()
    local text = tokens.one_line(self.op and self.code.op or self.code.text)
    local title = (self.text == "x" and not self.op) and name or name .. " " .. text
    local plan = list.merge(make_plan(), { title = title })
    if self.call.hardware.quirks.cuts_loops_short and may_loop(self) then
      local most = tuning.items_beside_loops[name == "each" and "map" or name]
        or tuning.items_beside_loops.other
      plan.items = { wide = plan.items.wide, narrow = math.min(plan.items.narrow, most) }
    end
    return build(self, plan)
  end)
end

---@param kernels clbuild.Kernels that were built around the expression
---@param name string
---@param groups integer
---@param own any[] the kernel's first arguments
function Expression:launch(kernels, name, groups, own)
  self.call:launch(
    kernels,
    name,
    groups,
    list.extend(own, list.pluck(self:parameters(), "operand"))
  )
end

return Expression
