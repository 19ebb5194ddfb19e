---@meta _

---@alias clbuild.Type string | clbuild.Struct an OpenCL C name such as "uint4", or a struct
---@alias clbuild.Element number | table a list for a vector, a keyed table for a struct
---@alias clbuild.Data clbuild.Element[] | string | clbuild.Host
---@alias clbuild.Access "r" | "w" | "rw" | "read_only" | "write_only" | "read_write"

---@class clbuild.Struct
---@field name string
---@field size integer
---@field alignment integer
---@field fields { name: string, type: clbuild.Type, offset: integer, length: integer? }[]
---@field declaration string in OpenCL C

---@class clbuild.Value
---@field type clbuild.Type
---@field value clbuild.Element

---@class clbuild.LocalMemory
---@field type clbuild.Type
---@field count integer

---@class clbuild.Null

---Positions count from 1, and ranges include both ends.
---@class clbuild.Array : clbuild.Owned
---@field type clbuild.Type
---@field bytes integer
---@field [integer] any
---@operator len: integer
local Array = {}

---@param i integer?
---@param j integer?
---@return any[]
function Array:read(i, j) end

---@param i integer?
---@param j integer?
---@return string
function Array:read_bytes(i, j) end

---@param data clbuild.Data
---@param i integer?
---@return self
function Array:write(data, i) end

---@param value clbuild.Element
---@param i integer?
---@param j integer?
---@return self
function Array:fill(value, i, j) end

---@class clbuild.Host : clbuild.Array

---@class clbuild.Buffer : clbuild.Array
---@field access "r" | "w" | "rw" what kernels may do
---@field aligned boolean a kernel can take this view
---@field address integer? of shared virtual memory
local Buffer = {}

---@param source clbuild.Buffer
---@param i integer?
---@return self
function Buffer:copy_from(source, i) end

---@param host clbuild.Host
---@param i integer?
---@return clbuild.Host host
function Buffer:read_into(host, i) end

---@param i integer?
---@param j integer?
---@return clbuild.Buffer view
function Buffer:slice(i, j) end

---@param type clbuild.Type
---@return clbuild.Buffer view
function Buffer:as(type) end

---@param other clbuild.Buffer
---@return boolean
function Buffer:overlaps(other) end

---@param mode clbuild.Access?
---@return clbuild.Host mapping which ends when it is released
function Buffer:map(mode) end

---@class clbuild.ImageOptions
---@field [integer] integer width, height, depth, layers
---@field width integer?
---@field height integer?
---@field depth integer?
---@field layers integer?
---@field order string? "rgba" by default
---@field type string? "unorm_int8" by default
---@field data clbuild.Data?
---@field access clbuild.Access?

---A pixel is its channels as they are stored: 0 to 255 for "unorm_int8".
---@class clbuild.Image : clbuild.Owned
---@field width integer
---@field height integer?
---@field depth integer?
---@field layers integer?
---@field order string
---@field type string
---@field pixel_type string
---@field bytes integer
local Image = {}

---@return any[]
function Image:read() end

---@return string
function Image:read_bytes() end

---@param data clbuild.Data
---@return self
function Image:write(data) end

---@param pixel clbuild.Element
---@return self
function Image:fill(pixel) end

---@param source clbuild.Image
---@return self
function Image:copy_from(source) end

---@alias clbuild.Addressing "none" | "clamp_to_edge" | "clamp" | "repeat" | "mirrored_repeat"

---@class clbuild.Sampler : clbuild.Owned
---@field normalized boolean
---@field addressing clbuild.Addressing
---@field filter "nearest" | "linear"
