-- Building a program again with a kernel added that answers questions about its types.

local cache = require "clbuild.build.cache"
local compiler = require "clbuild.driver.compiler"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
local product = require "clbuild.build.product"
local recipes = require "clbuild.source.recipe"
local run = require "clbuild.build.run"

---@param leaf clbuild.Recipe
---@param addition string
---@return clbuild.Recipe
local function with_addition(leaf, addition)
  local unit = list.merge(leaf.unit, { files = list.copy(leaf.unit.files) })
  unit.files[1] = list.merge(unit.files[1], { text = unit.files[1].text .. addition })
  unit.options = list.filter(unit.options, function(option)
    return not option:find "^%-Werror"
  end)
  table.insert(unit.options, "-w")
  return { kind = leaf.kind, name = leaf.name, unit = unit }
end

---@param built clbuild.Built
---@param parent clbuild.Program any that is alive in its context
---@return clbuild.Probe
return function(built, parent)
  return function(leaf, addition, bytes)
    local key = built.cache ~= false
      and built.key
      and product.key(built, built.key, leaf.unit.files[1].text, addition)
    local answers = key and cache.get(key)
    if answers then
      return answers
    end
    local recipe = recipes.map(built.recipe, function(each)
      return each == leaf and with_addition(leaf, addition) or each
    end)
    local target = { devices = built.devices, cache = false }
    local probe, refusal = errors.attempt(errors.OF_CODE, run.recipe, parent, recipe, target)
    if not probe then
      return nil, refusal
    end
    local program <close> = probe.program
    answers = compiler.run_once(program, "clbuild_probe", built.devices[1], bytes)
    if key then
      cache.put(key, answers)
    end
    return answers
  end
end
