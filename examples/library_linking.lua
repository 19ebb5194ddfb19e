-- lua5.4 library_linking.lua [OUT.ppm [SIZE]]
-- A hashing library, a noise library that links it, and a kernel that paints clouds with that.

local cl = require "clbuild"
local here = arg[0]:match "(.*)/" or "."
local picture = dofile(here .. "/picture.lua")
local path, size = arg[1] or "clouds.ppm", tonumber(arg[2]) or 512

local ctx <close> = cl.context()
local include = { here .. "/noise/include" }
local hashing = ctx:library { { file = here .. "/noise/hashing.cl" }, include = include }
local noise = ctx:library { { file = here .. "/noise/noise.cl" }, hashing, include = include }
local app = ctx:link { { file = here .. "/noise/clouds.cl" }, noise, include = include }

local pixels = ctx:buffer("uchar4", size * size)
app:kernel("clouds"):run({ size, size }, pixels, size, 4 / size, 2026)
picture.write(path, size, size, pixels:read_bytes())
print(("wrote %s, %d x %d"):format(path, size, size))
