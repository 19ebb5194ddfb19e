---@meta _

---Anything that owns a driver resource. `<close>` and the collector release it too.
---@class clbuild.Resource
local Resource = {}

---Twice is fine. Any other use afterwards is an error.
function Resource:release() end

---@class clbuild.Owned : clbuild.Resource
---@field context clbuild.Context

---@class clbuild.Context : clbuild.Resource
---@field device clbuild.Device the first
---@field devices clbuild.Device[]
---@field queue clbuild.Queue the default, which is in order
---@field image_formats { order: string, type: string }[]
local Context = {}

---Waits for all the queues.
function Context:finish() end

---Frees the memory that is kept for reuse by `zero = false` buffers.
function Context:trim() end

---@param spec clbuild.Spec
---@return clbuild.Program source
function Context:program(spec) end

---@param spec clbuild.Spec
---@return clbuild.Program object
function Context:compile(spec) end

---@param spec clbuild.Spec
---@return clbuild.Program executable
function Context:build(spec) end

---@param inputs clbuild.LinkInputs
---@return clbuild.Program library
function Context:library(inputs) end

---@param inputs clbuild.LinkInputs
---@return clbuild.Program executable
function Context:link(inputs) end

---Opens what `program:save` wrote.
---@param path string
---@param options { devices: clbuild.Device[]?, cache: (boolean | "always")? }?
---@return clbuild.Program
function Context:load(path, options) end

---@param type clbuild.Type
---@param contents integer | clbuild.Data a count gives zeros
---@param options { access: clbuild.Access?, zero: boolean?, svm: boolean? }?
---@return clbuild.Buffer
function Context:buffer(type, contents, options) end

---Pinned memory, which moves to and from the device at full speed.
---@param type clbuild.Type
---@param contents integer | clbuild.Data
---@return clbuild.Host
function Context:host(type, contents) end

---@param options clbuild.ImageOptions
---@return clbuild.Image
function Context:image(options) end

---@param options { normalized: boolean?, addressing: clbuild.Addressing?, filter: ("nearest" | "linear")? }?
---@return clbuild.Sampler
function Context:sampler(options) end

---@param options { device: clbuild.Device?, profiling: boolean?, out_of_order: boolean? }?
---@return clbuild.Queue
function Context:new_queue(options) end

---@return clbuild.Event
function Context:user_event() end

---Calls `body`, and writes its builds, transfers and kernels as Chrome trace JSON.
---@param path string
---@param body function
---@param ... any its arguments
---@return any ... its results
function Context:trace(path, body, ...) end
