-- The elements that pass a condition. One call marks and counts them, and a second moves them.

local Call = require "clbuild.algorithm.engine.call"
local Expression = require "clbuild.algorithm.engine.expression"
local check = require "clbuild.support.check"
local cl = require "clbuild"
local cover = require("clbuild.array.shapes").cover
local elements = require "clbuild.array.elements"
local engine = require "clbuild.algorithm.engine"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
local loads = require "clbuild.algorithm.reduce.loads"
local objects = require "clbuild.support.objects"
local tuning = require "clbuild.algorithm.engine.tuning"
local warps = require "clbuild.algorithm.device.warps"

local KEYS = list.set { "inputs", "preamble", "link" }
local UNSET, FILTER = { zero = false }, tuning.filter

-- The elements that a group takes: a word of marks for each work item of the widest.
local BLOCK = 32 * tuning.widest_group

-- The blocks in a section. Its count and theirs must fit one word together.
local SECTION = 256

-- Gives the buffer that filter_counts.cl describes.
local mark = engine.define(KEYS, function(call, condition, inputs, options)
  options.shape = objects.full_shape(inputs.x)
  local expression = Expression.new(call, condition, inputs, options)
    :bind { role = "whole", addresses_views = true }
  local count, adjacent = expression.count, loads.adjacent(expression)
  local blocks = cover(count, BLOCK)
  local kernels = expression:kernels("filter", tostring(adjacent), function()
    return {
      file = "scan/filter_mark.cl",
      items = { wide = 1, narrow = 1 },
      as = "bool", -- any value that is not 0 counts as true, as in an `if`
      has_aligned_inputs = adjacent > 1,
      defines = list.merge(warps(call.hardware), {
        VALUE = "int",
        BLOCK = BLOCK,
        SECTION = SECTION,
        ADJACENT = adjacent,
        AT_ONCE = FILTER.marks_at_once,
      }),
    }
  end)
  local sections = cover(blocks, SECTION)
  local marks = call:result("uint", blocks * (BLOCK // 32 + 1) + sections)
  expression:launch(kernels, "mark", blocks, { marks, call:zeros(sections), count })
  return marks
end)

local move = engine.define({}, function(call, buffer, marks)
  local kernels = call:kernels("move", function()
    local kept = elements.moved_as(buffer.type)
    return {
      file = "scan/filter_move.cl",
      title = "filter",
      structs = elements.declare(kept),
      defines = list.merge(warps(call.hardware), {
        KEPT = elements.in_code(kept),
        BLOCK = BLOCK,
        SECTION = SECTION,
        AT_ONCE = cl.sizeof(kept) <= 16 and FILTER.moves_at_once or 1,
      }),
    }
  end)
  local own = { Call.extra(1), call:buffer(buffer, "whole"), (call:own(marks, false)) }
  call:launch(kernels, "move", cover(#buffer, BLOCK), own)
  return Call.extra(1)
end)

---@param marks clbuild.Buffer
---@param count integer of the elements
---@return integer passed
local function count_marked(marks, count)
  local passed = 0
  for _, section in ipairs(marks:read(#marks - cover(count, BLOCK * SECTION) + 1, #marks)) do
    passed = passed + section
  end
  return passed
end

---@param buffer clbuild.Buffer
---@param condition string
---@param given table?
---@return clbuild.Buffer
return function(buffer, condition, given)
  local options = check.options(given, KEYS)
  local inputs = options.inputs ~= nil and check.table(options.inputs, "inputs") or {}
  if inputs.x ~= nil and inputs.x ~= buffer then
    errors.raise("argument", "an input cannot be named x, which is the element that is tested")
  end
  inputs.x, options.inputs = check.object(buffer, "buffer", "buffer"), nil
  local marks <close> = mark(condition, inputs, options)
  local kept = buffer.context:buffer(buffer.type, count_marked(marks, #buffer), UNSET)
  return move(buffer, marks, nil, kept)
end
