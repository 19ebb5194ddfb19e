-- Just enough of C's lexical rules to find includes and names. Nothing here evaluates a macro or
-- a condition: that stays the driver's job.

local scan = {}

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

---@class clbuild.Include
---@field spelling string? with its quotes or angle brackets; nil if a macro supplies it
---@field first integer where the spelling starts
---@field depth integer of the conditionals around it
---@field is_test boolean? it is in a `__has_include`
---@field next_at integer? where the "_next" of an `#include_next` starts

---@param code string
---@param at integer
---@return string?
local function spelling_at(code, at)
  return code:match('^"[^"\n]+"', at) or code:match("^<[^<>\n]+>", at)
end

---@param code string from scan.code
---@return fun(): integer?, string, integer, string iterator over where each directive starts,
---its name, where the rest starts, and the rest
local function directives(code)
  return ("\n" .. code):gmatch "\n()[ \t\f\v]*#[ \t]*([a-z_]*)[ \t]*()([^\n]*)" --[[@as any]]
end

---@param text string
---@return clbuild.Include[]
function scan.includes(text)
  local includes, depth = {}, 0
  if not text:find("include", 1, true) then
    return includes
  end
  for start, name, after, rest in directives(scan.code(text)) do
    local first = after - 1 -- `directives` put one byte in front
    if name == "include" or name == "include_next" then
      local next_at = name == "include_next" and text:find("_next", start - 1, true) or nil
      includes[#includes + 1] =
        { spelling = spelling_at(rest, 1), first = first, depth = depth, next_at = next_at }
    else
      depth = depth + (name:find "^if" and 1 or name == "endif" and -1 or 0)
      for at in rest:gmatch "__has_include%s*%(%s*()" do
        includes[#includes + 1] = {
          spelling = spelling_at(rest, at --[[@as integer]]),
          first = first + at - 1,
          depth = depth,
          is_test = true,
        }
      end
    end
  end
  return includes
end

---Anything in a `#define` that could name a header.
---@param text string
---@return string[]
function scan.defined_paths(text)
  local paths = {}
  for _, name, _, rest in directives(scan.code(text)) do
    for path in (name == "define" and rest or ""):gmatch '["<]([^"<>]+)[">]' do
      paths[#paths + 1] = path
    end
  end
  return paths
end

---@param text string
---@return string
local function spaces(text)
  return (" "):rep(#text)
end

---scan.code, with literals, directives and whatever is under `#if 0` turned to spaces as well.
---@param text string
---@return string
function scan.statements(text)
  local dead_depth = 0
  return (
    scan.code(text):gsub("[^\n]+", function(line)
      local name, rest = line:match "^%s*#%s*([a-z]*)%s*(.*)"
      if dead_depth > 0 and name then
        local closes = name == "endif" or dead_depth == 1 and name:find "^el"
        dead_depth = dead_depth + (name:find "^if" and 1 or closes and -1 or 0)
      elseif name == "if" and rest:find "^0%s*$" then
        dead_depth = 1
      end
      if name or dead_depth > 0 then
        return spaces(line)
      end
      return (line:gsub("'\\?.'", spaces):gsub("\\.", spaces):gsub('"[^"]*"', spaces))
    end)
  )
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
