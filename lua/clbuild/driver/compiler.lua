-- The calls into the driver's compiler and linker, each with what every device said.

local core = require "clbuild.core"
local errors = require "clbuild.support.errors"
local fiber = require "clbuild.worker.fiber"
local interpreter = require "clbuild.worker.interpreter"
local list = require "clbuild.support.list"
local quirks = require "clbuild.support.quirks"
local scan = require "clbuild.source.scan"
local serial = require "clbuild.storage.serial"
local stage = require "clbuild.driver.stage"
local status = require "clbuild.support.status"
local system = require "clbuild.support.system"
local timeline = require "clbuild.support.timeline"

---@class clbuild.DeviceReport
---@field device clbuild.Device
---@field status "success" | "error" | "none" | "in_progress"
---@field log string

---What came of one call to the driver.
---@class clbuild.Outcome
---@field code integer
---@field call string
---@field reports clbuild.DeviceReport[] in the order of the devices

local compiler = {}

---A program with no handle yet, in the context of a context or of another program.
compiler.new_program = core.new_program

---@alias clbuild.Step "compile" | "build" | "link"

---@type table<clbuild.Step, { call: string, failure: integer }>
local STEPS = {
  compile = { call = "clCompileProgram", failure = -15 },
  build = { call = "clBuildProgram", failure = -11 },
  link = { call = "clLinkProgram", failure = -17 },
}

local ARGUMENT_INFO = "-cl-kernel-arg-info"

---@param program clbuild.Program
---@param devices clbuild.Device[]
---@param code integer
---@param step clbuild.Step
---@return clbuild.Outcome
local function outcome_of(program, devices, code, step)
  local call = STEPS[step].call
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
  -- A call may return success although a device failed.
  return {
    code = code == 0 and has_failed and STEPS[step].failure or code,
    call = call,
    reports = reports,
  }
end

---The driver's own failure, or what stands in for one when clbuild refuses on its behalf.
---@param step clbuild.Step
---@param devices clbuild.Device[]
---@param earlier clbuild.Outcome? nil if the driver was never called
---@return clbuild.Outcome
function compiler.as_failure(step, devices, earlier)
  if earlier and earlier.code ~= 0 then
    return earlier
  end
  local reports = list.map(devices, function(device, i)
    return { device = device, status = "error", log = earlier and earlier.reports[i].log or "" }
  end)
  return { code = STEPS[step].failure, call = STEPS[step].call, reports = reports }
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

---Clang prints "1 warning generated." to standard error, and puts the warning itself in the log.
---Standard error is left alone in a host program, and in a job, where the script goes on writing.
---@return any? silence to be closed
function compiler.hush()
  return not fiber.is_current() and interpreter() and system.hush_compiler() or nil
end

-- Signed arithmetic is what most often needs SPIR-V 1.4, so with this every object does.
local NEEDS_SPIRV_1_4 = [[

#undef int
#undef return
#undef clbuild_n
int clbuild_version_%s(int clbuild_n) { return clbuild_n + 1; }
]]

---@param program clbuild.Program
---@param devices clbuild.Device[]
---@param unit clbuild.Unit
---@param rendering clbuild.Rendering
---@param compile_only boolean
---@return clbuild.Outcome
function compiler.compile(program, devices, unit, rendering, compile_only)
  local _ <close> = timeline.span(program, (compile_only and "compile " or "build ") .. unit.name)
  local text = rendering.text
  if compile_only and not unit.il and quirks.of(devices).objects_need_one_version then
    text = text .. NEEDS_SPIRV_1_4:format(system.digest(serial.encode(rendering)):sub(1, 16))
  end
  local code = (unit.il and core.program_from_il or core.program_from_source)(program, text)
  if code ~= 0 then
    local call = unit.il and "clCreateProgramWithIL" or "clCreateProgramWithSource"
    error(errors.from_code(code, call, ("the driver refused %s"):format(unit.name)))
  end
  local folder <close> = stage.open(rendering.headers)
  local omits_w = quirks.of(devices).w_is_for_good and list.set(rendering.options)["-w"]
  local options = table.concat(
    list.filter(rendering.options, function(option)
      return not (omits_w and (option == "-w" or option == "-Werror"))
    end),
    " "
  )
  if folder then
    stage.fill(folder.path, rendering.headers)
    options = ("-I %s %s"):format(folder.path, options)
  end
  local _ <close> = compiler.hush()
  local function attempt(with_info)
    code = core.program_build(
      program,
      devices,
      (with_info and ARGUMENT_INFO .. " " or "") .. options,
      compile_only,
      not compile_only and quirks.of(devices).build_locks_context,
      folder and folder.path
    )
    return outcome_of(program, devices, code, compile_only and "compile" or "build")
  end
  if not quirks.of(devices).argument_info_needs_parameters then
    return attempt(true)
  elseif compile_only then -- the fault would show only in the link, when it is too late to ask
    return attempt(not list.find(unit.files, has_kernel_without_parameters))
  end
  local outcome = attempt(true)
  return outcome.code ~= 0 and outcome.reports[1].log:find "ptxas" and attempt(false) or outcome
