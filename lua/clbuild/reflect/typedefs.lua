-- What a parameter's typedef or struct really is, and whether a Lua struct matches it.

local ask = require "clbuild.reflect.questions"
local core = require "clbuild.core"
local declarations = require "clbuild.source.declarations"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"
local objects = require "clbuild.support.objects"
local recipes = require "clbuild.source.recipe"
local scan = require "clbuild.source.scan"
local system = require "clbuild.support.system"

---A program's typedefs and structs, which are learnt as they are needed.
---@class clbuild.Types
---@field recipe clbuild.Recipe
---@field probe clbuild.Probe
---@field layouts table<string, clbuild.Layout | false>

local typedefs = {}

local DEEPEST_SAMPLE = 32

---@param recipe clbuild.Recipe
---@param kernel string
---@return clbuild.Recipe? leaf that defines the kernel, if the program can be built again
local function home_of(recipe, kernel)
  local leaves = recipes.units(recipe) and list.pluck(recipes.leaves(recipe), "recipe") or {}
  local home = #leaves == 1 and leaves[1]
    or list.find(leaves, function(leaf)
      local symbols = recipes.symbols(leaf)
      if not symbols then
        return not leaf.unit.il and scan.find_word(leaf.unit.files[1].text, kernel)
      end
      return list.find(symbols, function(symbol)
        return symbol.name == kernel and symbol.binding == "defined"
      end)
    end)
  return home and not home.unit.il and home or nil
end

---The members that an argument suggests, for a struct that macros hide from a reading of the text.
---@param sample any a struct, or a keyed table
---@param depth integer
---@return clbuild.Member[]?
local function members_like(sample, depth)
  if objects.class_of(sample) == "struct" then
    return list.map(sample.fields, function(field)
      return {
        name = field.name,
        dimensions = field.length and 1 or 0,
        members = members_like(field.type, depth),
      }
    end)
  end
  local members = list.map(
    type(sample) == "table" and depth < DEEPEST_SAMPLE and list.keys(sample) or {},
    function(name)
      local value = rawget(sample, name)
      local first = type(value) == "table" and rawget(value, 1) or nil
      return name:find "^[%a_][%w_]*$"
        and {
          name = name,
          dimensions = first ~= nil and 1 or 0,
          members = members_like(first or value, depth + 1),
        }
    end
  )
  return members[1] and members or nil
end

---@param types clbuild.Types
---@param kernel string
---@param slot clbuild.Slot
---@param sample any
---@return clbuild.Layout? layout nil if the program cannot tell
function typedefs.layout(types, kernel, slot, sample)
  local home = home_of(types.recipe, kernel)
  local type_text = slot.hides_pointer and ("__typeof__(*(%s)0)"):format(slot.element)
    or slot.element --[[@as string]]
  local key = kernel .. " " .. type_text
  local layout = types.layouts[key]
  if not home then
    return layout or nil
  end

  -- All of a unit's kernels share its types.
  local shared = home.name .. "\0" .. system.digest(home.unit.files[1].text) .. type_text
  layout = types.layouts[shared]
  if layout == nil then
    local texts = list.map(home.unit.files, function(file)
      return scan.statements(file.text)
    end)
    local members = declarations.struct_members(table.concat(texts, "\n"), slot.element)
    layout = members and ask(types.probe, home, type_text, members)
      or ask(types.probe, home, type_text)
      or false
  end
  types.layouts[shared], types.layouts[key] = layout, layout

  local suggested = layout and not layout.builtin and not layout.members and members_like(sample, 0)
  if not layout or not suggested then
    return layout or nil
  end
  local measured, refusal = ask(types.probe, home, type_text, suggested)
  if not measured then
    local first = refusal and refusal.diagnostics[1]
    errors.raise(
      "argument",
      "%s of %s: the Lua fields do not match %s, which has %d bytes on the device: %s",
      slot.name,
      kernel,
      slot.element,
      layout.size,
      first and first.message or "they do not compile"
    )
  end
  return measured
end

