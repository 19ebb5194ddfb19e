-- The order in which a search takes its configurations.

local list = require "clbuild.support.list"
local space = require "clbuild.tune.space"

---Gives up to `most` configurations that it has not given before, and none once they run out.
---@alias clbuild.Picker fun(tried: clbuild.Try[], most: integer): clbuild.Config[]

---@type table<string, fun(configs: clbuild.Config[], axes: table<string, any[]>): clbuild.Picker>
local strategies = {}

function strategies.all(configs)
  return function(tried, most)
    return table.move(configs, #tried + 1, #tried + most, 1, {})
  end
end

-- A first look at the whole space, so that the climb starts somewhere good.
local SAMPLED_SHARE, LEAST_SAMPLED = 0.04, 4

---@param config clbuild.Config
---@param axes table<string, any[]>
---@return clbuild.Config[] neighbours that differ in one value, those next to it in the list first
local function neighbours(config, axes)
  local found = {}
  for _, name in ipairs(list.keys(axes)) do
    local values, own = axes[name], 1
    for position, value in ipairs(values) do
      own = value == config[name] and position or own
    end
    for position, value in ipairs(values) do
      found[#found + 1] = {
        order = math.abs(position - own) + #found / 1e6,
        config = list.merge(config, { [name] = value }),
      }
    end
  end
  table.sort(found, function(a, b)
    return a.order < b.order
  end)
  return list.pluck(found, "config")
end

function strategies.guided(configs, axes)
  local untried, exhausted, sampled = {}, {}, 0
  for _, config in ipairs(configs) do
    local key = space.spell(config)
    untried[key] = list.extend(untried[key] or {}, { config })
  end
  local function take(config, batch)
    batch[#batch + 1] = table.remove(untried[space.spell(config)] or {})
  end
  return function(tried, most)
    local batch = {}
    while not batch[1] and #tried >= math.max(SAMPLED_SHARE * #configs, LEAST_SAMPLED) do
      local best
      for _, try in ipairs(tried) do
        local is_better = try.seconds
          and not exhausted[try]
          and (not best or try.seconds < best.seconds)
        best = is_better and try or best
      end
      if not best then
        break
      end
      for _, config in ipairs(neighbours(best.config, axes)) do
        if #batch < most then
          take(config, batch)
        end
      end
      exhausted[best] = #batch < most
    end
    local is_climbing = batch[1] ~= nil
    while not is_climbing and #batch < most and sampled < #configs do
      sampled = sampled + 1
      take(configs[sampled], batch)
    end
    return batch
  end
end

return strategies
