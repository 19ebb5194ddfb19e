-- Asking the compiler what a typedef or a struct is: a small kernel is added to the unit that
-- declares the type, and reports sizes, offsets and which built-in type each part is.

local cache = require "clbuild.cache"
local core = require "clbuild.core"
local errors = require "clbuild.errors"
local link = require "clbuild.build.link"
local list = require "clbuild.list"
local recipes = require "clbuild.build.recipe"
local records = require "clbuild.build.record"

---A type as the device has it.
---@class clbuild.Layout
---@field size integer of one element
---@field builtin string? its name, if it is a scalar or a vector
---@field members clbuild.Layout[]?
---@field name string? as a member
---@field offset integer? within its struct
---@field length integer? if it is an array, of however many dimensions
---@field is_pointer boolean?

local BUILTINS = list.keys(core.builtin_types())

---A macro that gives a type's position in BUILTINS, or 0.
---@return string
local function classifier()
  local tests = { plain = {}, fp16 = {}, fp64 = {} }
  for code, name in ipairs(BUILTINS) do
    local group = name:find "^double" and tests.fp64
      or name:find "^half%d" and tests.fp16
      or tests.plain
    group[#group + 1] = (" + %d * __builtin_types_compatible_p(T, %s)"):format(code, name)
    group[#group + 1] = name == "char" and group[#group]:gsub("char", "signed char") or nil
  end
  local lines = {}
  for _, extension in ipairs { "fp16", "fp64" } do
    lines[#lines + 1] = ([[
#ifdef cl_khr_@
#pragma OPENCL EXTENSION cl_khr_@ : enable
#define clbuild_@(T) %s
#else
#define clbuild_@(T)
#endif
]]):gsub("@", extension):format(table.concat(tests[extension]))
  end
  return ("%s#define clbuild_code(T) (0%s clbuild_fp16(T) clbuild_fp64(T))\n"):format(
    table.concat(lines),
    table.concat(tests.plain)
  )
end

---@param members clbuild.Member[]?
---@param prefix string
---@param questions string[]
local function ask_about(members, prefix, questions)
  for _, member in ipairs(members or {}) do
    local whole = prefix .. member.name
    local element = whole .. ("[0]"):rep(member.dimensions)
    list.extend(questions, {
      ("__builtin_offsetof(clbuild_type, %s)"):format(whole),
      ("sizeof(clbuild_sample->%s)"):format(whole),
      ("clbuild_code(__typeof__(clbuild_sample->%s))"):format(whole),
      ("sizeof(clbuild_sample->%s)"):format(element),
      ("clbuild_code(__typeof__(clbuild_sample->%s))"):format(element),
    })
    ask_about(member.members, element .. ".", questions)
  end
end

---@param members clbuild.Member[]?
---@param base integer the struct's own offset
---@param answer fun(): integer
---@return clbuild.Layout[]?
local function read_members(members, base, answer)
  return members
    and list.map(members, function(member)
      local offset, whole_size, whole_code, size, code =
        answer(), answer(), answer(), answer(), answer()
      local layout =
        { name = member.name, offset = offset - base, size = size, builtin = BUILTINS[code] }
      if BUILTINS[whole_code] then -- a vector can be indexed too
        layout.size, layout.builtin = whole_size, BUILTINS[whole_code]
      elseif member.dimensions > 0 then
        layout.length = whole_size // math.max(size, 1)
      end
      layout.is_pointer = member.is_pointer or nil
      layout.members = read_members(member.members, offset, answer)
      return layout
    end)
end

---@param program clbuild.Program
---@param leaf clbuild.Recipe
---@param addition string
---@param bytes integer
---@return string? answers
---@return clbuild.Error? refusal
local function run(program, leaf, addition, bytes)
  local record = core.program_record(program)
  local recipe = recipes.map(record.recipe, function(each)
    if each ~= leaf then
      return each
    end
    local unit = list.merge(leaf.unit, { files = list.merge(leaf.unit.files) })
    unit.files[1] = list.merge(unit.files[1], { text = unit.files[1].text .. addition })
    unit.options = list.extend(
      list.map(unit.options, function(option)
        return not option:find "^%-Werror" and option or nil
      end),
      { "-w" }
    )
    return { kind = leaf.kind, name = leaf.name, unit = unit }
  end)
  local ok, built = pcall(link.build, program, recipe, { devices = record.devices, cache = false })
  if not ok then
    local err = built --[[@as clbuild.Error]]
    local is_refusal = errors.is_error(err) and (err.kind == "compile" or err.kind == "link")
    return nil, is_refusal and err or error(err, 0)
  end
  local _ <close> = built
  return core.program_probe(built, "clbuild_probe", record.devices[1], bytes)
end

---@param program clbuild.Program
---@param leaf clbuild.Recipe the unit that has the type
---@param type_text string
---@param members clbuild.Member[]? to measure
---@return clbuild.Layout? layout nil if the question does not compile
---@return clbuild.Error? refusal
return function(program, leaf, type_text, members)
  local questions = { "sizeof(clbuild_type)", "clbuild_code(clbuild_type)" }
  ask_about(members, "", questions)
  local statements = list.map(questions, function(question, i)
    return ("  clbuild_answers[%d] = %s;\n"):format(i - 1, question)
  end)
  local addition = (
    "\n\n%s#define clbuild_type %s\n#define clbuild_sample ((clbuild_type *)0)\n"
    .. "__kernel void clbuild_probe(__global ulong *clbuild_answers) {\n%s}\n"
  ):format(classifier(), type_text, table.concat(statements))

  local record = core.program_record(program)
  local key = record.cache ~= false
    and record.key
    and records.key(record, record.key, leaf.unit.files[1].text, addition)
  local answers = key and cache.get(key)
  if not answers then
    local refusal
    answers, refusal = run(program, leaf, addition, 8 * #questions)
    if not answers then
      return nil, refusal
    elseif key then
      cache.put(key, answers)
    end
  end

  local at = 1
  local function answer()
    local value
    value, at = string.unpack("i8", answers, at)
    return value
  end
  return {
    size = answer(),
    builtin = BUILTINS[answer()],
    members = read_members(members, 0, answer),
  }
end
