---@meta _

---@class clbuild.BuildOptions
---@field name string? in messages
---@field headers table<string, string | clbuild.Program>?
---@field include (string | string[])?
---@field defines table<string, number | string | boolean>?
---@field std string? such as "CL2.0"
---@field options (string | string[])?
---@field devices clbuild.Device[]?
---@field cache (boolean | "always")?

---@class clbuild.SpecTable : clbuild.BuildOptions
---@field source (string | string[])?
---@field file string?
---@field il string? SPIR-V

---@alias clbuild.Spec string | clbuild.SpecTable

---The list part has the inputs; the keys are the defaults of those that are specs.
---@class clbuild.LinkInputs : clbuild.BuildOptions
---@field link_options (string | string[])?
---@field [integer] clbuild.Program | clbuild.Spec

---@alias clbuild.ProgramKind "source" | "object" | "library" | "executable"

---@class clbuild.Program : clbuild.Owned
---@field kind clbuild.ProgramKind
---@field name string
---@field devices clbuild.Device[]
---@field log string
---@field diagnostics clbuild.Diagnostic[] the warnings
---@field kernels string[]
---@field cached boolean
---@field files string[] those on disk that it was made from
---@field fingerprint string a digest of its code and options, the same in every release
local Program = {}

---@param options clbuild.BuildOptions?
---@return clbuild.Program object
function Program:compile(options) end

---@param options clbuild.BuildOptions?
---@return clbuild.Program executable
function Program:build(options) end

---@param name string
---@return clbuild.Kernel
function Program:kernel(name) end

---@return clbuild.Program rebuilt from its files as they are now
function Program:reload() end

---@param path string
---@param options { sources: boolean? }?
---@return self
function Program:save(path, options) end

---@param device clbuild.Device?
---@return string bytes the driver's own
function Program:binary(device) end

---@class clbuild.RangeTable
---@field [integer] integer 1 to 3 sizes
---@field group (integer | integer[])?
---@field offset (integer | integer[])?
---@field queue clbuild.Queue?
---@field wait clbuild.Events?

---@alias clbuild.Range integer | clbuild.RangeTable
---@alias clbuild.Argument clbuild.Element | clbuild.Buffer | clbuild.Image | clbuild.Sampler | clbuild.Value | clbuild.LocalMemory | clbuild.Null

---@class clbuild.Parameter
---@field name string
---@field type string? as written; nil where the driver has no argument info
---@field space ("global" | "constant" | "local" | "private")?
---@field access string? of an image
---@field const boolean?

---@class clbuild.Limits
---@field max_group_size integer
---@field group_size_multiple integer
---@field local_bytes integer
---@field private_bytes integer
---@field required_group integer[]?

---In seconds.
---@class clbuild.Timing
---@field median number
---@field min number
---@field max number
---@field mean number
---@field deviation number
---@field runs integer

---@class clbuild.Kernel : clbuild.Owned
---@field name string
---@field signature string
---@field parameters clbuild.Parameter[]
local Kernel = {}

---Enqueues a launch. With no arguments it uses the bound ones.
---@param range clbuild.Range
---@param ... clbuild.Argument
function Kernel:run(range, ...) end

---@param range clbuild.Range
---@param ... clbuild.Argument
---@return clbuild.Event
function Kernel:enqueue(range, ...) end

---@param arguments table<string | integer, clbuild.Argument> by name or position
---@return self
function Kernel:bind(arguments) end

---Forgets all its arguments, and so stops keeping them alive.
---@return self
function Kernel:unbind() end

---Runs the kernel several times.
---@param range clbuild.Range
---@param ... clbuild.Argument
---@return number median device seconds
---@return clbuild.Timing
function Kernel:time(range, ...) end

---@param device clbuild.Device?
---@return clbuild.Limits
function Kernel:limits(device) end

---What a parameter, or what it points to, really is, with typedefs resolved.
---@param parameter string | integer
---@return clbuild.Type?
function Kernel:type_of(parameter) end

---@class clbuild.CacheStats
---@field dir string?
---@field entries integer
---@field bytes integer
---@field limit integer
---@field hits integer in this Lua state
---@field misses integer
