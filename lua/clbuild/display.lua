-- How objects print, and cl.help.

local core = require "clbuild.core"
local list = require "clbuild.list"

local display = {}

local VALUES_SHOWN = 8

---@param bytes integer
---@return string
function display.bytes(bytes)
  for _, unit in ipairs { { 30, "GiB" }, { 20, "MiB" }, { 10, "KiB" } } do
    if bytes >= 1 << unit[1] then
      local tenths = math.floor(bytes / (1 << unit[1]) * 10 + 0.5)
      return ("%d%s %s"):format(tenths // 10, tenths % 10 > 0 and "." .. tenths % 10 or "", unit[2])
    end
  end
  return bytes .. " B"
end

---@param items any[]
---@param total integer
---@param show fun(item: any): string
---@return string
local function first_few(items, total, show)
  local shown = list.map(table.move(items, 1, VALUES_SHOWN, 1, {}), show)
  shown[#shown + 1] = total > #shown and "..." or nil
  return table.concat(shown, ", ")
end

---@param value any an element
---@return string
local function show_element(value)
  if math.type(value) == "float" then
    local text = ("%.7g"):format(value):gsub(",", ".")
    return text:find "^[%d-]+$" and text .. ".0" or text
  elseif type(value) ~= "table" then
    return tostring(value)
  end
  local fields = list.map(list.keys(value), function(name)
    return name .. " = " .. show_element(value[name])
  end)
  return "{"
    .. (fields[1] and table.concat(fields, ", ") or first_few(value, #value, show_element))
    .. "}"
end

---@param element clbuild.Type
---@return string
local function type_name(element)
  return type(element) == "string" and element or element.name
end

---Printing never waits behind a user event.
---@param array clbuild.Buffer | clbuild.Host
---@return string
local function show_array(array)
  local text = ("%s[%d]"):format(type_name(array.type), #array)
  if not core.is_ready(array) then
    return text .. " (busy)"
  end
  return ("%s {%s}"):format(
    text,
    first_few(array:read(1, math.min(#array, VALUES_SHOWN)), #array, show_element)
  )
end

---@type table<string, fun(object: any): string> what follows the class's name
local SUMMARIES = { buffer = show_array, host = show_array }

function SUMMARIES.platform(platform)
  return ("%s (%s)"):format(platform.name, platform.version:match "^OpenCL %S+" or platform.version)
end

function SUMMARIES.device(device)
  return ("%s (%s, %d compute units, %s of memory, %s local, groups of up to %d)"):format(
    device.name,
    device.type,
    device.max_compute_units,
    display.bytes(device.global_mem_size),
    display.bytes(device.local_mem_size),
    device.max_work_group_size
  )
end

function SUMMARIES.context(ctx)
  return "on " .. list.spoken(list.pluck(ctx.devices, "name"))
end

function SUMMARIES.queue(queue)
  return ("on %s (%s%s)"):format(
    queue.device.name,
    queue.out_of_order and "out of order" or "in order",
    queue.profiling and ", profiling" or ""
  )
end

function SUMMARIES.event(event)
  return ("%s: %s"):format(event.name, event.status)
end

function SUMMARIES.image(image)
  local sizes = table.concat({ image.width, image.height, image.depth }, " x ")
  return ("%s%s %s %s"):format(
    sizes,
    image.layers and (", %d layers,"):format(image.layers) or "",
    image.order,
    image.type
  )
end

function SUMMARIES.sampler(sampler)
  return ("%s, %s%s"):format(
    sampler.filter,
    sampler.addressing,
    sampler.normalized and ", normalized" or ""
  )
end

function SUMMARIES.program(program)
  local kernels = program.kernels
  return ("%s: %s%s"):format(
    program.name,
    program.kind,
    kernels[1] and " with kernels " .. first_few(kernels, #kernels, tostring) or ""
  )
end

function SUMMARIES.kernel(kernel)
  return kernel.signature
end

function SUMMARIES.struct(struct)
  local fields = list.map(struct.fields, function(field)
    return ("%s %s%s;"):format(
      type_name(field.type),
      field.name,
      field.length and ("[%d]"):format(field.length) or ""
    )
  end)
  return ("%s { %s } (%d bytes)"):format(struct.name, table.concat(fields, " "), struct.size)
end

function SUMMARIES.value(value)
  return ("%s %s"):format(type_name(value.type), show_element(value.value))
end

function SUMMARIES.localmem(memory)
  return ("%s[%d]"):format(type_name(memory.type), memory.count)
end

function SUMMARIES.null()
  return "pointer"
end

---@param object userdata
---@return string
function display.object(object)
  local class, is_alive = core.class_of(object)
  return ("%s %s"):format(class, is_alive and SUMMARIES[class](object) or "(released)")
end

---@param label string
---@param names string[]
---@return string?
local function wrapped(label, names)
  local lines = { ("  %-10s"):format(label) }
  for _, name in ipairs(names) do
    if #lines[#lines] + #name >= 80 then
      lines[#lines + 1] = (" "):rep(12)
    end
    lines[#lines] = lines[#lines] .. " " .. name
  end
  return names[1] and table.concat(lines, "\n")
end

---@param subject any an object, or a module's table
---@return string
function display.help(subject)
  local class = core.classes[core.class_of(subject) or ""]
  local methods, fields = {}, {}
  if class then
    methods, fields = list.keys(class.methods), list.keys(class.fields)
  elseif type(subject) == "table" then
    for _, name in ipairs(list.keys(subject)) do
      table.insert(type(rawget(subject, name)) == "function" and methods or fields, name)
    end
  end
  local lines = { class and tostring(subject) or core.describe(subject) }
  lines[#lines + 1] = wrapped(class and "methods:" or "functions:", methods)
  lines[#lines + 1] = wrapped("fields:", fields)
  return table.concat(lines, "\n")
end

return display
