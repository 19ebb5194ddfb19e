-- The only Lua functions that the C module calls. src/marshal/hooks.h says when.

local core = require "clbuild.core"
local errors = require "clbuild.support.errors"
local typedefs = require "clbuild.reflect.typedefs"

core.set_hooks {
  make_error = errors.new,
  unknown_name = errors.unknown,
  ---@param description clbuild.KernelDescription
  ---@param position integer
  ---@param argument any
  resolve_type = function(description, position, argument)
    return typedefs.resolve(
      description.types,
      description.symbol,
      description.slots[position],
      argument
    )
  end,
}
