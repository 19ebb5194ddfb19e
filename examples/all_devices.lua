-- lua5.4 all_devices.lua [OUT.ppm [SIZE]]
-- One job over every device of every platform: each computes a band of the Mandelbrot set.

local cl = require "clbuild"
local here = arg[0]:match "(.*)/" or "."
local picture = dofile(here .. "/picture.lua")
local path, size = arg[1] or "mandelbrot.ppm", tonumber(arg[2]) or 768

local devices, bands = cl.devices(), {}
if #devices == 0 then
  cl.context() -- raises, and says what to install
end
for i, device in ipairs(devices) do
  local first, rows = size * (i - 1) // #devices, size * i // #devices - size * (i - 1) // #devices
  local ctx = cl.context(device)
  local mandelbrot = ctx:build({ file = here .. "/kernels/mandelbrot.cl" }):kernel "mandelbrot"
  bands[i] = ctx:buffer("uchar", rows * size)
  mandelbrot:run({ size, rows }, bands[i], size, first)
  ctx.queue:flush() -- starts it, while the next device is being set up
  print(("rows %d to %d on %s"):format(first + 1, first + rows, device.name))
end

for i, band in ipairs(bands) do
  bands[i] = band:read_bytes()
end
local steps = table.concat(bands)
picture.write(path, size, size, (steps:gsub(".", "%0%0%0\255")))
print(("wrote %s, %d x %d"):format(path, size, size))
return steps
