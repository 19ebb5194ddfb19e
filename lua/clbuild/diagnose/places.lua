-- Where a symbol stands in a unit's text. A scan proposes places, and the compiler says which
-- branches it takes, so that none is in dead code.

local declarations = require "clbuild.source.declarations"
local diagnostics = require "clbuild.diagnose.diagnostics"
local scan = require "clbuild.source.scan"

local places = {}

---@alias clbuild.Roles table<clbuild.Role, clbuild.Diagnostic>
---@alias clbuild.Locator fun(leaf: clbuild.Leaf, names: table<string, any>): table<string, clbuild.Roles>

---Where each name first has each role, in any branch unless `is_taken` is given.
---@param unit clbuild.Unit?
---@param names table<string, any> a C++ name is sought by its last part
---@param is_taken (fun(file: integer, branch: integer): boolean)?
---@return table<string, clbuild.Roles>
function places.find(unit, names, is_taken)
  local found, words, parents = {}, {}, nil
  for name in pairs(names) do
    words[name:match "[%w_]*$"] = name
  end
  for index, file in ipairs(unit and next(words) and unit.files or {}) do
    ---@cast unit -nil
    local code = scan.statements(file.text, is_taken and function(branch)
      return is_taken(index, branch)
    end)
    for word, roles in pairs(declarations.find(code, words)) do
      parents = parents or diagnostics.parents(unit)
      local known = found[words[word]] or {}
      for role, position in pairs(roles) do
        known[role] = known[role]
          or diagnostics.at(unit, parents, index, diagnostics.lines(file):locate(position))
      end
      found[words[word]] = known
    end
  end
  return found
end

---@alias clbuild.BranchTest fun(file: integer, branch: integer): boolean

---@param branches_of fun(unit: clbuild.Unit): clbuild.BranchTest?
---@return clbuild.Locator locate which asks about a unit once, and only if it has one of the names
function places.locator(branches_of)
  local answers = {}
  return function(leaf, names)
    local unit = leaf.recipe.unit
    local anywhere = places.find(unit, names)
    if unit and next(anywhere) and answers[unit] == nil then
      answers[unit] = branches_of(unit) or false
    end
    return unit and answers[unit] and places.find(unit, names, answers[unit]) or anywhere
  end
end

return places
