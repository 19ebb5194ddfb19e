-- Code that a driver would crash on, as its compiler's own output shows it.

local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
local places = require "clbuild.diagnose.places"
local recipes = require "clbuild.source.recipe"
local symbols = require "clbuild.diagnose.symbols"

local hazards = {}

---@param all clbuild.Unit[]
---@param cycle string[]
---@param device clbuild.Device
---@return clbuild.Explanation
function hazards.recursion(all, cycle, device)
  local names = list.map(cycle, symbols.demangle)
  local message = ("'%s' is recursive: %s"):format(names[1], table.concat(names, " calls "))
  local why = { diagnostics = {}, causes = { message } }
  for _, unit in ipairs(all) do
    local place = (places.find(unit, { [names[1]] = true })[names[1]] or {}).definition
    why = place
        and { diagnostics = { list.merge(place, { severity = "error", message = message }) } }
      or why
  end
  why.hints = {
    ("OpenCL C has no recursion, and %s cannot run it; use a loop, with an array for a stack if need be"):format(
      device.name
    ),
  }
  return why
end

---Raises if a kernel's name is longer than the driver survives.
---@param objects clbuild.Recipe[] that have been compiled
---@param longest integer
---@param device clbuild.Device
function hazards.check_names(objects, longest, device)
  for _, object in ipairs(objects) do
    local is_long = list.find(recipes.symbols(object) or {}, function(symbol)
      return #symbol.name > longest
    end)
    local all = is_long and object.functions and object.functions() or {}
    -- Not every driver marks its kernels. Then any exported function could be one.
    local marks_kernels = list.pluck(
      list.filter(all, function(each)
        return each.is_kernel
      end),
      "name"
    )[1]
    for _, each in ipairs(all) do
      if #each.name > longest and each.has_body and (each.is_kernel or not marks_kernels) then
        errors.raise(
          "limit",
          "the name of kernel '%s...' in %s has %d characters, and %s crashes beyond %d; shorten it",
          each.name:sub(1, 30),
          object.name,
          #each.name,
          device.name,
          longest
        )
      end
    end
  end
end

return hazards
