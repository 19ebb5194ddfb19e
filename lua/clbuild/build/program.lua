-- The public face of programs: the context's methods that make them, and their own members.

local check = require "clbuild.check"
local compile = require "clbuild.build.compile"
local core = require "clbuild.core"
local driver = require "clbuild.build.driver"
local errors = require "clbuild.errors"
local kernels = require "clbuild.build.kernel"
local link = require "clbuild.build.link"
local list = require "clbuild.list"
local recipes = require "clbuild.build.recipe"
local saved = require "clbuild.build.saved"
local source = require "clbuild.build.source"
local specs = require "clbuild.build.spec"
local units = require "clbuild.build.unit"

local Context, methods, fields = {}, {}, {}

local CL_INVALID_DEVICE, CL_INVALID_CONTEXT, CL_INVALID_OPERATION = -33, -34, -59

---@param available clbuild.Device[]
---@param settings clbuild.Settings
---@return clbuild.Target
local function target_of(available, settings)
  local is_available = list.set(available)
  for _, device in ipairs(settings.devices or {}) do
    if not is_available[device] then
      error(
        errors.from_code(
          CL_INVALID_DEVICE,
          nil,
          ("devices: %s is not one of the context's devices"):format(device.name)
        )
      )
    end
  end
  -- In the context's order, which is how drivers list binaries.
  local is_wanted = list.set(settings.devices or available)
  local devices = list.map(available, function(device)
    return is_wanted[device] and device or nil
  end)
  return { devices = devices, cache = settings.cache }
end

---@param kind "object" | "executable"
---@param spec clbuild.CheckedSpec
---@return clbuild.Recipe
local function recipe_of(kind, spec)
  return { kind = kind, name = spec.name, unit = units.resolve(spec), spec = spec }
end

function Context.program(ctx, given)
  local available, spec = check.object(ctx, "context").devices, specs.read(given)
  return core.new_program(ctx, {
    kind = "source",
    spec = spec,
    available = available,
    cached = false,
    devices = target_of(available, spec).devices,
    log = "",
    diagnostics = {},
    kernels = {},
  })
end

for name, kind in pairs { compile = "object", build = "executable" } do
  Context[name] = function(ctx, given)
    local available, spec = check.object(ctx, "context").devices, specs.read(given)
    return compile(ctx, recipe_of(kind, spec), target_of(available, spec))
  end

  methods[name] = function(program, options)
    local record = core.program_record(program)
    if record.kind ~= "source" then
      local advice = record.kind ~= "executable"
          and "; ctx:link{ program } makes an executable of it"
        or ""
      errors.raise(
        "state",
        "cannot %s %s: it is already %s %s%s",
        name,
        record.recipe.name,
        record.kind == "library" and "a" or "an",
        record.kind,
        advice
      )
    end
    local spec = specs.over(record.spec, specs.settings(options))
    return compile(program, recipe_of(kind, spec), target_of(record.available, spec))
  end
end

---@param ctx clbuild.Context
---@param input clbuild.Program
---@param position integer
---@param devices clbuild.Device[]
local function check_link_input(ctx, input, position, devices)
  local what = "link input " .. position
  local record = core.program_record(check.object(input, "program", what))
  local function refuse(code, text)
    local name = (record.spec or record.recipe).name
    error(
      errors.new(
        code == CL_INVALID_CONTEXT and "argument" or "link",
        ("%s, %s, %s"):format(what, name, text),
        {
          code = code,
          call = "clLinkProgram",
          log = "",
          diagnostics = {},
          symbols = {},
          devices = {},
        }
      )
    )
  end
  local built = list.set(record.devices)
  local lacking = list.find(devices, function(device)
    return not built[device]
  end)
  if input.context ~= ctx then
    refuse(CL_INVALID_CONTEXT, "belongs to another context")
  elseif record.kind == "source" then
    refuse(
      CL_INVALID_OPERATION,
      "is a source program that was never compiled; give program:compile(), or its spec"
    )
  elseif record.kind == "executable" then
    refuse(
      CL_INVALID_OPERATION,
      "is an executable, which cannot be linked again; make it with compile or library, not build or link"
    )
  elseif lacking then
    refuse(
      CL_INVALID_OPERATION,
      ("was compiled for %s, not for %s"):format(
        list.spoken(list.pluck(record.devices, "name")),
        lacking.name
      )
    )
  end
end

