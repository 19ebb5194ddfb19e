-- How clbuild treats one driver differently from another, and why.
-- All other code asks for a behaviour, and never for a vendor. C reads its flags when a context is made.

local list = require "clbuild.support.list"

---@class clbuild.Quirks
---@field link_log_in_callback boolean?
---@field link_needs_argument_info boolean?
---@field slow_executable_binaries boolean?
---@field user_events_deadlock boolean?
---@field duplicates_are_fatal boolean?
---@field accepts_undefined_functions boolean?
---@field extern_variables_are_fatal boolean?
---@field group_limit_is_understated boolean?
---@field misquotes_after_line_directive boolean?
---@field kernels_need_fresh_objects boolean?
---@field argument_info_needs_parameters boolean?
---@field unlinkable_symbols table<string, string>? what the source calls each
---@field knows_cpp boolean?
---@field compiler_is_single_threaded boolean?
---@field build_locks_context boolean?
---@field cannot_recurse boolean?
---@field kernels_copy_variables boolean?
---@field longest_kernel_name integer?
---@field group_shares_one_stack boolean?
---@field renames_builtins boolean?
---@field binaries_lose_source boolean?
---@field identity_variables string[]? a saved binary is used only where these are as they were
---@field variable_prefixes string[]? of the variables that may change what the compiler produces
---@field objects_need_one_version boolean?
---@field w_is_for_good boolean?
---@field worker_variables table<string, string>?
---@field compiles_elsewhere boolean?
---@field links_only_fresh_objects boolean?
---@field undefined_is_fatal boolean?
---@field crash_advice string?
---@field no_device_advice string?
---@field wrong_code_advice string?
---@field cuts_loops_short boolean?
---@field crashes_on_least_char boolean?
---@field takes_inline_ptx boolean?
---@field runs_elsewhere boolean? this and those below are in src/runtime/device.h too
---@field release_waits_for_kernels boolean?
---@field stages_writes_slowly boolean?
---@field times_launches_slowly boolean?
---@field fills_count_in_31_bits boolean?
---@field finish_skips_flushed_work boolean?
---@field flush_runs_the_queue boolean?
---@field ignores_slice_offsets boolean?
---@field waits_for_lost_server boolean?

