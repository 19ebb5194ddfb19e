local t = require "spec.support"
local ctx, K = t.ctx, t.K

describe("a program", function()
  it("goes from source to object to library to executable, each a new one", function()
    local source = ctx:program("int f(void); " .. K "f() + V")
    local object = source:compile { defines = { V = 1 } }
    local library = ctx:library { "int f(void) { return 6; }" }
    local executable = ctx:link { object, library }
    assert.same(
      { "source", "object", "library", "executable" },
      { source.kind, object.kind, library.kind, executable.kind }
    )
    assert.same({ "k" }, executable.kernels)
    assert.equal(7, t.result(executable))
    assert.is_true(#executable:binary() > 0 and #object:binary(ctx.device) > 0)
  end)

  it("links libraries of libraries, with the keys as its specs' defaults", function()
    local inner = ctx:library { "int f(void) { return V; }", defines = { V = 100 } }
    local outer = ctx:library { "int f(void); int g(void) { return f() + 20; }", inner }
    inner:release()
    local kernel = ctx
      :link({
        {
          source = "int g(void); int h(void); kernel void k(global int *o, short x) { o[0] = g() + h() + V + x; }",
          defines = { V = 3 },
        },
        "int h(void) { return V; }",
        outer,
        defines = { V = 4000 },
      })
      :kernel "k"
    local out = ctx:buffer("int", 1)
    kernel:run(1, out, -100)
    assert.equal(4023, out[1])
    t.fails("argument", "short x", kernel.run, kernel, 1, out, 40000)
  end)

  it("may have a kernel with no parameters, beside others that keep their checks", function()
    ctx:build("kernel void idle(void) {}"):kernel("idle"):enqueue(1):wait()
    local program = ctx:link { "kernel void idle() {}", "kernel void k(global int *o, short x) {}" }
    program:kernel("idle"):enqueue(1):wait()
    assert.equal("short", program:kernel("k"):type_of "x")
  end)

  it("takes a list of texts, and headers as text or as programs", function()
    local headers =
      { ["a/b.h"] = '#include "c.h"\n#define B (C + 1)', ["a/c.h"] = ctx:program "#define C 6" }
    assert.equal(7, t.result { source = { '#include "a/b.h"', K "B" }, headers = headers })
  end)

  it("takes options as a string or a list", function()
    assert.equal(7, t.result { source = K "A + B", options = "-DA=3 -D 'B=2 + 2' -cl-mad-enable" })
    assert.equal(
      120,
      t.result { source = K "A * __OPENCL_C_VERSION__", options = { "-DA=0 + 1" }, std = "CL1.2" }
    )
  end)

  it("has no kernels before it is linked, and says so", function()
    for _, program in ipairs { ctx:compile(K(1)), ctx:library { K(1) }, ctx:program(K(1)) } do
      local err = t.fails("state", "build", program.kernel, program, "k")
      assert.same({ -45, "CL_INVALID_PROGRAM_EXECUTABLE" }, { err.code, err.name })
    end
  end)

  it("lists its kernels when asked for another", function()
    local program =
      ctx:build "kernel void blur(global int *o) {} kernel void sharpen(global int *o) {}"
    t.fails(
      "argument",
      { "blur", "sharpen", "did you mean 'blur'" },
      program.kernel,
      program,
      "blurr"
    )
  end)

  it("refuses a spec that is wrong", function()
    t.fails("argument", "did you mean 'defines'", ctx.build, ctx, { source = "", define = {} })
    t.fails("argument", "source and file", ctx.build, ctx, { source = "", file = "a.cl" })
    t.fails(
      "argument",
      "a macro's name",
      ctx.build,
      ctx,
      { source = "", defines = { ["A -w"] = 1 } }
    )
    t.fails("io", { "no such.cl", "No such file" }, ctx.build, ctx, { file = "no such.cl" })
    t.fails("compile", '{ file = "blur.cl" }', ctx.build, ctx, "blur.cl")
  end)

  it("reloads from its edited files", function()
    local folder = t.folder {
      ["k.cl"] = "int f(void); " .. K "f()",
      ["f.cl"] = '#include "v.h"\nint f(void) { return V; }',
      ["v.h"] = "#define V 1",
    }
    local program =
      ctx:link { { file = folder .. "/k.cl" }, ctx:library { { file = folder .. "/f.cl" } } }
    t.write(folder .. "/v.h", "#define V 2")
    assert.same({ 2, 1 }, { t.result(program:reload()), t.result(program) })
    assert.equal(3, #program.files)
  end)

  it("gives Philox's published answers from Random123, as a library", function()
    local philox = ctx:library {
      [[#include <Random123/philox.h>
      uint4 philox(uint4 c, uint2 k) {
        philox4x32_ctr_t counter = {{c.x, c.y, c.z, c.w}};
        philox4x32_key_t key = {{k.x, k.y}};
        counter = philox4x32_R(10, counter, key);
        return (uint4)(counter.v[0], counter.v[1], counter.v[2], counter.v[3]);
      }]],
      include = { t.folder() .. "/none", "/usr/include" },
    }
    local k = ctx
      :link({
        "uint4 philox(uint4, uint2); kernel void k(global uint4 *o, uint x) { *o = philox((uint4)(x), (uint2)(x)); }",
        philox,
      })
      :kernel "k"
    local out = ctx:buffer("uint4", 1)
    k:run(1, out, 0)
    assert.same({ 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 }, out[1])
    k:run(1, out, 0xffffffff)
    assert.same({ 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd }, out[1])
  end)
end)

describe("defines", function()
  it("stay text", function()
    assert.equal(7, t.result { source = K "V", defines = { V = "3 + 4" } })
    assert.equal(10, t.result { source = K "sizeof(S)", defines = { S = '"a \\" -w b"' } } + 1)
    assert.equal(
      1,
      t.result {
        source = "#ifndef OFF\n" .. K "ON" .. "\n#endif",
        defines = { ON = true, OFF = false },
      }
    )
    assert.equal(5, t.result { source = K "2-V", defines = { V = -3, W = "1 // \\\n#error" } })
  end)

  it("keep floats exact, with inf and nan", function()
    if not t.ctx.device:supports "fp64" then
      pending "the device has no doubles"
    end
    for _, value in ipairs { 0.1, 1 / 3, 5e-324, -1e300, 2.0, -math.huge } do
      assert.equal(
        value,
        t.result(
          { source = "kernel void k(global double *o) { *o = V; }", defines = { V = value } },
          "double"
        )
      )
    end
    assert.equal(1, t.result { source = K "isnan(V)", defines = { V = 0 / 0 } })
  end)

  it("are floats on a device without doubles", function()
    t.script [[
      shim.mode "no doubles"
      assert(not t.ctx.device:supports "fp64")
      assert(t.result { source = t.K "sizeof(V) * 10 + (V == 0.1f)", defines = { V = 0.1 } } == 41)]]
  end)

  it("ignore a decimal-comma locale", function()
    local locales = t.folder()
    t.write(
      locales .. "/source",
      'LC_NUMERIC\ndecimal_point "<U002C>"\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    )
    t.run(("localedef -c -i %s/source %s/comma"):format(locales, locales))
    t.script(
      [[
      assert(os.setlocale("comma", "numeric") and tostring(2.5) == "2,5")
      assert(t.result({ source = "kernel void k(global float *o) { *o = G; }", defines = { G = 2.5 } }, "float") == 2.5)
      t.fails("argument", "got 2.5", cl.value, "int", 2.5)]],
      "LOCPATH=" .. locales
    )
  end)
end)
