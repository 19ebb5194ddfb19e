-- Whether a launch may run as two that cover the same range, which is faster for awkward sizes.

local list = require "clbuild.support.list"
local recipes = require "clbuild.source.recipe"
local scan = require "clbuild.source.scan"
local units = require "clbuild.source.unit"

-- Parts of any name through which a kernel could learn how its range was cut up, and the ways of
-- making a name that cannot be read off the text.
-- stylua: ignore
local TELLTALES = {
  "get_global_size", "get_global_offset", "linear_id", "local_", "group", "__local", "barrier",
  "enqueue", "printf", "__builtin", "__spirv", "__nv", "##", "%:", "??",
}
local TELLTALE_WORDS = { "local", "asm", "__asm", "__asm__" }

---@param text string
---@return boolean
local function could_tell(text)
  local code = scan.code((text:gsub("\\\n", "")))
  return (
    list.find(TELLTALES, function(part)
      return code:find(part, 1, true)
    end)
    or list.find(TELLTALE_WORDS, function(word)
      return scan.find_word(code, word)
    end)
  ) ~= nil
end

---@param recipe clbuild.Recipe
---@return boolean is_splittable no kernel of the program could tell the difference
return function(recipe)
  local all = recipes.units(recipe)
  return all ~= nil
    and not list.find(all, function(unit)
      local texts = list.pluck(unit.files, "text")
      for _, value in pairs(unit.defines) do
        texts[#texts + 1] = tostring(value)
      end
      return unit.il or not units.is_closed(unit) or list.find(texts, could_tell)
    end)
end
