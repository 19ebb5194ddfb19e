-- The calls that make a program's handle, each with what every device said.

local core = require "clbuild.core"
local errors = require "clbuild.errors"
local list = require "clbuild.list"
local new_stage = require "clbuild.build.stage"
local quirks = require "clbuild.build.quirks"
local scan = require "clbuild.text.scan"
local status = require "clbuild.status"
local timeline = require "clbuild.timeline"

local driver = {}

driver.CL_COMPILE_PROGRAM_FAILURE, driver.CL_BUILD_PROGRAM_FAILURE, driver.CL_LINK_PROGRAM_FAILURE =
  -15, -11, -17

local ARGUMENT_INFO = "-cl-kernel-arg-info"

---@param program clbuild.Program
---@param devices clbuild.Device[]
---@param code integer
---@param call string
---@param failure_code integer for a call that returns success although a device failed
---@return clbuild.Outcome
local function outcome_of(program, devices, code, call, failure_code)
  if status.kind(code) == "limit" then
    error(errors.from_code(code, call, call .. " ran out of memory"))
  end
  local reports = list.map(devices, function(device)
    local log, state = core.program_report(program, device)
    return { device = device, log = log, status = state or "error" }
  end)
  local has_failed = list.find(reports, function(report)
    return report.status == "error"
  end)
  for _, report in ipairs(code ~= 0 and not has_failed and reports or {}) do
    report.status = "error"
  end
  return { code = code == 0 and has_failed and failure_code or code, call = call, reports = reports }
end

---What stands in for the driver's answer when clbuild refuses on its behalf.
---@param devices clbuild.Device[]
---@param code integer
---@param call string
---@param earlier clbuild.Outcome? whose logs to keep
---@return clbuild.Outcome
function driver.refusal(devices, code, call, earlier)
  local reports = list.map(devices, function(device, i)
    return { device = device, status = "error", log = earlier and earlier.reports[i].log or "" }
  end)
  return { code = code, call = call, reports = reports }
end

---@param file clbuild.File
---@return boolean
local function has_kernel_without_parameters(file)
  for head in scan.statements(file.text):gmatch "kernel%s[^;{}]*" do
    if head:find "%(%s*%)" or head:find "%(%s*void%s*%)" then
      return true
    end
  end
  return false
end

---@param program clbuild.Program
---@param devices clbuild.Device[]
---@param unit clbuild.Unit
---@param rendering clbuild.Rendering
---@param compile_only boolean
---@return clbuild.Outcome
function driver.compile(program, devices, unit, rendering, compile_only)
  local _ <close> = timeline.span(program, (compile_only and "compile " or "build ") .. unit.name)
  local code, call = core.program_create(program, unit.il and "il" or "source", rendering.text)
  if code ~= 0 then
    error(errors.from_code(code, call, ("the driver refused %s"):format(unit.name)))
  end
  local stage <close> = new_stage()
  stage:fill(rendering)
  local omits_info = quirks.of(devices).argument_info_needs_parameters
    and list.find(unit.files, has_kernel_without_parameters)
  local options =
    list.extend(list.extend(omits_info and {} or { ARGUMENT_INFO }, stage.options), unit.options)
  code = core.program_build(program, devices, table.concat(options, " "), compile_only)
  if compile_only then
    return outcome_of(program, devices, code, "clCompileProgram", driver.CL_COMPILE_PROGRAM_FAILURE)
  end
  return outcome_of(program, devices, code, "clBuildProgram", driver.CL_BUILD_PROGRAM_FAILURE)
end

---@param program clbuild.Program
---@param devices clbuild.Device[]
---@param recipe clbuild.Recipe
---@param inputs clbuild.Program[] with handles
---@return clbuild.Outcome
function driver.link(program, devices, recipe, inputs)
  local _ <close> = timeline.span(program, "link " .. recipe.name)
  local quirk, options = quirks.of(devices), list.merge(recipe.link_options)
  options[#options + 1] = recipe.kind == "library" and "-create-library" or nil
  options[#options + 1] = quirk.link_needs_argument_info and ARGUMENT_INFO or nil
  local code = core.program_link(
    program,
    devices,
    table.concat(options, " "),
    inputs,
    quirk.link_log_in_callback
  )
  return outcome_of(program, devices, code, "clLinkProgram", driver.CL_LINK_PROGRAM_FAILURE)
end

---@param program clbuild.Program
---@return string[]
function driver.kernel_names(program)
  local names = {}
  for name in core.program_kernel_names(program):gmatch "[^;]+" do
    names[#names + 1] = name
  end
  return names
end

---Gives the program a handle from its record's binaries.
---@param program clbuild.Program
---@return boolean accepted
function driver.load(program)
  local record = core.program_record(program)
  local _ <close> = timeline.span(program, "load " .. record.recipe.name)
  record.has_handle = core.program_create(program, "binary", record.binaries, record.devices) == 0
  if record.has_handle and record.kind == "executable" then
    -- NVIDIA takes a binary that it cannot use, and then has no kernels.
    record.has_handle = core.program_build(program, record.devices, "", false) == 0
      and #driver.kernel_names(program) == #record.kernels
  end
  return record.has_handle
end

---@param program clbuild.Program
---@return string[]? binaries by device; nil if the driver has none for one
function driver.binaries(program)
  local record = core.program_record(program)
  if not record.binaries then
    local by_device = core.program_binaries(program)
    local binaries = list.map(record.devices, function(device)
      return by_device[device]
    end)
    record.binaries = #binaries == #record.devices and binaries or nil
  end
  return record.binaries
end

---What a device's binaries are good for. Any change in it calls for a rebuild.
---@param device clbuild.Device
---@return string
function driver.identity(device)
  local platform = device.platform
  local parts =
    { platform.name, platform.version, device.name, device.version, device.driver_version }
  -- A CPU driver compiles for the processor it finds, which its device's name may not tell.
  parts[#parts + 1] = ("%d-wide"):format(device.native_vector_width_float)
  for _, name in ipairs(quirks.of({ device }).environment or {}) do
    local value = core.system.getenv(name)
    parts[#parts + 1] = value and name .. "=" .. value
  end
  return table.concat(parts, "; ")
end

return driver