---@param struct clbuild.Struct
---@return clbuild.Layout
local function layout_of(struct)
  return {
    size = struct.size,
    members = list.map(struct.fields, function(field)
      local is_builtin = type(field.type) == "string"
      local layout = is_builtin and { size = core.sizeof(field.type), builtin = field.type }
        or layout_of(field.type --[[@as clbuild.Struct]])
      return list.merge(layout, { name = field.name, offset = field.offset, length = field.length })
    end),
  }
end

---Names may differ, but one name in two places is a swap. A part of unknown type, such as a
---pointer or a union, matches anything of its size.
---@param lua clbuild.Layout
---@param device clbuild.Layout
---@return boolean
local function matches(lua, device)
  if
    lua.offset ~= device.offset
    or lua.size * (lua.length or 1) ~= device.size * (device.length or 1)
  then
    return false
  elseif not device.members then
    return not device.builtin or lua.builtin == device.builtin
  end
  local theirs = list.set(list.pluck(device.members, "name"))
  for i, member in ipairs(lua.members or {}) do
    local other = device.members[i]
    if
      not other
      or not matches(member, other)
      or theirs[member.name] and member.name ~= other.name
    then
      return false
    end
  end
  return #(lua.members or {}) == #device.members
end

---@param layout clbuild.Layout
---@return string
local function spell(layout)
  local members = layout.members
    and list.map(layout.members, function(member)
      local length = member.length and ("[%d]"):format(member.length) or ""
      return ("%s %s%s at %d"):format(spell(member), member.name, length, member.offset)
    end)
  return layout.builtin
    or members and ("{ %s }"):format(table.concat(members, ", "))
    or ("(%d bytes)"):format(layout.size)
end

local UNSIGNED = { [1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "ulong" }

---A part of unknown type becomes its bytes, since a number there could mean anything.
---@param name string
---@param layout clbuild.Layout
---@return clbuild.Type
function typedefs.to_type(name, layout)
  if not layout.members then
    return layout.builtin
      or (layout.is_pointer or layout.size == 1) and UNSIGNED[layout.size]
      or core.new_struct(
        name,
        { { name = "bytes", type = "uchar", length = math.max(layout.size, 1) } }
      )
  end
  local fields = list.map(layout.members, function(member)
    return {
      name = member.name,
      type = typedefs.to_type(name .. "_" .. member.name, member),
      length = member.length,
      offset = member.offset,
    }
  end)
  table.sort(fields, function(a, b)
    return a.offset < b.offset
  end)
  return core.new_struct(name, fields, layout.size)
end

---@param layout clbuild.Layout
---@return boolean leaves_room more than padding could explain: a field was not given
local function has_gap(layout)
  local covered, widest = 0, 1
  for _, member in ipairs(layout.members) do
    covered, widest = covered + member.size * (member.length or 1), math.max(widest, member.size)
  end
  return layout.size - covered > (widest - 1) * #layout.members
end

---The type to check an argument against. The C module calls this once for each parameter.
---@param types clbuild.Types
---@param kernel string
---@param slot clbuild.Slot
---@param argument any
---@return clbuild.Type?
function typedefs.resolve(types, kernel, slot, argument)
  local given = objects.class_of(argument) and argument.type
  local struct = objects.class_of(given) == "struct" and given or nil
  local layout = typedefs.layout(types, kernel, slot, struct or argument)
  if not layout or layout.builtin then
    return layout and layout.builtin
  end

  if struct and not matches(layout_of(struct), layout) then
    errors.raise(
      "argument",
      "%s of %s: struct %s has %d bytes in Lua and %s has %d on the device, laid out differently\n"
        .. "  Lua:    %s\n  device: %s\nhint: kernel:type_of(%q) gives the device's struct",
      slot.name,
      kernel,
      struct.name,
      struct.size,
      slot.element,
      layout.size,
      spell(layout_of(struct)),
      spell(layout),
      slot.name
    )
  elseif
    not given
    and layout.members
    and not typedefs.layout(types, kernel, slot).members
    and has_gap(layout)
  then
    errors.raise(
      "argument",
      "%s of %s: the table lacks fields of %s, which has %d bytes: it gives only %s",
      slot.name,
      kernel,
      slot.element,
      layout.size,
      spell(layout)
    )
  end
  return struct or typedefs.to_type(slot.element:match "[%w_]+$" or "struct", layout)
end

return typedefs
