-- Adds two vectors on the device.

local cl = require "clbuild"
local here = arg[0]:match "(.*)/" or "."

local ctx <close> = cl.context()
local add = ctx:build({ file = here .. "/kernels/vector_add.cl" }):kernel "vectorAdd"
local a, b = ctx:buffer("float", { 1, 2, 3 }), ctx:buffer("float", { 10, 20, 30 })
local c = ctx:buffer("float", #a)
add:run(#c, c, a, b, #c) -- the range, then the kernel's arguments

print(ctx.device.name)
print(table.concat(c:read(), " "))
