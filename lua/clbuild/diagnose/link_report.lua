-- Link problems in words: which symbol, which units, which line, and what to do.

local find_places = require("clbuild.diagnose.places").find
local list = require "clbuild.support.list"
local recipes = require "clbuild.source.recipe"
local suggest = require "clbuild.support.suggest"
local symbols = require "clbuild.diagnose.symbols"

local MOST_UNITS_NAMED = 8
local MOST_EXPLAINED = 20

---@param leaves clbuild.Leaf[]
---@return string
local function name_units(leaves)
  local names = list.map(table.move(leaves, 1, MOST_UNITS_NAMED, 1, {}), function(leaf)
    local name = leaf.recipe.name
    return leaf.library
        and leaf.library ~= name
        and ("%s (in library %s)"):format(name, leaf.library)
      or name
  end)
  names[#names + 1] = #leaves > #names and ("%d more"):format(#leaves - #names) or nil
  return list.spoken(names)
end

---@param leaf clbuild.Leaf
---@return clbuild.File?
local function root_file(leaf)
  return leaf.recipe.unit and leaf.recipe.unit.files[1]
end

---@param a clbuild.Leaf
---@param b clbuild.Leaf
---@return boolean includes a includes the file that b is
local function includes_unit(a, b)
  local root = root_file(b)
  return root ~= nil
    and a.recipe.unit ~= nil
    and list.find(a.recipe.unit.files, function(file)
        return file ~= root_file(a) and file.text == root.text
      end)
      ~= nil
end

---@param problem clbuild.Problem
---@param places clbuild.Roles[] by leaf
---@return string
local function duplicate_hint(problem, places)
  local a, b = problem.leaves[1], problem.leaves[2]
  if not b then
    return ("keep one definition of '%s', or make the others `static`"):format(problem.name)
  end
  local first, second = places[1].definition or places[1].use, places[2].definition or places[2].use
  local root_a, root_b = root_file(a), root_file(b)
  if
    a.recipe == b.recipe
    or root_a and root_b and root_a.text == root_b.text and a.recipe.name == b.recipe.name
  then
    local library = a.library or b.library
    return library
        and ("%s is linked twice: library %s already contains it, so give it only once"):format(
          a.recipe.name,
          library
        )
      or ("%s is given twice; give it only once"):format(a.recipe.name)
  end
  local includer, included = a, b
  if not includes_unit(a, b) then
    includer, included = b, a
  end
  if includes_unit(includer, included) then
    local is_header = included.recipe.name:find "%.c?l?h%a*$"
    return (
      is_header and "%s is a header, which %s includes; do not compile it as a unit too"
      or "the code of %s is also pasted into %s by an #include; link it or include it, not both"
    ):format(included.recipe.name, includer.recipe.name)
  elseif first and second and first.file == second.file and first.included_from then
    return (
      problem.is_variable
        and "every unit that includes %s defines '%s'; make it `static`, or declare it `extern` there and move the definition to one .cl file"
      or "every unit that includes %s defines '%s'; make it `static inline`, or move the body to one .cl file and leave a prototype"
    ):format(first.file, problem.name)
  elseif (a.library or b.library) and not (a.library and b.library) then
    return ("library %s already has '%s'; if its code was pasted into %s, leave only a prototype there"):format(
      a.library or b.library,
      problem.name,
      (a.library and b or a).recipe.name
    )
  end
  return ("keep one definition of '%s', or rename the others or make them `static`"):format(
    problem.name
  )
end

---@param problem clbuild.Problem
---@param places clbuild.Roles[]
---@param recipe clbuild.Recipe
---@return string
local function undefined_hint(problem, places, recipe)
  local name = problem.name
  for _, leaf in ipairs(recipes.leaves(recipe)) do
    local place = (find_places(leaf.recipe.unit, { [name] = true })[name] or {}).definition
    if place then
      return ("%s:%d seems to define '%s', but does not export it: is it `static`, only `inline`, or under an #if?"):format(
        place.file,
        place.line,
        name
      )
    end
  end
  local near = suggest.nearest(name, symbols.defined(recipe))
  local declared = places[1] and places[1].declaration
  local advice = recipe.inputs and "add the object or library that defines it to the link"
    or "define it, or use ctx:link with the unit that does"
  return ("'%s' is declared%s but never defined; %s%s"):format(
    name,
    declared and (" at %s:%d"):format(declared.file, declared.line) or "",
    advice,
    near and #near > 2 and ("; or did you mean '%s'?"):format(near) or ""
  )
end

local WORDING = {
  duplicate = {
    roles = { "definition", "use" },
    hint = duplicate_hint,
    text = "duplicate symbol '%s', defined in %s",
  },
  undefined = {
    roles = { "use", "declaration" },
    hint = undefined_hint,
    text = "undefined symbol '%s', needed by %s",
  },
  mismatch = {
    roles = { "definition", "declaration" },
    text = "the prototype of '%s' differs from its definition, between %s",
    hint = function(problem)
      return ("declare '%s' in one header that both units include"):format(problem.name)
    end,
  },
}

---@param problem clbuild.Problem
---@param places clbuild.Roles[]
---@param why clbuild.Explanation
local function add_diagnostic(problem, places, why)
  local wording = WORDING[problem.problem]
  local text = wording.text:format(
    problem.name,
    problem.leaves[1] and name_units(problem.leaves) or "the inputs"
  )
  local spots, seen = {}, {}
  for _, roles in ipairs(places) do
    local spot = roles[wording.roles[1]] or roles[wording.roles[2]]
    local key = spot and spot.file .. ":" .. spot.line
    if key and not seen[key] then
      seen[key] = true
      spots[#spots + 1] = list.merge(
        spot,
        { severity = "note", message = ("'%s' is also here"):format(problem.name) }
      )
    end
  end
  local main = table.remove(spots, 1)
  if main then
    table.insert(
      why.diagnostics,
      list.merge(main, { severity = "error", message = text, notes = spots[1] and spots })
    )
  else
    table.insert(why.causes, text)
  end
end

---Hints that differ only in their symbol become one, which names all those symbols.
---@param hints string[] by problem
---@param problems clbuild.Problem[]
---@return string[]
local function merge_hints(hints, problems)
  local groups, order = {}, {}
  for i, hint in ipairs(hints) do
    local quoted = "'" .. problems[i].name .. "'"
    local form = hint
      :gsub(quoted:gsub("%p", "%%%0"), "\0")
      :gsub(" is declared at .- but ", " is declared but ")
    order[#order + 1] = not groups[form] and form or nil
    groups[form] = list.extend(groups[form] or { first = hint }, { quoted })
  end
  return list.map(order, function(form)
    local names = list.unique(groups[form])
    local all = form:gsub("^\0 is", "\0 are"):gsub("\0", list.spoken(names):gsub("%%", "%%%%"), nil)
    return names[2] and all:gsub("%f[%a]it%f[%A]", "them") or groups[form].first
  end)
end

---@param recipe clbuild.Recipe
---@param problems clbuild.Problem[]
---@param locate clbuild.Locator
---@return clbuild.Explanation
return function(recipe, problems, locate)
  local why = { diagnostics = {}, causes = {}, hints = {}, symbols = {} }
  local explained = table.move(problems, 1, MOST_EXPLAINED, 1, {})
  local names, located = list.set(list.pluck(explained, "name")), {}
  for _, problem in ipairs(explained) do
    local places = list.map(table.move(problem.leaves, 1, MOST_UNITS_NAMED, 1, {}), function(leaf)
      located[leaf] = located[leaf] or locate(leaf, names)
      return located[leaf][problem.name] or {}
    end)
    add_diagnostic(problem, places, why)
    table.insert(why.hints, (WORDING[problem.problem].hint(problem, places, recipe)))
  end
  why.hints = merge_hints(why.hints, explained)
  why.hints[#why.hints + 1] = #problems > #explained
      and ("%d more symbols are in `symbols`"):format(#problems - #explained)
    or nil

  why.symbols = list.map(problems, function(problem)
    return {
      name = problem.name,
      problem = problem.problem,
      units = list.pluck(list.pluck(problem.leaves, "recipe"), "name"),
    }
  end)
  return why
end
