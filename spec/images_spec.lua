local t = require "spec.support"
local ctx = t.ctx

describe("an image", function()
  for name, case in pairs {
    image1d_t = { shape = { width = 4 }, at = "3", pixel = 4 },
    image1d_array_t = { shape = { width = 2, layers = 3 }, at = "(int2)(1, 2)", pixel = 6 },
    image2d_t = { shape = { width = 3, height = 2 }, at = "(int2)(1, 1)", pixel = 5 },
    image2d_array_t = {
      shape = { width = 2, height = 2, layers = 2 },
      at = "(int4)(0, 1, 1, 0)",
      pixel = 7,
    },
    image3d_t = {
      shape = { width = 2, height = 2, depth = 3 },
      at = "(int4)(1, 0, 2, 0)",
      pixel = 10,
    },
  } do
    it("is read by a kernel as an " .. name, function()
      local shape = case.shape
      local count = shape.width * (shape.height or 1) * (shape.depth or shape.layers or 1)
      shape.type, shape.data =
        "signed_int32", t.list(count, function(i)
          return { i, 2, 3, -i }
        end)
      local image, out = ctx:image(shape), ctx:buffer("int4", 1)
      t.kernel(
        ("kernel void k(global int4 *o, read_only %s i, sampler_t s) { *o = read_imagei(i, s, %s); }"):format(
          name,
          case.at
        )
      ):run(1, out, image, ctx:sampler {})
      assert.same(shape.data[case.pixel], out[1])
      assert.same(shape.data, image:read())
    end)
  end

  it("is written, filled and copied", function()
    local image, twin = ctx:image { width = 2, height = 1 }, ctx:image { 2, 1 }
    assert.equal(("\0"):rep(8), image:read_bytes())
    assert.equal("abcdefgh", twin:copy_from(image:write "abcdefgh"):read_bytes())
    assert.same({ { 1, 2, 3, 4 }, { 1, 2, 3, 4 } }, image:fill({ 1, 2, 3, 4 }):read())
    assert.same(
      { 2, 1, "rgba", "unorm_int8", "uchar4" },
      { image.width, image.height, image.order, image.type, image.pixel_type }
    )
    t.fails("argument", { "2 pixels", "4 bytes" }, image.write, image, "abcd")
    t.fails(
      "argument",
      "expected an image2d_t of 2 x 1",
      image.copy_from,
      image,
      ctx:image { 3, 1 }
    )
  end)

  it("is sampled as its sampler says", function()
    local k =
      t.kernel "kernel void k(global float *o, read_only image2d_t i, sampler_t s, float x) { *o = read_imagef(i, s, (float2)(x, 0.5f)).x; }"
    local image, out =
      ctx:image { 2, 1, type = "float", data = { 10, 0, 0, 0, 20, 0, 0, 0 } },
      ctx:buffer("float", 1)
    for _, case in ipairs {
      { { filter = "linear" }, 1.0, 15 },
      { { addressing = "clamp_to_edge" }, 9, 20 },
      { { addressing = "clamp" }, 9, 0 },
      { { addressing = "repeat", normalized = true }, 1.25, 10 },
    } do
      k:run(1, out, image, ctx:sampler(case[1]), case[2])
      assert.equal(case[3], out[1])
    end
    t.fails("argument", "needs normalized", ctx.sampler, ctx, { addressing = "repeat" })
    t.fails(
      "argument",
      "expected an image2d_t, got an image1d_t",
      k.run,
      k,
      1,
      out,
      ctx:image { 2 },
      ctx:sampler {},
      0
    )
    t.fails("argument", "expected a sampler", k.run, k, 1, out, image, 1, 0)
  end)

  it("of an unsupported format lists the supported ones", function()
    local known = ctx.image_formats[1]
    t.fails(
      "argument",
      { "supported formats", known.order .. ":", known.type },
      ctx.image,
      ctx,
      { 2, 2, order = "rgb", type = "float" }
    )
  end)

  it("is refused beyond the device's limits, or with no shape", function()
    local limit = ctx.device.image2d_max_width
    t.fails("limit", "allows " .. limit, ctx.image, ctx, { limit + 1, 1 })
    t.fails("argument", "needs a width", ctx.image, ctx, { height = 1 })
  end)
end)

describe("a depth image", function()
  it("goes to a kernel", function()
    if not t.on "intel" then
      pending "only Intel's driver is known to have them"
    end
    local k = t.kernel {
      source = "kernel void k(global float *o, read_only image2d_depth_t d) { *o = read_imagef(d, (int2)0); }",
      std = "CL2.0",
    }
    local out = t.ctx:buffer("float", 1)
    k:run(1, out, t.ctx:image { 1, 1, order = "depth", type = "float", data = { 0.5 } })
    assert.equal(0.5, out[1])
  end)
end)
