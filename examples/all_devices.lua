-- lua5.4 all_devices.lua [OUT.png [SIZE]]
-- One job over every device of every platform: the Mandelbrot set, in bands that are dealt out as
-- the devices finish, so that a slow one holds up none of the others.

local cl = require "clbuild"
local picture = require "clbuild.picture"
local here = arg[0]:match "(.*)/" or "."
local path, size = arg[1] or "mandelbrot.png", tonumber(arg[2]) or 768

local devices = cl.devices()
if #devices == 0 then
  cl.context() -- raises, and says what to install
end
local band_rows = math.max(size // (8 * #devices), 1)
local painters, bands, dealt = {}, {}, 0

local function paint_on(device)
  local ctx = cl.context(device)
  local mandelbrot = ctx:build({ file = here .. "/kernels/mandelbrot.cl" }):kernel "mandelbrot"
  local band, painted = ctx:buffer("uchar", band_rows * size), 0
  coroutine.yield() -- until all have built theirs
  while dealt * band_rows < size do
    local number, first = dealt + 1, dealt * band_rows
    local rows = math.min(band_rows, size - first)
    dealt, painted = number, painted + rows
    local ran = mandelbrot:enqueue({ size, rows }, band, size, first)
    coroutine.yield()
    if painters[1] then -- others are waiting for a turn
      ran:await()
    end
    bands[number] = band:read_bytes(1, rows * size)
  end
  print(("%d rows on %s"):format(painted, device.name))
  return "done"
end

for _, device in ipairs(devices) do
  painters[#painters + 1] = coroutine.wrap(paint_on)
  painters[#painters](device)
end
while painters[1] do
  local painter = table.remove(painters, 1)
  painters[#painters + 1] = painter() ~= "done" and painter or nil
end

local steps = table.concat(bands)
picture.save(cl.context(devices[1]):buffer("uchar", steps, { shape = { size, size } }), path)
print(("wrote %s, %d x %d"):format(path, size, size))
return steps
