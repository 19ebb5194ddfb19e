-- Drivers' build logs. Nearly all come from Clang, each dressed a little differently.

local log = {}

---@class clbuild.Place
---@field file string
---@field line integer
---@field column integer?

---@class clbuild.LogEntry : clbuild.Place
---@field severity "error" | "warning" | "note"
---@field message string
---@field included_from clbuild.Place[]? outermost first

local SEVERITIES =
  { error = "error", ["fatal error"] = "error", warning = "warning", note = "note" }

---@param file string
---@param line string
---@param column string
---@param severity string
---@param message string
---@return clbuild.LogEntry?
local function entry(file, line, column, severity, message)
  if not SEVERITIES[severity] or #line > 9 or #column > 9 then
    return nil
  end
  return {
    file = file,
    line = tonumber(line),
    column = tonumber(column),
    severity = SEVERITIES[severity],
    message = message,
  }
end

---@param text string one line
---@return clbuild.LogEntry?
local function parse_line(text)
  -- PoCL: "error: file:2:8: message", or "error: file:2:8 <Spelling=file:1:3>: message".
  local severity, file, line, column, rest = text:match "^([a-z ]+): (.-):(%d+):(%d+)([: ].*)"
  if SEVERITIES[severity] then
    local message = rest:match "^: (.*)" or rest:match "^ <Spelling=.->: (.*)"
    return message and entry(file, line, column, severity, message)
  end
  -- Clang's own: "file:2:8: error: message".
  local message
  file, line, column, severity, message = text:match "^(.-):(%d+):(%d+): ([a-z ]+): (.*)"
  return file and entry(file, line, column, severity, message)
end

---@param text string
---@return clbuild.LogEntry[] entries those that have a place, in order
function log.parse(text)
  local entries, chain, latest = {}, {}, nil
  for line in text:gmatch "[^\r\n]+" do
    local file, number = line:match "^In file included from (.+):(%d%d?%d?%d?%d?%d?%d?%d?%d?):$"
    -- A caret shows that the line before was quoted source, however much it looked like a message.
    if latest and line:find "^[ \t~|]*%^[ ~]*$" then
      entries[#entries] = nil
    end
    latest = not file and not line:find "^%s+%d* ?|" and parse_line(line) or nil
    if file then
      chain[#chain + 1] = { file = file, line = tonumber(number) }
    elseif latest then
      latest.included_from, chain = chain[1] and chain, {}
      entries[#entries + 1] = latest
    end
  end
  return entries
end

local SYMBOL_PATTERNS = {
  { "Cannot find symbol (%S+) in kernel library", "undefined" }, -- PoCL
  { "Symbols not found: %[([^%[%]]*)%]", "undefined" }, -- Intel
  { "Unresolved extern %a+ '([^']*)'", "undefined" }, -- NVIDIA
  { 'Type mismatch on symbol "([^"]*)"', "mismatch" }, -- SPIR-V's linker
  { "Linking globals named '([^']*)'", "duplicate" }, -- LLVM's linker
}

---@param text string
---@return table<string, "undefined" | "duplicate" | "mismatch"> problems by the symbol that the log names
function log.symbols(text)
  local problems = {}
  for _, pattern in ipairs(SYMBOL_PATTERNS) do
    for names in text:gmatch(pattern[1]) do
      for name in names:gmatch "[^%s,]+" do
        problems[name] = pattern[2]
      end
    end
  end
  return problems
end

return log
