-- A program again, from its files as they are now.

local finish = require "clbuild.build.finish"
local plan = require "clbuild.build.plan"
local run = require "clbuild.build.run"
local saved = require "clbuild.build.saved"

---@param parent clbuild.Program any live one of the context
---@param record clbuild.Record
---@return clbuild.Program
return function(parent, record)
  local target = { devices = record.devices, cache = record.cache, isolate = record.isolate }
  if record.kind == "source" then
    return finish.source(parent, plan.reread(record.spec), record.available, target)
  end
  return finish.program(run.recipe(parent, record.recipe, target, function(recipe)
    return recipe.saved_as and saved.load(parent, recipe.saved_as, target)
      or recipe.spec
        and run.recipe(
          parent,
          plan.unit(recipe.kind --[[@as "object"]], plan.reread(recipe.spec)),
          target
        )
  end))
end
