-- Fourier transforms by VkFFT, through the rock clbuild-math.

local algorithm = require "clbuild.algorithm"
local check = require "clbuild.support.check"
local list = require "clbuild.support.list"
local new_scope = require "clbuild.support.scope"
local objects = require "clbuild.support.objects"
local operands = require "clbuild.support.operands"
local run_plan = require "clbuild.fft.plans"
local shapes = require "clbuild.support.shapes"

local COMPLEX = { float = "float2", double = "double2", float2 = "float2", double2 = "double2" }
local REALS = list.set { "float", "double" }
local KEYS, INVERSE_KEYS = list.set { "axes", "out" }, list.set { "axes", "out", "length" }

---VkFFT takes up to three neighbouring axes at once, or two if there are faster ones to skip.
---@param shape clbuild.Shape
---@param axes integer[]
---@return { sizes: integer[], skips_x: boolean }[] passes with their fastest axis first
local function passes_over(shape, axes)
  local passes, is_chosen, open = {}, list.set(axes), nil
  for axis = #shape, 1, -1 do
    local size, inner = shape[axis], shapes.count(shape, axis + 1)
    if size > 1 and not is_chosen[axis] then
      open = nil
    elseif size > 1 and open and #open.sizes < 3 then
      table.insert(open.sizes, size)
    elseif size > 1 then
      open = { sizes = inner > 1 and { inner, size } or { size }, skips_x = inner > 1 }
      passes[#passes + 1] = open
    end
  end
  return passes
end

---@param target clbuild.Buffer complex
---@param source clbuild.Buffer the same buffer, or one like it in other memory
---@param axes integer[]
---@param is_inverse boolean
---@return clbuild.Buffer target
local function transform(target, source, axes, is_inverse)
  for _, pass in ipairs(#target > 0 and passes_over(target.shape, axes) or {}) do
    run_plan(target, source, {
      x = pass.sizes[1],
      y = pass.sizes[2] or 1,
      z = pass.sizes[3] or 1,
      rank = #pass.sizes,
      batches = #target // shapes.count(pass.sizes),
      skips_x = pass.skips_x,
      bytes = target.bytes,
      is_double = target.type == "double2",
      is_inverse = is_inverse,
      is_in_place = source == target,
    })
    source = target
  end
  return source == target and target or target:copy_from(source)
end

---@param buffer clbuild.Buffer
---@param given any
---@return integer[] axes all of them by default
local function axes_of(buffer, given)
  local shape = buffer.shape
  local axes = given ~= nil and shapes.axes(shape, type(given) == "number" and { given } or given)
    or list.map(shape, function(_, axis)
      return axis
    end)
  for _, axis in ipairs(axes) do
    check.that(shape[axis] > 0, "buffer", ("some elements along axis %d"):format(axis), buffer)
  end
  return axes
end

---@param buffer clbuild.Buffer real
---@param out clbuild.Buffer?
---@return clbuild.Buffer
local function to_complex(buffer, out)
  local element = COMPLEX[buffer.type]
  return algorithm.map(
    ("(%s)(x, 0)"):format(element),
    { x = buffer },
    { type = element, out = out }
  )
end

---@param is_inverse boolean
---@return fun(buffer: clbuild.Buffer, given: table?): clbuild.Buffer
local function complex_transform(is_inverse)
  return function(buffer, given)
    local options, scope <close> = check.options(given, KEYS), new_scope()
    operands.check(buffer, "buffer", COMPLEX, "float, double, float2 or double2")
    local axes = axes_of(buffer, options.axes)
    local target = operands.target(buffer.context, options.out, COMPLEX[buffer.type], buffer.shape)
    local source = REALS[buffer.type] and to_complex(buffer, target)
      or buffer == target and target
      or operands.source(scope, buffer, target)
    return operands.deliver(transform(target, source, axes, is_inverse), options.out)
  end
end

---Writes each element of `out` from the line through it, in `from`, along an axis of another size.
---@param text string over `t[at + k * inner]`, for k below `size`, and i2, the position along the axis
---@param from clbuild.Buffer
---@param out clbuild.Buffer
---@param axis integer
---@return clbuild.Buffer out
local function along(text, from, out, axis)
  local shape = out.shape
  local inner = shapes.count(shape, axis + 1)
  local lines <close> = out:reshape { shapes.count(shape, 1, axis - 1), shape[axis], inner }
  local inputs =
    { t = algorithm.whole(from), size = from.shape[axis], length = shape[axis], inner = inner }
  algorithm.map((text:gsub("%f[%w]at ", "i1 * size * inner + i3 ")), inputs, { out = lines })
  return out
end

---@param buffer clbuild.Buffer
---@param options table
---@return integer last the axis whose spectrum is halved
---@return integer[] others
local function split_axes(buffer, options)
  local axes = axes_of(buffer, options.axes)
  check.that(axes[1], "axes", "at least one", options.axes or buffer)
  return table.remove(axes), axes
end

---@param buffer clbuild.Buffer
---@param given table?
---@return clbuild.Buffer
local function real(buffer, given)
  local options = check.options(given, KEYS)
  operands.check(buffer, "buffer", REALS, "float or double")
  local last, others = split_axes(buffer, options)
  local half = shapes.replace(buffer.shape, last, { buffer.shape[last] // 2 + 1 })
  local target = operands.target(buffer.context, options.out, COMPLEX[buffer.type], half)
  local full <close> = to_complex(buffer)
  along("t[at + i2 * inner]", transform(full, full, { last }, false), target, last)
  return operands.deliver(transform(target, target, others, false), options.out)
end

-- The upper half of the spectrum mirrors the lower, and what was not given is 0.
local MIRRORED = [[
min(i2, length - i2) >= size ? (TYPE)0
  : t[at + min(i2, length - i2) * inner] * (TYPE)(1, i2 > length - i2 ? -1 : 1)]]

---@param buffer clbuild.Buffer
---@param given table?
---@return clbuild.Buffer
local function real_inverse(buffer, given)
  local options = check.options(given, INVERSE_KEYS)
  operands.check(buffer, "buffer", { float2 = true, double2 = true }, "float2 or double2")
  local last, others = split_axes(buffer, options)
  local ctx, element = buffer.context, buffer.type --[[@as string]]
  local length = options.length
    or options.out and check.object(options.out, "buffer", "out").shape[last]
    or math.max(2 * (buffer.shape[last] - 1), 1)
  local shape = shapes.replace(buffer.shape, last, { check.integer(length, 1, "length") })
  local target = operands.target(ctx, options.out, element:sub(1, -2), shape)
  local half <close> = buffer:clone()
  local full <close> = operands.target(ctx, nil, element, shape)
  along(MIRRORED:gsub("TYPE", element), transform(half, half, others, true), full, last)
  algorithm.map("z.x", { z = transform(full, full, { last }, true) }, { out = target })
  return operands.deliver(target, options.out)
end

---@class clbuild.FftOptions
---@field axes (integer | integer[])? by default all
---@field out clbuild.Buffer?
---@field length integer? for `real_inverse`: the result's size along the last of the axes

---@class clbuild.fft
local fft = {}

---The discrete Fourier transform, unscaled.
---@type fun(buffer: clbuild.Buffer, options: clbuild.FftOptions?): clbuild.Buffer
fft.forward = objects.entry(complex_transform(false))

---The inverse transform, divided by the number of points.
---@type fun(buffer: clbuild.Buffer, options: clbuild.FftOptions?): clbuild.Buffer
fft.inverse = objects.entry(complex_transform(true))

---The transform of real numbers, with n // 2 + 1 frequencies along the last of the axes.
---@type fun(buffer: clbuild.Buffer, options: clbuild.FftOptions?): clbuild.Buffer
fft.real = objects.entry(real)

---The real numbers that have such a transform. Give an odd size as `length`.
---@type fun(buffer: clbuild.Buffer, options: clbuild.FftOptions?): clbuild.Buffer
fft.real_inverse = objects.entry(real_inverse)

return fft
