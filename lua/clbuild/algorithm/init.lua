-- Data-parallel algorithms. They run on the context's default queue, and wait only when they
-- need a value in Lua. docs/algorithms.md has the rules for shapes, types, overflow and NaN.

local by_key = require "clbuild.algorithm.by_key"
local check = require "clbuild.support.check"
local entry = require("clbuild.support.objects").entry
local maps = require "clbuild.algorithm.map"
local reduce = require "clbuild.algorithm.reduce"
local scan = require "clbuild.algorithm.scan"
local sorting = require "clbuild.algorithm.sort"
local whole = require "clbuild.algorithm.expression.whole"

---@alias clbuild.Inputs table<string, clbuild.Buffer | clbuild.Whole | clbuild.Value | number>

---@class clbuild.CodeOptions
---@field preamble string? OpenCL C to go before the expression, such as prototypes
---@field link (clbuild.Program | clbuild.Program[])? objects or libraries that it calls

---@class clbuild.EachOptions : clbuild.CodeOptions
---@field shape clbuild.Shape? where the inputs do not give it
---@field writes (string | string[])? the inputs to store back

---@class clbuild.MapOptions : clbuild.EachOptions
---@field type clbuild.Type? of the values; by default it follows from the inputs
---@field out clbuild.Buffer? to fill and return, in place of a new buffer

---@class clbuild.OpOptions : clbuild.CodeOptions
---@field type clbuild.Type? of the totals, which then keep their low bits

---@class clbuild.KeyOptions : clbuild.OpOptions
---@field exact boolean? false lets floats be added in any order

---@class clbuild.ScatterOptions
---@field op ("add" | "min" | "max")? by default the last of equal positions wins
---@field axis integer? the positions then pick whole rows or columns
---@field exact boolean? false lets floats be added in any order

---@class clbuild.ReductionOptions : clbuild.MapOptions
---@field axis (integer | integer[])? gives a buffer without those axes
---@field keep_axis boolean? leaves them in, with size 1

---@class clbuild.VarianceOptions : clbuild.ReductionOptions
---@field ddof integer? what to take from the count that divides it

---@class clbuild.ScanOptions : clbuild.CodeOptions
---@field axis integer? the total starts again for each line along it
---@field exclusive boolean? each total leaves out its own element
---@field op string? an associative expression over x and y; by default their sum
---@field identity number? the value that `op` leaves any other unchanged by
---@field type clbuild.Type? of the totals
---@field out clbuild.Buffer? to fill and return; it may be the input

---@class clbuild.FilterOptions : clbuild.CodeOptions
---@field inputs clbuild.Inputs? more names for the condition

---@class clbuild.HistogramOptions
---@field bins integer? 10 by default
---@field min number? the first edge; by default the least element
---@field max number? the last edge; by default the greatest element
---@field weights clbuild.Buffer? what each element adds to its bin, in place of 1
---@field exact boolean? false lets float weights be added in any order

---@class clbuild.RandomOptions
---@field seed integer? by default from math.random
---@field min number? the least value
---@field max number? the greatest integer, or the float that all are below
---@field distribution ("uniform" | "normal")? uniform by default
---@field exact boolean? false lets a GPU use its own functions for normal deviates

---@alias clbuild.Reduction fun(source: clbuild.Buffer | string, inputs: (clbuild.Inputs | clbuild.ReductionOptions)?, options: clbuild.ReductionOptions?): any

---@class clbuild.algorithm
local algorithm = {}

---One element for each index, from an expression over the inputs.
---@type fun(expression: string, inputs: clbuild.Inputs, options: clbuild.MapOptions?): clbuild.Buffer
algorithm.map = entry(maps.map)

---Runs statements for each index, and stores back the inputs that they assign to.
---@type fun(statements: string, inputs: clbuild.Inputs, options: clbuild.EachOptions?)
algorithm.each = entry(maps.each)

---An input that an expression sees as a pointer, to index as it likes.
---@type fun(buffer: clbuild.Buffer): clbuild.Whole
algorithm.whole = entry(whole.new)

---From `first` to `last`, both included.
---@type fun(ctx: clbuild.Context, type: string, first: number, last: number, step: number?): clbuild.Buffer
algorithm.range = entry((require "clbuild.algorithm.map.range"))

---Random numbers. The same seed gives the same bits on every device, unless `exact` is false.
---@type fun(ctx: clbuild.Context, type: string, size: integer | clbuild.Shape, options: clbuild.RandomOptions?): clbuild.Buffer
algorithm.random = entry((require "clbuild.algorithm.random"))

