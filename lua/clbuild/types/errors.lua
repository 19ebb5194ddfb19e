---@meta _

---@alias clbuild.ErrorKind "compile" | "link" | "argument" | "state" | "device" | "limit" | "io"

---@class clbuild.Diagnostic
---@field file string
---@field line integer
---@field column integer?
---@field severity "error" | "warning" | "note"
---@field message string
---@field source string? the line's text
---@field included_from { file: string, line: integer }[]? innermost first
---@field notes clbuild.Diagnostic[]?

---@class clbuild.DeviceReport
---@field device clbuild.Device
---@field status "success" | "error" | "none" | "in_progress"
---@field log string

---@class clbuild.Symbol
---@field name string
---@field problem "undefined" | "duplicate" | "mismatch"
---@field units string[]

---`tostring` gives the whole story, on which `..` and string methods work too.
---@class clbuild.Error : stringlib
---@field kind clbuild.ErrorKind
---@field message string one line
---@field where string? the caller's file:line
---@field headline string? the message without the reason that `details` gives
---@field details string? the lines after the first
---@field code integer?
---@field name string?
---@field call string?
---@field log string?
---@field devices clbuild.DeviceReport[]?
---@field diagnostics clbuild.Diagnostic[]?
---@field symbols clbuild.Symbol[]?
---@field hints string[]?
---@field results clbuild.TuningResults? from the tuner
---@operator concat: string