for name, kind in pairs { library = "library", link = "executable" } do
  Context[name] = function(ctx, given)
    check.object(ctx, "context")
    local inputs, settings = specs.link(given)
    local compiled = list.find(inputs, function(input)
      return core.class_of(input) == "program"
        and core.program_record(input)
        and input.context == ctx
    end)
    settings.devices = settings.devices or compiled and compiled.devices
    local target = target_of(ctx.devices, settings)

    local temporaries <close> = link.temporaries()
    for position, input in ipairs(inputs) do
      if not core.class_of(input) then
        local spec = specs.read(input)
        if #inputs > 1 and spec.name == ("<%s>"):format(errors.caller() or "source") then
          spec.name = spec.name:gsub(">$", (" input %d>"):format(position))
        end
        spec = specs.over(settings, spec)
        inputs[position] = compile(ctx, recipe_of("object", spec), target_of(ctx.devices, spec))
        temporaries[#temporaries + 1] = inputs[position]
      end
      check_link_input(ctx, inputs[position], position, target.devices)
    end
    local recipe = {
      kind = kind,
      name = settings.name or inputs[1].name,
      link_options = settings.link_options or {},
    }
    return link.programs(ctx, recipe, inputs, target)
  end
end

function Context.load(ctx, file, options)
  local available = check.object(ctx, "context").devices
  local settings = specs.settings(check.options(options, { devices = true, cache = true }))
  return saved.load(ctx, check.text(file, "path"), target_of(available, settings))
end

---@param program clbuild.Program
---@param action string
---@return clbuild.Record
local function compiled_record(program, action)
  local record = core.program_record(program)
  if record.kind == "source" then
    errors.raise(
      "state",
      "cannot %s %s: it is source; compile or build it first",
      action,
      record.spec.name
    )
  end
  return record
end

function methods.save(program, file, options)
  compiled_record(program, "save")
  local sources = check.flag(check.options(options, { sources = true }).sources, "sources")
  saved.save(program, check.text(file, "path"), sources ~= false)
  return program
end

function methods.binary(program, device)
  local record = compiled_record(program, "give the binary of")
  device = device == nil and record.devices[1] or check.object(device, "device", "device")
  for i, built in ipairs(record.devices) do
    if built == device then
      return (driver.binaries(program) or errors.raise(
        "device",
        "%s gives no binaries",
        device.name
      ))[i]
    end
  end
  error(
    errors.from_code(
      CL_INVALID_DEVICE,
      nil,
      ("%s was not built for %s"):format(record.recipe.name, device.name)
    )
  )
end

methods.kernel = kernels.new

---@param spec clbuild.CheckedSpec
---@return clbuild.CheckedSpec
local function reread(spec)
  return list.merge(spec, { text = spec.file and source.from_file(spec.file) })
end

---@param parent clbuild.Program
---@param recipe clbuild.Recipe
---@param target clbuild.Target
---@return clbuild.Program
local function reload(parent, recipe, target)
  if recipe.saved_as then
    return saved.load(parent, recipe.saved_as, target)
  elseif recipe.spec then
    return compile(parent, recipe_of(recipe.kind --[[@as "object"]], reread(recipe.spec)), target)
  end
  local inputs <close> = link.temporaries()
  for i, input in ipairs(recipe.inputs) do
    inputs[i] = reload(parent, input, target)
  end
  return link.programs(parent, list.merge(recipe), inputs, target)
end

function methods.reload(program)
  local record = core.program_record(program)
  if record.kind == "source" then
    return core.new_program(program, list.merge(record, { spec = reread(record.spec) }))
  end
  return reload(program, record.recipe, record)
end

for _, name in ipairs { "kind", "log", "diagnostics", "kernels", "cached", "devices" } do
  fields[name] = function(program)
    return list.deep_copy(core.program_record(program)[name])
  end
end

function fields.name(program)
  local record = core.program_record(program)
  return (record.spec or record.recipe).name
end

function fields.fingerprint(program)
  local record = core.program_record(program)
  return recipes.fingerprint(record.recipe or recipe_of("object", record.spec))
    or core.digest(table.concat(record.binaries))
end

function fields.files(program)
  local record, paths = core.program_record(program), {}
  for _, leaf in ipairs(recipes.leaves(record.recipe or recipe_of("object", record.spec))) do
    list.extend(paths, list.pluck(leaf.recipe.unit and leaf.recipe.unit.files or {}, "path"))
  end
  return list.unique(paths)
end

return { context_methods = Context, methods = methods, fields = fields }
