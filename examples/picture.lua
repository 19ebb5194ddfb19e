-- Binary PPM files, to and from RGBA bytes.

local picture = {}

function picture.write(path, width, height, rgba)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(("P6\n%d %d\n255\n"):format(width, height), (rgba:gsub("(...).", "%1"))))
end

function picture.read(path)
  local file <close> = assert(io.open(path, "rb"))
  local complaint = path .. " is no 8-bit binary PPM file"
  local function header_number()
    while file:read(1) == "#" do
      file:read "l"
    end
    file:seek("cur", -1)
    local number = assert(file:read "n", complaint)
    file:read(1)
    return number
  end
  assert((file:read(3) or ""):find "^P6%s", complaint)
  local width, height, depth = header_number(), header_number(), header_number()
  local rgb = file:read "a"
  assert(depth == 255 and #rgb == 3 * width * height, complaint)
  return width, height, (rgb:gsub("...", "%0\255"))
end

return picture
