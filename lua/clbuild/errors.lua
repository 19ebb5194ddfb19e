-- The error object. The C module raises through this file too.

local core = require "clbuild.core"
local list = require "clbuild.list"
local status = require "clbuild.status"
local suggest = require "clbuild.text.suggest"

local errors = {}

local MOST_NAMES_LISTED = 24

local Error = { __name = "clbuild.error" }

---@param err clbuild.Error
---@return string
function Error.__tostring(err)
  local text = (err.where and err.where .. ": " or "") .. (err.headline or err.message)
  if err.code then
    local call = err.call and " from " .. err.call or ""
    text = ("%s [%s (%d)%s]"):format(text, err.name, err.code, call)
  end
  return err.details and text .. "\n" .. err.details or text
end

function Error.__concat(left, right)
  return tostring(left) .. tostring(right)
end

-- String methods, for code that was written for errors that are strings.
function Error.__index(_, key)
  local method = string[key]
  return method and function(err, ...)
    return method(tostring(err), ...)
  end
end

-- What the chunk names of all clbuild's own modules start with.
local OWN_CODE = core.source_of(Error.__tostring):gsub("errors%.lua$", "")

---@return string? where the file and line of the code that called clbuild
function errors.caller()
  return core.caller(OWN_CODE)
end

---@param kind clbuild.ErrorKind
---@param text string its first line is the message, the rest the details
---@param fields table? more fields; `name` follows from `code`
---@return clbuild.Error
function errors.new(kind, text, fields)
  local err = fields or {}
  local message, details = text:match "^([^\n]*)\n?(.*)$"
  err.kind, err.message, err.where = kind, message, errors.caller()
  err.details = details ~= "" and details or nil
  err.name = err.code and status.name(err.code)
  return setmetatable(err, Error)
end

---@param code integer
---@param call string?
---@param text string
---@return clbuild.Error
function errors.from_code(code, call, text)
  return errors.new(status.kind(code), text, { code = code, call = call })
end

---@param name any
---@param names string[]
---@return string advice to follow a message; may be empty
function errors.suggestion(name, names)
  local nearest = type(name) == "string" and suggest.nearest(name, names)
  return nearest and ("; did you mean '%s'?"):format(nearest) or ""
end

---@param what string
---@param name any
---@param known table its keys are the right names
---@return clbuild.Error
function errors.unknown(what, name, known)
  local names = list.keys(known)
  local shown = type(name) == "string" and ("'%s'"):format((name:sub(1, 80):gsub("%c", "?")))
    or ("(%s)"):format(core.describe(name))
  local text = ("unknown %s %s%s"):format(what, shown, errors.suggestion(name, names))
  if #names > 0 and #names <= MOST_NAMES_LISTED then
    text = text .. "\n  known: " .. table.concat(names, ", ")
  end
  return errors.new("argument", text)
end

---@param kind clbuild.ErrorKind
---@param format string
---@param ... any
function errors.raise(kind, format, ...)
  error(errors.new(kind, format:format(...)))
end

---@param value any
---@return boolean
function errors.is_error(value)
  return getmetatable(value) == Error
end

core.use_errors(errors)

return errors
