-- Finding names and struct members in source, without a compiler. What comes out only says where
-- to point, or what to ask the compiler about: it never decides anything.

local declarations = {}

---@alias clbuild.Role "definition" | "declaration" | "use"

---@param code string
---@param start integer of the statement
---@param after integer the position after the name
---@return clbuild.Role
local function file_scope_role(code, start, after)
  local parameters_end = code:match("^%s*%b()%s*()", after)
  if parameters_end then
    return code:match("^[^;{]*([;{])", parameters_end) == "{" and "definition" or "declaration"
  end
  local is_extern = code:sub(start, after):find "%f[%w_]extern%f[^%w_]"
  return is_extern and not code:find("^[^;,]*=", after) and "declaration" or "definition"
end

---Where each of `names` first has each role.
---@param code string from scan.statements
---@param names table<string, any>
---@return table<string, table<clbuild.Role, integer>>
function declarations.find(code, names)
  local found, depth, start, in_initializer = {}, 0, 1, false
  -- Neither `extern "C" {` nor a namespace ends the file's scope.
  local function without_brace(opening)
    return (" "):rep(#opening - 1) .. ";"
  end
  code = code
    :gsub("%f[%w_]extern%s*{", without_brace)
    :gsub("%f[%w_]namespace%f[^%w_][%s%w_:]*{", without_brace)
  for at, word, mark in code:gmatch "()([%w_]*)([^%w_]?)" do
    if names[word] then
      local at_file_scope = depth == 0 and not in_initializer
      local role = at_file_scope and file_scope_role(code, start, at + #word) or "use"
      found[word] = found[word] or {}
      found[word][role] = found[word][role] or at
    end
    if mark == "{" or mark == "(" then
      depth = depth + 1
    elseif mark == "}" or mark == ")" then
      depth = math.max(depth - 1, 0)
    end
    if depth == 0 and (mark == ";" or mark == "}") then
      start, in_initializer = at + #word + 1, false
    elseif depth == 0 and (mark == "=" or mark == ",") then
      in_initializer = mark == "="
    end
  end
  return found
end

---@param code string from scan.statements
---@return string[] names of the variables declared `extern`
function declarations.extern_variables(code)
  local names = {}
  for statement in code:gmatch "%f[%w_]extern%f[^%w_]([^;={(]*);" do
    for declarator in statement:gsub("%[[^%[%]]*%]", ""):gmatch "[^,]+" do
      names[#names + 1] = declarator:match "%f[%w_]([%w_]+)%s*$"
    end
  end
  return names
end

---@class clbuild.Member
---@field name string
---@field dimensions integer 0 unless it is an array
---@field is_pointer boolean?
---@field members clbuild.Member[]? if it is a struct itself

local DEEPEST_STRUCT = 32
local QUALIFIERS = { const = true, volatile = true, struct = true }

---@param code string
---@param name string
---@param depth integer
---@return string? body with its braces
local function struct_body(code, name, depth)
  local word = name:match "([%w_]+)%s*$"
  if not word or depth > DEEPEST_STRUCT then
    return nil
  end
  local tagged = code:match("%f[%w_]struct%s+" .. word .. "%s*(%b{})")
  if name:find "^struct%s" then
    return tagged
  end
  local body = code:match("%f[%w_]typedef%s+struct[%s%w_]*(%b{})%s*" .. word .. "%s*;")
  local alias = code:match("%f[%w_]typedef%s+([%w_][%s%w_]-)%s+" .. word .. "%s*;")
  return body or alias and struct_body(code, alias, depth + 1) or tagged
end

---@param code string
---@param body string?
---@param depth integer
---@return clbuild.Member[]?
local function read_members(code, body, depth)
  if not body or depth > DEEPEST_STRUCT then
    return nil
  end
  local inner, members = {}, {}
  local flat = body:sub(2, -2):gsub("([%w_%s]*)(%b{})", function(head, nested)
    inner[#inner + 1] = head:find "%f[%w_]struct%f[^%w_]" and nested or false
    return (" clbuild_inner_%d "):format(#inner)
  end)
  for statement in flat:gmatch "[^;]*[^;%s][^;]*" do
    local type_name = statement
      :gsub("[%w_]+", function(word)
        return QUALIFIERS[word] and "" or nil
      end)
      :match "[%w_]+" or ""
    local nested = inner[tonumber(type_name:match "^clbuild_inner_(%d+)$")]
      or struct_body(code, type_name, depth + 1)
    for declarator in statement:gmatch "[^,]+" do
      local name = declarator:match "%f[%w_]([%a_][%w_]*)%s*%["
      local is_pointer = declarator:find "^[^%[]*%*" ~= nil
      members[#members + 1] = {
        name = name or declarator:match "%f[%w_]([%a_][%w_]*)%s*$" or "?",
        dimensions = select(2, declarator:gsub("%b[]", "")),
        is_pointer = is_pointer,
        members = not is_pointer and read_members(code, nested, depth + 1) or nil,
      }
    end
  end
  return members[1] and members or nil
end

---@param code string from scan.statements
---@param type_name string
---@return clbuild.Member[]? members nil unless the type is plainly a struct
function declarations.struct_members(code, type_name)
  -- Comments have become runs of spaces, on which the patterns above would take quadratic time.
  code = code:gsub("%s+", " "):gsub("__attribute__ ?%b()", " ")
  return read_members(code, struct_body(code, type_name, 1), 1)
end

return declarations
