-- lua5.4 library_linking.lua [OUT.png [SIZE]]
-- A hashing library, a noise library that links it, and a kernel that paints clouds with that.

local cl = require "clbuild"
local picture = require "clbuild.picture"
local here = arg[0]:match "(.*)/" or "."
local path, size = arg[1] or "clouds.png", tonumber(arg[2]) or 512

local ctx <close> = cl.context()
local include = { here .. "/noise/include" }
local hashing = ctx:library { { file = here .. "/noise/hashing.cl" }, include = include }
local noise = ctx:library { { file = here .. "/noise/noise.cl" }, hashing, include = include }
local app = ctx:link { { file = here .. "/noise/clouds.cl" }, noise, include = include }

local pixels = ctx:buffer("uchar4", nil, { shape = { size, size } })
app:kernel("clouds"):run(pixels.range, pixels, size, 4 / size, 2026)
picture.save(pixels, path)
print(("wrote %s, %d x %d"):format(path, size, size))
