---@meta _

---@alias clbuild.Events clbuild.Event | clbuild.Event[]

---@class clbuild.TransferOptions
---@field wait clbuild.Events?
---@field to (integer | integer[])? a position
---@field from (integer | integer[])?
---@field count integer?
---@field region integer[]? the sizes of a rectangle or box
---@field to_shape integer[]? the sizes of the whole array
---@field from_shape integer[]?

---@class clbuild.Queue : clbuild.Owned
---@field device clbuild.Device
---@field profiling boolean
---@field out_of_order boolean
local Queue = {}

function Queue:finish() end

function Queue:flush() end

---@param wait (clbuild.Events | { wait: clbuild.Events })? by default, all before it in the queue
---@return clbuild.Event
function Queue:marker(wait) end

---A marker that later commands wait for.
---@param wait (clbuild.Events | { wait: clbuild.Events })?
---@return clbuild.Event
function Queue:barrier(wait) end

---@param buffer clbuild.Buffer
---@param host clbuild.Host
---@param options clbuild.TransferOptions?
---@return clbuild.Event
function Queue:write(buffer, host, options) end

---@param buffer clbuild.Buffer
---@param host clbuild.Host
---@param options clbuild.TransferOptions?
---@return clbuild.Event
function Queue:read(buffer, host, options) end

---@param to clbuild.Buffer
---@param from clbuild.Buffer
---@param options clbuild.TransferOptions?
---@return clbuild.Event
function Queue:copy(to, from, options) end

---@class clbuild.Event : clbuild.Owned
---@field name string
---@field status "queued" | "submitted" | "running" | "complete" | "failed"
---@field duration number device seconds; it waits, and needs a profiling queue
local Event = {}

---@return self
function Event:wait() end

---In a coroutine, yields the event until it is done. Elsewhere, waits.
---@return self
function Event:await() end

---For a user event.
function Event:complete() end

---For a user event. The work that waits for it is abandoned.
function Event:fail() end
