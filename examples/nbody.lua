-- lua5.4 nbody.lua [BODIES]
-- One step of gravity, with structs as elements and as an argument.

local cl = require "clbuild"
local here = arg[0]:match "(.*)/" or "."
local count = tonumber(arg[1]) or 1024

local Body =
  cl.struct("Body", { { "position", "float3" }, { "velocity", "float3" }, { "mass", "float" } })
local Physics = cl.struct("Physics", { { "dt", "float" }, { "softening", "float" } })

local spiral = {}
for i = 1, count do
  local radius, x, y = math.sqrt(i / count), math.cos(2.4 * i), math.sin(2.4 * i)
  spiral[i] =
    { position = { radius * x, radius * y, 0 }, velocity = { -y, x, 0 }, mass = 1 / count }
end

local ctx <close> = cl.context()
local program = ctx:build {
  file = here .. "/kernels/nbody.cl",
  headers = { ["types.h"] = Body.declaration .. Physics.declaration },
}
local before, after = ctx:buffer(Body, spiral), ctx:buffer(Body, count)
local physics = { dt = 0.01, softening = 0.01 }
program:kernel("advance"):run(count, after, before, count, physics)

print(("body 1 of %d is at %.4f, %.4f, %.4f"):format(count, table.unpack(after[1].position)))
return spiral, physics, after:read()
