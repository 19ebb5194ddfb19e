-- The skips that are expected. Any other is reported, and in CI it is a failure.

-- Each reason, with where it may be given: drivers as t.on names them, "asan", "lua55", a
-- SPEC_PLACE of tools/systems.mk, or "any".
-- A missing tool belongs here only for NVIDIA, which CI does not have.
-- stylua: ignore
local EXPECTED = {
  -- What the device lacks.
  ["the device has no doubles"] = { "rusticl" },
  ["the device has no pipes"] = { "pocl", "nvidia", "oclgrind", "rusticl", "remote" },
  ["the device has no atomic types"] = { "oclgrind" },
  ["the device takes no SPIR-V"] = { "pocl3", "nvidia", "oclgrind", "rusticl" },
  ["the device lacks cl_khr_il_program"] = { "pocl3", "nvidia", "oclgrind", "rusticl" },
  ["the device cannot allocate that much at once"] = { "any" },
  ["the device does not share the process's memory"] = { "nvidia", "oclgrind", "rusticl", "portable", "i386" },
  ["the device is local"] = { "pocl", "intel", "nvidia", "oclgrind", "rusticl" },
  ["the driver has no warps"] = { "pocl3", "oclgrind", "rusticl" },
  ["the driver has only one device"] = { "intel", "nvidia", "oclgrind", "rusticl" },
  ["the libraries do not run here"] = { "oclgrind", "rusticl", "asan" },

  -- What a driver does wrongly, or too slowly.
  ["the driver does half arithmetic without the extension"] = { "intel", "nvidia" },
  ["the driver gives no log for a failed link"] = { "nvidia", "oclgrind", "remote" },
  ["the driver is too slow, or cuts long loops short"] = { "oclgrind", "rusticl" },
  ["the remote driver is too slow"] = { "remote" },
  ["the simulator would take hours"] = { "oclgrind" },
  ["the simulator would take minutes"] = { "oclgrind" },
  ["NVIDIA accepts a file-scope const"] = { "nvidia" },
  ["Oclgrind aborts on it, before anything can be asked"] = { "oclgrind" },
  ["Oclgrind aborts when two threads run kernels"] = { "oclgrind" },
  ["Oclgrind does not define __FAST_RELAXED_MATH__"] = { "oclgrind" },
  ["Oclgrind runs kernels on the thread that waits"] = { "oclgrind" },
  ["its objects are SPIR-V"] = { "rusticl" },
  ["llvmpipe ends any loop after 65535 turns"] = { "rusticl" },
  ["llvmpipe runs groups of at most 32"] = { "rusticl" },
  ["rusticl gives a struct that holds a union the wrong size"] = { "rusticl" },
  ["rusticl keeps no log of a build that succeeds"] = { "rusticl" },

  -- Specs for one driver.
  ["it takes two devices, and one driver is enough"] = { "pocl7", "intel", "nvidia", "oclgrind", "rusticl" },
  ["one driver is enough"] = { "pocl7", "intel", "nvidia", "oclgrind", "rusticl", "asan" },
  ["only CPU devices reserve address space, and the sanitizer needs all of it"] = { "nvidia", "oclgrind", "rusticl", "asan", "portable", "i386" },
  ["only Intel's driver is known to have them"] = { "pocl", "nvidia", "oclgrind", "rusticl" },
  ["only NVIDIA's does"] = { "pocl", "intel", "oclgrind", "rusticl" },
  ["only Oclgrind quotes it"] = { "pocl", "intel", "nvidia", "rusticl" },
  ["only PoCL 3.1 aborts on it"] = { "pocl7", "intel", "nvidia", "oclgrind", "rusticl" },
  ["only PoCL 3.1 copies them"] = { "pocl7", "intel", "nvidia", "oclgrind", "rusticl" },
  ["only rusticl aborts on a program-scope variable"] = { "pocl", "intel", "nvidia", "oclgrind" },
  ["only PoCL can be told to have no device"] = { "intel", "nvidia", "oclgrind", "rusticl" },
  ["only PoCL keeps a group's on one stack"] = { "intel", "nvidia", "oclgrind", "rusticl" },
  ["the driver checks for neither"] = { "pocl", "intel", "nvidia", "rusticl", "remote" },

  -- What the machine lacks, and no setup can give it.
  ["only root can act as two users"] = { "any" },
  ["this file system has no ACLs"] = { "any" },

  -- Other systems.
  ["the shim takes every argument for one word"] = { "i386" },
  ["only Linux has files with no name"] = { "portable" },

  -- Tools.
  ["it needs clang-15 and llvm-spirv-15, which make setup-all installs"] = { "nvidia" },
  ["Debian has lua-readline only up to Lua 5.4"] = { "lua55" },
  ["lua-luv is not installed for this Lua"] = { "lua55" },
  ["the sanitizer takes the signal"] = { "asan" },
  ["Oclgrind is not installed"] = { "nvidia" },
  ["the other samples ran, but one needs Oclgrind"] = { "nvidia" },
  ["this copy lacks the project's history"] = { "nvidia" },
}

local IS_CI = (os.getenv "CI" or "") ~= ""

---@return string[] places that name this run
local function places()
  local t = require "spec.support"
  local names = { t.driver() }
  names[#names + 1] = t.env():find "asan" and "asan" or nil
  names[#names + 1] = _VERSION == "Lua 5.5" and "lua55" or nil
  names[#names + 1] = os.getenv "SPEC_PLACE"
  return names
end

---@param reason string
---@return string? complaint which says what to add; nil if the skip is expected
---@return boolean is_failure
return function(reason)
  if not IS_CI and reason:find "make setup%-all" then
    return nil, false
  end
  local here = places()
  for _, allowed in ipairs(EXPECTED[reason] or {}) do
    for _, place in ipairs(here) do
      if allowed == "any" or place:find(allowed, 1, true) then
        return nil, false
      end
    end
  end
  local entry = EXPECTED[reason] and ("%q to the entry [%q]"):format(here[#here], reason)
    or ("the line  [%q] = { %q },"):format(reason, here[#here])
  local text = "unexpected skip on %s. If it is right, add to spec/support/skips.lua %s"
  return text:format(table.concat(here, " with "), entry), IS_CI
end
