-- The second stage of a build: from a recipe to a handle, through the cache.

local compile = require "clbuild.build.compile"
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
    return built or compile(parent, recipe, target)
  end
  local scope <close> = new_scope()
  local inputs = list.map(recipe.inputs, function(input)
    local part = run.recipe(parent, input, target, instead)
    scope:own(part.program)
    return part
  end)
  return run.link(parent, recipe, inputs, target)
end

return run
