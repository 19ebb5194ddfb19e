-- The places where a text names a header. Missing one would let the compiler read a file unseen, so
-- where comments are uncertain, every line that could be such a directive counts as one.

local list = require "clbuild.support.list"
local scan = require "clbuild.source.scan"

local directives = {}

---Positions are in the text as given.
---@class clbuild.Include
---@field keyword "include" | "include_next" | "import" | "__has_include" | "__has_include_next"
---@field spelling string? with its quotes or angle brackets; nil if a macro supplies it
---@field start integer of the directive's "#"; for a test, of its keyword
---@field keyword_at integer
---@field first integer of the spelling or the macro
---@field last integer
---@field conditions integer[] the branches around it, each known by where it starts
---@field is_test boolean?
---@field is_next boolean

local INCLUDES = { include = true, include_next = true, import = true }

---@param code string
---@return fun(): integer?, string, integer, string, integer, string iterator over where each
---directive starts, its mark, where its name starts, the name, where the rest starts, and the rest.
---The positions are one too high.
local function each_directive(code)
  return ("\n" .. code):gmatch "\n[ \t\f\v]*()([#%%]:?)[ \t\f\v]*()([%w_]*)[ \t\f\v]*()([^\n]*)" --[[@as any]]
end

---@param operand string
---@return string?
local function spelling_in(operand)
  return operand:match '^"[^"\n]+"' or operand:match "^<[^<>\n]+>"
end

---@param text string
---@return string
local function spaces(text)
  return (" "):rep(#text)
end

---The reading in which no comment reaches beyond its line.
---@param joined string
---@return string
local function line_by_line(joined)
  return (
    joined:gsub("[^\n]+", function(line)
      local name = line:match "^%s*#%s*[a-z_]+%s*<[^<>]+>"
      local tail = name and "" or line:match "^.-%*/" or ""
      tail = name or tail:find("/*", 1, true) and "" or spaces(tail)
      return tail .. scan.code(line:sub(#tail + 1))
    end)
  )
end

---@param rest string of a directive
---@param at integer where it starts
---@param note fun(keyword: string, start: integer, keyword_at: integer, first: integer, operand: string)
local function find_tests(rest, at, note)
  for start, keyword, open, parentheses in rest:gmatch "%f[%w_]()(__has_include[a-z_]*)%s*()(%b())" do
    local indent, operand = parentheses:match "^%((%s*)(.-)%s*%)$"
    if operand ~= "" and (keyword == "__has_include" or keyword == "__has_include_next") then
      note(keyword, at + start - 1, at + start - 1, at + open + #indent, operand)
    end
  end
end

---@param code string one reading of the joined text
---@param in_text fun(at: integer): integer
---@param found table<integer, clbuild.Include> by position; the first reading of each stands
local function find_in(code, in_text, found)
  local conditions = {}
  local function note(keyword, start, keyword_at, first, operand)
    local spelling = spelling_in(operand)
    found[first] = found[first]
      or {
        keyword = keyword,
        spelling = spelling,
        start = in_text(start),
        keyword_at = in_text(keyword_at),
        first = in_text(first),
        last = in_text(first + #(spelling or operand) - 1),
        conditions = list.copy(conditions),
        is_test = not INCLUDES[keyword] or nil,
        is_next = keyword:find "_next$" ~= nil,
      }
  end
  for start, mark, name_at, name, rest_at, rest in each_directive(code) do
    name = (mark == "#" or mark == "%:") and name or ""
    if INCLUDES[name] and rest:find "%S" then
      note(name, start - 1, name_at - 1, rest_at - 1, rest:match "^.*%S")
    elseif
      name == "if"
      or name == "elif"
      or name == "define" and not rest:find "^__has_include"
    then
      find_tests(rest, rest_at - 1, note)
    end
    if name:find "^el" or name == "endif" then
      conditions[#conditions] = nil
    end
    conditions[#conditions + 1] = (name:find "^if" or name:find "^el") and start or nil
  end
end

---@param text string
---@return clbuild.Include[] includes in order
function directives.includes(text)
  local joined, in_text = scan.join(text)
  local found, includes = {}, {}
  if not joined:find("include", 1, true) and not joined:find("import", 1, true) then
    return includes
  end
  if not scan.is_sure(joined) then
    find_in(line_by_line(joined), in_text, found)
  end
  find_in(scan.code(joined), in_text, found)
  for _, include in pairs(found) do
    includes[#includes + 1] = include
  end
  table.sort(includes, function(a, b)
    return a.first < b.first
  end)
  return includes
end

---The plainly written includes. Fingerprints list headers in the order that this finds them, so what
---it finds must never change.
---@param text string
---@return { spelling: string?, is_next: boolean? }[]
function directives.plain_includes(text)
  local includes = {}
  for _, mark, _, name, _, rest in
    each_directive(text:find("include", 1, true) and scan.code(text) or "")
  do
    if mark == "#" and (name == "include" or name == "include_next") then
      includes[#includes + 1] = { spelling = spelling_in(rest), is_next = name == "include_next" }
    elseif mark == "#" then
      for at in rest:gmatch "__has_include%s*%(%s*()" do
        includes[#includes + 1] = {
          spelling = spelling_in(rest:sub(at --[[@as integer]])),
        }
      end
    end
  end
  return includes
end

---@param text string
---@return string[] names in quotes or angle brackets in a `#define`, which could be those of headers
function directives.defined_paths(text)
  local paths = {}
  for _, mark, _, name, _, rest in each_directive(scan.code(text)) do
    for path in (mark == "#" and name == "define" and rest or ""):gmatch '["<]([^"<>]+)[">]' do
      paths[#paths + 1] = path
    end
  end
  return paths
end

---@param text string
---@return string[] words of any directive that look like a file's name
function directives.file_like_words(text)
  local words = {}
  for _, _, _, _, _, rest in each_directive(scan.possible_code(text)) do
    for word in rest:gmatch "[%w_./\x80-\xFF-]+" do
      words[#words + 1] = word:find "%.%a%w*$" and word:find "^%D" and word or nil
    end
  end
  return words
end

---@param text string
---@return integer? first of its `#pragma once`
---@return integer? last
function directives.pragma_once(text)
  local joined, in_text = scan.join(text)
  for start, _, _, name, rest_at, rest in
    each_directive(joined:find("once", 1, true) and scan.code(joined) or "")
  do
    if name == "pragma" and rest:find "^once%s*$" then
      return in_text(start - 1), in_text(rest_at + 2)
    end
  end
  return nil
end

---@param text string
---@return string? guard the macro whose `#ifndef` and `#define` seem to wrap the whole text
function directives.guard(text)
  local code = scan.possible_code(text)
  local guard, defined = code:match "^%s*#%s*ifndef%s+([%w_]+)%s+#%s*define%s+([%w_]+)"
  local depth = 0
  for _, _, _, name, rest_at, rest in each_directive(guard and guard == defined and code or "") do
    depth = depth + (name:find "^if" and 1 or name == "endif" and -1 or 0)
    if depth == 0 or depth == 1 and name:find "^el" then
      return depth == 0 and not code:find("%S", rest_at + #rest - 1) and guard or nil
    end
  end
  return nil
end

return directives
