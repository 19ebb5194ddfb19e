-- Data-parallel algorithms. They run on the context's default queue, and wait only when they
-- return a Lua value. docs/algorithms.md has the rules for types, overflow and NaN.

local Workspace = require "clbuild.algorithm.workspace"
local check = require "clbuild.support.check"
local entry = require("clbuild.support.objects").entry
local map = require "clbuild.algorithm.map"
local reduce = require "clbuild.algorithm.reduce"
local scan = require "clbuild.algorithm.scan"

---@alias clbuild.Inputs table<string, clbuild.Buffer | clbuild.Value | number>

---@class clbuild.CodeOptions
---@field preamble string? OpenCL C to go before the expression, such as prototypes
---@field link (clbuild.Program | clbuild.Program[])? objects or libraries that it calls

---@class clbuild.MapOptions : clbuild.CodeOptions
---@field type clbuild.Type?
---@field out clbuild.Buffer?

---@class clbuild.ScanOptions : clbuild.CodeOptions
---@field exclusive boolean?
---@field op string? over x and y; associative
---@field identity number?
---@field out clbuild.Buffer?

---@class clbuild.FilterOptions : clbuild.CodeOptions
---@field inputs clbuild.Inputs? more names for the condition

---@alias clbuild.Reduction fun(source: clbuild.Buffer | string, inputs: clbuild.Inputs?, options: clbuild.MapOptions?): number?

---@class clbuild.algorithm
local algorithm = {}

---One element for each index, from an expression over the inputs.
---@type fun(expression: string, inputs: clbuild.Inputs, options: clbuild.MapOptions?): clbuild.Buffer
algorithm.map = entry(map.map)

---From `first` to `last`, both included.
---@type fun(ctx: clbuild.Context, type: string, first: number, last: number, step: number?): clbuild.Buffer
algorithm.range = entry(map.range)

---The same seed gives the same bits on every device.
---@type fun(ctx: clbuild.Context, type: string, count: integer, options: { seed: integer?, distribution: ("uniform" | "normal")? }?): clbuild.Buffer
algorithm.random = entry(map.random)

---@type clbuild.Reduction
algorithm.sum = entry(reduce.sum)

---@type clbuild.Reduction
algorithm.min = entry(reduce.min)

---@type clbuild.Reduction
algorithm.max = entry(reduce.max)

---The first position of the least element, from 1.
---@type clbuild.Reduction
algorithm.argmin = entry(reduce.argmin)

---The first position of the greatest element, from 1.
---@type clbuild.Reduction
algorithm.argmax = entry(reduce.argmax)

---Combines the elements in order, with an associative expression over x and y.
---@type fun(buffer: clbuild.Buffer, op: string, identity: number?, options: clbuild.CodeOptions?): number?
algorithm.reduce = entry(scan.reduce)

---Running totals.
---@type fun(buffer: clbuild.Buffer, options: clbuild.ScanOptions?): clbuild.Buffer
algorithm.scan = entry(scan.scan)

---The elements x for which the condition holds, in order.
---@type fun(buffer: clbuild.Buffer, condition: string, options: clbuild.FilterOptions?): clbuild.Buffer
algorithm.filter = entry(scan.filter)

---In place and stable. `values` is permuted along with the keys.
---@type fun(keys: clbuild.Buffer, options: { values: clbuild.Buffer?, descending: boolean? }?): clbuild.Buffer
algorithm.sort = entry((require "clbuild.algorithm.sort"))

---Frees the scratch memory that the algorithms keep for reuse in a context.
---@type fun(ctx: clbuild.Context)
algorithm.trim = entry(function(ctx)
  Workspace.of(check.object(ctx, "context", "context")):trim()
end)

return algorithm
