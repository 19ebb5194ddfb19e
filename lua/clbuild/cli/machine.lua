-- clbuild devices, cache and repl.

local cl = require "clbuild"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
local literal = require "clbuild.support.literal"
local output = require "clbuild.cli.output"

local commands = {}

local FEATURES = { "fp64", "fp16", "images", "svm", "spirv" }

---@param device clbuild.Device
---@return any[]
local function device_row(device)
  local features = list.map(FEATURES, function(name)
    return device:supports(name) and name or nil
  end)
  return {
    device.name,
    device.type,
    device.platform.name,
    device.version:match "%d+%.%d+" or "?",
    device.max_compute_units,
    literal.bytes(device.global_mem_size),
    table.concat(features, " "),
  }
end

---@param line clbuild.CommandLine
---@return integer status
function commands.devices(line)
  local devices = cl.devices(line.device)
  if line.json then
    local is_chosen = list.set(devices)
    output.json(list.map(cl.platforms(), function(platform)
      local info = errors.attempt(errors.ANY, platform.info, platform)
        or { name = platform.name, problem = platform.problem, devices = {} }
      local chosen = list.map(info.devices, function(device)
        return is_chosen[device] and list.merge(device:info(), { platform = platform.name }) or nil
      end)
      return list.merge(info, { devices = chosen })
    end))
    return 0
  elseif not devices[1] then
    cl.context(line.device or "") -- raises, saying what there is and what to install
  end
  local heading = { "DEVICE", "TYPE", "PLATFORM", "OPENCL", "UNITS", "MEMORY", "FEATURES" }
  output.table { heading, table.unpack(list.map(devices, device_row)) }
  for _, platform in ipairs(cl.platforms()) do
    if platform.problem then
      print(("\n%s has no device: %s"):format(platform.name, platform.problem))
    end
  end
  return 0
end

---@param line clbuild.CommandLine
---@return integer status
function commands.cache(line)
  local action = line[1] or "stats"
  if action ~= "stats" and action ~= "clear" then
    error(errors.unknown("action", action, { stats = true, clear = true }))
  end
  local removed, stats = action == "clear" and cl.cache.clear() or nil, cl.cache.stats()
  if line.json then
    output.json {
      dir = stats.dir,
      entries = stats.entries,
      bytes = stats.bytes,
      limit = stats.limit,
      removed = removed,
    }
  elseif removed then
    print(("removed %d entries"):format(removed))
  else
    output.table {
      { "folder", stats.dir or "none: set CLBUILD_CACHE_DIR" },
      { "entries", stats.entries },
      { "size", ("%s of %s"):format(literal.bytes(stats.bytes), literal.bytes(stats.limit)) },
    }
  end
  return 0
end

local PROMPT_SETUP = [[
package.path, package.cpath = %q, %q
require "clbuild.cli.prompt"(_G, %q, %q)
]]

---@param word string
---@return string
local function shell_quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

---Starts the interpreter that is running this command, since only it has the stock prompt.
---@param line clbuild.CommandLine
---@return integer status
function commands.repl(line)
  local setup = PROMPT_SETUP:format(package.path, package.cpath, line.device, not line.unchecked)
  local _, how, status = os.execute(
    ('CLBUILD_ISOLATE="${CLBUILD_ISOLATE:-1}" exec %s -e %s -i'):format(
      shell_quote(line.interpreter),
      shell_quote(setup)
    )
  )
  return how == "signal" and 128 + status or status --[[@as integer]]
end

return commands
