-- Quick scans for what is worth an extra look at the compiler's output. A false alarm costs a
-- compile, and changes no result.

local list = require "clbuild.support.list"
local units = require "clbuild.source.unit"

local suspicion = {}

-- Fewer elements than this cannot fill a stack, in the largest group of the largest vectors.
local FEW_ELEMENTS = 24

---@param uses table<string, table<string, true>>
---@return boolean
local function has_circle(uses)
  local state = {}
  local function leads_back(name)
    if state[name] or not uses[name] then
      return state[name] == "open"
    end
    state[name] = "open"
    for used in pairs(uses[name]) do
      if leads_back(used) then
        return true
      end
    end
    state[name] = "done"
    return false
  end
  return list.find(list.keys(uses), leads_back) ~= nil
end

---@param all clbuild.Unit[]
---@return boolean may_recurse some function's name appears in its own body, or through others and macros
function suspicion.recursion(all)
  local uses = {}
  local function note(name, body, pattern)
    uses[name] = uses[name] or {}
    for used in body:gmatch(pattern) do
      uses[name][used] = true
    end
  end
  for _, unit in ipairs(all) do
    local code = units.code(unit)
    local macros = {}
    for name, body in code:gmatch "define%s+([%w_]+)([^\n]*)" do
      note(name, body, "%f[%w_][%a_][%w_]*")
      uses[name][name], macros[name] = nil, body
    end
    for name, body in code:gmatch "%f[%w_]([%w_]+)%s*%b()%s*(%b{})" do
      local is_statement = name == "if" or name == "for" or name == "while" or name == "switch"
      if not is_statement then
        note(name, body, "%f[%w_]([%a_][%w_]*)%s*%(")
      end
    end
    -- A macro that defines a function is read as one too.
    for name, body in pairs(macros) do
      uses[name][name] = not body:find "^%b()" and uses[name][name] or nil
    end
  end
  return has_circle(uses)
end

---@param unit clbuild.Unit
---@param longest integer
---@return boolean may_have_longer_name
function suspicion.long_name(unit, longest)
  local code = units.code(unit)
  local least = units.pastes(code) and longest // 4 or longest
  return code:find("%f[%w_]" .. ("[%w_]"):rep(least + 1)) ~= nil
end

---@param unit clbuild.Unit
---@return boolean may_have_large_private_arrays
function suspicion.private_memory(unit)
  local code, elements = units.code(unit), 0
  local NOT_TYPES = { ["return"] = true, ["else"] = true, ["do"] = true, define = true }
  for start, before, sizes in code:gmatch "%f[%w_]()([%w_]+)[%s*]+[%a_][%w_]*%s*(%[[^;=,)]*)" do
    local first = math.tointeger(start) or 1
    local statement = code:sub(math.max(first - 60, 1), first - 1):match "[^;{}\n]*$"
    local is_product = code:find("^[%w_]+%s*%*", first) and statement:find "[=(,+%-*/]"
    if
      not NOT_TYPES[before]
      and not is_product
      and not (statement .. before):find "local"
      and not statement:find "constant"
    then
      local count = 1
      for size in sizes:gmatch "%[([^%]]*)" do
        count = count
          * (
            tonumber(size)
            or tonumber(code:match("define%s+" .. size:gsub("%W", "%%%0") .. "%s+(%d+)%s*\n") or "")
            or FEW_ELEMENTS
          )
      end
      elements = elements + count
    end
  end
  -- In a list of declarators, only a size that is spelt out tells an array from an element.
  for size in code:gmatch ",%s*[%a_][%w_]*%s*%[%s*(%d+)%s*%]%s*[,;%[]" do
    elements = elements + tonumber(size)
  end
  return elements >= FEW_ELEMENTS
end

return suspicion
