-- What the specs share. Its checks raise plain errors, so that they work in a subprocess too.

local cl = require "clbuild"
local shim = require "shim"
local system = require("clbuild.core").system

local t = { root = system.realpath ".", build = system.realpath(os.getenv "CLBUILD_BUILD") }

local preloaded = os.getenv "LD_PRELOAD" or ""

---A sanitizer's or Oclgrind's library is for Lua and its workers, not for the shell and its tools.
local function popen(command)
  local _ <close> = t.setenv("LD_PRELOAD", nil)
  return io.popen(command)
end

t.interpreter = os.getenv "CLBUILD_LUA"
t.seed = tonumber(os.getenv "FUZZ_SEED") or 1

local DRIVERS = {
  ["PoCL 3"] = "pocl3",
  ["PoCL"] = "pocl7",
  Intel = "intel",
  NVIDIA = "nvidia",
  Oclgrind = "oclgrind",
  rusticl = "rusticl",
}

-- The context opens at its first use.
setmetatable(t, {
  __index = function(_, key)
    if key == "ctx" then
      t.ctx = cl.context()
      return t.ctx
    end
  end,
})

---@return string driver pocl3, pocl7, intel, nvidia, oclgrind, rusticl, remote or other
function t.driver()
  local platform = t.ctx.device.platform
  local text = platform.name .. " " .. platform.version
  local driver = DRIVERS[text:match "PoCL 3" or text:match "PoCL" or text:match "^%a+"] or "other"
  return t.ctx.device.version:find "pocl%-remote" and "remote" or driver
end

---@param ... string drivers, or pocl for both of its versions
---@return boolean
function t.on(...)
  local driver = t.driver()
  for _, name in ipairs { ... } do
    if driver:find(name, 1, true) then
      return true
    end
  end
  return false
end

---CLBlast's and VkFFT's kernels are too much for two drivers, and they keep memory to the end.
function t.has_math()
  return not t.on("oclgrind", "rusticl") and not preloaded:find "asan"
end

function t.has(text, ...)
  for _, part in ipairs { ... } do
    if not tostring(text):find(part, 1, true) then
      error(("expected %q in:\n%s"):format(part, text), 2)
    end
  end
  return text
end

function t.lacks(text, part)
  if tostring(text):find(part, 1, true) then
    error(("expected no %q in:\n%s"):format(part, text), 2)
  end
end

---@param kind string
---@param parts string | string[] of the error's text
---@return clbuild.Error
function t.fails(kind, parts, action, ...)
  local ok, err = pcall(action, ...)
  if ok or not cl.is_error(err) or err.kind ~= kind then
    error(
      ("expected a %s error, got %s"):format(
        kind,
        ok and "success" or ("%s: %s"):format(err.kind, err)
      ),
      2
    )
  end
  return t.has(err, table.unpack(type(parts) == "table" and parts or { parts }))
end

function t.K(expression)
  return ("kernel void k(global int *o) { o[0] = %s; }"):format(expression)
end

---Runs the kernel `k` of a program or a spec on one element.
function t.result(program, element)
  program = type(program) == "userdata" and program or t.ctx:build(program)
  local out = program.context:buffer(element or "int", 1)
  program:kernel("k"):run(1, out)
  return out[1]
end

function t.kernel(source, ctx)
  local program = (ctx or t.ctx):build(source)
  return program:kernel(program.kernels[1])
end

function t.list(count, item)
  local items = {}
  for i = 1, count do
    items[i] = item(i)
  end
  return items
end

function t.quote(word)
  return "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
end

function t.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read "a"
end

function t.write(path, bytes)
  popen("mkdir -p " .. t.quote(path:match "^(.*)/")):close()
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(bytes))
  return path
end

---@param files table<string, string>?
---@return string path of a new folder
function t.folder(files)
  local pipe <close> = popen 'mktemp -d "$CLBUILD_SCRATCH/XXXXXX"'
  local folder = pipe:read "l"
  for name, bytes in pairs(files or {}) do
    t.write(folder .. "/" .. name, bytes)
  end
  return folder
end

---@param path string? which kernels the algorithms use; nil for the device's own
function t.context_for(path)
  local _ <close> = t.setenv("CLBUILD_ALGORITHMS", path)
  local _ <close> = t.setenv("OCLGRIND_DATA_RACES", "1") -- tools/run-specs fails on any report
  local ctx = cl.context(t.ctx.device)
  require("clbuild.algorithm.engine.hardware").of(ctx) -- the first use fixes the path
  return ctx
end

---@return string line of source that no driver has in its own cache
function t.unique()
  return ("typedef int unique_%s;\n"):format(t.folder():match "%w+$")
end

---A hang ends as status 124, after SPEC_TIMEOUT seconds.
---@return string output with standard error
---@return integer status
function t.run(command)
  local pipe =
    popen(("timeout ${SPEC_TIMEOUT:-240} sh -c %s 2>&1 </dev/null"):format(t.quote(command)))
  -- In a 32-bit run, the 64-bit shell that starts Lua complains of the shim.
  local output = pipe:read("a"):gsub("ERROR: ld%.so: [^\n]*wrong ELF class[^\n]*\n", "")
  return output, select(3, pipe:close())
end

---@return string output
function t.succeeds(command)
  local output, status = t.run(command)
  return status == 0 and output
    or error(("%s\nended with %d:\n%s"):format(command, status, output), 2)
end

---@param with_shim boolean?
---@return string prefix for a command that uses OpenCL
function t.env(with_shim)
  local libraries = { preloaded }
  if with_shim then -- after a sanitizer, which must come first, and before Oclgrind
    table.insert(libraries, preloaded:find "asan" and 2 or 1, t.build .. "/shim.so")
  end
  return ("env LD_PRELOAD=%s "):format(t.quote(table.concat(libraries, " ")))
end

---@param text string a script, which gets `cl`, `t` and `shim`
---@param variables string? as the shell writes them
---@return string command that runs it behind the shim
function t.command(text, variables)
  local opening = 'local cl, t, shim = require "clbuild", require "spec.support", require "shim" '
  local file = t.write(t.folder() .. "/script.lua", opening .. text)
  return ("%s%s %s %s"):format(t.env(true), variables or "", t.interpreter, file)
end

---@return string output of a script that must end well
function t.script(text, variables)
  return t.succeeds(t.command(text, variables))
end

---@return string path of a `clbuild` command that runs this tree
function t.clbuild()
  local script = ('#!/bin/sh\nexec %s%s %s/bin/clbuild "$@"\n'):format(
    t.env(),
    t.interpreter,
    t.root
  )
  local file = t.write(t.folder() .. "/clbuild", script)
  t.succeeds("chmod +x " .. file)
  return file
end

---Sets a variable until the result is closed.
function t.setenv(name, value)
  local before = os.getenv(name)
  shim.setenv(name, value)
  return setmetatable({}, {
    __close = function()
      shim.setenv(name, before)
    end,
  })
end

return t
