local numpy, picture, t =
  require "spec.support.numpy", require "clbuild.picture", require "spec.support"
local ctx, npy = t.ctx, require "clbuild.npy"

-- Pillow writes neither interlaced PNGs nor colour ones of 16 bits, so this does.
local WRITE_PNG = [[
import struct, zlib
from PIL import Image
def write_png(name, samples, colour, depth, interlaced, extra=()):
  def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
  passes = [(0,0,8,8), (0,4,8,8), (4,0,8,4), (0,2,4,4), (2,0,4,2), (0,1,2,2), (1,0,2,1)]
  data = b""
  for y, x, down, across in passes if interlaced else [(0, 0, 1, 1)]:
    for row in samples[y::down, x::across]:
      bits = (row.reshape(-1, 1) >> np.arange(depth - 1, -1, -1)) & 1
      data += b"\0" + np.packbits(bits.ravel()).tobytes()
  head = struct.pack(">IIBBBBB", samples.shape[1], samples.shape[0], depth, colour, 0, 0, interlaced)
  parts = [(b"IHDR", head), (b"gAMA", struct.pack(">I", 100000)), *extra, (b"IDAT", zlib.compress(data)), (b"IEND", b"")]
  open(name, "wb").write(b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*part) for part in parts))
]]

local PHOTO = [[
from PIL import Image
y, x = np.mgrid[:37, :53]
photo = Image.fromarray(np.uint8(np.dstack([4 * x, 6 * y, 2 * (x + y)]) + rng.integers(0, 9, (37, 53, 3))))
]]

---Each file that the script names must load as the array beside it.
local function assert_all_load(script, count)
  local folder, names = numpy.run(script)
  for name in names:gmatch "%S+" do
    local expected, actual =
      npy.load(ctx, ("%s/%s.npy"):format(folder, name)), picture.load(ctx, folder .. "/" .. name)
    numpy.assert_same(expected, actual:as(actual.type:sub(1, -2)):reshape(expected.shape), 0, name)
    assert.same({ table.unpack(expected.shape, 1, 2) }, actual.shape)
    count = count - 1
  end
  assert.equal(0, count)
end

