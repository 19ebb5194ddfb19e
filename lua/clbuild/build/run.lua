-- The second stage of a build: from a recipe to a handle, through the cache.

local compile = require "clbuild.build.compile"
local errors = require "clbuild.support.errors"
local link = require "clbuild.build.link"
local list = require "clbuild.support.list"
local new_scope = require "clbuild.support.scope"
local plan = require "clbuild.build.plan"

local run = {}

---Links inputs that have been built.
---@param parent clbuild.Context | clbuild.Program
---@param outline { kind: "library" | "executable", name: string, link_options: string[]? }
---@param inputs clbuild.Built[]
---@param target clbuild.Target
---@return clbuild.Built
function run.link(parent, outline, inputs, target)
  return link(parent, plan.link(outline, list.pluck(inputs, "recipe")), inputs, target)
end

---Builds a recipe from its units up.
---@param parent clbuild.Context | clbuild.Program
---@param recipe clbuild.Recipe
---@param target clbuild.Target
---@param instead (fun(recipe: clbuild.Recipe): clbuild.Built?)? builds some of its parts another way
---@return clbuild.Built
function run.recipe(parent, recipe, target, instead)
  local built = instead and instead(recipe)
  if built or not recipe.inputs then
    return built or compile.unit(parent, recipe, target)
  end
  local scope <close> = new_scope()
  local inputs = list.map(recipe.inputs, function(input)
    local part = run.recipe(parent, input, target, instead)
    scope:own(part.program)
    return part
  end)
  return run.link(parent, recipe, inputs, target)
end

---Prepares several units, in up to `jobs` workers. Each function then builds one, or raises its
---error, just as if there had been no others.
---@param parent clbuild.Context
---@param kind "object" | "executable"
---@param readers (fun(): clbuild.CheckedSpec)[]
---@param jobs integer
---@return (fun(): clbuild.Built)[]
function run.units(parent, kind, readers, jobs)
  local function start(read)
    local spec = read()
    return compile.start(parent, plan.unit(kind, spec), plan.target(parent.devices, spec))
  end
  local starts = list.map(jobs > 1 and readers or {}, function(read)
    return { start = errors.attempt(errors.ANY, start, read) }
  end)
  compile.ahead(list.pluck(starts, "start"), jobs)
  return list.map(readers, function(read, i)
    return function()
      return compile.finish(starts[i] and starts[i].start or start(read))
    end
  end)
end

return run
