-- Expressions that are good C and almost never mean what C makes of them.

local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"

local mistakes = {}

local RELATIONS, EQUALITIES = list.set { "<", ">", "<=", ">=" }, list.set { "==", "!=" }
local BINDS_TIGHTER = list.set { "+", "-", "*", "/", "%", "!", "~", ".", "<<", ">>", "->" }
local PAIRS = list.merge(RELATIONS, EQUALITIES, BINDS_TIGHTER)

---@param code string without comments
---@return fun(): string?
local function tokens(code)
  local at = 1 ---@type integer?
  return function()
    at = code:find("%S", at)
    if not at then
      return nil
    end
    local token = code:match("^[%w_]+", at)
      or code:match("^'\\?.'", at)
      or PAIRS[code:sub(at, at + 1)] and code:sub(at, at + 1)
      or code:sub(at, at)
    at = at + #token
    return token
  end
end

---@param code string without comments
---@param preamble string
---@return string? first of two comparisons, of which the second takes the first's result
---@return string? second
local function chained_comparison(code, preamble)
  local pending, depth, previous = {}, 1, ""
  for token in tokens(code) do
    local before, is_word = pending[depth], token:find "^[%w_']"
    if RELATIONS[token] and RELATIONS[before] or EQUALITIES[token] and EQUALITIES[before] then
      return before, token
    elseif RELATIONS[token] or EQUALITIES[token] then
      pending[depth] = token
    elseif token:find "^[([]" then
      depth = depth + 1
    elseif token:find "^[])]" then
      pending[depth], depth = nil, depth - 1
    elseif not is_word and not BINDS_TIGHTER[token] then
      pending[depth] = nil
    elseif
      token:find "^[%a_]"
      and previous:find "[%w_)]$"
      and preamble:find("define%s+" .. token .. "%s")
    then
      pending[depth] = nil -- a macro that stands for an operator
    end
    previous = token
  end
  return nil, nil
end

---@param code string without comments
---@param names table<string, any>
---@return string? name of a whole input that is given several indices, as in NumPy
local function indexed_with_commas(code, names)
  for name, at in code:gmatch "([%a_][%w_]*)%s*()%[" do
    local index = (code:match("^%b[]", at) or ""):sub(2, -2):gsub("%b()", ""):gsub("%b[]", "")
    if names[name] == "whole" and index:find "," then
      return name
    end
  end
  return nil
end

---@param text string
---@param names table<string, any> that it may use; "whole" for a pointer
---@param preamble string
function mistakes.check(text, names, preamble)
  local code = text:gsub("/%*.-%*/", " "):gsub("//([^\n]*)", function(comment)
    local divisor = comment:match "^%s*(.-)%s*$"
    if names[divisor] or divisor == "i" or tonumber((divisor:gsub("[fFuUlL]+$", ""))) then
      errors.raise(
        "argument",
        "in '%s', '// %s' is a comment, since an expression is C\n"
          .. "hint: a / b divides integers, rounding towards 0; floor(a / b) is for floats",
        text,
        divisor
      )
    end
    return " "
  end)
  local pointer = indexed_with_commas(code, names)
  if pointer then
    errors.raise(
      "argument",
      "in '%s', C takes only the last of the indices\nhint: %s is flat; write %s[row * columns + column]",
      text,
      pointer,
      pointer
    )
  end
  local first, second = chained_comparison(code, preamble)
  if first then
    errors.raise(
      "argument",
      "in '%s', C compares the 0 or 1 from the first comparison\nhint: for a %s b %s c, write %s",
      text,
      first,
      second,
      ("a %s b && b %s c"):format(first, second)
    )
  end
end

return mistakes