describe("a picture loads as it is stored", function()
  it("from a PNG of each colour type and depth, interlaced or not", function()
    assert_all_load(WRITE_PNG .. [=[
palette, clear = rng.integers(0, 256, (256, 3), np.uint8), rng.integers(0, 256, (256, 1), np.uint8)
for colour, channels, depths in (0,1,(1,2,4,8,16)), (2,3,(8,16)), (3,1,(1,2,4,8)), (4,2,(8,16)), (6,4,(8,16)):
  for depth in depths:
    for interlaced in 0, 1:
      name, white = "%d-%d-%d.jpg" % (colour, depth, interlaced), 65535 if depth == 16 else 255
      s = rng.integers(0, 1 << depth, (11, 13, channels))
      tables = [(b"PLTE", palette[:1 << depth].tobytes()), (b"tRNS", clear[:1 << depth].tobytes())]
      write_png(name, s, colour, depth, interlaced, tables if colour == 3 else [])
      v = np.dstack([s * white // ((1 << depth) - 1), np.full((11, 13), white)])
      rgba = np.hstack([palette, clear])[s[..., 0]] if colour == 3 else v[..., [0, 0, 0, 1]] if channels < 3 else v[..., :4]
      assert depth == 16 or (np.array(Image.open(name).convert("RGBA")) == rgba).all()
      np.save(name, rgba.astype(np.uint16 if depth == 16 else np.uint8)); print(name)]=], 30)
  end)

  it("from a JPEG that is grey, progressive, subsampled or CMYK, as Pillow reads it", function()
    assert_all_load(PHOTO .. [[
inks = Image.merge("CMYK", [*photo.split(), photo.convert("L")])
for n, (image, options) in enumerate([(photo, {}), (photo, dict(progressive=True)), (photo, dict(subsampling=0)),
    (photo, dict(subsampling=1, optimize=True)), (photo.convert("L"), {}), (inks, {}), (inks, dict(progressive=True))]):
  name = "%d.png" % n
  image.save(name, "JPEG", **options)
  np.save(name, np.array(Image.open(name).convert("RGBA"))); print(name)
data = open("0.png", "rb").read()
for name, changed in ("trailer", data + b"more"), ("padded", data.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1)):
  open(name, "wb").write(changed); np.save(name, np.load("0.png.npy")); print(name)]], 9)
  end)
end)

describe("a picture", function()
  it("that is cut, damaged, foreign or too large is an error that names it", function()
    local folder = numpy.run(WRITE_PNG .. PHOTO .. [[
for kind in "png", "jpg", "gif":
  photo.save("a." + kind)
  data = open("a." + kind, "rb").read()
  open("cut." + kind, "wb").write(data[:len(data) * 3 // 4])
data = bytearray(open("a.png", "rb").read()); data[-14] ^= 1; open("damaged.png", "wb").write(data)
data[16:24] = struct.pack(">II", 70000, 70000); data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
open("huge.png", "wb").write(data)]])
    for name, cause in pairs {
      ["cut.png"] = "cut short",
      ["cut.jpg"] = "cut short",
      ["damaged.png"] = "IDAT",
      ["a.gif"] = "neither a PNG nor a JPEG",
      ["absent.png"] = "No such file",
    } do
      t.fails("io", { name, cause }, picture.load, ctx, folder .. "/" .. name)
    end
    t.fails("limit", { "huge.png", "70000 x 70000" }, picture.load, ctx, folder .. "/huge.png")
    t.fails("limit", "max_pixels is 99", picture.load, ctx, folder .. "/a.jpg", { max_pixels = 99 })
  end)

  it("is saved as Pillow then reads it, from pixels, channels, floats and images", function()
    local folder = numpy.run(PHOTO .. [[
photo.save("photo.png"); np.save("rgb", np.array(photo)); np.save("deep", rng.integers(0, 65536, (3, 5), np.uint16))
np.save("floats", np.float32([ [0, 0.25, 1], [-1, 2, np.nan] ]))]])
    local function save(source, name, options)
      picture.save(
        type(source) == "string" and npy.load(ctx, folder .. source) or source,
        folder .. name,
        options
      )
    end
    save(picture.load(ctx, folder .. "/photo.png"), "/1.png")
    save(picture.load(ctx, folder .. "/photo.png", { as = "image" }), "/2.PNG")
    save("/rgb.npy", "/3", { format = "png" })
    save("/deep.npy", "/deep.png")
    save("/floats.npy", "/floats.png")
    save(picture.load(ctx, folder .. "/photo.png"), "/fine.jpg", { quality = 95 })
    save("/rgb.npy", "/coarse.jpeg", { quality = 20 })
    numpy.run(
      [[
from PIL import Image
def read(name): return np.array(Image.open(name)).astype(int)
for name in "1.png", "2.PNG", "3": assert (read(name)[..., :3] == np.load("rgb.npy")).all(), name
assert (read("deep.png") == np.load("deep.npy")).all()
assert read("floats.png").tolist() == [ [0, 64, 255], [0, 255, 0] ]
fine, coarse = (abs(read(name) - np.load("rgb.npy")).mean() for name in ("fine.jpg", "coarse.jpeg"))
assert fine < 3 < coarse < 9, (fine, coarse)]],
      folder
    )
  end)

  it("that cannot be saved is an error, and leaves the file as it was", function()
    local file = t.folder { ["a.jpg"] = "before" } .. "/a.jpg"
    local wide = ctx:buffer("uchar", nil, { shape = { 1, 70000 } })
    t.fails("io", { "a.jpg", "65500" }, picture.save, wide, file)
    t.fails("argument", "{height, width}", picture.save, wide:slice(), file)
    t.fails("argument", "an int buffer", picture.save, wide:as "int", file)
    t.fails("argument", ".png, .jpg", picture.save, wide, file .. ".bmp")
    assert.equal("before", t.read(file))
  end)
end)

describe("an add-on that is absent", function()
  it("is an error that names its rock", function()
    t.script [[
      package.cpath = ""
      t.fails("state", "the rock clbuild-picture", require, "clbuild.picture")
      t.fails("state", "the rock clbuild-math", require, "clbuild.blas")
      t.fails("state", "the rock clbuild-math", require, "clbuild.fft")]]
  end)
end)