local DRIVERS = {
  {
    platform = "^Portable Computing Language",
    -- A failed link returns no program; only the one passed to the callback has the log.
    link_log_in_callback = true,
    -- The linked program drops argument info unless asked again. Intel refuses the option.
    link_needs_argument_info = true,
    -- Asking for the binary compiles every kernel, which takes about six builds' time.
    slow_executable_binaries = true,
    -- A group's private variables all go on its thread's stack, whatever their size.
    group_shares_one_stack = true,
    -- Each built-in's name is a macro for `_cl_name`, and so is a kernel's that has that name.
    renames_builtins = true,
    variable_prefixes = { "POCL_" },
    identity_variables = {
      "POCL_EXTRA_BUILD_FLAGS",
      "POCL_WORK_GROUP_METHOD",
      "POCL_KERNELLIB_NAME",
    },
    crash_advice = "PoCL also aborts if a file in its own cache is damaged; remove POCL_CACHE_DIR, or ~/.cache/pocl",
    wrong_code_advice = "try POCL_WORK_GROUP_METHOD=cbs",
    no_device_advice = "PoCL has none if it cannot write to POCL_CACHE_DIR, or if POCL_DEVICES names none",
  },
  {
    platform = "^Portable Computing Language",
    version = "PoCL [1-3]%.",
    -- It inlines for ever at the first launch.
    cannot_recurse = true,
    -- Each kernel becomes a library of its own, with its own copy of each program-scope variable.
    kernels_copy_variables = true,
    -- It aborts if the name, with ".so", is too long for a file.
    longest_kernel_name = 250,
  },
  {
    platform = "^Portable Computing Language",
    device = "^basic",
    -- Completing a user event runs the waiting command under that event's own lock.
    user_events_deadlock = true,
  },
  {
    platform = "^Portable Computing Language",
    device_version = "pocl%-remote",
    -- Even a CPU shares neither memory nor cores with this process.
    runs_elsewhere = true,
    -- 6.0 sends its server the whole buffer for a sub-buffer.
    ignores_slice_offsets = true,
    -- Once the server has gone, the driver waits for it to come back, for ever.
    waits_for_lost_server = true,
    -- The server cannot see the client's headers.
    compiles_elsewhere = true,
    -- The server crashes on linking a library, or an object from its binary.
    links_only_fresh_objects = true,
    -- And on linking with a symbol that nothing defines.
    undefined_is_fatal = true,
  },
  {
    platform = "^Intel",
    -- A kernel that comes from a library, or from an object's binary, has no argument info.
    kernels_need_fresh_objects = true,
    -- It takes -cl-std=CLC++, and does not list the extension.
    knows_cpp = true,
    variable_prefixes = { "CL_CONFIG_", "VOLCANO_", "IGC_", "NEO", "Override", "Inject" },
  },
  {
    vendor_id = 0x10DE, -- NVIDIA's devices, under any platform
    runs_elsewhere = true,
    -- Freeing memory or code waits until every kernel in the process has ended.
    release_waits_for_kernels = true,
    -- It sends unpinned memory in stages, which are smaller and slower than ours.
    stages_writes_slowly = true,
    -- A fill faults from the 2^31st place of its pattern, counted from the buffer's start.
    fills_count_in_31_bits = true,
  },
  {
    platform = "^NVIDIA",
    -- It has no sub-groups, but `asm` reaches the instructions of its warps.
    takes_inline_ptx = true,
    -- clLinkProgram segfaults on an object that calls printf. One source built whole is fine.
    unlinkable_symbols = { ["llvm.nvvm.internal.printf.cl"] = "printf" },
    -- Every kernel reports groups of at most 256, and most run with the device's 1024.
    group_limit_is_understated = true,
    -- The argument info of a kernel with no parameters is PTX that does not assemble.
    argument_info_needs_parameters = true,
    -- While it assembles a program, every launch in that context waits.
    build_locks_context = true,
    -- An event with times costs twice as much as the launch itself.
    times_launches_slowly = true,
    -- After one build with -w, no build in the process has warnings.
    w_is_for_good = true,
    -- A context then opens sooner, and a worker runs nothing.
    worker_variables = { CUDA_DEVICE_MAX_CONNECTIONS = "1" },
    -- A longer one damages the heap.
    longest_kernel_name = 256,
    variable_prefixes = { "CUDA_FORCE_", "NV_", "__NV" },
  },
  {
    platform = "^Oclgrind",
    -- Commands run inside the call that flushes them or waits for them.
    flush_runs_the_queue = true,
    -- The compiler and the running kernels share one LLVM context, with no lock.
    compiler_is_single_threaded = true,
    -- A function's second call overwrites the values of its first.
    cannot_recurse = true,
    -- The linker exits the process.
    duplicates_are_fatal = true,
    -- Building and linking succeed, and then no kernel can be made.
    accepts_undefined_functions = true,
    -- Compiling aborts on a variable that the unit uses and does not define.
    extern_variables_are_fatal = true,
    -- Its reports of overruns take the number from `#line`, and the text from the raw source.
    misquotes_after_line_directive = true,
    -- Its reports quote the source only of a program that was not loaded from a binary.
    binaries_lose_source = true,
    variable_prefixes = { "OCLGRIND_" },
    identity_variables = { "OCLGRIND_BUILD_OPTIONS", "OCLGRIND_INTERACTIVE" },
  },
  {
    device = "^llvmpipe",
    -- It quietly ends a work item's loops once they have made 65,535 turns in all.
    cuts_loops_short = true,
    -- With AVX2, LLVM 15 crashes on the kernels for the least and the greatest of signed chars.
    crashes_on_least_char = true,
  },
  {
    platform = "^rusticl",
    -- In 22.3, clFinish does not wait for work that has been flushed.
    finish_skips_flushed_work = true,
    -- An object is in the lowest version of SPIR-V that suffices, and the linker refuses a mix.
    objects_need_one_version = true,
    -- The linker hangs.
    duplicates_are_fatal = true,
    -- It inlines for ever when the kernel is made.
    cannot_recurse = true,
    variable_prefixes = { "RUSTICL_", "CLC_", "GALLIVM_", "LP_", "MESA_", "AMD_DEBUG", "INTEL_" },
    no_device_advice = "rusticl has none unless RUSTICL_ENABLE names a driver, such as llvmpipe",
  },
  { platform = "^AMD", variable_prefixes = { "AMD_OCL_", "GPU_", "HSA_" } },
  {
    platform = "^Clover",
    variable_prefixes = { "CLOVER_" },
    no_device_advice = "Clover has one only for certain AMD GPUs",
  },
}

local quirks = {}

---@param devices clbuild.Device[]
---@param field string
---@param pattern string? nil for no condition
---@return boolean
local function any_has(devices, field, pattern)
  return not pattern
    or list.find(devices, function(device)
        return device[field]:find(pattern)
      end)
      ~= nil
end

---@param platform clbuild.Platform
---@param devices clbuild.Device[]
---@return clbuild.Quirks
function quirks.of_platform(platform, devices)
  local name, found = platform.name, {}
  for _, driver in ipairs(DRIVERS) do
    local applies = name:find(driver.platform or "")
      and (not driver.version or platform.version:find(driver.version))
      and (not driver.vendor_id or list.set(list.pluck(devices, "vendor_id"))[driver.vendor_id])
      and any_has(devices, "name", driver.device)
      and any_has(devices, "version", driver.device_version)
    found = list.merge(found, applies and driver or nil)
  end
  return found
end

---@type table<clbuild.Device, clbuild.Quirks>
local of_one = setmetatable({}, { __mode = "k" })

---@param devices clbuild.Device[] of one platform
---@return clbuild.Quirks
function quirks.of(devices)
  local first = devices[1]
  if devices[2] then
    return quirks.of_platform(first.platform, devices)
  end
  of_one[first] = of_one[first] or quirks.of_platform(first.platform, devices)
  return of_one[first]
end

return quirks
