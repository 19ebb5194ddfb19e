-- The configurations that a search space stands for.

local check = require "clbuild.support.check"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"

local space = {}

local MOST_CONFIGURATIONS = 100000

---@alias clbuild.Config table<string, number | string | boolean | integer[]>

---@param name string
---@param given any
---@return any[]
local function read_values(name, given)
  local what = "space." .. name
  local values = check.list(given, what)
  check.that(values[1] ~= nil, what, "at least one value", given)
  for i, value in ipairs(values) do
    local kind = type(value)
    if name == "group" and kind == "table" then
      values[i] = list.map(check.list(value, what), function(size)
        return check.integer(size, 1, what)
      end)
    else
      local is_plain = kind == "number" or kind == "string" or kind == "boolean"
      check.that(is_plain, what, "numbers, strings or booleans", value)
    end
  end
  return values
end

---@param given any
---@return table<string, any[]>
function space.read(given)
  local axes, size = check.table(given, "space"), 1
  for name, values in next, axes do
    axes[name] = read_values(check.identifier(name, "a key of space"), values)
    size = size * #axes[name]
    if size > MOST_CONFIGURATIONS then
      errors.raise("limit", "the space has more than %d configurations", MOST_CONFIGURATIONS)
    end
  end
  return axes
end

---The first value of each comes first. The rest are shuffled, the same way every time, so that a
---search that runs out of time has sampled the whole space.
---@param axes table<string, any[]>
---@param seed integer of the shuffle
---@return clbuild.Config[]
function space.configurations(axes, seed)
  local configs = { {} }
  for _, name in ipairs(list.keys(axes)) do
    local longer = {}
    for _, config in ipairs(configs) do
      for _, value in ipairs(axes[name]) do
        longer[#longer + 1] = list.merge(config, { [name] = value })
      end
    end
    configs = longer
  end
  local state = seed
  for i = #configs, 3, -1 do
    state = state * 6364136223846793005 + 1442695040888963407
    local j = 2 + (state >> 33) % (i - 1)
    configs[i], configs[j] = configs[j], configs[i]
  end
  return configs
end

---@param config clbuild.Config
---@return string text such as "TILE=8 group=16x16"
function space.spell(config)
  local parts = list.map(list.keys(config), function(name)
    local value = config[name]
    return ("%s=%s"):format(name, type(value) == "table" and table.concat(value, "x") or value)
  end)
  return table.concat(parts, " ")
end

return space
