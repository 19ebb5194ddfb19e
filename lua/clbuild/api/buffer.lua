-- The class buffer. A new method is listed here; if it is written in C, it also goes in the table
-- at the end of src/bind/buffer.c.

local class = require "clbuild.api.class"
local display = require "clbuild.api.display"
local iterate = require "clbuild.api.iterate"

local natives = class.natives "buffer"

---@alias clbuild.Element number | table a list for a vector, a keyed table for a struct
---@alias clbuild.Data clbuild.Element[] | string | clbuild.Host
---@alias clbuild.Access "r" | "w" | "rw" | "read_only" | "write_only" | "read_write"

---@class clbuild.BufferOptions
---@field access clbuild.Access?
---@field zero boolean?
---@field svm boolean?

---Positions count from 1, and ranges include both ends.
---@class clbuild.Array : clbuild.Owned
---@field type clbuild.Type
---@field bytes integer
---@field [integer] any
---@operator len: integer

---@class clbuild.Buffer : clbuild.Array
---@field access "r" | "w" | "rw" what kernels may do
---@field aligned boolean a kernel can take this view
---@field address integer? of shared virtual memory
local Buffer = {}

---Elements i to j, in a list.
---@type fun(self: self, i: integer?, j: integer?): any[]
Buffer.read = natives.read

---Elements i to j, as a string of bytes.
---@type fun(self: self, i: integer?, j: integer?): string
Buffer.read_bytes = natives.read_bytes

---Fills a host array with the elements from position i.
---@type fun(self: self, host: clbuild.Host, i: integer?): clbuild.Host
Buffer.read_into = natives.read_into

---Writes a list, a string of bytes or a host array at position i.
---@type fun(self: self, data: clbuild.Data, i: integer?): self
Buffer.write = natives.write

---Sets elements i to j to one value.
---@type fun(self: self, value: clbuild.Element, i: integer?, j: integer?): self
Buffer.fill = natives.fill

---Copies another buffer to position i, on the device.
---@type fun(self: self, source: clbuild.Buffer, i: integer?): self
Buffer.copy_from = natives.copy_from

---A view of elements i to j, in the same memory.
---@type fun(self: self, i: integer?, j: integer?): clbuild.Buffer
Buffer.slice = natives.slice

---A view of the same bytes as another type.
---@type fun(self: self, type: clbuild.Type): clbuild.Buffer
Buffer.as = natives.as

---Whether the two share any memory.
---@type fun(self: self, other: clbuild.Buffer): boolean
Buffer.overlaps = natives.overlaps

---A host array over the buffer's memory. The mapping ends when that is released.
---@type fun(self: self, mode: clbuild.Access?): clbuild.Host
Buffer.map = natives.map

class.define("buffer", Buffer, {}, display.array, iterate)
