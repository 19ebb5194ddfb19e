-- Asking the compiler what a typedef or a struct is: the text of a small kernel, to be added to the
-- unit that declares the type, and the reading of the sizes, offsets and types that it reports.

local core = require "clbuild.core"
local list = require "clbuild.support.list"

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

---Builds a unit with text added, and runs the kernel in that text for so many bytes of answers.
---@alias clbuild.Probe fun(leaf: clbuild.Recipe, addition: string, bytes: integer): string?, clbuild.Error?

---@param probe clbuild.Probe
---@param leaf clbuild.Recipe the unit that has the type
---@param type_text string
---@param members clbuild.Member[]? to measure
---@return clbuild.Layout? layout nil if the question does not compile
---@return clbuild.Error? refusal
return function(probe, leaf, type_text, members)
  local questions = { "sizeof(clbuild_type)", "clbuild_code(clbuild_type)" }
  ask_about(members, "", questions)
  local statements = list.map(questions, function(question, i)
    return ("  clbuild_answers[%d] = %s;\n"):format(i - 1, question)
  end)
  local addition = (
    "\n\n%s#define clbuild_type %s\n#define clbuild_sample ((clbuild_type *)0)\n"
    .. "__kernel void clbuild_probe(__global ulong *clbuild_answers) {\n%s}\n"
  ):format(classifier(), type_text, table.concat(statements))

  local answers, refusal = probe(leaf, addition, 8 * #questions)
  if not answers then
    return nil, refusal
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
