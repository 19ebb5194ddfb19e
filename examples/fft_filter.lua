-- lua5.4 fft_filter.lua [IN [OUT [SIGMA]]]
-- Blurs a photograph by damping its high frequencies; SIGMA is in pixels. By default it takes the
-- picture that library_linking.lua writes.

local algorithm, cl = require "clbuild.algorithm", require "clbuild"
local fft, picture = require "clbuild.fft", require "clbuild.picture"
local from, to, sigma = arg[1] or "clouds.png", arg[2] or "filtered.jpg", tonumber(arg[3]) or 6

local ctx <close> = cl.context()
local pixels = picture.load(ctx, from)
local height, width = table.unpack(pixels.shape)
local channels = pixels:as(pixels.type:sub(1, -2)):reshape { height, width, 4 }
local white = pixels.type == "uchar4" and 255 or 65535
local planes = algorithm.transpose(
  algorithm.map("(float)c / white", { c = channels, white = white }),
  { 3, 1, 2 }
)

local spectrum = fft.real(planes, { axes = { 2, 3 } })
algorithm.map(
  "z * exp(-2 * pown(M_PI_F * sigma * hypot(min(i2, (long)h - i2) / (float)h, i3 / (float)w), 2))",
  { z = spectrum, sigma = sigma + 0.0, h = height, w = width },
  { out = spectrum }
)
fft.real_inverse(spectrum, { axes = { 2, 3 }, out = planes })
picture.save(algorithm.transpose(planes, { 2, 3, 1 }), to)
print(("wrote %s, %d x %d"):format(to, width, height))
