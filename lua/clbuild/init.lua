-- clbuild: build and run OpenCL from Lua. The objects' members are declared in types/.

local errors = require "clbuild.errors"

local cache = require "clbuild.cache"
local core = require "clbuild.core"
local devices = require "clbuild.devices"
local display = require "clbuild.display"
local kernels = require "clbuild.build.kernel"
local programs = require "clbuild.build.program"
local struct = require "clbuild.struct"
local timeline = require "clbuild.timeline"

---@param class string
---@param part "methods" | "fields"
---@param members table<string, function>
local function add(class, part, members)
  for name, member in pairs(members) do
    core.classes[class][part][name] = part == "methods" and core.entry(member) or member
  end
end

add("platform", "fields", { problem = devices.platform_problem })
add("device", "methods", { supports = devices.supports })
add("context", "methods", { user_event = devices.user_event, trace = timeline.trace })
add("context", "methods", programs.context_methods)
add("program", "methods", programs.methods)
add("program", "fields", programs.fields)
add("kernel", "methods", kernels.methods)
add("kernel", "methods", { time = require "clbuild.timing" })
add("kernel", "fields", kernels.fields)
add("struct", "fields", { declaration = struct.declaration })
for _, class in pairs(core.classes) do
  class.metatable.__tostring = display.object
end

---@class clbuild
local cl = {}

---@type string
cl.version = require "clbuild.version"

---Every installed platform; empty when there is no driver.
---@type fun(): clbuild.Platform[]
cl.platforms = core.platforms

---The devices that match: "gpu", "cpu", "accelerator", or part of a device's or platform's name.
---@type fun(selector: string?): clbuild.Device[]
cl.devices = core.entry(devices.list)

---Opens a context. With no argument: `CLBUILD_DEVICE`, else a GPU, else any device.
---@type fun(choice: (string | clbuild.Device | clbuild.Device[])?): clbuild.Context
cl.context = core.entry(devices.open)

---A struct type, laid out as OpenCL C would. Each field is `{ name, type [, array length] }`.
---@type fun(name: string, fields: [string, clbuild.Type, integer?][]): clbuild.Struct
cl.struct = core.entry(struct.new)

---@type fun(type: clbuild.Type): integer
cl.sizeof = core.sizeof

---An argument with its type stated, for a parameter whose type the driver cannot tell.
---@type fun(type: clbuild.Type, value: clbuild.Element): clbuild.Value
cl.value = core.value

---The argument for a `local` pointer.
---@type fun(type: clbuild.Type, count: integer): clbuild.LocalMemory
cl.localmem = core.localmem

---The argument for a pointer to nothing.
---@type clbuild.Null
cl.null = core.new_null()

---Waits for all the events.
---@type fun(events: clbuild.Event[] | clbuild.Event)
cl.wait = core.wait

---Seconds on a monotonic wall clock.
---@type fun(): number
cl.clock = core.system.clock

---Whether a value that `pcall` caught is one of clbuild's errors.
---@type fun(value: any): boolean
cl.is_error = errors.is_error

---Diagnostics as a compiler prints them, each with its source line and a caret.
---@type fun(diagnostics: clbuild.Diagnostic[]): string
cl.format_diagnostics = core.entry(require("clbuild.build.diagnostics").format_checked)

---@type { dir: (fun(): string?), stats: (fun(): clbuild.CacheStats), clear: (fun(): integer) }
cl.cache = { dir = cache.dir, stats = cache.stats, clear = cache.clear }

---What an object can do, or with no argument what this module can, as text.
---@param subject any?
---@return string
function cl.help(subject)
  return subject == nil and (display.help(cl):gsub("^[^\n]*", "clbuild " .. cl.version))
    or display.help(subject)
end

return cl
