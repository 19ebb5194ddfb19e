-- The error for a failed compile, build or link.

local diagnostics = require "clbuild.diagnose.diagnostics"
local errors = require "clbuild.support.errors"
local list = require "clbuild.support.list"

local failure = {}

---@class clbuild.Symbol
---@field name string
---@field problem "undefined" | "duplicate" | "mismatch"
---@field units string[]

---@param reports clbuild.DeviceReport[]
---@return string log the one device's, or each under its device's name
function failure.whole_log(reports)
  if #reports == 1 then
    return reports[1].log
  end
  return table.concat(
    list.map(reports, function(report)
      return report.log:find "%S" and ("%s:\n%s"):format(report.device.name, report.log) or nil
    end),
    "\n"
  )
end

---Those that failed and say why, those that failed, then the rest.
---@param reports clbuild.DeviceReport[]
---@return clbuild.DeviceReport[]
function failure.worst_first(reports)
  local ranks = { {}, {}, {} }
  for _, report in ipairs(reports) do
    table.insert(ranks[report.status ~= "error" and 3 or report.log:find "%S" and 1 or 2], report)
  end
  return list.extend(list.extend(ranks[1], ranks[2]), ranks[3])
end

---@class clbuild.Explanation
---@field diagnostics clbuild.Diagnostic[]
---@field causes string[]? one line each, for faults with no place in a file
---@field printed string? by a driver before it crashed
---@field hints string[]?
---@field symbols clbuild.Symbol[]?

---@param kind "compile" | "link"
---@param action string such as "build blur.cl"
---@param outcome clbuild.Outcome
---@param why clbuild.Explanation
---@return clbuild.Error
function failure.new(kind, action, outcome, why)
  local reports, causes = failure.worst_first(outcome.reports), why.causes or {}
  local headline = ("cannot %s for %s"):format(action, reports[1].device.name):gsub("\n", " ")
  local first = why.diagnostics[1]
  local reason = causes[1]
    or first and first.severity == "error" and diagnostics.place(first) .. ": " .. first.message

  local parts = list.map(causes, function(cause)
    return "error: " .. cause
  end)
  if reason then
    parts[#parts + 1] = first and diagnostics.format(why.diagnostics)
  else
    local log = reports[1].log
    parts[1] = log:find "%S" and log:match "^.*%S" or "the driver gave no log"
  end
  parts[#parts + 1] = why.printed
  for _, hint in ipairs(why.hints or {}) do
    parts[#parts + 1] = "hint: " .. hint
  end
  for _, report in ipairs(#reports > 1 and reports or {}) do
    parts[#parts + 1] = ("device %s: %s"):format(report.device.name, report.status)
  end

  local err = errors.new(kind, headline .. "\n" .. table.concat(parts, "\n"), {
    code = outcome.code,
    call = outcome.call,
    log = failure.whole_log(reports),
    devices = reports,
    diagnostics = why.diagnostics,
    symbols = why.symbols or {},
    hints = why.hints or {},
  })
  -- The full text gives the reason below the headline; the one-line message needs it inside.
  err.headline, err.message =
    headline, reason and headline .. ": " .. reason:gsub("\n", " ") or headline
  return err
end

return failure
