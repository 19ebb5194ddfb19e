-- What keeps a set of objects from linking, worked out from their own symbol tables.

local bitcode = require "clbuild.binary.bitcode"
local list = require "clbuild.support.list"
local places = require "clbuild.diagnose.places"
local recipes = require "clbuild.source.recipe"
local units = require "clbuild.source.unit"

local symbols = {}

---@class clbuild.Problem
---@field name string as the source spells it
---@field problem "undefined" | "duplicate" | "mismatch"
---@field leaves clbuild.Leaf[] those that need or define it; for a mismatch the definition first
---@field is_variable boolean?
---@field is_certain boolean? false if the driver might still supply it

---@param name string
---@return string name without the mangling of an overloaded or C++ function: "scale", "ns::Box::size"
local function demangle(name)
  local is_nested, parts = name:find "^_ZN" ~= nil, {}
  -- After the "N" may come the method's qualifiers, and its address space.
  local at = name:match "^_ZN?U%dAS%d[KVRO]*()" or name:match "^_ZN?[KVROL]*()"
  while at and (is_nested or not parts[1]) do
    local length, start = name:match("^(%d%d?%d?)()", at)
    local special = name:match("^([CD])%d", at)
    parts[#parts + 1] = length and name:sub(start, start + length - 1)
      or special and parts[1] and (special == "D" and "~" or "") .. parts[#parts]
      or nil
    at = length and start + length
  end
  return parts[1] and table.concat(parts, "::") or name
end

symbols.demangle = demangle

-- The built-in functions that have no overloads, and so on some drivers no mangled name.
-- stylua: ignore
local PLAIN_BUILTINS = list.set {
  "printf", "barrier", "work_group_barrier", "mem_fence", "read_mem_fence", "write_mem_fence",
  "get_work_dim", "get_global_size", "get_global_id", "get_global_offset", "get_global_linear_id",
  "get_local_size", "get_local_id", "get_local_linear_id", "get_enqueued_local_size",
  "get_num_groups", "get_group_id",
}

---@param name string
---@return boolean
local function is_reserved(name)
  return PLAIN_BUILTINS[name]
    or name:find "^_[_A-Z]" ~= nil
    or name:find "^_cl_" ~= nil
    or not name:find "^[%a_][%w_]*$"
end

---@class clbuild.SymbolUses
---@field defined clbuild.Leaf[]
---@field weak clbuild.Leaf[]
---@field undefined clbuild.Leaf[]
---@field signatures table<clbuild.Leaf, string>

---@param leaves clbuild.Leaf[]
---@return table<string, clbuild.SymbolUses>
---@return boolean is_complete every leaf's symbols could be read
local function gather(leaves)
  local by_name, is_complete = {}, true
  for _, leaf in ipairs(leaves) do
    local table_of_leaf = recipes.symbols(leaf.recipe)
    is_complete = is_complete and table_of_leaf ~= nil
    for _, symbol in ipairs(table_of_leaf or {}) do
      local uses = by_name[symbol.name]
        or { defined = {}, weak = {}, undefined = {}, signatures = {} }
      table.insert(uses[symbol.binding], leaf)
      uses.signatures[leaf], by_name[symbol.name] = symbol.signature, uses
    end
  end
  return by_name, is_complete
end

---@param a string? a function's signature, or nil for a variable
---@param b string?
---@return boolean
local function disagree(a, b)
  if not a or not b then
    return a ~= b
  end
  return a ~= b
    and a ~= ""
    and b ~= ""
    and not bitcode.is_variadic(a)
    and not bitcode.is_variadic(b)
end

---@param name string
---@param uses clbuild.SymbolUses
---@return clbuild.Problem?
local function judge(name, uses)
  local owner = uses.defined[1] or uses.weak[1]
  local is_variable = not uses.signatures[owner or uses.undefined[1]]
  if #uses.defined > 1 and not name:find "^__" then
    return {
      name = demangle(name),
      problem = "duplicate",
      leaves = uses.defined,
      is_variable = is_variable,
      is_certain = true,
    }
  elseif not owner then
    return {
      name = demangle(name),
      problem = "undefined",
      leaves = uses.undefined,
      is_variable = is_variable,
    }
  end
  local mistaken = list.map(uses.undefined, function(leaf)
    return disagree(uses.signatures[leaf], uses.signatures[owner]) and leaf or nil
  end)
  return mistaken[1]
    and {
      name = demangle(name),
      problem = "mismatch",
      leaves = list.extend({ owner }, mistaken),
      is_certain = true,
    }
end

---Built-in functions are undefined in an object too. The user's own are those with a plain name,
---or with a mangled one that the source declares.
---@param name string
---@param leaf clbuild.Leaf
---@param declared table<clbuild.Leaf, table> a memo
---@return boolean
local function is_users(name, leaf, declared)
  local plain, unit = demangle(name), leaf.recipe.unit
  if plain == name or not unit then
    return not is_reserved(name)
  elseif plain:find "::" then
    return true
  end
  if not declared[leaf] then
    local wanted = list.map(recipes.symbols(leaf.recipe) or {}, function(symbol)
      return symbol.binding == "undefined" and demangle(symbol.name) or nil
    end)
    local can_overload = units.mentions(unit, "overloadable") or units.is_cpp(unit)
    declared[leaf] = can_overload and places.find(unit, list.set(wanted)) or {}
  end
  return (declared[leaf][plain] or {}).declaration ~= nil
end

---@param recipe clbuild.Recipe
---@return clbuild.Problem[]
function symbols.problems(recipe)
  local by_name, is_complete = gather(recipes.leaves(recipe))
  local declared = {}
  local problems = list.map(list.keys(by_name), function(name)
    local problem = judge(name, by_name[name])
    if problem and problem.problem == "undefined" then
      local matters = recipe.kind ~= "library"
        and is_complete
        and is_users(name, problem.leaves[1], declared)
      -- No driver supplies a variable, though most link without it.
      problem.is_certain = problem.is_variable
      return matters and problem or nil
    end
    return problem
  end)
  -- driver/compiler.lua may add a function, which the user should hear of only as a last resort.
  local own = list.filter(problems, function(problem)
    return problem and not problem.name:find "^clbuild_version_"
  end)
  return own[1] and own or problems
end

---For objects that cannot be read: what the log names, in the units whose text has the name.
---@param recipe clbuild.Recipe
---@param named table<string, "undefined" | "duplicate" | "mismatch">
---@param locate clbuild.Locator
---@return clbuild.Problem[]
function symbols.problems_in_log(recipe, named, locate)
  return list.map(list.keys(named), function(mangled)
    local name = demangle(mangled)
    local leaves = list.map(recipes.leaves(recipe), function(leaf)
      local roles = locate(leaf, { [name] = true })[name]
      return roles and (named[mangled] ~= "duplicate" or roles.definition) and leaf or nil
    end)
    -- The definition comes first, as it does from a symbol table.
    local definers = list.filter(named[mangled] == "mismatch" and leaves or {}, function(leaf)
      return locate(leaf, { [name] = true })[name].definition
    end)
    leaves = list.unique(list.extend(definers, leaves))
    return { name = name, problem = named[mangled], leaves = leaves }
  end)
end

---@param recipe clbuild.Recipe
---@return string[] names of all that its objects define
function symbols.defined(recipe)
  local by_name = gather(recipes.leaves(recipe))
  return list.map(list.keys(by_name), function(name)
    return by_name[name].defined[1] and demangle(name)
  end)
end

return symbols