---The positions from 0 to `count - 1`, in a random order.
---@type fun(ctx: clbuild.Context, count: integer, options: { seed: integer? }?): clbuild.Buffer
algorithm.permutation = entry((require "clbuild.algorithm.random.permutation"))

---The total of a buffer or an expression, or with `axis` a buffer of totals.
---@type clbuild.Reduction
algorithm.sum = entry(reduce.sum)

---The least element, or with `axis` a buffer of them.
---@type clbuild.Reduction
algorithm.min = entry(reduce.min)

---The greatest element, or with `axis` a buffer of them.
---@type clbuild.Reduction
algorithm.max = entry(reduce.max)

---The mean, or with `axis` a buffer of means.
---@type clbuild.Reduction
algorithm.mean = entry(reduce.mean)

---The mean squared distance from the mean, or with `axis` a buffer of them.
---@type fun(source: clbuild.Buffer | string, inputs: (clbuild.Inputs | clbuild.VarianceOptions)?, options: clbuild.VarianceOptions?): any
algorithm.variance = entry(reduce.variance)

---The first position of the least element, from 1.
---@type clbuild.Reduction
algorithm.argmin = entry(reduce.argmin)

---The first position of the greatest element, from 1.
---@type clbuild.Reduction
algorithm.argmax = entry(reduce.argmax)

---Combines the elements in order, with an associative expression over x and y.
---@type fun(buffer: clbuild.Buffer, op: string, identity: number?, options: clbuild.OpOptions?): number?
algorithm.reduce = entry(scan.reduce)

---Running totals.
---@type fun(buffer: clbuild.Buffer, options: clbuild.ScanOptions?): clbuild.Buffer
algorithm.scan = entry(scan.scan)

---The elements x for which the condition holds, in order.
---@type fun(buffer: clbuild.Buffer, condition: string, options: clbuild.FilterOptions?): clbuild.Buffer
algorithm.filter = entry((require "clbuild.algorithm.scan.filter"))

---Sorts along the last axis, in place and stably. `values` is permuted along with the keys.
---@type fun(keys: clbuild.Buffer, options: { values: clbuild.Buffer?, descending: boolean? }?): clbuild.Buffer
algorithm.sort = entry(sorting.sort)

---The positions, from 0, that would sort the keys stably along the last axis.
---@type fun(keys: clbuild.Buffer, options: { descending: boolean? }?): clbuild.Buffer
algorithm.argsort = entry(sorting.argsort)

---For each value, the position at which it would go among the sorted elements.
---@type fun(sorted: clbuild.Buffer, values: clbuild.Buffer | number, options: { side: ("left" | "right")? }?): any
algorithm.search = entry((require "clbuild.algorithm.sort.search"))

---A copy with its axes in another order; by default, reversed.
---@type fun(buffer: clbuild.Buffer, axes: integer[]?): clbuild.Buffer
algorithm.transpose = entry((require "clbuild.algorithm.transpose"))

---The buffers joined along an axis, by default the first.
---@type fun(buffers: clbuild.Buffer[], options: { axis: integer? }?): clbuild.Buffer
algorithm.concatenate = entry((require "clbuild.algorithm.concatenate"))

---The elements at the positions, which count from 0 and are checked.
---@type fun(buffer: clbuild.Buffer, positions: clbuild.Buffer | integer | integer[], options: { axis: integer? }?): clbuild.Buffer
algorithm.take = entry((require "clbuild.algorithm.take"))

---Stores the values at the positions of `out`, or with `op` combines them with what is there.
---@type fun(out: clbuild.Buffer, positions: clbuild.Buffer | integer | table, values: any, options: clbuild.ScatterOptions?): clbuild.Buffer
algorithm.scatter = entry((require "clbuild.algorithm.scatter"))

---The counts or weights in bins of equal width, and then the bins' edges.
---@type fun(buffer: clbuild.Buffer, options: clbuild.HistogramOptions?): clbuild.Buffer, number[]
algorithm.histogram = entry((require "clbuild.algorithm.histogram"))

---The distinct values in order, and then how often each occurs.
---@type fun(buffer: clbuild.Buffer): clbuild.Buffer, clbuild.Buffer
algorithm.unique = entry(by_key.unique)

---The distinct keys in order, and then the sum of each one's values, or their `op`.
---@type fun(keys: clbuild.Buffer, values: clbuild.Buffer, op: string?, options: clbuild.KeyOptions?): clbuild.Buffer, clbuild.Buffer
algorithm.reduce_by_key = entry(by_key.reduce_by_key)

---The same as `ctx:trim()`, which frees the kernels and scratch memory that are kept for reuse.
---@type fun(ctx: clbuild.Context)
algorithm.trim = entry(function(ctx)
  check.object(ctx, "context", "context"):trim()
end)

return algorithm