end

---@param program clbuild.Program
---@param devices clbuild.Device[]
---@param recipe { name: string, kind: string, link_options: string[]? }
---@param inputs clbuild.Program[] with handles
---@return clbuild.Outcome
function compiler.link(program, devices, recipe, inputs)
  local _ <close> = timeline.span(program, "link " .. recipe.name)
  local quirk, options = quirks.of(devices), list.copy(recipe.link_options or {})
  options[#options + 1] = recipe.kind == "library" and "-create-library" or nil
  options[#options + 1] = quirk.link_needs_argument_info and ARGUMENT_INFO or nil
  local code = core.program_link(
    program,
    devices,
    table.concat(options, " "),
    inputs,
    quirk.link_log_in_callback,
    recipe.kind ~= "library" and quirk.build_locks_context
  )
  return outcome_of(program, devices, code, "link")
end

---@param program clbuild.Program
---@return string[]
function compiler.kernel_names(program)
  local names = {}
  for name in core.program_kernel_names(program):gmatch "[^;]+" do
    names[#names + 1] = name
  end
  return names
end

---What the driver says of a kernel's parameters: each has { name, type, space, access, const }.
---@param program clbuild.Program
---@param kernel string
---@return table[]
function compiler.parameters(program, kernel)
  local parameters = core.program_parameters(program, kernel)
  for _, parameter in ipairs(parameters) do
    -- PoCL's macros rename whatever has a built-in's name, such as `step`.
    parameter.name = parameter.name and parameter.name:gsub("^_cl_", "")
  end
  return parameters
end

---Runs one work item of a kernel over a buffer, and returns the buffer's bytes.
---@param program clbuild.Program
---@param kernel string
---@param device clbuild.Device
---@param bytes integer
---@return string
function compiler.run_once(program, kernel, device, bytes)
  return core.program_probe(program, kernel, { device }, bytes)
end

---Gives the program a handle from binaries.
---@param program clbuild.Program
---@param devices clbuild.Device[]
---@param recipe clbuild.Recipe
---@param binaries string[] by device
---@param kernel_count integer that an executable must have
---@return boolean accepted
function compiler.load(program, devices, recipe, binaries, kernel_count)
  local _ <close> = timeline.span(program, "load " .. recipe.name)
  local is_accepted = core.program_from_binaries(program, devices, binaries) == 0
  if not is_accepted or recipe.kind ~= "executable" then
    return is_accepted
  end
  -- NVIDIA takes a binary that it cannot use, and then has no kernels.
  return core.program_build(program, devices, "", false, quirks.of(devices).build_locks_context)
      == 0
    and #compiler.kernel_names(program) == kernel_count
end

---@param program clbuild.Program
---@param devices clbuild.Device[]
---@param kind clbuild.ProgramKind
---@return string[]? binaries by device; nil if the driver has none for one
function compiler.binaries(program, devices, kind)
  local is_slow = kind == "executable" and quirks.of(devices).slow_executable_binaries
  local by_device = core.program_binaries(program, is_slow)
  local binaries = list.map(devices, function(device)
    return by_device[device]
  end)
  return #binaries == #devices and binaries or nil
end

---What a device's binaries are good for. Any change in it calls for a rebuild.
---@param device clbuild.Device
---@return string
function compiler.identity(device)
  local platform = device.platform
  local parts =
    { platform.name, platform.version, device.name, device.version, device.driver_version }
  -- A CPU driver compiles for the processor it finds, which its device's name may not tell.
  parts[#parts + 1] = ("%d-wide"):format(device.native_vector_width_float)
  for _, name in ipairs(quirks.of({ device }).identity_variables or {}) do
    local value = system.getenv(name)
    parts[#parts + 1] = value and name .. "=" .. value
  end
  return table.concat(parts, "; ")
end

---The variables that could change what the driver compiles. Any of its own might, so all count but
---those known not to.
---@param devices clbuild.Device[]
---@return string[] settings "NAME=value"
function compiler.environment(devices)
  local prefixes, settings = quirks.of(devices).variable_prefixes or {}, {}
  for name, value in pairs(system.environment()) do
    local is_harmless = name:find "_CACHE" or name:find "^POCL_DEBUG" or name == "OCLGRIND_LOG"
    for _, prefix in ipairs(prefixes) do
      if not is_harmless and name:find(prefix, 1, true) == 1 then
        settings[#settings + 1] = name .. "=" .. value
      end
    end
  end
  table.sort(settings)
  return settings
end

---@param devices clbuild.Device[]
---@return clbuild.Dialect
function compiler.dialect(devices)
  local quirk = quirks.of(devices)
  local function all_support(name)
    return not list.find(devices, function(device)
      return not device:supports(name)
    end)
  end
  return {
    has_doubles = all_support "cl_khr_fp64",
    knows_cpp = quirk.knows_cpp or all_support "cl_ext_cxx_for_opencl",
    avoids_line_directive = quirk.misquotes_after_line_directive,
  }
end

return compiler
