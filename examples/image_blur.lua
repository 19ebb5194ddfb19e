-- lua5.4 image_blur.lua [IN.ppm [OUT.ppm [RADIUS]]]
-- Blurs a picture, by default the one that library_linking.lua writes.

local cl = require "clbuild"
local here = arg[0]:match "(.*)/" or "."
local picture = dofile(here .. "/picture.lua")
local from, to, radius = arg[1] or "clouds.ppm", arg[2] or "blurred.ppm", tonumber(arg[3]) or 4

local ctx <close> = cl.context()
local width, height, pixels = picture.read(from)
local sharp = ctx:image { width = width, height = height, data = pixels, access = "r" }
local blurred = ctx:image { width = width, height = height, access = "w" }

local blur = ctx:build({ file = here .. "/kernels/blur.cl" }):kernel "blur"
blur:run({ width, height }, blurred, sharp, ctx:sampler { addressing = "clamp_to_edge" }, radius)
picture.write(to, width, height, blurred:read_bytes())
print(("wrote %s, %d x %d"):format(to, width, height))
