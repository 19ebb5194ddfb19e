-- lua5.4 image_blur.lua [IN [OUT [RADIUS]]]
-- Blurs a PNG or JPEG picture, by default the one that library_linking.lua writes.

local cl = require "clbuild"
local picture = require "clbuild.picture"
local here = arg[0]:match "(.*)/" or "."
local from, to, radius = arg[1] or "clouds.png", arg[2] or "blurred.jpg", tonumber(arg[3]) or 4

local ctx <close> = cl.context()
local sharp = picture.load(ctx, from, { as = "image" })
local width, height = sharp.width, sharp.height
local blurred = ctx:image { width = width, height = height, type = sharp.type, access = "w" }

local blur = ctx:build({ file = here .. "/kernels/blur.cl" }):kernel "blur"
blur:run({ width, height }, blurred, sharp, ctx:sampler { addressing = "clamp_to_edge" }, radius)
picture.save(blurred, to)
print(("wrote %s, %d x %d"):format(to, width, height))
