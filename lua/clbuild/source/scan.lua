-- Just enough of C's lexical rules to find names. Nothing here evaluates a macro or a condition, so
-- a scan only proposes: the compiler decides, or else the caller takes the path that is always right.

local list = require "clbuild.support.list"

local scan = {}

-- stylua: ignore
local TRIGRAPHS = {
  ["="] = "#", ["/"] = "\\", ["'"] = "^", ["("] = "[", [")"] = "]", ["!"] = "|", ["<"] = "{", [">"] = "}", ["-"] = "~",
}

---@param text string
---@return string
local function spaces(text)
  return (" "):rep(#text)
end

---The text as the compiler's lexer gets it: trigraphs replaced, and continued lines joined.
---@param text string
---@return string joined
---@return fun(at: integer): integer position in `text` of a position in `joined`
function scan.join(text)
  local starts, shifts, shift = {}, {}, 0
  local joined = text
  if text:find("\\", 1, true) or text:find("??", 1, true) then
    local parts, copied, at = {}, 0, text:find "[\\?]"
    while at do
      local trigraph = TRIGRAPHS[text:match("^%?%?(.)", at)]
      local after = at + (trigraph and 3 or 1)
      local splice_end = (trigraph or text:sub(at, at)) == "\\"
        and text:match("^[ \t\f\v]*\n()", after)
      if splice_end or trigraph then
        local replacement = splice_end and "" or trigraph
        after = splice_end or after
        parts[#parts + 1], copied = text:sub(copied + 1, at - 1) .. replacement, after - 1
        shift = shift + after - at - #replacement
        starts[#starts + 1], shifts[#shifts + 1] = after - shift, shift
      end
      at = text:find("[\\?]", after)
    end
    joined = table.concat(parts) .. text:sub(copied + 1)
  end
  return joined, function(at)
    return at + (shifts[list.last_not_above(starts, at)] or 0)
  end
end

---@param text string
---@param at integer of the opening quote
---@return integer last the closing quote, or the end of the line if there is none
local function literal_end(text, at)
  local stops = text:sub(at, at) == '"' and '["\\\n]' or "['\\\n]"
  local stop = text:find(stops, at + 1)
  while stop and text:byte(stop) == 92 do
    stop = text:find(stops, stop + 2)
  end
  return stop or #text
end

---@param text string
---@param at integer of the "//"
---@return integer last
local function line_comment_end(text, at)
  local stop = text:find("\n", at, true)
  while stop and text:byte(stop - 1) == 92 do
    stop = text:find("\n", stop + 1, true)
  end
  return stop and stop - 1 or #text
end

---The text with its comments and line splices turned to spaces. Every position stays put, and
---the line ends that remain are those the preprocessor sees.
---@param text string
---@return string
function scan.code(text)
  local parts, copied = {}, 0
  local at = text:find "[\"'/]"
  while at do
    local pair, last = text:sub(at, at + 1), at
    if pair == "//" or pair == "/*" then
      last = pair == "//" and line_comment_end(text, at)
        or select(2, text:find("*/", at + 2, true))
        or #text
      parts[#parts + 1] = text:sub(copied + 1, at - 1) .. (" "):rep(last - at + 1)
      copied = last
    elseif text:byte(at) ~= 47 then
      last = literal_end(text, at)
    end
    at = text:find("[\"'/]", last + 1)
  end
  parts[#parts + 1] = text:sub(copied + 1)
  local code = table.concat(parts)
  return code:find("\\\n", 1, true) and code:gsub("\\\n", "  ") or code
end

---@param directive string a line
---@return boolean
local function may_hide_comment_marker(directive)
  local function has(text)
    return directive:find(text, 1, true) ~= nil
  end
  return has "/*" and (has "warning" or has "error" or has "mark" or has "'")
    or (has "include" or has "import") and directive:find "<[^<>]*/[*/]" ~= nil
end

---Whether scan.code is sure to find the comments that the compiler does. It is not where "/*" can be
---part of a message, a header's name or a raw string, since that depends on the branch taken.
---@param joined string from scan.join
---@return boolean
function scan.is_sure(joined)
  if joined:find('R"', 1, true) and joined:find 'R"[^%s()"]*%(' then
    return false
  end
  for line in (joined:find "/[*/]" and joined or ""):gmatch "[^\n]+" do
    local is_directive = line:find("#", 1, true) or line:find("%:", 1, true)
    if is_directive and may_hide_comment_marker(line) then
      return false
    end
  end
  return true
end

---All the text that the compiler could take for code: without its comments, if those are certain.
---@param text string
---@return string
function scan.possible_code(text)
  local joined = scan.join(text)
  return scan.is_sure(joined) and scan.code(joined) or joined
end

---scan.code, with literals, directives and dead branches turned to spaces as well.
---@param text string
---@param is_taken (fun(branch: integer): boolean)? by its place among the text's #if, #elif and
---#else lines; without it, only `#if 0` is known to be dead
---@return string
function scan.statements(text, is_taken)
  local dead, branch = {}, 0 -- whether each of the open conditionals is in a dead branch
  return (
    scan.code(text):gsub("[^\n]+", function(line)
      local name, rest = line:match "^%s*#%s*([a-z]*)%s*(.*)"
      if name and (name:find "^el" or name == "endif") then
        dead[#dead] = nil
      end
      if name and (name:find "^if" or name:find "^el") then
        branch = branch + 1
        local is_zero = name == "if" and rest:find "^0%s*$" ~= nil
        dead[#dead + 1] = dead[#dead] or is_zero or is_taken ~= nil and not is_taken(branch)
      end
      if name or dead[#dead] then
        return spaces(line)
      end
      return (line:gsub("'\\?.'", spaces):gsub("\\.", spaces):gsub('"[^"]*"', spaces))
    end)
  )
end

---The text with a line added at the start of each branch of its conditionals.
---@param text string
---@param line_for fun(branch: integer): string
---@return string
function scan.with_branch_lines(text, line_for)
  local parts, copied = {}, 0
  for name, after in ("\n" .. scan.code(text)):gmatch "\n[^%S\n]*#[^%S\n]*([a-z]*)[^\n]*()" do
    if name:find "^if" or name:find "^el" then
      local last = after --[[@as integer]] - 2
      parts[#parts + 1], copied = text:sub(copied + 1, last) .. "\n" .. line_for(#parts + 1), last
    end
  end
  return table.concat(parts) .. text:sub(copied + 1)
end

---@param text string
---@param word string an identifier
---@param from integer?
---@return integer? position of its next use as a whole word
function scan.find_word(text, word, from)
  local at = text:find(word, from, true)
  while at do
    local before, after =
      at > 1 and text:sub(at - 1, at - 1) or "", text:sub(at + #word, at + #word)
    if not (before .. after):find "[%w_]" then
      return at
    end
    at = text:find(word, at + 1, true)
  end
  return nil
end

return scan
