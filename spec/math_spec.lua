local blas, fft, t = require "clbuild.blas", require "clbuild.fft", require "spec.support"
local ctx, numpy = t.ctx, require "spec.support.numpy"

local function needs_the_libraries()
  if not t.has_math() then
    pending "the libraries do not run here"
  end
end

local function agree(setup, cases, tolerance)
  needs_the_libraries()
  local opening =
    "def some(*shape): return rng.normal(0, 1, shape) + 1j * rng.normal(0, 1, shape)\n"
  numpy.agree(ctx, opening .. setup, cases, tolerance, { matmul = blas.matmul, fft = fft })
end

describe("matmul", function()
  it("agrees with NumPy on matrices and vectors", function()
    agree(
      [[
a, b, c, v = (np.float32(some(*shape).real) for shape in [(5, 7), (7, 3), (5, 3), (7,)])
at, bt, holes, none = a.T.copy(), b.T.copy(), c * np.nan, a[:, :0].copy()]],
      {
        { "matmul(a, b)", "a @ b" },
        { "matmul(at, bt, { transpose_a = true, transpose_b = true })", "a @ b" },
        { "matmul(a, b, { out = c:clone(), alpha = 2, beta = -1 })", "2 * a @ b - c" },
        { "matmul(a, b, { out = holes:clone() })", "a @ b" },
        { "matmul(a, v, { out = holes:clone():slice(2, 6) })", "a @ v" },
        { "matmul(at, v, { transpose_a = true })", "a @ v" },
        { "matmul(v, b)", "v @ b" },
        { "matmul(v, v)", "v @ v" },
        { "matmul(none, b:slice(1, 0):reshape { 0, 3 }, { out = c:clone(), beta = 3 })", "3 * c" },
      },
      1e-6
    )
  end)

  it("takes complex doubles, and an `out` that is an input", function()
    agree("a, b = some(4, 4), some(4, 4)", {
      { "matmul(a, b, { alpha = { 0, 1 }, beta = 2, out = a })", "1j * a @ b + 2 * a" },
    }, 1e-14)
  end)

  it("names what does not fit", function()
    local a = ctx:buffer("float", nil, { shape = { 2, 3 } })
    t.fails("argument", "a, {2, 3}, by b, {2, 3}", blas.matmul, a, a)
    t.fails("argument", "an int buffer", blas.matmul, a, a:as "int")
    t.fails("argument", { "{2, 2}", "{2, 3}" }, blas.matmul, a, a, { transpose_b = true, out = a })
    t.fails("argument", "`out`", blas.matmul, a, a, { transpose_b = true, beta = 1 })
  end)
end)

describe("an FFT", function()
  it("agrees with NumPy for any size and axes", function()
    agree(
      "prime, cube, one = np.complex64(some(2, 67)), np.complex64(some(3, 4, 1, 6)), np.complex64(some(1))",
      {
        { "fft.forward(prime, { axes = { 2 } })", "np.complex64(np.fft.fft(prime))" },
        { "fft.inverse(cube)", "np.complex64(np.fft.ifftn(cube))" },
        {
          "fft.forward(cube, { axes = { 1, -1 } })",
          "np.complex64(np.fft.fftn(cube, axes=(0, 3)))",
        },
        { "fft.forward(one)", "one" },
      },
      1e-5
    )
  end)

  it("keeps apart the plans for one shape", function()
    agree("z = np.complex64(some(2, 4))", {
      { "fft.forward(z)", "np.complex64(np.fft.fftn(z))" },
      { "fft.inverse(z)", "np.complex64(np.fft.ifftn(z))" },
      { "fft.forward(z, { axes = 1 })", "np.complex64(np.fft.fft(z, axis=0))" },
    }, 1e-5)
  end)

  it("of real doubles agrees too, also back from a spectrum that no real numbers have", function()
    agree("x, z = some(4, 5).real.copy(), some(4, 3)", {
      { "fft.real(x)", "np.fft.rfftn(x)" },
      { "fft.real_inverse(z, { length = 5 })", "np.fft.irfftn(z, (4, 5))" },
      { "fft.real_inverse(z)", "np.fft.irfftn(z)" },
    }, 1e-13)
  end)

  it("comes after other queues' work, and before what follows", function()
    needs_the_libraries()
    local z, other = ctx:buffer("float2", 8), ctx:new_queue()
    local slow = t.kernel [[kernel void k(volatile global float *z) {
      for (int i = 0; i < 3000000; i++) z[0] += 1;
    }]]
    fft.forward(z, { out = z })
    slow:run({ 1, queue = other }, z:as "float")
    local host = ctx:host("float2", 8)
    other:read(fft.forward(z, { out = z }), host):wait()
    assert.same({ 3000000, 0 }, host[8])

    local gate <close> = ctx:user_event()
    ctx.queue:barrier { gate }
    t.fails("state", "user event", fft.forward, z, { out = z })
    gate:complete()
  end)

  it("names what does not fit", function()
    local z = ctx:buffer("float2", 4)
    t.fails("argument", "float or double", fft.real, z)
    t.fails("argument", "got 2", fft.forward, z, { axes = { 2 } })
    t.fails("argument", "some elements along axis 1", fft.forward, z:slice(1, 0))
  end)
end)
