-- program:save and ctx:load. docs/formats.md describes the file.

local core = require "clbuild.core"
local driver = require "clbuild.build.driver"
local errors = require "clbuild.errors"
local kernels = require "clbuild.build.kernel"
local link = require "clbuild.build.link"
local list = require "clbuild.list"
local recipes = require "clbuild.build.recipe"
local records = require "clbuild.build.record"
local schema = require "clbuild.build.saved_schema"
local signature = require "clbuild.build.signature"
local store = require "clbuild.store"
local version = require "clbuild.version"

local saved = {}

---@type clbuild.Format
local FORMAT = { tag = "PROG", version = 1, what = "a saved program" }

---@param program clbuild.Program
---@return table<string, clbuild.Layout> layouts of all typedefs, which need the sources to be learnt
local function learn_layouts(program)
  local record, layouts = core.program_record(program), {}
  for _, name in ipairs(record.kernels) do
    local kernel <close> = kernels.new(program, name)
    for position = 1, #record.parameters[name] do
      kernel:type_of(position)
    end
  end
  for key, layout in pairs(record.layouts) do
    layouts[key] = not key:find "\0" and layout or nil
  end
  return layouts
end

---@param program clbuild.Program
---@param file string
---@param with_sources boolean
function saved.save(program, file, with_sources)
  local record = core.program_record(program)
  local binaries = driver.binaries(program)
  if not binaries and not (with_sources and recipes.units(record.recipe)) then
    errors.raise(
      "device",
      "the driver gives no binary for %s, so it can be saved only with its sources",
      record.recipe.name
    )
  end
  local function without_paths(each)
    return { name = each.name, text = each.text, targets = each.targets, forwards = each.forwards }
  end
  store.write(file, FORMAT, {
    clbuild = version,
    recipe = recipes.map(record.recipe, function(leaf)
      local unit = with_sources
        and leaf.unit
        and list.merge(leaf.unit, { files = list.map(leaf.unit.files, without_paths) })
      return {
        kind = leaf.kind,
        name = leaf.name,
        unit = unit or nil,
        symbols = recipes.symbols(leaf),
      }
    end),
    binaries = list.map(binaries or {}, function(bytes, i)
      return { device = driver.identity(record.devices[i]), bytes = bytes }
    end),
    kernels = record.kernels,
    parameters = signature.read_all(program),
    layouts = not (with_sources and recipes.units(record.recipe)) and learn_layouts(program) or {},
    splittable = kernels.is_splittable(record),
    -- Both quote the source.
    log = with_sources and record.log or "",
    diagnostics = with_sources and record.diagnostics or {},
  })
end

---@param parent clbuild.Context | clbuild.Program
---@param content table
---@param target clbuild.Target
---@param binaries string[]
---@return clbuild.Program?
local function from_binaries(parent, content, target, binaries)
  local program, record = records.new(parent, content.recipe, target)
  for _, field in ipairs { "kernels", "parameters", "layouts", "splittable", "log", "diagnostics" } do
    record[field] = content[field]
  end
  record.binaries, record.key = binaries, records.key(target, "saved", binaries)
  return driver.load(program) and program or nil
end

---@param parent clbuild.Context | clbuild.Program
---@param file string
---@param target clbuild.Target
---@return clbuild.Program
function saved.load(parent, file, target)
  local content = store.read(file, FORMAT)
  if not schema.accepts(content) then
    errors.raise("io", "cannot load %s: its contents are not those of a saved program", file)
  end
  content.recipe.saved_as = file

  local devices, binaries = {}, {}
  for _, device in ipairs(target.devices) do
    local identity = driver.identity(device)
    local match = list.find(content.binaries, function(binary)
      return binary.device == identity
    end)
    devices[#devices + 1], binaries[#binaries + 1] = match and device, match and match.bytes
  end
  local can_rebuild = recipes.units(content.recipe) ~= nil
  local program = (#devices == #target.devices or devices[1] and not can_rebuild)
    and from_binaries(parent, content, { devices = devices, cache = target.cache }, binaries)
  if not program and not can_rebuild then
    errors.raise(
      "device",
      "cannot load %s: it has no sources, and no binary that %s takes\n  saved for: %s\n  this is:   %s",
      file,
      target.devices[1].name,
      table.concat(list.pluck(content.binaries, "device"), "\n             "),
      driver.identity(target.devices[1])
    )
  end
  return program or link.build(parent, content.recipe, target)
end

return saved
